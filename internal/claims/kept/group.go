// Package kept reads what ../../lifecycle/reuse decides on: a group, its machines and its KeptHosts.
package kept

import (
	"context"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/annotations"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/controller/kinds"
	"github.com/nodeyard/nodeyard/internal/controller/scope"
	"github.com/nodeyard/nodeyard/internal/lifecycle/reuse"
)

// Key names a group. Deployment is empty for the control plane.
type Key struct{ Namespace, Cluster, Deployment string }

// KeyOf returns false for a machine that is in no group.
func KeyOf(machine client.Object) (Key, bool) {
	labels := machine.GetLabels()
	key := Key{machine.GetNamespace(), labels[clusterv1.ClusterNameLabel], labels[clusterv1.MachineDeploymentNameLabel]}
	_, controlPlane := labels[clusterv1.MachineControlPlaneLabel]
	return key, key.Cluster != "" && (controlPlane || key.Deployment != "")
}

// KeyOfHost is the group that a host is kept for.
func KeyOfHost(host *infrav1.KeptHost) Key {
	return Key{host.Namespace, host.Spec.ClusterName, host.Spec.MachineDeployment}
}

func (k Key) String() string {
	if k.Deployment == "" {
		return "the control plane of Cluster " + k.Cluster
	}
	return "MachineDeployment " + k.Deployment
}

// Group is a group as it was read.
type Group struct {
	reuse.Group
	Key Key
	// Cluster is nil if there is none.
	Cluster *clusterv1.Cluster
	// Owner is what the group's KeptHosts move and go with: the group, or else its Cluster. It is nil if neither exists.
	Owner *metav1.OwnerReference
	// Machines and Kept go with Members and Hosts, and must not be changed.
	Machines []infrav1.Machine
	Kept     []*infrav1.KeptHost
}

// Read reads a group's own spec, past the cache. Its machines are of the given kind.
func Read(ctx context.Context, e scope.Environment, machineKind string, key Key) (*Group, error) {
	g, cluster := &Group{Key: key}, &clusterv1.Cluster{}
	if err := e.Live.Get(ctx, client.ObjectKey{Namespace: key.Namespace, Name: key.Cluster}, cluster); err != nil {
		return g, client.IgnoreNotFound(err)
	}
	g.Cluster, g.Going = cluster, !cluster.DeletionTimestamp.IsZero()
	g.Owner = &metav1.OwnerReference{APIVersion: clusterv1.GroupVersion.String(), Kind: clusterv1.ClusterKind, Name: cluster.Name, UID: cluster.UID}
	read := readDeployment
	if key.Deployment == "" {
		read = readControlPlane
	}
	spec, err := read(ctx, e, key, cluster)
	if client.IgnoreNotFound(err) != nil && !meta.IsNoMatchError(err) {
		return nil, fmt.Errorf("reading %s: %w", key, err)
	}
	// Whoever orphans a group's objects means them to stay.
	if spec.object == nil || controllerutil.ContainsFinalizer(spec.object, metav1.FinalizerOrphanDependents) {
		return g, nil
	}
	kind, err := e.Client.GroupVersionKindFor(spec.object)
	if err != nil {
		return nil, err
	}
	g.Owner = metav1.NewControllerRef(spec.object, kind)
	g.Owner.Controller, g.Owner.BlockOwnerDeletion = nil, nil
	g.Going = g.Going || !spec.object.GetDeletionTimestamp().IsZero()
	g.Found, g.Replicas = spec.replicas != nil, int(ptr.Deref(spec.replicas, 0))
	_, g.Autoscaled = spec.object.GetAnnotations()[clusterv1.AutoscalerMaxSizeAnnotation]
	g.Paused = spec.paused || annotations.IsPaused(cluster, spec.object)
	return g, g.readTemplate(ctx, e, machineKind, spec)
}

// groupSpec is what a control plane and a MachineDeployment have in common.
type groupSpec struct {
	object                     client.Object
	replicas                   *int32
	paused                     bool
	templateKind, templateName string
}

func readDeployment(ctx context.Context, e scope.Environment, key Key, _ *clusterv1.Cluster) (groupSpec, error) {
	d := &clusterv1.MachineDeployment{}
	if err := e.Live.Get(ctx, client.ObjectKey{Namespace: key.Namespace, Name: key.Deployment}, d); err != nil {
		return groupSpec{}, err
	}
	template := d.Spec.Template.Spec.InfrastructureRef
	return groupSpec{d, d.Spec.Replicas, ptr.Deref(d.Spec.Paused, false), template.Kind, template.Name}, nil
}

func readControlPlane(ctx context.Context, e scope.Environment, key Key, cluster *clusterv1.Cluster) (groupSpec, error) {
	ref := cluster.Spec.ControlPlaneRef
	if !ref.IsDefined() {
		return groupSpec{}, nil
	}
	mapping, err := e.Client.RESTMapper().RESTMapping(ref.GroupKind())
	if err != nil {
		return groupSpec{}, err
	}
	object := &unstructured.Unstructured{}
	object.SetGroupVersionKind(mapping.GroupVersionKind)
	if err := e.Live.Get(ctx, client.ObjectKey{Namespace: key.Namespace, Name: ref.Name}, object); err != nil {
		return groupSpec{}, err
	}
	spec := groupSpec{object: object}
	if replicas, stated, _ := unstructured.NestedInt64(object.Object, "spec", "replicas"); stated {
		spec.replicas = new(int32(replicas)) //nolint:gosec // The contract makes it an int32.
	}
	// The contracts v1beta2 and v1beta1, and Talos's own field.
	paths := [][]string{{"spec", "machineTemplate", "spec", "infrastructureRef"}, {"spec", "machineTemplate", "infrastructureRef"}, {"spec", "infrastructureTemplate"}}
	for _, path := range slices.Backward(paths) {
		if template, _, _ := unstructured.NestedStringMap(object.Object, path...); template["name"] != "" {
			spec.templateKind, spec.templateName = template["kind"], template["name"]
		}
	}
	return spec, nil
}

func (g *Group) readTemplate(ctx context.Context, e scope.Environment, machineKind string, spec groupSpec) error {
	i := slices.IndexFunc(e.Kinds.Templates, func(kind kinds.Kind[infrav1.MachineTemplate]) bool { return kind.Name == spec.templateKind })
	if spec.templateKind != machineKind+"Template" || i < 0 {
		g.Off = spec.templateKind != "" && spec.templateKind != machineKind+"Template"
		return nil
	}
	template := e.Kinds.Templates[i].New()
	if err := e.Live.Get(ctx, client.ObjectKey{Namespace: g.Key.Namespace, Name: spec.templateName}, template); err != nil {
		return client.IgnoreNotFound(err)
	}
	g.On = Asked(template.NewMachine())
	g.Off = !g.On
	return nil
}

// Asked reports whether a machine has hostReuse.
func Asked(machine infrav1.Machine) bool {
	reuser, can := machine.(infrav1.HostReuser)
	return can && reuser.ReusesHost()
}
