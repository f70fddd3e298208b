package talosproviders

import (
	"context"
	"encoding/json"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/nodeyard/nodeyard/test/support/talosctl"
)

type configSpec struct {
	GenerateType     string   `json:"generateType"`
	TalosVersion     string   `json:"talosVersion"`
	StrategicPatches []string `json:"strategicPatches"`
}

type configStatus struct {
	Ready          bool   `json:"ready"`
	DataSecretName string `json:"dataSecretName"`
}

func (p *Providers) reconcileConfig(ctx context.Context, object *unstructured.Unstructured) error {
	config, err := read[configSpec, configStatus](object)
	if err != nil || config.Status.Ready {
		return err
	}
	machine, err := util.GetOwnerMachine(ctx, p.Kube, config.ObjectMeta)
	if err != nil || machine == nil {
		return err
	}
	cluster, err := util.GetClusterByName(ctx, p.Kube, p.Namespace, machine.Spec.ClusterName)
	if err != nil || !isProvisioned(cluster) {
		return err
	}
	secrets, err := p.ensureSecrets(ctx, cluster)
	if err != nil {
		return err
	}
	network := cluster.Spec.ClusterNetwork
	subnets, err := json.Marshal(map[string]any{"cluster": map[string]any{"network": map[string]any{
		"podSubnets": network.Pods.CIDRBlocks, "serviceSubnets": network.Services.CIDRBlocks,
	}}})
	if err != nil {
		return err
	}
	data, err := p.Talosctl.Generate(talosctl.Request{
		Secrets: secrets, Type: config.Spec.GenerateType, Cluster: cluster.Name, Endpoint: "https://" + cluster.Spec.ControlPlaneEndpoint.String(),
		KubernetesVersion: machine.Spec.Version, TalosVersion: config.Spec.TalosVersion,
		Patches: append([]string{string(subnets)}, config.Spec.StrategicPatches...),
	})
	if err == nil {
		err = p.Talosctl.Validate(data)
	}
	name := machine.Name + "-bootstrap-data"
	if err == nil {
		err = p.createSecret(ctx, cluster, name, metav1.NewControllerRef(object, configKind), map[string][]byte{"value": data})
	}
	if err != nil {
		return err
	}
	return p.setStatus(ctx, object, &configStatus{Ready: true, DataSecretName: name})
}

func isProvisioned(cluster *clusterv1.Cluster) bool {
	return ptr.Deref(cluster.Status.Initialization.InfrastructureProvisioned, false) && cluster.Spec.ControlPlaneEndpoint.IsValid()
}

// authorities is the part of talosctl's secrets that the providers use themselves.
type authorities struct {
	Certs struct{ Etcd, K8s struct{ Crt, Key []byte } }
}

// Secrets returns what a cluster's configurations are made from.
func (p *Providers) Secrets(ctx context.Context, cluster string) ([]byte, error) {
	secret := &corev1.Secret{}
	err := p.Kube.Get(ctx, client.ObjectKey{Namespace: p.Namespace, Name: cluster + "-talos"}, secret)
	return secret.Data["bundle"], err
}

func (p *Providers) ensureSecrets(ctx context.Context, cluster *clusterv1.Cluster) ([]byte, error) {
	owner := metav1.NewControllerRef(cluster, clusterv1.GroupVersion.WithKind(clusterv1.ClusterKind))
	secrets, err := p.Secrets(ctx, cluster.Name)
	if apierrors.IsNotFound(err) {
		if secrets, err = p.Talosctl.Secrets(); err == nil {
			err = p.createSecret(ctx, cluster, cluster.Name+"-talos", owner, map[string][]byte{"bundle": secrets})
		}
	}
	var all authorities
	if err == nil {
		err = yaml.Unmarshal(secrets, &all)
	}
	if err != nil {
		return nil, err
	}
	return secrets, p.createSecret(ctx, cluster, cluster.Name+"-ca", owner, map[string][]byte{corev1.TLSCertKey: all.Certs.K8s.Crt, corev1.TLSPrivateKeyKey: all.Certs.K8s.Key})
}

func (p *Providers) createSecret(ctx context.Context, cluster *clusterv1.Cluster, name string, owner *metav1.OwnerReference, data map[string][]byte) error {
	return client.IgnoreAlreadyExists(p.Kube.Create(ctx, &corev1.Secret{Data: data, ObjectMeta: metav1.ObjectMeta{
		Namespace: p.Namespace, Name: name, Labels: map[string]string{clusterv1.ClusterNameLabel: cluster.Name}, OwnerReferences: []metav1.OwnerReference{*owner},
	}}))
}
