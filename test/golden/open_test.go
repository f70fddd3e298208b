package golden_test

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/cluster-api/util/conditions"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	poolv1 "github.com/nodeyard/nodeyard/api/pool/v1beta1"
	"github.com/nodeyard/nodeyard/internal/manager"
	"github.com/nodeyard/nodeyard/internal/pool"
	simkubemark "github.com/nodeyard/nodeyard/internal/sandbox/sim/kubemark"
	"github.com/nodeyard/nodeyard/test/support/planrig"
	"github.com/nodeyard/nodeyard/test/support/world"
)

var scheme = sync.OnceValues(manager.NewScheme)

func readAll[T any](t *testing.T, path string) (all []T) {
	t.Helper()
	for _, line := range linesOf(t, path) {
		var value T
		must(t, json.Unmarshal([]byte(line), &value))
		all = append(all, value)
	}
	return all
}

// decode fails the test unless today's type writes back the very spec that it has read.
func (s storedObject) decode(t *testing.T) client.Object {
	t.Helper()
	known, err := scheme()
	must(t, err)
	kind := schema.FromAPIVersionAndKind(s.APIVersion, s.Kind)
	if !known.Recognizes(kind) {
		known = pool.Scheme
	}
	object, err := known.New(kind)
	must(t, err)
	must(t, json.Unmarshal(s.Object, object))
	var read, written struct{ Spec any }
	must(t, json.Unmarshal(s.Object, &read))
	must(t, json.Unmarshal(encode(t, object), &written))
	if diff := cmp.Diff(read, written); diff != "" {
		t.Errorf("a %s is not read whole (-stored +written back):\n%s", s.Kind, diff)
	}
	return object.(client.Object)
}

// loaded is a world that goes on from a snapshot.
type loaded struct {
	*world.World
	machines []world.Machine
	cluster  client.Object
}

// open has today's manager take over at the moment of a snapshot.
func open(t *testing.T, name string, s snapshot, test func(loaded)) {
	t.Helper()
	rig := newRig(name)
	switch rig := rig.(type) {
	case *world.Maas:
		rig.Site = nil
		must(t, json.Unmarshal(s.Site, &rig.Site))
	case *world.Proxmox:
		rig.Site = nil
		must(t, json.Unmarshal(s.Site, &rig.Site))
	case *world.Hivelocity:
		rig.Site = nil
		must(t, json.Unmarshal(s.Site, &rig.Site))
	}
	world.Run(t, rig, func(w *world.World) {
		w.StopManager()
		w.Pass(time.Until(s.Time))
		l := loaded{World: w}
		for _, stored := range s.Objects {
			l.store(stored.decode(w.T))
		}
		// A simulator that starts boots its guests, and they all register.
		var booted corev1.NodeList
		w.Must(w.Workload.List(w.T.Context(), &booted))
		for _, node := range booted.Items {
			w.Must(w.Workload.Delete(w.T.Context(), &node))
		}
		for _, node := range s.Nodes {
			w.Must(w.Workload.Create(w.T.Context(), node.DeepCopy()))
		}
		if k, is := rig.(*world.Kubemark); is {
			k.Edit(func(c *simkubemark.Cluster) { w.Must(json.Unmarshal(s.Site, c)) })
		}
		w.Pass(world.CacheLag)
		test(l)
	})
}

func (l *loaded) store(object client.Object) {
	ctx, deleted := l.T.Context(), object.GetDeletionTimestamp() != nil
	l.Must(l.Kube.Create(ctx, object))
	if deleted {
		l.Must(l.Kube.Delete(ctx, object))
	}
	switch object := object.(type) {
	case infrav1.Machine:
		l.machines = append(l.machines, l.MachineAt(client.ObjectKeyFromObject(object)))
	case infrav1.Cluster:
		l.cluster = object
	case *corev1.Secret:
		if strings.HasSuffix(object.Name, "-ca") {
			l.TrustCA(object)
		}
	}
}

// stored returns each claim and reservation, and the finalizers.
func (l loaded) stored() map[string]string {
	all := map[string]string{}
	for _, object := range l.Objects() {
		var held any
		switch object := object.(type) {
		case infrav1.Machine:
			held = object.Binding()
		case infrav1.Cluster:
			held = object.Binding()
		case *infrav1.NodeyardReservation:
			held = object.Spec
		case *corev1.Secret:
		default:
			continue
		}
		all[object.GetName()+" "+string(object.GetUID())] = string(encode(l.T, []any{held, object.GetFinalizers()}))
	}
	return all
}

func (l loaded) deleteAndWantNothingLeft() {
	l.T.Helper()
	ctx := l.T.Context()
	for _, machine := range l.machines {
		if machine.Infra() != nil {
			machine.Delete().AwaitGone()
		}
	}
	if l.cluster != nil {
		l.Must(client.IgnoreNotFound(l.Kube.Delete(ctx, l.cluster)))
	}
	l.Await("the last finalizer to go", func() bool {
		return !slices.ContainsFunc(l.Objects(), func(object client.Object) bool {
			_, remediation := object.(infrav1.Remediation)
			return !remediation && len(object.GetFinalizers()) > 0
		})
	})
	l.Pass(l.SettleTime())
	if left, reserved := l.Rig.Held(), l.HeldAddresses(); len(left)+len(reserved) > 0 {
		l.T.Errorf("left are %v and %v", left, reserved)
	}
}

