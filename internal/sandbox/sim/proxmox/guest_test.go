package proxmox_test

import (
	"encoding/base64"
	"fmt"
	"net/netip"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/nodeyard/nodeyard/internal/sandbox/sim/proxmox"
)

const (
	metaData = "instance-id: abc\nlocal-hostname: node.example\nprovider-id: proxmox://abc\nkeys: [a]\n"
	version1 = "version: 1\nconfig:\n- type: physical\n  mac_address: '<mac>'\n  subnets:\n  - {type: static, address: 198.18.64.10, netmask: 255.255.240.0}\n  - {type: static6, address: '2001:db8:64::10/64'}\n"
	version2 = "network:\n  version: 2\n  ethernets:\n    eth0:\n      match: {macaddress: '<mac>'}\n      addresses: [198.18.64.10/20, '2001:db8:64::10/64']\n"
	static   = "[198.18.64.10 2001:db8:64::10]"
)

// boot starts a new VM with an ISO.
func (u user) boot(vmid int, userData, vendorData, network string) {
	u.Helper()
	u.clone(vmid)
	u.seed(vmid, map[string]string{
		"user-data": strings.ReplaceAll(userData, "<mac>", u.mac(vmid)), "meta-data": metaData,
		"vendor-data": vendorData, "network-config": strings.ReplaceAll(network, "<mac>", u.mac(vmid)),
	})
	u.must(fmt.Sprintf("POST nodes/pve1/qemu/%d/status/start", vmid))
}

func TestGuestBootsWithWhatItsISOSays(t *testing.T) {
	unit := url.PathEscape("[Network]\nAddress=198.18.64.10/20\n[Address]\nAddress=2001:db8:64::10/64\n[Match]\nMACAddress=") + "<mac>"
	inner := `{"ignition":{"version":"2.3.0"},"storage":{"files":[{"path":"/etc/hostname","contents":{"source":"data:,flat%0A"}}]}}`
	ignition := `{"ignition":{"version":"3.4.0","config":{"merge":[{"source":"data:;base64,` + base64.StdEncoding.EncodeToString([]byte(inner)) + `"}]}},` +
		`"storage":{"files":[{"path":"/etc/systemd/network/00-a.network","contents":{"source":"data:,` + unit + `"}}]}}`
	for name, c := range map[string]struct{ userData, network, want string }{
		"version 1":   {"#cloud-config\n", version1, "node " + static},
		"version 2":   {"#cloud-config\n", version2, "node " + static},
		"another MAC": {"#cloud-config\n", strings.ReplaceAll(version2, "<mac>", "02:00:00:00:00:01"), "node []"},
		"no network":  {"#cloud-config\n", "", "node [198.18.72."},
		"Ignition":    {ignition, "", "flat " + static},
	} {
		t.Run(name, func(t *testing.T) {
			simulate(t, instant, func(u user) {
				u.boot(100, c.userData, "", c.network)
				boot := u.hardware.boot
				contains(u, fmt.Sprint(boot.Hostname, " ", boot.Addresses), c.want)
				equal(u, fmt.Sprint(boot.ID, boot.CPUs, boot.MemoryMiB), "vm-1002 2048")
				equal(u, string(boot.UserData), strings.ReplaceAll(c.userData, "<mac>", u.mac(100)))
				equal(u, boot.MetaData["provider_id"]+boot.MetaData["keys"], "proxmox://abc")
			})
		})
	}
}

func TestGuestGetsNoUserDataFromAnISOItWouldNotRead(t *testing.T) {
	files := map[string]string{"user-data": "secret", "meta-data": metaData}
	good := makeISO("cidata", files)
	for name, c := range map[string]struct {
		slot  string
		image []byte
	}{
		"beside the cloud-init drive": {"ide0", good},
		"wrong label":                 {"ide2", makeISO("config-2", files)},
		"no meta-data":                {"ide2", makeISO("cidata", map[string]string{"user-data": "secret"})},
		"cut short":                   {"ide2", good[:19*2048]},
		"not an ISO":                  {"ide2", []byte("secret")},
	} {
		t.Run(name, func(t *testing.T) {
			simulate(t, instant, func(u user) {
				u.clone(100)
				u.Edit(func(site *proxmox.Site) { site.AddISO("pve1", "local", "seed.iso", c.image) })
				u.must("PUT "+vm100+"/config", c.slot+"=local:iso/seed.iso,media=cdrom")
				u.must("POST " + vm100 + "/status/start")
				equal(u, u.hardware.boot.ID+string(u.hardware.boot.UserData), "vm-100")
			})
		})
	}
}

func TestStaticAddressesOutlastTheISOOnlyWithManualCacheClean(t *testing.T) {
	for vendorData, keeps := range map[string]bool{"#cloud-config\nmanual_cache_clean: true\n": true, "manual_cache_clean: true\n": false, "": false} {
		simulate(t, instant, func(u user) {
			u.boot(100, "#cloud-config\n", vendorData, version2)
			u.must("PUT "+vm100+"/config", "ide2=none,media=cdrom")
			u.must("POST " + vm100 + "/status/reset")
			addresses := u.vm(100).Addresses()
			equal(u, proxmox.DHCPRange.Contains(addresses[0]), !keeps)
			u.must("POST " + vm100 + "/status/reset")
			equal(u, fmt.Sprint(u.hardware.boot.Hostname, u.vm(100).Addresses()), fmt.Sprint("node", addresses))
		})
	}
}

func TestAgentAnswersSomeTimeAfterBoot(t *testing.T) {
	const ask = "GET " + vm100 + "/agent/network-get-interfaces"
	simulate(t, realistic, func(u user) {
		u.boot(100, "#cloud-config\n", "", version2)
		start := time.Now()
		contains(u, u.do(ask), "500 QEMU guest agent is not running")
		equal(u, time.Since(start), 3*time.Second)
		time.Sleep(30 * time.Second)
		u.SetFloatingAddresses(100, netip.MustParseAddr("198.18.64.5"))
		contains(u, u.do(ask), strings.ToLower(u.mac(100)), `"198.18.64.10"`, `"198.18.64.5"`, `"127.0.0.1"`, `"fe80::be24:11ff:fe`, `"cni0"`)

		u.clone(101)
		u.must("POST nodes/pve1/qemu/101/status/start")
		u.must("PUT nodes/pve1/qemu/101/config", "agent=1")
		contains(u, u.do("GET nodes/pve1/qemu/101/agent/network-get-interfaces"), "500 No QEMU guest agent configured")
	})
}
