package convert

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	yaml "go.yaml.in/yaml/v3"
)

// word matches what needs no escapes, in quotes or without.
var word = regexp.MustCompile(`^[a-zA-Z/][a-zA-Z0-9_./-]*$`)

// fitsAnywhere reports whether a scalar's text means the same in brackets and in a block.
func fitsAnywhere(text string) bool {
	if text == "" || strings.Contains(text, "\n") {
		return false
	}
	return text[0] == '"' || text[0] == '\'' || !strings.ContainsAny(text, ",[]{}|>?")
}

func (n *node) isBlock() bool {
	return n.shape != scalar && !n.flow && n.aliasText == "" && len(n.entries) > 0
}

// print returns the text of a document, and proves that it holds the values of the tree.
func (d *document) print() (string, error) {
	settle(d.root, map[*node]bool{})
	p := printer{json: d.root.flow && len(d.root.entries) > 0 && strings.HasPrefix(d.root.entries[0].text, `"`)}
	body := p.inline(d.root, d.root.column, false)
	if d.root.isBlock() {
		body = strings.Join(p.block(d.root, d.column), "\n")
	}
	text := d.head + body + d.tail
	if again, err := parse(text, 0, new(int)); d.odd > 0 || err != nil || again.root == nil || !again.root.equal(d.root) {
		return "", lineError{max(d.odd, d.root.line), "this document cannot be changed without harm to its layout: write it with plain keys and lists, as `kubectl kustomize` prints it"}
	}
	return text, nil
}

// settle marks as edited whatever holds an edit, and has an alias written out if its anchor is gone or now
// differs from it. anchors collects those that will be printed. It reports whether the node is edited.
func settle(n *node, anchors map[*node]bool) bool {
	if n.anchor != nil {
		if n.edited = !anchors[n.anchor] || !n.equal(n.anchor); n.edited {
			n.aliasText = ""
		}
		return n.edited
	}
	for _, e := range n.entries {
		if e.state != retired && e.state != moved && settle(e.value, anchors) {
			e.edited = true
		}
		// A merge key's anchor can change without a change to what was inherited from it.
		n.edited = n.edited || e.edited
	}
	if n.edited {
		writeOutMerge(n, anchors)
	}
	anchors[n] = n.properties != ""
	return n.edited
}

func writeOutMerge(n *node, anchors map[*node]bool) {
	for _, e := range n.entries {
		switch e.state {
		case inherited:
			e.state = present
		case mergeKey:
			e.state = moved
			e.value.walk("", func(_ string, gone *node) { delete(anchors, gone) })
		}
	}
}

// printer copies the text of what is not edited.
type printer struct{ json bool }

// block returns the lines of a collection whose entries start at a column.
func (p printer) block(n *node, column int) (lines []string) {
	for _, e := range n.entries {
		lines = append(lines, shift(e.above, column-e.column)...)
		switch e.state {
		case moved:
			if comment := strings.TrimSpace(e.comment); comment != "" {
				lines = append(lines, spaces(column)+comment)
			}
		case retired:
			for _, line := range p.entry(n, e, column, e.text != "") {
				lines = append(lines, strings.TrimRight(spaces(column)+"# "+line[min(column, indentOf(line)):], " "))
			}
		default:
			lines = append(lines, p.entry(n, e, column, e.text != "" && !e.edited)...)
		}
	}
	return lines
}

func (p printer) entry(parent *node, e *entry, column int, asItWas bool) []string {
	if asItWas {
		return shift(strings.Split(spaces(e.column)+e.text, "\n"), column-e.column)
	}
	head, v := spaces(column)+"-", e.value
	if parent.shape == mapping {
		head = spaces(column) + p.key(e) + ":"
	}
	if !v.isBlock() {
		text := p.inline(v, column, false)
		if text != "" {
			text = p.space(e, column) + text
		}
		first, rest, multiline := strings.Cut(text, "\n")
		if multiline && v.text == "" {
			// A new block scalar has room for a comment only in its header.
			return strings.Split(head+first+e.comment+"\n"+rest, "\n")
		}
		return strings.Split(head+text+e.comment, "\n")
	}
	indent := e.indent
	if indent == usualIndent {
		indent = 2
		if parent.shape == mapping && v.shape == list {
			// Then a mapping that becomes an item keeps its lines.
			indent = 0
		}
	}
	lines := append(remarks(e.space, column+indent), p.block(v, column+indent)...)
	if v.properties != "" {
		head += " " + v.properties
	}
	first := slices.IndexFunc(lines, func(line string) bool { return !isRemark(line) })
	if first < 0 {
		head += " " + brackets(v)
	} else if parent.shape == list && v.properties == "" && e.comment == "" && indent >= 2 {
		lines[first] = head + lines[first][len(head):]
		return lines
	}
	return append([]string{head + e.comment}, lines...)
}

