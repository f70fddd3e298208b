package remediation

import (
	"cmp"
	"context"
	"fmt"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util"
	"sigs.k8s.io/cluster-api/util/annotations"
	"sigs.k8s.io/cluster-api/util/conditions"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/controller/kinds"
	"github.com/nodeyard/nodeyard/internal/controller/scope"
	"github.com/nodeyard/nodeyard/internal/lifecycle"
)

// verdictTime is ample for a health check to look at a Machine, which it does at most every 15 seconds.
const verdictTime = 45 * time.Second

// outcome is where a pass left a remediation.
type outcome struct {
	phase           infrav1.RemediationPhase
	reason, message string
}

var awaitingWorkload = outcome{infrav1.RemediationPending, infrav1.WaitingForHealthCheckReason, "The workload cluster cannot be reached, so the verdict may be outdated"}

func (p *pass) healthy() bool {
	return conditions.IsTrue(p.machine, clusterv1.MachineHealthCheckSucceededCondition)
}

// asked is true while an annotation, and not a check, makes the Machine unhealthy.
func (p *pass) asked() bool { return annotations.HasRemediateMachine(p.machine) }

func (p *pass) decide(ctx context.Context) (outcome, error) {
	switch {
	case p.machine == nil:
		return outcome{infrav1.RemediationFailed, infrav1.NotReplaceableReason, "There is no Machine of this name in a Cluster: delete this object"}, nil
	case !p.machine.DeletionTimestamp.IsZero():
		return outcome{infrav1.RemediationDeleting, infrav1.HandedBackReason, "The Machine is being deleted"}, nil
	case !scope.Unhealthy(p.machine):
		return p.awaitVerdict(ctx)
	}
	r := rebootOf(p.infra)
	if r.UnderWay() && r.Failure == "" {
		if result, err := p.follow(ctx, r); r.Failure == "" || err != nil {
			return result, err
		}
	}
	if p.asked() && r != nil && r.Asked && r.Attempts > 0 && r.Failure == "" {
		if err := p.grantWish(ctx, r); err != nil {
			return outcome{}, err
		}
	}

	doubted, hopeless := p.doubtVerdict(), p.hopeless()
	switch {
	case hopeless == "" && r != nil && r.Attempts > 0 && timeLeft(r) > 0:
		p.requeueWithin(timeLeft(r))
		return outcome{infrav1.RemediationWaiting, infrav1.WaitingForRecoveryReason, fmt.Sprintf(
			"Reboot %d of %d is done. The Machine has until %s to turn healthy", r.Attempts, max(p.retryLimit, r.Attempts), r.Deadline().UTC().Format(time.RFC3339))}, nil
	case doubted && p.sight.state == unreadable:
		return awaitingWorkload, nil
	case p.justResumed():
		return outcome{infrav1.RemediationPending, infrav1.WaitingForHealthCheckReason, "A pause has ended: waiting for the health check to look again"}, nil
	case p.node != nil && !p.asked() && p.coverage.Outdated(p.node):
		p.restartSight()
		p.requeueWithin(verdictTime)
		return outcome{infrav1.RemediationPending, infrav1.WaitingForHealthCheckReason, "No condition that the health check names holds any more: waiting for it to look again"}, nil
	case doubted:
		return outcome{infrav1.RemediationPending, infrav1.WaitingForHealthCheckReason, "The Node is Ready: waiting for the health check to look again"}, nil
	case hopeless != "":
		return p.handBack(ctx, hopeless)
	}
	if spent := p.spent(r); spent != "" {
		return p.handBack(ctx, spent)
	}
	return p.start(ctx)
}

// awaitVerdict does nothing to a Machine that no health check finds unhealthy.
func (p *pass) awaitVerdict(ctx context.Context) (outcome, error) {
	p.restartSight()
	result := outcome{infrav1.RemediationPending, infrav1.WaitingForHealthCheckReason, "No MachineHealthCheck has found the Machine unhealthy"}
	if r := rebootOf(p.infra); p.healthy() && r != nil && r.Attempts > 0 {
		result = outcome{infrav1.RemediationSucceeded, infrav1.RecoveredReason, "The Machine is healthy again"}
	}
	if left := time.Until(p.request.GetCreationTimestamp().Add(verdictTime)); left > 0 {
		p.requeueWithin(left)
		return result, nil
	}
	// A health check records no verdict while a request exists, as one does after a move or a restore,
	// and serves no further Machine. It makes a new one if need be, and the attempts are in the claim.
	p.event(ctx, corev1.EventTypeNormal, "RemediationDropped", "No MachineHealthCheck finds the Machine unhealthy, or it is to be skipped, so its remediation is deleted. "+
		"To have a healthy Machine rebooted, annotate it with %s", clusterv1.RemediateMachineAnnotation)
	return result, p.Client.Delete(ctx, p.request, client.Preconditions{UID: new(p.request.GetUID())})
}

