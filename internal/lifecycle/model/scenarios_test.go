package model

import (
	"flag"
	"testing"
)

var full = flag.Bool("full", false, "Search the large scenarios too, and take each safeguard out in turn.")

// scenario says what can happen. Each has two instances, deletions, crashes, stale lists and failed reads
// without limit, and these faults: a request is lost or delayed, a reply is lost, an instance fails, and
// an admin releases one.
type scenario struct {
	name         string
	machineCount int
	maxFaults    int
	// large scenarios run only with -full.
	large bool

	// reserves is a back end that accepts every take, so that a reservation is the only lock.
	reserves bool
	// blindPicks lets a pick miss the other machine's new claim, so that only the lock keeps them apart.
	blindPicks bool
	// uploads is a back end that stores the bootstrap data apart from the instance.
	uploads bool
	// rareFailures adds outages, quarantines and the removal of a mark to the faults.
	rareFailures bool
	// device has both instances run on one host, whose only device each machine needs.
	device bool
	// adopts are the instances that the machines come with. Both run, and only host-1 has a Node in our cluster.
	adopts []string

	tenant, endpoint, reboots, moves, pauses, otherCredentials bool
}

const unlimited = -1

// The small ones come first, so that a missing safeguard is found quickly.
var scenarios = []scenario{
	{name: "one machine", machineCount: 1, maxFaults: unlimited, tenant: true, endpoint: true},
	{name: "pause and other credentials", machineCount: 1, maxFaults: unlimited, reserves: true, pauses: true, otherCredentials: true},
	{name: "adoption", machineCount: 2, maxFaults: unlimited, adopts: []string{"host-1", "host-2"}},
	{name: "reboot", machineCount: 1, maxFaults: unlimited, reboots: true},
	{name: "move", machineCount: 1, maxFaults: 2, moves: true},
	{name: "upload", machineCount: 1, maxFaults: unlimited, uploads: true},
	{name: "upload and a tenant", machineCount: 1, maxFaults: 1, uploads: true, tenant: true},
	{name: "rare failures", machineCount: 1, maxFaults: unlimited, rareFailures: true},
	{name: "a race for a reservation", machineCount: 2, reserves: true, blindPicks: true},
	{name: "two machines and one device", machineCount: 2, maxFaults: 1, device: true},

	{name: "rival adoptions", large: true, machineCount: 2, maxFaults: unlimited, reserves: true, adopts: []string{"host-1", "host-1"}},
	{name: "upload among other troubles", large: true, machineCount: 1, maxFaults: unlimited, uploads: true, rareFailures: true, tenant: true},
	{name: "move and reboot", large: true, machineCount: 1, maxFaults: unlimited, moves: true, reboots: true},
	{name: "move among other troubles", large: true, machineCount: 1, maxFaults: 2, moves: true, pauses: true, uploads: true},
	{name: "two machines with reservations", large: true, machineCount: 2, maxFaults: 2, reserves: true, blindPicks: true},
	{name: "one device among other troubles", large: true, machineCount: 2, maxFaults: 2, device: true, uploads: true},
	{name: "two machines and a tenant", large: true, machineCount: 2, maxFaults: 1, tenant: true, blindPicks: true},
}

func (s *search) start() world {
	var w world
	for m := range w.machines {
		o := object{gone: m >= s.machineCount}
		if s.adopts != nil {
			o.providerID = s.adopts[m]
		}
		w.machines[m].stored = s.number(&o)
	}
	if s.adopts != nil {
		w.instances = [2]instance{{phase: running, node: true}, {phase: running, tenant: true}}
	}
	return w
}

func TestSearch(t *testing.T) {
	for _, scenario := range scenarios {
		if scenario.large && !*full {
			continue
		}
		passed := t.Run(scenario.name, func(t *testing.T) {
			s := newSearch(scenario)
			if counterexample := s.run(); counterexample != "" {
				t.Fatal(counterexample)
			}
			t.Logf("%d states, %d transitions", len(s.worlds), s.steps)
		})
		if !passed {
			return
		}
	}
}
