package hvschema

import (
	"fmt"
	"net/http"

	"k8s.io/kube-openapi/pkg/validation/spec"
)

// exceptions are the fields of replies about which the specification is wrong. It marks none as nullable.
var exceptions = []struct {
	definition, field string
	// realType is empty where the type is right.
	realType string
}{
	// It says object, and the vendor's clients read a string. That a list may have null is a guess.
	{"Device-dump", "powerStatus", "string"},
	// The vendor's billing module handles a null here.
	{"Device-dump", "spsStatus", ""},
	// A device need not have these. That they are then null is a guess.
	{"BareMetalDevice", "script", ""},
	{"BareMetalDevice", "publicSshKeyId", ""},
	{"BareMetalDevice", "vlanId", ""},
}

// undocumentedStatuses can answer any call, though the specification lists them for few or none: a
// refused action, a wrong key, an unknown device and the rate limit.
var undocumentedStatuses = []int{http.StatusBadRequest, http.StatusUnauthorized, http.StatusNotFound, http.StatusTooManyRequests}

// allowedValues are those that the specification gives only in a parameter's description.
var allowedValues = map[string][]string{"action": {"boot", "reboot", "shutdown"}}

// errorSchema has the four shapes that the vendor's billing module reads. The specification has none.
func errorSchema() spec.Schema {
	texts := spec.ArrayProperty(spec.StringProperty())
	text := spec.Schema{SchemaProps: spec.SchemaProps{OneOf: []spec.Schema{*spec.StringProperty(), *texts}}}
	object := func(fields map[string]spec.Schema) spec.Schema {
		schema := spec.Schema{SchemaProps: spec.SchemaProps{
			Type: []string{"object"}, Properties: fields, AdditionalProperties: &spec.SchemaOrBool{Allows: false},
		}}
		for name := range fields {
			schema.Required = append(schema.Required, name)
		}
		return schema
	}
	return spec.Schema{SchemaProps: spec.SchemaProps{OneOf: []spec.Schema{
		object(map[string]spec.Schema{"code": *spec.Int64Property(), "message": text}),
		object(map[string]spec.Schema{"code": *spec.Int64Property(), "description": text}),
		object(map[string]spec.Schema{"schema_errors": *spec.MapProperty(texts)}),
		object(map[string]spec.Schema{"errors": *spec.MapProperty(&text)}),
	}}}
}

func correct(definitions spec.Definitions) error {
	for _, e := range exceptions {
		property, found := definitions[e.definition].Properties[e.field]
		if !found {
			return fmt.Errorf("the specification has no %s.%s to make an exception for", e.definition, e.field)
		}
		if property.Nullable = true; e.realType != "" {
			property.Type = []string{e.realType}
		}
		definitions[e.definition].Properties[e.field] = property
	}
	return nil
}
