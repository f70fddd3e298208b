package proxmox

import "strings"

// resize leaves every check to its task.
func (s *Simulator) resize(c call) (reply, error) { return s.fork(c.task(TaskResize)) }

func (s *Simulator) resizeSteps() []step {
	return []step{
		s.pause(s.site.Delays.Fork), s.lockVM,
		s.findVM(func(t *Task, vm *VM) error {
			if t.Params.has("digest") && t.Params["digest"] != vm.digest() {
				return failure("checksum mismatch (file change by other user?)")
			}
			return vm.unlocked()
		}),
		s.fault, s.pause(s.site.Delays.Resize), s.withVM(s.grow),
	}
}

func (s *Simulator) grow(t *Task, vm *VM) error {
	key := t.Params["disk"]
	d := parseDrive(vm.Config[key])
	switch {
	case vm.Config[key] == "":
		return failure("disk '%s' does not exist", key)
	case d.isCDROM():
		return failure("you can't resize a cdrom")
	}
	if err := s.site.rights(t.User).need("/storage/"+d.storage(), "Datastore.AllocateSpace"); err != nil {
		return err
	}
	volume, err := s.site.existingVolume(vm.Host, d.volumeID())
	if err != nil {
		return err
	}
	size, relative := strings.CutPrefix(t.Params["size"], "+")
	bytes := parseSize(size)
	if relative {
		bytes += volume.Bytes
	}
	switch {
	case bytes < volume.Bytes:
		return failure("shrinking disks is not supported")
	case bytes == volume.Bytes:
		return nil
	}
	if err := s.site.writable(t); err != nil {
		return err
	}
	s.judgeWrite(t, vm)
	volume.Bytes = bytes
	vm.Config[key] = d.with(volume)
	return nil
}
