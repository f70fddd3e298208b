package proxmox

import (
	"cmp"
	"math/rand/v2"
	"slices"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/driver"
)

// candidate is a host that can take the VM.
type candidate struct {
	plan
	// freeMiB is what is left of the memory that may be handed out.
	freeMiB int64
	// siblings counts the machines there that stand in for this one.
	siblings int
	// fullness adds up the shares of the host's memory, cores and storage that would be allocated. Each may exceed 1.
	fullness float64
	// cramped is true if the VM's disks could not grow to their full size.
	cramped bool
}

// weigh completes a candidate with what speaks against its host, and rules none out: cores and thin storage are
// overcommitted on purpose.
func (pl planner) weigh(c candidate, carried load) candidate {
	share := func(used, all int64) float64 {
		if all == 0 {
			return 0
		}
		return float64(used) / float64(all)
	}
	needed := map[string]int64{}
	for i, bytes := range c.diskSizes(pl.settings) {
		needed[c.storages[i]] += bytes
	}
	for storage, bytes := range needed {
		row := pl.site.storages[c.host][storage]
		c.fullness = max(c.fullness, share(row.UsedDisk.int()+bytes, row.MaxDisk.int()))
	}
	host := pl.site.hosts[c.host]
	c.cramped = c.fullness > 1
	c.fullness += share(carried.memoryMiB+c.memoryMiB(pl.settings), host.MaxMemory.int()/mebibyte) + share(carried.cpus+pl.settings.cpus(c.source.config), host.CPUs.int())
	return c
}

// shortlist returns the candidates among which the selector may choose.
func shortlist(m machine, site *site, fleet driver.Fleet, candidates []candidate) []candidate {
	failures := map[string]int{}
	for _, host := range fleet.FailedHosts {
		failures[host]++
	}
	untried := func(c candidate) bool { return failures[c.host] == 0 }
	if !m.ControlPlane {
		return driver.Prefer(driver.Prefer(candidates, untried), func(c candidate) bool { return !c.cramped })
	}
	// A control plane's members must be apart, even if that is where space is short. One failure may be chance, and is
	// no reason to put two members on one host for good.
	candidates = driver.Prefer(candidates, func(c candidate) bool { return failures[c.host] <= 1 })
	members := placesOf(m, site, fleet.Members)
	asked := func(c candidate) bool { return m.Settings.failureDomainOf(c.host) == m.FailureDomain }
	if m.Spread {
		candidates = driver.BestSpread(candidates, func(c candidate) driver.Place { return m.Settings.placeOf(c.host) }, members)
		return driver.Prefer(driver.Prefer(candidates, untried), asked)
	}
	candidates = least(candidates, func(c candidate) []int { return m.Settings.placeOf(c.host).Crowding(members) })
	return driver.Prefer(least(driver.Prefer(candidates, asked), func(c candidate) []int { return []int{c.siblings} }), untried)
}

// least returns all candidates whose cost is the lowest.
func least(candidates []candidate, cost func(candidate) []int) []candidate {
	lowest := cost(slices.MinFunc(candidates, func(a, b candidate) int { return slices.Compare(cost(a), cost(b)) }))
	return driver.Prefer(candidates, func(c candidate) bool { return slices.Equal(cost(c), lowest) })
}

// withBetterHosts adds to those of a balanced machine's failure domain the others that keep the members further apart.
// During maintenance room is short, so one that is as good will do too.
func withBetterHosts(m machine, site *site, fleet driver.Fleet, inDomain, all []string) []string {
	if !fleet.Balanced {
		return inDomain
	}
	members := placesOf(m, site, fleet.Members)
	compare := func(a, b string) int {
		return slices.Compare(m.Settings.placeOf(a).Crowding(members), m.Settings.placeOf(b).Crowding(members))
	}
	best := slices.MinFunc(driver.Prefer(inDomain, func(host string) bool { return site.takesVMs(host) && !fleet.Closed(host) }), compare)
	better := slices.DeleteFunc(slices.Clone(all), func(host string) bool {
		order := compare(host, best)
		return order > 0 || (order == 0 && len(fleet.ClosedHosts) == 0)
	})
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(inDomain, better))))
}

