package lifecycle_test

import (
	"maps"
	"testing"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	pve "github.com/nodeyard/nodeyard/internal/sandbox/sim/proxmox"
	"github.com/nodeyard/nodeyard/internal/tools/doctor"
	"github.com/nodeyard/nodeyard/test/support/world"
)

func editTemplate(site *pve.Site, change pve.Config) pve.Config {
	template := site.VMs[pve.DefaultTemplateID].Config
	maps.Copy(template, change)
	return template
}

func grant(site *pve.Site, path string, privileges ...string) {
	account := site.Account(pve.PoolToken.ID)
	account.ACLs = append(account.ACLs, pve.ACL{Path: path, Privileges: privileges})
}

// siteCase is a site and a machine, with the guide's token.
type siteCase struct {
	template pve.Config
	prepare  func(*pve.Site, *vmSettings)
}

func (c siteCase) apply(p *world.Proxmox) {
	withPoolToken(p)
	if editTemplate(p.Site, c.template); c.prepare != nil {
		c.prepare(p.Site, &p.Machine)
	}
}

func withNIC(nic infrav1.ProxmoxNetworkDevice) func(*pve.Site, *vmSettings) {
	return func(_ *pve.Site, s *vmSettings) { s.Network.NetworkDevices = []infrav1.ProxmoxNetworkDevice{nic} }
}

func withGPUOn(hosts ...string) func(*pve.Site, *vmSettings) {
	return func(site *pve.Site, _ *vmSettings) {
		site.Mappings = map[string][]string{"pci/gpu": hosts}
		grant(site, "/mapping/pci/gpu", "Mapping.Use")
	}
}

func withSnapshot(site *pve.Site, s *vmSettings, change pve.Config) {
	template := site.VMs[pve.DefaultTemplateID]
	template.Snapshots, s.SnapName = map[string]pve.Config{"clean": maps.Clone(template.Config)}, "clean"
	maps.Copy(template.Snapshots["clean"], change)
}

