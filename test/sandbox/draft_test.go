package sandbox_test

import (
	"encoding/json"
	"errors"
	"io"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	utilyaml "k8s.io/apimachinery/pkg/util/yaml"
	"sigs.k8s.io/yaml"
)

// draft is a rendered manifest that its user edits before applying it.
type draft struct {
	user    user
	objects []*unstructured.Unstructured
}

func (u user) draftOf(manifest string) *draft {
	u.Helper()
	d := &draft{user: u}
	d.include(manifest)
	return d
}

func (d *draft) include(manifest string) {
	d.user.Helper()
	for decoder := utilyaml.NewYAMLToJSONDecoder(strings.NewReader(manifest)); ; {
		var object map[string]any
		err := decoder.Decode(&object)
		if errors.Is(err, io.EOF) {
			return
		}
		if d.user.must(err); object != nil {
			d.objects = append(d.objects, &unstructured.Unstructured{Object: object})
		}
	}
}

func (d *draft) index(kind, name string) int {
	d.user.Helper()
	i := slices.IndexFunc(d.objects, func(o *unstructured.Unstructured) bool { return o.GetKind() == kind && o.GetName() == name })
	if i < 0 {
		d.user.Fatalf("the manifest has no %s %s", kind, name)
	}
	return i
}

// set takes a path with dots, and a value in YAML. A list is appended to the one that is there.
func (d *draft) set(kind, name, path, value string) {
	d.user.Helper()
	object, fields := d.objects[d.index(kind, name)].Object, strings.Split(path, ".")
	var parsed any
	d.user.must(yaml.Unmarshal([]byte(value), &parsed))
	if added, isList := parsed.([]any); isList {
		present, _, err := unstructured.NestedSlice(object, fields...)
		d.user.must(err)
		parsed = append(present, added...)
	}
	d.user.must(unstructured.SetNestedField(object, parsed, fields...))
}

func (d *draft) duplicate(kind, name, newName string) {
	d.user.Helper()
	duplicate := d.objects[d.index(kind, name)].DeepCopy()
	duplicate.SetName(newName)
	d.objects = append(d.objects, duplicate)
}

func (d *draft) apply() {
	d.user.Helper()
	list, err := json.Marshal(map[string]any{"apiVersion": "v1", "kind": "List", "items": d.objects})
	d.user.must(err)
	d.user.applyRendered(string(list))
}
