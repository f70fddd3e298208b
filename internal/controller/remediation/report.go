package remediation

import (
	"context"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/conditions"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/controller/kinds"
	"github.com/nodeyard/nodeyard/internal/controller/scope"
	"github.com/nodeyard/nodeyard/internal/lifecycle"
)

// handBack asks the Machine's owner to replace it. The owner, and never we, deletes it: only the owner
// knows of etcd's quorum and of its limits. The write fails if the Machine has changed, as by recovering.
func (s *remediationScope) handBack(ctx context.Context, why string) (outcome, error) {
	asked, owner := conditions.Get(s.machine, clusterv1.MachineOwnerRemediatedCondition), metav1.GetControllerOf(s.machine)
	done := asked != nil && asked.Status == metav1.ConditionFalse
	if obstacle := s.obstacle(why); obstacle != (outcome{}) && !done {
		return obstacle, nil
	}
	if owner == nil {
		return outcome{infrav1.RemediationFailed, infrav1.NotReplaceableReason, why + ". No MachineSet or control plane owns the Machine: fix it, or replace it yourself"}, nil
	}
	result := outcome{infrav1.RemediationDeleting, infrav1.HandedBackReason, fmt.Sprintf("%s. %s %s is expected to replace the Machine", why, owner.Kind, owner.Name)}
	// From here on the condition is the owner's to write.
	if done {
		if asked.Reason != clusterv1.MachineOwnerRemediatedWaitingForRemediationReason && asked.Message != "" {
			result.message += ", and says: " + asked.Message
		}
		return result, nil
	}
	err := s.patchMachineStatus(ctx, func() {
		conditions.Set(s.machine, metav1.Condition{
			Type: clusterv1.MachineOwnerRemediatedCondition, Status: metav1.ConditionFalse,
			Reason: clusterv1.MachineOwnerRemediatedWaitingForRemediationReason, Message: "Waiting for remediation",
		})
		// In the same write, since this tells that the hand-back is ours to withdraw.
		s.showOnMachine(result)
	})
	if err == nil {
		s.event(ctx, corev1.EventTypeWarning, infrav1.HandedBackReason, "%s", result.message)
	}
	return result, err
}

// obstacle returns the zero outcome unless a replacement could do harm. The machine's status only
// brings its controller's findings, so a missing finding is an obstacle too.
func (s *remediationScope) obstacle(why string) outcome {
	switch {
	case s.sight.state == unreadable:
		s.requeueWithin(pollInterval)
		return awaitingWorkload
	case (s.node != nil || s.namesake) && metav1.HasAnnotation(s.machine.ObjectMeta, infrav1.ForeignNodeHook):
		s.requeueWithin(verdictTime)
		return outcome{infrav1.RemediationFailed, infrav1.NotReplaceableReason, fmt.Sprintf(
			"%s, and Node %s may belong to another machine: restore a newer backup, or delete the Machine, which leaves that Node alone", why, s.machine.Status.NodeRef.Name)}
	case metav1.HasAnnotation(s.machine.ObjectMeta, infrav1.EndpointHook):
		return outcome{infrav1.RemediationFailed, infrav1.NotReplaceableReason,
			why + ", but its address is the control-plane endpoint, and the cluster would not survive a replacement: fix the machine, or move the cluster to a load balancer or DNS name"}
	// Cluster API drains and deletes by name.
	case s.namesake:
		s.requeueWithin(verdictTime)
		return outcome{infrav1.RemediationFailed, infrav1.NotReplaceableReason, fmt.Sprintf(
			"%s, but Node %s now belongs to another machine, and a replacement would drain and delete it: give that machine's Node another name", why, s.machine.Status.NodeRef.Name)}
	case s.infra == nil:
		return outcome{}
	case s.infra.GetAnnotations()[infrav1.LostClaimAnnotation] != "":
		id, _, _ := strings.Cut(s.infra.GetAnnotations()[infrav1.LostClaimAnnotation], " ")
		return outcome{infrav1.RemediationFailed, infrav1.NotReplaceableReason, fmt.Sprintf(
			"A replacement would duplicate the machine, because instance %s is marked with the machine's name but is not in its claim: see the machine's condition %s", id, infrav1.ReadyCondition)}
	// Where only a reservation tells of the instance.
	case conditions.GetReason(s.infra, infrav1.ReadyCondition) == infrav1.ClaimLostReason:
		return outcome{infrav1.RemediationFailed, infrav1.NotReplaceableReason,
			"A replacement would duplicate the machine, because " + conditions.GetMessage(s.infra, infrav1.ReadyCondition)}
	case s.mayHaveLostClaim():
		return outcome{infrav1.RemediationFailed, infrav1.NotReplaceableReason,
			why + ", and Nodeyard cannot ask the back end whether the machine still has an instance: see the machine's condition " + infrav1.BackendAvailableCondition}
	case s.node != nil && kinds.Unseen(s.infra):
		s.requeueWithin(verdictTime)
		return outcome{infrav1.RemediationFailed, infrav1.NotReplaceableReason, fmt.Sprintf(
			"%s, but the back end has not yet confirmed that no other machine owns Node %s: see the machine's condition %s", why, s.node.Name, infrav1.BackendAvailableCondition)}
	// Cluster API finds a Node by its provider ID, which on bare metal names the host and not its tenant.
	case s.infra.SharedStatus().Phase == infrav1.MachineLost && s.sight.state == ready:
		s.requeueWithin(verdictTime)
		return outcome{infrav1.RemediationFailed, infrav1.NotReplaceableReason, fmt.Sprintf(
			"%s, but Node %s is Ready and has the machine's provider ID, and a replacement would drain and delete it: restore a newer backup, or delete the Machine if that Node is not needed", why, s.node.Name)}
	default:
		return outcome{}
	}
}

