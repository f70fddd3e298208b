package pool

import (
	"slices"

	poolv1 "github.com/nodeyard/nodeyard/api/pool/v1beta1"
)

// Deletion plans the end of a pool, which needs no cloud. The pool can go when the plan has no
// changes and no sets.
func Deletion(site *Site) *Plan {
	plan := &Plan{site: site}
	orphan := site.Pool.Spec.DeletionPolicy == poolv1.OrphanSets
	// What Hive has labelled meanwhile is no longer the pool's to destroy.
	leave := func(object Object) bool {
		if !orphan && object.GetLabels()[HiveLabel] == "" {
			return false
		}
		freed := object.DeepCopyObject().(Object) //nolint:forcetypeassert // A copy has its original's type.
		unmark(freed)
		plan.Changes = append(plan.Changes, &Change{Before: object, After: freed, Summary: "it stays, without the pool's mark"})
		return true
	}
	const why = "its pool is being deleted"
	for _, autoscaler := range site.Cluster.MachineAutoscalers {
		if site.Owns(autoscaler) && !leaving(autoscaler) && !leave(autoscaler) {
			plan.Changes = append(plan.Changes, &Change{Before: autoscaler, Summary: why})
		}
	}
	for _, set := range site.Cluster.MachineSets {
		if !site.Owns(set) || leave(set) {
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
