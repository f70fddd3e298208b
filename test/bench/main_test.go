// Package bench_test is `make bench`. Its benchmarks run in real time, with real Kubernetes and Cluster
// API. Its tests run in simulated time, and so also hold their figures to a budget.
package bench_test

import (
	"context"
	"flag"
	"fmt"
	"maps"
	"os"
	"slices"
	"sync"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/nodeyard/nodeyard/internal/sandbox/programs"
	"github.com/nodeyard/nodeyard/test/bench/report"
	"github.com/nodeyard/nodeyard/test/support/isolated"
)

var (
	resultsFile = flag.String("results", "", "The JSON file that the figures go into.")
	nodeyard    = flag.String("nodeyard", "", "The nodeyard binary to measure.")
	kwok        = flag.String("kwok", "", "KWOK's binary.")
	kwokSource  = flag.String("kwok-source", "", "The folder of KWOK's module, which has its stages.")
	profiles    = flag.String("profiles", "", "A folder for the manager's CPU and heap profiles.")
)

// patience is far above what any wait takes.
const patience = 30 * time.Minute

var tools programs.Set

func TestMain(m *testing.M) {
	flag.Parse()
	err := runAsHelper()
	if err == nil && flag.Lookup("test.bench").Value.String() != "" {
		// This may need the network.
		if tools, err = programs.Ensure(context.Background(), os.Stderr); err == nil {
			err = tools.Kubemark().Ensure(context.Background(), os.Stderr)
		}
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	isolated.Main(m)
}

type figures = map[report.Measure]float64

var recording sync.Mutex

func record(tb testing.TB, run report.Run) {
	tb.Helper()
	for _, measure := range slices.Sorted(maps.Keys(run.Figures)) {
		if b, is := tb.(*testing.B); is {
			b.ReportMetric(run.Figures[measure], string(measure))
		} else {
			tb.Logf("%s: %.2f", measure, run.Figures[measure])
		}
	}
	if *resultsFile != "" && !tb.Failed() {
		recording.Lock()
		defer recording.Unlock()
		run.Benchmark = tb.Name()
		must(tb, report.Add(*resultsFile, run))
	}
}

func must(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

func await(b *testing.B, what string, interval time.Duration, holds func() bool) {
	b.Helper()
	if wait.PollUntilContextTimeout(b.Context(), interval, patience, true, func(context.Context) (bool, error) { return holds(), nil }) != nil {
		b.Fatalf("waited in vain for %s", what)
	}
}

// workFolder is kept if the benchmark fails, since it has the logs.
func workFolder(b *testing.B) string {
	b.Helper()
	if !isolated.Active() {
		b.Fatal("the benchmark needs a network namespace, and this system allows none: run it as root, or allow user namespaces")
	}
	dir, err := os.MkdirTemp("", "nodeyard-bench-")
	must(b, err)
	b.Cleanup(func() {
		if b.Failed() {
			b.Log("The logs are in", dir)
		} else {
			must(b, os.RemoveAll(dir))
		}
	})
	return dir
}
