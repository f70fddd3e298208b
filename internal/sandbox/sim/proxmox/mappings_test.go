package proxmox_test

import (
	"fmt"
	"testing"

	"github.com/nodeyard/nodeyard/internal/sandbox/sim/proxmox"
)

func TestAnAddressAndAShareTakeTheMappingsDevice(t *testing.T) {
	simulate(t, func(site *proxmox.Site) {
		withDevices(site)
		site.MediatedTypes = map[string]map[string]int{"pci/gpu": {"half": 2, "whole": 1}}
	}, func(u user) {
		const types = "GET nodes/pve1/hardware/pci/0000:01:00.0/mdev"
		start := func(device string) string {
			u.configure(101, "hostpci0="+device)
			return u.outcome(u.do("POST nodes/pve1/qemu/101/status/start"))
		}
		u.clone(100)
		u.clone(101)
		u.configure(100, "hostpci0=01:00")
		u.must("POST " + vm100 + "/status/start")
		contains(u, start("mapping=gpu"), "already in use by VMID '100'")
		contains(u, u.do(types), `{"data":[]}`)

		u.configure(100, "hostpci0=mapping=gpu,mdev=half")
		contains(u, u.do(types), `"type":"half","available":1`, `"type":"whole","available":0`)
		contains(u, start("mapping=gpu,mdev=whole"), "could not create mediated device")
		contains(u, start("mapping=gpu,mdev=half"), "TASK OK")
		contains(u, u.as(proxmox.PoolToken).do("PUT "+vm100+"/config", "hostpci1=mapping=gpu"), "403")
	})
}

func TestWitnessReportsADeviceThatIsPromisedTwice(t *testing.T) {
	simulate(t, withDevices, func(u user) {
		for vmid, violations := range []int{0, 1} {
			vmid += 100
			u.clone(vmid)
			notes := description(mark(vmid), fmt.Sprint("m", vmid), vmid) + "\nnodeyard-disks: scsi0"
			u.must(fmt.Sprintf("PUT nodes/pve1/qemu/%d/config", vmid), notes, "hostpci0=mapping=gpu")
			equal(u, len(u.Violations()), violations)
		}
		contains(u, u.Violations(), "promised a PCI device of pve1 twice")
	})
}
