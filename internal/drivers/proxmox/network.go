package proxmox

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"k8s.io/utils/ptr"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/bootstrap"
	"github.com/nodeyard/nodeyard/internal/driver"
)

type device = infrav1.ProxmoxNetworkDevice

// family is an IP version, as the slots of addresses name it.
type family string

const (
	ipv4 family = "ipv4"
	ipv6 family = "ipv6"
)

const (
	defaultMetric = 100
	// poolMetric puts the gateways of pools behind the cluster's own, in the order of the addresses.
	poolMetric = 2000
)

// network is where a machine's static addresses come from.
type network struct {
	infrav1.ProxmoxNetworkDefaults
	// zone is empty for the cluster's own network.
	zone string
}

func (s Settings) networkOn(host string) network {
	zone, _ := s.askedZone()
	if zone.Zone == "" {
		zone = s.zoneOf(host)
	}
	n := network{ProxmoxNetworkDefaults: s.Cluster.ProxmoxNetworkDefaults}
	if zone.IPv4Config != nil || zone.IPv6Config != nil {
		n.IPv4Config, n.IPv6Config, n.zone = zone.IPv4Config, zone.IPv6Config, zone.Zone
	}
	if len(zone.DNSServers) > 0 {
		n.DNSServers = zone.DNSServers
	}
	return n
}

// addressRange returns nil if the network has none of that family.
func (n network) addressRange(f family) *driver.AddressRange {
	configured := map[family]*infrav1.AddressRange{ipv4: n.IPv4Config, ipv6: n.IPv6Config}[f]
	if configured == nil {
		return nil
	}
	field := fmt.Sprintf("the ProxmoxCluster's %sConfig", f)
	if n.zone != "" {
		field += " for zone " + n.zone
	}
	return &driver.AddressRange{AddressRange: *configured, Field: field, IPv6: f == ipv6}
}

// devices returns the NICs that the machine sets up, the lowest slot first.
func (s Settings) devices() []device {
	devices := slices.Clone(s.Network.NetworkDevices)
	if len(devices) == 0 {
		devices = []device{{}}
	}
	for i := range devices {
		devices[i].Name = cmp.Or(devices[i].Name, "net0")
	}
	slices.SortFunc(devices, func(a, b device) int { return cmp.Or(len(a.Name)-len(b.Name), cmp.Compare(a.Name, b.Name)) })
	return devices
}

// defaultDevice names the NIC that gets the address from the network's range, if any does.
func defaultDevice(devices []device, f family) string {
	says := func(d device) (isDefault *bool, dhcp bool) {
		if f == ipv6 {
			return d.DefaultIPv6, d.DHCP6
		}
		return d.DefaultIPv4, ptr.Deref(d.DHCP4, false)
	}
	for _, d := range devices {
		if isDefault, _ := says(d); ptr.Deref(isDefault, false) {
			return d.Name
		}
	}
	if isDefault, dhcp := says(devices[0]); isDefault == nil && !dhcp {
		return devices[0].Name
	}
	return ""
}

// addressNeeds names each slot by its NIC, a slash, and what the address is for.
func addressNeeds(m driver.Machine) ([]driver.AddressNeed, error) {
	settings := typed(m).Settings
	_, err := settings.askedZone()
	return settings.addressNeeds(m.Claim.Host), err
}

func (s Settings) addressNeeds(host string) []driver.AddressNeed {
	var needs []driver.AddressNeed
	devices := s.devices()
	for _, f := range []family{ipv4, ipv6} {
		if name, from := defaultDevice(devices, f), s.networkOn(host).addressRange(f); name != "" && from != nil {
			needs = append(needs, driver.AddressNeed{Slot: name + "/" + string(f), Range: from})
		}
	}
	for _, d := range devices {
		for _, pool := range d.IPPoolRefs {
			needs = append(needs, driver.AddressNeed{Slot: strings.Join([]string{d.Name, pool.APIGroup, pool.Kind, pool.Name}, "/"), Pool: &pool})
		}
	}
	return needs
}

func onDevice(slot, name string) bool { return strings.HasPrefix(slot, name+"/") }

func claimedSlots(claim driver.Claim) []string {
	slots := make([]string, len(claim.Addresses))
	for i, address := range claim.Addresses {
		slots[i] = address.Slot
	}
	return slots
}

