package lifecycle_test

import (
	"strings"
	"testing"

	pve "github.com/nodeyard/nodeyard/internal/sandbox/sim/proxmox"
	"github.com/nodeyard/nodeyard/test/support/world"
)

func isoStorageOf(m world.Machine) string {
	_, volume, _ := strings.Cut(m.Infra().Binding().Claim.BootstrapMedium, "/")
	storage, _, _ := strings.Cut(volume, ":")
	return storage
}

func TestProxmoxTheISOGoesWhereTheFewestCanReadIt(t *testing.T) {
	add := func(site *pve.Site, name string, shared bool, files ...string) {
		site.Storages = append(site.Storages, &pve.Storage{Name: name, Type: "dir", Content: []string{"iso"}, Shared: shared, SizeGiB: 100})
		for _, file := range files {
			site.AddISO("pve2", name, file, []byte("x"))
		}
	}
	for name, c := range map[string]struct {
		prepare func(*pve.Site)
		want    string
	}{
		"the host's own before a shared one": {func(*pve.Site) {}, "local"},
		"not a library of installers":        {func(s *pve.Site) { add(s, "library", true, "debian.iso") }, "local"},
		"one of its own": {func(s *pve.Site) {
			add(s, "installers", false, "debian.iso")
			add(s, "seeds", false, "nodeyard-0123456789abcdef01234567.iso")
		}, "seeds"},
		"one of its own, if only that is shared": {func(s *pve.Site) { add(s, "seeds", true) }, "seeds"},
		"of two of its own, the host's": {func(s *pve.Site) {
			add(s, "everywhere", true)
			add(s, "seeds", false)
		}, "seeds"},
		"a shared one if the host's is full": {func(s *pve.Site) { s.Storage("local").UsedGiB = 100 }, "shared"},
	} {
		t.Run(name, func(t *testing.T) {
			onProxmox(t, func(p *world.Proxmox) {
				p.Site.Storage(pve.LocalISOStorage).Content = []string{"iso", "vztmpl", "backup"}
				c.prepare(p.Site)
			}, func(w *world.World, _ *world.Proxmox) {
				w.SetNodesJoin(false)
				want(w, "the storage", isoStorageOf(w.ReadyCluster().NewMachine("worker", onHosts("pve2")).AwaitRunning()), c.want)
			})
		})
	}
}

func TestProxmoxTheISOGoesToSharedStorageWhileSSHToItsHostIsBroken(t *testing.T) {
	onProxmox(t, withISOsOnPve2("", "pve1"), func(w *world.World, p *world.Proxmox) {
		setSSHDown := func(down bool) { p.Edit(func(site *pve.Site) { site.Host("pve2").SSHDown = down }) }
		w.SetNodesJoin(false)
		cluster := w.ReadyCluster()
		setSSHDown(true)
		first := cluster.NewMachine("first").AwaitRunning()
		want(w, "the storage", isoStorageOf(first), pve.SharedStorage)
		want(w, "attempts used", attemptsUsed(first), 0)
		want(w, "copies of the keys", leftoverCopies(p), 0)
		want(w, "an event", w.HasEvent("add the URL of pve2"), true)

		setSSHDown(false)
		w.Pass(4 * w.SettleTime())
		want(w, "the storage afterwards", isoStorageOf(cluster.NewMachine("second").AwaitRunning()), pve.LocalISOStorage)
	})
}

func TestProxmoxAnISOStaysWhereItsClaimSays(t *testing.T) {
	onProxmox(t, nil, func(w *world.World, p *world.Proxmox) {
		w.SetNodesJoin(false)
		p.AddFault(pve.Fault{Task: pve.TaskUpload, Hang: true, Exit: "copy failed"})
		machine := w.ReadyCluster().NewMachine("worker", vmWith(func(s *vmSettings) { s.ISOStorage = pve.SharedStorage }))
		awaitTask(w, machine, "upload-iso")
		world.Edit(w, machine.Infra(), vmWith(func(s *vmSettings) { s.ISOStorage = "" }))
		p.ResumeTasks()
		want(w, "the storage", isoStorageOf(machine.AwaitRunning()), pve.SharedStorage)
		want(w, "ISOs", isos(p), 1)
	})
}
