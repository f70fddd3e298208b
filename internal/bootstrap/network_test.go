package bootstrap

import (
	"os"
	"os/user"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"
)

func sameYAML(t *testing.T, got, want string) {
	t.Helper()
	gotJSON, err := yaml.YAMLToJSON([]byte(got))
	must(t, err)
	wantJSON, err := yaml.YAMLToJSON([]byte(want))
	must(t, err)
	equal(t, "YAML", string(gotJSON), string(wantJSON))
}

// converted returns the directory into which cloud-init has rendered the sample guest's network.
func converted(t *testing.T, renderer string) string {
	t.Helper()
	need(t, "cloud-init")
	dir, config := t.TempDir(), tempFile(t, []byte(imageFile(t, jinja, sampleGuest(), "network-config")))
	run(t, nil, "cloud-init", "devel", "net-convert", "--network-data", config, "--kind", "yaml", "--distro", "debian", "--output-kind", renderer, "--directory", dir)
	return dir
}

func TestCloudInitRendersNetplan(t *testing.T) {
	sameYAML(t, string(readFile(t, converted(t, "netplan"), "etc/netplan/50-cloud-init.yaml")), `
network:
  version: 2
  ethernets:
    net0:
      match: {macaddress: "52:54:00:12:34:50"}
      mtu: 9000
      dhcp4: false
      dhcp6: false
      addresses: ["2001:db8::5/64", 192.0.2.5/24]
      gateway6: "fe80::1"
      nameservers: {addresses: [192.0.2.53, "2001:db8::53"]}
      routes:
      - {to: 0.0.0.0/0, via: 192.0.2.1, metric: 100}
      - {to: 10.1.0.0/16, via: 0.0.0.0, scope: link}
      - {to: "2001:db8:1::/48", via: "::", scope: link, metric: 0}
    net1:
      match: {macaddress: "52:54:00:12:34:51"}
      dhcp4: true
      dhcp6: true
      dhcp-identifier: mac
      nameservers: {addresses: [192.0.2.53]}
    net2:
      match: {macaddress: "52:54:00:12:34:52"}
      dhcp4: false
      dhcp6: false
      addresses: [198.51.100.5/32]
      routes: [{to: 203.0.113.0/24, via: 198.51.100.1, on-link: true}]
    net3:
      match: {macaddress: "52:54:00:12:34:53"}
      dhcp4: false
      dhcp6: false
      optional: true
`)
}

func TestCloudInitRendersNetworkd(t *testing.T) {
	// Installing a tool does not help here, so NODEYARD_REQUIRE_TOOLS does not apply.
	if _, err := user.Lookup("systemd-network"); err != nil || os.Geteuid() != 0 {
		t.Skip("this renderer gives its files to the user systemd-network, which needs that user and root")
	}
	dir := converted(t, "networkd")
	unit := func(name string) string {
		return strings.ReplaceAll(string(readFile(t, dir, "etc/systemd/network/10-cloud-init-"+name+".network")), "\n\n", "\n")
	}
	contains(t, unit("net0"), "MACAddress=52:54:00:12:34:50", "MTUBytes=9000", "DHCP=no", "DNS=192.0.2.53 2001:db8::53",
		"Address=192.0.2.5/24", "Address=2001:db8::5/64",
		"Destination=0.0.0.0/0\nGateway=192.0.2.1", "[Route]\nGateway=fe80::1", "Destination=10.1.0.0/16")
	contains(t, unit("net1"), "MACAddress=52:54:00:12:34:51", "DHCP=yes", "DNS=192.0.2.53")
	contains(t, unit("net2"), "Address=198.51.100.5/32", "Destination=203.0.113.0/24\nGateway=198.51.100.1")
}

func TestCloudInitRendersIfupdown(t *testing.T) {
	contains(t, string(readFile(t, converted(t, "eni"), "etc/network/interfaces.d/50-cloud-init")),
		"iface net0 inet static\n    address 192.0.2.5/24", "iface net0 inet6 static\n    address 2001:db8::5/64", "mtu 9000",
		"dns-nameservers 192.0.2.53 2001:db8::53", "route add default gw 192.0.2.1", "gateway fe80::1",
		"iface net1 inet dhcp", "iface net1 inet6 dhcp", "route add -net 203.0.113.0/24 gw 198.51.100.1")
}

