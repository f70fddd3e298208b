package sandbox_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/conditions"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/sandbox"
	simproxmox "github.com/nodeyard/nodeyard/internal/sandbox/sim/proxmox"
)

func hostMaintenance(name, spec string) string {
	return fmt.Sprintf("---\napiVersion: %s\nkind: HostMaintenance\nmetadata: {name: %s}\nspec: {%s}\n", infrav1.GroupVersion, name, spec)
}

// awaitHost waits until a HostMaintenance's SafeToPowerOff has a reason, and a message with the text.
func (u user) awaitHost(name, reason, text string) {
	u.Helper()
	m := &infrav1.HostMaintenance{}
	defer func() {
		if u.Failed() {
			u.Logf("the HostMaintenance has %+v", m.Status)
		}
	}()
	u.await(fmt.Sprintf("HostMaintenance %s to be %s with %q", name, reason, text), func() bool {
		return u.kube.Get(u.Context(), client.ObjectKey{Name: name}, m) == nil && conditions.GetReason(m, infrav1.SafeToPowerOffCondition) == reason &&
			strings.Contains(conditions.GetMessage(m, infrav1.SafeToPowerOffCondition), text)
	})
}

// heldInstances has each machine's provider ID.
func (u user) heldInstances() map[string]string {
	u.Helper()
	held := map[string]string{}
	for _, machine := range u.machineObjects() {
		held[machine.GetName()] = machine.Binding().ProviderID
	}
	return held
}

// vmHosts asks Proxmox's simulator, and not the manager, where the machines with a label are.
func (u user) vmHosts(label string) (hosts []string) {
	u.Helper()
	stored, err := os.ReadFile(filepath.Join(string(u.folder), "simulators", "proxmox.json"))
	u.must(err)
	var site simproxmox.Site
	u.must(json.Unmarshal(stored, &site))
	for _, machine := range u.proxmoxMachines(client.HasLabels{label}) {
		hosts = append(hosts, site.VMs[int(machine.Spec.VirtualMachineID)].Host)
	}
	slices.Sort(hosts)
	return hosts
}

func TestLongThreeHypervisorsAreEmptiedAndRestoredInTurnWithNoNodeLost(t *testing.T) {
	long(t)
	t.Parallel()
	u := userOfNewSandbox(t, "evacuation")
	u.applyRendered(u.renderFlavor("proxmox", "mine", "CONTROL_PLANE_MACHINE_COUNT=3 WORKER_MACHINE_COUNT=6"))
	u.awaitAvailable("mine", 9)
	u.awaitClaimsAtRest()
	kubectl := u.workload("mine")
	// A Node that was registered again has another UID, and one that was ever not Ready has a later transition.
	nodes := func() string {
		return u.sh(`%s get nodes -o jsonpath='{range .items[*]}{.metadata.name} {.metadata.uid} {.status.conditions[?(@.type=="Ready")].status} {.status.conditions[?(@.type=="Ready")].lastTransitionTime}{"\n"}{end}'`, kubectl)
	}
	before, identities, judge := nodes(), u.heldInstances(), u.watchEndpoint("mine", kubeVIPGap)

	for _, host := range []string{"pve1", "pve2", "pve3"} {
		u.Log("\n" + u.sh("nodeyard host evacuate %s --yes --timeout %s 2>&1", host, patience))
		u.awaitHost(host, infrav1.HostEmptyReason, "You may switch "+host+" off")
		u.Log("\n" + u.sh("kubectl get hostmaintenances"))
		if hosts := u.vmHosts(clusterv1.ClusterNameLabel); slices.Contains(hosts, host) || len(hosts) != 9 {
			t.Fatalf("after the evacuation of %s, the VMs are on %v", host, hosts)
		}
		u.sh("nodeyard sandbox fault host-down %s", host)
		u.awaitHost(host, infrav1.HostEmptyReason, "is down")
		u.awaitHeartbeats("mine", 9, time.Now())
		u.sh("nodeyard sandbox fault host-up %s", host)

		u.Log("\n" + u.sh("nodeyard host restore %s --yes --timeout %s 2>&1", host, patience))
		if hosts := strings.Join(u.vmHosts(clusterv1.MachineControlPlaneLabel), " "); hosts != "pve1 pve2 pve3" {
			t.Fatalf("after %s was restored, the members are on %s", host, hosts)
		}
	}
	judge()
	if after := nodes(); after != before || strings.Count(after, " True ") != 9 {
		t.Errorf("the Nodes were\n%s\nand are\n%s", before, after)
	}
	if after := u.heldInstances(); !maps.Equal(identities, after) {
		t.Errorf("the machines went from %v to %v", identities, after)
	}
	u.await("each member's Machine to name its host", func() bool {
		return !slices.ContainsFunc(u.members(clusterv1.MachineControlPlaneLabel, ""), func(m member) bool { return m.Spec.FailureDomain != m.infra.Spec.Claim.Host })
	})
	u.deleteAll()
	u.wantCleanLog(simproxmox.AdminToken.Secret)
}

