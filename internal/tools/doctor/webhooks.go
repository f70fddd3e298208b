package doctor

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	bootstrapv1 "sigs.k8s.io/cluster-api/api/bootstrap/kubeadm/v1beta2"
	controlplanev1 "sigs.k8s.io/cluster-api/api/controlplane/kubeadm/v1beta2"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	bootstrapconversion "sigs.k8s.io/cluster-api/bootstrap/kubeadm/webhooks/conversion"
	planeadmission "sigs.k8s.io/cluster-api/controlplane/kubeadm/webhooks/admission"
	planeconversion "sigs.k8s.io/cluster-api/controlplane/kubeadm/webhooks/conversion"
	coreadmission "sigs.k8s.io/cluster-api/core/webhooks/admission"
	coreconversion "sigs.k8s.io/cluster-api/core/webhooks/conversion"
	"sigs.k8s.io/cluster-api/feature"
	"sigs.k8s.io/controller-runtime/pkg/client"
	webhook "sigs.k8s.io/controller-runtime/pkg/webhook/admission"
)

// converter decodes an object of one of Cluster API's kinds, in either version, as v1beta2.
type converter func(context.Context, *unstructured.Unstructured) (client.Object, error)

var converters = map[schema.GroupKind]converter{
	clusterKind:                through(coreconversion.ConvertClusterV1Beta1ToHub),
	classKind:                  through(coreconversion.ConvertClusterClassV1Beta1ToHub),
	deploymentKind.GroupKind(): through(coreconversion.ConvertMachineDeploymentV1Beta1ToHub),

	{Group: controlPlaneGroup, Kind: "KubeadmControlPlane"}:                through(planeconversion.ConvertKubeadmControlPlaneV1Beta1ToHub),
	{Group: controlPlaneGroup, Kind: "KubeadmControlPlaneTemplate"}:        through(planeconversion.ConvertKubeadmControlPlaneTemplateV1Beta1ToHub),
	{Group: bootstrapv1.GroupVersion.Group, Kind: "KubeadmConfigTemplate"}: through(bootstrapconversion.ConvertKubeadmConfigTemplateV1Beta1ToHub),
}

func through[Old, Hub any, HubPointer interface {
	*Hub
	client.Object
}](convert func(context.Context, *Old, HubPointer) error) converter {
	return func(ctx context.Context, object *unstructured.Unstructured) (client.Object, error) {
		old, hub, kind := new(Old), HubPointer(new(Hub)), object.GroupVersionKind()
		switch kind.Version {
		case clusterv1.GroupVersion.Version:
			return hub, recode(object, hub)
		case "v1beta1":
			if err := recode(object, old); err != nil {
				return nil, err
			}
			err := convert(ctx, old, hub)
			hub.GetObjectKind().SetGroupVersionKind(kind.GroupKind().WithVersion(clusterv1.GroupVersion.Version))
			return hub, err
		}
		return nil, fmt.Errorf("Cluster API does not serve %s", object.GetAPIVersion())
	}
}

// hubOf returns nil for nil.
func hubOf[T client.Object](ctx context.Context, object *unstructured.Unstructured) (typed T, _ error) {
	if object == nil {
		return typed, nil
	}
	hub, err := converters[keyOf(object).kind](ctx, object)
	typed, _ = hub.(T)
	return typed, err
}

// canonical returns an object's content in a form that does not depend on its version, if it is of Cluster API's kinds.
func canonical(ctx context.Context, object *unstructured.Unstructured) map[string]any {
	if convert := converters[keyOf(object).kind]; convert != nil {
		if hub, err := convert(ctx, object); err == nil {
			if content, err := runtime.DefaultUnstructuredConverter.ToUnstructured(hub); err == nil {
				return content
			}
		}
	}
	return object.DeepCopy().Object
}

// Without that gate, the webhooks check nothing of a class or a topology.
var allowTopologies = sync.OnceValue(func() error {
	return feature.MutableGates.SetFromMap(map[string]bool{string(feature.ClusterTopology): true})
})

