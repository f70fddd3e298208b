package takeover

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/controllers/external"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodeyard/nodeyard/internal/tools/crds"
)

// checkReferences finds those that would lead nowhere under other CRDs, which are keyed by kind.
// Only classes and health checks have versions in theirs. A class is judged as the command would leave it.
func (t *Takeover) checkReferences(ctx context.Context, r *Report, whose string, targets map[string]*crds.CRD, editClass classEdit) error {
	for _, kindName := range []string{"ClusterClass", "MachineHealthCheck", "Cluster"} {
		objects, err := t.listCore(ctx, kindName)
		if err != nil {
			return err
		}
		for _, object := range objects {
			if kindName == classKind {
				editClass(&object)
			}
			eachStaleReference(object.Object["spec"], targets, func(ref *unstructured.Unstructured, _ *crds.CRD) {
				r.add(Blocker, describe(kindName, &object), fmt.Sprintf("It refers to %s at %s, which %s does not serve", ref.GetKind(), ref.GroupVersionKind().Version, whose),
					"move its references and patches to the old provider's latest version")
			})
		}
	}
	return nil
}

// listCore lists one of Cluster API's kinds.
func (t *Takeover) listCore(ctx context.Context, kindName string) ([]unstructured.Unstructured, error) {
	list := &unstructured.UnstructuredList{}
	list.SetGroupVersionKind(clusterv1.GroupVersion.WithKind(kindName + "List"))
	if err := t.kube.List(ctx, list); err != nil {
		return nil, fmt.Errorf("listing %s objects: %w", kindName, err)
	}
	return list.Items, nil
}

// eachStaleReference walks decoded JSON, and visits the references to a version that their kind's CRD does not serve.
func eachStaleReference(value any, targets map[string]*crds.CRD, visit func(ref *unstructured.Unstructured, target *crds.CRD)) {
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			eachStaleReference(item, targets, visit)
		}
	case map[string]any:
		ref := &unstructured.Unstructured{Object: value}
		if crd := targets[ref.GetKind()]; crd != nil && servedVersion(crd, ref.GetAPIVersion()) != ref.GetAPIVersion() {
			visit(ref, crd)
		}
		for _, field := range value {
			eachStaleReference(field, targets, visit)
		}
	}
}

// retarget makes the stale references in decoded JSON name the version that is stored.
func retarget(value any, targets map[string]*crds.CRD) {
	eachStaleReference(value, targets, func(ref *unstructured.Unstructured, target *crds.CRD) {
		ref.SetAPIVersion(servedVersion(target, ref.GetAPIVersion()))
	})
}

// retargetControlPlanes is for the providers, such as Talos's, whose reference to a template has a version.
func (t *Takeover) retargetControlPlanes(ctx context.Context, targets map[string]*crds.CRD) error {
	owners, err := t.readOwners(ctx)
	if err != nil {
		return err
	}
	for _, cluster := range owners.clusters {
		if !cluster.Spec.ControlPlaneRef.IsDefined() {
			continue
		}
		object, err := external.GetObjectFromContractVersionedRef(ctx, t.kube, cluster.Spec.ControlPlaneRef, cluster.Namespace)
		if err == nil {
			err = t.editSpec(ctx, object, func(object *unstructured.Unstructured) { retarget(object.Object["spec"], targets) })
		}
		if client.IgnoreNotFound(err) != nil {
			return fmt.Errorf("the control plane of %s: %w", describe("Cluster", &cluster), err)
		}
	}
	return nil
}

// checkPatches finds classes that would undo the pinning of a field, and so roll every machine.
func (t *Takeover) checkPatches(ctx context.Context, r *Report) error {
	f := t.provider.pinned
	if f == nil {
		return nil
	}
	var classes clusterv1.ClusterClassList
	if err := t.kube.List(ctx, &classes); err != nil {
		return fmt.Errorf("listing ClusterClasses: %w", err)
	}
	path := "/" + strings.Join(f.path, "/")
	sets := func(definition clusterv1.PatchDefinition) bool {
		return definition.Selector.Kind == f.kind && slices.ContainsFunc(definition.JSONPatches, func(patch clusterv1.JSONPatch) bool { return strings.HasPrefix(path, patch.Path) })
	}
	for _, class := range classes.Items {
		if slices.ContainsFunc(class.Spec.Patches, func(patch clusterv1.ClusterClassPatch) bool { return slices.ContainsFunc(patch.Definitions, sets) }) {
			r.add(Blocker, describe("ClusterClass", &class), fmt.Sprintf("A patch sets %s, which the old provider ignores and Nodeyard acts on", path),
				"remove the patch, and let the old provider finish any rollout")
		}
	}
	return nil
}
