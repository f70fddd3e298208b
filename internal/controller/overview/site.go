package overview

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/controller/kinds"
	"github.com/nodeyard/nodeyard/internal/driver"
)

// site is one server, under all credentials that lead to it.
type site struct {
	backend, server string
	views           []*view
	members         []*member
	shown           bool

	// places are in the order of the view that sees most.
	places []*place
	byID   map[string]*place
	// written has the bytes that are taken of each storage, on paper.
	written map[volume]int64
}

func (at *site) String() string { return strings.TrimSpace(at.backend + " " + firstURL(at.server)) }

func firstURL(server string) string {
	first, _, _ := strings.Cut(server, " ")
	return first
}

// view is a site as one connection sees it. A pick counts what its own credentials show.
type view struct {
	Connection
	site   *site
	groups []*group
	hosts  map[string]*driver.Host
	listed []driver.Host
}

// place is a host.
type place struct {
	driver.Host
	site        *site
	members     []*member
	maintenance *infrav1.HostMaintenance
	keptFor     string
	// claimed is true for a whole server that an object holds, whatever the back end shows.
	claimed bool
	onPaper
}

func (p *place) free() bool { return p.Free && !p.claimed && p.maintenance == nil }

const cannotBeAsked = " cannot be asked"

var errNotConnected = errors.New("no credentials that work lead to it")

// findSites gives each connection and each claim its site, and each group the view of its own credentials.
func (s *survey) findSites() {
	siteOf := func(backend, server string) *site {
		i := slices.IndexFunc(s.sites, func(at *site) bool {
			return at.backend == backend && server != "" && driver.SameServer(at.server, server)
		})
		if i < 0 {
			i, s.sites = len(s.sites), append(s.sites, &site{backend: backend, server: server, written: map[volume]int64{}})
		}
		return s.sites[i]
	}
	for _, c := range s.Connections {
		at := siteOf(c.Backend, c.Identity.Server)
		at.views, at.shown = append(at.views, &view{Connection: c, site: at}), true
	}
	known := map[[2]string]*site{}
	for _, m := range s.members {
		// A back end without a cluster kind has no hosts of its own.
		if claim := m.claim(); claim != nil && m.backend.Kinds.Cluster != nil {
			key := [2]string{m.backend.Name, claim.Server}
			if known[key] == nil {
				known[key] = siteOf(key[0], key[1])
			}
			at := known[key]
			at.members, at.shown = append(at.members, m), at.shown || (m.cluster != nil && m.cluster.shown)
		}
	}
	slices.SortStableFunc(s.sites, func(a, b *site) int {
		return cmp.Or(cmp.Compare(a.backend, b.backend), cmp.Compare(a.server, b.server))
	})
	for _, c := range s.clusters {
		for _, g := range c.groups {
			s.connect(g)
		}
	}
}

func (s *survey) connect(g *group) {
	if g.next == nil || g.backend.Kinds.Cluster == nil {
		return
	}
	v := s.viewFor(g)
	if v == nil {
		g.room = &room{err: errors.New(g.backend.Name + cannotBeAsked)}
		return
	}
	v.groups, g.site = append(v.groups, g), v.site
}

// viewFor goes by the claims, since a group that has none yet most likely uses its cluster's credentials.
func (s *survey) viewFor(g *group) *view {
	var views []*view
	for _, at := range s.sites {
		if at.backend == g.backend.Name {
			views = append(views, at.views...)
		}
	}
	for _, m := range slices.Backward(slices.Concat(g.cluster.members, g.members)) {
		if claim := m.claim(); claim != nil && m.backend.Name == g.backend.Name {
			same := slices.DeleteFunc(views, func(v *view) bool { return !v.Identity.Same(driver.Identity{Server: claim.Server, User: claim.User}) })
			views = driver.Prefer(same, func(v *view) bool { return v.Err == nil })
			views = views[:min(len(views), 1)]
			break
		}
	}
	if len(views) != 1 {
		return nil
	}
	return views[0]
}

