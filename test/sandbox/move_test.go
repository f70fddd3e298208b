package sandbox_test

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	clusterctlv1 "sigs.k8s.io/cluster-api/cmd/clusterctl/api/v1alpha3"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/sandbox"
	simhivelocity "github.com/nodeyard/nodeyard/internal/sandbox/sim/hivelocity"
	simmaas "github.com/nodeyard/nodeyard/internal/sandbox/sim/maas"
	simproxmox "github.com/nodeyard/nodeyard/internal/sandbox/sim/proxmox"
)

// moveExtras add a hollow node in a Pod to the mixed example, and a health check that reboots.
const moveExtras = `
apiVersion: cluster.x-k8s.io/v1beta2
kind: MachineDeployment
metadata: {name: mixed-pod}
spec:
  clusterName: mixed
  replicas: 1
  selector: {matchLabels: {cluster.x-k8s.io/cluster-name: mixed}}
  template:
    spec:
      clusterName: mixed
      version: ${KUBERNETES_VERSION}
      bootstrap: {dataSecretName: unused}
      infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: KubemarkMachineTemplate, name: mixed-pod}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: KubemarkMachineTemplate
metadata: {name: mixed-pod}
spec: {template: {spec: {runtime: Pod}}}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: RebootRemediationTemplate
metadata: {name: moving}
spec: {template: {spec: {strategy: {type: Reboot, retryLimit: 2}}}}
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: MachineHealthCheck
metadata: {name: moving}
spec:
  clusterName: mixed
  selector: {matchLabels: {cluster.x-k8s.io/cluster-name: mixed}}
  checks:
    unhealthyNodeConditions: [{type: Ready, status: Unknown, timeoutSeconds: 300}]
  remediation:
    templateRef: {apiVersion: infrastructure.cluster.x-k8s.io/v1beta1, kind: RebootRemediationTemplate, name: moving}
`

var movingMachines = map[string]int{"proxmox": 2, "maas": 1, "hivelocity": 1, "kubemark": 2}

func TestLongTheMixedClusterMovesToASecondManagementCluster(t *testing.T) {
	long(t)
	needsKubemarkPods(t)
	t.Parallel()
	first := userOfNewSandbox(t, "move")
	if names := first.processNames(); first.status().Second || strings.Contains(names, "second/") {
		t.Errorf("nobody has asked for a second management cluster, and there are %s", names)
	}
	unlabelled := regexp.MustCompile(`(?m)^ +`+clusterctlv1.ClusterctlMoveLabel+`:.*\n`).ReplaceAllString(first.mixedExample(), "")
	first.applyRendered(unlabelled)
	first.apply(moveExtras)
	second := first.onSecond()
	first.awaitAtRest(movingMachines)
	first.wantWritesSince(nil)

	second.live([]step{
		{"the move changes no machine", func(u user) { moveMixed(user{u.T, first.folder, first.namespace, first.kube}, u) }},
		{"both management clusters outlast reopening", func(u user) { reopenMoved(user{u.T, first.folder, first.namespace, first.kube}, u) }},
		{"it scales up and down", scaleMoved},
		{"deletion leaves nothing", deleteMoved},
	})
	first.wantCleanLog(simhivelocity.APIKey, simproxmox.PoolToken.Secret)
}

// processNames joins those of the sandbox's processes that run.
func (u user) processNames() string {
	u.Helper()
	var names []string
	for _, process := range u.status().Processes {
		if process.PID != 0 {
			names = append(names, process.Name)
		}
	}
	return " " + strings.Join(names, " ") + " "
}

// machineIdentities says of each Machine which instance and which Node it is.
func (u user) machineIdentities() map[string]string {
	u.Helper()
	identities, nodes := map[string]string{}, u.nodes(u.workload("mixed"))
	for _, infra := range u.machineObjects() {
		machine, claim := &clusterv1.Machine{}, infra.GetClaim()
		if !u.get(infra.GetName(), machine) {
			u.Fatalf("%s has no Machine of its name", infra.GetName())
		}
		identities[machine.Name] = fmt.Sprintln(machine.Spec.ProviderID, claim.ID, claim.Mark, claim.User, claim.Addresses, nodes[machine.Status.NodeRef.Name].UID)
	}
	return identities
}