func TestIPv6GatewayThatNeedsARoute(t *testing.T) {
	for want, route := range map[string]Route{
		"metric: 5":     {To: prefix("::/0"), Via: addr("2001:db8::1"), Metric: new(int32(5))},
		"on-link: true": {To: prefix("::/0"), Via: addr("2001:db8:2::1")},
	} {
		guest := sampleGuest()
		guest.Interfaces = guest.Interfaces[:1]
		guest.Interfaces[0].Routes = []Route{route}
		contains(t, imageFile(t, jinja, guest, "network-config"), `to: "::/0"`, want)
	}
}

func TestNetworkConfigForTalos(t *testing.T) {
	guest := sampleGuest()
	guest.Interfaces = guest.Interfaces[:1]
	guest.Interfaces[0].DNSServers, guest.Interfaces[0].Routes = nil, []Route{{To: prefix("10.0.0.0/8")}}
	sameYAML(t, imageFile(t, talos, guest, "network-config"), `
version: 2
ethernets:
  eth0:
    match: {macaddress: "52:54:00:12:34:50"}
    mtu: 9000
    dhcp4: false
    dhcp6: false
    addresses: [192.0.2.5/24, "2001:db8::5/64"]
    routes: [{to: 10.0.0.0/8, via: 0.0.0.0, scope: link}]
`)
	equal(t, "the caller's name", guest.Interfaces[0].Name, "net0")
	equal(t, "the caller's addresses", guest.Interfaces[0].Addresses, sampleGuest().Interfaces[0].Addresses)
}

func TestNetworkConfigForAfterburn(t *testing.T) {
	sameYAML(t, imageFile(t, ignition3, sampleGuest(), "network-config"), `
version: 1
config:
- type: physical
  mac_address: "52:54:00:12:34:50"
  subnets:
  - {type: static6, address: "2001:db8::5/64", gateway: "fe80::1"}
  - {type: static, address: 192.0.2.5/24, gateway: 192.0.2.1}
- {type: physical, mac_address: "52:54:00:12:34:51", subnets: [{type: dhcp6}, {type: dhcp4}]}
- {type: physical, mac_address: "52:54:00:12:34:52", subnets: [{type: static, address: 198.51.100.5/32}]}
- {type: physical, mac_address: "52:54:00:12:34:53"}
- {type: nameserver, address: [192.0.2.53, "2001:db8::53"]}
`)
}

func TestNetworkConfigWithoutInterfaces(t *testing.T) {
	for data, want := range map[string]string{jinja: "", talos: "version: 2\nethernets: {}\n", ignition3: "version: 1\nconfig: []\n"} {
		equal(t, "network-config", imageFile(t, data, Guest{InstanceID: "a", Hostname: "b"}, "network-config"), want)
	}
}

func TestNetworkdUnits(t *testing.T) {
	interfaces := sampleGuest().Interfaces
	for i, want := range []string{
		"\n[Link]\nMTUBytes=9000\n" +
			"\n[Network]\nDHCP=no\nAddress=2001:db8::5/64\nAddress=192.0.2.5/24\nDNS=192.0.2.53\nDNS=2001:db8::53\n" +
			"\n[Route]\nDestination=0.0.0.0/0\nGateway=192.0.2.1\nMetric=100\n" +
			"\n[Route]\nDestination=::/0\nGateway=fe80::1\n" +
			"\n[Route]\nDestination=10.1.0.0/16\nScope=link\n" +
			"\n[Route]\nDestination=2001:db8:1::/48\nScope=link\nMetric=0\n",
		"\n[Network]\nDHCP=yes\nDNS=192.0.2.53\n\n[DHCPv4]\nClientIdentifier=mac\n\n[DHCPv6]\nDUIDType=link-layer\n",
		"\n[Network]\nDHCP=no\nAddress=198.51.100.5/32\n\n[Route]\nDestination=203.0.113.0/24\nGateway=198.51.100.1\nGatewayOnLink=yes\n",
		"\n[Link]\nRequiredForOnline=no\n\n[Network]\nDHCP=no\n",
	} {
		equal(t, interfaces[i].Name, networkdUnit(interfaces[i], ""), "[Match]\nMACAddress="+interfaces[i].MAC.String()+"\nType=ether\n"+want)
	}
	contains(t, networkdUnit(Interface{DHCP4: true}, ""), "DHCP=ipv4\n")
	contains(t, networkdUnit(Interface{DHCP6: true}, ""), "DHCP=ipv6\n")
}
