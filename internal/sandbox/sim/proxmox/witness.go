package proxmox

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/nodeyard/nodeyard/internal/sandbox/sim"
)

var (
	markFormat  = regexp.MustCompile(`^nodeyard-[0-9a-f]{24}$`)
	nodeyardISO = regexp.MustCompile(`^[^:]+:iso/(nodeyard-[^/]*)\.iso$`)
)

// witness watches what Nodeyard does, by the simulator's own records.
type witness struct {
	calls      int
	violations []string
	downloads  []Download
}

// Calls returns the number of requests so far, from anyone.
func (s *Simulator) Calls() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.calls
}

// Violations returns what Nodeyard did that it must never do.
func (s *Simulator) Violations() []string {
	s.lock()
	defer s.mu.Unlock()
	return slices.Clone(s.violations)
}

// Inventory returns every VM but the administrator's templates, every disk that no VM refers to, every
// ISO and every file to import.
func (s *Simulator) Inventory() []sim.Instance {
	s.lock()
	defer s.mu.Unlock()
	var instances []sim.Instance
	inUse := map[*Volume]bool{}
	for _, vm := range s.site.sortedVMs() {
		for _, volume := range s.site.volumesOf(vm) {
			inUse[volume] = true
		}
		if !vm.isTemplate() {
			instances = append(instances, sim.Instance{Backend: Name, ID: strconv.Itoa(vm.ID), State: vm.status(), Mark: vm.claim().mark})
		} else if vm.ForImage {
			instances = append(instances, sim.Instance{Backend: Name, ID: strconv.Itoa(vm.ID), State: "template", Mark: vm.claim().mark})
		}
	}
	for _, volume := range slices.SortedFunc(maps.Values(s.site.Volumes), byID) {
		instance := sim.Instance{Backend: Name, ID: volume.Host + "/" + volume.ID, State: "volume"}
		if volume.isISO() {
			instance.State = "ISO"
		} else if volume.Image != nil {
			instance.State = "import"
		} else if inUse[volume] {
			continue
		}
		instances = append(instances, instance)
	}
	return instances
}

// claim is what a description says of a VM's owner. It is empty unless it names that very VM.
type claim struct{ mark, holder string }

func parseClaim(description string, vmid int) claim {
	var c claim
	var named string
	for line := range strings.Lines(description) {
		switch key, value, _ := strings.Cut(normalDescription(line), ": "); key {
		case "nodeyard-mark":
			c.mark = value
		case "nodeyard-holder":
			c.holder = value
		case "nodeyard-vmid":
			named = value
		}
	}
	if named != strconv.Itoa(vmid) || !markFormat.MatchString(c.mark) {
		return claim{}
	}
	return c
}

func (vm *VM) claim() claim { return parseClaim(vm.Config["description"], vm.ID) }

// standing is what decides whether Nodeyard may touch a VM.
type standing struct {
	claim
	// template is true for any but those of Nodeyard's images.
	template bool
}

func (vm *VM) standing() standing {
	return standing{claim: vm.claim(), template: vm.isTemplate() && !vm.ForImage}
}

// isoMark returns the mark in the name of one of Nodeyard's ISOs, or "".
func isoMark(volume *Volume) string {
	if match := nodeyardISO.FindStringSubmatch(volume.ID); match != nil {
		return match[1]
	}
	return ""
}

func (w *witness) violate(format string, args ...any) {
	w.violations = append(w.violations, "Nodeyard "+fmt.Sprintf(format, args...))
}

// judgeWrite comes just before a task changes a VM.
func (s *Simulator) judgeWrite(t *Task, vm *VM) {
	s.judgeStanding(t, vm.standing())
	if t.Judged && t.Type == TaskStart && vm.ForImage {
		s.violate("started VM %d, which holds an image", vm.ID)
	}
}

func (s *Simulator) judgeStanding(t *Task, was standing) {
	switch {
	case !t.Judged:
	case was.template:
		s.violate("ran %s on the template %d", t.Type, t.VMID)
	case was.mark == "":
		s.violate("ran %s on VM %d, which has no mark", t.Type, t.VMID)
	}
}

