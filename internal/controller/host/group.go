package host

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util"
	"sigs.k8s.io/cluster-api/util/annotations"
	"sigs.k8s.io/cluster-api/util/conditions"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/driver"
)

// method is how Cluster API is brought to replace one Machine. replace.go has the details.
type method int

const (
	deleteFirst method = iota
	setAside
	outdate
)

// group is what would replace a Machine. It is zero if nothing would.
type group struct {
	kind, name   string
	controlPlane bool
	replicas     int
	paused       bool
	// onDelete is true if outdated Machines stay until a person deletes them.
	onDelete bool
	method   method
	// label is the one without which a MachineSet does not count the Machine.
	label string
	// template is what the successor is made from. It is zero if the owner names none in a known place.
	template clusterv1.ContractVersionedObjectReference
	// self is the Machine, and others are those that stand in for it, by name.
	self   *clusterv1.Machine
	others []*clusterv1.Machine
}

func (g group) String() string { return g.kind + " " + g.name }

// unsteady says why the group must not lose a Machine now, or returns "".
func (g group) unsteady() string {
	switch {
	case g.paused:
		return g.String() + " is paused"
	case isOutdated(g.self) || (!g.onDelete && slices.ContainsFunc(g.others, isOutdated)):
		return g.String() + " has a rollout to finish"
	case len(g.others)+1 != g.replicas:
		return fmt.Sprintf("%s has %d of %d Machines", g, len(g.others)+1, g.replicas)
	default:
		return g.firstUnavailable()
	}
}

// complete reports whether the group is at full strength without the Machine.
func (g group) complete() bool {
	return len(slices.DeleteFunc(slices.Clone(g.others), func(m *clusterv1.Machine) bool { return !isAvailable(m) })) >= g.replicas
}

// progress explains a replacement that has begun.
func (g group) progress() string {
	if awaited := g.firstUnavailable(); awaited != "" {
		return "it goes once " + g.String() + " is complete without it, but " + awaited
	}
	return ""
}

func (g group) firstUnavailable() string {
	i := slices.IndexFunc(g.others, func(m *clusterv1.Machine) bool { return !isAvailable(m) })
	if i < 0 {
		return ""
	}
	text := "Machine " + g.others[i].Name + " is not available"
	if infra := conditions.Get(g.others[i], clusterv1.MachineInfrastructureReadyCondition); infra != nil && infra.Status == metav1.ConditionFalse && infra.Message != "" {
		text += " (" + driver.OneLine(infra.Message) + ")"
	}
	return text
}

func isAvailable(m *clusterv1.Machine) bool {
	return m.DeletionTimestamp.IsZero() && conditions.IsTrue(m, clusterv1.MachineAvailableCondition) && !isReplacing(m)
}

func isOutdated(m *clusterv1.Machine) bool {
	return conditions.IsFalse(m, clusterv1.MachineUpToDateCondition)
}

func isReplacing(m *clusterv1.Machine) bool {
	return metav1.HasAnnotation(m.ObjectMeta, infrav1.ReplacedForAnnotation)
}

// readGroup is given all Machines of the cluster.
func readGroup(ctx context.Context, live client.Reader, owner *clusterv1.Machine, infra infrav1.Machine, all []*clusterv1.Machine) (group, error) {
	controller := metav1.GetControllerOf(owner)
	if controller == nil {
		return group{}, nil
	}
	g := group{kind: controller.Kind, name: controller.Name, controlPlane: util.IsControlPlaneMachine(owner), self: owner}
	isMember := func(m *clusterv1.Machine) bool {
		other := metav1.GetControllerOf(m)
		return other != nil && other.Kind == controller.Kind && other.Name == controller.Name
	}
	var err error
	switch {
	case g.controlPlane:
		err = g.readControlPlane(ctx, live, controller, infra)
	case controller.Kind == "MachineSet":
		if err = g.readMachineSet(ctx, live); g.kind != controller.Kind {
			isMember = func(m *clusterv1.Machine) bool {
				return m.Labels[clusterv1.MachineDeploymentNameLabel] == owner.Labels[clusterv1.MachineDeploymentNameLabel]
			}
		}
	default:
		return group{}, nil
	}
	if apierrors.IsNotFound(err) {
		return group{}, nil
	} else if err != nil {
		return group{}, fmt.Errorf("reading %s: %w", g, err)
	}
	// Such a group gets no further host while it has one for each replica.
	if reusesHost(infra) {
		g.method = deleteFirst
	}
	g.others = slices.DeleteFunc(slices.Clone(all), func(m *clusterv1.Machine) bool { return m.Name == owner.Name || !isMember(m) })
	return g, nil
}