func (s Settings) placeOf(host string) driver.Place {
	return driver.Place{FailureDomain: s.failureDomainOf(host), Host: host}
}

func placesOf(m machine, site *site, peers []driver.Peer) []driver.Place {
	places := make([]driver.Place, len(peers))
	for i, peer := range peers {
		places[i] = m.Settings.placeOf(hostOf(site, peer))
	}
	return places
}

// hostOf returns where a peer's VM is, or will be. Until a VM is set up, its row shows the template's host.
func hostOf(site *site, peer driver.Peer) string {
	if row, listed := site.guests[peer.ID]; listed && peer.MovingTo == "" && (peer.Provisioned || peer.Host == "") {
		return row.Node
	}
	return cmp.Or(peer.MovingTo, peer.Host)
}

// selector chooses a host.
type selector interface {
	// choose is given at least one candidate, in the order of the hosts' names.
	choose(candidates []candidate) candidate
}

type spread struct{}

func (spread) choose(candidates []candidate) candidate {
	return slices.MinFunc(candidates, func(a, b candidate) int { return cmp.Or(a.siblings-b.siblings, cmp.Compare(a.fullness, b.fullness)) })
}

type mostFreeMemory struct{}

func (mostFreeMemory) choose(candidates []candidate) candidate {
	return slices.MaxFunc(candidates, func(a, b candidate) int { return cmp.Compare(a.freeMiB, b.freeMiB) })
}

type random struct{ *rand.Rand }

func (r random) choose(candidates []candidate) candidate { return candidates[r.IntN(len(candidates))] }

func (d *Driver) selector(placement infrav1.ProxmoxPlacement) selector {
	switch placement {
	case infrav1.ProxmoxPlacementMostFreeMemory:
		return mostFreeMemory{}
	case infrav1.ProxmoxPlacementRandom:
		return random{d.random}
	default:
		return spread{}
	}
}

// load is what one host carries.
type load struct {
	memoryMiB, cpus int64
	siblings        int
}

// loads counts every guest's memory and cores, running or not, and that of machines which no list shows yet.
func loads(site *site, peers []driver.Peer, seeEveryGuest bool) map[string]load {
	promised, pending, siblings := map[string]int64{}, map[string]int64{}, map[string]int{}
	cpus, counted := map[string]int64{}, map[string]bool{}
	for _, peer := range peers {
		host, memory, cores := peer.Host, peer.MemoryMiB, peer.CPUs
		// Until a VM is set up, its row shows the template's host and memory.
		row, listed := site.guests[peer.ID]
		if listed && peer.Provisioned {
			host, memory, cores = row.Node, max(memory, row.MaxMemory.int()/mebibyte), max(cores, row.CPUs.int())
		}
		counted[peer.ID] = true
		promised[host] += memory
		cpus[host] += cores
		if row.Status != "running" {
			pending[host] += memory
		}
		if to := peer.MovingTo; to != "" && to != host {
			promised[to], pending[to], cpus[to] = promised[to]+memory, pending[to]+memory, cpus[to]+cores
		}
		if peer.Sibling {
			siblings[cmp.Or(peer.MovingTo, host)]++
		}
	}
	for id, row := range site.guests {
		if !counted[id] && !row.Template.bool() {
			promised[row.Node] += row.MaxMemory.int() / mebibyte
			cpus[row.Node] += row.CPUs.int()
		}
	}
	result := map[string]load{}
	for name, host := range site.hosts {
		memory := promised[name]
		// Guests that the token cannot see show only in what the host uses.
		if !seeEveryGuest {
			memory = max(memory, host.UsedMemory.int()/mebibyte+pending[name])
			cpus[name] = max(cpus[name], int64(host.Busy.float()*host.CPUs.float()))
		}
		result[name] = load{memory, cpus[name], siblings[name]}
	}
	return result
}
