package proxmox_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/nodeyard/nodeyard/internal/sandbox/sim"
	"github.com/nodeyard/nodeyard/internal/sandbox/sim/proxmox"
)

const vm100 = "nodes/pve1/qemu/100"

func TestWithoutDelaysEveryTaskHasEndedWhenItsRequestReturns(t *testing.T) {
	simulate(t, instant, func(u user) {
		u = u.as(proxmox.PoolToken)
		start := time.Now()
		equal(u, len(u.Inventory()), 0)
		u.clone(100, "full=1", "storage=local-lvm")
		u.must("POST "+vm100+"/config", "scsi1=local-lvm:5")
		u.must("PUT "+vm100+"/resize", "disk=scsi0", "size=40G")
		u.must("POST "+vm100+"/migrate", "target=pve2")
		for _, action := range []string{"start", "reset", "shutdown", "start", "stop", "stop"} {
			u.must("POST nodes/pve2/qemu/100/status/" + action)
		}
		equal(u, u.vm(100).Config["scsi0"], "local-lvm:vm-100-disk-0,size=40G")
		contains(u, u.Inventory(), "[{proxmox 100 stopped "+mark(100)+"}]")
		for _, name := range []string{"100", "vm-m100", "m100", "default/m100"} {
			id, _ := u.Find(name)
			equal(u, id, "100")
		}
		u.must("DELETE nodes/pve2/qemu/100", "purge=1")
		equal(u, time.Since(start), 0)
		equal(u, len(u.Inventory())+len(u.Violations()), 0)
		contains(u, u.hardware.events, "off vm-100 wipe vm-100]")
	})
}

func TestCloneGoesThroughItsStages(t *testing.T) {
	simulate(t, realistic, func(u user) {
		upid := u.begin(cloneTemplate, cloneParams(100, "target=pve2")...)
		contains(u, upid, ":qmclone:9000:")
		contains(u, u.do("GET nodes/pve1/tasks", "source=active", "typefilter=qmclone", "vmid=9000"), upid, `"status":"RUNNING"`)
		contains(u, u.do("GET nodes/pve1/tasks", "source=all", "vmid=100"), `"data":[]`)
		var stages []string
		u.until("the clone", func() bool {
			vm, _ := u.VM(100)
			stages = append(stages, strings.Join([]string{vm.Host, vm.Config["lock"], vm.Config["name"], vm.Pool}, "/"))
			return vm.Pool != ""
		})
		equal(u, strings.Join(slices.Compact(stages), " "), "/// pve1/clone// pve1/clone/vm-m100/ pve1//vm-m100/ pve2//vm-m100/ pve2//vm-m100/kubernetes")
		equal(u, u.exit(upid), "OK")
		equal(u, u.vm(100).Config["scsi0"], "shared:9000/base-9000-disk-0.qcow2/100/vm-100-disk-0.qcow2,size=20G")
		equal(u, u.vm(100).Config["tags"], strings.Join(proxmox.DefaultTemplateTags, ";"))
		equal(u, u.mac(100) != u.mac(9000) && u.vm(100).UUID() != u.vm(9000).UUID(), true)
	})
}

func TestRacingClonesBothGetATaskAndOneLoses(t *testing.T) {
	simulate(t, func(site *proxmox.Site) { site.AddLocalTemplate(9002, "pve2") }, func(u user) {
		winner := u.begin(cloneTemplate, cloneParams(100, "full=1")...)
		sameHost := u.begin(cloneTemplate, cloneParams(100)...)
		otherHost := u.begin("POST nodes/pve2/qemu/9002/clone", cloneParams(100)...)
		contains(u, u.wait(sameHost), "can't lock file '/var/lock/qemu-server/lock-100.conf' - got timeout")
		contains(u, u.wait(otherHost), "File exists")
		equal(u, u.wait(winner), "OK")
		equal(u, len(u.Inventory()), 1)
		contains(u, u.do("POST nodes/pve2/qemu/9002/clone", cloneParams(101, "target=pve3")...), "(VM uses local storage)")
	})
}

