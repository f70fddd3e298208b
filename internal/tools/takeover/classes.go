package takeover

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/nodeyard/nodeyard/internal/tools/convert"
)

const classKind = "ClusterClass"

// classEdit changes a ClusterClass in place, if the class needs it.
type classEdit func(*unstructured.Unstructured)

func (t *Takeover) editClasses(ctx context.Context, edit classEdit) error {
	classes, err := t.listCore(ctx, classKind)
	if err != nil {
		return err
	}
	for _, class := range classes {
		if err := t.editSpec(ctx, &class, edit); err != nil {
			return fmt.Errorf("%s: %w", describe(classKind, &class), err)
		}
	}
	return nil
}

// convertClass takes the objects as they were before their own conversion.
func (t *Takeover) convertClass(class *unstructured.Unstructured, objects []*unstructured.Unstructured) []convert.Finding {
	return convert.Object(class, slices.DeleteFunc(slices.Clone(objects), func(o *unstructured.Unstructured) bool {
		return o.GetKind() != t.backend.Machine.Name+"Template" || o.GetNamespace() != class.GetNamespace()
	})...)
}

// convertingClasses is the edit of a switch, which makes it before it converts any template.
func (t *Takeover) convertingClasses(r *Report, found site) classEdit {
	templates := found.find(t.backend.Machine.Name + "Template")
	if templates == nil || !found.converts() {
		return func(*unstructured.Unstructured) {}
	}
	return func(class *unstructured.Unstructured) {
		before := class.DeepCopy()
		r.addConversion(describe(classKind, class), t.convertClass(class, templates.stored))
		if !equality.Semantic.DeepEqual(before, class) && hasExternalPatch(class) {
			r.add(Blocker, describe(classKind, class), "It has an external patch, which cannot be converted and could roll out every machine",
				"replace it with inline patches, or upgrade the old provider and move the class and its extension to that provider's latest version")
		}
	}
}

func hasExternalPatch(class *unstructured.Unstructured) bool {
	patches, _, _ := unstructured.NestedSlice(class.Object, "spec", "patches")
	return slices.ContainsFunc(patches, func(patch any) bool {
		fields, _ := patch.(map[string]any)
		name, _, _ := unstructured.NestedString(fields, "external", "generatePatchesExtension")
		return name != ""
	})
}

// outdatedClasses returns those that a switch converts.
func (t *Takeover) outdatedClasses(ctx context.Context, found site) ([]unstructured.Unstructured, error) {
	classes, err := t.listCore(ctx, classKind)
	edit := t.convertingClasses(&Report{}, found)
	return slices.DeleteFunc(classes, func(class unstructured.Unstructured) bool {
		edited := class.DeepCopy()
		edit(edited)
		return equality.Semantic.DeepEqual(edited, &class)
	}), err
}

// restoringClasses is the edit of a revert. Patches that have changed since the switch stay, and checkReferences finds them.
func (t *Takeover) restoringClasses(saved backup) classEdit {
	objects := slices.Collect(maps.Values(saved.objects))
	return func(class *unstructured.Unstructured) {
		was := saved.objects[describe(classKind, class)]
		if was == nil {
			return
		}
		became := was.DeepCopy()
		t.convertClass(became, objects)
		spec, _ := undo(class.Object["spec"], was.DeepCopy().Object["spec"], became.Object["spec"]).(map[string]any)
		for key, value := range spec {
			if key != "patches" {
				retarget(value, saved.crds)
			}
		}
		class.Object["spec"] = spec
	}
}
