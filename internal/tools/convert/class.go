package convert

import (
	"maps"
	"slices"
	"strconv"
	"strings"
)

const templateSpecPath = "/spec/template/spec"

// keySet holds the keys that occur anywhere in some values.
type keySet map[string]bool

func (s keySet) add(n *node) { n.walk("", func(key string, _ *node) { s[key] = true }) }

// learn remembers a machine template, before it is converted, for the classes that use it.
func (c *converter) learn(object *node) {
	if kind := kindOf(object); !IsOld(kind) || kind.Kind != machineTemplateKind {
		return
	}
	name := object.str("metadata", "name")
	if c.templates[name] == nil {
		c.templates[name] = keySet{}
	}
	c.templates[name].add(object.get("spec"))
	if skip := object.get("spec", "template", "spec", "checks", "skipCloudInitStatus"); skip.is(scalar) && skip.value == true {
		c.templates[name][skipsCloudInit] = true
	}
}

// machines is what a class may put into its machines. Some patches keep their meaning only if a field is not used.
type machines struct {
	keys keySet
	// absent is set if a template is not at hand, and hidden if a patch hides what it sets.
	absent, hidden bool
}

func (m machines) lack(key string) bool { return !m.absent && !m.hidden && !m.keys[key] }

func (c *converter) machinesOf(spec *node) machines {
	m, seen := machines{keys: keySet{}}, map[string]bool{}
	spec.walk("", func(key string, n *node) {
		if n.str("kind") == machineTemplateKind && key != "selector" && !seen[n.str("name")] {
			keys, known := c.templates[n.str("name")]
			maps.Copy(m.keys, keys)
			m.absent, seen[n.str("name")] = m.absent || !known, true
		}
		if n.str("selector", "kind") == machineTemplateKind {
			for _, op := range n.get("jsonPatches").members() {
				m.addPatch(op.value)
			}
		}
	})
	return m
}

func (m *machines) addPatch(op *node) {
	path := op.str("path")
	for key := range strings.SplitSeq(path, "/") {
		m.keys[key] = true
	}
	m.keys.add(op.get("value"))
	if op.get("valueFrom") != nil && strings.HasPrefix(templateSpecPath+"/network", path) {
		m.hidden = true
	} else if op.get("valueFrom") != nil && path == templateSpecPath+"/network/default" {
		m.keys["ipv4PoolRef"], m.keys["ipv6PoolRef"] = true, true
	}
}

// class converts the patches that select IONOS's kinds. The variables keep their schemas, so no Cluster has to change.
func (c *converter) class(spec *node) {
	m := c.machinesOf(spec)
	patches := spec.entry("patches")
	retireEmptied(patches, func(patch *entry) bool {
		if external := patch.value.get("external"); external != nil && selectsOld(spec) {
			c.report(Note, external.line, "An extension computes this patch, so it cannot be converted here", "if it changes Proxmox's templates, update it by "+tableOfFields)
		}
		return retireEmptied(patch.value.entry("definitions"), func(definition *entry) bool {
			kind := kindOf(definition.value.get("selector"))
			ops := definition.value.entry("jsonPatches")
			if !IsOld(kind) || ops == nil || !c.has(list, ops.value, "jsonPatches") {
				return false
			}
			return retireEmptied(ops, func(op *entry) bool { return c.operation(ops.value, op, kind.Kind, m) })
		})
	})
	if patches != nil && len(patches.value.entries) > 0 && len(patches.value.members()) == 0 {
		patches.retire()
	}
}

func selectsOld(spec *node) bool {
	infrastructure := spec.get("infrastructure")
	return IsOld(kindOf(infrastructure.get("ref"))) || IsOld(kindOf(infrastructure.get("templateRef")))
}

// retireEmptied takes out the items of a list for which convert reports true, and reports whether that left none.
// Cluster API accepts no empty list there.
func retireEmptied(e *entry, convert func(item *entry) bool) bool {
	if e == nil {
		return false
	}
	items := e.value.members()
	for _, item := range items {
		if convert(item) {
			item.retire()
		}
	}
	return len(items) > 0 && len(e.value.members()) == 0
}

// rewrite is what becomes of a patch.
type rewrite struct {
	// pointless says why the patch is taken out, and impossible why it cannot be converted.
	pointless, impossible string
	// path is the new one below the template's spec, if it changes.
	path string
	// value converts the patch's value, and template returns a Go template that does so for an expression.
	value    func(*node) *node
	template func(expression string) string
	// onRemove is the value that stands for none.
	onRemove *node
	// also is the path of a second patch. Its value is alsoValue, or the first one's.
	also      string
	alsoValue *node
}

