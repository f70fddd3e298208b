package sandbox

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"reflect"
	"syscall"
	"time"

	"github.com/nodeyard/nodeyard/internal/sandbox/process"
	"github.com/nodeyard/nodeyard/internal/sandbox/programs"
	"github.com/nodeyard/nodeyard/internal/sandbox/qemu"
	"github.com/nodeyard/nodeyard/internal/sandbox/simulated"
)

// Options say how a sandbox is run.
type Options struct {
	// AllowNetwork lifts the seal.
	AllowNetwork bool `json:"allowNetwork"`
	// NoSimulators leaves only the management cluster, as a bootstrap cluster needs it.
	NoSimulators bool `json:"noSimulators,omitempty"`
	// Upstream is the host and port of another sandbox's gateway, which then stands for the real network.
	Upstream string `json:"upstream,omitempty"`
	// RunManagers serves a registry, and has guests run the Pods of Cluster API and Nodeyard.
	RunManagers bool `json:"runManagers,omitempty"`
	// Speed is how many times faster than real hardware the simulators work.
	Speed float64 `json:"speed"`
	// Hosts is the least number of hosts, for each simulated back end.
	Hosts map[string]int `json:"hosts"`
	// EmptySites starts a new sandbox's Proxmox and MAAS as their installers leave them.
	EmptySites bool `json:"emptySites,omitempty"`
	// SaveDelay is how long a change to a simulated back end may stay unsaved.
	SaveDelay time.Duration `json:"saveDelay,omitempty"`
	// ManagerArgs are further flags for `nodeyard manager`.
	ManagerArgs []string `json:"managerArgs,omitempty"`
	// Emulator, if set, boots the clones of one Proxmox template for real.
	Emulator *qemu.Emulator `json:"emulator,omitempty"`
}

// DefaultOptions suit a first try.
func DefaultOptions() Options {
	options := Options{Speed: 100, Hosts: map[string]int{}}
	for _, b := range simulated.Backends {
		options.Hosts[b.Name] = b.Hosts
	}
	return options
}

func (o Options) validate() error {
	if !(o.Speed > 0) {
		return errors.New("--speed must be above zero")
	}
	if o.SaveDelay < 0 {
		return errors.New("--save-delay must not be below zero")
	}
	for _, b := range simulated.Backends {
		if err := b.CheckHosts("--"+b.Name+"-hosts", o.Hosts[b.Name]); err != nil {
			return err
		}
	}
	return nil
}

// ServeCommand is the hidden command, below `nodeyard sandbox`, that calls Serve.
const ServeCommand = "serve"

// launch is what Up tells the sandbox process, on its standard input.
type launch struct {
	Folder   Folder
	Options  Options
	Programs string
	Kubemark programs.Kubemark
	// ProxyEnv is the user's proxy variables, which only the managers of a real site's bootstrap cluster follow.
	ProxyEnv []string
	// Isolated is true if the process has a network namespace of its own.
	Isolated bool
}

// report is one line of what the sandbox process tells Up.
type report struct {
	Progress string `json:",omitempty"`
	Error    string `json:",omitempty"`
	Ready    bool   `json:",omitempty"`
}

// The files that the sandbox process inherits, in order.
const (
	lockFD = iota + 3
	reportFD
	builderFD
	apiFD
	gatewayFD
	plainFD
)

