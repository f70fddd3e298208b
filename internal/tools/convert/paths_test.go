package convert

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestReplaceChangesNothingIfOneFileCannotBeWritten(t *testing.T) {
	dir := t.TempDir()
	first := filepath.Join(dir, "first.yaml")
	if err := os.WriteFile(first, []byte("old"), 0o600); err != nil {
		t.Fatal(err)
	}
	err := Replace([]Replacement{{first, []byte("new")}, {filepath.Join(dir, "gone.yaml"), []byte("new")}})
	if err == nil || !strings.Contains(err.Error(), "no file was changed") {
		t.Errorf("got %v", err)
	}
	if content, left := must(os.ReadFile(first)), must(os.ReadDir(dir)); string(content) != "old" || len(left) != 1 {
		t.Errorf("got %q, and the files %v", content, left)
	}
}
