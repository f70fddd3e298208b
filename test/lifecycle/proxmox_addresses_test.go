package lifecycle_test

import (
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ipamv1 "sigs.k8s.io/cluster-api/api/ipam/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	pve "github.com/nodeyard/nodeyard/internal/sandbox/sim/proxmox"
	"github.com/nodeyard/nodeyard/test/support/world"
)

func withRange(addresses ...string) func(infrav1.Cluster) {
	return pveWith(func(s *pveSettings) { s.IPv4Config.Addresses = addresses })
}

func withoutRange(c infrav1.Cluster) {
	pveWith(func(s *pveSettings) { s.IPv4Config = nil })(c)
	withEndpoint("198.18.64.2")(c)
}

func fromPool(name string) func(infrav1.Machine) {
	return vmWith(func(s *vmSettings) {
		s.Network.NetworkDevices = []infrav1.ProxmoxNetworkDevice{{IPPoolRefs: []infrav1.IPPoolReference{{APIGroup: "ipam.example", Kind: "Pool", Name: name}}}}
	})
}

func ipAddressClaims(w *world.World) []ipamv1.IPAddressClaim {
	w.T.Helper()
	var claims ipamv1.IPAddressClaimList
	w.Must(w.Kube.List(w.T.Context(), &claims))
	return claims.Items
}

// answer does an IPAM provider's part for one machine.
func answer(w *world.World, machine world.Machine, address string) {
	w.T.Helper()
	machine.AwaitReason(infrav1.WaitingForAddressReason)
	name := metav1.ObjectMeta{Namespace: machine.Key.Namespace, Name: machine.Infra().GetClaim().Addresses[0].IPAddressClaim}
	w.Must(w.Kube.Create(w.T.Context(), &ipamv1.IPAddress{ObjectMeta: name, Spec: ipamv1.IPAddressSpec{
		ClaimRef: ipamv1.IPAddressClaimReference{Name: name.Name}, Address: address, Prefix: new(int32(20)), Gateway: "198.18.64.1",
	}}))
	world.Edit(w, &ipamv1.IPAddressClaim{ObjectMeta: name}, func(claim *ipamv1.IPAddressClaim) { claim.Status.AddressRef.Name = name.Name })
}

func TestProxmoxWithoutARangeTheAgentReportsTheAddressFromDHCP(t *testing.T) {
	onEachProxmox(t, 2, func(w *world.World, p *world.Proxmox) {
		cluster := w.ReadyCluster(withoutRange)
		machine := cluster.NewMachine("cp").AwaitRunning()
		p.SetFloatingAddresses(world.VMID(machine.ID()), netip.MustParseAddr("198.18.64.2"), netip.MustParseAddr("198.18.64.3"))
		start := time.Now()
		w.Await("an address", func() bool { return internalIPs(machine) != "" })
		want(w, "it came soon after the agent did", time.Since(start) < time.Minute, true)
		want(w, "the address, without floating ones", internalIPs(machine), guestIPs(p, machine))
		want(w, "it is from DHCP", pve.DHCPRange.Contains(netip.MustParseAddr(internalIPs(machine))), true)

		silent := cluster.NewMachine("silent", vmWith(func(s *vmSettings) { s.Checks.SkipQemuGuestAgent = true })).AwaitRunning()
		w.Pass(10 * time.Minute)
		want(w, "the address of a guest that is not asked", internalIPs(silent), "")
	})
}

func TestProxmoxAnImageWithoutTheAgentStaysReadyAndIsAskedLessAndLess(t *testing.T) {
	onProxmox(t, func(p *world.Proxmox) { p.Site.Delays.Agent = 1000 * time.Hour }, func(w *world.World, _ *world.Proxmox) {
		machine := w.ReadyCluster(withoutRange).NewMachine("worker").AwaitRunning()
		w.Pass(3 * time.Hour)
		asked := slices.DeleteFunc(w.Requests(), func(r world.Request) bool { return !strings.Contains(r.URL.Path, "agent") })
		want(w, "Ready", machine.Ready().Status, metav1.ConditionTrue)
		want(w, "at most 40 questions in three hours", len(asked) > 0 && len(asked) <= 40, true)
	})
}

