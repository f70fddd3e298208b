package lifecycle_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/lifecycle"
	simmaas "github.com/nodeyard/nodeyard/internal/sandbox/sim/maas"
	pve "github.com/nodeyard/nodeyard/internal/sandbox/sim/proxmox"
	"github.com/nodeyard/nodeyard/test/support/world"
)

// quickMaas saves the CPU that polling a deployment costs.
func quickMaas(m *world.Maas) { m.Site.Delays = simmaas.Delays{} }

// wantOneAtATime fails the test at any write that finds two of the groups' machines on the move.
func wantOneAtATime(w *world.World) {
	w.Supervise(func(op world.Operation) world.Fault {
		var moving []string
		for _, object := range w.Objects() {
			switch object := object.(type) {
			case infrav1.Machine:
				if claim := object.Binding().Claim; claim != nil && claim.Move.UnderWay() {
					moving = append(moving, object.GetName())
				}
			case *clusterv1.Machine:
				if object.Annotations[infrav1.ReplacedForAnnotation] != "" {
					moving = append(moving, object.Name)
				}
			}
		}
		if len(moving) > 1 {
			w.T.Errorf("at %q, %v are under way at once", op.What, moving)
		}
		return world.Fault{}
	})
}

func TestProxmoxHostsAreEmptiedAndRestoredInTurnWithNoMachineLost(t *testing.T) {
	onProxmox(t, nil, func(w *world.World, p *world.Proxmox) {
		cluster := w.ReadyCluster()
		members, workers := newOwnerGroup(w, cluster, kubeadmControlPlane, "cp", 3), newOwnerGroup(w, cluster, machineSet, "md", 3)
		pinned := awaitJoined(w, ownedMachine(cluster, "pinned", "", "pve2"))
		wantOneAtATime(w)
		w.SetCacheLag(3 * time.Second)
		for _, host := range []string{"pve1", "pve2", "pve3"} {
			request := requestHost(w, host, infrav1.HostEvacuate, members, workers)
			request.await(infrav1.HostEmptyReason, "You may switch "+host+" off")
			want(w, "a VM on "+host, strings.Contains(hostsOf(p, append(append(members.machines(), workers.machines()...), pinned)), host), false)

			// It is restored while it is still booting.
			p.SetHostDown(host, true)
			request.await(infrav1.HostEmptyReason, "is down")
			time.AfterFunc(5*time.Minute, func() { p.SetHostDown(host, false) })
			request.restore()
			want(w, "the members' hosts", hostsOf(p, members.machines()), "pve1 pve2 pve3")
			want(w, "the host of the Machine that names one", p.VMOf(pinned).Host, "pve2")
		}
		w.Pass(2 * time.Minute)
		for _, m := range members.owned() {
			want(w, "the domain of "+m.Name, m.Spec.FailureDomain, p.VMOf(cluster.Machine(m.Name)).Host)
		}
		want(w, "the Machines", members.names()+" "+workers.names(), "cp-1 cp-2 cp-3 md-1 md-2 md-3")
		for _, m := range append(members.machines(), workers.machines()...) {
			want(w, "the starts of "+m.Key.Name, m.Starts(), 1)
		}
	})
}

func TestProxmoxAnEvacuationWithoutRoomForAllStartsNothing(t *testing.T) {
	onProxmox(t, nil, func(w *world.World, p *world.Proxmox) {
		cluster := w.ReadyCluster()
		workers := newOwnerGroup(w, cluster, machineSet, "md", 6, onHosts("pve1", "pve2"))
		p.CreateVM(pve.VMSpec{VMID: 100, Host: "pve1", Name: "theirs"})
		p.CreateVM(pve.VMSpec{VMID: 101, Host: "pve2", Name: "large", MemoryMiB: (256 - 5*4) << 10})
		w.Pass(2 * time.Minute)
		check := untouched(w)
		request := requestHost(w, "pve1", infrav1.HostEvacuate, workers)
		request.await(infrav1.HostNoRoomReason, "has nowhere to go", "needs 4096 MiB", "pve2 has 0 MiB left")
		w.Pass(5 * time.Minute)
		check()
		want(w, "a warning", w.HasEvent("NoRoom: "), true)

		p.DestroyVM(101)
		request.await(infrav1.HostOtherGuestsReason, "100 (theirs)")
		want(w, "Evacuated", world.Condition(request.get(), infrav1.EvacuatedCondition).Status, metav1.ConditionTrue)
		want(w, "the other guests", fmt.Sprint(request.get().Status.OtherGuests), "[100 (theirs)]")
		theirs, _ := p.VM(100)
		want(w, "their host", theirs.Host, "pve1")

		p.SetPower("100", false)
		request.await(infrav1.HostEmptyReason, "nothing can be cloned from its VM templates", "9000")
		p.SetHostDown("pve3", true)
		request.await(infrav1.HostNeededForQuorumReason, "bring back or restore pve3")
	})
}

