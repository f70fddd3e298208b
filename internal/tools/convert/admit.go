package convert

import (
	"context"
	"fmt"
	"maps"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	validation "k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/nodeyard/nodeyard/internal/tools/crds"
)

// schemas are Nodeyard's, by kind.
var schemas = sync.OnceValues(func() (map[string]*crds.Schema, error) {
	shipped, err := crds.Shipped("*_proxmox*")
	if err != nil {
		return nil, err
	}
	byKind := map[string]*crds.Schema{}
	for _, crd := range shipped {
		if byKind[crd.Spec.Names.Kind], err = crds.SchemaOf(crd); err != nil {
			return nil, err
		}
	}
	return byKind, nil
})

// admit reports the values of a converted object that Nodeyard's CRD refuses. Its limits are tighter than IONOS's.
func (c *converter) admit(object *node) error {
	byKind, err := schemas()
	if err != nil || !object.get("spec").is(mapping) {
		return err
	}
	c.name = describe(object)
	p := places{lines: map[string]int{}, open: map[string]bool{}}
	candidate := &unstructured.Unstructured{Object: map[string]any{"spec": p.known(object.get("spec"), "spec", object.line)}}
	if err := crds.CheckSize(candidate); err != nil {
		c.report(Refused, object.line, "Its "+err.Error(), "shorten its lists")
		return nil //nolint:nilerr // It is a finding about the file.
	}
	schema := byKind[object.str("kind")]
	// Unknown fields have been reported.
	schema.Prune(candidate)
	for _, problem := range schema.Admit(context.Background(), candidate) {
		// A patch or a variable may supply what is missing.
		if line, written := p.lines[problem.Field]; written && problem.Type != validation.ErrorTypeRequired && !p.open[problem.Field] {
			c.report(Refused, line, fmt.Sprintf("Nodeyard refuses %s: %s", problem.Field, problem.ErrorBody()), "correct the value")
		}
	}
	return nil
}

// places knows the line of each path, and which paths have a variable below them.
type places struct {
	lines map[string]int
	open  map[string]bool
}

// known returns a value without its variables.
func (p places) known(n *node, path string, line int) any {
	p.lines[path] = line
	if n.shape == scalar {
		if p.open[path] = n.isVariable(); p.open[path] {
			return nil
		}
		return n.value
	}
	members, items := map[string]any{}, []any{}
	for i, e := range n.members() {
		below := path + "." + e.key
		if n.shape == list {
			below = fmt.Sprintf("%s[%d]", path, i)
		}
		at := e.line
		if at == 0 {
			at = line
		}
		value := p.known(e.value, below, at)
		members[e.key], items = value, append(items, value)
		p.open[path] = p.open[path] || p.open[below]
	}
	if n.shape == list {
		return items
	}
	maps.DeleteFunc(members, func(key string, value any) bool { return value == nil || strings.Contains(key, maskPrefix) })
	return members
}
