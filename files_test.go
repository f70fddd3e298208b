package nodeyard_test

import (
	"bytes"
	"io/fs"
	"path"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/runtime"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	capiyaml "sigs.k8s.io/cluster-api/util/yaml"

	"github.com/nodeyard/nodeyard"
)

func TestClassesKeepClusterctlsContract(t *testing.T) {
	files, err := fs.Glob(nodeyard.Files, "templates/clusterclass-*.yaml")
	if err != nil || len(files) == 0 {
		t.Fatalf("found the classes %v: %v", files, err)
	}
	for _, file := range files {
		name := strings.TrimSuffix(strings.TrimPrefix(path.Base(file), "clusterclass-"), ".yaml")
		t.Run(name, func(t *testing.T) { checkClass(t, file, name) })
	}
}

func checkClass(t *testing.T, file, name string) {
	t.Helper()
	text, err := nodeyard.Files.ReadFile(file)
	if err != nil {
		t.Fatal(err)
	}
	if bytes.Contains(text, []byte("${")) {
		t.Error("it has a variable of clusterctl's, whose first value all clusters would share")
	}
	objects, err := capiyaml.ToUnstructured(text)
	if err != nil {
		t.Fatal(err)
	}
	for _, object := range objects {
		// The prefix lets all classes live in one namespace.
		if object.GetNamespace() != "" || !strings.HasPrefix(object.GetName(), name) {
			t.Errorf("%s %q in the namespace %q must start with the class's name, and have none", object.GetKind(), object.GetName(), object.GetNamespace())
		}
	}
	var class clusterv1.ClusterClass
	if err := runtime.DefaultUnstructuredConverter.FromUnstructuredWithValidation(objects[0].Object, &class, true); err != nil || class.Name != name {
		t.Fatalf("clusterctl would not find the class %q in this file: %v", class.Name, err)
	}
	policy, err := nodeyard.Files.ReadFile("config/policy/class-overrides.yaml")
	if err != nil {
		t.Fatal(err)
	}
	for _, variable := range class.Spec.Variables {
		schema := variable.Schema.OpenAPIV3Schema
		wantDescribed(t, variable.Name, schema)
		if listed := bytes.Contains(policy, []byte("'"+variable.Name+"'")); strings.HasPrefix(name, "nodeyard-on-") && listed != (schema.XMetadata.Labels["nodeyard.io/scope"] == "cluster") {
			t.Errorf("whether the policy refuses an override of %s: got %t", variable.Name, listed)
		}
	}
}

func wantDescribed(t *testing.T, name string, schema clusterv1.JSONSchemaProps) {
	t.Helper()
	if schema.Description == "" {
		t.Errorf("%s has no description", name)
	}
	for field, property := range schema.Properties {
		wantDescribed(t, name+"."+field, property)
	}
}

func TestBothUbuntuTemplatesHaveTheSameScript(t *testing.T) {
	script := func(flavor string) string {
		text, err := nodeyard.Files.ReadFile("templates/cluster-template-" + flavor + ".yaml")
		if err != nil {
			t.Fatal(err)
		}
		return strings.Split(string(text), "\n---\n")[1]
	}
	if maas, proxmox := script("maas-ubuntu"), script("proxmox-ubuntu"); maas != proxmox || !strings.Contains(maas, "apt-get") {
		t.Errorf("only Proxmox's is run in a real guest, and they differ:\n%s\n%s", maas, proxmox)
	}
}
