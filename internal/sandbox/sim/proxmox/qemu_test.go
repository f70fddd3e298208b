package proxmox_test

import (
	"strings"
	"testing"

	"github.com/nodeyard/nodeyard/internal/sandbox/sim/proxmox"
)

func withDevices(site *proxmox.Site) {
	instant(site)
	site.Mappings = map[string][]string{"pci/gpu": {"pve1"}, "pci/far": {"pve2"}, "usb/key": {"pve1"}, "dir/data": {"pve1"}, "dir/far": {"pve2"}}
	site.CustomCPUs = []string{"mine"}
	site.Host("pve1").BridgeMTU = map[string]int{"vmbr1": 9000}
}

func TestWhatOnlyTheStartChecks(t *testing.T) {
	for keys, want := range map[string]string{
		"cores=65":                            "MAX 64 vcpus allowed",
		"vcpus=3":                             "Invalid CPU topology",
		"net0=virtio,bridge=vmbr0,mtu=9000":   "MTU '9000' is bigger than the bridge MTU '1500'",
		"net0=virtio,bridge=vmbr0,mtu=500":    "smaller than the IP minimum",
		"net0=virtio,bridge=vmbr1,mtu=9000":   "TASK OK",
		"net0=e1000,bridge=vmbr0,mtu=9000":    "TASK WARNINGS: 1",
		"bios=ovmf":                           "TASK WARNINGS: 1",
		"ide0=local:iso/gone.iso,media=cdrom": "volume 'local:iso/gone.iso' does not exist",
		"arch=aarch64":                        "Bus 'ide.1' not found",
		"hotplug=memory":                      "NUMA needs to be enabled",
		"hotplug=memory numa=1 memory=512":    "minimum memory must be 1024MB",
		"hotplug=memory numa=1 memory=1300":   "must be aligned to 512",
		"hotplug=memory numa=1 memory=17920":  "must be aligned to 1024",
		"hotplug=memory numa=1 memory=18432":  "TASK OK",
		"hostpci0=mapping=far":                "PCI device mapping not found for 'far'",
		"hostpci0=mapping=gpu,pcie=1":         "q35 machine model is not enabled",
		"usb0=mapping=nope":                   "USB device mapping not found",
		"virtiofs0=nope":                      "Directory ID nope does not exist",
		"virtiofs0=far":                       "No directory mapping for node pve1",
		"usb0=mapping=key virtiofs0=data":     "TASK OK",
	} {
		t.Run(keys, func(t *testing.T) {
			simulate(t, withDevices, func(u user) {
				u.clone(100)
				u.configure(100, strings.Fields(keys)...)
				contains(u, u.outcome(u.do("POST "+vm100+"/status/start")), want)
			})
		})
	}
}

func TestAPCIDeviceServesOneRunningVM(t *testing.T) {
	simulate(t, withDevices, func(u user) {
		u.configure(9000, "hostpci0=mapping=gpu")
		u.clone(100)
		u.clone(101)
		u.must("POST " + vm100 + "/status/start")
		contains(u, u.outcome(u.do("POST nodes/pve1/qemu/101/status/start")), "already in use by VMID '100'")
		contains(u, u.outcome(u.do("POST nodes/pve1/qemu/101/migrate", "target=pve2")), "missing mapped devices hostpci0")
		u.must("POST " + vm100 + "/status/stop")
		u.must("POST nodes/pve1/qemu/101/status/start")
	})
}

func TestTheGuestReadsItsISOOnlyFromSomeBuses(t *testing.T) {
	for _, c := range []struct {
		keys, slot string
		reads      bool
	}{
		{"", "ide2", true}, {"", "scsi30", true}, {"scsihw=", "scsi30", false},
		{"machine=q35", "ide2", false}, {"machine=pc-q35-9.0,viommu=intel", "sata0", false}, {"bios=ovmf", "ide2", false}, {"arch=aarch64", "sata0", false},
		{"machine=q35 bios=ovmf", "scsi30", true}, {"arch=aarch64 scsihw=virtio-scsi-pci", "scsi30", true},
	} {
		t.Run(c.keys+" "+c.slot, func(t *testing.T) {
			simulate(t, instant, func(u user) {
				u.clone(100)
				u.Edit(func(site *proxmox.Site) {
					site.AddISO("pve1", "local", "a.iso", makeISO("cidata", map[string]string{"user-data": "#cloud-config", "meta-data": "instance-id: a"}))
				})
				u.configure(100, append(strings.Fields(c.keys), "ide2=", c.slot+"=local:iso/a.iso,media=cdrom")...)
				u.wait(u.begin("POST " + vm100 + "/status/start"))
				equal(u, u.vm(100).Running, true)
				equal(u, len(u.vm(100).Guest.Boot.UserData) > 0, c.reads)
			})
		})
	}
}
