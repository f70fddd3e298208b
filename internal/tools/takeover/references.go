package takeover

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/tools/crds"
)

// checkReferences finds those that would lead nowhere under other CRDs, which are keyed by kind.
// Only classes and health checks have versions in theirs.
func (t *Takeover) checkReferences(ctx context.Context, r *Report, whose string, targets map[string]*crds.CRD) error {
	for _, kindName := range []string{"ClusterClass", "MachineHealthCheck", "Cluster"} {
		list := &unstructured.UnstructuredList{}
		list.SetGroupVersionKind(clusterv1.GroupVersion.WithKind(kindName + "List"))
		if err := t.kube.List(ctx, list); err != nil {
			return fmt.Errorf("listing %s objects: %w", kindName, err)
		}
		for _, object := range list.Items {
			eachReference(object.Object["spec"], func(ref schema.GroupVersionKind) {
				if crd := targets[ref.Kind]; crd != nil && ref.Group == infrav1.GroupVersion.Group && !crds.Serves(crd, ref.Version) {
					r.add(Blocker, describe(kindName, &object), fmt.Sprintf("It refers to %s at %s, which %s does not serve", ref.Kind, ref.Version, whose),
						"move its references and patches to the old provider's latest version")
				}
			})
		}
	}
	return nil
}

// eachReference walks decoded JSON.
func eachReference(value any, visit func(schema.GroupVersionKind)) {
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			eachReference(item, visit)
		}
	case map[string]any:
		visit((&unstructured.Unstructured{Object: value}).GroupVersionKind())
		for _, field := range value {
			eachReference(field, visit)
		}
	}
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
