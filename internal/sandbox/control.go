package sandbox

import (
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"net"
	"net/http"
	"os"
	"slices"

	"github.com/nodeyard/nodeyard/internal/sandbox/process"
	"github.com/nodeyard/nodeyard/internal/sim"
)

// Status describes a running sandbox.
type Status struct {
	PID     int     `json:"pid"`
	Options Options `json:"options"`
	// Isolated is true if the kernel enforces the seal.
	Isolated  bool            `json:"isolated"`
	Proxy     string          `json:"proxy"`
	Processes []ProcessStatus `json:"processes"`
}

// ProcessStatus describes one program of the management cluster, or of an OpenShift cluster.
type ProcessStatus struct {
	Name string `json:"name"`
	// PID is zero if it is not running.
	PID   int `json:"pid"`
	Exits int `json:"exits"`
}

// Inventory is the simulators' own view.
type Inventory struct {
	// Instances are whatever is not free.
	Instances []sim.Instance `json:"instances"`
	// Calls counts each back end's and each cloud's requests since the sandbox started.
	Calls map[string]int `json:"calls"`
	// Violations are what Nodeyard did that it must never do.
	Violations []string `json:"violations,omitempty"`
}

type nothing struct{}

// serveControl opens the socket through which the commands reach the sandbox.
func (s *server) serveControl(context.Context) error {
	if err := os.Remove(s.Folder.path("control.sock")); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	folder, err := os.Open(string(s.Folder))
	if err != nil {
		return err
	}
	s.onStop(func() { folder.Close() })
	listener, err := net.Listen("unix", socketPath(folder))
	if err != nil {
		return err
	}
	routes := http.NewServeMux()
	handle(routes, "status", s.status)
	handle(routes, "variables", func(context.Context, nothing) ([]Variable, error) { return s.variables(), nil })
	handle(routes, "inventory", s.inventory)
	handle(routes, "fault", s.fault)
	handle(routes, "may-stop", s.mayStop)
	s.serve(routes, listener)
	return os.Chmod(s.Folder.path("control.sock"), 0o600)
}

func handle[Request, Reply any](routes *http.ServeMux, name string, serve func(context.Context, Request) (Reply, error)) {
	routes.HandleFunc("POST /"+name, func(w http.ResponseWriter, r *http.Request) {
		var request Request
		var reply Reply
		err := json.NewDecoder(r.Body).Decode(&request)
		if err == nil {
			reply, err = serve(r.Context(), request)
		}
		if err == nil {
			err = json.NewEncoder(w).Encode(reply)
		}
		if err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
		}
	})
}

func (s *server) status(context.Context, nothing) (Status, error) {
	status := Status{PID: os.Getpid(), Options: s.Options, Isolated: s.Isolated, Proxy: "http://" + process.Loopback(s.settings.GatewayPort)}
	for _, p := range append(slices.Concat(s.management.Processes(), s.providers), s.managerProcess()) {
		pid, exits := p.State()
		status.Processes = append(status.Processes, ProcessStatus{Name: p.Name, PID: pid, Exits: exits})
	}
	for _, r := range s.remotes {
		for _, p := range r.Processes() {
			pid, exits := p.State()
			status.Processes = append(status.Processes, ProcessStatus{Name: r.name + "/" + p.Name, PID: pid, Exits: exits})
		}
	}
	for _, pod := range s.pods.Processes() {
		status.Processes = append(status.Processes, ProcessStatus{Name: "pod/" + pod.Pod.String(), PID: pod.PID, Exits: pod.Exits})
	}
	return status, nil
}

func (s *server) inventory(context.Context, nothing) (Inventory, error) {
	inventory := Inventory{Instances: []sim.Instance{}, Calls: map[string]int{}}
	for _, running := range s.simulators {
		inventory.Instances = append(inventory.Instances, running.Inventory()...)
	}
	for name, api := range s.apis {
		inventory.Violations = append(inventory.Violations, api.Violations()...)
		inventory.Calls[name] = api.Calls()
	}
	return inventory, nil
}
