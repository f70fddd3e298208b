package bootstrap

import (
	"errors"
	"fmt"
	"net"
	"net/netip"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Guest is what a machine is told about itself. InstanceID and Hostname are required.
type Guest struct {
	InstanceID string
	Hostname   string
	ProviderID string
	Region     string
	Zone       string
	// Host is the Proxmox host on which the guest first boots.
	Host              string
	InstanceType      string
	ControlPlaneHost  string
	KubernetesVersion string
	// Without Interfaces, the guest configures its network as its image does by default.
	Interfaces []Interface
	VRFs       []VRF
}

// Interface is a network interface, which the guest finds by its MAC address.
type Interface struct {
	// Name is the hypervisor's name, such as net0. The guest's device is not renamed.
	Name string
	MAC  net.HardwareAddr
	// MTU is left to the guest if it is 0.
	MTU          int
	DHCP4, DHCP6 bool
	Addresses    []netip.Prefix
	DNSServers   []netip.Addr
	Routes       []Route
	Rules        []Rule
}

// Route is a static route. A default gateway is a route to 0.0.0.0/0 or ::/0.
type Route struct {
	To netip.Prefix
	// Via is the zero Addr if To is on the link.
	Via    netip.Addr
	Metric *int32
	// Table is 0 for the main table.
	Table int32
}

// An interface's name becomes part of a file's.
var interfaceName = regexp.MustCompile(`\A[a-zA-Z0-9][a-zA-Z0-9_-]{0,14}\z`)

func (g Guest) validate() error {
	if g.InstanceID == "" || g.Hostname == "" {
		return errors.New("the guest has no instance ID or no host name: set both")
	}
	for _, datum := range g.metaData() {
		if text := datum.value; !utf8.ValidString(text) || strings.ContainsFunc(text, unicode.IsControl) {
			return fmt.Errorf("%q cannot go into the guest's metadata: use UTF-8 without control characters", text)
		}
	}
	for i, nic := range g.Interfaces {
		if err := nic.validate(); err != nil {
			return fmt.Errorf("interface %q %w", nic.Name, err)
		}
		for _, other := range g.Interfaces[:i] {
			if other.Name == nic.Name || slices.Equal(other.MAC, nic.MAC) {
				return fmt.Errorf("interfaces %q and %q share a name or a MAC address: give each its own", other.Name, nic.Name)
			}
		}
	}
	return g.validateVRFs()
}

func (i Interface) validate() error {
	switch {
	case !interfaceName.MatchString(i.Name):
		return errors.New("has an invalid name: use up to 15 letters, digits, dashes and underscores")
	case len(i.MAC) != 6:
		return errors.New("has no Ethernet address: give it a MAC address of 6 bytes")
	case i.MTU < 0:
		return errors.New("has a negative MTU: use 0 for the default")
	case slices.ContainsFunc(i.Addresses, func(p netip.Prefix) bool { return !p.IsValid() || !isPlain(p.Addr()) }):
		return errors.New("has an invalid address: use a plain IPv4 or IPv6 address with a prefix length")
	case slices.ContainsFunc(i.DNSServers, func(a netip.Addr) bool { return !isPlain(a) }):
		return errors.New("has an invalid DNS server: use a plain IPv4 or IPv6 address")
	}
	for _, route := range i.Routes {
		switch {
		case !route.To.IsValid() || !isPlain(route.To.Addr()):
			return errors.New("has a route without a valid destination: use an IPv4 or IPv6 prefix")
		case route.Via.IsValid() && (!isPlain(route.Via) || route.Via.Is4() != route.To.Addr().Is4()):
			return fmt.Errorf("has a route to %s via %q: use a plain address of the destination's family", route.To, route.Via)
		case route.Metric != nil && *route.Metric < 0:
			return fmt.Errorf("has a route to %s with a negative metric: use 0 or more", route.To)
		}
	}
	return validateRules(i.Rules)
}

func isPlain(a netip.Addr) bool { return a.IsValid() && a.Zone() == "" && !a.Is4In6() }

// unaddressed interfaces never come online, so the boot must not wait for them.
func (i Interface) unaddressed() bool { return !i.DHCP4 && !i.DHCP6 && len(i.Addresses) == 0 }

// outsideSubnets says whether a route's gateway must be declared on-link for the kernel to take it.
func (i Interface) outsideSubnets(r Route) bool {
	if !r.hasGateway() || r.Via.Is4() && i.DHCP4 || r.Via.Is6() && (i.DHCP6 || r.Via.IsLinkLocalUnicast()) {
		return false
	}
	return i.address(r.Via.Is4()).IsValid() && !slices.ContainsFunc(i.Addresses, func(p netip.Prefix) bool { return p.Contains(r.Via) })
}

// address returns the first static address of a family, or the zero Prefix.
func (i Interface) address(ipv4 bool) netip.Prefix {
	for _, address := range i.Addresses {
		if address.Addr().Is4() == ipv4 {
			return address
		}
	}
	return netip.Prefix{}
}

// gateway returns the first default gateway of a family in the main table, or the zero Addr.
func (i Interface) gateway(ipv4 bool) netip.Addr {
	for _, route := range i.Routes {
		if route.To.Bits() == 0 && route.hasGateway() && route.inMainTable() && route.Via.Is4() == ipv4 {
			return route.Via
		}
	}
	return netip.Addr{}
}

func (r Route) hasGateway() bool { return r.Via.IsValid() && !r.Via.IsUnspecified() }
