// Package pveschema checks requests to Proxmox VE, and its replies, against the vendor's API schema.
package pveschema

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/nodeyard/nodeyard/test/support/reference"
)

// Schema is the API of one release. It is safe for concurrent use.
type Schema struct {
	// operations is keyed by path and method.
	operations map[string]map[string]operation
}

type operation struct {
	AllowToken int
	Parameters property
	Returns    property
}

// property is a node of Proxmox's dialect of JSON Schema.
type property struct {
	Type             string
	Optional         flag
	DefaultKey       flag `json:"default_key"`
	Minimum, Maximum json.Number
	MaxLength        int
	Pattern          string
	Enum             []string
	Format           format
	Requires         string
	// Alias is the key that this one stands for. KeyAlias gets this one's name as its value.
	Alias, KeyAlias string
	Properties      properties
	Items           *property
}

type properties map[string]property

// flag is written as 1 or as "1".
type flag bool

func (f *flag) UnmarshalJSON(data []byte) error {
	*f = strings.Trim(string(data), `"`) == "1"
	return nil
}

// format is either the name of one, or the keys of a property string.
type format struct {
	name string
	keys properties
}

func (f *format) UnmarshalJSON(data []byte) error {
	if data[0] == '"' {
		return json.Unmarshal(data, &f.name)
	}
	return json.Unmarshal(data, &f.keys)
}

// Load reads the schema of a release, "8.4" or "9.1". It skips the test if there is no reference data.
func Load(t *testing.T, release string) *Schema {
	t.Helper()
	var s Schema
	if err := json.Unmarshal(reference.Read(t, "proxmox/api-schema-"+release+".json"), &s.operations); err != nil {
		t.Fatal(err)
	}
	for path, parameters := range omitted {
		if s.operations[path] != nil {
			t.Fatalf("the schema of %s has %s: take it off the list of omitted reads", release, path)
		}
		s.operations[path] = map[string]operation{http.MethodGet: {AllowToken: 1, Parameters: property{Properties: parameters}}}
	}
	return &s
}

// find returns a request's operation, and the parameters in its path.
func (s *Schema) find(r *http.Request) (operation, map[string]string, error) {
	_, path, inAPI := strings.Cut(r.URL.Path, "/api2/json/")
	for _, template := range slices.Sorted(maps.Keys(s.operations)) {
		params, matches := match(template[1:], path)
		if op, known := s.operations[template][r.Method]; inAPI && matches && known {
			return op, params, nil
		}
	}
	return operation{}, nil, fmt.Errorf("the schema has no %s %s", r.Method, r.URL.Path)
}

func match(template, path string) (map[string]string, bool) {
	parts, limit := strings.Split(template, "/"), -1
	if strings.HasSuffix(template, "{volume}") {
		// A volume's name has slashes in it.
		limit = len(parts)
	}
	segments := strings.SplitN(path, "/", limit)
	if len(segments) != len(parts) {
		return nil, false
	}
	params := map[string]string{}
	for i, part := range parts {
		if part[0] == '{' && segments[i] != "" {
			params[strings.Trim(part, "{}")] = segments[i]
		} else if part != segments[i] {
			return nil, false
		}
	}
	return params, true
}

// slots is how many keys there are in some families. The schema says so only in its help texts.
var slots = map[string]int{"ide": 4, "sata": 6, "scsi": 31, "virtio": 16, "net": 32, "ipconfig": 32, "serial": 4, "unused": 256}

// lookup also finds net0 under net[n].
func (p properties) lookup(name string) (property, bool) {
	if found, known := p[name]; known && !strings.HasSuffix(name, "[n]") {
		return found, true
	}
	family := strings.TrimRight(name, "0123456789")
	n, _ := strconv.Atoi(name[len(family):])
	found, known := p[family+"[n]"]
	limit, limited := slots[family]
	return found, known && name == family+strconv.Itoa(n) && (!limited || n < limit)
}
