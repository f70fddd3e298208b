package takeover

import (
	"encoding/json"
	"fmt"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	utiljson "k8s.io/apimachinery/pkg/util/json"
)

// claimAnnotation keeps a claim while the CRD has no place for it. The instance still bears the mark,
// so without the claim it could not be taken over again.
const claimAnnotation = "nodeyard.io/claim-before-revert"

var claimPath = []string{"spec", "claim"}

func saveClaim(object *unstructured.Unstructured) error {
	claim, has, err := unstructured.NestedMap(object.Object, claimPath...)
	if !has {
		return err
	}
	text, err := json.Marshal(claim)
	annotate(object, claimAnnotation, string(text))
	return err
}

func restoreClaim(object *unstructured.Unstructured) error {
	text, saved := takeAnnotation(object, claimAnnotation)
	if !saved {
		return nil
	}
	var claim map[string]any
	if err := utiljson.Unmarshal([]byte(text), &claim); err != nil {
		return fmt.Errorf("its annotation %s is damaged: %w; remove it, and the mark from the instance", claimAnnotation, err)
	}
	return unstructured.SetNestedMap(object.Object, claim, claimPath...)
}
