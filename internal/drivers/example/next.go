package example

import (
	"context"
	"net/http"
	"net/url"
	"time"

	"github.com/nodeyard/nodeyard/internal/driver"
)

// The names of the calls. Claims store them, so they must not change.
const (
	callCreate = "create"
	callMark   = "mark"
	callDelete = "delete"
	callStop   = "stop"
	callStart  = "start"
)

// powerPoll is how soon to look again at a VM that is stopping or starting.
const powerPoll = 5 * time.Second

// Next reads the VM and proposes at most one call. If no case applies, the step is Steady, and the
// core draws its own conclusions from the instance.
func (c connection) Next(ctx context.Context, machine driver.Machine, goal driver.Goal) (driver.Step, error) {
	instance, err := c.Read(ctx, machine)
	if err != nil {
		return driver.Step{}, err
	}
	claim := machine.Claim
	ours := instance.Mark != "" && instance.Mark == claim.Mark
	// Only we know the mark, so it proves that the call which wrote it is over. Nothing proves that of
	// the other calls: an admin may have stopped or deleted the VM while ours is still on its way.
	step := driver.Step{Instance: instance, Landed: ours && (claim.InFlight.Name == callCreate || claim.InFlight.Name == callMark)}

	switch {
	case goal == driver.GoalRunning && instance.Phase == driver.Absent:
		step.Result, err = c.create(ctx, driver.WithSettings[settings](machine))
	case goal == driver.GoalMarked && instance.Mark == "" && instance.Power == driver.PowerOn:
		step.Result = c.propose(callMark, http.MethodPost, claim, "/labels", labels{claim.Mark, claim.Holder})
	case !ours, instance.Phase == driver.Releasing: // There is nothing to do to it.
	case goal == driver.GoalGone:
		step.Result = c.propose(callDelete, http.MethodDelete, claim, "", nil)
	case instance.Phase != driver.Running:
	case goal == driver.GoalOff && instance.Power == driver.PowerOn:
		step.Result = c.propose(callStop, http.MethodPost, claim, "/stop", nil)
	case goal == driver.GoalOn && instance.Power == driver.PowerOff:
		step.Result = c.propose(callStart, http.MethodPost, claim, "/start", nil)
	default:
		step.Result = awaitPower(instance)
	}
	return step, err
}

// create sends the mark with the VM, so that no crash can leave a VM without it.
func (c connection) create(ctx context.Context, machine driver.TypedMachine[settings]) (driver.Result, error) {
	data, err := machine.BootstrapData(ctx)
	if err != nil {
		return driver.Result{}, err
	}
	s, claim := machine.Settings, machine.Claim
	return c.propose(callCreate, http.MethodPut, claim, "", newVM{
		Name: machine.Hostname, Image: s.Image, CPUs: s.CPUs, MemoryMiB: s.MemoryMiB, UserData: data, Labels: labels{claim.Mark, claim.Holder},
	}), nil
}

// propose sends nothing. The core runs Do once it has recorded the call and checked the mark.
func (c connection) propose(name, method string, claim driver.Claim, subpath string, body any) driver.Result {
	return driver.Propose(&driver.Call{
		Name:  name,
		Takes: name == callCreate || name == callMark,
		Do: func(ctx context.Context) (driver.Step, error) {
			// The service answers each write with the VM, which saves a read.
			changed, err := send[vm](ctx, c.client, method, "/vms/"+url.PathEscape(claim.ID)+subpath, body)
			if err != nil {
				return driver.Step{}, err
			}
			instance := changed.instance()
			return driver.Step{Instance: instance, Result: awaitPower(instance)}, nil
		},
	})
}

// awaitPower is Steady unless the VM is stopping or starting. Creation and deletion need no such
// wait: they are phases, whose end the core sees in a List.
func awaitPower(instance driver.Instance) driver.Result {
	if instance.Phase == driver.Running && instance.Power == driver.PowerUnknown {
		return driver.Wait(powerPoll)
	}
	return driver.Result{}
}
