package proxmox_test

import (
	"testing"

	"github.com/nodeyard/nodeyard/internal/sandbox/sim/proxmox"
)

func TestATokenMayChangeOnlyTheTagsThatTheClusterAllows(t *testing.T) {
	const own = "kubernetes;ubuntu-2404;"
	for _, c := range []struct{ access, tags, want string }{
		{"", own + "new", "200"}, {"", own + "registered", "tag 'registered'"},
		{"existing", own + "flatcar;listed", "200"}, {"existing", own + "new", "tag 'new'"},
		{"list", own + "listed", "200"}, {"list", own + "flatcar", "tag 'flatcar'"}, {"list", "kubernetes", "tag 'ubuntu-2404'"},
		{"none", own, "200"}, {"none", own + "listed", "tag 'listed'"},
	} {
		simulate(t, instant, func(u user) {
			u.Edit(func(site *proxmox.Site) {
				site.TagAccess, site.AllowedTags, site.RegisteredTags = c.access, []string{"listed"}, []string{"registered"}
			})
			u.clone(100)
			answer := u.as(proxmox.PoolToken).do("PUT "+vm100+"/config", "tags="+c.tags, "cores=4")
			contains(u, answer, c.want)
			if c.want != "200" {
				contains(u, u.do("GET "+vm100+"/pending"), `{"key":"cores","value":2,"pending":4}`)
			}
			contains(u, u.as(proxmox.PoolToken).do("GET cluster/options"), `"registered-tags":["registered"]`, `"user-allow":"`+c.access)
			u.must("PUT "+vm100+"/config", "tags="+c.tags)
		})
	}
}

func TestARunningVMEjectsItsISOButKeepsTheDrive(t *testing.T) {
	simulate(t, instant, func(u user) {
		u = u.as(proxmox.PoolToken)
		u.clone(100)
		u.Edit(func(site *proxmox.Site) { site.AddISO("pve1", "local", "a.iso", isoContent) })
		u.must("PUT "+vm100+"/config", "scsi30=local:iso/a.iso,media=cdrom")
		u.must("POST " + vm100 + "/status/start")
		u.must("PUT "+vm100+"/config", "scsi30=none,media=cdrom")
		contains(u, u.do("PUT "+vm100+"/config", "delete=scsi30"), "400", "hotplug problem - can't unplug bootdisk 'scsi30'")
		contains(u, u.do("GET "+vm100+"/pending"), `{"key":"scsi30","value":"none,media=cdrom","delete":1}`)
		u.must("POST " + vm100 + "/status/stop")
		equal(u, u.vm(100).Config["scsi30"], "")
	})
}

const cloudInitVolume = "local-lvm:vm-100-cloudinit"

// cloneOntoBusyStorage makes VM 100, after which the lock of its storage cannot be had.
func (u user) cloneOntoBusyStorage() {
	u.clone(100, "full=1", "storage=local-lvm")
	u.setBusy(true)
}

func (u user) setBusy(busy bool) {
	u.Edit(func(site *proxmox.Site) { site.Storage("local-lvm").Busy = busy })
}

func TestACloudInitVolumeThatCannotBeFreedLeaksSilently(t *testing.T) {
	for parameter, left := range map[string]int{"purge=1": 1, "destroy-unreferenced-disks=1": 0} {
		simulate(t, instant, func(u user) {
			u = u.as(proxmox.PoolToken)
			u.cloneOntoBusyStorage()
			u.must("PUT "+vm100+"/config", "delete=ide2")
			u.setBusy(false)
			equal(u, u.vm(100).Config["ide2"], "")
			contains(u, u.Inventory(), cloudInitVolume+" volume")
			contains(u, u.do("GET nodes/pve1/storage/local-lvm/content", "vmid=100"), cloudInitVolume)
			contains(u, u.do("DELETE nodes/pve1/storage/local-lvm/content/"+cloudInitVolume), "403", "Datastore.Allocate)")

			u.must("DELETE "+vm100, parameter)
			equal(u, len(u.Inventory()), left)
			contains(u, u.do("GET nodes/pve1/storage/local-lvm/content", "vmid=100"), `{"data":[]}`)
			equal(u, len(u.Violations()), 0)
		})
	}
}

func TestAForcedDeleteReportsAVolumeThatCannotBeFreed(t *testing.T) {
	simulate(t, instant, func(u user) {
		u = u.as(proxmox.PoolToken)
		u.cloneOntoBusyStorage()
		contains(u, u.do("PUT "+vm100+"/config", "delete=ide2", "force=1"), "400", "unable to apply pending change ide2 : can't lock file")
		contains(u, u.vm(100).Config["ide2"], cloudInitVolume)
		u.setBusy(false)
		u.must("PUT "+vm100+"/config", "delete=ide2", "force=1")
		equal(u, len(u.Inventory()), 1)
	})
}

func TestOnlyVersion9WarnsOfDisksThatADestroyLeaves(t *testing.T) {
	for version, exit := range map[int]string{8: "TASK OK", 9: "TASK WARNINGS: 2"} {
		simulate(t, func(site *proxmox.Site) { site.Version = version }, func(u user) {
			u.cloneOntoBusyStorage()
			contains(u, u.outcome(u.do("DELETE "+vm100)), exit, "Could not remove disk 'local-lvm:vm-100-disk-0', check manually")
			equal(u, len(u.Inventory()), 2)
		})
	}
}

func TestTheSearchForUnreferencedDisksNeedsEveryStorage(t *testing.T) {
	simulate(t, instant, func(u user) {
		u.clone(100)
		u.Edit(func(site *proxmox.Site) { site.Storage("local-lvm").Offline = []string{"pve1"} })
		contains(u, u.outcome(u.do("DELETE "+vm100, "destroy-unreferenced-disks=1")), "TASK ERROR: storage 'local-lvm' is not online")
		u.must("DELETE " + vm100)
	})
}
