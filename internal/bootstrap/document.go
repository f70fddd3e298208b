package bootstrap

import (
	"bytes"
	"errors"
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
)

// document is a cloud-config, parsed only to learn where things are. Writing the tree out again
// would rewrap and requote the jinja in it.
type document struct {
	template
	masked []byte
	root   *yaml.Node
}

func parseDocument(data []byte) (*document, error) {
	doc := &document{template: template{text: data}}
	var err error
	switch kind := detect(data); kind {
	case formatCloudConfig:
	case formatJinja:
		if doc.template, err = parseTemplate(data); err != nil {
			return nil, err
		}
	default:
		return nil, unsupported("is " + string(kind))
	}
	doc.masked = doc.template.masked()
	if !cloudConfigHeader.Match(doc.masked[len(jinjaHeader.Find(data)):]) {
		return nil, unsupported("is a jinja template for something other than a cloud-config")
	}
	if doc.root, err = parseMapping(doc.masked); err != nil {
		return nil, err
	}
	for i := 0; i < len(doc.root.Content); i += 2 {
		if key := doc.root.Content[i]; key.Kind != yaml.ScalarNode || key.Value == "<<" || strings.ContainsRune(key.Value, filler) {
			return nil, unsupported("has a top-level key that comes from jinja, an alias or a merge")
		}
	}
	return doc, nil
}

// parseMapping drops the parser's errors, which can quote the text.
func parseMapping(text []byte) (*yaml.Node, error) {
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	var first yaml.Node
	err := decoder.Decode(&first)
	switch {
	case errors.Is(err, io.EOF):
		return &yaml.Node{Kind: yaml.MappingNode}, nil
	case err != nil:
		return nil, unsupported("is not valid YAML, or is valid only after its jinja is rendered")
	case !errors.Is(decoder.Decode(new(yaml.Node)), io.EOF):
		return nil, unsupported("is not a single YAML document")
	case isNull(first.Content[0]):
		return &yaml.Node{Kind: yaml.MappingNode}, nil
	case first.Content[0].Kind != yaml.MappingNode:
		return nil, unsupported("is not a YAML mapping")
	}
	return first.Content[0], nil
}

func isNull(node *yaml.Node) bool { return node.Kind == yaml.ScalarNode && node.Tag == "!!null" }

func isFlow(node *yaml.Node) bool { return node.Style&yaml.FlowStyle != 0 }

// find returns the indexes of a top-level key in root.Content. A value follows its key.
func (d *document) find(key string) []int {
	var indexes []int
	for i := 0; i < len(d.root.Content); i += 2 {
		if d.root.Content[i].Value == key {
			indexes = append(indexes, i)
		}
	}
	return indexes
}

// identifiers returns what the entries of a top-level list are called: the entry itself if it is
// text, else the value of its field.
func (d *document) identifiers(key, field string) []string {
	var found []string
	seen := map[*yaml.Node]bool{nil: true}
	var visit func(*yaml.Node)
	visit = func(node *yaml.Node) {
		if seen[node] {
			return
		}
		seen[node] = true
		visit(node.Alias)
		if node.Kind == yaml.ScalarNode {
			found = append(found, node.Value)
		}
		for i, child := range node.Content {
			if node.Kind == yaml.SequenceNode || i%2 == 1 && slices.Contains([]string{field, "<<"}, node.Content[i-1].Value) {
				visit(child)
			}
		}
	}
	for _, i := range d.find(key) {
		visit(d.root.Content[i+1])
	}
	return found
}

// offset returns where a node starts. The parser counts characters, and knows more line breaks
// than LF.
func (d *document) offset(node *yaml.Node) int {
	offset := 0
	for line, column := 1, 1; offset < len(d.masked) && (line < node.Line || column < node.Column); {
		r, size := utf8.DecodeRune(d.masked[offset:])
		if bytes.HasPrefix(d.masked[offset:], []byte("\r\n")) {
			size = 2
		}
		offset += size
		column++
		if strings.ContainsRune("\n\r\u0085\u2028\u2029", r) {
			line, column = line+1, 1
		}
	}
	return offset
}

// flowEnd returns the offset after the last token within the flow list that opens at start.
func (d *document) flowEnd(start int) int {
	text, end, depth := d.masked, start+1, 0
	for i := end; i < len(text); i++ {
		switch c := text[i]; {
		case isBlank(text[i : i+1]):
			continue
		case c == '#' && isBlank(text[i-1:i]):
			i = lineEnd(text, i) - 1
			continue
		case (c == '"' || c == '\'') && strings.IndexByte("[{,:", text[end-1]) >= 0:
			i = closingQuote(text, i)
		case c == '[' || c == '{':
			depth++
		case c == ']' && depth == 0:
			return end
		case c == ']' || c == '}':
			depth--
		}
		end = i + 1
	}
	return end
}

func closingQuote(text []byte, start int) int {
	for i := start + 1; i < len(text); i++ {
		switch {
		case text[start] == '"' && text[i] == '\\', text[start] == '\'' && bytes.HasPrefix(text[i:], []byte("''")):
			i++
		case text[i] == text[start]:
			return i
		}
	}
	return len(text) - 1
}
