package sandbox

import (
	"context"
	"fmt"
	"slices"

	simmaas "github.com/nodeyard/nodeyard/internal/sim/maas"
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
	{"hang", "MACHINE", "Freeze a machine and leave its power on, until it is power-cycled", onHost(func(s *server, id string) error {
		if !s.fleet.Hang(id) {
			return fmt.Errorf("%s is not running, so it cannot hang", id)
		}
		return nil
	})},
	{"power-off", "MACHINE", "Cut a machine's power", setPower(false)},
	{"power-on", "MACHINE", "Press a machine's power button", setPower(true)},
	{"host-down", "HOST", "Have a host die, its BMC included", onHost(func(s *server, id string) error {
		s.maas.SetDead(id, true)
		return nil
	})},
	{"fail-deploy", "HOST", "Have every deployment on a host fail", onHost(func(s *server, id string) error {
		s.maas.Edit(func(site *simmaas.Site) {
			site.Host(id).Faults.Deploy = "Installation failed (refer to the installation log for more information)."
		})
		return nil
	})},
	{"host-up", "HOST", "Undo host-down and fail-deploy", onHost(func(s *server, id string) error {
		s.maas.Edit(func(site *simmaas.Site) { site.Host(id).Faults.Deploy = "" })
		s.maas.SetDead(id, false)
		return nil
	})},
	{"api-down", "BACKEND", "Take a back end's API down, and leave its machines running", onBackend(true)},
	{"api-up", "BACKEND", "Undo api-down", onBackend(false)},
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
		return nothing{}, fmt.Errorf("the running sandbox knows no fault %q: restart it with this nodeyard", request.Name)
	}
	return nothing{}, Faults[i].apply(s, request.Target)
}

// onHost finds a host by its ID, its host name, or the name of the machine object that holds it.
func onHost(apply func(s *server, id string) error) func(*server, string) error {
	return func(s *server, target string) error {
		id, found := s.maas.Find(target)
		if !found {
			return fmt.Errorf("there is no simulated machine %q: give an ID from `nodeyard sandbox inventory`, a host name, or the name of a MaasMachine", target)
		}
		return apply(s, id)
	}
}

func setPower(on bool) func(*server, string) error {
	return onHost(func(s *server, id string) error {
		s.maas.SetPower(id, on)
		return nil
	})
}

func onBackend(down bool) func(*server, string) error {
	return func(s *server, target string) error {
		if target != simmaas.Name {
			return fmt.Errorf("there is no simulated back end %q: choose from %s", target, simmaas.Name)
		}
		s.maas.SetDown(down)
		return nil
	}
}
