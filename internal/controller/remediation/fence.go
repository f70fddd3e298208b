package remediation

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/controller/kinds"
	"github.com/nodeyard/nodeyard/internal/controller/scope"
	"github.com/nodeyard/nodeyard/internal/driver"
)

// outOfService has Kubernetes delete a Node's Pods and detach its volumes without the kubelet's word.
// The value tells ours from an admin's.
var outOfService = corev1.Taint{Key: corev1.TaintNodeOutOfService, Value: "nodeyard", Effect: corev1.TaintEffectNoExecute}

// failoverTime is how long the API server may be out of reach before fencing is given up. It may have
// run on this very machine.
const failoverTime = time.Minute

// fence keeps a machine off until its Node has let go of Pods and volumes.
func (s *remediationScope) fence(ctx context.Context, r *infrav1.Reboot) (outcome, error) {
	s.requeueWithin(pollInterval)
	result := outcome{infrav1.RemediationRunning, infrav1.FencingReason, "The power is off. Waiting for the workload cluster's API server"}
	if !s.heldOff() {
		result.message = "Waiting for the back end to show that the power is off"
		return result, nil
	}
	held, err := s.taintAndList(ctx)
	switch {
	case err != nil && (time.Since(r.Since.Time) < failoverTime || (s.sight.state == unreadable && time.Since(s.sight.since) < failoverTime)):
		return result, nil
	case err != nil:
		s.event(ctx, corev1.EventTypeWarning, "FencingSkipped", "The workload cluster cannot be reached, so Nodeyard powers the machine on again")
	case len(held) > 0:
		result.message = "The power is off, and the Node is tainted as out of service. Waiting for the Node to release " + driver.Enumerate(held)
		return result, nil
	}
	result.message = "The machine is powered on again"
	return result, s.unfence(ctx)
}

// taintAndList names what the tainted Node still has to let go of.
func (s *remediationScope) taintAndList(ctx context.Context) ([]string, error) {
	if s.node == nil {
		return nil, errors.New("the Node cannot be read")
	}
	if err := s.syncTaint(ctx); err != nil {
		return nil, err
	}
	var (
		pods        corev1.PodList
		attachments storagev1.VolumeAttachmentList
		held        []string
	)
	if err := errors.Join(s.workload.List(ctx, &pods, client.MatchingFields{"spec.nodeName": s.node.Name}), s.workload.List(ctx, &attachments)); err != nil {
		return nil, err
	}
	for i := range pods.Items {
		if pod := &pods.Items[i]; evicted(ctx, pod) {
			held = append(held, "Pod "+client.ObjectKeyFromObject(pod).String())
		}
	}
	for _, attachment := range attachments.Items {
		if attachment.Spec.NodeName == s.node.Name {
			held = append(held, "VolumeAttachment "+attachment.Name)
		}
	}
	return held, nil
}

// evicted is false for a Pod that the taint leaves alone.
func evicted(ctx context.Context, pod *corev1.Pod) bool {
	if pod.DeletionTimestamp != nil {
		return true
	}
	return !slices.ContainsFunc(pod.Spec.Tolerations, func(t corev1.Toleration) bool {
		return t.ToleratesTaint(klog.FromContext(ctx), &outOfService, false)
	})
}

func (s *remediationScope) unfence(ctx context.Context) error {
	r := rebootOf(s.infra)
	if r == nil || r.Stage != infrav1.RebootFenced {
		return nil
	}
	return s.patch(ctx, s.infra, func() { r.Stage, r.Since, r.FailingSince = infrav1.RebootPoweringOn, now(), nil })
}

// fenceWanted is true while the record asks for the machine to be held off.
func (s *remediationScope) fenceWanted() bool {
	r := rebootOf(s.infra)
	return r != nil && r.Stage == infrav1.RebootFenced && r.Failure == "" && timeLeft(r) > 0 && scope.Unhealthy(s.machine)
}

// heldOff does not take the stage's word alone, which may come from an old backup.
func (s *remediationScope) heldOff() bool {
	if !s.fenceWanted() {
		return false
	}
	status := s.infra.SharedStatus()
	return status.Phase != infrav1.MachineLost && status.Instance.Power == infrav1.PowerOff
}

// syncTaint has the Node tainted exactly while its machine is held with the power confirmed off.
func (s *remediationScope) syncTaint(ctx context.Context) error {
	r := rebootOf(s.infra)
	if s.node == nil {
		if r != nil && r.Fencing && s.workload == nil {
			s.requeueWithin(pollInterval)
		}
		return nil
	}
	before := s.node.DeepCopy()
	i := slices.IndexFunc(s.node.Spec.Taints, func(t corev1.Taint) bool { return t.MatchTaint(&outOfService) })
	switch fenced := s.heldOff(); {
	case s.fenceWanted() && kinds.Unseen(s.infra):
		// An empty status is no word on the power.
		s.requeueWithin(pollInterval)
		return nil
	case fenced && i < 0:
		taint := outOfService
		taint.TimeAdded = new(now())
		s.node.Spec.Taints = append(s.node.Spec.Taints, taint)
	case !fenced && i >= 0 && s.node.Spec.Taints[i].Value == outOfService.Value:
		s.node.Spec.Taints = slices.Delete(s.node.Spec.Taints, i, i+1)
	default:
		return nil
	}
	if err := s.workload.Patch(ctx, s.node, client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{})); err != nil {
		s.node = before
		return fmt.Errorf("changing the taints of Node %s: %w", before.Name, err)
	}
	return nil
}
