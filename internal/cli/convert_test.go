package cli

import (
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

const (
	oldMachine = "apiVersion: infrastructure.cluster.x-k8s.io/v1alpha1\r\nkind: ProxmoxMachine\r\nmetadata: {name: one}\r\nspec:\r\n  templateID: 9000\r\n"
	newMachine = "apiVersion: infrastructure.cluster.x-k8s.io/v1beta1\r\nkind: ProxmoxMachine\r\nmetadata: {name: one}\r\nspec:\r\n  templateID: 9000\r\n" +
		"  metadataSettings:\r\n    providerIDInjection: false\r\n"
)

func inRepository(t *testing.T, files map[string]string) {
	t.Helper()
	t.Chdir(t.TempDir())
	for name, content := range files {
		if err := os.MkdirAll(filepath.Dir(name), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(name, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
}

func expectRepository(t *testing.T, want map[string]string) {
	t.Helper()
	got := map[string]string{}
	err := filepath.WalkDir(".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		content, err := os.ReadFile(name)
		got[name] = string(content)
		return err
	})
	if err != nil || !maps.Equal(got, want) {
		t.Errorf("got %q and %v, want %q", got, err, want)
	}
}

func runConvert(t *testing.T, args string, wantStatus int, says string) (stdout string) {
	t.Helper()
	var out, messages strings.Builder
	if status := Run(t.Context(), strings.Fields("convert "+args), &out, &messages); status != wantStatus || !strings.Contains(messages.String(), says) {
		t.Errorf("%s: want status %d and %q, got %d and %q", args, wantStatus, says, status, messages.String())
	}
	return out.String()
}

func TestConvertReplacesOnlyWhatItConverts(t *testing.T) {
	files := map[string]string{"r/a.yaml": oldMachine, "r/deep/b.YML": oldMachine, "r/.git/c.yaml": oldMachine, "r/notes.md": oldMachine, "r/values.yaml": "{{ odd", "outside.yaml": oldMachine}
	inRepository(t, files)
	const mode = 0o666
	if err := os.Chmod("r/a.yaml", mode); err != nil {
		t.Fatal(err)
	}
	if err := os.Symlink("../outside.yaml", "r/link.yaml"); err != nil {
		t.Fatal(err)
	}
	runConvert(t, "-f r --in-place", 0, "r/link.yaml is a link")
	files["r/a.yaml"], files["r/deep/b.YML"] = newMachine, newMachine
	expectRepository(t, files)
	if info, err := os.Stat("r/a.yaml"); err != nil || info.Mode() != mode {
		t.Errorf("got %v and %v", info, err)
	}
	runConvert(t, "-f r --in-place", 0, "Found nothing to convert.")

	runConvert(t, "-f r/link.yaml --in-place", 0, "Converted r/link.yaml")
	files["outside.yaml"] = newMachine
	expectRepository(t, files)
}

func TestConvertChangesNoFileIfOneHasAProblem(t *testing.T) {
	for more, says := range map[string]string{
		"  numCore: 2\r\n":                    "Problem: z.yaml:6: ProxmoxMachine one: numCore is not a field",
		"  numCores: {{ .Values.cores }}\r\n": "Problem: z.yaml:6: this is a template, such as a Helm chart's. Render it first",
	} {
		files := map[string]string{"a.yaml": oldMachine, "z.yaml": oldMachine + more}
		inRepository(t, files)
		runConvert(t, "-f . --in-place", 1, says)
		expectRepository(t, files)
	}
}

func TestConvertPrints(t *testing.T) {
	files := map[string]string{"r/a.yaml": oldMachine, "r/b.yaml": "\ufeff---\r\n" + oldMachine, "typo.yaml": oldMachine + "  numCore: 2\r\n", "broken.yaml": "a: b: c"}
	inRepository(t, files)
	if got := runConvert(t, "-f r/a.yaml", 0, ""); got != newMachine {
		t.Errorf("got %q", got)
	}
	if got := runConvert(t, "-f r", 0, ""); got != "---\n# Source: \"r/a.yaml\"\n"+newMachine+"---\n# Source: \"r/b.yaml\"\n"+newMachine {
		t.Errorf("got %q", got)
	}
	if got := runConvert(t, "-f typo.yaml", 1, "Found 1 problem."); !strings.Contains(got, "\n  numCore: 2") {
		t.Errorf("got %q", got)
	}
	if got := runConvert(t, "-f r -f broken.yaml", 1, "broken.yaml:1: this is not valid YAML"); got != "" {
		t.Errorf("got %q", got)
	}
	runConvert(t, "", 1, "-f is missing")
	runConvert(t, "-f - --in-place", 1, "cannot replace standard input")
	runConvert(t, "-f nowhere.yaml", 1, "no such file")
	expectRepository(t, files)

	root := NewRoot()
	var out strings.Builder
	root.SetArgs([]string{"convert", "-f", "-"})
	root.SetIn(strings.NewReader(oldMachine))
	root.SetOut(&out)
	if err := root.Execute(); err != nil || out.String() != newMachine {
		t.Errorf("got %q and %v", out.String(), err)
	}
}
