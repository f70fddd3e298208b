package maas

import (
	"context"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/nodeyard/nodeyard/internal/driver"
	"github.com/nodeyard/nodeyard/internal/driver/httpkit"
)

const (
	// recordTTL is short, in seconds, because MAAS's DNS has no health checks.
	recordTTL = "10"
	// maxNameLength leaves room in a 63-character label for a hyphen and the mark's suffix.
	maxNameLength = 56
)

// PickEndpoint implements driver.EndpointKeeper.
func (d *Driver) PickEndpoint(ctx context.Context, request driver.Cluster) (driver.EndpointChoice, error) {
	c := typedCluster(request)
	host := c.Host
	if host == "" {
		// A Kubernetes name may hold dots, and a MAAS record's may not.
		name := strings.ReplaceAll(c.Name, ".", "-")
		host = name[:min(len(name), maxNameLength)] + "-" + c.Claim.Mark.Suffix() + "." + strings.TrimSuffix(c.Settings.DNSDomain, ".")
		d.mu.Lock()
		d.madeUpEndpoints[c.Name] = host
		d.mu.Unlock()
	}
	if _, domain := splitName(host); !strings.EqualFold(domain, strings.TrimSuffix(c.Settings.DNSDomain, ".")) {
		return driver.EndpointChoice{}, nil
	}
	record, err := d.findRecord(ctx, host)
	switch {
	case err != nil:
		return driver.EndpointChoice{}, err
	case record == nil && !d.user().IsAdmin:
		return driver.EndpointChoice{Host: host, Unwritable: d.noAdmin()}, nil
	case record == nil:
		return driver.EndpointChoice{Host: host}, nil
	case record.ID < 0, len(record.Others) > 0, !d.user().IsAdmin:
		// It is a host's own name, an alias, or a record that we could never write.
		return driver.EndpointChoice{}, nil
	default:
		return driver.EndpointChoice{Host: host, Exists: true, Addresses: record.addresses()}, nil
	}
}

// NextEndpoint implements driver.EndpointKeeper.
func (d *Driver) NextEndpoint(ctx context.Context, c driver.Cluster, goal driver.Goal) (driver.Step, error) {
	if goal == driver.GoalGone {
		return d.releaseRecord(ctx, typedCluster(c))
	}
	return d.syncRecord(ctx, typedCluster(c))
}

func (d *Driver) syncRecord(ctx context.Context, c cluster) (driver.Step, error) {
	record, err := d.findRecord(ctx, c.Claim.ID)
	if err != nil {
		return driver.Step{}, err
	}
	// MAAS itself deletes a record when its last address is deleted, so this is not only a first step.
	if record == nil || record.ID < 0 {
		return driver.Step{Result: driver.Propose(d.createRecord(c, c.Addresses(nil)))}, nil
	}
	step := d.recordStep(ctx, c, *record)
	wanted := slices.SortedFunc(slices.Values(c.Addresses(record.links())), netip.Addr.Compare)
	// A blank link counts as a difference: it would come alive with the host's next tenant.
	if !slices.Equal(wanted, step.Instance.Addresses) || len(record.Addresses) != len(step.Instance.Addresses) {
		step.Result = driver.Propose(d.setAddresses(c, *record, wanted))
	}
	return step, nil
}

func (d *Driver) releaseRecord(ctx context.Context, c cluster) (driver.Step, error) {
	record, err := d.findRecord(ctx, c.Claim.ID)
	if driver.Is(err, driver.Misconfigured) && d.lacksDomain(ctx, c.Claim.ID) {
		return driver.Step{}, nil
	}
	if err != nil || record == nil || record.ID < 0 {
		return driver.Step{}, err
	}
	step := d.recordStep(ctx, c, *record)
	switch {
	case !c.Borrowed:
		step.Result = driver.Propose(&driver.Call{Name: "delete-dns-record", Auxiliary: true, Repeatable: true, Do: func(ctx context.Context) (driver.Step, error) {
			if _, err := send[struct{}](ctx, d.client, request{method: http.MethodDelete, path: record.path()}); err != nil {
				return driver.Step{}, d.dnsError(err)
			}
			return driver.Step{}, nil
		}})
	case len(record.Addresses) > 0:
		step.Result = driver.Propose(d.setAddresses(c, *record, nil))
	}
	return step, nil
}

func splitName(host string) (label, domain string) {
	label, domain, _ = strings.Cut(strings.TrimSuffix(host, "."), ".")
	return label, domain
}

func (d *Driver) findRecord(ctx context.Context, host string) (*dnsResource, error) {
	label, domain := splitName(host)
	records, err := get[[]dnsResource](ctx, d.client, "dnsresources/", url.Values{"name": {label}, "domain": {domain}, "all": {"true"}})
	if _, unknown := httpkit.RefusedWith(err, http.StatusNotFound); unknown {
		return nil, driver.Errorf(driver.Misconfigured, "MAAS has no DNS domain %q: create it, or create a new MaasCluster whose spec.dnsDomain is a domain that MAAS has", domain)
	}
	if err != nil || len(records) == 0 {
		return nil, err
	}
	record := slices.MaxFunc(records, func(a, b dnsResource) int { return a.ID - b.ID })
	return &record, nil
}

