// Package crds reads the shipped CRDs, and judges objects by a CRD without an API server.
package crds

import (
	"fmt"
	"io/fs"
	"slices"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/yaml"

	"github.com/nodeyard/nodeyard"
)

// CRD is a CustomResourceDefinition.
type CRD = apiextensionsv1.CustomResourceDefinition

// Shipped returns the CRDs whose files under config/crd match a pattern, such as "*_maas*".
func Shipped(pattern string) ([]*CRD, error) {
	names, err := fs.Glob(nodeyard.Files, "config/crd/"+pattern+".yaml")
	if err != nil || len(names) == 0 {
		return nil, fmt.Errorf("no CRD's file matches %q", pattern)
	}
	all := make([]*CRD, len(names))
	for i, name := range names {
		text, err := nodeyard.Files.ReadFile(name)
		if err == nil {
			err = yaml.Unmarshal(text, &all[i])
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
	}
	return all, nil
}

// Storage returns the version in which objects are written. The API server admits no CRD without one.
func Storage(crd *CRD) *apiextensionsv1.CustomResourceDefinitionVersion {
	for i := range crd.Spec.Versions {
		if crd.Spec.Versions[i].Storage {
			return &crd.Spec.Versions[i]
		}
	}
	return nil
}

// Serves reports whether objects can be read at a version.
func Serves(crd *CRD, version string) bool {
	return slices.ContainsFunc(crd.Spec.Versions, func(v apiextensionsv1.CustomResourceDefinitionVersion) bool { return v.Name == version && v.Served })
}
