package proxmox

import (
	"maps"
	"slices"
	"strings"

	"k8s.io/utils/ptr"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
)

// UEFI's variables and a TPM's state are small disks. One that the clone has inherited, and that will not do, is freed
// first. A new one is then made like a data disk: the notes list its slot before it exists, and the call carries a digest.
const (
	efiSlot = "efidisk0"
	tpmSlot = "tpmstate0"
)

func (s Settings) wantsOwnTPM() bool { return ptr.Deref(s.TPM, false) }

// stateDisks returns the options of each such disk that the VM must have, by its slot.
func (s Settings) stateDisks() map[string]properties {
	disks := map[string]properties{}
	// Proxmox's defaults are the older formats.
	if s.Firmware == infrav1.ProxmoxFirmwareUEFI {
		disks[efiSlot] = properties{"efitype": "4m", "pre-enrolled-keys": flag(ptr.Deref(s.SecureBoot, false))}
	}
	if s.wantsOwnTPM() {
		disks[tpmSlot] = properties{"version": "v2.0"}
	}
	return disks
}

func (c config) hasSecureBoot() bool {
	efi := c.properties(efiSlot)
	return isOn(efi["pre-enrolled-keys"]) && (efi["efitype"] == "4m" || c.isARM())
}

// unfitStateDisks returns the slots to free. Only the notes tell a TPM of the VM's own from the template's copy.
func (s Settings) unfitStateDisks(c config, n notes) []string {
	var slots []string
	if c[efiSlot] != "" && s.SecureBoot != nil && *s.SecureBoot != c.hasSecureBoot() {
		slots = append(slots, efiSlot)
	}
	if c[tpmSlot] != "" && s.TPM != nil && (!*s.TPM || !n.ownTPM) {
		slots = append(slots, tpmSlot)
	}
	// One that someone has added since the notes were written is not ours to free.
	return slices.DeleteFunc(slots, func(slot string) bool { return n.disks != nil && !slices.Contains(n.disks, slot) })
}

// missingStateDisk returns the next one to make, or no slot.
func (s Settings) missingStateDisk(c config) (slot string, value properties) {
	wanted := s.stateDisks()
	for _, slot := range slices.Sorted(maps.Keys(wanted)) {
		if c[slot] != "" {
			continue
		}
		// Proxmox ignores the size.
		storage := dataStorage(s, infrav1.ProxmoxDataDisk{}, c)
		wanted[slot][""] = storage + ":1"
		// One raw disk among the others would rule snapshots out.
		if slot == efiSlot && len(c.drives(func(d drive) bool {
			return d.isDisk() && d.storage() == storage && strings.HasSuffix(d.volume, ".qcow2")
		})) > 0 {
			wanted[slot]["format"] = "qcow2"
		}
		return slot, wanted[slot]
	}
	return "", nil
}
