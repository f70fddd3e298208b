package overview

import (
	"fmt"
	"maps"
	"slices"

	"github.com/nodeyard/nodeyard/internal/driver"
)

// place gives a group a new machine. current are all that the group has, and lasting those of them that no rollout is to replace.
func (p *paper) place(g *group, current, lasting []seat) (seat, error) {
	var chosen *target
	// The control plane draws lots among these, so each must do.
	for _, name := range g.emptiestDomains(current, lasting) {
		t, err := g.findIn(name, lasting)
		if err != nil {
			// The domain is to blame only if another has room.
			if _, anywhere := g.room.find(g); anywhere != nil {
				return seat{}, anywhere
			}
			return seat{}, fmt.Errorf("in the failure domain %s, %w", name, err)
		}
		if chosen == nil {
			chosen = t
		}
	}
	if chosen == nil {
		var err error
		if chosen, err = g.usualRoom().find(g); err != nil {
			return seat{}, err
		}
	}
	s := seat{g, chosen.place, chosen.FailureDomain, holding{chosen.MemoryMiB, chosen.CPUs, chosen.Devices, chosen.Disks, chosen.stores}}
	p.add(s)
	return s, nil
}

// isClosed is true if it has only hypervisors that are under maintenance, as one that is lost would be.
func (r *room) isClosed() bool {
	return len(r.targets) > 0 && !slices.ContainsFunc(r.targets, func(t *target) bool { return !t.place.Hypervisor || !t.place.closed() })
}

// usualRoom lets a VM leave the failure domain that its group names, if that is closed.
func (g *group) usualRoom() *room {
	if g.anywhere == nil {
		return g.room
	}
	if host := g.site.byID[g.request.FailureDomain]; g.room.isClosed() || (host != nil && host.Hypervisor && host.closed()) {
		return g.anywhere
	}
	return g.room
}

// emptiestDomains chooses as Cluster API's PickFewest does, among the domains that the cluster would offer.
func (g *group) emptiestDomains(current, lasting []seat) (emptiest []string) {
	var least []int
	for _, name := range slices.Sorted(maps.Keys(g.pinned)) {
		switch cost := []int{countIn(lasting, name), countIn(current, name)}; {
		case g.pinned[name].isClosed():
		case emptiest == nil || slices.Compare(cost, least) < 0:
			emptiest, least = []string{name}, cost
		case slices.Equal(cost, least):
			emptiest = append(emptiest, name)
		}
	}
	return emptiest
}

func countIn(seats []seat, domain string) (count int) {
	for _, s := range seats {
		if s.domain == domain {
			count++
		}
	}
	return count
}

// findIn is for a member that its control plane has sent to a failure domain. If that is full, a VM goes to a host that keeps
// the members further apart or, during maintenance, as far apart. See [driver.Fleet.Balanced].
func (g *group) findIn(domain string, lasting []seat) (*target, error) {
	own := g.pinned[domain]
	chosen, err := own.find(g)
	open := slices.DeleteFunc(slices.Clone(own.targets), func(t *target) bool { return !t.place.Hypervisor || t.place.closed() })
	if err == nil || len(open) == 0 {
		return chosen, err
	}
	var members []driver.Place
	for _, s := range lasting {
		if s.place != nil {
			members = append(members, driver.Place{FailureDomain: s.domain, Host: s.place.ID})
		}
	}
	compare := func(a, b *target) int {
		crowding := func(t *target) []int {
			return driver.Place{FailureDomain: t.FailureDomain, Host: t.Host}.Crowding(members)
		}
		return slices.Compare(crowding(a), crowding(b))
	}
	best, maintenance, others := slices.MinFunc(open, compare), slices.ContainsFunc(g.site.places, (*place).closed), *g.room
	others.targets = slices.DeleteFunc(slices.Clone(others.targets), func(t *target) bool { return compare(t, best) > 0 || (compare(t, best) == 0 && !maintenance) })
	if elsewhere, failure := others.find(g); failure == nil {
		return elsewhere, nil
	}
	return nil, err
}
