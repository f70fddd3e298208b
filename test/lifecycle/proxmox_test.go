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
	"github.com/nodeyard/nodeyard/internal/sandbox/sim"
	pve "github.com/nodeyard/nodeyard/internal/sandbox/sim/proxmox"
	"github.com/nodeyard/nodeyard/test/support/world"
)

type (
	vmSettings  = infrav1.ProxmoxMachineSettings
	pveSettings = infrav1.ProxmoxClusterSettings
)

// onProxmox runs a test on three hosts, as prepare leaves them.
func onProxmox(t *testing.T, prepare func(*world.Proxmox), test func(*world.World, *world.Proxmox)) {
	t.Helper()
	t.Parallel()
	rig := world.NewProxmox(400)
	if prepare != nil {
		prepare(rig)
	}
	world.Run(t, rig, func(w *world.World) { test(w, rig) })
}

// onEachProxmox is for what must hold whatever Proxmox's errors say, and whatever the token sees.
func onEachProxmox(t *testing.T, vmIDs int, test func(*world.World, *world.Proxmox)) {
	t.Helper()
	t.Parallel()
	for name, newRig := range world.Rigs {
		if rig, ok := newRig(vmIDs).(*world.Proxmox); ok {
			t.Run(name, func(t *testing.T) { world.Run(t, rig, func(w *world.World) { test(w, rig) }) })
		}
	}
}

func vmWith(edit func(*vmSettings)) func(infrav1.Machine) {
	return func(m infrav1.Machine) { edit(&m.(*infrav1.ProxmoxMachine).Spec.ProxmoxMachineSettings) }
}

func pveWith(edit func(*pveSettings)) func(infrav1.Cluster) {
	return func(c infrav1.Cluster) { edit(&c.(*infrav1.ProxmoxCluster).Spec.ProxmoxClusterSettings) }
}

func onHosts(hosts ...string) func(infrav1.Machine) {
	return vmWith(func(s *vmSettings) { s.AllowedNodes = hosts })
}

func withPoolToken(p *world.Proxmox) { p.Token = pve.PoolToken }

func newMachines(cluster world.Cluster, prefix string, count int, edit ...func(infrav1.Machine)) []world.Machine {
	var all []world.Machine
	for i := range count {
		all = append(all, cluster.NewMachine(fmt.Sprint(prefix, "-", i), edit...))
	}
	return all
}

// awaitJoined waits until the Node has joined and the bootstrap data is gone.
func awaitJoined(w *world.World, m world.Machine) world.Machine {
	w.T.Helper()
	m.AwaitRunning()
	w.Await("the ISO of "+m.Key.Name+" to go", func() bool { return m.Infra().Binding().Claim.BootstrapMedium == "" })
	return m
}

// awaitTask waits until a call goes on as a task.
func awaitTask(w *world.World, m world.Machine, call string) {
	w.T.Helper()
	w.Await("the task "+call, func() bool {
		claim := m.Infra().GetClaim()
		return claim != nil && claim.CallInFlight != nil && claim.CallInFlight.Name == call && claim.CallInFlight.Task != ""
	})
}

func withSlowClones(p *world.Proxmox) { p.Site.Delays.Copy = 2 * time.Minute }

func isos(p *world.Proxmox) int {
	return len(slices.DeleteFunc(p.Held(), func(i sim.Instance) bool { return i.State != "ISO" }))
}

func internalIPs(m world.Machine) string {
	var addresses []string
	for _, address := range m.Infra().SharedStatus().Addresses {
		if address.Type == clusterv1.MachineInternalIP {
			addresses = append(addresses, address.Address)
		}
	}
	return strings.Join(addresses, " ")
}

func guestIPs(p *world.Proxmox, m world.Machine) string {
	return strings.Trim(fmt.Sprint(p.VMOf(m).Addresses()), "[]")
}

func attemptsUsed(m world.Machine) int { return len(m.Infra().Binding().Claim.FailedAttempts) }

