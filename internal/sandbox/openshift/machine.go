package openshift

import (
	"context"
	"time"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
)

// syncMachine takes a Machine one phase on. Elapsed reports whether it has been in a phase for as
// long as that takes on a cloud, and if not has the machine API woken then.
func (a *machineAPI) syncMachine(ctx context.Context, machine *machinev1.Machine, elapsed func(phase string, takes time.Duration) bool) error {
	phase, hooks := ptr.Deref(machine.Status.Phase, ""), machine.Spec.LifecycleHooks
	switch deleted := !machine.DeletionTimestamp.IsZero(); {
	case deleted && phase != machinev1.PhaseDeleting:
		return a.setPhase(ctx, machine, machinev1.PhaseDeleting)
	case deleted:
		if len(hooks.PreDrain)+len(hooks.PreTerminate) == 0 && elapsed(phase, shutdownTime) && controllerutil.RemoveFinalizer(machine, machinev1.MachineFinalizer) {
			return a.admin.Update(ctx, machine)
		}
	case phase == "":
		return a.launch(ctx, machine)
	case phase == machinev1.PhaseProvisioned && elapsed(phase, bootTime):
		machine.Status.NodeRef = &corev1.ObjectReference{Kind: "Node", Name: machine.Name}
		return a.setPhase(ctx, machine, machinev1.PhaseRunning)
	}
	return nil
}

func (a *machineAPI) launch(ctx context.Context, machine *machinev1.Machine) error {
	launched, err := readProviderSpec(machine.Spec.ProviderSpec)
	if err != nil {
		machine.Status.ErrorReason, machine.Status.ErrorMessage = new(machinev1.InvalidConfigurationMachineError), new(err.Error())
		return a.setPhase(ctx, machine, machinev1.PhaseFailed)
	}
	controllerutil.AddFinalizer(machine, machinev1.MachineFinalizer)
	machine.Spec.ProviderID = new("sandbox:///" + string(machine.UID))
	// These fill the columns of `kubectl get machines`.
	machine.Labels = labels.Merge(machine.Labels, labels.Set{
		"machine.openshift.io/instance-type": launched.size, "machine.openshift.io/region": launched.region, "machine.openshift.io/zone": launched.zone,
	})
	if err := a.admin.Update(ctx, machine); err != nil {
		return err
	}
	return a.setPhase(ctx, machine, machinev1.PhaseProvisioned)
}

func (a *machineAPI) setPhase(ctx context.Context, machine *machinev1.Machine, phase string) error {
	machine.Status.Phase, machine.Status.LastUpdated = &phase, new(metav1.Now())
	return a.admin.Status().Update(ctx, machine)
}
