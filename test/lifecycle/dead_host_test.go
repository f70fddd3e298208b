package lifecycle_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/controller/kinds"
	"github.com/nodeyard/nodeyard/internal/driver"
	"github.com/nodeyard/nodeyard/internal/manager"
	simmaas "github.com/nodeyard/nodeyard/internal/sandbox/sim/maas"
	pve "github.com/nodeyard/nodeyard/internal/sandbox/sim/proxmox"
	"github.com/nodeyard/nodeyard/internal/tools/maintenance"
	"github.com/nodeyard/nodeyard/test/support/world"
)

// reporting is a group whose Nodes report.
func reporting(w *world.World, cluster world.Cluster, kind, name string, replicas int, edits ...func(infrav1.Machine)) *ownerGroup {
	g := newOwnerGroup(w, cluster, kind, name, replicas, edits...)
	for _, m := range g.machines() {
		awaitJoined(w, m).SetNodeReady(true)
	}
	return g
}

// silence has Kubernetes notice that the Nodes of a host have stopped.
func silence(host string, groups ...*ownerGroup) {
	for _, g := range groups {
		for _, m := range g.machines() {
			if kinds.HostOf(m.Infra()) == host {
				m.SetNodeReady(false)
			}
		}
	}
}

func killHypervisor(p *world.Proxmox, host string, groups ...*ownerGroup) {
	p.SetHostDown(host, true)
	silence(host, groups...)
}

func (r hostRequest) awaitFullStrength() {
	r.w.T.Helper()
	r.until("the host to be empty", func() bool {
		return world.Condition(r.get(), infrav1.EvacuatedCondition).Status == metav1.ConditionTrue
	})
	for _, g := range r.groups {
		g.awaitComplete()
	}
}

// wantKept lets time pass, in which no Machine may be deleted and no machine abandoned.
func (r hostRequest) wantKept(d time.Duration) {
	r.w.T.Helper()
	r.w.Pass(d)
	for _, g := range r.groups {
		want(r.w, "the available Machines of "+g.name, g.available(), g.replicas)
		want(r.w, "the Machines that "+g.name+" has made", g.made, g.replicas)
		for _, m := range g.machines() {
			want(r.w, "the annotation of "+m.Key.Name, m.Infra().GetAnnotations()[infrav1.AbandonAnnotation], "")
		}
	}
}

func hostTool(w *world.World) *maintenance.Tool {
	return &maintenance.Tool{Kube: w.Kube, Manager: w.ManagerEnv(nil), Backends: []manager.Backend{w.Rig.Backend()}}
}

func prepareDeath(w *world.World, host string) *maintenance.Job {
	w.T.Helper()
	job, err := hostTool(w).Prepare(w.T.Context(), maintenance.Target{Host: host}, infrav1.HostDead, "")
	w.Must(err)
	return job
}

// declareDead does what the command does once it has its answer.
func declareDead(w *world.World, host string, groups ...*ownerGroup) hostRequest {
	w.T.Helper()
	job := prepareDeath(w, host)
	if job.Plan.Refusal != nil {
		w.T.Fatal(job.Plan.Refusal.Message)
	}
	w.Must(job.RequireManager(w.T.Context()))
	w.Must(job.Start(w.T.Context()))
	return hostRequest{w, job.Wanted.Name, groups}
}

func leftoversOf(w *world.World, host string, erase infrav1.MaasDiskErase) (*maintenance.Job, []maintenance.Leftover) {
	w.T.Helper()
	job, err := hostTool(w).PrepareRestore(w.T.Context(), maintenance.Target{Host: host})
	w.Must(err)
	left, err := job.Leftovers(w.T.Context(), erase, false)
	w.Must(err)
	return job, left
}

