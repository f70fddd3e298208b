package pool_test

import (
	"errors"
	"fmt"
	"testing"

	autoscalingv1 "k8s.io/api/autoscaling/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	poolv1 "github.com/nodeyard/nodeyard/api/pool/v1beta1"
	"github.com/nodeyard/nodeyard/internal/pool"
	"github.com/nodeyard/nodeyard/internal/pool/autoscaling"
	"github.com/nodeyard/nodeyard/test/support/planrig"
)

func wantAutoscalers(r *planrig.Rig, want string) {
	r.Helper()
	var got []string
	for _, a := range planrig.All[*autoscaling.MachineAutoscaler](r) {
		got = append(got, fmt.Sprintf("%s:%d-%d", a.Spec.ScaleTargetRef.Name, a.Spec.MinReplicas, a.Spec.MaxReplicas))
	}
	wantPrinted(r.T, "the autoscalers", got, want)
}

func foreignAutoscaler(name, set string) *autoscaling.MachineAutoscaler {
	return &autoscaling.MachineAutoscaler{
		ObjectMeta: metav1.ObjectMeta{Name: name},
		Spec:       autoscaling.MachineAutoscalerSpec{MaxReplicas: 9, ScaleTargetRef: autoscalingv1.CrossVersionObjectReference{Kind: "MachineSet", Name: set}},
	}
}

func TestAMaximumBelowTheNumberOfZonesLeavesASetWithoutAnAutoscaler(t *testing.T) {
	r := onAWS(t)
	r.Want(awsPool(r, "p", "a, b, c", "autoscaling: {minReplicas: 1, maxReplicas: 2}"), "create MachineSet p-a", "create MachineSet p-b", "create MachineSet p-c",
		"create MachineAutoscaler p-a", "create MachineAutoscaler p-b", "create ClusterAutoscaler default")
	wantReplicas(r, 1, 0, 0)
	wantAutoscalers(r, "[c-p-a:1-1 c-p-b:0-1]")
	wantPrinted(t, "the ClusterAutoscaler", planrig.All[*autoscaling.ClusterAutoscaler](r)[0].Spec, "{{true} true}")
}

func TestALowerMaximumDeletesAnAutoscalerBeforeItEmptiesItsSet(t *testing.T) {
	r := onAWS(t)
	r.Add(&autoscaling.ClusterAutoscaler{ObjectMeta: metav1.ObjectMeta{Name: "default"}})
	p := awsPool(r, "p", "a, b, c", "autoscaling: {minReplicas: 3, maxReplicas: 5}")
	r.Sync(p)
	r.Set("c-p-a").Spec.Replicas = new(int32(2))
	r.Want(p)

	p.Spec.Autoscaling = &poolv1.Autoscaling{MinReplicas: 1, MaxReplicas: 2}
	r.Want(p, "delete MachineAutoscaler p-c", "change MachineSet p-a", "change MachineSet p-c", "change MachineAutoscaler p-a", "change MachineAutoscaler p-b")
	wantReplicas(r, 1, 1, 0)

	p.Spec.Autoscaling, p.Spec.Replicas = nil, new(int32(2))
	r.Want(p, "delete MachineAutoscaler p-a", "delete MachineAutoscaler p-b")
	wantPrinted(t, "somebody's ClusterAutoscaler", planrig.All[*autoscaling.ClusterAutoscaler](r)[0].Spec, "{{false} false}")
}

func TestAnEditedAutoscalerIsMended(t *testing.T) {
	r := onAWS(t)
	p := awsPool(r, "p", "a, b", "autoscaling: {minReplicas: 0, maxReplicas: 4}")
	r.Sync(p)
	autoscalers := planrig.All[*autoscaling.MachineAutoscaler](r)
	autoscalers[0].Spec.ScaleTargetRef.Name, autoscalers[1].Spec.MaxReplicas, autoscalers[1].Annotations = "c-p-b", 50, nil
	r.Want(p, "change MachineAutoscaler p-a", "adopt MachineAutoscaler p-b")
	wantAutoscalers(r, "[c-p-a:0-2 c-p-b:0-2]")
}

func TestThePoolDoesNotFightSomebodysAutoscaler(t *testing.T) {
	r := onAWS(t)
	p := awsPool(r, "p", "a", "replicas: 1")
	r.Sync(p)
	r.Add(foreignAutoscaler("theirs", "c-p-a"))
	r.Add(foreignAutoscaler("unrelated", "other"))
	for _, replicas := range []int32{0, 5} {
		r.Set("c-p-a").Spec.Replicas = &replicas
		r.WantHeld(p, poolv1.NotOwnedReason, "MachineAutoscaler theirs scales MachineSet c-p-a")
	}

	p.Spec.Replicas, p.Spec.Autoscaling = nil, &poolv1.Autoscaling{MaxReplicas: 6}
	r.WantHeld(p, poolv1.NotOwnedReason, "adoptExisting")
	p.Spec.AdoptExisting = true
	planrig.All[*autoscaling.MachineAutoscaler](r)[0].Labels = map[string]string{pool.HiveLabel: "p"}
	r.WantHeld(p, poolv1.NotOwnedReason, "Hive manages it")
	planrig.All[*autoscaling.MachineAutoscaler](r)[0].Labels = nil
	r.Want(p, "adopt MachineAutoscaler theirs", "create ClusterAutoscaler default")
	wantAutoscalers(r, "[c-p-a:0-6 other:0-9]")
	wantReplicas(r, 5)
}

func TestOnlyAPoolThatAutoscalesNeedsToSeeAutoscalers(t *testing.T) {
	r := onAWS(t)
	r.NoAutoscalers = errors.New("no such kind")
	r.Want(awsPool(r, "fixed", "a", "replicas: 1"), "create MachineSet fixed-a")
	r.WantHeld(awsPool(r, "p", "a", "autoscaling: {minReplicas: 1, maxReplicas: 2}"), poolv1.UnsupportedConfigurationReason, "no such kind")
}

func TestAPoolThatIsHeldLowersNoBound(t *testing.T) {
	r := onAWS(t)
	const bounds = "autoscaling: {minReplicas: 6, maxReplicas: 12}"
	r.Sync(awsPool(r, "p", "a, b", bounds))
	r.WantHeld(awsPool(r, "p", "a, b, us-west-2a", bounds), poolv1.UnsupportedConfigurationReason, "us-west-2a")
}
