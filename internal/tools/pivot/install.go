package pivot

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	clusterctlv1 "sigs.k8s.io/cluster-api/cmd/clusterctl/api/v1alpha3"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/nodeyard/nodeyard/internal/manager"
	"github.com/nodeyard/nodeyard/internal/sandbox/programs"
)

const (
	managerNamespace = "nodeyard-system"
	// managerName is that of the Deployment and of its Lease.
	managerName    = "nodeyard-manager"
	pullSecretName = "nodeyard-pull"

	// stepTimeout leaves room for slow pulls, and for a settle time.
	stepTimeout = 20 * time.Minute
)

// install puts Cluster API and Nodeyard into the new cluster, and waits until they work.
func (p *Pivot) install(ctx context.Context) error {
	p.say("Installing cert-manager, Cluster API %s and Nodeyard in %s", p.programs.ClusterAPIVersion, p.Cluster.Name)
	providers, err := p.writeRepository()
	if err != nil {
		return err
	}
	if err := p.await(ctx, stepTimeout, "the cluster", p.prepareInit); err != nil {
		return err
	}
	if err := p.clusterctl(ctx, "init", append(providers, "--kubeconfig", p.path(kubeconfigFile))...); err != nil {
		return errors.Join(err, p.managersAvailable(ctx))
	}
	if err := p.await(ctx, stepTimeout, "the manager's Deployment", p.fitManager); err != nil {
		return err
	}
	if err := p.await(ctx, stepTimeout, "the managers to run", p.managersRun); err != nil {
		return err
	}
	return p.checkReach(ctx)
}

// prepareInit mends the two things that an interrupted `clusterctl init` leaves behind and cannot get past.
func (p *Pivot) prepareInit(ctx context.Context) error {
	if err := p.checkNodes(ctx); err != nil {
		return err
	}
	// clusterctl tries cert-manager out in this namespace, and hangs if the namespace goes meanwhile.
	namespace := &corev1.Namespace{}
	if err := p.target.Get(ctx, client.ObjectKey{Name: "cert-manager-test"}, namespace); client.IgnoreNotFound(err) != nil {
		return err
	} else if namespace.DeletionTimestamp != nil {
		return errors.New("the namespace cert-manager-test is still being deleted")
	}

	// clusterctl takes cert-manager for installed as soon as its CRDs exist.
	namespace = &corev1.Namespace{}
	if err := p.target.Get(ctx, client.ObjectKey{Name: "cert-manager"}, namespace); err != nil {
		return client.IgnoreNotFound(err)
	}
	if namespace.Annotations[clusterctlv1.CertManagerVersionAnnotation] != certManagerVersion {
		return nil // It is the user's own.
	}
	objects, err := p.certManagerObjects()
	if err != nil {
		return refuse("reading %s: %w", p.certManagerFile(), err)
	}
	for _, object := range objects {
		object.SetLabels(labels.Merge(object.GetLabels(), labels.Set{
			clusterctlv1.ClusterctlLabel: "", clusterctlv1.ClusterctlCoreLabel: clusterctlv1.ClusterctlCoreLabelCertManagerValue,
		}))
		object.SetAnnotations(labels.Merge(object.GetAnnotations(), labels.Set{clusterctlv1.CertManagerVersionAnnotation: certManagerVersion}))
		if err := p.target.Create(ctx, &object); client.IgnoreAlreadyExists(err) != nil {
			return err
		}
	}
	return nil
}

// checkNodes finds what would leave a Pod Pending for good.
func (p *Pivot) checkNodes(ctx context.Context) error {
	var nodes corev1.NodeList
	if err := p.target.List(ctx, &nodes); err != nil {
		return err
	}
	if !slices.ContainsFunc(nodes.Items, p.imageFits) {
		return refuse("the manager's image is for %s, and no node is: run the command again with --registry", strings.Join(p.journal.Image.Architectures, " and "))
	}
	if !slices.ContainsFunc(nodes.Items, func(node corev1.Node) bool {
		return !slices.ContainsFunc(node.Spec.Taints, func(taint corev1.Taint) bool { return taint.Effect != corev1.TaintEffectPreferNoSchedule })
	}) {
		return errors.New("cert-manager needs a node without taints, and there is none: add a worker")
	}
	return nil
}

func (p *Pivot) imageFits(node corev1.Node) bool {
	return slices.Contains(p.journal.Image.Architectures, node.Labels[corev1.LabelArchStable])
}

