package hivelocity

import (
	"encoding/json"
	"mime"
	"net/http"
	"slices"
)

// field is one that a request's body may have. Decoding into a struct would be too kind: it ignores
// case, and takes null for anything.
type field struct {
	name     string
	required bool
	// set stores a value, if it has the right type.
	set func(json.RawMessage) bool
}

func optional[T any](name string, into *T) field {
	return field{name: name, set: func(raw json.RawMessage) bool {
		var value T
		if hasNull(raw) || json.Unmarshal(raw, &value) != nil {
			return false
		}
		*into = value
		return true
	}}
}

func required[T any](name string, into *T) field {
	f := optional(name, into)
	f.required = true
	return f
}

func hasNull(raw json.RawMessage) bool {
	var items []json.RawMessage
	return string(raw) == "null" || (json.Unmarshal(raw, &items) == nil && slices.ContainsFunc(items, hasNull))
}

// decode fills the fields that the body has.
func (c call) decode(fields ...field) (refusal reply, bad bool) {
	if mediaType, _, _ := mime.ParseMediaType(c.contentType); mediaType != "application/json" {
		return description(http.StatusBadRequest, "The Content-Type must be application/json."), true
	}
	var given map[string]json.RawMessage
	if json.Unmarshal(c.body, &given) != nil || given == nil {
		return description(http.StatusBadRequest, "Failed to decode JSON object."), true
	}
	problems := map[string][]string{}
	for _, f := range fields {
		switch raw, present := given[f.name]; {
		case !present && f.required:
			problems[f.name] = []string{"Missing data for required field."}
		case present && !f.set(raw):
			problems[f.name] = []string{"Not a valid value."}
		}
		delete(given, f.name)
	}
	for name := range given {
		problems[name] = []string{"Unknown field."}
	}
	return schemaErrors(problems), len(problems) > 0
}
