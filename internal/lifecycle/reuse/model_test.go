package reuse_test

import (
	"flag"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/nodeyard/nodeyard/internal/lifecycle/reuse"
)

// This is a search of every state of one group, in which the real decisions meet every order of the controllers' reads
// and writes. Cluster API may add or delete a machine at any time, which covers rollouts, surges and remediations. A
// crash needs no step of its own, since it only forgets a read. Marks are left out, so that they hide no mistake.

var full = flag.Bool("full", false, "Search a group with three hosts and three machines.")

const most = 3

type search struct {
	// size is the number of hosts and of machines. The group has at most two replicas.
	size    int8
	without string
}

type stage uint8

const (
	absent stage = iota
	pending
	// claimed has written its claim, locked has passed the check before the take, and taken has the host.
	claimed
	locked
	taken
	running
)

type machine struct {
	stage               stage
	host                int8
	inherits, leaving   bool
	handedOver, hasRead bool
	// read is the first half of what a pick reads past the cache.
	read view
}

// view has, by host, who was seen to have it.
type view [most]struct{ claimed, kept bool }

type host struct {
	// marked is true while the group has it on the back end, and data while the group's data is on it.
	marked, data bool
	// These are of its KeptHost. judged and unclaimed are what its controller has read, and is about to act on.
	kept, deleting, judged, unclaimed bool
}

type state struct {
	machines [most]machine
	hosts    [most]host
	replicas int8
	// missing is a group that a restore has yet to bring back.
	missing, going bool
	// size is the last number of replicas above zero, and spare by how many hosts the user has shrunk the group.
	size, spare int8
	broken      string
}

type step struct {
	name string
	next state
}

func (s search) lacks(safeguard string) bool { return s.without == safeguard }

func (w state) look() (v view) {
	for _, m := range w.machines {
		if m.stage >= claimed {
			v[m.host].claimed = true
		}
	}
	for i, h := range w.hosts {
		v[i].kept = h.kept
	}
	return v
}

func (s search) group(w state) reuse.Group {
	g := reuse.Group{Going: w.going, Found: !w.missing, On: !w.missing}
	if g.Found {
		g.Replicas = int(w.replicas)
	}
	for _, m := range w.machines {
		member := reuse.Member{Provisioned: m.stage == running, Leaving: m.leaving}
		if m.stage >= claimed {
			member.ID = strconv.Itoa(int(m.host))
		}
		if m.stage != absent {
			g.Members = append(g.Members, member)
		}
	}
	return g
}

// forPick combines the first half of a read with the second.
func (s search) forPick(w state, first view) reuse.Group {
	g, machines, hosts := s.group(w), first, w.look()
	if g.Members = nil; s.lacks("machines are read before KeptHosts") {
		machines, hosts = hosts, machines
	}
	for i := range s.size {
		if machines[i].claimed {
			g.Members = append(g.Members, reuse.Member{ID: strconv.Itoa(int(i))})
		}
		if hosts[i].kept {
			g.Hosts = append(g.Hosts, reuse.Host{ID: strconv.Itoa(int(i)), Releasing: w.hosts[i].deleting})
		}
	}
	return g
}

func (s search) steps(w state) (steps []step) {
	do := func(name string, possible bool, change func(w *state)) {
		if next := w; possible {
			change(&next)
			steps = append(steps, step{name, next})
		}
	}
	for n := range s.size {
		s.machineSteps(w, n, do)
		s.hostSteps(w, n, do)
	}
	for n := range int8(3) {
		do("the user sets replicas", n != w.replicas && !w.going && !w.missing && (n != 1 || w.size == 1 || w.spare == 0), func(w *state) {
			if w.replicas = n; n > 0 {
				w.spare, w.size = w.spare+max(w.size-n, 0), n
			}
		})
	}
	do("a restore drops or brings the group", !w.going, func(w *state) { w.missing = !w.missing })
	do("the user deletes the group", !w.going && !w.missing, func(w *state) { w.going, w.replicas, w.size, w.spare = true, 0, 0, 0 })
	return steps
}

type doer func(name string, possible bool, change func(*state))

func (s search) machineSteps(w state, n int8, do doer) {
	m := w.machines[n]
	do("Cluster API adds a machine", m.stage == absent && !w.going, func(w *state) { w.machines[n].stage = pending })
	do("Cluster API deletes a machine", m.stage != absent && !m.leaving, func(w *state) {
		if w.machines[n].leaving = true; m.stage == pending {
			w.machines[n] = machine{}
		}
	})
	if m.stage == pending {
		s.pickSteps(w, n, do)
	}
	s.takeSteps(w, n, do)
	s.endSteps(w, n, do)
}

func (w *state) endClaim(n int8) {
	if w.machines[n].leaving {
		w.machines[n] = machine{stage: absent}
	} else {
		w.machines[n] = machine{stage: pending}
	}
}