// mayHaveLostClaim is true while the machine holds nothing, and has not been able to look for an instance that bears its mark.
func (s *remediationScope) mayHaveLostClaim() bool {
	if claim := kinds.OwnClaim(s.infra); claim != nil && claim.ID != "" {
		return false
	}
	return !conditions.Has(s.infra, infrav1.ReadyCondition) || conditions.IsFalse(s.infra, infrav1.BackendAvailableCondition) ||
		conditions.GetReason(s.infra, infrav1.ReadyCondition) == s.infra.KnownReason(infrav1.WaitingForBackendReason)
}

// report derives the request's whole status, and repeats it on the Machine.
func (s *remediationScope) report(ctx context.Context, result outcome) error {
	result.message = lifecycle.Truncate(result.message, scope.MaxMessageBytes)
	err := s.updateStatus(ctx, func(status *infrav1.RemediationStatus) {
		status.Phase, status.RetryCount, status.LastRemediated = result.phase, 0, nil
		if r := rebootOf(s.infra); r != nil && r.Attempts > 0 {
			status.RetryCount, status.LastRemediated = r.Attempts, r.PoweredOff
		}
		hopeful := result.phase == infrav1.RemediationPending || result.phase == infrav1.RemediationRunning || result.phase == infrav1.RemediationWaiting
		conditions.Set(s.request, metav1.Condition{Type: infrav1.RemediatingCondition, Status: conditions.BoolToStatus(hopeful), Reason: result.reason, Message: result.message})
		conditions.Set(s.request, metav1.Condition{Type: clusterv1.PausedCondition, Status: metav1.ConditionFalse, Reason: clusterv1.NotPausedReason})
	})
	// The health check writes that condition itself, together with its verdict.
	if err != nil || s.machine == nil || !scope.Unhealthy(s.machine) || !s.machine.DeletionTimestamp.IsZero() {
		return err
	}
	if shown := conditions.Get(s.machine, clusterv1.MachineExternallyRemediatedCondition); shown != nil && shown.Reason == result.reason && shown.Message == result.message {
		return nil
	}
	return s.patchMachineStatus(ctx, func() { s.showOnMachine(result) })
}

func (s *remediationScope) showOnMachine(result outcome) {
	conditions.Set(s.machine, metav1.Condition{Type: clusterv1.MachineExternallyRemediatedCondition, Status: metav1.ConditionFalse, Reason: result.reason, Message: result.message})
}

func (s *remediationScope) reportPaused(ctx context.Context, why string) error {
	return s.updateStatus(ctx, func(*infrav1.RemediationStatus) {
		conditions.Set(s.request, metav1.Condition{Type: clusterv1.PausedCondition, Status: metav1.ConditionTrue, Reason: clusterv1.PausedReason, Message: why})
	})
}

// clearMachineCondition does what the health check leaves to us.
func (s *remediationScope) clearMachineCondition(ctx context.Context) error {
	if !conditions.Has(s.machine, clusterv1.MachineExternallyRemediatedCondition) {
		return nil
	}
	return client.IgnoreNotFound(s.patchMachineStatus(ctx, func() { conditions.Delete(s.machine, clusterv1.MachineExternallyRemediatedCondition) }))
}

func (s *remediationScope) updateStatus(ctx context.Context, change func(*infrav1.RemediationStatus)) error {
	status := s.request.SharedStatus()
	before := status.DeepCopy()
	if change(status); equality.Semantic.DeepEqual(before, status) {
		return nil
	}
	if err := s.Client.Status().Update(ctx, s.request); err != nil {
		return fmt.Errorf("writing the status: %w", err)
	}
	return nil
}

func (s *remediationScope) patchMachineStatus(ctx context.Context, change func()) error {
	before := s.machine.DeepCopy()
	change()
	if err := s.Client.Status().Patch(ctx, s.machine, client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{})); err != nil {
		return fmt.Errorf("writing the status of Machine %s: %w", s.machine.Name, err)
	}
	return nil
}
