package create

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/netip"
	"slices"
	"strings"

	"github.com/nodeyard/nodeyard/internal/driver"
	"github.com/nodeyard/nodeyard/internal/drivers/proxmox"
)

// proxmoxPlan is what the answers do not say.
type proxmoxPlan struct {
	// Range is for the VMs.
	Range  string
	Prefix int
	// OnlyHosts is empty if the VMs may run on any host.
	OnlyHosts                 []string
	ISOStorage, ImportStorage string
}

func discoverProxmox(ctx context.Context, s *site) (proxmox.Survey, error) {
	opened, is := s.driver.(*proxmox.Driver)
	if !is {
		return proxmox.Survey{}, errors.New("the credentials are not for Proxmox")
	}
	return opened.Discover(ctx)
}

func (p *planner) planProxmox(ctx context.Context, s *site) error {
	survey, err := discoverProxmox(ctx, s)
	if err != nil {
		return err
	}
	p.Proxmox = &proxmoxPlan{ISOStorage: s.Site.ISOStorage, ImportStorage: s.Site.ImportStorage}
	p.ProxmoxPool, p.Storage = cmp.Or(p.ProxmoxPool, s.Site.Pool), cmp.Or(p.Storage, s.Site.Storage)
	p.DiskGiB = cmp.Or(p.DiskGiB, new(DefaultDiskGiB))
	if p.On == OnProxmox {
		p.Workers = new(p.vmWorkers())
	}
	hosts, err := p.chooseHosts(ctx, survey, s.Site.Bridge)
	if err != nil {
		return err
	}
	subnet, err := p.settleSubnet(ctx, hosts)
	if err != nil {
		return err
	}
	if hosts = p.keepInSubnet(hosts, subnet); len(p.Hosts) > 0 || len(hosts) < len(survey.Hosts) {
		p.Proxmox.OnlyHosts = hostNames(hosts)
	}
	if err := p.countMembers(survey, hosts); err != nil {
		return err
	}
	size := fmt.Sprintf("%d cores, %d GiB of memory, %d GiB on %s", *p.Cores, *p.MemoryGiB, *p.DiskGiB, p.Storage)
	p.fact("Control plane", "%s on %s", count(*p.Members, "VM"), driver.Enumerate(hostNames(hosts)))
	if p.On == OnProxmox {
		p.fact("Workers", "%s", describeWorkers(*p.Workers, "VM"))
	}
	p.fact("Each VM", "%s", size)
	if err := p.planNetwork(ctx, survey, hosts, subnet); err != nil {
		return err
	}
	return p.planImage(ctx, s)
}

func describeWorkers(workers int, noun string) string {
	if workers == 0 {
		return "none, so the control plane runs your Pods"
	}
	return count(workers, noun)
}

func hostNames(hosts []proxmox.SurveyedHost) []string {
	names := make([]string, len(hosts))
	for i, host := range hosts {
		names[i] = host.Name
	}
	return names
}

// chooseHosts settles the pool, the storage and the bridge, and returns the hosts that have them.
func (p *planner) chooseHosts(ctx context.Context, survey proxmox.Survey, preparedBridge string) ([]proxmox.SurveyedHost, error) {
	hosts := slices.Clone(survey.Hosts)
	if len(hosts) == 0 {
		return nil, fmt.Errorf("no host takes new VMs (%s): bring one back", driver.Enumerate(survey.Unavailable))
	}
	for _, name := range p.Hosts {
		if !slices.Contains(hostNames(hosts), name) {
			return nil, fmt.Errorf("--hosts: %q is not a host that takes new VMs: choose from %s", name, driver.Enumerate(hostNames(hosts)))
		}
	}
	hosts = slices.DeleteFunc(hosts, func(h proxmox.SurveyedHost) bool { return len(p.Hosts) > 0 && !slices.Contains(p.Hosts, h.Name) })

	var pools []Option
	for _, pool := range survey.Pools {
		pools = append(pools, Option{Value: pool})
	}
	if len(pools) > 0 {
		if err := p.settle(ctx, func(a *Answers) *string { return &a.ProxmoxPool }, Question{Text: "Resource pool for the VMs", Flag: "--proxmox-pool", Options: pools}); err != nil {
			return nil, err
		}
	}
	storages := storageOptions(hosts)
	if len(storages) == 0 {
		return nil, errors.New("the token may use no storage for disks: run `nodeyard prepare proxmox` again, with --storage")
	}
	if err := p.settle(ctx, func(a *Answers) *string { return &a.Storage }, Question{Text: "Storage for the VMs' disks", Flag: "--storage", Options: storages}); err != nil {
		return nil, err
	}
	hosts = p.keep(hosts, "storage "+p.Storage, func(h proxmox.SurveyedHost) bool { return h.Storages[p.Storage].Type != "" })
	// A passing outage must not decide where the cluster can run.
	if i := slices.IndexFunc(hosts, func(h proxmox.SurveyedHost) bool { return !h.Storages[p.Storage].Active }); i >= 0 {
		return nil, fmt.Errorf("the storage %s is not active on %s: bring it back, or leave that host out with --hosts", p.Storage, hosts[i].Name)
	}

	p.Bridge = cmp.Or(p.Bridge, p.bridgeOfAddresses(hosts), preparedBridge)
	bridges := bridgeOptions(hosts)
	if len(bridges) == 0 {
		return nil, errors.New("the token may use no bridge: run `nodeyard prepare proxmox` again, with --bridge")
	}
	if err := p.settle(ctx, func(a *Answers) *string { return &a.Bridge }, Question{Text: "Bridge for the VMs", Flag: "--bridge", Options: bridges}); err != nil {
		return nil, err
	}
	return p.keep(hosts, "bridge "+p.Bridge, func(h proxmox.SurveyedHost) bool { return slices.Contains(h.Bridges, p.Bridge) }), nil
}