func (s search) takeSteps(w state, n int8, do doer) {
	m := w.machines[n]
	h, end := w.hosts[m.host], func(w *state) { w.endClaim(n) }
	takenBy := slices.ContainsFunc(w.machines[:], func(other machine) bool { return other.stage >= locked && !other.handedOver && other.host == m.host })
	mayLock := h.kept && (!h.deleting || s.lacks("no takeover of a deleted KeptHost")) && (!takenBy || s.lacks("one takeover at a time"))
	handing := slices.ContainsFunc(w.machines[:], func(other machine) bool { return other.handedOver && other.host == m.host })
	mayLock = mayLock && (!handing || s.lacks("no takeover before the last claim has ended"))
	if !m.inherits {
		mayLock = !h.kept
	}
	do("a machine locks", m.stage == claimed && !m.leaving && mayLock, func(w *state) {
		if w.machines[n].stage = locked; m.inherits {
			w.hosts[m.host].judged = false
		}
	})
	do("a machine gives up before the take", m.stage == claimed || m.stage == locked, end)
	do("a machine takes its host", m.stage == locked && (m.inherits || !h.marked), func(w *state) {
		if slices.ContainsFunc(w.machines[:], func(other machine) bool { return other.stage >= taken && other.host == m.host }) {
			w.broken = "two machines have one host"
		}
		w.machines[n].stage, w.hosts[m.host].marked = taken, true
	})
	do("a machine runs", m.stage == taken && !m.leaving && !m.handedOver, func(w *state) {
		w.machines[n].stage, w.machines[n].inherits, w.hosts[m.host].data = running, false, true
	})
}

func (s search) endSteps(w state, n int8, do doer) {
	m := w.machines[n]
	h, end := w.hosts[m.host], func(w *state) { w.endClaim(n) }
	// An installation can fail at any time.
	ending := m.stage == taken || (m.stage == running && m.leaving)
	keeps := m.stage == taken && m.inherits && !s.lacks("a failed takeover keeps the host") || m.stage == running && reuse.Keeps(s.group(w), true)
	do("a machine hands its host over", ending && keeps && !m.handedOver, func(w *state) {
		w.machines[n].handedOver = true
		w.hosts[m.host] = host{marked: h.marked, data: h.data, kept: true, deleting: h.deleting}
	})
	do("a machine ends its claim", ending && (m.handedOver || keeps && s.lacks("the KeptHost comes before the claim's end")), end)
	do("a machine releases its host", ending && !keeps && !m.handedOver, func(w *state) {
		w.erase(m.host)
		end(w)
	})
}

func (s search) pickSteps(w state, n int8, do doer) {
	m := w.machines[n]
	claim := func(i int8, inherits bool) func(*state) {
		return func(w *state) {
			w.machines[n] = machine{stage: claimed, host: i, inherits: inherits}
			// A manager remembers its recent picks.
			for other := range w.machines {
				if w.machines[other].hasRead {
					w.machines[other].read[i].claimed = true
				}
			}
		}
	}
	// Picks take turns.
	alone := m.hasRead || !slices.ContainsFunc(w.machines[:], func(other machine) bool { return other.hasRead })
	do("a pick begins to read", alone, func(w *state) { w.machines[n].hasRead, w.machines[n].read = true, s.firstHalf(*w) })
	g := s.forPick(w, m.read)
	free := m.hasRead && (len(reuse.Offered(g)) == 0 && reuse.WithoutHost(g) == reuse.PickFree || s.lacks("a surge gets no further host"))
	for i := range s.size {
		do("a stale cache offers a kept host", w.hosts[i].kept || w.hosts[i].data, claim(i, true))
		do("a pick chooses a free host", free && !w.hosts[i].marked && !w.hosts[i].kept && !m.read[i].claimed, claim(i, false))
	}
}

// firstHalf leaves out what is never used, which saves states.
func (s search) firstHalf(w state) view {
	v := w.look()
	for i := range v {
		v[i].kept = v[i].kept && s.lacks("machines are read before KeptHosts")
	}
	return v
}