func (s Settings) neededSlots(host string) []string {
	var slots []string
	for _, need := range s.addressNeeds(host) {
		slots = append(slots, need.Slot)
	}
	return slots
}

// dhcp4 goes by the static addresses that a machine has: the spec may have changed since they were picked.
func dhcp4(d device, slots []string) bool {
	static := slices.ContainsFunc(slots, func(slot string) bool { return onDevice(slot, d.Name) })
	return ptr.Deref(d.DHCP4, !static && !d.DHCP6)
}

func (s Settings) usesDHCP(slots []string) bool {
	return slices.ContainsFunc(s.devices(), func(d device) bool { return d.DHCP6 || dhcp4(d, slots) })
}

// wantedNIC keeps the NIC's MAC address, and the options that the settings cannot express. A new
// NIC's address comes from the mark: left to Proxmox, it would change with each write.
func wantedNIC(c config, d device, mark driver.Mark) nic {
	n := c.nic(d.Name)
	if n.mac == nil {
		const locallyAdministered = 0x02
		sum := sha256.Sum256([]byte(string(mark) + "/" + d.Name))
		n.mac = append(net.HardwareAddr{locallyAdministered}, sum[:5]...)
	}
	n.model = cmp.Or(d.Model, n.model, "virtio")
	if d.Bridge != "" {
		n.options["bridge"] = d.Bridge
		delete(n.options, "tag")
	}
	n.options.toggle("firewall", "1", d.Firewall)
	for key, value := range map[string]int32{"tag": d.VLAN, "mtu": d.MTU, "queues": d.Queues} {
		if value > 0 {
			n.options[key] = strconv.Itoa(int(value))
		}
	}
	return n
}

// guestInterfaces is the network as the guest is to set it up.
func guestInterfaces(m machine, c config) ([]bootstrap.Interface, error) {
	s, host := m.Settings, m.Claim.Host
	network := s.networkOn(host)
	var interfaces []bootstrap.Interface
	for _, d := range s.devices() {
		i := bootstrap.Interface{Name: d.Name, MAC: wantedNIC(c, d, m.Claim.Mark).mac, DHCP4: dhcp4(d, claimedSlots(m.Claim)), DHCP6: d.DHCP6}
		if d.LinkMTU > 1 {
			i.MTU = int(d.LinkMTU)
		}
		if err := addAddressesAndRoutes(&i, m, d); err != nil {
			return nil, err
		}
		servers := d.DNSServers
		if len(servers) == 0 {
			servers = network.DNSServers
		}
		for _, text := range servers {
			server, err := netip.ParseAddr(text)
			if err != nil {
				return nil, driver.Errorf(driver.Misconfigured, "the DNS server %q is not an IP address: correct dnsServers", text)
			}
			i.DNSServers = append(i.DNSServers, server)
		}
		interfaces = append(interfaces, i)
	}
	return interfaces, nil
}

func addAddressesAndRoutes(i *bootstrap.Interface, m machine, d device) error {
	table := m.Settings.vrfTable(d.Name)
	for order, address := range m.Claim.Addresses {
		if onDevice(address.Slot, d.Name) {
			i.Addresses = append(i.Addresses, address.Prefix)
			i.Routes = append(i.Routes, m.Settings.networkOn(m.Claim.Host).defaultRoute(address, order, table)...)
		}
	}
	routes, err := parseRoutes(d.Name, d.Routes, table)
	if err != nil {
		return err
	}
	i.Routes = append(i.Routes, routes...)
	i.Rules, err = parseRules(d.Name, d.RoutingPolicy, 0)
	return err
}

// defaultRoute is given the table of the NIC's VRF, or 0.
func (n network) defaultRoute(address driver.Address, order int, table int32) []bootstrap.Route {
	if !address.Gateway.IsValid() || table != 0 && isPlaceholder(address) {
		return nil
	}
	route := bootstrap.Route{To: everywhere(address.Gateway.Is6()), Via: address.Gateway, Metric: new(int32(poolMetric + order)), Table: table}
	_, kind, _ := strings.Cut(address.Slot, "/")
	if from := n.addressRange(family(kind)); from != nil {
		route.Metric = cmp.Or(from.Metric, new(int32(defaultMetric)))
		// Older cloud-init gets an IPv6 default route with a metric wrong, unless it renders netplan.
		if address.Gateway.Is6() && *route.Metric == defaultMetric {
			route.Metric = nil
		}
	}
	return []bootstrap.Route{route}
}