func TestADeadHypervisorsMachinesAreReplacedAndItsOldVMsStayOutUntilTheyAreReleased(t *testing.T) {
	onProxmox(t, withPoolToken, func(w *world.World, p *world.Proxmox) {
		cluster := w.ReadyCluster()
		members, workers := reporting(w, cluster, kubeadmControlPlane, "cp", 3), reporting(w, cluster, machineSet, "md", 3)
		old := []stranded{{vmid: world.VMID(members.on("pve2").ID())}, {vmid: world.VMID(workers.on("pve2").ID())}}
		addresses := len(w.HeldAddresses())
		killHypervisor(p, "pve2", members, workers)
		request := declareDead(w, "pve2", members, workers)
		w.Pass(time.Second)
		w.Restart()
		request.awaitFullStrength()
		want(w, "the Machines that were made", members.made+workers.made, 8)
		want(w, "the fewest available members", members.fewest, 2)

		_, left := leftoversOf(w, "pve2", "")
		want(w, "what is out of reach", len(slices.DeleteFunc(left, func(l maintenance.Leftover) bool { return l.Disks != "" || len(l.Addresses) != 1 })), 2)

		p.SetHostDown("pve2", false)
		for _, vm := range old {
			vm.awaitKeptOff(w, p)
		}
		request.await(infrav1.HostAliveReason, "nodeyard host restore pve2")
		w.Await("only the machines' Nodes", func() bool {
			var nodes corev1.NodeList
			return w.Workload.List(w.T.Context(), &nodes) == nil && len(nodes.Items) == 6
		})

		job, left := leftoversOf(w, "pve2", "")
		for _, l := range left {
			w.Must(l.Release(w.T.Context(), func(string) {}))
		}
		w.Must(job.Restore(w.T.Context()))
		request.until("the restore", func() bool { return request.get().Name == "" })
		want(w, "instances", len(w.Instances()), 6)
		want(w, "reservations", len(w.HeldAddresses()), addresses)
	})
}

func TestNothingIsReplacedUnlessTheHostIsProvenDownAndItsNodesAreSilent(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		befall       func(*world.World, *world.Proxmox, *ownerGroup)
		reason, says string
	}{
		"it is up": {func(_ *world.World, _ *world.Proxmox, g *ownerGroup) { silence("pve2", g) }, infrav1.HostAliveReason, "nodeyard host evacuate pve2"},
		"it is only cut off": {func(_ *world.World, p *world.Proxmox, g *ownerGroup) {
			p.SetHostIsolated("pve2", true)
			g.machines()[0].SetNodeReady(false)
		}, infrav1.HostUnprovenReason, "still reports"},
		"the site has no quorum": {func(_ *world.World, p *world.Proxmox, g *ownerGroup) {
			p.SetHostDown("pve3", true)
			killHypervisor(p, "pve2", g)
		}, infrav1.HostUnreadableReason, "no quorum"},
		"the back end is down": {func(w *world.World, p *world.Proxmox, g *ownerGroup) {
			killHypervisor(p, "pve2", g)
			w.CutOff(world.Server)
		}, infrav1.HostUnreadableReason, "cannot look for pve2"},
		"the cluster cannot be reached": {func(w *world.World, p *world.Proxmox, g *ownerGroup) {
			killHypervisor(p, "pve2", g)
			w.SetWorkloadDown(true)
		}, infrav1.HostWaitingReason, "cannot be reached"},
		"the cluster is paused": {func(_ *world.World, p *world.Proxmox, g *ownerGroup) {
			killHypervisor(p, "pve2", g)
			g.cluster.SetPaused(true)
		}, infrav1.HostWaitingReason, "paused"},
	} {
		t.Run(name, func(t *testing.T) {
			onProxmox(t, nil, func(w *world.World, p *world.Proxmox) {
				workers := reporting(w, w.ReadyCluster(), machineSet, "md", 2, onHosts("pve2"))
				c.befall(w, p, workers)
				request := requestHost(w, "pve2", infrav1.HostDead, workers)
				request.wantKept(5 * time.Minute)
				request.await(c.reason, c.says)
			})
		})
	}
}

