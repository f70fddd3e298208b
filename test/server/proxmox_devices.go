package server

import (
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"
)

var (
	driveKey  = regexp.MustCompile(`^(ide|sata|scsi|virtio|unused|efidisk|tpmstate)\d+$`)
	newVolume = regexp.MustCompile(`^[^:=]+:\d+$`)
	// diskOwner finds the VMID under which a volume is filed.
	diskOwner = regexp.MustCompile(`[:/]vm-(\d+)-disk-[^/]+$`)
)

// Properties splits a value such as "local:vm-1-disk-0,ssd=1". The part without a name has the key "".
func Properties(value string) map[string]string {
	properties := map[string]string{}
	for part := range strings.SplitSeq(value, ",") {
		if name, value, named := strings.Cut(part, "="); named {
			properties[name] = value
		} else {
			properties[""] = part
		}
	}
	return properties
}

// confineDevices keeps the volumes and the PCI devices of others out of a VM, which would destroy or occupy them.
func (p *proxmox) confineDevices(id string, form url.Values) error {
	for key := range form {
		device := Properties(form.Get(key))
		if driveKey.MatchString(key) && !p.ownsDrive(id, device) {
			return fmt.Errorf("%s would be a volume that this test has not made", key)
		}
		if mapping := device["mapping"]; strings.HasPrefix(key, "hostpci") && (mapping == "" || !slices.Contains(p.mappings, mapping)) {
			return fmt.Errorf("%s would be a device that neither PROXMOX_PCI_MAPPING nor PROXMOX_MDEV_MAPPING names", key)
		}
	}
	return nil
}

func (p *proxmox) ownsDrive(id string, drive map[string]string) bool {
	isOwnFile := func(volume string) bool {
		_, name, _ := strings.Cut(volume, ":")
		return p.stored(name)
	}
	if source, imports := drive["import-from"]; imports && !isOwnFile(source) {
		return false
	}
	volume := drive[""]
	owner := diskOwner.FindStringSubmatch(volume)
	return volume == "none" || newVolume.MatchString(volume) || isOwnFile(volume) || (owner != nil && owner[1] == id)
}
