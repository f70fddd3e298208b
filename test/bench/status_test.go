package bench_test

import (
	"encoding/json"
	"os/exec"
	"strings"
	"time"

	"github.com/nodeyard/nodeyard/internal/controller/overview"
	"github.com/nodeyard/nodeyard/test/bench/report"
)

// statusSeconds is the slowest of some runs of `nodeyard status`, from the program's start to its end.
func (s *site) statusSeconds() (slowest float64) {
	s.Helper()
	environ, err := s.folder.Environ(s.Context())
	must(s, err)
	run := func(args ...string) []byte {
		var problems strings.Builder
		command := exec.CommandContext(s.Context(), *nodeyard, append([]string{"status", "-A"}, args...)...)
		command.Env, command.Stderr = environ, &problems
		output, err := command.Output()
		if err != nil {
			s.Fatalf("%v\n%s", err, problems.String())
		}
		return output
	}
	// A report that lacks its back end would be quick too.
	var whole overview.Report
	must(s, json.Unmarshal(run("-o", "json"), &whole))
	if len(whole.Clusters) != 1 || whole.Clusters[0].Workers.Ready < report.Many || whole.Clusters[0].RoomForUpgrade.Answer == overview.Unknown {
		s.Fatalf("status does not show all machines and their room:\n%s", run())
	}
	const runs = 5
	for range runs {
		start := time.Now()
		if screen := string(run()); strings.Contains(screen, "SiteUnreadable") {
			s.Fatalf("status could not ask a back end:\n%s", screen)
		}
		slowest = max(slowest, time.Since(start).Seconds())
	}
	return slowest
}
