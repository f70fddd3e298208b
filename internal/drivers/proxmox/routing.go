package proxmox

import (
	"cmp"
	"fmt"
	"net/netip"
	"slices"
	"strings"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/bootstrap"
	"github.com/nodeyard/nodeyard/internal/driver"
)

// vrfTable returns the table of a NIC's VRF, or 0.
func (s Settings) vrfTable(nic string) int32 {
	for _, vrf := range s.Network.VRFs {
		if slices.Contains(vrf.Interfaces, nic) {
			return vrf.Table
		}
	}
	return 0
}

// guestVRFs adds each VRF's routes to its interfaces, since a route leaves through one of those.
func guestVRFs(s Settings, interfaces []bootstrap.Interface) ([]bootstrap.VRF, error) {
	var vrfs []bootstrap.VRF
	for _, given := range s.Network.VRFs {
		owner := "VRF " + given.Name
		routes, err := parseRoutes(owner, given.Routes, given.Table)
		if err != nil {
			return nil, err
		}
		for _, route := range routes {
			nic := exitOf(route, given, interfaces)
			if nic == nil {
				return nil, driver.Errorf(driver.Misconfigured, "%s has routes, and none of the machine's NICs to send them through: list a NIC in its interfaces", owner)
			}
			nic.Routes = append(nic.Routes, route)
		}
		rules, err := parseRules(owner, given.RoutingPolicy, given.Table)
		if err != nil {
			return nil, err
		}
		vrfs = append(vrfs, bootstrap.VRF{Name: given.Name, Table: given.Table, Interfaces: given.Interfaces, Rules: rules})
	}
	return vrfs, nil
}

// exitOf returns the VRF's interface that is on the gateway's subnet, or else its first, or nil.
func exitOf(route bootstrap.Route, vrf infrav1.ProxmoxVRF, interfaces []bootstrap.Interface) *bootstrap.Interface {
	var first *bootstrap.Interface
	for _, name := range vrf.Interfaces {
		i := slices.IndexFunc(interfaces, func(nic bootstrap.Interface) bool { return nic.Name == name })
		if i < 0 {
			continue
		}
		if slices.ContainsFunc(interfaces[i].Addresses, func(subnet netip.Prefix) bool { return subnet.Contains(route.Via) }) {
			return &interfaces[i]
		}
		first = cmp.Or(first, &interfaces[i])
	}
	return first
}

// isPlaceholder says whether a gateway is outside its subnet. IONOS's load-balancer template gives its
// pools such gateways, and counts on getting no route from them: one would hide the VRF's routes from BGP.
func isPlaceholder(address driver.Address) bool {
	linkLocal6 := address.Gateway.Is6() && address.Gateway.IsLinkLocalUnicast()
	return !address.Prefix.Contains(address.Gateway) && !address.Prefix.IsSingleIP() && !linkLocal6
}

// parseRoutes puts the routes that name no table into the one given.
func parseRoutes(owner string, given []infrav1.ProxmoxRoute, table int32) ([]bootstrap.Route, error) {
	var routes []bootstrap.Route
	for _, text := range given {
		route, err := parseRoute(text)
		if err != nil {
			return nil, driver.Errorf(driver.Misconfigured, "the route of %s to %q %w", owner, text.To, err)
		}
		// Outside a VRF the main table goes without saying, and not every guest can read its number.
		if route.Table = cmp.Or(text.Table, table); table == 0 && route.Table == bootstrap.MainTable {
			route.Table = 0
		}
		routes = append(routes, route)
	}
	return routes, nil
}

func parseRoute(given infrav1.ProxmoxRoute) (bootstrap.Route, error) {
	route := bootstrap.Route{Metric: given.Metric}
	route.Via, _ = netip.ParseAddr(given.Via)
	route.To = parseTarget(given.To, route.Via.Is6() || (given.Is6 && given.Via == ""))
	if !route.To.IsValid() || (given.Via != "" && (!route.Via.IsValid() || route.Via.Is6() != route.To.Addr().Is6())) {
		return route, fmt.Errorf("needs a CIDR and a gateway of the same IP version, and has the gateway %q: correct it", given.Via)
	}
	return route, nil
}

// parseRules leads the rules that name no table to the one given.
func parseRules(owner string, given []infrav1.ProxmoxRoutingRule, table int32) ([]bootstrap.Rule, error) {
	var rules []bootstrap.Rule
	for _, text := range given {
		// "all" is of the IP version of the rule's other end.
		is6 := func(other string) bool { return parseTarget(cmp.Or(other, "all"), text.Is6).Addr().Is6() }
		rule := bootstrap.Rule{
			From: parseTarget(text.From, is6(text.To)), To: parseTarget(text.To, is6(text.From)),
			Table: cmp.Or(text.Table, table), Priority: uint32(text.Priority),
		}
		if rule.From.IsValid() != (text.From != "") || rule.To.IsValid() != (text.To != "") {
			return nil, driver.Errorf(driver.Misconfigured, "the rule of %s from %q to %q needs CIDRs or addresses: correct it", owner, text.From, text.To)
		}
		rules = append(rules, rule)
	}
	return rules, nil
}

// parseTarget reads a CIDR, an address, or a word for all addresses. It returns the zero Prefix for anything else.
func parseTarget(text string, is6 bool) netip.Prefix {
	if text == "default" || text == "all" {
		return everywhere(is6)
	}
	if single, err := netip.ParseAddr(text); err == nil {
		return netip.PrefixFrom(single, single.BitLen())
	}
	prefix, _ := netip.ParsePrefix(text)
	return prefix.Masked()
}

func everywhere(is6 bool) netip.Prefix {
	if is6 {
		return netip.PrefixFrom(netip.IPv6Unspecified(), 0)
	}
	return netip.PrefixFrom(netip.IPv4Unspecified(), 0)
}

// mainFirst leaves out the addresses in VRFs, at which the kubelet does not answer. It puts a lease before the
// pools of further NICs, as the guest's default routes do.
func (s Settings) mainFirst(addresses []netip.Addr, static []driver.Address) []netip.Addr {
	devices := slices.DeleteFunc(s.devices(), func(d device) bool { return s.vrfTable(d.Name) != 0 })
	var main, further []netip.Addr
	for _, address := range addresses {
		i := slices.IndexFunc(static, func(a driver.Address) bool { return a.Prefix.Addr() == address })
		if i < 0 {
			main = append(main, address)
			continue
		}
		switch nic, kind, _ := strings.Cut(static[i].Slot, "/"); {
		case s.vrfTable(nic) != 0:
		case strings.Contains(kind, "/") && len(devices) > 0 && nic != devices[0].Name:
			further = append(further, address)
		default:
			main = append(main, address)
		}
	}
	return append(main, further...)
}
