package proxmox

import (
	"slices"
	"strconv"
)

// AddFault has tasks that start from now on go wrong.
func (s *Simulator) AddFault(fault Fault) {
	s.Edit(func(site *Site) { site.Faults = append(site.Faults, fault) })
}

// takeFault uses up the first fault that matches a task. It returns the zero value if none does.
func (s *Site) takeFault(t *Task) Fault {
	for i, fault := range s.Faults {
		vmMatches := fault.VMID == 0 || fault.VMID == t.VMID || strconv.Itoa(fault.VMID) == t.ID
		hostMatches := fault.Host == "" || slices.Contains([]string{t.Host, t.Params["node"], t.Params["target"]}, fault.Host)
		if fault.Task != t.Type || !vmMatches || !hostMatches {
			continue
		}
		if fault.Times > 1 {
			s.Faults[i].Times--
		} else if fault.Times >= 0 {
			s.Faults = slices.Delete(s.Faults, i, i+1)
		}
		return fault
	}
	return Fault{}
}

func (s *Simulator) fault(t *Task) error {
	if t.Fault.Late || t.Fault.Midway {
		return nil
	}
	return s.strike(t)
}

func (s *Simulator) midwayFault(t *Task) error {
	if !t.Fault.Midway || (t.Type == TaskConfig && len(t.Made) == 0) {
		return nil
	}
	return s.strike(t)
}

func (s *Simulator) lateFault(t *Task) error {
	if !t.Fault.Late {
		return nil
	}
	// The work is done, and must not be cleaned up.
	t.VMSerial = 0
	return s.strike(t)
}

func (s *Simulator) strike(t *Task) error {
	switch fault := t.Fault; {
	case fault.Hang:
		t.Hung, t.Fault.Hang = true, false
		return errLater
	case fault.Kill:
		s.kill(t)
	case fault.Exit != "" && !isWarning(fault.Exit):
		return failure("%s", fault.Exit)
	}
	return nil
}
