// Package kepthost looks after hosts that wait for their groups' next machines, and releases those that are let go.
// ../../lifecycle/reuse decides, and describes how a host passes from one machine to the next.
package kepthost

import (
	"context"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/handler"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/claims/kept"
	"github.com/nodeyard/nodeyard/internal/controller/kinds"
	"github.com/nodeyard/nodeyard/internal/controller/scope"
	"github.com/nodeyard/nodeyard/internal/lifecycle"
	"github.com/nodeyard/nodeyard/internal/lifecycle/reuse"
)

// Reconciler reconciles the KeptHosts of one machine kind.
type Reconciler struct {
	*scope.Controller
	Kind kinds.Kind[infrav1.Machine]
}

// SetupWithManager starts the controller. It polls the groups, since a control plane can be of any kind.
func (r *Reconciler) SetupWithManager(mgr ctrl.Manager, options controller.Options) error {
	return ctrl.NewControllerManagedBy(mgr).Named(r.Backend.Name+"-kepthost").For(&infrav1.KeptHost{}).WithOptions(options).
		Watches(r.Kind.New(), handler.EnqueueRequestsFromMapFunc(r.inheritedBy)).WatchesRawSource(r.Source()).Complete(r)
}

// inheritedBy names the KeptHost of the host that a machine has taken over.
func (r *Reconciler) inheritedBy(_ context.Context, object client.Object) []ctrl.Request {
	machine, is := object.(infrav1.Machine)
	if !is || machine.Binding().Claim == nil || machine.Binding().Claim.Inherited == nil {
		return nil
	}
	return []ctrl.Request{{NamespacedName: client.ObjectKey{Namespace: machine.GetNamespace(), Name: kinds.KeptHostName(r.Kind.Name, machine.GetClaim().ID)}}}
}

// hostScope is one reconcile of one KeptHost.
type hostScope struct {
	*scope.Scope
	kind  kinds.Kind[infrav1.Machine]
	host  *infrav1.KeptHost
	group *kept.Group
	seen  lifecycle.Observation
	// reason and message become the Ready condition.
	reason, message string
}

// Reconcile implements reconcile.Reconciler.
func (r *Reconciler) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	host := &infrav1.KeptHost{}
	if ours, err := r.Load(ctx, request.NamespacedName, host); !ours || host.Spec.MachineKind != r.Kind.Name {
		return ctrl.Result{}, err
	}
	if later, behind := r.AwaitOwnWrite(host); behind {
		return later, nil
	}
	group, err := kept.Read(ctx, r.Environment, r.Kind.Name, kept.KeyOfHost(host))
	if err != nil {
		return ctrl.Result{}, err
	}
	s := &hostScope{Scope: r.Begin(host, group.Cluster), kind: r.Kind, host: host, group: group}
	defer s.Release()
	s.RequeueWithin(s.Accounts.Options().RestInterval)
	if !s.Paused() {
		err = s.run(ctx)
	}
	return s.End(ctx, err, func() { s.report(err) })
}

func (s *hostScope) run(ctx context.Context) error {
	switch {
	case s.Claim() == nil && s.Deleting():
		return s.RemoveFinalizer(ctx)
	case s.Claim() == nil:
		s.reason, s.message = infrav1.MisconfiguredReason, "This is a copy of another KeptHost, and holds nothing: delete it"
		return nil
	case s.Abandoned():
		return s.Abandon(ctx)
	}
	// The cache will do to go on keeping the host.
	if !s.Deleting() {
		if act, err := s.decide(ctx, s.Client); act == nil {
			return err
		}
	}
	act, err := s.decide(ctx, s.Live)
	if act == nil {
		return err
	}
	return act(ctx)
}

// decide returns nil if the host is only to be kept.
func (s *hostScope) decide(ctx context.Context, reader client.Reader) (func(context.Context) error, error) {
	if err := s.group.ReadMembers(ctx, s.Environment, reader, s.kind); err != nil {
		return nil, err
	}
	id := s.Claim().ID
	if i := slices.IndexFunc(s.group.Members, func(m reuse.Member) bool { return m.ID == id }); i >= 0 {
		if s.succeededBy(s.group.Machines[i]) {
			return s.drop, nil
		}
		s.keep(fmt.Sprintf("%s %s has claimed it", s.kind.Name, s.group.Machines[i].GetName()))
		return nil, nil
	}
	if s.Deleting() && s.ownerWasReplaced() {
		return func(ctx context.Context) error {
			return s.Abandon(ctx, "It was not erased, because only an outdated owner reference may have had this object deleted")
		}, nil
	} else if s.Deleting() {
		return s.release, nil
	}
	i := slices.IndexFunc(s.group.Hosts, func(h reuse.Host) bool { return h.ID == id })
	if i < 0 {
		return nil, nil
	}
	s.group.Going = s.group.Going || s.ownerIsGone()
	if err := s.AddFinalizer(ctx); err != nil {
		return nil, err
	}
	return s.follow(reuse.Judge(s.group.Group, s.group.Hosts[i])), nil
}

