package lifecycle_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	pve "github.com/nodeyard/nodeyard/internal/sandbox/sim/proxmox"
	"github.com/nodeyard/nodeyard/internal/tools/doctor"
	"github.com/nodeyard/nodeyard/test/support/world"
)

func withSecureUEFI(s *vmSettings) {
	s.MachineType, s.Firmware, s.SecureBoot, s.TPM = infrav1.ProxmoxMachineQ35, infrav1.ProxmoxFirmwareUEFI, new(true), new(true)
}

// withOldStateDisks gives the template an EFI disk and a TPM, which their sizes tell from new ones.
func withOldStateDisks(site *pve.Site) {
	site.VMs[pve.DefaultTemplateID].Config["bios"] = "ovmf"
	for _, slot := range []string{"efidisk0", "tpmstate0"} {
		site.AttachVolume(pve.DefaultTemplateID, slot, pve.SharedStorage, pve.DefaultTemplateID)
	}
}

// optionsOf returns a drive's or a NIC's value without its volume or address.
func optionsOf(vm pve.VM, key string) string {
	_, options, _ := strings.Cut(vm.Config[key], ",")
	return options
}

func wantOnlyOwnVolumes(w *world.World, p *world.Proxmox, vm pve.VM, count int) {
	w.T.Helper()
	var volumes []string
	p.Edit(func(site *pve.Site) {
		for _, volume := range site.Volumes {
			if volume.Owner == vm.ID {
				volumes = append(volumes, volume.ID)
			}
		}
	})
	if len(volumes) != count || vm.Config["unused0"] != "" {
		w.T.Errorf("want %d volumes, got %v in %v", count, volumes, vm.Config)
	}
}

func TestProxmoxEachHardwareFieldGivesItsConfiguration(t *testing.T) {
	for _, version := range []int{8, 9} {
		t.Run(fmt.Sprint(version), func(t *testing.T) {
			onProxmox(t, func(p *world.Proxmox) {
				withPoolToken(p)
				p.Site.Version = version
				p.Site.Grant(pve.PoolToken, pve.GPUACLs()...)
				editTemplate(p.Site, pve.Config{"cpu": "cputype=kvm64,flags=+aes", "balloon": "1024"})
				s := &p.Machine
				withSecureUEFI(s)
				s.CPUType, s.NUMA, s.BalloonMiB, s.PCIDevices = "x86-64-v3", new(true), new(int32(0)), []infrav1.ProxmoxPCIDevice{{Mapping: "gpu", PCIe: true}, {Mapping: "gpu"}}
				s.Disks.BootVolume = &infrav1.ProxmoxDisk{Disk: "scsi0", SizeGB: 40, Cache: "writeback", Discard: new(true), SSD: new(true), IOThread: new(true)}
				s.Disks.AdditionalVolumes = []infrav1.ProxmoxDataDisk{{ProxmoxDisk: infrav1.ProxmoxDisk{Disk: "virtio1", SizeGB: 5, Cache: "none", SSD: new(false), IOThread: new(true)}}}
				s.Network.NetworkDevices = []infrav1.ProxmoxNetworkDevice{{Name: "net0", Firewall: new(true)}}
			}, func(w *world.World, p *world.Proxmox) {
				d := newDraft(w, 1)
				want(w, "doctor's findings", d.told(doctor.Fault)+d.told(doctor.Warning), "")
				cluster := w.ReadyCluster()
				machine := cluster.NewMachine("worker")
				wantFirstVM(w, machine)
				vm := p.VMOf(machine)
				for key, value := range map[string]string{
					"cpu": "x86-64-v3,flags=+aes", "numa": "1", "balloon": "0", "machine": "q35", "bios": "ovmf",
					"hostpci0": "mapping=gpu,pcie=1", "hostpci1": "mapping=gpu", "scsi30": "none,media=cdrom",
				} {
					want(w, key, vm.Config[key], value)
				}
				for key, options := range map[string]string{
					"scsi0": "cache=writeback,discard=on,iothread=1,size=40G,ssd=1", "virtio1": "cache=none,iothread=1,size=5G", "net0": "bridge=vmbr0,firewall=1",
					"efidisk0": "efitype=4m,pre-enrolled-keys=1,size=528K", "tpmstate0": "size=4M,version=v2.0",
				} {
					want(w, key, optionsOf(vm, key), options)
				}
				machine.Delete().AwaitGone()
				cluster.Delete()
				wantNothingLeft(w, cluster)
			})
		})
	}
}

