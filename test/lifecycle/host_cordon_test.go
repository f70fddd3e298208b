package lifecycle_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/conditions"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/controller/kinds"
	"github.com/nodeyard/nodeyard/internal/sandbox/sim"
	simmaas "github.com/nodeyard/nodeyard/internal/sandbox/sim/maas"
	pve "github.com/nodeyard/nodeyard/internal/sandbox/sim/proxmox"
	"github.com/nodeyard/nodeyard/test/support/world"
)

func rentsWholeServers(r world.Rig) bool {
	return r.Backend().Name == "maas" || r.Backend().Name == "hivelocity"
}

func TestACordonedServerGetsNoMachineUntilItIsRestored(t *testing.T) {
	onEachBackend(t, 2, func(w *world.World) {
		cluster, id := w.ReadyCluster(), w.Rig.IDs()[0]
		request := requestHost(w, id, infrav1.HostCordon)
		request.await(infrav1.HostEmptyReason, "You may switch")
		want(w, "the first machine's server", cluster.NewMachine("first").AwaitRunning().ID(), w.Rig.IDs()[1])
		second := cluster.NewMachine("second")
		wantText(w, second.AwaitReason(infrav1.NoCapacityReason), "closed for maintenance ("+id+")")
		request.restore()
		want(w, "the second machine's server", second.AwaitRunning().ID(), id)
	}, rentsWholeServers)
}

func TestAMachineThatHasPickedAHostDoesNotTakeItOnceItIsClosed(t *testing.T) {
	onEachBackend(t, 3, func(w *world.World) {
		cluster := w.ReadyCluster()
		struck := w.InjectAt(2, func(write world.Write) bool {
			return strings.HasSuffix(write.What, "Machine worker") && !write.IsStatus()
		}, world.Fault{LoseReply: true, Before: w.StopManager})
		machine := cluster.NewMachine("worker")
		w.Await("the claim", struck)
		w.StopManager()
		picked := kinds.HostOf(machine.Infra())
		want(w, "a claim that is not taken", picked != "" && !machine.Infra().Binding().Claim.Taken, true)
		requestHostWith(w, "closed", infrav1.HostMaintenanceSpec{Host: picked, Mode: infrav1.HostCordon, Server: machine.Infra().GetClaim().Server})
		w.Pass(time.Second)
		w.Restart()
		want(w, "the machine is on the closed host", kinds.HostOf(machine.AwaitRunning().Infra()) == picked, false)
		want(w, "attempts used", attemptsUsed(machine), 0)
		wantInstances(w, machine.ID())
	}, hasAClusterKind, crdsAreShipped)
}

func TestProxmoxACordonedHostIsNoFailureDomainAndKeepsItsMachines(t *testing.T) {
	onProxmox(t, nil, func(w *world.World, p *world.Proxmox) {
		cluster := w.ReadyCluster()
		resident := awaitJoined(w, cluster.NewMachine("resident", onHosts("pve1", "pve2")))
		request := requestHost(w, "pve1", infrav1.HostCordon)
		request.await(infrav1.HostInUseReason, "set spec.mode to Evacuate")
		awaitFailureDomains(w, cluster, "pve2 pve3")
		want(w, "the list", fmt.Sprint(request.get().Status.Machines), "[{default resident test Stay  false false }]")

		want(w, "new machines", hostsOf(p, newMachines(cluster, "worker", 2)), "pve2 pve3")
		want(w, "a Machine that names the host", p.VMOf(ownedMachine(cluster, "named", "", "pve1").AwaitRunning()).Host != "pve1", true)
		p.FailNext(1, "KVM is not available")
		want(w, "a retry", p.VMOf(cluster.NewMachine("retried", onHosts("pve1", "pve2")).AwaitRunning()).Host, "pve2")
		confined := cluster.NewMachine("confined", onHosts("pve1"))
		wantText(w, confined.AwaitReason(infrav1.NoCapacityReason), "closed for maintenance (pve1)")
		want(w, "the resident", p.VMOf(resident).Host, "pve1")

		request.restore()
		awaitFailureDomains(w, cluster, "pve1 pve2 pve3")
		want(w, "the confined machine", p.VMOf(confined.AwaitRunning()).Host, "pve1")
	})
}

