package proxmox

import (
	"slices"
	"strconv"
)

func haState(on bool) string {
	if on {
		return "started"
	}
	return "stopped"
}

func (s *Site) taskType(vmid int, direct, managed string) string {
	if vm := s.VMs[vmid]; vm != nil && vm.HA != "" {
		return managed
	}
	return direct
}

func (s *Simulator) haSteps(kind string) []step {
	if kind != taskHAManager {
		return []step{s.pause(s.site.Delays.Fork), s.fault, s.queueForHA}
	}
	wait := func(t *Task) error {
		if t.Params.flag("fence") {
			return s.pause(s.site.Delays.Fence)(t)
		}
		return s.pause(s.site.Delays.HA)(t)
	}
	return []step{wait, s.withVM(s.manage)}
}

// queueForHA is all that a hastart, hastop or hamigrate task does. It works from any host.
func (s *Simulator) queueForHA(t *Task) error {
	vm := s.site.VMs[t.VMID]
	if vm == nil || vm.HA == "" {
		return failure("no such resource 'vm:%d'", t.VMID)
	}
	if err := s.site.needQuorum(t.Host); err != nil {
		return err
	}
	s.judgeWrite(t, vm)
	if t.Type != TaskHAMigrate {
		vm.HA = haState(t.Type == TaskHAStart)
	}
	t.logf("Requesting HA %s for VM %d", t.Type[len("ha"):], vm.ID)
	s.askHA(vm, Params{"target": t.Params["target"], "grace": t.Params["grace"]})
	return nil
}

// askHA has the HA manager look at a VM in a while, if it manages it.
func (s *Simulator) askHA(vm *VM, request Params) {
	if vm.HA != "" {
		_, _ = s.fork(&Task{Type: taskHAManager, Hidden: true, Progress: Progress{VMID: vm.ID, VMSerial: vm.Serial, Params: request}})
	}
}

// manage starts the task that brings a VM to the state asked for. It tries once.
func (s *Simulator) manage(t *Task, vm *VM) error {
	if vm.HA == "" || !s.site.quorate(vm.Host) {
		return nil
	}
	if t.Params.flag("fence") && !s.site.isUp(vm.Host) {
		s.site.recover(vm)
	}
	next := &Task{Host: vm.Host, User: "root@pam", ID: strconv.Itoa(vm.ID), Progress: Progress{VMID: vm.ID}}
	switch target := t.Params["target"]; {
	case !s.site.isUp(vm.Host):
		return nil
	case target != "" && target != vm.Host:
		next.Type, next.Params = TaskMigrate, Params{"target": target, "online": "1", "with-local-disks": "1"}
	case vm.HA == haState(vm.Running):
		return nil
	case vm.Running && atoi(t.Params["grace"]) > 0:
		next.Type, next.Params = TaskShutdown, Params{"timeout": t.Params["grace"], "forceStop": "1"}
	case vm.Running:
		next.Type = TaskStop
	default:
		next.Type = TaskStart
	}
	_, err := s.fork(next)
	return err
}

// recover gives a dead host's VM to the first host that is online, unless it has something local.
func (s *Site) recover(vm *VM) {
	local := slices.ContainsFunc(s.volumesOf(vm), func(volume *Volume) bool { return !s.isShared(storageOf(volume.ID)) })
	if h := first(s.Hosts, (*Host).isMember); h != nil && !local {
		vm.Host = h.Name
	}
}
