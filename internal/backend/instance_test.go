package backend_test

import (
	"testing"

	"github.com/nodeyard/nodeyard/internal/backend"
)

// If this fails, every instance that a user has would stop being ours. The wanted value is the start of
// printf '0123456789abcdef\0default\0worker' | sha256sum
func TestTheMarksFormulaNeverChanges(t *testing.T) {
	if got := backend.NewMark("0123456789abcdef", "default", "worker"); got != "nodeyard-2c7f12ccadc9b852869e7422" {
		t.Errorf("the mark is %s", got)
	}
}
