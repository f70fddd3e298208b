package pool

import (
	"slices"

	poolv1 "github.com/nodeyard/nodeyard/api/pool/v1beta1"
)

// Deletion plans the end of a pool, which needs no cloud. The pool can go when the plan has no
// changes and no sets.
func Deletion(site *Site) *Plan {
	plan := &Plan{site: site}
	leave := func(object Object, why string) bool {
		switch {
		case site.Pool.Spec.DeletionPolicy == poolv1.OrphanSets:
			why = "the deletionPolicy is Orphan"
		case object.GetLabels()[HiveLabel] != "":
			why = "Hive has labelled it"
		case why == "":
			return false
		}
		plan.Changes = append(plan.Changes, letGo(object, why))
		return true
	}
	const why = "its pool is being deleted"
	// Autoscalers come first, since only their set's mark tells whether they stay.
	for _, autoscaler := range site.Cluster.MachineAutoscalers {
		if !site.Owns(autoscaler) || leaving(autoscaler) {
			continue
		}
		whyKeep := ""
		if site.keptWith(autoscaler) != nil {
			whyKeep = setStays
		}
		if !leave(autoscaler, whyKeep) {
			plan.Changes = append(plan.Changes, &Change{Before: autoscaler, Summary: why})
		}
	}
	for _, set := range site.Cluster.MachineSets {
		if !site.Owns(set) || leave(set, site.whyKeep(set)) {
			continue
		}
		plan.extra = append(plan.extra, set)
		if !leaving(set) {
			plan.Changes = append(plan.Changes, deleteSet(site.Cluster, set, why))
		}
	}
	// No other pool may use the character while a set of this one still does.
	for _, lease := range site.Cluster.Leases {
		if len(plan.extra) == 0 && site.Owns(lease) {
			plan.Changes = append(plan.Changes, &Change{Before: lease, Summary: why})
		}
	}
	return plan
}

// SetNames returns those of all sets that the pool has or is about to have.
func (p *Plan) SetNames() []string {
	var names []string
	for _, s := range p.slots {
		names = append(names, s.name)
	}
	for _, set := range p.extra {
		names = append(names, set.Name)
	}
	return slices.Compact(slices.Sorted(slices.Values(names)))
}
