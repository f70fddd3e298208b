package orphans

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/driver"
	"github.com/nodeyard/nodeyard/internal/driver/executor"
)

const (
	// mostCalls is far more than any release takes.
	mostCalls = 32
	// mostFailures is how often in a row a back end may fail to answer.
	mostFailures = 5
)

// Release gives one of a result's orphans back, and tells of each step. If it is interrupted, it can be run again.
func (f *Finder) Release(ctx context.Context, result *Result, orphan Orphan, tell func(string)) error {
	if _, err := f.Disks(orphan); err != nil {
		return err
	}
	// The confirmation took time, in which a backup may have been restored.
	known, err := f.readOwners(ctx)
	if err != nil {
		return err
	}
	if orphan.copy != nil {
		return releaseCopy(ctx, orphan, known, tell)
	}
	errOwned := errors.New("a machine or a cluster has claimed it in the meantime, so it is left alone")
	if orphan.server == nil {
		if _, still := f.orphanOf(orphan.reservation, known); !still {
			return errOwned
		}
		return f.releaseReservation(ctx, result, orphan)
	}

	at := orphan.server
	instance, err := at.read(ctx, orphan.ID, orphan.Holder)
	switch {
	case err != nil:
		return err
	case string(instance.Mark) != orphan.Mark:
		return errors.New("it no longer has the mark that was listed, so it is left alone")
	case known.have(at.Backend.Backend, instance):
		return errOwned
	}
	r := release{server: at, machine: at.machineOf(instance), tell: tell}
	r.machine.Deleted, r.machine.Claim.DefaultErase = time.Now(), string(f.DiskErase)
	r.claim, r.next = infrav1.Claim{ID: instance.ID, Mark: orphan.Mark}, r.nextOfMachine
	// Once the instance is gone, nothing would lead a second run to its bootstrap data.
	if _, err := r.pursue(ctx, driver.GoalBootstrapRemoved, func(driver.Instance) bool { return true }); err != nil {
		return err
	}
	if r.machine.Claim.BootstrapMedium != "" {
		r.machine.Claim.BootstrapMedium, r.claim.CallInFlight = "", nil
		tell("its bootstrap data is removed")
	}
	instance, err = r.pursue(ctx, driver.GoalGone, func(i driver.Instance) bool { return !executor.Owns(&r.claim, i) || i.Phase == driver.Quarantined })
	if err == nil && instance.Phase == driver.Quarantined {
		state := instance.State
		if instance.Detail != "" {
			state += " (" + instance.Detail + ")"
		}
		return fmt.Errorf("it is %s, and was left in that state: fix it on the back end, which also removes its mark", state)
	}
	if err != nil || orphan.reservation == nil {
		return err
	}
	return f.deleteReservation(ctx, orphan.reservation)
}

// release keeps the lifecycle's rules, with a claim that is only in memory.
type release struct {
	*server
	machine driver.Machine
	claim   infrav1.Claim
	tell    func(string)
	// next asks the driver for a step.
	next func(context.Context, driver.Goal) (driver.Step, error)

	calls int
	// told are the states that the user has seen. A release may return to one.
	told []string
}

func (r *release) nextOfMachine(ctx context.Context, goal driver.Goal) (driver.Step, error) {
	r.machine.Claim.InFlight = driver.ClaimOf(r.claim).InFlight
	return r.connection.Next(ctx, r.machine, goal)
}

// pursue makes the calls that a driver proposes, until it has none and the instance is as wanted.
func (r *release) pursue(ctx context.Context, goal driver.Goal, reached func(driver.Instance) bool) (driver.Instance, error) {
	for failures := 0; ; {
		step, err := r.next(ctx, goal)
		for r.see(step); err == nil && step.Result.Kind == driver.Proposed; r.see(step) {
			step, err = r.call(ctx, step)
		}
		tick := r.Options.Accounts.BusyInterval
		switch {
		case driver.Is(err, driver.Transient) && failures < mostFailures:
			failures++
			step.Result = driver.Wait(tick)
		case err != nil:
			return step.Instance, err
		case step.Result.Kind == driver.Working:
			failures = 0
		case reached(step.Instance):
			return step.Instance, nil
		}
		if err := r.wait(ctx, min(cmp.Or(step.Result.Wait, tick), tick)); err != nil {
			return step.Instance, err
		}
	}
}

func (r *release) see(step driver.Step) {
	if step.Landed {
		r.claim.CallInFlight = nil
	}
	r.machine.Claim.BootstrapMedium = cmp.Or(step.BootstrapMedium, r.machine.Claim.BootstrapMedium)
	if state := step.Instance.State; state != "" && !slices.Contains(r.told, state) && executor.Owns(&r.claim, step.Instance) {
		r.told = append(r.told, state)
		r.tell(state)
	}
	if step.Warning != "" {
		r.tell("warning: " + step.Warning)
	}
}

func (r *release) call(ctx context.Context, proposal driver.Step) (driver.Step, error) {
	if r.calls++; r.calls > mostCalls {
		return driver.Step{}, errors.New("the back end accepted Nodeyard's calls, but does not show their effect: check the instance on the back end")
	}
	settleTime := r.Options.SettleTime(r.Name)
	step, err := executor.Execute(ctx, executor.Journal{Claim: &r.claim, SettleTime: settleTime}, proposal)
	if _, unanswered := errors.AsType[*driver.Error](err); unanswered && driver.Is(err, driver.OutcomeUnknown) {
		// The class goes, since nothing may be tried again.
		return step, fmt.Errorf("the call %q was not answered and may still take effect (%s): check again in %s", proposal.Result.Call.Name, err.Error(), settleTime)
	}
	return step, err
}

// wait ends with a list, from which drivers learn when an instance is worth another read.
func (r *release) wait(ctx context.Context, duration time.Duration) error {
	select {
	case <-ctx.Done():
		return fmt.Errorf("it is not released yet (%w): run the command again", context.Cause(ctx))
	case <-time.After(duration):
	}
	// Trouble with the back end shows in the next step too.
	_, _ = r.connection.List(ctx, driver.Scope{IDs: []string{r.machine.Claim.ID}})
	return nil
}
