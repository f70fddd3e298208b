package proxmox

import (
	"slices"
	"strconv"
	"strings"
)

func (s *Simulator) makeTemplate(c call) (reply, error) {
	vm, err := s.site.load(c.host, c.vmid)
	if err != nil {
		return reply{}, err
	}
	t := c.task(TaskTemplate)
	if err := mayBecomeTemplate(t, vm); err != nil {
		return reply{}, err
	}
	return s.fork(t)
}

func mayBecomeTemplate(t *Task, vm *VM) error {
	switch locked := vm.unlocked(); {
	case locked != nil:
		return locked
	case len(vm.Snapshots) > 0:
		return failure("unable to create template, because VM contains snapshots")
	case vm.isTemplate() && !t.Params.has("disk"):
		return failure("you can't convert a template to a template")
	case vm.Running:
		return failure("you can't convert a VM to template if VM is running")
	}
	return nil
}

// templateSteps write the flag before they rename the disks.
func (s *Simulator) templateSteps() []step {
	return []step{
		s.pause(s.site.Delays.Fork), s.lockVM, s.findVM(mayBecomeTemplate), s.fault,
		s.writeVM(func(t *Task, vm *VM) {
			if s.judgeWrite(t, vm); t.Judged && !vm.ForImage {
				s.violate("made a template of VM %d, which it did not create for an image", vm.ID)
			}
			vm.Config["template"] = "1"
			for _, key := range s.site.convertibleDisks(vm, t.Params["disk"]) {
				t.willUse(parseDrive(vm.Config[key]).storage())
			}
		}),
		s.midwayFault, s.useStorages(s.site.Delays.Allocate),
		s.writeVM(func(t *Task, vm *VM) { s.site.convertDisks(vm, t.Params["disk"]) }),
	}
}

// convertibleDisks returns the keys of the disks that can become a base, or only the one that is named.
func (s *Site) convertibleDisks(vm *VM, only string) []string {
	return slices.DeleteFunc(vm.Config.keys(isDrive), func(key string) bool {
		d := parseDrive(vm.Config[key])
		volume, storage := s.Volume(vm.Host, d.volumeID()), s.Storage(d.storage())
		return (only != "" && key != only) || d.isCDROM() || volume == nil || volume.isBase() || storage == nil || storage.Type == "lvm"
	})
}

func (s *Site) convertDisks(vm *VM, only string) {
	for _, key := range s.convertibleDisks(vm, only) {
		d := parseDrive(vm.Config[key])
		volume := s.Volume(vm.Host, d.volumeID())
		s.free(volume)
		folder, name := volume.split()
		volume.ID = folder + "base-" + strings.TrimPrefix(name, "vm-")
		vm.Config[key] = d.with(s.store(volume))
	}
}

// split cuts an ID before the volume's own name.
func (v *Volume) split() (folder, name string) {
	i := strings.LastIndexAny(v.ID, ":/") + 1
	return v.ID[:i], v.ID[i:]
}

func (v *Volume) isBase() bool {
	_, name := v.split()
	return strings.HasPrefix(name, "base-")
}

// hasLinkedClones is never true on LVM-thin, where a clone needs its base no longer.
func (s *Site) hasLinkedClones(base *Volume) bool {
	if !base.isBase() {
		return false
	}
	for _, volume := range s.Volumes {
		if volume.Linked && strings.HasPrefix(volume.ID, base.ID+"/") && s.sees(base.Host, volume) {
			return true
		}
	}
	return false
}

// checkUnused guards the freeing of a volume.
func (s *Site) checkUnused(volume *Volume) error {
	if s.hasLinkedClones(volume) {
		return failure("base volume '%s' is still in use by linked clones", strings.TrimPrefix(volume.ID, storageOf(volume.ID)+":"))
	}
	return nil
}

// checkNoLinkedClones keeps Proxmox's misprint.
func (s *Site) checkNoLinkedClones(vm *VM) error {
	for _, volume := range s.volumesOf(vm) {
		if vm.isTemplate() && s.hasLinkedClones(volume) {
			return failure("base volume '%s' is still in use by linked cloned", volume.ID)
		}
	}
	return nil
}

// isBeingCloned is true while a clone shares the file lock of its source.
func (s *Site) isBeingCloned(host string, vmid int) bool {
	id := strconv.Itoa(vmid)
	return slices.ContainsFunc(s.Tasks, func(t *Task) bool { return t.Type == TaskClone && t.ID == id && t.Host == host && t.VMSerial != 0 })
}

// awaitSource is the step in which a clone waits for a task that has its source's file lock to itself.
func (s *Simulator) awaitSource(t *Task) error {
	l := vmLock(t.Host, atoi(t.ID), cloneLockWait)
	err := s.acquire(t, l)
	if err == nil {
		s.release(t, l.name)
	}
	return err
}
