package lifecycle_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"sigs.k8s.io/yaml"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	pve "github.com/nodeyard/nodeyard/internal/sandbox/sim/proxmox"
	"github.com/nodeyard/nodeyard/internal/tools/doctor"
	"github.com/nodeyard/nodeyard/test/support/world"
)

func cutPower(p *world.Proxmox, host string) {
	p.SetHostDown(host, true)
	p.SetHostDown(host, false)
}

func startAtBoot(value *bool) func(infrav1.Machine) {
	return vmWith(func(s *vmSettings) { s.StartAtBoot = value })
}

func withTemplateOnBoot(value string) func(*world.Proxmox) {
	return func(p *world.Proxmox) {
		if value != "" {
			p.Site.VMs[pve.DefaultTemplateID].Config["onboot"] = value
		}
	}
}

func TestProxmoxVMsComeBackAfterAPowerCutUnlessTheSpecSaysNo(t *testing.T) {
	for _, inherited := range []string{"", "0", "1"} {
		t.Run("the template's onboot="+inherited, func(t *testing.T) {
			onProxmox(t, withTemplateOnBoot(inherited), func(w *world.World, p *world.Proxmox) {
				w.SetNodesJoin(false)
				cluster := w.ReadyCluster()
				for name, setting := range map[string]*bool{"unset": nil, "on": new(true), "off": new(false)} {
					machine := cluster.NewMachine(name, onHosts("pve2"), startAtBoot(setting)).AwaitRunning()
					cutPower(p, "pve2")
					want(w, name+" runs", p.VMOf(machine).Running, name != "off")
				}
			})
		})
	}
}

func TestProxmoxAVMStartsAtBootWhateverBecomesOfTheCallThatSaysSo(t *testing.T) {
	for name, fault := range map[string]world.Fault{"dropped": {Drop: true}, "unanswered": {LoseReply: true}, "a crash": {Drop: true, Crash: true}} {
		t.Run(name, func(t *testing.T) {
			onProxmox(t, withPoolToken, func(w *world.World, p *world.Proxmox) {
				struck := w.InjectAt(2, func(write world.Write) bool { return write.Is("PUT qemu/config") }, fault)
				w.SetNodesJoin(false)
				machine := w.ReadyCluster().NewMachine("worker").AwaitRunning()
				want(w, "the fault struck", struck(), true)
				want(w, "onboot", p.VMOf(machine).Config["onboot"], "1")
			})
		})
	}
}

func TestProxmoxAHostStartsNoVMThatIsUnfinishedOrHasFailed(t *testing.T) {
	for name, reach := range map[string]func(*world.World, *world.Proxmox, world.Machine){
		"unfinished": func(w *world.World, p *world.Proxmox, m world.Machine) {
			p.AddFault(pve.Fault{Task: pve.TaskResize, Hang: true})
			awaitTask(w, m, "resize")
		},
		"failed": func(w *world.World, p *world.Proxmox, m world.Machine) {
			p.FailNext(1, "start failed")
			w.InjectOnce("POST qemu/config", world.Fault{Drop: true})
			w.Await("the failure", func() bool { return m.Infra().GetClaim() != nil && m.Infra().Binding().Claim.Failure != "" })
		},
	} {
		t.Run(name, func(t *testing.T) {
			onProxmox(t, withTemplateOnBoot("1"), func(w *world.World, p *world.Proxmox) {
				machine := w.ReadyCluster().NewMachine("worker", onHosts("pve2"), startAtBoot(new(true)))
				reach(w, p, machine)
				w.StopManager()
				cutPower(p, "pve2")
				want(w, "the VM", held(w, machine.ID()).State, "stopped")
				w.Restart()
				want(w, "onboot in the end", p.VMOf(machine.AwaitRunning()).Config["onboot"], "1")
			})
		})
	}
}

// The fence has ended all that ran, and a kubelet that boots starts only the Pods that are still its own.
func TestProxmoxAFencedVMThatItsHostStartsEndsTheFence(t *testing.T) {
	onProxmox(t, nil, func(w *world.World, p *world.Proxmox) {
		machine := linkedWorker(w)
		addPod(w, machine, "stuck")
		machine.Hang(fencing)
		w.Await("the taint", func() bool { return fenced(machine) })
		check := untouched(w)
		cutPower(p, p.VMOf(machine).Host)
		want(w, "it runs", p.VMOf(machine).Running, true)
		w.Await("the taint to go", func() bool { return !fenced(machine) })
		wantReboots(w, machine, 1)
		check()
	})
}

func TestProxmoxARunningVMThatWouldStayOffIsLeftAloneAndNamedByTheDoctor(t *testing.T) {
	onProxmox(t, withPoolToken, func(w *world.World, p *world.Proxmox) {
		cluster := w.ReadyCluster()
		old, managed := cluster.NewMachine("old"), cluster.NewMachine("managed")
		all := []world.Machine{old, managed, cluster.NewMachine("new"), cluster.NewMachine("off", startAtBoot(new(false)))}
		d := newDraft(w)
		d.environment = p.Credentials(world.Server)
		text := d.text()
		for _, machine := range all {
			infra := awaitJoined(w, machine).Infra()
			infra.GetObjectKind().SetGroupVersionKind(infrav1.GroupVersion.WithKind("ProxmoxMachine"))
			document, err := yaml.Marshal(infra)
			w.Must(err)
			text += fmt.Sprintf("---\n%s---\n{apiVersion: cluster.x-k8s.io/v1beta2, kind: Machine, metadata: {name: %q}, spec: {clusterName: test, "+
				"infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: ProxmoxMachine, name: %[2]q}}}\n", document, machine.Key.Name)
		}
		p.SetHA(world.VMID(managed.ID()), true)
		p.Edit(func(site *pve.Site) {
			delete(site.VMs[world.VMID(old.ID())].Config, "onboot")
			delete(site.VMs[world.VMID(managed.ID())].Config, "onboot")
		})
		check := untouched(w)
		w.Restart()
		w.Pass(time.Hour)

		report, err := d.examineText(text)
		w.Must(err)
		var told []string
		for _, f := range report.Findings {
			if f.Level == doctor.Warning && strings.Contains(f.Problem, "power cut") {
				told = append(told, fmt.Sprint(f.Objects, f.Remedy))
			}
		}
		want(w, fmt.Sprint("warnings among ", report.Findings), len(told), 1)
		wantText(w, fmt.Sprint(told), "default/old", "qm set "+old.ID()+" --onboot 1")
		check()
	})
}
