package hook

import (
	"context"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	certutil "k8s.io/client-go/util/cert"
	"k8s.io/client-go/util/keyutil"
	"sigs.k8s.io/cluster-api/util/secret"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/driver"
	"github.com/nodeyard/nodeyard/internal/drivers/kubemark/hollow"
	"github.com/nodeyard/nodeyard/internal/lifecycle"
	"github.com/nodeyard/nodeyard/internal/tenantconfig"
)

const (
	nodeCertificateLife = 365 * 24 * time.Hour
	clockSkew           = 5 * time.Minute
)

// awaitFreeNodeName returns the zero status once no Node is in the way of a hollow one, which
// would otherwise get that Node's identity and overwrite its status.
func (s subject) awaitFreeNodeName(ctx context.Context) lifecycle.Status {
	name, node := driver.Hostname(s.Machine.GetName()), &corev1.Node{}
	workload, err := s.Workloads.Client(ctx, client.ObjectKeyFromObject(s.Cluster))
	if err == nil {
		err = workload.Get(ctx, client.ObjectKey{Name: name}, node)
	}
	// One that this machine's failed attempt, or an earlier machine of its name, has left is no obstacle.
	leftOver := err == nil && node.Spec.ProviderID == s.Backend.Name+"://"+name
	if leftOver {
		other, err := s.otherMachineWith(ctx, s.Client, node.Spec.ProviderID)
		leftOver = other == "" && err == nil
	}
	switch {
	case apierrors.IsNotFound(err), leftOver:
		return lifecycle.Status{}
	case err != nil:
		s.RequeueWithin(s.Accounts.Options().BusyInterval)
		return awaitingWorkload
	default:
		s.RequeueWithin(s.Accounts.Options().RestInterval)
		return lifecycle.Status{Phase: infrav1.MachinePending, Reason: infrav1.MisconfiguredReason,
			Message: fmt.Sprintf("The cluster already has a Node named %s: give the machine another name, or delete that Node if it is left over", name)}
	}
}

var awaitingWorkload = lifecycle.Status{Phase: infrav1.MachinePending, Reason: infrav1.WorkloadClusterUnreachableReason, Message: "Waiting for the workload cluster's API server"}

// nodeIdentity signs a kubelet's client certificate for the machine's Node, with the cluster's CA.
func (s subject) nodeIdentity(ctx context.Context) (hollow.Identity, error) {
	identity, err := s.workloadServer(ctx)
	if err != nil {
		return identity, err
	}
	stored, err := s.clusterSecret(ctx, secret.ClusterCA)
	if err != nil {
		return identity, err
	}
	ca, err := tls.X509KeyPair(stored.Data[secret.TLSCrtDataName], stored.Data[secret.TLSKeyDataName])
	if err != nil {
		return identity, driver.Errorf(driver.Misconfigured,
			"Secret %s has no matching %s and %s, and a hollow node's certificate must be signed with the cluster's CA: put the CA's key in that Secret",
			client.ObjectKeyFromObject(stored), secret.TLSCrtDataName, secret.TLSKeyDataName)
	}
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return identity, err
	}
	identity.Expires = time.Now().Add(nodeCertificateLife).Truncate(time.Second)
	// Without a serial number, it gets a random one.
	signed, err := x509.CreateCertificate(rand.Reader, &x509.Certificate{
		Subject:   pkix.Name{CommonName: "system:node:" + driver.Hostname(s.Machine.GetName()), Organization: []string{"system:nodes"}},
		NotBefore: time.Now().Add(-clockSkew), NotAfter: identity.Expires,
		KeyUsage: x509.KeyUsageDigitalSignature, ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageClientAuth},
	}, ca.Leaf, key.Public(), ca.PrivateKey)
	if err != nil {
		return identity, driver.Errorf(driver.Misconfigured, "the CA in Secret %s cannot sign a node's certificate: %w", client.ObjectKeyFromObject(stored), err)
	}
	if identity.Certificate, err = certutil.EncodeCertificates(&x509.Certificate{Raw: signed}); err != nil {
		return identity, err
	}
	identity.Key, err = keyutil.MarshalPrivateKeyToPEM(key)
	return identity, err
}

// workloadServer takes only the server and its CA from the cluster's kubeconfig.
func (s subject) workloadServer(ctx context.Context) (hollow.Identity, error) {
	stored, err := s.clusterSecret(ctx, secret.Kubeconfig)
	if err != nil {
		return hollow.Identity{}, err
	}
	if config, err := tenantconfig.Parse(stored.Data[secret.KubeconfigDataName]); err == nil && config.Contexts[config.CurrentContext] != nil {
		if server := config.Clusters[config.Contexts[config.CurrentContext].Cluster]; server != nil {
			return hollow.Identity{Server: server.Server, ServerName: server.TLSServerName, CA: server.CertificateAuthorityData}, nil
		}
	}
	return hollow.Identity{}, driver.Errorf(driver.Misconfigured, "Secret %s holds no kubeconfig with a current cluster: correct it", client.ObjectKeyFromObject(stored))
}

func (s subject) clusterSecret(ctx context.Context, purpose secret.Purpose) (*corev1.Secret, error) {
	key := client.ObjectKeyFromObject(s.Cluster)
	stored, err := secret.Get(ctx, s.Live, key, purpose)
	switch name := key.Namespace + "/" + secret.Name(key.Name, purpose); {
	case apierrors.IsNotFound(err):
		return nil, driver.Errorf(driver.Misconfigured, "Secret %s does not exist, and a hollow node needs it to join: wait for the control plane, or create it", name)
	case err != nil:
		return nil, driver.Errorf(driver.Transient, "reading Secret %s: %w", name, err)
	}
	return stored, nil
}