func TestLongWhatCannotMigrateIsReplacedSuccessorFirstAndWithinItsDisruptionBudget(t *testing.T) {
	long(t)
	t.Parallel()
	u := userOfNewSandbox(t, "replacement", "--maas-hosts", "3")
	const vm, spec = "ProxmoxMachineTemplate", "spec.template.spec."
	d := u.draftOf(u.renderFlavor("proxmox-maas", "lab", ""))
	d.set(vm, "lab-control-plane", spec+"pciDevices", "[{mapping: gpu}]")
	d.duplicate("MachineDeployment", "lab-md-0", "lab-gpu")
	d.duplicate(vm, "lab-control-plane", "lab-gpu")
	d.set("MachineDeployment", "lab-gpu", spec+"infrastructureRef.kind", vm)
	d.set("MachineDeployment", "lab-gpu", spec+"infrastructureRef.name", "lab-gpu")
	// Only pve2 and pve3 have GPUs, two each.
	u.apply(hostMaintenance("pve1", "backend: proxmox, host: pve1, mode: Cordon") + hostMaintenance("pve3", "backend: proxmox, host: pve3, mode: Cordon"))
	d.apply()
	u.awaitAvailable("lab", 3)
	kubectl := u.workload("lab")

	// replaced runs while a Pod that may not be evicted holds up the group's only Machine.
	replaced := func(u user, group, maintenance string, begin func(old member)) {
		old := u.members(clusterv1.MachineDeploymentNameLabel, group)[0]
		_, err := u.try(guardedPod(group, old.node(), ""), kubectl+" apply -f -")
		u.must(err)
		u.sh("%s wait pod %s --for condition=Ready --timeout %s", kubectl, group, patience)
		begin(old)
		u.awaitHost(maintenance, infrav1.HostEvacuatingReason, "disruption budget")
		u.Log("\n" + u.sh("kubectl get hostmaintenance %s -o wide", maintenance))
		both := u.members(clusterv1.MachineDeploymentNameLabel, group)
		if len(both) != 2 || !slices.ContainsFunc(both, func(m member) bool {
			return m.Name != old.Name && conditions.IsTrue(&m.Machine, clusterv1.MachineAvailableCondition)
		}) {
			u.Errorf("the drain of %s began before its successor was available", old.Name)
		}
		if held := u.held(old.infra.Spec.Claim.Mark); len(held) == 0 {
			u.Errorf("%s lost its instance during its drain", old.Name)
		}
		u.sh("%s delete poddisruptionbudget %s", kubectl, group)
		u.sh("kubectl wait hostmaintenance %s --for condition=Evacuated --timeout %s", maintenance, patience)
		u.awaitAvailable("lab", 3)
	}
	u.live([]step{
		{"without room, nothing starts", func(u user) {
			before := u.heldInstances()
			u.apply(hostMaintenance("pve2", "backend: proxmox, host: pve2, mode: Evacuate"))
			u.awaitHost("pve2", infrav1.HostNoRoomReason, "closed for maintenance")
			if after := u.heldInstances(); !maps.Equal(before, after) {
				u.Errorf("the machines went from %v to %v", before, after)
			}
		}},
		{"the only member and a GPU worker go to another host", func(u user) {
			replaced(u, "lab-gpu", "pve2", func(member) { u.sh("kubectl delete hostmaintenance pve3") })
			if hosts := strings.Join(u.vmHosts(clusterv1.ClusterNameLabel), " "); hosts != "pve3 pve3" {
				u.Errorf("the VMs are on %s", hosts)
			}
		}},
		{"a MAAS worker gets another host", func(u user) {
			replaced(u, "lab-md-0", "metal", func(old member) {
				u.apply(hostMaintenance("metal", "backend: maas, mode: Evacuate, host: "+old.infra.Spec.Claim.ID))
			})
		}},
		{"a move copies the requests", func(u user) {
			second := u.onSecond()
			u.sh("clusterctl move --to-kubeconfig %s", sandbox.ShellQuote(second.folder.Kubeconfig()))
			second.sh("kubectl wait hostmaintenance pve2 --for condition=Evacuated --timeout %s", patience)
			second.await("the failure domain pve3", func() bool {
				return second.sh("kubectl get proxmoxcluster lab -o jsonpath='{.status.failureDomains[*].name}'") == "pve3"
			})
			u.sh("kubectl delete hostmaintenances --all --timeout %s", patience)
			second.sh("kubectl delete hostmaintenances --all --timeout %s", patience)
		}},
	})
	u.wantCleanLog(simproxmox.AdminToken.Secret)
}

