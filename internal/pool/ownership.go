package pool

import (
	"slices"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	poolv1 "github.com/nodeyard/nodeyard/api/pool/v1beta1"
)

// holdings are the cluster's sets that concern a pool.
type holdings struct {
	// own have its mark, and are not being deleted.
	own []located
	// offered are named in adoptMachineSets, and can be adopted.
	offered []located
	// unmarked have its label, but a mark that is missing or was made for another name.
	unmarked []located
}

type located struct {
	set *machinev1.MachineSet
	Placement
}

func (h holdings) claimed() []*machinev1.MachineSet {
	var sets []*machinev1.MachineSet
	for _, l := range slices.Concat(h.own, h.offered) {
		sets = append(sets, l.set)
	}
	return sets
}

func (p *planner) takeStock() {
	name := p.Pool.Spec.Name
	for _, set := range p.Cluster.MachineSets {
		m, genuine := markOf(set)
		ours := genuine && p.made(m)
		switch {
		case ours && leaving(set):
			p.extra = append(p.extra, set)
		case set.Labels[HiveLabel] == name, ours && set.Labels[HiveLabel] != "":
			p.obstruct(hivesProblem(poolv1.NameTakenReason, set))
		case ours:
			p.own = append(p.own, located{set, Placement{Zone: m.Zone}})
		case genuine && m.Pool == name:
			p.obstruct(Problemf(poolv1.NameTakenReason, "pool %s already has the name %s in cluster %s: create this pool again with another spec.name. "+
				"If that pool is gone, remove the annotation %s from its MachineSets", m.Owner, name, p.Cluster.ID(), poolv1.MarkAnnotation))
		case slices.Contains(p.Pool.Spec.AdoptMachineSets, set.Name):
			if candidate, ok := p.adoptable(set); ok {
				p.offered = append(p.offered, candidate)
			}
		case !genuine && set.Labels[poolv1.PoolLabel] == name && (m.Owner == "" || p.made(m)):
			if placement, problem := p.examine(set); problem == nil {
				p.unmarked = append(p.unmarked, located{set, placement})
			}
		}
	}
}

func hivesProblem(reason string, object metav1.Object) *Problem {
	return Problemf(reason, "%s has the label %s, so Hive manages it, and Hive and the pool would conflict. To take it over, stop Hive from managing it, remove the label, and opt in with adoptExisting or adoptMachineSets",
		object.GetName(), HiveLabel)
}

// namesakes returns the zones of the sets that adoptExisting offers.
func (p *planner) namesakes() []string {
	var zones []string
	for _, set := range p.Cluster.MachineSets {
		if _, marked := markOf(set); marked || !p.Pool.Spec.AdoptExisting {
			continue
		}
		if placement, ok := p.Actuator.Locate(set.Spec.Template.Spec.ProviderSpec); ok && set.Name == p.Actuator.SetName(p.naming.Stem, placement.Zone) {
			zones = append(zones, placement.Zone)
		}
	}
	return zones
}

// adoptable says in an obstacle why a set is not.
func (p *planner) adoptable(set *machinev1.MachineSet) (located, bool) {
	placement, problem := p.examine(set)
	p.obstruct(problem)
	return located{set, placement}, problem == nil
}

func (p *planner) examine(set *machinev1.MachineSet) (Placement, *Problem) {
	refuse := func(why string) (Placement, *Problem) {
		return Placement{}, Problemf(poolv1.AdoptionRefusedReason, "MachineSet %s cannot be adopted: %s", set.Name, why)
	}
	m, genuine := markOf(set)
	placement, readable := p.Actuator.Locate(set.Spec.Template.Spec.ProviderSpec)
	switch owner := metav1.GetControllerOfNoCopy(set); {
	case set.Labels[HiveLabel] != "":
		return Placement{}, hivesProblem(poolv1.AdoptionRefusedReason, set)
	case genuine:
		return refuse("it belongs to pool " + m.Owner + ". Delete that pool with deletionPolicy Orphan or, if that pool is gone, remove the MachineSet's annotation " + poolv1.MarkAnnotation)
	case owner != nil:
		return refuse(owner.Kind + " " + owner.Name + " controls it. Remove that owner reference, or leave the MachineSet out")
	case leaving(set):
		return refuse("it is being deleted. Wait until it is gone")
	case isMaster(set.Spec.Template.Labels):
		return refuse("its machines are masters. Leave it out")
	case !readable:
		return refuse("its provider spec is not for the pool's cloud. Correct it, or leave the MachineSet out")
	}
	return placement, nil
}

// fillSlots gives each zone its share, and the set that serves it if there is one.
func (p *planner) fillSlots() {
	least, most := bounds(p.Pool.Spec)
	for i, zone := range p.zones {
		s := &slot{zone: zone, min: share(least, i, len(p.zones)), max: share(most, i, len(p.zones))}
		p.slots = append(p.slots, s)
		p.fill(s)
		if s.adopting {
			p.checkAdoption(s)
		}
	}
	for _, l := range p.own {
		if !slices.Contains(p.zones, l.Zone) {
			p.extra = append(p.extra, l.set)
		}
	}
	for _, l := range p.offered {
		switch {
		case len(p.zones) == 0 || slices.Contains(p.zones, l.Zone):
		case len(p.own) > 0:
			// A set that was let go with its zone must not hold the pool up.
			p.Notes = append(p.Notes, "MachineSet "+l.set.Name+" is not adopted, since the pool does not list its zone")
		default:
			p.obstruct(Problemf(poolv1.AdoptionRefusedReason, "MachineSet %s cannot be adopted: it is in zone %q, which the pool does not list. Add the zone, or leave the MachineSet out", l.set.Name, l.Zone))
		}
	}
	p.checkOffersExist()
}

