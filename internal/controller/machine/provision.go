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
func (p *pass[S]) provision(ctx context.Context) (outcome, error) {
	if waiting := p.prerequisites(); waiting != (outcome{}) {
		return waiting, nil
	}
	if p.Backend.Hollow && p.claimedID() == "" {
		if waiting := p.awaitFreeNodeName(ctx); waiting != (outcome{}) {
			return waiting, nil
		}
	}
	for range maxSteps {
		if claim := p.claim(); claim != nil && claim.ID == "" && len(claim.FailedAttempts) >= p.reconciler.MaxAttempts {
			return outcome{phase: infrav1.MachineFailed, reason: infrav1.ProvisioningFailedReason,
				message: "No attempt is left: mend the cause, and delete the Machine to have it replaced"}, nil
		}
		if p.Account == nil {
			if err := p.connect(ctx); err != nil {
				return outcome{}, err
			}
		}
		var result outcome
		var err error
		switch {
		case p.claimedID() == "":
			err = p.pick(ctx)
		case p.claim().Failure != "":
			result, err = p.discard(ctx)
		default:
			result, err = p.advance(ctx)
		}
		if result != (outcome{}) || err != nil {
			return result, err
		}
	}
	return outcome{}, errNoProgress
}

func (p *pass[S]) prerequisites() outcome {
	switch {
	// Once there is a claim, a wiped status of the Cluster must not turn the machine back.
	case p.claim() == nil && !ptr.Deref(p.Cluster.Status.Initialization.InfrastructureProvisioned, false):
		return outcome{phase: infrav1.MachinePending, reason: infrav1.WaitingForClusterInfrastructureReason,
			message: fmt.Sprintf("Waiting for the infrastructure of Cluster %s; its InfrastructureReady condition says why", p.Cluster.Name)}
	case p.owner.Spec.Bootstrap.DataSecretName == nil:
		return outcome{phase: infrav1.MachinePending, reason: infrav1.WaitingForBootstrapDataReason,
			message: fmt.Sprintf("Waiting for the bootstrap data of Machine %s", p.owner.Name)}
	default:
		return outcome{}
	}
}

// advance takes and provisions the claimed instance, as far as can be done without waiting.
func (p *pass[S]) advance(ctx context.Context) (outcome, error) {
	if p.listedIn(driver.Provisioning) {
		return p.progress(), nil
	}
	connection, err := p.driver()
	if err != nil {
		return outcome{}, err
	}
	if waiting, err := p.awaitAddresses(ctx); waiting != (outcome{}) || err != nil || p.claimedID() == "" {
		return waiting, err
	}
	taking := false
	err = p.pursue(ctx, connection.Provision, func(call *driver.Call[driver.Step]) error {
		if taking, p.started = call.Takes, true; !taking {
			return nil
		}
		// Anyone who may write a machine can write a claim, so that is no licence to take.
		if err := p.Limits.NoClaims; err != nil {
			return err
		}
		if err := p.requireNoStray(ctx); err != nil {
			return err
		}
		return p.lock(ctx)
	})
	switch {
	case driver.Is(err, driver.InstanceFailed):
		return outcome{}, p.fail(ctx, err.Error())
	case driver.Is(err, driver.NotOurs), taking && driver.Is(err, driver.Misconfigured):
		return outcome{}, p.refused(ctx, err)
	case err != nil:
		return outcome{}, err
	case p.waiting:
		return p.progress(), nil
	case !p.ours(*p.instance) && p.instance.MayStart:
		return outcome{}, p.fail(ctx, "someone removed its mark after it was given the bootstrap data")
	case !p.ours(*p.instance):
		return outcome{}, p.giveUp(ctx)
	case p.instance.Interrupted:
		return p.startOver(ctx)
	}

	switch p.instance.Phase {
	case driver.Running:
		return p.finish(ctx)
	case driver.Failed:
		return outcome{}, p.fail(ctx, p.instance.Detail)
	case driver.Releasing, driver.Quarantined:
		return outcome{}, p.fail(ctx, fmt.Sprintf("someone else put it into the state %q", p.instance.State))
	default:
		return p.progress(), nil
	}
}

func (p *pass[S]) progress() outcome {
	result := outcome{phase: infrav1.MachineProvisioning, reason: infrav1.ProvisioningReason, message: describe(*p.instance)}
	// It counts as just started until the back end has news.
	noNews := conditions.GetReason(p.machine, infrav1.ReadyCondition) == p.machine.KnownReason(infrav1.ProvisioningStartedReason) &&
		strings.HasSuffix(conditions.GetMessage(p.machine, infrav1.ReadyCondition), result.message)
	if p.started || noNews {
		result.reason = infrav1.ProvisioningStartedReason
	}
	return result
}