func TestProxmoxWhatCannotWorkIsRefusedByThePickAndTheDoctor(t *testing.T) {
	hotplug := pve.Config{"hotplug": "network,memory", "numa": "1"}
	for says, c := range map[string]siteCase{
		"66 cores, and cannot start on pve1, which has 64": {nil, func(_ *pve.Site, s *vmSettings) { s.NumSockets, s.NumCores = 2, 33 }},
		"qm set 9000 --numa 1":                             {pve.Config{"hotplug": "memory"}, nil},
		"set spec.memoryMiB to 4608":                       {hotplug, func(_ *pve.Site, s *vmSettings) { s.MemoryMiB = 4104 }},
		"set spec.memoryMiB to 18432":                      {hotplug, func(_ *pve.Site, s *vmSettings) { s.MemoryMiB = 17920 }},
		"NUMA nodes with 2048 MiB":                         {pve.Config{"numa": "1", "numa0": "cpus=0-1,memory=2048"}, nil},
		"at least 16":                                      {nil, func(_ *pve.Site, s *vmSettings) { s.MemoryMiB = 8 }},

		`"vmbr9", and pve1 shows no active bridge`: {nil, func(site *pve.Site, s *vmSettings) {
			grant(site, "/sdn", "SDN.Use")
			withNIC(infrav1.ProxmoxNetworkDevice{Bridge: "vmbr9"})(site, s)
		}},
		`net1 needs the bridge "vmbr7"`:                   {pve.Config{"net1": "virtio=BC:24:11:00:00:01,bridge=vmbr7"}, func(site *pve.Site, _ *vmSettings) { grant(site, "/sdn", "SDN.Use") }},
		"MTU 9000, and the bridge vmbr0 on pve1 has 1500": {nil, withNIC(infrav1.ProxmoxNetworkDevice{MTU: 9000})},
		"vmbr0 on pve1 has no port": {nil, func(site *pve.Site, s *vmSettings) {
			site.Host("pve1").Portless, s.AllowedNodes = []string{pve.DefaultBridge}, []string{"pve1"}
			withNIC(infrav1.ProxmoxNetworkDevice{VLAN: 7})(site, s)
		}},
		"net1 has trunks": {pve.Config{"net1": "virtio=BC:24:11:00:00:01,bridge=vmbr1,trunks=6-7"}, nil},
		`pve2 shows no active storage "local-lvm"`: {pve.Config{"ide2": "local-lvm:vm-9000-cloudinit,media=cdrom"}, func(site *pve.Site, s *vmSettings) {
			site.Storage(pve.LocalDiskStorage).Hosts, s.AllowedNodes = []string{"pve1"}, []string{"pve2"}
		}},
		"the VNet lab allows none": {nil, func(site *pve.Site, s *vmSettings) {
			site.VNets["lab"] = "campus"
			grant(site, "/sdn/zones/campus", "SDN.Use")
			withNIC(infrav1.ProxmoxNetworkDevice{Bridge: "lab", VLAN: 7})(site, s)
		}},
		"SDN.Use on /sdn/zones/localnetwork/vmbr5": {pve.Config{"net1": "virtio=BC:24:11:00:00:01,bridge=vmbr5,tag=5,trunks=6-7"}, func(site *pve.Site, _ *vmSettings) {
			grant(site, "/sdn/zones/localnetwork/vmbr5/5", "SDN.Use")
		}},

		"Mapping.Use on /mapping/pci/gpu":          {pve.Config{"hostpci0": "mapping=gpu"}, nil},
		"Mapping.Use on /mapping/usb/dongle":       {pve.Config{"usb0": "mapping=dongle"}, nil},
		"Mapping.Use on /mapping/dir/data":         {pve.Config{"virtiofs0": "data"}, nil},
		"Mapping.Use on /mapping/hwrng":            {pve.Config{"rng0": "source=/dev/hwrng"}, nil},
		"Mapping.Use on /mapping/cpu/old":          {pve.Config{"cpu": "custom-old"}, func(site *pve.Site, _ *vmSettings) { site.CustomCPUs = []string{"old"} }},
		`mapping "gpu", which has no entry for`:    {pve.Config{"hostpci0": "mapping=gpu"}, withGPUOn()},
		"hostpci0 of template 9000 names a device": {pve.Config{"hostpci0": "0000:01:00.0,pcie=1"}, nil},
		"usb1 of template 9000 names a device":     {pve.Config{"usb1": "host=046d:c52b"}, nil},
		"Sys.Console":                              {pve.Config{"ide0": "cdrom,media=cdrom"}, nil},
		"serial0 of template 9000 ties its clones": {pve.Config{"serial0": "/dev/ttyS0"}, func(_ *pve.Site, s *vmSettings) { s.Storage, s.AllowedNodes = pve.LocalDiskStorage, []string{"pve2"} }},

		"--scsihw virtio-scsi-single":     {pve.Config{"machine": "q35", "scsihw": "lsi"}, nil},
		"cannot start with the IDE drive": {pve.Config{"arch": "aarch64", "ide0": "none,media=cdrom"}, nil},
		"is a path on its host":           {pve.Config{"scsi1": "/dev/disk/by-id/ata-disk"}, nil},
		"cannot create a linked clone": {nil, func(site *pve.Site, s *vmSettings) {
			site.Storage(pve.SharedStorage).Type, s.Full, s.ISOStorage = "lvm", new(false), pve.LocalISOStorage
		}},
		"holds only raw disks": {nil, func(_ *pve.Site, s *vmSettings) {
			s.Disks.AdditionalVolumes = []infrav1.ProxmoxDataDisk{{ProxmoxDisk: infrav1.ProxmoxDisk{Disk: "scsi1", SizeGB: 1}, Storage: pve.LocalDiskStorage, Format: "qcow2"}}
		}},
		"no room for the ISO": {nil, func(site *pve.Site, s *vmSettings) {
			site.Storage(pve.LocalISOStorage).UsedGiB, s.ISOStorage = 100, pve.LocalISOStorage
		}},
		"no room for 40 GiB": {nil, func(site *pve.Site, s *vmSettings) {
			disks := site.Storage(pve.LocalDiskStorage)
			disks.Type, disks.UsedGiB, s.Storage = "lvm", disks.SizeGiB-30, disks.Name
		}},

		`no snapshot "dirty"`: {nil, func(site *pve.Site, s *vmSettings) { withSnapshot(site, s, nil); s.SnapName = "dirty" }},
		"hostpci3":            {nil, func(site *pve.Site, s *vmSettings) { withSnapshot(site, s, pve.Config{"hostpci3": "0000:01:00.0"}) }},
		`no pool "nowhere"`: {nil, func(site *pve.Site, s *vmSettings) {
			grant(site, "/pool", site.Account(pve.PoolToken.ID).ACLs[0].Privileges...)
			s.Pool = "nowhere"
		}},
		`set the tag "new"`: {nil, func(site *pve.Site, s *vmSettings) {
			site.TagAccess, s.Tags = "existing", []string{"kubernetes", "new"}
		}},
		`set the tag "backup"`: {nil, func(site *pve.Site, s *vmSettings) {
			site.RegisteredTags, s.Tags = []string{"backup"}, []string{"backup"}
		}},
	} {
		t.Run(says, func(t *testing.T) {
			onProxmox(t, c.apply, func(w *world.World, _ *world.Proxmox) {
				wantText(w, newDraft(w, 1).told(doctor.Fault), says)
				awaitMessage(w, w.ReadyCluster().NewMachine("worker"), says)
				want(w, "writes", w.CallsLike(""), 0)
			})
		})
	}
}

