package proxmox_test

import (
	"testing"

	"github.com/nodeyard/nodeyard/internal/sandbox/sim/proxmox"
)

func TestAHostInMaintenanceIsOnlineAndTakesVMs(t *testing.T) {
	simulate(t, func(site *proxmox.Site) { site.Host("pve2").Maintenance = true }, func(u user) {
		contains(u, u.as(proxmox.PoolToken).do("GET cluster/resources", "type=node"), `"node":"pve2","status":"online","hastate":"maintenance"`)
		u.clone(100, "target=pve2")
		u.must("POST nodes/pve2/qemu/100/status/start")
	})
}

func TestAHostWithStalledStatisticsStillAnswersForItself(t *testing.T) {
	simulate(t, realistic, func(u user) {
		u = u.as(proxmox.PoolToken)
		u.Edit(func(site *proxmox.Site) { site.Host("pve1").StatsStalled = true })
		for _, id := range []string{"node/pve1", "storage/pve1/shared", "qemu/9000"} {
			equal(u, u.row(id), row{ID: id, Node: "pve1", Status: "unknown"})
		}
		equal(u, u.row("node/pve2").Status, "online")
		contains(u, u.do("GET nodes/pve1/storage/shared/status"), `"active":1`)
		contains(u, u.do("GET nodes/pve1/status"), `"cpus":64`)

		u.Edit(func(site *proxmox.Site) { site.Storage("shared").Offline = []string{"pve1"} })
		contains(u, u.do("GET nodes/pve1/storage", "content=iso"), `"storage":"local"`, `"shared":1,"enabled":1,"active":0`)
		contains(u, u.do("GET nodes/pve1/storage", "storage=nope"), "400", "No such storage.")
	})
}

func TestBridgesAreListedToThoseWhoMayUseThem(t *testing.T) {
	type bridge struct{ Iface, MTU string }
	simulate(t, instant, func(u user) {
		u.Edit(func(site *proxmox.Site) {
			h := site.Host("pve2")
			h.Bridges, h.BridgeMTU, site.VNets["tenant"] = append(h.Bridges, "vmbr2"), map[string]int{"vmbr1": 9000}, "zone"
		})
		list := func() []bridge {
			return data[[]bridge](u, u.as(proxmox.PoolToken).via("pve2").do("GET nodes/localhost/network", "type=any_bridge"))
		}
		contains(u, list(), "[{vmbr0 } {vmbr1 9000}]")
		u.grant("/sdn/zones/zone/tenant/12", "SDN.Use")
		contains(u, list(), "[{vmbr0 } {vmbr1 9000} {tenant }]")
	})
}
