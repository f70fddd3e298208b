package sandbox_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/cluster-api/util/conditions"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
)

var kubemarkRuntimes = map[string]infrav1.KubemarkRuntime{"pod": infrav1.KubemarkPod, "in-process": infrav1.KubemarkInProcess}

// hollowTurn is a change of a Node's Ready, seen so long after the Node registered.
type hollowTurn struct {
	ready corev1.ConditionStatus
	age   time.Duration
}

func kubemarkTurnsUnhealthy(u user) {
	// The unhealthy spell is shorter than the control plane's grace period, which must not hide it.
	const healthy, unhealthy = 25 * time.Second, 10 * time.Second
	wanted := map[string][]hollowTurn{}
	var manifest string
	for name, runtime := range kubemarkRuntimes {
		periodic := fmt.Sprintf(`"runtime":%q,"turnUnhealthyPeriodically":true,"healthyDuration":"%s","unhealthyDuration":"%s"`, runtime, healthy, unhealthy)
		// turnUnhealthyAfter beats the other.
		manifest += hollowMachine("periodic-"+name, periodic) + hollowMachine("once-"+name, periodic+`,"turnUnhealthyAfter":true`)
		wanted["once-"+name] = []hollowTurn{{corev1.ConditionTrue, 0}, {corev1.ConditionFalse, healthy}}
		wanted["periodic-"+name] = slices.Concat(wanted["once-"+name], []hollowTurn{{corev1.ConditionTrue, healthy + unhealthy}, {corev1.ConditionFalse, 2*healthy + unhealthy}})
	}
	kubectl, seen := u.workload(kubemarkCluster), map[string][]hollowTurn{}
	u.apply(manifest)
	u.await("each Node to take its turns", func() bool {
		nodes, done := u.nodes(kubectl), true
		for name, want := range wanted {
			seen[name] = hollowNoteTurn(seen[name], nodes[name])
			done = done && len(seen[name]) >= len(want) && time.Since(nodes[name].CreationTimestamp.Time) > 2*healthy+unhealthy
		}
		return done
	})
	for name, want := range wanted {
		got := seen[name]
		if strings.HasPrefix(name, "periodic") {
			got = got[:len(want)]
		}
		// No turn comes early, and none so late that it could be the next one of its kind.
		if !slices.EqualFunc(got, want, func(got, want hollowTurn) bool {
			return got.ready == want.ready && got.age >= want.age && got.age < want.age+healthy
		}) {
			u.Errorf("%s took the turns %s, want %s", name, got, want)
		}
	}
	for name := range kubemarkRuntimes {
		u.hollowAwait("once-"+name, infrav1.MachinePoweredOffReason)
	}
	u.sh("kubectl delete -n $NS machines %s --timeout %s", strings.Join(slices.Collect(maps.Keys(wanted)), " "), patience)
}

func (t hollowTurn) String() string { return fmt.Sprint(t.ready, " at ", t.age.Round(time.Second)) }

// hollowNoteTurn starts at the first True, since a real kubelet registers before it is Ready. It
// leaves out Unknown after False, which the control plane makes of a long silence.
func hollowNoteTurn(turns []hollowTurn, node corev1.Node) []hollowTurn {
	ready, wasReady := hollowReady(node).Status, len(turns) > 0 && turns[len(turns)-1].ready == corev1.ConditionTrue
	if (ready == corev1.ConditionTrue) == wasReady {
		return turns
	}
	return append(turns, hollowTurn{ready, time.Since(node.CreationTimestamp.Time)})
}

func kubemarkDelaysDeletion(u user) {
	const delay = 25 * time.Second
	kubectl := u.workload(kubemarkCluster)
	for name, runtime := range kubemarkRuntimes {
		u.apply(hollowMachine("slow-"+name, fmt.Sprintf(`"runtime":%q,"deletionTimeout":"%s"`, runtime, delay)))
	}
	held := map[string]*infrav1.KubemarkMachine{}
	for name := range kubemarkRuntimes {
		u.hollowAwaitLink("slow-"+name, "slow-"+name)
	}
	u.sh("kubectl delete -n $NS machines slow-pod slow-in-process --wait=false")
	for _, name := range []string{"slow-pod", "slow-in-process"} {
		machine := &infrav1.KubemarkMachine{}
		u.await(name+" to say why it stays", func() bool {
			if !u.get(name, machine) {
				u.Fatalf("%s went without a word of the delay", name)
			}
			return strings.Contains(conditions.GetMessage(machine, infrav1.ReadyCondition), "deletionTimeout keeps it until")
		})
		held[name] = machine
	}

	heartbeats := map[string]time.Time{}
	u.await("the identities to go", func() bool {
		for name, machine := range held {
			if u.hollowPart(machine, &corev1.Secret{}) {
				if renewed := u.hollowHeartbeat(kubectl, name); !renewed.IsZero() {
					heartbeats[name] = renewed
				}
				continue
			}
			deleted := machine.DeletionTimestamp.Time
			if lasted, beat := time.Since(deleted), heartbeats[name].Sub(deleted); lasted < delay || beat < delay/5 {
				u.Errorf("%s lasted for %s and had its last heartbeat after %s, want it alive for %s", name, lasted, beat, delay)
			}
			delete(held, name)
		}
		return len(held) == 0
	})
	u.sh("kubectl delete -n $NS machines slow-pod slow-in-process --ignore-not-found --timeout %s", patience)
	if left := u.hollowParts("slow-"); len(left) > 0 {
		u.Errorf("%v are left", left)
	}
}
