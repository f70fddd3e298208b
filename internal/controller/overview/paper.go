package overview

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/nodeyard/nodeyard/internal/driver"
)

// room is where one kind of machine can go.
type room struct {
	targets []*target
	choose  func([]driver.Option) int
	ids     *store
	// err says why it can go nowhere or, unless it is of the classes Misconfigured and NoCapacity, why that is not known.
	err error
}

// target is a host that suits a kind of machine.
type target struct {
	driver.Fit
	index int
	place *place
	// seen is the host as the group's own credentials show it.
	seen      *driver.Host
	dependsOn *place
	stores    []*store
}

func (r *room) within(domain string) *room {
	narrow := *r
	narrow.targets = slices.DeleteFunc(slices.Clone(r.targets), func(t *target) bool { return t.FailureDomain != domain })
	return &narrow
}

// locate drops the hosts that have appeared since the site was listed.
func (r *room) locate(v *view) {
	r.targets = slices.DeleteFunc(r.targets, func(t *target) bool {
		t.place, t.seen, t.dependsOn = v.site.byID[t.Host], v.hosts[t.Host], v.site.byID[t.DependsOn]
		return t.seen == nil
	})
}

// holding is what a machine has of its host, and beside it.
type holding struct {
	memoryMiB, cpus int64
	devices         []string
	disks           map[string]int64
	stores          []*store
}

// onPaper is how a host differs from what the back end shows.
type onPaper struct {
	lost bool
	// guests counts the machines that have come, less those that have gone.
	guests            int
	moreMiB, moreCPUs int64
	moreDevices       map[string]int64
}

// volume is a storage. A shared one has no host.
type volume struct{ host, name string }

// seat is a machine on paper.
type seat struct {
	group *group
	// place is nil if the machine has no host that is known.
	place  *place
	domain string
	holding
}

// paper is a list of changes that can be taken back.
type paper struct{ undo []func() }

// try runs a trial, and takes back all that it did.
func (p *paper) try(trial func()) {
	start := len(p.undo)
	trial()
	for _, undo := range slices.Backward(p.undo[start:]) {
		undo()
	}
	p.undo = p.undo[:start]
}

func (p *paper) lose(host *place) {
	host.lost, p.undo = true, append(p.undo, func() { host.lost = false })
}

func (p *paper) add(s seat) {
	s.count(1)
	p.undo = append(p.undo, func() { s.count(-1) })
}

func (p *paper) release(s seat) {
	s.count(-1)
	p.undo = append(p.undo, func() { s.count(1) })
}

func (s seat) count(sign int64) {
	for _, from := range s.stores {
		from.taken += sign
	}
	host := s.place
	if host == nil {
		return
	}
	s.group.siblings[host] += int(sign)
	host.guests, host.moreMiB, host.moreCPUs = host.guests+int(sign), host.moreMiB+sign*s.memoryMiB, host.moreCPUs+sign*s.cpus
	if host.moreDevices == nil && len(s.devices) > 0 {
		host.moreDevices = map[string]int64{}
	}
	for _, device := range s.devices {
		host.moreDevices[device] += sign
	}
	for storage, bytes := range s.disks {
		host.site.written[host.volume(storage)] += sign * bytes
	}
}

func (p *place) closed() bool { return p.lost || p.maintenance != nil }

func (p *place) volume(storage string) volume {
	if slices.ContainsFunc(p.Storages, func(s driver.Storage) bool { return s.Name == storage && s.Shared }) {
		return volume{name: storage}
	}
	return volume{p.ID, storage}
}

// lack is why a host cannot take a machine. The later ones say more.
type lack int

const (
	lacksNothing lack = iota
	isClosed
	isTaken
	lacksTemplate
	lacksMemory
	lacksDisk
	lacksDevice
	// mayLackDevice is for devices that could not be counted.
	mayLackDevice
)

