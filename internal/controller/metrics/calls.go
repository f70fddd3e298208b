// Package metrics is what the manager tells Prometheus. Dashboards and alerts know these names and
// labels, so they must not change.
package metrics

import (
	"errors"
	"net/http"
	"strconv"
	"time"

	ctrlmetrics "sigs.k8s.io/controller-runtime/pkg/metrics"

	"github.com/nodeyard/nodeyard/internal/driver"
)

var (
	builds = gauge("nodeyard_build_info", "Always 1. The label holds the manager's version.", "version")

	requests = counter("nodeyard_backend_requests_total",
		"Number of HTTP requests to a back end or to a pool's cloud. The code is the HTTP status, or `none` if there was no answer.",
		"backend", "method", "code")
	latency = histogram("nodeyard_backend_request_duration_seconds",
		"Time until a back end or a cloud began to answer an HTTP request, or the request failed. It excludes the wait for the manager's own rate limit.",
		[]float64{.025, .1, .25, .5, 1, 2.5, 5, 10, 30, 60, 120}, "backend", "method")()
	calls = counter("nodeyard_backend_calls_total",
		"Number of calls that change something on a back end, such as `clone` or `deploy`. The result is `ok`, or the class of the error.",
		"backend", "call", "result")
	failures = counter("nodeyard_backend_errors_total",
		"Number of polls and reconciles that ended in an error from a back end, by the class of the error.",
		"backend", "class")
)

func init() { ctrlmetrics.Registry.MustRegister(builds, requests, latency, calls, failures) }

// Built tells which version runs. A standby says so too.
func Built(version string) { builds.WithLabelValues(version).Set(1) }

var classes = map[driver.Class]string{
	driver.OutcomeUnknown: "outcome_unknown", driver.Transient: "transient", driver.NoCapacity: "no_capacity",
	driver.Misconfigured: "misconfigured", driver.InstanceFailed: "instance_failed", driver.NotOurs: "not_ours",
}

// Called counts a call, whose error may be nil.
func Called(backendName, call string, err error) {
	result := "ok"
	if err != nil {
		result = classes[driver.ClassOf(err)]
	}
	calls.WithLabelValues(backendName, call, result).Inc()
}

// Failed counts an error if it is a back end's.
func Failed(backendName string, err error) {
	if classified, is := errors.AsType[*driver.Error](err); is {
		failures.WithLabelValues(backendName, classes[classified.Class]).Inc()
	}
}

// Expect starts a back end's errors at zero, so that a rate shows the first of them.
func Expect(backendName string) {
	for _, class := range classes {
		failures.WithLabelValues(backendName, class)
	}
}

// Measured counts and times the requests that go through a transport.
func Measured(backendName string, next http.RoundTripper) http.RoundTripper {
	return measured{backendName, next}
}

type measured struct {
	backend string
	next    http.RoundTripper
}

func (m measured) RoundTrip(request *http.Request) (*http.Response, error) {
	start, code := time.Now(), "none"
	response, err := m.next.RoundTrip(request)
	if err == nil {
		code = strconv.Itoa(response.StatusCode)
	}
	requests.WithLabelValues(m.backend, request.Method, code).Inc()
	latency.WithLabelValues(m.backend, request.Method).Observe(time.Since(start).Seconds())
	return response, err
}

// CloseIdleConnections is what http.Client looks for in its transport.
func (m measured) CloseIdleConnections() { (&http.Client{Transport: m.next}).CloseIdleConnections() }
