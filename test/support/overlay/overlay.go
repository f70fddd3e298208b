// Package overlay builds the product with pieces of its source replaced, through go's -overlay flag.
// That is how a test takes a safeguard out, so no switch for it ships.
package overlay

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// Cut replaces a piece of source, which must occur exactly once. File is relative to the folder internal.
type Cut struct{ File, Old, New string }

// Files are changed or added sources, by their paths relative to the folder internal.
type Files map[string]string

// Of applies cuts, and fails the test if one no longer fits.
func Of(t *testing.T, cuts []Cut) Files {
	t.Helper()
	files := Files{}
	for _, cut := range cuts {
		source := files.Read(t, cut.File)
		if count := strings.Count(source, cut.Old); count != 1 {
			t.Fatalf("%s has %q %d times: say anew how to take this safeguard out", cut.File, cut.Old, count)
		}
		files[cut.File] = strings.Replace(source, cut.Old, cut.New, 1)
	}
	return files
}

// Read returns a source as the build will see it.
func (f Files) Read(t *testing.T, file string) string {
	t.Helper()
	if source, changed := f[file]; changed {
		return source
	}
	source, err := os.ReadFile(filepath.Join(internal(t), file))
	if err != nil {
		t.Fatal(err)
	}
	return string(source)
}

// Write returns the value for -overlay.
func (f Files) Write(t *testing.T) string {
	t.Helper()
	dir, replace := t.TempDir(), map[string]string{}
	write := func(name string, data []byte) string {
		if err := os.WriteFile(filepath.Join(dir, name), data, 0o600); err != nil {
			t.Fatal(err)
		}
		return filepath.Join(dir, name)
	}
	for file, source := range f {
		replace[filepath.Join(internal(t), file)] = write(fmt.Sprintf("%d.go", len(replace)), []byte(source))
	}
	description, err := json.Marshal(struct{ Replace map[string]string }{replace})
	if err != nil {
		t.Fatal(err)
	}
	return write("overlay.json", description)
}

// internal finds that folder from the folder of the running test.
func internal(t *testing.T) string {
	t.Helper()
	dir, err := os.Getwd()
	for ; err == nil && dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			return filepath.Join(dir, "internal")
		}
	}
	t.Fatalf("the test does not run inside the module (%v)", err)
	return ""
}
