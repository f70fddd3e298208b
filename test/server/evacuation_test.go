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
	if !ready || !v.addMachines(cluster, hosts[0]) {
		return
	}
	starts := v.CallsLike("status/start")
	v.InjectOnce("POST qemu/migrate", e.fault)
	for _, host := range hosts[:min(len(hosts), e.hosts)] {
		if !v.evacuate(host) {
			return
		}
	}
	if v.CallsLike("status/s") != starts {
		v.T.Error("a VM was stopped or started")
	}
}

// addMachines starts two on the host. The second has the most to migrate: a data disk, UEFI's variables and a TPM.
func (v *evacuationTrial) addMachines(cluster world.Cluster, host string) bool {
	for n := range 2 {
		v.machines = append(v.machines, cluster.NewMachineWith(newName(), func(m *clusterv1.Machine) { m.Spec.FailureDomain = host }, func(m infrav1.Machine) {
			machine, _ := m.(*infrav1.ProxmoxMachine)
			s := &machine.Spec.ProxmoxMachineSettings
			// The hosts' processors may differ.
			if s.CPUType, s.MemoryMiB = "x86-64-v2-AES", 512; n == 1 {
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

func (v *evacuationTrial) evacuate(host string) bool {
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
	for _, m := range v.machines {
		v.wantAwayFrom(m, host)
	}
	v.Must(v.Kube.Delete(v.T.Context(), maintenance))
	v.Await(host+" to be restored", func() bool { return apierrors.IsNotFound(v.Kube.Get(v.T.Context(), key, maintenance)) })
	return !v.T.Failed()
}

func (v *evacuationTrial) wantAwayFrom(m world.Machine, host string) {
	vm, err := v.VM(m.ID())
	v.Must(err)
	runs, err := v.Runs(vm.Host, m.ID())
	v.Must(err)
	disks, err := v.Disks(m.ID())
	v.Must(err)
	stray := slices.ContainsFunc(disks, func(d server.Disk) bool {
		return (d.Host != "" && d.Host != vm.Host) || !strings.Contains(fmt.Sprint(vm.Config), d.ID)
	})
	if vm.Host == host || !runs || vm.Config["lock"] != "" || stray {
		v.T.Errorf("%s is to be empty, and VM %s is on %s (running: %t, lock: %q) with the disks %v", host, m.ID(), vm.Host, runs, vm.Config["lock"], disks)
	}
	v.Await("the claim, the status and the Node to follow", func() bool {
		return m.Infra().Binding().Claim.Host == vm.Host && m.Infra().SharedStatus().Instance.Host == vm.Host && m.Node().Labels[corev1.LabelTopologyZone] == vm.Host
	})
	v.T.Logf("%s is empty. VM %s runs on %s, with the disks %v", host, m.ID(), vm.Host, disks)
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
