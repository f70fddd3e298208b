// Package csr approves the serving certificates of kubelets, if all that a request names is what the
// back end gave that machine. Kubernetes' signer never checks the names, and signs with the cluster's CA.
package csr

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	certificatesv1 "k8s.io/api/certificates/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/events"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/controllers/clustercache"
	"sigs.k8s.io/cluster-api/util/annotations"
	"sigs.k8s.io/cluster-api/util/labels"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/controller/kinds"
	"github.com/nodeyard/nodeyard/internal/controller/scope"
)

const (
	// maxWrites ends a reconcile, so that a node that floods its cluster with requests cannot keep a worker.
	maxWrites = 50
	// recheck is for what no watch tells of, such as another cluster's machine giving an address up.
	recheck = time.Minute
)

var errStale = errors.New("the evidence has changed")

// Workloads gives access to workload clusters. Its errors are clustercache's.
type Workloads interface {
	// Watched returns a cached client. From then on the Cluster is reconciled whenever a request changes.
	Watched(ctx context.Context, cluster client.ObjectKey) (client.Client, error)
	GetUncachedClient(ctx context.Context, cluster client.ObjectKey) (client.Client, error)
}

// Reconciler reconciles Clusters, each with all of its pending requests.
type Reconciler struct {
	// Client reads from the cache, and Live from the API server.
	Client client.Client
	Live   client.Reader
	// Everywhere reads from all namespaces, also when the manager watches only one.
	Everywhere client.Reader
	Events     events.EventRecorder
	// Workloads is replaced by SetupWithManager.
	Workloads Workloads
	Machines  []kinds.Kind[infrav1.Machine]
	// WatchFilter, if set, is the value of the watch-filter label on the Clusters to serve.
	WatchFilter string
}

// judged is a request with its verdict.
type judged struct {
	csr *certificatesv1.CertificateSigningRequest
	evidence
	verdict
}

// Reconcile implements reconcile.Reconciler.
func (r *Reconciler) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	cluster := &clusterv1.Cluster{}
	if err := r.Client.Get(ctx, request.NamespacedName, cluster); err != nil {
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	if annotations.IsPaused(cluster, cluster) || (r.WatchFilter != "" && !labels.HasWatchLabel(cluster, r.WatchFilter)) {
		return ctrl.Result{}, nil
	}
	switch again, err := r.serve(ctx, cluster); {
	// The Cluster is reconciled when it is connected again.
	case errors.Is(err, clustercache.ErrClusterNotConnected):
		return ctrl.Result{}, nil
	case errors.Is(err, errStale), apierrors.IsConflict(err), apierrors.IsNotFound(err):
		return ctrl.Result{RequeueAfter: time.Second}, nil
	case err != nil:
		return ctrl.Result{}, err
	default:
		return ctrl.Result{RequeueAfter: again}, nil
	}
}

// serve says when to look again.
func (r *Reconciler) serve(ctx context.Context, cluster *clusterv1.Cluster) (time.Duration, error) {
	if ours, err := r.hasMachines(ctx, cluster); !ours {
		return 0, err
	}
	policy, invalid := policyOf(cluster)
	if invalid != nil {
		scope.Event(ctx, r.Events, cluster, corev1.EventTypeWarning, "InvalidAnnotation", "Invalid setting for kubelet certificates: %v", invalid)
	}
	if !policy.enabled {
		return 0, nil
	}
	workload, err := r.Workloads.Watched(ctx, client.ObjectKeyFromObject(cluster))
	if err != nil {
		return 0, err
	}
	var requests certificatesv1.CertificateSigningRequestList
	if err := workload.List(ctx, &requests, client.UnsafeDisableDeepCopy); err != nil {
		return 0, err
	}
	pending := slices.DeleteFunc(requests.Items, func(csr certificatesv1.CertificateSigningRequest) bool { return requestingNode(&csr) == "" })
	if len(pending) == 0 {
		return 0, nil
	}

	all, err := r.judgeAll(ctx, cluster, policy, workload, pending)
	if err != nil {
		return 0, err
	}
	// Approvals go first, so that no flood holds up a genuine kubelet.
	slices.SortStableFunc(all, func(a, b judged) int { return cmp.Compare(b.decision, a.decision) })
	var failures []error
	for _, j := range all[:min(len(all), maxWrites)] {
		failures = append(failures, r.carryOut(ctx, workload, j))
	}
	if len(all) > maxWrites {
		return time.Second, errors.Join(failures...)
	}
	return recheck, errors.Join(failures...)
}

