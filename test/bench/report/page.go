package report

import (
	"fmt"
	"strings"
)

// Fill returns a page with each table between its markers, `<!-- table NAME -->` and `<!-- end -->`.
func (r Results) Fill(page string) (string, error) {
	const end = "<!-- end -->"
	for name, table := range r.Tables() {
		start := "<!-- table " + name + " -->\n"
		before, rest, started := strings.Cut(page, start)
		_, after, ended := strings.Cut(rest, end)
		if !started || !ended {
			return "", fmt.Errorf("the page has no place for the table %q: add %q and %q", name, start, end)
		}
		page = before + start + "\n" + table + "\n" + end + after
	}
	return page, nil
}
