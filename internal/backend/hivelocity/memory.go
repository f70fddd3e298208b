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
}

// note is what is remembered of one device beside the list.
type note struct {
	// watch is nil unless a machine waits for the device.
	watch *watch
	// passedOver is when a fresh read last showed that it cannot be taken, whatever the list says.
	passedOver time.Time
	// reloadingSince is when it was first seen in its present reload.
	reloadingSince time.Time
	// nudged is when it was last told to shut down in quarantine.
	nudged time.Time
}

func newMemory() memory { return memory{hardware: map[string]hardware{}, notes: map[string]*note{}} }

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
