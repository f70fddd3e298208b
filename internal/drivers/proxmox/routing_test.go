package proxmox

import (
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/bootstrap"
	"github.com/nodeyard/nodeyard/internal/driver"
)

// routingOf returns a line for each route and rule of a machine with this network, which has four NICs with addresses.
func routingOf(t *testing.T, network string) ([]string, error) {
	t.Helper()
	var m machine
	if err := yaml.UnmarshalStrict([]byte(network), &m.Settings.Network); err != nil {
		t.Fatal(err)
	}
	for i, address := range []string{"192.0.2.5/24 192.0.2.1", "198.51.100.5/24 198.51.100.1", "203.0.113.5/24 169.254.0.254", "2001:db8::5/64 fe80::1"} {
		prefix, gateway, _ := strings.Cut(address, " ")
		m.Claim.Addresses = append(m.Claim.Addresses, driver.Address{Slot: fmt.Sprintf("net%d/pool", i), Prefix: netip.MustParsePrefix(prefix), Gateway: netip.MustParseAddr(gateway)})
	}
	interfaces, err := guestInterfaces(m, config{})
	if err != nil {
		return nil, err
	}
	vrfs, err := guestVRFs(m.Settings, interfaces)
	var lines []string
	addRules := func(owner string, rules []bootstrap.Rule) {
		for _, r := range rules {
			lines = append(lines, fmt.Sprintf("%s from %s to %s table %d priority %d", owner, r.From, r.To, r.Table, r.Priority))
		}
	}
	for _, nic := range interfaces {
		for _, r := range nic.Routes {
			lines = append(lines, fmt.Sprintf("%s %s via %s table %d", nic.Name, r.To, r.Via, r.Table))
		}
		addRules(nic.Name, nic.Rules)
	}
	for _, vrf := range vrfs {
		addRules(vrf.Name, vrf.Rules)
	}
	for i := range lines {
		lines[i] = strings.NewReplacer("invalid Prefix", "-", "invalid IP", "-").Replace(lines[i])
	}
	return lines, err
}

func TestRoutesAndRulesGoToTheirTables(t *testing.T) {
	got, err := routingOf(t, `
networkDevices:
  - name: net0
    routes: [{to: 10.0.0.0/8, table: 254}, {to: default, via: 192.0.2.2, table: 100}]
    routingPolicy:
      - {from: 192.0.2.5, table: 100, priority: 1000}
      - {from: all, to: "2001:db8:1::1/48", table: 100}
      - {to: all, is6: true, table: 100}
      - {from: default, table: 254}
  - {name: net1, routes: [{to: 10.1.0.0/16}, {to: 10.2.0.0/16, table: 254}]}
  - {name: net2}
  - {name: net3}
vrfs:
  - name: red
    table: 500
    interfaces: [net3, net2, net1]
    routes: [{to: 10.3.0.0/16, via: 203.0.113.1}, {to: "2001:db8:2::/48"}]
    routingPolicy: [{from: 10.4.0.0/16}]
`)
	want := []string{
		"net0 0.0.0.0/0 via 192.0.2.1 table 0", "net0 10.0.0.0/8 via - table 0", "net0 0.0.0.0/0 via 192.0.2.2 table 100",
		"net0 from 192.0.2.5/32 to - table 100 priority 1000", "net0 from ::/0 to 2001:db8:1::/48 table 100 priority 0",
		"net0 from - to ::/0 table 100 priority 0", "net0 from 0.0.0.0/0 to - table 254 priority 0",
		"net1 0.0.0.0/0 via 198.51.100.1 table 500", "net1 10.1.0.0/16 via - table 500", "net1 10.2.0.0/16 via - table 254",
		// Its pool's gateway is a placeholder.
		"net2 10.3.0.0/16 via 203.0.113.1 table 500",
		"net3 ::/0 via fe80::1 table 500", "net3 2001:db8:2::/48 via - table 500",
		"red from 10.4.0.0/16 to - table 500 priority 0",
	}
	if err != nil || !slices.Equal(got, want) {
		t.Errorf("got %v and\n%s\nwant\n%s", err, strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
}

func TestRoutingThatCannotWorkIsNamed(t *testing.T) {
	for network, says := range map[string]string{
		`vrfs: [{name: red, table: 5, routes: [{to: default}]}]`:                                        "list a NIC in its interfaces",
		`vrfs: [{name: red, table: 5, interfaces: [net0], routes: [{to: "::/0", via: 192.0.2.1}]}]`:     "the route of VRF red",
		`networkDevices: [{name: net0, routingPolicy: [{from: anywhere, to: 192.0.2.0/24, table: 5}]}]`: `from "anywhere"`,
	} {
		if _, err := routingOf(t, network); !driver.Is(err, driver.Misconfigured) || !strings.Contains(err.Error(), says) {
			t.Errorf("%s: got %v, want %q", network, err, says)
		}
	}
}

func TestTheMainAddressIsOneThatTheKubeletAnswersAt(t *testing.T) {
	var s Settings
	s.Network.NetworkDevices = []device{{Name: "net0"}, {Name: "net1"}, {Name: "net2"}}
	s.Network.VRFs = []infrav1.ProxmoxVRF{{Name: "red", Table: 500, Interfaces: []string{"net2"}}}
	const pool = "/ipam.cluster.x-k8s.io/InClusterIPPool/a"
	for slot, wanted := range map[string]string{
		"net0/ipv4": "[192.0.2.1 192.0.2.2]", "net1/ipv4": "[192.0.2.1 192.0.2.2]", "net0" + pool: "[192.0.2.1 192.0.2.2]",
		"net1" + pool: "[192.0.2.2 192.0.2.1]", "net2" + pool: "[192.0.2.2]",
	} {
		static, lease := netip.MustParsePrefix("192.0.2.1/24"), netip.MustParseAddr("192.0.2.2")
		if got := s.mainFirst([]netip.Addr{static.Addr(), lease}, []driver.Address{{Slot: slot, Prefix: static}}); fmt.Sprint(got) != wanted {
			t.Errorf("%s: got %v, want %s", slot, got, wanted)
		}
	}
}
