package main

import (
	"cmp"
	"math"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
)

const (
	// The format date-time alone admits lower case, and any offset.
	timePattern = `^[-0-9]{10}T[0-9:]{8}(\.[0-9]+)?(Z|[-+]([01][0-9]|2[0-3]):[0-5][0-9])$`
	// controller-gen's pattern admits 1e1.5, which cannot be parsed, and 1e-999999999, whose parsing
	// does not end. CEL's isQuantity is no help, since it parses. None of our quantities is negative.
	quantityPattern = `^[0-9]{1,19}(\.[0-9]{1,9})?([KMGTPE]i|[mkMGTPE]|[eE][-+]?[0-9]{1,2})?$`
)

// keepDecodable refuses what the API server would store and the manager could not read. One such
// object fails every list of its kind, and so stops the machines of all tenants.
func keepDecodable(schema *apiextensionsv1.JSONSchemaProps) {
	switch {
	case schema.Format == "int32":
		// The API server does not hold a number to its format.
		schema.Minimum, schema.Maximum = cmp.Or(schema.Minimum, new(float64(math.MinInt32))), cmp.Or(schema.Maximum, new(float64(math.MaxInt32)))
	case schema.Format == "date-time":
		schema.Pattern = timePattern
	case schema.XIntOrString && strings.Contains(schema.Pattern, "[KMGTPE]i"):
		schema.Pattern = quantityPattern
	}
	for name, property := range schema.Properties {
		keepDecodable(&property)
		schema.Properties[name] = property
	}
	if schema.Items != nil {
		keepDecodable(schema.Items.Schema)
	}
	if values := schema.AdditionalProperties; values != nil && values.Schema != nil {
		keepDecodable(values.Schema)
	}
}
