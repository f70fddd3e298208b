// Package sim is the invented VM service that the example driver talks to, and so its specification.
// It shares no code or types with the driver, so that a mistake in one cannot agree with itself in the other.
//
// An account has VMs with the IDs from 1 to its limit, and the client chooses the ID:
//
//	GET    /account          the user's name and the limit
//	GET    /vms              every VM
//	GET    /vms/{id}         one VM
//	PUT    /vms/{id}         creates a VM, with its labels and user data. 409 Taken if the ID is in use
//	POST   /vms/{id}/labels  adds labels. 409 Taken if one of them has another value
//	POST   /vms/{id}/stop    cuts the power of a running VM
//	POST   /vms/{id}/start   starts a stopped VM
//	DELETE /vms/{id}         deletes a VM in any state
//
// A write answers at once with the VM, which is then creating, stopping, starting or deleting for a
// while. A refusal has a code and a message. Reads are never stale.
package sim

import (
	"maps"
	"net/http"
	"net/netip"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/nodeyard/nodeyard/internal/sandbox/sim"
)

const (
	// Token is the only one that the service accepts.
	Token = "example-api-token"
	// Image is the only one that it has.
	Image = "ubuntu-kubernetes"

	createTime = 40 * time.Second
	// changeTime is what stopping, starting and deleting take.
	changeTime = 8 * time.Second
)

// The states of a VM.
const (
	creating = "creating"
	failed   = "failed"
	running  = "running"
	stopping = "stopping"
	stopped  = "stopped"
	starting = "starting"
	deleting = "deleting"
)

// order is the body of a create.
type order struct {
	Name      string            `json:"name"`
	Image     string            `json:"image"`
	CPUs      int               `json:"cpus"`
	MemoryMiB int               `json:"memoryMiB"`
	UserData  []byte            `json:"userData"`
	Labels    map[string]string `json:"labels"`
}

type vm struct {
	order
	id             int
	state, failure string
	// change ends the present state, if that is a passing one.
	change *time.Timer
}

func (v *vm) addresses() []netip.Addr {
	return []netip.Addr{netip.AddrFrom4([4]byte{198, 19, byte(v.id >> 8), byte(v.id)})}
}

// Simulator is one account of the service.
type Simulator struct {
	hardware sim.Hardware
	maxVMs   int
	routes   *http.ServeMux

	mu         sync.Mutex
	vms        map[int]*vm
	failures   []string
	calls      int
	violations []string
}

// Start returns a service whose account may have so many VMs.
func Start(maxVMs int, hardware sim.Hardware) *Simulator {
	s := &Simulator{hardware: hardware, maxVMs: maxVMs, vms: map[int]*vm{}}
	s.routes = s.newRoutes()
	return s
}

// Close leaves every VM in the state that it has.
func (s *Simulator) Close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, v := range s.vms {
		v.cancelChange()
	}
}

func (v *vm) cancelChange() {
	if v.change != nil {
		v.change.Stop()
		v.change = nil
	}
}

// pass puts a VM into a state for a while, and then runs end. A later change takes its place.
func (s *Simulator) pass(v *vm, state string, lasts time.Duration, end func(*vm)) {
	v.cancelChange()
	var change *time.Timer
	change = time.AfterFunc(lasts, func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		if v.change == change {
			end(v)
		}
	})
	v.state, v.change = state, change
}

func (s *Simulator) finishCreating(v *vm) {
	if len(s.failures) > 0 {
		v.state, v.failure, s.failures = failed, s.failures[0], s.failures[1:]
		return
	}
	s.powerOn(v)
}

func (s *Simulator) powerOn(v *vm) {
	v.state = running
	s.hardware.PowerOn(sim.Boot{ID: strconv.Itoa(v.id), Hostname: v.Name, Addresses: v.addresses(), CPUs: v.CPUs, MemoryMiB: v.MemoryMiB, UserData: v.UserData})
}

func (s *Simulator) powerOff(v *vm) {
	v.state = stopped
	s.hardware.PowerOff(strconv.Itoa(v.id))
}

func (s *Simulator) remove(v *vm) {
	v.cancelChange()
	delete(s.vms, v.id)
	s.hardware.Wipe(strconv.Itoa(v.id))
}

func (s *Simulator) sorted() []*vm {
	return slices.SortedFunc(maps.Values(s.vms), func(a, b *vm) int { return a.id - b.id })
}

// FailNext has the next so many VMs fail to come up for a reason, and all others succeed.
func (s *Simulator) FailNext(vms int, reason string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.failures = slices.Repeat([]string{reason}, vms)
}

// CreateByHand has someone else run a VM without labels, unless the ID is in use.
func (s *Simulator) CreateByHand(id string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if n, _ := strconv.Atoi(id); s.vms[n] == nil {
		s.vms[n] = &vm{id: n, order: order{Name: "theirs-" + id, Image: Image, CPUs: 1, MemoryMiB: 1024}}
		s.powerOn(s.vms[n])
	}
}

// DeleteByHand has someone else delete a VM, which is gone at once.
func (s *Simulator) DeleteByHand(id string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if n, _ := strconv.Atoi(id); s.vms[n] != nil {
		s.remove(s.vms[n])
	}
}
