// Package hvschema checks requests to Hivelocity, and its replies, against the vendor's Swagger specification.
package hvschema

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"testing"

	"k8s.io/kube-openapi/pkg/validation/spec"
	"k8s.io/kube-openapi/pkg/validation/strfmt"
	"k8s.io/kube-openapi/pkg/validation/validate"

	"github.com/nodeyard/nodeyard/test/support/reference"
)

// Spec is the API. It is safe for concurrent use.
type Spec struct{ swagger spec.Swagger }

// operation has its path's parameters too.
type operation struct {
	parameters []spec.Parameter
	responses  map[int]spec.Response
	// inPath holds the values that a request's path has for them.
	inPath map[string]string
}

// Load reads the specification. It skips the test if there is no reference data.
func Load(t *testing.T) *Spec {
	t.Helper()
	var s Spec
	if err := json.Unmarshal(reference.Read(t, "hivelocity/swagger-trimmed.json"), &s.swagger); err != nil {
		t.Fatal(err)
	}
	if err := correct(s.swagger.Definitions); err != nil {
		t.Fatal(err)
	}
	return &s
}

func (s *Spec) find(r *http.Request) (operation, error) {
	path, inAPI := strings.CutPrefix(r.URL.Path, s.swagger.BasePath)
	// In this order, /device/tags comes before /device/{deviceId}.
	for _, template := range slices.Sorted(maps.Keys(s.swagger.Paths.Paths)) {
		values, matches := match(template, path)
		if !inAPI || !matches {
			continue
		}
		item := s.swagger.Paths.Paths[template]
		op := map[string]*spec.Operation{
			http.MethodGet: item.Get, http.MethodPut: item.Put, http.MethodPost: item.Post, http.MethodDelete: item.Delete,
		}[r.Method]
		if op == nil {
			break
		}
		return operation{parameters: slices.Concat(item.Parameters, op.Parameters), responses: op.Responses.StatusCodeResponses, inPath: values}, nil
	}
	return operation{}, fmt.Errorf("the specification has no %s %s", r.Method, r.URL.Path)
}

func match(template, path string) (map[string]string, bool) {
	parts, segments := strings.Split(template, "/"), strings.Split(path, "/")
	if len(parts) != len(segments) {
		return nil, false
	}
	values := map[string]string{}
	for i, part := range parts {
		if strings.HasPrefix(part, "{") && segments[i] != "" {
			values[strings.Trim(part, "{}")] = segments[i]
		} else if part != segments[i] {
			return nil, false
		}
	}
	return values, true
}

func (s *Spec) checkJSON(schema spec.Schema, body []byte) error {
	var document any
	if err := json.Unmarshal(body, &document); err != nil {
		return fmt.Errorf("the body is not JSON: %w", err)
	}
	return validate.AgainstSchema(new(s.closed(schema)), document, strfmt.Default)
}

// closed returns a copy of a schema with no references, which the validator cannot follow, and in
// which an object has only the fields that are listed.
func (s *Spec) closed(schema spec.Schema) spec.Schema {
	if name, refers := strings.CutPrefix(schema.Ref.String(), "#/definitions/"); refers {
		return s.closed(s.swagger.Definitions[name])
	}
	if len(schema.AllOf) == 1 {
		return s.closed(schema.AllOf[0])
	}
	if schema.Items != nil {
		schema.Items = &spec.SchemaOrArray{Schema: new(s.closed(*schema.Items.Schema))}
	}
	if len(schema.Properties) > 0 {
		schema.Properties, schema.AdditionalProperties = maps.Clone(schema.Properties), &spec.SchemaOrBool{Allows: false}
		for name, property := range schema.Properties {
			schema.Properties[name] = s.closed(property)
		}
	}
	return schema
}