func TestProxmoxAnUnsetFieldKeepsTheTemplatesValueAndFalseDoesNot(t *testing.T) {
	inherited := pve.Config{"cpu": "host", "numa": "1", "balloon": "1024", "machine": "pc-q35-9.0", "hostpci0": "mapping=gpu,rombar=0"}
	onProxmox(t, func(p *world.Proxmox) {
		withOldStateDisks(p.Site)
		template := editTemplate(p.Site, inherited)
		template["scsi0"] += ",cache=unsafe,discard=on,iothread=1,ssd=1"
		template["net0"] += ",firewall=1"
	}, func(w *world.World, p *world.Proxmox) {
		cluster := w.ReadyCluster()
		for name, edit := range map[string]func(*vmSettings){
			"unset": func(*vmSettings) {},
			"the-same": func(s *vmSettings) {
				s.CPUType, s.MachineType, s.Firmware, s.SecureBoot, s.PCIDevices = "host", "q35", "uefi", new(false), []infrav1.ProxmoxPCIDevice{{Mapping: "gpu"}}
			},
		} {
			vm := p.VMOf(awaitJoined(w, cluster.NewMachine(name, vmWith(edit))))
			for key, value := range inherited {
				want(w, key, vm.Config[key], value)
			}
			want(w, "the options", optionsOf(vm, "scsi0")+" "+optionsOf(vm, "net0")+" "+optionsOf(vm, "efidisk0")+" "+optionsOf(vm, "tpmstate0"),
				"cache=unsafe,discard=on,iothread=1,size=40G,ssd=1 bridge=vmbr0,firewall=1 size=10G size=10G")
		}
		vm := p.VMOf(awaitJoined(w, cluster.NewMachine("off", vmWith(func(s *vmSettings) {
			off := new(false)
			s.NUMA, s.TPM, s.MachineType, s.Firmware = off, off, "i440fx", "bios"
			s.Disks.BootVolume = &infrav1.ProxmoxDisk{Disk: "scsi0", SizeGB: 40, Discard: off, SSD: off, IOThread: off}
			s.Network.NetworkDevices = []infrav1.ProxmoxNetworkDevice{{Firewall: off}}
		}))))
		want(w, "what is off", fmt.Sprint([]string{vm.Config["numa"], vm.Config["machine"], vm.Config["bios"], vm.Config["tpmstate0"], optionsOf(vm, "scsi0"), optionsOf(vm, "net0")}),
			"[0 pc seabios  cache=unsafe,size=40G bridge=vmbr0]")
		wantOnlyOwnVolumes(w, p, vm, 2)
	})
}

func TestProxmoxNewStateDisksAreMadeOnceWhateverFails(t *testing.T) {
	t.Parallel()
	rigs := map[string]func(int) world.Rig{"proxmox-uefi": func(size int) world.Rig {
		p := world.NewProxmox(size)
		withOldStateDisks(p.Site)
		withSecureUEFI(&p.Machine)
		p.Site.Delays = pve.Delays{Allocate: p.Site.Delays.Allocate, Fork: p.Site.Delays.Fork}
		p.Machine.PCIDevices = oneGPU
		return p
	}}
	atEachWrite(t, rigs, func(w *world.World, _ func() bool) {
		p, cluster := w.Rig.(*world.Proxmox), w.ReadyCluster()
		machine := awaitJoined(w, cluster.NewMachine("worker"))
		w.Pass(w.SettleTime())
		vm := p.VMOf(machine)
		want(w, "the state disks", optionsOf(vm, "efidisk0")+" "+optionsOf(vm, "tpmstate0"), "efitype=4m,pre-enrolled-keys=1,size=528K size=4M,version=v2.0")
		want(w, "attempts used", attemptsUsed(machine), 0)
		wantOnlyOwnVolumes(w, p, vm, 3)
		machine.Delete().AwaitGone()
		cluster.Delete()
		wantNothingLeft(w, cluster)
	})
}

