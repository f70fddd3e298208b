package create

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/netip"
	"slices"

	"github.com/nodeyard/nodeyard/internal/driver"
	"github.com/nodeyard/nodeyard/internal/drivers/maas"
)

const usualArchitecture = "amd64"

// maasPlan is what the answers do not say.
type maasPlan struct {
	// Architecture is that of the hosts. Pinned is true unless the whole pool has the usual one.
	Architecture string
	Pinned       bool
	// Subnet is that of the endpoint, if hosts could have their address in another.
	Subnet    string
	DNSDomain string
	// NoSpare is true if the cluster takes every host, so that a machine must go before its successor comes.
	NoSpare bool
}

func (p *planner) planMAAS(ctx context.Context, s *site) error {
	opened, is := s.driver.(*maas.Driver)
	if !is {
		return errors.New("the credentials are not for MAAS")
	}
	p.MAAS, p.MAASPool, p.MAASImage = &maasPlan{}, cmp.Or(p.MAASPool, s.Site.Pool), cmp.Or(p.MAASImage, DefaultMAASImage)
	survey, err := opened.Discover(ctx, p.MAASPool)
	if err != nil {
		return err
	}
	hosts, err := p.chooseFreeHosts(ctx, survey)
	if err != nil {
		return err
	}
	for _, subnet := range survey.Subnets {
		p.networks = append(p.networks, subnet.Prefix)
	}
	if p.On == OnMAAS {
		if hosts, err = p.settleEndpoint(ctx, opened, survey, hosts, s.Site.DNSDomain); err != nil {
			return err
		}
	} else if err := checkOnMAAS(ctx, opened, survey.Subnets, spansOf([]string{p.Proxmox.Range, p.Endpoint})); err != nil {
		return err
	}
	if err := p.countHosts(len(hosts)); err != nil {
		return err
	}
	if p.On == OnMAAS {
		p.facts = slices.Insert(p.facts, 0, Fact{"Control plane", count(*p.Members, "host")}, Fact{"Workers", describeWorkers(*p.Workers, "host")})
	} else {
		p.fact("Workers", "%s of MAAS", count(*p.Workers, "host"))
	}
	p.fact("MAAS", "%s, on any of the %s in the pool %s", p.MAASImage, count(len(hosts), "free host"), p.MAASPool)
	erasure := "When a machine is deleted or replaced, MAAS erases all disks of its host, unless that is a worker with several. --maas-erase changes that."
	switch p.MAASErase {
	case "None":
		erasure = "A host that the cluster gives back keeps its data, unless MAAS forces an erasure."
	case "", "Auto":
	default:
		erasure = "When a machine is deleted or replaced, MAAS erases all disks of its host."
	}
	p.note("Deploying a host overwrites its boot disk. %s", erasure)
	return nil
}

// chooseFreeHosts settles the pool, and returns its hosts that are large enough and of its commonest architecture.
func (p *planner) chooseFreeHosts(ctx context.Context, survey maas.Survey) ([]maas.SurveyedHost, error) {
	var pools []Option
	for _, pool := range survey.Pools {
		option := Option{Value: pool}
		if p.MAASPool == "" {
			option.Note = count(len(hostsWhere(survey.Hosts, func(h maas.SurveyedHost) bool { return h.Pool == pool })), "free host")
		}
		pools = append(pools, option)
	}
	if err := p.settle(ctx, func(a *Answers) *string { return &a.MAASPool }, Question{Text: "Resource pool whose hosts the cluster may overwrite", Flag: "--maas-pool", Options: pools}); err != nil {
		return nil, err
	}
	free := hostsWhere(survey.Hosts, func(h maas.SurveyedHost) bool { return h.Pool == p.MAASPool })
	hosts := hostsWhere(free, func(h maas.SurveyedHost) bool { return h.Cores >= *p.Cores && h.MemoryMiB >= *p.MemoryGiB<<10 })
	var skipped string
	if len(survey.Skipped) > 0 {
		skipped = " Nodeyard cannot use " + driver.Enumerate(survey.Skipped) + "."
		p.note("%s", skipped[1:])
	}
	switch {
	case len(free) == 0:
		return nil, fmt.Errorf("the pool %s has no host that is Ready: add some with `nodeyard prepare maas`, or pass --maas-pool.%s", p.MAASPool, skipped)
	case len(hosts) == 0:
		return nil, fmt.Errorf("no free host of the pool %s has %d cores and %d GiB of memory: lower --cores or --memory, or add a larger host", p.MAASPool, *p.Cores, *p.MemoryGiB)
	}
	counts := map[string]int{}
	for _, host := range hosts {
		counts[host.Architecture]++
	}
	p.MAAS.Pinned = counts[usualArchitecture] < len(hosts)
	p.MAAS.Architecture = slices.MaxFunc(slices.Sorted(maps.Keys(counts)), func(a, b string) int { return cmp.Compare(counts[a], counts[b]) })
	return hostsWhere(hosts, func(h maas.SurveyedHost) bool { return h.Architecture == p.MAAS.Architecture }), nil
}

func hostsWhere(hosts []maas.SurveyedHost, fits func(maas.SurveyedHost) bool) []maas.SurveyedHost {
	return slices.DeleteFunc(slices.Clone(hosts), func(h maas.SurveyedHost) bool { return !fits(h) })
}

