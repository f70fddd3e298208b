package openshift

import (
	"cmp"
	"context"
	"slices"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"
)

// maxBurst keeps a set of a million replicas from holding up the others.
const maxBurst = 50

// syncSet makes or deletes a set's Machines, and counts them in its status.
func (a *machineAPI) syncSet(ctx context.Context, set *machinev1.MachineSet, all []machinev1.Machine) error {
	// The garbage collector takes its Machines, and would never be done if they were replaced.
	if !set.DeletionTimestamp.IsZero() {
		return nil
	}
	machines, err := a.claim(ctx, set, all)
	if err != nil {
		return err
	}
	wanted := max(0, int(ptr.Deref(set.Spec.Replicas, 1)))
	for range min(wanted-len(machines), maxBurst) {
		if err := a.admin.Create(ctx, newMachine(set)); err != nil {
			return err
		}
	}
	// Those that do not run go first, and then the newest.
	slices.SortStableFunc(machines, func(a, b machinev1.Machine) int {
		return cmp.Or(cmp.Compare(readyCount(b), readyCount(a)), a.CreationTimestamp.Compare(b.CreationTimestamp.Time))
	})
	for _, machine := range machines[min(wanted, len(machines)):] {
		if err := a.admin.Delete(ctx, &machine); err != nil {
			return err
		}
	}

	status := set.Status
	status.ObservedGeneration, status.Replicas, status.FullyLabeledReplicas, status.ReadyReplicas = set.Generation, int32(len(machines)), 0, 0
	for _, machine := range machines {
		status.ReadyReplicas += readyCount(machine)
		if labels.SelectorFromValidatedSet(set.Spec.Template.Labels).Matches(labels.Set(machine.Labels)) {
			status.FullyLabeledReplicas++
		}
	}
	status.AvailableReplicas = status.ReadyReplicas
	if equality.Semantic.DeepEqual(status, set.Status) {
		return nil
	}
	set.Status = status
	return a.admin.Status().Update(ctx, set)
}

// claim returns the Machines that count for a set. It adopts those that match and have no owner.
func (a *machineAPI) claim(ctx context.Context, set *machinev1.MachineSet, all []machinev1.Machine) ([]machinev1.Machine, error) {
	selector, err := metav1.LabelSelectorAsSelector(&set.Spec.Selector)
	if err != nil {
		return nil, err
	}
	var machines []machinev1.Machine
	for _, machine := range all {
		if !machine.DeletionTimestamp.IsZero() || !selector.Matches(labels.Set(machine.Labels)) {
			continue
		}
		if metav1.GetControllerOf(&machine) == nil && !selector.Empty() {
			machine = *machine.DeepCopy()
			machine.OwnerReferences = append(machine.OwnerReferences, *metav1.NewControllerRef(set, machineSetKind))
			if err := a.admin.Update(ctx, &machine); err != nil {
				return nil, err
			}
		}
		if metav1.IsControlledBy(&machine, set) {
			machines = append(machines, machine)
		}
	}
	return machines, nil
}

func newMachine(set *machinev1.MachineSet) *machinev1.Machine {
	template := set.Spec.Template.DeepCopy()
	return &machinev1.Machine{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: set.Namespace, GenerateName: set.Name + "-", Labels: template.Labels, Annotations: template.Annotations,
			Finalizers: []string{machinev1.MachineFinalizer}, OwnerReferences: []metav1.OwnerReference{*metav1.NewControllerRef(set, machineSetKind)},
		},
		Spec: template.Spec,
	}
}

// readyCount is what a Machine adds to its set's readyReplicas.
func readyCount(machine machinev1.Machine) int32 {
	if ptr.Deref(machine.Status.Phase, "") == machinev1.PhaseRunning {
		return 1
	}
	return 0
}
