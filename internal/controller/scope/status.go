package scope

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/tools/events"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/conditions"
	ctrl "sigs.k8s.io/controller-runtime"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/controller/kinds"
	"github.com/nodeyard/nodeyard/internal/driver"
	"github.com/nodeyard/nodeyard/internal/driver/account"
	"github.com/nodeyard/nodeyard/internal/driver/executor"
	"github.com/nodeyard/nodeyard/internal/lifecycle"
)

// MaxMessageBytes is the room for a condition's message.
const MaxMessageBytes = 8192

// Event tells the user of something. It is logged too, since a terminating namespace takes no events.
func Event(ctx context.Context, recorder events.EventRecorder, about runtime.Object, eventType, reason, format string, args ...any) {
	const maxNoteBytes = 1024
	note := fmt.Sprintf(format, args...)
	ctrl.LoggerFrom(ctx).Info(lifecycle.Truncate(note, MaxMessageBytes), "reason", reason)
	recorder.Eventf(about, nil, eventType, reason, reason, "%s", lifecycle.Truncate(note, maxNoteBytes))
}

// SetCondition sets a condition, under the reason by which the object's kind knows it.
func (s *Scope) SetCondition(conditionType string, ok bool, reason, message string) {
	conditions.Set(s.object, metav1.Condition{
		Type: conditionType, Status: conditions.BoolToStatus(ok),
		Reason: s.object.KnownReason(reason), Message: lifecycle.Truncate(message, MaxMessageBytes),
	})
}

// Reason gives the shared reason for an error with which the work of a reconcile ended.
func (s *Scope) Reason(err error) string {
	_, settling := errors.AsType[*executor.SettlingError](err)
	switch {
	case errors.Is(err, account.ErrNotYet):
		return infrav1.WaitingForBackendReason
	case settling:
		return infrav1.WaitingForCallToSettleReason
	case driver.IsRateLimit(err):
		return infrav1.RateLimitedReason
	case driver.Is(err, driver.NoCapacity):
		return infrav1.NoCapacityReason
	case driver.Is(err, driver.Misconfigured) && s.unavailable != nil:
		return infrav1.CredentialsInvalidReason
	case driver.Is(err, driver.Misconfigured):
		return infrav1.MisconfiguredReason
	default:
		return infrav1.BackendUnreachableReason
	}
}

// IsInstanceError reports whether the error with which a reconcile ended is about its own instance, and not about
// the back end as a whole or a wait.
func (s *Scope) IsInstanceError(err error) bool {
	_, fromBackend := errors.AsType[*driver.Error](err)
	return fromBackend && s.unavailable == nil && !driver.IsRateLimit(err)
}

// ReportBackend sets BackendAvailable from how the reconcile ended, if it had need of the back end.
func (s *Scope) ReportBackend(err error) {
	switch {
	case !s.connected, errors.Is(s.unavailable, account.ErrNotYet):
	case s.unavailable != nil, driver.IsRateLimit(err), err != nil && s.Reason(err) == infrav1.BackendUnreachableReason:
		s.SetCondition(infrav1.BackendAvailableCondition, false, s.Reason(err), err.Error())
	case s.Limits.NoClaims != nil:
		s.SetCondition(infrav1.BackendAvailableCondition, true, infrav1.AvailableReason, "This object keeps working, but new objects cannot use its credentials, because "+s.Limits.NoClaims.Error())
	default:
		s.SetCondition(infrav1.BackendAvailableCondition, true, infrav1.AvailableReason, "")
	}
}

func (s *Scope) writeStatus(ctx context.Context, report func()) error {
	// Older providers stored conditions without a reason, which the API server no longer accepts.
	s.object.SetConditions(slices.DeleteFunc(s.object.GetConditions(), func(c metav1.Condition) bool { return c.Reason == "" }))
	if s.Paused() {
		s.SetCondition(clusterv1.PausedCondition, true, clusterv1.PausedReason, cmp.Or(s.PausedBecause, "The Cluster is paused, or this object has the annotation "+clusterv1.PausedAnnotation))
	} else {
		s.SetCondition(clusterv1.PausedCondition, false, clusterv1.NotPausedReason, "")
		report()
		s.object.Mirror()
	}
	if s.unchanged() {
		return nil
	}
	if err := s.Client.Status().Update(ctx, s.object); err != nil {
		return fmt.Errorf("writing the status: %w", err)
	}
	s.noteWrite(s.object)
	s.announceTroubles(ctx)
	return nil
}

// announceTroubles leaves a trace of each new one, since a condition shows only the present.
func (s *Scope) announceTroubles(ctx context.Context) {
	known := kinds.Troubles(s.stored)
	for _, trouble := range kinds.Troubles(s.object) {
		// These are announced where they happen.
		told := trouble.Shared == infrav1.ProvisioningFailedReason || trouble.Shared == infrav1.AdoptionRefusedReason || trouble.Shared == infrav1.ImportFailedReason
		if !told && !slices.ContainsFunc(known, func(t kinds.Trouble) bool { return t.Shared == trouble.Shared }) {
			s.Event(ctx, corev1.EventTypeWarning, trouble.Reason, "%s", trouble.Message)
		}
	}
}