// askSites asks all connections at once, so that the slowest holds up no other.
func (s *survey) askSites(ctx context.Context) {
	var asking sync.WaitGroup
	for _, at := range s.sites {
		for _, v := range at.views {
			asking.Go(func() { s.ask(ctx, v) })
		}
	}
	asking.Wait()
	for _, at := range s.sites {
		at.findPlaces()
		for _, v := range at.views {
			for _, g := range v.groups {
				for _, r := range g.rooms() {
					r.locate(v)
				}
			}
		}
	}
}

func (s *survey) ask(ctx context.Context, v *view) {
	ctx, cancel := context.WithTimeout(ctx, s.Patience)
	defer cancel()
	if v.Err == nil {
		query := driver.HostQuery{Free: true, Devices: true, MaxAge: s.MaxAge}
		for _, m := range v.site.members {
			query.Peers = append(query.Peers, driver.PeerOf(*m.claim(), kinds.Provisioned(m.infra) != nil))
		}
		v.listed, v.Err = v.Lister.Hosts(ctx, query)
	}
	v.hosts = map[string]*driver.Host{}
	for i := range v.listed {
		v.hosts[v.listed[i].ID] = &v.listed[i]
	}
	for _, g := range v.groups {
		g.room = s.askForRoom(ctx, v, g, g.request)
		if request := g.request; request.FailureDomain != "" && len(v.listed) > 0 && v.listed[0].Hypervisor {
			request.FailureDomain = ""
			g.anywhere = s.askForRoom(ctx, v, g, request)
		}
		if g.room.err != nil {
			continue
		}
		g.pinned = map[string]*room{}
		for _, domain := range g.domains() {
			// Only the driver knows whether it would then go elsewhere, or wait.
			if g.pinned[domain] = g.room.within(domain); len(g.pinned[domain].targets) == 0 {
				request := g.request
				request.FailureDomain = domain
				g.pinned[domain] = s.askForRoom(ctx, v, g, request)
			}
		}
	}
}

func (s *survey) askForRoom(ctx context.Context, v *view, g *group, request driver.Machine) *room {
	if v.Err != nil {
		return &room{err: errors.New(v.site.String() + cannotBeAsked)}
	}
	answer, err := v.Lister.Room(ctx, request, g.fleet(), s.MaxAge)
	// Hosts that had no time to answer would seem not to fit.
	if ctx.Err() != nil {
		return &room{err: fmt.Errorf("%s did not answer in time", v.site)}
	}
	r := &room{choose: answer.Choose, err: err}
	for i, fit := range answer.Fits {
		r.targets = append(r.targets, &target{Fit: fit, index: i})
	}
	if answer.IDs.Known() {
		r.ids = &store{name: answer.IDRange, free: answer.IDs.Total - answer.IDs.Used, known: true}
	}
	return r
}

// findPlaces merges the views, and finds each machine's host.
func (at *site) findPlaces() {
	hides := func(v *view) bool {
		return slices.ContainsFunc(v.listed, func(h driver.Host) bool { return h.HidesGuests })
	}
	rank := map[bool]int{false: 0, true: 1}
	at.byID = map[string]*place{}
	type resident struct {
		*place
		driver.Guest
	}
	guests := map[string]resident{}
	for _, v := range slices.SortedStableFunc(slices.Values(at.views), func(a, b *view) int { return rank[hides(a)] - rank[hides(b)] }) {
		for _, host := range v.listed {
			if at.byID[host.ID] == nil {
				at.byID[host.ID] = &place{Host: host, site: at}
				at.places = append(at.places, at.byID[host.ID])
			}
			for _, guest := range host.Guests {
				guests[guest.ID] = resident{at.byID[host.ID], guest}
			}
		}
	}
	for _, m := range at.members {
		claim := m.claim()
		m.place, m.holding = at.byID[cmp.Or(claim.Host, claim.ID)], holding{memoryMiB: claim.MemoryMiB, cpus: claim.CPUs, devices: claim.Devices}
		// Until a VM is set up, it is listed on its template's host.
		if found, listed := guests[claim.ID]; listed && kinds.Provisioned(m.infra) != nil {
			m.place, m.memoryMiB, m.cpus = found.place, max(m.memoryMiB, found.MemoryMiB), max(m.cpus, found.CPUs)
		}
		if m.place != nil {
			m.place.members, m.place.claimed = append(m.place.members, m), true
		}
	}
}

