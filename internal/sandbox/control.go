package sandbox

import (
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"net"
	"net/http"
	"os"

	"github.com/nodeyard/nodeyard/internal/sandbox/podrunner"
	"github.com/nodeyard/nodeyard/internal/sandbox/process"
	"github.com/nodeyard/nodeyard/internal/sandbox/sim"
)

// Status describes a running sandbox.
type Status struct {
	PID     int     `json:"pid"`
	Options Options `json:"options"`
	// Isolated is true if the kernel enforces the seal.
	Isolated  bool            `json:"isolated"`
	Proxy     string          `json:"proxy"`
	Processes []ProcessStatus `json:"processes"`
	// Second is true if there is a second management cluster.
	Second bool `json:"second"`
}

// ProcessStatus describes one program of a management cluster, or of an OpenShift cluster.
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
	// Writes counts those of a back end's requests that ask for a change, whatever the answer was.
	Writes map[string]int `json:"writes"`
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
	handle(routes, "talos-bootstrap", s.bootstrapTalos)
	handle(routes, "second", s.ensureSecond)
	handle(routes, "may-stop", s.mayStop)
	s.handleChanges(routes)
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
	status.addPrograms("", s.management.processes())
	for _, r := range s.remotes {
		status.addPrograms(r.name+"/", r.Processes())
	}
	status.addPods("", s.pods)
	if second := s.second.Load(); second != nil {
		status.Second = true
		status.addPrograms(secondName+"/", second.processes())
		status.addPods(secondName+"/", second.pods)
	}
	return status, nil
}

func (s *Status) addPrograms(prefix string, programs []*process.Process) {
	for _, p := range programs {
		pid, exits := p.State()
		s.Processes = append(s.Processes, ProcessStatus{Name: prefix + p.Name, PID: pid, Exits: exits})
	}
}

func (s *Status) addPods(prefix string, pods *podrunner.Runner) {
	for _, pod := range pods.Processes() {
		s.Processes = append(s.Processes, ProcessStatus{Name: prefix + "pod/" + pod.Pod.String(), PID: pod.PID, Exits: pod.Exits})
	}
}

func (s *server) inventory(context.Context, nothing) (Inventory, error) {
	inventory := Inventory{Instances: []sim.Instance{}, Calls: map[string]int{}, Writes: map[string]int{}}
	for _, running := range s.simulators {
		inventory.Instances = append(inventory.Instances, running.Inventory()...)
		inventory.Writes[running.name] = int(running.writes.Load())
	}
	inventory.Violations = s.custody.Leaks(inventory.Instances)
	for name, api := range s.apis {
		inventory.Violations = append(inventory.Violations, api.Violations()...)
		inventory.Calls[name] = api.Calls()
	}
	return inventory, nil
}