func TestProxmoxStaticAddressesOfBothFamiliesSkipThoseThatCannotBeUsed(t *testing.T) {
	onProxmox(t, nil, func(w *world.World, p *world.Proxmox) {
		cluster := w.ReadyCluster(withRange("198.18.64.0/30", "198.18.79.255", "198.18.64.9 - 198.18.64.9"), withEndpoint("198.18.64.2"), pveWith(func(s *pveSettings) {
			s.IPv6Config = &infrav1.AddressRange{Addresses: []string{"2001:db8:64::/64"}, Prefix: 64, Gateway: "2001:db8:64::1"}
		}))
		for i, wanted := range []string{"198.18.64.3 2001:db8:64::2", "198.18.64.9 2001:db8:64::3"} {
			machine := cluster.NewMachine(fmt.Sprint("worker-", i)).AwaitRunning()
			want(w, "the reported addresses", internalIPs(machine), wanted)
			want(w, "the guest's addresses", guestIPs(p, machine), wanted)
		}
	})
}

func TestProxmoxAUsedUpRangeIsReportedAndAFreedAddressIsUsedAgain(t *testing.T) {
	onProxmox(t, nil, func(w *world.World, _ *world.Proxmox) {
		cluster := w.ReadyCluster(withRange("198.18.64.10-198.18.64.11"))
		want(w, "the endpoint from the range", cluster.Infra().Endpoint().String(), "198.18.64.10:6443")
		first := cluster.NewMachine("first").AwaitRunning()
		second := cluster.NewMachine("second")
		wantText(w, second.AwaitReason(infrav1.NoCapacityReason), "ipv4Config", "198.18.64.10-198.18.64.11")
		want(w, "the second machine's claim", second.ID(), "")
		first.Delete().AwaitGone()
		want(w, "its address", internalIPs(second.AwaitRunning()), "198.18.64.11")
		second.Delete().AwaitGone()
		cluster.Delete()
		wantNothingLeft(w, cluster)
	})
}

func TestProxmoxTheEndpointsAddressOutlastsTheControlPlane(t *testing.T) {
	onProxmox(t, nil, func(w *world.World, p *world.Proxmox) {
		cluster := w.ReadyCluster()
		machine := cluster.NewMachine("cp").AwaitRunning()
		want(w, "the endpoint in the guest", p.VMOf(machine).Guest.Boot.MetaData["control_plane_host"], "198.18.64.10")
		p.AddFault(pve.Fault{Task: pve.TaskShutdown, Hang: true})
		w.Must(w.Kube.Delete(w.T.Context(), cluster.Infra()))
		machine.Delete()
		w.Pass(5 * time.Minute)
		want(w, "reserved addresses", len(w.HeldAddresses()), 2)
		p.ResumeTasks()
		w.Await("the cluster to go", func() bool { return cluster.Infra() == nil })
		wantNothingLeft(w, cluster)
	})
}

func TestProxmoxAControlPlaneProviderCanSupplyTheEndpoint(t *testing.T) {
	onProxmox(t, nil, func(w *world.World, _ *world.Proxmox) {
		cluster := w.ReadyCluster(pveWith(func(s *pveSettings) { s.ExternalManagedControlPlane = true }))
		want(w, "the endpoint is left empty", cluster.Infra().Endpoint().IsZero(), true)
		want(w, "reserved addresses", len(w.HeldAddresses()), 0)
	})
}

