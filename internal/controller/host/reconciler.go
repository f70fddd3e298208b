package host

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/annotations"
	"sigs.k8s.io/cluster-api/util/conditions"
	"sigs.k8s.io/cluster-api/util/labels"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/controller/kinds"
	"github.com/nodeyard/nodeyard/internal/controller/scope"
	"github.com/nodeyard/nodeyard/internal/driver/account"
	"github.com/nodeyard/nodeyard/internal/lifecycle"
)

// restorePatience is how long a restore waits for what keeps a machine from coming back, such as a host that is booting.
const restorePatience = 15 * time.Minute

// Workloads gives access to the Nodes of workload clusters.
type Workloads interface {
	GetClient(ctx context.Context, cluster client.ObjectKey) (client.Client, error)
	GetUncachedClient(ctx context.Context, cluster client.ObjectKey) (client.Client, error)
}

// Reconciler reconciles the maintenances of one back end.
type Reconciler struct {
	*scope.Controller
	Kind      kinds.Kind[infrav1.Machine]
	Workloads Workloads

	// turn lets one reconcile run at a time, so that no two maintenances start on one cluster. It guards the rest.
	turn    chan struct{}
	answers *answers
	// joined has the subscriptions of each maintenance.
	joined map[string]map[subscriber]bool
}

// NewReconciler returns one that remembers nothing yet.
func NewReconciler(environment scope.Environment, kind kinds.Kind[infrav1.Machine], workloads Workloads) *Reconciler {
	const restPolls = 10
	options := environment.Accounts.Options()
	return &Reconciler{
		Controller: scope.NewController(environment), Kind: kind, Workloads: workloads,
		turn: make(chan struct{}, 1), answers: newAnswers(2*options.BusyInterval, restPolls*options.RestInterval), joined: map[string]map[subscriber]bool{},
	}
}

// hostScope is one reconcile of one maintenance.
type hostScope struct {
	*Reconciler
	maintenance *infrav1.HostMaintenance
	site        Site
	connections
}

// errStale ends a reconcile that worked from an outdated object.
var errStale = errors.New("the HostMaintenance has changed")

// Reconcile implements reconcile.Reconciler.
func (r *Reconciler) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	select {
	case r.turn <- struct{}{}:
		defer func() { <-r.turn }()
	case <-ctx.Done():
		return ctrl.Result{}, ctx.Err()
	}
	s := &hostScope{Reconciler: r, maintenance: &infrav1.HostMaintenance{}}
	defer s.disconnect(request.Name)
	again, err := s.run(ctx, request.Name)
	switch {
	case errors.Is(err, account.ErrNotYet):
		return ctrl.Result{RequeueAfter: r.Accounts.Options().BusyInterval}, nil
	case errors.Is(err, errStale), apierrors.IsConflict(err), apierrors.IsNotFound(err):
		return ctrl.Result{RequeueAfter: time.Second}, nil
	case err != nil:
		return ctrl.Result{}, err
	default:
		return ctrl.Result{RequeueAfter: again}, nil
	}
}

// soon is the time between looks at what no watch tells of.
func (r *Reconciler) soon() time.Duration { return 2 * r.Accounts.Options().BusyInterval }

// run returns the time until the next look, or zero.
func (s *hostScope) run(ctx context.Context, name string) (time.Duration, error) {
	m := s.maintenance
	// The cache may still show a mode that has been taken back, or lack a maintenance that a Machine already names.
	err := s.Live.Get(ctx, client.ObjectKey{Name: name}, m)
	if client.IgnoreNotFound(err) != nil {
		return 0, err
	}
	exists := err == nil && m.Spec.Backend == s.Backend.Name
	if filter, labelled := m.Labels[clusterv1.WatchLabel]; exists && (annotations.HasPaused(m) || (labelled && s.WatchFilter != "" && filter != s.WatchFilter)) {
		return 0, nil
	}
	wanted := exists && m.DeletionTimestamp.IsZero() && m.Spec.Mode != infrav1.HostCordon && m.Spec.Replace != infrav1.ReplaceNever
	replacing, err := s.tend(ctx, name, wanted)
	switch {
	case err != nil:
		return 0, err
	case exists && (m.DeletionTimestamp.IsZero() || controllerutil.ContainsFinalizer(m, infrav1.HostMaintenanceFinalizer)):
		return s.maintain(ctx, replacing)
	case replacing:
		return s.soon(), nil
	default:
		return 0, nil
	}
}

