package bootstrap

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
)

// python is the interpreter for which the distribution installs cloud-init's modules.
const python = "/usr/bin/python3"

func need(t *testing.T, program string) {
	t.Helper()
	if _, err := exec.LookPath(program); err == nil {
		return
	}
	if os.Getenv("NODEYARD_REQUIRE_TOOLS") != "" {
		t.Fatalf("%s is not installed, and NODEYARD_REQUIRE_TOOLS is set", program)
	}
	t.Skipf("%s is not installed: install the package of that name to run this test", program)
}

func run(t *testing.T, input []byte, program string, args ...string) string {
	t.Helper()
	var stderr bytes.Buffer
	cmd := exec.CommandContext(t.Context(), program, args...)
	cmd.Stdin, cmd.Stderr = bytes.NewReader(input), &stderr
	output, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s%s", program, err, output, &stderr)
	}
	return string(output)
}

func tempFile(t *testing.T, content []byte) string {
	t.Helper()
	name := filepath.Join(t.TempDir(), "input")
	must(t, os.WriteFile(name, content, 0o600))
	return name
}

func readFile(t *testing.T, path ...string) []byte {
	t.Helper()
	content, err := os.ReadFile(filepath.Join(path...))
	must(t, err)
	return content
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s:\n got %#v\nwant %#v", what, got, want)
	}
}

func contains(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is not in:\n%s", part, text)
		}
	}
}

// secret is in the data of every case that fails, and must be in no error.
const secret = "s3cr3t"

func refused(t *testing.T, result []byte, err error, parts ...string) {
	t.Helper()
	if err == nil || result != nil {
		t.Fatalf("got %q and error %v, want only an error", result, err)
	}
	contains(t, err.Error(), parts...)
	if strings.Contains(err.Error(), secret) {
		t.Errorf("the error quotes the data: %v", err)
	}
}