func TestLongAManagerThatStartedWithoutTheCRDOfMaintenancesServesThemOnceItIsThere(t *testing.T) {
	long(t)
	t.Parallel()
	u := userOfNewSandbox(t, "late maintenance")
	u.sh(`nodeyard sandbox fault stop-manager
		kubectl delete crd hostmaintenances.infrastructure.cluster.x-k8s.io
		nodeyard sandbox fault start-manager`)
	u.apply(bareCluster("early", "", "", "image: kubernetes"))
	machine := &infrav1.MaasMachine{}
	u.awaitCondition(machine, "early", infrav1.ReadyCondition, infrav1.ReadyReason)

	u.sh(`kubectl create -f ../../config/crd/*_hostmaintenances.yaml
		kubectl wait --for condition=Established crd hostmaintenances.infrastructure.cluster.x-k8s.io`)
	u.apply(hostMaintenance("metal", "backend: maas, mode: Evacuate, host: "+machine.Status.Instance.Hostname))
	u.awaitHost("metal", infrav1.HostBlockedReason, "nothing would replace it")
}

func TestOnlyAClusterAdministratorWritesHostMaintenancesAndTheirHostIsFixed(t *testing.T) {
	t.Parallel()
	u := userOfShared(t, "maintenance-api")
	// It is paused, so that no other test's doctor tells of it.
	manifest := hostMaintenance("no-such-host, annotations: {"+clusterv1.PausedAnnotation+": ''}", "backend: proxmox, host: no-such-host, mode: Cordon")
	u.sh("kubectl create rolebinding -n $NS tenant --clusterrole cluster-admin --user tenant")
	for _, refused := range []struct{ input, command, why string }{
		{manifest, "kubectl create -f - --as tenant", "forbidden"},
		{strings.Replace(manifest, "proxmox", "kubemark", 1), "kubectl create -f -", `supported values: "proxmox"`},
		{strings.Replace(manifest, "Cordon", "cordon", 1), "kubectl create -f -", `supported values: "Cordon"`},
		{manifest, `kubectl create -f - && trap 'kubectl delete hostmaintenance no-such-host' EXIT
			kubectl patch hostmaintenance no-such-host --type merge -p '{"spec":{"host":"no-other-host"}}'`, "host is immutable"},
	} {
		if _, err := u.try(refused.input, refused.command); err == nil || !strings.Contains(err.Error(), refused.why) {
			t.Errorf("%s gave %v, want %q", refused.command, err, refused.why)
		}
	}
}
