package protection

import (
	"context"
	"errors"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterctlv1 "sigs.k8s.io/cluster-api/cmd/clusterctl/api/v1alpha3"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/handler"
)

const (
	// arrivalTime is how long a copy waits for its users, which a move or a restore brings after it.
	arrivalTime = 10 * time.Minute
	// copyRetry is the wait after a copy was refused.
	copyRetry = time.Minute
)

var errNoCopy = errors.New("the Secret cannot be copied")

// Handler queues a copy under its original's key, so that one reconcile at a time works on the two.
func (p *Protector) Handler() handler.EventHandler {
	return handler.EnqueueRequestsFromMapFunc(func(_ context.Context, secret client.Object) []ctrl.Request {
		return []ctrl.Request{{NamespacedName: p.Original(client.ObjectKeyFromObject(secret))}}
	})
}

// Reconcile takes the key of a Secret or of its copy, and brings both in line with its use.
func (p *Protector) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	if p.Namespace != "" && p.Namespace != request.Namespace {
		return ctrl.Result{}, nil
	}
	wait, err := p.reconcile(ctx, p.Original(request.NamespacedName))
	switch {
	case errors.Is(err, errNoCopy):
		// As in a namespace that is being deleted. The finalizer then keeps the Secret itself.
		ctrl.LoggerFrom(ctx).V(1).Info("Keeping a deleted Secret", "cause", err)
		return ctrl.Result{RequeueAfter: copyRetry}, nil
	case apierrors.IsNotFound(err), apierrors.IsConflict(err):
		// The Secret has changed, and that event is on its way.
		return ctrl.Result{}, nil
	case err != nil:
		return ctrl.Result{}, err
	}
	return ctrl.Result{RequeueAfter: wait}, nil
}

func (p *Protector) reconcile(ctx context.Context, key client.ObjectKey) (time.Duration, error) {
	original, kept := Metadata(), Metadata()
	err := p.Client.Get(ctx, key, original)
	exists := err == nil
	copied, copyErr := p.getCopy(ctx, p.Client, key, kept)
	if err := errors.Join(client.IgnoreNotFound(err), copyErr); err != nil || (!exists && !copied) {
		return 0, err
	}
	held, going := controllerutil.ContainsFinalizer(original, p.Finalizer), !original.DeletionTimestamp.IsZero()

	use, err := p.UseOf(ctx, p.Client, key)
	// Only a fresh list may have anything let go of, or copied.
	if err == nil && (use != Needed && (held || copied) || going && held) {
		unlock, lockErr := p.lock(ctx, exclusive)
		if lockErr != nil {
			return 0, lockErr
		}
		defer unlock()
		use, err = p.UseOf(ctx, p.Live, key)
	}

	switch {
	case err != nil:
		return 0, err
	case exists && !going:
		if err := p.mark(ctx, original, use); err != nil || !copied {
			return 0, err
		}
		return 0, p.drop(ctx, kept)
	case held && use == Needed:
		return 0, p.handOver(ctx, original)
	case held:
		return 0, p.mark(ctx, original, Unused)
	case copied:
		return p.keepCopy(ctx, kept, use)
	default:
		return 0, nil
	}
}

// mark gives a Secret the finalizer and the label that its use calls for. It gets no owner, with
// whose deletion it would go although others share it.
func (p *Protector) mark(ctx context.Context, secret *metav1.PartialObjectMetadata, use Use) error {
	before := secret.DeepCopy()
	if use != Needed {
		controllerutil.RemoveFinalizer(secret, p.Finalizer)
	} else if secret.DeletionTimestamp.IsZero() {
		controllerutil.AddFinalizer(secret, p.Finalizer)
	}
	// The value tells our label from the user's own.
	switch value, labelled := secret.Labels[clusterctlv1.ClusterctlMoveLabel]; {
	case p.Moves && use != Unused && !labelled:
		metav1.SetMetaDataLabel(&secret.ObjectMeta, clusterctlv1.ClusterctlMoveLabel, p.moveValue())
	case use == Unused && value == p.moveValue():
		delete(secret.Labels, clusterctlv1.ClusterctlMoveLabel)
	}
	if equality.Semantic.DeepEqual(before, secret) {
		return nil
	}
	if err := p.Client.Patch(ctx, secret, client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{})); err != nil {
		return fmt.Errorf("marking Secret %s: %w", client.ObjectKeyFromObject(secret), err)
	}
	return nil
}

func (p *Protector) moveValue() string { return "nodeyard-" + p.User }

// handOver copies a deleted Secret and lets it go, unless it has changed meanwhile.
func (p *Protector) handOver(ctx context.Context, original *metav1.PartialObjectMetadata) error {
	whole := &corev1.Secret{}
	if err := p.Live.Get(ctx, client.ObjectKeyFromObject(original), whole); err != nil || whole.ResourceVersion != original.ResourceVersion {
		return err
	}
	if err := p.writeCopy(ctx, whole); err != nil {
		return err
	}
	ctrl.LoggerFrom(ctx).Info("A Secret that is still needed was deleted. Nodeyard uses a copy until the Secret is created again")
	return p.mark(ctx, original, Unused)
}

// writeCopy leaves out labels, annotations and owners, by which the original's manager would prune the copy.
func (p *Protector) writeCopy(ctx context.Context, original *corev1.Secret) error {
	key, fits := p.copyKey(client.ObjectKeyFromObject(original))
	if !fits {
		return fmt.Errorf("%w: the name is too long", errNoCopy)
	}
	kept := &corev1.Secret{}
	err := p.Live.Get(ctx, key, kept)
	switch {
	case apierrors.IsNotFound(err):
		err = p.Client.Create(ctx, &corev1.Secret{Data: original.Data, ObjectMeta: metav1.ObjectMeta{
			Namespace: key.Namespace, Name: key.Name, Labels: map[string]string{copyLabel: p.User}, Finalizers: []string{p.Finalizer},
		}})
	case err != nil:
	case kept.Labels[copyLabel] != p.User, !kept.DeletionTimestamp.IsZero() && !controllerutil.ContainsFinalizer(kept, p.Finalizer):
		return fmt.Errorf("%w: Secret %s already exists", errNoCopy, key)
	default:
		before := kept.DeepCopy()
		kept.Data = original.Data
		controllerutil.AddFinalizer(kept, p.Finalizer)
		err = p.Client.Patch(ctx, kept, client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{}))
	}
	if apierrors.IsForbidden(err) || apierrors.IsInvalid(err) {
		return fmt.Errorf("%w: %w", errNoCopy, err)
	}
	if err == nil {
		p.served.Store(key, true)
	}
	return err
}

// keepCopy sees to a copy whose original is gone, and says when to look again.
func (p *Protector) keepCopy(ctx context.Context, kept *metav1.PartialObjectMetadata, use Use) (time.Duration, error) {
	key := client.ObjectKeyFromObject(kept)
	if use == Needed {
		p.served.Store(key, true)
		return 0, p.mark(ctx, kept, Needed)
	}
	_, served := p.served.Load(key)
	if wait := time.Until(kept.CreationTimestamp.Add(arrivalTime)); !served && wait > 0 {
		return wait, p.mark(ctx, kept, use)
	}
	return 0, p.drop(ctx, kept)
}

func (p *Protector) drop(ctx context.Context, kept *metav1.PartialObjectMetadata) error {
	if err := p.mark(ctx, kept, Unused); err != nil {
		return err
	}
	err := client.IgnoreNotFound(p.Client.Delete(ctx, kept, client.Preconditions{UID: &kept.UID}))
	if err == nil {
		p.served.Delete(client.ObjectKeyFromObject(kept))
	}
	return err
}
