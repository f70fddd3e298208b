package doctor

import (
	"cmp"
	"fmt"
	"maps"
	"net/netip"
	"slices"
	"strings"

	"sigs.k8s.io/yaml"
)

// checkSpread finds members of a control plane that share a hypervisor, or that would.
func (e *evaluation) checkSpread(g *group) {
	// A rollout has one member too many, and it is not known which one goes.
	if !g.controlPlane || len(g.members) > g.wanted || len(g.outdated) > 0 {
		return
	}
	members, verb := map[string]int{}, "share"
	for _, m := range g.members {
		if m.infra != nil && holds(m.infra) {
			members[hostOf(m)]++
		}
	}
	for _, h := range e.holdings {
		if h.group == g {
			members[h.Host]++
			verb = "would share"
		}
	}
	for _, host := range slices.Sorted(maps.Keys(members)) {
		if host == "" || members[host] < 2 {
			continue
		}
		level, outcome := Warning, "the cluster's API stops when that host does"
		if left := g.wanted - members[host]; left > g.wanted/2 {
			level, outcome = Note, "that host takes them all down, which the others survive"
		}
		e.Findings.Add(level, g.name, fmt.Sprintf("%d of its %d members %s the host %s, so %s", members[host], g.wanted, verb, host, outcome),
			"allow as many hosts as there are members; once another host has room, migrate one of these VMs or delete its Machine")
	}
}

// hostOf prefers the status, which follows a VM that has migrated.
func hostOf(m member) (host string) {
	if claim := m.infra.Binding().Claim; claim != nil {
		host = claim.Host
	}
	return cmp.Or(m.infra.SharedStatus().Instance.Host, host)
}

// checkKubeVIP compares the address in a control plane's own manifest of kube-vip with the endpoint.
func (e *evaluation) checkKubeVIP(g *group) {
	if !g.controlPlane {
		return
	}
	for _, address := range kubeVIPAddresses([]any{g.config.spec, g.config.included}) {
		held, notIP := netip.ParseAddr(address)
		endpoint, isName := netip.ParseAddr(g.cluster.host)
		switch {
		case address == "":
			e.fault(g.name, "kube-vip is given an empty address, so it would not hold the endpoint",
				"set CONTROL_PLANE_ENDPOINT_IP to a free address in the machines' subnet, and generate the manifest again")
		case notIP == nil && isName == nil && held != endpoint:
			e.Findings.Add(Warning, g.name, fmt.Sprintf("the endpoint is %s, but kube-vip would hold %s", endpoint, held), "use one address for both, unless the first is forwarded to the second")
		}
	}
}

// kubeVIPAddresses looks through decoded JSON, and through the manifests that are text in it.
func kubeVIPAddresses(value any) (found []string) {
	var parts []any
	switch value := value.(type) {
	case string:
		if !strings.Contains(value, "cp_enable") || !strings.Contains(value, "\n") {
			return nil
		}
		for document := range strings.SplitSeq(value, "\n---") {
			var object map[string]any
			if yaml.Unmarshal([]byte(document), &object) == nil {
				parts = append(parts, object)
			}
		}
	case []any:
		parts = value
	case map[string]any:
		if address, serves := addressIn(value["env"]); serves {
			return []string{address}
		}
		parts = slices.Collect(maps.Values(value))
	}
	for _, part := range parts {
		found = append(found, kubeVIPAddresses(part)...)
	}
	return found
}

// addressIn reports false unless a container's environment serves a control plane, and states the address.
func addressIn(env any) (string, bool) {
	entries, _ := env.([]any)
	values := map[string]string{}
	for _, entry := range entries {
		if valueAt(entry, "valueFrom") == nil {
			values[textAt(entry, "name")] = strings.TrimSpace(textAt(entry, "value"))
		}
	}
	address, stated := values["address"]
	older, statedOlder := values["vip_address"]
	return cmp.Or(address, older), values["cp_enable"] == "true" && (stated || statedOlder)
}
