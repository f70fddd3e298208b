package sandbox

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/types"

	"github.com/nodeyard/nodeyard/internal/sandbox/guest"
	"github.com/nodeyard/nodeyard/internal/sandbox/podrunner"
	"github.com/nodeyard/nodeyard/internal/sandbox/simulated"
)

// Fault is something that can be done to a running sandbox.
type Fault struct {
	Name string
	// Target is the name of its argument, or empty if it takes none.
	Target  string
	Summary string
	apply   func(s *server, target string) error
}

// Faults are all of them.
var Faults = []Fault{
	{"hang", "MACHINE", "Freeze a machine and leave its power on, until it is power-cycled", freeze((*guest.Fleet).Hang, (*podrunner.Runner).Hang)},
	{"wreck", "MACHINE", "Freeze a machine now and at every boot, until it is installed again", freeze((*guest.Fleet).Wreck, (*podrunner.Runner).Wreck)},
	{"power-off", "MACHINE", "Cut a machine's power", setPower(false)},
	{"power-on", "MACHINE", "Press a machine's power button", setPower(true)},
	{"host-down", "HOST", "Take a host down, with its BMC or its virtual machines", setHost(simulated.HostDown)},
	{"fail-deploy", "HOST", "Make every deployment on a host fail", setHost(simulated.HostFailsDeployments)},
	{"host-up", "HOST", "Undo host-down and fail-deploy", setHost(simulated.HostUp)},
	{"api-down", "BACKEND", "Take a back end's or a cloud's API down, and leave its machines running", onBackend(true)},
	{"api-up", "BACKEND", "Undo api-down", onBackend(false)},
	{"cluster-down", "NAME", "Cut a simulated OpenShift cluster off, open connections included", onRemote(true)},
	{"cluster-up", "NAME", "Undo cluster-down", onRemote(false)},
	{"kill-manager", "", "Kill Nodeyard's manager, which is then restarted", func(s *server, _ string) error {
		s.managerProcess().Kill()
		return nil
	}},
	{"stop-manager", "", "Stop Nodeyard's manager, for instance to run your own", func(s *server, _ string) error {
		s.setManagerRunning(false)
		return nil
	}},
	{"start-manager", "", "Undo stop-manager", func(s *server, _ string) error {
		s.setManagerRunning(true)
		return nil
	}},
}

type faultRequest struct{ Name, Target string }

func (s *server) fault(_ context.Context, request faultRequest) (nothing, error) {
	i := slices.IndexFunc(Faults, func(f Fault) bool { return f.Name == request.Name })
	if i < 0 {
		return nothing{}, fmt.Errorf("the running sandbox does not know the fault %q: restart it with this nodeyard", request.Name)
	}
	return nothing{}, Faults[i].apply(s, request.Target)
}

func onMachine(apply func(running simulator, id string) error) func(*server, string) error {
	return func(s *server, target string) error {
		running, id, err := s.find("machine", target, simulator.FindMachine)
		if err != nil {
			return err
		}
		return apply(running, id)
	}
}

// freeze acts on a kubemark Pod if the target names one, and else on a guest.
func freeze(inFleet func(*guest.Fleet, string) bool, inPod func(*podrunner.Runner, types.NamespacedName) error) func(*server, string) error {
	onGuest := onMachine(func(running simulator, id string) error {
		if !inFleet(running.fleet, id) {
			return fmt.Errorf("%s is not running, so it cannot hang", id)
		}
		return nil
	})
	return func(s *server, target string) error {
		pods := s.pods.Find(target)
		if len(pods) == 0 {
			return onGuest(s, target)
		}
		if len(pods) > 1 || slices.ContainsFunc(s.simulators, func(candidate simulator) bool {
			_, found := candidate.FindMachine(target)
			return found
		}) {
			return fmt.Errorf("several machines are called %q: give an ID from `nodeyard sandbox inventory`, or a Pod such as %s", target, pods[0])
		}
		return inPod(s.pods, pods[0])
	}
}

func setPower(on bool) func(*server, string) error {
	return onMachine(func(running simulator, id string) error {
		running.SetPower(id, on)
		return nil
	})
}

func setHost(state simulated.HostState) func(*server, string) error {
	return func(s *server, target string) error {
		running, id, err := s.find("host", target, simulator.FindHost)
		if err == nil {
			running.SetHost(id, state)
		}
		return err
	}
}

// find asks every simulator, because machines of two kinds can have the same name.
func (s *server) find(what, target string, find func(simulator, string) (string, bool)) (running simulator, id string, err error) {
	for _, candidate := range s.simulators {
		match, found := find(candidate, target)
		if found && id != "" {
			return simulator{}, "", fmt.Errorf("both %s and %s have a %s %q: give an ID from `nodeyard sandbox inventory`", running.name, candidate.name, what, target)
		}
		if found {
			running, id = candidate, match
		}
	}
	if id == "" {
		err = fmt.Errorf("there is no simulated %s %q: give an ID from `nodeyard sandbox inventory`, a host name, or the name of a machine object", what, target)
	}
	return running, id, err
}

func onBackend(down bool) func(*server, string) error {
	return func(s *server, target string) error {
		var names []string
		for name, api := range s.apis {
			if name == target {
				api.SetDown(down)
				return nil
			}
			names = append(names, name)
		}
		return fmt.Errorf("there is no simulated back end %q: choose from %s", target, strings.Join(names, ", "))
	}
}

func onRemote(down bool) func(*server, string) error {
	return func(s *server, target string) error {
		var names []string
		for _, r := range s.remotes {
			if r.name == target {
				r.SetDown(down)
				return nil
			}
			names = append(names, r.name)
		}
		return fmt.Errorf("there is no simulated OpenShift cluster %q: choose from %s", target, strings.Join(names, ", "))
	}
}
