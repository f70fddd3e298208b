package conformance_test

import (
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	simproxmox "github.com/nodeyard/nodeyard/internal/sandbox/sim/proxmox"
	"github.com/nodeyard/nodeyard/test/support/pveschema"
	"github.com/nodeyard/nodeyard/test/support/world"
)

// useAllOfProxmox has the driver send every kind of request, with every parameter.
func useAllOfProxmox(w *world.World, p *world.Proxmox) {
	with := func(edit func(*infrav1.ProxmoxMachineSettings)) func(infrav1.Machine) {
		return func(m infrav1.Machine) { edit(&m.(*infrav1.ProxmoxMachine).Spec.ProxmoxMachineSettings) }
	}
	p.Edit(func(site *simproxmox.Site) {
		template := site.VMs[simproxmox.DefaultTemplateID].Config
		template["protection"], template["balloon"], template["memory"] = "1", "8192", "8192"
		template["vcpus"], template["cores"], template["usb0"] = "4", "4", "mapping=dongle"
		site.Revoke(simproxmox.AdminToken, "Sys.Modify")
		site.Mappings = map[string][]string{"usb/dongle": {"pve1", "pve2", "pve3"}, "pci/gpu": {"pve3"}}
		site.MediatedTypes = map[string]map[string]int{"pci/gpu": {"nvidia-63": 2}}
		site.VMs[simproxmox.DefaultTemplateID].Snapshots = map[string]simproxmox.Config{"golden": maps.Clone(template)}
	})
	p.CreateVM(simproxmox.VMSpec{VMID: 101, Host: "pve3"})
	cluster := w.ReadyCluster()
	p.AddFault(simproxmox.Fault{Task: simproxmox.TaskClone, Hang: true})
	p.AddFault(simproxmox.Fault{Task: simproxmox.TaskStart, Exit: "start failed: QEMU exited with code 1"})
	full := cluster.NewMachine("full", with(func(s *infrav1.ProxmoxMachineSettings) {
		s.AllowedNodes, s.Storage, s.Format, s.StartAtBoot = []string{"pve2"}, simproxmox.LocalDiskStorage, "raw", new(true)
		s.NumSockets, s.NumCores, s.Tags, s.Description = 2, 4, []string{"a", "B.c"}, "Ours; all ours"
		s.Disks.AdditionalVolumes = []infrav1.ProxmoxDataDisk{{ProxmoxDisk: infrav1.ProxmoxDisk{Disk: "scsi1", SizeGB: 5}, Storage: simproxmox.SharedStorage, Format: "qcow2"}}
		s.Network.NetworkDevices = []infrav1.ProxmoxNetworkDevice{{Name: "net0", Model: "vmxnet3"}, {Name: "net1", Bridge: "vmbr1", VLAN: 12, MTU: 1, Queues: 64}}
	})).AwaitRunning()
	linked := cluster.NewMachine("linked", with(func(s *infrav1.ProxmoxMachineSettings) {
		s.AllowedNodes, s.Full, s.ISOStorage = []string{"pve3"}, new(false), simproxmox.LocalISOStorage
		s.ProxmoxHardware = infrav1.ProxmoxHardware{
			CPUType: "host", NUMA: new(true), BalloonMiB: new(int32(0)), MachineType: "q35", Firmware: "uefi", SecureBoot: new(true), TPM: new(true),
			PCIDevices: []infrav1.ProxmoxPCIDevice{{Mapping: "gpu", PCIe: true, MDev: "nvidia-63"}},
		}
		s.Disks.BootVolume = &infrav1.ProxmoxDisk{Disk: "scsi0", SizeGB: 40, Cache: "writeback", Discard: new(true), SSD: new(true), IOThread: new(true)}
		s.Network.NetworkDevices = []infrav1.ProxmoxNetworkDevice{{Firewall: new(true)}}
	})).AwaitRunning()

	providerID := p.RunUnmarked("100")
	w.Must(w.Workload.Create(w.T.Context(), &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: "old"}, Spec: corev1.NodeSpec{ProviderID: providerID}}))
	adopted := cluster.NewMachine("old", func(m infrav1.Machine) { m.Bind(providerID, "100") }).AwaitRunning()
	snapshot := cluster.NewMachine("snapshot", with(func(s *infrav1.ProxmoxMachineSettings) { s.SnapName, s.ISOStorage = "golden", simproxmox.SharedStorage })).AwaitRunning()
	w.Pass(5 * time.Minute)
	p.AddFault(simproxmox.Fault{Task: simproxmox.TaskShutdown, Exit: "VM quit/powerdown failed"})
	for _, machine := range []world.Machine{full, linked, adopted, snapshot} {
		machine.Delete().AwaitGone()
	}
}

func TestEveryProxmoxRequestPassesTheVendorsSchema(t *testing.T) {
	for release, version := range map[string]int{"8.4": 8, "9.1": 9} {
		schema, rig := pveschema.Load(t, release), world.NewProxmox(10)
		rig.Site.Version = version
		world.Run(t, rig, func(w *world.World) {
			useAllOfProxmox(w, rig)
			operations := map[string]bool{}
			for _, request := range w.Requests() {
				operations[strings.Replace(rig.Describe(request.Request), "/api2/json", "", 1)] = true
				if err := schema.Check(request.Request, request.Body); err != nil {
					w.T.Errorf("%s: %s %s: %v", release, request.Method, request.URL, err)
				}
			}
			// The check is worth only as much as the driver was made to send.
			if got, want := strings.Join(slices.Sorted(maps.Keys(operations)), "\n"), `DELETE qemu
DELETE storage/local/content
DELETE storage/shared/content
DELETE tasks
GET /access/permissions
GET /cluster/ha/status/current
GET /cluster/mapping/pci
GET /cluster/mapping/usb
GET /cluster/nextid
GET /cluster/options
GET /cluster/resources
GET /cluster/status
GET /version
GET capabilities/qemu/cpu
GET hardware/pci/0000:01:00.0/mdev
GET network
GET qemu/agent/network-get-interfaces
GET qemu/config
GET qemu/pending
GET qemu/snapshot
GET qemu/status/current
GET storage/local-lvm/content
GET storage/local/content
GET storage/local/status
GET storage/shared/content
GET tasks
POST qemu/clone
POST qemu/config
POST qemu/migrate
POST qemu/status/shutdown
POST qemu/status/start
POST qemu/status/stop
POST storage/local/upload
POST storage/shared/upload
PUT qemu/config
PUT qemu/resize`; got != want {
				w.T.Errorf("%s: the driver sent\n%s", release, got)
			}
		})
	}
}
