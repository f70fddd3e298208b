package hivelocity_test

import (
	"encoding/json"
	"net/netip"
	"reflect"
	"testing"
	"testing/synctest"
	"time"

	"github.com/nodeyard/nodeyard/internal/sandbox/sim"
	"github.com/nodeyard/nodeyard/internal/sandbox/sim/hivelocity"
)

const shutdown, boot = "POST /device/10001/power?action=shutdown", "POST /device/10001/power?action=boot"

func TestPower(t *testing.T) {
	run(t, "passes through PENDING", hivelocity.Quirks{}, func(c client) {
		c.RunAsOldProvider(one, "shop", "web")
		c.expect(boot, 400, "powered on")
		c.expect(shutdown, 202, "PENDING")
		c.expect(reloadLine(one, ""), 400, "Power Off device")
		c.expectRunning(one, true)
		wait(time.Minute)
		c.expectRunning(one, false)
		c.expect(shutdown, 400, "Can't do this while server is powered off.")
		c.expect(boot, 202, "PENDING")
		wait(time.Minute)
		c.expect("POST /device/10001/power?action=reboot", 202)
		c.expectRunning(one, false)
		wait(time.Minute)
		c.expectRunning(one, true)
	})
	run(t, "may ignore a shutdown", hivelocity.Quirks{PowerSkipsPending: true, RedundantPowerAccepted: true}, func(c client) {
		c.setFaults(one, hivelocity.Faults{IgnoreShutdown: true})
		c.expect(shutdown, 202, `"ON"`)
		wait(time.Minute)
		c.expect(boot, 202, `"ON"`)
	})
}

func TestReload(t *testing.T) {
	install := script("install", "m")
	run(t, "lags, wipes and boots", hivelocity.Quirks{}, func(c client) {
		c.startReload(one, install)
		c.expectState(one, "OFF", false, "IN_USE")
		c.expect(reloadLine(one, install), 400, "already being reloaded")
		wait(hivelocity.ReloadTime - time.Second)
		c.expectState(one, "ON", true, "WAIT_FOR_HARDWARE_SCAN")
		c.expectRunning(one, false)
		wait(time.Second)
		want := sim.Boot{
			ID: one, Addresses: []netip.Addr{netip.MustParseAddr("198.18.128.2")}, CPUs: 8, MemoryMiB: 32768, Hostname: "web", UserData: []byte(install),
		}
		if got, _ := c.booted(one); !reflect.DeepEqual(got, want) || c.hardware.wipes != 1 || c.Reloads(one) != 1 {
			c.t.Errorf("got %+v after %d wipes and %d reloads", got, c.hardware.wipes, c.Reloads(one))
		}
		c.expectState(one, "ON", false, "IN_USE")
	})
	run(t, "is not started by tags", hivelocity.Quirks{}, func(c client) {
		c.expect(`PUT /bare-metal-devices/10001 {"hostname":"device-10001.example.com","osName":"Ubuntu 20.x","tags":["a"]}`, 200, `["a"]`)
		wait(time.Minute)
		c.expectState(one, "ON", false, "IN_USE")
	})
	run(t, "drops a script that it does not recognise", hivelocity.Quirks{}, func(c client) {
		c.reload(one, "## template: jinja\n#cloud-config\n")
		if got, running := c.booted(one); !running || got.UserData != nil {
			c.t.Errorf("got %+v", got)
		}
	})
	run(t, "fails", hivelocity.Quirks{ReloadOfFailedRefused: true, EventsNewestFirst: true}, func(c client) {
		c.setFaults(one, hivelocity.Faults{FailInstall: "No disk"})
		c.reload(one, script("wipe", "m"))
		c.expectRunning(one, true)
		c.reload(one, install)
		c.expectState(one, "ON", false, "FAILED")
		c.expectRunning(one, false)
		c.expect("GET /device/10001/events", 200, `"No disk"},{`)
		c.expect(reloadLine(one, ""), 400, "contact support")
	})
	run(t, "hangs until it is helped", hivelocity.Quirks{}, func(c client) {
		c.setFaults(one, hivelocity.Faults{HangInstall: true})
		c.reload(one, install)
		c.expectState(one, "ON", true, "PROVISION_STARTED")
		c.expect(shutdown, 202)
		wait(time.Hour)
		c.FinishReload(one)
		wait(hivelocity.ReloadTime)
		c.expectRunning(one, true)
	})
	run(t, "needs power", hivelocity.Quirks{}, func(c client) {
		c.startReload(one, install)
		wait(5 * time.Minute)
		c.expect(shutdown, 202)
		wait(time.Hour)
		c.expectState(one, "OFF", true, "PROVISION_STARTED")
		c.expect(boot, 202)
		wait(hivelocity.ReloadTime)
		c.expectRunning(one, true)
	})
	run(t, "is for support without a status", hivelocity.Quirks{}, func(c client) {
		c.setFaults(one, hivelocity.Faults{NullStatus: true})
		c.expect("GET /device/10001", 200, `"spsStatus":null`)
		c.expect(reloadLine(one, ""), 400, "contact support")
	})
	quirks := hivelocity.Quirks{
		ExtraReloadLag: time.Minute, PowerOnDuringLag: true, ScriptShownLate: true, IsReloadOnlyEarly: true, OmittedFieldsCleared: true,
		ShutdownDuringReloadRefused: true, RefusalStatus: 409, ReloadChangesAddress: true, ScriptShownWithCRLF: true,
	}
	run(t, "under quirks", quirks, func(c client) {
		c.startReload(one, install)
		wait(time.Minute)
		c.expectState(one, "ON", false, "IN_USE")
		c.expect(shutdown, 409)
		wait(5 * time.Minute)
		c.expectState(one, "ON", false, "PROVISION_STARTED")
		c.expect("GET /bare-metal-devices/10001", 200, `"script":null`, `"tags":[]`, "device-10001.example.com")
		wait(hivelocity.ReloadTime)
		c.expect("GET /bare-metal-devices/10001", 200, `#cloud-config\r\n`, "web.example.com", "198.18.128.4")
	})
}

func TestAStoredSiteResumesItsReloads(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var stored []byte
		first := start(t, hivelocity.NewSite(2), sim.Options{Speed: 10, Save: func(data []byte) { stored = data }})
		first.RunAsOldProvider(two, "shop", "db")
		first.startReload(one, script("install", "m"))
		wait(time.Minute)
		first.Close()

		var site hivelocity.Site
		if err := json.Unmarshal(stored, &site); err != nil {
			t.Fatal(err)
		}
		second := start(t, &site, sim.Options{Speed: 10})
		second.expectRunning(two, true)
		second.expectRunning(one, false)
		wait(hivelocity.ReloadTime/10 - time.Minute)
		second.expectRunning(one, true)
	})
}
