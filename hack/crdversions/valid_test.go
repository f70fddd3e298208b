package main

import (
	"os"
	"path/filepath"
	"testing"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/validation"
	"sigs.k8s.io/yaml"
)

// An API server refuses a CRD whose rules could cost too much, and controller-gen does not notice.
func TestAnAPIServerWouldAcceptEveryCRD(t *testing.T) {
	paths, _ := filepath.Glob("../../config/crd/*.yaml")
	if len(paths) == 0 {
		t.Fatal("there are no CRDs")
	}
	for _, path := range paths {
		var versioned apiextensionsv1.CustomResourceDefinition
		var crd apiextensions.CustomResourceDefinition
		text, err := os.ReadFile(path)
		if err == nil {
			err = yaml.UnmarshalStrict(text, &versioned)
		}
		if apiextensionsv1.SetDefaults_CustomResourceDefinition(&versioned); err == nil {
			err = apiextensionsv1.Convert_v1_CustomResourceDefinition_To_apiextensions_CustomResourceDefinition(&versioned, &crd, nil)
		}
		if err != nil {
			t.Fatal(err)
		}
		for _, problem := range validation.ValidateCustomResourceDefinition(t.Context(), &crd) {
			t.Errorf("%s: %v", crd.Name, problem)
		}
	}
}
