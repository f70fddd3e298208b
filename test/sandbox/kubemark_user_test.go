package sandbox_test

import (
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/conditions"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
)

const (
	// kubemarkCluster is the Cluster of examples/kubemark.yaml, and the other two its MachineDeployments.
	kubemarkCluster   = "kubemark"
	kubemarkPods      = "kubemark-pod"
	kubemarkInProcess = "kubemark-in-process"

	kubemarkRestricted = "pod-security.kubernetes.io/enforce=restricted"
)

// hollowMachine is a Machine of the example's Cluster and its KubemarkMachine. The spec is JSON fields.
func hollowMachine(name, spec string) string {
	return fmt.Sprintf(`---
%s
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: Machine
metadata: {name: %[2]s}
spec:
  clusterName: %[3]s
  version: ${KUBERNETES_VERSION}
  bootstrap: {dataSecretName: unused}
  infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: KubemarkMachine, name: %[2]s}
`, object("v1beta1", "KubemarkMachine", name, spec), name, kubemarkCluster)
}

// hollowAwait waits until a machine's Ready has the reason.
func (u user) hollowAwait(name, reason string) *infrav1.KubemarkMachine {
	u.Helper()
	machine := &infrav1.KubemarkMachine{}
	u.awaitCondition(machine, name, infrav1.ReadyCondition, reason)
	return machine
}

// hollowAwaitIn waits until a MachineDeployment has just one machine, whose Ready has the reason.
func (u user) hollowAwaitIn(deployment, reason string) *infrav1.KubemarkMachine {
	u.Helper()
	var list infrav1.KubemarkMachineList
	u.await("the machine of "+deployment+" to be "+reason, func() bool {
		u.must(u.kube.List(u.Context(), &list, client.InNamespace(u.namespace), client.MatchingLabels{clusterv1.MachineDeploymentNameLabel: deployment}))
		return len(list.Items) == 1 && conditions.GetReason(&list.Items[0], infrav1.ReadyCondition) == reason
	})
	return &list.Items[0]
}

// hollowAwaitLink waits until Cluster API has found a Machine's Node.
func (u user) hollowAwaitLink(name, node string) *clusterv1.Machine {
	u.Helper()
	machine := &clusterv1.Machine{}
	u.await("Machine "+name+" to have Node "+node, func() bool { return u.get(name, machine) && machine.Status.NodeRef.Name == node })
	return machine
}

// hollowPart reads a machine's Secret or Pod, and reports whether it exists.
func (u user) hollowPart(machine *infrav1.KubemarkMachine, part client.Object) bool {
	u.Helper()
	namespace, name, _ := strings.Cut(machine.Spec.Claim.ID, "/")
	err := u.kube.Get(u.Context(), client.ObjectKey{Namespace: namespace, Name: name}, part)
	u.must(client.IgnoreNotFound(err))
	return err == nil
}

// hollowParts names the Secrets and Pods that were made for the machines whose names start so.
func (u user) hollowParts(prefix string) []string {
	u.Helper()
	return slices.DeleteFunc(strings.Fields(u.sh("kubectl get -n $NS secrets,pods -l nodeyard.io/mark -o name")), func(part string) bool {
		return !strings.Contains(part, "/"+prefix)
	})
}

// hollowWantNothingMade checks that a machine that was refused says so, and holds nothing.
func (u user) hollowWantNothingMade(machine *infrav1.KubemarkMachine, messageParts ...string) {
	u.Helper()
	u.wantText(conditions.GetMessage(machine, infrav1.ReadyCondition), messageParts...)
	if reason := conditions.GetReason(machine, infrav1.MachineCreationCondition); reason != infrav1.MachineCreationFailedReason {
		u.Errorf("MachineCreation of %s is %s", machine.Name, reason)
	}
	if claim, made := machine.GetClaim(), u.hollowParts(machine.Name); (claim != nil && claim.ID != "") || len(made) > 0 {
		u.Errorf("%s has the claim %+v, and %v", machine.Name, claim, made)
	}
}

// hollowPID returns the process of a machine's Pod.
func (u user) hollowPID(machine *infrav1.KubemarkMachine) int {
	u.Helper()
	for _, process := range u.status().Processes {
		if process.Name == "pod/"+machine.Spec.Claim.ID && process.PID != 0 {
			return process.PID
		}
	}
	u.Fatalf("no process runs for %s", machine.Name)
	return 0
}

// hollowHeartbeat returns when a Node last renewed its Lease, or the zero time.
func (u user) hollowHeartbeat(kubectl, node string) time.Time {
	u.Helper()
	renewed, _ := time.Parse(time.RFC3339Nano, u.sh("%s get lease -n kube-node-lease %s --ignore-not-found -o jsonpath={.spec.renewTime}", kubectl, node))
	return renewed
}

// hollowAwaitHeartbeat waits for a new sign of life, since Ready alone could be left from before.
func (u user) hollowAwaitHeartbeat(kubectl, node string) {
	u.Helper()
	since := time.Now()
	u.await("a heartbeat of "+node, func() bool { return u.hollowHeartbeat(kubectl, node).After(since) })
}

func hollowReady(node corev1.Node) corev1.NodeCondition {
	for _, condition := range node.Status.Conditions {
		if condition.Type == corev1.NodeReady {
			return condition
		}
	}
	return corev1.NodeCondition{}
}

// hollowRunPod has the scheduler put a Pod on a Node, and waits until it runs.
func (u user) hollowRunPod(kubectl, name, node string) {
	u.Helper()
	u.sh(`%s run %s --image none.invalid/web --overrides '{"spec":{"tolerations":[{"key":"example.com/hollow","operator":"Exists"}],"nodeSelector":{"kubernetes.io/hostname":%q}}}'`, kubectl, name, node)
	u.await("Pod "+name+" to run on "+node, func() bool {
		return u.sh("%s get pod %s -o jsonpath='{.status.phase} {.spec.nodeName}'", kubectl, name) == "Running "+node
	})
}

func hollowHasAddress(addresses []clusterv1.MachineAddress, ip string) bool {
	return slices.Contains(addresses, clusterv1.MachineAddress{Type: clusterv1.MachineInternalIP, Address: ip})
}
