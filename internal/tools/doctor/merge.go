package doctor

import (
	"encoding/json"
	"errors"
	"slices"
	"strings"

	jsonpatch "github.com/evanphx/json-patch/v5"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/jsonmergepatch"
)

// apply returns what becomes of a running object: it gets the fields that are given, loses those that only the
// earlier version of its file had, and keeps those that others have written, such as its claim.
func apply(running, given *unstructured.Unstructured, earlier map[string]any) (*unstructured.Unstructured, error) {
	current, err1 := running.MarshalJSON()
	modified, err2 := given.MarshalJSON()
	// No check depends on a label that was removed, and a deleted metadata would take the name with it.
	original, err3 := json.Marshal(map[string]any{"spec": earlier["spec"]})
	if err := errors.Join(err1, err2, err3); err != nil {
		return nil, err
	}
	patch, err := jsonmergepatch.CreateThreeWayJSONMergePatch(original, modified, current)
	if err != nil {
		return nil, err
	}
	merged, err := jsonpatch.MergePatch(current, patch)
	if err != nil {
		return nil, err
	}
	result := &unstructured.Unstructured{}
	return result, result.UnmarshalJSON(merged)
}

// lastApplied has the fields that a user's tool has last given an object, but not always their values.
func lastApplied(running *unstructured.Unstructured) map[string]any {
	fields := map[string]any{}
	if json.Unmarshal([]byte(running.GetAnnotations()[corev1.LastAppliedConfigAnnotation]), &fields) == nil {
		return fields
	}
	for _, entry := range running.GetManagedFields() {
		var owned map[string]any
		if appliesFiles(entry) && entry.FieldsV1 != nil && json.Unmarshal(entry.FieldsV1.GetRawBytes(), &owned) == nil {
			addOwned(fields, owned)
		}
	}
	return fields
}

// appliesFiles is true of Helm, and of whatever uses server-side apply and is no controller of Cluster API's.
func appliesFiles(entry metav1.ManagedFieldsEntry) bool {
	isController := strings.HasPrefix(entry.Manager, "capi") || slices.Contains([]string{"manager", "nodeyard"}, entry.Manager)
	return entry.Subresource == "" && !isController && (entry.Operation == metav1.ManagedFieldsOperationApply || entry.Manager == "helm")
}

func addOwned(fields, owned map[string]any) {
	for key, value := range owned {
		name, isField := strings.CutPrefix(key, "f:")
		if !isField {
			continue
		}
		inner, _ := fields[name].(map[string]any)
		if inner == nil {
			inner = map[string]any{}
		}
		below, _ := value.(map[string]any)
		addOwned(inner, below)
		fields[name] = inner
	}
}
