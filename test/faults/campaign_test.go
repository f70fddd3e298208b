// Package faults_test is the fault campaign: seeded random schedules of users' actions and faults,
// against the real controllers and drivers, in simulated time. docs/safety.md describes it.
package faults_test

import (
	"flag"
	"fmt"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
)

var (
	schedules = flag.Uint64("schedules", 200, "How many schedules to play.")
	firstSeed = flag.Uint64("first-seed", 0, "The seed of the first.")
	failures  = flag.Int64("failures", 3, "How many failed schedules end the campaign.")
	replay    = flag.String("replay", "", "A schedule for TestReplay, as a failure prints it.")
)

// fullCampaign is from how many schedules on every meeting must have come about.
const fullCampaign = 10_000

// failurePrefix starts the report of each failed schedule.
const failurePrefix = "a rule is broken at seed"

func TestCampaign(t *testing.T) {
	var (
		played, failed atomic.Int64
		mu             sync.Mutex
		hits           = newTally()
	)
	t.Run("players", func(t *testing.T) {
		for i := range runtime.GOMAXPROCS(0) {
			t.Run(fmt.Sprint(i), func(t *testing.T) {
				t.Parallel()
				for n := uint64(played.Add(1)); n <= *schedules && failed.Load() < *failures; n = uint64(played.Add(1)) {
					s := generate(*firstSeed + n - 1)
					result := play(t, s, false)
					if len(result.violations) > 0 && failed.Add(1) <= *failures {
						reportFailure(t, s, result)
					}
					mu.Lock()
					hits.add(result.hits)
					mu.Unlock()
				}
			})
		}
	})
	if failed.Load() >= *failures {
		return
	}
	tables, gaps := hits.report()
	t.Logf("Of %d schedules from seed %d, %d broke a rule. The hits:\n%s", *schedules, *firstSeed, failed.Load(), tables)
	if *schedules >= fullCampaign && len(gaps) > 0 {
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

// replays is for what Go's scheduler still decides: whether a poll starts before the pass that asked for it ends.
const replays = 20

func playUntilItFails(t *testing.T, s schedule, tries int, traced bool) (result outcome) {
	t.Helper()
	for ; tries > 0 && len(result.violations) == 0; tries-- {
		result = play(t, s, traced)
	}
	return result
}
