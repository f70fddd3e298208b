package sandbox_test

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/conditions"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/sandbox"
)

// addedMachine has a fixed name, as one that is kept in Git does.
const addedMachine = `
apiVersion: cluster.x-k8s.io/v1beta2
kind: Machine
metadata: {name: added}
spec:
  clusterName: mixed
  version: ${KUBERNETES_VERSION}
  bootstrap:
    configRef: {apiGroup: bootstrap.cluster.x-k8s.io, kind: KubeadmConfig, name: added}
  infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: ProxmoxMachine, name: added}
---
apiVersion: bootstrap.cluster.x-k8s.io/v1beta2
kind: KubeadmConfig
metadata: {name: added}
spec:
  joinConfiguration:
    nodeRegistration: {name: "{{ v1.local_hostname }}"}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: ProxmoxMachine
metadata: {name: added}
spec:
  templateID: 9000
  network:
    networkDevices: [{name: net0, bridge: vmbr0}]
`

// lostMachinesCheck would reboot whatever the lost machines had, if Nodeyard let it.
const lostMachinesCheck = `
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: RebootRemediationTemplate
metadata: {name: lost}
spec: {template: {spec: {strategy: {type: Reboot}}}}
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: MachineHealthCheck
metadata: {name: lost}
spec:
  clusterName: mixed
  selector: {matchLabels: {lost: "true"}}
  checks:
    unhealthyMachineConditions: [{type: InfrastructureReady, status: "False", timeoutSeconds: 1}]
  remediation:
    templateRef: {apiVersion: infrastructure.cluster.x-k8s.io/v1beta1, kind: RebootRemediationTemplate, name: lost}
`

// staleBackup is what happened to the mixed example between its backup and the loss of its management cluster.
type staleBackup struct {
	folder string
	// replaced are the workers that only the backup has, by back end.
	replaced map[string]anyMachine
	// unknown are the instances of their successors, which the backup lacks.
	unknown map[string]instanceLife
	// addedBinding is what a newer backup would hold of addedMachine.
	addedBinding infrav1.MachineBinding

	lives  map[string]instanceLife
	writes map[string]int
}

// The restore goes into a management cluster that has no reservations to go by.
func TestLongRestoringAnOlderBackupDestroysAndDoublesNothing(t *testing.T) {
	long(t)
	t.Parallel()
	first := userOfNewSandbox(t, "restore")
	first.applyRendered(first.mixedExample())
	second := first.onSecond()
	backup := outliveBackup(first)
	first.setPaused(true)
	first.sh("nodeyard sandbox fault stop-manager")

	second.live([]step{
		{"the conditions say what is lost", backup.restore},
		{"a machine that is applied again gets no second instance", backup.applyAddedAgain},
		{"the lost machines are replaced, and their successors left alone", backup.replaceLost},
		{"a newer claim brings a machine back", backup.restoreAddedClaim},
		{"deletion leaves only what the backup did not know", backup.delete},
	})
}

// realWorkers returns the one of each MachineDeployment of the mixed example but Kubemark's.
func (u user) realWorkers() map[string]anyMachine {
	u.Helper()
	workers := map[string]anyMachine{}
	for _, machine := range u.machines() {
		if machine.backend() != "kubemark" && strings.HasPrefix(machine.Metadata.Name, "mixed-"+machine.backend()) {
			workers[machine.backend()] = machine
		}
	}
	return workers
}

func outliveBackup(u user) *staleBackup {
	u.awaitAtRest(mixedMachines)
	b := &staleBackup{folder: sandbox.ShellQuote(u.TempDir()), replaced: u.realWorkers(), unknown: map[string]instanceLife{}}
	u.sh("clusterctl move --to-directory %s", b.folder)

	// The old ones go first, so that their hosts and their address are the first that are free.
	u.scaleMixed(0, "proxmox", "maas", "hivelocity")
	u.awaitAvailable("mixed", 2)
	u.scaleMixed(1, "proxmox", "maas", "hivelocity")
	u.await("the new VM to have its address", func() bool {
		claim := u.realWorkers()["proxmox"].Spec.Claim
		return claim != nil && len(claim.Addresses) > 0
	})
	u.apply(addedMachine)
	u.awaitAtRest(map[string]int{"proxmox": 3, "maas": 1, "hivelocity": 1, "kubemark": 1})

	b.lives, b.writes = u.instanceLives(), u.inventory().Writes
	for backend, successor := range u.realWorkers() {
		old, now := b.replaced[backend].Spec.Claim, successor.Spec.Claim
		if old.ID != now.ID && (backend != "proxmox" || !slices.Equal(old.Addresses, now.Addresses)) {
			u.Fatalf("%+v got neither the host nor the address of %+v", now, old)
		}
		b.unknown[now.Mark] = b.lives[now.Mark]
	}
	added := &infrav1.ProxmoxMachine{}
	u.get("added", added)
	b.addedBinding = *added.Binding()
	return b
}

