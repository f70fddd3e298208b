package pool_test

import (
	"encoding/json"
	"strings"
	"testing"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	poolv1 "github.com/nodeyard/nodeyard/api/pool/v1beta1"
	"github.com/nodeyard/nodeyard/internal/pool"
	"github.com/nodeyard/nodeyard/test/support/planrig"
)

func TestAdoptionIsOptedIntoAndWritesOnlyTheMark(t *testing.T) {
	r := onAWS(t)
	before := r.AddSet("c-worker-a", 2, awsSpec("a")).DeepCopy()
	r.AddSet("older-name", 1, awsSpec("b"))
	p := awsPool(r, "worker", "a, b, c", "replicas: 4")
	r.WantHeld(p, poolv1.NotOwnedReason, "set spec.adoptExisting")

	p.Spec.AdoptExisting, p.Spec.AdoptMachineSets = true, []string{"olden-name"}
	r.WantHeld(p, poolv1.AdoptionRefusedReason, "no such MachineSet")
	p.Spec.AdoptMachineSets = []string{"older-name"}
	r.Want(p, "create MachineSet worker-c", "adopt MachineSet worker-a", "adopt MachineSet older-name")
	if after := r.Set("c-worker-a"); !equality.Semantic.DeepEqual(before.Spec, after.Spec) {
		t.Errorf("the spec went from %+v to %+v", before.Spec, after.Spec)
	}

	// It is the pool's from then on, and comes back under its name.
	p.Spec.AdoptMachineSets = nil
	r.Want(p)
	r.Remove(r.Set("older-name"))
	r.Want(p, "create MachineSet older-name")
}

func TestAdoptionKeepsAZoneThatTheCloudDoesNotOffer(t *testing.T) {
	r := onAWS(t)
	r.Answer.Zones = []string{"a"}
	r.AddSet("c-worker-a", 1, awsSpec("a"))
	r.AddSet("c-worker-d", 1, awsSpec("d"))
	r.Want(awsPool(r, "worker", "", "replicas: 2, adoptExisting: true"), "adopt MachineSet worker-a", "adopt MachineSet worker-d")
}

func TestWhatCannotBeAdoptedIsLeftAlone(t *testing.T) {
	for says, spoil := range map[string]func(*planrig.Rig, *machinev1.MachineSet){
		"would scale it from 2 to 1": func(_ *planrig.Rig, set *machinev1.MachineSet) { set.Spec.Replicas = new(int32(2)) },
		"Hive manages it":            func(_ *planrig.Rig, set *machinev1.MachineSet) { set.Labels[pool.HiveLabel] = "other" },
		"it is being deleted":        func(_ *planrig.Rig, set *machinev1.MachineSet) { set.DeletionTimestamp = new(metav1.Now()) },
		"its machines are masters":   func(_ *planrig.Rig, set *machinev1.MachineSet) { set.Spec.Template.Labels[pool.RoleLabel] = "master" },
		"not for the pool's":         func(_ *planrig.Rig, set *machinev1.MachineSet) { set.Spec.Template.Spec.ProviderSpec.Value = nil },
		"belongs to pool hub/other":  func(r *planrig.Rig, set *machinev1.MachineSet) { r.Site(awsPool(r, "other", "", "")).Mark(set) },
		"Operator o controls it": func(_ *planrig.Rig, set *machinev1.MachineSet) {
			set.OwnerReferences = []metav1.OwnerReference{{Kind: "Operator", Name: "o", Controller: new(true)}}
		},
		`zone "z", which the pool does not list`: func(r *planrig.Rig, set *machinev1.MachineSet) {
			r.Remove(set)
			r.AddSet(set.Name, 1, awsSpec("z"))
		},
		`both in zone "b"`: func(r *planrig.Rig, set *machinev1.MachineSet) {
			r.Remove(set)
			r.AddSet(set.Name, 1, awsSpec("b"))
		},
	} {
		t.Run(says, func(t *testing.T) {
			r := onAWS(t)
			r.AddSet("fine", 1, awsSpec("b"))
			spoil(r, r.AddSet("odd", 1, awsSpec("a")))
			r.WantHeld(awsPool(r, "p", "a, b, c", "replicas: 3, adoptMachineSets: [fine, odd]"), poolv1.AdoptionRefusedReason, says)
		})
	}
}

