package conformance_test

import (
	"path"
	"testing"

	"github.com/nodeyard/nodeyard"
	"github.com/nodeyard/nodeyard/test/support/reference"
)

// Status is not compared, because it is derived and no manifest holds it.
func TestProxmoxKindsHaveEverySpecFieldOfIONOSsAPI(t *testing.T) {
	const version = "v1alpha2"
	for _, plural := range []string{"proxmoxclusters", "proxmoxclustertemplates", "proxmoxmachines", "proxmoxmachinetemplates"} {
		t.Run(plural, func(t *testing.T) {
			file := "infrastructure.cluster.x-k8s.io_" + plural + ".yaml"
			manifest, err := nodeyard.Files.ReadFile(path.Join("config/crd", file))
			if err != nil {
				t.Fatal(err)
			}
			theirs := schemaOf(t, reference.Read(t, path.Join("proxmox/capmox/crds", file)), version).Properties["spec"]
			if len(theirs.Properties) == 0 {
				t.Fatal("their CRD has no spec to compare")
			}
			compareSchemas(t, ".spec", theirs, schemaOf(t, manifest, version).Properties["spec"])
		})
	}
}
