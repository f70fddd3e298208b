package convert

import (
	"errors"
	"regexp"
	"slices"
	"strings"
)

var (
	helmAction = regexp.MustCompile(`\{\{[^}\n]*(\.Values\b|\.Release\b|\.Chart\b|\binclude ")`)
	anyAction  = regexp.MustCompile(`\{\{|\{%|%\{`)
)

// checkRendered refuses a template. Another kind may well hold braces in its text, for another program.
func checkRendered(text string, offset int, d *document, parseErr error) error {
	var at []int
	if parseErr != nil || d.root != nil && IsOld(kindOf(d.root)) {
		at = helmAction.FindStringIndex(text)
	}
	line := 0
	if at != nil {
		line = strings.Count(text[:at[0]], "\n") + 1
	} else if failed, is := errors.AsType[lineError](parseErr); is {
		// The library may blame the line before or after.
		lines := strings.Split(text, "\n")
		from := min(max(failed.line-offset-2, 0), len(lines))
		if i := slices.IndexFunc(lines[from:min(from+3, len(lines))], anyAction.MatchString); i >= 0 {
			line = from + i + 1
		}
	}
	if line == 0 {
		return nil
	}
	return lineError{offset + line, "this is a template, such as a Helm chart's. Render it first: `helm template . | nodeyard convert -f -`. To change the chart itself, follow " + tableOfFields}
}

const noBreakSpace = "the line has a no-break space, as text from a web page does, which YAML reads as a letter: use a plain space"

// slips are causes that the library's errors do not name.
var slips = []struct {
	pattern *regexp.Regexp
	cause   string
}{
	{regexp.MustCompile(`^[- ]*\t`), "the line is indented with a tab, which YAML does not allow: use spaces"},
	{regexp.MustCompile(`^[- ]*\x{a0}|^[^#]*:\x{a0}`), noBreakSpace},
	{regexp.MustCompile("^```"), "the line is the fence of a block in Markdown: remove it, and the one at the end"},
}

// explain looks for a slip near the line that the library blames. One further up may be harmless, in a block of text.
func explain(text string, offset int, err error) error {
	failed, is := errors.AsType[lineError](err)
	if !is {
		return err
	}
	lines := strings.Split(text, "\n")
	for i := max(failed.line-offset-2, 0); i < min(failed.line-offset+2, len(lines)); i++ {
		for _, slip := range slips {
			if slip.pattern.MatchString(lines[i]) {
				return lineError{offset + i + 1, slip.cause}
			}
		}
	}
	return err
}

// checkSpaces finds the no-break spaces that YAML accepts, and that would hide a field or a kind.
func checkSpaces(root *node) (err error) {
	root.walk("", func(_ string, n *node) {
		for _, e := range n.members() {
			names := e.key
			if e.key == "kind" || e.key == "apiVersion" {
				names = e.value.str()
			}
			if err == nil && (strings.HasPrefix(names, "\u00a0") || strings.HasSuffix(names, "\u00a0") || strings.Contains(names, ":\u00a0")) {
				err = lineError{e.line, noBreakSpace}
			}
		}
	})
	return err
}
