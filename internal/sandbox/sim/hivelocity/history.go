package hivelocity

import (
	"maps"
	"net/netip"
	"reflect"
	"slices"
	"strings"
	"time"
)

// shown is a device as the API would show it if no read were stale.
type shown struct {
	ID, ProductID, VLANID int
	Location              string
	PrimaryIP             netip.Addr
	Tags                  []string
	Installation
	Power Power
	// Status is empty for null.
	Status           Status
	IsReload, Listed bool
}

// writer says whether Quirks.ReadLag delays a change. It does not delay what a test arranges, since
// no driver could avoid overwriting a tag that it has no way to see.
type writer int

const (
	byServer writer = iota
	byConsole
)

type version struct {
	shown
	// since is when it came about, and written the same for ReadLag: zero if that does not delay it.
	since, written time.Time
}

// history holds a device's versions, oldest first, as far back as a stale read can reach.
type history []version

func (s *Simulator) show(d *Device) shown {
	quirks := s.site.Quirks
	v := shown{
		ID: d.ID, ProductID: d.ProductID, VLANID: d.VLANID, Location: d.Location, PrimaryIP: d.PrimaryIP, Tags: slices.Clone(d.Tags),
		Installation: d.Installation, Power: d.Power, Status: d.Status, Listed: !d.Faults.Hidden,
		IsReload: d.Status == Failed && quirks.IsReloadAfterFailure,
	}
	if r := d.Reload; r != nil {
		v.IsReload = v.IsReload || (d.Status != InUse && d.Status != Failed && (r.Stage < firstPoweredStage || !quirks.IsReloadOnlyEarly))
		if quirks.ScriptShownLate {
			v.Installation = r.Former
		}
	}
	if quirks.ScriptShownWithCRLF {
		v.Script = strings.ReplaceAll(v.Script, "\n", "\r\n")
	}
	if d.PowerChange != nil && quirks.PowerSkipsPending {
		v.Power = d.PowerChange.From
	}
	if d.Faults.NullStatus {
		v.Status = ""
	}
	return v
}

// remember adds a version for each device that has changed or gone.
func (s *Simulator) remember(by writer) {
	present := map[int]shown{}
	for id, h := range s.histories {
		gone := h[len(h)-1].shown
		gone.Listed = false
		present[id] = gone
	}
	for _, d := range s.site.Devices {
		present[d.ID] = s.show(d)
	}
	now := time.Now()
	horizon := now.Add(-s.scaled(max(s.site.Quirks.ListLag, s.site.Quirks.ReadLag)))
	for id, v := range present {
		h := s.histories[id]
		if len(h) == 0 {
			s.histories[id] = history{{shown: v}}
			continue
		}
		last := h[len(h)-1]
		if reflect.DeepEqual(v, last.shown) {
			continue
		}
		next := version{shown: v, since: now, written: now}
		if by == byConsole && (v.Script != last.Script || !slices.Equal(v.Tags, last.Tags)) {
			next.written = time.Time{}
		}
		s.histories[id] = append(h[h.indexAt(horizon):], next)
	}
}

// indexAt returns that of the version at the time, or else of the oldest.
func (h history) indexAt(t time.Time) int {
	i := len(h) - 1
	for i > 0 && h[i].since.After(t) {
		i--
	}
	return i
}

// stale returns the latest version, with the tags and the script that ReadLag lets through.
func (s *Simulator) stale(h history) shown {
	v, horizon := h[len(h)-1].shown, time.Now().Add(-s.scaled(s.site.Quirks.ReadLag))
	i := len(h) - 1
	for i > 0 && h[i].written.After(horizon) {
		i--
	}
	v.Tags, v.Script = h[i].Tags, h[i].Script
	return v
}

// read returns what a GET shows of a device.
func (s *Simulator) read(d *Device) shown {
	v, stale := s.show(d), s.stale(s.histories[d.ID])
	v.Tags, v.Script = stale.Tags, stale.Script
	return v
}

// list returns what a list that is so stale shows to a user.
func (s *Simulator) list(user User, lag time.Duration) (devices []shown) {
	if user.ClientID != ClientID {
		return nil
	}
	then := time.Now().Add(-s.scaled(lag))
	for _, id := range slices.Sorted(maps.Keys(s.histories)) {
		h := s.histories[id]
		if v := s.stale(h[:h.indexAt(then)+1]); v.Listed {
			devices = append(devices, v)
		}
	}
	return devices
}