// review runs Cluster API's own webhooks on an object of the set, and takes it out if they refuse it.
func (a *admission) review(ctx context.Context, object, old *unstructured.Unstructured) {
	name, err := describe(object.GetKind(), object), allowTopologies()
	if err == nil {
		err = a.runWebhook(ctx, object, old)
	}
	if err == nil {
		return
	}
	problems := []string{err.Error()}
	if status, is := errors.AsType[*apierrors.StatusError](err); is && status.ErrStatus.Details != nil && len(status.ErrStatus.Details.Causes) > 0 {
		problems = nil
		for _, cause := range status.ErrStatus.Details.Causes {
			problems = append(problems, cause.Field+": "+withoutValue(cause.Message))
		}
	}
	_, _ = a.judge(object, name, func(refuse refusal) error {
		for _, problem := range problems {
			switch {
			case strings.Contains(problem, "feature flag"), strings.Contains(problem, "feature gate"):
				// Those of the cluster are not known.
			case strings.Contains(problem, " is forbidden: User "):
				a.Findings.Add(Unchecked, name, "Cluster API's rules could not be checked: "+problem, "ask for that permission")
			default:
				refuse("Cluster API would refuse it: "+problem, "correct it")
			}
		}
		return nil
	})
}

// withoutValue drops the whole object or the diff that some messages quote, which may hold secrets.
func withoutValue(message string) string {
	message, _, _ = strings.Cut(message, " Diff:")
	if end := strings.LastIndex(message, "}: "); end >= 0 && strings.HasPrefix(message, "Invalid value: {") {
		return message[end+len("}: "):]
	}
	return message
}

func (a *admission) runWebhook(ctx context.Context, object, old *unstructured.Unstructured) error {
	switch kind := keyOf(object).kind; {
	case converters[kind] == nil:
		return nil
	case kind == classKind:
		// What an update does to the class's Clusters shows when those are expanded.
		return validateWith(ctx, &coreadmission.ClusterClass{}, nil, object, nil)
	case kind == clusterKind:
		return validateWith(ctx, &coreadmission.Cluster{Client: withClasses{a.running.kube, a}}, func(_ context.Context, c *clusterv1.Cluster) error {
			c.Spec.Topology.Version = withV(c.Spec.Topology.Version)
			return nil
		}, object, old)
	case kind == deploymentKind.GroupKind():
		hook := &coreadmission.MachineDeployment{}
		return validateWith(webhook.NewContextWithRequest(ctx, webhook.Request{}), hook, hook.Default, object, old)
	case kind.Kind == "KubeadmControlPlane":
		hook := &planeadmission.KubeadmControlPlane{}
		return validateWith(ctx, hook, hook.Default, object, old)
	case kind.Kind == "KubeadmControlPlaneTemplate":
		return validateWith[*controlplanev1.KubeadmControlPlaneTemplate](ctx, &planeadmission.KubeadmControlPlaneTemplate{}, nil, object, old)
	}
	return nil
}

func validateWith[T client.Object](ctx context.Context, hook webhook.Validator[T], setDefaults func(context.Context, T) error, object, old *unstructured.Unstructured) error {
	read := func(from *unstructured.Unstructured) (T, error) {
		typed, err := hubOf[T](ctx, from)
		if err == nil && setDefaults != nil {
			err = setDefaults(ctx, typed)
		}
		return typed, err
	}
	after, err := read(object)
	if err != nil {
		return err
	}
	if old == nil {
		_, err = hook.ValidateCreate(ctx, after)
		return err
	}
	before, err := read(old)
	if err == nil {
		_, err = hook.ValidateUpdate(ctx, before, after)
	}
	return err
}

// withClasses reads what runs, but for the classes, which are as the files leave them.
type withClasses struct {
	client.Client
	admission *admission
}

func (r withClasses) Get(ctx context.Context, key client.ObjectKey, into client.Object, options ...client.GetOption) error {
	class, is := into.(*clusterv1.ClusterClass)
	if !is {
		return r.Client.Get(ctx, key, into, options...)
	}
	found, err := r.admission.class(ctx, key)
	if err == nil {
		*class = *found
	}
	return err
}
