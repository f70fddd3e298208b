// Package maas simulates the REST API 2.0 of MAAS 3.2 to 3.7, with its delays, permissions, traps
// and error texts. A conformance test holds it to recordings of MAAS 3.3 to 3.6.
package maas

import (
	"strings"
	"sync"
	"time"

	"github.com/nodeyard/nodeyard/internal/sandbox/sim"
)

// Name is the back end's name in an inventory.
const Name = "maas"

// Simulator is one MAAS region. It is an http.Handler.
type Simulator struct {
	options sim.Options

	mu     sync.Mutex
	site   *Site
	saver  sim.Saver[Site]
	timer  *time.Timer
	closed bool
	down   bool
	nonces nonces
	// rendered has each host's JSON as it was last sent.
	rendered map[string]rendering
	witness
}

// Start runs a site, new or restored. The simulator owns it from then on; see Edit.
func Start(site *Site, options sim.Options) *Simulator {
	options = options.WithDefaults()
	s := &Simulator{options: options, site: site, rendered: map[string]rendering{}}
	s.saver = sim.Saver[Site]{Site: site, Lock: &s.mu, Save: options.Save, Delay: options.SaveDelay}
	s.Edit(func(*Site) {
		for _, h := range site.Hosts {
			if h.Status == Deployed && h.On {
				s.boot(h)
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
}

// Edit gives access to the site, as a database console would.
func (s *Simulator) Edit(edit func(*Site)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	edit(s.site)
	s.changed()
}

// SetDown has the proxy in front of MAAS answer everything with an error page. Hosts run on.
func (s *Simulator) SetDown(down bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.down = down
}

// SetPower presses the power button of a host.
func (s *Simulator) SetPower(id string, on bool) {
	s.Edit(func(site *Site) {
		if h := site.Host(id); h != nil {
			s.power(h, on)
		}
	})
}

// SetDead has a host die, or come back. MAAS cannot tell: it only fails to reach the BMC.
func (s *Simulator) SetDead(id string, dead bool) {
	s.Edit(func(site *Site) {
		h := site.Host(id)
		if h == nil {
			return
		}
		h.Faults.Dead, h.Faults.DeadBMC = dead, dead
		if dead {
			s.options.Hardware.PowerOff(id)
		} else {
			s.power(h, h.On)
		}
	})
}

// Find returns the system ID of the host with that ID or host name, or held by the machine of that
// name or namespace/name.
func (s *Simulator) Find(name string) (string, bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, h := range s.site.Hosts {
		if h.SystemID == name || h.Hostname == name || (name != "" && strings.HasSuffix("/"+h.annotation(holderKey), "/"+name)) {
			return h.SystemID, true
		}
	}
	return "", false
}

// changed stores the site, and sets the timer for whatever is due next.
func (s *Simulator) changed() {
	if s.closed {
		return
	}
	s.saver.Changed()
	if s.timer != nil {
		s.timer.Stop()
	}
	var next time.Time
	for _, h := range s.site.Hosts {
		for _, due := range [...]time.Time{h.Due, h.WorkflowEnds, h.LeaseDue} {
			if !due.IsZero() && (next.IsZero() || due.Before(next)) {
				next = due
			}
		}
	}
	if !next.IsZero() {
		s.timer = time.AfterFunc(time.Until(next), func() { s.Edit(s.advance) })
	}
}

func (s *Simulator) scaled(delay time.Duration) time.Duration {
	return time.Duration(float64(delay) / s.options.Speed)
}