func TestBurstOfClonesOnSlowStorageLosesSome(t *testing.T) {
	simulate(t, func(site *proxmox.Site) { site.Delays.Allocate = 3 * time.Second }, func(u user) {
		var upids []string
		for i := range 6 {
			upids = append(upids, u.begin(cloneTemplate, cloneParams(100+i)...))
		}
		for _, upid := range upids[:4] {
			equal(u, u.wait(upid), "OK")
		}
		for _, upid := range upids[4:] {
			equal(u, u.wait(upid), "clone failed: cfs-lock 'storage-shared' error: got lock request timeout")
		}
		equal(u, len(u.Inventory()), 4)
	})
}

func TestFaultsStrikeTheTasksTheyName(t *testing.T) {
	simulate(t, instant, func(u user) {
		u.AddFault(proxmox.Fault{Task: proxmox.TaskClone, VMID: 101, Times: 2, Exit: "clone failed: no space"})
		u.clone(100)
		for range 2 {
			equal(u, u.exit(u.begin(cloneTemplate, cloneParams(101)...)), "clone failed: no space")
		}
		u.AddFault(proxmox.Fault{Task: proxmox.TaskClone, Hang: true})
		hung := u.begin(cloneTemplate, cloneParams(101)...)
		time.Sleep(time.Hour)
		contains(u, u.as(proxmox.PoolToken).do("DELETE "+taskPath(hung)), "403")
		u.must("DELETE " + taskPath(hung))
		equal(u, u.exit(hung), "clone failed: received interrupt")
		equal(u, len(u.Inventory()), 1)

		u.AddFault(proxmox.Fault{Task: proxmox.TaskClone, Kill: true})
		equal(u, u.exit(u.begin(cloneTemplate, cloneParams(101)...)), "unexpected status")
		contains(u, u.do("GET nodes/pve1/qemu/101/config"), `"description":" qmclone temporary file"`, `"lock":"clone"`)
		equal(u, u.exit(u.begin("DELETE nodes/pve1/qemu/101")), "VM is locked (clone)")

		u.AddFault(proxmox.Fault{Task: proxmox.TaskStart, NoWorker: true})
		u.AddFault(proxmox.Fault{Task: proxmox.TaskStart, Exit: "WARNINGS: 1"})
		contains(u, u.do("POST "+vm100+"/status/start"), "500 got no worker upid")
		equal(u, u.exit(u.begin("POST "+vm100+"/status/start")), "WARNINGS: 1")
		u.AddFault(proxmox.Fault{Task: proxmox.TaskStop, Kill: true, Late: true})
		equal(u, u.exit(u.begin("POST "+vm100+"/status/stop")), "unexpected status")
		equal(u, u.vm(100).Running, false)
	})
}

func TestUpdateWaitsTenSecondsForTheFileLock(t *testing.T) {
	simulate(t, instant, func(u user) {
		u.clone(100)
		u.AddFault(proxmox.Fault{Task: proxmox.TaskStart, Hang: true})
		hung, start := u.begin("POST "+vm100+"/status/start"), time.Now()
		contains(u, u.do("PUT "+vm100+"/config", "cores=4"), "500 can't lock file")
		equal(u, time.Since(start), 10*time.Second)
		time.AfterFunc(time.Second, u.ResumeTasks)
		u.must("PUT "+vm100+"/config", "cores=4")
		equal(u, u.exit(hung), "OK")
	})
}

