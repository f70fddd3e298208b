package proxmox

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

func (h *Host) processor() string { return cmp.Or(h.Processor, "Simulated CPU") }

func (h *Host) flags() []string {
	return slices.DeleteFunc(strings.Fields("sse4_2 aes avx avx2 bmi2 fma avx512f avx512vl"), func(flag string) bool { return slices.Contains(h.MissingFlags, flag) })
}

// startOnTarget makes a mirror of each local disk, and then starts QEMU. If that fails, the source has not learnt the
// mirrors' names, and so they stay.
func (s *Site) startOnTarget(t *Task, vm *VM) error {
	if !vm.Running {
		return nil
	}
	target := s.Host(t.Params["target"])
	var mirrors []string
	for _, volume := range s.volumesOf(vm) {
		storage := s.Storage(mappedStorage(t.Params["targetstorage"], storageOf(volume.ID)))
		if !s.isShared(storageOf(volume.ID)) && !volume.drive().isCloudInit() {
			mirrors = append(mirrors, s.newDisk(&VM{ID: vm.ID, Host: target.Name}, storage, volume.Bytes, volume.format()).ID)
		}
	}
	if bridge := s.missingBridge(vm.Config, target); bridge != "" {
		t.logf("[%s] bridge '%s' does not exist", target.Name, bridge)
		return t.abortLive("remote command failed with exit code 255")
	}
	t.Made = mirrors
	return nil
}

// abortLive is a failure once QEMU was to start on the target. Its cause is not among the log's last lines.
func (t *Task) abortLive(cause string) error {
	t.logf("ERROR: online migrate failure - %s", cause)
	t.logf("aborting phase 2 - cleanup resources")
	t.logf("migrate_cancel")
	t.logf("ERROR: migration finished with problems (duration 00:00:05)")
	return failure("migration problems")
}

// undoMigration needs SSH to remove what is on the target.
func (s *Site) undoMigration(t *Task, vm *VM) {
	if vm.Host != t.Host {
		return
	}
	if s.quorate(t.Host) {
		delete(vm.Config, "lock")
	}
	if s.takesSSH(t.Params["target"]) {
		s.freeMirrors(t)
	}
}

func (s *Site) freeMirrors(t *Task) {
	for _, id := range t.Made {
		if mirror := s.Volume(t.Params["target"], id); mirror != nil {
			s.free(mirror)
		}
	}
	t.Made = nil
}

// judgeMigration knows of the harm that Proxmox does not prevent.
func (s *Simulator) judgeMigration(t *Task, vm *VM) {
	if !t.Judged {
		return
	}
	from, to := s.site.Host(vm.Host), s.site.Host(t.Params["target"])
	if vm.Running && parseProperties(vm.Config["cpu"], "cputype").get("cputype") == "host" && from.processor() != to.processor() {
		s.violate("migrated VM %d, which runs with its host's CPU type, to another kind of processor", vm.ID)
	}
	for _, volume := range s.site.volumesOf(vm) {
		if strings.Contains(volume.ID, "-pvc-") && !s.site.isShared(storageOf(volume.ID)) {
			s.violate("took the CSI volume %s away from %s", volume.ID, vm.Host)
		}
	}
}

type localDiskView struct {
	VolID string `json:"volid"`
	Size  int64  `json:"size"`
	CDROM int    `json:"cdrom"`
}

type blockerView struct {
	SID   string `json:"sid"`
	Cause string `json:"cause"`
}

type lackView struct {
	Storages []string      `json:"unavailable_storages,omitempty"`
	HA       []blockerView `json:"blocking-ha-resources,omitempty"`
}

type preconditionView struct {
	Running        int                 `json:"running"`
	Allowed        []string            `json:"allowed_nodes"`
	NotAllowed     map[string]lackView `json:"not_allowed_nodes"`
	LocalDisks     []localDiskView     `json:"local_disks"`
	LocalResources []string            `json:"local_resources"`
	Mapped         []string            `json:"mapped-resources"`
	MappedInfo     map[string]any      `json:"mapped-resource-info"`
	DBus           int                 `json:"has-dbus-vmstate,omitempty"`
	Dependent      []string            `json:"dependent-ha-resources,omitempty"`
}

