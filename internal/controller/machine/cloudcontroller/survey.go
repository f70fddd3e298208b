package cloudcontroller

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const (
	// leaseGrace covers a controller's restart. It renews its Lease every few seconds.
	leaseGrace = 2 * time.Minute
	// leaseWatch is how long a Lease must be seen unchanged to count as stale, since its holder's clock may be behind.
	leaseWatch = 20 * time.Second
)

// Controller is a cloud controller manager, known by the object that gave it away.
type Controller struct {
	Kind string
	Key  client.ObjectKey
	// Intolerant is true if its Pods cannot be scheduled on an uninitialized Node.
	Intolerant bool
}

func (c *Controller) String() string { return "(" + c.Kind + " " + c.Key.String() + ")" }

// survey needs no list that grows with the Nodes, except that of the Nodes in the cache.
func survey(ctx context.Context, cached, live client.Reader, seen renewals) (Survey, error) {
	var nodes corev1.NodeList
	if err := cached.List(ctx, &nodes, client.UnsafeDisableDeepCopy); err != nil {
		return Survey{}, fmt.Errorf("listing Nodes: %w", err)
	}
	result := Survey{FirstNode: time.Now()}
	// idle has the Leases of controllers that run without initializing Nodes.
	idle := map[string]bool{}
	for i := range nodes.Items {
		if created := nodes.Items[i].CreationTimestamp.Time; created.Before(result.FirstNode) {
			result.FirstNode = created
		}
		idle[disabledBuiltin(&nodes.Items[i])] = true
	}

	workloads, err := listWorkloads(ctx, live)
	if err != nil {
		return result, err
	}
	for _, w := range workloads {
		switch container := w.controllerContainer(); {
		case container == nil:
		case initializesNodes(container):
			result.Controller = &Controller{Kind: w.kind, Key: client.ObjectKeyFromObject(w.object), Intolerant: w.kind != "Pod" && !toleratesTaint(w.pod)}
			return result, nil
		default:
			idle[cmp.Or(flagValue(container, "leader-elect-resource-name"), defaultLease)] = true
		}
	}

	var leases coordinationv1.LeaseList
	if err := list(ctx, live, "Leases", &leases, client.InNamespace(metav1.NamespaceSystem)); err != nil {
		return result, err
	}
	for i := range leases.Items {
		switch lease := &leases.Items[i]; {
		case !namesController(lease.Name) || idle[lease.Name]:
		case seen.isHeld(lease):
			result.Controller = &Controller{Kind: "Lease", Key: client.ObjectKeyFromObject(lease)}
			return result, nil
		default:
			result.StaleLease = "Lease " + client.ObjectKeyFromObject(lease).String()
		}
	}
	return result, nil
}

// workload is something that runs Pods, or is meant to.
type workload struct {
	kind   string
	object client.Object
	pod    *corev1.PodSpec
}

func listWorkloads(ctx context.Context, live client.Reader) (all []workload, err error) {
	var (
		deployments appsv1.DeploymentList
		daemonSets  appsv1.DaemonSetList
		staticPods  corev1.PodList
		jobs        batchv1.JobList
	)
	add := func(kind string, object client.Object, pod *corev1.PodSpec, wanted bool) {
		if wanted && object.GetDeletionTimestamp().IsZero() {
			all = append(all, workload{kind, object, pod})
		}
	}
	if err := list(ctx, live, "Deployments", &deployments); err != nil {
		return nil, err
	}
	if err := list(ctx, live, "DaemonSets", &daemonSets); err != nil {
		return nil, err
	}
	if err := list(ctx, live, "Pods", &staticPods, client.InNamespace(metav1.NamespaceSystem), client.MatchingLabels{"tier": "control-plane"}); err != nil {
		return nil, err
	}
	// k3s and RKE2 install a Helm chart with a Job that is named after it.
	if err := list(ctx, live, "Jobs", &jobs, client.InNamespace(metav1.NamespaceSystem)); err != nil {
		return nil, err
	}
	for i := range deployments.Items {
		d := &deployments.Items[i]
		add("Deployment", d, &d.Spec.Template.Spec, ptr.Deref(d.Spec.Replicas, 1) > 0)
	}
	for i := range daemonSets.Items {
		add("DaemonSet", &daemonSets.Items[i], &daemonSets.Items[i].Spec.Template.Spec, true)
	}
	for i := range staticPods.Items {
		add("Pod", &staticPods.Items[i], &staticPods.Items[i].Spec, true)
	}
	for i := range jobs.Items {
		job := &jobs.Items[i]
		add("Job", job, &job.Spec.Template.Spec, strings.HasPrefix(job.Name, "helm-install-") && !slices.ContainsFunc(job.Status.Conditions, endsJob))
	}
	return all, nil
}

func endsJob(c batchv1.JobCondition) bool {
	return (c.Type == batchv1.JobComplete || c.Type == batchv1.JobFailed) && c.Status == corev1.ConditionTrue
}

// list keeps the text of its error steady, since that goes into a condition.
func list(ctx context.Context, live client.Reader, what string, into client.ObjectList, options ...client.ListOption) error {
	if err := live.List(ctx, into, options...); err != nil {
		return fmt.Errorf("listing %s: %s", what, cmp.Or(string(apierrors.ReasonForError(err)), "no answer"))
	}
	return nil
}

// renewals has, for each Lease by name, its latest renewal and when that was first seen.
type renewals map[string]renewal

type renewal struct{ stated, seen time.Time }

func (r renewals) isHeld(lease *coordinationv1.Lease) bool {
	stated := lease.CreationTimestamp.Time
	if lease.Spec.RenewTime != nil {
		stated = lease.Spec.RenewTime.Time
	}
	if last, known := r[lease.Name]; !known || !last.stated.Equal(stated) {
		r[lease.Name] = renewal{stated: stated, seen: time.Now()}
	}
	duration := time.Duration(ptr.Deref(lease.Spec.LeaseDurationSeconds, 0)) * time.Second
	return time.Since(stated) < duration+leaseGrace || time.Since(r[lease.Name].seen) < leaseWatch
}
