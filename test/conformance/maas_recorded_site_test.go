package conformance_test

import (
	"cmp"
	"encoding/json"
	"maps"
	"net/http"
	"net/netip"
	"slices"
	"strconv"
	"strings"
	"testing"

	simmaas "github.com/nodeyard/nodeyard/internal/sandbox/sim/maas"
)

// recordedSite is what the recording has shown of one server so far.
type recordedSite struct {
	hosts   map[string]simmaas.Host
	records map[int]recordedRecord
	images  []simmaas.Image
}

type recordedHost struct {
	SystemID                      string `json:"system_id"`
	Hostname, Owner, Architecture string
	Status                        simmaas.Status
	Locked                        bool
	PowerState                    string `json:"power_state"`
	OS                            string `json:"osystem"`
	Zone, Pool                    struct{ Name string }
	Tags                          []string `json:"tag_names"`
	CPUs                          int      `json:"cpu_count"`
	Memory                        int
	Storage                       float64
	Annotations                   map[string]string `json:"workload_annotations"`
	Interfaces                    []struct {
		Links []struct {
			Mode    string
			Address netip.Addr `json:"ip_address"`
			Subnet  struct{ CIDR netip.Prefix }
		}
	} `json:"interface_set"`
}

type recordedRecord struct {
	ID        int
	FQDN      string
	Addresses []struct{ IP netip.Addr } `json:"ip_addresses"`
}

func newRecordedSite() *recordedSite {
	return &recordedSite{hosts: map[string]simmaas.Host{}, records: map[int]recordedRecord{}}
}

// items decodes a reply that is one object or a list of them.
func items[Item any](t *testing.T, body any) (all []Item) {
	t.Helper()
	if _, isList := body.([]any); !isList {
		body = []any{body}
	}
	data, err := json.Marshal(body)
	if err == nil {
		err = json.Unmarshal(data, &all)
	}
	if err != nil {
		t.Fatal(err)
	}
	return all
}

func (s *recordedSite) learn(t *testing.T, e maasExchange) {
	t.Helper()
	collection, id, _ := strings.Cut(strings.TrimSuffix(e.Path, "/"), "/")
	switch {
	case e.Status >= http.StatusBadRequest, e.Query.Get("op") == "query_power_state":
	case collection == "machines":
		for _, h := range items[recordedHost](t, e.Body) {
			s.hosts[h.SystemID] = h.simulated(s.hosts[h.SystemID])
		}
	case collection == "dnsresources" && e.Method == http.MethodDelete:
		number, _ := strconv.Atoi(id)
		delete(s.records, number)
	case collection == "dnsresources":
		asked := cmp.Or(e.Query.Get("fqdn"), e.Query.Get("name")+"."+e.Query.Get("domain"))
		maps.DeleteFunc(s.records, func(_ int, r recordedRecord) bool { return r.FQDN == asked })
		for _, r := range items[recordedRecord](t, e.Body) {
			s.records[r.ID] = r
		}
		delete(s.records, -1)
	case collection == "boot-resources":
		if e.Method == http.MethodGet {
			s.images = nil
		}
		s.images = append(s.images, items[simmaas.Image](t, e.Body)...)
		// A boot loader is listed too, and is nothing that can be deployed.
		s.images = slices.DeleteFunc(s.images, func(image simmaas.Image) bool { return strings.HasPrefix(image.Name, "grub") })
	}
}

func (r recordedHost) simulated(before simmaas.Host) simmaas.Host {
	h := simmaas.Host{
		SystemID: r.SystemID, Hostname: r.Hostname, Zone: r.Zone.Name, Pool: r.Pool.Name, Architecture: r.Architecture, Tags: r.Tags,
		CPUs: r.CPUs, MemoryMiB: r.Memory, DiskGB: int(r.Storage / 1000), Status: r.Status, Owner: r.Owner, Locked: r.Locked, OS: r.OS,
		Annotations: r.Annotations, On: r.PowerState == "on", Faults: simmaas.HostFaults{DeadBMC: r.PowerState == "error"}, BrokenFrom: before.BrokenFrom,
	}
	if before.Status != simmaas.Broken {
		h.BrokenFrom = before.Status
	}
	for _, nic := range r.Interfaces {
		for _, link := range nic.Links {
			h.NICs = append(h.NICs, simmaas.NIC{Subnet: link.Subnet.CIDR, Address: link.Address, DHCP: link.Mode == "dhcp", Unconfigured: link.Mode == "link_up"})
		}
	}
	return h
}

// before returns the site on which an exchange is replayed.
func (s *recordedSite) before(t *testing.T, e maasExchange) *simmaas.Site {
	t.Helper()
	site := simmaas.NewSite(0)
	site.Minor, _ = strconv.Atoi(strings.TrimPrefix(e.Version, "3."))
	site.Quirks, site.Users[1].Name, site.Users[2].Name = simmaas.Quirks{}, "plain", "other"
	site.ForceErase = strings.Contains(e.Scenario, "forces erasing")
	site.Faults = simmaas.SiteFaults{
		NoRack: strings.Contains(e.Scenario, "rack controller away") && e.Query.Get("op") == "deploy", NoAddress: strings.Contains(e.Scenario, "no address left"),
	}
	if s.images != nil {
		site.Images = slices.Clone(s.images)
	}
	for i := range site.Images {
		site.Images[i].Incomplete = strings.Contains(e.Scenario, "upload has not finished") && !strings.Contains(site.Images[i].Name, "/")
	}
	s.addHosts(t, site, e)
	for _, r := range s.records {
		record := &simmaas.Record{ID: r.ID}
		record.Name, record.Domain, _ = strings.Cut(r.FQDN, ".")
		for _, address := range r.Addresses {
			link := simmaas.RecordLink{Reserved: address.IP}
			for _, h := range site.Hosts {
				if i := slices.IndexFunc(h.NICs, func(nic simmaas.NIC) bool { return nic.Address == address.IP }); i >= 0 {
					link = simmaas.RecordLink{SystemID: h.SystemID, NIC: i}
				}
			}
			record.Links = append(record.Links, link)
		}
		site.Records = append(site.Records, record)
	}
	site.Events = []simmaas.Event{{ID: 1, SystemID: e.Query.Get("id"), Level: "ERROR"}}
	return site
}

// addHosts gives a list only the hosts that it showed: the others may have changed unseen.
func (s *recordedSite) addHosts(t *testing.T, site *simmaas.Site, e maasExchange) {
	t.Helper()
	isList := e.Method == http.MethodGet && e.Path == "machines/"
	var shown []recordedHost
	if isList {
		shown = items[recordedHost](t, e.Body)
	}
	for _, id := range slices.Sorted(maps.Keys(s.hosts)) {
		h := s.hosts[id]
		site.Pools, site.Tags = append(site.Pools, h.Pool), append(site.Tags, h.Tags...)
		if !isList || slices.ContainsFunc(shown, func(r recordedHost) bool { return r.SystemID == id }) {
			// No reply shows agent_name.
			h.AgentName, h.NICs, h.Annotations = e.Query.Get("agent_name"), slices.Clone(h.NICs), maps.Clone(h.Annotations)
			site.Hosts = append(site.Hosts, &h)
		}
	}
	site.Pools = append(site.Pools, e.Query["pool"]...)
}
