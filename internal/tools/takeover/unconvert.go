package takeover

import (
	"context"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/dynamic"

	"github.com/nodeyard/nodeyard/internal/tools/crds"
)

// undo takes back the changes that led from was to became, and keeps all later ones. Nil is an absent
// value. A value in which nothing is left to take back stays as it is.
func undo(now, was, became any) any {
	if equality.Semantic.DeepEqual(now, became) {
		return was
	}
	fields, isMap := now.(map[string]any)
	wasFields, wasMap := was.(map[string]any)
	becameFields, becameMap := became.(map[string]any)
	if !isMap || !wasMap || !becameMap {
		return now
	}
	undone := map[string]any{}
	for _, key := range slices.AppendSeq(slices.Collect(maps.Keys(fields)), maps.Keys(wasFields)) {
		if value := undo(fields[key], wasFields[key], becameFields[key]); value != nil {
			undone[key] = value
		}
	}
	return undone
}

// unconverted returns an object with the old provider's fields. Was is nil if the backup lacks the object.
func (k *kind) unconverted(ctx context.Context, object, was *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	object = object.DeepCopy()
	unstructured.RemoveNestedField(object.Object, claimPath...)
	delete(object.Object, convertedField)
	delete(object.Object, "status")
	if was == nil {
		return object, nil
	}
	became, err := k.toStore(ctx, was)
	if err != nil {
		return nil, err
	}
	object.Object["spec"] = undo(object.Object["spec"], was.Object["spec"], became.Object["spec"])
	if status := was.Object["status"]; status != nil {
		object.Object["status"] = status
	}
	return object.DeepCopy(), nil
}

// unconvertKind leaves a kind under a bridge, with every object stored as the old provider has it.
func (t *Takeover) unconvertKind(ctx context.Context, k *kind, saved backup) error {
	old := saved.crds[k.name()]
	theirs, err := crds.SchemaOf(old)
	if err != nil {
		return err
	}
	err = t.editCRD(ctx, old.Name, func(crd *crds.CRD) {
		become(crd, old)
		t.becomeBridge(crd, k.shipped, t.provider.outdated, interimField)
	})
	if err != nil {
		return err
	}
	return t.eachObject(ctx, old, func(resource dynamic.ResourceInterface, stored *unstructured.Unstructured) error {
		object, err := k.unconverted(ctx, stored, saved.objects[describe(k.name(), stored)])
		if err != nil {
			return err
		}
		// What goes here is a loss that the user has accepted.
		theirs.Prune(object)
		relabelManagers(old, object)
		object.Object[interimField] = true
		if object, err = resource.Update(ctx, object, strict); err != nil {
			return err
		}
		disown(object)
		_, err = resource.Update(ctx, object, strict)
		return err
	})
}
