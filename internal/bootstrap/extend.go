package bootstrap

import (
	"bytes"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// extension is what a top-level list gains at either end. Each item is one line of YAML.
type extension struct {
	key           string
	before, after []string
}

func (e extension) items() []string { return slices.Concat(e.before, e.after) }

// edit puts text at an offset. Only a null that becomes a list is ever removed.
type edit struct {
	offset, remove int
	text           string
}

// extend returns the document's text with longer lists.
func (d *document) extend(extensions []extension) ([]byte, error) {
	for _, e := range extensions {
		if len(e.items()) == 0 {
			continue
		}
		edits, err := d.plan(e)
		if err != nil {
			return nil, err
		}
		next, err := parseDocument(d.apply(edits))
		if err != nil || !d.confirm(next, e) || slices.ContainsFunc(edits, d.disturbed) {
			return nil, unsupported("is laid out so that " + e.key + " cannot be extended safely")
		}
		d = next
	}
	return d.text, nil
}

// disturbed says whether jinja could drop, repeat or reindent an edit.
func (d *document) disturbed(e edit) bool {
	return !d.unconditional(e.offset) || d.stripped(e.offset)
}

// plan returns the edits in the order of their offsets.
func (d *document) plan(e extension) ([]edit, error) {
	found := d.find(e.key)
	if len(found) == 0 {
		return []edit{d.newList(e)}, nil
	}
	key, list := d.root.Content[found[0]], d.root.Content[found[0]+1]
	switch {
	case len(found) > 1:
		return nil, unsupported("has " + e.key + " more than once")
	case !d.unconditional(d.offset(key)):
		return nil, unsupported("has " + e.key + " inside a jinja block")
	case list.Anchor != "" || list.Kind == yaml.AliasNode:
		return nil, unsupported("shares " + e.key + " through a YAML anchor")
	case isNull(list) && list.Value == "":
		return []edit{{offset: d.offset(list), text: " " + flowList(e.items())}}, nil
	case isNull(list):
		return []edit{{offset: d.offset(list), remove: len(list.Value), text: flowList(e.items())}}, nil
	case list.Kind != yaml.SequenceNode:
		return nil, unsupported("has " + e.key + " in a form other than a list")
	case isFlow(list):
		return d.extendFlow(list, e)
	}
	var edits []edit
	if len(e.before) > 0 {
		edits = append(edits, d.lines(lineEnd(d.text, d.offset(key)), list.Column, blockItems("- ", e.before)))
	}
	if len(e.after) > 0 {
		edits = append(edits, d.lines(d.above(found[0]+2), list.Column, blockItems("- ", e.after)))
	}
	return edits, nil
}

// newList goes above the first key, where it cannot run into the end of a value.
func (d *document) newList(e extension) edit {
	if isFlow(d.root) {
		return edit{offset: min(d.offset(d.root)+1, len(d.text)), text: e.key + ": " + flowList(e.items()) + ", "}
	}
	return d.lines(d.above(0), max(d.root.Column, 1), append([]string{e.key + ":"}, blockItems("  - ", e.items())...))
}

func (d *document) extendFlow(list *yaml.Node, e extension) ([]edit, error) {
	start := min(d.offset(list), len(d.text)-1)
	if len(list.Content) == 0 {
		return []edit{{offset: start + 1, text: strings.Join(e.items(), ", ")}}, nil
	}
	var edits []edit
	if len(e.before) > 0 {
		edits = append(edits, edit{offset: start + 1, text: strings.Join(e.before, ", ") + ", "})
	}
	if len(e.after) > 0 {
		end, separator := d.flowEnd(start), ", "
		if d.joinsLine(end) {
			// Only rendering tells whether a comma is due.
			return nil, unsupported("ends " + e.key + " with a jinja statement")
		}
		if d.masked[end-1] == ',' {
			separator = " "
		}
		edits = append(edits, edit{offset: end, text: separator + strings.Join(e.after, ", ")})
	}
	return edits, nil
}

// above returns the start of the line with the key at an index of root.Content, or of the jinja
// block that opens just before it. Past the last key, it is the end of the text.
func (d *document) above(index int) int {
	if index >= len(d.root.Content) {
		return len(d.text)
	}
	offset := lineStart(d.text, d.offset(d.root.Content[index]))
	for offset > 0 && !d.unconditional(offset) {
		previous := lineStart(d.text, offset-1)
		if line := bytes.TrimSpace(d.masked[previous:offset]); len(line) > 0 && line[0] != '#' {
			break
		}
		offset = previous
	}
	return offset
}

func blockItems(dash string, items []string) []string {
	lines := make([]string, len(items))
	for i, item := range items {
		lines[i] = dash + item
	}
	return lines
}

// lines inserts whole lines, which end as the document's first line does.
func (d *document) lines(offset, column int, lines []string) edit {
	newline := "\n"
	if bytes.HasSuffix(d.text[:lineEnd(d.text, 0)], []byte("\r\n")) {
		newline = "\r\n"
	}
	var text strings.Builder
	if !bytes.HasSuffix(d.text[:offset], []byte("\n")) {
		text.WriteString(newline)
	}
	if d.unconditional(offset) && d.joinsLine(offset) {
		text.WriteString(newline)
	}
	for _, line := range lines {
		text.WriteString(strings.Repeat(" ", column-1) + line + newline)
	}
	return edit{offset: offset, text: text.String()}
}

func (d *document) apply(edits []edit) []byte {
	text := bytes.Clone(d.text)
	for _, e := range slices.Backward(edits) {
		text = slices.Replace(text, e.offset, min(e.offset+e.remove, len(text)), []byte(e.text)...)
	}
	return text
}