func TestUpdatesAreNormalisedAndNotAllIdempotent(t *testing.T) {
	simulate(t, instant, func(u user) {
		u.clone(100)
		macs := map[string]bool{}
		for range 2 {
			u.must("POST "+vm100+"/config", "scsi1=local-lvm:5,ssd=1,discard=on", "net0=virtio,tag=10,bridge=vmbr1", "tags=B a,b", "memory=4096")
			macs[u.mac(100)] = true
		}
		equal(u, len(macs), 2)
		contains(u, u.do("GET "+vm100+"/config"), `"cores":2`, `"memory":"4096"`, `"tags":"a;b"`, `,bridge=vmbr1,tag=10"`,
			`"scsi1":"local-lvm:vm-100-disk-1,discard=on,size=5G,ssd=1"`, `"unused0":"local-lvm:vm-100-disk-0"`)
		u.must("PUT "+vm100+"/config", "delete=unused0,ide2", "digest="+data[struct{ Digest string }](u, u.do("GET "+vm100+"/config")).Digest)
		equal(u, len(u.Inventory()), 1)
		equal(u, u.exit(u.begin("PUT "+vm100+"/resize", "disk=scsi0", "size=40")), "shrinking disks is not supported")

		u.must("PUT "+vm100+"/config", "protection=1")
		contains(u, u.do("PUT "+vm100+"/config", "delete=scsi1"), "500 can't remove drive 'scsi1' - protection mode enabled")
		contains(u, u.do("DELETE "+vm100), "500 can't remove VM 100 - protection mode enabled")
		u.SetLock(100, "backup")
		contains(u, u.do("POST "+vm100+"/config", "protection=0"), "500 VM is locked (backup)")
	})
}

func TestChangesToARunningVMWaitForItToStop(t *testing.T) {
	simulate(t, instant, func(u user) {
		u.clone(100)
		u.seed(100, nil)
		equal(u, u.vm(100).Config["boot"], "order=scsi0;ide2")
		u.must("POST " + vm100 + "/status/start")
		u.must("PUT "+vm100+"/config", "cores=8", "delete=ide2")
		contains(u, u.do("GET "+vm100+"/config"), `"cores":8`)
		contains(u, u.do("GET "+vm100+"/config", "current=1"), `"cores":2`, ".iso")
		u.must("PUT "+vm100+"/config", "ide2=none,media=cdrom")
		equal(u, u.vm(100).Config["ide2"], "none,media=cdrom")
		u.must("POST " + vm100 + "/status/stop")
		equal(u, u.vm(100).Config["cores"], "8")
	})
}

func TestMissingBridgeFailsOnlyTheStart(t *testing.T) {
	simulate(t, instant, func(u user) {
		u.clone(100)
		u.must("PUT "+vm100+"/config", "net0=virtio,bridge=vmbr9")
		equal(u, u.exit(u.begin("POST "+vm100+"/status/start")), "bridge 'vmbr9' does not exist")

		u.Edit(func(site *proxmox.Site) { site.Version = 8 })
		upid := u.begin("POST " + vm100 + "/status/start")
		equal(u, u.exit(upid), "start failed: QEMU exited with code 1")
		contains(u, u.do("GET "+taskPath(upid)+"/log"), "bridge 'vmbr9' does not exist", "TASK ERROR: start failed")
	})
}

func TestHungGuestIgnoresShutdown(t *testing.T) {
	simulate(t, realistic, func(u user) {
		u.clone(100)
		u.must("POST " + vm100 + "/status/start")
		u.SetDead("100", true)
		equal(u, u.wait(u.begin("POST "+vm100+"/status/shutdown")), "VM quit/powerdown failed - got timeout")
		shutdown := u.begin("POST " + vm100 + "/status/shutdown")
		contains(u, u.wait(u.begin("POST "+vm100+"/status/stop")), "can't lock file")
		u.must("POST "+vm100+"/status/stop", "overrule-shutdown=1")
		equal(u, u.exit(shutdown), "received interrupt")
	})
}

