package lifecycle

import (
	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/driver"
)

// goalOfProvisioned lists all that is ever done to the instance of a provisioned machine (rule 6).
func goalOfProvisioned(r Record, o Observation) driver.Goal {
	switch {
	case !o.NodeSynced, o.Lost():
		return driver.GoalObserved
	// A migration that has started cannot be overtaken.
	case r.Move.Reached == infrav1.MoveMigrating:
		return driver.GoalMoved
	case r.Reboot.UnderWay():
		return goalOfReboot(r)
	case o.Goal == driver.GoalMaintained && o.Result == Proposed:
		return driver.GoalMaintained
	// Each chore has one turn in a reconcile, since upkeep can stay due.
	case o.UpkeepDue && o.Goal != driver.GoalMaintained && o.Goal != driver.GoalBootstrapRemoved:
		return driver.GoalMaintained
	// Only the Node shows that the data has been read.
	case r.HasBootstrapMedium && o.NodeJoined:
		return driver.GoalBootstrapRemoved
	case r.Move.UnderWay():
		return driver.GoalMoved
	default:
		return driver.GoalObserved
	}
}

// decideProvisioned makes no call, and so may follow a list.
func decideProvisioned(r Record, o Observation) Action {
	poweredOnWhileFenced := r.Reboot.Stage == infrav1.RebootFenced && o.Instance.Power == driver.PowerOn
	switch {
	case !o.NodeSynced && migrated(r, o): // 2: the claim says which host the machine is a load on.
		return followHost(o)
	case !o.NodeSynced:
		return do(SyncNode)
	case o.Lost() && r.Move.UnderWay():
		return dropMove("the instance no longer belongs to the machine")
	case o.Lost(), r.Reboot.Frozen:
		return wait(AtRest)
	case poweredOnWhileFenced && o.Source == FromList:
		return toward(Read, driver.GoalObserved)
	case poweredOnWhileFenced:
		return enter(infrav1.RebootPoweringOn)
	// The upkeep starts it, unless its settings say that it is to be off.
	case r.Reboot.Stage == infrav1.RebootPoweringOn && r.KeptRunning:
		return enter(infrav1.RebootDone)
	default:
		return wait(AtRest)
	}
}
