package proxmox_test

import (
	"maps"
	"testing"

	"github.com/nodeyard/nodeyard/internal/sandbox/sim/proxmox"
)

func TestWhatACloneChecksOfTheTemplate(t *testing.T) {
	for key, want := range map[string]string{
		"hostpci0=mapping=gpu":   "403 Permission check failed (/mapping/pci/gpu, Mapping.Use)",
		"usb0=mapping=key":       "403 Permission check failed (/mapping/usb/key, Mapping.Use)",
		"virtiofs0=data":         "403 Permission check failed (/mapping/dir/data, Mapping.Use)",
		"rng0=/dev/hwrng":        "403 Permission check failed (/mapping/hwrng, Mapping.Use)",
		"cpu=custom-mine":        "403 Permission check failed (/mapping/cpu/mine, Mapping.Use)",
		"ide0=cdrom,media=cdrom": "403 Permission check failed (/, Sys.Console)",
		"hostpci0=0000:01:00.0":  "500 only root can set 'hostpci0' config for non-mapped devices",
		"usb0=host=1-2":          "500 only root can set 'usb0' config for real devices",
		"usb0=spice":             "TASK OK",
		"rng0=/dev/urandom":      "TASK OK",
		"serial0=/dev/ttyS0":     "TASK OK",
		"args=-no-reboot":        "TASK OK",
		"cpu=custom-removed":     "TASK OK",
	} {
		t.Run(key, func(t *testing.T) {
			simulate(t, withDevices, func(u user) {
				u.configure(9000, key)
				contains(u, u.outcome(u.as(proxmox.PoolToken).do(cloneTemplate, cloneParams(100)...)), want)
			})
		})
	}
}

func TestMappingsAndCPUModelsAreListedToThoseWhoMaySeeThem(t *testing.T) {
	simulate(t, withDevices, func(u user) {
		u = u.as(proxmox.PoolToken)
		contains(u, u.do("GET cluster/mapping/pci"), `{"data":[]}`)
		u.grant("/mapping/pci/gpu", "Mapping.Use")
		equal(u, len(data[[]row](u, u.do("GET cluster/mapping/pci"))), 1)
		contains(u, u.do("GET cluster/mapping/pci"), `"id":"gpu"`, "node=pve1")

		u.Edit(func(site *proxmox.Site) { site.Version = 8 })
		u.configure(9000, "hostpci0=mapping=gpu", "cpu=custom-mine")
		u.clone(100)
		contains(u, u.do("PUT "+vm100+"/config", "cpu=custom-nope"), "400", "Custom cputype 'nope' not found")
		contains(u, u.do("PUT "+vm100+"/config", "delete=hostpci0"), "403", "VM.Config.HWType")
	})
}

func TestACloneOfASnapshotHasTheSnapshotsConfiguration(t *testing.T) {
	simulate(t, instant, func(u user) {
		u.Edit(func(site *proxmox.Site) {
			golden := maps.Clone(site.VMs[9000].Config)
			golden["cores"], golden["snaptime"] = "7", "1750000000"
			site.VMs[9000].Snapshots = map[string]proxmox.Config{"golden": golden}
		})
		contains(u, u.do("GET nodes/pve1/qemu/9000/snapshot"), `"name":"golden"`, `"name":"current"`)
		contains(u, u.do("GET nodes/pve1/qemu/9000/config", "snapshot=golden"), `"cores":7`)
		contains(u, u.do("GET nodes/pve1/qemu/9000/config", "snapshot=nope"), "500 snapshot 'nope' does not exist")
		contains(u, u.do(cloneTemplate, cloneParams(100, "snapname=golden")...), "Linked clone feature is not supported for a snapshot of")
		u.clone(100, "snapname=golden", "full=1")
		equal(u, u.vm(100).Config["cores"]+u.vm(100).Config["snaptime"], "7")
	})
}
