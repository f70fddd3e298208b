package bootstrap

import (
	"encoding/base64"
	"encoding/json"
	"maps"
	"net"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// routedGuest has a NIC with a second table, and a NIC in a VRF.
func routedGuest() Guest {
	return Guest{
		InstanceID: "1234", Hostname: "node-1",
		Interfaces: []Interface{
			{
				Name: "net0", MAC: net.HardwareAddr{0x52, 0x54, 0, 0x12, 0x34, 0x50}, Addresses: []netip.Prefix{prefix("192.0.2.5/24")},
				Routes: []Route{{To: prefix("0.0.0.0/0"), Via: addr("192.0.2.2"), Table: 100}, {To: prefix("0.0.0.0/0"), Via: addr("192.0.2.1")}},
				Rules:  []Rule{{From: prefix("192.0.2.5/32"), To: prefix("10.1.2.3/8"), Table: 100, Priority: 2147483647}},
			},
			{
				Name: "net1", MAC: net.HardwareAddr{0x52, 0x54, 0, 0x12, 0x34, 0x51}, Addresses: []netip.Prefix{prefix("198.51.100.5/24"), prefix("2001:db8::5/64")},
				Routes: []Route{{To: prefix("0.0.0.0/0"), Via: addr("198.51.100.1"), Table: 500}, {To: prefix("::/0"), Via: addr("2001:db8::1"), Table: 500}},
			},
		},
		VRFs: []VRF{{
			Name: "vrf-ext", Table: 500, Interfaces: []string{"net1"},
			Rules: []Rule{{From: prefix("203.0.113.0/24"), Table: 500}, {To: prefix("2001:db8:1::/48"), Table: 500, Priority: 10}},
		}},
	}
}

// routedSettings are what networkd must be told, in the notation of settingsOf.
var routedSettings = map[string][]string{
	"net0.network": {
		"[Route] Destination=0.0.0.0/0 Gateway=192.0.2.2 Table=100", "[Route] Destination=0.0.0.0/0 Gateway=192.0.2.1",
		"[RoutingPolicyRule] From=192.0.2.5/32 Priority=2147483647 Table=100 To=10.0.0.0/8",
	},
	"net1.network":    {"[Route] Destination=0.0.0.0/0 Gateway=198.51.100.1 Table=500", "[Route] Destination=::/0 Gateway=2001:db8::1 Table=500"},
	"vrf-ext.netdev":  {"[NetDev] Kind=vrf Name=vrf-ext", "[VRF] Table=500"},
	"vrf-ext.network": {"[RoutingPolicyRule] From=203.0.113.0/24 Table=500", "[RoutingPolicyRule] Priority=10 Table=500 To=2001:db8:1::/48"},
}

// settingsOf returns each section of a unit on a line, with its settings in order.
func settingsOf(unit string) string {
	text := "\n"
	for section := range strings.SplitSeq(unit, "[") {
		if fields := strings.Fields(section); len(fields) > 0 {
			slices.Sort(fields[1:])
			text += "[" + strings.Join(fields, " ") + "\n"
		}
	}
	return text
}

func wantRouted(t *testing.T, unit func(name string) string) {
	t.Helper()
	for _, name := range slices.Sorted(maps.Keys(routedSettings)) {
		for _, section := range routedSettings[name] {
			contains(t, settingsOf(unit(name)), "\n"+section+"\n")
		}
	}
	contains(t, unit("net1.network"), "\nVRF=vrf-ext\n")
	equal(t, "net0 is in a VRF", strings.Contains(unit("net0.network"), "VRF="), false)
}

// throughNetplan returns the directory of the units that cloud-init and netplan make for a guest.
func throughNetplan(t *testing.T, guest Guest) string {
	t.Helper()
	need(t, "cloud-init")
	need(t, "netplan-generate")
	root, config := t.TempDir(), tempFile(t, []byte(imageFile(t, jinja, guest, "network-config")))
	run(t, nil, "cloud-init", "devel", "net-convert", "--network-data", config, "--kind", "yaml", "--distro", "debian", "--output-kind", "netplan", "--directory", root)
	run(t, nil, "netplan-generate", "--root-dir", root)
	return filepath.Join(root, "run/systemd/network")
}

func TestNetplanSetsUpVRFsRulesAndTables(t *testing.T) {
	dir := throughNetplan(t, routedGuest())
	wantRouted(t, func(name string) string { return string(readFile(t, dir, "10-netplan-"+name)) })
}

func TestNetplanTakesEveryKindOfInterface(t *testing.T) {
	units, err := os.ReadDir(throughNetplan(t, sampleGuest()))
	must(t, err)
	equal(t, "a unit for each interface", len(units) >= len(sampleGuest().Interfaces), true)
}

func ignitionFiles(t *testing.T, guest Guest) map[string]string {
	t.Helper()
	var config struct {
		Storage struct {
			Files []ignitionFile `json:"files"`
		} `json:"storage"`
	}
	must(t, json.Unmarshal([]byte(imageFile(t, `{"ignition":{"version":"3.3.0"}}`, guest, "user-data")), &config))
	files := map[string]string{}
	for _, file := range config.Storage.Files {
		content, err := base64.StdEncoding.DecodeString(strings.TrimPrefix(file.Contents.Source, "data:;base64,"))
		must(t, err)
		files[file.Path] = string(content)
	}
	return files
}

func TestIgnitionSetsUpWhatNetplanDoes(t *testing.T) {
	files := ignitionFiles(t, routedGuest())
	wantRouted(t, func(name string) string { return files[networkdPrefix+name] })
	contains(t, files[networkdPrefix+"vrf-ext.network"], "RequiredForOnline=no")
}

func TestTheGuestGoesByAnAddressAndAGatewayOfTheMainTable(t *testing.T) {
	guest := routedGuest()
	slices.Reverse(guest.Interfaces)
	files := ignitionFiles(t, guest)
	equal(t, "hosts", files["/etc/hosts"], "127.0.0.1 localhost\n::1 localhost\n192.0.2.5 node-1\n")
	equal(t, "an IPv6 address is offered", strings.Contains(files[environmentPath], "IPV6"), false)
	config := imageFile(t, ignition3, guest, "network-config")
	contains(t, config, `gateway: "192.0.2.1"`)
	equal(t, "Afterburn's gateways", strings.Count(config, "gateway"), 1)
}

func TestTalosIsRefusedWhatItWouldIgnore(t *testing.T) {
	for _, keep := range []func(*Guest, *Interface){
		func(g *Guest, i *Interface) { i.Routes, i.Rules = nil, nil; g.VRFs[0].Interfaces = nil },
		func(g *Guest, i *Interface) { g.VRFs, i.Rules = nil, nil },
		func(g *Guest, i *Interface) { g.VRFs, i.Routes = nil, nil },
	} {
		guest := routedGuest()
		guest.Interfaces = guest.Interfaces[:1]
		keep(&guest, &guest.Interfaces[0])
		image, err := NoCloudImage([]byte(talos), guest)
		refused(t, image, err, "Talos", "vrfs, routingPolicy and table")
	}
}

func TestImageRefusesBadRouting(t *testing.T) {
	for cause, spoil := range map[string]func(*Guest, *VRF){
		"invalid name":           func(_ *Guest, v *VRF) { v.Name = "../a" },
		"name of another device": func(_ *Guest, v *VRF) { v.Name = "net0" },
		"no table of its own":    func(_ *Guest, v *VRF) { v.Table = MainTable },
		"for another table":      func(_ *Guest, v *VRF) { v.Rules[0].Table = 1 },
		`"net7", which is not`:   func(_ *Guest, v *VRF) { v.Interfaces[0] = "net7" },
		"already in VRF": func(g *Guest, _ *VRF) {
			g.VRFs = append(g.VRFs, VRF{Name: "b", Table: 1, Interfaces: []string{"net1"}})
		},
		"one IP version":        func(_ *Guest, v *VRF) { v.Rules[0].To = prefix("::/0") },
		"source or destination": func(_ *Guest, v *VRF) { v.Rules[0].From = netip.Prefix{} },
		"netplan cannot set":    func(_ *Guest, v *VRF) { v.Rules[0].Priority = 1 << 31 },
		"without a table":       func(g *Guest, _ *VRF) { g.Interfaces[0].Rules[0].Table = 0 },
	} {
		guest := routedGuest()
		spoil(&guest, &guest.VRFs[0])
		image, err := NoCloudImage([]byte(secret), guest)
		refused(t, image, err, cause)
	}
}
