// Package faults_test is the fault campaign: seeded random schedules of users' actions and faults,
// against the real controllers and drivers, in simulated time. docs/develop/safety.md describes it.
package faults_test

import (
	"flag"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
)

var (
	schedules = flag.Uint64("schedules", 200, "How many schedules to play.")
	firstSeed = flag.Uint64("first-seed", 0, "The seed of the first.")
	failures  = flag.Int64("failures", 3, "How many failed schedules end the campaign.")
	only      = flag.String("backend", "", "Play only those of the schedules that are on this back end. One that is not shipped gets them all.")
	replay    = flag.String("replay", "", "A schedule for TestReplay, as a failure prints it.")
)

// fullCampaign is from how many schedules on every meeting must have come about.
const fullCampaign = 10_000

// failurePrefix starts the report of each failed schedule.
const failurePrefix = "a rule is broken at seed"

// encore is how many more schedules a full campaign plays at a time while a meeting is missing. The
// rarest come about a few times in 10,000, so chance alone leaves one out now and then.
const encore = 1000

type campaign struct {
	played uint64
	failed atomic.Int64
	mu     sync.Mutex
	hits   tally
}

// play takes the next seeds, on all cores.
func (c *campaign) play(t *testing.T, count uint64) {
	t.Helper()
	var taken atomic.Uint64
	t.Run("players", func(t *testing.T) {
		for i := range runtime.GOMAXPROCS(0) {
			t.Run(fmt.Sprint(i), func(t *testing.T) {
				t.Parallel()
				for n := taken.Add(1); n <= count && c.failed.Load() < *failures; n = taken.Add(1) {
					s := generate(*firstSeed + c.played + n - 1)
					if *only != "" && !slices.Contains(rigsOf[*only], s.rig) {
						continue
					}
					result := play(t, s, false)
					if len(result.violations) > 0 && c.failed.Add(1) <= *failures {
						reportFailure(t, s, result)
					}
					c.mu.Lock()
					c.hits.add(result.hits)
					c.mu.Unlock()
				}
			})
		}
	})
	c.played += count
}

func TestCampaign(t *testing.T) {
	c, full := campaign{hits: newTally()}, *schedules >= fullCampaign && *only == ""
	c.play(t, *schedules)
	tables, gaps := c.hits.report()
	for full && len(gaps) > 0 && !t.Failed() && c.played < 2**schedules {
		c.play(t, encore)
		tables, gaps = c.hits.report()
	}
	if c.failed.Load() >= *failures {
		return
	}
	t.Logf("Of %d schedules from seed %d, %d broke a rule. The hits:\n%s", c.played, *firstSeed, c.failed.Load(), tables)
	if full && len(gaps) > 0 {
		t.Errorf("some meetings never came about:\n%s", strings.Join(gaps, "\n"))
	}
}

func reportFailure(t *testing.T, s schedule, result outcome) {
	t.Helper()
	short := shorten(s, func(candidate schedule) bool {
		tried := playUntilItFails(t, candidate, 2, false)
		if len(tried.violations) > 0 {
			result = tried
		}
		return len(tried.violations) > 0
	})
	t.Errorf("%s %d: %s\nTo see it, with %d of its %d events:\n  go test ./test/faults -run Replay -v -replay '%s'",
		failurePrefix, s.seed, strings.Join(result.violations, "; "), len(short.events), len(s.events), short)
}

func TestReplay(t *testing.T) {
	if *replay == "" {
		t.Skip("-replay names no schedule")
	}
	s, err := parseSchedule(*replay)
	if err != nil {
		t.Fatal(err)
	}
	result := playUntilItFails(t, s, replays, true)
	t.Log("\n" + strings.Join(result.trace, "\n"))
	for _, violation := range result.violations {
		t.Error(violation)
	}
}

func TestAHostThatDiesAtTheEndOfARebootLeavesItsMachineReady(t *testing.T) {
	s, err := parseSchedule("proxmox-8-phrase-only 7329; 0s create 10 50s; 0s create 2 0s; write#9999 hang 10 13s; " +
		"write#1@reboot stale-cache 28 1m41s; call#3@kinds host-dies 8 1m52s; 2m5s create 42 6m14s")
	if err != nil {
		t.Fatal(err)
	}
	if result := playUntilItFails(t, s, replays, false); len(result.violations) > 0 {
		t.Error(result.violations)
	}
}

// replays is for what Go's scheduler still decides: whether a poll starts before the reconcile that asked for it ends.
const replays = 20

func playUntilItFails(t *testing.T, s schedule, tries int, traced bool) (result outcome) {
	t.Helper()
	for ; tries > 0 && len(result.violations) == 0; tries-- {
		result = play(t, s, traced)
	}
	return result
}