func TestProxmoxAFailedMigrationBecomesAReplacementOnlyOnRequest(t *testing.T) {
	onProxmox(t, nil, func(w *world.World, p *world.Proxmox) {
		workers := newOwnerGroup(w, w.ReadyCluster(), machineSet, "md", 1)
		p.AddFault(pve.Fault{Task: pve.TaskMigrate, Times: -1, Exit: "migration aborted"})
		request := requestHost(w, "pve1", infrav1.HostEvacuate, workers)
		request.await(infrav1.HostBlockedReason, "md-1 cannot be moved", "migration aborted", "spec.replace: Always")
		w.Restart()
		w.Pass(15 * time.Minute)
		workers.reconcile()
		want(w, "migrations", w.CallsLike("migrate"), lifecycle.MaxMoveFailures)
		want(w, "the Machines", workers.names(), "md-1")

		request.edit(func(spec *infrav1.HostMaintenanceSpec) { spec.Replace = infrav1.ReplaceAlways })
		request.await(infrav1.HostEmptyReason)
		want(w, "the Machines", workers.names(), "md-2")
		want(w, "the fewest available", workers.fewest, 1)
	})
}

func TestProxmoxAnEvacuationWaitsOutAPauseAndABackup(t *testing.T) {
	onProxmox(t, nil, func(w *world.World, p *world.Proxmox) {
		cluster := w.ReadyCluster()
		workers := newOwnerGroup(w, cluster, machineSet, "md", 1)
		id := world.VMID(awaitJoined(w, workers.on("pve1")).ID())
		cluster.SetPaused(true)
		p.SetLock(id, "backup")
		check := untouched(w)
		request := requestHost(w, "pve1", infrav1.HostEvacuate, workers)
		request.await(infrav1.HostWaitingReason, "its Cluster is paused")
		cluster.SetPaused(false)
		request.await(infrav1.HostWaitingReason, "is locked (backup)")
		w.Pass(5 * time.Minute)
		check()
		p.SetLock(id, "")
		request.await(infrav1.HostEmptyReason)
		want(w, "the Machines", workers.names(), "md-1")
	})
}

func TestProxmoxAMigrationThatCutsAGuestOffIsTheLastOfItsCluster(t *testing.T) {
	onProxmox(t, withHosts(3), func(w *world.World, _ *world.Proxmox) {
		cluster := w.ReadyCluster()
		members, workers := newOwnerGroup(w, cluster, kubeadmControlPlane, "cp", 3), newOwnerGroup(w, cluster, machineSet, "md", 1)
		setDown := func(name, value string) {
			cluster.Machine(name).EditOwner(func(m *clusterv1.Machine) { metav1.SetMetaDataAnnotation(&m.ObjectMeta, "down", value) })
			members.reconcile()
			workers.reconcile()
		}
		setDown("cp-3", "yes")
		request := requestHost(w, "pve1", infrav1.HostEvacuate, members, workers)
		request.until("the worker's migration", func() bool { return w.HasEvent("Migrated: ") })
		request.await(infrav1.HostWaitingReason, "cp-1 waits", "the member cp-3 is not available")
		setDown("md-1", "yes")
		setDown("cp-3", "")
		request.await(infrav1.HostWaitingReason, "Machine md-1 is not available after its migration")
		w.Pass(3 * time.Minute)
		want(w, "migrations", w.CallsLike("migrate"), 1)
		setDown("md-1", "")
		request.await(infrav1.HostEmptyReason)
	})
}

