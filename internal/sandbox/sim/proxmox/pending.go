package proxmox

import (
	"cmp"
	"slices"
	"strings"
)

func (s *Simulator) stage(t *Task, vm *VM, u update) error {
	if vm.Pending == nil {
		vm.Pending = Config{}
	}
	if vm.PendingDeletes == nil {
		vm.PendingDeletes = map[string]bool{}
	}
	for _, key := range u.revert {
		s.dropPending(t, vm, key)
	}
	for _, key := range u.delete {
		if err := s.stageDelete(t, vm, key); err != nil {
			return err
		}
	}
	// The boot order comes last, since it may name a device of the same request.
	for _, key := range append(u.set.keys(func(key string) bool { return key != "boot" }), u.set.keys(func(key string) bool { return key == "boot" })...) {
		value, err := s.normalise(t, vm, key, u.set[key])
		if err != nil {
			return err
		}
		replaced := vm.Pending[key]
		vm.Pending[key] = value
		delete(vm.PendingDeletes, key)
		if isDrive(key) {
			s.detach(t, vm, parseDrive(replaced))
		}
	}
	return nil
}

func (s *Simulator) dropPending(t *Task, vm *VM, key string) {
	dropped := vm.Pending[key]
	delete(vm.Pending, key)
	delete(vm.PendingDeletes, key)
	if isDrive(key) {
		s.detach(t, vm, parseDrive(dropped))
	}
}

func (s *Simulator) stageDelete(t *Task, vm *VM, key string) error {
	value := cmp.Or(vm.Config[key], vm.Pending[key])
	if value == "" {
		t.logf("cannot delete '%s' - not set in current configuration!", key)
		return nil
	}
	r := s.site.rights(t.User)
	var err error
	switch {
	case isUnused(key):
		err = cmp.Or(vm.unprotected("can't remove unused disk '"+value+"'"), r.need("/storage/"+storageOf(value), "Datastore.AllocateSpace"))
	case isDrive(key):
		err = cmp.Or(vm.unprotected("can't remove drive '"+key+"'"), r.needDrive(vm, value))
	case isNIC(key):
		err = r.needBridge(parseNIC(value))
	case key == "tags":
		err = r.needTags(vm, "")
	case isDevice(key):
		err = r.needDeviceChange(vm, key, "delete", value)
	}
	if err != nil {
		return err
	}
	s.dropPending(t, vm, key)
	if isUnused(key) {
		return s.destroyDrive(t, vm, key)
	}
	vm.PendingDeletes[key] = t.Params.flag("force")
	if order := vm.intended().bootOrder(); slices.Contains(order, key) {
		vm.stageBootOrder(slices.DeleteFunc(order, func(device string) bool { return device == key }))
	}
	return nil
}

func (vm *VM) stageBootOrder(order []string) {
	vm.Pending["boot"] = " "
	if len(order) > 0 {
		vm.Pending["boot"] = "order=" + strings.Join(order, ";")
	}
}

// needDrive guards both the drive that goes and the one that comes.
func (r rights) needDrive(vm *VM, value string) error {
	switch d, path := parseDrive(value), vmPath(vm.ID); {
	case value == "":
		return nil
	case d.isCloudInit():
		return cmp.Or(r.need(path, configCloudinit), r.need(path, configCDROM))
	case d.isCDROM():
		return r.need(path, configCDROM)
	default:
		return r.need(path, configDisk)
	}
}

// normalise returns a value as it will be read back, and allocates what that takes.
func (s *Simulator) normalise(t *Task, vm *VM, key, value string) (string, error) {
	switch {
	case key == "tags":
		return normalTags(value), s.site.rights(t.User).needTags(vm, value)
	case isDevice(key):
		return value, s.site.rights(t.User).needDeviceChange(vm, key, "modify", vm.Config[key], value)
	case key == "description":
		return normalDescription(value), nil
	case key == "boot":
		for _, device := range (Config{key: value}).bootOrder() {
			if vm.intended()[device] == "" {
				return "", failure("invalid bootorder: device '%s' does not exist'", device)
			}
		}
	case isNIC(key):
		nic := parseNIC(value)
		return printNIC(nic, cmp.Or(nic.get("macaddr"), s.site.newMAC())), s.site.rights(t.User).needBridge(parseNIC(vm.Config[key]))
	case isDrive(key):
		return s.normaliseDrive(t, vm, key, value)
	}
	return value, nil
}

func (s *Simulator) normaliseDrive(t *Task, vm *VM, key, value string) (string, error) {
	r, d := s.site.rights(t.User), parseDrive(value)
	if err := cmp.Or(r.needDrive(vm, vm.Config[key]), r.needDrive(vm, value)); err != nil {
		return "", err
	}
	if old := parseDrive(vm.Config[key]); key == "tpmstate0" && old.get("file") == d.get("file") && cmp.Or(old.get("version"), "v1.2") != cmp.Or(d.get("version"), "v1.2") {
		return "", failure("cannot change TPM state version after creation")
	}
	value, isNew := d.String(), d.allocates()
	if d.volumeID() != "" {
		volume, err := s.provide(t, vm, d)
		if err != nil {
			return "", err
		}
		if bytes := stateBytes(key, d); isNew && bytes > 0 {
			volume.Bytes = bytes
		}
		value = d.with(volume)
		s.judgeAttaching(t, vm, volume)
	}
	if order := vm.intended().bootOrder(); d.isCDROM() && !d.isCloudInit() && len(order) > 0 && !slices.Contains(order, key) {
		vm.stageBootOrder(append(order, key))
	}
	return value, nil
}

// stateBytes is the size of a new disk for UEFI's variables or a TPM, whatever was asked for. It is zero for any other.
func stateBytes(key string, d drive) int64 {
	switch {
	case key == "tpmstate0":
		return 4 * mib
	case key != "efidisk0":
		return 0
	case d.get("efitype") == "4m":
		return 528 << 10
	default:
		return 128 << 10
	}
}

// provide finds or makes the volume that a drive names.
func (s *Simulator) provide(t *Task, vm *VM, d drive) (*Volume, error) {
	if !d.allocates() {
		return s.site.existingVolume(vm.Host, d.volumeID())
	}
	storage, err := s.site.activeStorage(vm.Host, d.storage())
	if err != nil {
		return nil, err
	}
	bytes, isDisk := d.newBytes()
	if !isDisk {
		d.values["media"] = "cdrom"
		return s.site.newCloudInitDrive(vm, storage), nil
	}
	format := cmp.Or(d.get("format"), "raw")
	if format != "raw" && !storage.hasFiles() {
		return nil, failure("unsupported format '%s'", format)
	}
	volume := s.site.newDisk(vm, storage, max(bytes, mib), format)
	volume.Foreign = !t.Judged
	return volume, nil
}
