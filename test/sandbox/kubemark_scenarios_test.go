package sandbox_test

import (
	"fmt"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/cluster-api/util/conditions"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/sandbox"
)

// TestLongKubemarkScenarios share the example's cluster. They stop the manager, so they have the
// sandbox to themselves.
func TestLongKubemarkScenarios(t *testing.T) {
	long(t)
	needsKubemarkPods(t)
	u := userOfShared(t, "kubemark-scenarios")
	u.sh("kubectl label namespace $NS %s", kubemarkRestricted)
	u.applyRendered(u.sh("clusterctl generate yaml --from ../../examples/kubemark.yaml"))
	u.awaitAvailable(kubemarkCluster, 3)
	u.live([]step{
		{"a deleted Pod comes back", kubemarkReplacesPod},
		{"the in-process node outlives the manager", kubemarkResumes},
		{"both resume after a move", kubemarkMoves},
		{"our flavor adds workers", kubemarkFlavorAddsWorkers},
		{"the published template works once its mount is removed", kubemarkPublishedTemplate},
		{"nodes turn unhealthy on schedule", kubemarkTurnsUnhealthy},
		{"deletion is delayed", kubemarkDelaysDeletion},
		{"static machines stand for existing Nodes", kubemarkStaticMachines},
		{"an unreachable backing cluster is named", kubemarkUnreachableBacking},
		{"a backing cluster needs just the least rights", kubemarkLeastRights},
		{"deletion leaves nothing", kubemarkDelete},
	})
}

func kubemarkReplacesPod(u user) {
	machine, kubectl := u.hollowAwaitIn(kubemarkPods, infrav1.ReadyReason), u.workload(kubemarkCluster)
	readySince, node := *conditions.GetLastTransitionTime(machine, infrav1.ReadyCondition), u.nodes(kubectl)[machine.Name]
	before, after := &corev1.Pod{}, &corev1.Pod{}
	u.hollowPart(machine, before)
	u.sh("kubectl delete -n $NS pod %s --wait=false", before.Name)

	// The spell may be too short to catch, but it moves the time of the last transition.
	u.await("Ready to turn false, and true again", func() bool {
		machine = u.hollowAwait(machine.Name, infrav1.ReadyReason)
		return conditions.GetLastTransitionTime(machine, infrav1.ReadyCondition).After(readySince.Time)
	})
	if !u.hollowPart(machine, after) || after.UID == before.UID {
		u.Fatal("the machine is Ready without a new Pod")
	}
	u.hollowAwaitHeartbeat(kubectl, machine.Name)
	if !u.get(machine.Name, machine) || !hollowHasAddress(machine.Status.Addresses, after.Status.PodIP) || u.nodes(kubectl)[machine.Name].UID != node.UID {
		u.Errorf("want the same Node and the address %s, got %v", after.Status.PodIP, machine.Status.Addresses)
	}
}

func kubemarkResumes(u user) {
	inProcess, inPod := u.hollowAwaitIn(kubemarkInProcess, infrav1.ReadyReason), u.hollowAwaitIn(kubemarkPods, infrav1.ReadyReason)
	kubectl, pid := u.workload(kubemarkCluster), u.hollowPID(inPod)
	u.killManager()
	u.hollowAwaitHeartbeat(kubectl, inProcess.Name)
	u.hollowRunPod(kubectl, "after-restart", inProcess.Name)
	if u.hollowPID(inPod) != pid {
		u.Error("the new manager restarted the other node's Pod")
	}
}

// A move by way of a folder gives every object a new UID and no status, as one between clusters does.
func kubemarkMoves(u user) {
	kubectl, folder := u.workload(kubemarkCluster), sandbox.ShellQuote(u.TempDir())
	nodes, before := u.nodes(kubectl), map[string]*infrav1.KubemarkMachine{}
	identities := map[string]string{}
	for _, deployment := range []string{kubemarkPods, kubemarkInProcess} {
		before[deployment] = u.hollowAwaitIn(deployment, infrav1.ReadyReason)
		identities[deployment] = u.hollowCertificate(before[deployment]).SerialNumber.String()
	}
	u.awaitAvailable(kubemarkCluster, 3)
	u.sh(`clusterctl move -n $NS --to-directory %s
		kubectl patch -n $NS cluster %s --type merge -p '{"spec":{"paused":true}}'
		kubectl wait -n $NS clusters,kubeadmcontrolplanes,machinedeployments,machinesets,machines --all --for condition=Paused --timeout %s`, folder, kubemarkCluster, patience)
	u.sh("nodeyard sandbox fault stop-manager")
	defer u.sh("nodeyard sandbox fault start-manager")
	u.await("the old objects to go", func() bool {
		// The garbage collector takes some of them first, which fails the patch.
		_, _ = u.try("", fmt.Sprintf(`kubectl delete -f %[1]s --wait=false --ignore-not-found; kubectl patch -f %[1]s --type merge -p '{"metadata":{"finalizers":null}}'`, folder))
		return u.sh("kubectl get -f %s --ignore-not-found -o name", folder) == "" && len(u.hollowParts("")) == 0
	})

	u.sh("clusterctl move --from-directory %s", folder)
	defer u.startManager("")()
	for deployment, old := range before {
		u.hollowAwaitHeartbeat(kubectl, old.Name)
		moved := u.hollowAwaitIn(deployment, infrav1.ReadyReason)
		if moved.UID == old.UID || moved.Spec.Claim.ID != old.Spec.Claim.ID || u.hollowCertificate(moved).SerialNumber.String() != identities[deployment] {
			u.Errorf("want a new object for %s, with the old identity", old.Name)
		}
		u.hollowRunPod(kubectl, "moved-"+deployment, old.Name)
		if u.nodes(kubectl)[old.Name].UID != nodes[old.Name].UID {
			u.Errorf("Node %s was replaced", old.Name)
		}
	}
	u.awaitAvailable(kubemarkCluster, 3)
}
