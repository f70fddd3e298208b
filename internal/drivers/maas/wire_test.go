package maas

import (
	"encoding/json"
	"fmt"
	"testing"

	"github.com/nodeyard/nodeyard/test/support/reference"
)

func sample[Reply any](t *testing.T, name string) Reply {
	t.Helper()
	var reply Reply
	if err := json.Unmarshal(reference.Read(t, "maas/responses/"+name+".json"), &reply); err != nil {
		t.Fatalf("%s: %v", name, err)
	}
	return reply
}

func TestTheVendorsHostSamplesDecode(t *testing.T) {
	for _, name := range []string{"machine", "machine-allocate", "machine-deploy", "machine-release", "machine-set-owner-data"} {
		h := sample[host](t, name)
		instance := h.instance()
		id, err := instanceID(instance.ProviderID, "")
		if err != nil || id != h.SystemID || instance.Hostname == "" || instance.State == "" || instance.Zone == "" || h.Pool.Name == "" || h.Architecture == "" {
			t.Errorf("%s decodes to %+v", name, instance)
		}
		if len(instance.Addresses) < len(h.IPAddresses) || h.BootInterface == nil || len(h.Interfaces) == 0 {
			t.Errorf("%s loses addresses or interfaces: %+v", name, h)
		}
	}
	h := sample[host](t, "machine-allocate")
	if h.Status != statusAllocated || h.Owner != "admin" || h.MemoryMiB != 8192 || h.CPUCount == 0 || h.bootDiskGB() == 0 || !h.hasLinkOn("172.16.2.0/24") {
		t.Errorf("machine-allocate decodes to %+v", h)
	}
}

func TestTheVendorsOtherSamplesDecode(t *testing.T) {
	for got, want := range map[string]string{
		fmt.Sprint(parseVersion(sample[versionReply](t, "version").Version)): "2.5",
		fmt.Sprint(sample[[]bootResource](t, "boot-resources")):              "[{95 ubuntu/bionic amd64/ga-18.04 } {13 alma9 amd64/generic rhel/9}]",
		fmt.Sprint(sample[[]named](t, "domains")):                            "[{maas} {sample} {ubnt}]",
		fmt.Sprint(sample[[]named](t, "pools")):                              "[{default}]",
		fmt.Sprint(sample[[]named](t, "tags")):                               "[{virtual}]",
		fmt.Sprint(sample[named](t, "zone")):                                 "{default}",
		fmt.Sprint(sample[dnsResource](t, "dnsresource")):                    "{1 [] []}",
		fmt.Sprint(sample[[]dnsResource](t, "dnsresources-all")):             "[{-1 [] [{}]}]",
		fmt.Sprint(power(sample[powerReply](t, "query-power-state").State)):  "On",
		sample[eventsReply](t, "events").Events[0].Type:                      "Rack import warning",
	} {
		if got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestProviderIDsAreReadWithTwoSlashesOrThree(t *testing.T) {
	for providerID, want := range map[string]string{
		"maas:///az1/abc123": "abc123", "maas://az1/abc123": "abc123", "maas:////abc123": "abc123", "maas:///abc123": "abc123",
		"": "", "abc123": "", "maas:///az1/": "", "maas:///az1/../users": "", "aws:///az1/abc123": "",
	} {
		if got, err := instanceID(providerID, ""); got != want || (err == nil) != (want != "") {
			t.Errorf("%q names %q, %v; want %q", providerID, got, err, want)
		}
	}
}
