// Package reference finds the vendors' schemas, samples and manifests. They are not part of this
// project, since some are under the GPL or AGPL.
package reference

import (
	"os"
	"path/filepath"
	"testing"
)

// Variable names the folder.
const Variable = "NODEYARD_REFERENCE_DATA"

// Path returns the path of a reference file, and skips the test if there is no reference data.
func Path(t *testing.T, name string) string {
	t.Helper()
	dir := os.Getenv(Variable)
	if dir == "" {
		t.Skipf("this test needs the vendor's %s: set %s to the folder that holds it", name, Variable)
	}
	return filepath.Join(dir, name)
}

// Read returns a reference file, and skips the test if there is no reference data.
func Read(t *testing.T, name string) []byte {
	t.Helper()
	data, err := os.ReadFile(Path(t, name))
	if err != nil {
		t.Fatal(err)
	}
	return data
}
