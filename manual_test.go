package nodeyard_test

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

func readAll(t *testing.T, patterns ...string) map[string]string {
	t.Helper()
	texts := map[string]string{}
	for _, pattern := range patterns {
		names, err := filepath.Glob(pattern)
		if err != nil || len(names) == 0 {
			t.Fatalf("nothing matches %s: %v", pattern, err)
		}
		for _, name := range names {
			content, err := os.ReadFile(name)
			if err != nil {
				t.Fatal(err)
			}
			texts[name] = string(content)
		}
	}
	return texts
}

func captured(pattern, text string) []string {
	var groups []string
	for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(text, -1) {
		groups = append(groups, match[1])
	}
	return groups
}

func TestEveryLinkInTheManualLeadsSomewhere(t *testing.T) {
	pages := readAll(t, "README.md", "CHANGELOG.md", "docs/*.md")
	punctuation := regexp.MustCompile(`[^a-z0-9 _-]`)
	// A call of a generic function looks like a link.
	goCode := regexp.MustCompile("(?s)```go\n.*?```")
	for name, text := range pages {
		for _, link := range captured(`\]\(([^):]+)\)`, goCode.ReplaceAllString(text, "")) {
			file, anchor, _ := strings.Cut(link, "#")
			target := name
			if file != "" {
				target = filepath.Join(filepath.Dir(name), file)
			}
			if _, err := os.Stat(target); err != nil {
				t.Errorf("%s: %v", name, err)
			} else if anchor != "" && !slices.ContainsFunc(captured(`(?m)^#+ (.*)$`, pages[target]), func(heading string) bool {
				return strings.ReplaceAll(punctuation.ReplaceAllString(strings.ToLower(heading), ""), " ", "-") == anchor
			}) {
				t.Errorf("%s: %s has no heading #%s", name, target, anchor)
			}
		}
		if name != "README.md" && !strings.Contains(pages["README.md"], "("+name) {
			t.Errorf("the README does not lead to %s", name)
		}
	}
}

func TestTheManualExplainsEveryReason(t *testing.T) {
	var manual strings.Builder
	for name, text := range readAll(t, "docs/*.md") {
		if name != "docs/api.md" {
			manual.WriteString(text)
		}
	}
	count := 0
	for name, source := range readAll(t, "api/*/v1beta1/*.go") {
		for _, reason := range captured(`\wReason\s*= "(\w+)"`, source) {
			if count++; !strings.Contains(manual.String(), "`"+reason+"`") {
				t.Errorf("%s has the reason %s, and the manual has not", name, reason)
			}
		}
	}
	if count == 0 {
		t.Error("no reason was found")
	}
}

func TestTheGuideToDriversQuotesTheExampleAsItIs(t *testing.T) {
	const guide = "docs/new-backend.md"
	words := func(text string) string { return strings.Join(strings.Fields(text), " ") }
	var source strings.Builder
	for _, text := range readAll(t, "internal/drivers/example/*.go") {
		source.WriteString(words(text))
	}
	excerpts := captured("(?s)```go\n(.*?)```", readAll(t, guide)[guide])
	if len(excerpts) == 0 {
		t.Error("no excerpt was found")
	}
	for _, excerpt := range excerpts {
		if !strings.Contains(source.String(), words(excerpt)) {
			t.Errorf("%s quotes what the example no longer has:\n%s", guide, excerpt)
		}
	}
}
