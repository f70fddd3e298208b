package proxmox

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"time"
)

// Sample is what a host reported of one VM.
type Sample struct {
	Host, Name, Status string
	Template           bool `json:",omitempty"`
	CPUs, MemoryMiB    int
	DiskBytes, Uptime  int64
	At                 time.Time
}

func (vm *VM) sample(at time.Time) Sample {
	sample := Sample{
		Host: vm.Host, Name: cmp.Or(vm.Config["name"], "VM "+strconv.Itoa(vm.ID)), Status: vm.status(), Template: vm.isTemplate(),
		CPUs: vm.Config.cpus(), MemoryMiB: vm.Config.memoryMiB(), DiskBytes: vm.Config.bootDiskBytes(), At: at,
	}
	if vm.Running && !vm.Started.IsZero() {
		sample.Uptime = max(0, int64(at.Sub(vm.Started).Seconds()))
	}
	return sample
}

// push makes up for the latest report that the hosts were due to send. It comes before every
// change, so the site is still as it was then, and an idle site needs no timer.
func (s *Simulator) push() {
	site, interval, now := s.site, s.scaled(s.site.Delays.Push), time.Now()
	switch {
	case interval <= 0:
		return
	case site.Pushed.IsZero() || site.Pushed.After(now):
		site.Pushed = now
	case now.Sub(site.Pushed) < interval:
		return
	default:
		site.Pushed = site.Pushed.Add(now.Sub(site.Pushed).Truncate(interval))
	}
	maps.DeleteFunc(site.Samples, func(_ int, sample Sample) bool { return site.Pushed.Sub(sample.At) >= s.scaled(site.Delays.Expiry) })
	for _, vm := range site.VMs {
		if site.reports(vm.Host) {
			site.Samples[vm.ID] = vm.sample(site.Pushed)
		}
	}
}

// reported returns the sample under a VM's ID, which may be that of an earlier VM.
func (s *Simulator) reported(vm *VM) (Sample, bool) {
	if s.scaled(s.site.Delays.Push) <= 0 {
		return vm.sample(time.Now()), s.site.reports(vm.Host)
	}
	if h := s.site.Host(vm.Host); h != nil && h.StatsStalled {
		return Sample{}, false
	}
	sample, found := s.site.Samples[vm.ID]
	return sample, found
}

// reports is true for a host whose statistics reach the cluster.
func (s *Site) reports(host string) bool {
	h := s.Host(host)
	return h != nil && h.isMember() && !h.StatsStalled
}

// observer is what one host has heard from all of them.
type observer struct {
	*Simulator
	host string
	// frozen is nil unless the host is isolated.
	frozen *Isolation
}

func (s *Simulator) observer(host string) observer {
	return observer{Simulator: s, host: host, frozen: s.site.isolation(host)}
}

// seesOnline is corosync's word, which an isolated host keeps for good.
func (o observer) seesOnline(h *Host) bool {
	if o.frozen != nil {
		return h.Name == o.host || slices.Contains(o.frozen.Members, h.Name)
	}
	return h.isMember()
}

// hasStatistics reports whether a host's last report is there. That of a host which is cut off from
// the observer is shown until it expires.
func (o observer) hasStatistics(h *Host) bool {
	switch cut := cmp.Or(o.frozen, h.Isolation); {
	case h.StatsStalled:
		return false
	case h.Name == o.host:
		return true
	case cut == nil:
		return !h.Down
	default:
		return slices.Contains(cut.Members, h.Name) && time.Since(cut.Since) < o.scaled(o.site.Delays.Expiry)
	}
}

func (o observer) sample(vm *VM) (Sample, bool) {
	h := o.site.Host(vm.Host)
	switch {
	case o.frozen == nil:
		return o.reported(vm)
	case h == nil || !o.hasStatistics(h):
		return Sample{}, false
	case vm.Host == o.host:
		return o.site.knownVM(o.host, vm.ID).sample(time.Now()), true
	}
	sample, found := o.frozen.Samples[vm.ID]
	return sample, found
}
