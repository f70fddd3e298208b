package guest

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	bootstrapapi "k8s.io/cluster-bootstrap/token/api"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const (
	kubeadmConfigMap        = "kubeadm-config"
	clusterConfigurationKey = "ClusterConfiguration"
	kubeletConfigMap        = "kubelet-config"
	kubeletConfigurationKey = "kubelet"
	bootstrappers           = "system:bootstrappers:kubeadm:default-node-token"
	getNodes                = "kubeadm:get-nodes"
	controlPlaneRole        = "node-role.kubernetes.io/control-plane"

	nodeBootstrapperRole = "system:node-bootstrapper"
	nodeClientRole       = "system:certificates.k8s.io:certificatesigningrequests:nodeclient"
	kubeletAPIRole       = "system:kubelet-api-admin"
)

// adminClient goes through the endpoint, as kubeadm does. If that leads nowhere, the cluster fails.
func (g *guest) adminClient() (kubernetes.Interface, error) {
	local, err := g.controlPlane.AdminConfig()
	if err != nil {
		return nil, err
	}
	return kubernetes.NewForConfig(g.reach(g.cluster.ControlPlaneEndpoint, local.TLSClientConfig))
}

// foundCluster stores what `kubeadm init` leaves for other nodes to join by. It installs no add-ons.
func (g *guest) foundCluster(ctx context.Context) error {
	admin, err := g.adminClient()
	if err != nil {
		return err
	}
	clusterInfo, err := clientcmd.Write(clientcmdapi.Config{Clusters: map[string]*clientcmdapi.Cluster{
		"": {Server: "https://" + g.cluster.ControlPlaneEndpoint, CertificateAuthorityData: g.disk.ClusterCA},
	}})
	if err != nil {
		return err
	}
	g.console.Printf("initializing the cluster at %s", g.cluster.ControlPlaneEndpoint)
	return persist(ctx, "reaching the control plane through its endpoint", func(ctx context.Context) error {
		// A joining kubeadm looks for a Node of its own name.
		if _, err := admin.RbacV1().ClusterRoles().Create(ctx, &rbacv1.ClusterRole{
			ObjectMeta: metav1.ObjectMeta{Name: getNodes}, Rules: []rbacv1.PolicyRule{{APIGroups: []string{""}, Resources: []string{"nodes"}, Verbs: []string{"get"}}},
		}, metav1.CreateOptions{}); client.IgnoreAlreadyExists(err) != nil {
			return err
		}
		if err := grantAll(ctx, admin, []grant{
			{getNodes, getNodes, group(bootstrappers)},
			{"kubeadm:kubelet-bootstrap", nodeBootstrapperRole, group(bootstrappers)},
			{"kubeadm:node-autoapprove-bootstrap", nodeClientRole, group(bootstrappers)},
			{"kubeadm:cluster-admins", "cluster-admin", group("kubeadm:cluster-admins")},
			{"kubeadm:apiserver-kubelet-client", kubeletAPIRole, user("kube-apiserver-kubelet-client")},
		}); err != nil {
			return err
		}
		if err := publish(ctx, admin, metav1.NamespacePublic, bootstrapapi.ConfigMapClusterInfo, bootstrapapi.KubeConfigKey, clusterInfo, user("system:anonymous")); err != nil {
			return err
		}
		kubelet := cmp.Or(string(g.disk.KubeletConfiguration), defaultKubeletConfiguration)
		if err := publish(ctx, admin, metav1.NamespaceSystem, kubeletConfigMap, kubeletConfigurationKey, []byte(kubelet), group(bootstrappers), group("system:nodes")); err != nil {
			return err
		}
		// Last, because Cluster API takes this one for the sign that the cluster is initialized.
		return publish(ctx, admin, metav1.NamespaceSystem, kubeadmConfigMap, clusterConfigurationKey, g.disk.ClusterConfiguration, group(bootstrappers), group("system:nodes"))
	})
}

// grant is a ClusterRoleBinding.
type grant struct {
	name, role string
	subject    rbacv1.Subject
}

func grantAll(ctx context.Context, admin kubernetes.Interface, grants []grant) error {
	for _, grant := range grants {
		if _, err := admin.RbacV1().ClusterRoleBindings().Create(ctx, &rbacv1.ClusterRoleBinding{
			ObjectMeta: metav1.ObjectMeta{Name: grant.name}, Subjects: []rbacv1.Subject{grant.subject},
			RoleRef: rbacv1.RoleRef{Kind: "ClusterRole", Name: grant.role},
		}, metav1.CreateOptions{}); client.IgnoreAlreadyExists(err) != nil {
			return err
		}
	}
	return nil
}

// publish stores a ConfigMap that the readers may get.
func publish(ctx context.Context, admin kubernetes.Interface, namespace, name, key string, value []byte, readers ...rbacv1.Subject) error {
	role := metav1.ObjectMeta{Name: "kubeadm:read-" + name}
	_, roleErr := admin.RbacV1().Roles(namespace).Create(ctx, &rbacv1.Role{
		ObjectMeta: role, Rules: []rbacv1.PolicyRule{{APIGroups: []string{""}, Resources: []string{"configmaps"}, ResourceNames: []string{name}, Verbs: []string{"get"}}},
	}, metav1.CreateOptions{})
	_, bindingErr := admin.RbacV1().RoleBindings(namespace).Create(ctx, &rbacv1.RoleBinding{
		ObjectMeta: role, Subjects: readers, RoleRef: rbacv1.RoleRef{Kind: "Role", Name: role.Name},
	}, metav1.CreateOptions{})
	_, mapErr := admin.CoreV1().ConfigMaps(namespace).Create(ctx, &corev1.ConfigMap{
		ObjectMeta: metav1.ObjectMeta{Name: name}, Data: map[string]string{key: string(value)},
	}, metav1.CreateOptions{})
	return errors.Join(client.IgnoreAlreadyExists(roleErr), client.IgnoreAlreadyExists(bindingErr), client.IgnoreAlreadyExists(mapErr))
}

func group(name string) rbacv1.Subject { return rbacv1.Subject{Kind: rbacv1.GroupKind, Name: name} }

func user(name string) rbacv1.Subject { return rbacv1.Subject{Kind: rbacv1.UserKind, Name: name} }

// markControlPlane sets the label that a kubelet may not give itself.
func (g *guest) markControlPlane(ctx context.Context) error {
	admin, err := g.adminClient()
	if err != nil {
		return err
	}
	return persist(ctx, "labelling the Node", func(ctx context.Context) error {
		_, err := admin.CoreV1().Nodes().Patch(ctx, g.node.name, types.MergePatchType,
			fmt.Appendf(nil, `{"metadata":{"labels":{%q:""}}}`, controlPlaneRole), metav1.PatchOptions{})
		return err
	})
}
