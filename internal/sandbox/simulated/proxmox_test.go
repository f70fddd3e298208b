package simulated

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	simproxmox "github.com/nodeyard/nodeyard/internal/sandbox/sim/proxmox"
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

func TestAStoredPoolTokenGainsTheGrantToReadQuorumOnce(t *testing.T) {
	old := simproxmox.NewSite(3)
	account := old.Account(simproxmox.PoolToken.ID)
	want := len(account.ACLs)
	account.ACLs = slices.DeleteFunc(account.ACLs, func(acl simproxmox.ACL) bool { return acl.Path == "/" })
	stored, err := json.Marshal(old)
	if err != nil {
		t.Fatal(err)
	}
	for range 2 {
		simulator, err := proxmox.Start(Options{Stored: stored, Hosts: 3, Version: "9", Save: func(data []byte) { stored = data }})
		if err != nil {
			t.Fatal(err)
		}
		request, reply := httptest.NewRequestWithContext(t.Context(), http.MethodGet, "/api2/json/cluster/status", http.NoBody), httptest.NewRecorder()
		request.Header.Set("Authorization", simproxmox.PoolToken.Header())
		simulator.ServeHTTP(reply, request)
		simulator.(proxmoxSimulator).Edit(func(site *simproxmox.Site) {
			if got := len(site.Account(simproxmox.PoolToken.ID).ACLs); reply.Code != http.StatusOK || got != want {
				t.Errorf("got %d %s with %d ACLs, want %d ACLs", reply.Code, reply.Body, got, want)
			}
		})
		simulator.Close()
	}
}