func TestProxmoxWhatTheDoctorPassesStartsAtTheFirstAttempt(t *testing.T) {
	for name, c := range map[string]struct {
		siteCase
		// host, if set, is the only one that will do.
		host string
		has  pve.Config
	}{
		"more vcpus than the new cores": {siteCase{pve.Config{"cores": "8", "vcpus": "6"}, nil}, "", pve.Config{"cores": "2", "vcpus": "2"}},
		"a deleted installer ISO":       {siteCase{pve.Config{"ide3": "shared:iso/installer.iso,media=cdrom"}, nil}, "", pve.Config{"ide3": "none,media=cdrom"}},
		"memory that hot-plug allows":   {siteCase{pve.Config{"hotplug": "memory", "numa": "1"}, func(_ *pve.Site, s *vmSettings) { s.MemoryMiB = 18432 }}, "", nil},
		"a snapshot":                    {siteCase{nil, func(site *pve.Site, s *vmSettings) { withSnapshot(site, s, pve.Config{"cpuunits": "7"}) }}, "", pve.Config{"cpuunits": "7"}},
		"a custom CPU": {siteCase{pve.Config{"cpu": "custom-old"}, func(site *pve.Site, _ *vmSettings) {
			site.CustomCPUs = []string{"old"}
			grant(site, "/mapping/cpu/old", "Mapping.Use")
		}}, "", nil},
		"an allowed tag": {siteCase{nil, func(site *pve.Site, s *vmSettings) {
			site.TagAccess, site.AllowedTags, s.Tags = "list", []string{"new"}, []string{"new"}
		}}, "", nil},
		"an agent that is off": {siteCase{pve.Config{"agent": "enabled=0,fstrim_cloned_disks=1"}, withNIC(infrav1.ProxmoxNetworkDevice{DHCP4: new(true)})},
			"", pve.Config{"agent": "1,fstrim_cloned_disks=1"}},

		"one host has the cores":  {siteCase{nil, func(site *pve.Site, s *vmSettings) { site.Host("pve3").CPUs, s.NumCores = 128, 100 }}, "pve3", nil},
		"one host has the device": {siteCase{pve.Config{"hostpci0": "mapping=gpu"}, withGPUOn("pve2")}, "pve2", nil},
		"one host has the bridge": {siteCase{nil, func(site *pve.Site, _ *vmSettings) { site.Host("pve1").Bridges, site.Host("pve2").Bridges = nil, nil }}, "pve3", nil},
		"one host has the MTU": {siteCase{nil, func(site *pve.Site, s *vmSettings) {
			site.Host("pve2").BridgeMTU = map[string]int{pve.DefaultBridge: 9000}
			withNIC(infrav1.ProxmoxNetworkDevice{MTU: 9000})(site, s)
		}}, "pve2", nil},
	} {
		t.Run(name, func(t *testing.T) {
			onProxmox(t, c.apply, func(w *world.World, p *world.Proxmox) {
				want(w, "faults", newDraft(w, 1).told(doctor.Fault), "")
				machine := w.ReadyCluster().NewMachine("worker")
				wantFirstVM(w, machine)
				vm := p.VMOf(machine)
				want(w, "it is on another host", c.host != "" && vm.Host != c.host, false)
				for key, value := range c.has {
					want(w, key, vm.Config[key], value)
				}
			})
		})
	}
}
