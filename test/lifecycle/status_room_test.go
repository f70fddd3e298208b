package lifecycle_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/controller/overview"
	simmaas "github.com/nodeyard/nodeyard/internal/sandbox/sim/maas"
	pve "github.com/nodeyard/nodeyard/internal/sandbox/sim/proxmox"
	"github.com/nodeyard/nodeyard/internal/tools/status"
	"github.com/nodeyard/nodeyard/test/support/world"
)

// Each test here asks `status`, and then has the real controllers and drivers do what it was asked about.

// triesEverything is false in `make test`, which checks every answer but has the time to try out only some.
var triesEverything = os.Getenv("NODEYARD_E2E") != ""

// sizedHosts gives the hosts so many GiB each, and a copy of the template. A machine has 4 GiB.
func sizedHosts(gibibytes ...int) func(*world.Proxmox) {
	return func(p *world.Proxmox) {
		p.Site.Delays.Copy, p.Site.Delays.Shutdown = 0, 0
		for i, host := range p.Site.Hosts {
			if host.MemoryMiB = gibibytes[i] << 10; i > 0 {
				p.Site.AddTemplate(9100+i, host.Name, pve.SharedStorage, pve.DefaultTemplateName)
			}
		}
		p.Machine.TemplateID, p.Machine.TemplateName = 0, pve.DefaultTemplateName
	}
}

func withGiB(gibibytes int32) func(infrav1.Machine) {
	return func(m infrav1.Machine) { m.(*infrav1.ProxmoxMachine).Spec.MemoryMiB = gibibytes << 10 }
}

