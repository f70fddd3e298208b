package main

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"reflect"
	"regexp"
	"slices"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime"
	runtimeschema "k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/nodeyard/nodeyard/internal/tools/crds"
)

type schema = apiextensionsv1.JSONSchemaProps

// page is one file under api/. It has the kinds and shared types whose names contain its keyword.
type page struct {
	File, Title  string
	keyword      string
	Kinds, Types []*section
}

// section is a kind or a shared type.
type section struct {
	Name, Text, Group string
	Versions          []string
	ShortNames        []string
	ClusterScoped     bool
	Fields            []field
}

// Summary is the first sentence of the text, without the kind's name.
func (s *section) Summary() string {
	sentence, _, _ := strings.Cut(oneLine(s.Text), ". ")
	sentence = strings.TrimPrefix(strings.TrimPrefix(sentence, s.Name+" "), "is ")
	return strings.ToUpper(sentence[:1]) + strings.TrimSuffix(sentence[1:], ".") + "."
}

type field struct{ Path, Type, Text string }

// sharedTypes are described once, and linked to. Smaller types are easier to read in place.
var sharedTypes = []string{
	"CredentialsReference", "CloudConfig", "AddressRange", "NodeShape", "ProxmoxSchedulerHints",
	"MachineStatus", "ClusterStatus", "MachineTemplateStatus", "MachineClaim", "ClusterClaim", "Claim",
	"RemediationSpec", "RemediationStatus",
}

// foreignTypes have long comments that other projects wrote, so the reference only names their fields.
var foreignTypes = map[string]string{
	"Condition":      "list of [conditions](../conditions.md)",
	"ObjectMeta":     "object with `labels` and `annotations`",
	"MachineAddress": "list of objects with `type` and `address`",
	"FailureDomain":  "list of objects with `name`, `controlPlane` and `attributes`",
	"Taint":          "list of objects with `key`, `value` and `effect`",
}

// writtenByNodeyard matches the fields that no user sets. Their limits would only be noise.
var writtenByNodeyard = regexp.MustCompile(`^\w*(Claim|Status|Reservation)\.|^\w+\.status\.`)

// reference walks each kind's schema, which has the comments and limits, beside its Go type, which has the
// order of the fields and the names of their types.
type reference struct {
	pages    []*page
	typeDocs map[string]string
	errs     []error
}

func apiPages(scheme *runtime.Scheme, typeDocs map[string]string) ([]*page, error) {
	all, err := crds.Shipped("*")
	if err != nil {
		return nil, err
	}
	r := reference{typeDocs: typeDocs, pages: []*page{
		{File: "proxmox.md", Title: "Proxmox VE", keyword: "Proxmox"},
		{File: "maas.md", Title: "MAAS", keyword: "Maas"},
		{File: "hivelocity.md", Title: "Hivelocity", keyword: "Hivelocity"},
		{File: "kubemark.md", Title: "Kubemark", keyword: "Kubemark"},
		{File: "pools.md", Title: "Remote machine pools", keyword: "Pool"},
		{File: "shared.md", Title: "All back ends"},
	}}
	for _, crd := range all {
		version := crds.Storage(crd)
		object, err := scheme.New(runtimeschema.GroupVersionKind{Group: crd.Spec.Group, Version: version.Name, Kind: crd.Spec.Names.Kind})
		if err != nil {
			return nil, err
		}
		r.addKind(crd, *version.Schema.OpenAPIV3Schema, reflect.TypeOf(object).Elem())
	}
	for _, p := range r.pages {
		slices.SortFunc(p.Types, func(a, b *section) int { return slices.Index(sharedTypes, a.Name) - slices.Index(sharedTypes, b.Name) })
	}
	return r.pages, errors.Join(r.errs...)
}

func (r *reference) pageOf(name string) *page {
	return r.pages[slices.IndexFunc(r.pages, func(p *page) bool { return strings.Contains(name, p.keyword) })]
}

func (r *reference) link(name string) string {
	return fmt.Sprintf("[%s](%s%s)", name, r.pageOf(name).File, anchor(name))
}

func (r *reference) addKind(crd *crds.CRD, root schema, t reflect.Type) {
	kind := &section{
		Name: t.Name(), Text: root.Description, Group: crd.Spec.Group,
		ShortNames: crd.Spec.Names.ShortNames, ClusterScoped: crd.Spec.Scope == apiextensionsv1.ClusterScoped,
	}
	for _, version := range crd.Spec.Versions {
		kind.Versions = append(kind.Versions, version.Name)
	}
	r.addFields(kind, "", root, t)
	p := r.pageOf(kind.Name)
	p.Kinds = append(p.Kinds, kind)
}

// share describes a shared type at its first use, and returns a link to it.
func (r *reference) share(s schema, t reflect.Type) string {
	p := r.pageOf(t.Name())
	if !slices.ContainsFunc(p.Types, func(known *section) bool { return known.Name == t.Name() }) {
		shared := &section{Name: t.Name(), Text: r.typeDocs[t.Name()]}
		p.Types = append(p.Types, shared)
		r.addFields(shared, "", s, t)
	}
	return r.link(t.Name())
}