func (s search) hostSteps(w state, i int8, do doer) {
	h, g := w.hosts[i], s.group(w)
	isClaimed := w.look()[i].claimed
	succeeded := slices.ContainsFunc(w.machines[:], func(m machine) bool { return m.stage == running && m.host == i && !m.leaving })
	switch {
	case s.lacks("the group's own replicas count"):
		g.Replicas = len(g.Members)
	case s.lacks("a missing group is not gone"):
		g.Going = g.Going || !g.Found
	}
	verdict := reuse.Judge(g, reuse.Host{ID: strconv.Itoa(int(i))})
	letGo := verdict >= reuse.Shrunk || (verdict == reuse.Parked && s.lacks("zero is no shrink"))
	drop := func(w *state) { w.hosts[i] = host{marked: w.hosts[i].marked, data: w.hosts[i].data} }
	do("a KeptHost is dropped", h.kept && succeeded, drop)
	do("a KeptHost is judged surplus", h.kept && !h.deleting && !isClaimed && letGo, func(w *state) { w.hosts[i].judged = true })
	do("a KeptHost is deleted", h.judged, func(w *state) { w.hosts[i].judged, w.hosts[i].deleting = false, true })
	do("the user gives a host up", h.kept && !h.deleting && w.spare == 0 && !w.going, func(w *state) { w.hosts[i].deleting, w.hosts[i].judged, w.spare = true, false, w.spare+1 })
	do("a deleted KeptHost finds no claim", h.deleting && (!isClaimed || s.lacks("a release waits for claims")), func(w *state) { w.hosts[i].unclaimed = true })
	do("a KeptHost releases its host", h.unclaimed, func(w *state) {
		w.erase(i)
		if slices.ContainsFunc(w.machines[:], func(m machine) bool { return m.stage >= locked && m.host == i }) {
			w.broken = "a host is released under a machine"
		}
		drop(w)
	})
}

func (w *state) erase(i int8) {
	if w.hosts[i].data && !w.going {
		if w.spare--; w.spare < 0 {
			w.broken = "data is erased although the group has not shrunk"
		}
	}
	w.hosts[i].marked, w.hosts[i].data = false, false
}

func (s search) violation(w state, steps []step) string {
	for i, h := range w.hosts {
		if h.marked && !h.kept && !w.look()[i].claimed {
			return "a host is leaked"
		}
	}
	if w.going && len(steps) == 0 && slices.ContainsFunc(w.hosts[:], func(h host) bool { return h.marked || h.kept }) {
		return "a host outlasts its group"
	}
	return w.broken
}

// key is equal for states that differ only in the order of their hosts or of their machines.
type key struct {
	hosts                 [most]uint64
	idle                  int
	replicas, size, spare int8
	missing, going        bool
}

func bits(flags ...bool) (packed uint64) {
	for _, flag := range flags {
		if packed <<= 1; flag {
			packed++
		}
	}
	return packed
}

func (w state) key() key {
	k := key{replicas: w.replicas, size: w.size, spare: w.spare, missing: w.missing, going: w.going}
	var read view
	var claims [most][most]uint64
	for n, m := range w.machines {
		switch {
		case m.hasRead:
			read, k.idle = m.read, k.idle+most+1
		case m.stage == pending:
			k.idle++
		case m.stage != absent:
			claims[m.host][n] = uint64(m.stage)<<3 | bits(m.inherits, m.leaving, m.handedOver)
		}
	}
	for i, h := range w.hosts {
		k.hosts[i] = bits(h.marked, h.data, h.kept, h.deleting, h.judged, h.unclaimed, read[i].claimed, read[i].kept)
		slices.Sort(claims[i][:])
		for _, claim := range claims[i] {
			k.hosts[i] = k.hosts[i]<<8 | claim
		}
	}
	slices.Sort(k.hosts[:])
	return k
}

// run returns the number of states, and the shortest way to a broken rule if there is one.
func (s search) run() (int, string) {
	type visit struct {
		state state
		from  int
		by    string
	}
	start := state{replicas: 1, size: 1}
	queue, seen := []visit{{state: start}}, map[key]bool{start.key(): true}
	for at := 0; at < len(queue); at++ {
		steps := s.steps(queue[at].state)
		if broken := s.violation(queue[at].state, steps); broken != "" {
			var way []string
			for ; at > 0; at = queue[at].from {
				way = slices.Insert(way, 0, queue[at].by)
			}
			return len(seen), fmt.Sprintf("%s: %s", broken, strings.Join(way, "; "))
		}
		for _, step := range steps {
			if k := step.next.key(); !seen[k] || step.next.broken != "" {
				seen[k] = true
				queue = append(queue, visit{step.next, at, step.name})
			}
		}
	}
	return len(seen), ""
}

func TestNoOrderOfEventsLosesAHostOrItsData(t *testing.T) {
	s := search{size: 2}
	if *full {
		s.size = most
	}
	states, broken := s.run()
	if t.Logf("%d states", states); broken != "" {
		t.Error("BROKEN: " + broken)
	}
}

func TestEachSafeguardWouldBeMissed(t *testing.T) {
	for _, safeguard := range []string{
		"machines are read before KeptHosts", "no takeover of a deleted KeptHost", "one takeover at a time", "a failed takeover keeps the host",
		"the KeptHost comes before the claim's end", "a surge gets no further host", "the group's own replicas count", "a missing group is not gone",
		"zero is no shrink", "a release waits for claims", "no takeover before the last claim has ended",
	} {
		t.Run(safeguard, func(t *testing.T) {
			_, broken := search{size: 2, without: safeguard}.run()
			if t.Log(broken); broken == "" {
				t.Error("no rule is broken without it")
			}
		})
	}
}
