package proxmox

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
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
		if site.isUp(vm.Host) {
			site.Samples[vm.ID] = vm.sample(site.Pushed)
		}
	}
}

// reported returns the sample under a VM's ID, which may be that of an earlier VM.
func (s *Simulator) reported(vm *VM) (Sample, bool) {
	if s.scaled(s.site.Delays.Push) <= 0 {
		return vm.sample(time.Now()), s.site.isUp(vm.Host)
	}
	sample, found := s.site.Samples[vm.ID]
	return sample, found
}

// resource is a row of any type. A nil figure is left out, and a zero is sent.
type resource struct {
	ID     string `json:"id"`
	Type   string `json:"type"`
	Node   string `json:"node,omitempty"`
	Status string `json:"status,omitempty"`

	VMID     int    `json:"vmid,omitempty"`
	Name     string `json:"name,omitempty"`
	Pool     string `json:"pool,omitempty"`
	Tags     string `json:"tags,omitempty"`
	Lock     string `json:"lock,omitempty"`
	HAState  string `json:"hastate,omitempty"`
	Template *int   `json:"template,omitempty"`
	*traffic

	CPU     *float64 `json:"cpu,omitempty"`
	MaxCPU  *int     `json:"maxcpu,omitempty"`
	Mem     *int64   `json:"mem,omitempty"`
	MemHost *int64   `json:"memhost,omitempty"`
	MaxMem  *int64   `json:"maxmem,omitempty"`
	Disk    *int64   `json:"disk,omitempty"`
	MaxDisk *int64   `json:"maxdisk,omitempty"`
	Uptime  *int64   `json:"uptime,omitempty"`
	Level   *string  `json:"level,omitempty"`

	Storage    string `json:"storage,omitempty"`
	PluginType string `json:"plugintype,omitempty"`
	Content    string `json:"content,omitempty"`
	Shared     *int   `json:"shared,omitempty"`

	SDN         string `json:"sdn,omitempty"`
	Network     string `json:"network,omitempty"`
	NetworkType string `json:"network-type,omitempty"`
}

type traffic struct {
	NetIn     int64 `json:"netin"`
	NetOut    int64 `json:"netout"`
	DiskRead  int64 `json:"diskread"`
	DiskWrite int64 `json:"diskwrite"`
}

func (s *Simulator) resources(c call) (reply, error) {
	rows := []resource{}
	wanted := func(kind string) bool { return cmp.Or(c.params["type"], kind) == kind }
	for _, pool := range s.site.Pools {
		if wanted("pool") && c.may("/pool/"+pool, "Pool.Audit") {
			rows = append(rows, resource{ID: "/pool/" + pool, Type: "pool", Pool: pool})
		}
	}
	usedMiB := map[string]int{}
	for _, vm := range s.site.sortedVMs() {
		sample, known := s.reported(vm)
		if known && sample.Status == "running" {
			usedMiB[sample.Host] += sample.MemoryMiB
		}
		if wanted("vm") && c.may(vmPath(vm.ID), "VM.Audit") {
			rows = append(rows, vmRow(c.rights, vm, sample, known))
		}
	}
	for _, h := range s.site.Hosts {
		if wanted("node") {
			rows = append(rows, hostRow(c.rights, h, usedMiB[h.Name]))
		}
		if wanted("storage") {
			rows = append(rows, storageRows(c.rights, h)...)
		}
		if wanted("sdn") && c.may("/sdn/zones/localnetwork", "SDN.Audit") {
			rows = append(rows, s.site.zoneRow(h))
		}
	}
	return ok(rows), nil
}

func vmRow(r rights, vm *VM, sample Sample, known bool) resource {
	row := resource{Type: "qemu", Node: vm.Host, Status: "unknown", VMID: vm.ID, Tags: vm.Config["tags"], Lock: vm.Config["lock"], HAState: vm.HA}
	if vm.Container {
		row.Type = "lxc"
	}
	row.ID = row.Type + "/" + strconv.Itoa(vm.ID)
	if vm.Pool != "" && r.may("/pool/"+vm.Pool, "Pool.Audit") {
		row.Pool = vm.Pool
	}
	if !known {
		return row
	}
	row.Name, row.Status, row.Template, row.traffic = sample.Name, sample.Status, new(bit(sample.Template)), &traffic{}
	row.MaxCPU, row.MaxMem, row.MaxDisk = new(sample.CPUs), new(int64(sample.MemoryMiB)*mib), new(sample.DiskBytes)
	running := bit(sample.Status == "running")
	row.CPU, row.Mem, row.Disk, row.Uptime = new(0.03*float64(running)), new(*row.MaxMem*int64(running)), new(int64(0)), new(sample.Uptime)
	if r.site.Version >= 9 {
		row.MemHost = row.Mem
	}
	return row
}

func hostRow(r rights, h *Host, usedMiB int) resource {
	row := resource{ID: "node/" + h.Name, Type: "node", Node: h.Name, Status: "offline"}
	if h.Down {
		return row
	}
	row.Status, row.Level = "online", new("")
	if r.may("/nodes/"+h.Name, "Sys.Audit") {
		row.MaxCPU, row.MaxMem, row.MaxDisk = new(h.CPUs), new(int64(h.MemoryMiB)*mib), new(100*gib)
		row.CPU, row.Mem, row.Disk, row.Uptime = new(0.05), new(int64(min(h.OwnMiB+usedMiB, h.MemoryMiB))*mib), new(8*gib), new(int64(86400))
	}
	return row
}

func storageRows(r rights, h *Host) []resource {
	var rows []resource
	for _, storage := range r.site.Storages {
		if storage.Disabled || !storage.isOn(h.Name) || !r.may("/storage/"+storage.Name, "Datastore.Audit") {
			continue
		}
		row := resource{
			ID: fmt.Sprintf("storage/%s/%s", h.Name, storage.Name), Type: "storage", Node: h.Name, Status: "unknown",
			Storage: storage.Name, PluginType: storage.Type, Content: strings.Join(storage.Content, ","), Shared: new(bit(storage.Shared)),
		}
		if !h.Down && !slices.Contains(storage.Offline, h.Name) {
			row.Status, row.Disk, row.MaxDisk = "available", new(storage.UsedGiB*gib), new(storage.SizeGiB*gib)
		}
		rows = append(rows, row)
	}
	return rows
}

func (s *Site) zoneRow(h *Host) resource {
	if s.Version < 9 {
		return resource{ID: "sdn/" + h.Name + "/localnetwork", Type: "sdn", Node: h.Name, Status: "ok", SDN: "localnetwork"}
	}
	return resource{ID: "network/" + h.Name + "/zone/localnetwork", Type: "network", Node: h.Name, Status: "ok", Network: "localnetwork", NetworkType: "zone"}
}

// nextID reserves nothing, and answers with a string although the schema says integer.
func (s *Simulator) nextID(c call) (reply, error) {
	vmid := c.params.number("vmid", 100)
	for s.site.VMs[vmid] != nil {
		if c.params.has("vmid") {
			return reply{}, invalid("vmid", "VM %d already exists", vmid)
		}
		vmid++
	}
	return ok(strconv.Itoa(vmid)), nil
}

func (s *Simulator) version(call) (reply, error) {
	type view struct {
		Version string `json:"version"`
		Release string `json:"release"`
		RepoID  string `json:"repoid"`
	}
	if s.site.Version < 9 {
		return ok(view{Version: "8.4.1", Release: "8.4", RepoID: "0000000000008401"}), nil
	}
	return ok(view{Version: "9.1.1", Release: "9.1", RepoID: "0000000000009101"}), nil
}