func TestTwoPoolsCannotHaveOneName(t *testing.T) {
	r := onAWS(t)
	first := awsPool(r, "p", "a", "replicas: 1")
	r.Sync(first)
	for _, zones := range []string{"a", "b"} {
		second := awsPool(r, "p", zones, "replicas: 5, adoptExisting: true")
		second.Namespace = "another"
		r.WantHeld(second, poolv1.NameTakenReason, "pool hub/p already has the name p")
		r.Want(deleted(second))
	}
	r.Want(first)

	// Nor does the second get a set that has lost its mark, or shrink one after the first is gone.
	first.Spec.Replicas, first.Spec.Platform.AWS.Zones = new(int32(4)), []string{"a", "b"}
	r.Sync(first)
	second := awsPool(r, "p", "a, b", "replicas: 2")
	second.Name, r.Set("c-p-a").Annotations = "second", nil
	r.WantHeld(second, poolv1.NameTakenReason, "")
	r.Set("c-p-b").Annotations = nil
	r.WantHeld(second, poolv1.AdoptionRefusedReason, "from 2 to 1")

	r.AddSet("hives", 1, awsSpec("c")).Labels[pool.HiveLabel] = "q"
	r.WantHeld(awsPool(r, "q", "a", "replicas: 1"), poolv1.NameTakenReason, "Hive manages it")
}

func TestASetThatHiveTakesIsNoLongerTouched(t *testing.T) {
	r := onAWS(t)
	p := awsPool(r, "p", "a", "replicas: 1")
	r.Sync(p)
	r.Set("c-p-a").Labels[pool.HiveLabel] = "h"
	p.Spec.Replicas = new(int32(2))
	r.WantHeld(p, poolv1.NameTakenReason, "Hive manages it")
	r.Want(deleted(p), "change MachineSet p-a")
	wantReplicas(r, 1)
}

// copySet does what OpenShift's manual tells admins to: save a set, replace its name throughout, and create that.
func copySet(r *planrig.Rig, from string, replacements ...string) {
	text, err := json.Marshal(r.Set(from))
	r.Must(err)
	copied := &machinev1.MachineSet{}
	r.Must(json.Unmarshal([]byte(strings.NewReplacer(replacements...).Replace(string(text))), copied))
	r.Add(copied)
}

func TestACopyOfASetIsNotThePools(t *testing.T) {
	r := onAWS(t)
	p := awsPool(r, "p", "us-east-1a", "replicas: 1")
	r.Sync(p)
	copySet(r, "c-p-us-east-1a", "c-p-us-east-1a", "beside")
	copySet(r, "c-p-us-east-1a", "us-east-1a", "us-east-1d")
	r.Want(p)
	r.Remove(r.Set("c-p-us-east-1a"))
	r.Want(p, "create MachineSet p-us-east-1a")
	copySet(r, "c-p-us-east-1a", "c-p-", "db-", "us-east-1a", "us-east-1b")
	p.Spec.Platform.AWS.Zones = []string{"us-east-1a", "us-east-1b"}
	r.Want(p, "create MachineSet p-us-east-1b")
	r.Want(deleted(p), "delete MachineSet p-us-east-1a", "delete MachineSet p-us-east-1b")
}

func TestASetThatLosesOneOfItsMarksGetsItBack(t *testing.T) {
	r := onAWS(t)
	p := awsPool(r, "p", "a, b", "replicas: 2, labels: {old: ''}")
	r.Sync(p)
	r.Set("c-p-a").Labels, r.Set("c-p-b").Annotations, p.Spec.Labels = nil, nil, nil
	r.Want(p, "change MachineSet p-a", "adopt MachineSet p-b")
	wantPrinted(t, "the labels", r.Set("c-p-b").Spec.Template.Spec.Labels, "map[]")

	r.Set("c-p-a").Labels, r.Set("c-p-a").Annotations = nil, nil
	r.WantHeld(p, poolv1.NotOwnedReason, "c-p-a exists, and does not belong to the pool")
}

func TestASetThatWasRestoredUnderAnotherNameIsKeptUnderIt(t *testing.T) {
	r := onAWS(t)
	r.Sync(awsPool(r, "p", "a", "replicas: 1"))
	r.Set("c-p-a").Name = "older-name"
	r.Want(awsPool(r, "p", "a", "replicas: 2"), "adopt MachineSet older-name")
	wantReplicas(r, 2)
}

func TestDeletionTakesOnlyWhatIsThePools(t *testing.T) {
	for policy, want := range map[string][]string{
		"Delete": {"delete MachineAutoscaler p-a", "delete MachineSet p-a"},
		"Orphan": {"change MachineAutoscaler p-a", "change MachineSet p-a"},
	} {
		r := onAWS(t)
		const bounds = "autoscaling: {minReplicas: 1, maxReplicas: 2}, "
		p := awsPool(r, "p", "a", bounds+"deletionPolicy: "+policy)
		r.AddSet("c-p-b", 1, awsSpec("b"))
		r.Sync(awsPool(r, "p-a", "a", bounds))
		r.Sync(p)
		r.CloudError = errCloudDown
		r.Want(deleted(p), want...)
		if plan := r.Plan(p); len(plan.Changes) > 0 || len(plan.SetNames()) > 0 {
			t.Errorf("%s: %v and %v are left", policy, plan.Changes, plan.SetNames())
		}
		if policy == "Orphan" {
			r.Want(awsPool(r, "p", "a", bounds+"adoptExisting: true"), "adopt MachineSet p-a", "adopt MachineAutoscaler p-a")
		}
	}
}
