package cli

import (
	"encoding/json"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/nodeyard/nodeyard/internal/tools/diagnostics"
	"github.com/nodeyard/nodeyard/internal/tools/doctor"
)

func TestOnlyATerminalWithoutNoColorGetsColors(t *testing.T) {
	terminal, err := os.OpenFile("/dev/ptmx", os.O_RDWR, 0)
	if err != nil {
		t.Skip("this system has no pseudo-terminal:", err)
	}
	defer terminal.Close()
	t.Setenv("TERM", "xterm")
	printed := func(paint colors) string {
		var out strings.Builder
		printFindings(&out, paint, diagnostics.List{{Level: doctor.Fault, Problem: "a server says \x1b[2J", Remedy: "none"}})
		return out.String()
	}
	for noColor, want := range map[string]string{"": "\x1b[31mProblem:\x1b[0m a server says  [2J\n", "1": "Problem: a server says  [2J\n"} {
		t.Setenv("NO_COLOR", noColor)
		if got := printed(colorsFor(terminal)); !strings.HasPrefix(got, want) || bool(colorsFor(&strings.Builder{})) {
			t.Errorf("with NO_COLOR=%s: %q", noColor, got)
		}
	}
}

func output(t *testing.T, args ...string) string {
	t.Helper()
	var stdout, stderr strings.Builder
	if status := Run(t.Context(), args, &stdout, &stderr); status != 0 {
		t.Fatalf("nodeyard %v: %s", args, stderr.String())
	}
	return stdout.String()
}

func TestVersionIsTheSameInEachForm(t *testing.T) {
	var info struct{ Version, Platform string }
	if err := json.Unmarshal([]byte(output(t, "version", "-o", "json")), &info); err != nil || info.Version == "" || !strings.HasSuffix(info.Platform, runtime.GOARCH) {
		t.Fatalf("got %+v, %v", info, err)
	}
	for _, arg := range []string{"version", "--version"} {
		if got := output(t, arg); !strings.Contains(got, " "+info.Version+"\n") {
			t.Errorf("%s prints %q", arg, got)
		}
	}
}

func TestShellsCompleteCommandsAndValues(t *testing.T) {
	kubeconfig := filepath.Join(t.TempDir(), "config")
	if err := os.WriteFile(kubeconfig, []byte("contexts: [{name: staging, context: {}}]"), 0o600); err != nil {
		t.Fatal(err)
	}
	t.Setenv("KUBECONFIG", kubeconfig)
	for typed, offered := range map[string]string{"doc": "doctor", "doctor -o ": "yaml", "orphans release --context ": "staging", "demo --example ": "pool-aws"} {
		if got := output(t, append([]string{"__complete"}, strings.Split(typed, " ")...)...); !strings.Contains(got, offered) {
			t.Errorf("after %q a shell offers %q", typed, got)
		}
	}
	if script := output(t, "completion", "bash"); !strings.Contains(script, "__complete") {
		t.Errorf("the script for bash is %q", script)
	}
}