// keepInSubnet is for routed sites, where a bridge of one name leads to another network on each host.
func (p *planner) keepInSubnet(hosts []proxmox.SurveyedHost, subnet netip.Prefix) []proxmox.SurveyedHost {
	own := func(h proxmox.SurveyedHost) netip.Prefix { return h.Networks[p.interfaceOn(p.Bridge)].Subnet }
	if !slices.ContainsFunc(hosts, func(h proxmox.SurveyedHost) bool { return own(h).Overlaps(subnet) }) {
		return hosts
	}
	return p.keep(hosts, "subnet "+subnet.String(), func(h proxmox.SurveyedHost) bool { return !own(h).IsValid() || own(h).Overlaps(subnet) })
}

func (p *planner) keep(hosts []proxmox.SurveyedHost, what string, has func(proxmox.SurveyedHost) bool) []proxmox.SurveyedHost {
	if lacking := hostNames(slices.DeleteFunc(slices.Clone(hosts), has)); len(lacking) > 0 {
		p.note("The cluster will not use %s, where the %s is missing.", driver.Enumerate(lacking), what)
	}
	return slices.DeleteFunc(hosts, func(h proxmox.SurveyedHost) bool { return !has(h) })
}

func storageOptions(hosts []proxmox.SurveyedHost) []Option {
	seen, holders := map[string]proxmox.SurveyedStorage{}, map[string]int{}
	for _, host := range hosts {
		for name, storage := range host.Storages {
			if holders[name]++; holders[name] == 1 || storage.FreeBytes < seen[name].FreeBytes {
				seen[name] = storage
			}
		}
	}
	var options []Option
	for _, name := range slices.Sorted(maps.Keys(seen)) {
		where := "on"
		if seen[name].Shared {
			where = "shared by"
		}
		options = append(options, Option{name, fmt.Sprintf("%s, %d GiB free, %s %s", seen[name].Type, seen[name].FreeBytes>>30, where, count(holders[name], "host"))})
	}
	return options
}

func bridgeOptions(hosts []proxmox.SurveyedHost) []Option {
	subnets := map[string]netip.Prefix{}
	for _, host := range hosts {
		for _, bridge := range host.Bridges {
			subnets[bridge] = cmp.Or(subnets[bridge], host.Networks[bridge].Subnet)
		}
	}
	var options []Option
	for _, name := range slices.Sorted(maps.Keys(subnets)) {
		option := Option{Value: name}
		if subnets[name].IsValid() {
			option.Note = subnets[name].String()
		}
		options = append(options, option)
	}
	return options
}

// bridgeOfAddresses returns the bridge whose subnet has the addresses that the user gave, or "".
func (p *planner) bridgeOfAddresses(hosts []proxmox.SurveyedHost) string {
	addresses, _ := parseSpan(p.Addresses) // No subnet has the zero value.
	for _, host := range hosts {
		for _, bridge := range host.Bridges {
			if host.Networks[p.interfaceOn(bridge)].Subnet.Contains(addresses.first) {
				return bridge
			}
		}
	}
	return ""
}

// interfaceOn is the name that a host's own interface has in the VMs' network.
func (p *planner) interfaceOn(bridge string) string {
	if p.VLAN != nil {
		return fmt.Sprintf("%s.%d", bridge, *p.VLAN)
	}
	return bridge
}