// judgeUpdate comes after a change to a configuration.
func (s *Simulator) judgeUpdate(t *Task, vm *VM, was standing, u update) {
	now := vm.claim()
	adopts := !was.template && now.mark != "" && len(u.set) == 1 && len(u.delete)+len(u.revert) == 0
	if !adopts {
		s.judgeStanding(t, was)
	} else if t.Judged && was.mark == "" && len(vm.Guest.Boot.UserData) == 0 {
		s.violate("adopted VM %d, which has never run bootstrap data and so is no cluster's Node", vm.ID)
	}
	if t.Judged && was.mark != "" && now.mark != "" && now.mark != was.mark {
		s.violate("replaced the mark on VM %d", vm.ID)
	}
	if t.Judged && u.set["onboot"] == "1" && vm.Guest.Boot.ID == "" && !vm.Running {
		s.violate("had VM %d start at boot before it had ever run", vm.ID)
	}
	if now != was.claim || (vm.ForImage && len(u.set.keys(isDrive)) > 0) {
		s.judgeTwins(t, vm)
	}
}

// judgeTwins comes after a VM got a mark.
func (s *Simulator) judgeTwins(t *Task, vm *VM) {
	own := vm.claim()
	if !t.Judged || own.mark == "" {
		return
	}
	for _, other := range s.site.VMs {
		// Searching is much cheaper than parsing, which counts with a thousand VMs.
		if text := other.Config["description"]; other == vm || (!strings.Contains(text, own.mark) && !strings.Contains(text, own.holder)) {
			continue
		}
		switch theirs := other.claim(); {
		case theirs.mark != own.mark && (own.holder == "" || theirs.holder != own.holder):
		case !vm.ForImage && !other.ForImage:
			s.violate("holds both VM %d and VM %d for one machine", other.ID, vm.ID)
		case vm.ForImage && other.ForImage && vm.Host == other.Host && vm.diskStorage() != "" && vm.diskStorage() == other.diskStorage():
			s.violate("holds both VM %d and VM %d for one image in one place", other.ID, vm.ID)
		}
	}
}

// diskStorage returns the storage of a VM's first disk, or "".
func (vm *VM) diskStorage() string {
	for _, key := range vm.Config.keys(isDrive) {
		if d := parseDrive(vm.Config[key]); !d.isCDROM() {
			return d.storage()
		}
	}
	return ""
}

func (s *Simulator) judgeAttaching(t *Task, vm *VM, volume *Volume) {
	if mark := isoMark(volume); t.Judged && mark != "" && mark != vm.claim().mark {
		s.violate("attached %s, which is another machine's ISO, to VM %d", volume.ID, vm.ID)
	}
}

func (s *Simulator) judgeDeleting(t *Task, volume *Volume) {
	if !t.Judged {
		return
	}
	if volume.Image != nil {
		if volume.Foreign {
			s.violate("deleted %s, which it did not download", volume.ID)
		}
		return
	}
	// The cloud-init drive of a marked VM came with its clone, so it is Nodeyard's to clean up.
	owner := s.site.VMs[volume.Owner]
	ownDrive := volume.drive().isCloudInit() && owner != nil && !owner.isTemplate() && owner.claim().mark != ""
	// So is the disk of an import that was cut short.
	ownImport := owner != nil && owner.ForImage && !volume.Foreign
	if isoMark(volume) == "" && !ownDrive && !ownImport {
		s.violate("deleted %s, which is not one of its ISOs", volume.ID)
		return
	}
	for _, vm := range s.site.VMs {
		if (vm.Config.mentions(volume.ID) || vm.Pending.mentions(volume.ID)) && slices.Contains(s.site.volumesOf(vm), volume) {
			s.violate("deleted %s while VM %d had it attached", volume.ID, vm.ID)
		}
	}
}

func (c Config) mentions(volumeID string) bool {
	for _, value := range c {
		if strings.HasPrefix(value, volumeID) {
			return true
		}
	}
	return false
}

// judgeAddresses comes after a guest booted, whoever started it.
func (s *Simulator) judgeAddresses(vm *VM) {
	for _, other := range s.site.VMs {
		for _, address := range other.Guest.Boot.Addresses {
			if other != vm && slices.Contains(vm.Guest.Boot.Addresses, address) && vm.claim().mark+other.claim().mark != "" {
				s.violate("has a guest whose address %s is in use twice, by VM %d and VM %d", address, other.ID, vm.ID)
			}
		}
	}
}
