package convert

import (
	"errors"
	"fmt"
	"io"
	"math"
	"strings"

	yaml "go.yaml.in/yaml/v3"

	"github.com/nodeyard/nodeyard/internal/tools/manifest"
)

const (
	mostDepth = 100
	// mostCopies bounds the values that all aliases of a file stand for.
	mostCopies = 200_000
)

// lineError is a fault of the input.
type lineError struct {
	line int
	text string
}

func (e lineError) Error() string { return fmt.Sprintf("line %d: %s", e.line, e.text) }

// document is one of YAML's, with line feeds for line endings.
type document struct {
	// root is nil if there are only comments.
	root       *node
	head, tail string
	column     int
	// odd is the first line whose layout the scanner did not follow, if there is one.
	odd int
}

// scanner follows the library's tree through the text, to learn where each value starts and ends.
type scanner struct {
	text    string
	at      int
	offset  int
	odd     int
	depth   int
	anchors map[*yaml.Node]*node
	copies  *int
}

// parse reads a document that has offset lines before it. It adds the values that aliases stand for to copies.
func parse(text string, offset int, copies *int) (*document, error) {
	var root, second yaml.Node
	decoder := yaml.NewDecoder(strings.NewReader(text))
	if err := decoder.Decode(&root); errors.Is(err, io.EOF) {
		return &document{head: text}, nil
	} else if err != nil {
		return nil, syntaxError(err, offset)
	}
	if err := decoder.Decode(&second); err == nil {
		return nil, lineError{offset + second.Line, "another document starts here: put a line --- before it"}
	} else if !errors.Is(err, io.EOF) {
		return nil, syntaxError(err, offset)
	}
	s := &scanner{text: text, offset: offset, anchors: map[*yaml.Node]*node{}, copies: copies}
	if startsDocument(text) {
		s.at = len("---")
	}
	s.skip()
	start := s.at
	n, err := s.node(root.Content[0], -1)
	if err != nil {
		return nil, err
	}
	d := &document{root: n, head: text[:start], tail: text[s.at:], odd: s.odd}
	if n.isBlock() {
		d.head, d.column = text[:s.lineStart(start)], n.entries[0].column
		if n.properties != "" {
			d.head = text[:start] + n.properties + "\n"
		}
	}
	return d, nil
}

func syntaxError(err error, offset int) error {
	text, line := strings.TrimPrefix(err.Error(), "yaml: "), 1
	if _, scanErr := fmt.Sscanf(text, "line %d:", &line); scanErr == nil {
		_, text, _ = strings.Cut(text, ": ")
	}
	return lineError{offset + line, "this is not valid YAML (" + text + "): correct this line, or one near it"}
}

func (s *scanner) node(y *yaml.Node, column int) (*node, error) {
	n := &node{line: s.offset + y.Line, column: column}
	if s.depth++; s.depth > mostDepth {
		return nil, lineError{n.line, fmt.Sprintf("the document has more than %d levels, which is the limit: correct its brackets and indentation", mostDepth)}
	}
	defer func() { s.depth-- }()
	if y.Kind == yaml.AliasNode {
		return s.alias(y)
	}
	n.properties = s.properties(y)
	if y.Kind == yaml.ScalarNode {
		n.value, n.text = scalarValue(y), s.scalar(y, column)
	} else if err := s.collection(n, y); err != nil {
		return nil, err
	}
	if y.Anchor != "" {
		s.anchors[y] = n
	}
	return n, nil
}

func (s *scanner) alias(y *yaml.Node) (*node, error) {
	anchor := s.anchors[y.Alias]
	if anchor == nil {
		return nil, lineError{s.offset + y.Line, "the anchor " + y.Value + " contains itself: remove that alias"}
	}
	n := anchor.clone()
	// A long text counts as many values.
	n.walk("", func(key string, copied *node) { *s.copies += 1 + (len(key)+len(copied.str()))/32 })
	if *s.copies > mostCopies {
		return nil, lineError{s.offset + y.Line, manifest.ErrAliases.Error()}
	}
	n.anchor, n.aliasText = anchor, "*"+y.Value
	s.skip()
	s.expect(n.aliasText, y)
	return n, nil
}

// scalarValue reads a scalar as Kubernetes does, whose YAML has more words for true and false.
func scalarValue(y *yaml.Node) any {
	if y.Style == 0 {
		switch y.Value {
		case "y", "Y", "yes", "Yes", "YES", "on", "On", "ON":
			return true
		case "n", "N", "no", "No", "NO", "off", "Off", "OFF":
			return false
		}
	}
	var value any
	if y.ShortTag() == "!!str" || y.Decode(&value) != nil {
		return y.Value
	}
	switch value := value.(type) {
	case nil, bool:
		return value
	case int:
		return int64(value)
	case float64:
		if !math.IsNaN(value) {
			return value
		}
	}
	return y.Value
}

