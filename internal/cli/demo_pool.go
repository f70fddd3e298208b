package cli

import (
	"context"
	"fmt"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	poolv1 "github.com/nodeyard/nodeyard/api/pool/v1beta1"
	"github.com/nodeyard/nodeyard/internal/sandbox/openshift"
)

// poolSubject is done when it is Ready. It has the name of its simulated OpenShift cluster.
type poolSubject struct {
	management client.Reader
	key        client.ObjectKey
}

func (p poolSubject) title() string { return "Pool " + p.key.Name }

func (p poolSubject) describeCommand() string {
	return "kubectl describe remotemachinepool " + p.key.Name
}

func (p poolSubject) progress(ctx context.Context) ([]row, bool, error) {
	pool := &poolv1.RemoteMachinePool{}
	if err := p.management.Get(ctx, p.key, pool); err != nil {
		return nil, false, err
	}
	rows, done := summarizePool(pool)
	return rows, done, nil
}

func summarizePool(pool *poolv1.RemoteMachinePool) ([]row, bool) {
	counted := func(ready, all int32) string { return fmt.Sprintf("%d of %d machines are ready", ready, all) }
	first := row{name: "Pool " + pool.Name, state: "Pending"}
	if ready := meta.FindStatusCondition(pool.Status.Conditions, poolv1.ReadyCondition); ready != nil {
		switch {
		case ready.Status == metav1.ConditionTrue && pool.Status.ObservedGeneration != pool.Generation:
			// It is left from before the example was applied again.
		case ready.Status == metav1.ConditionTrue:
			first.state, first.detail = "Ready", counted(pool.Status.ReadyReplicas, pool.Status.Replicas)
		case ready.Reason == poolv1.MachinesNotReadyReason:
			first.state, first.detail = "Provisioning", counted(pool.Status.ReadyReplicas, pool.Status.Replicas)
		default:
			first.detail = firstLine(ready.Message)
		}
	}
	rows := []row{first}
	for _, set := range pool.Status.MachineSets {
		r := row{set.Name, cloudOf(pool), "Provisioning", counted(set.ReadyReplicas, set.Replicas)}
		if set.ErrorReason != "" {
			r.state, r.detail = "Failed", firstLine(set.ErrorMessage)
		} else if set.ReadyReplicas == set.Replicas {
			r.state = "Running"
		}
		rows = append(rows, r)
	}
	return rows, first.state == "Ready"
}

func cloudOf(pool *poolv1.RemoteMachinePool) string {
	switch platform := pool.Spec.Platform; {
	case platform.AWS != nil:
		return "AWS"
	case platform.Azure != nil:
		return "Azure"
	default:
		return "GCP"
	}
}

func (p poolSubject) hints(ctx context.Context, source string) (string, error) {
	pool := &poolv1.RemoteMachinePool{}
	if err := p.management.Get(ctx, p.key, pool); err != nil {
		return "", err
	}
	kinds, scale := "machinesets,machines", "kubectl scale remotemachinepool "+pool.Name+" --replicas 7"
	if pool.Spec.Autoscaling != nil {
		kinds += ",machineautoscalers"
		scale = "kubectl patch remotemachinepool " + pool.Name + ` --type merge -p '{"spec":{"autoscaling":{"minReplicas":6}}}'`
	}
	return fmt.Sprintf(`
Pool %[1]s is Ready.
Its machines: %[3]d in %[4]d MachineSets of a simulated OpenShift cluster on %[5]s.

Look around:
  %[2]s
  kubectl get remotemachinepools -o wide
  nodeyard sandbox kubeconfig %[1]s > %[1]s.kubeconfig
  kubectl --kubeconfig %[1]s.kubeconfig -n %[6]s get %[7]s

Scale:
  %[8]s

Delete its MachineSets, and see them come back:
  kubectl --kubeconfig %[1]s.kubeconfig -n %[6]s delete machinesets -l %[9]s=%[10]s

Stop:
  kubectl delete remotemachinepool %[1]s
  nodeyard sandbox down
`, pool.Name, source, pool.Status.ReadyReplicas, len(pool.Status.MachineSets), cloudOf(pool), openshift.Namespace, kinds, scale, poolv1.PoolLabel, pool.Spec.Name), nil
}
