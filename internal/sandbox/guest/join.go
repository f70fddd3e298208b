package guest

import (
	"context"
	"crypto/sha256"
	"crypto/x509/pkix"
	"errors"
	"fmt"
	"slices"
	"strings"

	certificatesv1 "k8s.io/api/certificates/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	certutil "k8s.io/client-go/util/cert"
	"k8s.io/client-go/util/certificate/csr"
	bootstrapapi "k8s.io/cluster-bootstrap/token/api"
	"k8s.io/cluster-bootstrap/token/jws"
	"sigs.k8s.io/yaml"

	"github.com/nodeyard/nodeyard/internal/sandbox/pki"
)

// findCluster learns the cluster's CA and configuration: from the guest's files if it founds the
// cluster, and else from the cluster, with the bootstrap token.
func (g *guest) findCluster(ctx context.Context) error {
	if g.kubeadm.founds() {
		g.disk.ClusterConfiguration, g.disk.KubeletConfiguration = g.kubeadm.clusterDocument, g.kubeadm.kubeletDocument
	}
	if !g.kubeadm.founds() && g.disk.ClusterConfiguration == nil {
		if g.kubeadm.Discovery.BootstrapToken.Token == "" {
			return errors.New("simulated guests join only with a bootstrap token")
		}
		g.console.Printf("joining through %s", g.kubeadm.Discovery.BootstrapToken.APIServerEndpoint)
		if err := persist(ctx, "discovering the cluster", g.discover); err != nil {
			return err
		}
	}
	if err := yaml.Unmarshal(g.disk.ClusterConfiguration, &g.cluster); err != nil {
		return fmt.Errorf("reading the ClusterConfiguration: %w", err)
	}
	if g.cluster.ControlPlaneEndpoint == "" {
		return errors.New("the ClusterConfiguration has no controlPlaneEndpoint")
	}
	return nil
}

func (g *guest) discover(ctx context.Context) error {
	token := g.kubeadm.Discovery.BootstrapToken
	// As with kubeadm, trust comes from the token's signature and the pinned key, not from TLS.
	anonymous, err := kubernetes.NewForConfig(g.reach(token.APIServerEndpoint, rest.TLSClientConfig{Insecure: true}))
	if err != nil {
		return err
	}
	info, err := anonymous.CoreV1().ConfigMaps(metav1.NamespacePublic).Get(ctx, bootstrapapi.ConfigMapClusterInfo, metav1.GetOptions{})
	if err != nil {
		return err
	}
	id, secret, _ := strings.Cut(token.Token, ".")
	if !jws.DetachedTokenIsValid(info.Data[bootstrapapi.JWSSignatureKeyPrefix+id], info.Data[bootstrapapi.KubeConfigKey], id, secret) {
		return errors.New("cluster-info is not signed with the bootstrap token, which is wrong or has expired")
	}
	published, err := clientcmd.Load([]byte(info.Data[bootstrapapi.KubeConfigKey]))
	if err != nil {
		return err
	}
	for _, cluster := range published.Clusters {
		g.disk.ClusterCA = cluster.CertificateAuthorityData
	}
	authorities, err := certutil.ParseCertsPEM(g.disk.ClusterCA)
	if err != nil {
		return err
	}
	if pin := fmt.Sprintf("sha256:%x", sha256.Sum256(authorities[0].RawSubjectPublicKeyInfo)); !slices.Contains(token.CACertHashes, pin) && !token.SkipCAVerification {
		return errors.New("the cluster's CA is not among caCertHashes")
	}

	client, err := g.bootstrapClient()
	if err != nil {
		return err
	}
	stored, err := client.CoreV1().ConfigMaps(metav1.NamespaceSystem).Get(ctx, kubeadmConfigMap, metav1.GetOptions{})
	if err != nil {
		return err
	}
	kubelet, err := client.CoreV1().ConfigMaps(metav1.NamespaceSystem).Get(ctx, kubeletConfigMap, metav1.GetOptions{})
	if err != nil {
		return err
	}
	g.disk.KubeletConfiguration = []byte(kubelet.Data[kubeletConfigurationKey])
	g.disk.ClusterConfiguration = []byte(stored.Data[clusterConfigurationKey])
	return g.save()
}

func (g *guest) bootstrapClient() (kubernetes.Interface, error) {
	config := g.reach(g.node.tokenServer, rest.TLSClientConfig{CAData: g.disk.ClusterCA})
	config.BearerToken = g.node.token
	return kubernetes.NewForConfig(config)
}

// requestKubeletCertificate is the kubelet's TLS bootstrap.
func (g *guest) requestKubeletCertificate(ctx context.Context) error {
	client, err := g.bootstrapClient()
	if err != nil {
		return err
	}
	key, encodedKey, err := pki.NewKey()
	if err != nil {
		return err
	}
	identity := g.kubeletIdentity()
	request, err := certutil.MakeCSR(key, &pkix.Name{CommonName: identity.Name, Organization: identity.Groups}, nil, nil)
	if err != nil {
		return err
	}
	name, uid, err := csr.RequestCertificateWithContext(ctx, client, request, "", certificatesv1.KubeAPIServerClientKubeletSignerName, nil,
		[]certificatesv1.KeyUsage{certificatesv1.UsageDigitalSignature, certificatesv1.UsageClientAuth}, key)
	if err != nil {
		return err
	}
	certificate, err := csr.WaitForCertificate(ctx, client, name, uid)
	if err != nil {
		return err
	}
	g.disk.Kubelet = pki.Pair{Cert: certificate, Key: encodedKey}
	return g.save()
}
