package metrics

import (
	"slices"
	"strings"

	"github.com/prometheus/client_golang/prometheus"
)

// Definition is what the manual's reference says of a metric.
type Definition struct {
	Name, Type, Help string
	Labels           []string
}

var definitions []Definition

// Definitions returns all metrics, sorted by name.
func Definitions() []Definition {
	return slices.SortedFunc(slices.Values(definitions), func(a, b Definition) int { return strings.Compare(a.Name, b.Name) })
}

// define is only for package-level variables, so that Definitions is complete before main starts.
func define(metricType, name, help string, labels ...string) {
	definitions = append(definitions, Definition{name, metricType, help, labels})
}

func counter(name, help string, labels ...string) *prometheus.CounterVec {
	define("counter", name, help, labels...)
	return prometheus.NewCounterVec(prometheus.CounterOpts{Name: name, Help: help}, labels)
}

func gauge(name, help string, labels ...string) *prometheus.GaugeVec {
	define("gauge", name, help, labels...)
	return prometheus.NewGaugeVec(prometheus.GaugeOpts{Name: name, Help: help}, labels)
}

// ScrapedGauge is a gauge whose values a collector computes at each scrape.
func ScrapedGauge(name, help string, labels ...string) *prometheus.Desc {
	define("gauge", name, help, labels...)
	return prometheus.NewDesc(name, help, labels, nil)
}

// histogram returns a constructor, since each Steps has a histogram of its own.
func histogram(name, help string, buckets []float64, labels ...string) func() *prometheus.HistogramVec {
	define("histogram", name, help, labels...)
	return func() *prometheus.HistogramVec {
		return prometheus.NewHistogramVec(prometheus.HistogramOpts{Name: name, Help: help, Buckets: buckets}, labels)
	}
}
