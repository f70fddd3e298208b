package pveschema

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"slices"
)

// Deviations lists where a successful reply differs from what the schema declares, each as
// ".path.to[].field: problem". The server does not enforce these declarations, so a real reply has
// some too.
func (s *Schema) Deviations(r *http.Request, reply []byte) ([]string, error) {
	op, _, err := s.find(r)
	if err != nil {
		return nil, err
	}
	var envelope struct{ Data json.RawMessage }
	if err := json.Unmarshal(reply, &envelope); err != nil || envelope.Data == nil {
		return nil, fmt.Errorf("the reply has no data: %s", reply)
	}
	found := op.Returns.deviations("", envelope.Data)
	slices.Sort(found)
	return slices.Compact(found), nil
}

func typeOf(raw json.RawMessage) string {
	if name, known := map[byte]string{'{': "object", '[': "array", '"': "string", 'n': "null", 't': "JSON boolean", 'f': "JSON boolean"}[raw[0]]; known {
		return name
	}
	return "number"
}

func (p property) deviations(path string, raw json.RawMessage) []string {
	got, want := typeOf(raw), p.Type
	if want == "integer" || want == "boolean" {
		want = "number"
	}
	if got != want {
		return []string{fmt.Sprintf("%s: %s for %s", path, got, p.Type)}
	}
	// Each of these decodes the type that raw has just been found to have.
	value := string(raw)
	switch got {
	case "object":
		var fields map[string]json.RawMessage
		_ = json.Unmarshal(raw, &fields)
		return p.Properties.deviations(path, fields)
	case "array":
		var items []json.RawMessage
		_ = json.Unmarshal(raw, &items)
		var found []string
		for _, item := range items {
			found = append(found, p.Items.deviations(path+"[]", item)...)
		}
		return found
	case "string":
		_ = json.Unmarshal(raw, &value)
	}
	if err := p.check(value); err != nil {
		return []string{fmt.Sprintf("%s: %v", path, err)}
	}
	return nil
}

func (p properties) deviations(path string, fields map[string]json.RawMessage) []string {
	if len(p) == 0 {
		return nil
	}
	var found []string
	for name, declared := range p {
		if fields[name] == nil && !declared.Optional {
			found = append(found, path+"."+name+": missing")
		}
	}
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		if declared, known := p.lookup(name); known {
			found = append(found, declared.deviations(path+"."+name, fields[name])...)
		} else {
			found = append(found, path+"."+name+": undeclared")
		}
	}
	return found
}
