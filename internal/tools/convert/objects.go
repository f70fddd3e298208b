package convert

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
)

const machineTemplateKind = "ProxmoxMachineTemplate"

// converter edits the trees of objects.
type converter struct {
	// templates says of each machine template at hand, by name, which keys it had.
	templates map[string]keySet
	// name is that of the object in hand, and namespace its namespace.
	name, namespace string
	findings        []Finding
	// converted are the objects that were of IONOS's kinds.
	converted []*node
	// copies counts what aliases stand for.
	copies int
}

func (c *converter) report(severity Severity, line int, message, remedy string) {
	c.findings = append(c.findings, Finding{Severity: severity, Line: line, Object: c.name, Message: message, Remedy: remedy})
}

// takeOut is for a field that makes no difference to a machine.
func (c *converter) takeOut(e *entry, why, remedy string) {
	e.retire()
	c.report(Note, e.line, e.key+" is taken out, because "+why, remedy)
}

// has reports whether a value has the shape that its conversion needs. If it has another, the user learns why.
func (c *converter) has(s shape, n *node, name string) bool {
	switch {
	case n.is(s):
		return true
	case n.isVariable():
		c.report(NoEqual, n.line, name+" is a variable, so its fields cannot be converted", "write the fields out, or render the file first")
	case !n.isNull():
		c.report(NoEqual, n.line, name+" is not "+map[shape]string{mapping: "a mapping", list: "a list", scalar: "a single value"}[s], "correct it")
	}
	return false
}

func kindOf(n *node) schema.GroupVersionKind {
	return schema.FromAPIVersionAndKind(n.str("apiVersion"), n.str("kind"))
}

func describe(object *node) string {
	return strings.TrimSpace(object.str("kind") + " " + object.str("metadata", "name"))
}

// objectsIn returns a document's object, or those of its list.
func objectsIn(root *node) (objects []*node) {
	items := root
	if kind := root.str("kind"); strings.HasSuffix(kind, "List") && root.get("items").is(list) {
		items = root.get("items")
	}
	if !items.is(list) {
		return []*node{root}
	}
	for _, item := range items.members() {
		objects = append(objects, objectsIn(item.value)...)
	}
	return objects
}

// document converts all objects of one.
func (c *converter) document(root *node) {
	for _, object := range objectsIn(root) {
		c.object(object)
	}
	// The API server's own lists name the kind only once.
	kind := kindOf(root)
	if itemKind, isList := strings.CutSuffix(kind.Kind, "List"); isList && IsOld(kind.GroupVersion().WithKind(itemKind)) {
		c.name = kind.Kind
		if slices.ContainsFunc(objectsIn(root), func(item *node) bool { return item.str("kind") == "" }) {
			c.report(NoEqual, root.line, "An item lacks its kind", "save the list with `kubectl get -o yaml`")
		} else {
			root.get("apiVersion").setString(infrav1.GroupVersion.String())
		}
	}
}

func (c *converter) object(object *node) {
	c.name, c.namespace = describe(object), object.str("metadata", "namespace")
	switch kind := kindOf(object); {
	case IsOld(kind):
		c.ownKind(object, kind.Kind)
	case kind.Group == clusterv1.GroupVersion.Group && kind.Kind == "ClusterClass":
		c.class(object.get("spec"))
	case kind.Group == clusterv1.GroupVersion.Group && kind.Kind == clusterv1.ClusterKind:
		c.variables(object)
	}
	c.references(object)
}

func (c *converter) ownKind(object *node, kind string) {
	c.converted = append(c.converted, object)
	c.checkKeys(object, "", "apiVersion", "kind", "metadata", "spec", "status")
	spec := object.get("spec")
	kind, isTemplate := strings.CutSuffix(kind, "Template")
	if isTemplate {
		c.checkKeys(spec, "spec.", "template")
		c.checkKeys(spec.get("template"), "spec.template.", "metadata", "spec")
		spec = c.templateSpec(spec, "template", "spec")
	}
	switch {
	case !c.has(mapping, spec, "spec"):
	case kind == "ProxmoxMachine":
		c.checkFields(machineFields, spec, "")
		c.machine(spec, isTemplate)
	default:
		c.checkFields(clusterFields, spec, "")
		c.cluster(spec)
		if !isTemplate && len(spec.get("allowedNodes").members()) == 0 && !spec.get("allowedNodes").isVariable() {
			c.report(Note, spec.line, "Without allowedNodes, IONOS's provider keeps a VM on its template's host, and Nodeyard uses every host",
				"to keep new VMs on that host, list it in allowedNodes")
		}
	}
	c.status(object.get("status"))
}

