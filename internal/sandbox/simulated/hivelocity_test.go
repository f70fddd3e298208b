package simulated

import (
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	simhivelocity "github.com/nodeyard/nodeyard/internal/sandbox/sim/hivelocity"
)

func TestAHivelocityReloadHangsUntilItsHostIsUpAgainEvenAfterAReopening(t *testing.T) {
	for _, fault := range []HostState{HostDown, HostFailsDeployments} {
		synctest.Test(t, func(t *testing.T) {
			var stored []byte
			start := func() Simulator {
				simulator, err := hivelocity.Start(Options{Stored: stored, Hosts: 2, Version: hivelocity.Version, Save: func(data []byte) { stored = data }})
				if err != nil {
					t.Fatal(err)
				}
				return simulator
			}
			first := start()
			first.(hivelocitySimulator).RunAsOldProvider("10002", "shop", "web")
			id, found := first.FindHost("web")
			if !found {
				t.Fatal("found no host called web")
			}
			first.SetHost(id, fault)
			request := httptest.NewRequestWithContext(t.Context(), http.MethodPut, hivelocity.Path+"/bare-metal-devices/"+id+"?skipPowerCheck=true",
				strings.NewReader(`{"hostname":"web.example.com","osName":"Ubuntu 24.04"}`))
			request.Header.Set("X-API-KEY", simhivelocity.APIKey)
			request.Header.Set("Content-Type", "application/json")
			first.ServeHTTP(httptest.NewRecorder(), request)
			first.Close()

			reopened := start()
			defer reopened.Close()
			for _, want := range []string{"Reloading", "ON"} {
				time.Sleep(time.Hour)
				if got := reopened.Inventory(); len(got) != 1 || got[0].State != want {
					t.Errorf("got %v, want it %s", got, want)
				}
				reopened.SetHost(id, HostUp)
			}
		})
	}
}

func TestTheHivelocityVariablesSelectAllButTheLastFourDevices(t *testing.T) {
	for i, d := range newHivelocitySite(hivelocity.Hosts).Devices {
		selected := d.Location == simhivelocity.DefaultLocation && slices.Contains(d.Tags, "caphv-use=allow") &&
			slices.Contains(d.Tags, "caphvlabel:deviceType="+simhivelocity.DefaultDeviceType)
		if selected != (i < hivelocity.Hosts-4) {
			t.Errorf("device %d in %s with %q is selected: %t", i, d.Location, d.Tags, selected)
		}
	}
}
