package convert

import (
	"slices"
	"strings"
)

// field is a row of the table of v1alpha1's fields. The manual's copy is checked against it.
type field struct {
	// path starts below the spec of a machine or a cluster.
	path string
	// becomes is the path in Nodeyard, or empty if there is none.
	becomes string
	note    string
}

// table holds all fields of a spec. One that is in no row is reported.
type table struct {
	rows []field
	// paths is true for a row's own, and false for one that only leads to rows.
	paths map[string]bool
}

func newTable(groups ...[]field) table {
	t := table{paths: map[string]bool{}}
	for _, group := range groups {
		t.rows = append(t.rows, group...)
	}
	for _, row := range t.rows {
		for i, sign := range row.path {
			if sign == '.' || sign == '[' {
				t.paths[row.path[:i]] = false
			}
		}
		t.paths[row.path] = true
	}
	return t
}

// under returns rows for fields that keep their names, and whose parent may change.
func under(from, to string, names ...string) (rows []field) {
	for _, name := range names {
		rows = append(rows, field{path: from + name, becomes: to + name})
	}
	return rows
}

func same(parent string, names ...string) []field { return under(parent, parent, names...) }

const (
	oldDefault    = "network.default."
	oldAdditional = "network.additionalDevices[]."
	firstDevice   = "network.networkDevices[0]."
	otherDevice   = "network.networkDevices[]."
)

var (
	nicFields     = []string{"bridge", "model", "vlan", "dnsServers"}
	routingFields = []string{
		"routes[].to", "routes[].via", "routes[].metric", "routes[].table",
		"routingPolicy[].from", "routingPolicy[].to", "routingPolicy[].table", "routingPolicy[].priority",
	}

	machineFields = newTable(
		under(oldDefault, firstDevice, nicFields...),
		[]field{
			{oldDefault + "mtu", firstDevice + "mtu", "Also set `linkMtu`, because IONOS's provider sets this MTU in the guest too."},
			{oldDefault + "ipv4PoolRef", firstDevice + "ipPoolRef[]", "Also set `defaultIPv4: false`, because the pool replaces the cluster's `ipv4Config`."},
			{oldDefault + "ipv6PoolRef", firstDevice + "ipPoolRef[]", "Also set `defaultIPv6: false`, because the pool replaces the cluster's `ipv6Config`."},
		},
		under(oldAdditional, otherDevice, append([]string{"name", "mtu", "linkMtu"}, nicFields...)...),
		under(oldAdditional, otherDevice, routingFields...),
		[]field{
			{oldAdditional + "ipv4PoolRef", otherDevice + "ipPoolRef[]", ""},
			{oldAdditional + "ipv6PoolRef", otherDevice + "ipPoolRef[]", ""},
			{"network.vrfs[].interfaces", "network.vrfs[].interfaces", "Use the NIC's `name`, such as `net1`, instead of `eth1`."},
			{"target", "allowedNodes[]", "The list holds this one host. It replaces the machine's former `allowedNodes`, which had no effect."},
			{"metadataSettings.providerIDInjection", "metadataSettings.providerIDInjection", "Set it to `false` if it is missing. Nodeyard's default is `true`."},
			{"checks.skipCloudInitStatus", "checks.skipCloudInitStatus", "Remove it unless it is `true`. Nodeyard runs no command in a guest."},
			{"providerID", "providerID", "Remove it from a template."},
		},
		same("", "sourceNode", "templateID", "snapName", "full", "storage", "format", "pool", "description", "tags", "allowedNodes",
			"virtualMachineID", "numSockets", "numCores", "memoryMiB", "checks.skipQemuGuestAgent"),
		same("templateSelector.", "matchTags", "matchPolicy"),
		same("vmIDRange.", "start", "end"),
		same("disks.bootVolume.", "disk", "sizeGb"),
		same("network.vrfs[].", append([]string{"name", "table"}, routingFields...)...),
	)

	clusterFields = newTable(
		[]field{
			{"cloneSpec", "", "IONOS's provider never reads it. A ClusterClass's variable of the same name stays."},
			{"credentialsRef.namespace", "credentialsRef.namespace", "It must be the object's own namespace. Copy the Secret there."},
		},
		same("", "allowedNodes", "dnsServers", "externalManagedControlPlane", "credentialsRef.name", "schedulerHints.memoryAdjustment"),
		same("controlPlaneEndpoint.", "host", "port"),
		same("ipv4Config.", "addresses", "prefix", "gateway", "metric"),
		same("ipv6Config.", "addresses", "prefix", "gateway", "metric"),
	)
)

// checkFields reports those at or below a path that v1alpha1 does not have.
func (c *converter) checkFields(t table, n *node, path string) {
	if t.paths[path] {
		return
	}
	for _, e := range n.members() {
		below := strings.TrimPrefix(path+"."+e.key, ".")
		if n.is(list) {
			below = path + "[]"
		}
		if _, known := t.paths[below]; known {
			c.checkFields(t, e.value, below)
		} else {
			c.unknownField(e.line, below)
		}
	}
}

// checkKeys is for the levels above a spec, where a field ends up that is not indented enough.
func (c *converter) checkKeys(n *node, parent string, known ...string) {
	for _, e := range n.members() {
		if n.is(mapping) && !slices.Contains(known, e.key) {
			c.unknownField(e.line, parent+e.key)
		}
	}
}

func (c *converter) unknownField(line int, path string) {
	c.report(NoEqual, line, path+" is not a field of "+OldVersion+", so it has no equal", "correct its spelling or its indentation, or remove it")
}
