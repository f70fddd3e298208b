package pool

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	"k8s.io/utils/ptr"

	poolv1 "github.com/nodeyard/nodeyard/api/pool/v1beta1"
	"github.com/nodeyard/nodeyard/internal/driver"
)

// Record writes into a status what the plan has chosen. It is stored before anything is made, so
// that a reconcile that is cut short chooses the same again.
func (p *Plan) Record(status *poolv1.RemoteMachinePoolStatus) {
	status.InfrastructureName = p.site.Cluster.ID()
	status.Zones, status.ZonesDiscovered, status.Cloud = p.zones, p.discovered, p.answer
	status.NameCharacter = ""
	if p.naming.Lease != nil {
		status.NameCharacter = p.naming.Stem
	}
}

// Report describes the sets as the changes that are Done have left them.
func (p *Plan) Report(status *poolv1.RemoteMachinePoolStatus) {
	former := status.MachineSets
	status.MachineSets = nil
	for _, s := range p.slots {
		entry := poolv1.MachineSetStatus{Name: s.name, Zone: s.zone}
		if set := s.outcome(); set != nil {
			entry = p.describe(set, s.zone)
		} else if !slices.ContainsFunc(former, func(f poolv1.MachineSetStatus) bool { return f.Name == s.name }) {
			continue
		}
		entry.MinReplicas, entry.MaxReplicas = s.min, s.max
		status.MachineSets = append(status.MachineSets, entry)
	}
	for _, set := range p.extra {
		m, _ := markOf(set)
		entry := p.describe(set, m.Zone)
		if leaving(set) || slices.ContainsFunc(p.Changes, func(c *Change) bool { return c.Done && c.Before == Object(set) }) {
			entry.Replicas = 0
		}
		status.MachineSets = append(slices.DeleteFunc(status.MachineSets, func(e poolv1.MachineSetStatus) bool { return e.Name == set.Name }), entry)
	}

	var replicas, ready int64
	for _, entry := range status.MachineSets {
		replicas, ready = replicas+int64(entry.Replicas), ready+int64(entry.ReadyReplicas)
	}
	status.Replicas, status.ReadyReplicas = int32(min(replicas, math.MaxInt32)), int32(min(ready, math.MaxInt32))
	p.reportOwned(status)
}

// outcome returns nil unless the slot has a set that is the pool's.
func (s *slot) outcome() *machinev1.MachineSet {
	if s.change != nil && s.change.Done {
		set, _ := s.change.After.(*machinev1.MachineSet)
		return set
	}
	if s.adopting {
		return nil
	}
	return s.current
}

// reportOwned forgets a key only once every set is rid of it.
func (p *Plan) reportOwned(status *poolv1.RemoteMachinePoolStatus) {
	if len(p.Objects) == 0 || len(p.Obstacles) > 0 || slices.ContainsFunc(p.Changes, func(c *Change) bool { return !c.Done }) {
		return
	}
	spec := p.site.Pool.Spec
	status.OwnedLabels, status.OwnedTaints = slices.Sorted(maps.Keys(spec.Labels)), taintIDs(spec.Taints)
	status.OwnedMachineLabels = slices.DeleteFunc(slices.Sorted(maps.Keys(spec.MachineLabels)), func(key string) bool { return slices.Contains(generatedLabels, key) })
}

func (p *Plan) describe(set *machinev1.MachineSet, zone string) poolv1.MachineSetStatus {
	entry := poolv1.MachineSetStatus{
		Name: set.Name, Zone: zone, Replicas: replicasOf(set), ReadyReplicas: set.Status.ReadyReplicas,
		ErrorReason: string(ptr.Deref(set.Status.ErrorReason, "")), ErrorMessage: driver.OneLine(ptr.Deref(set.Status.ErrorMessage, "")),
	}
	if entry.ReadyReplicas < entry.Replicas && entry.ErrorReason == "" && entry.ErrorMessage == "" {
		entry.ErrorReason, entry.ErrorMessage = machineErrors(p.site.Cluster.machinesOf(set))
	}
	entry.ErrorReason = driver.OneLine(entry.ErrorReason)
	return entry
}

func machineErrors(machines []*machinev1.Machine) (reason, message string) {
	const mostShown = 3
	var failures []string
	for _, machine := range machines {
		if status := machine.Status; status.ErrorReason != nil || status.ErrorMessage != nil {
			reason = string(ptr.Deref(status.ErrorReason, ""))
			failures = append(failures, fmt.Sprintf("Machine %s: %s", machine.Name, driver.OneLine(cmp.Or(ptr.Deref(status.ErrorMessage, ""), reason))))
		}
	}
	if len(failures) > 1 {
		reason = poolv1.MultipleMachinesFailedReason
	}
	if more := len(failures) - mostShown; more > 0 {
		failures = append(failures[:mostShown], fmt.Sprintf("and %d more", more))
	}
	return reason, strings.Join(failures, "; ")
}
