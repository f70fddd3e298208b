package metrics

import (
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"k8s.io/apimachinery/pkg/types"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/conditions"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
)

// step is a part of a machine's life that is meant to end.
type step string

const (
	atRest       step = ""
	pending      step = "pending"
	provisioning step = "provisioning"
	joining      step = "joining"
	rebooting    step = "rebooting"
	releasing    step = "releasing"
)

var (
	stepAge = ScrapedGauge("nodeyard_machine_step_age_seconds",
		"The longest time that any machine now in a step has spent in that step. Paused machines are not counted.",
		"backend", "step")
	newStepDurations = histogram("nodeyard_machine_step_duration_seconds",
		"Time that machines took to finish a step. A step is not counted if it began before the manager started, or if the machine was paused during it.",
		[]float64{1, 5, 15, 30, 60, 120, 300, 600, 1200, 1800, 3600, 7200, 14400}, "backend", "step")
)

// Steps times the steps of machines, from the changes that a watch shows.
type Steps struct {
	durations *prometheus.HistogramVec

	mu      sync.Mutex
	current map[types.UID]stay
}

type stay struct {
	backend string
	step    step
	since   time.Time
	// guessed is true if the step began before this process saw the machine, or before a pause.
	guessed, paused bool
}

// NewSteps returns a collector that has seen no machine.
func NewSteps() *Steps {
	return &Steps{current: map[types.UID]stay{}, durations: newStepDurations()}
}

// See takes in a machine's latest state. old is true for one that existed before the watch began.
func (s *Steps) See(backendName string, machine infrav1.Machine, old bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	last := s.current[machine.GetUID()]
	now := stepOf(machine, last.step)
	if now != last.step {
		s.end(machine.GetUID())
		last = stay{backend: backendName, step: now, since: time.Now(), guessed: old}
		if old {
			last.since = earliestStart(machine, now)
		}
	}
	paused := conditions.IsTrue(machine, clusterv1.PausedCondition)
	if last.paused && !paused {
		last.since, last.guessed = time.Now(), true
	}
	if last.paused = paused; now != atRest {
		s.current[machine.GetUID()] = last
	}
}

// Gone ends a machine's last step.
func (s *Steps) Gone(machine infrav1.Machine) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.end(machine.GetUID())
}

func (s *Steps) end(uid types.UID) {
	if last, inStep := s.current[uid]; inStep && !last.guessed {
		s.durations.WithLabelValues(last.backend, string(last.step)).Observe(time.Since(last.since).Seconds())
	}
	delete(s.current, uid)
}

func stepOf(machine infrav1.Machine, last step) step {
	phase, joined := machine.SharedStatus().Phase, conditions.GetReason(machine, infrav1.NodeJoinedCondition)
	switch {
	case !machine.GetDeletionTimestamp().IsZero(), phase == infrav1.MachineReleasing:
		return releasing
	case conditions.Has(machine, infrav1.RebootingCondition):
		return rebooting
	case phase == infrav1.MachineProvisioning:
		return provisioning
	// One that has just been moved here has no status either.
	case phase == infrav1.MachinePending, phase == "" && machine.Binding().ProviderID == "":
		return pending
	case phase != infrav1.MachineRunning, joined == infrav1.NodeJoinedReason:
		return atRest
	// A workload cluster's outage does not put its machines back into this step.
	case last == pending, last == provisioning, last == joining, joined == infrav1.WaitingForNodeReason, joined == infrav1.NodeNotJoinedReason:
		return joining
	default:
		return atRest
	}
}

// earliestStart keeps a restart of the manager from making a stuck machine look new.
func earliestStart(machine infrav1.Machine, s step) time.Time {
	changed := conditions.GetLastTransitionTime(machine, infrav1.ReadyCondition)
	if s == rebooting {
		changed = conditions.GetLastTransitionTime(machine, infrav1.RebootingCondition)
	}
	switch {
	case !machine.GetDeletionTimestamp().IsZero():
		return machine.GetDeletionTimestamp().Time
	case changed != nil:
		return changed.Time
	default:
		return machine.GetCreationTimestamp().Time
	}
}

// Describe implements prometheus.Collector.
func (s *Steps) Describe(to chan<- *prometheus.Desc) {
	s.durations.Describe(to)
	to <- stepAge
}

// Collect implements prometheus.Collector.
func (s *Steps) Collect(to chan<- prometheus.Metric) {
	s.durations.Collect(to)
	oldest := map[stay]float64{}
	s.mu.Lock()
	for _, current := range s.current {
		if key := (stay{backend: current.backend, step: current.step}); !current.paused {
			oldest[key] = max(oldest[key], time.Since(current.since).Seconds())
		}
	}
	s.mu.Unlock()
	for key, age := range oldest {
		to <- prometheus.MustNewConstMetric(stepAge, prometheus.GaugeValue, age, key.backend, string(key.step))
	}
}
