package world

import (
	"context"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	certutil "k8s.io/client-go/util/cert"
	"k8s.io/client-go/util/keyutil"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodeyard/nodeyard/internal/drivers/kubemark/hollow"
)

// addControlPlaneSecrets does a control-plane provider's part. All clusters share one CA, as they
// share the one workload cluster.
func (c Cluster) addControlPlaneSecrets() {
	w := c.world
	w.T.Helper()
	if w.ca.Leaf == nil {
		key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
		w.Must(err)
		certificate, err := certutil.NewSelfSignedCACert(certutil.Config{CommonName: "kubernetes", NotBefore: time.Now().Add(-time.Hour)}, key)
		w.Must(err)
		w.ca = tls.Certificate{Leaf: certificate, PrivateKey: key}
	}
	certificate, certificateErr := certutil.EncodeCertificates(w.ca.Leaf)
	key, keyErr := keyutil.MarshalPrivateKeyToPEM(w.ca.PrivateKey)
	w.Must(errors.Join(certificateErr, keyErr))
	named := func(suffix string) client.ObjectKey {
		return client.ObjectKey{Namespace: c.Key.Namespace, Name: c.Key.Name + suffix}
	}
	w.SetSecret(named("-ca"), map[string]string{"tls.crt": string(certificate), "tls.key": string(key)})
	w.SetSecret(named("-kubeconfig"), map[string]string{"value": kubeconfig("https://"+foreignEndpoint.String(), "token: the-admins")})
}

// authenticate accepts only what an API server would take for that Node's kubelet.
func (w *World) authenticate(identity hollow.Identity, node string) error {
	pair, err := tls.X509KeyPair(identity.Certificate, identity.Key)
	if err != nil {
		return err
	}
	roots := x509.NewCertPool()
	roots.AddCert(w.ca.Leaf)
	if _, err := pair.Leaf.Verify(x509.VerifyOptions{Roots: roots, KeyUsages: []x509.ExtKeyUsage{x509.ExtKeyUsageClientAuth}}); err != nil {
		return err
	}
	if subject := pair.Leaf.Subject; subject.CommonName != "system:node:"+node || !slices.Equal(subject.Organization, []string{"system:nodes"}) {
		return fmt.Errorf("%s may not act as Node %s", subject, node)
	}
	return nil
}

func (w *World) registerNode(identity hollow.Identity, config hollow.Config) error {
	w.mu.Lock()
	join := w.nodesJoin
	w.starts[config.Name]++
	w.mu.Unlock()
	if err := w.authenticate(identity, config.Name); err != nil || !join {
		return err
	}
	err := w.Workload.Create(w.ctx, &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: config.Name, Labels: config.Labels},
		Spec:       corev1.NodeSpec{ProviderID: config.ProviderID, Taints: config.Taints},
		Status:     corev1.NodeStatus{Capacity: config.Capacity},
	})
	return errors.Join(client.IgnoreAlreadyExists(err), w.setNodeReady(config.Name, corev1.ConditionTrue))
}

func (w *World) setNodeReady(name string, ready corev1.ConditionStatus) error {
	node := &corev1.Node{}
	if err := w.Workload.Get(w.ctx, client.ObjectKey{Name: name}, node); err != nil {
		return client.IgnoreNotFound(err)
	}
	node.Status.Conditions = []corev1.NodeCondition{{Type: corev1.NodeReady, Status: ready, LastHeartbeatTime: metav1.Now()}}
	return w.Workload.Status().Update(w.ctx, node)
}

// NodesInProcess names the hollow nodes that run in a manager now, once for each time that they do.
func (w *World) NodesInProcess() []string {
	w.mu.Lock()
	defer w.mu.Unlock()
	return slices.Sorted(slices.Values(w.inProcess))
}

// hollowNodes acts on the in-memory workload cluster.
type hollowNodes struct{ world *World }

func (h hollowNodes) Run(ctx context.Context, identity hollow.Identity, config hollow.Config, registered func()) error {
	w := h.world
	if err := errors.Join(ctx.Err(), w.registerNode(identity, config)); err != nil {
		return err
	}
	registered()
	w.mu.Lock()
	w.inProcess = append(w.inProcess, config.Name)
	w.mu.Unlock()

	<-ctx.Done()
	w.mu.Lock()
	defer w.mu.Unlock()
	i := slices.Index(w.inProcess, config.Name)
	w.inProcess = slices.Delete(w.inProcess, i, i+1)
	return nil
}

func (h hollowNodes) MarkNotReady(_ context.Context, identity hollow.Identity, name string) error {
	if err := h.world.authenticate(identity, name); err != nil {
		return err
	}
	return h.world.setNodeReady(name, corev1.ConditionFalse)
}
