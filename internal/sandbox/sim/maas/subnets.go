package maas

import (
	"net/http"
	"net/netip"
	"slices"
	"strconv"
)

// subnetsInUse are those of the hosts' links. A subnet's ID is its position, from 1.
func (s *Site) subnetsInUse() []netip.Prefix {
	subnets := []netip.Prefix{PXESubnet, DataSubnet}
	for _, h := range s.Hosts {
		for _, nic := range h.NICs {
			if nic.Subnet.IsValid() && !slices.Contains(subnets, nic.Subnet) {
				subnets = append(subnets, nic.Subnet)
			}
		}
	}
	return subnets
}

func numberedSubnetView(i int, subnet netip.Prefix) object {
	view := subnetView(subnet)
	view["id"], view["resource_uri"] = i+1, apiRoot+"subnets/"+strconv.Itoa(i+1)+"/"
	return view
}

func (s *Simulator) subnets(c call) reply {
	if c.method != http.MethodGet || c.op != "" {
		return unrecognised(c)
	}
	var views []object
	for i, subnet := range s.site.subnetsInUse() {
		views = append(views, numberedSubnetView(i, subnet))
	}
	return ok(views)
}

// ipRanges shows the lower half of each subnet as reserved, since no host gets an address there.
func (s *Simulator) ipRanges(c call) reply {
	if c.method != http.MethodGet || c.op != "" {
		return unrecognised(c)
	}
	var views []object
	for i, subnet := range s.site.subnetsInUse() {
		bytes := subnet.Addr().AsSlice()
		bytes[subnet.Bits()/8] |= 0x80 >> (subnet.Bits() % 8)
		upperHalf, _ := netip.AddrFromSlice(bytes)
		views = append(views, object{
			"id": i + 1, "type": "reserved", "start_ip": subnet.Addr().Next().Next().String(), "end_ip": upperHalf.Prev().String(),
			"comment": "", "user": nil, "subnet": numberedSubnetView(i, subnet), "resource_uri": apiRoot + "ipranges/" + strconv.Itoa(i+1) + "/",
		})
	}
	return ok(views)
}

// subnet serves only the list of a subnet's addresses.
func (s *Simulator) subnet(c call) reply {
	subnets := s.site.subnetsInUse()
	id, _ := strconv.Atoi(c.id)
	switch {
	case c.method != http.MethodGet || c.op != "ip_addresses":
		return unrecognised(c)
	case id < 1 || id > len(subnets):
		return text(http.StatusNotFound, "No Subnet matches the given query.")
	}
	const automatic, userReserved = 0, 4
	views := []object{}
	for _, h := range s.site.Hosts {
		for _, address := range h.addresses() {
			if subnets[id-1].Contains(address) {
				views = append(views, object{"ip": address.String(), "alloc_type": automatic, "user": h.Owner,
					"node_summary": object{"system_id": h.SystemID, "node_type": 0, "hostname": h.Hostname, "fqdn": h.fqdn(), "is_container": false}})
			}
		}
	}
	for _, record := range s.site.Records {
		for _, link := range record.Links {
			if subnets[id-1].Contains(link.Reserved) {
				views = append(views, object{"ip": link.Reserved.String(), "alloc_type": userReserved})
			}
		}
	}
	return ok(views)
}
