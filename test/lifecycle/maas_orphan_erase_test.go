package lifecycle_test

import (
	"testing"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	simmaas "github.com/nodeyard/nodeyard/internal/sandbox/sim/maas"
	"github.com/nodeyard/nodeyard/internal/tools/orphans"
	"github.com/nodeyard/nodeyard/test/support/world"
)

func TestMaasAnOrphanIsNeitherErasedNorFreedUnerasedUnasked(t *testing.T) {
	onMaas(t, 1, nil, func(w *world.World, maas *world.Maas) {
		machine := w.ReadyCluster().NewMachine("cp").AwaitRunning()
		// No annotation could follow this edit.
		w.StopManager()
		world.Edit(w, machine.Infra(), erasing(infrav1.MaasDiskEraseNone))
		w.Annotate(machine.Infra(), infrav1.AbandonAnnotation, "true")
		machine.Delete()
		w.Restart()
		machine.AwaitGone()
		wantText(w, findOrphans(w).release("maas/h00001"), "--disk-erase Secure", "--disk-erase None")
		want(w, "the host", maas.Host("h00001").Status, simmaas.Deployed)
		want(w, "erased", maas.Host("h00001").Erased, "")
	})
}

func TestMaasAnOrphanIsErasedAsItsReleaseSays(t *testing.T) {
	for _, c := range []struct {
		name                 string
		stated, noted, asked infrav1.MaasDiskErase
		says                 string
		erased               simmaas.EraseMode
	}{
		{"as noted", "", infrav1.MaasDiskEraseSecure, infrav1.MaasDiskEraseSecure, "will be erased (Secure)", simmaas.EraseSecure},
		{"not at all", "", infrav1.MaasDiskEraseSecure, infrav1.MaasDiskEraseNone, "no disk erasure", ""},
		{"without a note", infrav1.MaasDiskEraseNone, "", infrav1.MaasDiskEraseFull, "will be erased (Full)", simmaas.EraseFull},
		{"without a note or a mode", infrav1.MaasDiskEraseNone, "", "", "no disk erasure", ""},
	} {
		t.Run(c.name, func(t *testing.T) {
			onMaas(t, 1, nil, func(w *world.World, maas *world.Maas) {
				name := abandon(w, w.ReadyCluster().NewMachine("cp", erasing(c.stated)).AwaitRunning())
				found := findOrphans(w, func(f *orphans.Finder) { f.DiskErase = c.asked })
				want(w, "the note", found.Orphans[0].NotedErase, c.noted)
				says, err := found.finder.Disks(found.Orphans[0])
				w.Must(err)
				wantText(w, says, c.says)
				want(w, "failures", found.release(name), "")
				want(w, "erased", maas.Host("h00001").Erased, c.erased)
				wantInstances(w)
			})
		})
	}
}

func TestOrphansRefusesAnUnknownEraseMode(t *testing.T) {
	for _, mode := range []string{"Auto", "none", "Shred"} {
		if _, err := orphans.ParseDiskErase(mode); err == nil {
			t.Errorf("%q was taken", mode)
		}
	}
}
