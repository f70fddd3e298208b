package machine

import (
	"context"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/cluster-api/util/conditions"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/controller/kinds"
	"github.com/nodeyard/nodeyard/internal/controller/scope"
	"github.com/nodeyard/nodeyard/internal/driver"
)

// provision moves a machine without a provider ID toward one. Each stage returns the zero outcome
// when it has changed the claim so that another stage can go on.
func (s *machineScope[S]) provision(ctx context.Context) (outcome, error) {
	if waiting := s.prerequisites(); waiting != (outcome{}) {
		return waiting, nil
	}
	if s.Backend.Hollow && s.claimedID() == "" {
		if waiting := s.awaitFreeNodeName(ctx); waiting != (outcome{}) {
			return waiting, nil
		}
	}
	for range maxSteps {
		if claim := s.claim(); claim != nil && claim.ID == "" && len(claim.FailedAttempts) >= s.reconciler.MaxAttempts {
			return outcome{phase: infrav1.MachineFailed, reason: infrav1.ProvisioningFailedReason,
				message: "No attempt is left: mend the cause, and delete the Machine to have it replaced"}, nil
		}
		if s.Account == nil {
			if err := s.connect(ctx); err != nil {
				return outcome{}, err
			}
		}
		var result outcome
		var err error
		switch {
		case s.claimedID() == "":
			err = s.pick(ctx)
		case s.claim().Failure != "":
			result, err = s.discard(ctx)
		default:
			result, err = s.advance(ctx)
		}
		if result != (outcome{}) || err != nil {
			return result, err
		}
	}
	return outcome{}, errNoProgress
}

func (s *machineScope[S]) prerequisites() outcome {
	switch {
	// Once there is a claim, a wiped status of the Cluster must not turn the machine back.
	case s.claim() == nil && !ptr.Deref(s.Cluster.Status.Initialization.InfrastructureProvisioned, false):
		return outcome{phase: infrav1.MachinePending, reason: infrav1.WaitingForClusterInfrastructureReason,
			message: fmt.Sprintf("Waiting for the infrastructure of Cluster %s; its InfrastructureReady condition says why", s.Cluster.Name)}
	case s.owner.Spec.Bootstrap.DataSecretName == nil:
		return outcome{phase: infrav1.MachinePending, reason: infrav1.WaitingForBootstrapDataReason,
			message: fmt.Sprintf("Waiting for the bootstrap data of Machine %s", s.owner.Name)}
	default:
		return outcome{}
	}
}

// advance takes and provisions the claimed instance, as far as can be done without waiting.
func (s *machineScope[S]) advance(ctx context.Context) (outcome, error) {
	if s.listedIn(driver.Provisioning) {
		return s.progress(), nil
	}
	connection, err := s.driver()
	if err != nil {
		return outcome{}, err
	}
	if waiting, err := s.awaitAddresses(ctx); waiting != (outcome{}) || err != nil || s.claimedID() == "" {
		return waiting, err
	}
	taking := false
	err = s.pursue(ctx, connection.Provision, func(call *driver.Call[driver.Step]) error {
		if taking, s.started = call.Takes, true; !taking {
			return nil
		}
		// Anyone who may write a machine can write a claim, so that is no licence to take.
		if err := s.Limits.NoClaims; err != nil {
			return err
		}
		if err := s.requireNoStray(ctx); err != nil {
			return err
		}
		return s.lock(ctx)
	})
	switch {
	case driver.Is(err, driver.InstanceFailed):
		return outcome{}, s.fail(ctx, err.Error())
	case driver.Is(err, driver.NotOurs), taking && driver.Is(err, driver.Misconfigured):
		return outcome{}, s.refused(ctx, err)
	case err != nil:
		return outcome{}, err
	case s.waiting:
		return s.progress(), nil
	case !s.ours(*s.instance) && s.instance.MayStart:
		return outcome{}, s.fail(ctx, "someone removed its mark after it was given the bootstrap data")
	case !s.ours(*s.instance):
		return outcome{}, s.giveUp(ctx)
	case s.instance.Interrupted:
		return s.startOver(ctx)
	}

	switch s.instance.Phase {
	case driver.Running:
		return s.finish(ctx)
	case driver.Failed:
		return outcome{}, s.fail(ctx, s.instance.Detail)
	case driver.Releasing, driver.Quarantined:
		return outcome{}, s.fail(ctx, fmt.Sprintf("someone else put it into the state %q", s.instance.State))
	default:
		return s.progress(), nil
	}
}

func (s *machineScope[S]) progress() outcome {
	result := outcome{phase: infrav1.MachineProvisioning, reason: infrav1.ProvisioningReason, message: describe(*s.instance)}
	// It counts as just started until the back end has news.
	noNews := conditions.GetReason(s.machine, infrav1.ReadyCondition) == s.machine.KnownReason(infrav1.ProvisioningStartedReason) &&
		strings.HasSuffix(conditions.GetMessage(s.machine, infrav1.ReadyCondition), result.message)
	if s.started || noNews {
		result.reason = infrav1.ProvisioningStartedReason
	}
	return result
}

