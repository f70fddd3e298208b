package server

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
)

// ProxmoxView is what a Proxmox target shows of its server, by reads of its own.
type ProxmoxView interface {
	// Pool is the one that the test is confined to.
	Pool() string
	// HostsWith returns the hosts on which a storage is active, in order, and whether they share it.
	HostsWith(storage string) (hosts []string, shared bool, err error)
	// Hosts returns those that are online, in order.
	Hosts() ([]string, error)
	VM(id string) (VM, error)
	Runs(host, id string) (bool, error)
	// Disks returns all that are filed under a VMID, on any storage that the token can see.
	Disks(id string) ([]Disk, error)
}

// Disk has no host if its storage is shared.
type Disk struct{ Host, ID string }

// VM is a VM or a template.
type VM struct {
	Host string
	// Config has no pending values.
	Config map[string]string
}

func (p *proxmox) Pool() string { return p.pool }

func (p *proxmox) HostsWith(storage string) (hosts []string, shared bool, err error) {
	rows, err := proxmoxRead[[]struct {
		Node, Storage, Status string
		Shared                int
	}](p, "/cluster/resources?type=storage")
	for _, row := range rows {
		if row.Storage == storage && row.Status == "available" {
			hosts, shared = append(hosts, row.Node), row.Shared == 1
		}
	}
	if len(hosts) == 0 {
		return nil, false, cmp.Or(err, fmt.Errorf("no host shows the storage %q: export PROXMOX_IMAGE_STORAGE", storage))
	}
	slices.Sort(hosts)
	return hosts, shared, nil
}

func (p *proxmox) VM(id string) (VM, error) {
	guests, err := p.guests()
	at := slices.IndexFunc(guests, func(g guest) bool { return g.is(id) })
	if at < 0 {
		return VM{}, cmp.Or(err, fmt.Errorf("there is no VM %s", id))
	}
	vm := VM{Host: guests[at].Node, Config: map[string]string{}}
	config, err := proxmoxRead[map[string]json.RawMessage](p, "/nodes/"+vm.Host+"/qemu/"+id+"/config?current=1")
	for key, value := range config {
		text := strings.TrimSpace(string(value))
		_ = json.Unmarshal(value, &text) // A number stays as it is written.
		vm.Config[key] = text
	}
	return vm, err
}

func (p *proxmox) Hosts() (hosts []string, err error) {
	rows, err := proxmoxRead[[]struct{ Node, Status string }](p, "/cluster/resources?type=node")
	for _, row := range rows {
		if row.Status == "online" {
			hosts = append(hosts, row.Node)
		}
	}
	slices.Sort(hosts)
	return hosts, err
}

func (p *proxmox) Runs(host, id string) (bool, error) {
	// Only QEMU's own status tells a guest that runs from one that a migration has left paused.
	reply, err := proxmoxRead[struct{ Status, QMPStatus string }](p, "/nodes/"+host+"/qemu/"+id+"/status/current")
	return cmp.Or(reply.QMPStatus, reply.Status) == "running", err
}

func (p *proxmox) Disks(id string) (disks []Disk, err error) {
	rows, err := proxmoxRead[[]struct {
		Node, Storage, Status, Content string
		Shared                         int
	}](p, "/cluster/resources?type=storage")
	for _, row := range rows {
		if row.Status != "available" || !strings.Contains(row.Content, "images") {
			continue
		}
		volumes, err := proxmoxRead[[]struct{ VolID string }](p, "/nodes/"+row.Node+"/storage/"+row.Storage+"/content?content=images&vmid="+id)
		if err != nil {
			return nil, err
		}
		if row.Shared == 1 {
			row.Node = ""
		}
		for _, volume := range volumes {
			if disk := (Disk{row.Node, volume.VolID}); !slices.Contains(disks, disk) {
				disks = append(disks, disk)
			}
		}
	}
	return disks, err
}
