package overview

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/nodeyard/nodeyard/internal/controller/kinds"
	"github.com/nodeyard/nodeyard/internal/driver"
)

// seating has each group's machines, once it has those that it lacks.
type seating map[*group][]seat

// judge answers the questions about each cluster.
func (s *survey) judge() {
	seats := seating{}
	for _, c := range s.clusters {
		c.quorum, c.afterLoss, c.upgrade = c.keepsQuorum(), Verdict{Answer: NotApplicable}, Verdict{Answer: NotApplicable}
		for _, g := range c.groups {
			if g.room != nil {
				verdict := s.fill(g, seats)
				c.afterLoss, c.upgrade = c.afterLoss.And(verdict), c.upgrade.And(verdict)
			}
		}
	}
	s.loseEachHost(seats)
	for _, c := range s.clusters {
		if c.shown {
			s.paper.try(func() { c.upgrade = c.upgrade.And(s.upgrade(c, seats)) })
		}
	}
}

// verdictOf takes an error of a placement on paper.
func verdictOf(err error, format string, args ...any) Verdict {
	if driver.Is(err, driver.NoCapacity) || driver.Is(err, driver.Misconfigured) {
		return Verdict{No, fmt.Sprintf(format, args...) + ": " + err.Error()}
	}
	return Verdict{Unknown, err.Error()}
}

// fill seats a group's machines. Those that it waits for, or has lost with a host, get their room before any question is asked.
func (s *survey) fill(g *group, seats seating) Verdict {
	if err := g.usualRoom().err; err != nil {
		return verdictOf(err, "%s can get no new machine", g)
	}
	for _, m := range g.members {
		if m.hostDown() || (m.claim() == nil && !m.started()) {
			continue
		}
		own := seat{g, m.place, m.owner.Spec.FailureDomain, m.holding}
		// Its disks are taken to be those that the template now asks for.
		if i := slices.IndexFunc(g.room.targets, func(t *target) bool { return t.place == m.place }); i >= 0 {
			own.disks = g.room.targets[i].Disks
		}
		seats[g] = append(seats[g], own)
		g.siblings[m.place]++
	}
	// No Kubernetes cluster has more.
	const most = 5000
	for lacking := min(g.wanted, most) - len(seats[g]) - g.kept; lacking > 0; lacking-- {
		added, err := s.paper.place(g, seats[g], seats[g])
		if err != nil {
			return verdictOf(err, "%s already lacks room for %s", g, count(lacking, "machine"))
		}
		seats[g] = append(seats[g], added)
	}
	return Verdict{Answer: Yes}
}

func count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}

// loseEachHost asks, for each host, whether all that it carries would find room elsewhere.
func (s *survey) loseEachHost(seats seating) {
	carried := map[*place][]seat{}
	for _, c := range s.clusters {
		for _, g := range c.groups {
			for _, own := range seats[g] {
				carried[own.place] = append(carried[own.place], own)
			}
		}
	}
	for _, at := range s.sites {
		for _, host := range at.places {
			if len(carried[host]) > 0 {
				s.loseHost(host, slices.Concat(at.outsiders(host), carried[host]), seats)
			}
		}
	}
}

// loseHost lets the clusters race for room. If there is too little, each is judged as if it came last.
func (s *survey) loseHost(host *place, lost []seat, seats seating) {
	votes := host.site.withoutOne(host)
	for _, own := range lost {
		if c := own.group.cluster; c != nil {
			c.afterLoss = c.afterLoss.And(votes)
		}
	}
	failures := s.replace(host, lost, seats)
	if len(failures) == 0 {
		return
	}
	judged := map[*cluster]bool{nil: true}
	for _, own := range lost {
		c := own.group.cluster
		if judged[c] || !c.shown || c.afterLoss.Answer == No {
			continue
		}
		judged[c] = true
		verdict, failed := failures[c]
		if !failed {
			rank := map[*cluster]int{c: 1}
			last := slices.SortedStableFunc(slices.Values(lost), func(a, b seat) int { return rank[a.group.cluster] - rank[b.group.cluster] })
			verdict = s.replace(host, last, seats)[c]
		}
		c.afterLoss = c.afterLoss.And(verdict)
	}
}

