// Package template tells autoscalers what Node each machine template would give, so that they can
// scale a group up from zero.
package template

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/annotations"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/controller/kinds"
	"github.com/nodeyard/nodeyard/internal/controller/scope"
	"github.com/nodeyard/nodeyard/internal/driver"
	"github.com/nodeyard/nodeyard/internal/driver/account"
	"github.com/nodeyard/nodeyard/internal/lifecycle"
)

// refreshPolls is how many polls at rest an answer of the back end is kept for. Hardware changes seldom.
const refreshPolls = 10

// Reconciler reconciles one kind of machine template.
type Reconciler struct {
	*scope.Controller
	Kind kinds.Kind[infrav1.MachineTemplate]
}

// finding is what could be found out, and how.
type finding struct {
	infrav1.NodeShape
	reason string
	// trouble is why it is not all that there is to know.
	trouble error
}

// Reconcile implements reconcile.Reconciler.
func (r *Reconciler) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	template := r.Kind.New()
	if ours, err := r.Load(ctx, request.NamespacedName, template); !ours {
		return ctrl.Result{}, err
	}
	cluster, err := r.Cluster(ctx, client.ObjectKey{Namespace: request.Namespace, Name: clusterName(template)})
	if err != nil || annotations.HasPaused(template) || (cluster != nil && annotations.IsPaused(cluster, template)) {
		return ctrl.Result{}, err
	}
	found, err := r.find(ctx, template, cluster)
	switch {
	case errors.Is(err, account.ErrNotYet):
		return ctrl.Result{RequeueAfter: r.Accounts.Options().BusyInterval}, nil
	case err != nil:
		return ctrl.Result{}, err
	}

	status := template.SharedStatus()
	before := status.DeepCopy()
	report(template, found)
	if !equality.Semantic.DeepEqual(before, status) {
		err = r.Client.Status().Update(ctx, template)
	}
	// In either case the template has changed, and that event is on its way.
	if err != nil && !apierrors.IsConflict(err) && !apierrors.IsNotFound(err) {
		return ctrl.Result{}, fmt.Errorf("writing the status: %w", err)
	}
	return ctrl.Result{RequeueAfter: r.refreshAfter(found)}, nil
}

// clusterName is empty for a template that no Cluster uses yet, or that belongs to a ClusterClass.
func clusterName(template client.Object) string {
	for _, owner := range template.GetOwnerReferences() {
		if owner.Kind == clusterv1.ClusterKind {
			return owner.Name
		}
	}
	return template.GetLabels()[clusterv1.ClusterNameLabel]
}

func (r *Reconciler) refreshAfter(found finding) time.Duration {
	switch found.reason {
	case infrav1.FromBackendReason:
		return refreshPolls * r.Accounts.Options().RestInterval
	case infrav1.EstimatedReason:
		return r.Accounts.Options().RestInterval
	default:
		return 0
	}
}

// find asks the back end as a machine of the template would, if the settings leave anything open.
func (r *Reconciler) find(ctx context.Context, template infrav1.MachineTemplate, cluster *clusterv1.Cluster) (finding, error) {
	machine := template.NewMachine()
	machine.SetNamespace(template.GetNamespace())
	machine.SetName(template.GetName())
	infra, inherits, err := r.InfraCluster(ctx, cluster)
	if err != nil {
		return finding{}, err
	}
	if !inherits {
		infra = nil
	}
	request := driver.Machine{Settings: r.Backend.MachineSettings(machine, infra)}
	estimate, trouble := r.Backend.ShapeOf(request)
	if !estimate.Open || trouble != nil {
		return finding{estimate.NodeShape, infrav1.FromSpecReason, trouble}, nil //nolint:nilerr // The finding reports it.
	}

	if request.Image, err = r.Kinds.ImageOf(ctx, r.Client, r.Backend.Name, machine); err != nil {
		return finding{}, err
	}
	ref := machine.GetCredentialsRef()
	if ref == nil && infra != nil {
		ref = infra.GetCredentialsRef()
	} else if ref == nil && inherits {
		return finding{estimate.NodeShape, infrav1.EstimatedReason, scope.NoInfraCluster(cluster)}, nil
	}
	shape, err := r.ask(ctx, r.Begin(machine, cluster), ref, request)
	if _, unanswered := errors.AsType[*driver.Error](err); unanswered {
		return finding{estimate.NodeShape, infrav1.EstimatedReason, err}, nil
	}
	return finding{NodeShape: shape, reason: infrav1.FromBackendReason}, err
}

// ask uses the reconcile only to reach the account. Its machine is never stored.
func (r *Reconciler) ask(ctx context.Context, s *scope.Scope, ref *infrav1.CredentialsReference, request driver.Machine) (infrav1.NodeShape, error) {
	if err := s.Connect(ctx, ref, ""); err != nil {
		return infrav1.NodeShape{}, err
	}
	reader, able := s.Account.Driver().(driver.ShapeReader)
	if !able {
		return infrav1.NodeShape{}, fmt.Errorf("the %s driver cannot determine the capacity of a Node", r.Backend.Name)
	}
	if err := s.Acquire(func() string { return "" }); err != nil {
		return infrav1.NodeShape{}, err
	}
	defer s.Release()
	var err error
	if request.ClosedHosts, err = s.ClosedHosts(ctx); err != nil {
		return infrav1.NodeShape{}, err
	}
	return reader.Shape(ctx, request)
}

// report derives the whole status.
func report(template infrav1.MachineTemplate, found finding) {
	status, stated := template.SharedStatus(), template.Stated()
	known := metav1.Condition{Type: infrav1.CapacityKnownCondition, Status: metav1.ConditionTrue, Reason: found.reason, ObservedGeneration: template.GetGeneration()}
	// An outage does not shrink the machines.
	last := meta.FindStatusCondition(status.Conditions, known.Type)
	outage := driver.Is(found.trouble, driver.Transient) || driver.Is(found.trouble, driver.OutcomeUnknown)
	if outage && last != nil && last.Reason == infrav1.FromBackendReason && last.ObservedGeneration == known.ObservedGeneration {
		return
	}

	status.Capacity = corev1.ResourceList{}
	maps.Copy(status.Capacity, found.Capacity)
	maps.Copy(status.Capacity, stated.Capacity)
	status.NodeInfo = infrav1.NodeInfo{
		Architecture:    cmp.Or(stated.NodeInfo.Architecture, found.NodeInfo.Architecture),
		OperatingSystem: cmp.Or(stated.NodeInfo.OperatingSystem, found.NodeInfo.OperatingSystem),
	}
	if found.trouble != nil {
		known.Message = "Only the values in the spec are known, because " + found.trouble.Error()
	}
	// With half a capacity, an autoscaler would take the Nodes for useless.
	if status.Capacity.Cpu().IsZero() || status.Capacity.Memory().IsZero() {
		status.Capacity = nil
		known.Status, known.Reason = metav1.ConditionFalse, infrav1.CapacityUnknownReason
		known.Message = cmp.Or(known.Message, "The back end cannot report a machine's size") + ". To scale from zero, set cpu and memory in spec.capacity"
	}
	known.Message = lifecycle.Truncate(known.Message, scope.MaxMessageBytes)
	meta.SetStatusCondition(&status.Conditions, known)
}
