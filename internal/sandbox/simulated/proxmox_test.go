package simulated

import (
	"net/http"
	"net/http/httptest"
	"testing"
	"testing/synctest"
	"time"

	simproxmox "github.com/nodeyard/nodeyard/internal/sim/proxmox"
)

func TestAProxmoxHostFailsStartsUntilItIsUpAgainEvenAfterAReopening(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var stored []byte
		start := func() Simulator {
			simulator, err := proxmox.Start(Options{Stored: stored, Hosts: 3, Version: "9", Save: func(data []byte) { stored = data }})
			if err != nil {
				t.Fatal(err)
			}
			return simulator
		}
		first := start()
		first.(proxmoxSimulator).CreateVM(simproxmox.VMSpec{VMID: 100, Host: "pve2", Name: "web"})
		id, isMachine := first.FindMachine("web")
		host, isHost := first.FindHost("pve2")
		if _, vmIsHost := first.FindHost("web"); !isMachine || !isHost || vmIsHost {
			t.Fatalf("found the machine: %t, the host: %t, the machine as a host: %t", isMachine, isHost, vmIsHost)
		}
		first.SetPower(id, false)
		first.SetHost(host, HostFailsDeployments)
		first.Close()

		reopened := start()
		defer reopened.Close()
		for _, want := range []string{"stopped", "running"} {
			request := httptest.NewRequestWithContext(t.Context(), http.MethodPost, "/api2/json/nodes/pve2/qemu/100/status/start", http.NoBody)
			request.Header.Set("Authorization", simproxmox.AdminToken.Header())
			reopened.ServeHTTP(httptest.NewRecorder(), request)
			time.Sleep(time.Minute)
			if got := reopened.Inventory(); len(got) != 1 || got[0].State != want {
				t.Errorf("got %v, want it %s", got, want)
			}
			reopened.SetHost(host, HostUp)
		}
	})
}
