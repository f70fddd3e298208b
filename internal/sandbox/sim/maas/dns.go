package maas

import (
	"net/http"
	"net/netip"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

var dnsLabel = regexp.MustCompile(`^[A-Za-z0-9]([A-Za-z0-9-]{0,61}[A-Za-z0-9])?$`)

// Resolve answers as MAAS's name server would. It reports false for a name that it does not have.
func (s *Simulator) Resolve(name string) ([]netip.Addr, bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	name = strings.TrimSuffix(name, ".")
	for _, r := range s.site.Records {
		if strings.EqualFold(r.fqdn(), name) {
			return s.published(r), true
		}
	}
	for _, h := range s.site.Hosts {
		if strings.EqualFold(h.fqdn(), name) && len(h.addresses()) > 0 {
			return h.addresses()[:1], true
		}
	}
	return nil, false
}

func (r *Record) fqdn() string { return r.Name + "." + r.Domain }

func (s *Simulator) published(r *Record) []netip.Addr {
	if time.Now().Before(r.PublishAt) {
		return slices.Clone(r.Published)
	}
	return s.addressesOf(r)
}

func (s *Simulator) addressesOf(r *Record) []netip.Addr {
	var addresses []netip.Addr
	for _, link := range r.Links {
		if address := s.linked(link); address.IsValid() {
			addresses = append(addresses, address)
		}
	}
	return addresses
}

func (s *Simulator) linked(link RecordLink) netip.Addr {
	if h := s.site.Host(link.SystemID); h != nil && link.NIC < len(h.NICs) {
		return h.NICs[link.NIC].Address
	}
	return link.Reserved
}

// leaseRenewal is half the time of a lease.
const leaseRenewal = 5 * time.Minute

// renewLeases takes a host's leased addresses out of every record of the default domain, and
// deletes the records that this leaves empty.
func (s *Simulator) renewLeases(h *Host) {
	if h.Status != Deployed || !h.On {
		return
	}
	h.LeaseDue = time.Now().Add(s.scaled(leaseRenewal))
	leased := func(link RecordLink) bool {
		return link.SystemID == h.SystemID && link.NIC < len(h.NICs) && h.NICs[link.NIC].DHCP
	}
	s.site.Records = slices.DeleteFunc(s.site.Records, func(r *Record) bool {
		if r.Domain != DefaultDomain || !slices.ContainsFunc(r.Links, leased) {
			return false
		}
		r.Links = slices.DeleteFunc(r.Links, leased)
		return len(r.Links) == 0
	})
}

func (s *Simulator) dnsResources(c call) reply {
	switch {
	case c.method == http.MethodGet && c.op == "":
		return s.listRecords(c)
	case c.method == http.MethodPost && c.op == "":
		return s.createRecord(c)
	default:
		return unrecognised(c)
	}
}

func (s *Simulator) listRecords(c call) reply {
	name, domain := c.query.Get("name"), c.query.Get("domain")
	if c.query.Has("fqdn") {
		name, domain, _ = strings.Cut(c.query.Get("fqdn"), ".")
	}
	if domain != "" && !slices.Contains(s.site.Domains, domain) {
		return text(http.StatusNotFound, "No Domain matches the given query.")
	}
	matches := func(n, d string) bool { return (name == "" || name == n) && (domain == "" || domain == d) }
	all, views := c.query.Get("all") == "true", []recordView{}
	for _, r := range s.site.Records {
		if !matches(r.Name, r.Domain) {
			continue
		}
		// With all=true, a record that has addresses comes twice.
		if addresses := s.addressesOf(r); all && len(addresses) > 0 {
			views = append(views, publishedView(r.fqdn(), addresses))
		}
		views = append(views, s.recordView(r))
	}
	for _, h := range s.site.Hosts {
		if all && len(h.addresses()) > 0 && matches(h.Hostname, DefaultDomain) {
			views = append(views, publishedView(h.fqdn(), h.addresses()[:1]))
		}
	}
	return ok(views)
}

func (s *Simulator) createRecord(c call) reply {
	r := &Record{Name: c.form.Get("name"), Domain: c.form.Get("domain")}
	if c.form.Has("fqdn") {
		r.Name, r.Domain, _ = strings.Cut(c.form.Get("fqdn"), ".")
	}
	switch {
	case !c.user.Admin:
		return adminsOnly
	case !slices.Contains(s.site.Domains, r.Domain):
		return text(http.StatusNotFound, "No Domain matches the given query.")
	case !dnsLabel.MatchString(r.Name):
		return invalid("name", "Invalid dnsresource name: %s.", r.Name)
	case slices.ContainsFunc(s.site.Records, func(other *Record) bool { return other.fqdn() == r.fqdn() }):
		return invalid("__all__", "Labels must be unique within their zone.")
	}
	if refusal, bad := s.fillRecord(r, c); bad {
		return refusal
	}
	r.ID = s.site.nextSerial()
	s.site.Records = append(s.site.Records, r)
	return ok(s.recordView(r))
}

func (s *Simulator) dnsResource(c call) reply {
	i := slices.IndexFunc(s.site.Records, func(r *Record) bool { return strconv.Itoa(r.ID) == c.id })
	switch {
	case c.op != "" || c.method == http.MethodPost:
		return unrecognised(c)
	case i < 0:
		return text(http.StatusNotFound, "No DNSResource matches the given query.")
	case c.method == http.MethodGet:
	case !c.user.Admin:
		return forbidden
	case c.method == http.MethodDelete:
		s.site.Records = slices.Delete(s.site.Records, i, i+1)
		return reply{status: http.StatusNoContent}
	default:
		if refusal, bad := s.fillRecord(s.site.Records[i], c); bad {
			return refusal
		}
	}
	return ok(s.recordView(s.site.Records[i]))
}

func (s *Simulator) fillRecord(r *Record, c call) (reply, bool) {
	// Without the field one old address stays, and of repeated fields only the last counts.
	links := r.Links[:min(1, len(r.Links))]
	if fields := c.form["ip_addresses"]; len(fields) > 0 {
		links = nil
		for item := range strings.FieldsSeq(fields[len(fields)-1]) {
			address, err := netip.ParseAddr(item)
			if err != nil {
				return invalid("ip_addresses", "Select a valid choice. %s is not one of the available choices.", item), true
			}
			links = append(links, s.link(address))
		}
	}
	if ttl, err := strconv.Atoi(c.form.Get("address_ttl")); err == nil {
		r.TTL = &ttl
	}
	r.Published, r.PublishAt = s.published(r), time.Now().Add(s.scaled(s.site.Quirks.DNSDelay))
	r.Links = links
	return reply{}, false
}

func (s *Simulator) link(address netip.Addr) RecordLink {
	for _, h := range s.site.Hosts {
		if i := slices.IndexFunc(h.NICs, func(nic NIC) bool { return nic.Address == address }); i >= 0 {
			return RecordLink{SystemID: h.SystemID, NIC: i}
		}
	}
	return RecordLink{Reserved: address}
}
