package lifecycle_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	pve "github.com/nodeyard/nodeyard/internal/sandbox/sim/proxmox"
	"github.com/nodeyard/nodeyard/internal/tools/doctor"
	"github.com/nodeyard/nodeyard/test/support/world"
)

// via gives the guide's token the URLs of some hosts. The template is on pve1.
func via(hosts ...string) func(*world.Proxmox) {
	return func(p *world.Proxmox) { p.Token, p.Via = pve.PoolToken, hosts }
}

func TestProxmoxAHostThatLosesQuorumIsLeftForTheNextURL(t *testing.T) {
	onProxmox(t, via("pve3", "pve2"), func(w *world.World, p *world.Proxmox) {
		cluster := w.ReadyCluster()
		// It still forwards the clone, and then knows nothing of the VM.
		w.InjectOnce("clone", world.Fault{Before: func() { p.SetHostIsolated("pve3", true) }})
		machine := awaitJoined(w, cluster.NewMachine("worker", onHosts("pve1")))
		want(w, "clones", w.CallsLike("clone"), 1)
		machine.Delete().AwaitGone()
		want(w, "what is left", fmt.Sprint(p.Held()), "[]")
	})
}

func TestProxmoxAHostWithoutQuorumProvesNoVMGone(t *testing.T) {
	for name, cutOff := range map[string]func(*pve.Site){
		"corosync has stopped":            func(*pve.Site) {},
		"it has started without corosync": func(site *pve.Site) { site.Host("pve3").WithoutCorosync = true },
	} {
		t.Run(name, func(t *testing.T) {
			onProxmox(t, via("pve2", "pve3"), func(w *world.World, p *world.Proxmox) {
				p.SetHostIsolated("pve3", true)
				p.Edit(cutOff)
				machine := awaitJoined(w, w.ReadyCluster().NewMachine("worker", onHosts("pve1")))
				restore := w.CutOff(p.Address("pve2"))
				w.Pass(10 * time.Minute)
				want(w, "Ready", machine.Ready().Status, metav1.ConditionTrue)

				machine.Delete().AwaitReason(infrav1.DeletionBlockedReason)
				w.Pass(time.Hour)
				want(w, "the VM", held(w, machine.ID()).State, "running")
				restore()
				machine.AwaitGone()
				want(w, "what is left", fmt.Sprint(p.Held()), "[]")
			})
		})
	}
}

func TestProxmoxACloneThatItsHostCouldNotClearAwayIsNotForgotten(t *testing.T) {
	for name, token := range map[string]pve.Token{"admin": pve.AdminToken, "pool": pve.PoolToken} {
		t.Run(name, func(t *testing.T) {
			onProxmox(t, func(p *world.Proxmox) { withSlowClones(p); p.Token, p.Via = token, []string{"pve2"} }, func(w *world.World, p *world.Proxmox) {
				machine := w.ReadyCluster().NewMachine("worker")
				awaitTask(w, machine, "clone")
				id := machine.ID()
				w.Pass(time.Minute)
				p.SetHostIsolated("pve1", true)
				w.Pass(10 * time.Minute)
				p.SetHostIsolated("pve1", false)
				wantText(w, machine.AwaitReason(infrav1.MisconfiguredReason), id, "destroy")
				want(w, "the claim", machine.ID(), id)
				p.DestroyVM(world.VMID(id))
				wantInstances(w, machine.AwaitRunning().ID())
			})
		})
	}
}

func TestProxmoxTheOnlyURLsHostSaysThatItHasNoQuorum(t *testing.T) {
	onProxmox(t, via("pve3"), func(w *world.World, p *world.Proxmox) {
		cluster := w.ReadyCluster()
		p.SetHostIsolated("pve3", true)
		wantText(w, clusterCondition(w, cluster, infrav1.BackendAvailableCondition, infrav1.BackendUnreachableReason), "pve3", "no quorum", "pvecm status")
		machine := cluster.NewMachine("worker")
		w.Pass(10 * time.Minute)
		want(w, "writes", w.CallsLike(""), 0)
		p.SetHostIsolated("pve3", false)
		machine.AwaitRunning()
	})
}

func TestProxmoxALoadBalancerThatStillLeadsToAHostWithoutQuorumLeaksNothing(t *testing.T) {
	onProxmox(t, via(world.Balancer), func(w *world.World, p *world.Proxmox) {
		p.SetHostIsolated("pve3", true)
		all := newMachines(w.ReadyCluster(), "worker", 8, onHosts("pve1", "pve2"))
		for _, machine := range all {
			awaitJoined(w, machine)
		}
		for range 60 {
			w.Pass(10 * time.Second)
			want(w, "a machine is not Ready", slices.ContainsFunc(all, func(m world.Machine) bool { return m.Ready().Status != metav1.ConditionTrue }), false)
		}
		for _, machine := range all {
			machine.Delete().AwaitGone()
		}
		want(w, "what is left", fmt.Sprint(p.Held()), "[]")
	})
}

// That is the token of everyone who followed the first release's guide.
func TestProxmoxATokenThatCannotSeeQuorumBlocksAndNamesTheGrant(t *testing.T) {
	onProxmox(t, withPoolToken, func(w *world.World, p *world.Proxmox) {
		cluster := w.ReadyCluster()
		running, vanished := awaitJoined(w, cluster.NewMachine("running")), awaitJoined(w, cluster.NewMachine("vanished"))
		var granted []pve.ACL
		p.Edit(func(site *pve.Site) {
			account := site.Account(pve.PoolToken.ID)
			granted = account.ACLs
			account.ACLs = slices.DeleteFunc(slices.Clone(granted), func(acl pve.ACL) bool { return acl.Path == "/" })
		})
		w.Restart()
		p.DestroyVM(world.VMID(vanished.ID()))
		grant, check := []string{"Sys.Audit on /", "pveum acl modify /", "--propagate 0"}, untouched(w)

		added := cluster.NewMachine("added")
		wantText(w, added.AwaitReason(infrav1.MisconfiguredReason), grant...)
		wantText(w, vanished.Delete().AwaitReason(infrav1.DeletionBlockedReason), grant...)
		wantText(w, newDraft(w, 1).told(doctor.Fault), grant...)
		w.Pass(time.Hour)
		want(w, "Ready", running.Ready().Status, metav1.ConditionTrue)
		want(w, "BackendAvailable", world.Condition(running.Infra(), infrav1.BackendAvailableCondition).Status, metav1.ConditionTrue)
		check()

		p.Edit(func(site *pve.Site) { site.Account(pve.PoolToken.ID).ACLs = granted })
		vanished.AwaitGone()
		added.AwaitRunning()
	})
}

func TestProxmoxTheDoctorNamesAURLWhoseHostHasNoQuorum(t *testing.T) {
	onProxmox(t, via("pve1", "pve3"), func(w *world.World, p *world.Proxmox) {
		p.SetHostIsolated("pve3", true)
		wantText(w, newDraft(w, 1).told(doctor.Warning), "pve3.proxmox.test:8006 has no quorum")
	})
}
