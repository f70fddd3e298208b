package crds

import (
	"context"
	"fmt"
	"slices"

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
func SchemaOf(crd *CRD) (*Schema, error) { return compile(crd, Storage(crd)) }

// SchemaAt compiles that of a CRD's version.
func SchemaAt(crd *CRD, version string) (*Schema, error) {
	for i := range crd.Spec.Versions {
		if crd.Spec.Versions[i].Name == version {
			return compile(crd, &crd.Spec.Versions[i])
		}
	}
	return nil, fmt.Errorf("the CRD %s has no version %s", crd.Name, version)
}

func compile(crd *CRD, version *apiextensionsv1.CustomResourceDefinitionVersion) (*Schema, error) {
	if version == nil || version.Schema == nil || version.Schema.OpenAPIV3Schema == nil {
		return nil, fmt.Errorf("the CRD %s has no schema for that version", crd.Name)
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
	return s.admit(ctx, object, nil)
}

// AdmitUpdate is Admit for an object that takes the place of old, if that is not nil.
func (s *Schema) AdmitUpdate(ctx context.Context, object, old *unstructured.Unstructured) field.ErrorList {
	if old == nil {
		return s.Admit(ctx, object)
	}
	problems := s.admit(ctx, object, old.Object)
	if len(problems) == 0 {
		return nil
	}
	// The API server lets a fault pass that the object had before.
	had := map[string]bool{}
	for _, problem := range s.Admit(ctx, old.DeepCopy()) {
		had[problem.Error()] = true
	}
	return slices.DeleteFunc(problems, func(problem *field.Error) bool { return had[problem.Error()] })
}

func (s *Schema) admit(ctx context.Context, object *unstructured.Unstructured, old any) field.ErrorList {
	defaulting.PruneNonNullableNullsWithoutDefaults(object.Object, s.structural)
	defaulting.Default(object.Object, s.structural)
	problems := append(validation.ValidateCustomResource(nil, object.Object, s.types), listtype.ValidateListSetsAndMaps(nil, s.structural, object.Object)...)
	if len(problems) == 0 {
		problems, _ = s.rules.Validate(ctx, nil, s.structural, object.Object, old, celconfig.RuntimeCELCostBudget)
	}
	return problems
}
