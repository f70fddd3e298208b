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
	doomed := func(t *Task, vm *VM) []*Volume {
		return s.site.ownedVolumes(vm, t.Params.flag("destroy-unreferenced-disks"))
	}
	return []step{
		s.pause(s.site.Delays.Fork), s.lockVM,
		s.findVM(func(t *Task, vm *VM) error {
			for _, volume := range doomed(t, vm) {
				t.willUse(storageOf(volume.ID))
			}
			return cmp.Or(mayDestroy(t.Params, vm), vm.unlocked(), s.site.writable(vm))
		}),
		s.fault, s.useStorages(s.site.Delays.Free),
		s.withVM(func(t *Task, vm *VM) error {
			s.judgeWrite(t, vm)
			for _, volume := range doomed(t, vm) {
				if !slices.Contains(t.Missed, storageOf(volume.ID)) {
					s.freeDisk(t, volume)
				}
			}
			vm.Config, vm.Pending, vm.PendingDeletes = Config{"lock": "destroyed"}, nil, nil
			return nil
		}),
		s.pause(s.site.Delays.Destroy),
		s.withVM(func(_ *Task, vm *VM) error {
			s.remove(vm)
			return nil
		}),
	}
}

func (s *Simulator) freeDisk(t *Task, volume *Volume) {
	if t.Judged && volume.Foreign {
		s.violate("destroyed the disk %s, which it did not make", volume.ID)
	}
	s.site.free(volume)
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