func (t *target) lack() lack {
	switch host := t.place; {
	case host.closed():
		return isClosed
	case !host.Hypervisor:
		// One that is given back is free, unless the back end has set it aside.
		if free := t.seen.Free && !host.claimed; (free && host.guests == 0) || (host.guests < 0 && host.Unavailable == "") {
			return lacksNothing
		}
		return isTaken
	case t.dependsOn != nil && t.dependsOn.lost:
		return lacksTemplate
	case t.MemoryLimitMiB > 0 && t.seen.MemoryMiB.Used+host.moreMiB+t.MemoryMiB > t.MemoryLimitMiB:
		return lacksMemory
	}
	for _, storage := range t.seen.Storages {
		if need := t.Disks[storage.Name]; need > 0 && storage.Bytes.Known() && storage.Bytes.Used+t.place.site.written[t.place.volume(storage.Name)]+need > storage.Bytes.Total {
			return lacksDisk
		}
	}
	return t.lackOfDevices()
}

func (t *target) lackOfDevices() lack {
	for i, name := range t.Devices {
		at := slices.IndexFunc(t.seen.Devices, func(d driver.Device) bool { return d.Name == name })
		mapping, _, _ := strings.Cut(name, "/")
		if slices.Contains(t.seen.Devices, driver.Device{Name: mapping}) {
			return mayLackDevice
		}
		// The names are sorted, so this is the machine's nth of the kind.
		nth := int64(i - slices.Index(t.Devices, name) + 1)
		if at < 0 || t.seen.Devices[at].Count.Used+t.place.moreDevices[name]+nth > t.seen.Devices[at].Count.Total {
			return lacksDevice
		}
	}
	return lacksNothing
}

// find returns the target that a pick would choose. Its error is of the classes that room.err has.
func (r *room) find(g *group) (*target, error) {
	if r.err != nil {
		return nil, r.err
	}
	var fitting []*target
	var options []driver.Option
	var worst lack
	var lacking *target
	for _, t := range r.targets {
		if l := t.lack(); l != lacksNothing {
			if l > worst {
				worst, lacking = l, t
			}
			continue
		}
		if fitting = append(fitting, t); r.choose == nil {
			break
		}
		options = append(options, driver.Option{
			Fit: t.index, MemoryMiB: t.seen.MemoryMiB.Used + t.place.moreMiB, CPUs: t.seen.CPUs.Used + t.place.moreCPUs, Siblings: g.siblings[t.place],
		})
	}
	if len(fitting) == 0 {
		return nil, worst.explain(lacking)
	}
	chosen := fitting[0]
	if r.choose != nil {
		chosen = fitting[r.choose(options)]
	}
	for _, from := range chosen.stores {
		if from.known && from.taken >= from.free {
			return nil, noRoom("nothing is free in " + from.name)
		}
	}
	return chosen, nil
}

func noRoom(cause string) error {
	return &driver.Error{Class: driver.NoCapacity, Err: errors.New(cause)}
}

// explain is given a nil target if no host suits at all.
func (l lack) explain(t *target) error {
	const mebibytesPerGibibyte = 1024
	switch l {
	case isClosed:
		if t.place.Hypervisor {
			return noRoom("no other host may take it")
		}
		return isTaken.explain(t)
	case lacksTemplate:
		return noRoom("its VM template is only on " + t.DependsOn + ", so put a copy on another host or use a ProxmoxImage")
	case lacksMemory:
		return noRoom(fmt.Sprintf("no host has %.4g GiB of memory left", float64(t.MemoryMiB)/mebibytesPerGibibyte))
	case lacksDisk:
		return noRoom("its disks do not fit on " + strings.Join(slices.Sorted(maps.Keys(t.Disks)), " and "))
	case lacksDevice:
		return noRoom("no host has a free " + strings.Join(slices.Compact(slices.Clone(t.Devices)), " and "))
	case mayLackDevice:
		return fmt.Errorf("the devices of %s cannot be counted", t.Host)
	default:
		return noRoom("no free host fits")
	}
}
