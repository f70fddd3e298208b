package doctor

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/exp/topology/scope"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodeyard/nodeyard/internal/manager"
	"github.com/nodeyard/nodeyard/internal/tools/managerenv"
	"github.com/nodeyard/nodeyard/internal/tools/manifest"
)

// change is what is known of files that are laid over a management cluster.
type change struct {
	// given are the objects of the files, and changed those of them that differ from what runs.
	given   map[setKey]bool
	changed []setKey
	// removed are the MachineDeployments that their topologies no longer have.
	removed map[setKey]bool
	// concerned are the Clusters that depend on any of them.
	concerned  map[client.ObjectKey]bool
	namespaces []string
	// running is the cluster without the files, and before what that asks for.
	running source
	before  *desiredState
}

// FilesOver examines a management cluster as it would be with manifests applied, and says what would become of
// its machines. It sends the cluster only reads. namespace is for objects that name none.
func FilesOver(ctx context.Context, inputs []manifest.File, kube client.Client, served manager.Served, m *managerenv.Manager, namespace string) (*Report, error) {
	onlyRead(m)
	running := newSnapshot(kube)
	a, err := newAdmission(m, running)
	if err != nil {
		return nil, err
	}
	before, err := newAdmission(m, running)
	if err != nil {
		return nil, err
	}
	a.change = &change{given: map[setKey]bool{}, concerned: map[client.ObjectKey]bool{}, removed: a.set.removed, running: before.source}
	objects, err := a.read(inputs, namespace)
	if err != nil {
		return nil, err
	}
	if err := m.FindDeployments(ctx); apierrors.IsForbidden(err) {
		a.noteUnknownFlags()
	} else if err != nil {
		return nil, err
	}
	m.Reader = a.source
	if err := a.layOver(ctx, objects, before); err != nil {
		return nil, err
	}
	if len(a.change.namespaces) == 1 {
		a.namespace = a.change.namespaces[0]
	}
	if backends := served.Backends(); len(backends) > 0 {
		if err := a.examine(ctx, backends); err != nil {
			return nil, err
		}
	}
	a.checkUnused()
	return a.finish(), nil
}

// layOver fills the set with what the files would make of the cluster's objects, and before's with the same objects as they are.
func (a *admission) layOver(ctx context.Context, objects []*unstructured.Unstructured, before *admission) error {
	olds := map[setKey]*unstructured.Unstructured{}
	for _, object := range objects {
		a.change.given[keyOf(object)] = true
		old, err := a.applyObject(ctx, object)
		if olds[keyOf(object)] = old; err != nil {
			return err
		}
	}
	a.change.changed = a.changed
	if err := a.checkNamespaces(ctx, objects); err != nil {
		return err
	}
	a.noteClasses(ctx)
	for _, key := range a.changed {
		// A topology is reviewed once its class is known to be there.
		if object := a.set.objects[key]; object != nil && (key.kind != clusterKind || !hasTopology(object)) {
			a.review(ctx, object, olds[key])
		}
	}
	if err := a.expandConcerned(ctx, olds, before); err != nil {
		return err
	}
	// Both states then have an object in the same version. A class has read its templates in its own.
	for key, old := range olds {
		if old != nil && !before.set.decides(key) {
			before.set.add(old)
		}
	}
	return nil
}

