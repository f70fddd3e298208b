package lifecycle_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	pve "github.com/nodeyard/nodeyard/internal/sandbox/sim/proxmox"
	"github.com/nodeyard/nodeyard/test/support/world"
)

type imageSettings = infrav1.ProxmoxImageSettings

var fromUbuntu = world.FromImage("ubuntu")

// withImageToken has the token of the manual's page on images.
func withImageToken(p *world.Proxmox) {
	p.Token = pve.PoolToken
	p.Site.Grant(pve.PoolToken, pve.ImageACLs()...)
}

func downloadHosts(p *world.Proxmox) string {
	var hosts []string
	for _, download := range p.Downloads() {
		hosts = append(hosts, download.Host)
	}
	slices.Sort(hosts)
	return strings.Join(hosts, " ")
}

func wantEmptySite(w *world.World, p *world.Proxmox) {
	w.T.Helper()
	want(w, "what is left", fmt.Sprint(p.Held()), "[]")
}

func awaitCopies(w *world.World, image world.Image, text string) {
	w.T.Helper()
	w.Await("the copies to show "+text, func() bool { return strings.Contains(image.Get().Status.Summary, text) })
}

func templateOf(p *world.Proxmox, image world.Image) pve.VM {
	vm, _ := p.VM(world.VMID(image.Get().Spec.Claim.Copies[0].ID))
	return vm
}

func TestImageOnLocalStorageIsCopiedToEachHostThatRunsAMachineAndRemoved(t *testing.T) {
	for _, version := range []int{8, 9} {
		t.Run(fmt.Sprint(version), func(t *testing.T) {
			onProxmox(t, func(p *world.Proxmox) { withImageToken(p); p.Site.Version = version }, func(w *world.World, p *world.Proxmox) {
				p.Edit(func(site *pve.Site) {
					site.AddImportFile("pve1", pve.LocalISOStorage, "theirs.qcow2", *site.Images[pve.DefaultImageURL])
				})
				before, cluster := fmt.Sprint(p.Held()), w.ReadyCluster()
				image := cluster.NewImage("ubuntu", pve.LocalDiskStorage)
				image.AwaitReason(infrav1.NoCopyNeededReason)

				// A machine with the image's name must not take the templates for a claim that it has lost.
				machines := []world.Machine{cluster.NewMachine("ubuntu", fromUbuntu, onHosts("pve1")), cluster.NewMachine("b", fromUbuntu, onHosts("pve3"))}
				awaitCopies(w, image, "%, pve3: Downloading")
				wantText(w, machines[0].Ready().Message, "waiting for ProxmoxImage ubuntu")
				awaitAllRunning(machines)
				want(w, "the copies", image.Get().Status.Summary, "pve1: Ready, pve3: Ready")
				want(w, "downloads", downloadHosts(p), "pve1 pve3")
				want(w, "migrations", w.CallsLike("migrate"), 0)
				for key, value := range map[string]string{"scsihw": "virtio-scsi-single", "serial0": "socket", "boot": "order=scsi0", "agent": "1", "template": "1"} {
					want(w, key, templateOf(p, image).Config[key], value)
				}

				wantText(w, image.Delete().AwaitReason(infrav1.DeletionBlockedReason), "ProxmoxMachine b, ProxmoxMachine ubuntu")
				// Until then it keeps working.
				machines = append(machines, cluster.NewMachine("c", fromUbuntu, onHosts("pve2")).AwaitRunning())
				for _, m := range machines {
					m.Delete()
				}
				image.AwaitGone()
				want(w, "what is left", fmt.Sprint(p.Held()), before)
			})
		})
	}
}

func TestImageFiftyWaitingMachinesCauseOneDownloadForEachPlace(t *testing.T) {
	for storage, downloads := range map[string]int{pve.LocalDiskStorage: 3, pve.SharedStorage: 1} {
		t.Run(storage, func(t *testing.T) {
			onProxmox(t, withImageToken, func(w *world.World, p *world.Proxmox) {
				cluster := w.ReadyCluster()
				machines := newMachines(cluster, "worker", 50, fromUbuntu)
				wantText(w, machines[0].AwaitReason(infrav1.MisconfiguredReason), "ProxmoxImage ubuntu does not exist")
				cluster.NewImage("ubuntu", storage)
				w.Await("the first clones", func() bool { return w.CallsLike("clone") >= 3 })
				for _, m := range machines {
					want(w, "it has a claim", m.ID() != "", true)
				}
				want(w, "downloads", len(p.Downloads()), downloads)
			})
		})
	}
}

func TestImageFromAVMDKCanGrowAndHasAFileNameThatFitsATasksLog(t *testing.T) {
	onProxmox(t, nil, func(w *world.World, p *world.Proxmox) {
		const url = "https://images.example.com/disk.VMDK?version=2"
		var sum string
		p.Edit(func(site *pve.Site) {
			file := site.AddImage(url)
			file.Format, sum = "vmdk", file.Checksum("sha256")
		})
		cluster := w.NewCluster(strings.Repeat("n", 63), "test").AwaitProvisioned()
		image := cluster.NewImage(strings.Repeat("i", 253), pve.SharedStorage, func(s *imageSettings) { s.URL, s.Checksum = url, sum })
		awaitCopies(w, image, "Downloading")
		_, name, _ := strings.Cut(image.Get().Spec.Claim.Copies[0].File, "/")
		want(w, name+" is short", len(name) <= 120, true)
		image.AwaitReason(infrav1.ReadyReason)
		wantText(w, templateOf(p, image).Config["scsi0"], ".qcow2")
	})
}

func TestImageServesAMachineWithUEFIAndAGPU(t *testing.T) {
	onProxmox(t, func(p *world.Proxmox) { withImageToken(p); p.Site.Grant(pve.PoolToken, pve.GPUACLs()...) }, func(w *world.World, p *world.Proxmox) {
		cluster := w.ReadyCluster()
		cluster.NewImage("ubuntu", pve.LocalDiskStorage)
		machine := cluster.NewMachine("worker", fromUbuntu, vmWith(func(s *vmSettings) {
			s.MachineType, s.Firmware, s.TPM = infrav1.ProxmoxMachineQ35, infrav1.ProxmoxFirmwareUEFI, new(true)
			s.PCIDevices = []infrav1.ProxmoxPCIDevice{{Mapping: pve.GPUMapping, PCIe: true}}
		}))
		wantFirstVM(w, machine)
		vm := p.VMOf(machine)
		wantText(w, fmt.Sprint(vm.Config), "bios:ovmf", "efidisk0:local-lvm", "tpmstate0:local-lvm", "mapping=gpu")
		want(w, "downloads", downloadHosts(p), vm.Host)
	})
}
