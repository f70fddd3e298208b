package maas

import (
	"context"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strconv"
	"strings"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
)

// Survey is what a user sees of a site, for `nodeyard create cluster`.
type Survey struct {
	Pools []string
	// Hosts are free and can be deployed. Skipped names the other free ones, each with the reason.
	Hosts   []SurveyedHost
	Skipped []string
	Subnets []SurveyedSubnet
}

// SurveyedHost is a free host.
type SurveyedHost struct {
	Name, Pool string
	// Architecture is amd64, arm64 or another CPU family.
	Architecture     string
	Cores, MemoryMiB int
	Subnets          []netip.Prefix
}

// SurveyedSubnet is a subnet that MAAS knows.
type SurveyedSubnet struct {
	ID      int
	Prefix  netip.Prefix
	Gateway netip.Addr
	// Managed is true if MAAS gives hosts the addresses outside the reserved ranges. Otherwise it gives them those inside.
	Managed           bool
	Reserved, Dynamic []AddressSpan
}

// AddressSpan has both of its ends.
type AddressSpan struct{ First, Last netip.Addr }

// AddressUse is what MAAS knows of one address.
type AddressUse struct {
	// Host is empty unless a machine, a device or a controller has the address.
	Host string
	// Reserved is true if a user has set the address aside.
	Reserved bool
}

type subnetReply struct {
	ID      int    `json:"id"`
	CIDR    string `json:"cidr"`
	Gateway string `json:"gateway_ip"`
	Managed bool   `json:"managed"`
}

type rangeReply struct {
	Type   string      `json:"type"`
	First  netip.Addr  `json:"start_ip"`
	Last   netip.Addr  `json:"end_ip"`
	Subnet subnetReply `json:"subnet"`
}

type addressReply struct {
	IP   string      `json:"ip"`
	Type addressType `json:"alloc_type"`
	Node struct {
		Hostname string `json:"hostname"`
	} `json:"node_summary"`
}

// Discover reads the site. With a pool that exists, it reads only the hosts of that pool.
func (d *Driver) Discover(ctx context.Context, pool string) (Survey, error) {
	var survey Survey
	pools, err := d.catalog.pools.Get(ctx)
	if err != nil {
		return Survey{}, err
	}
	for _, p := range pools {
		survey.Pools = append(survey.Pools, p.Name)
	}
	filter := url.Values{"status": {"ready"}}
	if slices.Contains(survey.Pools, pool) {
		filter.Set("pool", pool)
	}
	hosts, err := get[[]host](ctx, d.client, "machines/", filter)
	if err != nil {
		return Survey{}, err
	}
	for _, h := range hosts {
		switch defect := h.defect(infrav1.MaasMachineSettings{}); {
		case h.Status != statusReady || h.Locked:
		case defect != "":
			survey.Skipped = append(survey.Skipped, h.Hostname+" ("+defect+")")
		case h.bmcFails():
			survey.Skipped = append(survey.Skipped, h.Hostname+" ("+bmcSilent+")")
		default:
			survey.Hosts = append(survey.Hosts, SurveyedHost{h.Hostname, h.Pool.Name, h.family(), int(h.CPUCount), int(h.MemoryMiB), h.subnets()})
		}
	}
	survey.Subnets, err = d.Subnets(ctx)
	return survey, err
}

// Subnets returns all that MAAS knows.
func (d *Driver) Subnets(ctx context.Context) ([]SurveyedSubnet, error) {
	listed, err := get[[]subnetReply](ctx, d.client, "subnets/", nil)
	if err != nil {
		return nil, err
	}
	ranges, err := get[[]rangeReply](ctx, d.client, "ipranges/", nil)
	if err != nil {
		return nil, err
	}
	var subnets []SurveyedSubnet
	for _, entry := range listed {
		prefix, err := netip.ParsePrefix(entry.CIDR)
		if err != nil {
			continue
		}
		subnet := SurveyedSubnet{ID: entry.ID, Prefix: prefix, Managed: entry.Managed}
		subnet.Gateway, _ = netip.ParseAddr(entry.Gateway)
		for _, r := range ranges {
			switch {
			case r.Subnet.ID != entry.ID:
			case r.Type == "dynamic":
				subnet.Dynamic = append(subnet.Dynamic, AddressSpan{r.First, r.Last})
			default:
				subnet.Reserved = append(subnet.Reserved, AddressSpan{r.First, r.Last})
			}
		}
		subnets = append(subnets, subnet)
	}
	return subnets, nil
}

// Uses has an entry for each address of a subnet that MAAS has given out.
func (d *Driver) Uses(ctx context.Context, subnet SurveyedSubnet) (map[netip.Addr]AddressUse, error) {
	entries, err := send[[]addressReply](ctx, d.client, request{method: http.MethodGet, path: "subnets/" + strconv.Itoa(subnet.ID) + "/", op: "ip_addresses"})
	uses := map[netip.Addr]AddressUse{}
	for _, entry := range entries {
		if address, err := netip.ParseAddr(entry.IP); err == nil {
			uses[address] = AddressUse{Host: entry.Node.Hostname, Reserved: entry.Type == addressReserved}
		}
	}
	return uses, err
}

// MachineNames returns the names of the machines that hold this user's hosts. Identify must have succeeded.
func (d *Driver) MachineNames(ctx context.Context) ([]string, error) {
	hosts, err := get[[]host](ctx, d.client, "machines/", url.Values{"owner": {d.user().Name}})
	var names []string
	for _, h := range hosts {
		// A host that is being given back runs nothing.
		leaving := slices.Contains([]status{statusReady, statusReleasing, statusDiskErasing, statusFailedDiskErasing}, h.Status)
		if _, name, held := strings.Cut(h.Annotations.Holder, "/"); held && !leaving {
			names = append(names, name)
		}
	}
	return names, err
}
