package kubemark

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/driver"
)

func inProcess(m machine) bool { return m.Settings.Runtime == infrav1.KubemarkInProcess }

// reading is one fresh look at a claimed instance.
type reading struct {
	machine machine
	// secret is nil if it does not exist, and pod also if it lacks the claim's mark.
	secret *corev1.Secret
	pod    *corev1.Pod
	// foreign is true for an ID that the machine has no right to.
	foreign bool
}

func (r reading) ours() bool {
	return r.secret != nil && r.secret.Labels[markLabel] == string(r.machine.Claim.Mark)
}

// Read implements driver.Driver.
func (d *Driver) Read(ctx context.Context, request driver.Machine) (driver.Instance, error) {
	m := typed(request)
	r, err := d.read(ctx, m)
	return d.step(r).Instance, err
}

func (d *Driver) read(ctx context.Context, m machine) (reading, error) {
	r := reading{machine: m}
	namespace, name := split(m.Claim.ID)
	// A tenant can write a claim, and must not reach into another namespace with the manager's rights.
	if r.foreign = name == "" || (d.namespace == "" && namespace != d.namespaceFor(m)); r.foreign {
		return r, nil
	}
	switch secret, err := d.core.Secrets(namespace).Get(ctx, name, metav1.GetOptions{}); {
	case err == nil:
		r.secret = secret
	case !absent(err):
		return r, d.readError(err)
	}
	if inProcess(m) {
		return r, nil
	}
	switch pod, err := d.core.Pods(namespace).Get(ctx, name, metav1.GetOptions{}); {
	case err == nil && pod.Labels[markLabel] == string(m.Claim.Mark):
		r.pod = pod
	case err != nil && !absent(err):
		return r, d.readError(err)
	}
	return r, nil
}

func (d *Driver) step(r reading) driver.Step {
	step := driver.Step{Instance: driver.Instance{ID: r.machine.Claim.ID, Phase: driver.Absent, Power: driver.PowerUnknown}, Landed: r.ours()}
	switch {
	case r.foreign:
		step.Instance.Phase = driver.Foreign
	case r.secret != nil:
		step.Instance = d.instance(r.secret.ObjectMeta, r.pod)
	case r.pod != nil:
		step.Instance.State = "gone but for its Pod"
	}
	return step
}

// instance takes a Pod that may be nil.
func (d *Driver) instance(secret metav1.ObjectMeta, pod *corev1.Pod) driver.Instance {
	node := secret.Annotations[nodeAnnotation]
	instance := driver.Instance{
		ID: idOf(secret), Phase: driver.Running, Power: driver.PowerOff, State: "Stopped",
		Mark: driver.Mark(secret.Labels[markLabel]), Holder: secret.Annotations[holderAnnotation],
		ProviderID: providerID(node), Hostname: node, Expires: expiryOf(secret),
	}
	switch running, refusal := d.runners.state(instance.ID); {
	case refusal != nil:
		instance.Phase, instance.Power, instance.State, instance.Detail = driver.OutOfService, driver.PowerUnknown, "not registered", workloadErrorText(refusal)
	case running:
		instance.Power, instance.State = driver.PowerOn, "Running"
	case pod != nil && pod.Labels[markLabel] == secret.Labels[markLabel]:
		showPod(&instance, pod)
	}
	return instance
}
