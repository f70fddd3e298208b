package bench_test

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"
)

// managerProbe looks into a sandbox's manager.
type managerProbe struct {
	*testing.B
	pid               int
	metrics, profiler string
}

func (m managerProbe) usage() usage {
	m.Helper()
	return usageOf(m.B, m.pid)
}

func (m managerProbe) get(address, path string) ([]byte, error) {
	request, err := http.NewRequestWithContext(m.Context(), http.MethodGet, "http://"+address+path, http.NoBody)
	if err != nil {
		return nil, err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	return io.ReadAll(response.Body)
}

// sum adds up those samples of a metric whose labels match.
func (m managerProbe) sum(name string, matches func(model.Metric) bool) (sum float64) {
	m.Helper()
	text, err := m.get(m.metrics, "/metrics")
	must(m, err)
	parser := expfmt.NewTextParser(model.UTF8Validation)
	families, err := parser.TextToMetricFamilies(bytes.NewReader(text))
	must(m, err)
	if families[name] == nil {
		m.Fatalf("the manager has no metric %s", name)
	}
	samples, err := expfmt.ExtractSamples(&expfmt.DecodeOptions{}, families[name])
	must(m, err)
	for _, sample := range samples {
		if matches(sample.Metric) {
			sum += float64(sample.Value)
		}
	}
	return sum
}

// requests counts the manager's reads or writes, to the management cluster or to any.
func (m managerProbe) requests(writes, managementOnly bool) float64 {
	m.Helper()
	return m.sum("rest_client_requests_total", func(labels model.Metric) bool {
		return (labels["method"] != http.MethodGet) == writes && (!managementOnly || strings.HasPrefix(string(labels["host"]), "127.0.0.1:"))
	})
}

func (m managerProbe) profileHeap() { m.profile("heap", "heap?gc=1") }

// profileCPU stores one short profile after another, which `go tool pprof` can merge or compare.
func (m managerProbe) profileCPU() (stop func()) {
	var stopped atomic.Bool
	var profiling sync.WaitGroup
	profiling.Go(func() {
		for nth := 0; *profiles != "" && !stopped.Load() && !m.Failed(); nth++ {
			m.profile(fmt.Sprintf("cpu-%03d", nth), "profile?seconds=10")
		}
	})
	return func() {
		stopped.Store(true)
		profiling.Wait()
	}
}

// profile does nothing unless profiles were asked for.
func (m managerProbe) profile(name, query string) {
	if *profiles == "" {
		return
	}
	data, err := m.get(m.profiler, "/debug/pprof/"+query)
	if err == nil {
		err = os.WriteFile(filepath.Join(*profiles, strings.ReplaceAll(m.Name(), "/", "-")+"."+name), data, 0o600)
	}
	if err != nil && m.Context().Err() == nil {
		m.Error(err)
	}
}
