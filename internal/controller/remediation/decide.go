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

// outcome is where a reconcile left a remediation.
type outcome struct {
	phase           infrav1.RemediationPhase
	reason, message string
}

var awaitingWorkload = outcome{infrav1.RemediationPending, infrav1.WaitingForHealthCheckReason, "The workload cluster cannot be reached, so the health check's result may be outdated"}

func (s *remediationScope) healthy() bool {
	return conditions.IsTrue(s.machine, clusterv1.MachineHealthCheckSucceededCondition)
}

// asked is true while an annotation, and not a check, makes the Machine unhealthy.
func (s *remediationScope) asked() bool { return annotations.HasRemediateMachine(s.machine) }

func (s *remediationScope) decide(ctx context.Context) (outcome, error) {
	switch {
	case s.machine == nil:
		return outcome{infrav1.RemediationFailed, infrav1.NotReplaceableReason, "There is no Machine of this name in a Cluster: delete this object"}, nil
	case !s.machine.DeletionTimestamp.IsZero():
		return outcome{infrav1.RemediationDeleting, infrav1.HandedBackReason, "The Machine is being deleted"}, nil
	case !scope.Unhealthy(s.machine):
		return s.awaitVerdict(ctx)
	}
	if result, err := s.awaitHost(ctx); result != (outcome{}) || err != nil {
		return result, err
	}
	return s.remediate(ctx)
}

// remediate is for an unhealthy Machine whose host is not known to be down.
func (s *remediationScope) remediate(ctx context.Context) (outcome, error) {
	r := rebootOf(s.infra)
	if r.UnderWay() && r.Failure == "" {
		if result, err := s.follow(ctx, r); r.Failure == "" || err != nil {
			return result, err
		}
	}
	if s.asked() && r != nil && r.Asked && r.Attempts > 0 && r.Failure == "" {
		if err := s.grantWish(ctx, r); err != nil {
			return outcome{}, err
		}
	}

	doubted, hopeless := s.doubtVerdict(), s.hopeless()
	switch {
	case hopeless == "" && r != nil && r.Attempts > 0 && timeLeft(r) > 0:
		s.requeueWithin(timeLeft(r))
		return outcome{infrav1.RemediationWaiting, infrav1.WaitingForRecoveryReason, fmt.Sprintf(
			"Reboot %d of %d is done. The Machine has until %s to become healthy", r.Attempts, max(s.retryLimit, r.Attempts), r.Deadline().UTC().Format(time.RFC3339))}, nil
	case doubted && s.sight.state == unreadable:
		return awaitingWorkload, nil
	case s.justResumed():
		return outcome{infrav1.RemediationPending, infrav1.WaitingForHealthCheckReason, "The pause has ended: waiting for the health check to run again"}, nil
	case s.node != nil && !s.asked() && s.coverage.Outdated(s.node):
		s.restartSight()
		s.requeueWithin(verdictTime)
		return outcome{infrav1.RemediationPending, infrav1.WaitingForHealthCheckReason, "The Machine no longer has any of the health check's unhealthy conditions: waiting for the check to run again"}, nil
	case doubted:
		return outcome{infrav1.RemediationPending, infrav1.WaitingForHealthCheckReason, "The Node is Ready: waiting for the health check to run again"}, nil
	case hopeless != "":
		return s.handBack(ctx, hopeless)
	}
	if spent := s.spent(r); spent != "" {
		return s.handBack(ctx, spent)
	}
	return s.start(ctx)
}

// awaitVerdict does nothing to a Machine that no health check finds unhealthy.
func (s *remediationScope) awaitVerdict(ctx context.Context) (outcome, error) {
	s.restartSight()
	result := outcome{infrav1.RemediationPending, infrav1.WaitingForHealthCheckReason, "No MachineHealthCheck has found the Machine unhealthy"}
	if r := rebootOf(s.infra); s.healthy() && r != nil && r.Attempts > 0 {
		result = outcome{infrav1.RemediationSucceeded, infrav1.RecoveredReason, "The Machine is healthy again"}
	}
	if left := time.Until(s.request.GetCreationTimestamp().Add(verdictTime)); left > 0 {
		s.requeueWithin(left)
		return result, nil
	}
	// A health check records no verdict while a request exists, as one does after a move or a restore,
	// and serves no further Machine. It makes a new one if need be, and the attempts are in the claim.
	s.event(ctx, corev1.EventTypeNormal, "RemediationDropped", "No MachineHealthCheck finds the Machine unhealthy, or the Machine is exempt from remediation, "+
		"so its remediation is deleted. To reboot a healthy Machine, annotate it with %s", clusterv1.RemediateMachineAnnotation)
	return result, s.Client.Delete(ctx, s.request, client.Preconditions{UID: new(s.request.GetUID())})
}