func onEachSnapshot(t *testing.T, resting bool, test func(loaded)) {
	t.Helper()
	t.Parallel()
	for _, rig := range rigs {
		for _, path := range files(t, rig+".jsonl") {
			for _, s := range readAll[snapshot](t, path) {
				if (s.Call == atRest) == resting {
					t.Run(strings.TrimPrefix(path, "testdata/")+"/"+s.Call, func(t *testing.T) { open(t, rig, s, test) })
				}
			}
		}
	}
}

func TestAnEarlierReleasesMachinesRunOnUntouchedAndGoCleanly(t *testing.T) {
	onEachSnapshot(t, true, func(l loaded) {
		before := l.stored()
		l.WipeStatus()
		l.Restart()
		l.Pass(time.Hour)
		for _, machine := range l.machines {
			if infra := machine.Infra(); !conditions.IsTrue(infra, infrav1.ReadyCondition) || infra.SharedStatus().Instance.Hostname == "" {
				l.T.Errorf("%s does not know its instance:\n%s", machine.Key, l.Describe())
			}
		}
		if calls := slices.DeleteFunc(l.Writes(), func(write world.Write) bool { return !write.Backend }); len(calls) > 0 {
			l.T.Errorf("the back end was written to: %v", calls)
		}
		if diff := cmp.Diff(before, l.stored()); diff != "" {
			l.T.Errorf("what was stored has changed (-before +after):\n%s", diff)
		}
		l.deleteAndWantNothingLeft()
	})
}

// That takes the holder's name from the instance, as `nodeyard orphans` does.
func TestAnEarlierReleasesInstancesAreKnownWithoutTheirClaims(t *testing.T) {
	onEachSnapshot(t, true, func(l loaded) {
		l.DeleteReservations()
		for _, machine := range l.machines {
			world.Edit(l.World, machine.Infra(), func(m infrav1.Machine) {
				m.Bind("", "")
				m.Binding().Claim = nil
			})
		}
		l.Pass(world.CacheLag)
		l.Restart()
		for _, machine := range l.machines {
			machine.AwaitReason(infrav1.ClaimLostReason)
		}
	})
}

func TestEachCallThatAnEarlierReleaseLeftInFlightComesToItsEnd(t *testing.T) {
	onEachSnapshot(t, false, func(l loaded) {
		l.Rig.FailNext(0, "")
		l.Restart()
		for _, machine := range l.machines {
			// A deletion may be over by now.
			if infra := machine.Infra(); infra == nil || !infra.GetDeletionTimestamp().IsZero() {
				machine.AwaitGone()
				continue
			}
			machine.AwaitRunning()
			l.Await("the call to end", func() bool {
				claim := machine.Infra().Binding().Claim
				return claim.CallInFlight == nil && !claim.Reboot.UnderWay() && conditions.IsTrue(machine.Infra(), infrav1.ReadyCondition)
			})
			if marked := l.Instances(); len(marked) != 1 || marked[0].ID != machine.ID() {
				l.T.Errorf("the machine has %s, and the back end %v", machine.ID(), marked)
			}
		}
		l.deleteAndWantNothingLeft()
	})
}

func TestAnEarlierReleasesPoolsKeepTheirSetsAndLeases(t *testing.T) {
	for _, path := range files(t, "pools.jsonl") {
		for _, synced := range readAll[syncedPool](t, path) {
			t.Run(synced.Pool.Name, func(t *testing.T) {
				r := planrig.New(t, synced.Platform, "c", synced.Region)
				r.Objects, r.Answer = nil, synced.Answer
				for _, stored := range synced.Objects {
					r.Add(stored.decode(t))
				}
				p := synced.Pool.DeepCopy()
				p.Status = poolv1.RemoteMachinePoolStatus{}
				r.Want(p)

				// Only the mark says that these keys are the pool's to remove.
				p.Spec.Labels, p.Spec.MachineLabels, p.Spec.Taints = nil, nil, nil
				r.Sync(p)
				for _, object := range r.Objects {
					if text := string(encode(t, object)); slices.ContainsFunc([]string{`"team"`, `"rack"`, `"dedicated"`}, func(key string) bool { return strings.Contains(text, key) }) {
						t.Errorf("a label or a taint is left in %s", text)
					}
				}
			})
		}
	}
}

func TestPoolsWriteTheMarksThatTheyAlwaysHave(t *testing.T) {
	marks := func(pools []syncedPool) (lines []string) {
		for _, synced := range pools {
			for _, stored := range synced.Objects {
				var mark map[string]json.RawMessage
				object := stored.decode(t)
				if text, marked := object.GetAnnotations()["nodeyard.io/mark"]; marked {
					must(t, json.Unmarshal([]byte(text), &mark))
				}
				for _, key := range slices.Sorted(maps.Keys(mark)) {
					lines = append(lines, strings.Join([]string{stored.Kind, object.GetName(), object.GetLabels()["nodeyard.io/machine-pool"], key, string(mark[key])}, " "))
				}
			}
		}
		return lines
	}
	for _, path := range files(t, "pools.jsonl") {
		wantKept(t, marks(readAll[syncedPool](t, path)), marks(syncedPools(t)))
	}
}
