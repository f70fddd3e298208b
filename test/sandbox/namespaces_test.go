package sandbox_test

import (
	"os"
	"testing"
)

// needsKubemarkPods skips a test where the sandbox refuses to run them.
func needsKubemarkPods(t *testing.T) {
	t.Helper()
	if os.Getenv(isolatedVariable) == "" {
		t.Skip("this system allows no namespaces, so the sandbox runs no kubemark Pod")
	}
}
