package maas

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/nodeyard/nodeyard/internal/driver"
	"github.com/nodeyard/nodeyard/internal/driver/httpkit"
)

// An erasure can take hours, and needs no call of ours once the host has booted for it. MAAS frees the
// host only when that boot reports success. Otherwise the host keeps its owner and its annotations, in
// Failed disk erasing or Disk erasing, and nobody else can allocate it.

// releasesAlone is for a host in Disk erasing. That state alone proves nothing: MAAS sets it before it
// power-cycles the host, which may then go on running as a Node.
func (d *Driver) releasesAlone(ctx context.Context, m machine, r reading) (bool, error) {
	awaited := m.ClusterLives && !m.Deleted.IsZero() && time.Since(m.Deleted) >= driver.SlowRelease
	if !awaited || r.Status != statusDiskErasing || r.Owner != d.user().Name || !r.hasBMC() || r.PowerState != "on" {
		return false, nil
	}
	events, err := d.events(ctx, r.SystemID, "DEBUG", maxEvents, 0)
	if _, denied := httpkit.RefusedWith(err, http.StatusForbidden); denied {
		return false, nil
	}
	latest := slices.IndexFunc(events, func(e event) bool {
		return e.Type == eventPXERequest || e.Type == eventEraseRequest || e.Type == eventReleasing
	})
	if latest < 0 || events[latest].Type != eventPXERequest || events[latest].Description != pxeForScripts {
		return false, err
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.eraseBoots[r.SystemID].event != events[latest].ID {
		d.eraseBoots[r.SystemID] = eraseBoot{events[latest].ID, time.Now()}
	}
	return time.Since(d.eraseBoots[r.SystemID].seen) >= erasePatience, nil
}

// erasePatience is how long a machine watches an erasure, so that it sees a short one end or fail.
const erasePatience = 15 * time.Minute

// eraseBoot is the event of a host's boot for its erasure, and when this process first saw that.
type eraseBoot struct {
	event int
	seen  time.Time
}

// erasures names the marked hosts that are being erased, and those whose erasure needs a person.
func (d *Driver) erasures() (running, failed []string) {
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, h := range d.own {
		switch {
		case h.marks().Mark == "" || (h.quarantined() && !h.unerased()):
		case h.Status == statusFailedReleasing && h.unerased(), h.Status == statusFailedDiskErasing, h.erasureMayBeStuck(), h.Status == statusDiskErasing && h.PowerState != "on":
			failed = append(failed, h.Hostname)
		case h.Status == statusDiskErasing:
			running = append(running, h.Hostname)
		}
	}
	slices.Sort(running)
	slices.Sort(failed)
	return running, failed
}

const failedErasureRemedy = "repair the hosts, then power on those in state Disk erasing, and release the others in MAAS with disk erasure"

func (d *Driver) failedErasures() error {
	if _, failed := d.erasures(); len(failed) > 0 {
		return fmt.Errorf("disk erasure has failed or stopped on some hosts (%s), and they may still hold a cluster's secrets: %s", driver.Enumerate(failed), failedErasureRemedy)
	}
	return nil
}

// withErasures adds the hosts to a lack of capacity that may have no machine left to tell of them.
func (d *Driver) withErasures(err error) error {
	if !driver.Is(err, driver.NoCapacity) {
		return err
	}
	running, failed := d.erasures()
	if len(running) > 0 {
		err = fmt.Errorf("%w. Some hosts are being erased (%s), and will then be free", err, driver.Enumerate(running))
	}
	if len(failed) > 0 {
		err = fmt.Errorf("%w. Disk erasure has failed or stopped on some hosts (%s), so %s", err, driver.Enumerate(failed), failedErasureRemedy)
	}
	return err
}
