package model

import (
	"errors"
	"slices"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/driver"
	"github.com/nodeyard/nodeyard/internal/driver/executor"
	"github.com/nodeyard/nodeyard/internal/lifecycle"
)

// reconcile stands for the machineScope of ../../controller/machine. Keep the two in step.
type reconcile struct {
	*transition
	m machineID
	memory
	object
}

const maxAttempts = 2

// private are the actions that nobody else can see or affect. They need no transition of their own.
var private = verbs{
	lifecycle.Connect, lifecycle.UseList, lifecycle.SearchLostClaims, lifecycle.BringAddresses,
	lifecycle.MarkFinal, lifecycle.SkipAdoption,
}

// advance takes a machine's reconcile, or a new one, through one action that is not private.
func (t *transition) advance(m machineID) {
	c := &reconcile{transition: t, m: m, memory: *t.memories.get(t.machines[m].reconcile)}
	if t.machines[m].reconcile == 0 {
		c.memory = memory{read: t.machines[m].stored, paused: t.paused, elsewhere: t.elsewhere, unhealthy: t.machines[m].unhealthy}
		c.object = t.stored(m).clone()
		c.journal().DropSettled(now.Time)
	} else {
		c.object = t.objects.get(c.changed).clone()
	}
	acted := false
	for range 32 {
		r := c.record()
		t.require(possible(&r, &c.seen), "the rules take this record and observation for impossible")
		action := lifecycle.Decide(r, c.seen)
		if c.shared(action) {
			if acted {
				c.changed = t.number(&c.object)
				t.machines[m].reconcile = t.memories.add(&c.memory)
				return
			}
			acted = true
		}
		if err := c.apply(action); err != nil || action.Verb == lifecycle.Wait || c.gone {
			c.end(err)
			return
		}
	}
	t.require(false, "stuck: a reconcile goes round in circles")
}

func (c *reconcile) shared(action lifecycle.Action) bool {
	switch action.Verb {
	case lifecycle.Wait:
		return c.number(&c.object) != c.memory.read
	case lifecycle.Lock:
		return c.reserves
	case lifecycle.CheckDetached:
		return c.endpoint
	case lifecycle.SyncNode:
		return c.uploads
	default:
		return !slices.Contains(private, action.Verb)
	}
}

func (c *reconcile) end(err error) {
	c.machines[c.m].reconcile = 0
	if !errors.Is(err, errCrash) && (errors.Is(err, errStale) || c.save() != nil) {
		c.storeAnswer()
	}
}

func (c *reconcile) record() lifecycle.Record {
	r := c.object.record()
	r.Paused, r.Deleting, r.MaxAttempts = c.paused, c.deleting, maxAttempts
	if r.Provisioned && !r.Deleting && c.claim.Reboot.UnderWay() {
		r.Reboot = lifecycle.Reboot{Stage: c.claim.Reboot.Stage, Fencing: c.claim.Reboot.Fencing, Wanted: c.unhealthy && c.claim.Reboot.Failure == ""}
	}
	if r.Migrates = c.moves; r.Provisioned && !r.Deleting {
		r.Move = lifecycle.MoveOf(c.claim.Move, now)
	}
	return r
}

func (c *reconcile) journal() executor.Journal {
	j := executor.Journal{SettleTime: settleTime, MayTake: c.goal == driver.GoalRunning || c.goal == driver.GoalMarked}
	if c.claim != nil {
		j.Claim = &c.claim.Claim
	}
	return j
}

func (c *reconcile) heldClaim() *infrav1.MachineClaim {
	if c.claim == nil || c.claim.ID == "" {
		return nil
	}
	return c.claim
}

