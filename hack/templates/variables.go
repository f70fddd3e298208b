package main

import (
	"fmt"
	"io/fs"
	"maps"
	"strings"

	"sigs.k8s.io/yaml"

	"github.com/nodeyard/nodeyard"
)

// section is a part of variables.yaml, which explains the fields.
type section struct {
	Title, Backend string
	Variables      []variable
}

type variable struct {
	Name, Description, Default string
	Type, Like                 string
	Schema                     schema
	Machine, Cluster, Template string
	Only                       string
	Shared                     bool
}

type schema = map[string]any

func sections() ([]section, error) {
	text, err := render("variables.yaml", values{})
	if err != nil {
		return nil, err
	}
	var all []section
	return all, yaml.UnmarshalStrict([]byte(text), &all)
}

// OpenAPI returns the variable's schema as YAML.
func (v variable) OpenAPI() (string, error) {
	result := schema{}
	switch {
	case v.Like != "":
		field, err := crdField(v.Like)
		if err != nil {
			return "", err
		}
		result = portable(field, true)
	case v.Type == "strings":
		result = schema{"type": "array", "items": schema{"type": "string"}}
	case v.Type == "map":
		result = schema{"type": "object", "additionalProperties": schema{"type": "string"}}
	case v.Type != "":
		result["type"] = v.Type
	}
	maps.Copy(result, v.Schema)
	result["description"] = strings.ReplaceAll(v.Description, "`", "")
	if v.Shared {
		// doctor reads this.
		result["x-metadata"] = schema{"labels": schema{"nodeyard.io/scope": "cluster"}}
	}
	text, err := yaml.Marshal(result)
	return strings.TrimSpace(string(text)), err
}

// crdField returns the schema of a path such as proxmoxmachines.disks.additionalVolumes, below spec.
func crdField(path string) (schema, error) {
	resource, fields, _ := strings.Cut(path, ".")
	text, err := fs.ReadFile(nodeyard.Files, "config/crd/infrastructure.cluster.x-k8s.io_"+resource+".yaml")
	if err != nil {
		return nil, err
	}
	var crd struct {
		Spec struct {
			Versions []struct {
				Storage bool
				Schema  struct{ OpenAPIV3Schema schema }
			}
		}
	}
	if err := yaml.Unmarshal(text, &crd); err != nil {
		return nil, err
	}
	var field schema
	for _, version := range crd.Spec.Versions {
		if version.Storage {
			field = version.Schema.OpenAPIV3Schema
		}
	}
	for name := range strings.SplitSeq("spec."+fields, ".") {
		if items, isList := field["items"].(schema); isList {
			field = items
		}
		properties, _ := field["properties"].(schema)
		if field, _ = properties[name].(schema); field == nil {
			return nil, fmt.Errorf("no CRD has the field %s", path)
		}
	}
	return field, nil
}

// portable keeps what a ClusterClass's schema can say. The CRD checks the rest. To keep the class short, the fields of
// a list's items go without their descriptions.
func portable(field schema, described bool) schema {
	result := schema{}
	for key, value := range field {
		inner, _ := value.(schema)
		switch key {
		case "type", "required", "enum", "minimum", "maximum", "pattern":
			result[key] = value
		case "description":
			if described {
				result[key] = strings.Join(strings.Fields(fmt.Sprint(value)), " ")
			}
		case "items":
			result[key] = portable(inner, false)
		case "properties":
			properties := schema{}
			for name, property := range inner {
				fields, _ := property.(schema)
				properties[name] = portable(fields, described)
			}
			result[key] = properties
		}
	}
	return result
}