// doubtVerdict is true while a Ready Node may be news to the health check, as after a pause, and while
// an unreadable one may yet turn out to be Ready.
func (s *remediationScope) doubtVerdict() bool {
	if s.sight.state == unready || s.asked() {
		return false
	}
	// Cluster API has not looked at all yet.
	if s.sight.state == ready && conditions.Has(s.machine, clusterv1.MachineNodeReadyCondition) && !conditions.IsTrue(s.machine, clusterv1.MachineNodeReadyCondition) {
		s.restartSight()
	}
	left := verdictTime - time.Since(s.sight.since)
	if left > 0 {
		s.requeueWithin(min(left, pollInterval))
	}
	return left > 0
}

// hopeless says why no reboot can help, and is empty if one might.
func (s *remediationScope) hopeless() string {
	ref := s.machine.Spec.InfrastructureRef
	switch r := rebootOf(s.infra); {
	case s.infra == nil:
		return fmt.Sprintf("%s %s is gone, or is not managed by Nodeyard", ref.Kind, ref.Name)
	case s.infra.Binding().ProviderID == "":
		return "The machine was never provisioned"
	case kinds.Provisioned(s.infra) == nil:
		return "The machine has no instance that Nodeyard manages"
	case s.infra.SharedStatus().Phase == infrav1.MachineLost:
		return "The instance no longer belongs to the machine"
	case !s.machine.Status.NodeRef.IsDefined():
		return "The machine never had a Node, and a reboot does not run its bootstrap data again"
	case s.workload != nil && s.node == nil, s.nodeDeleted():
		return "The Node was deleted"
	case r != nil && r.Failure != "":
		return "The machine cannot be rebooted: " + r.Failure
	default:
		return ""
	}
}

// spent says why no further reboot is allowed, and is empty if one is. r may be nil.
func (s *remediationScope) spent(r *infrav1.Reboot) string {
	switch {
	case s.retryLimit == 0:
		return "The retry limit is 0"
	case r == nil, s.asked() && !r.Asked:
		return ""
	case r.Attempts >= s.retryLimit:
		return "The Machine is still unhealthy after " + reboots(r.Attempts)
	case r.Attempts > 0 || r.PoweredOff == nil || r.Asked || s.asked():
		return ""
	}
	left := time.Until(r.PoweredOff.Add(s.cooldown))
	if left <= 0 {
		return ""
	}
	// A Machine that nobody has replaced by then gets its reboot after all.
	s.requeueWithin(left)
	return fmt.Sprintf("The Machine failed again within %s of its last reboot", s.cooldown)
}

// follow watches over a reboot, and gives it up if the instance does not follow.
func (s *remediationScope) follow(ctx context.Context, r *infrav1.Reboot) (outcome, error) {
	if s.sight.state == ready {
		s.restartSight()
	}
	result := outcome{infrav1.RemediationRunning, infrav1.RebootingReason, fmt.Sprintf("The reboot is at the stage %s", r.Stage)}
	failure, patience := s.hopeless(), failingTimeLeft(r)
	if shown := conditions.Get(s.infra, infrav1.RebootingCondition); shown != nil && shown.Message != "" && shown.ObservedGeneration == s.infra.GetGeneration() {
		result.message += ": " + shown.Message
		if shown.Status == metav1.ConditionFalse && patience <= 0 {
			failure = cmp.Or(failure, shown.Message)
		}
	}
	if patience > 0 {
		s.requeueWithin(patience)
	}
	switch {
	case failure != "":
		return result, s.patch(ctx, s.infra, func() { r.Failure = lifecycle.Truncate(failure, lifecycle.MaxFailureBytes) })
	case r.Stage == infrav1.RebootFenced:
		return s.fence(ctx, r)
	default:
		return result, nil
	}
}

// grantWish removes the annotation once it has had its reboot, since nothing else ever does. The
// time-out starts anew, so that the health check can judge the Machine without it.
func (s *remediationScope) grantWish(ctx context.Context, r *infrav1.Reboot) error {
	if err := s.patch(ctx, s.infra, func() { r.Since, r.TimeoutSeconds = now(), max(r.TimeoutSeconds, int32(verdictTime/time.Second)) }); err != nil {
		return err
	}
	return s.patch(ctx, s.machine, func() { delete(s.machine.Annotations, clusterv1.RemediateMachineAnnotation) })
}

func (s *remediationScope) start(ctx context.Context) (outcome, error) {
	if util.IsControlPlaneMachine(s.machine) {
		stored, _ := s.turns.LoadOrStore(client.ObjectKeyFromObject(s.cluster), &sync.Mutex{})
		turn, _ := stored.(*sync.Mutex)
		turn.Lock()
		defer turn.Unlock()
		if waiting, err := s.awaitTurn(ctx); waiting != "" || err != nil {
			s.requeueWithin(pollInterval)
			return outcome{infrav1.RemediationPending, infrav1.WaitingForControlPlaneReason, waiting}, err
		}
	}
	if err := s.requestReboot(ctx); err != nil {
		return outcome{}, err
	}
	r := rebootOf(s.infra)
	s.event(ctx, corev1.EventTypeNormal, infrav1.RebootingReason, "Requested reboot %d of %d", r.Attempts+1, max(s.retryLimit, r.Attempts+1))
	return s.follow(ctx, r)
}
