package convert

import (
	"slices"
	"strconv"
	"strings"
)

// families maps the key of a pool to the key that turns the cluster's range of that family off.
var families = map[string]string{"ipv4PoolRef": "defaultIPv4", "ipv6PoolRef": "defaultIPv6"}

// network joins default and additionalDevices into one list. net0 is always its first item, which is the only one that
// a ClusterClass can patch.
func (c *converter) network(network *node) {
	if !c.has(mapping, network, "network") || network.entry("networkDevices") != nil {
		return
	}
	first, others := network.get("default"), network.get("additionalDevices")
	convertible := first.isNull() || c.has(mapping, first, "network.default")
	convertible = (others.isNull() || c.has(list, others, "network.additionalDevices")) && convertible
	for _, item := range others.members() {
		convertible = c.has(mapping, item.value, "An item of network.additionalDevices") && convertible
	}
	if !convertible {
		return
	}
	names := []string{"net0"}
	for _, item := range others.members() {
		c.device(item.value)
		names = append(names, item.value.str("name"))
	}
	for _, vrf := range network.get("vrfs").members() {
		c.routing(vrf.value)
		renameInterfaces(vrf.value.get("interfaces"), names)
	}
	if first.isNull() {
		first = newMapping()
	}
	c.defaultDevice(first)
	joinDevices(network, first)
}

func joinDevices(network, first *node) {
	old := slices.DeleteFunc(network.members(), func(e *entry) bool { return e.key != "default" && e.key != "additionalDevices" })
	if len(old) == 0 {
		network.insert(0, newEntry("networkDevices", newList(first)))
		return
	}
	devices, indent := newList(), usualIndent
	if e := network.entry("additionalDevices"); e != nil && len(e.value.members()) > 0 {
		devices, indent = e.value, e.indent
		if devices.flow && !network.flow {
			toBlock(devices)
		}
	}
	item := newEntry("", first)
	if len(old) == 2 {
		// The later entry's comments go to the items that it brings.
		later, to := old[1].asItem(), item
		if old[1].key == "additionalDevices" && len(devices.entries) > 0 {
			to = devices.entries[0]
		}
		to.above = slices.Concat(shift(later.above, to.column-later.column), remarks(later.comment, to.column), to.above)
	}
	devices.insert(0, item)
	old[0].become("networkDevices", devices)
	old[0].indent = indent
}

// toBlock takes a list out of its brackets, so that it can hold a block.
func toBlock(n *node) {
	for _, e := range n.entries {
		e.above, e.text, e.space, e.column = remarks(e.before+e.after, 0), "", "", 0
	}
	n.entries = append(n.entries, &entry{state: moved, above: remarks(n.closing, 0)})
	n.flow, n.text = false, ""
}

// remarks returns the comments in white space as lines of their own.
func remarks(space string, column int) (lines []string) {
	for line := range strings.Lines(space) {
		if line = strings.TrimSpace(line); line != "" {
			lines = append(lines, spaces(column)+line)
		}
	}
	return lines
}

// defaultDevice writes out what IONOS's provider did for this NIC alone.
func (c *converter) defaultDevice(device *node) {
	addNew := func(after *entry, key string, value *node) {
		// If the key is there, it is reported as unknown.
		if device.entry(key) == nil {
			device.insertAfter(after, newEntry(key, value))
		}
	}
	addNew(nil, "name", newScalar("net0"))
	for _, e := range device.members() {
		switch {
		case e.value.isNull():
		case e.key == "mtu":
			addNew(e, "linkMtu", e.value.clone())
		case families[e.key] != "":
			addNew(e, families[e.key], newScalar(false))
		}
	}
	c.device(device)
}

func (c *converter) device(device *node) {
	c.routing(device)
	if device.entry("ipPoolRef") != nil {
		return
	}
	var pools []*entry
	for _, key := range []string{"ipv4PoolRef", "ipv6PoolRef"} {
		if e := device.entry(key); e != nil && e.value.isNull() {
			c.takeOut(e, "it is empty", "")
		} else if e != nil {
			pools = append(pools, e)
		}
	}
	if len(pools) == 0 {
		return
	}
	refs := newList(pools[0].value)
	if len(pools) == 2 {
		refs.insert(1, pools[1].asItem())
	}
	pools[0].become("ipPoolRef", refs)
}

// routing takes out the zero values that stood for none.
func (c *converter) routing(owner *node) {
	for _, item := range slices.Concat(owner.get("routes").members(), owner.get("routingPolicy").members()) {
		for _, e := range item.value.members() {
			if standsForNone(e) {
				c.takeOut(e, "it is empty", "")
			}
		}
	}
}

func standsForNone(e *entry) bool {
	return e.value.value == "" || e.key == "table" && e.value.value == int64(0)
}

// renameInterfaces replaces the names that IONOS's provider gave NICs by their order.
func renameInterfaces(interfaces *node, names []string) {
	for _, item := range interfaces.members() {
		number, isOld := strings.CutPrefix(item.value.str(), "eth")
		if i, err := strconv.Atoi(number); isOld && err == nil && i >= 0 && i < len(names) && names[i] != "" {
			item.value.setString(names[i])
		}
	}
}