// fitManager gives the Deployment what clusterctl cannot: the latest image if that has changed
// since the installation, the means to pull it, nodes that can run it, and the user's flags.
func (p *Pivot) fitManager(ctx context.Context) error {
	image := p.journal.Image
	var pullSecrets []corev1.LocalObjectReference
	if image.PullSecret != nil {
		secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: managerNamespace, Name: pullSecretName}}
		if _, err := controllerutil.CreateOrPatch(ctx, p.target, secret, func() error {
			secret.Type, secret.Data = corev1.SecretTypeDockerConfigJson, map[string][]byte{corev1.DockerConfigJsonKey: image.PullSecret}
			return nil
		}); err != nil {
			return err
		}
		pullSecrets = append(pullSecrets, corev1.LocalObjectReference{Name: pullSecretName})
	}
	deployment := &appsv1.Deployment{}
	if err := p.target.Get(ctx, client.ObjectKey{Namespace: managerNamespace, Name: managerName}, deployment); err != nil {
		return err
	}
	var nodes corev1.NodeList
	if err := p.target.List(ctx, &nodes); err != nil {
		return err
	}
	patch := client.StrategicMergeFrom(deployment.DeepCopy())
	pod := &deployment.Spec.Template.Spec
	pod.Containers[0].Image, pod.ImagePullSecrets = image.Reference, pullSecrets
	if len(p.ManagerArgs) > 0 {
		pod.Containers[0].Args = managerArgs(p.ManagerArgs)
	}
	// With two architectures, every node fits.
	if slices.ContainsFunc(nodes.Items, func(node corev1.Node) bool { return !p.imageFits(node) }) {
		pod.NodeSelector = map[string]string{corev1.LabelArchStable: image.Architectures[0]}
	}
	return p.target.Patch(ctx, deployment, patch)
}

// managerArgs are the Deployment's own and the user's, but for a proxy that only the workstation has.
func managerArgs(given []string) []string {
	args := append([]string{"--leader-elect"}, given...)
	if options, err := manager.ParseOptions(given); err == nil {
		if proxy, err := url.Parse(options.BackendProxy); err == nil && isLocal(proxy.Hostname()) {
			args = append(args, "--backend-proxy=")
		}
	}
	return args
}

// managersRun returns nil once every manager has started, Cluster API's webhooks answer, and Nodeyard's manager leads.
func (p *Pivot) managersRun(ctx context.Context) error {
	if err := p.managersAvailable(ctx); err != nil {
		return err
	}
	for _, kind := range []schema.GroupVersionKind{
		clusterv1.GroupVersion.WithKind("Cluster"),
		{Group: "bootstrap.cluster.x-k8s.io", Version: clusterv1.GroupVersion.Version, Kind: "KubeadmConfigTemplate"},
		{Group: "controlplane.cluster.x-k8s.io", Version: clusterv1.GroupVersion.Version, Kind: "KubeadmControlPlane"},
	} {
		// Each has a mutating webhook, which is called before an empty object is refused.
		probe := &unstructured.Unstructured{}
		probe.SetGroupVersionKind(kind)
		probe.SetNamespace(managerNamespace)
		probe.SetName("probe")
		if err := p.target.Create(ctx, probe, client.DryRunAll); err != nil && !apierrors.IsInvalid(err) && !apierrors.IsBadRequest(err) && !apierrors.IsForbidden(err) {
			return err
		}
	}
	lease := &coordinationv1.Lease{}
	if err := p.target.Get(ctx, client.ObjectKey{Namespace: managerNamespace, Name: managerName}, lease); client.IgnoreNotFound(err) != nil {
		return err
	}
	if ptr.Deref(lease.Spec.HolderIdentity, "") == "" {
		return errors.New("the manager of Nodeyard does not hold its Lease yet")
	}
	return nil
}

func (p *Pivot) managersAvailable(ctx context.Context) error {
	var deployments appsv1.DeploymentList
	if err := p.target.List(ctx, &deployments, client.HasLabels{clusterctlv1.ClusterctlLabel}); err != nil {
		return err
	}
	// A provider that waits for its certificate says less than a cert-manager that cannot start.
	slices.SortStableFunc(deployments.Items, func(a, b appsv1.Deployment) int {
		return strings.Compare(a.Labels[clusterv1.ProviderNameLabel], b.Labels[clusterv1.ProviderNameLabel])
	})
	providers := 0
	for _, d := range deployments.Items {
		status := d.Status
		if status.ObservedGeneration < d.Generation || status.UpdatedReplicas < status.Replicas || status.AvailableReplicas < max(status.Replicas, 1) {
			return fmt.Errorf("%s/%s is not available%s", d.Namespace, d.Name, p.whyUnavailable(ctx, &d))
		}
		if d.Labels[clusterv1.ProviderNameLabel] != "" {
			providers++
		}
	}
	if wanted := len(programs.Providers) + 1; providers < wanted {
		return fmt.Errorf("%d of %d providers are installed", providers, wanted)
	}
	return nil
}

// whyUnavailable returns what a Deployment's Pods say, after a colon.
func (p *Pivot) whyUnavailable(ctx context.Context, deployment *appsv1.Deployment) string {
	var pods corev1.PodList
	_ = p.target.List(ctx, &pods, client.InNamespace(deployment.Namespace), client.MatchingLabels(deployment.Spec.Selector.MatchLabels)) // It only adds detail.
	for _, pod := range pods.Items {
		if why := whyWaiting(&pod); why != "" {
			return why
		}
	}
	return ""
}

func whyWaiting(pod *corev1.Pod) string {
	for _, container := range pod.Status.ContainerStatuses {
		if waiting := container.State.Waiting; waiting != nil {
			return strings.TrimSuffix(": "+waiting.Reason+": "+waiting.Message, ": ")
		}
	}
	for _, condition := range pod.Status.Conditions {
		if condition.Type == corev1.PodScheduled && condition.Status == corev1.ConditionFalse {
			return ": " + condition.Message
		}
	}
	return ""
}
