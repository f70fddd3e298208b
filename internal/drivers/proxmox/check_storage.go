package proxmox

import (
	"context"
	"slices"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/driver"
)

// The checks refuse at the pick what Proxmox would refuse only at the clone, the configuration or the start.

func checkDisks(s Settings, from source) error {
	if boot := s.Disks.BootVolume; boot != nil {
		disk := from.config.drive(boot.Disk)
		if !disk.isDisk() {
			return driver.Errorf(driver.Misconfigured, "template %s has no disk %s: set spec.disks.bootVolume.disk to one of %s",
				from.id, boot.Disk, driver.Enumerate(slotsOf(from.config.drives(drive.isDisk))))
		}
		if disk.bytes > int64(boot.SizeGB)*gibibyte {
			return driver.Errorf(driver.Misconfigured, "spec.disks.bootVolume.sizeGb is %d, smaller than %s of template %s, and a disk cannot shrink: ask for at least %d",
				boot.SizeGB, boot.Disk, from.id, (disk.bytes+gibibyte-1)/gibibyte)
		}
	}
	staying := from.config.drives(func(d drive) bool { return !d.isCloudInit() })
	for _, disk := range s.Disks.AdditionalVolumes {
		if from.config[disk.Disk] != "" {
			return driver.Errorf(driver.Misconfigured, "template %s already has a drive in %s: choose another slot in spec.disks.additionalVolumes", from.id, disk.Disk)
		}
		staying = append(staying, drive{slot: disk.Disk})
	}
	for _, d := range staying {
		if d.on("ide") && from.config.isARM() {
			return driver.Errorf(driver.Misconfigured, "template %s is for arm64, which cannot start with the IDE drive %s: use a SCSI slot", from.id, d.slot)
		}
		if d.storage() == "" && !slices.Contains([]string{"", "none", "cdrom"}, d.volume) {
			return driver.Errorf(driver.Misconfigured, "%s of template %s is a path on its host, which Proxmox cannot clone: remove that drive", d.slot, from.id)
		}
	}
	return checkISOSlot(s, from)
}

// checkCloning knows the storages that come with Proxmox. A plug-in's gets the benefit of the doubt.
func (pl planner) checkCloning(p plan, disk drive) error {
	s, storage := pl.settings, disk.storage()
	kind := pl.site.storageType(p.source.host, storage)
	linksSnapshots := slices.Contains([]string{"lvmthin", "rbd", "btrfs"}, kind)
	switch {
	case s.full() && s.SnapName != "" && (kind == "zfspool" || kind == "zfs"):
		return driver.Errorf(driver.Misconfigured, "Proxmox cannot copy a snapshot from the ZFS storage %s: create a template from that snapshot, and remove spec.snapName", storage)
	case s.full():
		return nil
	case slices.Contains([]string{"lvm", "iscsi", "iscsidirect"}, kind), s.SnapName != "" && isBuiltIn(kind) && !linksSnapshots:
		return driver.Errorf(driver.Misconfigured, "the storage %s (%s) cannot create a linked clone of VM %s: set spec.full to true", storage, kind, p.source.id)
	// Migration copies an LVM-thin snapshot whole, and refuses any other local linked clone.
	case p.migrate && !pl.site.shared(storage) && kind != "lvmthin":
		return driver.Errorf(driver.Misconfigured,
			"a linked clone of template %s cannot leave the local storage %s on %s: put a copy of the template on each host, or set spec.full", p.source.id, storage, p.source.host)
	default:
		return nil
	}
}

var (
	fileStorages = []string{"dir", "nfs", "cifs", "glusterfs", "btrfs"}
	rawStorages  = []string{"lvmthin", "zfspool", "zfs", "rbd"}
)

func isBuiltIn(kind string) bool {
	return slices.Contains(fileStorages, kind) || slices.Contains(rawStorages, kind)
}

// checkFormat is for a new disk. A clone falls back to the storage's own format.
func (pl planner) checkFormat(host, storage string, disk infrav1.ProxmoxDataDisk) error {
	if kind := pl.site.storageType(host, storage); disk.Format != "" && disk.Format != "raw" && slices.Contains(rawStorages, kind) {
		return driver.Errorf(driver.Misconfigured, "the storage %s (%s) holds only raw disks, and %s asks for %s: remove its format in spec.disks.additionalVolumes", storage, kind, disk.Disk, disk.Format)
	}
	return nil
}

func (pl planner) requireStorage(ctx context.Context, host, storage, content string) error {
	if pl.catalog.offers(ctx, pl.site, host, storage, content) {
		return nil
	}
	return driver.Errorf(driver.Misconfigured,
		"%s shows no active storage %q for the content %q: create or enable it, correct the spec, or give the token Datastore.Audit on it; Proxmox shows %s",
		host, storage, content, driver.Enumerate(pl.site.storageNames(content)))
}

// isoBytes is more than any ISO of ours takes.
const isoBytes = 16 * mebibyte

func (pl planner) lacksRoom(host, storage string, bytes int64) bool {
	free, known := pl.site.freeBytes(host, storage)
	return known && free < bytes
}

// checkSpace is for what takes its whole size at once: the ISO, and disks on thick LVM.
func (pl planner) checkSpace(p plan) error {
	if pl.lacksRoom(p.host, p.isoStorage, isoBytes) {
		return driver.Errorf(driver.NoCapacity, "the storage %s on %s has no room for the ISO with the bootstrap data: free some space, or name another storage in spec.isoStorage", p.isoStorage, p.host)
	}
	needed := map[string]int64{}
	for i, bytes := range p.diskSizes(pl.settings) {
		storage := p.storages[i]
		if needed[storage] += bytes; pl.site.storageType(p.host, storage) == "lvm" && pl.lacksRoom(p.host, storage, needed[storage]) {
			return driver.Errorf(driver.NoCapacity, "the storage %s on %s has no room for %d GiB of disks: free some space, ask for smaller disks, or name another storage in spec.storage",
				storage, p.host, needed[storage]/gibibyte)
		}
	}
	return nil
}
