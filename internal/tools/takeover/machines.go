package takeover

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/conditions"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/controller/kinds"
)

// owners are Cluster API's objects that depend on the back end.
type owners struct {
	clusters []clusterv1.Cluster
	// machines are keyed by their infrastructure machine.
	machines map[client.ObjectKey]*clusterv1.Machine
}

func (t *Takeover) readOwners(ctx context.Context) (owners, error) {
	var (
		clusters clusterv1.ClusterList
		machines clusterv1.MachineList
	)
	err := t.kube.List(ctx, &clusters)
	if meta.IsNoMatchError(err) {
		return owners{}, errors.New("this cluster does not serve cluster.x-k8s.io/v1beta2: upgrade Cluster API to 1.11 or later first")
	}
	if err := errors.Join(err, t.kube.List(ctx, &machines)); err != nil {
		return owners{}, fmt.Errorf("listing Clusters and Machines: %w", err)
	}
	o, hasMachines := owners{machines: map[client.ObjectKey]*clusterv1.Machine{}}, map[client.ObjectKey]bool{}
	for i, machine := range machines.Items {
		if ref := machine.Spec.InfrastructureRef; t.backend.Machine.Is(ref) {
			o.machines[client.ObjectKey{Namespace: machine.Namespace, Name: ref.Name}] = &machines.Items[i]
			hasMachines[client.ObjectKey{Namespace: machine.Namespace, Name: machine.Spec.ClusterName}] = true
		}
	}
	o.clusters = slices.DeleteFunc(clusters.Items, func(c clusterv1.Cluster) bool {
		return !hasMachines[client.ObjectKeyFromObject(&c)] && !t.backend.Cluster.Is(c.Spec.InfrastructureRef)
	})
	return o, nil
}

func pauseCommand(paused bool) string {
	return fmt.Sprintf(`kubectl patch cluster -n NAMESPACE NAME --type merge -p '{"spec":{"paused":%t}}'`, paused)
}

func (o owners) requirePaused(r *Report) {
	for _, cluster := range o.clusters {
		if !cluster.DeletionTimestamp.IsZero() {
			r.add(Blocker, describe("Cluster", &cluster), "It is being deleted", "let the current provider finish")
		} else if !ptr.Deref(cluster.Spec.Paused, false) {
			r.add(Step, describe("Cluster", &cluster), "It is not paused", pauseCommand(true))
		}
	}
}

// checkMachines finds those that could not be adopted.
func (t *Takeover) checkMachines(r *Report, found site, o owners) {
	for _, machine := range decoded[infrav1.Machine](t, found.machines()) {
		name, owner := describe(found.machines().name(), machine), o.machines[client.ObjectKeyFromObject(machine)]
		providerID := machine.Binding().ProviderID
		switch _, err := t.backend.InstanceID(providerID, machine.StatedInstanceID()); {
		case !machine.GetDeletionTimestamp().IsZero(), owner != nil && !owner.DeletionTimestamp.IsZero():
			r.add(Blocker, name, "It is being deleted", "let the old provider finish, with the Cluster not paused")
		case providerID == "" || owner == nil || !owner.Status.NodeRef.IsDefined():
			r.add(Blocker, name, "It has no Node, so Nodeyard could not verify which instance belongs to it",
				"let the old provider finish, with the Cluster not paused; or delete the Machine")
		// A Machine keeps its reference to a Node that is gone.
		case !conditions.IsTrue(owner, clusterv1.MachineNodeReadyCondition):
			r.add(Blocker, name, "Its Node is not Ready, or is gone; if Nodeyard cannot adopt the machine, deleting the machine leaves its instance behind", "fix the machine, or let the old provider replace it")
		case err != nil:
			r.add(Blocker, name, fmt.Sprintf("It names no instance: %v", err), "correct it, or replace the Machine")
		}
	}
}

func (t *Takeover) checkAdoption(r *Report, found site, o owners) {
	for _, cluster := range o.clusters {
		if ptr.Deref(cluster.Spec.Paused, false) {
			r.add(Step, describe("Cluster", &cluster), "It is still paused", "start Nodeyard, and then "+pauseCommand(false))
		}
	}
	for _, machine := range decoded[infrav1.Machine](t, found.machines()) {
		name := describe(found.machines().name(), machine)
		switch {
		case kinds.Provisioned(machine) != nil:
			r.Adopted++
		case machine.Binding().ProviderID == "":
			// Nodeyard is making it.
			r.Machines--
		case conditions.GetReason(machine, infrav1.ReadyCondition) == infrav1.AdoptionRefusedReason:
			r.add(Blocker, name, "Its adoption is refused", conditions.GetMessage(machine, infrav1.ReadyCondition))
		case conditions.IsFalse(machine, infrav1.BackendAvailableCondition):
			r.add(Blocker, name, "Its back end cannot be used", conditions.GetMessage(machine, infrav1.BackendAvailableCondition))
		default:
			r.add(Step, name, "It is not adopted yet", "wait; if this lasts while Nodeyard runs and the Cluster is not paused, read its Ready condition")
		}
	}
}