func TestHATasksEndBeforeTheyTakeEffect(t *testing.T) {
	simulate(t, realistic, func(u user) {
		u.clone(100, "target=pve2")
		u.SetPower("100", true)
		u.SetHA(100, true)
		u.SetHostDown("pve2", true)
		u.until("the recovery", func() bool { return u.vm(100).Running })
		contains(u, u.do("POST "+vm100+"/status/stop", "overrule-shutdown=1"), "400")
		upid := u.begin("POST " + vm100 + "/status/stop")
		contains(u, upid+u.wait(upid), ":hastop:", ":OK")
		contains(u, u.do("DELETE "+vm100, "purge=1"), "VM 100 is running - destroy failed")
		u.until("the stop", func() bool { return !u.vm(100).Running })
		contains(u, u.do("DELETE "+vm100), "used in HA resources")
		u.must("DELETE "+vm100, "purge=1")
	})
}

func TestMigrationKeepsAGuestRunningButNotWithALocalISO(t *testing.T) {
	simulate(t, realistic, func(u user) {
		u.clone(100)
		u.seed(100, nil)
		u.must("POST " + vm100 + "/status/start")
		contains(u, u.do("POST "+vm100+"/migrate", "target=pve2"), "without --online")
		upid := u.begin("POST "+vm100+"/migrate", "target=pve2", "online=1")
		equal(u, u.wait(upid), "migration aborted")
		contains(u, u.do("GET "+taskPath(upid)+"/log"), "local cdrom image")
		u.must("PUT "+vm100+"/config", "ide2=none,media=cdrom")
		u.must("POST "+vm100+"/migrate", "target=pve2", "online=1")
		equal(u, u.vm(100).Host+fmt.Sprint(u.hardware.events), "pve2[on vm-100]")
	})
}

func TestSiteSurvivesJSONWithTasksInProgress(t *testing.T) {
	simulate(t, func(site *proxmox.Site) { site.Delays.Allocate = 4 * time.Second }, func(u user) {
		u.clone(100)
		u.seed(100, map[string]string{"user-data": "secret", "meta-data": ""})
		u.must("POST " + vm100 + "/status/start")
		upids := []string{
			u.begin(cloneTemplate, cloneParams(101, "full=1")...), u.begin(cloneTemplate, cloneParams(102)...),
			data[string](u, u.upload("pve1", "local", "nodeyard-x.iso", []byte("x"), "content=iso")),
		}
		time.Sleep(time.Second / 2)
		var stored []byte
		u.Edit(func(site *proxmox.Site) { stored, _ = json.Marshal(site) })
		u.Close()

		var site proxmox.Site
		equal(u, json.Unmarshal(stored, &site), nil)
		u.hardware = &hardware{}
		saves := 0
		u.Simulator = proxmox.Start(&site, sim.Options{Hardware: u.hardware, Save: func([]byte) { saves++ }})
		defer u.Close()
		equal(u, string(u.hardware.boot.UserData), "secret")
		for _, upid := range upids {
			equal(u, u.wait(upid), "OK")
		}
		equal(u, len(u.Inventory()), 5)
		equal(u, saves > len(upids), true)
	})
}

func TestThousandVMsComeAndGo(t *testing.T) {
	simulate(t, instant, func(u user) {
		u = u.as(proxmox.PoolToken)
		leases := map[string]bool{}
		for vmid := 100; vmid < 1100; vmid++ {
			u.clone(vmid)
			u.must(fmt.Sprintf("POST nodes/pve1/qemu/%d/status/start", vmid))
			leases[u.vm(vmid).Addresses()[0].String()] = true
		}
		equal(u, len(leases), 1000)
		equal(u, len(data[[]row](u, u.do("GET cluster/resources", "type=vm"))), 1002)
		for vmid := 100; vmid < 1100; vmid++ {
			u.must(fmt.Sprintf("POST nodes/pve1/qemu/%d/status/stop", vmid))
			u.must(fmt.Sprintf("DELETE nodes/pve1/qemu/%d", vmid))
		}
		equal(u, len(u.Inventory())+len(u.Violations()), 0)
	})
}
