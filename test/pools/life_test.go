package pools_test

import (
	"crypto/rand"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	autoscalingv1 "k8s.io/api/autoscaling/v1"
	eventsv1 "k8s.io/api/events/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	poolv1 "github.com/nodeyard/nodeyard/api/pool/v1beta1"
	"github.com/nodeyard/nodeyard/internal/pool/autoscaling"
	"github.com/nodeyard/nodeyard/internal/sandbox/openshift"
)

func TestAPoolsLifeOnEachCloud(t *testing.T) {
	for _, description := range []openshift.Description{openshift.AWS, openshift.Azure, openshift.GCP} {
		t.Run(description.Name, func(t *testing.T) {
			t.Parallel()
			o := newOperator(t, description)
			o.apply("p", "", "replicas: 4")
			o.awaitReady("p", 2, 1, 1)
			if status := o.pool("p").Status; !slices.Equal(status.Zones, description.Zones) || len(status.MachineSets) != 3 || status.ReadyReplicas != 4 {
				t.Errorf("the status is %+v", status)
			}
			calls := o.cloud.Calls()
			o.apply("twin", "", "replicas: 0")
			o.awaitReady("twin", 0, 0, 0)

			// Nothing from here on needs the cloud, not even in a manager that remembers nothing.
			o.cloud.SetDown(true)
			o.manager.Kill()
			o.scale("p", 2)
			o.awaitReady("p", 1, 1, 0)
			scale := &autoscalingv1.Scale{}
			o.must(o.hub.SubResource("scale").Get(t.Context(), o.ref("p"), scale))
			if scale.Spec.Replicas != 2 || scale.Status.Replicas != 2 {
				t.Errorf("the scale is %+v", scale)
			}
			o.replace(o.sets("p")[0])
			o.delete("p")
			if left := o.sets("p"); len(left) > 0 || calls == 0 || o.cloud.Calls() != calls {
				t.Errorf("%d sets are left, and the cloud had %d calls and then %d", len(left), calls, o.cloud.Calls())
			}
		})
	}
}

// replace deletes a set, and waits until it is back.
func (o *operator) replace(set machinev1.MachineSet) {
	o.Helper()
	o.must(o.remote.Delete(o.Context(), &set))
	o.await(set.Name+" to come back", func() bool {
		again := &machinev1.MachineSet{}
		return o.remote.Get(o.Context(), client.ObjectKeyFromObject(&set), again) == nil && again.UID != set.UID
	})
}

const dressed = "labels: {ours: ''}, machineLabels: {ours: '1'}, taints: [{key: ours, effect: NoSchedule}, {key: ours, value: again, effect: NoSchedule}]"

func TestDriftIsMendedAndWhatIsOthersStays(t *testing.T) {
	t.Parallel()
	o := newOperator(t, openshift.AWS)
	o.apply("p", "zones: [us-east-1a]", "replicas: 1, "+dressed)
	o.awaitReady("p", 1)
	o.awaitPasses()

	set := o.sets("p")[0]
	o.patch(o.remote, &set, `{metadata: {annotations: {theirs: ""}}, spec: {replicas: 0, template: {metadata: {labels: {ours: "2"}}, spec: {
		metadata: {labels: {ours: null, theirs: ""}}, taints: [{key: theirs, effect: NoExecute}], providerSpec: {value: {ami: {id: newer}}}}}}}`)
	describe := func() string {
		set = o.sets("p")[0]
		spec := set.Spec.Template.Spec
		return fmt.Sprint(*set.Spec.Replicas, " ", set.Spec.Template.Labels["ours"], spec.Labels, spec.Taints)
	}
	o.await("the set to be mended", func() bool {
		return describe() == "1 1map[ours: theirs:] [{theirs  NoExecute <nil>} {ours  NoSchedule <nil>}]"
	})

	o.apply("p", "zones: [us-east-1a]", "replicas: 1")
	o.await("the pool's labels to go", func() bool { return describe() == "1 map[theirs:] [{theirs  NoExecute <nil>}]" })
	if _, kept := set.Annotations["theirs"]; !kept || !strings.Contains(string(set.Spec.Template.Spec.ProviderSpec.Value.Raw), "newer") {
		t.Errorf("the set has lost what others wrote: %+v", set)
	}
	o.await("an event", func() bool {
		var events eventsv1.EventList
		o.must(o.hub.List(t.Context(), &events, client.InNamespace(o.namespace)))
		return slices.ContainsFunc(events.Items, func(e eventsv1.Event) bool { return strings.Contains(e.Note, set.Name+": replicas 0 to 1, labels") })
	})
}