func TestProxmoxACordonedHostGetsNoCopyOfAnImageAndNoMachineWaitsForOne(t *testing.T) {
	onProxmox(t, withImageToken, func(w *world.World, p *world.Proxmox) {
		cluster := w.ReadyCluster()
		image := cluster.NewImage("ubuntu", pve.LocalDiskStorage)
		w.Await("the image's claim", func() bool { return image.Get().Spec.Claim != nil })
		w.Annotate(image.Get(), clusterv1.PausedAnnotation, "")
		machine := cluster.NewMachine("worker", world.FromImage("ubuntu"))
		w.Await("the pick", func() bool { return machine.ID() != "" })
		picked := kinds.HostOf(machine.Infra())
		requestHost(w, picked, infrav1.HostCordon).await(infrav1.HostGuestsHiddenReason, "look yourself")
		world.Edit(w, image.Get(), func(i *infrav1.ProxmoxImage) { delete(i.Annotations, clusterv1.PausedAnnotation) })
		host := p.VMOf(machine.AwaitRunning()).Host
		want(w, "the machine is on the closed host", host == picked, false)
		want(w, "the downloads", downloadHosts(p), host)
	})
}

func TestAMaintenanceThatNamesNoHostOrTwoTouchesNothing(t *testing.T) {
	onProxmox(t, nil, func(w *world.World, _ *world.Proxmox) {
		early := requestHost(w, "pve3", infrav1.HostCordon)
		early.await(infrav1.HostNotFoundReason, "No cluster or machine uses the back end proxmox")
		here := w.ReadyCluster()
		early.awaitCordon()
		requestHost(w, "pve9", infrav1.HostEvacuate).await(infrav1.HostNotFoundReason, "no host pve9", "pve1, pve2, pve3")

		second := pve.Start(pve.NewSite(3), sim.Options{})
		defer second.Close()
		w.AddServer("second.test", second)
		there := w.NewCluster("other", "test", pveWith(func(s *pveSettings) { s.IPv4Config.Addresses = []string{"198.18.70.10-198.18.70.20"} }))
		w.SetSecret(there.Key, w.Rig.Credentials("second.test"))
		awaitFailureDomains(w, there, "pve1 pve2 pve3")
		request := requestHost(w, "pve1", infrav1.HostEvacuate)
		request.await(infrav1.HostAmbiguousReason, "https://backend.test:8006", "https://second.test:8006", "set spec.server")
		w.Pass(5 * time.Minute)
		awaitFailureDomains(w, here, "pve1 pve2")
		awaitFailureDomains(w, there, "pve1 pve2 pve3")

		// While one site is silent, the other is not the only one that has such a host.
		restore := w.CutOff("second.test")
		request.await(infrav1.HostUnreadableReason, "second.test")
		restore()
		request.edit(func(spec *infrav1.HostMaintenanceSpec) { spec.Server = "second.test" })
		request.await(infrav1.HostNotFoundReason, "No cluster or machine uses the server second.test", "https://second.test:8006")
		request.edit(func(spec *infrav1.HostMaintenanceSpec) { spec.Server = "https://second.test:8006" })
		awaitFailureDomains(w, there, "pve2 pve3")
		awaitFailureDomains(w, here, "pve1 pve2")
	})
}

func TestAMaasHostStaysCordonedUnderAnotherNameAndLeavesTheTemplatesCapacity(t *testing.T) {
	onMaas(t, 3, nil, func(w *world.World, maas *world.Maas) {
		var name string
		maas.EditHost("h00002", func(h *simmaas.Host) { h.CPUs, name = 4, h.Hostname })
		cluster := w.ReadyCluster()
		small := maasTemplate(w, "small", func(*infrav1.MaasMachineSettings) {})
		wantShape(w, small, infrav1.FromBackendReason, "linux/amd64 cpu=4 memory=32Gi")
		request := requestHost(w, name, infrav1.HostCordon).awaitCordon()
		want(w, "the ID", request.get().Spec.HostID, "h00002")
		maas.EditHost("h00002", func(h *simmaas.Host) { h.Hostname = "in-repair" })
		w.Pass(time.Minute)
		wantShape(w, small, infrav1.FromBackendReason, "linux/amd64 cpu=8 memory=32Gi")
		want(w, "a machine has the host", cluster.NewMachine("worker").AwaitRunning().ID() == "h00002", false)
		request.restore()
		w.Pass(time.Minute)
		wantShape(w, small, infrav1.FromBackendReason, "linux/amd64 cpu=4 memory=32Gi")
	})
}