func (s *scanner) collection(n *node, y *yaml.Node) error {
	n.shape, n.flow = list, y.Style&yaml.FlowStyle != 0
	step, brackets := 1, "[]"
	if y.Kind == yaml.MappingNode {
		n.shape, step, brackets = mapping, 2, "{}"
	}
	start := s.at
	if n.flow {
		s.skip()
		start = s.at
		s.expect(brackets[:1], y)
	}
	for i := 0; i < len(y.Content); i += step {
		e, err := s.entry(n, y.Content[i:i+step])
		if err != nil {
			return err
		}
		n.entries = append(n.entries, e)
	}
	if n.flow {
		closing := s.at
		s.skip()
		n.closing = s.text[closing:s.at]
		s.expect(brackets[1:], y)
		n.text = s.text[start:s.at]
	}
	return resolveKeys(n)
}

// entry reads an item, or a key and its value.
func (s *scanner) entry(parent *node, content []*yaml.Node) (*entry, error) {
	e := &entry{line: s.offset + content[0].Line, column: parent.column, indent: usualIndent}
	from := s.at
	s.skip()
	start := s.at
	if parent.flow {
		e.before = s.text[from:start]
	} else {
		e.column, e.above = start-s.lineStart(start), wholeLines(s.text[from:start])
	}
	if err := s.key(e, parent, content); err != nil {
		return nil, err
	}
	afterKey := s.at
	var err error
	if e.value, err = s.node(content[len(content)-1], e.column); err != nil {
		return nil, err
	}
	if parent.flow {
		e.text, e.space = s.text[start:s.at], s.spaceAt(afterKey)
		s.comma(e)
	} else {
		s.endLine(e, afterKey)
		e.text = s.text[start:s.at]
	}
	return e, nil
}

func (s *scanner) key(e *entry, parent *node, content []*yaml.Node) error {
	y, start := content[0], s.at
	if parent.shape == list {
		if !parent.flow {
			s.expect("-", y)
		}
		return nil
	}
	key, err := s.node(y, e.column)
	if err != nil {
		return err
	}
	if key.shape != scalar {
		return lineError{e.line, "a key is not text: put quotes around a value that starts with a brace"}
	}
	e.key, e.keyText = y.Value, s.text[start:s.at]
	if y.ShortTag() == "!!merge" {
		e.state = mergeKey
	}
	end := s.at
	if s.skip(); parent.flow && s.peek() != ':' {
		s.at = end
	} else {
		s.expect(":", y)
	}
	return nil
}

// comma leaves what follows the last entry to the closing bracket.
func (s *scanner) comma(e *entry) {
	end := s.at
	if s.skip(); s.peek() == ',' {
		e.after = s.text[end:s.at]
		s.at++
	} else {
		s.at = end
	}
}

// endLine finds the comment of a block's entry, and moves to the end of the entry's last line.
func (s *scanner) endLine(e *entry, afterKey int) {
	if e.value.isBlock() {
		e.indent = e.value.entries[0].column - e.column
		if rest := strings.Replace(s.text[afterKey:s.lineEnd(afterKey)], " "+e.value.properties, " ", 1); strings.HasPrefix(strings.TrimSpace(rest), "#") {
			e.comment = rest
		}
		return
	}
	end := s.lineEnd(s.at)
	e.space, e.comment, s.at = s.spaceAt(afterKey), s.text[s.at:end], end
}

// spaceAt returns what lies before a value, if that is on the same line or holds a comment.
func (s *scanner) spaceAt(from int) string {
	end := s.at
	s.at = from
	s.skip()
	space := s.text[from:min(s.at, end)]
	s.at = end
	return space
}

// wholeLines returns those that lie within a text, without the parts of lines at its ends.
func wholeLines(text string) []string {
	lines := strings.Split(text, "\n")
	return lines[1:max(1, len(lines)-1)]
}

// resolveKeys refuses a key that is repeated, and adds what merge keys bring in.
func resolveKeys(n *node) error {
	if n.shape != mapping {
		return nil
	}
	lines := map[string]int{}
	for _, e := range n.entries {
		if line, repeated := lines[e.key]; repeated {
			return lineError{e.line, fmt.Sprintf("the key %.100q is already on line %d: remove one, or put a line --- between two objects", e.key, line)}
		}
		lines[e.key] = e.line
	}
	var entries []*entry
	for _, e := range n.entries {
		entries = append(entries, e)
		for _, member := range mergedBy(e) {
			if _, own := lines[member.key]; !own {
				member.state, lines[member.key] = inherited, member.line
				entries = append(entries, member)
			}
		}
	}
	n.entries = entries
	return nil
}

func mergedBy(e *entry) (members []*entry) {
	if e.state != mergeKey {
		return nil
	}
	merged := e.value.clone()
	if merged.is(mapping) {
		return merged.entries
	}
	for _, item := range merged.entries {
		members = append(members, item.value.entries...)
	}
	return members
}
