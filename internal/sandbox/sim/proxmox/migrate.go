package proxmox

import (
	"cmp"
	"slices"
	"strings"
)

var storageMapping = listOf(format(`1|[\w.-]+(?::[\w.-]+)?`, "invalid storage mapping"))

// mappedStorage applies a targetstorage: source:target pairs, and one storage for all the rest.
func mappedStorage(mapping, source string) string {
	target := source
	for _, entry := range splitList(mapping) {
		from, to, isPair := strings.Cut(entry, ":")
		if isPair && from == source {
			return to
		}
		if !isPair && entry != "1" {
			target = entry
		}
	}
	return target
}

func (s *Simulator) migrate(c call) (reply, error) {
	target := c.params["target"]
	switch {
	case target == c.host:
		return reply{}, invalid("target", "target is local node.")
	case c.params.flag("force"):
		return reply{}, invalid("force", "Only root may use this option.")
	case !s.site.quorate(c.host):
		return reply{}, s.site.needQuorum(c.host)
	case s.site.Host(target) == nil:
		return reply{}, failure("no such cluster node '%s'", target)
	}
	vm, err := s.site.load(c.host, c.vmid)
	if err != nil {
		return reply{}, err
	}
	if err := cmp.Or(mayMigrate(c.params, vm), s.site.checkTargetStorages(c, vm)); err != nil {
		return reply{}, err
	}
	return s.fork(c.task(s.site.taskType(vm.ID, TaskMigrate, TaskHAMigrate)))
}

func mayMigrate(p Params, vm *VM) error {
	if vm.unlocked() == nil && vm.Running && !p.flag("online") {
		return failure("can't migrate running VM without --online")
	}
	if vm.unlocked() == nil && vm.Running && len(vm.ReplicatedTo) > 0 && !slices.Contains(vm.ReplicatedTo, p["target"]) {
		return failure("Cannot live-migrate replicated VM to node '%s' - not a replication target. Use 'force' to override.", p["target"])
	}
	return vm.unlocked()
}

func (s *Site) checkTargetStorages(c call, vm *VM) error {
	for _, volume := range s.volumesOf(vm) {
		source := storageOf(volume.ID)
		name := source
		if !volume.isISO() && !s.isShared(source) {
			name = mappedStorage(c.params["targetstorage"], source)
		}
		storage, err := s.enabledStorage(c.params["target"], name)
		if err != nil {
			return err
		}
		if name == source {
			continue
		}
		if err := c.need("/storage/"+name, "Datastore.AllocateSpace"); err != nil {
			return err
		}
		if !storage.takes(contentImages) {
			return failure("storage '%s' does not support vm images", name)
		}
	}
	return nil
}

func (s *Simulator) migrateSteps() []step {
	return []step{
		s.pause(s.site.Delays.Fork), s.lockVM,
		s.findVM(func(t *Task, vm *VM) error { return cmp.Or(mayMigrate(t.Params, vm), s.site.checkRoute(t, vm)) }),
		s.beginMigration, s.fault, s.pause(s.site.Delays.Migrate), s.withVM(s.switchOver),
		s.pause(s.site.Delays.Unlock), s.withVM(s.unlockOnTarget),
	}
}

// beginMigration locks the VM and, if it runs, starts its twin on the target.
func (s *Simulator) beginMigration(t *Task) error {
	lock := s.writeVM(func(t *Task, vm *VM) {
		vm.Config["lock"] = "migrate"
		s.release(t, vmLock(t.Host, t.VMID, 0).name)
		t.logf("starting migration of VM %d to node '%s'", vm.ID, t.Params["target"])
	})
	if err := lock(t); err != nil {
		return err
	}
	return s.withVM(s.site.startOnTarget)(t)
}

func (s *Simulator) switchOver(t *Task, vm *VM) error {
	if err := cmp.Or(s.site.checkRoute(t, vm), s.site.writable(t)); err != nil {
		return err
	}
	s.judgeWrite(t, vm)
	s.judgeMigration(t, vm)
	s.site.freeMirrors(t)
	s.site.move(vm, t.Params["target"], t.Params["targetstorage"])
	return nil
}

// unlockOnTarget is done over SSH by the task on the source, which no longer has the configuration.
func (s *Simulator) unlockOnTarget(t *Task, vm *VM) error {
	if !s.site.takesSSH(vm.Host) || !s.site.quorate(vm.Host) {
		t.logf("ERROR: failed to clear migrate lock")
		return failure("migration problems")
	}
	delete(vm.Config, "lock")
	return nil
}

// checkRoute leaves the cause of its failure in the log alone.
func (s *Site) checkRoute(t *Task, vm *VM) error {
	if obstacle := s.obstacle(vm, t.Params); obstacle != "" {
		t.logf("ERROR: %s", obstacle)
		return failure("migration aborted")
	}
	return nil
}

func (s *Site) obstacle(vm *VM, p Params) string {
	if obstacle := s.deviceObstacle(vm, p["target"]); obstacle != "" {
		return obstacle
	}
	if !s.takesSSH(p["target"]) || !s.takesSSH(vm.Host) {
		return "Can't connect to destination address using public key"
	}
	if vm.Config.hasPhysicalCDROM() {
		return "can't migrate local cdrom drive"
	}
	for _, volume := range s.volumesOf(vm) {
		prefix := "can't migrate local disk '" + volume.ID + "': "
		switch {
		case s.isShared(storageOf(volume.ID)):
		case volume.isISO():
			return prefix + "local cdrom image"
		case volume.Owner != vm.ID:
			return prefix + "owned by other VM"
		case volume.Linked:
			return "can't migrate '" + volume.ID + "' as it's a clone of its base"
		case vm.Running && len(vm.Snapshots) > 0 && !volume.drive().isCloudInit():
			return prefix + "online storage migration not possible if non-replicated snapshot exists"
		case vm.Running && !p.flag("with-local-disks") && !volume.drive().isCloudInit():
			return prefix + "can't live migrate attached local disks without with-local-disks option"
		}
	}
	if !vm.Running {
		return ""
	}
	if err := s.needQuorum(p["target"]); err != nil {
		return err.Error()
	}
	return ""
}

// move takes a VM and its local disks to another host. A disk is renamed to suit its new place.
func (s *Site) move(vm *VM, host, mapping string) {
	from := vm.Host
	vm.Host = host
	for _, config := range []Config{vm.Config, vm.Pending} {
		for _, key := range config.keys(holdsVolume) {
			d := parseDrive(config[key])
			old, storage := s.Volume(from, d.volumeID()), s.Storage(mappedStorage(mapping, d.storage()))
			if from == host || old == nil || old.isISO() || storage == nil || s.isShared(d.storage()) {
				continue
			}
			s.free(old)
			d.values["file"] = s.arrive(vm, old, storage).ID
			config[key] = d.String()
		}
	}
}

func (s *Site) arrive(vm *VM, old *Volume, storage *Storage) *Volume {
	if old.drive().isCloudInit() {
		return s.newCloudInitDrive(vm, storage)
	}
	volume := *old
	volume.Host = vm.Host
	if storageOf(old.ID) != storage.Name || s.Volume(vm.Host, old.ID) != nil {
		volume.ID = storage.volumeID(old.Owner, s.diskName(&VM{ID: old.Owner, Host: vm.Host}, storage), old.format())
	}
	return s.store(&volume)
}
