package proxmox

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"k8s.io/utils/ptr"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/driver"
)

// checkOptions refuses what Proxmox would ignore, or notice only at the start.
func checkOptions(s Settings, from source) error {
	final := s.applied(from.config)
	if least, memory := int64(ptr.Deref(s.BalloonMiB, 0)), s.memoryMiB(final); least > memory {
		return driver.Errorf(driver.Misconfigured, "spec.balloonMiB is %d, more than the VM's %d MiB of memory: lower it, or raise spec.memoryMiB", least, memory)
	}
	for _, disk := range s.disks() {
		if ptr.Deref(disk.IOThread, false) && strings.HasPrefix(disk.Disk, "scsi") && final.text("scsihw") != "virtio-scsi-single" {
			return driver.Errorf(driver.Misconfigured,
				"%s asks for an I/O thread, which the SCSI controller of template %s cannot give: remove ioThread, or run `qm set %[2]s --scsihw virtio-scsi-single` on %s", disk.Disk, from.id, from.host)
		}
	}
	if len(s.stateDisks()) > 0 && dataStorage(s, infrav1.ProxmoxDataDisk{}, final) == "" {
		return driver.Errorf(driver.Misconfigured, "template %s has no disk beside which to store UEFI's variables or the TPM: set spec.storage", from.id)
	}
	return cmp.Or(checkARM(s, from), checkChipset(final, from.id))
}

func checkARM(s Settings, from source) error {
	switch c := from.config; {
	case !c.isARM():
		return nil
	case s.MachineType != "" || s.Firmware == infrav1.ProxmoxFirmwareBIOS:
		return driver.Errorf(driver.Misconfigured, "template %s is for arm64, which has one chipset and no BIOS: remove spec.machineType, and any firmware but uefi", from.id)
	// Most versions drop the keys without a word.
	case ptr.Deref(s.SecureBoot, false) && !c.hasSecureBoot():
		return driver.Errorf(driver.Misconfigured, "template %s is for arm64, where Nodeyard cannot turn Secure Boot on: remove spec.secureBoot, or give the template an EFI disk with enrolled keys", from.id)
	default:
		return nil
	}
}

func checkChipset(final config, template string) error {
	if final.isQ35() || final.isARM() {
		return nil
	}
	for _, slot := range final.slots(pciSlot) {
		if p := final.properties(slot); isOn(p["pcie"]) && p["mapping"] != "" {
			return driver.Errorf(driver.Misconfigured, "the device %q is attached as PCI Express, which needs the chipset q35: set spec.machineType to q35, or do without pcie", p["mapping"])
		}
	}
	if final.properties("machine")["viommu"] == "intel" {
		return driver.Errorf(driver.Misconfigured, "template %s has Intel's virtual IOMMU, which needs the chipset q35: set spec.machineType to q35", template)
	}
	return nil
}

// checkCPUType cannot tell whether the host's processor has all that the model needs. Only the start does.
func (d *Driver) checkCPUType(ctx context.Context, s Settings, p plan) error {
	// The list is that of the host's own architecture.
	if s.CPUType == "" || p.source.config.isARM() {
		return nil
	}
	models, err := d.cpuModels.Get(ctx, p.host)
	if err != nil || slices.Contains(models, cpuModelReply{s.CPUType}) {
		return err
	}
	for _, model := range models {
		if strings.EqualFold(model.Name, s.CPUType) || model.Name == customCPU+s.CPUType {
			return driver.Errorf(driver.Misconfigured, "%s knows no CPU model %q: set spec.cpuType to %q", p.host, s.CPUType, model.Name)
		}
	}
	return driver.Errorf(driver.Misconfigured,
		"%s knows no CPU model %q: set spec.cpuType to one such as host or x86-64-v3; `pvesh get /nodes/%[1]s/capabilities/qemu/cpu` lists them all", p.host, s.CPUType)
}
