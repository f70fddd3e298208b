package server_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/conditions"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/test/server"
	"github.com/nodeyard/nodeyard/test/support/world"
)

// evacuation empties hosts in turn, and restores each. Its HostMaintenances exist only in the test's own API server, so
// they move only the test's VMs.
type evacuation struct {
	name string
	// fault strikes the first migration.
	fault world.Fault
	// hosts is how many are emptied, at most.
	hosts int
}

var evacuations = []evacuation{
	{name: "evacuation", hosts: 3},
	{name: "evacuation with a lost reply and a crash", hosts: 1, fault: world.Fault{LoseReply: true, Crash: true}},
}

type evacuationTrial struct {
	*world.World
	server.ProxmoxView
	machines []world.Machine
}

func runEvacuations(t *testing.T, target paced, all []evacuation) {
	t.Helper()
	for _, e := range all {
		target.run(t, e.name, func(w *world.World) {
			view, _ := target.Target.(server.ProxmoxView)
			trial := &evacuationTrial{World: w, ProxmoxView: view}
			e.live(trial)
			trial.deleteMachines()
			if left := target.Held(); len(left) > 0 {
				w.T.Errorf("leaked: %v", left)
			}
		})
	}
}

func (e evacuation) live(v *evacuationTrial) {
	hosts, err := v.Hosts()
	if v.Must(err); len(hosts) < 2 {
		v.T.Skip("an evacuation needs a second host")
	}
	cluster, ready := newCluster(v.World)
	if hosts = hosts[:min(len(hosts), e.hosts)]; !ready || !v.addMachines(cluster, hosts) {
		return
	}
	starts := v.CallsLike("status/start")
	v.InjectOnce("POST qemu/migrate", e.fault)
	for i, host := range hosts {
		if !v.evacuate(host, v.machines[i]) {
			return
		}
	}
	if v.CallsLike("status/s") != starts {
		v.T.Error("a VM was stopped or started")
	}
	for _, event := range v.Events() {
		if strings.Contains(event, "igrat") {
			v.T.Log(event)
		}
	}
}

// addMachines starts one on each host, which is its failure domain. The first has the most to migrate: a data disk, UEFI's variables and a TPM.
func (v *evacuationTrial) addMachines(cluster world.Cluster, hosts []string) bool {
	for n, host := range hosts {
		v.machines = append(v.machines, cluster.NewMachineWith(newName(), func(m *clusterv1.Machine) { m.Spec.FailureDomain = host }, func(m infrav1.Machine) {
			machine, _ := m.(*infrav1.ProxmoxMachine)
			s := &machine.Spec.ProxmoxMachineSettings
			// The hosts' processors may differ.
			if s.CPUType, s.MemoryMiB = "x86-64-v2-AES", 512; n == 0 {
				s.Firmware, s.TPM = infrav1.ProxmoxFirmwareUEFI, new(true)
				s.Disks.AdditionalVolumes = []infrav1.ProxmoxDataDisk{{ProxmoxDisk: infrav1.ProxmoxDisk{Disk: "scsi1", SizeGB: 1}}}
			}
		}))
	}
	for _, m := range v.machines {
		if !v.await(m, func() bool { return m.Infra().SharedStatus().Phase == infrav1.MachineRunning }) {
			return false
		}
		// The guest was given nothing to join, so its Node is made here.
		v.Must(v.Workload.Create(v.T.Context(), &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: m.Infra().SharedStatus().Instance.Hostname}}))
		v.await(m, func() bool { return m.Infra().Binding().Claim.BootstrapMedium == "" })
	}
	return !v.T.Failed()
}

func (v *evacuationTrial) await(m world.Machine, holds func() bool) bool {
	return awaitUnlessStuck(v.World, func() infrav1.Object { return m.Infra() }, holds)
}

// evacuate moves the host's resident away, and the restore brings it back.
func (v *evacuationTrial) evacuate(host string, resident world.Machine) bool {
	maintenance := &infrav1.HostMaintenance{
		ObjectMeta: metav1.ObjectMeta{Name: strings.ToLower(host)},
		Spec:       infrav1.HostMaintenanceSpec{Backend: "proxmox", Host: host, Mode: infrav1.HostEvacuate, Replace: infrav1.ReplaceNever},
	}
	key := client.ObjectKeyFromObject(maintenance)
	v.Must(v.Kube.Create(v.T.Context(), maintenance))
	v.Await(host+" to be empty", func() bool {
		v.Must(v.Kube.Get(v.T.Context(), key, maintenance))
		for _, m := range v.machines {
			if !conditions.IsTrue(m.Infra(), infrav1.ReadyCondition) || len(m.Move().Failures) > 0 {
				v.T.Errorf("VM %s: %s %s", m.ID(), m.Ready().Message, m.Move().Message)
			}
		}
		verdict := world.Condition(maintenance, infrav1.EvacuatedCondition)
		if verdict.Reason == infrav1.HostNoRoomReason || verdict.Reason == infrav1.HostBlockedReason {
			v.T.Errorf("%s: %s", verdict.Reason, verdict.Message)
		}
		return v.T.Failed() || verdict.Status == metav1.ConditionTrue
	})
	v.wantRunning(resident, "evacuating "+host, func(on string) bool { return on != host })
	v.Must(v.Kube.Delete(v.T.Context(), maintenance))
	v.Await(host+" to be restored", func() bool { return apierrors.IsNotFound(v.Kube.Get(v.T.Context(), key, maintenance)) })
	v.wantRunning(resident, "restoring "+host, func(on string) bool { return on == host })
	return !v.T.Failed()
}

func (v *evacuationTrial) wantRunning(m world.Machine, after string, right func(host string) bool) {
	vm, err := v.VM(m.ID())
	v.Must(err)
	runs, err := v.Runs(vm.Host, m.ID())
	v.Must(err)
	disks, err := v.Disks(m.ID())
	v.Must(err)
	stray := slices.ContainsFunc(disks, func(d server.Disk) bool {
		return (d.Host != "" && d.Host != vm.Host) || !strings.Contains(fmt.Sprint(vm.Config), d.ID)
	})
	if !right(vm.Host) || !runs || vm.Config["lock"] != "" || stray {
		v.T.Errorf("after %s, VM %s is on %s (running: %t, lock: %q) with the disks %v", after, m.ID(), vm.Host, runs, vm.Config["lock"], disks)
	}
	v.Await("the claim, the status and the Node to follow", func() bool {
		return m.Infra().Binding().Claim.Host == vm.Host && m.Infra().SharedStatus().Instance.Host == vm.Host && m.Node().Labels[corev1.LabelTopologyZone] == vm.Host
	})
	v.T.Logf("after %s, VM %s runs on %s. Its disks there: %d", after, m.ID(), vm.Host, len(disks))
}

func (v *evacuationTrial) deleteMachines() {
	var ids []string
	for _, m := range v.machines {
		ids = append(ids, m.ID())
		m.Delete()
	}
	for i, m := range v.machines {
		if v.await(m, func() bool { return m.Infra() == nil }) && ids[i] != "" {
			if disks, err := v.Disks(ids[i]); len(disks) > 0 || err != nil {
				v.T.Errorf("VM %s has left the disks %v: %v", ids[i], disks, err)
			}
		}
	}
}
