package sim

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"sync"
)

// Custody is the witness of leaks. A simulator sees only calls, and a leak is a call that never came,
// so this is also told what becomes of the machines. Its zero value is ready for use.
type Custody struct {
	mu sync.Mutex
	// holders has every mark that a machine has had, also those that it has lost since.
	holders map[string]string
	// keepers has, by mark, the KeptHost that has taken a machine's place.
	keepers map[string]string
	gone    map[string]bool
}

// Exists notes that a machine is there. mark is that of its claim, or empty.
func (c *Custody) Exists(machine, mark string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.holders == nil {
		c.holders, c.keepers, c.gone = map[string]string{}, map[string]string{}, map[string]bool{}
	}
	if mark != "" {
		c.holders[mark] = machine
	}
	delete(c.gone, machine)
}

// Keeps is Exists for a KeptHost, which answers for a mark in the place of its machine.
func (c *Custody) Keeps(keeper, mark string) {
	c.Exists(keeper, "")
	c.mu.Lock()
	defer c.mu.Unlock()
	if mark != "" {
		c.keepers[mark] = keeper
	}
}

// Ended notes that a machine or a KeptHost has gone. excused is true if someone asked for its instances to stay.
func (c *Custody) Ended(machine string, excused bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for mark, holder := range c.answerable() {
		if holder == machine && excused {
			delete(c.holders, mark)
			delete(c.keepers, mark)
		} else if holder == machine {
			c.gone[machine] = true
		}
	}
}

func (c *Custody) answerable() map[string]string {
	all := maps.Clone(c.holders)
	maps.Copy(all, c.keepers)
	return all
}

// mayOutlive are the states of an instance that is set aside for a person, or that its back end is about to free.
var mayOutlive = []string{"Quarantined", "Broken", "Disk erasing"}

// Leaks names the instances that have outlived their machines.
func (c *Custody) Leaks(held []Instance) (leaks []string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, instance := range held {
		if machine := cmp.Or(c.keepers[instance.Mark], c.holders[instance.Mark]); c.gone[machine] && !slices.Contains(mayOutlive, instance.State) {
			leaks = append(leaks, fmt.Sprintf("%s is gone, was not abandoned, and has left %s/%s under its mark", machine, instance.Backend, instance.ID))
		}
	}
	return leaks
}
