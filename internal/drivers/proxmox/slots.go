package proxmox

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/nodeyard/nodeyard/internal/driver"
)

const (
	// maxSlots is how many clones and destructions may use one storage at once. Proxmox does not queue
	// them: after 10 s without the storage's lock a clone fails, and a destruction leaves its disks.
	maxSlots = 4
	// slotTime is how long a slot is kept for a task that nobody has asked about.
	slotTime = 3 * longestWait
	slotWait = time.Second
)

// storageSlots limits the heavy tasks in flight.
type storageSlots struct {
	mu    sync.Mutex
	slots map[driver.Mark]storageSlot
}

// demand is what one task needs.
type demand struct {
	storages []string
	// destroys is true for a destruction. Those go one at a time: the lock is not fair, and one that
	// keeps losing it still ends well.
	destroys bool
}

type storageSlot struct {
	demand
	// granted is false while the machine waits.
	granted bool
	renewed time.Time
}

// acquire takes a slot on each of the storages, or on none.
func (c *storageSlots) acquire(mark driver.Mark, wanted demand) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	delete(c.slots, mark)
	if c.slots == nil {
		c.slots = map[driver.Mark]storageSlot{}
	}
	granted := !c.full(wanted)
	c.slots[mark] = storageSlot{wanted, granted, time.Now()}
	return granted
}

// keepsWaiting is true for a machine that was refused a slot, and still gets none. So of all that wait,
// only the one that gets it reads from Proxmox again.
func (c *storageSlots) keepsWaiting(mark driver.Mark) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	slot, asked := c.slots[mark]
	if !asked || slot.granted {
		return false
	}
	slot.granted, slot.renewed = !c.full(slot.demand), time.Now()
	c.slots[mark] = slot
	return !slot.granted
}

// queued counts the machines that wait for a slot.
func (c *storageSlots) queued() (count int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, slot := range c.slots {
		if !slot.granted {
			count++
		}
	}
	return count
}

func (c *storageSlots) full(wanted demand) bool {
	maps.DeleteFunc(c.slots, func(_ driver.Mark, slot storageSlot) bool { return time.Since(slot.renewed) > slotTime })
	return slices.ContainsFunc(wanted.storages, func(storage string) bool {
		busy := 0
		for _, slot := range c.slots {
			if slot.granted && slices.Contains(slot.storages, storage) {
				if busy++; slot.destroys && wanted.destroys {
					return true
				}
			}
		}
		return busy >= maxSlots
	})
}

// note renews a task's slot while it runs, and else frees it.
func (c *storageSlots) note(mark driver.Mark, running bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if slot, held := c.slots[mark]; held && running {
		slot.renewed = time.Now()
		c.slots[mark] = slot
	} else {
		delete(c.slots, mark)
	}
}

// giveBack frees a slot, but leaves a machine that waits for one in the queue.
func (c *storageSlots) giveBack(mark driver.Mark) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.slots[mark].granted {
		delete(c.slots, mark)
	}
}

func needsSlot(call string) bool {
	return call == callClone || call == callFreeDisks || call == callDestroy
}

// inTurn is toward for a machine that may just have been given a slot. If it makes no use of that, as
// when its host is down, the next one must not wait.
func (d *Driver) inTurn(ctx context.Context, m machine, next goal) (driver.Step, error) {
	step, err := d.toward(ctx, m, false, next)
	if m.Claim.InFlight.Name == "" && (step.Result.Call == nil || !needsSlot(step.Result.Call.Name)) {
		d.slots.giveBack(m.Claim.Mark)
	}
	return step, err
}

// storageKeys names the locks of storages: one for a shared storage, and else one on each host.
func (d *Driver) storageKeys(host string, storages []string) []string {
	keys := make([]string, len(storages))
	for i, storage := range storages {
		if keys[i] = storage; !d.memory.site().shared(storage) {
			keys[i] = host + "/" + storage
		}
	}
	return keys
}

// awaitingTurn is the step of a machine that has no slot. It makes no request.
func (d *Driver) awaitingTurn(m machine, toBe string) driver.Step {
	step := d.awaiting(m, task{activity: activity{state: "waiting for its turn to be " + toBe}})
	step.Result = driver.Wait(slotWait)
	return step
}
