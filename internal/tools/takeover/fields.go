package takeover

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/nodeyard/nodeyard/internal/tools/crds"
)

var listIndex = regexp.MustCompile(`\[\d+\]`)

// checkObjects finds what Nodeyard's CRD would drop or refuse.
func (t *Takeover) checkObjects(ctx context.Context, r *Report, k *kind) {
	// Another version has other fields. checkCRD has said so.
	if !k.converts && !crds.Serves(k.shipped, crds.Storage(k.installed).Name) {
		return
	}
	for _, stored := range k.objects {
		name, object := describe(k.name(), stored), stored.DeepCopy()
		if dropped := droppedStatus(k.schema, object); len(dropped) > 0 {
			r.add(Note, name, "Nodeyard has no "+strings.Join(dropped, ", "), "change whatever reads these fields; the backup keeps them for a revert")
		}
		if _, err := t.decode(object); err != nil {
			r.add(Blocker, name, fmt.Sprintf("Nodeyard cannot read this object: %v", err), "correct it; one unreadable object would stop Nodeyard from reconciling all objects of its kind")
		}
		checkSpec(ctx, r, "Nodeyard", k.schema, stored)
		for _, awakened := range t.provider.awakened {
			if _, set, _ := unstructured.NestedFieldNoCopy(stored.Object, strings.Split(awakened.path, ".")...); set && awakened.kind == k.name() {
				r.add(Note, name, fmt.Sprintf("The old provider ignored %s, and Nodeyard %s", awakened.path, awakened.effect), "if you do not want that, replace the object")
			}
		}
		if f := t.provider.pinned; f.differs(stored) {
			r.add(Note, name, fmt.Sprintf("The old provider ignored %s and used %q. Nodeyard acts on the field, so the switch sets the field to that value", strings.Join(f.path, "."), f.value),
				"make the same change in your manifests")
		}
	}
}

// droppedStatus prunes an object, and returns the status fields that went as a whole.
func droppedStatus(target *crds.Schema, object *unstructured.Unstructured) []string {
	return slices.DeleteFunc(target.Prune(object), func(path string) bool {
		field, inStatus := strings.CutPrefix(path, "status.")
		return !inStatus || strings.ContainsAny(field, ".[")
	})
}

// checkSpec judges an object's spec by the CRD that it is to come under.
func checkSpec(ctx context.Context, r *Report, whose string, target *crds.Schema, stored *unstructured.Unstructured) {
	name, object := describe(stored.GetKind(), stored), stored.DeepCopy()
	unstructured.RemoveNestedField(object.Object, "status")
	unstructured.RemoveNestedField(object.Object, claimPath...)
	for _, path := range target.Prune(object) {
		r.add(Loss, name, fmt.Sprintf("%s has no %s, so it would be dropped", whose, listIndex.ReplaceAllString(path, "[]")), "make sure that new machines can do without it")
	}
	for _, problem := range target.Admit(ctx, object) {
		r.add(Blocker, name, fmt.Sprintf("%s refuses %s: %s", whose, listIndex.ReplaceAllString(problem.Field, "[]"), problem.ErrorBody()),
			"first replace the object with one that does not have this setting; for machines, roll out a new template and delete the old one")
	}
}
