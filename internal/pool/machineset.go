package pool

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/utils/ptr"

	poolv1 "github.com/nodeyard/nodeyard/api/pool/v1beta1"
)

// replicasOf applies the CRD's default.
func replicasOf(set *machinev1.MachineSet) int32 { return ptr.Deref(set.Spec.Replicas, 1) }

func (p *planner) createSet(s *slot) {
	selector := labels.Set{ClusterLabel: p.Cluster.ID(), SetLabel: s.name}
	role := labels.Set{RoleLabel: s.template.Role, TypeLabel: s.template.Role}
	provider, _ := json.Marshal(s.template.ProviderSpec) // OpenShift's types always encode.
	set := &machinev1.MachineSet{
		ObjectMeta: metav1.ObjectMeta{Namespace: Namespace, Name: s.name, Labels: labels.Set{ClusterLabel: p.Cluster.ID()}},
		Spec: machinev1.MachineSetSpec{
			Replicas: new(s.min),
			Selector: metav1.LabelSelector{MatchLabels: selector},
			Template: machinev1.MachineTemplateSpec{
				ObjectMeta: machinev1.ObjectMeta{Labels: labels.Merge(selector, role)},
				Spec:       machinev1.MachineSpec{ProviderSpec: machinev1.ProviderSpec{Value: &runtime.RawExtension{Raw: provider}}},
			},
		},
	}
	if s.template.LabelSet {
		maps.Copy(set.Labels, role)
	}
	p.dress(set, s)
	s.change = &Change{After: set, Summary: fmt.Sprintf("replicas %d", s.min)}
	p.Objects, p.Changes = append(p.Objects, set), append(p.Changes, s.change)
}

// updateSet leaves the provider spec alone. A webhook fills in its defaults, and the cluster's
// operators keep its image up to date.
func (p *planner) updateSet(s *slot) {
	before, set := s.current, s.current.DeepCopy()
	replicas := min(max(replicasOf(before), s.min), s.max)
	if s.contested || replicas < replicasOf(before) && p.spares(before) {
		replicas = replicasOf(before)
	}
	if set.Spec.Replicas = &replicas; !p.malformed {
		p.dress(set, s)
	}
	p.Objects = append(p.Objects, set)
	if equality.Semantic.DeepEqual(before, set) {
		return
	}

	var changed []string
	note := func(what string, same bool) {
		if !same {
			changed = append(changed, what)
		}
	}
	was, is := before.Spec.Template, set.Spec.Template
	note(fmt.Sprintf("replicas %d to %d", replicasOf(before), replicas), replicasOf(before) == replicas)
	note("labels", maps.Equal(was.Spec.Labels, is.Spec.Labels))
	note("machineLabels", maps.Equal(was.Labels, is.Labels))
	note("taints", equality.Semantic.DeepEqual(was.Spec.Taints, is.Spec.Taints))
	s.change = &Change{Before: before, After: set, Adopts: !p.Owns(before), Summary: cmp.Or(strings.Join(changed, ", "), "the pool's mark")}
	p.Changes = append(p.Changes, s.change)
}

// dress gives a set the pool's labels, taints and mark, and takes off those that the pool gave it
// before and no longer wants. What others have put there stays.
func (p *planner) dress(set *machinev1.MachineSet, s *slot) {
	former, _ := markOf(set)
	if !p.made(former) {
		former = mark{}
	}
	spec, status, template := p.Pool.Spec, p.Pool.Status, &set.Spec.Template
	machineLabels := maps.Clone(spec.MachineLabels)
	maps.DeleteFunc(machineLabels, func(key, _ string) bool { return selects(set, key) })
	formerMachineLabels := slices.DeleteFunc(slices.Concat(former.MachineLabels, status.OwnedMachineLabels), func(key string) bool { return selects(set, key) })

	// The status knows what a set has lost its mark for.
	template.Spec.Labels = mergeLabels(template.Spec.Labels, spec.Labels, slices.Concat(former.Labels, status.OwnedLabels))
	template.Labels = mergeLabels(template.Labels, machineLabels, formerMachineLabels)
	template.Spec.Taints = mergeTaints(template.Spec.Taints, spec.Taints, slices.Concat(former.Taints, status.OwnedTaints))

	m := mark{Zone: s.zone, Origin: p.originFor(s, set), Unproven: s.unproven, Labels: slices.Sorted(maps.Keys(spec.Labels)), MachineLabels: slices.Sorted(maps.Keys(machineLabels)), Taints: taintIDs(spec.Taints)}
	if p.discovered {
		m.Discovered = p.zones
	}
	p.markWith(set, m)
}

var generatedLabels = []string{ClusterLabel, SetLabel, RoleLabel, TypeLabel}

// selects reports whether a change to a Machine label could part the set from its Machines.
func selects(set *machinev1.MachineSet, key string) bool {
	_, matched := set.Spec.Selector.MatchLabels[key]
	return matched || slices.Contains(generatedLabels, key) ||
		slices.ContainsFunc(set.Spec.Selector.MatchExpressions, func(r metav1.LabelSelectorRequirement) bool { return r.Key == key })
}

func mergeLabels(current, wanted map[string]string, owned []string) map[string]string {
	maps.DeleteFunc(current, func(key, _ string) bool { return slices.Contains(owned, key) })
	return labels.Merge(current, wanted)
}

// mergeTaints keeps the order of those that stay, so that a pool at rest writes nothing. Of the
// pool's duplicates, the first counts.
func mergeTaints(current []corev1.Taint, wanted []poolv1.Taint, owned []poolv1.TaintID) []corev1.Taint {
	var merged []corev1.Taint
	placed := map[poolv1.TaintID]bool{}
	place := func(taint poolv1.Taint, since *metav1.Time) {
		if !placed[taint.TaintID] {
			placed[taint.TaintID] = true
			merged = append(merged, corev1.Taint{Key: taint.Key, Effect: taint.Effect, Value: taint.Value, TimeAdded: cmp.Or(since, taint.TimeAdded)})
		}
	}
	for _, taint := range current {
		id := poolv1.TaintID{Key: taint.Key, Effect: taint.Effect}
		if i := slices.IndexFunc(wanted, func(t poolv1.Taint) bool { return t.TaintID == id }); i >= 0 {
			place(wanted[i], taint.TimeAdded)
		} else if !slices.Contains(owned, id) {
			merged = append(merged, taint)
		}
	}
	for _, taint := range wanted {
		place(taint, nil)
	}
	return merged
}

func taintIDs(taints []poolv1.Taint) []poolv1.TaintID {
	var ids []poolv1.TaintID
	for _, taint := range taints {
		ids = append(ids, taint.TaintID)
	}
	slices.SortFunc(ids, func(a, b poolv1.TaintID) int {
		return cmp.Or(cmp.Compare(a.Key, b.Key), cmp.Compare(a.Effect, b.Effect))
	})
	return slices.Compact(ids)
}
