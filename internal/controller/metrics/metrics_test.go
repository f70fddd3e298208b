package metrics

import (
	"errors"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/conditions"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	poolv1 "github.com/nodeyard/nodeyard/api/pool/v1beta1"
	"github.com/nodeyard/nodeyard/internal/controller/kinds"
	"github.com/nodeyard/nodeyard/internal/driver"
	"github.com/nodeyard/nodeyard/internal/driver/account"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// wantSeries compares all series, each as its name, its labels' values and its value or sum.
func wantSeries(t *testing.T, collector prometheus.Collector, want ...string) {
	t.Helper()
	registry := prometheus.NewPedanticRegistry()
	must(t, registry.Register(collector))
	families, err := registry.Gather()
	must(t, err)
	var got []string
	for _, family := range families {
		for _, metric := range family.Metric {
			line := strings.TrimPrefix(family.GetName(), "nodeyard_")
			for _, label := range metric.Label {
				line += " " + label.GetValue()
			}
			got = append(got, fmt.Sprint(line, " = ", metric.GetGauge().GetValue()+metric.GetCounter().GetValue()+metric.GetHistogram().GetSampleSum()))
		}
	}
	if strings.Join(got, "\n") != strings.Join(want, "\n") {
		t.Errorf("got\n%s\nwant\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
}

func set(object conditions.Setter, conditionType string, ok bool, reason string) {
	conditions.Set(object, metav1.Condition{Type: conditionType, Status: conditions.BoolToStatus(ok), Reason: reason})
}

//nolint:forbidigo // The test needs a real kind.
func TestEachStepOfALifeIsTimed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		steps, m := NewSteps(), &infrav1.MaasMachine{}
		after := func(seconds time.Duration, phase infrav1.MachinePhase, joined string) {
			time.Sleep(seconds * time.Second)
			m.Status.Phase = phase
			set(m, infrav1.NodeJoinedCondition, joined == infrav1.NodeJoinedReason, joined)
			steps.See("maas", m, false)
		}
		after(0, "", "")
		after(2, infrav1.MachinePending, "")
		after(3, infrav1.MachineProvisioning, "")
		after(480, infrav1.MachineRunning, infrav1.WorkloadClusterUnreachableReason)
		after(40, infrav1.MachineRunning, infrav1.NodeJoinedReason)
		after(1000, infrav1.MachineRunning, infrav1.WorkloadClusterUnreachableReason)
		after(1000, infrav1.MachineReleasing, "")
		time.Sleep(20 * time.Second)
		ended := []string{"machine_step_duration_seconds maas joining = 40", "machine_step_duration_seconds maas pending = 5", "machine_step_duration_seconds maas provisioning = 480"}
		wantSeries(t, steps, append([]string{"machine_step_age_seconds maas releasing = 20"}, ended...)...)
		steps.Gone(m)
		wantSeries(t, steps, append(ended, "machine_step_duration_seconds maas releasing = 20")...)
	})
}

//nolint:forbidigo // The test needs a real kind.
func TestARestartKeepsAStuckMachinesAgeAndTimesNoHalfStep(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		steps, m := NewSteps(), &infrav1.MaasMachine{}
		m.Status.Phase = infrav1.MachineProvisioning
		set(m, infrav1.ReadyCondition, false, infrav1.ProvisioningReason)
		time.Sleep(time.Hour)
		steps.See("maas", m, true)
		wantSeries(t, steps, "machine_step_age_seconds maas provisioning = 3600")
		set(m, clusterv1.PausedCondition, true, clusterv1.PausedReason)
		steps.See("maas", m, false)
		wantSeries(t, steps)
		set(m, clusterv1.PausedCondition, false, clusterv1.NotPausedReason)
		steps.See("maas", m, false)
		time.Sleep(time.Minute)
		wantSeries(t, steps, "machine_step_age_seconds maas provisioning = 60")
		steps.Gone(m)
		wantSeries(t, steps)
	})
}