// replace returns the first failure of each cluster. A lost machine gives nothing back: its addresses and its ID stay reserved.
func (s *survey) replace(host *place, lost []seat, seats seating) map[*cluster]Verdict {
	failures := map[*cluster]Verdict{}
	s.paper.try(func() {
		s.paper.lose(host)
		left := seating{}
		for _, own := range lost {
			g := own.group
			if _, known := left[g]; !known && g.controlPlane {
				left[g] = slices.DeleteFunc(slices.Clone(seats[g]), func(other seat) bool { return other.place == host })
			}
			added, err := s.paper.place(g, left[g], left[g])
			if err == nil {
				left[g] = append(left[g], added)
			} else {
				failures[g.cluster] = failures[g.cluster].And(verdictOf(err, "without %s, %s could not replace its machines", host.Name, g))
			}
		}
	})
	return failures
}

// outsiders are a hypervisor's machines that are not reported on, and whose settings are not known. Each may go to any host.
func (at *site) outsiders(host *place) (seats []seat) {
	for _, m := range host.members {
		unasked := m.cluster == nil || (!m.cluster.shown && m.group != nil && m.group.room != nil && m.group.room.err != nil)
		if !unasked || m.leaving() || !host.Hypervisor {
			continue
		}
		anywhere := &room{choose: func(options []driver.Option) int {
			emptiest := slices.MinFunc(options, func(a, b driver.Option) int { return cmp.Compare(a.MemoryMiB, b.MemoryMiB) })
			return slices.Index(options, emptiest)
		}}
		for i, other := range at.places {
			if other.Unavailable == "" {
				fit := driver.Fit{Host: other.ID, MemoryMiB: m.memoryMiB, CPUs: m.cpus, MemoryLimitMiB: other.MemoryMiB.Total, Devices: m.devices}
				anywhere.targets = append(anywhere.targets, &target{Fit: fit, index: i, place: other, seen: &other.Host})
			}
		}
		seats = append(seats, seat{group: &group{room: anywhere, siblings: map[*place]int{}}})
	}
	return seats
}

// upgrade replaces all of a cluster's machines, group by group. Groups that roll out together only take turns at the same spare room.
func (s *survey) upgrade(c *cluster, seats seating) Verdict {
	verdict := Verdict{Answer: NotApplicable}
	for _, g := range c.groups {
		switch {
		case g.room == nil, g.usualRoom().err != nil:
		case g.unread != nil:
			verdict = verdict.And(Verdict{Unknown, g.unread.Error()})
		case !g.strategy.Known:
			verdict = verdict.And(Verdict{Unknown, "it is not known how a " + g.kind.Kind + " replaces its machines"})
		case g.controlPlane && c.infra != nil && kinds.EndpointInstance(c.infra) != nil:
			verdict = verdict.And(Verdict{No, "its endpoint is the address of one machine"})
		case g.reusesHosts() && !g.removesFirst():
			verdict = verdict.And(Verdict{No, g.String() + " reuses its hosts, so it must remove a machine before it adds one: set maxSurge to 0"})
		case !g.reusesHosts():
			verdict = verdict.And(s.rollOut(g, slices.Clone(seats[g])))
		}
	}
	return verdict
}

func (g *group) removesFirst() bool { return g.strategy.OnDelete || g.strategy.Unavailable > 0 }

// rollOut replaces one machine at a time. A larger surge only waits where there is less room.
func (s *survey) rollOut(g *group, old []seat) Verdict {
	var fresh []seat
	current := func() []seat {
		if len(g.pinned) == 0 {
			return nil
		}
		return slices.Concat(old, fresh)
	}
	removeOne := func() {
		var i int
		// A control plane takes from the failure domain that has the most.
		if all := current(); len(all) > 0 {
			fullest := slices.MaxFunc(old, func(a, b seat) int { return countIn(all, a.domain) - countIn(all, b.domain) })
			i = slices.IndexFunc(old, func(other seat) bool { return other.domain == fullest.domain })
		}
		s.paper.release(old[i])
		old[i] = old[0]
		old = old[1:]
	}
	// A rollout that is under way has its surge already.
	for len(old) > max(g.wanted, 0) {
		removeOne()
	}
	for len(old) > 0 {
		surges := g.strategy.Surge > 0 && !g.strategy.OnDelete
		if surges {
			added, err := s.paper.place(g, current(), fresh)
			if err == nil {
				fresh = append(fresh, added)
				removeOne()
				continue
			}
			if !g.removesFirst() {
				return verdictOf(err, "%s adds a machine before it removes one", g)
			}
		}
		removeOne()
		added, err := s.paper.place(g, current(), fresh)
		if err != nil {
			return verdictOf(err, "%s could not replace a machine that it has removed", g)
		}
		fresh = append(fresh, added)
	}
	return Verdict{Answer: Yes}
}
