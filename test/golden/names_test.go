package golden_test

import (
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/nodeyard/nodeyard/internal/tools/crds"
)

// files returns a file of each release.
func files(t *testing.T, name string) []string {
	t.Helper()
	paths, err := filepath.Glob(filepath.Join("testdata", "*", name))
	if must(t, err); len(paths) == 0 {
		t.Fatalf("no release has %s", name)
	}
	return paths
}

func linesOf(t *testing.T, paths ...string) (lines []string) {
	t.Helper()
	for _, path := range paths {
		text, err := os.ReadFile(path)
		must(t, err)
		for line := range strings.Lines(string(text)) {
			lines = append(lines, strings.TrimSpace(line))
		}
	}
	return lines
}

func without(lines, others []string) []string {
	return sorted(slices.DeleteFunc(slices.Clone(lines), func(line string) bool { return slices.Contains(others, line) }))
}

func wantKept(t *testing.T, golden, today []string) {
	t.Helper()
	if lost := without(golden, today); len(lost) > 0 {
		t.Errorf("users have stored these, so they must not be renamed or dropped:\n%s", strings.Join(lost, "\n"))
	}
}

// wantPinned also asks for the golden line of all that is new.
func wantPinned(t *testing.T, name string, today []string) {
	t.Helper()
	golden := linesOf(t, files(t, name)...)
	wantKept(t, golden, today)
	if added := without(today, golden); len(added) > 0 {
		t.Errorf("these will be stored, and then cannot change. Add them to test/golden/testdata/unreleased/%s:\n%s", name, strings.Join(added, "\n"))
	}
}

func TestEveryKeyOfAClaimOrAReservationIsPinned(t *testing.T) {
	wantPinned(t, "keys.txt", storedKeys())
}

func TestEveryNameOfACallIsPinned(t *testing.T) { wantPinned(t, "calls.txt", callNames(t)) }

func TestFinalizersLabelsAnnotationsAndTagsKeepTheirNames(t *testing.T) {
	wantKept(t, linesOf(t, files(t, "names.txt")...), storedNames(t))
}

// An API server drops what a schema lacks, whatever the Go type has.
func TestEveryCRDKeepsEveryKey(t *testing.T) {
	byHolder := map[string][]*crds.CRD{}
	for _, holder := range []string{"machine", "cluster", "image", "kepthost", "reservation"} {
		all, err := crds.Shipped("infrastructure.*" + holder + "s")
		must(t, err)
		byHolder[holder] = all
	}
	for _, line := range linesOf(t, files(t, "keys.txt")...) {
		holder, path := strings.Fields(line)[0], strings.Fields(line)[1]
		for _, crd := range byHolder[holder] {
			for _, version := range crd.Spec.Versions {
				schema := *version.Schema.OpenAPIV3Schema
				for key := range strings.SplitSeq(path, ".") {
					if schema = schema.Properties[strings.TrimSuffix(key, "[]")]; schema.Items != nil {
						schema = *schema.Items.Schema
					}
				}
				if schema.Type == "" {
					t.Errorf("%s of %s lacks %s", version.Name, crd.Name, path)
				}
			}
		}
	}
}

var (
	markedText = regexp.MustCompile(`[^"\\',]*nodeyard[-. ][^"\\',]*`)
	varying    = regexp.MustCompile(`\d{4}-\d\d-\d\dT[\d:]+Z|[0-9a-f]{24}`)
)

// marksIn returns each line of text on the back end that has Nodeyard's name, and each finalizer and
// reservation, without what differs from one life to the next.
func marksIn(t *testing.T, life []snapshot) []string {
	t.Helper()
	marks := map[string]bool{}
	for _, s := range life {
		for _, text := range markedText.FindAllString(strings.ReplaceAll(string(s.Site), `\n`, `"`), -1) {
			marks[varying.ReplaceAllString(text, "*")] = true
		}
		for _, stored := range s.Objects {
			object := stored.decode(t)
			for _, finalizer := range object.GetFinalizers() {
				marks[stored.Kind+" with "+finalizer] = true
			}
			if stored.Kind == "NodeyardReservation" {
				marks[stored.Kind+" "+object.GetName()] = true
			}
		}
	}
	return slices.Sorted(maps.Keys(marks))
}

// A release that is rolled back, or that runs beside this one during a move, must know today's instances too.
func TestALifeLeavesTheMarksThatItAlwaysHas(t *testing.T) {
	for _, rig := range rigs {
		t.Run(rig, func(t *testing.T) {
			t.Parallel()
			today := marksIn(t, life(t, rig))
			for _, path := range files(t, rig+".jsonl") {
				wantKept(t, marksIn(t, readAll[snapshot](t, path)), today)
			}
		})
	}
}
