package proxmox

import (
	"slices"
	"strconv"
	"time"
)

func (s *Simulator) start(c call) (reply, error) {
	if err := s.site.needQuorum(c.host); err != nil {
		return reply{}, err
	}
	return s.fork(c.task(s.site.taskType(c.vmid, TaskStart, TaskHAStart)))
}

func (s *Simulator) stop(c call) (reply, error) {
	kind := s.site.taskType(c.vmid, TaskStop, TaskHAStop)
	if c.params.flag("overrule-shutdown") {
		if kind == TaskHAStop {
			return reply{}, invalid("overrule-shutdown", "Not applicable for HA resources.")
		}
		for _, t := range slices.Clone(s.site.Tasks) {
			if t.Type == TaskShutdown && t.VMID == c.vmid && (t.User == c.tokenID || c.may("/nodes/"+c.host, "Sys.Modify")) {
				s.interrupt(t)
			}
		}
	}
	return s.fork(c.task(kind))
}

func (s *Simulator) shutdown(c call) (reply, error) {
	// The HA manager gives the guest that long, and then stops it whatever forceStop says.
	c.params["grace"] = strconv.Itoa(c.params.number("timeout", 60))
	return s.fork(c.task(s.site.taskType(c.vmid, TaskShutdown, TaskHAStop)))
}

func (s *Simulator) reset(c call) (reply, error) {
	vm, err := s.site.locate(c.host, c.vmid)
	if err != nil {
		return reply{}, err
	}
	if !vm.Running {
		return reply{}, failure("VM %d not running", vm.ID)
	}
	return s.fork(c.task(TaskReset))
}

func (s *Simulator) powerSteps(kind string) []step {
	delays := s.site.Delays
	steps := []step{s.pause(delays.Fork), s.lockVM}
	switch kind {
	case TaskStart:
		return append(steps, s.findVM(mayStart), s.fault, s.pause(delays.Start), s.withVM(s.finishStart))
	case TaskStop:
		return append(steps, s.locateVM(mayStop), s.fault, s.pause(delays.Stop), s.withVM(s.finishStop))
	case TaskShutdown:
		return append(steps, s.findVM(mayStop), s.fault, s.withVM(s.pressButton), s.withVM(s.finishShutdown))
	}
	return append(steps, s.findVM(func(_ *Task, vm *VM) error { return vm.unlocked() }), s.fault, s.withVM(s.finishReset))
}

// locateVM is findVM with the other of Proxmox's two texts for a missing VM.
func (s *Simulator) locateVM(check func(*Task, *VM) error) step {
	return func(t *Task) error {
		if _, err := s.site.locate(t.Host, t.VMID); err != nil {
			return err
		}
		return s.findVM(check)(t)
	}
}

func mayStart(_ *Task, vm *VM) error {
	if vm.isTemplate() {
		return failure("you can't start a vm if it's a template")
	}
	if err := vm.unlocked(); err != nil {
		return err
	}
	if vm.Running {
		return failure("VM %d already running", vm.ID)
	}
	return nil
}

func mayStop(_ *Task, vm *VM) error {
	if !vm.Running {
		return errDone
	}
	return vm.unlocked()
}

func (s *Simulator) finishStart(t *Task, vm *VM) error {
	s.applyPending(t, vm)
	s.judgeDevices(t, vm)
	if err := s.site.startable(vm, t); err != nil {
		return err
	}
	s.judgeWrite(t, vm)
	s.powerOn(vm)
	return nil
}

func (s *Simulator) finishStop(t *Task, vm *VM) error {
	s.judgeWrite(t, vm)
	s.powerOff(vm)
	return nil
}

func shutdownTimeout(t *Task) time.Duration {
	return time.Duration(t.Params.number("timeout", 60)) * time.Second
}

func (s *Simulator) obeys(t *Task, vm *VM) bool {
	return !vm.Guest.Dead && s.site.Delays.Shutdown <= shutdownTimeout(t)
}

func (s *Simulator) pressButton(t *Task, vm *VM) error {
	s.judgeWrite(t, vm)
	t.Due = s.after(shutdownTimeout(t))
	if s.obeys(t, vm) {
		t.Due = s.after(s.site.Delays.Shutdown)
	}
	return nil
}

func (s *Simulator) finishShutdown(t *Task, vm *VM) error {
	if vm.Running && !s.obeys(t, vm) && !t.Params.flag("forceStop") {
		return failure("VM quit/powerdown failed - got timeout")
	}
	s.powerOff(vm)
	return nil
}

// finishReset keeps the QEMU process, so pending changes stay pending.
func (s *Simulator) finishReset(t *Task, vm *VM) error {
	if !vm.Running {
		return failure("VM %d not running", vm.ID)
	}
	s.judgeWrite(t, vm)
	s.options.Hardware.PowerOff(HardwareID(vm.ID))
	s.boot(vm)
	return nil
}

func (s *Simulator) powerOn(vm *VM) {
	if !vm.Running {
		s.applyPending(&Task{}, vm)
		vm.Running, vm.Started = true, time.Now()
		s.boot(vm)
	}
}

func (s *Simulator) powerOff(vm *VM) {
	if vm.Running {
		vm.Running, vm.Started, vm.Guest.Interfaces, vm.Guest.Boot.Addresses = false, time.Time{}, nil, nil
		s.options.Hardware.PowerOff(HardwareID(vm.ID))
		s.applyPending(&Task{}, vm)
	}
}
