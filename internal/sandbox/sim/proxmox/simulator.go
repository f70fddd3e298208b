// Package proxmox simulates the HTTP API of Proxmox VE 8.4 and 9.1, with its tasks, locks, stale
// lists, permissions and error texts, and plays the data source of the guests that it starts. It was
// written from a reading of Proxmox's source, and test/conformance holds it to recordings of 8.4 and 9.2.
package proxmox

import (
	"sync"
	"time"

	"github.com/nodeyard/nodeyard/internal/sandbox/sim"
)

// Name is the back end's name in an inventory.
const Name = "proxmox"

// Simulator is one Proxmox cluster. It is an http.Handler that answers for every host.
type Simulator struct {
	options sim.Options

	mu    sync.Mutex
	site  *Site
	saver sim.Saver[Site]
	timer *time.Timer
	// next is when the timer is due, or zero.
	next   time.Time
	closed bool
	down   bool
	// waiting holds the requests that wait for their task.
	waiting map[*Task]chan reply
	// certificates has the Certificates of each host.
	certificates sync.Map
	witness
}

// Start runs a site, new or restored. The simulator owns it from then on; see Edit.
func Start(site *Site, options sim.Options) *Simulator {
	options = options.WithDefaults()
	s := &Simulator{options: options, site: site, waiting: map[*Task]chan reply{}}
	s.saver = sim.Saver[Site]{Site: site, Lock: &s.mu, Save: options.Save, Delay: options.SaveDelay}
	s.Edit(func(*Site) {
		for _, vm := range site.sortedVMs() {
			if vm.Running && !vm.Guest.Dead && vm.Guest.Boot.ID != "" {
				s.startHardware(vm)
			}
		}
	})
	return s
}

// Close stops the site's clock.
func (s *Simulator) Close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.closed = true
	s.saver.Flush()
	if s.timer != nil {
		s.timer.Stop()
	}
	for t := range s.waiting {
		s.answer(t, unavailable())
	}
}

// Edit gives access to the site, as a root shell would.
func (s *Simulator) Edit(edit func(*Site)) {
	s.lock()
	defer s.mu.Unlock()
	edit(s.site)
	s.changed()
}

// SetDown has a proxy in front of Proxmox answer everything with an error page. VMs run on.
func (s *Simulator) SetDown(down bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.down = down
}

// lock takes the mutex and brings the site up to the present, so that what a caller sees does not
// depend on whether it or the timer woke first.
func (s *Simulator) lock() {
	s.mu.Lock()
	s.push()
	if !s.next.IsZero() && !s.next.After(time.Now()) {
		s.changed()
	}
}

// changed runs what is due, stores the site, and sets the timer for whatever is due next.
func (s *Simulator) changed() {
	if s.closed {
		return
	}
	s.next = s.advance()
	s.saver.Changed()
	if s.timer != nil {
		s.timer.Stop()
	}
	if !s.next.IsZero() {
		s.timer = time.AfterFunc(time.Until(s.next), s.wake)
	}
}

func (s *Simulator) wake() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.push()
	s.changed()
}

func (s *Simulator) scaled(delay time.Duration) time.Duration {
	return time.Duration(float64(delay) / s.options.Speed)
}

func (s *Simulator) after(delay time.Duration) time.Time { return time.Now().Add(s.scaled(delay)) }
