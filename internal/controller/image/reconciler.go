// Package image fetches what ../../lifecycle/image needs to decide about an image, and carries out what it decides.
package image

import (
	"context"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/controller/kinds"
	"github.com/nodeyard/nodeyard/internal/controller/scope"
	"github.com/nodeyard/nodeyard/internal/driver"
	lifecycle "github.com/nodeyard/nodeyard/internal/lifecycle/image"
)

// Reconciler reconciles one image kind.
type Reconciler struct {
	*scope.Controller
	Kind kinds.Kind[infrav1.Image]

	looks looks
}

// imageScope is one reconcile of one image.
type imageScope struct {
	*scope.Scope
	reconciler *Reconciler
	image      infrav1.Image
	keeper     driver.ImageKeeper

	users users
	// siteErr is why the image can get no copy at all.
	siteErr error
	// shared is true if one copy serves every host.
	shared bool
	// looked has this reconcile's word on each copy and each host, or the last one where no look was due.
	looked, earlier map[string]look
}

// Reconcile implements reconcile.Reconciler.
func (r *Reconciler) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	image := r.Kind.New()
	ours, err := r.Load(ctx, request.NamespacedName, image)
	if !ours || (!image.GetDeletionTimestamp().IsZero() && !controllerutil.ContainsFinalizer(image, image.LifecycleFinalizer())) {
		r.looks.set(request.NamespacedName, nil)
		return ctrl.Result{}, err
	}
	if later, behind := r.AwaitOwnWrite(image); behind {
		return later, nil
	}
	cluster, err := r.pausingCluster(ctx, request.Namespace)
	if err != nil {
		return ctrl.Result{}, err
	}
	s := &imageScope{Scope: r.Begin(image, cluster), reconciler: r, image: image, looked: map[string]look{}, earlier: r.looks.get(request.NamespacedName)}
	defer s.Release()
	s.rememberPause()
	if err = s.run(ctx); err == nil {
		r.looks.set(request.NamespacedName, s.looked)
	}
	return s.End(ctx, err, func() { s.report(err) })
}

// pausingCluster returns the Cluster with which an image is paused, or nil. An image belongs to no Cluster, but
// `clusterctl move` pauses all of a namespace's. So any that is not paused shows that no move is under way.
func (r *Reconciler) pausingCluster(ctx context.Context, namespace string) (*clusterv1.Cluster, error) {
	var clusters clusterv1.ClusterList
	if err := r.Client.List(ctx, &clusters, client.InNamespace(namespace), client.UnsafeDisableDeepCopy); err != nil || len(clusters.Items) == 0 {
		return nil, err
	}
	return &clusters.Items[max(0, slices.IndexFunc(clusters.Items, func(c clusterv1.Cluster) bool { return !ptr.Deref(c.Spec.Paused, false) }))], nil
}

// pausedAnnotation is on an image from when all Clusters of its namespace are paused, until one is not.
const pausedAnnotation = "nodeyard.io/paused-with-clusters"

// rememberPause keeps an image paused while a move has taken its Clusters away, or has yet to bring them.
func (s *imageScope) rememberPause() {
	switch {
	case s.Cluster != nil && ptr.Deref(s.Cluster.Spec.Paused, false):
		s.Annotate(pausedAnnotation, "true")
	case s.Cluster != nil:
		s.Annotate(pausedAnnotation, "")
	case s.image.GetAnnotations()[pausedAnnotation] != "":
		s.PausedBecause = "The namespace's Clusters were paused and are not here, as during a move. If no move is under way, remove the annotation " + pausedAnnotation
	}
}

func (s *imageScope) run(ctx context.Context) (err error) {
	s.dropSettled()
	if s.Paused() {
		return nil
	}
	if s.Abandoned() {
		return s.Abandon(ctx, s.holdings()...)
	}
	if s.users, err = s.readUsers(ctx, s.Client); err != nil {
		return err
	}
	if !s.mayGo() {
		if err := s.converge(ctx); err != nil {
			return err
		}
	}
	if s.mayGo() {
		return s.RemoveFinalizer(ctx)
	}
	s.RequeueWithin(s.Accounts.Options().RestInterval)
	return nil
}

func (s *imageScope) mayGo() bool {
	return s.Deleting() && lifecycle.MayGo(s.view().Claim, s.users.any())
}

// converge gives each copy its turn. What goes wrong with one is in its own report, and stops no other.
func (s *imageScope) converge(ctx context.Context) error {
	if err := s.connect(ctx); err != nil {
		return err
	}
	// A corrected spec is tried at once where the old one failed, before any machine has come back there.
	settings := s.view().Settings()
	for _, f := range s.claim().Failures {
		if f.Settings != settings {
			s.users.hosts = append(s.users.hosts, f.Host)
		}
	}
	s.claim().Failures = s.view().Claim.Failures
	if err := s.tendCopies(ctx); err != nil || (s.Deleting() && !s.users.any()) {
		return err
	}
	if err := s.addCopies(ctx); err != nil {
		return err
	}
	return s.tendCopies(ctx)
}

// connect also gives the image its claim, so that machines know its server before they pick a host.
func (s *imageScope) connect(ctx context.Context) error {
	if !s.Deleting() {
		if err := s.AddFinalizer(ctx); err != nil {
			return err
		}
	}
	if err := s.Connect(ctx, s.image.GetCredentialsRef(), ""); err != nil {
		return err
	}
	var able bool
	if s.keeper, able = s.Account.Driver().(driver.ImageKeeper); !able {
		return fmt.Errorf("the %s driver cannot keep images", s.Backend.Name)
	}
	if err := s.Acquire(func() string { return "" }); err != nil {
		return err
	}
	switch {
	case s.Claim() == nil && s.Limits.NoClaims != nil:
		return s.Limits.NoClaims
	case s.Claim() == nil:
		claim := &infrav1.ImageClaim{Claim: s.NewClaim()}
		claim.ID = driver.Hostname(s.image.GetName()) + "-" + driver.Mark(claim.Mark).Suffix()
		return s.Record(ctx, func() { s.image.Binding().Claim = claim })
	case s.SameIdentity() || len(s.claim().Copies) == 0:
		return s.Rebind(ctx)
	default:
		return nil
	}
}

// claim must be the image's own.
func (s *imageScope) claim() *infrav1.ImageClaim { return s.image.Binding().Claim }

func (s *imageScope) view() driver.Image { return driver.ImageOf(s.image) }

// dropSettled forgets the calls that can no longer land, before anything is read. It also runs while the image is
// paused, since such a call blocks a move.
func (s *imageScope) dropSettled() {
	for i, c := range s.view().Claim.Copies {
		journal := s.journal(c)
		journal.DropSettled(time.Now())
		if s.claim().Copies[i].CallInFlight = journal.Claim.CallInFlight; !journal.SettlesAt().IsZero() {
			s.RequeueWithin(time.Until(journal.SettlesAt()))
		}
	}
}

// holdings tells what an abandoned image leaves.
func (s *imageScope) holdings() (left []string) {
	for _, c := range s.view().Claim.Copies {
		left = append(left, fmt.Sprintf("It had the copy %s on %s", c.ID, c.Host))
	}
	return left
}

func (s *imageScope) warn(ctx context.Context, reason, format string, args ...any) {
	s.Event(ctx, corev1.EventTypeWarning, reason, format, args...)
}
