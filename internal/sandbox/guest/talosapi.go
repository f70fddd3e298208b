package guest

import (
	"fmt"
	"net/netip"
	"path/filepath"
	"slices"
	"sync"
)

// talosAPI stands for apid, of which a cluster needs one call in order to start.
type talosAPI struct {
	guest *guest

	// mu keeps a machine from both founding etcd and joining it.
	mu     sync.Mutex
	halted bool
}

// serveTalosAPI lets BootstrapTalos reach the guest until it halts.
func (g *guest) serveTalosAPI() *talosAPI {
	api, fleet := &talosAPI{guest: g}, g.fleet
	fleet.mu.Lock()
	defer fleet.mu.Unlock()
	if fleet.talos == nil {
		fleet.talos = map[string]*talosAPI{}
	}
	fleet.talos[g.boot.ID] = api
	g.onShutDown(func() {
		fleet.mu.Lock()
		delete(fleet.talos, g.boot.ID)
		fleet.mu.Unlock()
		api.mu.Lock()
		api.halted = true
		api.mu.Unlock()
	})
	return api
}

// TalosAt returns the ID of the running Talos machine that has an address.
func (f *Fleet) TalosAt(address netip.Addr) (id string, found bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for id, api := range f.talos {
		if slices.Contains(api.guest.boot.Addresses, address) {
			return id, true
		}
	}
	return "", false
}

// BootstrapTalos has a control-plane machine found etcd. As in Talos, the machine does not ask
// whether another has done so, and a second founder starts a second cluster.
func (f *Fleet) BootstrapTalos(id string) error {
	f.mu.Lock()
	api := f.talos[id]
	f.mu.Unlock()
	if api != nil {
		api.mu.Lock()
		defer api.mu.Unlock()
	}
	if api == nil || api.halted {
		return fmt.Errorf("%s is not running Talos: wait for it to boot, or read %s", id, filepath.Join(f.LogDir, id, "console.log"))
	}
	g := api.guest
	switch {
	case !g.node.controlPlane:
		return fmt.Errorf("%s is a worker: choose a control-plane machine", g.node.name)
	case g.hasEtcd():
		return fmt.Errorf("%s is already a member of etcd, so its cluster needs no bootstrap", g.node.name)
	}
	g.disk.Bootstrapped = true
	if err := g.save(); err != nil {
		g.disk.Bootstrapped = false
		return err
	}
	g.console.Print("told to bootstrap: founding etcd")
	return nil
}
