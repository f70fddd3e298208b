// Package guest is what runs on a simulated machine. A guest reads only what a real one would be
// given, and acts on the kubeadm or Talos configuration in it. It never runs a command from that data.
package guest

import (
	"context"
	"errors"
	"log"
	"os"
	"path/filepath"
	"sync"

	"github.com/nodeyard/nodeyard/internal/sandbox/network"
	"github.com/nodeyard/nodeyard/internal/sandbox/process"
	"github.com/nodeyard/nodeyard/internal/sandbox/programs"
	"github.com/nodeyard/nodeyard/internal/sandbox/qemu"
	"github.com/nodeyard/nodeyard/internal/sandbox/sim"
)

// Fleet runs the guests of one simulator. It implements sim.Hardware.
type Fleet struct {
	Programs programs.Set
	Network  *network.Network
	Ports    *process.Ports
	// GatewaySocket leads API servers into Network.
	GatewaySocket string
	// DiskDir and LogDir get a folder for each machine.
	DiskDir, LogDir string
	// Emulator boots real systems. It may be nil.
	Emulator *qemu.Emulator
	// Pods may be nil.
	Pods PodRuntime

	mu       sync.Mutex
	machines map[string]*machine
	closed   bool
	// talos has the running Talos systems, by their machines' IDs.
	talos map[string]*talosAPI
}

var _ sim.Hardware = &Fleet{}

// machine is the latest thing that a piece of hardware was told to do.
type machine struct {
	on   bool
	stop context.CancelFunc
	done chan struct{}
}

// PowerOn implements sim.Hardware.
func (f *Fleet) PowerOn(boot sim.Boot) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if present := f.machines[boot.ID]; present == nil || !present.on {
		f.replace(boot.ID, true, func(ctx context.Context) { f.run(ctx, boot) })
	}
}

// PowerOff implements sim.Hardware.
func (f *Fleet) PowerOff(id string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.replace(id, false, func(context.Context) {})
}

// Wipe implements sim.Hardware.
func (f *Fleet) Wipe(id string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.replace(id, false, func(context.Context) {
		if err := os.RemoveAll(filepath.Join(f.DiskDir, id)); err != nil {
			log.Printf("wiping guest %s: %v", id, err)
		}
	})
}

// Hang stops everything on a machine and leaves its power on, so that only a power cycle helps.
// It reports false if the machine is not running.
func (f *Fleet) Hang(id string) bool { return f.hang(id, func(context.Context) {}) }

// wreckedFile, on a guest's disk, keeps it from booting.
const wreckedFile = "wrecked"

// Wreck is Hang, and has the machine hang at every boot until it is wiped.
func (f *Fleet) Wreck(id string) bool {
	return f.hang(id, func(context.Context) {
		if err := os.WriteFile(filepath.Join(f.DiskDir, id, wreckedFile), nil, 0o600); err != nil {
			log.Printf("wrecking guest %s: %v", id, err)
		}
	})
}

func (f *Fleet) hang(id string, then func(context.Context)) bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	if present := f.machines[id]; present == nil || !present.on {
		return false
	}
	f.replace(id, true, then)
	return true
}

// Close stops all guests and waits for that. Their disks stay.
func (f *Fleet) Close() {
	f.mu.Lock()
	f.closed = true
	f.mu.Unlock()
	for _, m := range f.machines {
		m.stop()
	}
	for _, m := range f.machines {
		<-m.done
	}
}

// replace ends what a machine is doing, and then has it do next, without waiting for either.
func (f *Fleet) replace(id string, on bool, next func(context.Context)) {
	if f.closed {
		return
	}
	if f.machines == nil {
		f.machines = map[string]*machine{}
	}
	ctx, stop := context.WithCancel(context.Background())
	previous, current := f.machines[id], &machine{on: on, stop: stop, done: make(chan struct{})}
	f.machines[id] = current
	go func() {
		defer close(current.done)
		if previous != nil {
			previous.stop()
			<-previous.done
		}
		next(ctx)
	}()
}

func (f *Fleet) run(ctx context.Context, boot sim.Boot) {
	g := &guest{fleet: f, boot: boot, dir: filepath.Join(f.DiskDir, boot.ID), logDir: filepath.Join(f.LogDir, boot.ID)}
	console, err := g.openConsole()
	if err != nil {
		log.Printf("starting guest %s: %v", boot.ID, err)
		return
	}
	defer console.Close()
	defer g.shutDown()
	g.console.Printf("%s is booting", boot.Hostname)
	start := g.start
	if boot.VM != nil {
		start = g.emulate
	}
	if err := start(ctx); err != nil && ctx.Err() == nil {
		// As on a real machine, whatever was started before the failure runs on.
		g.console.Printf("FAILED: %v", err)
	}
	<-ctx.Done()
	g.console.Print("halted")
}

func (g *guest) emulate(ctx context.Context) error {
	if g.fleet.Emulator == nil {
		return errors.New("this is a real guest: reopen the sandbox with --guest-image")
	}
	return g.fleet.Emulator.Run(ctx, qemu.Guest{Boot: g.boot, Network: g.fleet.Network, Ports: g.fleet.Ports, DiskDir: g.dir, LogDir: g.logDir})
}
