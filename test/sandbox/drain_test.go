package sandbox_test

import (
	"fmt"
	"strings"
	"testing"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/conditions"
)

// guardedPod has a PodDisruptionBudget that allows no eviction.
func guardedPod(name, node, tolerates string) string {
	return strings.NewReplacer("NAME", name, "NODE", node, "TOLERATES", tolerates).Replace(`---
apiVersion: v1
kind: Pod
metadata: {name: NAME, labels: {app: NAME}}
spec:
  nodeName: NODE
  tolerations: [{key: node.kubernetes.io/unreachable, operator: Exists, effect: NoExecute, TOLERATES}]
  containers: [{name: database, image: none.invalid/database}]
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: NAME}
spec: {minAvailable: 1, selector: {matchLabels: {app: NAME}}}
---
apiVersion: storage.k8s.io/v1
kind: VolumeAttachment
metadata: {name: NAME}
spec: {attacher: none.invalid, nodeName: NODE, source: {persistentVolumeName: NAME}}
`)
}

func TestLongADrainWaitsForTheLivingAndNotForTheDead(t *testing.T) {
	long(t)
	t.Parallel()
	u := userOfShared(t, "drain")
	manifest := u.draftOf(u.renderFlavor("proxmox", "drain", "CONTROL_PLANE_ENDPOINT_IP=198.18.64.9 WORKER_MACHINE_COUNT=3"))
	manifest.noticeSilenceSooner("drain-control-plane")
	manifest.set("MachineHealthCheck", "drain-md-0", "spec.checks.unhealthyNodeConditions", "[{type: Ready, status: Unknown, timeoutSeconds: 5}]")
	manifest.set("RebootRemediationTemplate", "drain-md-0", "spec.template.spec.strategy.retryLimit", "0")
	manifest.apply()
	u.awaitAvailable("drain", 4)
	workers, kubectl := u.members(clusterv1.MachineDeploymentNameLabel, "drain-md-0"), u.workload("drain")
	living, silent, dead := workers[0], workers[1], workers[2]

	// The usual toleration is cut short from five minutes.
	_, err := u.try(guardedPod("living", living.node(), "")+guardedPod("silent", silent.node(), "tolerationSeconds: 5")+guardedPod("dead", dead.node(), ""), kubectl+" apply -f -")
	u.must(err)
	u.sh(`%[1]s wait pods --all --for condition=Ready --timeout %[2]s
		for name in silent dead; do %[1]s patch volumeattachment $name --subresource status --type merge -p '{"status":{"attached":true}}'; done`, kubectl, patience)
	u.sh(`kubectl annotate -n $NS machine %[1]s cluster.x-k8s.io/skip-remediation=
		nodeyard sandbox fault hang %[1]s; nodeyard sandbox fault hang %[2]s
		kubectl delete -n $NS machine %[1]s %[3]s --wait=false`, silent.Name, dead.Name, living.Name)

	machine := &clusterv1.Machine{}
	u.await("Cluster API alone to delete the silent Machine", func() bool {
		found := u.get(silent.Name, machine)
		if _, skipped := machine.Annotations[clusterv1.ExcludeNodeDrainingAnnotation]; skipped {
			u.Fatal("the drain of a Machine that is only silent was skipped")
		}
		return !found
	})
	u.await("the dead Machine to go, whose Pod tolerates that for ever", func() bool { return !u.get(dead.Name, &clusterv1.Machine{}) })

	if machine = (&clusterv1.Machine{}); !u.get(living.Name, machine) {
		u.Fatal("the living Machine is gone")
	}
	u.wantText(fmt.Sprint(conditions.Get(machine, clusterv1.MachineDeletingCondition)), clusterv1.MachineDeletingDrainingNodeReason, "disruption budget")
	u.wantAllDrainedInFull()
	u.sh("%s delete poddisruptionbudget living", kubectl)
	u.await("the living Machine to go", func() bool { return !u.get(living.Name, &clusterv1.Machine{}) })
	u.awaitAvailable("drain", 4)
	u.deleteAll()
}
