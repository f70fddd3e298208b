package lifecycle_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	pve "github.com/nodeyard/nodeyard/internal/sandbox/sim/proxmox"
	"github.com/nodeyard/nodeyard/internal/tools/orphans"
	"github.com/nodeyard/nodeyard/test/support/world"
)

// stranded is a VM that starts with its host, and whose machine was abandoned while that was down.
type stranded struct {
	vmid   int
	orphan string
	backup []client.Object
}

func strand(w *world.World, p *world.Proxmox, cluster world.Cluster) stranded {
	w.T.Helper()
	machine := awaitJoined(w, cluster.NewMachine("stranded", onHosts("pve3"), vmWith(func(s *vmSettings) { s.StartAtBoot = new(true) })))
	w.Pass(w.SettleTime())
	s := stranded{vmid: world.VMID(machine.ID()), backup: w.Objects()}
	p.SetHostDown("pve3", true)
	machineCondition(w, machine, infrav1.BackendAvailableCondition, infrav1.BackendUnreachableReason)
	w.Must(w.Workload.Delete(w.T.Context(), machine.Node()))
	s.orphan = abandon(w, machine)
	return s
}

func (s stranded) awaitKeptOff(w *world.World, p *world.Proxmox) {
	w.T.Helper()
	w.Await("the VM to be off, and not to start at boot", func() bool {
		vm, exists := p.VM(s.vmid)
		return exists && !vm.Running && vm.Config["onboot"] != "1"
	})
}

func records(w *world.World) []infrav1.NodeyardReservation {
	var all infrav1.NodeyardReservationList
	w.Must(w.Kube.List(w.T.Context(), &all))
	return slices.DeleteFunc(all.Items, func(r infrav1.NodeyardReservation) bool { return r.Spec.Abandoned == nil })
}

func TestProxmoxAnAbandonedVMIsKeptOffOnceItsHostIsBack(t *testing.T) {
	onEachProxmox(t, 2, func(w *world.World, p *world.Proxmox) {
		s := strand(w, p, w.ReadyCluster())
		w.Restart()
		calls := p.Calls()
		w.Pass(time.Hour)
		if perMinute := (p.Calls() - calls) / 60; perMinute > 10 {
			w.T.Errorf("%d calls a minute while the host is down", perMinute)
		}
		found := findOrphans(w)
		want(w, "orphans", strings.Join(found.of(orphans.Instance), " "), s.orphan)
		wantText(w, found.release(s.orphan), "pve3", "offline", "kubectl delete nodeyardreservation")

		returned := time.Now()
		p.SetHostDown("pve3", false)
		s.awaitKeptOff(w, p)
		want(w, "it ran for less than a minute", time.Since(returned) < time.Minute, true)
		w.Pass(time.Minute)
		want(w, "its Node is gone", apierrors.IsNotFound(w.Workload.Get(w.T.Context(), client.ObjectKey{Name: "stranded"}, &corev1.Node{})), true)
		want(w, "an event", w.HasEvent("KeptOff"), true)

		check, calls := untouched(w), p.Calls()
		w.Pass(time.Hour)
		check()
		if perPoll := (p.Calls() - calls) / w.RestPollsIn(time.Hour); perPoll > 3 {
			w.T.Errorf("%d calls for each poll at rest", perPoll)
		}
		p.SetPower(pve.HardwareID(s.vmid), true)
		s.awaitKeptOff(w, p)

		found = findOrphans(w)
		want(w, "orphans", strings.Join(found.of(orphans.Instance), " "), s.orphan)
		want(w, "failures", found.release(s.orphan), "")
		wantInstances(w)
		want(w, "records", len(records(w)), 0)
	})
}

func TestProxmoxAnAbandonedVMIsStoppedIfItStartedWhileNobodyCouldLook(t *testing.T) {
	onProxmox(t, nil, func(w *world.World, p *world.Proxmox) {
		machine := awaitJoined(w, w.ReadyCluster().NewMachine("worker", onHosts("pve3"), vmWith(func(s *vmSettings) { s.StartAtBoot = new(true) })))
		s, restore := stranded{vmid: world.VMID(machine.ID())}, w.CutOff(world.Server)
		p.SetHostDown("pve3", true)
		w.Pass(time.Minute)
		abandon(w, machine)
		w.Pass(time.Hour)
		p.SetHostDown("pve3", false)
		w.Pass(time.Hour)
		restore()
		s.awaitKeptOff(w, p)
	})
}

