package reconciler

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/cluster-api/util/conditions"

	poolv1 "github.com/nodeyard/nodeyard/api/pool/v1beta1"
	"github.com/nodeyard/nodeyard/internal/lifecycle"
	"github.com/nodeyard/nodeyard/internal/pool"
	"github.com/nodeyard/nodeyard/internal/pool/remote"
)

const abandonRemedy = ". To leave its MachineSets as they are instead, annotate the pool with " + poolv1.AbandonAnnotation + "=true"

func (s *poolScope) set(conditionType string, status metav1.ConditionStatus, reason, message string) {
	const maxBytes = 8192
	conditions.Set(s.pool, metav1.Condition{Type: conditionType, Status: status, Reason: reason, Message: lifecycle.Truncate(message, maxBytes)})
}

// report sets a condition that is true unless there is a problem.
func (s *poolScope) report(conditionType, goodReason string, problem *pool.Problem) {
	if problem == nil {
		s.set(conditionType, metav1.ConditionTrue, goodReason, "")
	} else {
		s.set(conditionType, metav1.ConditionFalse, problem.Reason, problem.Message)
	}
}

// reportPaused takes why, or nothing.
func (s *poolScope) reportPaused(why string) {
	if why == "" {
		s.set(poolv1.PausedCondition, metav1.ConditionFalse, poolv1.NotPausedReason, "")
	} else {
		s.set(poolv1.PausedCondition, metav1.ConditionTrue, poolv1.PausedReason, why)
	}
}

func (s *poolScope) reportUnreachable(problem *pool.Problem) {
	// A manager that has just started knows no better than the last one did.
	if problem == remote.ErrConnecting && conditions.Has(s.pool, poolv1.ClusterReachableCondition) {
		return
	}
	s.report(poolv1.ClusterReachableCondition, "", problem)
	s.set(poolv1.SyncedCondition, metav1.ConditionUnknown, problem.Reason, "The pool cannot read the cluster")
	if s.deleting() {
		problem = &pool.Problem{Reason: poolv1.DeletionBlockedReason, Message: problem.Message + abandonRemedy}
	}
	s.report(poolv1.ReadyCondition, "", problem)
}

func (s *poolScope) reportPlan(plan *pool.Plan, refusal *pool.Problem) {
	s.pool.Status.ObservedGeneration = s.pool.Generation
	s.report(poolv1.ClusterReachableCondition, poolv1.ReachableReason, nil)
	if s.deleting() {
		s.report(poolv1.SyncedCondition, poolv1.SyncedReason, refusal)
		s.report(poolv1.ReadyCondition, "", deletionProgress(plan, refusal))
		return
	}
	obstacle := pool.Join(plan.Obstacles)
	s.report(poolv1.MachineSetsGeneratedCondition, poolv1.GeneratedReason, obstacle)
	s.report(poolv1.SyncedCondition, poolv1.SyncedReason, cmp.Or(refusal, obstacle, plan.Postponed))
	s.report(poolv1.ReadyCondition, poolv1.ReadyReason, cmp.Or(obstacle, refusal, machineProgress(s.pool.Status), plan.Postponed))
}

func deletionProgress(plan *pool.Plan, refusal *pool.Problem) *pool.Problem {
	switch sets := plan.SetNames(); {
	case refusal != nil:
		return &pool.Problem{Reason: poolv1.DeletionBlockedReason, Message: refusal.Message + abandonRemedy}
	case len(sets) > 0:
		return pool.Problemf(poolv1.DeletingReason, "waiting for the Machines of %s to be drained and deleted%s", strings.Join(sets, ", "), abandonRemedy)
	default:
		return &pool.Problem{Reason: poolv1.DeletingReason}
	}
}

func machineProgress(status poolv1.RemoteMachinePoolStatus) *pool.Problem {
	var failures, waits []string
	for _, set := range status.MachineSets {
		if set.ErrorReason != "" || set.ErrorMessage != "" {
			failures = append(failures, fmt.Sprintf("MachineSet %s: %s", set.Name, cmp.Or(set.ErrorMessage, set.ErrorReason)))
		} else if set.ReadyReplicas != set.Replicas {
			waits = append(waits, fmt.Sprintf("%s has %d ready of %d", set.Name, set.ReadyReplicas, set.Replicas))
		}
	}
	switch {
	case len(failures) > 0:
		return &pool.Problem{Reason: poolv1.MachinesFailedReason, Message: strings.Join(failures, ". ")}
	case len(waits) > 0:
		return &pool.Problem{Reason: poolv1.MachinesNotReadyReason, Message: strings.Join(waits, "; ")}
	default:
		return nil
	}
}

func (s *poolScope) writeStatus(ctx context.Context) error {
	if equality.Semantic.DeepEqual(s.stored.Status, s.pool.Status) {
		return nil
	}
	before := conditions.GetReason(s.stored, poolv1.ReadyCondition)
	if err := s.storeStatus(ctx); err != nil {
		return err
	}
	if ready := conditions.Get(s.pool, poolv1.ReadyCondition); ready != nil && ready.Reason != before && pool.IsTrouble(ready.Reason) {
		s.event(ctx, corev1.EventTypeWarning, ready.Reason, ready.Message)
	}
	return nil
}

func (s *poolScope) storeStatus(ctx context.Context) error {
	if err := s.Client.Status().Update(ctx, s.pool); err != nil {
		return fmt.Errorf("writing the status: %w", err)
	}
	s.stored = s.pool.DeepCopy()
	return nil
}
