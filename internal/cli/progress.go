package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util"
	"sigs.k8s.io/cluster-api/util/conditions"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// row is one line of progress.
type row struct{ name, backend, state, detail string }

// follow shows a subject's progress until it is done.
func follow(ctx context.Context, s subject, display display) error {
	const interval = 500 * time.Millisecond
	var lastErr error
	err := wait.PollUntilContextCancel(ctx, interval, true, func(ctx context.Context) (done bool, _ error) {
		var rows []row
		if rows, done, lastErr = s.progress(ctx); lastErr != nil {
			return false, nil //nolint:nilerr // A busy machine can miss a request.
		}
		display.show(rows)
		return done, nil
	})
	if err != nil && lastErr != nil && !errors.Is(lastErr, err) {
		return lastErr
	}
	return err
}

func listOf(ctx context.Context, management client.Reader, cluster client.ObjectKey, list client.ObjectList) error {
	return management.List(ctx, list, client.InNamespace(cluster.Namespace), client.MatchingLabels{clusterv1.ClusterNameLabel: cluster.Name})
}

func summarize(cluster *clusterv1.Cluster, machines []clusterv1.Machine) ([]row, bool) {
	slices.SortFunc(machines, func(a, b clusterv1.Machine) int { return cmp.Compare(a.Name, b.Name) })
	rows, ready, controlPlane := []row{{}}, 0, 0
	for _, machine := range machines {
		state, detail := machineState(&machine)
		rows = append(rows, row{machine.Name, backendOf(&machine), state, detail})
		if conditions.IsTrue(&machine, clusterv1.MachineAvailableCondition) && machine.DeletionTimestamp.IsZero() {
			ready++
		}
		if util.IsControlPlaneMachine(&machine) {
			controlPlane++
		}
	}
	// Available alone may be left from before a change that Cluster API has not acted on yet.
	workers := ptr.Deref(ptr.Deref(cluster.Status.Workers, clusterv1.WorkersStatus{}).DesiredReplicas, 0)
	done := conditions.IsTrue(cluster, clusterv1.ClusterAvailableCondition) && ready == len(machines) && ready-controlPlane == int(workers)

	rows[0] = row{name: "Cluster " + cluster.Name, state: "Provisioning", detail: fmt.Sprintf("%d of %d machines are available", ready, len(machines))}
	switch {
	case done:
		rows[0].state = "Available"
	case !conditions.IsTrue(cluster, clusterv1.ClusterInfrastructureReadyCondition):
		rows[0].detail = firstLine(conditions.GetMessage(cluster, clusterv1.ClusterInfrastructureReadyCondition))
	}
	return rows, done
}

// backendOf is MAAS for a MaasMachine, and so on.
func backendOf(machine *clusterv1.Machine) string {
	return strings.Replace(strings.TrimSuffix(machine.Spec.InfrastructureRef.Kind, "Machine"), "Maas", "MAAS", 1)
}

// countByBackend reads as "1 on MAAS, 2 on Proxmox".
func countByBackend(machines []clusterv1.Machine) string {
	counts := map[string]int{}
	for _, machine := range machines {
		counts[backendOf(&machine)]++
	}
	var parts []string
	for _, backend := range slices.Sorted(maps.Keys(counts)) {
		parts = append(parts, fmt.Sprintf("%d on %s", counts[backend], backend))
	}
	return strings.Join(parts, ", ")
}

func machineState(machine *clusterv1.Machine) (state, detail string) {
	const infrastructure = clusterv1.MachineInfrastructureReadyCondition
	switch {
	case !machine.DeletionTimestamp.IsZero():
		return "Deleting", ""
	// Cluster API writes the conditions before the Node's name.
	case machine.Status.NodeRef.IsDefined() && conditions.IsTrue(machine, clusterv1.MachineAvailableCondition):
		return "Running", "Node " + machine.Status.NodeRef.Name + " is Ready"
	case machine.Status.NodeRef.IsDefined() && conditions.IsTrue(machine, infrastructure):
		return "Joined", "Waiting for Cluster API's checks of Node " + machine.Status.NodeRef.Name
	case conditions.IsTrue(machine, infrastructure):
		return "Booted", "Waiting for Cluster API to see the Node"
	// That reason is Cluster API's own, until Nodeyard has said anything.
	case !conditions.Has(machine, infrastructure), conditions.GetReason(machine, infrastructure) == clusterv1.MachineInfrastructureNotReadyReason:
		return "Pending", ""
	case strings.HasPrefix(conditions.GetReason(machine, infrastructure), "WaitingFor"):
		return "Pending", firstLine(conditions.GetMessage(machine, infrastructure))
	default:
		return "Provisioning", firstLine(conditions.GetMessage(machine, infrastructure))
	}
}

func firstLine(text string) string {
	line, _, _ := strings.Cut(text, "\n")
	return line
}
