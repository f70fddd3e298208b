package offline

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/defaulting"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/listtype"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/pruning"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/validation"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	celconfig "k8s.io/apiserver/pkg/apis/cel"
	"sigs.k8s.io/yaml"

	"github.com/nodeyard/nodeyard"
	poolv1 "github.com/nodeyard/nodeyard/api/pool/v1beta1"
)

const (
	crdFile        = "config/crd/nodeyard.io_remotemachinepools.yaml"
	hiveAPIVersion = "hive.openshift.io/v1"
)

// ReadPool returns the one pool in a file, ours or Hive's. It refuses what admission would.
func ReadPool(ctx context.Context, file File, namespace string) (*poolv1.RemoteMachinePool, error) {
	objects, err := file.objects()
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

// admit takes the API server's own steps with the shipped CRD, so that there is one set of rules.
func admit(ctx context.Context, object *unstructured.Unstructured) error {
	props, structural, err := loadSchema()
	if err != nil {
		return err
	}
	validator, _, err := validation.NewSchemaValidator(props)
	if err != nil {
		return err
	}
	var faults []string
	for _, path := range pruning.PruneWithOptions(object.Object, structural, true, schema.UnknownFieldPathOptions{TrackUnknownFieldPaths: true}) {
		faults = append(faults, path+": unknown field")
	}
	defaulting.PruneNonNullableNullsWithoutDefaults(object.Object, structural)
	defaulting.Default(object.Object, structural)
	problems := append(validation.ValidateCustomResource(nil, object.Object, validator), listtype.ValidateListSetsAndMaps(nil, structural, object.Object)...)
	if len(problems) == 0 {
		problems, _ = cel.NewValidator(structural, true, celconfig.PerCallLimit).Validate(ctx, nil, structural, object.Object, nil, celconfig.RuntimeCELCostBudget)
	}
	for _, problem := range problems {
		faults = append(faults, problem.Error())
	}
	if len(faults) == 0 {
		return nil
	}
	slices.Sort(faults)
	return errors.New("  " + strings.Join(faults, "\n  "))
}

func loadSchema() (*apiextensions.JSONSchemaProps, *schema.Structural, error) {
	text, err := nodeyard.Files.ReadFile(crdFile)
	if err != nil {
		return nil, nil, err
	}
	var crd apiextensionsv1.CustomResourceDefinition
	if err := yaml.Unmarshal(text, &crd); err != nil {
		return nil, nil, err
	}
	props := &apiextensions.JSONSchemaProps{}
	if err := apiextensionsv1.Convert_v1_JSONSchemaProps_To_apiextensions_JSONSchemaProps(crd.Spec.Versions[0].Schema.OpenAPIV3Schema, props, nil); err != nil {
		return nil, nil, err
	}
	structural, err := schema.NewStructural(props)
	return props, structural, err
}
