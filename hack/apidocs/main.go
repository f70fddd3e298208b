// Command apidocs prints the manual's API reference, from the CRDs that are embedded in the module.
package main

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/nodeyard/nodeyard/internal/tools/crds"
)

type schema = apiextensionsv1.JSONSchemaProps

const head = `# API reference

<!-- Generated from config/crd by ` + "`make generate`. Edit the comments under api/. -->" + `

Every field of every kind. ` + "`kubectl explain KIND --recursive`" + ` shows the same. Required fields are in bold, and a part that
several kinds share is listed once. A kind's older API versions have the same fields.

`

func main() {
	all, err := crds.Shipped("*")
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	var links []string
	for _, crd := range all {
		links = append(links, link(crd.Spec.Names.Kind, crd.Spec.Names.Kind))
	}
	fmt.Print(head + strings.Join(links, ", ") + "\n")
	p := page{firstUse: map[string]string{}}
	for _, crd := range all {
		p.printKind(crd)
	}
}

func link(text, kind string) string { return fmt.Sprintf("[%s](#%s)", text, strings.ToLower(kind)) }

type page struct {
	kind string
	// firstUse has a link to where each set of fields was listed.
	firstUse map[string]string
}

func (p *page) printKind(crd *crds.CRD) {
	p.kind = crd.Spec.Names.Kind
	root := crds.Storage(crd).Schema.OpenAPIV3Schema
	var versions []string
	for _, v := range crd.Spec.Versions {
		versions = append(versions, "`"+v.Name+"`")
	}
	fmt.Printf("\n## %s\n\n%s\n\nIn `%s`, as %s\n\n| Field | Type | Meaning |\n|---|---|---|\n",
		p.kind, cell(root.Description), crd.Spec.Group, strings.TrimSpace(strings.Join(versions, " and ")+". "+rules(*root)))
	for _, name := range []string{"spec", "status"} {
		if part, has := root.Properties[name]; has {
			p.printField(name, part, slices.Contains(root.Required, name))
		}
	}
}

func (p *page) printField(path string, s schema, required bool) {
	inner, innerPath := s, path
	if s.Items != nil {
		inner, innerPath = *s.Items.Schema, path+"[]"
	}
	// Other projects' types go on about their history.
	summary, _, _ := strings.Cut(s.Description, "\n\n")
	notes := []string{cell(summary), limits(s), rules(s)}
	if s.Items != nil {
		notes = append(notes, limits(inner), rules(inner))
	}
	identity, _ := json.Marshal(inner.Properties) // It was read from JSON.
	earlier := p.firstUse[string(identity)]
	if len(inner.Properties) > 1 && earlier == "" {
		p.firstUse[string(identity)] = link(p.kind+"'s `"+path+"`", p.kind)
	} else if earlier != "" {
		notes = append(notes, "Its fields are those of "+earlier+".")
	}
	name := "`" + path + "`"
	if required {
		name = "**" + name + "**"
	}
	fmt.Printf("| %s | %s | %s |\n", name, typeOf(s), strings.Join(strings.Fields(strings.Join(notes, " ")), " "))
	if earlier == "" {
		for _, field := range slices.Sorted(maps.Keys(inner.Properties)) {
			p.printField(innerPath+"."+field, inner.Properties[field], slices.Contains(inner.Required, field))
		}
	}
}

func typeOf(s schema) string {
	switch {
	case s.Items != nil:
		return "list of " + typeOf(*s.Items.Schema)
	case s.AdditionalProperties != nil && s.AdditionalProperties.Schema != nil:
		return "map of " + typeOf(*s.AdditionalProperties.Schema)
	case s.XIntOrString:
		return "quantity"
	case s.Type == "":
		return "any"
	default:
		return s.Type
	}
}

func limits(s schema) string {
	var parts, choices []string
	for _, choice := range s.Enum {
		choices = append(choices, code(choice))
	}
	if len(choices) > 0 {
		parts = append(parts, "One of "+strings.Join(choices, ", ")+".")
	}
	if s.Minimum != nil {
		parts = append(parts, fmt.Sprintf("At least %.0f.", *s.Minimum))
	}
	if s.Maximum != nil {
		parts = append(parts, fmt.Sprintf("At most %.0f.", *s.Maximum))
	}
	if s.Default != nil {
		parts = append(parts, "By default "+code(*s.Default)+".")
	}
	return strings.Join(parts, " ")
}

func rules(s schema) string {
	var messages []string
	for _, rule := range s.XValidations {
		if rule.Message != "" {
			messages = append(messages, "*Rule:* "+strings.TrimSuffix(cell(rule.Message), ".")+".")
		}
	}
	return strings.Join(messages, " ")
}

func code(value apiextensionsv1.JSON) string {
	if text := strings.Trim(string(value.Raw), `"`); text != "" {
		return "`" + text + "`"
	}
	return "empty"
}

var escapes = strings.NewReplacer("|", `\|`, "<", "&lt;", "*", `\*`)

func cell(text string) string { return escapes.Replace(strings.Join(strings.Fields(text), " ")) }
