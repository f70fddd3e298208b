package convert

import (
	"maps"
	"reflect"
	"slices"
)

type shape int

const (
	scalar shape = iota
	mapping
	list
)

// node is a value together with the text that it was read from. YAML's libraries keep neither blank
// lines nor indentation, and a conversion is reviewed as a diff.
type node struct {
	shape   shape
	value   any
	entries []*entry
	line    int

	// text is the source, without the anchor and the tag, which are in properties. A new node has none.
	text, properties string
	// column is that of the entry in which the text stood.
	column int
	// flow is set for a collection in brackets. closing is what stood before the last one.
	flow    bool
	closing string
	// An alias is a copy of its anchor's node, so that each can be converted for the place that it is in.
	anchor    *node
	aliasText string
	edited    bool
}

// entry is a mapping's member, or a list's item.
type entry struct {
	key   string
	value *node
	line  int

	// text runs from the key or the dash to the end of the value, and in a block to the end of that line.
	text, keyText string
	// In a block, above holds the comments and blank lines before the entry, and comment the end of its first
	// line. indent is how far the value's entries stand to the right of column.
	above          []string
	comment        string
	column, indent int
	// In brackets, before and after lie between the entry and its commas.
	before, after string
	// space lies before a value that starts on the key's line.
	space string

	state  state
	edited bool
}

type state int

const (
	present state = iota
	// inherited is a copy of what a merge key brings in.
	inherited
	mergeKey
	// retired is printed as a comment, where the syntax has room for one.
	retired
	// moved has left only its comments behind.
	moved
)

// usualIndent has the printer choose.
const usualIndent = -1

func newEntry(key string, value *node) *entry {
	return &entry{key: key, value: value, line: value.line, indent: usualIndent}
}

func newScalar(value any) *node { return &node{value: value} }

func newMapping(entries ...*entry) *node { return &node{shape: mapping, entries: entries} }

func newList(items ...*node) *node {
	n := &node{shape: list}
	for _, item := range items {
		n.entries = append(n.entries, newEntry("", item))
	}
	return n
}

// fromValue is for decoded JSON.
func fromValue(value any) *node {
	switch value := value.(type) {
	case map[string]any:
		n := newMapping()
		for _, key := range slices.Sorted(maps.Keys(value)) {
			n.entries = append(n.entries, newEntry(key, fromValue(value[key])))
		}
		return n
	case []any:
		n := newList()
		for _, item := range value {
			n.entries = append(n.entries, newEntry("", fromValue(item)))
		}
		return n
	default:
		return newScalar(value)
	}
}

func (n *node) decoded() any {
	switch n.shape {
	case mapping:
		members := map[string]any{}
		for _, e := range n.members() {
			members[e.key] = e.value.decoded()
		}
		return members
	case list:
		items := []any{}
		for _, e := range n.members() {
			items = append(items, e.value.decoded())
		}
		return items
	default:
		return n.value
	}
}

func (n *node) equal(other *node) bool { return reflect.DeepEqual(n.decoded(), other.decoded()) }

// clone copies the values and their lines, and of the layout only how a scalar is spelt.
func (n *node) clone() *node {
	copied := &node{shape: n.shape, value: n.value, line: n.line}
	if n.shape == scalar && fitsAnywhere(n.text) {
		copied.text = n.text
	}
	for _, e := range n.members() {
		member := newEntry(e.key, e.value.clone())
		member.line = e.line
		copied.entries = append(copied.entries, member)
	}
	return copied
}

func (e *entry) counts() bool { return e.state == present || e.state == inherited }

// members returns the entries that are part of the value. Like all that only read, it accepts a nil node.
func (n *node) members() []*entry {
	if n == nil {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(n.entries), func(e *entry) bool { return !e.counts() })
}

func (n *node) is(s shape) bool { return n != nil && n.shape == s }

func (n *node) isNull() bool { return n == nil || n.shape == scalar && n.value == nil }

func (n *node) entry(key string) *entry {
	if n.is(mapping) {
		for _, e := range n.entries {
			if e.key == key && e.counts() {
				return e
			}
		}
	}
	return nil
}

func (n *node) get(path ...string) *node {
	for _, key := range path {
		e := n.entry(key)
		if e == nil {
			return nil
		}
		n = e.value
	}
	return n
}

func (n *node) str(path ...string) string {
	var text string
	if n = n.get(path...); n != nil {
		text, _ = n.value.(string)
	}
	return text
}

// walk visits a node and all below it, with the key that each stands under.
func (n *node) walk(key string, visit func(key string, n *node)) {
	if n == nil {
		return
	}
	visit(key, n)
	for _, e := range n.members() {
		e.value.walk(e.key, visit)
	}
}

// setString keeps the quotes of the former value.
func (n *node) setString(value string) {
	quote := ""
	if n.text != "" && (n.text[0] == '"' || n.text[0] == '\'') && word.MatchString(value) {
		quote = n.text[:1]
	}
	n.value, n.text, n.edited = value, "", true
	if quote != "" {
		n.text = quote + value + quote
	}
}

func (n *node) insert(at int, e *entry) {
	n.entries, n.edited = slices.Insert(n.entries, at, e), true
}

func (n *node) insertAfter(other, e *entry) { n.insert(slices.Index(n.entries, other)+1, e) }

// set replaces a mapping's member, or adds it at the end.
func (n *node) set(key string, value *node) {
	if e := n.entry(key); e != nil {
		e.become(key, value)
	} else {
		n.insert(len(n.entries), newEntry(key, value))
	}
}

func (e *entry) become(key string, value *node) {
	if key != e.key {
		e.key, e.keyText = key, ""
	}
	if value != e.value {
		e.value, e.indent = value, usualIndent
	}
	e.edited = true
}

func (e *entry) retire() { e.state, e.edited = retired, true }

// asItem moves the value of a mapping's member into a new item, with its comments.
func (e *entry) asItem() *entry {
	item := newEntry("", e.value)
	item.above, item.comment, item.column = slices.Concat(e.above, remarks(e.space, e.column)), e.comment, e.column
	e.above, e.comment, e.state, e.edited = nil, "", moved, true
	return item
}
