package manifest

import (
	"bytes"
	"fmt"
	"io"

	yamlv3 "go.yaml.in/yaml/v3"
)

// Limits bound the memory and time that a file can cost. Each is checked before that cost arises.
type Limits struct {
	MiB int
	// Entries are lines, and the items and members that do not start one.
	Entries int
	Objects int
}

var (
	// Usual limits hold a cluster of 2,000 Machines, as kubectl prints it.
	Usual = Limits{MiB: 32, Entries: 1_000_000, Objects: 20_000}
	// Backup limits are for a file that Nodeyard wrote, and that nobody can be asked to split.
	Backup = Limits{MiB: 96, Entries: 4_000_000, Objects: 100_000}
)

const (
	mostAliasMiB = 4
	// nodeBytes is about what a value takes in memory, apart from its text.
	nodeBytes = 32
	mostDepth = 100

	shorten = "leave out the objects that are not needed, or give them in several files"
)

// ErrAliases is that of YAML that would be far larger in memory than it is as text.
var ErrAliases = fmt.Errorf("its aliases expand to more than %d MiB, which is the limit: write the values out, or use fewer aliases", mostAliasMiB)

// Read stops at the limit, so the source may be endless.
func (l Limits) Read(name string, source io.Reader) (File, error) {
	content, err := io.ReadAll(io.LimitReader(source, int64(l.MiB)<<20+1))
	if err == nil && len(content) > l.MiB<<20 {
		return File{}, fmt.Errorf("%s has more than %d MiB, which is the limit: check that it is the right file, and %s", name, l.MiB, shorten)
	}
	return File{Name: name, Content: content, limits: l}, err
}

// CheckEntries refuses a file's text that would cost too much to parse.
func (l Limits) CheckEntries(name string, text []byte) error {
	if countEntries(text) > l.Entries {
		return fmt.Errorf("%s has more than %d lines and entries, which is the limit: %s", name, l.Entries, shorten)
	}
	return nil
}

// countEntries bounds the values in YAML or JSON without parsing it: each sign starts at most one
// item, or one key with its value.
func countEntries(text []byte) int {
	count := func(sign string) int { return bytes.Count(text, []byte(sign)) }
	entries := max(count("\n"), count("\r"))
	for _, sign := range []string{",", "[", "{", "- ", "? ", "\u0085", "\u2028", "\u2029"} {
		entries += count(sign)
	}
	return entries
}

// CheckAliases is for YAML that another library is about to decode. It refuses a document that is
// malformed, or with ErrAliases one whose aliases stand for too much.
func CheckAliases(document []byte) error { return new(expansion).check(document) }

// expansion adds up what the aliases of a file's documents stand for.
type expansion struct {
	aliased int
	// uniqueKeys also refuses a key that is repeated.
	uniqueKeys bool
	// sizes are those of the anchors that have ended.
	sizes map[*yamlv3.Node]int
}

func (e *expansion) check(document []byte) error {
	// A Node keeps aliases as they are.
	var root yamlv3.Node
	if err := yamlv3.Unmarshal(document, &root); err != nil {
		return err
	}
	e.sizes = map[*yamlv3.Node]int{}
	_, err := e.measure(&root)
	return err
}

func (e *expansion) measure(node *yamlv3.Node) (int, error) {
	if node.Kind == yamlv3.AliasNode {
		size, ended := e.sizes[node.Alias]
		if !ended {
			return 0, fmt.Errorf("line %d: the anchor %s contains itself: remove that alias", node.Line, node.Value)
		}
		if e.aliased += size; e.aliased > mostAliasMiB<<20 {
			return 0, ErrAliases
		}
		return size, nil
	}
	size := nodeBytes + len(node.Value)
	for _, child := range node.Content {
		childSize, err := e.measure(child)
		if err != nil {
			return 0, err
		}
		size += childSize
	}
	if node.Anchor != "" {
		e.sizes[node] = size
	}
	if e.uniqueKeys && node.Kind == yamlv3.MappingNode {
		return size, checkKeys(node)
	}
	return size, nil
}

// checkKeys finds a key that is repeated. Of two outputs that were appended, Kubernetes' reader would
// silently keep the last. Its strict one would refuse a merge key that is overridden, and the
// library's own check compares every key with every other.
func checkKeys(node *yamlv3.Node) error {
	lines := make(map[string]int, len(node.Content)/2)
	for i := 0; i < len(node.Content); i += 2 {
		key := node.Content[i]
		if key.Kind != yamlv3.ScalarNode {
			continue
		}
		if line, repeated := lines[key.Value]; repeated {
			return fmt.Errorf("line %d: mapping key %.100q already defined at line %d\nIf these are several objects, put a line --- between them", key.Line, key.Value, line)
		}
		lines[key.Value] = key.Line
	}
	return nil
}

// deeper reports whether decoded JSON has more levels than given. Paths and indentation cost the
// square of their number.
func deeper(value any, levels int) bool {
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			if levels == 0 || deeper(item, levels-1) {
				return true
			}
		}
	case map[string]any:
		for _, member := range value {
			if levels == 0 || deeper(member, levels-1) {
				return true
			}
		}
	}
	return false
}
