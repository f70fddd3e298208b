// Package manual_test checks the manual against the repository. What needs a cluster is checked in test/sandbox.
package manual_test

import (
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/nodeyard/nodeyard/test/support/manual"
)

var repository = os.DirFS(manual.Root())

// checkLink follows no link to another site.
func checkLink(tb testing.TB, from manual.Page, link string) error {
	tb.Helper()
	parsed, err := url.Parse(link)
	if err != nil || parsed.IsAbs() {
		return err
	}
	target := from.Path
	if parsed.Path != "" {
		target = path.Join(path.Dir(from.Path), parsed.Path)
	}
	if _, err := fs.Stat(repository, target); err != nil {
		return err
	}
	if parsed.Fragment != "" && !slices.Contains(manual.Read(tb, target).Anchors, parsed.Fragment) {
		return fmt.Errorf("%s has no heading #%s", target, parsed.Fragment)
	}
	return nil
}

func TestEveryLinkLeadsSomewhere(t *testing.T) {
	for _, page := range manual.Pages(t) {
		for _, link := range slices.Compact(slices.Sorted(slices.Values(page.Links))) {
			if err := checkLink(t, page, link); err != nil {
				t.Errorf("%s: %v", page.Path, err)
			}
		}
	}
}

func TestBrokenLinksAreFound(t *testing.T) {
	page := manual.Parse("docs/new.md", []byte("[a](gone.md)\n\n| A |\n|---|\n| [b](concepts.md#gone) |\n\n![c](gone.svg)\n"))
	if len(page.Links) != 3 {
		t.Fatalf("found the links %q", page.Links)
	}
	for _, link := range page.Links {
		if err := checkLink(t, page, link); err == nil {
			t.Errorf("%s passes", link)
		}
	}
}

func TestTheContentsLeadToEveryPage(t *testing.T) {
	var listed []string
	for _, index := range []string{"README.md", "docs/README.md", "docs/reference/api.md"} {
		page := manual.Read(t, index)
		for _, link := range page.Links {
			file, _, _ := strings.Cut(link, "#")
			listed = append(listed, path.Join(path.Dir(index), file))
		}
	}
	for _, page := range manual.Pages(t) {
		if page.Path != "README.md" && !slices.Contains(listed, page.Path) {
			t.Errorf("docs/README.md does not list %s", page.Path)
		}
	}
}

func TestEveryPageThatTheCodeNamesExists(t *testing.T) {
	mention, count := regexp.MustCompile(`(?:^|[\s"(])(docs/[\w/-]+\.md)`), 0
	for _, top := range []string{"Makefile", "api", "cmd", "config", "examples", "hack", "internal", "templates", "test"} {
		err := fs.WalkDir(repository, top, func(name string, entry fs.DirEntry, err error) error {
			if err != nil || entry.IsDir() || isOwnTest(name) || strings.Contains(name, "/testdata/") {
				return err
			}
			content, err := fs.ReadFile(repository, name)
			for _, match := range mention.FindAllSubmatch(content, -1) {
				if count++; !exists(string(match[1])) {
					t.Errorf("%s names %s, which does not exist", name, match[1])
				}
			}
			return err
		})
		if err != nil {
			t.Fatal(err)
		}
	}
	if count == 0 {
		t.Error("no page is named")
	}
}

// isOwnTest is true for the tests of the manual and its generators, which make pages up.
func isOwnTest(name string) bool {
	return strings.HasSuffix(name, "_test.go") && (strings.HasPrefix(name, "test/manual/") || strings.HasPrefix(name, "hack/"))
}

func exists(name string) bool {
	_, err := fs.Stat(repository, name)
	return err == nil
}
