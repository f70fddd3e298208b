package lifecycle_test

import (
	"testing"
	"time"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	simmaas "github.com/nodeyard/nodeyard/internal/sandbox/sim/maas"
	"github.com/nodeyard/nodeyard/test/support/world"
)

func TestMaasAutoErasesAsIfNoModeWereStated(t *testing.T) {
	onMaas(t, 1, nil, func(w *world.World, maas *world.Maas) {
		cluster := w.ReadyCluster()
		for _, c := range []struct {
			name            string
			oneDisk, forced bool
			erased          simmaas.EraseMode
		}{
			{"worker-with-data-disks", false, false, ""},
			{"worker-with-one-disk", true, false, simmaas.EraseSecure},
			{"cp", false, false, simmaas.EraseSecure},
			{"cp-on-a-site-that-forces-quick", false, true, simmaas.EraseQuick},
		} {
			setOneDisk(maas, c.oneDisk)
			maas.Edit(func(site *simmaas.Site) { site.ForceErase, site.EraseMode = c.forced, simmaas.EraseQuick })
			w.Pass(5 * time.Minute)
			cluster.NewMachine(c.name, erasing(infrav1.MaasDiskEraseAuto)).AwaitRunning().Delete().AwaitGone()
			want(w, c.name, maas.Host("h00001").Erased, c.erased)
		}
	})
}
