package cloud

import (
	"regexp"
	"slices"
	"strings"
)

// gcpFilter is a list filter with regular expressions: one comparison, or several in parentheses
// that must all hold. The other syntax, that of AIP-160, is not simulated.
type gcpFilter []gcpComparison

type gcpComparison struct {
	field   string
	equal   bool
	pattern *regexp.Regexp
}

var (
	loneComparison = regexp.MustCompile(`^(\w+) +(eq|ne) +('[^']*'|"[^"]*"|[^'"]+)$`)
	// A literal with no quotes may hold one level of groups.
	nextComparison = regexp.MustCompile(`^\( *(\w+) +(eq|ne) +('[^']*'|"[^"]*"|(?:[^'"()]|\([^()]*\))+?) *\) *`)
)

func readGCPFilter(text string) (filter gcpFilter, valid bool) {
	text = strings.TrimSpace(text)
	syntax := loneComparison
	if strings.HasPrefix(text, "(") {
		syntax = nextComparison
	}
	for text != "" {
		m := syntax.FindStringSubmatch(text)
		if m == nil {
			return nil, false
		}
		text = text[len(m[0]):]
		field, literal := m[1], m[3]
		if literal[0] == '\'' || literal[0] == '"' {
			literal = literal[1 : len(literal)-1]
		}
		pattern, err := regexp.Compile(literal)
		if _, known := (GCPZone{}).view("")[field]; !known || err != nil {
			return nil, false
		}
		pattern.Longest()
		filter = append(filter, gcpComparison{field: field, equal: m[2] == "eq", pattern: pattern})
	}
	return filter, true
}

func (f gcpFilter) matches(zone gcpZoneView) bool {
	return !slices.ContainsFunc(f, func(c gcpComparison) bool {
		value := zone[c.field]
		whole := slices.Equal(c.pattern.FindStringIndex(value), []int{0, len(value)})
		return whole != c.equal
	})
}