func TestStatusAgreesWithWhatProxmoxThenDoes(t *testing.T) {
	t.Parallel()
	workers := func(y *yard, _ *world.Proxmox) { y.group("md", 3) }
	addresses := func(last string) func(infrav1.Cluster) {
		return func(c infrav1.Cluster) {
			c.(*infrav1.ProxmoxCluster).Spec.IPv4Config.Addresses = []string{"198.18.64.10-198.18.64." + last}
		}
	}
	for name, c := range map[string]struct {
		gibibytes []int
		prepare   func(*world.Proxmox)
		cluster   func(infrav1.Cluster)
		fill      func(*yard, *world.Proxmox)
		// These are the causes, and are empty for yes.
		afterLoss, upgrade string
	}{
		"just enough memory":    {gibibytes: []int{8, 8, 4}, fill: workers},
		"one GiB too little":    {gibibytes: []int{7, 7, 7}, fill: workers, afterLoss: "no host has 4 GiB", upgrade: "adds a machine before it removes one: no host has 4 GiB"},
		"the spare on one host": {gibibytes: []int{4, 8, 4}, fill: workers, afterLoss: "without pve2"},
		"overcommitted memory":  {gibibytes: []int{4, 4, 4}, prepare: func(p *world.Proxmox) { p.Machine.SchedulerHints.MemoryAdjustment = new(int64(200)) }, fill: workers},
		"full, and one may go first": {
			gibibytes: []int{4, 4, 4}, fill: func(y *yard, _ *world.Proxmox) { y.setStrategy(y.group("md", 3), 1, 1) }, afterLoss: "no host has 4 GiB",
		},
		"a member's failure domain is full": {
			gibibytes: []int{4, 4, 16}, fill: func(y *yard, _ *world.Proxmox) { y.group("cp", 3) }, afterLoss: "without pve3, the control plane could not replace its machines: no host has 4 GiB", upgrade: "in the failure domain pve1",
		},
		"each failure domain has a spare":  {gibibytes: []int{8, 8, 8}, fill: func(y *yard, _ *world.Proxmox) { y.group("cp", 3) }},
		"two failure domains have a spare": {gibibytes: []int{4, 8, 8}, fill: func(y *yard, _ *world.Proxmox) { y.group("cp", 3) }, upgrade: "in the failure domain pve1"},
		"workers name a full failure domain": {gibibytes: []int{4, 4, 4}, upgrade: "no host has 4 GiB", fill: func(y *yard, _ *world.Proxmox) {
			y.workersDomain = "pve2"
			y.group("md", 1)
		}},
		"one template": {
			gibibytes: []int{8, 8, 8}, prepare: func(p *world.Proxmox) { p.Machine.TemplateID, p.Machine.TemplateName = pve.DefaultTemplateID, "" }, fill: workers,
			afterLoss: "its VM template is only on pve1",
		},
		"the roomy host lacks the bridge": {
			gibibytes: []int{4, 4, 64}, prepare: func(p *world.Proxmox) { p.Site.Hosts[2].Bridges = []string{"vmbr1"} },
			fill: func(y *yard, _ *world.Proxmox) { y.group("md", 2) }, afterLoss: "no host has 4 GiB", upgrade: "no host has 4 GiB",
		},
		"a stranger has the spare GPU": {
			gibibytes: []int{16, 16, 16}, prepare: withGPUs("pve2", "pve3"), afterLoss: "no host has a free gpu", upgrade: "no host has a free gpu",
			fill: func(y *yard, p *world.Proxmox) {
				theirVM(p, 100, having("mapping=gpu"))
				y.group("md", 1)
			},
		},
		"a spare GPU":      {gibibytes: []int{16, 16, 16}, prepare: withGPUs("pve2", "pve3"), fill: func(y *yard, _ *world.Proxmox) { y.group("md", 1) }},
		"one free address": {gibibytes: []int{16, 16, 16}, cluster: addresses("14"), fill: workers},
		"no free address":  {gibibytes: []int{16, 16, 16}, cluster: addresses("13"), fill: workers, afterLoss: "nothing is free in 198.18.64.10-", upgrade: "nothing is free in 198.18.64.10-"},
		"no free VMID": {
			gibibytes: []int{16, 16, 16}, prepare: func(p *world.Proxmox) { p.Machine.VMIDRange.End = world.FirstVMID + 2 }, fill: workers, afterLoss: "the VMIDs 500-502", upgrade: "the VMIDs 500-502",
		},
		"a thick storage is full": {
			gibibytes: []int{16, 16, 16}, afterLoss: "do not fit on shared", upgrade: "do not fit on shared",
			prepare: func(p *world.Proxmox) {
				p.Site.Storage(pve.SharedStorage).Type, p.Machine.ISOStorage = "lvm", pve.LocalISOStorage
			},
			fill: func(y *yard, p *world.Proxmox) {
				y.group("md", 3)
				p.Edit(func(site *pve.Site) {
					site.Storage(pve.SharedStorage).UsedGiB = site.Storage(pve.SharedStorage).SizeGiB - 30
				})
			},
		},
		"a VM that the token cannot see has the spare": {
			gibibytes: []int{4, 8, 4}, prepare: func(p *world.Proxmox) { p.Token = pve.PoolToken }, afterLoss: "no host has 4 GiB", upgrade: "no host has 4 GiB",
			fill: func(y *yard, p *world.Proxmox) {
				y.group("md", 3)
				theirVM(p, 100, func(*pve.VM) {})
			},
		},
		"the spare is on a cordoned host": {
			gibibytes: []int{4, 8, 4}, afterLoss: "no host has 4 GiB", upgrade: "no host has 4 GiB",
			fill: func(y *yard, _ *world.Proxmox) {
				spec := infrav1.HostMaintenanceSpec{Backend: "proxmox", Host: "pve2", Mode: infrav1.HostCordon, Server: y.group("md", 3).members[0].Infra().GetClaim().Server}
				y.w.Must(y.w.Kube.Create(y.w.T.Context(), &infrav1.HostMaintenance{ObjectMeta: metav1.ObjectMeta{Name: "pve2"}, Spec: spec}))
			},
		},
	} {
		t.Run(name, func(t *testing.T) {
			p := world.NewProxmox(20)
			if sizedHosts(c.gibibytes...)(p); c.prepare != nil {
				c.prepare(p)
			}
			world.Run(t, p, func(w *world.World) {
				y := newYard(w, func(cluster infrav1.Cluster) {
					if c.cluster != nil {
						c.cluster(cluster)
					}
				})
				c.fill(y, p)
				said := y.own(y.status())
				wantVerdict(w, "after a loss", said.RoomAfterHostLoss, c.afterLoss)
				wantVerdict(w, "an upgrade", said.RoomForUpgrade, c.upgrade)
				if !triesEverything && !slices.Contains([]string{"the spare on one host", "two failure domains have a spare", "one template", "a stranger has the spare GPU"}, name) {
					return
				}
				want(w, "there really is room after any loss", y.reallyHasRoomAfterAnyLoss(p), c.afterLoss == "")
				want(w, "the upgrade really ends", y.reallyUpgrades(), c.upgrade == "")
			})
		})
	}
}

