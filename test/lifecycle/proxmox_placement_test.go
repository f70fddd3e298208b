package lifecycle_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	pve "github.com/nodeyard/nodeyard/internal/sandbox/sim/proxmox"
	"github.com/nodeyard/nodeyard/test/support/world"
)

// hostsOf waits for machines, and returns their hosts in order.
func hostsOf(p *world.Proxmox, machines []world.Machine) string {
	var hosts []string
	for _, machine := range machines {
		hosts = append(hosts, p.VMOf(machine.AwaitRunning()).Host)
	}
	return strings.Join(slices.Sorted(slices.Values(hosts)), " ")
}

func awaitFailureDomains(w *world.World, cluster world.Cluster, wanted string) {
	w.T.Helper()
	w.Await("the failure domains "+wanted, func() bool {
		var names []string
		for _, domain := range cluster.Infra().SharedStatus().FailureDomains {
			names = append(names, domain.Name)
		}
		return strings.Join(names, " ") == wanted
	})
}

func inFailureDomain(m world.Machine, domain string) world.Machine {
	m.EditOwner(func(owner *clusterv1.Machine) { owner.Spec.FailureDomain = domain })
	return m
}

func withLocalStorageOnly(p *world.Proxmox) {
	clear(p.Site.VMs)
	clear(p.Site.Volumes)
	p.Site.Storages = slices.DeleteFunc(p.Site.Storages, func(s *pve.Storage) bool { return s.Shared })
	p.Site.AddLocalTemplate(9000, "pve1")
	p.Machine.TemplateID, p.Machine.TemplateName = 0, pve.DefaultTemplateName
}

func TestProxmoxHostsWithLocalStorageUseTheirOwnCopyOfTheTemplate(t *testing.T) {
	onProxmox(t, func(p *world.Proxmox) {
		withLocalStorageOnly(p)
		p.Site.AddLocalTemplate(9002, "pve2")
		p.Site.AddLocalTemplate(9003, "pve3")
	}, func(w *world.World, p *world.Proxmox) {
		want(w, "hosts", hostsOf(p, newMachines(w.ReadyCluster(), "worker", 3)), "pve1 pve2 pve3")
		want(w, "migrations", w.CallsLike("migrate"), 0)
	})
}

func TestProxmoxAHostWithoutACopyGetsItsCloneByMigration(t *testing.T) {
	onProxmox(t, func(p *world.Proxmox) {
		withLocalStorageOnly(p)
		// The installer's ISO would block a migration.
		p.Site.VMs[9000].Config["ide0"] = p.Site.AddISO("pve1", pve.LocalISOStorage, "installer.iso", []byte("x")).ID + ",media=cdrom"
	}, func(w *world.World, p *world.Proxmox) {
		want(w, "hosts", hostsOf(p, newMachines(w.ReadyCluster(), "worker", 3)), "pve1 pve2 pve3")
		want(w, "migrations", w.CallsLike("migrate"), 2)
	})
}

func TestProxmoxEachPlacementWithOneHostMuchEmptier(t *testing.T) {
	for placement, check := range map[infrav1.ProxmoxPlacement]func(hosts string) bool{
		"":               func(hosts string) bool { return hosts == "pve1 pve2 pve3" },
		"MostFreeMemory": func(hosts string) bool { return hosts == "pve2 pve2 pve2" },
	} {
		t.Run(string(placement), func(t *testing.T) {
			onProxmox(t, func(p *world.Proxmox) { p.Site.Host("pve2").MemoryMiB *= 4 }, func(w *world.World, p *world.Proxmox) {
				cluster := w.ReadyCluster(pveWith(func(s *pveSettings) { s.SchedulerHints.Placement = placement }))
				// Workers do not stand in for control-plane machines.
				hostsOf(p, newMachines(cluster, "worker", 2, onHosts("pve1")))
				w.SetCacheLag(5 * time.Second)
				want(w, "the control plane's hosts", hostsOf(p, newMachines(cluster, "cp", 3)), "pve1 pve2 pve3")
				inDeployment := func(m infrav1.Machine) { m.GetLabels()[clusterv1.MachineDeploymentNameLabel] = "md" }
				if hosts := hostsOf(p, newMachines(cluster, "md", 3, inDeployment)); !check(hosts) {
					w.T.Errorf("the MachineDeployment is on %s", hosts)
				}
			})
		})
	}
}

func TestProxmoxRandomPlacementUsesEveryAllowedHostAndNoOther(t *testing.T) {
	onProxmox(t, func(p *world.Proxmox) { p.Site.Host("pve2").MemoryMiB, p.Site.Delays = 1<<22, pve.Delays{} }, func(w *world.World, p *world.Proxmox) {
		w.SetNodesJoin(false)
		cluster := w.ReadyCluster(pveWith(func(s *pveSettings) { s.AllowedNodes, s.SchedulerHints.Placement = []string{"pve2", "pve3"}, "Random" }))
		// All thirty land on one host once in 500 million runs.
		want(w, "hosts", strings.Join(slices.Compact(strings.Fields(hostsOf(p, newMachines(cluster, "worker", 30)))), " "), "pve2 pve3")
	})
}