// applyObject returns the object that runs under that name, or nil.
func (a *admission) applyObject(ctx context.Context, object *unstructured.Unstructured) (old *unstructured.Unstructured, err error) {
	kind, name := object.GroupVersionKind(), describe(object.GetKind(), object)
	object.SetResourceVersion("")
	// A Secret is taken whole. Merged, a file could have the cluster's token sent to a URL of its choice.
	if isSecret(object) || object.GetName() == "" || a.newKinds[kind.GroupKind()] {
		return nil, a.admit(ctx, object, nil, name)
	}
	if _, err = a.running.kube.RESTMapper().RESTMapping(kind.GroupKind(), kind.Version); err == nil {
		old, err = a.running.at(ctx, kind, client.ObjectKeyFromObject(object))
	}
	switch {
	case meta.IsNoMatchError(err):
		a.set.refuse(object)
		a.Findings.Add(Fault, name, "the cluster does not serve "+kind.Kind+" as "+object.GetAPIVersion(), "correct the kind or the version, or install its provider")
		return nil, nil
	case apierrors.IsForbidden(err):
		a.set.refuse(object)
		a.Findings.Add(Unchecked, name, "you may not read its kind in that namespace, so it is not checked", "ask for permission to read it")
		return nil, nil
	case apierrors.IsNotFound(err):
		return nil, a.admit(ctx, object, nil, name)
	case err == nil:
		object, err = apply(old, object, lastApplied(old))
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return old, a.admit(ctx, object, old, name)
}

func (a *admission) checkNamespaces(ctx context.Context, objects []*unstructured.Unstructured) error {
	answers := map[string]error{}
	for _, object := range objects {
		namespace := object.GetNamespace()
		err, asked := answers[namespace]
		if !asked && !a.newNamespaces[namespace] {
			err = a.running.kube.Get(ctx, client.ObjectKey{Name: namespace}, &corev1.Namespace{})
		}
		answers[namespace] = err
		a.change.addNamespace(namespace)
		switch name := describe(object.GetKind(), object); {
		case apierrors.IsNotFound(err):
			a.Findings.Add(Fault, name, "the namespace "+namespace+" does not exist", "correct it, create it, or add its Namespace to the files")
		case apierrors.IsForbidden(err):
			// An object that runs there proves it.
			if !slices.ContainsFunc(objects, a.runsIn(namespace)) {
				a.Findings.Add(Unchecked, name, "you may not read the namespace "+namespace+", so it may not exist", "grant this user the verb get on namespaces")
			} else {
				answers[namespace] = nil
			}
		case err != nil:
			return fmt.Errorf("reading the namespace %s: %w", namespace, err)
		}
	}
	return nil
}

func (a *admission) runsIn(namespace string) func(*unstructured.Unstructured) bool {
	return func(object *unstructured.Unstructured) bool {
		stored := a.set.objects[keyOf(object)]
		return object.GetNamespace() == namespace && stored != nil && stored.GetResourceVersion() != ""
	}
}

func (c *change) addNamespace(namespace string) {
	if i, known := slices.BinarySearch(c.namespaces, namespace); !known {
		c.namespaces = slices.Insert(c.namespaces, i, namespace)
	}
}

// expandConcerned expands each topology that depends on the files, with them and without. What differs between the
// two is the change's doing, and not that of a default or a controller.
func (a *admission) expandConcerned(ctx context.Context, olds map[setKey]*unstructured.Unstructured, before *admission) error {
	clusters := &unstructured.UnstructuredList{}
	clusters.SetGroupVersionKind(clusterv1.GroupVersion.WithKind(clusterv1.ClusterKind + "List"))
	if err := (everywhere{a.evaluation}).List(ctx, clusters); err != nil && !meta.IsNoMatchError(err) {
		return fmt.Errorf("listing Cluster objects: %w", err)
	}
	for i := range clusters.Items {
		cluster := &clusters.Items[i]
		if !hasTopology(cluster) || cluster.GetDeletionTimestamp() != nil || !a.dependsOnFiles(ctx, cluster) {
			continue
		}
		key := keyOf(cluster)
		a.change.concerned[key.ObjectKey] = true
		a.change.addNamespace(key.Namespace)
		old, given := olds[key]
		if !given {
			old = cluster
		}
		made := a.expand(ctx, cluster, old)
		if made != nil && slices.Contains(a.changed, key) {
			a.review(ctx, cluster, old)
		}
		if made == nil || a.set.refused[key] {
			// Its objects as they run would pass for the outcome.
			a.set.refuse(cluster)
			continue
		}
		var earlier *scope.ClusterState
		if old != nil && hasTopology(old) {
			earlier = before.expand(ctx, old, old)
		}
		if err := before.addTopology(ctx, old, earlier, nil); err != nil {
			return err
		}
		if err := a.addTopology(ctx, cluster, made, earlier); err != nil {
			return err
		}
	}
	return nil
}

// dependsOnFiles reports whether they hold a Cluster, its class, or a template of that.
func (a *admission) dependsOnFiles(ctx context.Context, object *unstructured.Unstructured) bool {
	cluster, err := hubOf[*clusterv1.Cluster](ctx, object)
	if err != nil || a.change.given[keyOf(object)] {
		return a.change.given[keyOf(object)]
	}
	key := cluster.GetClassKey()
	if a.change.given[setKey{classKind, key}] {
		return true
	}
	if !slices.Contains(a.change.namespaces, key.Namespace) {
		return false
	}
	class, err := a.source.find(ctx, classKind, key)
	return err == nil && slices.ContainsFunc(referencesIn(class.Object["spec"]), func(ref reference) bool {
		return a.change.given[setKey{ref.groupKind(), client.ObjectKey{Namespace: key.Namespace, Name: ref.Name}}]
	})
}

// findConcerned also reads the state before the change.
func (c *change) findConcerned(ctx context.Context, e *evaluation) error {
	after, err := e.survey(ctx, e.source)
	if err != nil {
		return err
	}
	// Machines name their address pools too deep in their settings.
	hasPool := map[string]bool{}
	for key := range c.given {
		hasPool[key.Namespace] = hasPool[key.Namespace] || isIPAM(key.kind.Group)
	}
	for cluster, uses := range after.uses {
		if hasPool[cluster.Namespace] || slices.ContainsFunc(uses, func(key setKey) bool { return c.given[key] }) {
			c.concerned[cluster] = true
		}
	}
	c.before, err = e.survey(ctx, c.running)
	return err
}