func (b *staleBackup) restore(u user) {
	u.sh("clusterctl move --from-directory %s --to-kubeconfig \"$KUBECONFIG\"", b.folder)
	for _, lost := range []struct {
		backend      string
		machine      infrav1.Machine
		reason, says string
	}{
		{"maas", &infrav1.MaasMachine{}, infrav1.MachineLostReason, "was released or taken by someone else"},
		{"hivelocity", &infrav1.HivelocityMachine{}, infrav1.MachineLostReason, "was released or taken by someone else"},
		{"proxmox", &infrav1.ProxmoxMachine{}, infrav1.MachineNotFoundReason, "no longer exists"},
	} {
		old := b.replaced[lost.backend]
		message := u.awaitCondition(lost.machine, old.Metadata.Name, infrav1.ReadyCondition, lost.machine.KnownReason(lost.reason))
		u.wantText(message, old.Spec.Claim.ID+" "+lost.says, "delete the Machine")
	}
	u.await("the two other machines to be Ready", func() bool {
		return len(slices.DeleteFunc(u.machineObjects(), func(m infrav1.Machine) bool { return !conditions.IsTrue(m, infrav1.ReadyCondition) })) == 2
	})
	u.awaitHeartbeats("mixed", 6, time.Now())
	u.wantNoWritesSince(b.writes)
}

func (b *staleBackup) applyAddedAgain(u user) {
	u.apply(addedMachine)
	u.wantText(u.awaitCondition(&infrav1.ProxmoxMachine{}, "added", infrav1.ReadyCondition, infrav1.ClaimLostReason),
		"instance "+b.addedBinding.Claim.ID+" is marked with this machine's name", "restore spec.claim")
	u.wantNoWritesSince(b.writes)
}

func (b *staleBackup) replaceLost(u user) {
	for _, old := range b.replaced {
		u.sh("kubectl label machine %s lost=true", old.Metadata.Name)
	}
	u.apply(lostMachinesCheck)
	kubectl, successors := u.workload("mixed"), map[string]corev1.Node{}
	// On bare metal, Cluster API takes the successor's Node for the lost Machine's.
	for _, backend := range []string{"maas", "hivelocity"} {
		lost := member{}
		u.get(b.replaced[backend].Metadata.Name, &lost.Machine)
		u.wantText(u.awaitRemediating(lost, infrav1.NotReplaceableReason), "leaves that Node alone")
		u.get(lost.Name, &lost.Machine)
		successors[lost.node()] = u.nodes(kubectl)[lost.node()]
		u.sh("kubectl delete machine %s --wait=false", lost.Name)
	}
	u.await("the lost machines to go", func() bool { return u.sh("kubectl get machines -l lost -o name") == "" })
	for name, before := range successors {
		if after := u.nodes(kubectl)[name]; before.UID == "" || after.UID != before.UID || after.Spec.Unschedulable || len(after.Spec.Taints) > 0 {
			u.Errorf("the successor's Node %q was %+v, and is %+v", name, before.Spec, after.Spec)
		}
	}
	// Nothing in this management cluster now stands for the address that the lost VM's successor has.
	u.scaleMixed(2, "proxmox")
	u.await("four new machines", func() bool {
		var machines clusterv1.MachineList
		u.must(u.kube.List(u.Context(), &machines))
		return len(slices.DeleteFunc(machines.Items, func(m clusterv1.Machine) bool { return !conditions.IsTrue(&m, clusterv1.MachineAvailableCondition) })) == 6
	})
	u.wantUndisturbed(b.lives)
	if lives := u.instanceLives(); len(lives) != len(b.lives)+4 {
		u.Errorf("four machines were added to %v, and there are %v", b.lives, lives)
	}

	users := map[string]string{}
	for name, node := range u.nodes(u.workload("mixed")) {
		for _, address := range node.Status.Addresses {
			if other := users[address.Address]; other != "" && address.Type == corev1.NodeInternalIP {
				u.Errorf("%s and %s both have %s", name, other, address.Address)
			}
			users[address.Address] = name
		}
	}
}

func (b *staleBackup) restoreAddedClaim(u user) {
	u.await("the new VMs to lose their ISOs", func() bool {
		return !slices.ContainsFunc(u.proxmoxMachines(), func(m infrav1.ProxmoxMachine) bool { return m.Spec.Claim != nil && m.Spec.Claim.BootstrapMedium != "" })
	})
	writes := u.inventory().Writes
	patch, err := json.Marshal(map[string]infrav1.MachineBinding{"spec": b.addedBinding})
	u.must(err)
	u.sh("kubectl patch proxmoxmachine added --type merge -p %s", sandbox.ShellQuote(string(patch)))
	u.awaitAvailable("mixed", 7)
	u.wantNoWritesSince(writes)
	u.wantUndisturbed(b.lives)
}

func (b *staleBackup) delete(u user) {
	u.deleteAndWantNothingLeft("mixed")
	if left := u.instanceLives(); !maps.Equal(left, b.unknown) || len(u.inventory().Instances) != len(b.unknown) {
		u.Errorf("want only %v, got %v in %v", b.unknown, left, u.inventory().Instances)
	}
	u.wantCleanLog()
}