func (r *Reconciler) hasMachines(ctx context.Context, cluster *clusterv1.Cluster) (bool, error) {
	for _, kind := range r.Machines {
		machines, err := kind.List(ctx, r.Client, client.InNamespace(cluster.Namespace), client.MatchingLabels{clusterv1.ClusterNameLabel: cluster.Name}, client.Limit(1))
		if len(machines) > 0 || err != nil {
			return err == nil, err
		}
	}
	return false, nil
}

// judgeAll returns those requests about which something must be written.
func (r *Reconciler) judgeAll(ctx context.Context, cluster *clusterv1.Cluster, p policy, workload client.Reader, pending []certificatesv1.CertificateSigningRequest) ([]judged, error) {
	s, err := r.snapshot(ctx, cluster, p)
	if err != nil {
		return nil, err
	}
	var all []judged
	for i := range pending {
		j := judged{csr: &pending[i]}
		if j.evidence, err = s.about(ctx, workload, requestingNode(j.csr)); err != nil {
			return nil, err
		}
		j.verdict = judge(j.csr, j.evidence)
		// Having no Machine overwrites no reason, or two Clusters with one API server would never end.
		given := j.csr.Annotations[infrav1.PendingReasonAnnotation]
		explained := j.decision == wait && (j.why == given || (given != "" && len(j.members) == 0))
		if j.decision != ignore && !explained {
			all = append(all, j)
		}
	}
	return all, nil
}

func (r *Reconciler) carryOut(ctx context.Context, workload client.Client, j judged) error {
	csr, node := j.csr.DeepCopy(), requestingNode(j.csr)
	tell := func(eventType, reason, what string) {
		var about client.Object = j.cluster
		if len(j.members) == 1 {
			about = j.members[0].machine
		}
		scope.Event(ctx, r.Events, about, eventType, reason, "The request %s for the serving certificate of Node %.253q %s", csr.Name, node, what)
	}
	if j.decision == wait {
		// A condition would keep Kubernetes from ever clearing the request away.
		metav1.SetMetaDataAnnotation(&csr.ObjectMeta, infrav1.PendingReasonAnnotation, j.why)
		if err := workload.Patch(ctx, csr, client.MergeFromWithOptions(j.csr, client.MergeFromWithOptimisticLock{})); err != nil {
			return fmt.Errorf("annotating CertificateSigningRequest %s: %w", csr.Name, err)
		}
		// A kubelet usually asks before its Machine has been matched with its Node.
		if len(j.members) > 0 {
			tell(corev1.EventTypeWarning, "CertificatePending", "is left pending: "+j.why)
		}
		return nil
	}

	condition := certificatesv1.CertificateSigningRequestCondition{
		Type: certificatesv1.CertificateDenied, Status: corev1.ConditionTrue, LastUpdateTime: metav1.Now(), Reason: "NodeyardDenied", Message: j.why,
	}
	if j.decision == approve {
		if err := r.requireCurrent(ctx, j.cluster, j.members[0].infra); err != nil {
			return err
		}
		condition.Type, condition.Reason = certificatesv1.CertificateApproved, "NodeyardApproved"
		condition.Message = "Its names and addresses are those of Machine " + j.members[0].machine.Name
	}
	// The update is conditional, so it cannot hit a later request of the same name.
	csr.Status.Conditions = append(csr.Status.Conditions, condition)
	if err := workload.SubResource("approval").Update(ctx, csr); err != nil {
		return fmt.Errorf("deciding CertificateSigningRequest %s: %w", csr.Name, err)
	}
	if j.decision == deny {
		tell(corev1.EventTypeWarning, "CertificateDenied", "is denied: "+j.why)
		return nil
	}
	tell(corev1.EventTypeNormal, "CertificateApproved", "is approved")
	if _, explained := csr.Annotations[infrav1.PendingReasonAnnotation]; !explained {
		return nil
	}
	before := csr.DeepCopy()
	delete(csr.Annotations, infrav1.PendingReasonAnnotation)
	return workload.Patch(ctx, csr, client.MergeFrom(before))
}

// requireCurrent reads past the cache, since an approval cannot be taken back.
func (r *Reconciler) requireCurrent(ctx context.Context, cluster *clusterv1.Cluster, infra infrav1.Machine) error {
	currentCluster := &clusterv1.Cluster{}
	currentInfra, _ := infra.DeepCopyObject().(client.Object)
	if err := errors.Join(r.Live.Get(ctx, client.ObjectKeyFromObject(cluster), currentCluster), r.Live.Get(ctx, client.ObjectKeyFromObject(infra), currentInfra)); err != nil {
		return err
	}
	// A Cluster's status changes all the time, and is no evidence.
	if currentCluster.Generation != cluster.Generation || !maps.Equal(currentCluster.Annotations, cluster.Annotations) || currentInfra.GetResourceVersion() != infra.GetResourceVersion() {
		return errStale
	}
	return nil
}
