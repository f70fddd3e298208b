package conformance_test

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/nodeyard/nodeyard/internal/sandbox/sim"
	simproxmox "github.com/nodeyard/nodeyard/internal/sandbox/sim/proxmox"
)

// The recording has only what went through the API. This file redoes what root did beside it: it sets
// up causes, and never a reply.

// pveStandstill has each task stop at every pause. No guest ever booted, so no agent answers.
func pveStandstill() simproxmox.Delays {
	const forever = 24 * time.Hour
	return simproxmox.Delays{
		Fork: forever, CloneStep: forever, Upload: forever, Start: forever, Stop: forever, Migrate: forever, Unlock: forever,
		HA: forever, Agent: forever, Expiry: forever,
	}
}

// pveStartReplay builds the recorded site. Its templates and grants come from all lines of that version.
func pveStartReplay(t *testing.T, version int, session, all []pveLine) *pveReplay {
	t.Helper()
	site := simproxmox.NewSite(map[int]int{8: 1, 9: 3}[version])
	site.Version, site.Delays, site.Storages, site.CustomCPUs = version, pveStandstill(), nil, []string{"mine"}
	clear(site.VMs)
	clear(site.Volumes)
	for _, h := range site.Hosts {
		h.CPUs, h.Bridges, h.BridgeWithoutAddress = 2, []string{simproxmox.DefaultBridge}, true
	}
	for name, content := range map[string]string{"local": "iso", "nodeyard-iso": "iso", "local-lvm": "images", "shared": "images iso", "tiny": "images iso", "imp": "import"} {
		site.Storages = append(site.Storages, &simproxmox.Storage{Name: name, Type: "dir", Content: strings.Fields(content), Shared: name == "shared", SizeGiB: 100})
	}
	image := site.AddImage("http://127.0.0.1:8099/cloud.img")
	image.Bytes, image.DiskBytes = 196616, 64<<20
	for _, line := range slices.Backward(all) {
		pveStageTemplate(site, line)
		pveStageGrants(site, line)
	}
	replay := &pveReplay{Simulator: simproxmox.Start(site, sim.Options{}), tasks: pveTasks(session)}
	t.Cleanup(replay.Close)
	return replay
}

// pveImportedVMID is the template that was made through the API.
const pveImportedVMID = "7100"

var pveDisk = regexp.MustCompile(`^([\w-]+:(\d+)/[^,]+)(?:.*size=(\d+)([KMG]?))?`)

// pveStageTemplate makes the template whose configuration a line shows.
func pveStageTemplate(site *simproxmox.Site, line pveLine) {
	recorded := pveData[map[string]any](line.pveReply)
	if line.operation() != "GET /qemu/config" || recorded["template"] == nil || line.segment("qemu") == pveImportedVMID {
		return
	}
	vmid, _ := strconv.Atoi(line.segment("qemu"))
	vm := &simproxmox.VM{ID: vmid, Host: line.segment("nodes"), Serial: -vmid, Config: simproxmox.Config{}}
	delete(recorded, "digest")
	for key, value := range recorded {
		vm.Config[key] = fmt.Sprint(value)
		if disk := pveDisk.FindStringSubmatch(vm.Config[key]); disk != nil {
			size, _ := strconv.ParseInt(cmp.Or(disk[3], "1"), 10, 64)
			place := vm.Host
			if strings.HasPrefix(disk[1], "shared:") {
				place = ""
			}
			size <<= map[string]int{"K": 10, "M": 20, "G": 30}[disk[4]]
			site.Volumes[place+"/"+disk[1]] = &simproxmox.Volume{ID: disk[1], Host: vm.Host, Owner: vmid, Bytes: size}
		}
	}
	site.VMs[vmid] = vm
	pveGrant(site, "/vms/"+line.segment("qemu"), "VM.Audit", "VM.Clone")
}

// pveStageGrants gives the token the ACLs that a line shows. What it has through its pool is left to the simulator.
func pveStageGrants(site *simproxmox.Site, line pveLine) {
	if line.operation() != "GET /access/permissions" {
		return
	}
	account := site.Account(simproxmox.PoolToken.ID)
	account.ACLs = nil
	for path, privileges := range pveData[map[string]map[string]int](line.pveReply) {
		for privilege, propagates := range privileges {
			if propagates == 1 || path == "/" {
				account.ACLs = append(account.ACLs, simproxmox.ACL{Path: path, Privileges: []string{privilege}, NoPropagate: propagates == 0})
			}
		}
	}
}

func pveGrant(site *simproxmox.Site, path string, privileges ...string) {
	account := site.Account(simproxmox.PoolToken.ID)
	account.ACLs = append(account.ACLs, simproxmox.ACL{Path: path, Privileges: privileges, NoPropagate: path == "/"})
}

