package pool_test

import (
	"encoding/json"
	"testing"
	"time"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	autoscalingv1 "k8s.io/api/autoscaling/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	poolv1 "github.com/nodeyard/nodeyard/api/pool/v1beta1"
	"github.com/nodeyard/nodeyard/internal/pool"
	"github.com/nodeyard/nodeyard/internal/pool/autoscaling"
	"github.com/nodeyard/nodeyard/test/support/planrig"
)

// adopter has adopted c-worker-a, older-name and the latter's autoscaler, and has made c-worker-c.
func adopter(r *planrig.Rig) *poolv1.RemoteMachinePool {
	r.AddSet("c-worker-a", 1, awsSpec("a"))
	r.AddSet("older-name", 1, awsSpec("b"))
	r.Add(&autoscaling.MachineAutoscaler{
		ObjectMeta: metav1.ObjectMeta{Name: "theirs"},
		Spec:       autoscaling.MachineAutoscalerSpec{MaxReplicas: 2, ScaleTargetRef: autoscalingv1.CrossVersionObjectReference{Kind: "MachineSet", Name: "older-name"}},
	})
	p := awsPool(r, "worker", "a, b, c", "autoscaling: {minReplicas: 3, maxReplicas: 6}, adoptExisting: true, adoptMachineSets: [older-name]")
	r.Sync(p)
	return p
}

func wantLetGo(r *planrig.Rig, before *machinev1.MachineSet) {
	r.Helper()
	set := r.Set(before.Name)
	if set.Labels[poolv1.PoolLabel] != "" || set.Annotations[poolv1.MarkAnnotation] != "" || !equality.Semantic.DeepEqual(before.Spec, set.Spec) {
		r.Errorf("want it unmarked and whole, got %+v", set)
	}
}

func TestADeletedPoolLetsGoOfTheSetsThatItAdopted(t *testing.T) {
	r := onAWS(t)
	p := adopter(r)
	installers, older := r.Set("c-worker-a").DeepCopy(), r.Set("older-name").DeepCopy()
	// Neither the spec nor the status has to remember.
	p.Spec.AdoptExisting, p.Spec.AdoptMachineSets, p.Status = false, nil, poolv1.RemoteMachinePoolStatus{}
	r.Want(deleted(p), "change MachineAutoscaler theirs", "change MachineAutoscaler worker-a", "delete MachineAutoscaler worker-c",
		"change MachineSet worker-a", "change MachineSet older-name", "delete MachineSet worker-c")
	wantLetGo(r, installers)
	wantLetGo(r, older)
	r.Want(p)
}

func TestAdoptedSetsAreDeletedOnlyIfThePolicySaysSo(t *testing.T) {
	r := onAWS(t)
	p := adopter(r)
	p.Spec.DeletionPolicy = poolv1.DeleteSets
	r.Sync(deleted(p))
	wantReplicas(r)
	wantAutoscalers(r, "[]")
}

func TestADroppedZoneLetsGoOfAnAdoptedSet(t *testing.T) {
	r := onAWS(t)
	p := adopter(r)
	r.Set("older-name").Status.ReadyReplicas = 1
	older := r.Set("older-name").DeepCopy()

	// A slip of the finger does not end the adoption.
	p.Spec.Platform.AWS.Zones = []string{"a", "typo", "c"}
	r.Want(p, "create MachineSet worker-typo", "create MachineAutoscaler worker-typo")
	p.Spec.Platform.AWS.Zones = []string{"a", "b", "c"}
	r.Want(p, "delete MachineAutoscaler worker-typo", "delete MachineSet worker-typo")

	p.Spec.Platform.AWS.Zones = []string{"a"}
	r.Want(p, "delete MachineAutoscaler worker-c", "change MachineSet worker-a", "change MachineAutoscaler worker-a",
		"change MachineAutoscaler theirs", "change MachineSet older-name", "delete MachineSet worker-c")
	wantLetGo(r, older)
	r.Want(p)
}

func TestASetThatComesBackOverMachinesCountsAsAdopted(t *testing.T) {
	r := onAWS(t)
	r.AddSet("c-worker-a", 1, awsSpec("a"))
	p := awsPool(r, "worker", "a", "replicas: 1, adoptExisting: true")
	r.Sync(p)
	r.Remove(r.Set("c-worker-a"))
	r.Add(&machinev1.Machine{ObjectMeta: metav1.ObjectMeta{Name: "left", Labels: map[string]string{pool.ClusterLabel: "c", pool.SetLabel: "c-worker-a"}}})
	r.Want(p, "create MachineSet worker-a")
	r.Want(deleted(p), "change MachineSet worker-a")
}

func TestAMarkWithoutAnOriginIsNotRewrittenAndCostsASetOnlyOnProof(t *testing.T) {
	born := time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
	wrote := func(manager, fields string) metav1.ManagedFieldsEntry {
		return metav1.ManagedFieldsEntry{Manager: manager, FieldsV1: metav1.NewFieldsV1(fields)}
	}
	const all, replicas = `{"f:spec":{"f:replicas":{},"f:selector":{}}}`, `{"f:spec":{"f:replicas":{}}}`
	for name, c := range map[string]struct {
		writers []metav1.ManagedFieldsEntry
		age     time.Duration
		want    string
	}{
		"the pool made it":        {[]metav1.ManagedFieldsEntry{wrote("nodeyard", all)}, 0, "delete"},
		"an earlier pool made it": {[]metav1.ManagedFieldsEntry{wrote("nodeyard", all)}, time.Hour, "change"},
		"an admin made it":        {[]metav1.ManagedFieldsEntry{wrote("kubectl", all), wrote("nodeyard", replicas)}, 0, "change"},
		"nothing tells":           {nil, 0, "change"},
	} {
		t.Run(name, func(t *testing.T) {
			r := onAWS(t)
			p := awsPool(r, "p", "a", "replicas: 1")
			p.CreationTimestamp = metav1.NewTime(born)
			r.Sync(p)
			set := r.Set("c-p-a")
			var made struct{ Seal string }
			r.Must(json.Unmarshal([]byte(set.Annotations[poolv1.MarkAnnotation]), &made))
			set.Annotations[poolv1.MarkAnnotation] = `{"owner":"hub/p","pool":"p","seal":"` + made.Seal + `","zone":"a"}`
			set.ManagedFields, set.CreationTimestamp = c.writers, metav1.NewTime(born.Add(-c.age))
			r.Want(p)
			r.Want(deleted(p), c.want+" MachineSet p-a")
		})
	}
}
