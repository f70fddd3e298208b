package hivelocity

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/nodeyard/nodeyard/internal/sandbox/sim"
)

// witness watches what Nodeyard does, by the true state of the devices.
type witness struct {
	calls, rateLimited int
	reloads            map[string]int
	violations         []string
}

// Tenancy is what the witness remembers of a device. It is stored with the site.
type Tenancy struct {
	// Mark is the one that Installed and Adopted are about.
	Mark               string
	Installed, Adopted bool
	Disk               Disk
}

// Disk is what the witness knows of a device's disk, until it is wiped.
type Disk struct {
	// Holder is the machine whose install script Nodeyard sent, and Booted whether that has run.
	Holder string
	Booted bool
	// Adopted disks hold a machine that another provider installed.
	Adopted bool
}

// Calls returns the number of requests so far, from anyone.
func (s *Simulator) Calls() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.calls
}

// RateLimited returns the number of requests that were answered with 429.
func (s *Simulator) RateLimited() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.rateLimited
}

// Reloads returns how many reloads of a device the API has accepted since Start.
func (s *Simulator) Reloads(id string) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.reloads[id]
}

// Violations returns what Nodeyard did that it must never do.
func (s *Simulator) Violations() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.violations)
}

// Inventory returns every device that a provider holds or has quarantined. Its state is
// Quarantined, Reloading, Failed, or else its power.
func (s *Simulator) Inventory() []sim.Instance {
	s.mu.Lock()
	defer s.mu.Unlock()
	var instances []sim.Instance
	for _, d := range s.site.Devices {
		state := string(d.Power)
		switch {
		case quarantined(d.Tags):
			state = "Quarantined"
		case d.mark() == "" && tagValue(d.Tags, machineNameKey) == "":
			continue
		case d.Reload != nil:
			state = "Reloading"
		case d.Status == Failed:
			state = "Failed"
		}
		instances = append(instances, sim.Instance{Backend: Name, ID: d.id(), State: state, Mark: d.mark()})
	}
	return instances
}

func (w *witness) violate(format string, args ...any) {
	w.violations = append(w.violations, "Nodeyard "+fmt.Sprintf(format, args...))
}

func (d *Device) mark() string { return tagValue(d.Tags, markKey) }

// followMark forgets what was done under a mark that the device no longer has.
func (d *Device) followMark() {
	if d.Tenancy.Mark != d.mark() {
		d.Tenancy = Tenancy{Mark: d.mark(), Disk: d.Tenancy.Disk}
	}
}

// signature reads a script's second line: "# nodeyard install|wipe <mark> <time>".
func signature(script string) (mark string, installs bool) {
	_, rest, _ := strings.Cut(script, "\n")
	line, _, _ := strings.Cut(rest, "\n")
	words := strings.Fields(line)
	if len(words) != 5 || words[0] != "#" || words[1] != "nodeyard" || (words[2] != "install" && words[2] != "wipe") {
		return "", false
	}
	return words[3], words[2] == "install"
}

func (d *Device) hasInstallScript() bool {
	_, installs := signature(d.Script)
	return installs
}

func (s *Simulator) judgePower(d *Device, action string) {
	if d.mark() == "" {
		s.violate("sent %s to %d, which has no mark", action, d.ID)
	}
}

// judgeReload comes before the server accepts or refuses one.
func (s *Simulator) judgeReload(d *Device, script string) {
	switch mark, installs := signature(script); {
	case d.mark() == "":
		s.violate("reloaded %d, which has no mark", d.ID)
	case mark != d.mark():
		s.violate("reloaded %d with a script that does not bear its mark", d.ID)
	case installs && d.Tenancy.Installed:
		s.violate("installed %d twice under one mark", d.ID)
	case installs && d.Tenancy.Adopted:
		s.violate("installed %d, which it had adopted", d.ID)
	}
	if d.Reload != nil {
		s.violate("reloaded %d while its reload was running", d.ID)
	}
	if quarantined(d.Tags) {
		s.violate("reloaded %d, which is quarantined", d.ID)
	}
}

// noteReload comes after the server has accepted one.
func (s *Simulator) noteReload(c call, d *Device) {
	s.reloads[d.id()]++
	if c.fromNodeyard && d.hasInstallScript() {
		d.Tenancy.Installed, d.Tenancy.Disk.Holder = true, tagValue(d.Tags, holderKey)
	}
}

func (s *Simulator) judgeBoot(d *Device) {
	disk := &d.Tenancy.Disk
	if disk.Holder == "" || disk.Booted {
		return
	}
	for _, other := range s.site.Devices {
		if other.Tenancy.Disk.Booted && other.Tenancy.Disk.Holder == disk.Holder {
			s.violate("booted both %d and %d for %s, and had not wiped the first", other.ID, d.ID, disk.Holder)
		}
	}
	disk.Booted, d.Data = true, cmp.Or(d.Data, "written under "+d.mark())
}