func (c *reconcile) apply(action lifecycle.Action) error {
	if c.narrates && action.Verb != lifecycle.Call && action.Verb != lifecycle.Read && (action.Verb == lifecycle.Wait || c.shared(action)) {
		c.say("%s", string(action.Verb)+prefixed(string(action.Reason))+prefixed(string(action.Stage)+string(action.Outcome)))
	}
	switch action.Verb {
	case lifecycle.Wait:
	case lifecycle.Connect:
		c.seen.Connected = true
		c.list()
	case lifecycle.UseList:
		c.seen.UseList(action.Goal)
	case lifecycle.Read:
		return c.ask(action.Goal)
	case lifecycle.Call:
		return c.call()

	case lifecycle.SearchLostClaims:
		c.seen.NoLostClaim = true
	case lifecycle.Pick:
		return c.pick()
	case lifecycle.BringAddresses:
		c.seen.HasAddresses = true
	case lifecycle.Lock:
		return c.guarded(true, c.lock())
	case lifecycle.Bind:
		c.providerID = c.seen.Instance.ProviderID
		return c.save()
	case lifecycle.Fail:
		lifecycle.Failed(c.claim, c.seen, "some reason")
		return c.save()
	case lifecycle.MarkFinal:
		c.claim.Final = true
	case lifecycle.GiveUp:
		return c.endClaim(object{claim: lifecycle.GivenUp(*c.claim), providerID: c.providerID, deleting: c.deleting})

	case lifecycle.GatherEvidence:
		c.gatherEvidence()
	case lifecycle.ClaimToAdopt:
		c.claim = &infrav1.MachineClaim{Claim: infrav1.Claim{ID: c.providerID, Mark: c.newMark(c.m).String()}, Adopting: true}
		return c.save()
	case lifecycle.Adopt:
		c.claim.Adopting = false
		return c.save()
	case lifecycle.SkipAdoption:
		c.seen.Adoption.Skipped = true

	case lifecycle.SyncNode:
		c.seen.NodeSynced, c.seen.NodeJoined = true, !c.seen.Lost() && c.instances[instanceNamed(c.providerID)].node
	case lifecycle.ForgetBootstrapMedium:
		c.claim.BootstrapMedium = ""
		return c.save()
	case lifecycle.ConfirmReboot:
		return c.guarded(c.confirmReboot())
	case lifecycle.CountPowerOff, lifecycle.EnterRebootStage:
		c.claim.Reboot.Stage = action.Stage
		return c.save()

	case lifecycle.FollowHost:
		lifecycle.HostFollowed(c.claim, &c.seen)
		return c.save()
	case lifecycle.EndMove:
		c.checkOutcome(action)
		lifecycle.MoveEnded(c.claim.Move, action.Outcome, "", now)
		return c.save()

	case lifecycle.CheckDetached:
		return c.guarded(!c.machines[c.m].attached, nil)
	case lifecycle.RemoveFinalizer, lifecycle.Abandon:
		return c.endClaim(object{gone: true})
	default:
		c.require(false, "the model cannot carry out "+string(action.Verb))
	}
	return nil
}

func prefixed(detail string) string {
	if detail == "" {
		return ""
	}
	return " " + detail
}

func (c *reconcile) endClaim(rest object) error {
	if err := c.unlock(); err != nil {
		return err
	}
	c.object = rest
	c.forget()
	return c.save()
}

func (c *reconcile) forget() {
	c.seen.Forget()
	c.goal, c.proposal = "", driver.Step{}
}

func (c *reconcile) guarded(passed bool, err error) error {
	switch {
	case err != nil:
		return c.learn(driver.Step{}, err)
	case passed:
		c.seen.Guard = lifecycle.Passed
	default:
		c.seen.Guard = lifecycle.Blocked
	}
	return nil
}

func (c *reconcile) confirmReboot() (wanted bool, err error) {
	if !c.machines[c.m].unhealthy {
		return false, nil
	}
	if c.claim.Reboot.Stage != infrav1.RebootRequested {
		return true, nil
	}
	c.claim.Reboot.Stage = infrav1.RebootPoweringOff
	return true, c.save()
}

func (c *reconcile) gatherEvidence() {
	i, e := instanceNamed(c.providerID), &c.seen.Adoption
	e.Gathered, e.Reserved, e.Reachable = true, c.reservations[i] != 0, !c.may("the workload cluster cannot be reached")
	e.HasNode = e.Reachable && c.instances[i].node
	if c.stored(c.m.other()).names(i) {
		e.HeldBy = "the other machine"
	}
}