func TestProxmoxAVMThatIsMovedBackIsNotMigratedAgain(t *testing.T) {
	onProxmox(t, withHosts(3), func(w *world.World, p *world.Proxmox) {
		machine := awaitJoined(w, ownedMachine(w.ReadyCluster(), "worker", "", "pve2"))
		request := requestHost(w, "pve2", infrav1.HostEvacuate)
		request.await(infrav1.HostEmptyReason)
		p.MigrateVM(world.VMID(machine.ID()), "pve2")
		request.await(infrav1.HostBlockedReason, "something has moved it back")
		want(w, "migrations", w.CallsLike("migrate"), 1)
	})
}

func TestProxmoxACordonFollowsTheURLsOfItsSiteOrSaysThatItHasLostThem(t *testing.T) {
	onProxmox(t, func(p *world.Proxmox) { p.Via = []string{"pve1", "pve2", "pve3"} }, func(w *world.World, p *world.Proxmox) {
		p.Via = []string{"pve1"}
		cluster := w.ReadyCluster()
		useURLsOf := func(hosts ...string) {
			p.Via = hosts
			w.SetSecret(cluster.Key, p.Credentials(""))
			w.Pass(3 * time.Minute)
		}
		request := requestHost(w, "pve1", infrav1.HostEvacuate)
		request.await(infrav1.HostEmptyReason, "first add another host's URL")
		useURLsOf("pve1", "pve2")
		useURLsOf("pve2")
		request.await(infrav1.HostEmptyReason)
		awaitFailureDomains(w, cluster, "pve2 pve3")
		useURLsOf("pve3")
		request.await(infrav1.HostNotFoundReason, "set spec.server to one of https://pve3")
		want(w, "Cordoned", world.Condition(request.get(), infrav1.CordonedCondition).Status, metav1.ConditionFalse)
	})
}

func TestProxmoxTwoEvacuationsTakeTurnsAndSendNothingToEachOther(t *testing.T) {
	onProxmox(t, withGPUs("pve1", "pve2", "pve3", "pve3", "pve3"), func(w *world.World, p *world.Proxmox) {
		cluster := w.ReadyCluster()
		plain := vmWith(func(s *vmSettings) { s.PCIDevices = nil })
		members, gpus := newOwnerGroup(w, cluster, kubeadmControlPlane, "cp", 3, plain), newOwnerGroup(w, cluster, machineSet, "gpu", 3)
		wantOneAtATime(w)
		w.SetCacheLag(5 * time.Second)
		first, second := requestHost(w, "pve1", infrav1.HostEvacuate, members, gpus), requestHost(w, "pve2", infrav1.HostEvacuate, members, gpus)
		twin := requestHostWith(w, "twin", infrav1.HostMaintenanceSpec{Host: "pve1", Mode: infrav1.HostEvacuate}, members, gpus)
		first.await(infrav1.HostEmptyReason)
		twin.await(infrav1.HostEmptyReason)
		second.await(infrav1.HostNeededForQuorumReason, "restore pve1")
		want(w, "the hosts", hostsOf(p, append(members.machines(), gpus.machines()...)), "pve3 pve3 pve3 pve3 pve3 pve3")
		want(w, "migrations", w.CallsLike("migrate"), 2)
		want(w, "the fewest available GPU workers", gpus.fewest, 3)

		first.restore()
		want(w, "the members while another request stands", hostsOf(p, members.machines()), "pve3 pve3 pve3")
		twin.restore()
		second.restore()
		want(w, "the members", hostsOf(p, members.machines()), "pve1 pve2 pve3")
	})
}

func TestProxmoxAMaintenanceThatIsDeletedInMidMoveLetsThatMoveEndAndStartsNoOther(t *testing.T) {
	onProxmox(t, nil, func(w *world.World, p *world.Proxmox) {
		cluster := w.ReadyCluster()
		members, workers := newOwnerGroup(w, cluster, kubeadmControlPlane, "cp", 3), newOwnerGroup(w, cluster, machineSet, "md", 3)
		worker := workers.on("pve2")
		p.Edit(func(site *pve.Site) { site.Delays.Migrate = 90 * time.Second })
		request := requestHost(w, "pve2", infrav1.HostEvacuate, members, workers)
		request.until("the migration", func() bool { return w.CallsLike("migrate") == 1 })
		request.restore()
		want(w, "the members", hostsOf(p, members.machines()), "pve1 pve2 pve3")
		want(w, "the worker", p.VMOf(worker).Host, "pve2")
		want(w, "migrations", w.CallsLike("migrate"), 2)
	})
}

