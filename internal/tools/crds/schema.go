package crds

import (
	"context"
	"fmt"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/defaulting"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/listtype"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/pruning"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/validation"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/validation/field"
	celconfig "k8s.io/apiserver/pkg/apis/cel"
)

// Schema takes the API server's own steps, so that there is one set of rules.
type Schema struct {
	structural *schema.Structural
	types      validation.SchemaValidator
	rules      *cel.Validator
}

// SchemaOf compiles that of a CRD's storage version.
func SchemaOf(crd *CRD) (*Schema, error) {
	version := Storage(crd)
	if version == nil || version.Schema == nil || version.Schema.OpenAPIV3Schema == nil {
		return nil, fmt.Errorf("the CRD %s has no storage version with a schema", crd.Name)
	}
	props := &apiextensions.JSONSchemaProps{}
	if err := apiextensionsv1.Convert_v1_JSONSchemaProps_To_apiextensions_JSONSchemaProps(version.Schema.OpenAPIV3Schema, props, nil); err != nil {
		return nil, err
	}
	structural, err := schema.NewStructural(props)
	if err != nil {
		return nil, err
	}
	types, _, err := validation.NewSchemaValidator(props)
	return &Schema{structural, types, cel.NewValidator(structural, true, celconfig.PerCallLimit)}, err
}

// Prune removes the fields that the schema lacks, and returns their paths.
func (s *Schema) Prune(object *unstructured.Unstructured) []string {
	return pruning.PruneWithOptions(object.Object, s.structural, true, schema.UnknownFieldPathOptions{TrackUnknownFieldPaths: true})
}

// Admit fills in the defaults of a pruned object, and returns why it could not be created.
func (s *Schema) Admit(ctx context.Context, object *unstructured.Unstructured) field.ErrorList {
	defaulting.PruneNonNullableNullsWithoutDefaults(object.Object, s.structural)
	defaulting.Default(object.Object, s.structural)
	problems := append(validation.ValidateCustomResource(nil, object.Object, s.types), listtype.ValidateListSetsAndMaps(nil, s.structural, object.Object)...)
	if len(problems) == 0 {
		problems, _ = s.rules.Validate(ctx, nil, s.structural, object.Object, nil, celconfig.RuntimeCELCostBudget)
	}
	return problems
}