func TestProxmoxFullHostsAreReportedUntilMemoryIsFreedOrOvercommitted(t *testing.T) {
	for name, token := range map[string]pve.Token{"guests are listed": pve.AdminToken, "guests are hidden": pve.PoolToken} {
		t.Run(name, func(t *testing.T) {
			onProxmox(t, func(p *world.Proxmox) { p.Token, p.Site.Host("pve1").MemoryMiB = token, 16<<10 }, func(w *world.World, p *world.Proxmox) {
				p.CreateVM(pve.VMSpec{VMID: 100, Name: "theirs", MemoryMiB: 10 << 10})
				w.Pass(time.Minute)
				cluster := w.ReadyCluster(pveWith(func(s *pveSettings) { s.AllowedNodes = []string{"pve1"} }))
				// There is room for one, and no list shows it when the other picks.
				both := newMachines(cluster, "worker", 2)
				w.Pass(10 * time.Minute)
				if vms := w.Instances(); len(vms) != 1 {
					w.T.Fatalf("want one VM, got %v", vms)
				}
				waiting := both[slices.IndexFunc(both, func(m world.Machine) bool { return m.ID() == "" })]
				wantText(w, waiting.AwaitReason(infrav1.NoCapacityReason), "4096 MiB", "pve1", "memoryAdjustment")

				p.DestroyVM(100)
				waiting.AwaitRunning()
				large := func(percent int64) func(infrav1.Machine) {
					return vmWith(func(s *vmSettings) { s.MemoryMiB, s.SchedulerHints.MemoryAdjustment = 16<<10, &percent })
				}
				cluster.NewMachine("too-large", large(140)).AwaitReason(infrav1.NoCapacityReason)
				cluster.NewMachine("overcommitted", large(160)).AwaitRunning()
				cluster.NewMachine("unchecked", large(0)).AwaitRunning()
			})
		})
	}
}

func TestProxmoxAHostThatIsDownGetsNoMachinesAndLosesNone(t *testing.T) {
	onEachProxmox(t, 4, func(w *world.World, p *world.Proxmox) {
		cluster := w.ReadyCluster()
		awaitFailureDomains(w, cluster, "pve1 pve2 pve3")
		stranded := awaitJoined(w, cluster.NewMachine("stranded", onHosts("pve3")))
		p.SetHostDown("pve3", true)
		awaitFailureDomains(w, cluster, "pve1 pve2")
		want(w, "a machine on the dead host", strings.Contains(hostsOf(p, newMachines(cluster, "worker", 3)), "pve3"), false)
		wantText(w, machineCondition(w, stranded, infrav1.BackendAvailableCondition, infrav1.BackendUnreachableReason), "pve3", "offline")
		want(w, "Ready", stranded.Ready().Status, metav1.ConditionTrue)

		wantText(w, stranded.Delete().AwaitReason(infrav1.DeletionBlockedReason), "pve3", "offline", infrav1.AbandonAnnotation)
		w.Pass(20 * time.Minute)
		id := stranded.ID()
		p.SetHostDown("pve3", false)
		stranded.AwaitGone()
		want(w, "the VM", held(w, id).ID, "")
		awaitFailureDomains(w, cluster, "pve1 pve2 pve3")
	})
}

func TestProxmoxNamedGroupsOfHostsAreFailureDomainsWithTheirOwnNetworks(t *testing.T) {
	onProxmox(t, nil, func(w *world.World, p *world.Proxmox) {
		cluster := w.ReadyCluster(pveWith(func(s *pveSettings) {
			s.Zones = []infrav1.ProxmoxZone{{Zone: "east", Nodes: []string{"pve1", "pve2"}}, {Zone: "west", Nodes: []string{"pve3"}}}
			s.Zones[1].IPv4Config = &infrav1.AddressRange{Addresses: []string{"198.18.70.5"}, Prefix: 20}
		}))
		awaitFailureDomains(w, cluster, "east west")
		west := inFailureDomain(cluster.NewMachine("west"), "west").AwaitRunning()
		want(w, "the host", p.VMOf(west).Host, "pve3")
		want(w, "the reported domain", west.Infra().SharedStatus().FailureDomain, "west")
		want(w, "the address", guestIPs(p, west), "198.18.70.5")

		wantText(w, inFailureDomain(cluster.NewMachine("torn", onHosts("pve1")), "west").AwaitReason(infrav1.MisconfiguredReason), `"west"`, "pve1")
		want(w, "the host of a control-plane machine that allows only one", p.VMOf(inFailureDomain(cluster.NewMachine("cp", onHosts("pve1")), "west").AwaitRunning()).Host, "pve1")
		p.SetHostDown("pve3", true)
		awaitFailureDomains(w, cluster, "east")
	})
}

func TestProxmoxAMigratedVMIsFollowed(t *testing.T) {
	onEachProxmox(t, 1, func(w *world.World, p *world.Proxmox) {
		machine := awaitJoined(w, w.ReadyCluster().NewMachine("worker", onHosts("pve2")))
		check := untouched(w)
		p.MigrateVM(world.VMID(machine.ID()), "pve1")
		w.Await("the new host", func() bool {
			want(w, "Ready", machine.Ready().Status, metav1.ConditionTrue)
			return machine.Infra().(*infrav1.ProxmoxMachine).Status.ProxmoxNode == "pve1"
		})
		want(w, "the failure domain", machine.Infra().SharedStatus().FailureDomain, "pve1")
		check()
		p.MigrateVM(world.VMID(machine.ID()), "pve3")
		machine.Delete().AwaitGone()
		want(w, "what is left", len(p.Held()), 0)
	})
}

func TestProxmoxAfterAFailureAnotherHostIsTried(t *testing.T) {
	onProxmox(t, func(p *world.Proxmox) {
		p.Site.Faults = []pve.Fault{{Task: pve.TaskStart, Host: "pve1", Times: -1, Exit: "KVM is not available"}}
	}, func(w *world.World, p *world.Proxmox) {
		machine := w.ReadyCluster().NewMachine("worker").AwaitRunning()
		want(w, "the host", p.VMOf(machine).Host, "pve2")
		want(w, "attempts used", attemptsUsed(machine), 1)
	})
}