func (p printer) key(e *entry) string {
	if e.keyText != "" {
		return e.keyText
	}
	return p.spell(e.key)
}

func (printer) space(e *entry, column int) string {
	if e.space == "" {
		return " "
	}
	return shiftRest(e.space, column-e.column)
}

// inline returns the text of a value that follows its key, which is at a column.
func (p printer) inline(n *node, column int, inBrackets bool) string {
	var text string
	switch {
	case n.aliasText != "":
		return n.aliasText
	case n.shape == scalar && (n.text == "" || inBrackets && n.text[0] == '|'):
		text = p.newScalar(n, column, inBrackets)
	case n.text != "" && (n.shape == scalar || !n.edited):
		text = shiftRest(n.text, column-n.column)
	case n.text != "":
		text = shiftRest(p.flow(n), column-n.column)
	default:
		text = p.flow(n)
	}
	if n.properties != "" {
		return n.properties + " " + text
	}
	return text
}

func (p printer) newScalar(n *node, column int, inBrackets bool) string {
	text, _ := n.value.(string)
	body, ends := strings.CutSuffix(text, "\n")
	if inBrackets || !ends || body == "" || isSpace(body[0]) || isSpace(body[len(body)-1]) {
		return p.spell(n.value)
	}
	return "|\n" + strings.Join(shift(strings.Split(body, "\n"), column+2), "\n")
}

func (p printer) spell(value any) string {
	if text, is := value.(string); is && !p.json && word.MatchString(text) && scalarValue(&yaml.Node{Kind: yaml.ScalarNode, Value: text}) == text {
		return text
	}
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	// What JSON cannot spell fails the comparison in print.
	_ = encoder.Encode(value)
	return strings.TrimSuffix(text.String(), "\n")
}

// flow returns a collection in brackets, with each entry where it was or like its neighbor.
func (p printer) flow(n *node) string {
	var (
		parts        []string
		pad, between = "", " "
		comments     string
	)
	wasFirst := slices.IndexFunc(n.entries, func(e *entry) bool { return e.text != "" })
	if wasFirst >= 0 {
		pad = n.entries[wasFirst].before
		if at := strings.LastIndexByte(pad, '\n'); at >= 0 {
			pad, between = pad[at:], pad[at:]
		}
	}
	for i, e := range n.entries {
		if !e.counts() {
			comments += commentsIn(e.before + e.after)
			continue
		}
		before := e.before
		if stays := e.text != "" && (i == wasFirst) == (len(parts) == 0); !stays && !strings.Contains(before, "\n") {
			if before = between; len(parts) == 0 {
				before = pad
			}
		}
		parts = append(parts, comments+before+p.flowEntry(n, e)+e.after)
		comments = ""
	}
	signs := brackets(n)
	return signs[:1] + strings.Join(parts, ",") + comments + n.closing + signs[1:]
}

func (p printer) flowEntry(parent *node, e *entry) string {
	if e.text != "" && !e.edited {
		return e.text
	}
	value := p.inline(e.value, e.value.column, true)
	if parent.shape == list {
		return value
	}
	return p.key(e) + ":" + p.space(e, e.column) + value
}

// commentsIn returns white space up to the end of its last comment.
func commentsIn(space string) string {
	if !strings.Contains(space, "#") {
		return ""
	}
	return space[:strings.LastIndexByte(space, '\n')+1]
}

func brackets(n *node) string {
	if n.shape == list {
		return "[]"
	}
	return "{}"
}

// isRemark reports whether a line is blank or a comment.
func isRemark(line string) bool {
	line = strings.TrimLeft(line, " \t")
	return line == "" || line[0] == '#'
}

func spaces(count int) string { return strings.Repeat(" ", count) }

// shift moves lines to the right, or to the left as far as each can go.
func shift(lines []string, by int) []string {
	shifted := make([]string, len(lines))
	for i, line := range lines {
		if by > 0 && line != "" {
			shifted[i] = spaces(by) + line
		} else {
			shifted[i] = line[min(max(-by, 0), indentOf(line)):]
		}
	}
	return shifted
}

// shiftRest moves all lines but the first.
func shiftRest(text string, by int) string {
	lines := strings.Split(text, "\n")
	return strings.Join(append(lines[:1], shift(lines[1:], by)...), "\n")
}
