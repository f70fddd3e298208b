package takeover

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/dynamic"

	"github.com/nodeyard/nodeyard/internal/tools/convert"
	"github.com/nodeyard/nodeyard/internal/tools/crds"
)

func (k *kind) needsConversion(object *unstructured.Unstructured) bool {
	return k.converts && object.Object[convertedField] == nil
}

// converted returns a copy with Nodeyard's fields. Its metadata and its version stay, since a bridge
// is written at the old version.
func converted(old *unstructured.Unstructured) (*unstructured.Unstructured, []convert.Finding) {
	object := old.DeepCopy()
	findings := convert.Object(object)
	object.Object["apiVersion"], object.Object["metadata"] = old.GetAPIVersion(), old.DeepCopy().Object["metadata"]
	return object, findings
}

// toStore converts an object as Nodeyard's CRD would store it. What that prunes is a loss that the user has accepted.
func (k *kind) toStore(ctx context.Context, old *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	object, findings := converted(old)
	if i := slices.IndexFunc(findings, func(f convert.Finding) bool { return f.Severity == convert.NoEqual }); i >= 0 {
		return nil, errors.New(findings[i].Message)
	}
	k.schema.Prune(object)
	return object, k.schema.Admit(ctx, object).ToAggregate()
}

func (r *Report) addConversion(object string, findings []convert.Finding) {
	for _, f := range findings {
		level := Note
		if f.Severity == convert.NoEqual {
			level = Blocker
		}
		r.add(level, object, listIndex.ReplaceAllString(f.Message, "[]"), cmp.Or(f.Remedy, "none is needed"))
	}
}

// checkConversion finds what has no equal among Nodeyard's fields.
func (t *Takeover) checkConversion(ctx context.Context, r *Report, found site) error {
	if !found.converts() {
		return nil
	}
	r.add(Note, "", fmt.Sprintf("The switch converts objects and ClusterClasses from %s, which Nodeyard does not serve", t.provider.outdated),
		"convert the manifests that you keep outside the cluster with `nodeyard convert`, before anything applies them again")
	for _, k := range found {
		for _, object := range k.stored {
			if k.needsConversion(object) {
				_, findings := converted(object)
				r.addConversion(describe(k.name(), object), findings)
			}
		}
	}
	clusters, err := t.listCore(ctx, "Cluster")
	for _, cluster := range clusters {
		// A class copies its Cluster's variables into templates, and nothing converts them on the way.
		r.addConversion(describe("Cluster", &cluster), convert.Variables(&cluster))
	}
	return errors.Join(err, t.checkPolicy(ctx, r))
}

// enterBridges has both versions served, so that references can move. The machine kind goes first.
func (t *Takeover) enterBridges(ctx context.Context, found site) error {
	for _, k := range found {
		if !k.converts {
			continue
		}
		err := t.editCRD(ctx, k.shipped.Name, func(crd *crds.CRD) {
			t.becomeBridge(crd, k.shipped, crds.Storage(k.shipped).Name, convertedField)
			k.installed = crd
		})
		if err == nil {
			_, err = t.listOnceServed(ctx, k.shipped)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// convertKind stores every object under a bridge with Nodeyard's fields, and in Nodeyard's version.
func (t *Takeover) convertKind(ctx context.Context, k *kind) error {
	err := t.eachObject(ctx, k.installed, func(resource dynamic.ResourceInterface, old *unstructured.Unstructured) error {
		if !k.needsConversion(old) {
			return nil
		}
		object, err := k.toStore(ctx, old)
		if err != nil {
			return err
		}
		object.Object[convertedField] = true
		_, err = resource.Update(ctx, object, strict)
		return err
	})
	if err != nil {
		return err
	}
	return t.forgetOtherVersions(ctx, k.installed)
}