func TestProxmoxNoAddressIsGivenOutTwiceAcrossRestartsAndAMove(t *testing.T) {
	onProxmox(t, nil, func(w *world.World, _ *world.Proxmox) {
		w.SetNodesJoin(false)
		clusters := []world.Cluster{w.ReadyCluster(), w.NewCluster("other", "other").AwaitProvisioned()}
		// A new manager remembers no picks, and its cache does not show the last one's yet.
		w.SetCacheLag(30 * time.Second)
		var all []world.Machine
		for i := range 6 {
			all = append(all, clusters[i%2].NewMachine(fmt.Sprint("worker-", i)))
			w.Pass(3 * time.Second)
		}
		for range 10 {
			w.Pass(3 * time.Second)
			w.Restart()
		}
		for _, machine := range all {
			machine.AwaitRunning()
		}

		// A move brings neither status nor reservations, and the moved machines arrive paused.
		w.SetCacheLag(0)
		clusters[0].SetPaused(true)
		w.StopManager()
		w.WipeStatus()
		var reservations infrav1.NodeyardReservationList
		w.Must(w.Kube.List(w.T.Context(), &reservations))
		for _, reservation := range reservations.Items {
			w.Must(w.Kube.Delete(w.T.Context(), &reservation))
		}
		w.Pass(time.Minute)
		w.Restart()
		all = append(all, clusters[1].NewMachine("newcomer").AwaitRunning())
		clusters[0].SetPaused(false)

		addresses := []string{clusters[0].Infra().Endpoint().Host, clusters[1].Infra().Endpoint().Host}
		w.Pass(time.Minute)
		for _, machine := range all {
			addresses = append(addresses, internalIPs(machine.AwaitRunning()))
		}
		slices.Sort(addresses)
		want(w, "the reservations", fmt.Sprint(slices.Sorted(slices.Values(w.HeldAddresses()))), fmt.Sprint(addresses))
	})
}

func TestProxmoxAnAddressThatAnotherManagerHasJustReservedIsGivenUp(t *testing.T) {
	onProxmox(t, nil, func(w *world.World, p *world.Proxmox) {
		cluster := w.ReadyCluster()
		theirs := &infrav1.NodeyardReservation{ObjectMeta: metav1.ObjectMeta{Name: "address-198.18.64.11"}, Spec: infrav1.NodeyardReservationSpec{ID: "198.18.64.11", Mark: "theirs"}}
		w.InjectAt(1, func(write world.Write) bool { return strings.HasPrefix(write.What, "create NodeyardReservation") },
			world.Fault{Before: func() { w.Must(w.Kube.Create(w.T.Context(), theirs)) }})
		machine := cluster.NewMachine("worker").AwaitRunning()
		want(w, "the address", guestIPs(p, machine), "198.18.64.12")
		machine.Delete().AwaitGone()
		w.Must(w.Kube.Get(w.T.Context(), client.ObjectKeyFromObject(theirs), theirs))
	})
}

func TestProxmoxIPAMAnswersLateAndOutOfOrderAndItsClaimsOutlastTheVMs(t *testing.T) {
	onProxmox(t, nil, func(w *world.World, p *world.Proxmox) {
		cluster := w.ReadyCluster(withoutRange)
		all := newMachines(cluster, "worker", 3, fromPool("lan"))
		wantText(w, all[0].AwaitReason(infrav1.WaitingForAddressReason), "Pool lan", "IPAddressClaim worker-0-")
		w.Pass(10 * time.Minute)
		want(w, "writes before any answer", w.CallsLike(""), 0)
		for _, i := range []int{2, 0, 1} {
			answer(w, all[i], fmt.Sprint("198.18.66.", i+1))
			want(w, "the guest's address", guestIPs(p, all[i].AwaitRunning()), fmt.Sprint("198.18.66.", i+1))
		}

		// As when a namespace is deleted, the claims are asked to go first.
		for _, claim := range ipAddressClaims(w) {
			w.Must(w.Kube.Delete(w.T.Context(), &claim))
		}
		for _, machine := range all {
			machine.Delete()
		}
		w.Await("the claims to go", func() bool {
			claims := len(ipAddressClaims(w))
			want(w, "no claim goes before its VM", claims >= len(w.Instances()), true)
			return claims == 0
		})
	})
}