func TestProxmoxAVMGetsTheHardwareThatWasAskedFor(t *testing.T) {
	onProxmox(t, func(p *world.Proxmox) {
		withPoolToken(p)
		template := p.Site.VMs[pve.DefaultTemplateID].Config
		p.Site.Host("pve2").BridgeMTU = map[string]int{"vmbr1": 9000}
		template["protection"], template["net0"] = "1", template["net0"]+",firewall=1,tag=7"
	}, func(w *world.World, p *world.Proxmox) {
		machine := w.ReadyCluster().NewMachine("worker", vmWith(func(s *vmSettings) {
			s.NumSockets, s.NumCores, s.MemoryMiB, s.StartAtBoot = 2, 3, 8192, new(true)
			s.Tags, s.Description = []string{"Prod", "k8s"}, "Ours; a&b=c\nnodeyard-mark: forged\nnodeyard-disks:"
			s.Disks.AdditionalVolumes = []infrav1.ProxmoxDataDisk{{ProxmoxDisk: infrav1.ProxmoxDisk{Disk: "virtio1", SizeGB: 7}, Storage: pve.LocalDiskStorage}}
			s.Network.NetworkDevices = []infrav1.ProxmoxNetworkDevice{{Name: "net1", Bridge: "vmbr1", VLAN: 30, MTU: 9000, Queues: 4}, {Name: "net0", Bridge: "vmbr0", Model: "e1000"}}
		}))
		want(w, "the reason", machine.AwaitReason(infrav1.ProvisioningReason) != "" && machine.Ready().Reason == "VirtualMachineInitializing", true)
		vm := p.VMOf(machine.AwaitRunning())
		for key, value := range map[string]string{"name": "worker", "sockets": "2", "cores": "3", "memory": "8192", "onboot": "1", "tags": "k8s;kubernetes;prod;ubuntu-2404"} {
			want(w, key, vm.Config[key], value)
		}
		want(w, "the pool", vm.Pool, pve.DefaultPool)
		wantText(w, vm.Config["description"], "Ours; a&b=c")
		wantText(w, vm.Config["scsi0"], "size=40G")
		wantText(w, vm.Config["virtio1"], "local-lvm:", "size=7G")
		wantText(w, vm.Config["net0"], "e1000=", "bridge=vmbr0", "firewall=1")
		want(w, "the template's VLAN is kept on another bridge", strings.Contains(vm.Config["net0"], "tag="), false)
		wantText(w, vm.Config["net1"], "virtio=", "bridge=vmbr1", "tag=30", "mtu=9000", "queues=4")
		want(w, "the provider ID", machine.Infra().Binding().ProviderID, "proxmox://"+vm.UUID())
		want(w, "the provider ID in the guest", vm.Guest.Boot.MetaData["provider_id"], "proxmox://"+vm.UUID())
		want(w, "virtualMachineID", machine.Infra().StatedInstanceID(), machine.ID())
		machine.Delete().AwaitGone()
		want(w, "what is left", len(p.Held()), 0)
	})
}

func TestProxmoxTemplatesAreFoundByNameAndByTags(t *testing.T) {
	onProxmox(t, func(p *world.Proxmox) {
		p.Site.AddTemplate(9100, "pve2", pve.SharedStorage, "gpu", "kubernetes", "ubuntu-2404", "gpu").Config["cores"] = "7"
		p.Machine.TemplateID, p.Machine.NumCores = 0, 0
	}, func(w *world.World, p *world.Proxmox) {
		cluster := w.ReadyCluster()
		byTags := func(policy infrav1.ProxmoxMatchPolicy, tags ...string) func(*vmSettings) {
			return func(s *vmSettings) {
				s.TemplateSelector = &infrav1.ProxmoxTemplateSelector{MatchTags: tags, MatchPolicy: policy}
			}
		}
		for name, c := range map[string]struct {
			source func(*vmSettings)
			cores  string
		}{
			"name":   {func(s *vmSettings) { s.TemplateName = "gpu" }, "7"},
			"exact":  {byTags("exact", "Ubuntu-2404", "kubernetes"), "2"},
			"unique": {byTags("uniqueSubset", "gpu"), "7"},
			"best":   {byTags("bestSubset", "ubuntu-2404"), "2"},
		} {
			want(w, name, p.VMOf(cluster.NewMachine(name, vmWith(c.source)).AwaitRunning()).Config["cores"], c.cores)
		}
		wantText(w, cluster.NewMachine("ambiguous", vmWith(byTags("uniqueSubset", "ubuntu-2404"))).AwaitReason(infrav1.MisconfiguredReason), "more than one", "9000", "9100")
	})
}

func TestProxmoxALinkedCloneStaysLinked(t *testing.T) {
	onProxmox(t, nil, func(w *world.World, p *world.Proxmox) {
		machine := w.ReadyCluster().NewMachine("worker", onHosts("pve3"), vmWith(func(s *vmSettings) { s.Full = new(false) })).AwaitRunning()
		linked := 0
		p.Edit(func(site *pve.Site) {
			for _, volume := range site.Volumes {
				if volume.Linked && volume.Owner == world.VMID(machine.ID()) {
					linked++
				}
			}
		})
		want(w, "linked disks", linked, 1)
		want(w, "the host", p.VMOf(machine).Host, "pve3")
	})
}

func TestProxmoxASingleHostNeedsNoCluster(t *testing.T) {
	onProxmox(t, func(p *world.Proxmox) {
		p.Site = pve.NewSite(1)
		p.Machine.Storage, p.Machine.ISOStorage = pve.LocalDiskStorage, pve.LocalISOStorage
	}, func(w *world.World, _ *world.Proxmox) { wholeLife(w) })
}

func TestProxmoxTheISOGoesOnceTheNodeHasJoinedAndTheAddressOutlastsAReboot(t *testing.T) {
	onEachProxmox(t, 1, func(w *world.World, p *world.Proxmox) {
		w.SetNodesJoin(false)
		machine := w.ReadyCluster().NewMachine("worker").AwaitRunning()
		w.Pass(time.Hour)
		want(w, "ISOs before the Node has joined", isos(p), 1)
		addNode(w, "worker", "")
		awaitJoined(w, machine)
		want(w, "ISOs afterwards", isos(p), 0)

		machine.AwaitLinked().Reboot()
		want(w, "the guest's address", guestIPs(p, machine), "198.18.64.11")
	})
}

