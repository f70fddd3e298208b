package proxmox

import (
	"maps"
	"sync"
	"time"

	"github.com/nodeyard/nodeyard/internal/backend"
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
	slots map[backend.Mark]storageSlot
}

type storageSlot struct {
	storage string
	renewed time.Time
}

func (c *storageSlots) acquire(mark backend.Mark, storage string) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	maps.DeleteFunc(c.slots, func(held backend.Mark, slot storageSlot) bool {
		return held == mark || time.Since(slot.renewed) > slotTime
	})
	busy := 0
	for _, slot := range c.slots {
		if slot.storage == storage {
			busy++
		}
	}
	if busy >= maxSlots {
		return false
	}
	if c.slots == nil {
		c.slots = map[backend.Mark]storageSlot{}
	}
	c.slots[mark] = storageSlot{storage, time.Now()}
	return true
}

// note renews a task's slot while it runs, and else frees it.
func (c *storageSlots) note(mark backend.Mark, running bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if slot, held := c.slots[mark]; held && running {
		c.slots[mark] = storageSlot{slot.storage, time.Now()}
	} else {
		delete(c.slots, mark)
	}
}

// storageKey names the lock of the first of a VM's storages.
func (d *driver) storageKey(host string, storages []string) string {
	switch {
	case len(storages) == 0:
		return host
	case d.memory.site().shared(storages[0]):
		return "/" + storages[0]
	default:
		return host + "/" + storages[0]
	}
}
