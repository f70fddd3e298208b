package convert

import (
	"regexp"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// A class's patch can convert the shape of a network, but not the routing in it: only a whole template
// tells which NIC was eth1.

const routingRemedy = "name NICs as in networkDevices, such as net1, and leave empty fields out"

var oldInterface = regexp.MustCompile(`^eth\d+$`)

// Variables returns what has no equal among the values of a Cluster's variables.
func Variables(cluster *unstructured.Unstructured) []Finding {
	var c converter
	c.variables(fromValue(cluster.Object))
	return c.findings
}

func (c *converter) variables(cluster *node) {
	cluster.get("spec", "topology").walk("", func(key string, n *node) {
		if key != "variables" && key != "overrides" || !n.is(list) {
			return
		}
		for _, variable := range n.members() {
			if what, line := oldRouting(variable.value.get("value")); what != "" {
				c.report(NoEqual, line, "The variable "+variable.value.str("name")+" has "+what+", which a class cannot convert", routingRemedy)
			}
		}
	})
}

// oldRouting finds, in any value, the first thing that a conversion would change in a VRF or in a NIC's routing.
func oldRouting(value *node) (what string, line int) {
	value.walk("", func(_ string, n *node) {
		isVRF := n.entry("table") != nil && n.entry("name") != nil
		if what != "" || !isVRF && n.entry("bridge") == nil {
			return
		}
		for _, item := range n.get("interfaces").members() {
			if name := item.value.str(); oldInterface.MatchString(name) {
				what, line = "the NIC name "+name, item.line
			}
		}
		for _, item := range slices.Concat(n.get("routes").members(), n.get("routingPolicy").members()) {
			if i := slices.IndexFunc(item.value.members(), standsForNone); i >= 0 {
				what, line = "an empty "+item.value.members()[i].key, item.value.members()[i].line
			}
		}
	})
	return what, line
}

var mentionsOldInterface = regexp.MustCompile(`\beth\d+\b`)

// vrfsRewrite is for a patch of network/vrfs, or of anything in it.
func vrfsRewrite(op *node) rewrite {
	what, _ := oldRouting(op.get("value"))
	op.walk("", func(_ string, n *node) {
		if name := mentionsOldInterface.FindString(n.str()); name != "" {
			what = "the NIC name " + name
		}
	})
	if what == "" {
		return rewrite{}
	}
	return rewrite{impossible: "it has " + what + ", which is converted only in a whole network"}
}