func TestProxmoxABackupLockOnlyDelaysTheRemovalOfTheISO(t *testing.T) {
	onProxmox(t, nil, func(w *world.World, p *world.Proxmox) {
		w.SetNodesJoin(false)
		machine := w.ReadyCluster().NewMachine("worker").AwaitRunning()
		p.SetLock(world.VMID(machine.ID()), "backup")
		addNode(w, "worker", "")
		w.Pass(time.Hour)
		want(w, "Ready", machine.Ready().Status, metav1.ConditionTrue)
		want(w, "ISOs", isos(p), 1)
		p.SetLock(world.VMID(machine.ID()), "")
		awaitJoined(w, machine)
	})
}

func TestProxmoxTheClientFailsOverToTheNextURL(t *testing.T) {
	onProxmox(t, nil, func(w *world.World, p *world.Proxmox) {
		cluster := w.ReadyCluster()
		useURLs := func(urls string) {
			credentials := p.Credentials(world.Server)
			credentials["url"] = urls
			w.SetSecret(cluster.Key, credentials)
		}
		w.AddServer("pve2.test", p)
		w.AddServer("pve3.test", p)
		useURLs("https://pve2.test:8006/, https://pve3.test:8006/api2/json")
		w.Pass(time.Second)
		lost := awaitJoined(w, cluster.NewMachine("lost", onHosts("pve2")))

		w.CutOff("pve2.test")
		p.RemoveHost("pve2")
		cluster.NewMachine("next").AwaitRunning()
		want(w, "BackendAvailable", world.Condition(cluster.Infra(), infrav1.BackendAvailableCondition).Status, metav1.ConditionTrue)
		// With the dead host struck from the Secret, it is still the server that can prove a VM gone.
		useURLs("https://pve3.test:8006")
		lost.Delete().AwaitGone()
	})
}

func TestProxmoxTheClientLeavesAHostThatIsCutOffFromTheOthers(t *testing.T) {
	onProxmox(t, nil, func(w *world.World, p *world.Proxmox) {
		// To itself, such a host looks like the last one alive.
		alone := pve.Start(pve.NewSite(3), sim.Options{})
		defer alone.Close()
		alone.SetHostDown("pve1", true)
		alone.SetHostDown("pve2", true)
		w.AddServer("pve3.test", alone)
		cluster, credentials := w.ReadyCluster(), p.Credentials(world.Server)
		credentials["url"] = "https://pve3.test:8006 " + credentials["url"]
		w.SetSecret(cluster.Key, credentials)
		wantInstances(w, cluster.NewMachine("worker").AwaitRunning().ID())
	})
}

func TestProxmoxFiftyMachinesWhoseTasksEndAtOnceAreSpreadAndNeedFewCalls(t *testing.T) {
	const machines, budget = 50, 20.5
	for name, token := range map[string]pve.Token{"admin": pve.AdminToken, "pool": pve.PoolToken} {
		t.Run(name, func(t *testing.T) {
			onProxmox(t, func(p *world.Proxmox) {
				p.Site.Delays, p.Token = pve.Delays{Push: 10 * time.Second, Expiry: time.Hour}, token
			}, func(w *world.World, p *world.Proxmox) {
				cluster, hosts := w.ReadyCluster(), map[string]int{}
				before, all := p.Calls(), newMachines(cluster, "worker", machines)
				for _, machine := range all {
					hosts[p.VMOf(awaitJoined(w, machine)).Host]++
				}
				w.Pass(time.Minute)
				each := float64(p.Calls()-before) / machines
				want(w, fmt.Sprint(each, " calls for each are within the budget"), each <= budget, true)
				want(w, "VMs on each host", fmt.Sprint(min(hosts["pve1"], hosts["pve2"], hosts["pve3"]), max(hosts["pve1"], hosts["pve2"], hosts["pve3"])), "16 17")
			})
		})
	}
}

func TestProxmoxManyDeletionsAtOnceOnSlowStorageLeaveNoDisk(t *testing.T) {
	onProxmox(t, func(p *world.Proxmox) { p.Site.Delays = pve.Delays{Free: 2 * time.Second} }, func(w *world.World, p *world.Proxmox) {
		w.SetNodesJoin(false)
		// Only their second disks share a storage.
		all := newMachines(w.ReadyCluster(), "worker", 20, vmWith(func(s *vmSettings) {
			s.Storage = pve.LocalDiskStorage
			s.Disks.AdditionalVolumes = []infrav1.ProxmoxDataDisk{{ProxmoxDisk: infrav1.ProxmoxDisk{Disk: "scsi1", SizeGB: 5}, Storage: pve.SharedStorage}}
		}))
		for _, machine := range all {
			machine.AwaitRunning()
		}
		for _, machine := range all {
			machine.Delete()
		}
		for _, machine := range all {
			machine.AwaitGone()
		}
		want(w, "what is left", fmt.Sprint(p.Held()), "[]")
	})
}
