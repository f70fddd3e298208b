package proxmox

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/netip"
	"regexp"
	"strings"
	"testing"

	"k8s.io/utils/ptr"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/driver"
	"github.com/nodeyard/nodeyard/internal/driver/httpkit"
	"github.com/nodeyard/nodeyard/test/support/reference"
)

type exchange struct {
	Method, Path, Reason, Body string
	Status                     int
}

func recorded(t *testing.T, names ...string) []exchange {
	t.Helper()
	var all []exchange
	for _, name := range names {
		var some []exchange
		if err := json.Unmarshal(reference.Read(t, "proxmox/recorded/"+name+".json"), &some); err != nil {
			t.Fatal(err)
		}
		all = append(all, some...)
	}
	return all
}

func replaying(t *testing.T, e exchange) *Driver {
	t.Helper()
	return open(t, nil, answering(func(*http.Request) (*http.Response, error) { return reply(e.Status, e.Reason, e.Body), nil }))
}

// decodes returns a check that a reply decodes to something that makes sense.
func decodes[Reply any](sound func(Reply) bool) func(*testing.T, exchange) bool {
	return func(t *testing.T, e exchange) bool {
		t.Helper()
		decoded, err := get[Reply](t.Context(), replaying(t, e).client, e.Path, nil)
		return err == nil && sound(decoded)
	}
}

func TestTheRecordedRepliesDecode(t *testing.T) {
	checks := map[string]func(*testing.T, exchange) bool{
		`^GET .*/tasks/.*/status`: decodes(func(r taskReply) bool {
			return upid(r.UPID).host() == "pve" && (r.Status == "stopped") == (r.ExitStatus != "")
		}),
		`^GET .*/tasks/.*/log`:   decodes(func(r []logLine) bool { return r[0].Text != "" }),
		`^GET .*/tasks\?`:        decodes(func(r []taskReply) bool { return upid(r[0].UPID).user() == "root@pam" && !r[0].running() }),
		`^GET .*/status/current`: decodes(func(r powerReply) bool { return power(r.Status) != driver.PowerUnknown }),
		`^GET .*/config`:         decodes(func(c config) bool { return len(c.uuid()) == 36 && len(c["digest"]) == 40 && c.memoryMiB() >= 512 }),
		`^GET .*/content`:        decodes(func(r []volumeReply) bool { return strings.Contains(r[0].ID, ":") }),
		`^GET /cluster/nextid`:   decodes(func(id scalar) bool { return id.int() >= 100 }),
		`^GET /version`:          decodes(func(r versionReply) bool { return strings.HasPrefix(r.Version, "6.2") }),
		`^(POST .*/(clone|config|start|stop)|DELETE .*/qemu/\d+)$`: decodes(func(u upid) bool { return u.host() == "pve" && strings.HasPrefix(u.kind(), "qm") }),
	}
	exchanges := recorded(t, "pve6.2-exchanges", "pve7-exchanges")
	for pattern, check := range checks {
		matched := 0
		for _, e := range exchanges {
			if e.Status == http.StatusOK && regexp.MustCompile(pattern).MatchString(e.Method+" "+e.Path) {
				if matched++; !check(t, e) {
					t.Errorf("%s %s: %s", e.Method, e.Path, e.Body)
				}
			}
		}
		if matched == 0 {
			t.Errorf("no recording matches %s", pattern)
		}
	}
}

func TestTheRecordedErrorsKeepTheirText(t *testing.T) {
	var texts []string
	for _, e := range recorded(t, "pve6.2-exchanges", "errors-from-public-reports") {
		if e.Status == http.StatusOK {
			continue
		}
		free, err := isFree(t.Context(), replaying(t, e).client, "2004")
		if _, own := httpkit.RefusedWith(err, e.Status); free || own == strings.HasSuffix(e.Path, "vmid=2004") {
			t.Errorf("%+v gives %t, %v", e, free, err)
		}
		texts = append(texts, fmt.Sprint(err))
	}
	for _, want := range []string{"valid VM ID", "101.conf' does not exist", "remove VM 118", "remove VM 120", "Network is unreachable"} {
		if !strings.Contains(strings.Join(texts, "\n"), want) {
			t.Errorf("no error has %q: %q", want, texts)
		}
	}
}