func moveMixed(first, second user) {
	identities, reserved, secrets := first.machineIdentities(), first.reserved(), first.guardedSecrets()
	lives, writes := first.instanceLives(), first.inventory().Writes
	first.wantText(first.processNames(), " pod/default/mixed-pod-")

	first.sh("clusterctl move --to-kubeconfig %s", sandbox.ShellQuote(second.folder.Kubeconfig()))
	first.await("nothing to be left behind", func() bool { return first.sh("kubectl get cluster-api,secrets,pods -o name") == "" })
	// Ready alone could be left from before.
	second.awaitHeartbeats("mixed", len(identities), time.Now())
	second.awaitAtRest(movingMachines)
	second.await("the health check to find all machines well", func() bool {
		return second.sh("kubectl get machinehealthcheck moving -o jsonpath={.status.currentHealthy}") == fmt.Sprint(len(identities))
	})

	if moved := second.machineIdentities(); !maps.Equal(identities, moved) {
		second.Errorf("the machines were %v, and are %v", identities, moved)
	}
	if got := second.sh("kubectl get rebootremediationtemplate moving -o jsonpath={.spec.template.spec.strategy.retryLimit}"); got != "2" {
		second.Errorf("the template's retryLimit is %q", got)
	}
	if got := second.guardedSecrets(); !slices.Equal(got, secrets) {
		second.Errorf("the Secrets in use were %v, and are %v", secrets, got)
	}
	if len(reserved) == 0 || !slices.Equal(second.reserved(), reserved) || !slices.Equal(first.reserved(), reserved) {
		second.Errorf("%v were reserved: the source now has %v, and the target %v", reserved, first.reserved(), second.reserved())
	}
	second.wantText(second.processNames(), " second/pod/default/mixed-pod-")
	second.wantNoWritesSince(writes)
	second.wantUndisturbed(lives)

	// A hollow node that the old manager still ran would hide one that the new manager does not.
	first.sh("nodeyard sandbox fault stop-manager")
	second.awaitHeartbeats("mixed", len(identities), time.Now())
}

func reopenMoved(first, second user) {
	identities, names := second.machineIdentities(), first.processNames()
	first.sh("nodeyard sandbox second")
	first.wantText(names, " second/etcd ", " second/kube-apiserver ", " second/kube-controller-manager ", " second/cluster-api ", " second/nodeyard-manager ")

	first.sh("nodeyard sandbox down")
	first.await("all processes to end", func() bool { return first.processes() == 0 })
	stopped := time.Now()
	first.sh("nodeyard sandbox up")
	// The kubeconfig is the one from before.
	second.awaitHeartbeats("mixed", len(identities), stopped)
	second.awaitAtRest(movingMachines)
	if reopened := second.machineIdentities(); !maps.Equal(identities, reopened) {
		second.Errorf("the machines were %v, and are %v", identities, reopened)
	}
}

func scaleMoved(u user) {
	lives, writes := u.instanceLives(), u.inventory().Writes
	u.scaleMixed(2, "proxmox", "maas", "hivelocity", "kubemark")
	u.awaitAtRest(map[string]int{"proxmox": 3, "maas": 2, "hivelocity": 2, "kubemark": 3})
	u.wantUndisturbed(lives)
	u.wantWritesSince(writes)

	// The oldest are those that were moved.
	u.sh(`for group in proxmox maas hivelocity kubemark; do
		kubectl patch machinedeployment mixed-$group --type merge -p '{"spec":{"replicas":1,"deletion":{"order":"Oldest"}}}'
	done`)
	u.awaitAtRest(movingMachines)
	left := u.instanceLives()
	maps.DeleteFunc(lives, func(mark string, _ instanceLife) bool { return left[mark] == instanceLife{} })
	if len(left) != 4 || len(lives) != 1 {
		u.Errorf("want four instances, of which only the control plane's is old: got %v, and of those %v", left, lives)
	}
}

func deleteMoved(u user) {
	u.deleteAndWantNothingLeft("mixed")
	if left := u.inventory().Instances; len(left) > 0 {
		u.Errorf("%v are left", left)
	}
	u.await("the Pod's process to end", func() bool { return !strings.Contains(u.processNames(), "pod/") })
	u.wantCleanLog(simhivelocity.APIKey, simproxmox.PoolToken.Secret)
}

// The "real" back end here is `nodeyard simulate`.
func TestLongRealMachinesOfTheSecondManagementClusterAreNotDeserted(t *testing.T) {
	long(t)
	t.Parallel()
	endpoint := simulate(t, "maas", "MAAS_NON_ADMIN_API_KEY")["MAAS_ENDPOINT"]
	first := userOfNewSandbox(t, "open", "--allow-network")
	second := first.onSecond()
	second.apply(secret("real", endpoint, simmaas.AdminKey) + "---" + bareCluster("real", "", "credentialsRef: {name: real}", "image: kubernetes"))
	second.awaitCondition(&infrav1.MaasMachine{}, "real", infrav1.ReadyCondition, infrav1.ReadyReason)

	held := "MaasMachine default/real holds h00001 on " + endpoint + ", in the second management cluster"
	_, err := first.try("", "nodeyard sandbox down")
	first.wantRefusal("down", err, held)
	first.sh("nodeyard sandbox down --force")
	_, err = first.try("", "nodeyard sandbox up")
	first.wantRefusal("reopening it sealed", err, held)
	first.await("all processes to end", func() bool { return first.processes() == 0 })
}
