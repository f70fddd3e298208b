package sim_test

import (
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/nodeyard/nodeyard/internal/sandbox/sim"
)

func TestASaverJoinsChangesWithinItsDelayAndLosesNoneAtTheEnd(t *testing.T) {
	for delay, want := range map[time.Duration]string{0: "1 2 3 4 5", 2500 * time.Millisecond: "3 5"} {
		synctest.Test(t, func(t *testing.T) {
			var (
				mu    sync.Mutex
				site  int
				saved []string
			)
			saver := sim.Saver[int]{Site: &site, Lock: &mu, Delay: delay, Save: func(data []byte) { saved = append(saved, string(data)) }}
			for range 5 {
				time.Sleep(time.Second)
				mu.Lock()
				site++
				saver.Changed()
				mu.Unlock()
			}
			mu.Lock()
			saver.Flush()
			mu.Unlock()
			time.Sleep(time.Minute)
			if got := strings.Join(saved, " "); got != want {
				t.Errorf("with a delay of %s it saved %q, want %q", delay, got, want)
			}
		})
	}
}
