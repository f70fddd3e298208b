package bootstrap

import (
	"fmt"
	"strings"
)

// networkdUnit returns an interface's .network file for systemd-networkd. vrf may be empty.
func networkdUnit(nic Interface, vrf string) string {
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
	if vrf != "" {
		fmt.Fprintf(&unit, "VRF=%s\n", vrf)
	}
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

	writeRoutes(&unit, nic)
	writeRules(&unit, nic.Rules)
	return unit.String()
}

// networkdVRF returns a VRF's .netdev and .network files.
func networkdVRF(vrf VRF) (netdev, network string) {
	var unit strings.Builder
	// The device has no address, so the boot must not wait for it.
	fmt.Fprintf(&unit, "[Match]\nName=%s\n\n[Link]\nRequiredForOnline=no\n\n[Network]\nConfigureWithoutCarrier=yes\n", vrf.Name)
	writeRules(&unit, vrf.Rules)
	return fmt.Sprintf("[NetDev]\nName=%s\nKind=vrf\n\n[VRF]\nTable=%d\n", vrf.Name, vrf.Table), unit.String()
}

func writeRoutes(unit *strings.Builder, nic Interface) {
	for _, route := range nic.Routes {
		fmt.Fprintf(unit, "\n[Route]\nDestination=%s\n", route.To.Masked())
		if route.hasGateway() {
			fmt.Fprintf(unit, "Gateway=%s\n", route.Via)
		} else {
			unit.WriteString("Scope=link\n")
		}
		if nic.outsideSubnets(route) {
			unit.WriteString("GatewayOnLink=yes\n")
		}
		if route.Metric != nil {
			fmt.Fprintf(unit, "Metric=%d\n", *route.Metric)
		}
		if route.Table != 0 {
			fmt.Fprintf(unit, "Table=%d\n", route.Table)
		}
	}
}

func writeRules(unit *strings.Builder, rules []Rule) {
	for _, rule := range rules {
		unit.WriteString("\n[RoutingPolicyRule]\n")
		if rule.From.IsValid() {
			fmt.Fprintf(unit, "From=%s\n", rule.From.Masked())
		}
		if rule.To.IsValid() {
			fmt.Fprintf(unit, "To=%s\n", rule.To.Masked())
		}
		fmt.Fprintf(unit, "Table=%d\n", rule.Table)
		if rule.Priority != 0 {
			fmt.Fprintf(unit, "Priority=%d\n", rule.Priority)
		}
	}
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
