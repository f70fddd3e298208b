package proxmox

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"
)

// create takes the VMID at once, with a locked configuration that is otherwise empty. The description
// and the pool come only when the task has made the disks.
func (s *Simulator) create(c call) (reply, error) {
	c.vmid = atoi(c.params["vmid"])
	if err := s.site.checkCreate(c); err != nil {
		return reply{}, err
	}
	if other := s.site.VMs[c.vmid]; other != nil {
		kind := map[bool]string{true: "CT", false: "VM"}[other.Container]
		return reply{}, failure("unable to create VM %d - %s %[1]d already exists on node '%[3]s'", c.vmid, kind, other.Host)
	}
	t, stub := c.task(TaskCreate), s.site.addVM(c.vmid, c.host, Config{"lock": "create"})
	t.VMSerial, stub.ForImage = stub.Serial, t.Judged
	set := parseUpdate(c.params).set
	for _, key := range set.keys(isDrive) {
		if d := parseDrive(set[key]); d.allocates() {
			t.willUse(d.storage())
		}
	}
	if t.Judged && parseClaim(set["description"], c.vmid).mark == "" {
		s.violate("created VM %d without a mark", c.vmid)
	}
	return s.fork(t)
}

func (s *Site) checkCreate(c call) error {
	if err := s.needQuorum(c.host); err != nil {
		return err
	}
	pool := c.params["pool"]
	if c.params.has("pool") && !slices.Contains(s.Pools, pool) {
		return forbidden("pool '%s' does not exist", pool)
	}
	// The request's checks count the pool that the VM is to be in. Those of the task do not.
	vm, future := &VM{ID: c.vmid, Pool: pool}, *c.site
	future.VMs = maps.Clone(future.VMs)
	future.VMs[vm.ID], c.site = vm, &future
	if !c.may(vmPath(vm.ID), "VM.Allocate") {
		return refusal(http.StatusForbidden, "Permission check failed")
	}
	u := parseUpdate(c.params)
	err := cmp.Or(s.checkNewDrives(c, u), u.permit(c), s.checkCPUModel(u.set["cpu"]), c.needCPUModel(u.set["cpu"], ""))
	for _, key := range u.set.keys(isDevice) {
		err = cmp.Or(err, c.needDeviceChange(vm, key, "set", u.set[key]))
	}
	return err
}

func (s *Simulator) createSteps() []step {
	delays := s.site.Delays
	return slices.Concat([]step{
		s.pause(delays.Fork),
		func(t *Task) error { return s.acquire(t, vmLock(t.Host, t.VMID, cloneLockWait)) },
		s.fault, s.useStorages(delays.Allocate),
	}, s.importSteps(), []step{
		s.withVM(s.writeNewVM), s.pause(delays.CloneStep),
		s.writeVM(func(t *Task, vm *VM) { vm.Pool = t.Params["pool"] }),
	})
}

func (s *Simulator) writeNewVM(t *Task, vm *VM) error {
	config := Config{"smbios1": "uuid=" + newUUID(), "vmgenid": newUUID(), "meta": fmt.Sprintf("creation-qemu=9.2.0,ctime=%d", time.Now().Unix())}
	maps.Copy(config, parseUpdate(t.Params).set)
	config.set("description", normalDescription(config["description"]))
	for _, key := range config.keys(isNIC) {
		nic := parseNIC(config[key])
		config[key] = printNIC(nic, cmp.Or(nic.get("macaddr"), s.site.newMAC()))
	}
	for _, key := range config.keys(isDrive) {
		d := parseDrive(config[key])
		if d.volumeID() == "" {
			continue
		}
		allocates := d.allocates()
		volume, err := s.provide(t, vm, d)
		if err != nil {
			return err
		}
		if config[key] = d.with(volume); allocates {
			t.Made = append(t.Made, volume.ID)
		}
		t.logf("%s: successfully created disk '%s'", key, config[key])
	}
	if config["boot"] == "" {
		config.set("boot", defaultBootOrder(config))
	}
	if s.site.Version >= 9 && config["tags"] != "" {
		if err := s.site.rights(t.User).needTags(vm, config["tags"]); err != nil {
			return failure("403 %v", err)
		}
	}
	config.set("tags", normalTags(config["tags"]))
	if err := s.site.writable(t); err != nil {
		return err
	}
	vm.Config = config
	s.judgeTwins(t, vm)
	return nil
}

// defaultBootOrder has the first disk and the first NIC.
func defaultBootOrder(config Config) string {
	disks := config.keys(func(key string) bool {
		return slices.Contains([]string{"ide", "sata", "scsi", "virtio"}, family(key)) && !parseDrive(config[key]).isCDROM()
	})
	nics := config.keys(isNIC)
	if order := slices.Concat(disks[:min(1, len(disks))], nics[:min(1, len(nics))]); len(order) > 0 {
		return "order=" + strings.Join(order, ";")
	}
	return ""
}

// undoCreate frees the VMID and the new disks, and returns the exit status.
func (s *Simulator) undoCreate(t *Task, vm *VM, cause string) string {
	s.site.undoImports(t, vm)
	if s.site.quorate(t.Host) {
		// Only the file goes, and no ACL with it.
		delete(s.site.VMs, vm.ID)
	}
	if cause == t.Fault.Exit {
		return cause
	}
	return fmt.Sprintf("unable to create VM %d - %s", vm.ID, cause)
}
