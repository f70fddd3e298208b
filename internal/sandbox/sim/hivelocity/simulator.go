// Package hivelocity simulates the part of Hivelocity's API v2 that a pool of devices needs, with
// its delays and its rate limit. It was written from the vendor's specification and clients, and
// one recorded reload. Most error texts, and all event texts, are invented.
package hivelocity

import (
	"sync"
	"time"

	"github.com/nodeyard/nodeyard/internal/sandbox/sim"
)

// Name is the back end's name in an inventory.
const Name = "hivelocity"

// Simulator is the API as one source address sees it. It is an http.Handler.
type Simulator struct {
	options sim.Options

	mu             sync.Mutex
	site           *Site
	saver          sim.Saver[Site]
	timer          *time.Timer
	closed, down   bool
	keyed, keyless window
	histories      map[int]history
	witness
}

// Start runs a site, new or restored. The simulator owns it from then on; see Edit.
func Start(site *Site, options sim.Options) *Simulator {
	options = options.WithDefaults()
	s := &Simulator{
		options: options, site: site, histories: map[int]history{}, witness: witness{reloads: map[string]int{}},
		keyed: window{limit: keyedLimit}, keyless: window{limit: keylessLimit},
	}
	s.saver = sim.Saver[Site]{Site: site, Lock: &s.mu, Save: options.Save, Delay: options.SaveDelay}
	s.Edit(func(*Site) {
		for _, d := range site.Devices {
			// Without a script there is nothing for a guest to do.
			if d.Script != "" {
				s.boot(d)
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

// Edit gives access to the site, as a database console would. Quirks.ReadLag does not delay it.
func (s *Simulator) Edit(edit func(*Site)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	edit(s.site)
	s.changed(byConsole)
}

// SetDown has a proxy in front of the API answer everything with an error page. Devices run on.
func (s *Simulator) SetDown(down bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.down = down
}

// changed stores the site, and sets the timer for whatever is due next.
func (s *Simulator) changed(by writer) {
	if s.closed {
		return
	}
	var next time.Time
	for _, d := range s.site.Devices {
		d.followMark()
		next = earlier(next, d.due())
	}
	s.remember(by)
	s.saver.Changed()
	if s.timer != nil {
		s.timer.Stop()
	}
	if !next.IsZero() {
		s.timer = time.AfterFunc(time.Until(next), func() {
			s.mu.Lock()
			defer s.mu.Unlock()
			s.advance()
			s.changed(byServer)
		})
	}
}

// advance ends every step that is due, and reports whether there was one.
func (s *Simulator) advance() (moved bool) {
	if s.closed {
		return false
	}
	now := time.Now()
	for _, d := range s.site.Devices {
		for due := d.due(); !due.IsZero() && !due.After(now); due = d.due() {
			moved = true
			if d.PowerChange != nil && d.PowerChange.Due.Equal(due) {
				s.setPower(d, d.PowerChange.To)
			} else {
				s.endStage(d)
			}
		}
	}
	return moved
}

// due returns when the device's next step ends, or zero.
func (d *Device) due() (next time.Time) {
	if d.Reload != nil {
		next = d.Reload.Due
	}
	if d.PowerChange != nil {
		next = earlier(next, d.PowerChange.Due)
	}
	return next
}

// earlier takes zero for never.
func earlier(a, b time.Time) time.Time {
	if a.IsZero() || (!b.IsZero() && b.Before(a)) {
		return b
	}
	return a
}

func (s *Simulator) scaled(delay time.Duration) time.Duration {
	return time.Duration(float64(delay) / s.options.Speed)
}