// startOver releases an instance without blaming it, so that it or another can be set up anew.
func (p *pass[S]) startOver(ctx context.Context) (outcome, error) {
	switch gone, err := p.release(ctx); {
	case err != nil:
		return outcome{}, err
	case !gone:
		return outcome{phase: infrav1.MachineProvisioning, reason: infrav1.ProvisioningReason, message: p.releaseProgress()}, nil
	case p.ours(*p.instance):
		return outcome{}, p.fail(ctx, p.instance.Detail)
	default:
		return outcome{}, p.giveUp(ctx)
	}
}

// refused gives up an instance that the back end would not hand over, so that the claim does not
// tie the machine to it, or to credentials that the user is about to replace.
func (p *pass[S]) refused(ctx context.Context, refusal error) error {
	// An earlier call of ours may be the reason for the refusal.
	if err := p.read(ctx); err != nil {
		return err
	}
	if !p.ours(*p.instance) {
		if err := p.giveUp(ctx); err != nil {
			return err
		}
	}
	if driver.Is(refusal, driver.NotOurs) {
		return nil
	}
	return refusal
}

// giveUp ends the claim on an instance that a fresh read has shown not to be ours.
func (p *pass[S]) giveUp(ctx context.Context) error {
	if err := p.RequireSettled(); err != nil {
		return err
	}
	claim := p.claim()
	// Only a release removes the bootstrap data.
	if claim.BootstrapMedium != "" && claim.Failure == "" {
		return p.fail(ctx, "someone removed it while it was being set up")
	}
	if err := p.unlock(ctx); err != nil {
		return err
	}
	id := claim.ID
	if claim.Failure != "" {
		claim.FailedAttempts = append(claim.FailedAttempts, infrav1.FailedAttempt{ID: id, Host: claim.Host, Reason: claim.Failure})
	}
	claim.ID, claim.SecretName, claim.SecretKey, claim.Addresses = "", "", "", nil
	*claim = infrav1.MachineClaim{Claim: claim.Claim, FailedAttempts: claim.FailedAttempts}
	if len(claim.FailedAttempts) == 0 {
		p.machine.Binding().Claim = nil
	}
	if err := p.Save(ctx); err != nil {
		return err
	}
	p.reconciler.recent.remove(id, kinds.Holder(p.machine))
	p.Follow("")
	p.instance, p.started = nil, false
	return nil
}

// fail records the failure before the release begins, since the release wipes it from the back end.
func (p *pass[S]) fail(ctx context.Context, reason string) error {
	if reason == "" {
		reason = "the back end gave no reason"
	}
	p.claim().Final = p.instance != nil && p.instance.MayStart
	p.claim().Failure = scope.Truncate(reason, scope.MaxFailureBytes)
	if err := p.Save(ctx); err != nil {
		return err
	}
	p.Event(ctx, corev1.EventTypeWarning, p.machine.KnownReason(infrav1.ProvisioningFailedReason), "%s failed: %s", p.claimedID(), reason)
	return nil
}

// discard releases a failed instance. No other is tried while it could still run its bootstrap data.
func (p *pass[S]) discard(ctx context.Context) (outcome, error) {
	gone, err := p.release(ctx)
	waiting := outcome{phase: infrav1.MachineReleasing, reason: infrav1.ProvisioningFailedReason}
	switch {
	case err != nil:
		return outcome{}, err
	case !gone:
		waiting.message = p.releaseProgress()
		return waiting, nil
	case p.claim().Final || p.instance.MayStart:
		p.claim().Final = true
		waiting.phase = infrav1.MachineFailed
		waiting.message = "It could still start and join the cluster, so no other is tried: " + replaceRemedy
		return waiting, nil
	case p.ours(*p.instance) && p.instance.Power != driver.PowerOff && !p.instance.CannotStart:
		waiting.message = describe(*p.instance) + ". It could still join the cluster, so no other is tried until the back end shows it powered off"
		return waiting, nil
	}
	left := *p.instance
	quarantined := p.ours(left)
	if err := p.giveUp(ctx); err != nil {
		return outcome{}, err
	}
	if quarantined {
		p.announceQuarantine(ctx, left)
	}
	return outcome{}, nil
}

// finish binds the machine to its instance for good.
func (p *pass[S]) finish(ctx context.Context) (outcome, error) {
	p.machine.Bind(p.instance.ProviderID, p.instance.ID)
	if err := p.Save(ctx); err != nil {
		return outcome{}, err
	}
	p.Event(ctx, corev1.EventTypeNormal, "Provisioned", "%s", describe(*p.instance))
	return p.running(ctx)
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