// Up returns when the sandbox is ready, and leaves it running. It reopens a folder that holds one.
func Up(ctx context.Context, folder Folder, options Options, progress io.Writer) error {
	if err := options.validate(); err != nil {
		return err
	}
	if err := os.MkdirAll(string(folder), 0o700); err != nil {
		return err
	}
	lock, err := folder.lock(syscall.LOCK_EX)
	if errors.Is(err, errLocked) {
		if err := awaitRunning(ctx, folder, options, progress); !errors.Is(err, ErrNotRunning) {
			return err
		}
		// It was stopping, or another command was only looking at the lock.
		return Up(ctx, folder, options, progress)
	}
	if err != nil {
		return err
	}
	defer lock.Close()
	stored, err := folder.loadSettings()
	if err != nil {
		return err
	}
	set, err := programs.Ensure(ctx, progress)
	if err != nil {
		return err
	}
	if isNew := stored.APIPort == 0; isNew {
		stored.EmptySites, stored.NoSimulators, stored.Upstream = options.EmptySites, options.NoSimulators, options.Upstream
	}
	options.NoSimulators, options.Upstream = stored.NoSimulators, stored.Upstream
	if err := new(process.Ports).Assign(&stored.APIPort, &stored.GatewayPort, &stored.PlainPort); err != nil {
		return err
	}
	stored.EverOpen = stored.EverOpen || options.AllowNetwork
	if err := errors.Join(folder.saveSettings(stored), os.MkdirAll(folder.Logs(), 0o700)); err != nil {
		return err
	}

	reports, reportsEnd, err := os.Pipe()
	if err != nil {
		return err
	}
	defer reports.Close()
	command, err := spawn(launch{Folder: folder, Options: options, Programs: set.Dir, Kubemark: set.Kubemark(), ProxyEnv: options.proxyEnv()}, stored, lock, reportsEnd)
	reportsEnd.Close()
	if err != nil {
		return err
	}
	interrupt := context.AfterFunc(ctx, func() { _ = command.Process.Signal(syscall.SIGTERM) })
	defer interrupt()
	if err := relay(reports, progress); err != nil {
		_ = command.Wait() // Its report says more than its exit status.
		return errors.Join(ctx.Err(), fmt.Errorf("%w\nThe logs are in %s", err, folder.Logs()))
	}
	go func() { _ = command.Wait() }()
	return nil
}

func awaitRunning(ctx context.Context, folder Folder, options Options, progress io.Writer) error {
	status, err := folder.awaitStatus(ctx)
	if err != nil {
		return err
	}
	// It only has an effect on the first start.
	options.EmptySites, status.Options.EmptySites = false, false
	// Someone who asks for nothing special gets the running sandbox, but never an open one by surprise.
	if !reflect.DeepEqual(options, status.Options) && (!reflect.DeepEqual(options, DefaultOptions()) || status.Options.AllowNetwork) {
		return fmt.Errorf("the sandbox in %s is running with other options: stop it with `nodeyard sandbox down`, and start it again", folder)
	}
	fmt.Fprintln(progress, "The sandbox is already running")
	return nil
}

// spawn starts the sandbox process, if it can in a network namespace of its own. The listeners for
// the user's tools are opened here, so they stay in the user's namespace.
func spawn(l launch, stored settings, lock, reports *os.File) (*exec.Cmd, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	log, err := os.OpenFile(l.Folder.path("logs", "sandbox.log"), os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)
	if err != nil {
		return nil, err
	}
	defer log.Close()
	builder, err := spawnBuilder(self, l, log)
	if err != nil {
		return nil, err
	}
	defer builder.Close()

	inherited := []*os.File{lock, reports, builder}
	for _, port := range []int{stored.APIPort, stored.GatewayPort, stored.PlainPort} {
		listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1), Port: port})
		if err != nil {
			return nil, fmt.Errorf("this sandbox needs %s, which is in its kubeconfigs and Secrets: stop what uses that port, or choose another --dir: %w", process.Loopback(port), err)
		}
		file, err := listener.File()
		listener.Close()
		if err != nil {
			return nil, err
		}
		defer file.Close()
		inherited = append(inherited, file)
	}

	attributes := &syscall.SysProcAttr{}
	if !l.Options.AllowNetwork && CanIsolate(self, "sandbox", ProbeCommand) {
		attributes, l.Isolated = Isolation(), true
	}
	attributes.Setsid = true
	input, err := json.Marshal(l)
	if err != nil {
		return nil, err
	}
	command := exec.Command(self, "sandbox", ServeCommand) //nolint:noctx // It outlives this command.
	command.Dir, command.SysProcAttr, command.ExtraFiles = string(l.Folder), attributes, inherited
	command.Stdin, command.Stdout, command.Stderr = bytes.NewReader(input), log, log
	// A proxy of the user's must not come between the sandbox's own parts.
	command.Env = []string{}
	return command, command.Start()
}

func relay(reports io.Reader, progress io.Writer) error {
	for decoder := json.NewDecoder(reports); ; {
		var r report
		switch err := decoder.Decode(&r); {
		case err != nil:
			return errors.New("the sandbox ended while it was starting")
		case r.Error != "":
			return errors.New(r.Error)
		case r.Ready:
			return nil
		default:
			fmt.Fprintln(progress, r.Progress)
		}
	}
}