func TestProxmoxAnEvacuationSurvivesACrashAtAnyOfItsWrites(t *testing.T) {
	t.Parallel()
	// run returns whether the host controller made so many writes.
	run := func(t *testing.T, nth int) (struck bool) {
		t.Helper()
		rig := world.NewProxmox(20)
		withHosts(3)(rig)
		withGPUs("pve1", "pve1", "pve2", "pve2")(rig)
		rig.Site.Host("pve1").MemoryMiB *= 2
		world.Run(t, rig, func(w *world.World) {
			cluster := w.ReadyCluster()
			member, gpu := newOwnerGroup(w, cluster, kubeadmControlPlane, "cp", 1), newOwnerGroup(w, cluster, machineSet, "gpu", 1, vmWith(func(s *vmSettings) {
				s.SchedulerHints.Placement = infrav1.ProxmoxPlacementMostFreeMemory
			}))
			plain := awaitJoined(w, ownedMachine(cluster, "plain", "", "pve1", vmWith(func(s *vmSettings) { s.PCIDevices = nil })))
			w.Supervise(func(op world.Operation) world.Fault {
				if op.Read || op.Actor.Controller != world.Hosts || op.IsStatus() {
					return world.Fault{}
				}
				if nth--; nth != 0 {
					return world.Fault{}
				}
				struck = true
				return world.Fault{LoseReply: true, Crash: true}
			})
			requestHost(w, "pve1", infrav1.HostEvacuate, member, gpu).await(infrav1.HostEmptyReason)
			member.awaitComplete()
			gpu.awaitComplete()
			want(w, "the Machines", member.names()+" "+gpu.names(), "cp-2 gpu-2")
			want(w, "the fewest available", member.fewest+gpu.fewest, 2)
			wantInstances(w, member.machines()[0].ID(), gpu.machines()[0].ID(), plain.ID())
		})
		return struck
	}
	nth := 1
	for !t.Failed() && run(t, nth) {
		nth++
	}
	if nth < 7 {
		t.Errorf("the run with a crash at write %d was the last", nth)
	}
}

func TestAServerIsReplacedSuccessorFirst(t *testing.T) {
	t.Parallel()
	for backend, kinds := range map[string]map[string]string{"maas": {machineSet: "md", kubeadmControlPlane: "cp"}, "hivelocity": {machineSet: "md"}} {
		for kind, name := range kinds {
			t.Run(backend+"/"+kind, func(t *testing.T) {
				rig := world.Rigs[backend](2)
				if maas, is := rig.(*world.Maas); is {
					quickMaas(maas)
				}
				world.Run(t, rig, func(w *world.World) {
					w.SetJoinTime(time.Minute)
					group := newOwnerGroup(w, w.ReadyCluster(), kind, name, 1)
					old := group.machines()[0].ID()
					spare := requestHost(w, otherID(w, old), infrav1.HostCordon).awaitCordon()
					request := requestHost(w, old, infrav1.HostEvacuate, group)
					request.await(infrav1.HostNoRoomReason, name+"-1 has nowhere to go")
					want(w, "the Machines without room", group.names(), name+"-1")

					group.drainsHang = true
					spare.restore()
					request.await(infrav1.HostEvacuatingReason, name+"-1 is being deleted")
					w.Pass(5 * time.Minute)
					wantInstances(w, w.Rig.IDs()...)
					group.drainsHang = false
					request.await(infrav1.HostEmptyReason)
					group.awaitComplete()
					want(w, "the fewest available", group.fewest, 1)
					wantInstances(w, otherID(w, old))
				})
			})
		}
	}
}