// With machines of several sizes, the answer depends on where each pick puts its machine.
func TestStatusAgreesWithProxmoxOnRandomSites(t *testing.T) {
	t.Parallel()
	seeds := uint64(1)
	if triesEverything {
		seeds = 100
	}
	for seed := range seeds {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			random, p := rand.New(rand.NewPCG(seed, 0)), world.NewProxmox(20)
			sizedHosts(8+random.IntN(9), 8+random.IntN(9), 8+random.IntN(9))(p)
			p.Machine.SchedulerHints.Placement = []infrav1.ProxmoxPlacement{"", infrav1.ProxmoxPlacementMostFreeMemory}[random.IntN(2)]
			world.Run(t, p, func(w *world.World) {
				y := newYard(w)
				y.group("large", 2, withGiB(5+random.Int32N(3)))
				y.setStrategy(y.group("small", 2+random.IntN(2), withGiB(2)), 1, random.IntN(2))
				said := y.own(y.status())
				t.Log(said.RoomAfterHostLoss.Answer, said.RoomForUpgrade.Answer)
				want(w, "room after any loss", said.RoomAfterHostLoss.Answer == overview.Yes, y.reallyHasRoomAfterAnyLoss(p))
				want(w, "room for an upgrade", said.RoomForUpgrade.Answer == overview.Yes, y.reallyUpgrades())
			})
		})
	}
}

func TestStatusCountsOtherClustersThatLoseTheSameHost(t *testing.T) {
	onProxmox(t, sizedHosts(8, 6, 2), func(w *world.World, p *world.Proxmox) {
		y := newYard(w)
		y.group("md", 1)
		wantVerdict(w, "alone", y.own(y.status()).RoomAfterHostLoss, "")
		other := y.neighbor("other", "theirs")
		theirs := other.group("their-md", 1, withGiB(3), func(m infrav1.Machine) {
			m.(*infrav1.ProxmoxMachine).Spec.SchedulerHints.Placement = infrav1.ProxmoxPlacementMostFreeMemory
		})
		p.MigrateVM(world.VMID(theirs.members[0].ID()), "pve1")
		w.Pass(2 * w.Options.Accounts.RestInterval)
		for scope, edit := range map[string]func(*status.Reader){
			"-A": func(*status.Reader) {}, "-n": func(r *status.Reader) { r.Namespace = "default" }, "-A test": func(r *status.Reader) { r.Cluster = "test" },
		} {
			wantVerdict(w, scope, y.own(y.status(edit)).RoomAfterHostLoss, "without pve1")
		}
		want(w, "there really is room", y.reallyHasRoomAfterAnyLoss(p, other), false)
	})
}

func TestStatusAgreesWithWhatWholeServersThenDo(t *testing.T) {
	t.Parallel()
	large := func(m infrav1.Machine) { m.(*infrav1.MaasMachine).Spec.Tags = []string{"large"} }
	for name, c := range map[string]struct {
		rig                world.Rig
		fill               func(*yard)
		afterLoss, upgrade string
	}{
		"a spare MAAS host":      {rig: world.NewMaas(3), fill: func(y *yard) { y.group("md", 2) }},
		"no spare":               {rig: world.NewMaas(2), fill: func(y *yard) { y.group("md", 2) }, afterLoss: "no free host fits", upgrade: "no free host fits"},
		"no spare, and no surge": {rig: world.NewMaas(2), fill: func(y *yard) { y.setStrategy(y.group("md", 2), 0, 1) }, afterLoss: "no free host fits"},
		"spares without the tag": {rig: world.NewMaas(4), fill: func(y *yard) { y.group("md", 1, large) }, afterLoss: "without metal-04", upgrade: "no free host fits"},
		"a spare of another architecture": {rig: world.NewMaas(2), afterLoss: "no free host fits", upgrade: "no free host fits", fill: func(y *yard) {
			y.group("md", 1)
			y.w.Rig.(*world.Maas).EditHost("h00002", func(h *simmaas.Host) { h.Architecture = "arm64/generic" })
		}},
		"a spare that a stranger has taken": {rig: world.NewMaas(2), afterLoss: "no free host fits", upgrade: "no free host fits", fill: func(y *yard) {
			y.group("md", 1)
			y.w.Rig.RunAsStranger("h00002")
		}},
		"a spare device":               {rig: world.NewHivelocity(2), fill: func(y *yard) { y.group("md", 1) }},
		"no spare device":              {rig: world.NewHivelocity(1), fill: func(y *yard) { y.group("md", 1) }, afterLoss: "no free host fits", upgrade: "no free host fits"},
		"no spare device and no surge": {rig: world.NewHivelocity(1), fill: func(y *yard) { y.setStrategy(y.group("md", 1), 0, 1) }, afterLoss: "no free host fits"},
	} {
		t.Run(name, func(t *testing.T) {
			world.Run(t, c.rig, func(w *world.World) {
				y := newYard(w)
				c.fill(y)
				said := y.own(y.status())
				wantVerdict(w, "after a loss", said.RoomAfterHostLoss, c.afterLoss)
				wantVerdict(w, "an upgrade", said.RoomForUpgrade, c.upgrade)
				want(w, "there really is room after a loss", y.reallyReplaces(y.groups[0].members[0].ID()), c.afterLoss == "")
				want(w, "the upgrade really ends", y.reallyUpgrades(), c.upgrade == "")
			})
		})
	}
}
