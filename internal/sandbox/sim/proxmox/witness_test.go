package proxmox_test

import (
	"testing"

	"github.com/nodeyard/nodeyard/internal/sandbox/sim/proxmox"
)

func TestWitnessReportsWhatMustNeverHappen(t *testing.T) {
	const stranger = "nodes/pve1/qemu/200"
	for want, act := range map[string]func(u user){
		"cloned VM 101 without a mark":    func(u user) { u.must(cloneTemplate, "newid=101", description(mark(101), "m101", 102)) },
		"ran qmstop on VM 200":            func(u user) { u.must("POST " + stranger + "/status/stop") },
		"ran qmconfig on VM 200":          func(u user) { u.must("PUT "+stranger+"/config", description(mark(200), "m200", 200), "tags=a") },
		"ran resize on the template 9000": func(u user) { u.must("PUT nodes/pve1/qemu/9000/resize", "disk=scsi0", "size=+1G") },
		"replaced the mark on VM 100":     func(u user) { u.must("PUT "+vm100+"/config", description(mark(7), "m100", 100)) },
		"holds both VM 100 and VM 101":    func(u user) { u.must(cloneTemplate, "newid=101", description(mark(101), "m100", 101)) },
		"holds both VM 100 and VM 200":    func(u user) { u.must("PUT "+stranger+"/config", description(mark(100), "m200", 200)) },
		"deleted local:iso/debian.iso":    func(u user) { u.must("DELETE nodes/pve1/storage/local/content/local:iso/debian.iso") },
		"overwrote local:iso/debian.iso":  func(u user) { u.upload("pve1", "local", "debian.iso", []byte("x"), "content=iso") },
		"which is another machine's ISO":  func(u user) { u.must("PUT "+vm100+"/config", "ide0=local:iso/"+mark(7)+".iso,media=cdrom") },
		"ran qmdestroy on VM 101":         func(u user) { u.CloneVM(100, 101); u.must("DELETE nodes/pve1/qemu/101") },
		"while VM 100 had it attached": func(u user) {
			u.seed(100, nil)
			u.must("DELETE nodes/pve1/storage/local/content/iso/" + mark(100) + ".iso")
		},
		"2001:db8:64::10 is in use twice": func(u user) { u.boot(101, "", "", version1); u.boot(102, "", "", version2) },
		"destroyed the disk local-lvm:vm-": func(u user) {
			u.Edit(func(site *proxmox.Site) { site.AttachVolume(100, "scsi5", "local-lvm", 100) })
			u.must("DELETE " + vm100)
		},
	} {
		t.Run(want, func(t *testing.T) {
			simulate(t, instant, func(u user) {
				u.clone(100)
				u.CreateVM(proxmox.VMSpec{VMID: 200})
				u.Edit(func(site *proxmox.Site) {
					site.AddISO("pve1", "local", "debian.iso", []byte("x"))
					site.AddISO("pve1", "local", mark(7)+".iso", []byte("x"))
				})
				equal(u, len(u.Violations()), 0)
				act(u)
				contains(u, u.Violations(), want)
			})
		})
	}
}

func TestAdoptedVMMayGoAndAnotherOwnersDiskSurvivesIt(t *testing.T) {
	simulate(t, instant, func(u user) {
		uuid := u.CreateVM(proxmox.VMSpec{VMID: 100, Pool: proxmox.DefaultPool, UserData: "#cloud-config"})
		equal(u, u.vm(100).Config["smbios1"], "uuid="+uuid)
		u.Edit(func(site *proxmox.Site) { site.AttachVolume(100, "scsi5", "local-lvm", 9999) })
		u.MigrateVM(100, "pve2")
		u.must("PUT nodes/pve2/qemu/100/config", description(mark(100), "m100", 100))
		u.must("POST nodes/pve2/qemu/100/status/stop")
		u.must("DELETE nodes/pve2/qemu/100", "destroy-unreferenced-disks=1")
		contains(u, u.Inventory(), "[{proxmox pve2/local-lvm:vm-9999-disk-0 volume }]")
		equal(u, len(u.Violations()), 0)
	})
}
