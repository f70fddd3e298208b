package offline

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	poolv1 "github.com/nodeyard/nodeyard/api/pool/v1beta1"
	"github.com/nodeyard/nodeyard/internal/tools/crds"
	"github.com/nodeyard/nodeyard/internal/tools/manifest"
)

const hiveAPIVersion = "hive.openshift.io/v1"

// ReadPool returns the one pool in a file, ours or Hive's. It refuses what admission would.
func ReadPool(ctx context.Context, file manifest.File, namespace string) (*poolv1.RemoteMachinePool, error) {
	objects, err := file.Objects()
	if err != nil {
		return nil, err
	}
	pools := slices.DeleteFunc(objects, func(object *unstructured.Unstructured) bool {
		ours := object.GroupVersionKind() == poolv1.GroupVersion.WithKind(poolv1.Kind)
		return !ours && (object.GetAPIVersion() != hiveAPIVersion || object.GetKind() != "MachinePool")
	})
	if len(pools) != 1 {
		return nil, fmt.Errorf("%s holds %d pools: give a file with one %s of %s, or one MachinePool of %s", file.Name, len(pools), poolv1.Kind, poolv1.GroupVersion, hiveAPIVersion)
	}
	object := pools[0]
	if object.GetName() == "" {
		return nil, fmt.Errorf("%s: the pool has no metadata.name: give it one", file.Name)
	}
	object.SetNamespace(cmp.Or(object.GetNamespace(), namespace))
	// Admission would drop the status. A stored pool's says what it has had, and Hive's conditions are of no use here.
	unstructured.RemoveNestedField(object.Object, "status", "conditions")
	status := object.Object["status"]
	delete(object.Object, "status")
	if err := admit(ctx, object); err != nil {
		return nil, fmt.Errorf("%s: the pool would be refused:\n%w", file.Name, err)
	}
	object.Object["status"] = status

	read := &poolv1.RemoteMachinePool{}
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, read); err != nil {
		return nil, fmt.Errorf("%s: %w", file.Name, err)
	}
	return read, nil
}

func admit(ctx context.Context, object *unstructured.Unstructured) error {
	shipped, err := crds.Shipped("*_remotemachinepools")
	if err != nil {
		return err
	}
	schema, err := crds.SchemaOf(shipped[0])
	if err != nil {
		return err
	}
	var faults []string
	for _, path := range schema.Prune(object) {
		faults = append(faults, path+": unknown field")
	}
	if err := crds.CheckSize(object); err != nil {
		return fmt.Errorf("  %w: shorten its lists", err)
	}
	for _, problem := range schema.Admit(ctx, object) {
		faults = append(faults, problem.Error())
	}
	if len(faults) == 0 {
		return nil
	}
	slices.Sort(faults)
	return errors.New("  " + strings.Join(faults, "\n  "))
}
