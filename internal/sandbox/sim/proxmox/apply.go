package proxmox

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// errStaysPending is the outcome of a change that a running VM cannot take.
var errStaysPending = errors.New("not while the VM runs")

// apply makes the pending changes that the VM's power state allows. One that fails stays pending.
func (s *Simulator) apply(t *Task, vm *VM, u update) error {
	problems := map[string]string{}
	for _, key := range vm.pendingKeys() {
		if vm.Running && !u.names(key) && vm.Pending[key] != vm.Config[key] {
			continue
		}
		err := vm.hotplug(key)
		if err == nil {
			err = s.applyKey(t, vm, key)
		}
		switch {
		case err == nil, errors.Is(err, errStaysPending):
		case vm.Running:
			problems[key] = "hotplug problem - " + err.Error() + "\n"
		default:
			problems[key] = "unable to apply pending change " + key + " : " + err.Error() + "\n"
		}
	}
	if len(problems) > 0 {
		return invalidFields(problems)
	}
	return nil
}

// applyPending is done when a VM starts or has stopped, and only logs what fails.
func (s *Simulator) applyPending(t *Task, vm *VM) {
	if !s.site.quorate(vm.Host) {
		return
	}
	for _, storage := range s.site.Storages {
		if storage.Busy {
			t.obstruct(storage.Name, s.site.storageLock(vm.Host, storage.Name).timeout)
		}
	}
	if err := s.apply(t, vm, update{}); err != nil {
		t.logf("%v", err)
	}
}

func (vm *VM) pendingKeys() []string {
	return append(slices.Sorted(maps.Keys(vm.PendingDeletes)), vm.Pending.keys(anyKey)...)
}

func (u update) names(key string) bool {
	_, set := u.set[key]
	return set || slices.Contains(u.delete, key)
}

// hotplug returns why a VM cannot take a pending change now, or nil.
func (vm *VM) hotplug(key string) error {
	old, value := vm.Config[key], vm.Pending[key]
	switch {
	case !vm.Running, old == value:
		return nil
	case isDrive(key):
		return vm.hotplugDrive(key, old, value)
	case settingFor(key).live:
		return nil
	}
	return errStaysPending
}

func (vm *VM) hotplugDrive(key, old, value string) error {
	from, to := parseDrive(old), parseDrive(value)
	if old != "" && value != "" {
		switch {
		case from.isCDROM() != to.isCDROM():
			return failure("unable to change media type")
		case to.isCDROM(), from.get("file") == to.get("file") && settingFor(key).live:
			return nil
		}
	}
	switch {
	case !settingFor(key).live || !vm.Config.hotplugs("disk"):
		return errStaysPending
	case old != "" && slices.Contains(vm.Config.bootOrder(), key):
		return failure("can't unplug bootdisk '%s'", key)
	case value != "" && to.volumeID() == "":
		return failure("unable to parse volume ID '%s'", to.get("file"))
	}
	return nil
}

func (c Config) hotplugs(feature string) bool {
	features := cmp.Or(c["hotplug"], "1")
	if features == "1" {
		features = "network,disk,usb"
	}
	return slices.Contains(strings.Split(features, ","), feature)
}

func (s *Simulator) applyKey(t *Task, vm *VM, key string) error {
	old, value := parseDrive(vm.Config[key]), vm.Pending[key]
	if vm.PendingDeletes[key] && holdsVolume(key) {
		if err := s.destroyDrive(t, vm, key); err != nil {
			return err
		}
	}
	vm.Config.set(key, value)
	delete(vm.Pending, key)
	delete(vm.PendingDeletes, key)
	attached := parseDrive(value).volumeID()
	// A running VM only changes the medium, and forgets the cloud-init volume that was in the drive.
	if isDrive(key) && (!vm.Running || !old.isCloudInit() || attached == "") {
		s.detach(t, vm, old)
		maps.DeleteFunc(vm.Config, func(key, id string) bool { return isUnused(key) && id == attached })
	}
	return nil
}

// destroyDrive frees the volume of a drive if the VM owns it. The key stays if that fails.
func (s *Simulator) destroyDrive(t *Task, vm *VM, key string) error {
	if volume := s.site.Volume(vm.Host, parseDrive(vm.Config[key]).volumeID()); volume != nil && volume.Owner == vm.ID {
		// What no token has asked for is done by root.
		if r := s.site.rights(t.User); s.site.Account(t.User) != nil {
			if err := cmp.Or(r.need(vmPath(vm.ID), configDisk), r.need("/storage/"+storageOf(volume.ID), "Datastore.AllocateSpace")); err != nil {
				return err
			}
		}
		if err := s.freeDisk(t, volume); err != nil {
			return err
		}
	}
	delete(vm.Config, key)
	return nil
}

// detach deals with the volume of a drive that is gone. A disk that the VM owns is parked as unused.
// A cloud-init volume is freed, and is left behind without an error if that fails.
func (s *Simulator) detach(t *Task, vm *VM, d drive) {
	volume := s.site.Volume(vm.Host, d.volumeID())
	if volume == nil || volume.Owner != vm.ID || slices.Contains(s.site.volumesOf(vm), volume) {
		return
	}
	if d.isCloudInit() {
		if err := s.freeDisk(t, volume); err != nil {
			t.logf("%v", err)
		}
		return
	}
	n := 0
	for vm.Config["unused"+strconv.Itoa(n)] != "" {
		n++
	}
	vm.Config["unused"+strconv.Itoa(n)] = volume.ID
}