func TestAReplacementWhoseSuccessorFindsNoHostDestroysNothingAndCanBeTakenBack(t *testing.T) {
	t.Parallel()
	for kind, name := range map[string]string{machineSet: "md", kubeadmControlPlane: "cp"} {
		t.Run(kind, func(t *testing.T) {
			onMaas(t, 2, quickMaas, func(w *world.World, maas *world.Maas) {
				group := newOwnerGroup(w, w.ReadyCluster(), kind, name, 1)
				before, old := group.owned()[0], group.machines()[0]
				request := requestHost(w, old.ID(), infrav1.HostEvacuate)
				request.await(infrav1.HostEvacuatingReason, "is being replaced")
				maas.EditHost(otherID(w, old.ID()), func(h *simmaas.Host) { h.Locked = true })
				request.groups = []*ownerGroup{group}
				request.await(infrav1.HostEvacuatingReason, "Machine "+name+"-2 is not available")
				w.Pass(5 * time.Minute)

				w.StopManager()
				request.restore()
				w.Restart()
				group.awaitComplete()
				after := group.owned()[0]
				want(w, "the Machine", fmt.Sprint(after.Name, after.Labels, len(after.Annotations)), fmt.Sprint(before.Name, before.Labels, 0))
				want(w, "its template", old.Infra().GetAnnotations()[clusterv1.TemplateClonedFromNameAnnotation], name)
				wantInstances(w, old.ID())
			})
		})
	}
}

func TestAReplacementWhoseSuccessorIsBootingEndsAlsoWithoutItsMaintenance(t *testing.T) {
	onMaas(t, 2, quickMaas, func(w *world.World, _ *world.Maas) {
		group := newOwnerGroup(w, w.ReadyCluster(), machineSet, "md", 1)
		w.SetJoinTime(time.Minute)
		request := requestHost(w, group.machines()[0].ID(), infrav1.HostEvacuate, group)
		request.until("the successor's host", func() bool { return len(w.Instances()) == 2 })
		request.restore()
		w.Restart()
		group.awaitComplete()
		want(w, "the Machines", group.names(), "md-2")
		want(w, "the fewest available", group.fewest, 1)
	})
}

func TestWhatCannotBeReplacedSafelyStays(t *testing.T) {
	onMaas(t, 9, quickMaas, func(w *world.World, _ *world.Maas) {
		cluster := w.ReadyCluster()
		alone, single := cluster.NewMachine("alone").AwaitRunning(), newOwnerGroup(w, cluster, talosControlPlane, "cp", 1)
		workers := newOwnerGroup(w, cluster, machineSet, "md", 2)
		check := untouched(w)
		requestHost(w, alone.ID(), infrav1.HostEvacuate).await(infrav1.HostBlockedReason, "nothing would replace it")
		requestHost(w, single.machines()[0].ID(), infrav1.HostEvacuate, single).await(infrav1.HostBlockedReason, "etcd would lose its quorum", "scale the control plane to 3")

		first, second := workers.machines()[0], workers.machines()[1]
		request := requestHostWith(w, "worker", infrav1.HostMaintenanceSpec{Host: first.ID(), Mode: infrav1.HostEvacuate, Replace: infrav1.ReplaceNever}, workers)
		request.await(infrav1.HostBlockedReason, "spec.replace is Never")
		second.EditOwner(func(m *clusterv1.Machine) { metav1.SetMetaDataAnnotation(&m.ObjectMeta, "outdated", "yes") })
		workers.reconcile()
		request.edit(func(spec *infrav1.HostMaintenanceSpec) { spec.Replace = "" })
		request.await(infrav1.HostWaitingReason, "MachineSet md has a rollout to finish")
		w.Pass(5 * time.Minute)
		check()
		want(w, "the Machines", single.names()+" "+workers.names(), "cp-1 md-1 md-2")
	})
}

