package main

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

func TestItHoldsNoSandboxSimulatorOrTool(t *testing.T) {
	const module = "github.com/nodeyard/nodeyard/"
	output, err := exec.CommandContext(t.Context(), "go", "list", "-deps", ".").CombinedOutput()
	packages := strings.Fields(string(output))
	if err != nil || !slices.Contains(packages, module+"internal/manager") {
		t.Fatalf("go list does not name the manager: %v\n%s", err, output)
	}
	for _, name := range packages {
		for _, folder := range []string{
			"internal/sandbox/", "internal/drivers/example/", "test/",
			"internal/tools/doctor/", "internal/tools/install/", "internal/tools/orphans/", "internal/tools/takeover/",
		} {
			if strings.HasPrefix(name+"/", module+folder) {
				t.Errorf("the image's program imports %s", name)
			}
		}
	}
}

func TestTheCommandLine(t *testing.T) {
	for _, c := range []struct {
		args   string
		status int
		says   string
	}{
		{"--version", 0, "nodeyard-manager version "},
		{"--help", 0, "--leader-elect"},
		{"--max-attempts 0", 1, "--max-attempts must be from 1"},
		{"--nope", 1, "see `nodeyard-manager --help`"},
		{"--\x1b[2J", 1, `--\u001b[2J`},
		{"sandbox up", 1, `unknown command "sandbox"`},
	} {
		var output strings.Builder
		if status := run(t.Context(), strings.Fields(c.args), &output, &output); status != c.status || !strings.Contains(output.String(), c.says) {
			t.Errorf("%q: status %d and %q, want %d and %q", c.args, status, output.String(), c.status, c.says)
		}
	}
}
