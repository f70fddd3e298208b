package cli

import (
	"slices"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	poolv1 "github.com/nodeyard/nodeyard/api/pool/v1beta1"
)

func TestAPoolIsDoneOnlyWhenItsPresentSpecIsReady(t *testing.T) {
	for _, c := range []struct {
		observed int64
		ready    metav1.Condition
		want     row
	}{
		{1, metav1.Condition{Status: metav1.ConditionTrue}, row{"Pool p", "", "Pending", ""}},
		{0, metav1.Condition{Status: metav1.ConditionFalse, Reason: poolv1.ClusterUnreachableReason, Message: "503\nmore"}, row{"Pool p", "", "Pending", "503"}},
		{2, metav1.Condition{Status: metav1.ConditionFalse, Reason: poolv1.MachinesNotReadyReason}, row{"Pool p", "", "Provisioning", "1 of 2 machines are ready"}},
		{2, metav1.Condition{Status: metav1.ConditionTrue}, row{"Pool p", "", "Ready", "1 of 2 machines are ready"}},
	} {
		c.ready.Type = poolv1.ReadyCondition
		rows, done := summarizePool(&poolv1.RemoteMachinePool{
			ObjectMeta: metav1.ObjectMeta{Name: "p", Generation: 2},
			Spec:       poolv1.RemoteMachinePoolSpec{Platform: poolv1.Platform{Azure: &poolv1.AzurePlatform{}}},
			Status: poolv1.RemoteMachinePoolStatus{
				ObservedGeneration: c.observed, Conditions: []metav1.Condition{c.ready}, Replicas: 2, ReadyReplicas: 1,
				MachineSets: []poolv1.MachineSetStatus{{Name: "a", Replicas: 1, ReadyReplicas: 1}, {Name: "b", Replicas: 1, ErrorReason: "InvalidConfiguration", ErrorMessage: "no such size"}},
			},
		})
		want := []row{c.want, {"a", "Azure", "Running", "1 of 1 machines are ready"}, {"b", "Azure", "Failed", "no such size"}}
		if !slices.Equal(rows, want) || done != (c.want.state == "Ready") {
			t.Errorf("got %v, %t; want %v", rows, done, want)
		}
	}
}
