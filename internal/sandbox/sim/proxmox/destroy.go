package proxmox

import (
	"cmp"
	"fmt"
	"slices"
)

func (s *Simulator) destroy(c call) (reply, error) {
	vm, err := s.site.load(c.host, c.vmid)
	if err != nil {
		return reply{}, err
	}
	if err := mayDestroy(c.params, vm); err != nil {
		return reply{}, err
	}
	return s.fork(c.task(TaskDestroy))
}

func mayDestroy(p Params, vm *VM) error {
	if err := vm.unprotected(fmt.Sprintf("can't remove VM %d", vm.ID)); err != nil {
		return err
	}
	switch {
	case vm.HA != "" && !p.flag("purge"):
		return failure("unable to remove VM %d - used in HA resources and purge parameter not set.", vm.ID)
	case vm.Running:
		return failure("VM %d is running - destroy failed", vm.ID)
	}
	return nil
}

func (s *Simulator) destroySteps() []step {
	return []step{
		s.pause(s.site.Delays.Fork), s.lockVM,
		s.findVM(func(t *Task, vm *VM) error {
			for _, volume := range s.site.ownedVolumes(vm, t.Params.flag("destroy-unreferenced-disks")) {
				t.willUse(storageOf(volume.ID))
			}
			return cmp.Or(mayDestroy(t.Params, vm), vm.unlocked(), s.site.checkNoLinkedClones(vm))
		}),
		s.fault, s.tryStorages, s.withVM(s.freeDisks), s.pause(s.site.Delays.Destroy),
		s.writeVM(func(_ *Task, vm *VM) { s.remove(vm) }),
	}
}

// freeDisks comes before the first write, so without quorum a VM loses its local disks and stays.
func (s *Simulator) freeDisks(t *Task, vm *VM) error {
	s.judgeWrite(t, vm)
	// Version 8 only prints what 9 counts as a warning.
	warnf := t.warnf
	if s.site.Version < 9 {
		warnf = t.logf
	}
	for _, volume := range s.site.ownedVolumes(vm, false) {
		if err := s.freeDisk(t, volume); err != nil {
			warnf("Could not remove disk '%s', check manually: %v", volume.ID, err)
		}
	}
	if t.Params.flag("destroy-unreferenced-disks") {
		volumes, err := s.site.scanForVolumes(vm)
		if err != nil {
			return err
		}
		for _, volume := range volumes {
			if err := s.freeDisk(t, volume); err != nil {
				warnf("%v", err)
			}
		}
	}
	if err := s.site.writable(t); err != nil {
		return err
	}
	vm.Config, vm.Pending, vm.PendingDeletes, vm.Snapshots = Config{"lock": "destroyed"}, nil, nil, nil
	return nil
}

// scanForVolumes finds all with a VM's ID in their name. It needs every storage for disks that the host has.
func (s *Site) scanForVolumes(vm *VM) ([]*Volume, error) {
	scanned := map[string]bool{}
	for _, storage := range s.Storages {
		if storage.Disabled || !storage.isOn(vm.Host) || !storage.takes(contentImages) {
			continue
		}
		if _, err := s.activeStorage(vm.Host, storage.Name); err != nil {
			return nil, err
		}
		scanned[storage.Name] = true
	}
	return slices.DeleteFunc(s.ownedVolumes(vm, true), func(volume *Volume) bool { return !scanned[storageOf(volume.ID)] }), nil
}

// freeDisk fails if the task could not get the lock of the disk's storage.
func (s *Simulator) freeDisk(t *Task, volume *Volume) error {
	if obstacle := t.Obstacles[storageOf(volume.ID)]; obstacle != "" {
		return failure("%s", obstacle)
	}
	if err := s.site.checkUnused(volume); err != nil {
		return err
	}
	if t.Judged && volume.Foreign {
		s.violate("destroyed the disk %s, which it did not make", volume.ID)
	}
	s.site.free(volume)
	return nil
}

// remove frees a VMID, with the ACLs on it and the guest's leases.
func (s *Simulator) remove(vm *VM) {
	delete(s.site.VMs, vm.ID)
	for _, mac := range vm.Guest.Leased {
		delete(s.site.Leases, mac)
	}
	path := vmPath(vm.ID)
	for _, account := range s.site.Accounts {
		account.ACLs = slices.DeleteFunc(account.ACLs, func(acl ACL) bool { return acl.Path == path })
	}
	s.options.Hardware.Wipe(HardwareID(vm.ID))
}
