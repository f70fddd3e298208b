package bootstrap

import (
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// confirm says whether next means what d means, but for the extension. YAML has more layouts than
// the edits foresee, and this turns each of those into an error.
func (d *document) confirm(next *document, e extension) bool {
	added, err := parseMapping([]byte(e.key + ": " + flowList(e.items())))
	if err != nil {
		return false
	}
	want, list := slices.Clone(d.root.Content), added.Content[1]
	if found := d.find(e.key); len(found) == 0 {
		want = slices.Concat(added.Content, want)
	} else {
		list.Content = slices.Insert(list.Content, len(e.before), want[found[0]+1].Content...)
		want[found[0]+1] = list
	}
	// A command that ended the text without a line break may gain one. The shell does not mind.
	if found := next.find(keyCommands); e.key == keyCommands && len(found) == 1 {
		last := len(list.Content) - len(e.after) - 1
		if got := next.root.Content[found[0]+1].Content; last >= 0 && last < len(got) && strings.TrimSuffix(got[last].Value, "\n") == list.Content[last].Value {
			relaxed := *list.Content[last]
			relaxed.Value = got[last].Value
			list.Content[last] = &relaxed
		}
	}
	return slices.EqualFunc(want, next.root.Content, sameNode)
}

func sameNode(a, b *yaml.Node) bool {
	return a.Kind == b.Kind && a.Tag == b.Tag && a.Value == b.Value && a.Anchor == b.Anchor &&
		slices.EqualFunc(a.Content, b.Content, sameNode)
}
