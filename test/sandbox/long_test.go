package sandbox_test

import (
	"os"
	"strings"
	"testing"
)

const (
	longVariable = "NODEYARD_E2E"
	// longPrefix is how `make test-e2e` chooses its tests.
	longPrefix = "TestLong"
)

// long skips a scenario that takes too long for every change.
func long(t *testing.T) {
	t.Helper()
	if !strings.HasPrefix(t.Name(), longPrefix) {
		t.Fatalf("a long scenario's name must start with %s, or nothing runs it", longPrefix)
	}
	if os.Getenv(longVariable) == "" {
		t.Skipf("this is a long scenario: run `make test-e2e`, or set %s=1", longVariable)
	}
}
