package doctor

import (
	"fmt"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"
)

func TestAFieldThatAFileNoLongerHasGoesOnlyIfItWasTheFiles(t *testing.T) {
	const owns = `{managedFields: [{manager: %s, operation: %s, fieldsV1: {"f:spec": {"f:a": {}, "f:b": {"f:c": {}}}}}]}`
	decode := func(text string) (object *unstructured.Unstructured) {
		if err := yaml.Unmarshal([]byte(text), &object); err != nil {
			t.Fatal(err)
		}
		return object
	}
	const removed, kept = "map[b:map[claim:3 d:4]]", "map[a:1 b:map[c:2 claim:3 d:4]]"
	for metadata, want := range map[string]string{
		`{annotations: {kubectl.kubernetes.io/last-applied-configuration: '{"spec": {"a": 1, "b": {"c": 2}}}'}}`: removed,
		fmt.Sprintf(owns, "kustomize-controller", "Apply"):                                                       removed,
		fmt.Sprintf(owns, "helm", "Update"):                                                                      removed,
		fmt.Sprintf(owns, "capi-topology", "Apply"):                                                              kept,
		fmt.Sprintf(owns, "cluster-autoscaler", "Update"):                                                        kept,
	} {
		running := decode("{kind: A, metadata: " + metadata + ", spec: {a: 1, b: {c: 2, claim: 3}}}")
		got, err := apply(running, decode("{kind: A, spec: {b: {d: 4}}}"), lastApplied(running))
		if err != nil || fmt.Sprint(got.Object["spec"]) != want {
			t.Errorf("%s: got %v, %v", metadata, got, err)
		}
	}
}