func (r *reference) addFields(to *section, prefix string, s schema, t reflect.Type) {
	for f := range t.Fields() {
		name, _, _ := strings.Cut(f.Tag.Get("json"), ",")
		property, inSchema := s.Properties[name]
		switch {
		case f.Name == "TypeMeta", f.Name == "ObjectMeta" && f.Anonymous:
		case f.Anonymous && slices.Contains(sharedTypes, f.Type.Name()):
			link := r.share(s, f.Type)
			to.Fields = append(to.Fields, field{"`" + prefix + "*`", link, "Includes the fields " + codes(fieldNames(f.Type)) + "."})
		case f.Anonymous:
			r.addFields(to, prefix, s, f.Type)
		case inSchema:
			r.addField(to, prefix, name, property, f.Type, slices.Contains(s.Required, name))
		}
	}
}

func fieldNames(t reflect.Type) []string {
	var names []string
	for _, f := range reflect.VisibleFields(t) {
		if name, _, _ := strings.Cut(f.Tag.Get("json"), ","); name != "" && name != "-" {
			names = append(names, name)
		}
	}
	return names
}

func (r *reference) addField(to *section, prefix, name string, s schema, t reflect.Type, required bool) {
	text, named := strings.CutPrefix(oneLine(s.Description), name+" ")
	if !named {
		r.errs = append(r.errs, fmt.Errorf("%s: %s%s needs a comment that starts with its name", to.Name, prefix, name))
	}
	for t.Kind() == reflect.Pointer || t.Kind() == reflect.Slice {
		t = t.Elem()
	}
	item, itemPath, typeName := s, prefix+name, typeOf(s)
	if s.Items != nil {
		item, itemPath = *s.Items.Schema, itemPath+"[]"
	}
	expand := false
	switch kind, isTemplate := strings.CutSuffix(to.Name, "Template"); {
	case len(item.Properties) == 0:
	case !strings.Contains(t.PkgPath(), "/nodeyard/api/"):
		if typeName = foreignTypes[t.Name()]; typeName == "" {
			r.errs = append(r.errs, fmt.Errorf("add %s to foreignTypes", t.Name()))
		}
	case slices.Contains(sharedTypes, t.Name()) && s.Items == nil:
		typeName = r.share(item, t)
	case isTemplate && itemPath == "spec.template.spec":
		typeName = "spec of " + r.link(kind)
	default:
		expand = true
	}
	if !writtenByNodeyard.MatchString(to.Name + "." + prefix) {
		typeName = strings.Join(append([]string{typeName}, limits(s, required)...), ", ")
	}
	to.Fields = append(to.Fields, field{"`" + prefix + name + "`", typeName, sentence(text)})
	if expand {
		r.addFields(to, itemPath+".", item, t)
	}
}

// sentence turns a comment whose subject was cut off, such as "is the name.", into a table's "The name."
func sentence(text string) string {
	for _, verb := range []string{"is ", "are "} {
		text = strings.TrimPrefix(text, verb)
	}
	first := min(1, len(text))
	return strings.ToUpper(text[:first]) + text[first:]
}

func typeOf(s schema) string {
	switch {
	case s.Items != nil:
		return "list of " + typeOf(*s.Items.Schema) + "s"
	case s.AdditionalProperties != nil && s.AdditionalProperties.Schema != nil:
		return "map with " + typeOf(*s.AdditionalProperties.Schema) + " values"
	case s.XIntOrString:
		return "quantity"
	case s.Format == "date-time":
		return "time"
	case len(s.Enum) > 0:
		var choices []string
		for _, choice := range s.Enum {
			choices = append(choices, cmp.Or(strings.Trim(string(choice.Raw), `"`), `""`))
		}
		return "one of " + codes(choices)
	default:
		return cmp.Or(s.Type, "any")
	}
}

func limits(s schema, required bool) []string {
	// hack/crdversions bounds every integer by the size of its Go type, which tells a reader nothing.
	hasMinimum, hasMaximum := s.Minimum != nil && *s.Minimum > math.MinInt32, s.Maximum != nil && *s.Maximum < math.MaxInt32
	var parts []string
	switch {
	case hasMinimum && hasMaximum:
		parts = append(parts, fmt.Sprintf("%.0f to %.0f", *s.Minimum, *s.Maximum))
	case hasMinimum:
		parts = append(parts, fmt.Sprintf("at least %.0f", *s.Minimum))
	case hasMaximum:
		parts = append(parts, fmt.Sprintf("at most %.0f", *s.Maximum))
	}
	if most := cmp.Or(s.MaxItems, s.MaxProperties); most != nil {
		parts = append(parts, fmt.Sprintf("up to %d entries", *most))
	}
	if s.MaxLength != nil {
		parts = append(parts, fmt.Sprintf("up to %d characters", *s.MaxLength))
	}
	if required {
		parts = append(parts, "**required**")
	}
	return parts
}
