package abandoned

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/claims/credentials"
	"github.com/nodeyard/nodeyard/internal/controller/kinds"
	"github.com/nodeyard/nodeyard/internal/controller/metrics"
	"github.com/nodeyard/nodeyard/internal/controller/scope"
	"github.com/nodeyard/nodeyard/internal/driver"
	"github.com/nodeyard/nodeyard/internal/driver/account"
	"github.com/nodeyard/nodeyard/internal/driver/executor"
)

// Workloads gives access to the Nodes of workload clusters.
type Workloads interface {
	GetClient(ctx context.Context, cluster client.ObjectKey) (client.Client, error)
}

// Reconciler reconciles the records of one machine kind.
type Reconciler struct {
	*scope.Controller
	Kind      kinds.Kind[infrav1.Machine]
	Workloads Workloads
}

// SetupWithManager starts the controller.
func (r *Reconciler) SetupWithManager(mgr ctrl.Manager) error {
	return ctrl.NewControllerManagedBy(mgr).Named(r.Backend.Name + "-abandoned").For(&infrav1.NodeyardReservation{}).WatchesRawSource(r.Source()).Complete(r)
}

// recordScope is one reconcile of one record.
type recordScope struct {
	*Reconciler
	record *infrav1.NodeyardReservation
	holder client.ObjectKey
	// cluster is nil unless the machine's Cluster lives on.
	cluster *clusterv1.Cluster
	account *account.Account
	// bound is true if the account is that of the claim, and so can prove the instance gone.
	bound bool
}

// Reconcile implements reconcile.Reconciler.
func (r *Reconciler) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	s := &recordScope{Reconciler: r, record: &infrav1.NodeyardReservation{}}
	if ours, err := r.Load(ctx, request.NamespacedName, s.record); !ours || s.record.Spec.Abandoned == nil || s.record.Spec.HolderKind != r.Kind.Name {
		return ctrl.Result{}, err
	}
	s.holder.Namespace, s.holder.Name, _ = strings.Cut(s.record.Spec.Holder, "/")
	if watched := r.Credentials.Namespace; watched != "" && watched != s.holder.Namespace {
		return ctrl.Result{}, nil
	}
	options := r.Accounts.Options()
	done, err := s.run(ctx)
	if _, fromBackend := errors.AsType[*driver.Error](err); fromBackend {
		ctrl.LoggerFrom(ctx).V(1).Info("Cannot keep an abandoned instance powered off yet", "cause", err)
		return ctrl.Result{RequeueAfter: options.RestInterval}, nil
	}
	switch {
	case done:
		return ctrl.Result{}, client.IgnoreNotFound(r.Client.Delete(ctx, s.record, client.Preconditions{UID: &s.record.UID}))
	case err != nil && !errors.Is(err, account.ErrNotYet):
		return ctrl.Result{}, client.IgnoreNotFound(err)
	default:
		return ctrl.Result{RequeueAfter: options.BusyInterval}, nil
	}
}

// run reports whether the record is of no more use.
func (s *recordScope) run(ctx context.Context) (done bool, err error) {
	if err := s.findCluster(ctx); err != nil || (s.cluster != nil && ptr.Deref(s.cluster.Spec.Paused, false)) {
		return false, err
	}
	if machine, err := s.claimant(ctx, s.Client); machine != nil || err != nil {
		// It is about to go, or a backup has brought it back.
		return machine != nil && machine.GetDeletionTimestamp().IsZero(), err
	}
	step, err := s.read(ctx)
	// Whoever abandons a whole cluster may mean it to run on, and it has no Machines to disturb.
	harmless := !KeptOff(s.record) && s.cluster == nil
	switch ours := string(step.Instance.Mark) == s.record.Spec.Mark; {
	case err != nil:
		return harmless && !errors.Is(err, account.ErrNotYet), err
	case step.Instance.HostDown:
		s.account.SetPace(s.subscriber(), account.Busy)
		return false, s.keepOff(ctx)
	case !ours && !s.bound:
		return false, nil
	case !ours:
		err := s.freeAddresses(ctx, step.Instance)
		return err == nil, err
	case harmless, !KeptOff(s.record) && step.Instance.Power == driver.PowerOn && step.Instance.Uptime >= time.Since(s.record.CreationTimestamp.Time)-clockSlack:
		return true, nil
	case !KeptOff(s.record):
		// That write starts the next reconcile.
		return false, s.keepOff(ctx)
	case step.Result.Kind == driver.Proposed:
		return false, s.call(ctx, step)
	case step.Result.Kind == driver.Working:
		return false, nil
	}
	s.account.SetPace(s.subscriber(), account.AtRest)
	return false, s.deleteNode(ctx, step.Instance)
}

// clockSlack allows for timestamps and uptimes that are in whole seconds, and for a slow reply.
const clockSlack = 5 * time.Second

func (s *recordScope) findCluster(ctx context.Context) (err error) {
	s.cluster, err = s.Cluster(ctx, client.ObjectKey{Namespace: s.holder.Namespace, Name: s.record.Spec.Abandoned.ClusterName})
	if s.cluster != nil && (!s.cluster.DeletionTimestamp.IsZero() || s.cluster.CreationTimestamp.After(s.record.CreationTimestamp.Time)) {
		s.cluster = nil
	}
	return err
}

