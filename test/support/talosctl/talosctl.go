// Package talosctl makes Talos machine configurations with the real talosctl. It runs only commands
// that need no network.
package talosctl

import (
	"bytes"
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// Tool runs talosctl for one test.
type Tool struct {
	tb           testing.TB
	program, dir string
}

// Find skips the test if talosctl is missing, or fails it if NODEYARD_REQUIRE_TOOLS is set.
func Find(tb testing.TB) Tool {
	tb.Helper()
	program, err := exec.LookPath("talosctl")
	if err != nil && os.Getenv("NODEYARD_REQUIRE_TOOLS") != "" {
		tb.Fatal("talosctl is not installed, and NODEYARD_REQUIRE_TOOLS is set")
	} else if err != nil {
		tb.Skip("talosctl is not on PATH: .ci/run shows how to install it")
	}
	return Tool{tb, program, tb.TempDir()}
}

// Secrets returns the CAs, keys and tokens of a new cluster.
func (t Tool) Secrets() ([]byte, error) {
	return t.run(nil, "secrets.yaml", "gen", "secrets", "--output-file", "secrets.yaml")
}

// Request describes a machine configuration.
type Request struct {
	Secrets []byte
	// Type is "controlplane" or "worker".
	Type     string
	Cluster  string
	Endpoint string
	// KubernetesVersion and TalosVersion may be empty for talosctl's own.
	KubernetesVersion, TalosVersion string
	// Patches are strategic merge patches, and are applied in order.
	Patches []string
}

// Generate returns a configuration with no disk to install to, as Talos's bootstrap provider makes it.
func (t Tool) Generate(r Request) ([]byte, error) {
	args := []string{
		"gen", "config", cmp.Or(r.Cluster, "mine"), r.Endpoint, "--with-secrets", "secrets.yaml", "--output-types", r.Type, "--output", "config.yaml",
		"--with-docs=false", "--with-examples=false", "--install-disk=", "--install-image=", "--talos-version=" + r.TalosVersion,
	}
	if r.KubernetesVersion != "" {
		args = append(args, "--kubernetes-version", strings.TrimPrefix(r.KubernetesVersion, "v"))
	}
	config, err := t.run(map[string][]byte{"secrets.yaml": r.Secrets}, "config.yaml", args...)
	if err != nil {
		return nil, err
	}
	return t.Patch(config, r.Patches...)
}

// Patch applies strategic merge patches. It does not validate the result.
func (t Tool) Patch(config []byte, patches ...string) ([]byte, error) {
	if len(patches) == 0 {
		return config, nil
	}
	files, args := map[string][]byte{"config.yaml": config}, []string{"machineconfig", "patch", "config.yaml", "--output", "patched.yaml"}
	for i, patch := range patches {
		name := fmt.Sprintf("patch-%d.yaml", i)
		files[name], args = []byte(patch), append(args, "--patch", "@"+name)
	}
	return t.run(files, "patched.yaml", args...)
}

// Validate returns an error for what Talos's nocloud image would refuse.
func (t Tool) Validate(config []byte) error {
	_, err := t.run(map[string][]byte{"config.yaml": config}, "config.yaml", "validate", "--mode", "cloud", "--config", "config.yaml")
	return err
}

// run works in a new folder with these files, and returns the file called result.
func (t Tool) run(files map[string][]byte, result string, args ...string) ([]byte, error) {
	dir, err := os.MkdirTemp(t.dir, "")
	if err != nil {
		return nil, err
	}
	for name, content := range files {
		if err := os.WriteFile(filepath.Join(dir, name), content, 0o600); err != nil {
			return nil, err
		}
	}
	command := exec.CommandContext(t.tb.Context(), t.program, args...)
	// So it knows nothing of the user's own clusters.
	command.Dir, command.Env = dir, []string{"HOME=" + dir}
	if output, err := command.CombinedOutput(); err != nil {
		return nil, fmt.Errorf("talosctl %s: %w: %s", args[0], err, bytes.TrimSpace(output))
	}
	return os.ReadFile(filepath.Join(dir, result))
}
