// Package kubemark simulates as much of a backing cluster as hollow nodes need: Secrets, Pods, a
// kubelet and the garbage collector. It is only for tests in simulated time; the sandbox has a real
// API server.
package kubemark

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodeyard/nodeyard/internal/sandbox/sim"
)

const (
	// Name is the back end's.
	Name = "kubemark"
	// Token is the only one that is accepted.
	Token = "simulated-backing-token"

	markLabel = "nodeyard.io/mark"
)

// Cluster is what the simulator stores, by namespace/name.
type Cluster struct {
	Secrets map[string]*corev1.Secret
	Pods    map[string]*corev1.Pod
	// Evictions says why each of the next Pods fails before it starts.
	Evictions []string
	// Waiting, if set, keeps Pods from starting.
	Waiting *corev1.ContainerStateWaiting
	// Unreachable is true while no kubelet confirms that a Pod has ended.
	Unreachable bool
	// Refusal, if set, is why no Pod is admitted.
	Refusal string
}

// Simulator is a running backing cluster.
type Simulator struct {
	// started is told of each Pod that starts, with its Secret.
	started func(*corev1.Pod, *corev1.Secret)

	mu         sync.Mutex
	cluster    Cluster
	timer      *time.Timer
	closed     bool
	serial     int
	calls      int
	violations []string
}

// Start returns an empty cluster. started must not call it.
func Start(started func(*corev1.Pod, *corev1.Secret)) *Simulator {
	return &Simulator{started: started, cluster: Cluster{Secrets: map[string]*corev1.Secret{}, Pods: map[string]*corev1.Pod{}}}
}

// Close stops all progress.
func (s *Simulator) Close() { s.Edit(func(*Cluster) { s.closed = true }) }

// Edit changes the cluster behind Nodeyard's back, or reads it.
func (s *Simulator) Edit(edit func(*Cluster)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	edit(&s.cluster)
	s.progress()
}

// Calls returns the number of requests so far.
func (s *Simulator) Calls() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.calls
}

// Violations returns what Nodeyard did that it must never do.
func (s *Simulator) Violations() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.violations)
}

// Inventory returns each Secret in the state of its Pod, and each Pod that has no Secret.
func (s *Simulator) Inventory() []sim.Instance {
	s.mu.Lock()
	defer s.mu.Unlock()
	byID := map[string]sim.Instance{}
	for id, pod := range s.cluster.Pods {
		byID[id] = sim.Instance{Backend: Name, ID: id, State: string(pod.Status.Phase)}
	}
	for id, secret := range s.cluster.Secrets {
		byID[id] = sim.Instance{Backend: Name, ID: id, State: byID[id].State, Mark: secret.Labels[markLabel]}
	}
	return slices.SortedFunc(maps.Values(byID), func(a, b sim.Instance) int { return strings.Compare(a.ID, b.ID) })
}

func (s *Simulator) violate(format string, args ...any) {
	s.violations = append(s.violations, "Nodeyard "+fmt.Sprintf(format, args...))
}

func (s *Simulator) judgeSecret(created *corev1.Secret) {
	const holder = "nodeyard.io/holder"
	for id, other := range s.cluster.Secrets {
		if other.Annotations[holder] == created.Annotations[holder] {
			s.violate("made a second identity for %s, beside %s", created.Annotations[holder], id)
		}
	}
}

func (s *Simulator) judgeChange(object metav1.Object) {
	if object.GetLabels()[markLabel] == "" {
		s.violate("changed %s, which has no mark", object.GetName())
	}
}
