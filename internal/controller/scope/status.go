package scope

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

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
)

// AbandonRemedy ends the message of a deletion that needs a person.
const AbandonRemedy = ". To leave it as it is instead, annotate this object with " + infrav1.AbandonAnnotation + "=true"

// The room for a condition's message, and for a failure in a claim.
const (
	MaxMessageBytes = 8192
	MaxFailureBytes = 1024
)

// Event tells the user of something. It is logged too, since a terminating namespace takes no events.
func Event(ctx context.Context, recorder events.EventRecorder, about runtime.Object, eventType, reason, format string, args ...any) {
	const maxNoteBytes = 1024
	note := fmt.Sprintf(format, args...)
	ctrl.LoggerFrom(ctx).Info(Truncate(note, MaxMessageBytes), "reason", reason)
	recorder.Eventf(about, nil, eventType, reason, reason, "%s", Truncate(note, maxNoteBytes))
}

// SetCondition sets a condition, under the reason by which the object's kind knows it.
func (p *Pass) SetCondition(conditionType string, ok bool, reason, message string) {
	conditions.Set(p.object, metav1.Condition{
		Type: conditionType, Status: conditions.BoolToStatus(ok),
		Reason: p.object.KnownReason(reason), Message: Truncate(message, MaxMessageBytes),
	})
}

// Reason gives the shared reason for an error with which the work of a pass ended.
func (p *Pass) Reason(err error) string {
	_, settling := errors.AsType[*SettlingError](err)
	switch {
	case errors.Is(err, account.ErrNotYet):
		return infrav1.WaitingForBackendReason
	case settling:
		return infrav1.WaitingForCallToSettleReason
	case driver.IsRateLimit(err):
		return infrav1.RateLimitedReason
	case driver.Is(err, driver.NoCapacity):
		return infrav1.NoCapacityReason
	case driver.Is(err, driver.Misconfigured) && p.unavailable != nil:
		return infrav1.CredentialsInvalidReason
	case driver.Is(err, driver.Misconfigured):
		return infrav1.MisconfiguredReason
	default:
		return infrav1.BackendUnreachableReason
	}
}

// Blames reports whether the error with which a pass ended is about its own instance, and not about
// the back end as a whole or a wait.
func (p *Pass) Blames(err error) bool {
	_, fromBackend := errors.AsType[*driver.Error](err)
	return fromBackend && p.unavailable == nil && !driver.IsRateLimit(err)
}

// ReportBackend sets BackendAvailable from how the pass ended, if it had need of the back end.
func (p *Pass) ReportBackend(err error) {
	switch {
	case !p.connected, errors.Is(p.unavailable, account.ErrNotYet):
	case p.unavailable != nil, driver.IsRateLimit(err), err != nil && p.Reason(err) == infrav1.BackendUnreachableReason:
		p.SetCondition(infrav1.BackendAvailableCondition, false, p.Reason(err), err.Error())
	case p.Limits.NoClaims != nil:
		p.SetCondition(infrav1.BackendAvailableCondition, true, infrav1.AvailableReason, "This object goes on, but no other can be made like it, since "+p.Limits.NoClaims.Error())
	default:
		p.SetCondition(infrav1.BackendAvailableCondition, true, infrav1.AvailableReason, "")
	}
}

func (p *Pass) writeStatus(ctx context.Context, report func()) error {
	// Older providers stored conditions without a reason, which the API server no longer accepts.
	p.object.SetConditions(slices.DeleteFunc(p.object.GetConditions(), func(c metav1.Condition) bool { return c.Reason == "" }))
	if p.Paused() {
		p.SetCondition(clusterv1.PausedCondition, true, clusterv1.PausedReason, "The Cluster is paused, or this object has the annotation "+clusterv1.PausedAnnotation)
	} else {
		p.SetCondition(clusterv1.PausedCondition, false, clusterv1.NotPausedReason, "")
		report()
		p.object.Mirror()
	}
	if p.unchanged() {
		return nil
	}
	if err := p.Client.Status().Update(ctx, p.object); err != nil {
		return fmt.Errorf("writing the status: %w", err)
	}
	p.noteWrite(p.object)
	p.announceTroubles(ctx)
	return nil
}

// announceTroubles leaves a trace of each new one, since a condition shows only the present.
func (p *Pass) announceTroubles(ctx context.Context) {
	known := kinds.Troubles(p.stored)
	for _, trouble := range kinds.Troubles(p.object) {
		// These two are announced where they happen.
		told := trouble.Shared == infrav1.ProvisioningFailedReason || trouble.Shared == infrav1.AdoptionRefusedReason
		if !told && !slices.ContainsFunc(known, func(t kinds.Trouble) bool { return t.Shared == trouble.Shared }) {
			p.Event(ctx, corev1.EventTypeWarning, trouble.Reason, "%s", trouble.Message)
		}
	}
}

// Truncate cuts text to at most limit bytes, between two characters.
func Truncate(text string, limit int) string {
	return strings.ToValidUTF8(text[:min(len(text), limit)], "")
}