// pveStageFurtherGrants makes those that no list of permissions shows before they are used.
func pveStageFurtherGrants(site *simproxmox.Site, line pveLine) {
	switch {
	case strings.HasPrefix(line.Case, "storage full"):
		pveGrant(site, "/storage/tiny", "Datastore.AllocateSpace", "Datastore.AllocateTemplate")
	case line.During == "fix-checks" && line.operation() == "POST /storage/upload":
		pveGrant(site, "/storage/shared", "Datastore.AllocateTemplate")
	case line.operation() == "POST /storage/download-url":
		pveGrant(site, "/storage/imp", "Datastore.AllocateTemplate", "Datastore.Audit")
		if !strings.HasPrefix(line.Status, "403") {
			pveGrant(site, "/nodes", "Sys.AccessNetwork")
		}
	case line.operation() == "POST /qemu" && !strings.HasPrefix(line.Status, "403"):
		pveGrant(site, "/pool/"+simproxmox.DefaultPool, "VM.Config.HWType")
	case line.operation() == "GET /cluster/status" && line.isOK():
		pveGrant(site, "/", "Sys.Audit")
	case line.During == "variants" && line.segment("agent") != "":
		pveGrant(site, "/pool/"+simproxmox.DefaultPool, "VM.Monitor")
	}
}

// stage comes before a line is played.
func (r *pveReplay) stage(line pveLine) {
	noQuorum := strings.HasPrefix(line.During, "no-quorum")
	// Grants are staged late, when a line shows them, so the isolated host has to catch up with them.
	if !noQuorum || line.operation() == "GET /access/permissions" {
		r.SetHostIsolated("pve3", false)
	}
	r.Edit(func(site *simproxmox.Site) {
		pveStageTemplate(site, line)
		pveStageGrants(site, line)
		pveStageFurtherGrants(site, line)
		pveStageHosts(site, line)
		pveStageVM(site, line)
		pveStageStorage(site, line, cmp.Or(r.tasks[line.startedTask()], r.tasks[line.segment("tasks")], &pveTask{}))
	})
	if noQuorum && (line.Host == "pve3" || line.operation() == "POST /qemu/clone") {
		r.SetHostIsolated("pve3", true)
	}
}

func pveStageHosts(site *simproxmox.Site, line pveLine) {
	for _, h := range site.Hosts {
		h.TempFull = strings.Contains(line.Status, "temporary file")
		h.SSHDown = line.During == "ssh-down" && h.Name == "pve2" && line.operation() == "POST /storage/upload"
	}
	for _, row := range pveData[[]struct{ Type, Node, HAState string }](line.pveReply) {
		if row.Type == "node" && row.HAState != "" {
			// The HA manager keeps its status of the hosts, which the simulator shows while any VM is managed.
			site.VMs[100] = &simproxmox.VM{ID: 100, Host: "pve1", Config: simproxmox.Config{}, HA: "stopped"}
			site.Host(row.Node).Maintenance = row.HAState == "maintenance"
		}
	}
	if site.TagAccess = ""; strings.Contains(line.Status, "modifying tag") {
		site.TagAccess = "existing"
	}
}

func pveStageVM(site *simproxmox.Site, line pveLine) {
	vmid, _ := strconv.Atoi(line.segment("qemu"))
	vm := site.VMs[vmid]
	if vm == nil {
		return
	}
	if strings.HasPrefix(line.Case, "locked") {
		vm.Config["lock"] = "backup"
	} else if vm.Config["lock"] == "backup" {
		delete(vm.Config, "lock")
	}
	if pveData[struct{ HA struct{ Managed int } }](line.pveReply).HA.Managed == 1 && vm.HA == "" {
		vm.HA = "started"
	}
}

// pveHostsFault fails a task whose recorded failure had a cause that the simulator does not model.
const pveHostsFault = "a fault of the host"

func pveStageStorage(site *simproxmox.Site, line pveLine, task *pveTask) {
	// The driver's uploads were recorded without their names, so the ISO that it attaches is put in place.
	for name := range line.Params {
		volume, _, _ := strings.Cut(line.param(name), ",")
		if storage, file, isISO := strings.Cut(volume, ":iso/"); isISO && line.Case == "" {
			site.AddISO(line.segment("nodes"), storage, file, []byte("an ISO"))
		}
	}
	for _, storage := range site.Storages {
		storage.Full = strings.HasPrefix(task.exit, "import failed") && strings.Contains(task.exit, "No space")
		storage.Disabled = strings.HasSuffix(line.Status, "'"+storage.Name+"' is disabled")
	}
	if upid := line.startedTask(); upid != "" && (strings.Contains(task.exit, "qemu-img") || strings.Contains(task.log, "request alignment")) {
		site.Faults = append(site.Faults, simproxmox.Fault{Task: strings.Split(upid, ":")[5], Exit: pveHostsFault})
	}
}
