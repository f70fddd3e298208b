package v1beta1

// ProxmoxHardware is a VM's processor model, firmware and devices. What is left out stays as it is in the VM template.
// +kubebuilder:validation:XValidation:rule="!has(self.secureBoot) || (has(self.firmware) && self.firmware == 'uefi')",message="secureBoot is a setting of UEFI: set firmware to uefi, or remove secureBoot"
type ProxmoxHardware struct {
	// cpuType is the CPU model that the VM sees, such as `host`, `x86-64-v3` or `custom-NAME`. The VM keeps the CPU
	// flags of the VM template. The default comes from the VM template.
	// +optional
	// +kubebuilder:validation:Pattern=`^[a-zA-Z0-9][a-zA-Z0-9_.+-]*$`
	// +kubebuilder:validation:MaxLength=128
	CPUType string `json:"cpuType,omitempty"`

	// numa gives the VM one NUMA node for each socket. The default comes from the VM template.
	// +optional
	NUMA *bool `json:"numa,omitempty"`

	// balloonMiB is the least memory, in MiB, that the VM keeps when its host runs short. 0 turns ballooning off,
	// which suits a Node, because the kubelet does not notice memory that is taken away. The default comes from the VM
	// template.
	// +optional
	// +kubebuilder:validation:Minimum=0
	BalloonMiB *int32 `json:"balloonMiB,omitempty"`

	// machineType is the chipset, `q35` or `i440fx`. PCI Express devices need `q35`. The default comes from the VM
	// template.
	// +optional
	MachineType ProxmoxMachineType `json:"machineType,omitempty"`

	// firmware is `uefi` (OVMF) or `bios` (SeaBIOS). The image must be able to boot from it. With `uefi`, the VM gets
	// an EFI disk if the VM template has none. The default comes from the VM template.
	// +optional
	Firmware ProxmoxFirmware `json:"firmware,omitempty"`

	// secureBoot turns Secure Boot on or off, and needs `firmware: uefi`. If the VM template's EFI disk does not match,
	// the VM gets a new one. By default the VM keeps the template's EFI disk, and a new one has Secure Boot off.
	// +optional
	SecureBoot *bool `json:"secureBoot,omitempty"`

	// tpm gives the VM a new TPM 2.0, in place of any that the VM template has. With false, the VM has no TPM.
	// By default the VM gets a copy of the template's TPM, so all clones have the same keys.
	// +optional
	TPM *bool `json:"tpm,omitempty"`

	// pciDevices are the host's PCI devices, such as GPUs, to pass through to the VM. List a mapping twice to get two
	// of its devices. The VM is placed only on a host where they are free. This list replaces the PCI devices of the VM
	// template, which the VM keeps by default.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=16
	PCIDevices []ProxmoxPCIDevice `json:"pciDevices,omitempty"`
}

// ProxmoxMachineType is a VM's chipset.
// +kubebuilder:validation:Enum=q35;i440fx
type ProxmoxMachineType string

// The chipsets.
const (
	ProxmoxMachineQ35    ProxmoxMachineType = "q35"
	ProxmoxMachineI440FX ProxmoxMachineType = "i440fx"
)

// ProxmoxFirmware is what a VM boots from.
// +kubebuilder:validation:Enum=uefi;bios
type ProxmoxFirmware string

// The kinds of firmware.
const (
	ProxmoxFirmwareUEFI ProxmoxFirmware = "uefi"
	ProxmoxFirmwareBIOS ProxmoxFirmware = "bios"
)

// ProxmoxPCIDevice is one device of a PCI resource mapping.
type ProxmoxPCIDevice struct {
	// mapping is the name of a PCI mapping, as listed under Datacenter, Resource Mappings.
	// +required
	// +kubebuilder:validation:Pattern=`^[a-zA-Z][a-zA-Z0-9_-]+$`
	// +kubebuilder:validation:MaxLength=128
	Mapping string `json:"mapping"`

	// pcie attaches the device as PCI Express, which needs the chipset `q35`. The default is false.
	// +optional
	PCIe bool `json:"pcie,omitempty"`

	// mdev is the type of a mediated device, such as `nvidia-63`. The VM then gets that share of a device. By default
	// it gets the whole device.
	// +optional
	// +kubebuilder:validation:Pattern=`^[a-zA-Z0-9_][a-zA-Z0-9_-]*$`
	// +kubebuilder:validation:MaxLength=64
	MDev string `json:"mdev,omitempty"`
}

// ProxmoxDiskCache is how the host caches a disk.
// +kubebuilder:validation:Enum=none;directsync;writethrough;writeback;unsafe
type ProxmoxDiskCache string
