package convert

import (
	"strings"

	yaml "go.yaml.in/yaml/v3"
)

// peek returns 0 at the end.
func (s *scanner) peek() byte {
	if s.at < len(s.text) {
		return s.text[s.at]
	}
	return 0
}

func isSpace(b byte) bool { return b == ' ' || b == '\t' || b == '\n' }

func (s *scanner) lineStart(at int) int { return strings.LastIndexByte(s.text[:at], '\n') + 1 }

func (s *scanner) lineEnd(at int) int {
	if i := strings.IndexByte(s.text[at:], '\n'); i >= 0 {
		return at + i
	}
	return len(s.text)
}

// skip passes white space and comments.
func (s *scanner) skip() {
	for {
		switch next := s.peek(); {
		case isSpace(next):
			s.at++
		case next == '#':
			s.at = s.lineEnd(s.at)
		default:
			return
		}
	}
}

func (s *scanner) expect(sign string, y *yaml.Node) {
	if strings.HasPrefix(s.text[s.at:], sign) {
		s.at += len(sign)
	} else if s.odd == 0 {
		// Nothing of the layout can be trusted now, and there is no need to look at more of it.
		s.odd, s.text = s.offset+y.Line, s.text[:s.at]
	}
}

// properties passes a node's anchor and tag.
func (s *scanner) properties(y *yaml.Node) string {
	var found []string
	for _, has := range []bool{y.Anchor != "", y.Style&yaml.TaggedStyle != 0} {
		if !has {
			continue
		}
		s.skip()
		start := s.at
		if s.peek() == '&' {
			s.expect("&"+y.Anchor, y)
		} else {
			for s.peek() != 0 && !isSpace(s.peek()) {
				s.at++
			}
		}
		found = append(found, s.text[start:s.at])
	}
	return strings.Join(found, " ")
}

// scalar passes one that stands in an entry at the given column, and returns its text.
func (s *scanner) scalar(y *yaml.Node, column int) string {
	style := y.Style &^ yaml.TaggedStyle
	if style == 0 && y.Value == "" {
		return ""
	}
	s.skip()
	start := s.at
	switch style {
	case yaml.DoubleQuotedStyle:
		s.quoted(`"`, `\`, y)
	case yaml.SingleQuotedStyle:
		s.quoted(`'`, `''`, y)
	case yaml.LiteralStyle, yaml.FoldedStyle:
		s.blockScalar(column)
	default:
		// Only white space differs between a plain scalar's value and its text.
		for part := range strings.FieldsFuncSeq(y.Value, func(r rune) bool { return r == ' ' || r == '\t' || r == '\n' }) {
			for isSpace(s.peek()) {
				s.at++
			}
			s.expect(part, y)
		}
	}
	return s.text[start:s.at]
}

// quoted passes two bytes at each escape.
func (s *scanner) quoted(quote, escape string, y *yaml.Node) {
	for s.expect(quote, y); s.at < len(s.text); s.at++ {
		if strings.HasPrefix(s.text[s.at:], escape) && s.at+1 < len(s.text) {
			s.at++
		} else if s.peek() == quote[0] {
			break
		}
	}
	s.expect(quote, y)
}

// blockScalar stops after the last line that is not blank.
func (s *scanner) blockScalar(column int) {
	header, _, _ := strings.Cut(s.text[s.at:s.lineEnd(s.at)], "#")
	indent := 0
	if i := strings.IndexAny(header, "123456789"); i >= 0 {
		indent = max(column, 0) + int(header[i]-'0')
	}
	s.at = s.lineEnd(s.at)
	for end := s.at; end < len(s.text); {
		line := s.text[end+1 : s.lineEnd(end+1)]
		end += 1 + len(line)
		if indentOf(line) == len(line) {
			continue
		}
		if indent == 0 {
			indent = max(indentOf(line), column+1, 1)
		}
		if indentOf(line) < indent {
			return
		}
		s.at = end
	}
}

func indentOf(line string) int { return len(line) - len(strings.TrimLeft(line, " ")) }