func TestAStaleRequestDoesNotTurnARebootIntoALoss(t *testing.T) {
	onProxmox(t, nil, func(w *world.World, p *world.Proxmox) {
		workers := reporting(w, w.ReadyCluster(), machineSet, "md", 3)
		wantText(w, prepareDeath(w, "pve2").Plan.Refusal.Message, "pve2 is up")
		request := requestHost(w, "pve2", infrav1.HostDead, workers)
		request.await(infrav1.HostAliveReason)
		killHypervisor(p, "pve2", workers)
		wiped := request.get()
		wiped.Status = infrav1.HostMaintenanceStatus{}
		w.Must(w.Kube.Status().Update(w.T.Context(), wiped))
		w.Restart()
		request.wantKept(10 * time.Minute)
		request.await(infrav1.HostAliveReason, "mere reboot")

		want(w, "the object that the command renews", declareDead(w, "pve2", workers).name, request.name)
		request.awaitFullStrength()
		want(w, "the Machines that were made", workers.made, 4)
	})
}

func TestMembersLeaveADeadHostOneAtATimeAndNoMoreOnceItIsBack(t *testing.T) {
	onProxmox(t, nil, func(w *world.World, p *world.Proxmox) {
		members := reporting(w, w.ReadyCluster(), kubeadmControlPlane, "cp", 5)
		killHypervisor(p, "pve2", members)
		members.drainsHang = true
		request := declareDead(w, "pve2", members)
		w.Pass(5 * time.Minute)
		want(w, "available members", members.available(), 4)
		wantText(w, fmt.Sprint(request.get().Status.Machines), "one at a time")
		for _, m := range members.owned() {
			_, skips := m.Annotations[clusterv1.ExcludeWaitForNodeVolumeDetachAnnotation]
			want(w, "whether "+m.Name+" skips the wait for its volumes", skips, !m.DeletionTimestamp.IsZero())
		}

		p.SetHostDown("pve2", false)
		request.await(infrav1.HostAliveReason)
		members.drainsHang = false
		members.awaitComplete()
		w.Pass(5 * time.Minute)
		want(w, "the Machines that were made", members.made, 6)
		want(w, "the member that was spared runs", p.VMOf(members.on("pve2")).Running, true)
		vm, _ := p.VM(world.VMID(records(w)[0].Spec.Instance))
		want(w, "the other runs", vm.Running, false)
	})
}

func TestAClusterThatHasLostItsQuorumIsKeptAsItIsAndOthersAreSeenTo(t *testing.T) {
	onProxmox(t, nil, func(w *world.World, p *world.Proxmox) {
		cluster := w.ReadyCluster()
		member, worker := reporting(w, cluster, kubeadmControlPlane, "cp", 1, onHosts("pve2")), reporting(w, cluster, machineSet, "md", 1, onHosts("pve2"))
		others := reporting(w, w.NewCluster("default", "other").AwaitProvisioned(), machineSet, "others", 3)
		killHypervisor(p, "pve2", others)
		request := declareDead(w, "pve2", others)
		// The host may only be cut off.
		request.await(infrav1.HostUnprovenReason, "still reports")
		silence("pve2", member, worker)
		request.await(infrav1.HostQuorumLostReason, "Cluster test has lost etcd's quorum", "1 of its 1", "backup")
		others.awaitComplete()
		want(w, "the Machines that the other cluster has made", others.made, 4)
		hostRequest{w, request.name, []*ownerGroup{member, worker}}.wantKept(10 * time.Minute)
	})
}

func TestAVMThatHARestartsElsewhereStaysAndOneThatItCannotIsReplaced(t *testing.T) {
	onProxmox(t, func(p *world.Proxmox) { p.Site.Delays.Fence = 2 * time.Minute }, func(w *world.World, p *world.Proxmox) {
		cluster := w.ReadyCluster()
		shared := reporting(w, cluster, machineSet, "shared", 2, onHosts("pve2", "pve3"))
		local := reporting(w, cluster, machineSet, "local", 2, onHosts("pve2", "pve3"), vmWith(func(s *vmSettings) { s.Storage = pve.LocalDiskStorage }))
		saved := shared.on("pve2")
		p.SetHA(world.VMID(saved.ID()), true)
		p.SetHA(world.VMID(local.on("pve2").ID()), true)
		killHypervisor(p, "pve2", shared, local)
		request := declareDead(w, "pve2", shared, local)
		request.wantKept(4 * time.Minute)
		request.awaitFullStrength()
		want(w, "the Machines that were made", fmt.Sprint(shared.made, local.made), "2 3")
		want(w, "the VM runs", p.VMOf(saved).Running, true)
	})
}