func (p *planner) countMembers(survey proxmox.Survey, hosts []proxmox.SurveyedHost) error {
	const members = 3
	switch {
	case p.Members != nil:
	case len(hosts) >= members:
		p.Members = new(members)
	case len(p.Hosts) == 0 && len(hosts)+len(survey.Unavailable) >= members:
		// A passing outage must not decide what the cluster can survive.
		return fmt.Errorf("three control-plane machines need three hosts, but %s: wait until that has ended, or pass --control-plane-machines", driver.Enumerate(survey.Unavailable))
	default:
		p.Members = new(1)
		p.note("The control plane has one machine, because three would not survive the loss of a host with only %s. While that machine is down, so is the API. --control-plane-machines 3 makes three anyway.", count(len(hosts), "host"))
	}
	return nil
}

func (p *planner) planNetwork(ctx context.Context, survey proxmox.Survey, hosts []proxmox.SurveyedHost, subnet netip.Prefix) error {
	gateway, _ := parseAddress(p.Gateway) // settleSubnet has read it.
	servers, err := p.settleNameServers(ctx, hosts, gateway)
	if err != nil {
		return err
	}
	taken := hostOwners(survey)
	for _, server := range servers {
		taken[server] = cmp.Or(taken[server], "a name server")
	}
	taken[gateway] = "the gateway"
	p.networks = append(p.networks, subnet)
	for _, host := range survey.Hosts {
		for _, name := range slices.Sorted(maps.Keys(host.Networks)) {
			p.networks = append(p.networks, host.Networks[name].Subnet)
		}
	}
	p.mustReach(slices.SortedFunc(maps.Keys(taken), netip.Addr.Compare)...)

	if err := p.settleAddresses(ctx, subnet, taken); err != nil {
		return err
	}
	where := p.Bridge
	if p.VLAN != nil {
		where += fmt.Sprintf(", VLAN %d", *p.VLAN)
	}
	p.Proxmox.Prefix = subnet.Bits()
	p.fact("Network", "%s on %s, gateway %s", subnet, where, gateway)
	p.fact("Name servers", "%s", strings.Join(p.NameServers, ", "))
	p.fact("Addresses", "%s", p.Proxmox.Range)
	p.fact("Endpoint", "%s, held by kube-vip", p.Endpoint)
	return nil
}

func hostOwners(survey proxmox.Survey) owners {
	taken := owners{}
	for address, host := range survey.Addresses {
		taken[address] = "the host " + host
	}
	return taken
}

// settleSubnet also settles the gateway. The hosts know both only if they are in the VMs' network themselves.
func (p *planner) settleSubnet(ctx context.Context, hosts []proxmox.SurveyedHost) (netip.Prefix, error) {
	var known proxmox.SurveyedNetwork
	addresses, _ := parseSpan(p.Addresses) // No subnet has the zero value.
	rank := func(n proxmox.SurveyedNetwork) (rank int) {
		for i, holds := range []bool{n.Subnet.IsValid(), n.Gateway.IsValid(), n.Subnet.Contains(addresses.first)} {
			if holds {
				rank += 1 << i
			}
		}
		return rank
	}
	for _, host := range hosts {
		if network := host.Networks[p.interfaceOn(p.Bridge)]; rank(network) > rank(known) {
			known = network
		}
	}
	if p.Subnet == "" && known.Subnet.IsValid() {
		p.Subnet = known.Subnet.String()
	}
	err := p.settle(ctx, func(a *Answers) *string { return &a.Subnet },
		Question{Text: "Subnet on " + p.interfaceOn(p.Bridge) + ", such as 192.0.2.0/24", Flag: "--subnet", Check: parses(parseSubnet)})
	if err != nil {
		return netip.Prefix{}, err
	}
	subnet, _ := parseSubnet(p.Subnet)
	if p.Gateway == "" && subnet.Contains(known.Gateway) {
		p.Gateway = known.Gateway.String()
	}
	return subnet, p.settle(ctx, func(a *Answers) *string { return &a.Gateway }, Question{Text: "Gateway of " + subnet.String(), Flag: "--gateway", Check: func(text string) error {
		gateway, err := parseAddress(text)
		if err != nil {
			return err
		}
		if err := (span{gateway, gateway}).checkInside(subnet); err != nil {
			return fmt.Errorf("%w: give the router's address in that subnet", err)
		}
		return nil
	}})
}

// tailscaleResolver answers only on a host that runs Tailscale, which puts it into resolv.conf.
var tailscaleResolver = []netip.Addr{netip.MustParseAddr("100.100.100.100"), netip.MustParseAddr("fd7a:115c:a1e0::53")}

