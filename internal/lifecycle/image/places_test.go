package image_test

import (
	"slices"
	"testing"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/driver"
	"github.com/nodeyard/nodeyard/internal/lifecycle/image"
)

// place is all that Wanted can be told of one host.
type place struct {
	name        string
	down, asked bool
	copy        *infrav1.ImageCopy
	failure     *infrav1.ImageFailure
}

// places uses a failure's count to say whether it is due.
func places(name string) (all []place) {
	for _, c := range []*infrav1.ImageCopy{nil, {Host: name}, {Host: name, Removing: true}, {Host: name, Complete: true}, {Host: name, Complete: true, Removing: true}} {
		for _, f := range []*infrav1.ImageFailure{nil, {Host: name}, {Host: name, Count: 1}, {Host: name, Everywhere: true}, {Host: name, Everywhere: true, Count: 1}} {
			for flags := range 4 {
				all = append(all, place{name, flags&1 != 0, flags&2 != 0, c, f})
			}
		}
	}
	return all
}

func wanted(shared bool, both ...place) (hosts []string, one bool) {
	var claim infrav1.ImageClaim
	site, demand := driver.ImageSite{Shared: shared}, image.Demand{Due: func(f infrav1.ImageFailure) bool { return f.Count > 0 }}
	for _, p := range both {
		if p.down {
			site.Down = append(site.Down, p.name)
		} else {
			site.Hosts = append(site.Hosts, p.name)
		}
		if p.asked {
			demand.Hosts = append(demand.Hosts, p.name)
		}
		if p.copy != nil {
			claim.Copies = append(claim.Copies, *p.copy)
		}
		if p.failure != nil {
			claim.Failures = append(claim.Failures, *p.failure)
		}
	}
	return image.Wanted(claim, site, demand)
}

func (p place) serves() bool  { return p.copy != nil && !p.copy.Removing && !p.down }
func (p place) suspect() bool { return p.failure != nil && p.failure.Everywhere }
func (p place) waits() bool   { return p.failure != nil && p.failure.Count == 0 }
func (p place) free() bool    { return p.copy == nil || (p.copy.Complete && p.copy.Removing) }

func checkRules(t *testing.T, shared bool, a, b place) {
	t.Helper()
	hosts, one := wanted(shared, a, b)
	gets, suspect := slices.Contains(hosts, "a"), a.suspect() || b.suspect()
	for rule, holds := range map[string]bool{
		"a host gets no second copy":                   !gets || a.free(),
		"a dead host gets none":                        !gets || !a.down,
		"shared storage gets one":                      !gets || !shared || (one && !b.serves()),
		"a failure is not repeated before its time":    !gets || (!a.waits() && (!b.waits() || !b.suspect())),
		"a bad file is tried on one host at a time":    !gets || !suspect || one,
		"local storage gets only what is asked for":    !gets || shared || suspect || a.asked || a.failure != nil,
		"no other host holds up one that is asked for": gets || !a.asked || a.down || !a.free() || a.waits() || suspect || (shared && b.serves()),
	} {
		if !holds {
			t.Fatalf("%s%s: %v with shared %t, %+v and %+v", brokenPrefix, rule, hosts, shared, a, b)
		}
	}
}

func TestWantedKeepsItsRulesForAnyTwoHosts(t *testing.T) {
	for _, a := range places("a") {
		for _, b := range places("b") {
			checkRules(t, false, a, b)
			checkRules(t, true, a, b)
		}
	}
}
