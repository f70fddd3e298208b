package pool

import (
	"cmp"
	"fmt"
	"slices"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	autoscalingv1 "k8s.io/api/autoscaling/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	poolv1 "github.com/nodeyard/nodeyard/api/pool/v1beta1"
	"github.com/nodeyard/nodeyard/internal/pool/autoscaling"
)

const machineSetKind = "MachineSet"

func targets(autoscaler *autoscaling.MachineAutoscaler, set string) bool {
	return autoscaler.Spec.ScaleTargetRef.Kind == machineSetKind && autoscaler.Spec.ScaleTargetRef.Name == set
}

// bounded reports whether a set needs a MachineAutoscaler, whose maximum cannot be 0.
func (p *planner) bounded(s *slot) bool { return p.Pool.Spec.Autoscaling != nil && s.max > 0 }

// findAutoscalers gives each slot the MachineAutoscaler that it has, and names those in its way.
func (p *planner) findAutoscalers() {
	if err := p.Cluster.NoAutoscalers; err != nil && p.Pool.Spec.Autoscaling != nil {
		p.obstruct(AsProblem(err, poolv1.UnsupportedConfigurationReason))
	}
	// One that is the pool's and has a set's name stays that set's, even if its target was edited.
	for _, s := range p.slots {
		if namesake := named(p.Cluster.MachineAutoscalers, s.name); namesake != nil && p.Owns(namesake) {
			s.autoscaler = namesake
		}
	}
	for _, autoscaler := range p.Cluster.MachineAutoscalers {
		i := slices.IndexFunc(p.slots, func(s *slot) bool { return targets(autoscaler, s.name) })
		if i >= 0 && !p.assigned(autoscaler) && !leaving(autoscaler) {
			p.meetAutoscaler(p.slots[i], autoscaler)
		}
	}
	for _, s := range p.slots {
		if namesake := named(p.Cluster.MachineAutoscalers, s.name); namesake != nil && s.autoscaler == nil && p.bounded(s) && !targets(namesake, s.name) {
			s.contested = true
			p.obstruct(Problemf(poolv1.NotOwnedReason, "MachineAutoscaler %s has the name of one of the pool's MachineSets, but does not belong to the pool: delete it", s.name))
		}
	}
}

func (p *planner) assigned(autoscaler *autoscaling.MachineAutoscaler) bool {
	return slices.ContainsFunc(p.slots, func(s *slot) bool { return s.autoscaler == autoscaler })
}

// meetAutoscaler deals with one that targets a slot's set. If the pool merely overruled it, one of
// the two would start machines and the other destroy them, without end.
func (p *planner) meetAutoscaler(s *slot, autoscaler *autoscaling.MachineAutoscaler) {
	_, marked := markOf(autoscaler)
	spec := p.Pool.Spec
	optedIn := spec.AdoptExisting || slices.Contains(spec.AdoptMachineSets, s.name)
	labelled := autoscaler.Labels[poolv1.PoolLabel] == spec.Name && autoscaler.Name == s.name
	switch {
	case autoscaler.Labels[HiveLabel] != "":
		s.contested = true
		p.obstruct(hivesProblem(poolv1.NotOwnedReason, autoscaler))
	case p.Owns(autoscaler), !marked && s.autoscaler == nil && (labelled || optedIn && p.bounded(s)):
		if s.autoscaler == nil {
			s.autoscaler = autoscaler
		}
	default:
		s.contested = true
		remedy := "delete it"
		if s.autoscaler == nil && !marked {
			remedy += ", or set autoscaling and adoptExisting on the pool"
		}
		p.obstruct(Problemf(poolv1.NotOwnedReason, "MachineAutoscaler %s scales MachineSet %s, but does not belong to the pool: %s", autoscaler.Name, s.name, remedy))
	}
}

func (p *planner) deleteAutoscalers() {
	for _, autoscaler := range p.Cluster.MachineAutoscalers {
		i := slices.IndexFunc(p.slots, func(s *slot) bool { return s.autoscaler == autoscaler })
		unwanted := i >= 0 && !p.bounded(p.slots[i]) || i < 0 && p.Owns(autoscaler) && !p.held() && !slices.Contains(p.extra, p.keptWith(autoscaler))
		if unwanted && !leaving(autoscaler) {
			p.Changes = append(p.Changes, &Change{Before: autoscaler, Summary: "the pool no longer autoscales its MachineSet"})
		}
	}
}

func (p *planner) keepAutoscalers() {
	if p.Pool.Spec.Autoscaling == nil || p.Cluster.NoAutoscalers != nil {
		return
	}
	for _, s := range p.slots {
		switch {
		case !p.bounded(s):
		case s.autoscaler != nil && (p.Owns(s.autoscaler) || !p.held()):
			p.keepAutoscaler(s, s.autoscaler.DeepCopy())
		case s.autoscaler == nil && (!p.held() || s.current != nil && !s.adopting && !s.contested):
			p.keepAutoscaler(s, &autoscaling.MachineAutoscaler{ObjectMeta: metav1.ObjectMeta{Namespace: Namespace, Name: s.name}})
		}
	}
	// It serves the whole cluster, so it is never changed or deleted.
	if p.Cluster.ClusterAutoscaler == nil && !p.held() {
		created := &autoscaling.ClusterAutoscaler{
			ObjectMeta: metav1.ObjectMeta{Name: ClusterAutoscalerName},
			Spec:       autoscaling.ClusterAutoscalerSpec{ScaleDown: autoscaling.ScaleDown{Enabled: true}, BalanceSimilarNodeGroups: true},
		}
		p.Objects, p.Changes = append(p.Objects, created), append(p.Changes, &Change{After: created})
	}
}

func (p *planner) keepAutoscaler(s *slot, wanted *autoscaling.MachineAutoscaler) {
	p.Mark(wanted)
	least, most := s.min, s.max
	if now := wanted.Spec; (now.MinReplicas > least || now.MaxReplicas > most) && p.spares(cmp.Or(s.current, &machinev1.MachineSet{})) {
		least, most = max(least, now.MinReplicas), max(most, now.MaxReplicas)
	}
	wanted.Spec = autoscaling.MachineAutoscalerSpec{
		MinReplicas: least, MaxReplicas: most,
		ScaleTargetRef: autoscalingv1.CrossVersionObjectReference{APIVersion: machinev1.GroupVersion.String(), Kind: machineSetKind, Name: s.name},
	}
	p.Objects = append(p.Objects, wanted)
	change := &Change{After: wanted, Summary: fmt.Sprintf("%d to %d replicas", least, most)}
	if s.autoscaler != nil {
		change.Before, change.Adopts = s.autoscaler, !p.Owns(s.autoscaler)
	}
	if !equality.Semantic.DeepEqual(s.autoscaler, wanted) {
		p.Changes = append(p.Changes, change)
	}
}
