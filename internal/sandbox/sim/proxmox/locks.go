package proxmox

import (
	"errors"
	"fmt"
	"slices"
	"time"
)

const (
	lockWait      = 10 * time.Second
	cloneLockWait = time.Second
	// sharedLockLimit is when the holder of a cluster-wide lock is cut off.
	sharedLockLimit = time.Minute
)

// lock is a file lock on one host, or a cluster-wide lock on a shared storage.
type lock struct {
	name string
	wait time.Duration
	// timeout is the error of one who has waited in vain.
	timeout string
	// taken is true if something other than a task holds it.
	taken bool
}

func fileLock(host, path string, wait time.Duration) lock {
	return lock{name: host + ":" + path, wait: wait, timeout: fmt.Sprintf("can't lock file '%s' - got timeout", path)}
}

func vmLock(host string, vmid int, wait time.Duration) lock {
	return fileLock(host, fmt.Sprintf("/var/lock/qemu-server/lock-%d.conf", vmid), wait)
}

func (s *Site) storageLock(host, storage string) lock {
	if s.isShared(storage) {
		return lock{name: "storage-" + storage, wait: lockWait, timeout: fmt.Sprintf("cfs-lock 'storage-%s' error: got lock request timeout", storage)}
	}
	return fileLock(host, "/var/lock/pve-manager/pve-storage-"+storage, lockWait)
}

// acquire returns errLater while the task has to wait.
func (s *Simulator) acquire(t *Task, l lock) error {
	if s.site.Locks[l.name] == "" && !l.taken {
		s.site.Locks[l.name], t.Holds, t.Awaits = t.UPID, append(t.Holds, l.name), ""
		return nil
	}
	if t.Awaits == "" {
		t.Awaits, t.Deadline = l.name, s.after(l.wait)
	}
	if t.Deadline.After(time.Now()) {
		t.Due = t.Deadline
		return errLater
	}
	t.Awaits = ""
	return failure("%s", l.timeout)
}

func (s *Simulator) release(t *Task, name string) {
	delete(s.site.Locks, name)
	t.Holds = slices.DeleteFunc(t.Holds, func(held string) bool { return held == name })
	for _, other := range s.site.Tasks {
		if other.Awaits == name {
			other.Due = time.Now()
		}
	}
}

func (s *Simulator) lockVM(t *Task) error {
	l := vmLock(t.Host, t.VMID, lockWait)
	l.taken = s.site.isBeingCloned(t.Host, t.VMID)
	return s.acquire(t, l)
}

// useStorages is the step in which a task holds the lock of each of its storages for a time. What
// it does there takes effect in the next step.
func (s *Simulator) useStorages(hold time.Duration) step {
	return func(t *Task) error {
		for ; len(t.Storages) > 0; t.Storages = t.Storages[1:] {
			if err := s.useStorage(t, t.Storages[0], hold); err != nil {
				return err
			}
		}
		return nil
	}
}

// tryStorages is useStorages for freeing volumes, where a task goes on without a lock that it cannot get.
func (s *Simulator) tryStorages(t *Task) error {
	for ; len(t.Storages) > 0; t.Storages = t.Storages[1:] {
		switch err := s.useStorage(t, t.Storages[0], s.site.Delays.Free); {
		case errors.Is(err, errLater):
			return err
		case err != nil:
			t.obstruct(t.Storages[0], err.Error())
		}
	}
	return nil
}

func (s *Simulator) useStorage(t *Task, storage string, hold time.Duration) error {
	l, shared := s.site.storageLock(t.Host, storage), s.site.isShared(storage)
	cutOff := shared && hold > sharedLockLimit
	if slices.Contains(t.Holds, l.name) {
		s.release(t, l.name)
		if cutOff {
			return failure("'storage-%s'-locked command timed out - aborting", storage)
		}
		return nil
	}
	active, err := s.site.activeStorage(t.Host, storage)
	if err != nil {
		return err
	}
	l.taken = active.Busy
	if shared && !s.site.quorate(t.Host) {
		return failure("cfs-lock 'storage-%s' error: no quorum!", storage)
	}
	if err := s.acquire(t, l); err != nil {
		return err
	}
	if cutOff {
		hold = sharedLockLimit
	}
	t.Due = s.after(hold)
	return errLater
}

func (t *Task) willUse(storage string) {
	if !slices.Contains(t.Storages, storage) {
		t.Storages = append(t.Storages, storage)
	}
}

func (t *Task) obstruct(storage, obstacle string) {
	if t.Obstacles == nil {
		t.Obstacles = map[string]string{}
	}
	t.Obstacles[storage] = obstacle
}
