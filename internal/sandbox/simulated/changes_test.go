package simulated

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"
	"testing"

	simmaas "github.com/nodeyard/nodeyard/internal/sandbox/sim/maas"
	simproxmox "github.com/nodeyard/nodeyard/internal/sandbox/sim/proxmox"
	"github.com/nodeyard/nodeyard/test/support/maasuser"
)

// reopen starts a back end from what is stored, and keeps that up to date.
func reopen(t *testing.T, b Backend, stored *[]byte) Simulator {
	t.Helper()
	simulator, err := b.Start(Options{Stored: *stored, Hosts: 3, Version: b.Version, Save: func(data []byte) { *stored = data }})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(simulator.Close)
	return simulator
}

func TestAProxmoxOfAnEarlierReleaseIsFurnishedOnceAndKeepsWhatItHad(t *testing.T) {
	old := simproxmox.NewSite(3)
	old.Images, old.Mappings, old.Delays.Download = nil, nil, 0
	for _, storage := range old.Storages {
		storage.Content = slices.DeleteFunc(storage.Content, func(content string) bool { return content == "import" })
	}
	old.AddTemplate(localTemplateID, "pve3", simproxmox.SharedStorage, "mine")
	stored, err := json.Marshal(old)
	if err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{"[9000 9001 9010 9011]", "[9000 9001 9010]"} {
		simulator := reopen(t, proxmox, &stored).(proxmoxSimulator)
		simulator.Edit(func(site *simproxmox.Site) {
			if got := fmt.Sprint(slices.Sorted(maps.Keys(site.VMs))); got != want || site.VMs[localTemplateID].Config["name"] != "mine" {
				t.Errorf("the VMs are %s, want %s with the user's own", got, want)
			}
			if got := fmt.Sprint(site.Storage("local").Content, site.Mappings); site.Images[simproxmox.DefaultImageURL] == nil || got != "[iso import] map[pci/gpu:[pve2 pve2 pve3 pve3]]" {
				t.Errorf("got %s and the images %v", got, site.Images)
			}
		})
		simulator.DestroyVM(localTemplateID + 1)
		simulator.Close()
	}
}

func TestAChangeThatIsRefusedSaysWhyAndChangesNothing(t *testing.T) {
	const sum = "9f86d081884c7d659a2feaa0c55ad015a3bf4f1b2b0b822cd15d6c15b0f00a08"
	for want, change := range map[string]Change{
		"VMID 9000 is in use":          ProxmoxTemplate{VMID: 9000, Host: "pve1", Storage: "shared", Name: "a"},
		"from 100":                     ProxmoxTemplate{VMID: 5, Host: "pve1", Storage: "shared", Name: "a"},
		"choose from pve1, pve2, pve3": ProxmoxTemplate{VMID: 100, Host: "pve9", Storage: "shared", Name: "a"},
		"local-lvm, shared":            ProxmoxTemplate{VMID: 100, Host: "pve1", Storage: "local", Name: "a"},
		`the name "a b"`:               ProxmoxTemplate{VMID: 100, Host: "pve1", Storage: "shared", Name: "a b"},
		`the tags "a/b"`:               ProxmoxTemplate{VMID: 100, Host: "pve1", Storage: "shared", Name: "a", Tags: []string{"a/b"}},
		"not the URL":                  ProxmoxImage{URL: "/tmp/a.img", Checksum: sum},
		"64 or 128":                    ProxmoxImage{URL: "https://a.test/a.img", Checksum: sum[1:]},
		`format is "xz"`:               ProxmoxImage{URL: "https://a.test/a.img", Checksum: sum, Format: "xz"},
		"privilege 'VM.Monitor'":       ProxmoxGrant{Path: "/vms", Privileges: []string{"VM.Audit", "VM.Monitor"}},
		"path '/pools/a'":              ProxmoxGrant{Path: "/pools/a", Privileges: []string{"VM.Audit"}},
		"not granted on /nodes/pve1":   ProxmoxGrant{Path: "/nodes/pve1", Privileges: []string{"Sys.Audit"}, Revoke: true},
		`no host "metal-99"`:           MaasHostChange{Hosts: []string{"metal-01", "metal-99"}, Tags: []string{"gpu"}},
		`no tag "a b"`:                 MaasHostChange{Hosts: []string{"metal-01"}, Tags: []string{"a b"}},
		`no tag "gpu"`:                 MaasHostChange{Hosts: []string{"metal-01"}, RemoveTags: []string{"gpu"}},
		"amd64 or arm64":               MaasHostChange{Hosts: []string{"metal-01"}, Architecture: "x86"},
	} {
		name, _ := change.Target()
		var stored []byte
		simulator := reopen(t, Backends[slices.IndexFunc(Backends, func(b Backend) bool { return b.Name == name })], &stored)
		before := string(stored)
		if err := change.Apply(simulator); err == nil || !strings.Contains(err.Error(), want) || before == "" || string(stored) != before {
			t.Errorf("%+v: got %v, want %q and the site as it was", change, err, want)
		}
	}
}

func TestMaasHostsAreTaggedThroughTheAPI(t *testing.T) {
	var stored []byte
	simulator := reopen(t, maas, &stored)
	send := func(key, method, path string, form url.Values) string {
		reply := httptest.NewRecorder()
		simulator.ServeHTTP(reply, maasuser.Request("http://maas.test/MAAS", key, method, path, form))
		return fmt.Sprint(reply.Code, " ", strings.Join(strings.Fields(reply.Body.String()), " "))
	}
	const update = "tags/large/?op=update_nodes"
	for _, step := range [][2]string{
		{send(simmaas.OperatorKey, http.MethodPost, update, url.Values{"add": {"h00001"}}), "403"},
		{send(simmaas.AdminKey, http.MethodPost, update, url.Values{"add": {"h00002", "h00003", "none"}, "remove": {"h00003"}}), `"added": 2, "removed": 1`},
		{send(simmaas.AdminKey, http.MethodGet, "machines/?tags=large&id=h00002", nil), "metal-02"},
		{send(simmaas.AdminKey, http.MethodGet, "machines/?tags=large&id=h00001&id=h00003", nil), "200 []"},
	} {
		if !strings.Contains(step[0], step[1]) {
			t.Errorf("got %.200s, want %s", step[0], step[1])
		}
	}
}