// operation converts an item of jsonPatches, and reports whether to take it out.
func (c *converter) operation(ops *node, item *entry, kind string, m machines) bool {
	op := item.value
	if !c.has(mapping, op, "A patch") {
		return false
	}
	path := op.str("path")
	r := c.rewriteFor(op, kind, m)
	removes := op.str("op") == "remove"
	if removes && r.path != "" {
		r.impossible = "it would have to remove part of a list, which Cluster API does not allow"
	}
	switch {
	case r.pointless != "":
		c.report(Note, item.line, "The patch of "+path+" is taken out, because "+r.pointless, "")
		return true
	case r.impossible != "":
	case removes && r.onRemove != nil:
		op.get("op").setString("add")
		op.set("value", r.onRemove)
	case !removes && r.value != nil:
		r.impossible = c.patchValue(op, r)
	}
	if r.impossible != "" {
		c.report(NoEqual, item.line, "The patch of "+path+" has no equal, because "+r.impossible, "rewrite it by "+tableOfFields)
		return false
	}
	redirect(ops, item, r)
	return false
}

func redirect(ops *node, item *entry, r rewrite) {
	op := item.value
	if r.path == "" {
		return
	}
	op.get("path").setString(templateSpecPath + "/" + r.path)
	// Cluster API allows only add in a list. On a key, add also replaces.
	if op.str("op") == "replace" {
		op.get("op").setString("add")
	}
	if r.also == "" {
		return
	}
	second := op.clone()
	if r.alsoValue != nil {
		second = newMapping(newEntry("op", newScalar("add")), newEntry("path", newScalar("")), newEntry("value", r.alsoValue))
	}
	second.get("path").setString(templateSpecPath + "/" + r.also)
	ops.insertAfter(item, newEntry("", second))
}

func (c *converter) rewriteFor(op *node, kind string, m machines) rewrite {
	fields, convert := clusterFields, c.cluster
	if kind == machineTemplateKind {
		fields, convert = machineFields, func(spec *node) { c.machine(spec, true) }
	}
	path := op.str("path")
	if op.get("path").isVariable() {
		return rewrite{impossible: "its path holds a variable"}
	}
	if above, isAbove := strings.CutPrefix(templateSpecPath+"/", path+"/"); isAbove {
		return rewrite{value: inPlace(func(n *node) {
			if spec := c.templateSpec(n, strings.FieldsFunc(above, func(r rune) bool { return r == '/' })...); c.has(mapping, spec, "spec") {
				c.checkFields(fields, spec, "")
				convert(spec)
			}
		})}
	}
	below, isBelow := strings.CutPrefix(path, templateSpecPath+"/")
	if !isBelow {
		return rewrite{}
	}
	name, known := fields.lookUp(below)
	if !known {
		return rewrite{impossible: name + " is not a field of " + OldVersion}
	}
	c.checkFields(fields, op.get("value"), name)
	if kind == machineTemplateKind {
		return c.machineRewrite(op, below, m)
	}
	switch name {
	case "cloneSpec":
		return rewrite{pointless: whyNoCloneSpec}
	case "credentialsRef":
		c.secretNamespace(op.get("value", "namespace"))
	case "credentialsRef.namespace":
		c.secretNamespace(op.get("value"))
	}
	return rewrite{}
}

const (
	skipCloudInitPath = "checks/skipCloudInitStatus"
	// skipsCloudInit is among the keys of a template in which that field is true.
	skipsCloudInit = skipCloudInitPath + "=true"
)

// skipCloudInitRewrite keeps a patch to true, as converted templates keep that value. Without the patch,
// Cluster API would find the templates changed, and replace every machine.
func skipCloudInitRewrite(value *node, m machines) rewrite {
	switch {
	case value.is(scalar) && value.value == true:
		return rewrite{path: skipCloudInitPath}
	case value.is(scalar) && value.value == false && m.keys[skipsCloudInit]:
		return rewrite{impossible: "Nodeyard accepts only true there, and without the patch a machine template's true would stay"}
	case value.is(scalar) && value.value == false:
		return rewrite{pointless: whyNoCloudInit}
	default:
		return rewrite{impossible: "Nodeyard accepts only true there, and the patch may give something else"}
	}
}