func TestAMachineThatWasBeingSetUpOrDeletedOnADeadHostIsNotStuck(t *testing.T) {
	onProxmox(t, nil, func(w *world.World, p *world.Proxmox) {
		cluster := w.ReadyCluster()
		leaving := awaitJoined(w, cluster.NewMachine("leaving", onHosts("pve2")))
		workers := reporting(w, cluster, machineSet, "md", 1, onHosts("pve3"))
		workers.replicas, workers.edits = 2, []func(infrav1.Machine){onHosts("pve2", "pve3")}
		workers.reconcile()
		awaitTask(w, cluster.Machine("md-2"), "start")
		p.SetHostDown("pve2", true)
		leaving.Delete().AwaitReason(infrav1.DeletionBlockedReason)
		declareDead(w, "pve2", workers).awaitFullStrength()
		want(w, "the machines", workers.names(), "md-1 md-3")
		want(w, "records", len(records(w)), 2)
	})
}

func TestTheAddressesOfADeadHostsVMsAreFreedOnceTheHostIsRemoved(t *testing.T) {
	t.Parallel()
	for name, removedFirst := range map[string]bool{"before it is declared dead": true, "afterwards": false} {
		t.Run(name, func(t *testing.T) {
			onProxmox(t, nil, func(w *world.World, p *world.Proxmox) {
				workers := reporting(w, w.ReadyCluster(), machineSet, "md", 3)
				addresses := len(w.HeldAddresses())
				if killHypervisor(p, "pve2", workers); removedFirst {
					p.RemoveHost("pve2")
				}
				request := declareDead(w, "pve2", workers)
				request.awaitFullStrength()
				p.RemoveHost("pve2")
				w.Await("only the machines' addresses", func() bool { return len(w.HeldAddresses()) == addresses })
				job, left := leftoversOf(w, "pve2", "")
				want(w, "leftovers", len(left), 0)
				w.Must(job.Restore(w.T.Context()))
				request.until("the restore", func() bool { return request.get().Name == "" })
			})
		})
	}
}

func TestThePlanForADeadHostTellsOfTheTemplateThatWentWithIt(t *testing.T) {
	onProxmox(t, likeTheFlavor, func(w *world.World, p *world.Proxmox) {
		workers := reporting(w, w.ReadyCluster(), machineSet, "md", 3)
		killHypervisor(p, "pve1", workers)
		step := prepareDeath(w, "pve1").Plan.Steps[0]
		want(w, "no template, in "+step.Message, errors.Is(step.Unplaced, driver.ErrNoTemplate), true)
		addSecondTemplate(p, "rebuilt", "copy-of-9000")
		w.Pass(time.Minute)
		want(w, "the action", prepareDeath(w, "pve1").Plan.Steps[0].Action, infrav1.HostActionReplace)
		declareDead(w, "pve1", workers).awaitFullStrength()
		want(w, "the Machines that were made", workers.made, 4)
	})
}

