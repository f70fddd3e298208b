package cli

import (
	"fmt"
	"strings"
	"testing"

	"github.com/spf13/cobra"

	"github.com/nodeyard/nodeyard/internal/sandbox"
)

func TestEveryCommandHasHelpAndAnExampleOfItself(t *testing.T) {
	var visit func(*cobra.Command)
	visit = func(command *cobra.Command) {
		if command.Hidden {
			return
		}
		if path := command.CommandPath(); command.Short == "" || command.Long == "" || !strings.Contains(command.Example, path) {
			t.Errorf("%s lacks a summary, a description or an example", path)
		}
		for _, child := range command.Commands() {
			visit(child)
		}
	}
	visit(NewRoot())
	for _, fault := range sandbox.Faults {
		if _, explained := faultTargets[fault.Target]; faultEffects[fault.Name] == "" || explained != (fault.Target != "") {
			t.Errorf("the help does not explain the fault %s or its argument", fault.Name)
		}
	}
}

func TestDoctorEndsWithTheNumberOfProblems(t *testing.T) {
	for fields, want := range map[string]string{"a: 1": "Found 1 problem.\n", "a: 1, b: 1": "Found 2 problems.\n"} {
		file := fileWith(t, fmt.Sprintf(hollowTemplate, fields))
		for format, level := range map[string]string{"table": "Problem: ", "json": `"level": "Fault"`} {
			var stdout, stderr strings.Builder
			status := Run(t.Context(), []string{"doctor", "-f", file, "-o", format}, &stdout, &stderr)
			if status != 1 || stderr.String() != want || !strings.Contains(stdout.String(), level) {
				t.Errorf("%s as %s: status %d, output %q, error %q", fields, format, status, stdout.String(), stderr.String())
			}
		}
	}
}