func (s *hostScope) maintain(ctx context.Context, replacing bool) (again time.Duration, err error) {
	m := s.maintenance
	if restoring := !m.DeletionTimestamp.IsZero(); restoring && !s.Backend.Migrates {
		return s.soon(), s.finish(ctx, nil)
	}
	s.site, err = s.planner(s.Everywhere).Locate(ctx, m.Spec)
	if unlocated, is := errors.AsType[*Unlocated](err); is {
		if !m.DeletionTimestamp.IsZero() && (unlocated.Reason != infrav1.HostUnreadableReason || s.outOfPatience()) {
			if m.Spec.HostID != "" && unlocated.Reason == infrav1.HostUnreadableReason || unlocated.lost {
				s.event(ctx, corev1.EventTypeWarning, "NotMovedBack", "No machine is moved back. %s", unlocated.Message)
			}
			return s.soon(), s.finish(ctx, nil)
		}
		return s.Accounts.Options().RestInterval, s.writeStatus(ctx, func() { s.reportUnlocated(unlocated) })
	} else if err != nil {
		return 0, err
	}
	if err := s.pin(ctx); err != nil {
		return 0, err
	}
	plan, err := s.follow(ctx)
	if plan == nil {
		return 0, err
	}
	if plan.Restoring && err == nil && s.isRestored(plan) {
		return s.soon(), s.finish(ctx, plan)
	}
	if err := cmp.Or(s.writeStatus(ctx, func() { s.report(ctx, plan) }), err); err != nil {
		return 0, err
	}
	// Other people's guests will not leave a dead host soon.
	if plan.Mode == infrav1.HostDead && len(plan.Steps) == 0 && !plan.Restoring && !replacing {
		return s.Accounts.Options().RestInterval, nil
	}
	switch conditions.GetReason(m, infrav1.SafeToPowerOffCondition) {
	case infrav1.HostEmptyReason, infrav1.HostInUseReason, infrav1.HostNoRoomReason, infrav1.HostBlockedReason, infrav1.HostGuestsHiddenReason,
		infrav1.HostAliveReason, infrav1.HostQuorumLostReason:
		if !replacing {
			return s.Accounts.Options().RestInterval, nil
		}
	}
	return s.soon(), nil
}

func (s *hostScope) planner(reader client.Reader) Planner {
	return Planner{Reader: reader, Live: s.Live, Backend: s.Backend, Kinds: s.Kinds, Connect: s.connect, Unmanaged: s.unmanaged, Heartbeat: s.heartbeat, answers: s.answers}
}

func (r *Reconciler) unmanaged(object client.Object) string {
	switch watched := r.Credentials.Namespace; {
	case watched != "" && watched != object.GetNamespace():
		return "the manager watches only the namespace " + watched
	case r.WatchFilter != "" && !labels.HasWatchLabel(object, r.WatchFilter):
		return "it lacks the label for the manager's --watch-filter"
	default:
		return ""
	}
}

// pin writes down which host is meant, so that no site or host that comes later can change that.
func (s *hostScope) pin(ctx context.Context) error {
	m, before := s.maintenance, s.maintenance.DeepCopy()
	if !m.DeletionTimestamp.IsZero() {
		return nil
	}
	m.Spec.Server, m.Spec.HostID = s.site.Server, s.site.Host.ID
	if added := s.Backend.Migrates && controllerutil.AddFinalizer(m, infrav1.HostMaintenanceFinalizer); !added && m.Spec == before.Spec {
		return nil
	}
	return s.Client.Patch(ctx, m, client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{}))
}

