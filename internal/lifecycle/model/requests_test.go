package model

import (
	"context"
	"slices"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/driver"
	"github.com/nodeyard/nodeyard/internal/driver/executor"
	"github.com/nodeyard/nodeyard/internal/lifecycle"
)

// These are the actions of a reconcile that use the driver.

var errNoCapacity = driver.Errorf(driver.NoCapacity, "nothing is free")

// list lets the inventory show anything at all. A list that Decide does not use is left empty.
func (c *reconcile) list() {
	claim := c.heldClaim()
	if claim == nil || c.elsewhere {
		return
	}
	r := c.record()
	for _, phase := range []driver.Phase{driver.Free, driver.Provisioning, driver.Running, driver.Releasing} {
		c.seen.Listed = lifecycle.Listed{Instance: driver.Instance{ID: claim.ID, Phase: phase}, Ours: phase != driver.Free}
		if lifecycle.Decide(r, c.seen).Verb == lifecycle.UseList && c.may("goes by a list that says %s", phase) {
			return
		}
	}
	c.seen.Listed = lifecycle.Listed{}
}

func (c *reconcile) pick() error {
	i, found := c.choose()
	if !found || c.elsewhere || c.devicePromised() {
		return errNoCapacity
	}
	c.say("claims %v", i)
	claim, choice := &infrav1.MachineClaim{Claim: infrav1.Claim{Mark: c.newMark(c.m).String()}}, driver.Choice{ID: i.String()}
	if c.device {
		choice.Devices = []string{"gpu"}
	}
	choice.Record(claim)
	if c.claim != nil {
		claim.FailedAttempts = c.claim.FailedAttempts
	}
	c.claim = claim
	c.forget()
	return c.save()
}

// devicePromised goes by the other machine's claim, since the back end shows no device before its instance starts.
func (c *reconcile) devicePromised() bool {
	other := c.stored(c.m.other())
	return other.claim != nil && len(driver.PeerOf(*other.claim, other.record().Provisioned).Devices) > 0
}

// choose prefers an instance that has not failed.
func (c *reconcile) choose() (chosen instanceID, found bool) {
	other := c.stored(c.m.other())
	for i := range instanceID(2) {
		if r := other.record(); c.blindPicks && other.names(i) && !r.Taken && !r.Provisioned && c.may("it misses the other machine's new claim") {
			return i, true
		}
		if c.instances[i].phase != free || other.names(i) || c.reservations[i] != 0 {
			continue
		}
		chosen, found = i, true
		if c.claim == nil || !slices.ContainsFunc(c.claim.FailedAttempts, func(a infrav1.FailedAttempt) bool { return a.ID == i.String() }) {
			break
		}
	}
	return chosen, found
}

// ask is the action Read.
func (c *reconcile) ask(goal driver.Goal) error {
	c.goal, c.proposal = goal, driver.Step{}
	if c.heldClaim() == nil && c.providerID == "" {
		c.require(false, "the driver is asked to set up an instance that no claim names")
		return errCrash
	}
	if goal == driver.GoalBootstrapRemoved {
		if err := c.requireCurrent(); err != nil {
			return err
		}
	}
	if c.may("a read fails") {
		return c.learn(driver.Step{}, errOutage)
	}
	step := c.step()
	if c.narrates {
		c.say("reads toward %s that %s is %s%s", goal, step.Instance.ID, step.Instance.Phase, prefixed(string(step.Instance.Mark)))
	}
	return c.learn(step, nil)
}

func (c *reconcile) step() driver.Step {
	view := driver.Claim{ID: c.providerID}
	if c.heldClaim() != nil {
		view = driver.MachineClaimOf(*c.claim, c.providerID)
	}
	if c.elsewhere {
		return driver.Step{Instance: driver.Instance{ID: view.ID, Phase: driver.Absent}}
	}
	return c.next(view, markOf(c.claim), c.goal)
}

func (c *reconcile) call() error {
	proposal, proposed := c.proposal, *c.proposal.Result.Call
	kind := callKind(slices.IndexFunc(calls, func(known driver.Call) bool { return known.Name == proposed.Name }))
	proposed.Do = func(context.Context) (driver.Step, error) {
		return c.send(call{kind, instanceNamed(proposal.Instance.ID), markOf(c.claim)}, func() driver.Step {
			// The driver knows that its call is over.
			inFlight := c.claim.CallInFlight
			c.claim.CallInFlight = nil
			defer func() { c.claim.CallInFlight = inFlight }()
			return c.step()
		})
	}
	proposal.Result.Call = &proposed

	retract, journal := lifecycle.Intend(c.claim, proposal, now), c.journal()
	journal.Save = func(context.Context) error { return c.save() }
	journal.Confirm = func(context.Context) error { return c.requireUnpaused() }
	step, err := executor.Execute(context.Background(), journal, proposal)
	if err != nil {
		retract(step)
	}
	return c.learn(step, err)
}

func (c *reconcile) learn(step driver.Step, err error) error {
	sameIdentity := !c.elsewhere
	if err != nil {
		takes := c.proposal.Result.Kind == driver.Proposed && c.proposal.Result.Call.Takes
		if c.seen.LearnError(c.heldClaim(), c.goal, step, sameIdentity, takes, err) {
			return nil
		}
		return err
	}
	c.seen.Learn(c.heldClaim(), c.goal, step, sameIdentity)
	if c.proposal = step; step.Result.Kind != driver.Proposed {
		c.proposal = driver.Step{}
	}
	return nil
}
