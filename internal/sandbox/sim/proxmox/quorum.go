package proxmox

import (
	"encoding/json"
	"time"
)

// Isolation is all that a host knows of its cluster once its corosync has stopped.
type Isolation struct {
	Since    time.Time
	VMs      map[int]*VM
	Pools    []string
	Accounts []*Account
	// Members are the hosts that were online, and Samples what they had reported.
	Members []string
	Samples map[int]Sample
}

// SetHostIsolated stops corosync on a host, or starts it again. The host's VMs and tasks run on. It
// answers from a frozen copy of the cluster's configuration, cannot change that, and still forwards
// requests. The other hosts see it offline. A standalone host has no corosync to stop.
func (s *Simulator) SetHostIsolated(host string, isolated bool) {
	s.Edit(func(site *Site) {
		switch h := site.Host(host); {
		case h == nil:
		case !isolated:
			h.Isolation = nil
		case h.Isolation == nil && len(site.Hosts) > 1:
			h.Isolation = s.freeze()
		}
	})
}

func (s *Simulator) freeze() *Isolation {
	site := s.site
	known := Isolation{Since: time.Now(), VMs: site.VMs, Pools: site.Pools, Accounts: site.Accounts, Samples: map[int]Sample{}}
	for _, h := range site.Hosts {
		if h.isMember() {
			known.Members = append(known.Members, h.Name)
		}
	}
	for _, vm := range site.VMs {
		if sample, found := s.reported(vm); found {
			known.Samples[vm.ID] = sample
		}
	}
	return deepCopy(&known)
}

func deepCopy[T any](original *T) *T {
	data, _ := json.Marshal(original) // A site holds nothing that cannot be encoded.
	copied := new(T)
	_ = json.Unmarshal(data, copied)
	return copied
}

func (h *Host) isMember() bool { return !h.Down && h.Isolation == nil }

// isolation returns nil for a host that is in touch with the cluster.
func (s *Site) isolation(host string) *Isolation {
	if h := s.Host(host); h != nil {
		return h.Isolation
	}
	return nil
}

// seenFrom returns the site as a host believes it to be. The result is only for reading.
func (s *Site) seenFrom(host string) *Site {
	frozen := s.isolation(host)
	if frozen == nil {
		return s
	}
	view := *s
	view.VMs, view.Pools, view.Accounts = frozen.VMs, frozen.Pools, frozen.Accounts
	return &view
}

// knownVM returns the VM that a host has under a VMID, or nil. An isolated host knows only the VMs
// of its frozen copy, but sees whether its own are running.
func (s *Site) knownVM(host string, vmid int) *VM {
	known, actual := s.seenFrom(host).VMs[vmid], s.VMs[vmid]
	if known != nil && actual != nil && known.Serial == actual.Serial && known.Host == host && actual.Host == host {
		return actual
	}
	return known
}

// quorate reports whether a host is part of a majority.
func (s *Site) quorate(host string) bool {
	members := 0
	for _, h := range s.Hosts {
		members += bit(h.isMember())
	}
	return !s.NoQuorum && s.isolation(host) == nil && (s.QuorumDevice || 2*members > len(s.Hosts))
}

func (s *Site) needQuorum(host string) error {
	if !s.quorate(host) {
		return failure("cluster not ready - no quorum?")
	}
	return nil
}

// writable fails if a task cannot write its VM's configuration: without quorum /etc/pve is read-only.
func (s *Site) writable(t *Task) error {
	if !s.quorate(t.Host) {
		return failure("unable to open file '/etc/pve/nodes/%s/qemu-server/%d.conf.tmp.%d' - Permission denied", t.Host, t.VMID, t.PID)
	}
	return nil
}

// writeVM is a step that changes a VM's configuration.
func (s *Simulator) writeVM(do func(*Task, *VM)) step {
	return s.withVM(func(t *Task, vm *VM) error {
		if err := s.site.writable(t); err != nil {
			return err
		}
		do(t, vm)
		return nil
	})
}