func (p *planner) fill(s *slot) {
	elsewhere := func(l located) bool { return l.Zone != s.zone }
	candidates := slices.DeleteFunc(slices.Concat(p.own, p.offered), elsewhere)
	if len(candidates) > 1 {
		p.obstruct(Problemf(poolv1.AdoptionRefusedReason, "MachineSets %s and %s are both in zone %q, and a pool has one MachineSet per zone: delete one, or leave it out of adoptMachineSets",
			candidates[0].set.Name, candidates[1].set.Name, s.zone))
	}
	if len(candidates) > 0 {
		s.current, s.name = candidates[0].set, candidates[0].set.Name
		s.adopting = !p.Owns(s.current)
		return
	}

	// A lost set comes back under its name, so that it finds any Machines that it left behind.
	if s.name = p.formerName(s.zone); s.name == "" && p.naming.Stem != "" {
		s.name = p.Actuator.SetName(p.naming.Stem, s.zone)
	}
	if set := p.unmarkedSetFor(s); set != nil {
		s.current, s.name, s.adopting = set, set.Name, set.Name != p.formerName(s.zone)
		return
	}
	if namesake := named(p.Cluster.MachineSets, s.name); namesake != nil {
		p.meet(s, namesake)
	} else if s.name != "" {
		s.lost = s.name == p.formerName(s.zone)
		p.obstruct(checkSetName(s.name))
	}
}

func (p *planner) formerName(zone string) string {
	for _, set := range p.Pool.Status.MachineSets {
		if set.Zone == zone {
			return set.Name
		}
	}
	return ""
}

// unmarkedSetFor returns a set that is the zone's in all but its mark, as after `oc replace`. Only a pool
// that has never had a set takes one under another name. To any other that is somebody's copy.
func (p *planner) unmarkedSetFor(s *slot) *machinev1.MachineSet {
	unmarked := slices.DeleteFunc(slices.Clone(p.unmarked), func(l located) bool { return l.Zone != s.zone })
	for _, l := range unmarked {
		if l.set.Name == s.name {
			return l.set
		}
	}
	fresh := len(p.own) == 0 && len(p.Pool.Status.MachineSets) == 0
	if fresh && len(unmarked) == 1 && unmarked[0].InstanceType == p.Actuator.InstanceType() && named(p.Cluster.MachineSets, s.name) == nil {
		return unmarked[0].set
	}
	return nil
}

// meet deals with a set that has the name that a slot's own would get.
func (p *planner) meet(s *slot, namesake *machinev1.MachineSet) {
	m, genuine := markOf(namesake)
	switch {
	case leaving(namesake):
		p.obstruct(Problemf(poolv1.WaitingForDeletionReason, "MachineSet %s is being deleted, and the pool creates it again once it is gone", s.name))
	case namesake.Labels[HiveLabel] != "":
		p.obstruct(hivesProblem(poolv1.NameTakenReason, namesake))
	case genuine && m.Pool == p.Pool.Spec.Name && m.Owner != p.Owner():
		// takeStock has named that pool.
	case !p.Pool.Spec.AdoptExisting && !slices.Contains(p.Pool.Spec.AdoptMachineSets, s.name):
		p.obstruct(Problemf(poolv1.NotOwnedReason, "MachineSet %s exists, and does not belong to the pool: set spec.adoptExisting to take it over, or create the pool again with another spec.name", s.name))
	default:
		candidate, ok := p.adoptable(namesake)
		if ok && candidate.Zone != s.zone {
			p.obstruct(Problemf(poolv1.AdoptionRefusedReason, "MachineSet %s cannot be adopted: it is named after zone %q, but it is in %q. Name it in adoptMachineSets, and list its real zone instead", s.name, s.zone, candidate.Zone))
		} else if ok {
			s.current, s.adopting = namesake, true
		}
	}
}

// checkAdoption keeps adoption from costing a Machine.
func (p *planner) checkAdoption(s *slot) {
	if now := replicasOf(s.current); now > s.max {
		p.obstruct(Problemf(poolv1.AdoptionRefusedReason, "adopting MachineSet %s would scale it from %d to %d, its share of the pool: "+
			"raise the pool's replicas, list the fullest zones first (except on Azure, whose zones are sorted), or scale the MachineSet down beforehand", s.name, now, s.max))
	}
	if placement, _ := p.Actuator.Locate(s.current.Spec.Template.Spec.ProviderSpec); placement.InstanceType != p.Actuator.InstanceType() {
		p.Notes = append(p.Notes, "MachineSet "+s.name+" keeps its instance type "+placement.InstanceType+", which differs from the pool's")
	}
}

// checkOffersExist keeps a misspelt name from putting a second set beside the one that was meant.
func (p *planner) checkOffersExist() {
	if !slices.ContainsFunc(p.slots, func(s *slot) bool { return s.current == nil && p.formerName(s.zone) == "" }) {
		return
	}
	for _, name := range p.Pool.Spec.AdoptMachineSets {
		if named(p.Cluster.MachineSets, name) == nil && !slices.ContainsFunc(p.slots, func(s *slot) bool { return s.name == name }) {
			p.obstruct(Problemf(poolv1.AdoptionRefusedReason, "adoptMachineSets names %s, but the cluster has no such MachineSet: correct the name, or remove it", name))
		}
	}
}
