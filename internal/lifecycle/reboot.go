package lifecycle

import (
	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/driver"
)

// A remediation asks for a reboot by writing the stage Requested into the claim. From there it goes
// through PoweringOff, perhaps Fenced, and PoweringOn to Done. A stage is stored before its first call,
// and left only once no call of it can still land. So no crash or lost reply brings a second power cycle.

// Reboot is the reboot that is under way. It is zero if there is none, or if the machine is being deleted.
type Reboot struct {
	Stage infrav1.RebootStage
	// Wanted is true while the Machine is unhealthy and the reboot has not failed. The stage alone could
	// come from an old backup.
	Wanted bool
	// Fencing is true if the machine is to stay off for a while, and FenceOver once that time has passed.
	Fencing, FenceOver bool
	// Frozen is true once the Machine is being deleted. No more calls are made for the reboot then.
	Frozen bool
}

// UnderWay reports whether there is a reboot.
func (b Reboot) UnderWay() bool { return b.Stage != "" }

// lapsed is true for a stage that is over, and that has made no call which could still land.
func (b Reboot) lapsed() bool {
	return b.Stage == infrav1.RebootRequested && !b.Wanted || b.Stage == infrav1.RebootFenced && (!b.Wanted || b.FenceOver)
}

func goalOfReboot(r Record) driver.Goal {
	switch stage := r.Reboot.Stage; {
	case r.Reboot.Frozen, stage == infrav1.RebootFenced, stage == infrav1.RebootPoweringOn && r.KeptRunning:
		return driver.GoalObserved
	case stage == infrav1.RebootPoweringOn:
		return driver.GoalOn
	default:
		return driver.GoalOff
	}
}

// concludePower follows a power state that was reached, could not be reached, or is no longer wanted.
func concludePower(r Record, o Observation) Action {
	switch {
	case o.Goal == driver.GoalOn:
		return enter(infrav1.RebootDone)
	case o.Result != Steady:
		return endRebootStage(r)
	case r.Reboot.Fencing:
		return Action{Verb: CountPowerOff, Stage: infrav1.RebootFenced}
	default:
		return Action{Verb: CountPowerOff, Stage: infrav1.RebootPoweringOn}
	}
}

// endRebootStage gives the power back if it may have been cut.
func endRebootStage(r Record) Action {
	if r.Reboot.Stage == infrav1.RebootRequested {
		return enter(infrav1.RebootDone)
	}
	return enter(infrav1.RebootPoweringOn)
}

func enter(stage infrav1.RebootStage) Action { return Action{Verb: EnterRebootStage, Stage: stage} }
