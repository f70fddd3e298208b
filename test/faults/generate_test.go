package faults_test

import (
	"cmp"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/nodeyard/nodeyard/internal/manager"
	"github.com/nodeyard/nodeyard/test/support/world"
)

// rigsOf has the names of each back end's rigs.
var rigsOf = func() map[string][]string {
	rigs := map[string][]string{}
	for _, name := range slices.Sorted(maps.Keys(world.Rigs)) {
		backend := world.Rigs[name](1).Backend().Name
		rigs[backend] = append(rigs[backend], name)
	}
	return rigs
}()

// episode is an action that sets the manager to work, and the steps that then follow.
type episode struct {
	action string
	steps  []step
}

var (
	creation = episode{"create", []step{picking, taking, provisioning, provisioning, joining, joining, running, endpoint}}
	deletion = episode{"delete", []step{releasing, releasing, releasing, endpoint}}
	reboot   = episode{"hang", []step{rebooting}}
	moving   = episode{"migrate", []step{migrating}}
	failure  = episode{"fail-tasks", []step{releasing}}
	rotation = episode{"delete-secret", []step{keeping}}
	teardown = episode{"delete-namespace", []step{releasing, endpoint}}
	// atRest is never reached while the manager works.
	atRest = trigger{class: kubernetesWrite, nth: 9999}
)

type generator struct {
	*rand.Rand
	backend string
}

// players are the back ends that take turns: the shipped ones, or else the one that -backend names.
func players() (names []string) {
	for _, b := range manager.Backends {
		names = append(names, b.Name)
	}
	if rigsOf[*only] != nil && !slices.Contains(names, *only) {
		return []string{*only}
	}
	return names
}

// generate gives the back ends their turns, seed by seed.
func generate(seed uint64) schedule {
	names := players()
	backend, turn := names[seed%uint64(len(names))], seed/uint64(len(names))
	g := generator{rand.New(rand.NewPCG(seed, 0)), backend}
	s := schedule{rig: oneOf(g, rigsOf[backend]), seed: seed}
	meetings := uint64(len(meetingsOn[backend]))
	s.events = g.aimAt(meetingsOn[backend][turn%meetings], int(turn/meetings))
	for range 1 + g.IntN(4) {
		switch next := oneOf(g, []episode{creation, creation, creation, deletion, deletion, reboot, failure}); {
		case next.action == failure.action:
			s.events = append(s.events, g.event(next.action, g.anyTime(creation.steps)))
			s.events = append(s.events, g.episode(episode{creation.action, next.steps}, trigger{})...)
		case next.action == reboot.action || g.IntN(2) == 0:
			s.events = append(s.events, g.episode(next, atRest)...)
		default:
			s.events = append(s.events, g.episode(next, g.anyTime(steps))...)
		}
	}
	if backend == "proxmox" && g.IntN(3) == 0 {
		s.events = append(s.events, g.episode(moving, atRest)...)
	}
	if g.IntN(3) == 0 {
		s.events = append(s.events, g.episode(teardown, oneOf(g, []trigger{atRest, g.anyTime(steps)}))...)
	}
	return s
}

// meetingsOn has all that can come about on each back end.
var meetingsOn = func() map[string][]meeting {
	all := map[string][]meeting{}
	for backend := range rigsOf {
		for _, s := range steps {
			for _, a := range actions {
				if canMeet(backend, a, s) {
					all[backend] = append(all[backend], meeting{backend, a.name, s})
				}
			}
		}
	}
	return all
}()

// secretVerbs are create, patch and delete.
const secretVerbs = 3

// aimAt starts a schedule with a try at one meeting, since chance alone would miss the rare ones.
func (g generator) aimAt(m meeting, round int) []event {
	events := []event{g.event(creation.action, trigger{})}
	a := actionNamed[m.action]
	when := trigger{class: cmp.Or(a.strikes, kubernetesWrite), nth: 1, among: m.step}
	switch {
	// Only a machine that is giving up a failed instance can be deleted in that step.
	case m.step == releasing && m.action == deletion.action:
		events = append([]event{{action: failure.action, choice: 3, lasts: time.Hour}}, events...)
	case m.step == releasing:
		events = append(events, g.event(deletion.action, atRest))
	case m.step == rebooting:
		events = append(events, event{action: creation.action, choice: 2}, g.event(reboot.action, atRest))
	case m.step == migrating:
		events = append(events, g.event(moving.action, atRest))
		// The first write records the call, and the second its task.
		if when.class != backendCall {
			when.nth += round % 2
		}
	case m.step == keeping:
		events, when.nth = append(events, g.event(rotation.action, atRest)), 1+round%secretVerbs
	case m.step == running && a.strikes != "":
		events = append(events, g.event("outage", atRest))
	}
	if a.name == "rob" {
		// It must come between two reconciles.
		events, when = append(events, g.event("stop-manager", when)), trigger{after: 4 * time.Second}
	}
	return append(events, g.event(a.name, when))
}

func (g generator) episode(e episode, start trigger) []event {
	events := []event{g.event(e.action, start)}
	for range 1 + g.IntN(4) {
		if a := oneOf(g, weightedOn[g.backend]); a.strikes != "" {
			events = append(events, g.event(a.name, g.operation(a.strikes, e.steps)))
		} else {
			events = append(events, g.event(a.name, g.anyTime(e.steps)))
		}
	}
	return events
}

func (g generator) event(action string, when trigger) event {
	return event{when: when, action: action, choice: g.IntN(100), lasts: g.between(5*time.Second, 20*time.Minute)}
}

func (g generator) anyTime(likely []step) trigger {
	if g.IntN(4) == 0 {
		return trigger{after: g.between(time.Second, 30*time.Minute)}
	}
	return g.operation(oneOf(g, []operationClass{kubernetesWrite, kubernetesWrite, backendCall, backendRead}), likely)
}

// operation draws near ones oftener, so that faults meet each other's effects.
func (g generator) operation(class operationClass, likely []step) trigger {
	near := func(most int) int { return 1 + g.IntN(1+g.IntN(most)) }
	switch g.IntN(3) {
	case 0:
		return trigger{class: class, nth: near(3), among: oneOf(g, likely)}
	case 1:
		return trigger{class: class, nth: 1 + g.IntN(7), among: eachKind}
	default:
		return trigger{class: class, nth: near(12)}
	}
}

func oneOf[T any](g generator, among []T) T { return among[g.IntN(len(among))] }

// between makes each order of magnitude as likely as any other.
func (g generator) between(least, most time.Duration) time.Duration {
	return time.Duration(float64(least) * math.Pow(float64(most)/float64(least), g.Float64())).Round(time.Second)
}