// lacksDomain is the second witness for a 404, which a proxy could have sent.
func (d *Driver) lacksDomain(ctx context.Context, host string) bool {
	_, domain := splitName(host)
	domains, err := get[[]named](ctx, d.client, "domains/", nil)
	return err == nil && len(domains) > 0 && !slices.ContainsFunc(domains, func(n named) bool { return strings.EqualFold(n.Name, domain) })
}

func (d *Driver) createRecord(c cluster, addresses []netip.Addr) *driver.Call {
	label, domain := splitName(c.Claim.ID)
	form := url.Values{"name": {label}, "domain": {domain}, "address_ttl": {recordTTL}, "ip_addresses": {joinAddresses(addresses)}}
	return &driver.Call{Name: callCreateDNS, Takes: true, Do: func(ctx context.Context) (driver.Step, error) {
		record, err := post[dnsResource](ctx, d.client, "dnsresources/", "", form)
		if refused, ok := httpkit.RefusedWith(err, http.StatusBadRequest); ok && strings.Contains(refused.Text, "must be unique") {
			return driver.Step{}, driver.Errorf(driver.NotOurs, "someone else has just created the DNS record %s", c.Claim.ID)
		}
		return d.recordStep(ctx, c, record), d.dnsError(err)
	}}
}

func (d *Driver) setAddresses(c cluster, record dnsResource, addresses []netip.Addr) *driver.Call {
	// The field goes even when empty: left out, MAAS keeps one of the old addresses.
	form := url.Values{"ip_addresses": {joinAddresses(addresses)}}
	// If it lands late, the next reconcile sets the record right. Waiting for it to settle would
	// leave dead machines in the record for minutes.
	return &driver.Call{Name: "set-dns-addresses", Auxiliary: true, Repeatable: true, Do: func(ctx context.Context) (driver.Step, error) {
		updated, err := send[dnsResource](ctx, d.client, request{method: http.MethodPut, path: record.path(), params: form})
		return d.recordStep(ctx, c, updated), d.dnsError(err)
	}}
}

func (d *Driver) noAdmin() error {
	return driver.Errorf(driver.Misconfigured,
		"only an admin may write DNS records, and MAAS user %s is not an admin: use an admin's key, or set spec.controlPlaneEndpoint to an address of your own, as the kube-vip template does", d.user().Name)
}

func (d *Driver) dnsError(err error) error {
	if _, forbidden := httpkit.RefusedWith(err, http.StatusForbidden); forbidden {
		return d.noAdmin()
	}
	if _, vanished := httpkit.RefusedWith(err, http.StatusNotFound); vanished {
		return driver.Errorf(driver.Transient, "the DNS record vanished while it was being changed")
	}
	return err
}

func (r dnsResource) path() string { return "dnsresources/" + strconv.Itoa(r.ID) + "/" }

func (d *Driver) recordStep(ctx context.Context, c cluster, r dnsResource) driver.Step {
	record := driver.Instance{ID: c.Claim.ID, Addresses: r.addresses(), Detail: d.leaseWarning(ctx, c.Claim.ID, r)}
	if label, _ := splitName(c.Claim.ID); strings.HasSuffix(label, "-"+c.Claim.Mark.Suffix()) {
		record.Mark = c.Claim.Mark
	}
	return driver.Step{Instance: record, Landed: c.Claim.InFlight.Name == callCreateDNS}
}

func (r dnsResource) addresses() []netip.Addr {
	texts := make([]string, len(r.Addresses))
	for i, link := range r.Addresses {
		texts[i] = link.IP
	}
	return slices.SortedFunc(slices.Values(parseAddresses(texts)), netip.Addr.Compare)
}

// links returns the addresses, each with the length of its subnet. Where MAAS names none, that is the address alone.
func (r dnsResource) links() []netip.Prefix {
	var links []netip.Prefix
	for _, link := range r.Addresses {
		address, err := netip.ParseAddr(link.IP)
		if err != nil {
			continue
		}
		bits := address.BitLen()
		if subnet, _ := netip.ParsePrefix(link.Subnet.CIDR); subnet.Contains(address) {
			bits = subnet.Bits()
		}
		links = append(links, netip.PrefixFrom(address, bits))
	}
	return slices.SortedFunc(slices.Values(links), netip.Prefix.Compare)
}

// joinAddresses makes the one space-separated field that MAAS wants, unlike for its other lists.
func joinAddresses(addresses []netip.Addr) string {
	texts := make([]string, len(addresses))
	for i, address := range addresses {
		texts[i] = address.String()
	}
	return strings.Join(texts, " ")
}
