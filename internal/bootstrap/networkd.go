package bootstrap

import (
	"fmt"
	"strings"
)

// networkdUnit returns an interface's .network file for systemd-networkd.
func networkdUnit(nic Interface) string {
	var unit strings.Builder
	// The type keeps out VLANs and bridges, which borrow the MAC address.
	fmt.Fprintf(&unit, "[Match]\nMACAddress=%s\nType=ether\n", nic.MAC)
	if nic.MTU > 0 || nic.unaddressed() {
		unit.WriteString("\n[Link]\n")
	}
	if nic.MTU > 0 {
		fmt.Fprintf(&unit, "MTUBytes=%d\n", nic.MTU)
	}
	if nic.unaddressed() {
		unit.WriteString("RequiredForOnline=no\n")
	}

	fmt.Fprintf(&unit, "\n[Network]\nDHCP=%s\n", networkdDHCP(nic))
	for _, address := range nic.Addresses {
		fmt.Fprintf(&unit, "Address=%s\n", address)
	}
	for _, server := range nic.DNSServers {
		fmt.Fprintf(&unit, "DNS=%s\n", server)
	}
	// The default identifiers come from the machine ID, which clones share.
	if nic.DHCP4 {
		unit.WriteString("\n[DHCPv4]\nClientIdentifier=mac\n")
	}
	if nic.DHCP6 {
		unit.WriteString("\n[DHCPv6]\nDUIDType=link-layer\n")
	}

	for _, route := range nic.Routes {
		fmt.Fprintf(&unit, "\n[Route]\nDestination=%s\n", route.To.Masked())
		if route.hasGateway() {
			fmt.Fprintf(&unit, "Gateway=%s\n", route.Via)
		} else {
			unit.WriteString("Scope=link\n")
		}
		if nic.outsideSubnets(route) {
			unit.WriteString("GatewayOnLink=yes\n")
		}
		if route.Metric != nil {
			fmt.Fprintf(&unit, "Metric=%d\n", *route.Metric)
		}
	}
	return unit.String()
}

func networkdDHCP(nic Interface) string {
	switch {
	case nic.DHCP4 && nic.DHCP6:
		return "yes"
	case nic.DHCP4:
		return "ipv4"
	case nic.DHCP6:
		return "ipv6"
	default:
		return "no"
	}
}
