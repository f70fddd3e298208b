package talosproviders

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/rand"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/controllers/external"
	"sigs.k8s.io/cluster-api/util"
	"sigs.k8s.io/cluster-api/util/kubeconfig"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
)

const (
	finalizer   = "talos.controlplane.cluster.x-k8s.io"
	callTimeout = 10 * time.Second
)

type controlPlaneSpec struct {
	Replicas               int                    `json:"replicas"`
	Version                string                 `json:"version"`
	InfrastructureTemplate corev1.ObjectReference `json:"infrastructureTemplate"`
	ControlPlaneConfig     struct {
		ControlPlane map[string]any `json:"controlplane"`
	} `json:"controlPlaneConfig"`
}

type controlPlaneStatus struct {
	Bootstrapped  bool   `json:"bootstrapped"`
	Initialized   bool   `json:"initialized"`
	Ready         bool   `json:"ready"`
	Replicas      int    `json:"replicas"`
	ReadyReplicas int    `json:"readyReplicas"`
	Version       string `json:"version,omitempty"`
}

// controlPlane is one reconcile of a TalosControlPlane.
type controlPlane struct {
	view[controlPlaneSpec, controlPlaneStatus]
	object   *unstructured.Unstructured
	cluster  *clusterv1.Cluster
	machines []clusterv1.Machine
}

func (c *controlPlane) labels() map[string]string {
	return map[string]string{clusterv1.ClusterNameLabel: c.cluster.Name, clusterv1.MachineControlPlaneLabel: ""}
}

func (p *Providers) reconcileControlPlane(ctx context.Context, object *unstructured.Unstructured) (err error) {
	c := &controlPlane{object: object}
	if c.view, err = read[controlPlaneSpec, controlPlaneStatus](object); err != nil {
		return err
	}
	if c.cluster, err = util.GetOwnerCluster(ctx, p.Kube, c.ObjectMeta); err != nil || c.cluster == nil {
		return err
	}
	var machines clusterv1.MachineList
	if err := p.Kube.List(ctx, &machines, client.InNamespace(p.Namespace), client.MatchingLabels(c.labels())); err != nil {
		return err
	}
	switch c.machines = machines.Items; {
	case !c.DeletionTimestamp.IsZero():
		return p.deleteControlPlane(ctx, c)
	case !isProvisioned(c.cluster):
		return nil
	case controllerutil.AddFinalizer(object, finalizer):
		return p.Kube.Update(ctx, object)
	case len(c.machines) < c.Spec.Replicas:
		// Unlike KubeadmControlPlane, it does not wait for one machine before it adds the next.
		return p.addMachine(ctx, c)
	case !c.Status.Bootstrapped:
		err = p.bootstrap(ctx, c)
	default:
		err = errors.Join(p.countNodes(ctx, c), p.auditEtcd(ctx, c))
	}
	c.Status.Replicas, c.Status.Version = len(c.machines), c.Spec.Version
	return errors.Join(err, p.setStatus(ctx, object, &c.Status))
}

func (p *Providers) deleteControlPlane(ctx context.Context, c *controlPlane) error {
	if len(c.machines) > 0 {
		return p.Kube.DeleteAllOf(ctx, &clusterv1.Machine{}, client.InNamespace(p.Namespace), client.MatchingLabels(c.labels()))
	}
	controllerutil.RemoveFinalizer(c.object, finalizer)
	return p.Kube.Update(ctx, c.object)
}

