package orphans

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/nodeyard/nodeyard/internal/driver"
	"github.com/nodeyard/nodeyard/internal/tools/direct"
)

const (
	// mostCalls is far more than any release takes.
	mostCalls = 32
	// mostFailures is how often in a row a back end may fail to answer.
	mostFailures = 5
)

// Release gives one of a survey's orphans back, and tells of each step. If it is interrupted, it can be run again.
func (f *Finder) Release(ctx context.Context, survey *Survey, orphan Orphan, tell func(string)) error {
	if _, err := f.Disks(orphan); err != nil {
		return err
	}
	// The confirmation took time, in which a backup may have been restored.
	known, err := f.readOwners(ctx)
	if err != nil {
		return err
	}
	errOwned := errors.New("a machine or a cluster has it by now, so it is left alone")
	if orphan.server == nil {
		if _, still := f.orphanOf(orphan.reservation, known); !still {
			return errOwned
		}
		return f.releaseReservation(ctx, survey, orphan)
	}

	at := orphan.server
	instance, err := at.read(ctx, orphan.ID, orphan.Holder)
	switch {
	case err != nil:
		return err
	case string(instance.Mark) != orphan.Mark:
		return errors.New("it no longer bears the mark that was listed, so it is left alone")
	case known.have(at.Backend.Backend, instance):
		return errOwned
	}
	r := release{server: at, machine: at.machineOf(instance), tell: tell}
	r.machine.Deleted, r.machine.Claim.DefaultErase = time.Now(), string(f.DiskErase)
	if r.machine.Claim.BootstrapMedium, err = at.driver().FindBootstrapMedium(ctx, r.machine); err != nil {
		return err
	}
	// Once the instance is gone, nothing would lead a second run to its bootstrap data.
	if r.machine.Claim.BootstrapMedium != "" {
		if _, err := r.pursue(ctx, at.driver().RemoveBootstrapData, func(driver.Instance) bool { return true }); err != nil {
			return err
		}
		r.machine.Claim.BootstrapMedium, r.machine.Claim.InFlight = "", driver.InFlight{}
		tell("its bootstrap data is removed")
	}
	instance, err = r.pursue(ctx, at.driver().Release, func(i driver.Instance) bool { return string(i.Mark) != orphan.Mark || i.Phase == driver.Quarantined })
	if err == nil && instance.Phase == driver.Quarantined {
		state := instance.State
		if instance.Detail != "" {
			state += " (" + instance.Detail + ")"
		}
		return fmt.Errorf("it is %s, and was left so: mend it on the back end, which also ends its mark", state)
	}
	if err != nil || orphan.reservation == nil {
		return err
	}
	return f.deleteReservation(ctx, orphan.reservation)
}

// release keeps the lifecycle's rules, with a claim that is only in memory.
type release struct {
	*server
	machine direct.Machine
	tell    func(string)

	calls int
	state string
}

// pursue makes the calls that a driver proposes, until it has none and the instance is as wanted.
func (r *release) pursue(ctx context.Context, propose func(context.Context, direct.Machine) (driver.Step, error), reached func(driver.Instance) bool) (driver.Instance, error) {
	for failures := 0; ; {
		step, err := propose(ctx, r.machine)
		for r.see(step); err == nil && step.Next != nil; r.see(step) {
			step, err = r.call(ctx, step)
		}
		tick := r.Options.Accounts.BusyInterval
		switch {
		case driver.Is(err, driver.Transient) && failures < mostFailures:
			failures++
			step.Wait = tick
		case err != nil:
			return step.Instance, err
		case step.Wait > 0:
			failures = 0
		case reached(step.Instance):
			return step.Instance, nil
		}
		if err := r.wait(ctx, min(cmp.Or(step.Wait, tick), tick)); err != nil {
			return step.Instance, err
		}
	}
}

func (r *release) see(step driver.Step) {
	claim := &r.machine.Claim
	if step.Task != "" {
		claim.InFlight.Task = step.Task
	} else if step.Landed {
		claim.InFlight = driver.InFlight{}
	}
	if state := step.Instance.State; state != "" && state != r.state && step.Instance.Mark == claim.Mark {
		r.state = state
		r.tell(state)
	}
	if step.Warning != "" {
		r.tell("warning: " + step.Warning)
	}
}

func (r *release) call(ctx context.Context, proposal driver.Step) (driver.Step, error) {
	call, claim := proposal.Next, &r.machine.Claim
	switch r.calls++; {
	case call.Takes, !call.Aside && (proposal.Instance.Mark != claim.Mark || proposal.Instance.ID != claim.ID):
		return driver.Step{}, fmt.Errorf("the %s driver proposed %q on %s, which lacks the mark", r.Name, call.Name, proposal.Instance.ID)
	case r.calls > mostCalls:
		return driver.Step{}, errors.New("the back end does not show the effect of the calls that it accepted: look at the instance there")
	case ctx.Err() != nil:
		return driver.Step{}, ctx.Err()
	}
	since := time.Now()
	step, err := call.Do(context.WithoutCancel(ctx))
	if driver.Is(err, driver.OutcomeUnknown) {
		// The class goes, since nothing may be tried again.
		return driver.Step{}, fmt.Errorf("the call %q was not answered and may still take effect (%s): look again in %s", call.Name, err.Error(), r.Options.SettleTime(r.Name))
	}
	if !call.Repeatable {
		claim.InFlight = driver.InFlight{}
	}
	if step.Task != "" {
		claim.InFlight = driver.InFlight{Name: call.Name, Since: since}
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