func TestTheRoomForASuccessorIsJudgedByItsTemplate(t *testing.T) {
	onMaas(t, 2, quickMaas, func(w *world.World, _ *world.Maas) {
		workers := newOwnerGroup(w, w.ReadyCluster(), machineSet, "md", 1)
		world.Edit(w, &clusterv1.MachineSet{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "md"}}, func(set *clusterv1.MachineSet) {
			set.Spec.Template.Spec.InfrastructureRef = clusterv1.ContractVersionedObjectReference{APIGroup: infrav1.GroupVersion.Group, Kind: "MaasMachineTemplate", Name: "pinned"}
		})
		id := workers.machines()[0].ID()
		request := requestHost(w, id, infrav1.HostEvacuate, workers)
		request.await(infrav1.HostNoRoomReason, "MaasMachineTemplate pinned, which does not exist")
		maasTemplate(w, "pinned", func(s *infrav1.MaasMachineSettings) { s.SystemID = id })
		request.await(infrav1.HostNoRoomReason, "no free host has system ID "+id)
		want(w, "the Machines", workers.names(), "md-1")
	})
}

func TestAMemberOfAnotherControlPlaneIsDeletedOnlyWhileAllOthersAreAvailable(t *testing.T) {
	onMaas(t, 5, quickMaas, func(w *world.World, _ *world.Maas) {
		members := newOwnerGroup(w, w.ReadyCluster(), talosControlPlane, "cp", 3)
		w.SetCacheLag(10 * time.Second)
		first, second := requestHost(w, members.machines()[0].ID(), infrav1.HostEvacuate, members), requestHost(w, members.machines()[1].ID(), infrav1.HostEvacuate, members)
		first.await(infrav1.HostEmptyReason)
		second.await(infrav1.HostEmptyReason)
		members.awaitComplete()
		want(w, "the Machines", members.names(), "cp-3 cp-4 cp-5")
		want(w, "the fewest available", members.fewest, 2)
	})
}

func TestHivelocityTheMachineThatIsTheEndpointIsNeverReplaced(t *testing.T) {
	onHivelocity(t, 3, func(w *world.World, _ *world.Hivelocity) {
		addControlPlaneTemplate(w, "test")
		members := newOwnerGroup(w, w.ReadyCluster(withoutEndpoint), kubeadmControlPlane, "cp", 1)
		requestHost(w, members.machines()[0].ID(), infrav1.HostEvacuate, members).await(infrav1.HostBlockedReason, "its address is the cluster's endpoint")
		want(w, "the Machines", members.names(), "cp-1")
	})
}

func TestProxmoxAManagerForOneNamespaceLeavesTheOthersMachinesAndSaysSo(t *testing.T) {
	onProxmox(t, nil, func(w *world.World, p *world.Proxmox) {
		own := awaitJoined(w, ownedMachine(w.ReadyCluster(), "own", "", "pve2"))
		foreign := awaitJoined(w, ownedMachine(w.NewCluster("other", "test").AwaitProvisioned(), "foreign", "", "pve2"))
		w.Options.Namespace = "default"
		w.Restart()
		request := requestHost(w, "pve2", infrav1.HostEvacuate)
		request.await(infrav1.HostBlockedReason, "other/foreign", "watches only the namespace default")
		want(w, "who is on the host", fmt.Sprint(p.VMOf(own).Host == "pve2", p.VMOf(foreign).Host == "pve2"), "false true")
	})
}

func TestProxmoxAnEvacuationGoesOnInAnotherManagementCluster(t *testing.T) {
	onProxmox(t, nil, func(w *world.World, p *world.Proxmox) {
		cluster := w.ReadyCluster()
		machines := []world.Machine{awaitJoined(w, ownedMachine(cluster, "first", "", "pve2")), awaitJoined(w, ownedMachine(cluster, "second", "", "pve2"))}
		p.Edit(func(site *pve.Site) { site.Delays.Migrate = 90 * time.Second })
		request := requestHost(w, "pve2", infrav1.HostEvacuate)
		request.until("the first migration", func() bool { return w.CallsLike("migrate") == 1 })
		cluster.SetPaused(true)
		w.Pass(time.Minute)
		w.RestoreFrom(w.Objects())
		w.Restart()
		w.Pass(10 * time.Minute)
		want(w, "migrations while paused", w.CallsLike("migrate"), 1)
		cluster.SetPaused(false)
		request.await(infrav1.HostEmptyReason)
		want(w, "migrations", w.CallsLike("migrate"), 2)
		want(w, "a VM on the host", slices.Contains(strings.Fields(hostsOf(p, machines)), "pve2"), false)
	})
}
