package example_test

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// What the driver does is tested in test/lifecycle, together with the controllers.

func TestNoShippedProgramImportsIt(t *testing.T) {
	const module = "github.com/nodeyard/nodeyard/"
	output, err := exec.CommandContext(t.Context(), "go", "list", "-deps", module+"cmd/...").CombinedOutput()
	packages := strings.Fields(string(output))
	if err != nil || !slices.Contains(packages, module+"internal/drivers/maas") {
		t.Fatalf("go list does not name the shipped drivers: %v\n%s", err, output)
	}
	for _, name := range packages {
		if strings.HasPrefix(name, module+"internal/drivers/example") {
			t.Errorf("a program in cmd imports %s", name)
		}
	}
}

// If this fails, the contract has come to ask too much of a small back end.
func TestTheDriverAndItsKindsHaveUnderAThousandLines(t *testing.T) {
	driver, _ := filepath.Glob("*.go")
	kinds, _ := filepath.Glob("api/*.go")
	lines := 0
	for _, name := range slices.Concat(driver, kinds) {
		content, err := os.ReadFile(name)
		if err != nil {
			t.Fatal(err)
		}
		if !strings.HasSuffix(name, "_test.go") {
			lines += bytes.Count(content, []byte("\n"))
		}
	}
	if len(kinds) == 0 || lines >= 1000 {
		t.Errorf("%d lines in %v and %v", lines, driver, kinds)
	}
}