// claimant returns the machine that has the record's claim, or nil.
func (s *recordScope) claimant(ctx context.Context, reader client.Reader) (infrav1.Machine, error) {
	machine := s.Kind.New()
	if err := reader.Get(ctx, s.holder, machine); err != nil {
		return nil, client.IgnoreNotFound(err)
	}
	if claim := kinds.OwnClaim(machine); claim == nil || claim.Mark != s.record.Spec.Mark {
		return nil, nil
	}
	return machine, nil
}

func (s *recordScope) subscriber() account.Subscriber {
	return s.Subscriber(client.ObjectKeyFromObject(s.record))
}

// connect uses the claim's credentials or, if those are gone, the ones that its cluster has now.
func (s *recordScope) connect(ctx context.Context) error {
	get := func(ref infrav1.CredentialsReference) (credentials.Access, error) {
		return s.Credentials.Get(ctx, s.subscriber(), credentials.Source{Secret: client.ObjectKey{Namespace: s.holder.Namespace, Name: ref.Name}, Key: ref.Key})
	}
	claim := s.record.Spec.Abandoned
	found, err := get(infrav1.CredentialsReference{Name: claim.SecretName, Key: claim.SecretKey})
	if infra, own, _ := s.InfraCluster(ctx, s.cluster); driver.Is(err, driver.Misconfigured) && own && infra != nil {
		found, err = get(ptr.Deref(infra.GetCredentialsRef(), infrav1.CredentialsReference{}))
		err = cmp.Or(err, found.NoClaims)
	}
	if err != nil {
		s.Accounts.Leave(s.subscriber())
		return err
	}
	s.account = s.Accounts.Join(s.subscriber(), found.Credentials, s.record.Spec.Instance)
	identity, err := s.account.Identity()
	s.bound = identity.Same(driver.Identity{Server: s.record.Spec.Server, User: claim.User})
	return err
}

func (s *recordScope) read(ctx context.Context) (driver.Step, error) {
	if err := s.connect(ctx); err != nil {
		return driver.Step{}, err
	}
	spec := s.record.Spec
	listed, _ := s.account.Instance(spec.Instance)
	goal, rests := driver.GoalDisabled, listed.Disabled
	// A person may start a physical host to repair it, and a release does so to erase it. So only its Node gets it stopped.
	if !s.Backend.StartsWithHost {
		if goal, rests = driver.GoalObserved, true; s.hasRejoined(ctx, listed) {
			goal, rests = driver.GoalOff, false
		}
	}
	// The inventory is enough to go on making no call.
	if string(listed.Mark) == spec.Mark && rests {
		return driver.Step{Instance: listed}, nil
	}
	return s.account.Driver().Next(ctx, driver.Machine{
		Settings: s.Backend.MachineSettings(s.Kind.New(), nil), Hostname: driver.Hostname(s.holder.Name),
		Claim: driver.MachineClaimOf(s.claim(), spec.Abandoned.ProviderID),
	}, goal)
}

// claim is the abandoned machine's, as far as the record has it.
func (s *recordScope) claim() infrav1.MachineClaim {
	spec := s.record.Spec
	return infrav1.MachineClaim{Claim: infrav1.Claim{ID: spec.Instance, Mark: spec.Mark, Holder: spec.Holder}, Taken: true, Host: spec.Abandoned.Host}
}

func (s *recordScope) keepOff(ctx context.Context) error {
	if KeptOff(s.record) {
		return nil
	}
	before := s.record.DeepCopy()
	metav1.SetMetaDataAnnotation(&s.record.ObjectMeta, infrav1.KeepOffAnnotation, "true")
	return s.Client.Patch(ctx, s.record, client.MergeFrom(before))
}

// call keeps its journal in memory: it only takes power away, and no claim ends on its outcome.
func (s *recordScope) call(ctx context.Context, proposal driver.Step) error {
	if err := s.Live.Get(ctx, client.ObjectKeyFromObject(s.record), &infrav1.NodeyardReservation{}); err != nil {
		return err
	}
	if machine, err := s.claimant(ctx, s.Live); machine != nil || err != nil {
		return err
	}
	journal := executor.Journal{Claim: new(s.claim().Claim), Called: func(name string, err error) { metrics.Called(s.Backend.Name, name, err) }}
	if _, err := executor.Execute(ctx, journal, proposal); err != nil {
		return &driver.Error{Class: driver.Transient, Err: err}
	}
	// The text is the same for each call, since Kubernetes folds these events into the first.
	ctx = ctrl.LoggerInto(ctx, ctrl.LoggerFrom(ctx).WithValues("call", proposal.Result.Call.Name))
	scope.Event(ctx, s.Events, s.record, corev1.EventTypeWarning, "KeptOff",
		"%s was abandoned by %s and must not rejoin its cluster, so Nodeyard keeps it powered off: release it with `nodeyard orphans`, or delete NodeyardReservation %s before you start it",
		s.record.Spec.Instance, s.record.Spec.Holder, s.record.Name)
	return nil
}
