package machine

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/controller/scope"
	"github.com/nodeyard/nodeyard/internal/driver"
	"github.com/nodeyard/nodeyard/internal/driver/executor"
	"github.com/nodeyard/nodeyard/internal/lifecycle"
)

// maxCalls ends a reconcile in which a back end accepts calls and never shows their effect.
const maxCalls = 16

var errNoProgress = driver.Errorf(driver.Transient, "the back end accepted Nodeyard's calls, but does not show their effect")

// connectAndList calls no back end.
func (s *machineScope) connectAndList(ctx context.Context) error {
	switch r := s.record(); {
	case r.Deleting, r.Adopting:
	case r.Provisioned:
		if err := s.restoreLocks(ctx); err != nil {
			return err
		}
	case !r.Claimed:
		// This comes first, so that a machine which cannot pick yet costs the back end no list.
		if s.seen.Obstacle = s.reconciler.Hook.Obstacle(ctx, s.subject()); s.seen.Obstacle != (lifecycle.Status{}) {
			return nil
		}
	}
	if err := s.connect(ctx); err != nil {
		return err
	}
	listed, _ := s.Account.Instance(s.claimedID())
	s.seen.Connected = true
	s.seen.Listed = lifecycle.Listed{Instance: listed, Ours: executor.Owns(s.Claim(), listed), Confirmed: s.Account.Confirmed(listed.ID)}
	s.seen.Adoption.Server, s.seen.Adoption.User = s.Identity().Server, s.Identity().User
	if s.adopting() && s.Limits.NoAdoption != nil {
		s.seen.Adoption.Forbidden = s.Limits.NoAdoption.Error()
	}
	return nil
}

// connect finds the machine's credentials: its own, else its cluster's, else the manager's.
func (s *machineScope) connect(ctx context.Context) error {
	ref := s.machine.GetCredentialsRef()
	switch {
	case ref != nil:
	case s.inherits && s.infraCluster != nil:
		ref = s.infraCluster.GetCredentialsRef()
	case (s.Cluster == nil || s.inherits) && s.claimedID() != "":
		// The cluster went first, as it can when a namespace is deleted.
		ref = &infrav1.CredentialsReference{Name: s.claim().SecretName, Key: s.claim().SecretKey}
	case s.inherits:
		return scope.NoInfraCluster(s.Cluster)
	}
	return s.Connect(ctx, ref, s.claimedID())
}

// driver takes a turn at the back end.
func (s *machineScope) driver() (driver.Driver, error) {
	// A change of the instance's phase is worth a try at once, whatever went wrong before.
	return s.Account.Driver(), s.Acquire(func() string {
		seen, _ := s.Account.Instance(s.claimedID())
		return string(seen.Phase)
	})
}

// read asks the driver for a step toward a goal.
func (s *machineScope) read(ctx context.Context, goal driver.Goal) error {
	backend, err := s.driver()
	if err != nil {
		return err
	}
	request := s.request()
	switch goal {
	case driver.GoalMarked:
		request = s.requestFor(s.adoptionClaim())
	case driver.GoalBootstrapRemoved:
		// The cache is often behind just now, since the machine has only just been bound.
		if err := s.RequireCurrent(ctx); err != nil {
			return err
		}
	}
	s.goal, s.step, s.calls = goal, driver.Step{}, 0
	var step driver.Step
	if goal == driver.GoalObserved {
		step, err = driver.Observe(ctx, backend, request)
	} else {
		step, err = backend.Next(ctx, request, goal)
	}
	return s.learn(ctx, step, err)
}

// call makes the call that the latest step proposes.
func (s *machineScope) call(ctx context.Context) error {
	if s.calls++; s.calls > maxCalls {
		return errNoProgress
	}
	retract, journal := lifecycle.Intend(s.claim(), s.step, metav1.Now()), s.Journal()
	journal.MayTake = s.goal == driver.GoalRunning || s.goal == driver.GoalMarked
	journal.Inherited = s.request().Claim.Inherited
	step, err := executor.Execute(ctx, journal, s.step)
	if err != nil {
		retract(step)
	}
	if s.step.Result.Call.Moves && (step.Task != "" || driver.Is(err, driver.OutcomeUnknown)) {
		s.announceMove(ctx)
	}
	return s.learn(ctx, step, err)
}

// learn takes in what a read or a call has returned.
func (s *machineScope) learn(ctx context.Context, step driver.Step, err error) error {
	if step.Warning != "" {
		s.Event(ctx, corev1.EventTypeWarning, "BackendWarning", "%s", step.Warning)
	}
	if step.Result.Kind == driver.Working {
		s.RequeueWithin(step.Result.Wait)
	}
	if err == nil {
		s.step = step
		s.seen.Learn(s.heldClaim(), s.goal, step, s.SameIdentity())
	} else {
		err = s.learnError(step, err)
	}
	if step.Instance.ID == "" || s.seen.Untrusted || s.heldClaim() == nil {
		return err
	}
	// A power step that is not over may know only that the instance is held. Noted, that would pass for one that has stopped.
	unfinished := (s.goal == driver.GoalOff || s.goal == driver.GoalOn) && (err != nil || step.Result.Kind == driver.Working)
	if !unfinished || step.Instance.Phase != driver.Held {
		s.Account.Note(step.Instance)
	}
	if err != nil {
		return err
	}
	return s.Rebind(ctx)
}

// learnError returns nil if the lifecycle can go on after the error.
func (s *machineScope) learnError(step driver.Step, err error) error {
	takes := s.step.Result.Kind == driver.Proposed && s.step.Result.Call.Takes
	if err == nil || !s.seen.LearnError(s.heldClaim(), s.goal, step, s.SameIdentity(), takes, err) {
		return err
	}
	s.rejection = err
	return nil
}

// heldClaim is nil unless the claim names an instance.
func (s *machineScope) heldClaim() *infrav1.MachineClaim {
	if s.claimedID() == "" {
		return nil
	}
	return s.claim()
}

// forgetInstance is for a claim that has begun or ended.
func (s *machineScope) forgetInstance() {
	s.Follow(s.claimedID())
	s.seen.Forget()
	s.goal, s.step = "", driver.Step{}
}