// lookUp returns a JSON pointer as the table spells it, as far as the table goes.
func (t table) lookUp(pointer string) (path string, known bool) {
	for key := range strings.SplitSeq(pointer, "/") {
		if _, err := strconv.Atoi(key); err == nil || key == "-" {
			path += "[]"
		} else {
			path = strings.TrimPrefix(path+"."+key, ".")
		}
		if isRow, known := t.paths[path]; isRow || !known {
			return path, known
		}
	}
	return path, true
}

func inPlace(convert func(*node)) func(*node) *node {
	return func(n *node) *node {
		convert(n)
		return n
	}
}

func asList(n *node) *node { return newList(n) }

func (c *converter) machineRewrite(op *node, path string, m machines) rewrite {
	switch first, _, _ := strings.Cut(path, "/"); {
	case path == "providerID":
		return rewrite{pointless: whyNoProviderID}
	case path == skipCloudInitPath:
		return skipCloudInitRewrite(op.get("value"), m)
	case path == "checks":
		return rewrite{value: inPlace(c.checks), template: checksTemplate}
	case path == "metadataSettings":
		return rewrite{value: inPlace(c.metadataSettings), template: metadataTemplate, onRemove: newMapping(newEntry("providerIDInjection", newScalar(false)))}
	case path == "metadataSettings/providerIDInjection":
		return rewrite{onRemove: newScalar(false)}
	case path == "target":
		return rewrite{path: "allowedNodes", value: asList, template: listTemplate}
	case first == "allowedNodes" && m.keys["target"]:
		return rewrite{impossible: "the class also uses target, which overrode allowedNodes and now is the same field"}
	case first == "allowedNodes" && m.absent:
		c.report(Note, op.line, "This patch sets allowedNodes, and a machine template of the class is not in this file. If that template has target, which overrode allowedNodes, the patch now wins",
			"in that case remove the patch")
	case strings.HasPrefix(path, "network/vrfs"):
		return vrfsRewrite(op)
	case first == "network":
		return c.networkRewrite(path, m)
	}
	return rewrite{}
}

func (c *converter) networkRewrite(path string, m machines) rewrite {
	const (
		devices  = "network/networkDevices"
		ifUnused = ". It is converted only if the class's machine templates are in the same file, and neither they nor a patch can set "
	)
	field, inDefault := strings.CutPrefix(path, "network/default/")
	switch {
	case path == "network":
		return rewrite{value: inPlace(c.network), template: networkTemplate}
	case path == "network/default" && m.lack("additionalDevices"):
		return rewrite{path: devices, template: defaultDeviceTemplate, value: func(n *node) *node {
			if c.has(mapping, n, "network.default") {
				c.defaultDevice(n)
			}
			return newList(n)
		}}
	case path == "network/default":
		return rewrite{impossible: "Cluster API cannot replace one item of a list" + ifUnused + "additionalDevices"}
	case path == "network/additionalDevices/-":
		return rewrite{path: devices + "/-", template: deviceTemplate, value: inPlace(func(n *node) {
			if c.has(mapping, n, "An item of network.additionalDevices") {
				c.device(n)
			}
		})}
	case strings.HasPrefix(path, "network/additionalDevices"):
		return rewrite{impossible: "these NICs now follow net0 in one list, and Cluster API can patch only the first item of a list, or append one"}
	case !inDefault:
		return rewrite{}
	case field == "mtu":
		return rewrite{path: devices + "/0/mtu", also: devices + "/0/linkMtu"}
	}
	pool, inPool, _ := strings.Cut(field, "/")
	if families[pool] == "" {
		return rewrite{path: devices + "/0/" + field}
	}
	other := slices.DeleteFunc(slices.Collect(maps.Keys(families)), func(key string) bool { return key == pool })[0]
	switch {
	case pool == "ipv4PoolRef" && inPool != "", m.lack(other) && inPool != "":
		// The IPv4 pool is always the first.
		return rewrite{path: devices + "/0/ipPoolRef/0/" + inPool}
	case m.lack(other):
		return rewrite{path: devices + "/0/ipPoolRef", value: asList, template: listTemplate, also: devices + "/0/" + families[pool], alsoValue: newScalar(false)}
	default:
		return rewrite{impossible: "both pools of a NIC are now in one list" + ifUnused + other}
	}
}
