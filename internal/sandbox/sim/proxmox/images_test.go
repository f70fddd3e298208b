package proxmox_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/nodeyard/nodeyard/internal/sandbox/sim/proxmox"
)

const (
	downloadToLocal = "POST nodes/pve1/storage/local/download-url"
	importDisk      = "scsi0=shared:0,import-from=local:import/a.qcow2"
)

func downloadParams(url string) []string {
	checksum := (&proxmox.Image{Content: url}).Checksum("sha256")
	return []string{"content=import", "url=" + url, "filename=a.qcow2", "checksum-algorithm=sha256", "checksum=" + checksum}
}

func createParams(vmid int, more ...string) []string {
	return append(more, fmt.Sprintf("vmid=%d", vmid), "pool="+proxmox.DefaultPool, "scsihw=virtio-scsi-single", description(mark(vmid), "image", vmid))
}

func (u user) makeImageTemplate(vmid int) {
	u.Helper()
	u.must(downloadToLocal, downloadParams(proxmox.DefaultImageURL)...)
	u.must("POST nodes/pve1/qemu", createParams(vmid, importDisk)...)
	u.must(fmt.Sprintf("POST nodes/pve1/qemu/%d/template", vmid))
}

func TestAnImageBecomesATemplateThatALinkedCloneHoldsOnTo(t *testing.T) {
	simulate(t, realistic, func(u user) {
		u = u.as(proxmox.PoolToken)
		contains(u, u.do(downloadToLocal, downloadParams(proxmox.DefaultImageURL)...), "403")
		u.Edit(func(site *proxmox.Site) { site.Grant(proxmox.PoolToken, proxmox.ImageACLs()...) })
		upid := u.begin(downloadToLocal, downloadParams(proxmox.DefaultImageURL)...)
		time.Sleep(30 * time.Second)
		log := u.do("GET "+taskPath(upid)+"/log", "limit=0").String()
		contains(u, log, " 32768K ........ ........ ........ ........  3% 34.1M 58s", " 50% ")
		equal(u, strings.Contains(log, " 60% "), false)
		equal(u, len(u.Inventory()), 0)
		equal(u, u.wait(upid), "OK")

		u.makeImageTemplate(500)
		equal(u, len(u.Downloads()), 1)
		equal(u, u.vm(500).Config["scsi0"], "shared:500/base-500-disk-0.qcow2,size=20G")
		equal(u, fmt.Sprint(u.Inventory()), "[{proxmox 500 template "+mark(500)+"} {proxmox pve1/local:import/a.qcow2 import }]")

		u.must("POST nodes/pve1/qemu/500/clone", cloneParams(100, "target=pve2")...)
		contains(u, u.outcome(u.do("DELETE nodes/pve1/qemu/500")), "is still in use by linked cloned")
		contains(u, u.outcome(u.do("POST nodes/pve1/qemu/500/config", "delete=scsi0", "force=1")), "is still in use by linked clones")
		u.must("DELETE nodes/pve2/qemu/100")
		upid = u.begin("POST nodes/pve1/qemu/500/clone", cloneParams(101, "full=1")...)
		time.Sleep(time.Second)
		contains(u, u.outcome(u.do("DELETE nodes/pve1/qemu/500")), "can't lock file")
		equal(u, u.wait(upid), "OK")
		u.must("DELETE nodes/pve1/qemu/500")
		u.must("DELETE nodes/pve1/qemu/101")
		u.must("DELETE nodes/pve1/storage/local/content/local:import/a.qcow2")
		equal(u, len(u.Inventory())+len(u.Violations()), 0)
	})
}

func TestAFailedDownloadLeavesNoFile(t *testing.T) {
	const url = "https://images.example.com/a"
	for want, prepare := range map[string]func(*proxmox.Site, *proxmox.Image){
		"checksum mismatch: got":         func(_ *proxmox.Site, image *proxmox.Image) { image.Content = "another" },
		"Image is not in qcow2 format":   func(_ *proxmox.Site, image *proxmox.Image) { image.Format = "xz" },
		"download failed: exit code 4":   func(site *proxmox.Site, _ *proxmox.Image) { site.Host("pve1").NoInternet = true },
		"download failed: exit code 8":   func(site *proxmox.Site, _ *proxmox.Image) { delete(site.Images, url) },
		"unable to resolve host address": func(site *proxmox.Site, _ *proxmox.Image) { site.Images = nil },
		"No space left on device":        func(site *proxmox.Site, _ *proxmox.Image) { site.Storage("local").UsedGiB = 99 },
	} {
		simulate(t, func(site *proxmox.Site) { prepare(site, site.AddImage(url)) }, func(u user) {
			contains(u, u.wait(u.begin(downloadToLocal, downloadParams(url)...)), want)
			equal(u, len(u.Inventory()), 0)
		})
	}
}