// addMachine gives the Machine, its infrastructure and its TalosConfig three different names.
func (p *Providers) addMachine(ctx context.Context, c *controlPlane) error {
	newName := func() string { return c.Name + "-" + rand.String(5) }
	controller := metav1.NewControllerRef(c.object, controlPlaneKind)
	owner := metav1.OwnerReference{APIVersion: controller.APIVersion, Kind: controller.Kind, Name: controller.Name, UID: controller.UID}

	c.Spec.InfrastructureTemplate.Namespace = p.Namespace
	_, infrastructure, err := external.CreateFromTemplate(ctx, &external.CreateFromTemplateInput{
		Client: p.Kube, TemplateRef: &c.Spec.InfrastructureTemplate, Namespace: p.Namespace, OwnerRef: &owner, ClusterName: c.cluster.Name, Labels: c.labels(),
	})
	if err != nil {
		return err
	}
	config := &unstructured.Unstructured{Object: map[string]any{"spec": c.Spec.ControlPlaneConfig.ControlPlane}}
	config.SetGroupVersionKind(configKind)
	config.SetNamespace(p.Namespace)
	config.SetName(newName())
	config.SetOwnerReferences([]metav1.OwnerReference{owner})
	if err := p.Kube.Create(ctx, config); err != nil {
		return err
	}
	machine := &clusterv1.Machine{
		ObjectMeta: metav1.ObjectMeta{Namespace: p.Namespace, Name: newName(), Labels: c.labels(), OwnerReferences: []metav1.OwnerReference{*controller}},
		Spec: clusterv1.MachineSpec{
			ClusterName: c.cluster.Name, Version: c.Spec.Version, InfrastructureRef: infrastructure,
			Bootstrap: clusterv1.Bootstrap{ConfigRef: clusterv1.ContractVersionedObjectReference{APIGroup: configKind.Group, Kind: configKind.Kind, Name: config.GetName()}},
		},
	}
	var domains []string
	for _, domain := range c.cluster.Status.FailureDomains {
		domains = append(domains, domain.Name)
	}
	if len(domains) > 0 {
		machine.Spec.FailureDomain = p.PickDomain(domains)
	}
	return p.Kube.Create(ctx, machine)
}

func addressOf(machine clusterv1.Machine, kind clusterv1.MachineAddressType) string {
	for _, address := range machine.Status.Addresses {
		if address.Type == kind {
			return address.Address
		}
	}
	return ""
}

// bootstrap calls the lowest address, once every machine has one.
func (p *Providers) bootstrap(ctx context.Context, c *controlPlane) error {
	var addresses []string
	for _, machine := range c.machines {
		addresses = append(addresses, addressOf(machine, clusterv1.MachineInternalIP))
	}
	if len(addresses) == 0 || slices.Contains(addresses, "") {
		return errors.New("not every control-plane Machine has an InternalIP yet")
	}
	err := p.Bootstrap(ctx, slices.Min(addresses))
	c.Status.Bootstrapped = err == nil
	return err
}

// countNodes goes through the endpoint. Its first answer makes the control plane initialized.
func (p *Providers) countNodes(ctx context.Context, c *controlPlane) error {
	key := client.ObjectKeyFromObject(c.cluster)
	data, err := kubeconfig.FromSecret(ctx, p.Kube, key)
	if apierrors.IsNotFound(err) {
		return kubeconfig.CreateSecretWithOwner(ctx, p.Kube, key, c.cluster.Spec.ControlPlaneEndpoint.String(), *metav1.NewControllerRef(c.object, controlPlaneKind))
	}
	config, configErr := clientcmd.RESTConfigFromKubeConfig(data)
	if err := errors.Join(err, configErr); err != nil {
		return err
	}
	config.Proxy, config.Timeout = http.ProxyURL(p.Proxy), callTimeout
	web, err := rest.HTTPClientFor(config)
	if err != nil {
		return err
	}
	defer web.CloseIdleConnections()
	workload, err := kubernetes.NewForConfigAndClient(config, web)
	if err != nil {
		return err
	}
	c.Status.Ready, c.Status.ReadyReplicas = false, 0
	nodes, err := workload.CoreV1().Nodes().List(ctx, metav1.ListOptions{LabelSelector: "node-role.kubernetes.io/control-plane"})
	if err != nil {
		return fmt.Errorf("listing the Nodes: %w", err)
	}
	for _, node := range nodes.Items {
		if util.IsNodeReady(&node) {
			c.Status.ReadyReplicas++
		}
	}
	c.Status.Initialized, c.Status.Ready = true, c.Status.ReadyReplicas > 0
	return nil
}