func TestProxmoxAMisspeltPoolCanBeCorrected(t *testing.T) {
	onProxmox(t, nil, func(w *world.World, _ *world.Proxmox) {
		machine := w.ReadyCluster(withoutRange).NewMachine("worker", fromPool("lna"))
		machine.AwaitReason(infrav1.WaitingForAddressReason)
		world.Edit(w, machine.Infra(), fromPool("lan"))
		w.Await("the new claim", func() bool { return strings.Contains(machine.Ready().Message, "Pool lan") })
		want(w, "IPAddressClaims", len(ipAddressClaims(w)), 1)
		machine.Delete().AwaitGone()
		want(w, "IPAddressClaims afterwards", len(ipAddressClaims(w)), 0)
	})
}

func TestProxmoxAnAbandonedMachineKeepsItsIPAddressClaim(t *testing.T) {
	onProxmox(t, nil, func(w *world.World, _ *world.Proxmox) {
		machine := w.ReadyCluster(withoutRange).NewMachine("worker", fromPool("lan"))
		answer(w, machine, "198.18.66.1")
		w.Annotate(machine.AwaitRunning().Infra(), infrav1.AbandonAnnotation, "true")
		machine.Delete().AwaitGone()
		claims := ipAddressClaims(w)
		want(w, "one is left, with no owner and no finalizer", len(claims) == 1 && len(claims[0].OwnerReferences)+len(claims[0].Finalizers) == 0, true)
	})
}

func TestProxmoxAnAnswerLapsesWithItsIPAddressClaim(t *testing.T) {
	onProxmox(t, nil, func(w *world.World, p *world.Proxmox) {
		p.SetLock(pve.DefaultTemplateID, "backup")
		machine := w.ReadyCluster(withoutRange).NewMachine("worker", fromPool("lan"))
		answer(w, machine, "198.18.66.1")
		w.Pass(time.Minute)
		w.Must(w.Kube.Delete(w.T.Context(), &ipAddressClaims(w)[0]))
		p.SetLock(pve.DefaultTemplateID, "")
		answer(w, machine, "198.18.66.2")
		want(w, "the guest's address", guestIPs(p, machine.AwaitRunning()), "198.18.66.2")
	})
}

func TestProxmoxAnAddressInUseIsNotTakenFromAPool(t *testing.T) {
	onProxmox(t, nil, func(w *world.World, p *world.Proxmox) {
		cluster := w.ReadyCluster()
		poolOnly := vmWith(func(s *vmSettings) { s.Network.NetworkDevices[0].DefaultIPv4 = new(false) })
		pooled := cluster.NewMachine("pooled", fromPool("lan"), poolOnly)
		answer(w, pooled, "198.18.66.1")
		for _, holder := range []world.Machine{pooled.AwaitRunning(), cluster.NewMachine("ranged").AwaitRunning()} {
			second := cluster.NewMachine("after-"+holder.Key.Name, fromPool("lan"), poolOnly)
			answer(w, second, guestIPs(p, holder))
			wantText(w, second.AwaitReason(infrav1.MisconfiguredReason), "in use", "default/"+holder.Key.Name)
		}
		want(w, "VMs", len(w.Instances()), 2)
	})
}

func TestProxmoxARangeThatIsAddedDuringTheCloneLeavesTheGuestOnDHCP(t *testing.T) {
	onProxmox(t, withSlowClones, func(w *world.World, p *world.Proxmox) {
		cluster := w.ReadyCluster(withoutRange)
		machine := cluster.NewMachine("worker")
		awaitTask(w, machine, "clone")
		world.Edit(w, cluster.Infra(), pveWith(func(s *pveSettings) {
			s.IPv4Config = &infrav1.AddressRange{Addresses: []string{"198.18.64.10"}, Prefix: 20}
		}))
		w.Await("an address", func() bool { return internalIPs(machine) != "" })
		want(w, "the address", internalIPs(machine), guestIPs(p, machine))
	})
}