// succeededBy reports whether a machine runs on the host, and so holds it with no help.
func (s *hostScope) succeededBy(machine infrav1.Machine) bool {
	claim := kinds.Provisioned(machine)
	return claim != nil && machine.GetDeletionTimestamp().IsZero() &&
		(claim.Mark == s.Claim().Mark || (claim.Inherited != nil && claim.Inherited.Mark == s.Claim().Mark))
}

// ownerIsGone tells a group that was deleted from one that a restore has yet to bring back, which drops owner references.
func (s *hostScope) ownerIsGone() bool {
	return len(s.host.OwnerReferences) > 0 && !slices.ContainsFunc(s.host.OwnerReferences, s.group.Has)
}

// ownerWasReplaced is true after a restore that has kept owner references, on which the garbage collector then acts.
func (s *hostScope) ownerWasReplaced() bool {
	now := s.group.Owner
	return now != nil && !s.group.Going && slices.ContainsFunc(s.host.OwnerReferences, func(owner metav1.OwnerReference) bool {
		return owner.Kind == now.Kind && owner.Name == now.Name && owner.UID != now.UID
	})
}

func (s *hostScope) keep(why string) {
	s.reason, s.message, s.host.Spec.SurplusSince = infrav1.HostKeptReason, why, nil
	if s.group.Owner != nil && !s.Deleting() && !s.group.Going {
		s.host.OwnerReferences = []metav1.OwnerReference{*s.group.Owner}
	}
}

// follow returns the action for a verdict, or nil. A surplus must last for the settle time, in which a scale-down or a
// template that was a mistake can be taken back.
func (s *hostScope) follow(verdict reuse.Verdict) func(context.Context) error {
	why := map[reuse.Verdict]string{
		reuse.Needed:     "Waiting for the next machine of %s",
		reuse.Unclear:    "It stays kept, because %s is paused or cannot be found. If that is gone for good, delete this object to release the host",
		reuse.Maintained: "It stays kept for %s while it is under maintenance, or its last Machine is still there",
		reuse.Parked:     "It stays kept while %s is scaled to zero. To release the host, delete this object or the group",
		reuse.Shrunk:     "%s has all of its replicas without it",
		reuse.TurnedOff:  "%s no longer has hostReuse",
		reuse.GroupGone:  "%s is deleted",
	}[verdict]
	why = fmt.Sprintf(why, s.group.Key)
	if verdict < reuse.Shrunk {
		s.keep(why)
		return nil
	}
	if s.host.Spec.SurplusSince == nil && verdict != reuse.GroupGone {
		s.host.Spec.SurplusSince = new(metav1.Now().Rfc3339Copy())
	}
	if since := s.host.Spec.SurplusSince; verdict != reuse.GroupGone && time.Since(since.Time) < s.SettleTime {
		due := since.Add(s.SettleTime)
		s.reason, s.message = infrav1.HostSurplusReason, fmt.Sprintf("It will be released at %s, because %s", due.UTC().Format(time.RFC3339), why)
		s.RequeueWithin(time.Until(due))
		return nil
	}
	return func(ctx context.Context) error {
		if err := s.delete(ctx); err != nil {
			return err
		}
		s.Event(ctx, corev1.EventTypeNormal, infrav1.HostReleasingReason, "Letting %s go, because %s", s.host.Spec.Hostname, why)
		return nil
	}
}

// drop removes the finalizer first. Otherwise the machine could hand the host back to an object that is being deleted.
func (s *hostScope) drop(ctx context.Context) error {
	if s.Deleting() {
		return s.RemoveFinalizer(ctx)
	}
	controllerutil.RemoveFinalizer(s.host, infrav1.KeptHostFinalizer)
	if err := s.Save(ctx); err != nil {
		return err
	}
	return s.delete(ctx)
}

// delete fails if a machine has locked the object since it was read.
func (s *hostScope) delete(ctx context.Context) error {
	s.reason = ""
	return s.Client.Delete(ctx, s.host, client.Preconditions{UID: &s.host.UID, ResourceVersion: &s.host.ResourceVersion})
}

func (s *hostScope) report(err error) {
	s.ReportBackend(err)
	switch reason := s.Reason(err); {
	case err == nil:
	case reason == infrav1.WaitingForBackendReason, reason == infrav1.WaitingForCallToSettleReason:
		s.reason, s.message = infrav1.HostReleasingReason, err.Error()
	default:
		s.reason, s.message = infrav1.DeletionBlockedReason, err.Error()+lifecycle.AbandonRemedy
	}
	if s.reason != "" {
		s.SetCondition(infrav1.ReadyCondition, s.reason == infrav1.HostKeptReason, s.reason, s.message)
	}
}
