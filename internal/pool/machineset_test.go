package pool_test

import (
	"strings"
	"testing"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	poolv1 "github.com/nodeyard/nodeyard/api/pool/v1beta1"
	"github.com/nodeyard/nodeyard/internal/pool"
)

func taintsOf(set *machinev1.MachineSet) (taints []string) {
	for _, taint := range set.Spec.Template.Spec.Taints {
		taints = append(taints, taint.ToString())
	}
	return taints
}

func TestLabelsAndTaintsAreMergedWithThoseOfOthers(t *testing.T) {
	r := onAWS(t)
	p := awsPool(r, "p", "a", "replicas: 1")
	r.Sync(p)
	template := &r.Set("c-p-a").Spec.Template
	template.Labels["theirs"], template.Spec.Labels = "1", map[string]string{"theirs": "1", "both": "theirs"}
	template.Spec.Taints = []corev1.Taint{{Key: "k", Effect: corev1.TaintEffectNoExecute}}
	r.Want(p)

	p.Spec = awsPool(r, "p", "a", `replicas: 1, labels: {empty: "", both: ours}, machineLabels: {ours: "1", `+pool.SetLabel+`: other, `+pool.RoleLabel+`: master},
		taints: [{key: k, value: first, effect: NoSchedule}, {key: k, value: second, effect: NoSchedule}]`).Spec
	r.Want(p, "change MachineSet p-a")
	set := r.Set("c-p-a")
	wantPrinted(t, "labels", set.Spec.Template.Spec.Labels, "map[both:ours empty: theirs:1]")
	wantPrinted(t, "taints", taintsOf(set), "[k:NoExecute k=first:NoSchedule]")
	if labels := set.Spec.Template.Labels; labels["ours"] != "1" || labels[pool.SetLabel] != "c-p-a" || labels[pool.RoleLabel] != "p" {
		t.Errorf("the Machines' labels are %v", labels)
	}
	wantPrinted(t, "what is owned", []any{p.Status.OwnedLabels, p.Status.OwnedMachineLabels, p.Status.OwnedTaints}, "[[both empty] [ours] [{k NoSchedule}]]")

	delete(set.Spec.Template.Spec.Labels, "empty")
	set.Spec.Template.Spec.Taints = append(set.Spec.Template.Spec.Taints, corev1.Taint{Key: "k", Value: "third", Effect: corev1.TaintEffectNoSchedule})
	r.Want(p, "change MachineSet p-a")
	wantPrinted(t, "mended labels", r.Set("c-p-a").Spec.Template.Spec.Labels, "map[both:ours empty: theirs:1]")
	wantPrinted(t, "mended taints", taintsOf(r.Set("c-p-a")), "[k:NoExecute k=first:NoSchedule]")

	// The status is wiped too.
	r.Want(awsPool(r, "p", "a", "replicas: 1"), "change MachineSet p-a")
	set = r.Set("c-p-a")
	wantPrinted(t, "labels that stay", set.Spec.Template.Spec.Labels, "map[theirs:1]")
	wantPrinted(t, "taints that stay", taintsOf(set), "[k:NoExecute]")
	if labels := set.Spec.Template.Labels; len(labels) != 5 || labels["theirs"] != "1" {
		t.Errorf("the Machines' labels are %v", labels)
	}
}

func TestWhatOthersDoToTheProviderSpecStays(t *testing.T) {
	r := onAWS(t)
	p := awsPool(r, "p", "a", "replicas: 1")
	r.Sync(p)
	const edited = `{"kind":"AWSMachineProviderConfig","placement":{"availabilityZone":"z"},"subnet":{"id":"written-another-way"},"unknown":1}`
	r.Set("c-p-a").Spec.Template.Spec.ProviderSpec.Value.Raw = []byte(edited)
	r.Want(p)
	p.Spec.Replicas = new(int32(2))
	r.Want(p, "change MachineSet p-a")
	wantPrinted(t, "the provider spec", string(r.Set("c-p-a").Spec.Template.Spec.ProviderSpec.Value.Raw), edited)
}

func TestStatusHasTheErrorsOfMachines(t *testing.T) {
	r := onAWS(t)
	p := awsPool(r, "p", "a, b, c, d", "autoscaling: {minReplicas: 4, maxReplicas: 5}")
	r.Sync(p)
	fail := func(set, name string) {
		r.Add(&machinev1.Machine{
			ObjectMeta: metav1.ObjectMeta{Name: name, Labels: r.Set(set).Spec.Template.Labels},
			Status:     machinev1.MachineStatus{ErrorReason: new(machinev1.CreateMachineError), ErrorMessage: new("no\nquota")},
		})
	}
	fail("c-p-a", "one")
	for name := range strings.FieldsSeq("m1 m2 m3 m4 m5") {
		fail("c-p-b", name)
	}
	fail("c-p-c", "surplus")
	r.Set("c-p-c").Status.ReadyReplicas = 1
	fail("c-p-d", "hidden")
	r.Set("c-p-d").Status.ErrorReason = new(machinev1.InvalidConfigurationMachineSetError)
	r.Want(p)

	for i, want := range []poolv1.MachineSetStatus{
		{Name: "c-p-a", Zone: "a", Replicas: 1, MinReplicas: 1, MaxReplicas: 2, ErrorReason: "CreateError", ErrorMessage: "Machine one: no quota"},
		{
			Name: "c-p-b", Zone: "b", Replicas: 1, MinReplicas: 1, MaxReplicas: 1, ErrorReason: poolv1.MultipleMachinesFailedReason,
			ErrorMessage: "Machine m1: no quota; Machine m2: no quota; Machine m3: no quota; and 2 more",
		},
		{Name: "c-p-c", Zone: "c", Replicas: 1, ReadyReplicas: 1, MinReplicas: 1, MaxReplicas: 1},
		{Name: "c-p-d", Zone: "d", Replicas: 1, MinReplicas: 1, MaxReplicas: 1, ErrorReason: "InvalidConfiguration"},
	} {
		if got := p.Status.MachineSets[i]; got != want {
			t.Errorf("got %+v, want %+v", got, want)
		}
	}
	wantPrinted(t, "replicas", []int32{p.Status.Replicas, p.Status.ReadyReplicas}, "[4 1]")
}

// Users' clusters hold marks of this form, so no field of it may be renamed, and the checksum may not change.
func TestAStoredMarkStillCounts(t *testing.T) {
	r := onAWS(t)
	set := r.AddSet("any", 1, "{}")
	set.Annotations = map[string]string{"nodeyard.io/mark": `{"owner":"hub/p","pool":"p","seal":"69b9ff6fcafb0a7c66b2855f","zone":"x","discoveredZones":["x","y"],` +
		`"labels":["l"],"machineLabels":["m"],"taints":[{"key":"t","effect":"NoSchedule"}]}`}
	set.Spec.Template.Labels["m"], set.Spec.Template.Spec.Labels = "", map[string]string{"l": ""}
	set.Spec.Template.Spec.Taints = []corev1.Taint{{Key: "t", Effect: corev1.TaintEffectNoSchedule}}
	r.Want(awsPool(r, "p", "", "replicas: 1"), "create MachineSet p-y", "change MachineSet any")
	if template := r.Set("any").Spec.Template; len(template.Labels) != 2 || len(template.Spec.Labels) > 0 || len(template.Spec.Taints) > 0 {
		t.Errorf("the pool's former labels and taints are left in %+v", template)
	}
}