// settleEndpoint returns the hosts that can hold the endpoint.
func (p *planner) settleEndpoint(ctx context.Context, opened *maas.Driver, survey maas.Survey, hosts []maas.SurveyedHost, domain string) ([]maas.SurveyedHost, error) {
	if p.Endpoint == EndpointInDNS || (p.Endpoint == "" && domain != "") {
		p.Endpoint, p.MAAS.DNSDomain = EndpointInDNS, cmp.Or(domain, "maas")
		p.fact("Endpoint", "a record in MAAS's domain %s", p.MAAS.DNSDomain)
		return hosts, p.checkDomain(ctx, p.MAAS.DNSDomain)
	}
	on := func(subnet maas.SurveyedSubnet) []maas.SurveyedHost {
		return hostsWhere(hosts, func(h maas.SurveyedHost) bool { return slices.Contains(h.Subnets, subnet.Prefix) })
	}
	subnets := slices.DeleteFunc(slices.Clone(survey.Subnets), func(s maas.SurveyedSubnet) bool { return !s.Prefix.Addr().Is4() || len(on(s)) == 0 })
	var chosen maas.SurveyedSubnet
	err := p.settle(ctx, func(a *Answers) *string { return &a.Endpoint }, Question{
		Text: "The API server needs a free address that MAAS gives to no host. " + describeReserved(subnets) + "\nAddress of the endpoint", Flag: "--endpoint",
		Check: func(text string) error {
			address, err := parseAddress(text)
			if err != nil {
				return err
			}
			i := slices.IndexFunc(subnets, func(s maas.SurveyedSubnet) bool { return s.Prefix.Contains(address) })
			if i < 0 {
				return fmt.Errorf("%s is in no subnet of the free hosts: choose another address. %s", address, describeReserved(subnets))
			}
			chosen = subnets[i]
			return checkOnMAAS(ctx, opened, subnets, []span{{address, address}})
		},
	})
	if err != nil {
		return nil, err
	}
	if slices.ContainsFunc(hosts, func(h maas.SurveyedHost) bool { return !slices.Equal(h.Subnets, []netip.Prefix{chosen.Prefix}) }) {
		p.MAAS.Subnet = chosen.Prefix.String()
	}
	p.fact("Endpoint", "%s, held by kube-vip", p.Endpoint)
	return on(chosen), nil
}

func describeReserved(subnets []maas.SurveyedSubnet) string {
	var all, reserved []string
	for _, subnet := range subnets {
		all = append(all, subnet.Prefix.String())
		for _, r := range subnet.Reserved {
			if subnet.Managed {
				reserved = append(reserved, span{r.First, r.Last}.String())
			}
		}
	}
	if len(reserved) == 0 {
		return "The hosts are in " + driver.Enumerate(all) + "."
	}
	return "MAAS has reserved " + driver.Enumerate(reserved) + "."
}

// checkOnMAAS refuses addresses that MAAS has given to a host, or may give to one.
func checkOnMAAS(ctx context.Context, opened *maas.Driver, subnets []maas.SurveyedSubnet, spans []span) error {
	for _, s := range spans {
		i := slices.IndexFunc(subnets, func(subnet maas.SurveyedSubnet) bool { return subnet.Prefix.Contains(s.first) })
		if i < 0 {
			continue
		}
		uses, err := opened.Uses(ctx, subnets[i])
		for address := s.first; err == nil && s.has(address) && subnets[i].Prefix.Contains(address); address = address.Next() {
			err = checkUnassignable(address, s, subnets[i], uses[address])
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// checkUnassignable is for one address of a span.
func checkUnassignable(address netip.Addr, of span, subnet maas.SurveyedSubnet, use maas.AddressUse) error {
	within := func(ranges []maas.AddressSpan) bool {
		return slices.ContainsFunc(ranges, func(r maas.AddressSpan) bool { return span{r.First, r.Last}.has(address) })
	}
	if err := (span{address, address}).checkInside(subnet.Prefix); err != nil {
		return fmt.Errorf("%w: choose another", err)
	}
	switch {
	case address == subnet.Gateway:
		return fmt.Errorf("%s belongs to the gateway: choose a free address", address)
	case use.Host != "":
		return fmt.Errorf("%s belongs to %s: choose a free address", address, use.Host)
	case use.Reserved:
		return nil
	case within(subnet.Dynamic):
		return fmt.Errorf("%s is in the range that MAAS's DHCP gives out: choose an address outside it", address)
	case subnet.Managed && !within(subnet.Reserved):
		return fmt.Errorf("MAAS may give %s to a host: choose from a reserved range, or make one with `maas PROFILE ipranges create type=reserved start_ip=%s end_ip=%s`", address, of.first, of.last)
	case !subnet.Managed && within(subnet.Reserved):
		return fmt.Errorf("MAAS may give %s to a host, since it takes an unmanaged subnet's addresses from the reserved ranges: choose an address outside them", address)
	}
	return nil
}

// countHosts gives the control plane three hosts if there are three, and the workers up to two of the rest.
func (p *planner) countHosts(free int) error {
	members := 0
	if p.On == OnMAAS {
		if p.Members == nil && free < 3 {
			p.Members = new(1)
			p.note("The control plane has one machine, because the pool has only %s. While that machine is down, so is the API.", count(free, "free host"))
		}
		p.Members = cmp.Or(p.Members, new(3))
		members = *p.Members
	}
	p.Workers = cmp.Or(p.Workers, new(max(0, min(DefaultWorkers, free-members))))
	needed := members + *p.Workers
	if needed > free {
		return fmt.Errorf("the cluster needs %s of MAAS, and the pool %s has only %s that it can use: add hosts to the pool, or ask for fewer machines",
			count(needed, "host"), p.MAASPool, count(free, "free host"))
	}
	if p.MAAS.NoSpare = needed == free; p.MAAS.NoSpare && members == 1 {
		p.note("No host is left over. Add one to the pool before you upgrade the control plane.")
	} else if p.MAAS.NoSpare {
		p.note("No host is left over, so an upgrade removes each machine before it adds the next, and a dead host cannot be replaced.")
	}
	return nil
}