func TestAtRestNothingIsWritten(t *testing.T) {
	t.Parallel()
	o := newOperator(t, openshift.Azure)
	pools := func() {
		o.apply("fixed", "", "replicas: 1, "+dressed)
		o.apply("auto", "zones: ['2', '1']", "autoscaling: {minReplicas: 1, maxReplicas: 3}")
		o.apply("stuck", "zones: ['9']", "replicas: 1")
	}
	pools()
	o.awaitReady("fixed", 1, 0, 0)
	o.awaitReady("auto", 1, 0)
	o.awaitReason("stuck", poolv1.UnsupportedConfigurationReason)
	o.awaitPasses()
	versions := func() string { return o.pool("fixed").ResourceVersion + o.pool("auto").ResourceVersion }
	before, writes := versions(), o.front.writes.Load()

	// A new manager's counters start at zero.
	o.manager.Kill()
	o.await("another manager", func() bool { pid, exits := o.manager.State(); return pid != 0 && exits > 0 })
	o.must(o.hub.Delete(t.Context(), o.ref("stuck")))
	o.awaitGone(o.hub, o.ref("stuck"))
	hubWrites := func() float64 {
		const requests = "rest_client_requests_total"
		return o.metric(requests) - o.metric(requests, `method="GET"`)
	}
	o.awaitPasses()
	sent := hubWrites()
	o.awaitPasses()
	if versions() != before || o.front.writes.Load() != writes || hubWrites() != sent || sent == 0 {
		t.Errorf("the pools went from %s to %s, the cluster had %d writes more, and the hub %v and then %v", before, versions(), o.front.writes.Load()-writes, sent, hubWrites())
	}

	o.must(o.hub.Status().Patch(t.Context(), o.ref("fixed"), mergePatch("status: null")))
	o.cloud.SetDown(true)
	o.awaitReady("fixed", 1, 0, 0)
	if o.front.writes.Load() != writes {
		t.Error("wiping the status changed the cluster")
	}
}

func TestAutoscalersFollowTheBounds(t *testing.T) {
	t.Parallel()
	o := newOperator(t, openshift.GCP)
	bounds := func() (all []string) {
		var list autoscaling.MachineAutoscalerList
		o.labelled(&list, o.specName("p"))
		for _, a := range list.Items {
			all = append(all, fmt.Sprintf("%d-%d", a.Spec.MinReplicas, a.Spec.MaxReplicas))
		}
		return all
	}
	awaitBounds := func(want ...string) {
		t.Helper()
		o.await(fmt.Sprint("the bounds ", want), func() bool { return slices.Equal(bounds(), want) })
	}
	o.apply("p", "", "autoscaling: {minReplicas: 3, maxReplicas: 5}")
	o.awaitReady("p", 1, 1, 1)
	awaitBounds("1-2", "1-2", "1-1")
	o.must(o.remote.Get(t.Context(), client.ObjectKey{Name: "default"}, &autoscaling.ClusterAutoscaler{}))

	first := o.sets("p")[0]
	o.patch(o.remote, &first, "spec: {replicas: 2}")
	o.await("the autoscaler's machine", func() bool { return o.pool("p").Status.ReadyReplicas == 4 })
	o.must(o.remote.Delete(t.Context(), &autoscaling.MachineAutoscaler{ObjectMeta: metav1.ObjectMeta{Namespace: first.Namespace, Name: first.Name}}))
	awaitBounds("1-2", "1-2", "1-1")
	o.wantReplicas("p", 2, 1, 1)

	o.apply("p", "", "autoscaling: {minReplicas: 1, maxReplicas: 2}")
	o.awaitReady("p", 1, 1, 0)
	awaitBounds("1-1", "0-1")
	o.delete("p")
	awaitBounds()
}

