package proxmox

import (
	"fmt"
	"net/url"
	"slices"
	"strings"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/driver"
)

// isoSlot returns a slot that is free or holds an empty CD-ROM drive, on a bus that the guest can read, or "".
func isoSlot(s Settings, c config) string {
	// The ISO is attached together with the chipset and the firmware.
	c = s.applied(c)
	// IDE comes first, since cloud kernels lack a SATA driver.
	slots := []string{"ide2", "ide0", "ide3", "ide1", "sata5", "sata4", "sata3", "sata2", "sata1", "sata0"}
	if cloudInitOnSCSI := len(c.drives(func(d drive) bool { return d.isCloudInit() && d.on("scsi") })) > 0; c.hasVirtioSCSI() && (cloudInitOnSCSI || !c.hasPlainIDE()) {
		// From the last one down, since the CSI driver fills them from the first one up.
		const lastSCSISlot = 30
		slots = nil
		for i := lastSCSISlot; i >= 0; i-- {
			slots = append(slots, fmt.Sprint("scsi", i))
		}
	}
	for _, slot := range slots {
		planned := slices.ContainsFunc(s.Disks.AdditionalVolumes, func(disk infrav1.ProxmoxDataDisk) bool { return disk.Disk == slot })
		if d := c.drive(slot); !planned && (d.volume == "" || (d.cdrom && d.volume == "none")) {
			return slot
		}
	}
	return ""
}

// moveISO adds to a change what takes the ISO off IDE, if q35 or UEFI was asked for only after it was attached.
func moveISO(m machine, c config, change url.Values) {
	attached := attachedISO(c, m.Claim.Mark)
	if final := m.Settings.applied(c); attached.slot == "" || attached.on("scsi") || final.hasPlainIDE() || !final.hasVirtioSCSI() {
		return
	}
	// A change that failed may have been made by half.
	if slot := isoSlot(m.Settings, c); slot != "" && len(c.drives(func(d drive) bool { return d.volume == attached.volume })) == 1 {
		change.Set(slot, attached.volume+",media=cdrom")
	}
	change.Set(attached.slot, emptyCDROM)
}

func (c config) hasVirtioSCSI() bool { return strings.HasPrefix(c.text("scsihw"), "virtio-scsi") }

// hasPlainIDE is false where a cloud image does not find its data on IDE. On q35 that is an AHCI
// controller, under UEFI it appears too late for cloud-init, and arm64 has none.
func (c config) hasPlainIDE() bool {
	return !c.isQ35() && !c.isUEFI() && !c.isARM()
}

// checkISOSlot refuses a template whose clone would boot, never see its bootstrap data, and never join.
func checkISOSlot(s Settings, from source) error {
	c := s.applied(from.config)
	// A guest that has its own disk there evidently has the driver.
	readsSATA := !c.isARM() && len(c.drives(func(d drive) bool { return d.isDisk() && (d.on("ide") || d.on("sata")) })) > 0
	if !c.hasPlainIDE() && !c.hasVirtioSCSI() && !readsSATA {
		return driver.Errorf(driver.Misconfigured,
			"a clone of template %s uses q35, UEFI or arm64, where a cloud image reads the ISO with the bootstrap data only from a VirtIO SCSI controller: run `qm set %[1]s --scsihw virtio-scsi-single` on %s",
			from.id, from.host)
	}
	if isoSlot(s, c) == "" {
		return driver.Errorf(driver.Misconfigured, "template %s leaves no slot for the ISO with the bootstrap data: remove one of its drives", from.id)
	}
	return nil
}