func TestProxmoxATPMThatNodeyardDidNotMakeStopsTheDeletion(t *testing.T) {
	onProxmox(t, func(p *world.Proxmox) { p.Machine.Firmware = infrav1.ProxmoxFirmwareUEFI }, func(w *world.World, p *world.Proxmox) {
		machine := awaitJoined(w, w.ReadyCluster().NewMachine("worker"))
		want(w, "the EFI disk", optionsOf(p.VMOf(machine), "efidisk0"), "efitype=4m,pre-enrolled-keys=0,size=528K")
		id := world.VMID(machine.ID())
		p.Edit(func(site *pve.Site) { site.AttachVolume(id, "tpmstate0", pve.SharedStorage, id) })
		wantText(w, machine.Delete().AwaitReason(infrav1.DeletionBlockedReason), "did not create", "tpmstate0")
	})
}

// editDuring changes a machine's spec while its VM, which has its ISO and its notes, is being resized.
func editDuring(w *world.World, p *world.Proxmox, edit func(*vmSettings)) world.Machine {
	p.AddFault(pve.Fault{Task: pve.TaskResize, Hang: true})
	machine := w.ReadyCluster().NewMachine("worker")
	awaitTask(w, machine, "resize")
	world.Edit(w, machine.Infra(), vmWith(edit))
	w.Pass(world.CacheLag * 2)
	w.Restart()
	p.ResumeTasks()
	return awaitJoined(w, machine)
}

func TestProxmoxFirmwareThatIsAskedForLateStillGetsItsISOAndItsOwnTPM(t *testing.T) {
	onProxmox(t, func(p *world.Proxmox) {
		withOldStateDisks(p.Site)
		delete(p.Site.VMs[pve.DefaultTemplateID].Config, "bios")
	}, func(w *world.World, p *world.Proxmox) {
		vm := p.VMOf(editDuring(w, p, withSecureUEFI))
		want(w, "the TPM", optionsOf(vm, "tpmstate0"), "size=4M,version=v2.0")
		want(w, "the guest has read its ISO", len(vm.Guest.Boot.UserData) > 0, true)
		want(w, "clones", w.CallsLike("clone"), 1)
		wantOnlyOwnVolumes(w, p, vm, 3)
	})
}

