package crds

import (
	"errors"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// mostValues is well above what a pool with every list full has.
const mostValues = 2500

var errTooLarge = errors.New("spec has more than 2500 values, which is the limit")

// CheckSize is for an object from a file, before Admit. The API server's validator compares each
// fault with all before it.
func CheckSize(object *unstructured.Unstructured) error {
	if countValues(object.Object["spec"]) > mostValues {
		return errTooLarge
	}
	return nil
}

func countValues(value any) int {
	n := 1
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			n += countValues(item)
		}
	case map[string]any:
		for _, member := range value {
			n += countValues(member)
		}
	}
	return n
}
