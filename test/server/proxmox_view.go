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
	VM(id string) (VM, error)
}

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