// failure is nil if any connection works.
func (at *site) failure() error {
	err := errNotConnected
	for _, v := range slices.Backward(at.views) {
		if err = v.Err; err == nil {
			break
		}
	}
	return err
}

func (at *site) report() Site {
	r := Site{Backend: at.backend, Server: firstURL(at.server), Hosts: []Host{}}
	if err := at.failure(); err != nil {
		r.Error = err.Error()
	}
	for _, p := range at.places {
		r.Hosts, r.HidesGuests = append(r.Hosts, p.report()), r.HidesGuests || p.HidesGuests
		if !p.Hypervisor {
			r.Stock = p.countInto(r.Stock)
		}
	}
	slices.SortFunc(r.Stock, func(a, b Stock) int { return cmp.Or(cmp.Compare(a.Pool, b.Pool), cmp.Compare(a.Zone, b.Zone)) })
	return r
}

func (p *place) countInto(stock []Stock) []Stock {
	i := slices.IndexFunc(stock, func(s Stock) bool { return s.Pool == p.Pool && s.Zone == p.Zone })
	if i < 0 {
		i, stock = len(stock), append(stock, Stock{Pool: p.Pool, Zone: p.Zone, FreeByTag: map[string]int{}})
	}
	var free int
	if p.free() {
		free = 1
	} else if p.claimed {
		stock[i].InUse++
	}
	stock[i].Free += free
	for _, tag := range p.Tags {
		stock[i].FreeByTag[tag] += free
	}
	return stock
}

func (p *place) report() Host {
	const mebibyte = 1 << 20
	r := Host{
		ID: p.ID, Name: p.Name, Hypervisor: p.Hypervisor, Unavailable: p.Unavailable, KeptFor: p.keptFor, Free: p.free(), Machines: len(p.members),
		MemoryBytes: usageOf(p.MemoryMiB, mebibyte), Cores: usageOf(p.CPUs, 1), Pool: p.Pool, Zone: p.Zone, Tags: p.Tags,
	}
	// A kept host is off on purpose.
	if p.Liveness != driver.HostUnknown && p.keptFor == "" {
		r.Up = new(p.Liveness == driver.HostUp)
	}
	if p.maintenance != nil {
		r.Maintenance = string(p.maintenance.Spec.Mode)
	}
	// A silent host does not say which of its guests are templates.
	if p.Hypervisor && !p.HidesGuests && p.MemoryMiB.Known() {
		r.OtherGuests = new(p.otherGuests())
	}
	for _, storage := range p.Storages {
		r.Storages = append(r.Storages, Storage{Name: storage.Name, Shared: storage.Shared, Bytes: usageOf(storage.Bytes, 1)})
	}
	for _, device := range p.Devices {
		r.Devices = append(r.Devices, Device{Name: device.Name, Count: usageOf(device.Count, 1)})
	}
	return r
}

func (p *place) otherGuests() (count int) {
	ours := map[string]bool{}
	for _, m := range p.members {
		ours[m.claim().ID] = true
	}
	for _, guest := range p.Guests {
		if !guest.Template && !ours[guest.ID] {
			count++
		}
	}
	return count
}

func usageOf(u driver.Usage, unit int64) *Usage {
	if !u.Known() {
		return nil
	}
	return &Usage{Used: u.Used * unit, Total: u.Total * unit}
}