func (g *group) readControlPlane(ctx context.Context, live client.Reader, ref *metav1.OwnerReference, infra infrav1.Machine) error {
	controlPlane := &unstructured.Unstructured{}
	controlPlane.SetAPIVersion(ref.APIVersion)
	controlPlane.SetKind(ref.Kind)
	if err := live.Get(ctx, client.ObjectKey{Namespace: g.self.Namespace, Name: ref.Name}, controlPlane); err != nil {
		return err
	}
	replicas, _, _ := unstructured.NestedInt64(controlPlane.Object, "spec", "replicas")
	g.replicas, g.paused = int(replicas), annotations.HasPaused(controlPlane)
	// The contracts v1beta2 and v1beta1, and Talos's own place.
	for _, path := range []string{"spec.machineTemplate.spec.infrastructureRef", "spec.machineTemplate.infrastructureRef", "spec.infrastructureTemplate"} {
		if named, _, _ := unstructured.NestedStringMap(controlPlane.Object, strings.Split(path, ".")...); g.template.Name == "" {
			g.template = clusterv1.ContractVersionedObjectReference{APIGroup: infrav1.GroupVersion.Group, Kind: named["kind"], Name: named["name"]}
		}
	}
	cloned := infra.GetAnnotations()
	if ref.Kind == "KubeadmControlPlane" && cloned[clusterv1.TemplateClonedFromNameAnnotation] != "" && cloned[clusterv1.TemplateClonedFromGroupKindAnnotation] != "" {
		g.method = outdate
	}
	return nil
}

// readMachineSet makes the group that of the MachineDeployment, if there is one, since a rollout shifts the replicas
// between its sets.
func (g *group) readMachineSet(ctx context.Context, live client.Reader) error {
	set := &clusterv1.MachineSet{}
	if err := live.Get(ctx, client.ObjectKey{Namespace: g.self.Namespace, Name: g.name}, set); err != nil {
		return err
	}
	g.replicas, g.paused = int(ptr.Deref(set.Spec.Replicas, 0)), annotations.HasPaused(set)
	g.template = set.Spec.Template.Spec.InfrastructureRef
	selector := set.Spec.Selector.MatchLabels
	// The other labels tell health checks and people where the Machine belongs.
	for _, label := range append([]string{clusterv1.MachineDeploymentUniqueLabel, clusterv1.MachineSetNameLabel}, slices.Sorted(maps.Keys(selector))...) {
		if _, selects := selector[label]; selects && label != clusterv1.ClusterNameLabel && label != clusterv1.MachineDeploymentNameLabel {
			g.method, g.label = setAside, cmp.Or(g.label, label)
		}
	}
	above := metav1.GetControllerOf(set)
	if above == nil || above.Kind != "MachineDeployment" {
		return nil
	}
	g.kind, g.name = above.Kind, above.Name
	deployment := &clusterv1.MachineDeployment{}
	err := live.Get(ctx, client.ObjectKey{Namespace: g.self.Namespace, Name: g.name}, deployment)
	g.replicas, g.paused = int(ptr.Deref(deployment.Spec.Replicas, 0)), g.paused || annotations.HasPaused(deployment) || ptr.Deref(deployment.Spec.Paused, false)
	g.template, g.onDelete = deployment.Spec.Template.Spec.InfrastructureRef, deployment.Spec.Rollout.Strategy.Type == clusterv1.OnDeleteMachineDeploymentStrategyType
	return err
}

func reusesHost(infra infrav1.Machine) bool {
	reuser, is := infra.(interface{ ReusesHost() bool })
	return is && reuser.ReusesHost()
}
