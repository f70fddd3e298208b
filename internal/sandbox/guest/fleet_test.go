package guest

import (
	"net/netip"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/nodeyard/nodeyard/internal/sandbox/sim"
)

func TestWhatEndsAHangAndAWreck(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		fleet := &Fleet{DiskDir: t.TempDir(), LogDir: t.TempDir()}
		defer fleet.Close()
		// With no user data, a boot that goes well gets as far as cloud-init.
		const id, booted, wrecked, nothing = "one", "cloud-init", "wrecked", ""
		powerOn := func(when, want string) {
			t.Helper()
			synctest.Wait()
			before, _ := os.ReadFile(filepath.Join(fleet.LogDir, id, "console.log"))
			fleet.PowerOn(sim.Boot{ID: id, Addresses: []netip.Addr{netip.MustParseAddr("198.18.0.5")}})
			synctest.Wait()
			console, err := os.ReadFile(filepath.Join(fleet.LogDir, id, "console.log"))
			if got := string(console[len(before):]); err != nil || !strings.Contains(got, want) || (want == nothing && got != "") {
				t.Errorf("%s: the console has %q, want %q: %v", when, got, want, err)
			}
		}
		if fleet.Hang(id) || fleet.Wreck(id) {
			t.Error("a machine that is off can hang")
		}
		powerOn("at first", booted)
		fleet.Hang(id)
		powerOn("while it hangs", nothing)
		fleet.PowerOff(id)
		powerOn("after a hang and a power cycle", booted)
		fleet.Wreck(id)
		powerOn("while it is wrecked", nothing)
		fleet.PowerOff(id)
		powerOn("after a wreck and a power cycle", wrecked)
		fleet.Wipe(id)
		powerOn("after a new installation", booted)
	})
}