// follow returns the plan, also beside an error if it got that far, and takes its next step.
func (s *hostScope) follow(ctx context.Context) (*Plan, error) {
	m := s.maintenance
	// The machine controller goes by the cache. Until that shows the host closed, a machine can still come.
	cached, err := s.Kinds.Maintenances(ctx, s.Client)
	if err != nil {
		return nil, err
	}
	deciding := cached.Covering(s.Backend.Name, m.Spec.Server, m.Spec.ID())
	if deciding == nil && m.DeletionTimestamp.IsZero() {
		return nil, errStale
	}
	// Of two for one host, one acts, and the other tells what that does.
	acts := !m.DeletionTimestamp.IsZero() || deciding.Name == m.Name
	if acts {
		deciding = m
	}
	plan, err := s.planner(s.Everywhere).Plan(ctx, deciding, s.site)
	if err != nil {
		return nil, err
	}
	next := plan.Next()
	if next != nil && acts {
		s.answers.forget(next.Infra)
		if err := s.requireFullLists(); err != nil {
			return plan, err
		}
	}
	// The cache may lack the step that was started last, or a claim that was made just before the host was closed.
	// It may also still show another maintenance of the host, and a restore gets no second look.
	ends := (len(plan.Steps) == 0 && !conditions.IsTrue(m, infrav1.EvacuatedCondition)) || (plan.Restoring && s.isRestored(plan))
	if (next != nil && acts) || ends {
		if plan, err = s.planner(s.Live).Plan(ctx, deciding, s.site); err != nil {
			return nil, err
		}
	}
	if !acts {
		return plan, nil
	}
	if err := s.withdraw(ctx, plan); err != nil {
		return plan, err
	}
	if plan.Mode == infrav1.HostDead && !plan.Restoring {
		return plan, s.replaceDead(ctx, plan)
	}
	if confirmed := plan.Next(); confirmed != nil && next != nil && confirmed.Infra.GetUID() == next.Infra.GetUID() {
		return plan, s.start(ctx, plan, confirmed)
	} else if confirmed != nil {
		return plan, errStale
	}
	return plan, nil
}

func (s *hostScope) withdraw(ctx context.Context, plan *Plan) error {
	for _, machine := range plan.unwanted {
		cluster, err := s.Cluster(ctx, clusterOf(machine))
		if err != nil {
			return err
		}
		if cluster == nil || annotations.IsPaused(cluster, machine) {
			continue
		}
		why := "the maintenance of " + s.site.Host.Name + " has changed"
		if err := edit(ctx, s.Client, machine, func(m infrav1.Machine) { lifecycle.WithdrawMove(m.Binding().Claim, why, metav1.Now()) }); err != nil {
			return err
		}
	}
	return nil
}

func (s *hostScope) start(ctx context.Context, plan *Plan, step *Step) error {
	if step.Action == infrav1.HostActionReplace {
		if err := s.beginReplacement(ctx, step); err != nil {
			return fmt.Errorf("replacing %s/%s: %w", step.Namespace, step.Name, err)
		}
		scope.Event(ctx, s.Events, step.Infra, corev1.EventTypeNormal, "Replacing", "%s, and Cluster API replaces this machine, because %s", evacuating(s.site.Host.Name), step.Message)
		s.event(ctx, corev1.EventTypeNormal, "Replacing", "%s", step)
		step.Started, step.Message = true, ""
		return nil
	}
	reason := reasonFor(s.site.Host.ID, plan.Restoring)
	err := edit(ctx, s.Client, step.Infra, func(m infrav1.Machine) {
		step.Started = lifecycle.RequestMove(m.Binding().Claim, step.facts.mobility.Host, step.Target, reason, metav1.Now())
	})
	if step.Started = step.Started && err == nil; step.Started {
		s.event(ctx, corev1.EventTypeNormal, "Migrating", "%s", step)
	}
	return err
}

// outOfPatience is true at once for a dead host, which nobody expects back.
func (s *hostScope) outOfPatience() bool {
	return time.Since(s.maintenance.DeletionTimestamp.Time) >= restorePatience || (s.maintenance.Spec.Mode == infrav1.HostDead && s.site.Host.Unavailable != "")
}

func (s *hostScope) isRestored(plan *Plan) bool {
	waiting := plan.first(func(s Step) bool { return s.Waiting }) != nil
	return plan.first(isStarted) == nil && plan.Next() == nil && (!waiting || s.outOfPatience())
}

// finish lets a deleted maintenance go. The plan, which may be nil, has the machines that did not come back.
func (s *hostScope) finish(ctx context.Context, plan *Plan) error {
	m := s.maintenance
	if err := edit(ctx, s.Client, m, func(m *infrav1.HostMaintenance) { controllerutil.RemoveFinalizer(m, infrav1.HostMaintenanceFinalizer) }); err != nil {
		return client.IgnoreNotFound(err)
	}
	if plan != nil {
		for _, step := range plan.Steps {
			scope.Event(ctx, s.Events, step.Infra, corev1.EventTypeWarning, "NotMovedBack", "%s, but this machine stays where it is, because %s", restored(m.Spec.Host), step.Message)
		}
	}
	s.event(ctx, corev1.EventTypeNormal, "Restored", "%s", restored(m.Spec.Host))
	return nil
}

func (s *hostScope) event(ctx context.Context, eventType, reason, format string, args ...any) {
	scope.Event(ctx, s.Events, s.maintenance, eventType, reason, format, args...)
}
