package proxmox

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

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

	CPU        *float64 `json:"cpu,omitempty"`
	MaxCPU     *int     `json:"maxcpu,omitempty"`
	Mem        *int64   `json:"mem,omitempty"`
	MemHost    *int64   `json:"memhost,omitempty"`
	MaxMem     *int64   `json:"maxmem,omitempty"`
	Disk       *int64   `json:"disk,omitempty"`
	MaxDisk    *int64   `json:"maxdisk,omitempty"`
	Uptime     *int64   `json:"uptime,omitempty"`
	Level      *string  `json:"level,omitempty"`
	CGroupMode int      `json:"cgroup-mode,omitempty"`

	Storage    string `json:"storage,omitempty"`
	PluginType string `json:"plugintype,omitempty"`
	Content    string `json:"content,omitempty"`
	Shared     *int   `json:"shared,omitempty"`

	SDN         string `json:"sdn,omitempty"`
	Network     string `json:"network,omitempty"`
	NetworkType string `json:"network-type,omitempty"`
}

type netTraffic struct {
	NetIn  int64 `json:"netin"`
	NetOut int64 `json:"netout"`
}

type traffic struct {
	netTraffic
	DiskRead  int64 `json:"diskread"`
	DiskWrite int64 `json:"diskwrite"`
}

func (s *Simulator) resources(c call) (reply, error) {
	rows, o := []resource{}, s.observer(c.entry)
	wanted := func(kind string) bool { return cmp.Or(c.params["type"], kind) == kind }
	for _, pool := range c.site.Pools {
		if wanted("pool") && c.may("/pool/"+pool, "Pool.Audit") {
			rows = append(rows, o.poolRow(c.site, pool))
		}
	}
	usedMiB := map[string]int{}
	for _, vm := range c.site.sortedVMs() {
		sample, known := o.sample(vm)
		if known && sample.Status == "running" {
			usedMiB[sample.Host] += sample.MemoryMiB
		}
		if wanted("vm") && c.may(vmPath(vm.ID), "VM.Audit") {
			rows = append(rows, vmRow(c.rights, vm, sample, known))
		}
	}
	for _, h := range s.site.Hosts {
		if h.Name != c.entry && s.site.Host(c.entry).WithoutCorosync {
			continue
		}
		if wanted("node") {
			rows = append(rows, o.hostRow(c.rights, h, usedMiB[h.Name]))
		}
		if wanted("storage") {
			rows = append(rows, storageRows(c.rights, h, o.hasStatistics(h))...)
		}
		if wanted("sdn") && c.may("/sdn/zones/localnetwork", "SDN.Audit") {
			rows = append(rows, s.site.zoneRow(h))
		}
	}
	return ok(rows), nil
}

// poolRow sums up the pool's running VMs, and has no figures if there are none.
func (o observer) poolRow(known *Site, pool string) resource {
	row := resource{ID: "/pool/" + pool, Type: "pool", Pool: pool}
	var cpus int
	var memory, uptime int64
	for _, vm := range known.VMs {
		if vm.Pool != pool {
			continue
		}
		if sample, found := o.sample(vm); found && sample.Status == "running" {
			cpus, memory, uptime = cpus+sample.CPUs, memory+int64(sample.MemoryMiB)*mib, max(uptime, sample.Uptime)
		}
	}
	if cpus > 0 {
		row.CPU, row.MaxCPU, row.Mem, row.MaxMem, row.Uptime = new(0.03), &cpus, &memory, &memory, &uptime
	}
	return row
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

func (o observer) hostRow(r rights, h *Host, usedMiB int) resource {
	row := resource{ID: "node/" + h.Name, Type: "node", Node: h.Name, Status: "offline", HAState: o.hostHAState(h)}
	online, reported, audits := o.seesOnline(h), o.hasStatistics(h), r.may("/nodes/"+h.Name, "Sys.Audit")
	if online {
		row.Status, row.CGroupMode = "unknown", 2
	}
	if !reported {
		return row
	}
	if row.Level, row.CGroupMode = new(""), 2; audits {
		row.MaxCPU, row.MaxMem, row.MaxDisk = new(h.CPUs), new(int64(h.MemoryMiB)*mib), new(100*gib)
	}
	if online {
		row.Status = "online"
	}
	if online && audits {
		row.CPU, row.Mem, row.Disk, row.Uptime = new(0.05), new(int64(min(h.OwnMiB+usedMiB, h.MemoryMiB))*mib), new(8*gib), new(int64(86400))
	}
	return row
}

// hostHAState is empty unless the HA manager has something to do.
func (o observer) hostHAState(h *Host) string {
	active := slices.ContainsFunc(o.site.Hosts, func(h *Host) bool { return h.Maintenance })
	for _, vm := range o.site.VMs {
		active = active || vm.HA != ""
	}
	switch {
	case !active:
		return ""
	case h.Maintenance:
		return "maintenance"
	case o.seesOnline(h):
		return "online"
	}
	return "unknown"
}

func storageRows(r rights, h *Host, reported bool) []resource {
	var rows []resource
	for _, storage := range r.site.Storages {
		if storage.Disabled || !storage.isOn(h.Name) || !r.may("/storage/"+storage.Name, "Datastore.Audit") {
			continue
		}
		row := resource{
			ID: fmt.Sprintf("storage/%s/%s", h.Name, storage.Name), Type: "storage", Node: h.Name, Status: "unknown",
			Storage: storage.Name, PluginType: storage.Type, Content: strings.Join(storage.Content, ","), Shared: new(bit(storage.Shared)),
		}
		if reported && !slices.Contains(storage.Offline, h.Name) {
			row.Status, row.Disk, row.MaxDisk = "available", new(storage.usedBytes()), new(storage.SizeGiB*gib)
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