//nolint:forbidigo // The test needs a real kind.
func TestTheStateIsCountedUnderTheSharedReasons(t *testing.T) {
	scheme := runtime.NewScheme()
	must(t, errors.Join(infrav1.AddToScheme(scheme), poolv1.AddToScheme(scheme)))
	meta := func(name, filter string) metav1.ObjectMeta {
		return metav1.ObjectMeta{Namespace: "team", Name: name, Labels: map[string]string{clusterv1.ClusterNameLabel: "c", clusterv1.WatchLabel: filter}}
	}
	machine := func(name, filter string, phase infrav1.MachinePhase, reason string) client.Object {
		m := &infrav1.MaasMachine{ObjectMeta: meta(name, filter)}
		m.Status.Phase = phase
		set(m, infrav1.ReadyCondition, phase == infrav1.MachineRunning, m.KnownReason(reason))
		return m
	}
	pool := &poolv1.RemoteMachinePool{ObjectMeta: meta("p", "ours")}
	set(pool, poolv1.ReadyCondition, false, poolv1.DeletionBlockedReason)
	accounts := account.NewPool(account.Options{}, driver.Environment{})
	defer accounts.Close()
	wantSeries(t, &State{
		Cache: fake.NewClientBuilder().WithScheme(scheme).WithObjects(pool,
			machine("a", "ours", infrav1.MachineRunning, infrav1.ReadyReason), machine("b", "ours", infrav1.MachineRunning, infrav1.ReadyReason),
			machine("c", "ours", infrav1.MachineLost, infrav1.MachineLostReason), machine("d", "ours", infrav1.MachineReleasing, infrav1.DeletionBlockedReason),
			machine("e", "theirs", infrav1.MachineLost, infrav1.MachineLostReason)).Build(),
		Kinds: kinds.All{Machines: []kinds.Kind[infrav1.Machine]{{Name: "MaasMachine", Backend: "maas", NewList: func() client.ObjectList { return &infrav1.MaasMachineList{} }}}},
		Pools: true, WatchFilter: "ours", Accounts: map[string]*account.Pool{"maas": accounts},
	},
		"backend_rate_limit_headroom_ratio maas manager = 1", "backend_rate_limit_headroom_ratio maas server = 1",
		"blocked_deletions maas MaasMachine d team = 1", "blocked_deletions pools RemoteMachinePool p team = 1",
		"machines maas c team Lost = 1", "machines maas c team Releasing = 1", "machines maas c team Running = 2",
		"pools team DeletionBlocked = 1", "troubled_objects maas c team DeletionBlocked = 1", "troubled_objects maas c team MachineLost = 1")
}

type slowServer struct{}

func (slowServer) RoundTrip(request *http.Request) (*http.Response, error) {
	if time.Sleep(3 * time.Second); request.Method == http.MethodPost {
		return nil, errors.New("no answer")
	}
	return &http.Response{StatusCode: http.StatusTooManyRequests, Body: http.NoBody}, nil
}

func TestRequestsCallsAndErrorsAreCounted(t *testing.T) {
	for _, vector := range []interface{ Reset() }{requests, latency, calls, failures} {
		vector.Reset()
	}
	synctest.Test(t, func(*testing.T) {
		for _, method := range []string{http.MethodGet, http.MethodGet, http.MethodPost} {
			if response, err := Measured("maas", slowServer{}).RoundTrip(&http.Request{Method: method}); err == nil {
				response.Body.Close()
			}
		}
	})
	wantSeries(t, requests, "backend_requests_total maas 429 GET = 2", "backend_requests_total maas none POST = 1")
	wantSeries(t, latency, "backend_request_duration_seconds maas GET = 6", "backend_request_duration_seconds maas POST = 3")
	for _, err := range []error{nil, driver.Errorf(driver.NotOurs, "taken"), errors.New("of no class")} {
		Called("maas", "allocate", err)
		Failed("maas", err)
	}
	wantSeries(t, calls, "backend_calls_total maas allocate not_ours = 1", "backend_calls_total maas allocate ok = 1", "backend_calls_total maas allocate outcome_unknown = 1")
	wantSeries(t, failures, "backend_errors_total maas not_ours = 1")
}

func read(t *testing.T, name string) string {
	t.Helper()
	text, err := os.ReadFile(name)
	must(t, err)
	return string(text)
}

// These are for the tests that also need the package overview, which imports this one.
var (
	Must, Read, WantSeries = must, read, wantSeries
	Collectors             = []prometheus.Collector{builds, requests, latency, calls, failures, &State{}, NewSteps()}
	SlowServer             = slowServer{}
)

// TroubledMachine collects what State would for one machine.
//
//nolint:forbidigo // The test needs a real kind.
func TroubledMachine(to chan<- prometheus.Metric) {
	t, machine := tally{}, &infrav1.MaasMachine{ObjectMeta: metav1.ObjectMeta{Namespace: "team"}}
	set(machine, infrav1.ReadyCondition, false, infrav1.NoCapacityReason)
	t.addObject("maas", "MaasMachine", machine)
	for s, value := range t {
		to <- prometheus.MustNewConstMetric(s.metric, prometheus.GaugeValue, value, strings.Split(s.labels, "\x00")...)
	}
}

func TestEachAlertFiresWhenItShould(t *testing.T) {
	if _, err := exec.LookPath("promtool"); err != nil && os.Getenv("NODEYARD_REQUIRE_TOOLS") == "" {
		t.Skip("promtool is not on PATH: .ci/run shows how to get it")
	}
	if output, err := exec.CommandContext(t.Context(), "promtool", "test", "rules", "testdata/alerts.yaml").CombinedOutput(); err != nil {
		t.Errorf("%v\n%s", err, output)
	}
}