func TestProxmoxHardwareThatCannotWorkIsRefusedByThePickAndTheDoctor(t *testing.T) {
	with := func(edit func(*vmSettings)) func(*pve.Site, *vmSettings) {
		return func(site *pve.Site, s *vmSettings) {
			site.Grant(pve.PoolToken, pve.GPUACLs()...)
			grant(site, "/mapping/pci", "Mapping.Use")
			edit(s)
		}
	}
	device := func(d infrav1.ProxmoxPCIDevice) func(*pve.Site, *vmSettings) {
		return with(func(s *vmSettings) { s.PCIDevices = []infrav1.ProxmoxPCIDevice{d} })
	}
	cases := map[string]siteCase{
		"Mapping.Use on /mapping/pci/gpu; VM.Config.HWType on /pool/kubernetes": {nil, func(_ *pve.Site, s *vmSettings) { s.PCIDevices = oneGPU }},
		"lacks VM.Config.HWType on /pool/kubernetes":                            {nil, func(_ *pve.Site, s *vmSettings) { s.MachineType = "q35" }},
		"lacks VM.Config.CPU, VM.Config.Memory on": {nil, func(site *pve.Site, s *vmSettings) {
			site.Revoke(pve.PoolToken, "VM.Config.CPU")
			site.Revoke(pve.PoolToken, "VM.Config.Memory")
			s.NumCores, s.MemoryMiB, s.NUMA, s.BalloonMiB = 0, 0, new(true), new(int32(0))
		}},
		"Mapping.Use on /mapping/cpu/old": {nil, func(site *pve.Site, s *vmSettings) { site.CustomCPUs, s.CPUType = []string{"old"}, "custom-old" }},

		`no CPU model "x86-64-v9"`:             {nil, with(func(s *vmSettings) { s.CPUType = "x86-64-v9" })},
		`set spec.cpuType to "x86-64-v2-AES"`:  {nil, with(func(s *vmSettings) { s.CPUType = "x86-64-v2-aes" })},
		"spec.balloonMiB is 8192":              {nil, with(func(s *vmSettings) { s.BalloonMiB = new(int32(8192)) })},
		"cannot start without NUMA":            {pve.Config{"hotplug": "memory", "numa": "1"}, with(func(s *vmSettings) { s.NUMA = new(false) })},
		"only from a VirtIO SCSI controller":   {pve.Config{"scsihw": "lsi"}, with(func(s *vmSettings) { s.Firmware = "uefi" })},
		"scsi0 asks for an I/O thread":         {pve.Config{"scsihw": "virtio-scsi-pci"}, with(func(s *vmSettings) { s.Disks.BootVolume.IOThread = new(true) })},
		"has one chipset and no BIOS":          {pve.Config{"arch": "aarch64"}, with(func(s *vmSettings) { s.MachineType = "q35" })},
		"cannot turn Secure Boot on":           {pve.Config{"arch": "aarch64"}, with(func(s *vmSettings) { s.Firmware, s.SecureBoot = "uefi", new(true) })},
		"Intel's virtual IOMMU":                {pve.Config{"machine": "q35,viommu=intel"}, with(func(s *vmSettings) { s.MachineType = "i440fx" })},
		"set spec.machineType to q35":          {nil, device(infrav1.ProxmoxPCIDevice{Mapping: "gpu", PCIe: true})},
		`"gpus", which Proxmox does not show`:  {nil, device(infrav1.ProxmoxPCIDevice{Mapping: "gpus"})},
		`"gpu" has no mediated devices`:        {nil, device(infrav1.ProxmoxPCIDevice{Mapping: "gpu", MDev: "nvidia-63"})},
		"no entry for pve1":                    {nil, with(func(s *vmSettings) { s.PCIDevices, s.AllowedNodes = oneGPU, []string{"pve1"} })},
		"3 free devices in the PCI mapping \"": {nil, with(func(s *vmSettings) { s.PCIDevices = slices.Repeat(oneGPU, 3) })},
	}
	for _, says := range slices.Sorted(maps.Keys(cases)) {
		t.Run(says, func(t *testing.T) {
			onProxmox(t, cases[says].apply, func(w *world.World, _ *world.Proxmox) {
				wantText(w, newDraft(w, 1).told(doctor.Fault), says)
				awaitMessage(w, w.ReadyCluster().NewMachine("worker"), says)
				want(w, "writes", w.CallsLike(""), 0)
			})
		})
	}
}

func TestProxmoxPlacementWeighsCoresAndSpaceAndIsStoppedByNeither(t *testing.T) {
	onProxmox(t, func(p *world.Proxmox) {
		// Each host clones its own copy, onto a storage of its own.
		withLocalStorageOnly(p)
		p.Site.Storage(pve.LocalDiskStorage).Hosts = []string{"pve1"}
		for i, host := range []string{"pve2", "pve3"} {
			p.Site.Storages = append(p.Site.Storages, &pve.Storage{Name: "thin-" + host, Type: "lvmthin", Content: []string{"images"}, Hosts: []string{host}, SizeGiB: 4 << 10, UsedGiB: 40})
			p.Site.AddTemplate(9002+i, host, "thin-"+host, pve.DefaultTemplateName)
		}
		p.Site.Host("pve1").CPUs = 4
		p.Site.Storage("thin-pve2").UsedGiB = 4<<10 - 10
	}, func(w *world.World, p *world.Proxmox) {
		cluster := w.ReadyCluster()
		workers := newMachines(cluster, "first", 1)
		want(w, "the host with cores and space", hostsOf(p, workers), "pve3")
		want(w, "the hosts with space", hostsOf(p, append(workers, newMachines(cluster, "more", 3)...)), "pve1 pve1 pve3 pve3")
		want(w, "the hosts of a control plane", hostsOf(p, newMachines(cluster, "cp", 3)), "pve1 pve2 pve3")
		want(w, "the only allowed host", hostsOf(p, newMachines(cluster, "thin", 1, onHosts("pve2"))), "pve2")
	})
}
