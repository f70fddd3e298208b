package bootstrap

import (
	"bytes"
	"regexp"
	"slices"
	"strings"
)

// filler stands in for jinja within a line. It means nothing to YAML.
const filler = '^'

// A tag ends at the first closing mark outside a string.
const tagBody = `(?:"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|[^"'])*?`

var (
	tagStart      = regexp.MustCompile(`\{[{%#]`)
	wholeTag      = regexp.MustCompile(`(?s)\A(?:\{\{` + tagBody + `\}\}|\{%` + tagBody + `%\}|\{#.*?#\})`)
	endRaw        = regexp.MustCompile(`\{%[-+]?\s*endraw\s*[-+]?%\}`)
	statementName = regexp.MustCompile(`\A\{%[-+]?\s*(\w+)`)
	// With an equals sign, set is complete in itself.
	assignment = regexp.MustCompile(`\A\{%[-+]?\s*set\s[^|=]*=`)
	blockNames = []string{"if", "for", "macro", "call", "filter", "block", "with", "autoescape", "set"}
)

// tag is a jinja expression, statement or comment.
type tag struct {
	start, end int
	// depth counts the blocks, such as if and for, that are open after the tag.
	depth int
}

// template is a text and its jinja tags, of which a plain cloud-config has none.
type template struct {
	text []byte
	tags []tag
}

func parseTemplate(text []byte) (template, error) {
	t := template{text: text}
	depth, next := 0, tagStart
	for offset := 0; depth >= 0; {
		found := next.FindIndex(text[offset:])
		if found == nil {
			if depth == 0 && next == tagStart {
				return t, nil
			}
			break
		}
		start := offset + found[0]
		source := wholeTag.Find(text[start:])
		if source == nil {
			break
		}
		var name string
		if match := statementName.FindSubmatch(source); match != nil {
			name = string(match[1])
		}
		next = tagStart
		// A raw block adds no depth: additions read the same inside it.
		switch {
		case name == "raw":
			next = endRaw
		case slices.Contains(blockNames, name) && !assignment.Match(source):
			depth++
		case strings.HasPrefix(name, "end") && name != "endraw":
			depth--
		}
		offset = start + len(source)
		t.tags = append(t.tags, tag{start: start, end: offset, depth: depth})
	}
	return template{}, unsupported("has a jinja tag or block that is not closed or not opened")
}

// masked returns the text with every tag covered, so that a YAML parser can read it. All offsets
// stay as they are, and all branches of an if are there at once.
func (t template) masked() []byte {
	masked := bytes.Clone(t.text)
	for _, tag := range t.tags {
		before, after := bytes.TrimRight(t.text[:tag.start], " \t"), bytes.TrimLeft(t.text[tag.end:], " \t\r")
		alone := bytes.HasSuffix(before, []byte("\n")) && (len(after) == 0 || after[0] == '\n')
		// Empty lines suit every place, whereas a comment would end a block scalar.
		start, end, cover := len(before), len(t.text)-len(after), byte('\n')
		if t.isExpression(tag) || !alone {
			start, end, cover = tag.start, tag.end, filler
		}
		for i := start; i < end; i++ {
			masked[i] = cover
		}
	}
	return masked
}

func (t template) isExpression(tag tag) bool { return t.text[tag.start+1] == '{' }

// around returns the last tag that starts before offset and the one after it, or nil.
func (t template) around(offset int) (previous, next *tag) {
	i, _ := slices.BinarySearchFunc(t.tags, offset, func(tag tag, offset int) int { return tag.start - offset })
	if i > 0 {
		previous = &t.tags[i-1]
	}
	if i < len(t.tags) {
		next = &t.tags[i]
	}
	return previous, next
}

// unconditional says whether the text at offset is rendered exactly once.
func (t template) unconditional(offset int) bool {
	previous, _ := t.around(offset)
	return previous == nil || previous.depth == 0 && previous.end <= offset
}

// stripped says whether a tag with a minus sign removes the white space at offset.
func (t template) stripped(offset int) bool {
	previous, next := t.around(offset)
	return previous != nil && t.text[previous.end-3] == '-' && isBlank(t.text[min(previous.end, offset):offset]) ||
		next != nil && t.text[next.start+2] == '-' && isBlank(t.text[offset:next.start])
}

// joinsLine says whether the line break before offset is lost, as cloud-init has jinja drop the
// one after a statement or comment.
func (t template) joinsLine(offset int) bool {
	previous, _ := t.around(offset)
	return previous != nil && !t.isExpression(*previous) &&
		slices.Contains([]string{"", "\n", "\r\n"}, string(t.text[previous.end:offset]))
}

func isBlank(text []byte) bool { return len(bytes.TrimSpace(text)) == 0 }

func lineStart(text []byte, offset int) int { return bytes.LastIndexByte(text[:offset], '\n') + 1 }

// lineEnd returns the offset after the line's break.
func lineEnd(text []byte, offset int) int {
	if i := bytes.IndexByte(text[offset:], '\n'); i >= 0 {
		return offset + i + 1
	}
	return len(text)
}