// doubtVerdict is true while a Ready Node may be news to the health check, as after a pause, and while
// an unreadable one may yet turn out to be Ready.
func (p *pass) doubtVerdict() bool {
	if p.sight.state == unready || p.asked() {
		return false
	}
	// Cluster API has not looked at all yet.
	if p.sight.state == ready && conditions.Has(p.machine, clusterv1.MachineNodeReadyCondition) && !conditions.IsTrue(p.machine, clusterv1.MachineNodeReadyCondition) {
		p.restartSight()
	}
	left := verdictTime - time.Since(p.sight.since)
	if left > 0 {
		p.requeueWithin(min(left, pollInterval))
	}
	return left > 0
}

// hopeless says why no reboot can help, and is empty if one might.
func (p *pass) hopeless() string {
	ref := p.machine.Spec.InfrastructureRef
	switch r := rebootOf(p.infra); {
	case p.infra == nil:
		return fmt.Sprintf("%s %s is gone, or is not Nodeyard's", ref.Kind, ref.Name)
	case p.infra.Binding().ProviderID == "":
		return "The machine was never provisioned"
	case kinds.Provisioned(p.infra) == nil:
		return "The machine holds no instance of Nodeyard's"
	case p.infra.SharedStatus().Phase == infrav1.MachineLost:
		return "The instance is no longer the machine's"
	case !p.machine.Status.NodeRef.IsDefined():
		return "The machine never had a Node, and a reboot does not run its bootstrap data again"
	case p.workload != nil && p.node == nil, p.nodeDeleted():
		return "The Node was deleted"
	case r != nil && r.Failure != "":
		return "The machine cannot be rebooted: " + r.Failure
	default:
		return ""
	}
}

// spent says why no further reboot is allowed, and is empty if one is. r may be nil.
func (p *pass) spent(r *infrav1.Reboot) string {
	switch {
	case p.retryLimit == 0:
		return "The retry limit is 0"
	case r == nil, p.asked() && !r.Asked:
		return ""
	case r.Attempts >= p.retryLimit:
		return "The Machine is still unhealthy after " + reboots(r.Attempts)
	case r.Attempts > 0 || r.PoweredOff == nil || r.Asked || p.asked():
		return ""
	}
	left := time.Until(r.PoweredOff.Add(p.cooldown))
	if left <= 0 {
		return ""
	}
	// A Machine that nobody has replaced by then gets its reboot after all.
	p.requeueWithin(left)
	return fmt.Sprintf("The Machine failed again within %s of its last reboot", p.cooldown)
}

// follow watches over a reboot, and gives it up if the instance does not follow.
func (p *pass) follow(ctx context.Context, r *infrav1.Reboot) (outcome, error) {
	if p.sight.state == ready {
		p.restartSight()
	}
	result := outcome{infrav1.RemediationRunning, infrav1.RebootingReason, fmt.Sprintf("The reboot is at the stage %s", r.Stage)}
	failure, patience := p.hopeless(), failingTimeLeft(r)
	if shown := conditions.Get(p.infra, infrav1.RebootingCondition); shown != nil && shown.Message != "" && shown.ObservedGeneration == p.infra.GetGeneration() {
		result.message += ": " + shown.Message
		if shown.Status == metav1.ConditionFalse && patience <= 0 {
			failure = cmp.Or(failure, shown.Message)
		}
	}
	if patience > 0 {
		p.requeueWithin(patience)
	}
	switch {
	case failure != "":
		return result, p.patch(ctx, p.infra, func() { r.Failure = lifecycle.Truncate(failure, lifecycle.MaxFailureBytes) })
	case r.Stage == infrav1.RebootFenced:
		return p.fence(ctx, r)
	default:
		return result, nil
	}
}

// grantWish removes the annotation once it has had its reboot, since nothing else ever does. The
// time-out starts anew, so that the health check can judge the Machine without it.
func (p *pass) grantWish(ctx context.Context, r *infrav1.Reboot) error {
	if err := p.patch(ctx, p.infra, func() { r.Since, r.TimeoutSeconds = now(), max(r.TimeoutSeconds, int32(verdictTime/time.Second)) }); err != nil {
		return err
	}
	return p.patch(ctx, p.machine, func() { delete(p.machine.Annotations, clusterv1.RemediateMachineAnnotation) })
}

func (p *pass) start(ctx context.Context) (outcome, error) {
	if util.IsControlPlaneMachine(p.machine) {
		stored, _ := p.turns.LoadOrStore(client.ObjectKeyFromObject(p.cluster), &sync.Mutex{})
		turn, _ := stored.(*sync.Mutex)
		turn.Lock()
		defer turn.Unlock()
		if waiting, err := p.awaitTurn(ctx); waiting != "" || err != nil {
			p.requeueWithin(pollInterval)
			return outcome{infrav1.RemediationPending, infrav1.WaitingForControlPlaneReason, waiting}, err
		}
	}
	if err := p.requestReboot(ctx); err != nil {
		return outcome{}, err
	}
	r := rebootOf(p.infra)
	p.event(ctx, corev1.EventTypeNormal, infrav1.RebootingReason, "Asked for reboot %d of %d", r.Attempts+1, max(p.retryLimit, r.Attempts+1))
	return p.follow(ctx, r)
}
