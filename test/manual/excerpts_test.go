package manual_test

import (
	"io/fs"
	"strings"
	"testing"

	"github.com/nodeyard/nodeyard/test/support/manual"
)

func TestTheGuideToDriversQuotesTheExampleAsItIs(t *testing.T) {
	words := func(text string) string { return strings.Join(strings.Fields(text), " ") }
	var source strings.Builder
	names, _ := fs.Glob(repository, "internal/drivers/example/*.go")
	for _, name := range names {
		content, err := fs.ReadFile(repository, name)
		if err != nil {
			t.Fatal(err)
		}
		source.WriteString(words(string(content)))
	}
	excerpts := manual.Read(t, "docs/develop/writing-a-driver.md").BlocksIn("go")
	if len(excerpts) == 0 {
		t.Error("no excerpt was found")
	}
	for _, excerpt := range excerpts {
		if !strings.Contains(source.String(), words(excerpt.Text)) {
			t.Errorf("%s quotes what the example no longer has:\n%s", excerpt.Place, excerpt.Text)
		}
	}
}
