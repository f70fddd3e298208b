package programs

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// readyMade names a folder of programs without the CRDs, with an empty cache beside it.
func readyMade(t *testing.T) Set {
	t.Helper()
	set := Set{Dir: t.TempDir()}
	paths := []string{set.Metadata(), filepath.Join(set.Dir, manifestFile)}
	for _, target := range append(clusterAPITargets(), kubernetesTargets...) {
		paths = append(paths, set.Path(target.name))
	}
	for _, provider := range Providers {
		paths = append(paths, set.Components(provider))
	}
	for _, path := range paths {
		if err := os.WriteFile(path, []byte("{}"), 0o400); err != nil {
			t.Fatal(err)
		}
	}
	t.Setenv(OverrideVariable, set.Dir)
	t.Setenv("XDG_CACHE_HOME", t.TempDir())
	return set
}

func TestAFolderWithoutTheCRDsIsToppedUpInTheCache(t *testing.T) {
	if testing.Short() {
		t.Skip("this may download modules")
	}
	dir := readyMade(t).Dir
	var progress strings.Builder
	set, err := Ensure(t.Context(), &progress)
	crds, crdsErr := set.OpenShiftCRDs()
	if err := errors.Join(err, crdsErr); err != nil || set.Dir != dir {
		t.Fatalf("got %+v, %v\n%s", set, err, progress.String())
	}
	for _, path := range crds {
		if data, err := os.ReadFile(path); !strings.Contains(string(data), "kind: CustomResourceDefinition") || strings.HasPrefix(path, dir) {
			t.Errorf("%s is no CRD in the cache: %v", path, err)
		}
	}

	t.Setenv("PATH", "")
	progress.Reset()
	if _, err := Ensure(t.Context(), &progress); err != nil || progress.Len() > 0 {
		t.Errorf("the second time: %v, %q", err, progress.String())
	}
}

func TestAFolderWithoutTheCRDsWorksOffline(t *testing.T) {
	readyMade(t)
	t.Setenv("GOPROXY", "off")
	t.Setenv("GOMODCACHE", t.TempDir())
	var progress strings.Builder
	set, err := Ensure(t.Context(), &progress)
	if _, missing := set.OpenShiftCRDs(); err != nil || !errors.Is(missing, ErrNoOpenShiftCRDs) {
		t.Errorf("got %v and %v", err, missing)
	}
	if note := progress.String(); !strings.Contains(note, "`nodeyard sandbox assets`") || !strings.Contains(note, "GOPROXY=off") {
		t.Errorf("the note lacks the remedy or the cause: %s", note)
	}
}

func TestTheCRDsAreOfTheSameVersionAsTheTypes(t *testing.T) {
	sums, err := os.ReadFile("../../../go.sum")
	if pin := openShiftModules[0].goSum(); err != nil || !strings.Contains(string(sums), pin) {
		t.Errorf("go.sum lacks\n%s%v", pin, err)
	}
}