func TestDoctorCountsNoRoomOnACordonedHost(t *testing.T) {
	onMaas(t, 2, nil, func(w *world.World, maas *world.Maas) {
		a := newApplied(w, 1)
		want(w, "faults before", strings.Contains(a.edited("replicas: 1", "replicas: 2"), "no free host"), false)
		closed := requestHost(w, maas.IDs()[1], infrav1.HostCordon).awaitCordon().get()
		a.text += fmt.Sprintf("---\napiVersion: %s\nkind: HostMaintenance\nmetadata: {name: other}\nspec: {backend: maas, mode: Cordon, host: %s, server: %q}\n",
			infrav1.GroupVersion, closed.Spec.Host, closed.Spec.Server)
		wantText(w, a.edited("replicas: 1", "replicas: 2"), "no free host", "closed for maintenance ("+closed.Spec.Host+")")
	})
}

func TestProxmoxKubeadmsMembersShareNoHostWhileAnotherFits(t *testing.T) {
	t.Parallel()
	placed := func(placement infrav1.ProxmoxPlacement) func(infrav1.Machine) {
		return vmWith(func(s *vmSettings) { s.SchedulerHints.Placement = placement })
	}
	for name, site := range map[string]struct {
		zones  map[string][]string
		edits  []func(infrav1.Machine)
		faulty string
	}{
		"one zone and the emptiest host":      {zones: map[string][]string{"a": {"pve1", "pve2", "pve3", "pve4"}}, edits: []func(infrav1.Machine){placed(infrav1.ProxmoxPlacementMostFreeMemory)}},
		"zones of unequal size":               {zones: map[string][]string{"a": {"pve1"}, "b": {"pve2", "pve3", "pve4"}}},
		"fewer hosts than the cluster offers": {edits: []func(infrav1.Machine){onHosts("pve2", "pve3", "pve4"), placed(infrav1.ProxmoxPlacementMostFreeMemory)}},
		"one failed start":                    {zones: map[string][]string{"a": {"pve1", "pve2", "pve3"}}, faulty: "pve3"},
	} {
		t.Run(name, func(t *testing.T) {
			onProxmox(t, func(p *world.Proxmox) {
				withHosts(4)(p)
				p.Site.Host("pve2").MemoryMiB *= 2
				if site.faulty != "" {
					p.Site.Faults = []pve.Fault{{Task: pve.TaskStart, Host: site.faulty, Exit: "KVM is not available"}}
				}
			}, func(w *world.World, p *world.Proxmox) {
				cluster := w.ReadyCluster(withZones(site.zones))
				members := newOwnerGroup(w, cluster, kubeadmControlPlane, "cp", 3, site.edits...)
				if hosts := hostsOf(p, members.machines()); len(slices.Compact(strings.Fields(hosts))) != 3 {
					t.Errorf("the members are on %s", hosts)
				}
				w.Pass(time.Minute)
				for _, m := range members.owned() {
					want(w, "the domain of "+m.Name, m.Spec.FailureDomain, cluster.Machine(m.Name).Infra().SharedStatus().FailureDomain)
				}
			})
		})
	}
}

func TestProxmoxMembersThatSomeoneHasPutTogetherAreNoticedAndSpreadOnRequest(t *testing.T) {
	onProxmox(t, nil, func(w *world.World, p *world.Proxmox) {
		cluster := w.ReadyCluster()
		members := newOwnerGroup(w, cluster, kubeadmControlPlane, "cp", 3)
		clusterCondition(w, cluster, infrav1.ControlPlaneSpreadCondition, infrav1.MembersApartReason)
		p.MigrateVM(world.VMID(awaitJoined(w, members.on("pve3")).ID()), "pve1")
		wantText(w, clusterCondition(w, cluster, infrav1.ControlPlaneSpreadCondition, infrav1.MembersShareHostReason), "cp-1, cp-3 share the host pve1", "nodeyard host restore pve3")
		want(w, "a warning", w.HasEvent("MembersShareHost: "), true)
		w.Pass(30 * time.Minute)
		want(w, "the hosts without a request", hostsOf(p, members.machines()), "pve1 pve1 pve2")

		requestHost(w, "pve3", infrav1.HostCordon, members).awaitCordon().restore()
		want(w, "the hosts", hostsOf(p, members.machines()), "pve1 pve2 pve3")
		clusterCondition(w, cluster, infrav1.ControlPlaneSpreadCondition, infrav1.MembersApartReason)
		want(w, "the condition", conditions.Get(cluster.Infra(), infrav1.ControlPlaneSpreadCondition).Status, metav1.ConditionTrue)
	})
}