func TestProxmoxAnAgentThatFallsSilentTakesNoAddressAway(t *testing.T) {
	onProxmox(t, nil, func(w *world.World, p *world.Proxmox) {
		machine := w.ReadyCluster(withoutRange).NewMachine("worker").AwaitRunning()
		w.Pass(10 * time.Minute)
		address := guestIPs(p, machine)
		p.SetDead(machine.ID(), true)
		w.Pass(2 * time.Hour)
		want(w, "the address", internalIPs(machine), address)
	})
}

func TestProxmoxGivesOutNoAddressThatOnlyANodeKnowsOf(t *testing.T) {
	onProxmox(t, nil, func(w *world.World, p *world.Proxmox) {
		cluster := w.ReadyCluster()
		// Its machine was made after the backup that has been restored.
		w.Must(w.Workload.Create(w.T.Context(), &corev1.Node{
			ObjectMeta: metav1.ObjectMeta{Name: "later"}, Spec: corev1.NodeSpec{ProviderID: "proxmox://later"},
			Status: corev1.NodeStatus{Addresses: []corev1.NodeAddress{{Type: corev1.NodeInternalIP, Address: "198.18.64.11"}}},
		}))
		w.SetWorkloadDown(true)
		machine := cluster.NewMachine("worker")
		w.Pass(20 * time.Second)
		w.SetWorkloadDown(false)
		want(w, "the address", guestIPs(p, machine.AwaitRunning()), "198.18.64.12")
	})
}

func TestProxmoxAnAdoptedVMsAddressStaysTakenWhenTheOldPoolIsGone(t *testing.T) {
	onProxmox(t, nil, func(w *world.World, p *world.Proxmox) {
		const address = "198.18.64.11"
		cluster, id := w.ReadyCluster(), p.IDs()[0]
		providerID := p.RunUnmarked(id)
		adopted := cluster.NewMachine("old", boundTo(providerID, id))
		adopted.AwaitReason(infrav1.AdoptionRefusedReason)

		name := metav1.ObjectMeta{Namespace: adopted.Key.Namespace, Name: "old-net0-00-inet"}
		answer := &ipamv1.IPAddress{ObjectMeta: name, Spec: ipamv1.IPAddressSpec{ClaimRef: ipamv1.IPAddressClaimReference{Name: name.Name}, Address: address, Prefix: new(int32(20))}}
		request := &ipamv1.IPAddressClaim{ObjectMeta: name}
		request.OwnerReferences = []metav1.OwnerReference{*metav1.NewControllerRef(adopted.Infra(), infrav1.GroupVersion.WithKind("ProxmoxMachine"))}
		w.Must(errors.Join(w.Kube.Create(w.T.Context(), answer), w.Kube.Create(w.T.Context(), request)))
		world.Edit(w, request, func(claim *ipamv1.IPAddressClaim) { claim.Status.AddressRef.Name = name.Name })
		w.Pass(time.Minute)
		addNode(w, "old", providerID)
		want(w, "the assigned addresses", strings.Join(adopted.AwaitRunning().Infra().SharedStatus().AssignedAddresses, " "), address)

		w.Must(errors.Join(w.Kube.Delete(w.T.Context(), answer), w.Kube.Delete(w.T.Context(), request)))
		w.Pass(time.Minute)
		want(w, "it is reserved", slices.Contains(w.HeldAddresses(), address), true)
		want(w, "the next machine's address", guestIPs(p, cluster.NewMachine("new").AwaitRunning()), "198.18.64.12")
		adopted.Delete().AwaitGone()
		want(w, "it is reserved after its VM", slices.Contains(w.HeldAddresses(), address), false)
	})
}