// templateSpec follows keys down to the spec that a template holds.
func (c *converter) templateSpec(n *node, keys ...string) *node {
	for _, key := range keys {
		if !c.has(mapping, n, "What holds "+key) {
			return nil
		}
		n = n.get(key)
	}
	return n
}

func (c *converter) machine(spec *node, isTemplate bool) {
	if e := spec.entry("providerID"); e != nil && isTemplate {
		c.takeOut(e, whyNoProviderID, "")
	}
	c.target(spec)
	c.network(spec.get("network"))
	c.checks(spec.get("checks"))
	if spec.get("metadataSettings").isNull() {
		spec.set("metadataSettings", newMapping())
	}
	c.metadataSettings(spec.get("metadataSettings"))
}

const (
	whyNoProviderID = "each machine gets its own provider ID"
	whyNoCloudInit  = "Nodeyard runs no command in a guest"
	whyNoCloneSpec  = "IONOS's provider never reads cloneSpec, and Nodeyard has no such field"
)

// target overrode every allowedNodes, as a machine's own allowedNodes overrides its cluster's.
func (c *converter) target(spec *node) {
	target := spec.entry("target")
	switch {
	case target == nil:
	case target.value.isNull() || target.value.value == "":
		c.takeOut(target, "it is empty", "")
	case c.has(scalar, target.value, "target"):
		if allowed := spec.entry("allowedNodes"); allowed != nil {
			c.takeOut(allowed, "target overrode it and now takes its place", "")
		}
		target.become("allowedNodes", newList(target.value))
	}
}

func (c *converter) checks(checks *node) {
	if e := checks.entry("skipCloudInitStatus"); e != nil && e.value.value != true {
		c.takeOut(e, whyNoCloudInit, "watch the machine's NodeJoined condition instead")
	}
}

// metadataSettings writes out the old default.
func (c *converter) metadataSettings(settings *node) {
	if c.has(mapping, settings, "metadataSettings") && settings.get("providerIDInjection").isNull() {
		settings.set("providerIDInjection", newScalar(false))
	}
}

func (c *converter) cluster(spec *node) {
	if e := spec.entry("cloneSpec"); e != nil {
		c.takeOut(e, whyNoCloneSpec, "")
	}
	c.secretNamespace(spec.get("credentialsRef", "namespace"))
}

func (c *converter) secretNamespace(n *node) {
	const remedy = "copy the Secret into the object's namespace, and remove this field"
	switch named := n.str(); {
	case named == "" || named == c.namespace:
	case c.namespace == "" || strings.Contains(named+c.namespace, maskPrefix):
		c.report(Note, n.line, "credentialsRef.namespace works only if the object is in "+named+" too", "otherwise "+remedy)
	default:
		c.report(NoEqual, n.line, "credentialsRef.namespace names another namespace, and Nodeyard reads a Secret only from the object's own", remedy)
	}
}

// status keeps what means the same to Nodeyard, which derives the rest anew.
func (c *converter) status(status *node) {
	if !status.is(mapping) {
		return
	}
	var gone []string
	for _, e := range status.members() {
		switch e.key {
		case "addresses", "proxmoxNode":
		case "ready":
			e.become("initialization", newMapping(newEntry("provisioned", e.value)))
		default:
			e.retire()
			gone = append(gone, e.key)
		}
	}
	if len(gone) > 0 {
		c.report(Note, status.line, "Nodeyard writes its own status, so these parts are taken out: "+strings.Join(gone, ", "), "")
	}
}

// references converts each apiVersion that stands beside one of the kinds, the object's own too.
func (c *converter) references(object *node) {
	object.walk("", func(key string, n *node) {
		kind := kindOf(n)
		switch {
		case IsOld(kind):
			n.get("apiVersion").setString(infrav1.GroupVersion.String())
		case kind.GroupVersion() == oldGroupVersion && n.get("kind").isVariable():
			c.report(NoEqual, n.line, "kind is a variable, so it may or may not be one of Proxmox's", "write the kind out, or render the file first")
		case n.str("version") == OldVersion && IsOld(oldGroupVersion.WithKind(kind.Kind)):
			c.report(NoEqual, n.get("version").line, fmt.Sprintf("This selects %s at %s, and would select nothing after the conversion", kind.Kind, OldVersion),
				"set the version to "+infrav1.GroupVersion.Version+", and change the paths of its patch by "+tableOfFields)
		case key != lastApplied && strings.Contains(n.str(), oldGroupVersion.String()) && mentions(n.str()):
			c.report(NoEqual, n.line, "This text holds an object or a patch at "+OldVersion+", and text is not converted", "change it by "+tableOfFields+", or render the file first")
		}
	})
}

const lastApplied = "kubectl.kubernetes.io/last-applied-configuration"