func TestMachinesErrorsShowInThePool(t *testing.T) {
	t.Parallel()
	o := newOperator(t, openshift.GCP)
	o.platform = "{gcp: {type: no-such-type, %s}}"
	o.apply("p", "zones: [europe-west1-b, europe-west1-c]", "replicas: 3")
	o.await("the errors", func() bool {
		sets := o.pool("p").Status.MachineSets
		return len(sets) == 2 && sets[0].ErrorReason == poolv1.MultipleMachinesFailedReason && sets[1].ErrorReason == "InvalidConfiguration"
	})
	o.wantText(o.awaitReason("p", poolv1.MachinesFailedReason), "no-such-type")
}

func TestARefusedSetCostsNoMachine(t *testing.T) {
	t.Parallel()
	o := newOperator(t, openshift.AWS)
	o.apply("p", "zones: [us-east-1a, us-east-1b]", "replicas: 4")
	o.awaitReady("p", 2, 2)
	o.front.set(func(w http.ResponseWriter, r *http.Request, cluster http.Handler) {
		if r.Method == http.MethodPost {
			http.Error(w, "the webhook refuses request "+rand.Text(), http.StatusForbidden)
		} else {
			cluster.ServeHTTP(w, r)
		}
	})
	// The new zone's share is 0, so only the refusal keeps the others as they are.
	o.apply("p", "zones: [us-east-1a, us-east-1c]", "replicas: 1")
	o.wantText(o.awaitReason("p", poolv1.SyncFailedReason), "create MachineSet", "us-east-1c", "the webhook refuses")
	before := o.pool("p").ResourceVersion
	o.awaitPasses()
	if o.wantReplicas("p", 2, 2); o.pool("p").ResourceVersion != before {
		t.Error("each refusal changes the status")
	}

	o.front.set(nil)
	o.awaitPasses()
	o.awaitSets("p", 1, 0)

	o.apply("p", "zones: [us-east-1b]", "replicas: 1")
	o.awaitSets("p", 1)
}

func TestWorkersAreAdoptedAndOrphanedWithTheirMachines(t *testing.T) {
	t.Parallel()
	o := newOperator(t, openshift.Azure)
	machines := func() (uids []string) {
		for _, zone := range o.description.Zones {
			for _, machine := range o.machines(o.description.WorkerSetName(zone)) {
				uids = append(uids, fmt.Sprint(machine.UID, machine.DeletionTimestamp))
			}
		}
		return uids
	}
	o.await("the installer's workers", func() bool { return len(machines()) == 3 })
	before := machines()
	const spec = "replicas: 3, name: worker, deletionPolicy: Orphan"
	o.apply("p", "", spec)
	o.awaitReason("p", poolv1.NotOwnedReason)
	o.apply("p", "", spec+", adoptExisting: true")
	o.awaitReason("p", poolv1.ReadyReason)
	adopted := o.labelled(&machinev1.MachineSetList{}, "worker")
	o.delete("p")
	if left := o.labelled(&machinev1.MachineSetList{}, "worker"); adopted != 3 || left != 0 || !slices.Equal(machines(), before) {
		t.Errorf("%d sets were marked and then %d, and the Machines went from %v to %v", adopted, left, before, machines())
	}
}

// BenchmarkMending measures from an admin's edit or delete until the set is seen mended.
func BenchmarkMending(b *testing.B) {
	o := newOperator(b, openshift.AWS)
	o.apply("p", "zones: [us-east-1a]", "replicas: 1, "+dressed)
	o.awaitReady("p", 1)
	measure := func(name string, spoil func(machinev1.MachineSet)) {
		b.Run(name, func(b *testing.B) {
			var slowest time.Duration
			for b.Loop() {
				start := time.Now()
				spoil(o.sets("p")[0])
				slowest = max(slowest, time.Since(start))
			}
			b.ReportMetric(slowest.Seconds(), "slowest-s")
		})
	}
	measure("deleted", o.replace)
	measure("edited", func(set machinev1.MachineSet) {
		o.patch(o.remote, &set, "spec: {replicas: 2, template: {spec: {taints: null}}}")
		o.await("the set to be mended", func() bool {
			return len(o.sets("p")[0].Spec.Template.Spec.Taints) == 1 && slices.Equal(o.replicas("p"), []int32{1})
		})
	})
}
