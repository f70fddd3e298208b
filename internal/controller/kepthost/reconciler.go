// Package kepthost looks after hosts that wait for their groups' next machines, and releases those that are let go.
// ../../lifecycle/reuse decides, and describes how a host passes from one machine to the next.
package kepthost

import (
	"cmp"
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
	"github.com/nodeyard/nodeyard/internal/driver"
	"github.com/nodeyard/nodeyard/internal/driver/account"
	"github.com/nodeyard/nodeyard/internal/driver/executor"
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
	// claimed is true if a machine has claimed the host.
	claimed bool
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
	}
	// The cache will do to go on keeping the host.
	if !s.Deleting() {
		if act, err := s.decide(ctx, s.Client); act == nil {
			s.watchHost(ctx)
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
		s.claimed = true
		s.keep(fmt.Sprintf("%s %s has claimed it", s.kind.Name, s.group.Machines[i].GetName()))
		return nil, nil
	}
	if s.Deleting() {
		return s.end, nil
	}
	i := slices.IndexFunc(s.group.Hosts, func(h reuse.Host) bool { return h.ID == id })
	if i < 0 {
		return nil, nil
	}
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

// end is for a deleted KeptHost whose host no machine claims. The garbage collector deletes one whose group has gone,
// and also one that a restore has brought back with its owner's old UID.
func (s *hostScope) end(ctx context.Context) error {
	begun := s.host.Annotations[releasingAnnotation] != ""
	due := s.host.DeletionTimestamp.Add(s.SettleTime)
	switch {
	case s.Abandoned():
		return s.Abandon(ctx)
	case !begun && s.ownerWasReplaced():
		return s.recreate(ctx)
	case !begun && s.Cluster != nil && !s.group.Going && !s.group.Found && time.Now().Before(due):
		s.releaseAt(due, s.group.Key.String()+" is gone")
		return nil
	default:
		return s.release(ctx)
	}
}

// recreate takes a deletion back. A crash in between leaves an orphan, with its data.
func (s *hostScope) recreate(ctx context.Context) error {
	again := &infrav1.KeptHost{Spec: s.host.Spec, ObjectMeta: metav1.ObjectMeta{
		Namespace: s.host.Namespace, Name: s.host.Name, Labels: s.host.Labels, Annotations: s.host.Annotations,
		Finalizers: []string{infrav1.KeptHostFinalizer}, OwnerReferences: []metav1.OwnerReference{*s.group.Owner},
	}}
	if err := s.RemoveFinalizer(ctx); err != nil {
		return err
	}
	if err := s.Client.Create(ctx, again); err != nil {
		s.Event(ctx, corev1.EventTypeWarning, "Abandoned", "%s was left as it is, because this object could not be made again under its present owner (%v). See `nodeyard orphans`", s.Claim().ID, err)
	}
	return nil
}

// watchHost tells of a host that is not as it was left. It goes by the inventory, and decides nothing.
func (s *hostScope) watchHost(ctx context.Context) {
	if s.claimed || s.reason != infrav1.HostKeptReason {
		return
	}
	if _, err := s.connect(ctx); err != nil || !s.SameIdentity() {
		return
	}
	s.SetPace(account.AtRest)
	if listed, _ := s.Account.Instance(s.Claim().ID); listed.ID != "" && (!executor.Owns(s.Claim(), listed) || listed.Phase == driver.Quarantined) {
		s.reason = infrav1.KeptHostUnavailableReason
		s.message = fmt.Sprintf("%s is no longer held as it was left, so its data may be lost or open to others: check the host, which the back end shows as %s",
			s.host.Spec.Hostname, cmp.Or(listed.State, string(listed.Phase)))
	}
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
	// The reference to a group that has gone must stay for the garbage collector.
	if s.group.Owner != nil && !s.Deleting() && !s.group.Going && (s.group.Found || len(s.host.OwnerReferences) == 0) {
		s.host.OwnerReferences = []metav1.OwnerReference{*s.group.Owner}
	}
}

// follow returns the action for a verdict, or nil. A surplus must last for the settle time, in which a scale-down or a
// template that was a mistake can be taken back.
func (s *hostScope) follow(verdict reuse.Verdict) func(context.Context) error {
	const byHand = "Deleting this object releases the host, and may erase all its disks"
	if verdict == reuse.Parked {
		s.Annotate(kept.ParkedAnnotation, "true")
	}
	why := map[reuse.Verdict]string{
		reuse.Needed:     "Waiting for the next machine of %s",
		reuse.Unclear:    "It stays kept, because %s is paused or cannot be found. " + byHand,
		reuse.Maintained: "It stays kept for %s while it is under maintenance, or its last Machine is still there",
		reuse.Parked:     "It stays kept, because %s is or was scaled to zero. " + byHand,
		reuse.Autoscaled: "It stays kept, because the autoscaler sets the replicas of %s. " + byHand,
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
		s.releaseAt(since.Add(s.SettleTime), why)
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

func (s *hostScope) releaseAt(due time.Time, why string) {
	s.reason, s.message = infrav1.HostSurplusReason, fmt.Sprintf("It will be released at %s, because %s", due.UTC().Format(time.RFC3339), why)
	s.RequeueWithin(time.Until(due))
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
