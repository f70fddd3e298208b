// Package report keeps the benchmark's results, and shows them as tables and a plot.
package report

import (
	"cmp"
	"encoding/json"
	"errors"
	"io/fs"
	"math"
	"os"
	"runtime"
	"slices"
	"time"

	"golang.org/x/sys/unix"
)

// Subject is what was measured.
type Subject string

// The subjects. The first four are the back ends, under the names of their drivers.
const (
	Proxmox    Subject = "proxmox"
	MAAS       Subject = "maas"
	Hivelocity Subject = "hivelocity"
	Kubemark   Subject = "kubemark"

	// NullGuests and NullHollow are the provider that only starts guests, or hollow nodes.
	NullGuests Subject = "null-guests"
	NullHollow Subject = "null-hollow"

	InProcessNodes    Subject = "in-process-nodes"
	KubemarkProcesses Subject = "kubemark-processes"
	KWOK              Subject = "kwok"

	Clusters Subject = "clusters"
	Pools    Subject = "pools"
)

// Measure names a figure, and ends in its unit.
type Measure string

// The measures. Those of the provider are about its process, which for Nodeyard is the manager.
const (
	FewReadySeconds  Measure = "100-ready-seconds"
	ManyReadySeconds Measure = "1000-ready-seconds"
	FewCPUSeconds    Measure = "100-provider-cpu-seconds"
	ManyCPUSeconds   Measure = "1000-provider-cpu-seconds"
	FewMemoryMiB     Measure = "100-provider-memory-mib"
	ManyMemoryMiB    Measure = "1000-provider-memory-mib"
	WritesPerMachine Measure = "kubernetes-writes-per-machine"
	WritesAtRest     Measure = "kubernetes-writes-at-rest"
	CallsAtRest      Measure = "calls-at-rest-per-minute"
	StatusSeconds    Measure = "1000-status-seconds"

	DelaySeconds    Measure = "own-delay-seconds"
	CallsPerMachine Measure = "calls-per-machine"
	NoticeSeconds   Measure = "notice-seconds"

	ReadySeconds     Measure = "ready-seconds"
	CPUSeconds       Measure = "provider-cpu-seconds"
	OthersCPUSeconds Measure = "others-cpu-seconds"
	MemoryMiB        Measure = "memory-mib"
	NodeMiB          Measure = "memory-per-node-mib"
)

// The sizes that the measures' names and the tables state.
const (
	Few  = 100
	Many = 1000
)

// Run is one measurement of a subject.
type Run struct {
	// Benchmark is the name of the test or benchmark.
	Benchmark string              `json:"benchmark"`
	Subject   Subject             `json:"subject"`
	Ended     time.Time           `json:"ended"`
	Figures   map[Measure]float64 `json:"figures"`
	// CPUSeconds has what each program of the management cluster used, and the sandbox itself with its
	// simulators and guests.
	CPUSeconds map[string]float64 `json:"cpuSeconds,omitempty"`
	// Progress says when so many Machines were Ready.
	Progress []Point `json:"progress,omitempty"`
}

// Point is one moment of a run.
type Point struct {
	Seconds float64 `json:"seconds"`
	Ready   int     `json:"ready"`
}

// Host describes the machine that ran the benchmark.
type Host struct {
	Platform  string `json:"platform"`
	Go        string `json:"go"`
	Cores     int    `json:"cores"`
	MemoryGiB int    `json:"memoryGiB"`
}

// Results are the content of the JSON file.
type Results struct {
	Host Host  `json:"host"`
	Runs []Run `json:"runs"`
}

// Load returns empty results if the file does not exist.
func Load(path string) (Results, error) {
	var results Results
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return results, nil
	} else if err != nil {
		return results, err
	}
	return results, json.Unmarshal(data, &results)
}

// Add stores a run in place of the same benchmark's last one. It drops the runs of another host,
// which cannot be compared with it.
func Add(path string, run Run) error {
	results, err := Load(path)
	host, hostErr := thisHost()
	if err := errors.Join(err, hostErr); err != nil {
		return err
	}
	if results.Host != host {
		results = Results{Host: host}
	}
	run.Ended = time.Now().UTC().Truncate(time.Second)
	for measure, value := range run.Figures {
		run.Figures[measure] = round(value)
	}
	for program, seconds := range run.CPUSeconds {
		run.CPUSeconds[program] = round(seconds)
	}
	for i := range run.Progress {
		run.Progress[i].Seconds = round(run.Progress[i].Seconds)
	}
	results.Runs = append(slices.DeleteFunc(results.Runs, func(r Run) bool { return r.Benchmark == run.Benchmark }), run)
	slices.SortFunc(results.Runs, func(a, b Run) int { return cmp.Compare(a.Benchmark, b.Benchmark) })
	data, err := json.MarshalIndent(results, "", " ")
	if err != nil {
		return err
	}
	return os.WriteFile(path, append(data, '\n'), 0o644)
}

func round(value float64) float64 { return math.Round(value*1000) / 1000 }

func thisHost() (Host, error) {
	var system unix.Sysinfo_t
	err := unix.Sysinfo(&system)
	memory := math.Ceil(float64(system.Totalram) * float64(system.Unit) / (1 << 30))
	return Host{Platform: runtime.GOOS + "/" + runtime.GOARCH, Go: runtime.Version(), Cores: runtime.NumCPU(), MemoryGiB: int(memory)}, err
}

// figure is NaN if it was not measured.
func (r Results) figure(subject Subject, measure Measure) float64 {
	for _, run := range r.Runs {
		if value, found := run.Figures[measure]; found && run.Subject == subject {
			return value
		}
	}
	return math.NaN()
}
