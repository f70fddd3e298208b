package bootstrap

import (
	"cmp"
	"net/netip"
	"slices"
	"strconv"
)

// networkV2 is network-config for cloud-init and Talos. Older Talos knows no "network" key around it.
type networkV2 struct {
	Version   int                   `yaml:"version"`
	Ethernets map[quoted]ethernetV2 `yaml:"ethernets"`
	// Only netplan knows VRFs.
	VRFs map[quoted]vrfV2 `yaml:"vrfs,omitempty"`
}

type vrfV2 struct {
	Table      int32    `yaml:"table"`
	Interfaces []quoted `yaml:"interfaces,omitempty"`
	Rules      []ruleV2 `yaml:"routing-policy,omitempty"`
}

type ruleV2 struct {
	From     quoted `yaml:"from,omitempty"`
	To       quoted `yaml:"to,omitempty"`
	Table    int32  `yaml:"table"`
	Priority uint32 `yaml:"priority,omitempty"`
}

type ethernetV2 struct {
	Match struct {
		MAC quoted `yaml:"macaddress"`
	} `yaml:"match"`
	MTU            int      `yaml:"mtu,omitempty"`
	DHCP4          bool     `yaml:"dhcp4"`
	DHCP6          bool     `yaml:"dhcp6"`
	DHCPIdentifier string   `yaml:"dhcp-identifier,omitempty"`
	Optional       bool     `yaml:"optional,omitempty"`
	Addresses      []quoted `yaml:"addresses,omitempty"`
	Gateway6       quoted   `yaml:"gateway6,omitempty"`
	Nameservers    struct {
		Addresses []quoted `yaml:"addresses,omitempty"`
	} `yaml:"nameservers,omitempty"`
	Routes []routeV2 `yaml:"routes,omitempty"`
	Rules  []ruleV2  `yaml:"routing-policy,omitempty"`
}

type routeV2 struct {
	To     quoted `yaml:"to"`
	Via    quoted `yaml:"via"`
	Scope  string `yaml:"scope,omitempty"`
	OnLink bool   `yaml:"on-link,omitempty"`
	Metric *int32 `yaml:"metric,omitempty"`
	Table  int32  `yaml:"table,omitempty"`
}

func newNetworkV2(interfaces []Interface, vrfs []VRF) networkV2 {
	config := networkV2{Version: 2, Ethernets: map[quoted]ethernetV2{}, VRFs: map[quoted]vrfV2{}}
	for _, nic := range interfaces {
		ethernet := ethernetV2{MTU: nic.MTU, DHCP4: nic.DHCP4, DHCP6: nic.DHCP6, Optional: nic.unaddressed(), Addresses: quotedAll(nic.Addresses)}
		ethernet.Match.MAC = quoted(nic.MAC.String())
		ethernet.Nameservers.Addresses = quotedAll(nic.DNSServers)
		ethernet.Rules = rulesV2(nic.Rules)
		if nic.DHCP4 {
			// The default comes from the machine ID, which clones share.
			ethernet.DHCPIdentifier = "mac"
		}
		for _, route := range nic.Routes {
			if ethernet.Gateway6 == "" && fitsGateway6(nic, route) {
				ethernet.Gateway6 = quoted(route.Via.String())
			} else {
				ethernet.Routes = append(ethernet.Routes, newRouteV2(nic, route))
			}
		}
		config.Ethernets[quoted(nic.Name)] = ethernet
	}
	for _, vrf := range vrfs {
		device := vrfV2{Table: vrf.Table, Rules: rulesV2(vrf.Rules)}
		for _, name := range vrf.Interfaces {
			device.Interfaces = append(device.Interfaces, quoted(name))
		}
		config.VRFs[quoted(vrf.Name)] = device
	}
	return config
}

func rulesV2(rules []Rule) []ruleV2 {
	text := func(prefix netip.Prefix) quoted {
		if !prefix.IsValid() {
			return ""
		}
		return quoted(prefix.Masked().String())
	}
	var converted []ruleV2
	for _, rule := range rules {
		converted = append(converted, ruleV2{From: text(rule.From), To: text(rule.To), Table: rule.Table, Priority: rule.Priority})
	}
	return converted
}

// fitsGateway6 says whether the deprecated key can express a route. It is used where it can,
// because cloud-init 22.4 renders ::/0 as ::/64 for all but netplan.
func fitsGateway6(nic Interface, route Route) bool {
	return route.To.Bits() == 0 && route.Via.Is6() && route.hasGateway() && route.Metric == nil && route.Table == 0 &&
		nic.address(false).IsValid() && !nic.outsideSubnets(route)
}

func newRouteV2(nic Interface, route Route) routeV2 {
	r := routeV2{To: quoted(route.To.Masked().String()), OnLink: nic.outsideSubnets(route), Metric: route.Metric, Table: route.Table}
	// Talos and cloud-init's ifupdown renderer give up the whole network over a route without via.
	switch {
	case route.hasGateway():
		r.Via = quoted(route.Via.String())
	case route.To.Addr().Is4():
		r.Via, r.Scope = "0.0.0.0", "link"
	default:
		r.Via, r.Scope = "::", "link"
	}
	return r
}

// forTalos names the interfaces eth0, eth1 and so on, as older Talos goes by those names and not by
// MAC. IPv4 comes first, because Talos reaches an on-link IPv4 gateway from the first address.
func forTalos(interfaces []Interface) []Interface {
	interfaces = slices.Clone(interfaces)
	for i := range interfaces {
		nic := &interfaces[i]
		nic.Name = "eth" + strconv.Itoa(i)
		nic.Addresses = slices.SortedStableFunc(slices.Values(nic.Addresses), func(a, b netip.Prefix) int {
			return cmp.Compare(a.Addr().BitLen(), b.Addr().BitLen())
		})
	}
	return interfaces
}
