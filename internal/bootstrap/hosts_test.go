package bootstrap

import (
	"net/netip"
	"strings"
	"testing"
)

func TestTheGuestsNameNeverResolvesToAVirtualIP(t *testing.T) {
	static := func(address, gateway string) []Interface {
		nic := Interface{Name: "net0", MAC: sampleGuest().Interfaces[0].MAC, Addresses: []netip.Prefix{netip.MustParsePrefix(address)}}
		if gateway != "" {
			nic.Routes = []Route{{To: netip.PrefixFrom(addr(gateway), 0).Masked(), Via: addr(gateway)}}
		}
		return []Interface{nic}
	}
	for name, c := range map[string]struct {
		interfaces      []Interface
		managed         any
		added, ignition string
	}{
		"DHCP":       {nil, "localhost", "", "127.0.1.1 node\n"},
		"a gateway":  {static("192.0.2.5/24", "192.0.2.1"), "localhost", "", "192.0.2.5 node\n"},
		"no gateway": {static("192.0.2.5/24", ""), nil, "192.0.2.5 node\n", "192.0.2.5 node\n"},
		"IPv6 alone": {static("2001:db8::5/64", "2001:db8::1"), "localhost", "2001:db8::5 node\n", "2001:db8::5 node\n"},
	} {
		t.Run(name, func(t *testing.T) {
			guest := Guest{InstanceID: "1", Hostname: "node", Interfaces: c.interfaces}
			vendor := readByCloudInit(t, imageFile(t, plain, guest, "vendor-data"))[0]
			equal(t, "manage_etc_hosts", vendor.Config["manage_etc_hosts"], c.managed)
			hosts := tempFile(t, nil)
			for range 2 {
				for _, command := range vendor.list(keyBoot) {
					run(t, nil, "sh", "-ec", strings.ReplaceAll(command.(string), "/etc/hosts", hosts))
				}
			}
			equal(t, "what two boots add", string(readFile(t, hosts)), c.added)
			equal(t, "Ignition's file", hostsFile(guest), "127.0.0.1 localhost\n::1 localhost\n"+c.ignition)
			contains(t, imageFile(t, ignition3, guest, "user-data"), `"/etc/hosts"`)
		})
	}
}
