package hivelocity

import (
	"maps"
	"slices"
	"sync"
	"time"
)

// hardwareRetry is how often the bare-metal list is asked again for a device that it lacked.
const hardwareRetry = 10 * time.Minute

// memory spares requests. Nothing in it is needed for safety.
type memory struct {
	mu     sync.Mutex
	listed map[string]device
	// hardware has a zero entry for a device that the bare-metal list lacked.
	hardware   map[string]hardware
	hardwareAt time.Time
	notes      map[string]*note
	hidden     map[string]hiding
}

// hiding is why the API does not show a device.
type hiding struct {
	// forbidden is true if the key may not see it, and false if it is gone.
	forbidden bool
	proven    time.Time
}

// hidingTime is how long a hiding holds while no list shows the device. Proving it anew each minute
// for each machine of a wrong key would use up everyone's rate limit.
const hidingTime = time.Hour

// note is what is remembered of one device beside the list.
type note struct {
	// watch is nil unless a machine waits for the device.
	watch *watch
	// passedOver is when a fresh read last showed that it cannot be taken, whatever the list says.
	passedOver time.Time
	// refusal is why, if it would not take the mark.
	refusal error
	// reloadingSince is when it was first seen in its present reload.
	reloadingSince time.Time
	// nudged is when it was last told to shut down in quarantine.
	nudged time.Time
	// serverErrors counts the reloads in a row that were answered so.
	serverErrors int
}

func newMemory() memory {
	return memory{hardware: map[string]hardware{}, notes: map[string]*note{}, hidden: map[string]hiding{}}
}

func (m *memory) lacksHardware(devices []device) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.ContainsFunc(devices, func(d device) bool {
		h, asked := m.hardware[d.id()]
		return !asked || (h.ID == 0 && time.Since(m.hardwareAt) > hardwareRetry)
	})
}

func (m *memory) noteHardware(devices []device, all []hardware) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.hardware, m.hardwareAt = map[string]hardware{}, time.Now()
	for _, d := range devices {
		m.hardware[d.id()] = hardware{}
	}
	for _, h := range all {
		m.hardware[device{ID: h.ID}.id()] = h
	}
}

func (m *memory) hardwareOf(id string) hardware {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.hardware[id]
}

func (m *memory) noteList(devices []device) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.listed = map[string]device{}
	for _, d := range devices {
		m.listed[d.id()] = d
	}
	maps.DeleteFunc(m.hidden, func(id string, h hiding) bool { return m.listed[id].ID != 0 || time.Since(h.proven) > hidingTime })
	maps.DeleteFunc(m.notes, func(id string, _ *note) bool { return m.listed[id].ID == 0 })
}

// devices returns the last list.
func (m *memory) devices() []device {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Collect(maps.Values(m.listed))
}

// with lets use read and change a device's note. listed is zero if the last list lacked the device.
func (m *memory) with(id string, use func(n *note, listed device)) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.notes[id] == nil {
		m.notes[id] = &note{}
	}
	use(m.notes[id], m.listed[id])
}

func (m *memory) hiding(id string) (hiding, bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	h, hidden := m.hidden[id]
	return h, hidden
}

func (m *memory) noteHiding(id string, h hiding) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.hidden[id] = h
}
