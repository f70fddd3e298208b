package sandbox_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/clientcmd"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/conditions"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
)

// member is a Machine with its infrastructure machine, as they were at one time.
type member struct {
	clusterv1.Machine
	infra anyMachine
}

func (m member) node() string { return m.Status.NodeRef.Name }

// members returns the Machines that have a label, and an infrastructure machine with a claim.
func (u user) members(label, value string) (members []member) {
	u.Helper()
	var list clusterv1.MachineList
	u.must(u.kube.List(u.Context(), &list, client.InNamespace(u.namespace), client.MatchingLabels{label: value}))
	for _, machine := range list.Items {
		if infra, found := u.infraOf(machine); found && infra.Spec.Claim != nil {
			members = append(members, member{machine, infra})
		}
	}
	return members
}

func (u user) infraOf(machine clusterv1.Machine) (infra anyMachine, found bool) {
	u.Helper()
	object := &unstructured.Unstructured{}
	object.SetGroupVersionKind(infrav1.GroupVersion.WithKind(machine.Spec.InfrastructureRef.Kind))
	err := u.kube.Get(u.Context(), client.ObjectKey{Namespace: u.namespace, Name: machine.Spec.InfrastructureRef.Name}, object)
	if u.must(client.IgnoreNotFound(err)); err != nil {
		return anyMachine{}, false
	}
	u.must(runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, &infra))
	infra.Metadata.Name = object.GetName()
	return infra, true
}

// soleMember waits until a MachineDeployment has just one Machine, which is Available.
func (u user) soleMember(deployment string) member {
	u.Helper()
	var members []member
	u.await("one Available Machine in "+deployment, func() bool {
		members = u.members(clusterv1.MachineDeploymentNameLabel, deployment)
		return len(members) == 1 && members[0].DeletionTimestamp.IsZero() && conditions.IsTrue(&members[0], clusterv1.MachineAvailableCondition)
	})
	return members[0]
}

// consoleOf returns the guest's own record, or kubemark's. That of a host goes on from tenant to tenant.
func (u user) consoleOf(m member) string {
	u.Helper()
	id := m.infra.Spec.Claim.ID
	file := filepath.Join(m.infra.backend(), id, "console.log")
	switch m.infra.backend() {
	case "proxmox":
		file = filepath.Join("proxmox", "vm-"+id, "console.log")
	case "kubemark":
		file = filepath.Join("pods", id, "kubemark.log")
	}
	text, err := os.ReadFile(filepath.Join(u.folder.Logs(), file))
	u.must(err)
	return string(text)
}

// bootsOf counts the times that the machine's instance has come on under its Node's name.
func (u user) bootsOf(m member) int {
	u.Helper()
	console := u.consoleOf(m)
	if m.infra.backend() == "kubemark" {
		return strings.Count(console, "--- kubemark starts")
	}
	return strings.Count(console, " "+m.node()+" is booting\n")
}

// rebootOf fails the test if the machine is gone.
func (u user) rebootOf(m member) infrav1.Reboot {
	u.Helper()
	infra, found := u.infraOf(m.Machine)
	if !found || infra.Spec.Claim == nil {
		u.Fatalf("%s is gone", m.Name)
	}
	if infra.Spec.Claim.Reboot == nil {
		return infrav1.Reboot{}
	}
	return *infra.Spec.Claim.Reboot
}

// wantRebootedAndKept waits for the end of a remediation. Boots is the count from before the fault.
func (u user) wantRebootedAndKept(m member, boots int) {
	u.Helper()
	now := &clusterv1.Machine{}
	u.await(m.Name+" to be rebooted, and healthy again", func() bool {
		if !u.get(m.Name, now) || !now.DeletionTimestamp.IsZero() {
			u.Fatalf("%s is being replaced: %+v", m.Name, now.Status.Conditions)
		}
		return u.rebootOf(m).Stage == infrav1.RebootDone && conditions.IsTrue(now, clusterv1.MachineHealthCheckSucceededCondition) &&
			conditions.IsTrue(now, clusterv1.MachineAvailableCondition)
	})
	u.await("the remediation of "+m.Name+" to leave no trace", func() bool {
		return u.get(m.Name, now) && !conditions.IsFalse(now, clusterv1.MachineExternallyRemediatedCondition) &&
			!u.get(m.Name, &infrav1.RebootRemediation{}) && !u.get(m.Name, &infrav1.HivelocityRemediation{})
	})
	infra, _ := u.infraOf(m.Machine)
	if before, after := m.infra.Spec, infra.Spec; now.UID != m.UID || after.ProviderID != before.ProviderID || after.Claim.ID != before.Claim.ID || after.Claim.Mark != before.Claim.Mark {
		u.Errorf("%s had %+v, and has %+v", m.Name, before.Claim, after.Claim)
	}
	if got := u.bootsOf(m) - boots; got != 1 {
		u.Errorf("%s booted %d times, want once", m.Name, got)
	}
}

// adminOf returns an admin's client of a workload cluster.
func (u user) adminOf(cluster string) *kubernetes.Clientset {
	u.Helper()
	return u.clientAs(cluster, "")
}

// clientAs has the cluster's admin act as another user, if one is named.
func (u user) clientAs(cluster, name string, groups ...string) *kubernetes.Clientset {
	u.Helper()
	config, err := clientcmd.RESTConfigFromKubeConfig([]byte(u.sh("nodeyard sandbox kubeconfig -n $NS %s", cluster)))
	u.must(err)
	config.QPS, config.Timeout, config.Impersonate.UserName, config.Impersonate.Groups = -1, time.Minute, name, groups
	clientset, err := kubernetes.NewForConfig(config)
	u.must(err)
	return clientset
}

// rebootCheck is a MachineHealthCheck of the Machines with a label, with its own remediation template.
func rebootCheck(cluster, name, label, version, kind, strategy string) string {
	return fmt.Sprintf(`---
apiVersion: infrastructure.cluster.x-k8s.io/%[4]s
kind: %[5]s
metadata: {name: %[2]s}
spec: {template: {spec: {strategy: {type: Reboot, %[6]s}}}}
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: MachineHealthCheck
metadata: {name: %[2]s}
spec:
  clusterName: %[1]s
  selector: {matchLabels: {%[3]s}}
  checks:
    unhealthyNodeConditions: [{type: Ready, status: Unknown, timeoutSeconds: 5}]
  remediation:
    templateRef: {apiVersion: infrastructure.cluster.x-k8s.io/%[4]s, kind: %[5]s, name: %[2]s}
`, cluster, name, label, version, kind, strategy)
}

// noticeSilenceSooner leaves a Node three heartbeats, in place of five.
func (d *draft) noticeSilenceSooner(controlPlane string) {
	d.user.Helper()
	d.set("KubeadmControlPlane", controlPlane, "spec.kubeadmConfigSpec.clusterConfiguration.controllerManager.extraArgs", "[{name: node-monitor-grace-period, value: 30s}]")
}

// awaitRemediating waits until a Machine's RebootRemediation has a reason, and returns its message.
func (u user) awaitRemediating(m member, reason string) string {
	u.Helper()
	request := &infrav1.RebootRemediation{}
	u.await("the remediation of "+m.Name+" to be "+reason, func() bool {
		return u.get(m.Name, request) && conditions.GetReason(request, infrav1.RemediatingCondition) == reason
	})
	return conditions.GetMessage(request, infrav1.RemediatingCondition)
}