func TestTheRecordedListOfProxmox9Decodes(t *testing.T) {
	d := open(t, nil, answering(func(r *http.Request) (*http.Response, error) {
		if strings.HasSuffix(r.URL.Path, "/cluster/resources") {
			return reply(http.StatusOK, "OK", string(reference.Read(t, "proxmox/recorded/pve9-cluster-resources.json"))), nil
		}
		return reply(http.StatusOK, "OK", `{"data":[{"type":"quorum","quorate":1}]}`), nil
	}))
	instances, err := d.List(t.Context(), driver.Scope{All: true})
	if err != nil {
		t.Fatal(err)
	}
	site := d.memory.site()
	if len(instances) != 9 || len(site.guests) != 11 || len(site.hostNames()) != 3 || len(site.storageNames("images")) == 0 {
		t.Errorf("got %d VMs of %d guests, the hosts %v and the storages %v", len(instances), len(site.guests), site.hostNames(), site.storageNames("images"))
	}
	for host, carried := range loads(site, nil, true) {
		if !site.online(host) || carried.memoryMiB == 0 || site.hosts[host].MaxMemory.int() == 0 {
			t.Errorf("%s carries %+v: %+v", host, carried, site.hosts[host])
		}
	}
}

// Users' VMs carry this text, so it must stay readable.
func TestStoredNotesAreRead(t *testing.T) {
	const stored = "Mine\r\nnodeyard-disks: forged\n\nNodeyard knows this VM by these lines. Do not change them.\n```\n" +
		"nodeyard-mark: nodeyard-abc\r\nnodeyard-holder: ns/name \nnodeyard-vmid: 100\nnodeyard-disks: scsi0 scsi1\n```\nAdded later"
	if got := fmt.Sprint(readNotes(stored, "100")); got != "{nodeyard-abc ns/name [scsi0 scsi1] false}" {
		t.Errorf("the notes are %s", got)
	}
	if got := readNotes(stored+"\nnodeyard-tpm: own", "100"); !got.ownTPM {
		t.Errorf("with a TPM, the notes are %v", got)
	}
	if got := readNotes(stored, "101"); got.mark != "" || got.holder != "" {
		t.Errorf("in a copy, the notes are %v", got)
	}
	for _, disks := range [][]string{nil, {}} {
		if got := readNotes(notes{mark: "m", disks: disks}.describe(stored, "100"), "100"); got.mark != "m" || (got.disks == nil) != (disks == nil) {
			t.Errorf("with the disks %#v, the notes come back as %#v", disks, got)
		}
	}
}

func TestWhoOwnsAVolume(t *testing.T) {
	for volume, owned := range map[string]bool{
		"lvm:vm-100-disk-0": true, "lvm:base-9000-disk-0/vm-100-disk-0": true, "nfs:100/vm-100-disk-1.qcow2": true, "nfs:100/data.raw": true,
		"nfs:9000/base-9000-disk-0.qcow2/100/vm-100-disk-0.qcow2": true, "custom:opaque": true,
		"lvm:vm-9999-pvc-1": false, "nfs:9999/vm-9999-pvc-1.raw": false, "lvm:vm-1000-disk-0": false,
	} {
		if (drive{volume: volume}).ownedBy("100") != owned {
			t.Errorf("VM 100 owning %s is not %t", volume, owned)
		}
	}
}

func TestTheGuestGetsItsGatewaysRoutesAndDNSServers(t *testing.T) {
	var m machine
	m.Settings.Cluster.IPv4Config, m.Settings.Cluster.DNSServers = &infrav1.AddressRange{Metric: new(int32(50))}, []string{"192.0.2.53"}
	m.Settings.Network.NetworkDevices = []device{
		{Name: "net10", DNSServers: []string{"2001:db8::53"}, LinkMTU: 9000, Routes: []infrav1.ProxmoxRoute{{To: "198.51.100.7/24", Via: "192.0.2.9"}, {To: "default", Is6: true}}},
		{Name: "net2", IPPoolRefs: []infrav1.IPPoolReference{{Kind: "Pool", Name: "p"}}},
	}
	for i, need := range m.Settings.addressNeeds("") {
		m.Claim.Addresses = append(m.Claim.Addresses, driver.Address{
			Slot: need.Slot, Prefix: netip.MustParsePrefix(fmt.Sprintf("192.0.%d.5/24", i+2)), Gateway: netip.MustParseAddr(fmt.Sprintf("192.0.%d.1", i+2)),
		})
	}
	interfaces, err := guestInterfaces(m, config{})
	if err != nil {
		t.Fatal(err)
	}
	var got strings.Builder
	for _, i := range interfaces {
		fmt.Fprint(&got, i.Name, " ", i.Addresses, i.DHCP4, i.MTU, i.DNSServers)
		for _, route := range i.Routes {
			fmt.Fprintf(&got, "; %s via %s %d", route.To, route.Via, ptr.Deref(route.Metric, -1))
		}
		got.WriteString("\n")
	}
	if want := "net2 [192.0.2.5/24 192.0.3.5/24] false 0 [192.0.2.53]; 0.0.0.0/0 via 192.0.2.1 50; 0.0.0.0/0 via 192.0.3.1 2001\n" +
		"net10 [] true 9000 [2001:db8::53]; 198.51.100.0/24 via 192.0.2.9 -1; ::/0 via invalid IP -1\n"; got.String() != want {
		t.Errorf("the guest gets\n%s", &got)
	}
}