func TestProxmoxAVMThatWasAbandonedRunningIsLeftAsItIs(t *testing.T) {
	onProxmox(t, nil, func(w *world.World, _ *world.Proxmox) {
		cluster := w.ReadyCluster()
		seen, unseen := awaitJoined(w, cluster.NewMachine("seen")), awaitJoined(w, cluster.NewMachine("unseen"))
		w.Pass(w.SettleTime())
		check := untouched(w)
		abandon(w, seen)
		w.Pass(time.Minute)
		restore := w.CutOff(world.Server)
		abandon(w, unseen)
		w.Pass(time.Hour)
		restore()
		w.Await("the records to go", func() bool { return len(records(w)) == 0 })
		check()
	})
}

func TestProxmoxAClusterThatWasAbandonedWholeRunsOn(t *testing.T) {
	onProxmox(t, nil, func(w *world.World, p *world.Proxmox) {
		cluster := w.ReadyCluster()
		machine := awaitJoined(w, cluster.NewMachine("cp"))
		id, restore := world.VMID(machine.ID()), w.CutOff(world.Server)
		w.Pass(time.Minute)
		check := untouched(w)
		abandon(w, machine)
		w.Must(w.Kube.Delete(w.T.Context(), &clusterv1.Cluster{ObjectMeta: metav1.ObjectMeta{Namespace: cluster.Key.Namespace, Name: cluster.Key.Name}}))
		w.Pass(time.Hour)
		p.SetPower(pve.HardwareID(id), false)
		p.SetPower(pve.HardwareID(id), true)
		restore()
		w.Pass(time.Hour)
		check()
		want(w, "records", len(records(w)), 0)
	})
}

func TestProxmoxAnAbandonedVMIsLetGo(t *testing.T) {
	for name, deed := range map[string]func(*world.World, *world.Proxmox, world.Cluster, stranded){
		"when its record is deleted":  func(w *world.World, _ *world.Proxmox, _ world.Cluster, _ stranded) { w.DeleteReservations() },
		"while its cluster is paused": func(_ *world.World, _ *world.Proxmox, c world.Cluster, _ stranded) { c.SetPaused(true) },
		"when a stranger has its VMID": func(_ *world.World, p *world.Proxmox, _ world.Cluster, s stranded) {
			p.CreateVM(pve.VMSpec{VMID: s.vmid})
		},
		"when a backup brings its machine back": func(w *world.World, _ *world.Proxmox, _ world.Cluster, s stranded) {
			w.RestoreFrom(append(s.backup, &records(w)[0]))
			w.Restart()
		},
	} {
		t.Run(name, func(t *testing.T) {
			onProxmox(t, nil, func(w *world.World, p *world.Proxmox) {
				cluster := w.ReadyCluster()
				s := strand(w, p, cluster)
				w.Pass(time.Minute)
				check := untouched(w)
				deed(w, p, cluster, s)
				p.SetHostDown("pve3", false)
				w.Pass(time.Hour)
				check()
				vm, _ := p.VM(s.vmid)
				want(w, "it runs", vm.Running, true)
			})
		})
	}
}

func TestProxmoxOneEventNamesAllThatAnAbandonedMachineLeaves(t *testing.T) {
	onProxmox(t, nil, func(w *world.World, _ *world.Proxmox) {
		w.SetNodesJoin(false)
		machine := w.ReadyCluster(func(c infrav1.Cluster) {
			c.(*infrav1.ProxmoxCluster).Spec.IPv6Config = &infrav1.AddressRange{Addresses: []string{"2001:db8:64::10-2001:db8:64::20"}, Prefix: 64}
		}).NewMachine("worker").AwaitRunning()
		claim := machine.Infra().Binding().Claim
		abandon(w, machine)
		events := slices.DeleteFunc(w.Events(), func(event string) bool { return !strings.HasPrefix(event, "Abandoned: ") })
		want(w, "events", len(events), 1)
		wantText(w, events[0], claim.ID, claim.Mark, claim.Addresses[0].Address, claim.Addresses[1].Address, claim.BootstrapMedium, "nodeyard orphans")
	})
}
