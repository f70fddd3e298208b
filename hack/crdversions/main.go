// Command crdversions makes generated CRDs serve their schema under older version names too.
// One schema for all versions means that the API server converts by renaming, with no webhook.
// It also narrows that schema to what our Go types can decode, and lets templates be incomplete.
package main

import (
	"fmt"
	"log"
	"os"
	"path/filepath"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"
)

// olderVersions maps the start of a kind's name to the version that its first provider served.
var olderVersions = map[string]string{"Hivelocity": "v1alpha1", "Kubemark": "v1alpha4", "Maas": "v1alpha4", "Proxmox": "v1alpha2"}

// manifest is a CRD without its status.
type manifest struct {
	metav1.TypeMeta `json:",inline"`
	Metadata        metav1.ObjectMeta                            `json:"metadata"`
	Spec            apiextensionsv1.CustomResourceDefinitionSpec `json:"spec"`
}

func main() {
	for _, path := range os.Args[1:] {
		if err := rewrite(filepath.Clean(path)); err != nil {
			log.Fatalf("%s: %v", path, err)
		}
	}
}

func rewrite(path string) error {
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	var crd manifest
	if err := yaml.UnmarshalStrict(data, &crd); err != nil {
		return err
	}
	if len(crd.Spec.Versions) != 1 {
		return fmt.Errorf("has %d versions, want the one that controller-gen writes", len(crd.Spec.Versions))
	}
	keepDecodable(crd.Spec.Versions[0].Schema.OpenAPIV3Schema)
	if kind := crd.Spec.Names.Kind; strings.HasSuffix(kind, "MachineTemplate") || strings.HasSuffix(kind, "ClusterTemplate") {
		allowIncomplete(crd.Spec.Versions[0].Schema.OpenAPIV3Schema)
	}
	for prefix, name := range olderVersions {
		// No earlier provider had images.
		if kind := crd.Spec.Names.Kind; strings.HasPrefix(kind, prefix) && !strings.HasSuffix(kind, "Image") {
			older := crd.Spec.Versions[0]
			older.Name, older.Storage = name, false
			crd.Spec.Versions = append(crd.Spec.Versions, older)
		}
	}
	if data, err = yaml.Marshal(crd); err != nil {
		return err
	}
	return os.WriteFile(path, data, 0o644)
}

// allowIncomplete lets a template leave required fields to the patches of a ClusterClass. The object
// that is made from it shares its Go type, so markers cannot tell the two apart.
func allowIncomplete(schema *apiextensionsv1.JSONSchemaProps) {
	template := schema.Properties["spec"].Properties["template"]
	spec := template.Properties["spec"]
	spec.Required = nil
	template.Properties["spec"] = spec
}
