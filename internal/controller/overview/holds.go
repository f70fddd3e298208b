package overview

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/cluster-api/util/conditions"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/controller/kinds"
	"github.com/nodeyard/nodeyard/internal/driver"
)

// This file has what, beside a machine, keeps a host from being picked.

// findHost returns a nil place if the site cannot be asked, and a nil site if no object here uses the server.
func (s *survey) findHost(backend, server, id string) (*site, *place) {
	i := slices.IndexFunc(s.sites, func(at *site) bool {
		return at.backend == backend && server != "" && driver.SameServer(at.server, server)
	})
	if i < 0 {
		return nil, nil
	}
	return s.sites[i], s.sites[i].byID[id]
}

func (s *survey) readMaintenance(ctx context.Context) error {
	all, err := s.Kinds.Maintenances(ctx, s.Reader)
	if err != nil {
		return s.optional(err, "HostMaintenances", "hosts under maintenance count as open")
	}
	for i := range all {
		m := &all[i]
		at, p := s.findHost(m.Spec.Backend, m.Spec.Server, m.Spec.ID())
		if p != nil {
			p.maintenance = all.Covering(at.backend, at.server, p.ID)
		}
		if _, runs := s.Backends[m.Spec.Backend]; runs && (at == nil || at.shown) && !isProbe(m) {
			s.problems.addMaintenance(m)
		}
	}
	return nil
}

// isProbe is true of one with which `nodeyard host` only finds out whether a manager runs.
func isProbe(m *infrav1.HostMaintenance) bool {
	return metav1.HasLabel(m.ObjectMeta, "nodeyard.io/probe")
}

func (p *problems) addMaintenance(m *infrav1.HostMaintenance) {
	doing := map[infrav1.HostMode]string{infrav1.HostCordon: "It is cordoned", infrav1.HostEvacuate: "It is being evacuated", infrav1.HostDead: "It is declared dead"}[m.Spec.Mode]
	level, progress := Note, conditions.Get(m, infrav1.SafeToPowerOffCondition)
	switch cordoned := conditions.Get(m, infrav1.CordonedCondition); {
	case !m.DeletionTimestamp.IsZero():
		doing, progress = "It is being restored", cordoned
	case cordoned != nil && cordoned.Status == metav1.ConditionFalse:
		level, doing, progress = Warning, "Its HostMaintenance has no effect", cordoned
	case m.Spec.Mode == infrav1.HostCordon:
		progress = nil
	case conditions.IsTrue(m, infrav1.EvacuatedCondition) && m.Spec.Mode == infrav1.HostEvacuate:
		doing = "It is evacuated"
	}
	if doing += "."; progress != nil {
		doing += " " + sentence(progress.Message)
		stuck := []string{infrav1.HostNoRoomReason, infrav1.HostBlockedReason, infrav1.HostAliveReason, infrav1.HostUnprovenReason, infrav1.HostQuorumLostReason}
		if slices.Contains(stuck, progress.Reason) {
			level = Warning
		}
	}
	p.add(level, "Maintenance", doing, m.Spec.Host, doing)
}

func (s *survey) readKeptHosts(ctx context.Context) error {
	byKey := map[client.ObjectKey]*cluster{}
	for _, c := range s.clusters {
		byKey[client.ObjectKeyFromObject(c.Cluster)] = c
		if c.infra != nil && kinds.EndpointInstance(c.infra) != nil {
			if _, p := s.findHost(c.backend, c.infra.GetClaim().Server, c.infra.GetClaim().ID); p != nil {
				p.claimed = true
			}
		}
	}
	for backend := range s.Backends {
		hosts, err := s.Kinds.KeptHosts(ctx, s.Everywhere, backend)
		if err := s.optional(err, "KeptHosts", "hosts that are kept for a group are not shown"); err != nil {
			return err
		}
		for _, kept := range hosts {
			s.noteKept(backend, kept, byKey[client.ObjectKey{Namespace: kept.Namespace, Name: kept.Spec.ClusterName}])
		}
	}
	return nil
}

// noteKept takes a cluster that may be nil.
func (s *survey) noteKept(backend string, kept *infrav1.KeptHost, c *cluster) {
	owner := cmp.Or(kept.Spec.MachineDeployment, "the control plane of "+kept.Spec.ClusterName)
	_, p := s.findHost(backend, kept.Spec.Claim.Server, kept.Spec.Claim.ID)
	if p != nil {
		p.claimed, p.keptFor = true, owner
	}
	if c == nil {
		return
	}
	c.kept++
	for _, g := range c.groups {
		// One that its successor has claimed counts as that machine's.
		if awaited := p == nil || len(p.members) == 0; awaited && (g.name == kept.Spec.MachineDeployment || (g.controlPlane && kept.Spec.MachineDeployment == "")) {
			g.kept++
		}
	}
	if !c.shown {
		return
	}
	level, message := Note, fmt.Sprintf("Kept for %s.", owner)
	if ready := conditions.Get(kept, infrav1.ReadyCondition); ready != nil && ready.Status == metav1.ConditionFalse {
		level, message = Warning, message+" "+sentence(ready.Message)
	}
	s.problems.add(level, "HostKept", kept.Namespace+message, kept.Spec.Hostname, message)
}