// usableNameServers are those of the first host that has any which a VM with IPv4 can ask too.
func usableNameServers(hosts []proxmox.SurveyedHost) (servers []string) {
	for _, host := range hosts {
		for _, server := range host.NameServers {
			if server.Is4() && server.IsGlobalUnicast() && !slices.Contains(tailscaleResolver, server) {
				servers = append(servers, server.String())
			}
		}
		if len(servers) > 0 {
			break
		}
	}
	return servers
}

func (p *planner) settleNameServers(ctx context.Context, hosts []proxmox.SurveyedHost, gateway netip.Addr) (servers []netip.Addr, err error) {
	parse := func(texts []string) error {
		servers = nil
		for _, text := range texts {
			server, err := parseNameServer(text)
			if err != nil {
				return err
			}
			servers = append(servers, server)
		}
		if len(servers) == 0 {
			return errors.New("give at least one address")
		}
		return nil
	}
	split := func(answer string) []string { return strings.Fields(strings.ReplaceAll(answer, ",", " ")) }
	if len(p.NameServers) == 0 {
		p.NameServers = usableNameServers(hosts)
	}
	if len(p.NameServers) == 0 {
		// The gateway is only a guess, so it is no default that --yes would take.
		answer, err := p.user.Ask(ctx, Question{Text: "Name servers for the VMs, such as " + gateway.String(), Flag: "--name-servers", Check: func(answer string) error { return parse(split(answer)) }})
		if err != nil {
			return nil, err
		}
		p.NameServers, p.said.NameServers = split(answer), split(answer)
	}
	err = parse(p.NameServers)
	return servers, err
}

// settleAddresses gives the endpoint the first address of the range, unless the user has named one.
func (p *planner) settleAddresses(ctx context.Context, subnet netip.Prefix, taken owners) error {
	checkPlace := func(s span) error {
		if err := s.checkInside(subnet); err != nil {
			return fmt.Errorf("%w: choose other addresses or, for another network, pass --bridge, --vlan or --subnet", err)
		}
		return taken.checkFree(s)
	}
	endpoint, err := parseAddress(p.Endpoint)
	if err == nil {
		if err := checkPlace(span{endpoint, endpoint}); err != nil {
			return fmt.Errorf("--endpoint: %w", err)
		}
	}
	vms := *p.Members + p.vmWorkers()
	needs := func(s span) (int, string) {
		if endpoint.IsValid() && !s.has(endpoint) {
			return vms + 1, count(vms, "VM") + " and a spare for upgrades"
		}
		return vms + 2, count(vms, "VM") + ", the endpoint and a spare for upgrades"
	}
	least, purposes := needs(span{})
	err = p.settle(ctx, func(a *Answers) *string { return &a.Addresses }, Question{
		Text: fmt.Sprintf("The cluster needs at least %d addresses in %s that nothing uses and DHCP does not give out: for %s.\nFirst and last address, as FIRST-LAST", least, subnet, purposes),
		Flag: "--addresses",
		Check: func(text string) error {
			s, err := parseSpan(text)
			if err != nil {
				return err
			}
			if err := checkPlace(s); err != nil {
				return err
			}
			if least, purposes := needs(s); s.size() < least {
				return fmt.Errorf("the range %s is too small, since %s need %d addresses and it has %d: widen it, or ask for fewer machines", s, purposes, least, s.size())
			}
			return nil
		},
	})
	if err != nil {
		return err
	}
	addresses, _ := parseSpan(p.Addresses)
	if !endpoint.IsValid() {
		p.Endpoint, addresses.first = addresses.first.String(), addresses.first.Next()
	}
	p.Proxmox.Range = addresses.String()
	return nil
}

func (p *planner) planImage(ctx context.Context, s *site) (err error) {
	image := Image{p.ImageURL, p.ImageChecksum}
	switch {
	case image.URL != "":
	case p.ImageMirror == "" && strings.HasSuffix(hostnames(s.server)[0], ".sandbox.invalid"):
		image = p.simulatedImage
	default:
		if image, err = newestUbuntu(ctx, p.web, cmp.Or(p.ImageMirror, UbuntuMirror)); err != nil {
			return err
		}
	}
	if strings.Contains(image.URL, "/current/") || strings.Contains(image.URL, "/latest/") || strings.Contains(image.URL, "/release/") {
		p.note("The file at the image's URL looks like one that its publisher replaces. A host that needs the image after that cannot get it, so prefer a dated URL.")
	}
	p.ImageURL, p.ImageChecksum = image.URL, image.Checksum
	p.fact("Image", "%s", image.URL)
	return nil
}