// startOver releases an instance without blaming it, so that it or another can be set up anew.
func (s *machineScope[S]) startOver(ctx context.Context) (outcome, error) {
	switch gone, err := s.release(ctx); {
	case err != nil:
		return outcome{}, err
	case !gone:
		return outcome{phase: infrav1.MachineProvisioning, reason: infrav1.ProvisioningReason, message: s.releaseProgress()}, nil
	case s.ours(*s.instance):
		return outcome{}, s.fail(ctx, s.instance.Detail)
	default:
		return outcome{}, s.giveUp(ctx)
	}
}

// refused gives up an instance that the back end would not hand over, so that the claim does not
// tie the machine to it, or to credentials that the user is about to replace.
func (s *machineScope[S]) refused(ctx context.Context, refusal error) error {
	// An earlier call of ours may be the reason for the refusal.
	if err := s.read(ctx); err != nil {
		return err
	}
	if !s.ours(*s.instance) {
		if err := s.giveUp(ctx); err != nil {
			return err
		}
	}
	if driver.Is(refusal, driver.NotOurs) {
		return nil
	}
	return refusal
}

// giveUp ends the claim on an instance that a fresh read has shown not to be ours.
func (s *machineScope[S]) giveUp(ctx context.Context) error {
	if err := s.RequireSettled(); err != nil {
		return err
	}
	claim := s.claim()
	// Only a release removes the bootstrap data.
	if claim.BootstrapMedium != "" && claim.Failure == "" {
		return s.fail(ctx, "someone removed it while it was being set up")
	}
	if err := s.unlock(ctx); err != nil {
		return err
	}
	id := claim.ID
	if claim.Failure != "" {
		claim.FailedAttempts = append(claim.FailedAttempts, infrav1.FailedAttempt{ID: id, Host: claim.Host, Reason: claim.Failure})
	}
	claim.ID, claim.SecretName, claim.SecretKey, claim.Addresses = "", "", "", nil
	*claim = infrav1.MachineClaim{Claim: claim.Claim, FailedAttempts: claim.FailedAttempts}
	if len(claim.FailedAttempts) == 0 {
		s.machine.Binding().Claim = nil
	}
	if err := s.Save(ctx); err != nil {
		return err
	}
	s.reconciler.recent.remove(id, kinds.Holder(s.machine))
	s.Follow("")
	s.instance, s.started = nil, false
	return nil
}

// fail records the failure before the release begins, since the release wipes it from the back end.
func (s *machineScope[S]) fail(ctx context.Context, reason string) error {
	if reason == "" {
		reason = "the back end gave no reason"
	}
	s.claim().Final = s.instance != nil && s.instance.MayStart
	s.claim().Failure = scope.Truncate(reason, scope.MaxFailureBytes)
	if err := s.Save(ctx); err != nil {
		return err
	}
	s.Event(ctx, corev1.EventTypeWarning, s.machine.KnownReason(infrav1.ProvisioningFailedReason), "%s failed: %s", s.claimedID(), reason)
	return nil
}

// discard releases a failed instance. No other is tried while it could still run its bootstrap data.
func (s *machineScope[S]) discard(ctx context.Context) (outcome, error) {
	gone, err := s.release(ctx)
	waiting := outcome{phase: infrav1.MachineReleasing, reason: infrav1.ProvisioningFailedReason}
	switch {
	case err != nil:
		return outcome{}, err
	case !gone:
		waiting.message = s.releaseProgress()
		return waiting, nil
	case s.claim().Final || s.instance.MayStart:
		s.claim().Final = true
		waiting.phase = infrav1.MachineFailed
		waiting.message = "It could still start and join the cluster, so no other is tried: " + replaceRemedy
		return waiting, nil
	case s.ours(*s.instance) && s.instance.Power != driver.PowerOff && !s.instance.CannotStart:
		waiting.message = describe(*s.instance) + ". It could still join the cluster, so no other is tried until the back end shows it powered off"
		return waiting, nil
	}
	left := *s.instance
	quarantined := s.ours(left)
	if err := s.giveUp(ctx); err != nil {
		return outcome{}, err
	}
	if quarantined {
		s.announceQuarantine(ctx, left)
	}
	return outcome{}, nil
}

// finish binds the machine to its instance for good.
func (s *machineScope[S]) finish(ctx context.Context) (outcome, error) {
	s.machine.Bind(s.instance.ProviderID, s.instance.ID)
	if err := s.Save(ctx); err != nil {
		return outcome{}, err
	}
	s.Event(ctx, corev1.EventTypeNormal, "Provisioned", "%s", describe(*s.instance))
	return s.running(ctx)
}

// failures tells of the instances that failed, so that the back end's reasons stay in sight.
func failures(claim *infrav1.MachineClaim) string {
	var lines []string
	for _, attempt := range claim.FailedAttempts {
		lines = append(lines, fmt.Sprintf("%s failed: %s", attempt.ID, strings.TrimSuffix(attempt.Reason, ".")))
	}
	if claim.Failure != "" {
		lines = append(lines, fmt.Sprintf("%s failed: %s", claim.ID, strings.TrimSuffix(claim.Failure, ".")))
	}
	return strings.Join(lines, ". ")
}
