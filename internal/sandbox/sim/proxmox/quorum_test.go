package proxmox_test

import (
	"encoding/json"
	"testing"

	"github.com/nodeyard/nodeyard/internal/sandbox/sim"
	"github.com/nodeyard/nodeyard/internal/sandbox/sim/proxmox"
)

func TestAnIsolatedHostAnswersFromItsFrozenCopy(t *testing.T) {
	simulate(t, realistic, func(u user) {
		u.SetHostIsolated("pve3", true)
		stale, fresh := u.as(proxmox.PoolToken).via("pve3"), u.as(proxmox.PoolToken).via("pve2")
		stale.clone(100, "target=pve2")

		contains(u, stale.do("GET nodes/pve2/qemu/100/config"), "403", "(/vms/100, VM.Audit)")
		contains(u, stale.do("GET cluster/nextid", "vmid=100"), `{"data":"100"}`)
		equal(u, stale.row("qemu/100"), row{})
		contains(u, stale.outcome(stale.do(cloneTemplate, cloneParams(100)...)), "File exists")
		contains(u, stale.do("GET cluster/ha/status/current"), `"quorate":0`, `"node":"pve3"`)
		contains(u, fresh.do("GET cluster/ha/status/current"), `"quorate":1`)
		contains(u, stale.do("GET cluster/status"), `"quorate":1`, `"name":"pve3","nodeid":3,"ip":"192.0.2.13","local":1,"online":1`)

		contains(u, fresh.do("GET cluster/nextid", "vmid=100"), "VM 100 already exists")
		contains(u, fresh.do("GET cluster/status"), `"quorate":1`, `"local":0,"online":0`)
		equal(u, fresh.row("node/pve3").Status, "offline")

		equal(u, stale.row("node/pve1").Status, "online")
		u.until("the statistics to expire", func() bool { return stale.row("node/pve1").Status == "unknown" })
		equal(u, stale.row("node/pve3").Status, "online")
		equal(u, fresh.row("storage/pve3/shared").Status, "unknown")

		u.SetHostIsolated("pve3", false)
		equal(u, stale.row("qemu/100").Node, "pve2")
	})
}

func TestAnIsolatedHostRunsItsVMsAndRefusesWrites(t *testing.T) {
	simulate(t, instant, func(u user) {
		const vm = "nodes/pve3/qemu/100"
		u.CreateVM(proxmox.VMSpec{VMID: 100, Host: "pve3"})
		u.SetHostIsolated("pve3", true)
		contains(u, u.do("GET "+vm+"/status/current"), `"status":"running"`)
		contains(u, u.do("PUT "+vm+"/config", "name=b"), "500", "Permission denied")
		u.must("POST " + vm + "/status/stop")
		contains(u, u.do("GET "+vm+"/status/current"), `"status":"stopped"`)
		contains(u, u.do("POST "+vm+"/status/start"), "no quorum")
		contains(u, u.outcome(u.do("DELETE "+vm)), "Permission denied")

		u.clone(101, "target=pve3")
		contains(u, u.do("GET nodes/pve3/qemu/101/config"), "does not exist")

		u.SetHostIsolated("pve2", true)
		contains(u, u.do("GET cluster/status"), `"quorate":0`)
		contains(u, u.do(cloneTemplate, cloneParams(102)...), "no quorum")
	})
}

func TestACloneThatLosesQuorumLeavesItsLockedStub(t *testing.T) {
	simulate(t, realistic, func(u user) {
		upid := u.begin(cloneTemplate, cloneParams(100, "full=1")...)
		u.until("the stub", func() bool { _, found := u.VM(100); return found })
		u.SetHostIsolated("pve1", true)
		contains(u, u.wait(upid), "clone failed")
		equal(u, u.vm(100).Config["lock"], "clone")
	})
}

func TestIsolationSurvivesARestart(t *testing.T) {
	simulate(t, instant, func(u user) {
		u.SetHostIsolated("pve3", true)
		u.clone(100)
		var restored proxmox.Site
		u.Edit(func(site *proxmox.Site) {
			stored, _ := json.Marshal(site)
			equal(u, json.Unmarshal(stored, &restored), nil)
		})
		u.Simulator = proxmox.Start(&restored, sim.Options{})
		defer u.Close()
		contains(u, u.via("pve3").do("GET cluster/nextid"), `"100"`)
		contains(u, u.via("pve1").do("GET cluster/nextid"), `"101"`)
	})
}

func TestAStandaloneHostHasNoClusterRow(t *testing.T) {
	simulate(t, func(site *proxmox.Site) { site.Hosts = site.Hosts[:1] }, func(u user) {
		u = u.as(proxmox.PoolToken)
		rows := data[[]row](u, u.do("GET cluster/status"))
		equal(u, len(rows), 1)
		equal(u, rows[0].ID, "node/pve1")
		u.Edit(func(site *proxmox.Site) { site.Revoke(proxmox.PoolToken, "Sys.Audit") })
		contains(u, u.do("GET cluster/status"), "403 Permission check failed (/, Sys.Audit)")
	})
}