// preconditions has an entry for each other host under not_allowed_nodes, which is empty for those that are allowed.
func (s *Simulator) preconditions(c call) (reply, error) {
	if err := s.site.needQuorum(c.host); err != nil {
		return reply{}, err
	}
	vm, err := s.site.load(c.host, c.vmid)
	if err != nil {
		return reply{}, err
	}
	if err := vm.unlocked(); err != nil {
		return reply{}, err
	}
	view := preconditionView{
		Running: bit(vm.Running), Allowed: []string{}, NotAllowed: map[string]lackView{}, LocalDisks: []localDiskView{},
		LocalResources: []string{}, Mapped: []string{}, MappedInfo: map[string]any{}, DBus: bit(s.site.Version >= 9),
	}
	view.addDevices(vm)
	for _, volume := range s.site.volumesOf(vm) {
		if !s.site.isShared(storageOf(volume.ID)) {
			view.LocalDisks = append(view.LocalDisks, localDiskView{volume.ID, volume.Bytes, bit(volume.isISO())})
		}
	}
	for _, other := range s.site.ruledWith(vm, vm.HATogether) {
		view.Dependent = append(view.Dependent, fmt.Sprint("vm:", other.ID))
	}
	for _, h := range s.site.Hosts {
		if h.Name == c.host {
			continue
		}
		lacks := s.site.lacks(vm, h.Name)
		if view.NotAllowed[h.Name] = lacks; lacks.Storages == nil && lacks.HA == nil {
			view.Allowed = append(view.Allowed, h.Name)
		}
	}
	return ok(view), nil
}

func (v *preconditionView) addDevices(vm *VM) {
	for _, key := range vm.Config.keys(isDevice) {
		d := parseDevice(key, vm.Config[key])
		_, name, mapped := strings.Cut(d.mapping, "/")
		if mapped {
			v.Mapped, v.MappedInfo[key] = append(v.Mapped, key), map[string]string{"name": name}
		}
		if d.raw || (mapped && (vm.Running || family(key) != "hostpci")) {
			v.LocalResources = append(v.LocalResources, key)
		}
	}
}

func (s *Site) lacks(vm *VM, host string) (lacks lackView) {
	for _, volume := range s.volumesOf(vm) {
		name := storageOf(volume.ID)
		if _, err := s.enabledStorage(host, name); err != nil && !slices.Contains(lacks.Storages, name) {
			lacks.Storages = append(lacks.Storages, name)
		}
	}
	for _, other := range s.ruledWith(vm, vm.HAApart) {
		if other.Host == host {
			lacks.HA = append(lacks.HA, blockerView{fmt.Sprint("vm:", other.ID), "resource-affinity"})
		}
	}
	return lacks
}

// ruledWith returns the VMs of one of HA's rules, which version 8 does not have.
func (s *Site) ruledWith(vm *VM, ids []int) (others []*VM) {
	for _, id := range ids {
		if other := s.VMs[id]; other != nil && vm.HA != "" && s.Version >= 9 {
			others = append(others, other)
		}
	}
	return others
}

// StopMigration does what an administrator's Stop button does to the task that migrates a VM.
func (s *Simulator) StopMigration(vmid int) {
	s.Edit(func(site *Site) {
		if t := first(site.Tasks, func(t *Task) bool { return t.Type == TaskMigrate && t.VMID == vmid }); t != nil {
			s.interrupt(t)
		}
	})
}

func (s *Simulator) listReplications(c call) (reply, error) {
	type jobView struct {
		ID     string `json:"id"`
		Type   string `json:"type"`
		Guest  int    `json:"guest"`
		Target string `json:"target"`
	}
	jobs := []jobView{}
	for _, vm := range s.site.sortedVMs() {
		for n, target := range vm.ReplicatedTo {
			if c.may(vmPath(vm.ID), "VM.Audit") {
				jobs = append(jobs, jobView{fmt.Sprintf("%d-%d", vm.ID, n), "local", vm.ID, target})
			}
		}
	}
	return ok(jobs), nil
}
