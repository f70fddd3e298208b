// Package convert rewrites the v1alpha1 objects of IONOS's provider for Proxmox as Nodeyard's, and what points to them.
package convert

import (
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
)

// OldVersion is the only one that IONOS's provider had until 0.8.
const OldVersion = "v1alpha1"

const tableOfFields = "the table of fields in docs/migrate/ionos.md"

var oldGroupVersion = schema.GroupVersion{Group: infrav1.GroupVersion.Group, Version: OldVersion}

// Severity says what a finding asks of its reader.
type Severity int

const (
	// Note is for what was converted, or had no effect and was taken out.
	Note Severity = iota
	// NoEqual is for what Nodeyard cannot express. It is left as it was, and needs a person.
	NoEqual
	// Refused is for a value that Nodeyard's CRD does not accept. Only File looks for these.
	Refused
)

// Finding is something that a conversion has to say about one field.
type Finding struct {
	Severity Severity
	// Line is that of the input, or 0 if the input was no file.
	Line int
	// Object is a kind and a name, such as "ProxmoxCluster mine".
	Object string
	// Message names the field, and Remedy says what to do, if anything.
	Message, Remedy string
}

// Result is a converted file.
type Result struct {
	// Content has the encoding and the line endings of the input.
	Content []byte
	// Changed counts the documents that differ from the input's.
	Changed  int
	Findings []Finding
}

// IsOld reports whether a kind is one of IONOS's four, at the old version.
func IsOld(kind schema.GroupVersionKind) bool {
	switch kind.Kind {
	case "ProxmoxCluster", "ProxmoxClusterTemplate", "ProxmoxMachine", "ProxmoxMachineTemplate":
		return kind.GroupVersion() == oldGroupVersion
	}
	return false
}

// Object converts an object of any kind in place. Some patches of a ClusterClass can be converted only if its
// machine templates are given too, as they were before their own conversion.
func Object(object *unstructured.Unstructured, templates ...*unstructured.Unstructured) []Finding {
	c := converter{templates: map[string]keySet{}}
	for _, template := range templates {
		c.learn(fromValue(template.Object))
	}
	root := fromValue(object.Object)
	c.object(root)
	object.Object, _ = root.decoded().(map[string]any)
	return c.findings
}
