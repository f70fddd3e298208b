package cli

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// clusterSubject is done when it is Available and all its machines are.
type clusterSubject struct {
	management client.Reader
	key        client.ObjectKey
}

func (c clusterSubject) title() string { return "Cluster " + c.key.Name }

func (c clusterSubject) describeCommand() string { return "clusterctl describe cluster " + c.key.Name }

func (c clusterSubject) progress(ctx context.Context) ([]row, bool, error) {
	cluster := &clusterv1.Cluster{}
	var machines clusterv1.MachineList
	if err := cmp.Or(c.management.Get(ctx, c.key, cluster), listOf(ctx, c.management, c.key, &machines)); err != nil {
		return nil, false, err
	}
	rows, done := summarize(cluster, machines.Items)
	return rows, done, nil
}

func (c clusterSubject) hints(ctx context.Context, source string) (string, error) {
	var machines clusterv1.MachineList
	var deployments clusterv1.MachineDeploymentList
	if err := cmp.Or(listOf(ctx, c.management, c.key, &machines), listOf(ctx, c.management, c.key, &deployments)); err != nil {
		return "", err
	}
	var scale strings.Builder
	for _, deployment := range deployments.Items {
		fmt.Fprintf(&scale, "  kubectl scale machinedeployment %s --replicas 5\n", deployment.Name)
	}
	return fmt.Sprintf(`
Cluster %[1]s is Available.
Its machines: %[3]s.

Look around:
  %[2]s
  kubectl get nodeyard
  clusterctl describe cluster %[1]s
  nodeyard sandbox inventory
  nodeyard sandbox kubeconfig %[1]s > %[1]s.kubeconfig
  kubectl --kubeconfig %[1]s.kubeconfig get nodes

Scale:
%[4]s  kubectl scale kubeadmcontrolplane %[1]s-control-plane --replicas 3

Stop:
  kubectl delete cluster %[1]s
  nodeyard sandbox down
`, c.key.Name, source, countByBackend(machines.Items), scale.String()), nil
}