func TestADeadMaasHostIsReplacedUnerasedAndPoweredOffIfItRejoins(t *testing.T) {
	onMaas(t, 2, nil, func(w *world.World, maas *world.Maas) {
		workers := reporting(w, w.ReadyCluster(), machineSet, "md", 1, erasing(infrav1.MaasDiskEraseQuick))
		machine := workers.machines()[0]
		id, name := machine.ID(), machine.Infra().SharedStatus().Instance.Hostname
		maas.SetDead(id, true)
		request := declareDead(w, name, workers)
		// A BMC can fail alone.
		request.wantKept(5 * time.Minute)
		request.await(infrav1.HostUnprovenReason, "still reports")
		silence(id, workers)
		request.awaitFullStrength()
		want(w, "releases", w.CallsLike("op=release"), 0)

		w.Pass(time.Minute)
		w.SetNodesJoin(false)
		maas.SetDead(id, false)
		w.Pass(10 * time.Minute)
		want(w, "it stays on while it is only being repaired", maas.Host(id).On, true)
		addNode(w, name, "")
		w.Await("the host to be off", func() bool { return !maas.Host(id).On })
		w.Await("its Node to go", func() bool { return w.Workload.Get(w.T.Context(), client.ObjectKey{Name: name}, &corev1.Node{}) != nil })

		job, err := hostTool(w).PrepareRestore(w.T.Context(), maintenance.Target{Host: name})
		w.Must(err)
		_, err = job.Leftovers(w.T.Context(), "", false)
		wantText(w, fmt.Sprint(err), "--disk-erase", "--keep-instances")
		job, left := leftoversOf(w, name, infrav1.MaasDiskEraseQuick)
		w.Must(errors.Join(left[0].Release(w.T.Context(), func(string) {}), job.Restore(w.T.Context())))
		want(w, "the host", maas.Host(id).Status, simmaas.Ready)
		want(w, "records", len(records(w)), 0)
	})
}

func TestAHivelocityDeviceIsGivenUpOnceItIsOffAndIsKeptOff(t *testing.T) {
	onHivelocity(t, 3, func(w *world.World, h *world.Hivelocity) {
		workers := reporting(w, w.ReadyCluster(), machineSet, "md", 1)
		id := workers.machines()[0].ID()
		silence(id, workers)
		wantText(w, prepareDeath(w, id).Plan.Refusal.Message, "is up", "power it off")
		h.SetPower(id, false)
		w.Pass(time.Minute)
		request := declareDead(w, id, workers)
		request.awaitFullStrength()
		want(w, "reloads", h.Reloads(id), 1)

		w.Pass(time.Minute)
		h.SetPower(id, true)
		w.Pass(10 * time.Minute)
		want(w, "the power", strings.ToUpper(string(h.Device(id).Power)), "OFF")
		job, left := leftoversOf(w, id, "")
		w.Must(errors.Join(left[0].Release(w.T.Context(), func(string) {}), job.Restore(w.T.Context())))
		wantInstances(w, workers.machines()[0].ID())
	})
}

func TestTheHostCommandsFindExactlyOneHostAndAManager(t *testing.T) {
	onProxmox(t, nil, func(w *world.World, _ *world.Proxmox) {
		reporting(w, w.ReadyCluster(), machineSet, "md", 1)
		prepare := func(target maintenance.Target) (*maintenance.Job, string) {
			job, err := hostTool(w).Prepare(w.T.Context(), target, infrav1.HostCordon, "")
			return job, fmt.Sprint(err)
		}
		_, refusal := prepare(maintenance.Target{Host: "pve22"})
		wantText(w, refusal, "no host pve22", "pve1, pve2, pve3")
		_, refusal = prepare(maintenance.Target{Host: "pve2", Backend: "proxmx"})
		wantText(w, refusal, "--backend", "proxmox")

		const second = "second.test"
		w.AddServer(second, w.Handler(world.Server))
		other := w.NewCluster("default", "other")
		w.SetSecret(other.Key, w.Rig.Credentials(second))
		other.AwaitProvisioned()
		_, refusal = prepare(maintenance.Target{Host: "pve2"})
		wantText(w, refusal, "2 sites", "--server", second)
		job, refusal := prepare(maintenance.Target{Host: "pve2", Server: "https://" + second + ":8006"})
		want(w, "the error", refusal, "<nil>")

		w.Must(job.RequireManager(w.T.Context()))
		want(w, "an event about the probe", w.HasEvent(infrav1.HostNotFoundReason), false)
		w.StopManager()
		wantText(w, fmt.Sprint(job.RequireManager(w.T.Context())), "no manager of proxmox has answered")
		left, err := kinds.All{}.Maintenances(w.T.Context(), w.Kube)
		w.Must(err)
		want(w, "HostMaintenances", len(left), 0)
	})
}
