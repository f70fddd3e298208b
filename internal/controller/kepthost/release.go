package kepthost

import (
	"cmp"
	"context"

	corev1 "k8s.io/api/core/v1"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/driver"
	"github.com/nodeyard/nodeyard/internal/driver/account"
	"github.com/nodeyard/nodeyard/internal/driver/executor"
	"github.com/nodeyard/nodeyard/internal/lifecycle"
)

// maxActions ends a reconcile in which a back end accepts calls and never shows their effect.
const maxActions = 32

// releasingAnnotation is stored with a release's first call. From then on, the deletion is not taken back.
const releasingAnnotation = "nodeyard.io/releasing"

// release is the end of the last machine's deletion, under that machine's claim and by the same decisions.
func (s *hostScope) release(ctx context.Context) error {
	infraCluster, err := s.connect(ctx)
	if err != nil {
		return err
	}
	claim := &s.host.Spec.Claim
	listed, _ := s.Account.Instance(claim.ID)
	s.seen = lifecycle.Observation{Connected: true, NoLostClaim: true, Listed: lifecycle.Listed{Instance: listed, Ours: executor.Owns(&claim.Claim, listed)}}
	var step driver.Step
	for range maxActions {
		record := lifecycle.RecordOf(claim, s.host.Spec.ProviderID)
		record.Deleting = true
		switch action := lifecycle.Decide(record, s.seen); action.Verb {
		case lifecycle.UseList:
			s.seen.UseList(action.Goal)
		case lifecycle.Read:
			if err = s.Acquire(func() string { return string(listed.Phase) }); err == nil {
				step, err = s.Account.Driver().Next(ctx, s.request(infraCluster), driver.GoalGone)
				err = s.learn(ctx, step, err)
			}
		case lifecycle.CheckDetached:
			// An endpoint leads only to machines.
			s.seen.Guard = lifecycle.Passed
		case lifecycle.Call:
			s.Annotate(releasingAnnotation, "true")
			step, err = executor.Execute(ctx, s.Journal(), step)
			err = s.learn(ctx, step, err)
		case lifecycle.RemoveFinalizer:
			return s.finish(ctx)
		default:
			return s.wait(action.Reason)
		}
		if err != nil {
			return err
		}
	}
	return driver.Errorf(driver.Transient, "the back end accepted Nodeyard's calls, but does not show their effect")
}

// connect uses the last machine's own credentials, else the cluster's, else those in the claim. It returns the
// infrastructure cluster if that is of this back end.
func (s *hostScope) connect(ctx context.Context) (infrav1.Cluster, error) {
	infraCluster, own, err := s.InfraCluster(ctx, s.Cluster)
	if err != nil {
		return nil, err
	}
	claim := s.Claim()
	ref := &infrav1.CredentialsReference{Name: claim.SecretName, Key: claim.SecretKey}
	if !own {
		infraCluster = nil
	} else if infraCluster != nil {
		ref = infraCluster.GetCredentialsRef()
	}
	return infraCluster, s.Connect(ctx, cmp.Or(s.host.Spec.CredentialsRef, ref), claim.ID)
}

func (s *hostScope) request(infraCluster infrav1.Cluster) driver.Machine {
	machine := s.kind.New()
	if reuser, is := machine.(infrav1.HostReuser); is {
		reuser.SetReleaseSettings(s.host.Spec.ReleaseSettings)
	}
	return driver.Machine{
		Settings: s.Backend.MachineSettings(machine, infraCluster), Claim: driver.MachineClaimOf(s.host.Spec.Claim, s.host.Spec.ProviderID),
		Hostname: s.host.Spec.Hostname, Deleted: s.host.DeletionTimestamp.Time, ClusterName: s.host.Spec.ClusterName, ControlPlane: s.host.Spec.MachineDeployment == "",
	}
}

func (s *hostScope) learn(ctx context.Context, step driver.Step, err error) error {
	if step.Warning != "" {
		s.Event(ctx, corev1.EventTypeWarning, "BackendWarning", "%s", step.Warning)
	}
	if err != nil {
		s.seen.LearnError(&s.host.Spec.Claim, driver.GoalGone, step, s.SameIdentity(), false, err)
		return err
	}
	if step.Result.Kind == driver.Working {
		s.RequeueWithin(step.Result.Wait)
	}
	if s.seen.Learn(&s.host.Spec.Claim, driver.GoalGone, step, s.SameIdentity()); s.seen.Untrusted || step.Instance.ID == "" {
		return nil
	}
	s.Account.Note(step.Instance)
	return s.Rebind(ctx)
}

func (s *hostScope) wait(reason lifecycle.Reason) error {
	s.SetPace(account.Busy)
	switch reason {
	case lifecycle.Untrusted:
		return s.UntrustedError()
	case lifecycle.Settling:
		return s.RequireSettled()
	default:
		s.reason, s.message = infrav1.HostReleasingReason, lifecycle.Describe(s.seen.Instance)
		return nil
	}
}

func (s *hostScope) finish(ctx context.Context) error {
	if err := s.RemoveFinalizer(ctx); err != nil {
		return err
	}
	switch {
	case s.seen.Instance.Phase == driver.Quarantined:
		s.Event(ctx, corev1.EventTypeWarning, "Quarantined", "%s, and was left in that state", lifecycle.Describe(s.seen.Instance))
	case s.host.Annotations[releasingAnnotation] == "":
		s.Event(ctx, corev1.EventTypeWarning, "Released", "%s no longer had its mark, so Nodeyard has not erased it. Its disks may still hold the cluster's data and keys", s.Claim().ID)
	default:
		s.Event(ctx, corev1.EventTypeNormal, "Released", "%s is no longer held", s.Claim().ID)
	}
	return nil
}
