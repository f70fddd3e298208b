package kubemark

import (
	"context"
	"encoding/json"
	"path"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/drivers/kubemark/hollow"
)

// What an identity's Secret holds. Stored ones are read by these names, so they must not change.
const (
	markLabel = "nodeyard.io/mark"

	holderAnnotation  = "nodeyard.io/holder"
	nodeAnnotation    = "nodeyard.io/node"
	runtimeAnnotation = "nodeyard.io/runtime"
	expiresAnnotation = "nodeyard.io/expires"

	// certificateFile has the key after the certificate.
	certificateFile = "cert.pem"
	kubeconfigFile  = "kubeconfig"
	// entry names the cluster, the user and the context in that kubeconfig.
	entry = "hollow-node"
)

func runtimeOf(secret metav1.ObjectMeta) infrav1.KubemarkRuntime {
	return infrav1.KubemarkRuntime(secret.Annotations[runtimeAnnotation])
}

func expiryOf(secret metav1.ObjectMeta) time.Time {
	expires, _ := time.Parse(time.RFC3339, secret.Annotations[expiresAnnotation])
	return expires
}

func (d *Driver) newSecret(m machine) *corev1.Secret {
	namespace, name := split(m.Claim.ID)
	runtime := infrav1.KubemarkPod
	if inProcess(m) {
		runtime = infrav1.KubemarkInProcess
	}
	secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{
		Namespace: namespace, Name: name, Labels: map[string]string{markLabel: string(m.Claim.Mark)},
		Annotations: map[string]string{holderAnnotation: m.Claim.Holder, nodeAnnotation: m.Hostname, runtimeAnnotation: string(runtime)},
	}}
	// `clusterctl move` takes along what a machine owns.
	if d.namespace == "" {
		secret.OwnerReferences = []metav1.OwnerReference{m.Object}
	}
	return secret
}

// withNewIdentity returns a copy of the Secret with a new certificate.
func withNewIdentity(ctx context.Context, m machine, secret *corev1.Secret) (*corev1.Secret, error) {
	data, err := m.BootstrapData(ctx)
	if err != nil {
		return nil, err
	}
	var identity hollow.Identity
	if json.Unmarshal(data, &identity) != nil {
		return nil, misconfigured("the bootstrap data does not hold a hollow node's identity")
	}
	kubeconfig, err := kubeconfigFor(identity)
	if err != nil {
		return nil, err
	}
	secret = secret.DeepCopy()
	metav1.SetMetaDataAnnotation(&secret.ObjectMeta, expiresAnnotation, identity.Expires.UTC().Format(time.RFC3339))
	secret.Data = map[string][]byte{kubeconfigFile: kubeconfig, certificateFile: slices.Concat(identity.Certificate, identity.Key)}
	return secret, nil
}

// kubeconfigFor holds no secret. It names the certificate's file, which a client reads again when it
// changes, and by its full path, since kubemark would look for another in its working directory.
func kubeconfigFor(identity hollow.Identity) ([]byte, error) {
	inPod := path.Join(identityDir, certificateFile)
	kubeconfig, err := clientcmd.Write(clientcmdapi.Config{
		Clusters:       map[string]*clientcmdapi.Cluster{entry: {Server: identity.Server, TLSServerName: identity.ServerName, CertificateAuthorityData: identity.CA}},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{entry: {ClientCertificate: inPod, ClientKey: inPod}},
		Contexts:       map[string]*clientcmdapi.Context{entry: {Cluster: entry, AuthInfo: entry}},
		CurrentContext: entry,
	})
	if err != nil {
		return nil, misconfigured("cannot write the node's kubeconfig: %w", err)
	}
	return kubeconfig, nil
}

// identityIn takes only plain values from the Secret, which a tenant can edit.
func identityIn(secret *corev1.Secret) (hollow.Identity, error) {
	config, err := clientcmd.Load(secret.Data[kubeconfigFile])
	if err != nil || config.Clusters[entry] == nil {
		return hollow.Identity{}, misconfigured("Secret %s has been edited and holds no identity: replace the Machine", idOf(secret.ObjectMeta))
	}
	cluster, pair := config.Clusters[entry], secret.Data[certificateFile]
	return hollow.Identity{
		Server: cluster.Server, ServerName: cluster.TLSServerName, CA: cluster.CertificateAuthorityData,
		Certificate: pair, Key: pair, Expires: expiryOf(secret.ObjectMeta),
	}, nil
}
