package conformance_test

import (
	"path"
	"slices"
	"testing"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/yaml"

	"github.com/nodeyard/nodeyard"
	"github.com/nodeyard/nodeyard/test/support/reference"
)

// deliberatelyAbsent are the fields of Spectro Cloud's API that ours lacks, and why.
var deliberatelyAbsent = map[string]string{
	".spec.template.spec.providerID": "every machine of the template would name one host",
	".status.conditions[].severity":  "Cluster API's conditions no longer have it",
}

func TestMaasKindsHaveEveryFieldOfSpectroCloudsAPI(t *testing.T) {
	for release, version := range map[string]string{"v0.2.0": "v1alpha4", "v0.9.0": "v1beta1"} {
		for _, plural := range []string{"maasclusters", "maasmachines", "maasmachinetemplates"} {
			file := "infrastructure.cluster.x-k8s.io_" + plural + ".yaml"
			ours, err := nodeyard.Files.ReadFile(path.Join("config/crd", file))
			if err != nil {
				t.Fatal(err)
			}
			theirs := reference.Read(t, path.Join("maas/capmaas", release, "crds", file))
			t.Run(version+"/"+plural, func(t *testing.T) { compareSchemas(t, "", schemaOf(t, theirs, version), schemaOf(t, ours, version)) })
		}
	}
}

func schemaOf(t *testing.T, manifest []byte, version string) apiextensionsv1.JSONSchemaProps {
	t.Helper()
	var crd apiextensionsv1.CustomResourceDefinition
	if err := yaml.Unmarshal(manifest, &crd); err != nil {
		t.Fatal(err)
	}
	i := slices.IndexFunc(crd.Spec.Versions, func(v apiextensionsv1.CustomResourceDefinitionVersion) bool { return v.Name == version && v.Served })
	if i < 0 {
		t.Fatalf("%s does not serve %s", crd.Name, version)
	}
	return *crd.Spec.Versions[i].Schema.OpenAPIV3Schema
}

func compareSchemas(t *testing.T, field string, theirs, ours apiextensionsv1.JSONSchemaProps) {
	t.Helper()
	// The contract has since made the map of failure domains a list. Our type reads both.
	if theirs.Type != ours.Type && field != ".status.failureDomains" {
		t.Errorf("%s is of type %s, and theirs %s", field, ours.Type, theirs.Type)
	}
	if ptr.Deref(ours.XPreserveUnknownFields, false) {
		return
	}
	if theirs.Items != nil && ours.Items != nil {
		compareSchemas(t, field+"[]", *theirs.Items.Schema, *ours.Items.Schema)
	}
	for name, property := range theirs.Properties {
		if own, present := ours.Properties[name]; present {
			compareSchemas(t, field+"."+name, property, own)
		} else if deliberatelyAbsent[field+"."+name] == "" {
			t.Errorf("we lack %s.%s", field, name)
		}
	}
}