func TestWhatAnImportLeavesWhenItIsCutShort(t *testing.T) {
	simulate(t, realistic, func(u user) {
		u.must(downloadToLocal, downloadParams(proxmox.DefaultImageURL)...)
		u.Edit(func(site *proxmox.Site) { site.Storage("shared").Full = true })
		contains(u, u.outcome(u.do("POST nodes/pve1/qemu", createParams(500, importDisk)...)), "unable to create VM 500 - cannot import from", "No space left")
		u.Edit(func(site *proxmox.Site) { site.Storage("shared").Full = false })
		u.AddFault(proxmox.Fault{Task: proxmox.TaskCreate, Midway: true, Exit: "broken"})
		equal(u, u.wait(u.begin("POST nodes/pve1/qemu", createParams(500, importDisk)...)), "broken")
		equal(u, len(u.Inventory()), 1)

		u.AddFault(proxmox.Fault{Task: proxmox.TaskCreate, Midway: true, Kill: true})
		u.wait(u.begin("POST nodes/pve1/qemu", createParams(500, importDisk)...))
		equal(u, fmt.Sprint(u.vm(500).Config, u.vm(500).Pool), "map[lock:create]")
		contains(u, u.Inventory(), "shared:500/vm-500-disk-0.qcow2 volume")

		// A VM that is made first, and given its disk later, keeps its mark.
		u.must("POST nodes/pve1/qemu", createParams(501)...)
		u.AddFault(proxmox.Fault{Task: proxmox.TaskConfig, Midway: true, Kill: true})
		u.wait(u.begin("POST nodes/pve1/qemu/501/config", importDisk))
		u.must("POST nodes/pve1/qemu/501/config", importDisk)
		equal(u, u.vm(501).Config["scsi0"], "shared:501/vm-501-disk-1.qcow2,size=20G")

		u.AddFault(proxmox.Fault{Task: proxmox.TaskTemplate, Midway: true, Kill: true})
		u.wait(u.begin("POST nodes/pve1/qemu/501/template"))
		contains(u, u.do("POST nodes/pve1/qemu/501/clone", cloneParams(100)...), "Linked clone feature is not supported")
		u.must("DELETE nodes/pve1/qemu/501", "destroy-unreferenced-disks=1")
		equal(u, strings.Contains(fmt.Sprint(u.Inventory()), "501"), false)
		equal(u, len(u.Violations()), 0)
	})
}

func TestTheWitnessWatchesImages(t *testing.T) {
	for want, act := range map[string]func(u user){
		"deleted local:import/b.raw, which it did not download": func(u user) {
			u.Edit(func(site *proxmox.Site) { site.AddImportFile("pve1", "local", "b.raw", proxmox.Image{Bytes: 1}) })
			u.must("DELETE nodes/pve1/storage/local/content/local:import/b.raw")
		},
		"ran qmdestroy on the template 9000": func(u user) { u.must("DELETE nodes/pve1/qemu/9000") },
		"ran qmdestroy on VM 500, which has no mark": func(u user) {
			u.configure(500, "description=mine now")
			u.must("DELETE nodes/pve1/qemu/500")
		},
		"created VM 501 without a mark": func(u user) { u.must("POST nodes/pve1/qemu", "vmid=501") },
		"for one image in one place":    func(u user) { u.makeImageTemplate(501) },
		"made a template of VM 100": func(u user) {
			u.clone(100)
			u.must("POST nodes/pve1/qemu/100/template")
		},
		"cloned VM 501 before it was a template": func(u user) {
			u.must("POST nodes/pve1/qemu", createParams(501)...)
			u.must("POST nodes/pve1/qemu/501/clone", cloneParams(100)...)
		},
		"started VM 501": func(u user) {
			u.must("POST nodes/pve1/qemu", createParams(501)...)
			u.must("POST nodes/pve1/qemu/501/status/start")
		},
	} {
		simulate(t, instant, func(u user) {
			u.makeImageTemplate(500)
			equal(u, len(u.Violations()), 0)
			act(u)
			contains(u, u.Violations(), want)
		})
	}
}
