package report_test

import (
	"flag"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/nodeyard/nodeyard/test/bench/report"
)

var update = flag.Bool("update", false, "Write the results into the page and the plot.")

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestThePageAndThePlotShowTheStoredResults(t *testing.T) {
	const base = "../../../docs/develop/performance"
	results := must(report.Load(base + ".json"))
	page := must(results.Fill(string(must(os.ReadFile(base + ".md")))))
	for path, want := range map[string]string{base + ".md": page, base + ".svg": results.Plot()} {
		if *update {
			if err := os.WriteFile(path, []byte(want), 0o644); err != nil {
				t.Fatal(err)
			}
		}
		if string(must(os.ReadFile(path))) != want {
			t.Errorf("%s does not show what performance.json holds: run this test with -update", path)
		}
	}
}

func TestARunReplacesItsLastOneAndAMissedTargetIsMarked(t *testing.T) {
	path := filepath.Join(t.TempDir(), "results.json")
	add := func(subject report.Subject, few, many float64) {
		figures := map[report.Measure]float64{report.FewReadySeconds: few, report.ManyReadySeconds: many}
		if err := report.Add(path, report.Run{Benchmark: string(subject), Subject: subject, Figures: figures}); err != nil {
			t.Fatal(err)
		}
	}
	add(report.NullGuests, 10, 100)
	add(report.MAAS, 99, 999)
	add(report.MAAS, 12.5, 126)
	table := must(report.Load(path)).Tables()["speed"]
	for _, want := range []string{"| MAAS | 12 s | 126 s | 1.25; **1.26, missed** |", "| Proxmox | not measured |"} {
		if !strings.Contains(table, want) {
			t.Errorf("the table lacks %q:\n%s", want, table)
		}
	}
}
