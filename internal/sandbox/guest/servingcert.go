package guest

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"errors"
	"fmt"
	"log"
	"net"
	"path/filepath"
	"sync"
	"time"

	certificatesv1 "k8s.io/api/certificates/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/util/certificate"
	"k8s.io/klog/v2"
	"k8s.io/klog/v2/textlogger"

	"github.com/nodeyard/nodeyard/internal/sandbox/pki"
)

// servingCertificate is where the kubelet's API gets its certificate.
type servingCertificate struct {
	// start is called once the Node is registered.
	start func()
	// current returns nil while there is none.
	current func() *tls.Certificate
}

// servingCertificate is self-signed, as a kubelet's is by default, unless the guest is told to ask the cluster.
func (g *guest) servingCertificate(ctx context.Context, client kubernetes.Interface, addresses []corev1.NodeAddress) (servingCertificate, error) {
	if g.node.serverTLSBootstrap {
		return g.requestedCertificate(ctx, client, addresses)
	}
	pair, newErr := pki.NewCA(g.node.name)
	selfSigned, pairErr := pair.TLS()
	return servingCertificate{start: func() {}, current: func() *tls.Certificate { return &selfSigned }}, errors.Join(newErr, pairErr)
}

// requestedCertificate runs the kubelet's own certificate manager, which also renews.
func (g *guest) requestedCertificate(ctx context.Context, client kubernetes.Interface, addresses []corev1.NodeAddress) (servingCertificate, error) {
	logger := textlogger.NewLogger(textlogger.NewConfig(textlogger.Output(g.console.Writer())))
	ctx = klog.NewContext(ctx, logger)
	dir := filepath.Join(g.dir, "kubelet")
	onDisk, err := certificate.NewFileStoreWithLogger(logger, "kubelet-server", dir, dir, "", "")
	if err != nil {
		return servingCertificate{}, err
	}
	store := &certificateStore{Store: onDisk, console: g.console}
	g.onShutDown(store.close)

	request := servingRequest(g.kubeletIdentity(), addresses)
	manager, err := certificate.NewManager(&certificate.Config{
		Ctx: &ctx, CertificateStore: store, SignerName: certificatesv1.KubeletServingSignerName, GetUsages: certificate.DefaultKubeletServingGetUsages,
		ClientsetFn: func(*tls.Certificate) (kubernetes.Interface, error) { return client, nil },
		// Unlike Template, this replaces a stored certificate that lacks an address of this boot.
		GetTemplate: func() *x509.CertificateRequest { return request },
	})
	if err != nil {
		return servingCertificate{}, fmt.Errorf("reading the kubelet's serving certificate: %w", err)
	}
	return servingCertificate{current: manager.Current, start: func() {
		if manager.Current() == nil {
			g.console.Printf("the kubelet asks for a serving certificate for %v %v", request.DNSNames, request.IPAddresses)
		}
		manager.Start()
	}}, nil
}

func servingRequest(identity pki.Identity, addresses []corev1.NodeAddress) *x509.CertificateRequest {
	request := &x509.CertificateRequest{Subject: pkix.Name{CommonName: identity.Name, Organization: identity.Groups}}
	for _, address := range addresses {
		if ip := net.ParseIP(address.Address); ip != nil {
			request.IPAddresses = append(request.IPAddresses, ip)
		} else {
			request.DNSNames = append(request.DNSNames, address.Address)
		}
	}
	return request
}

// certificateStore notes each new certificate on the console. Nobody can wait for a certificate
// manager to end, so it also keeps a late one from writing to a disk that has been wiped.
type certificateStore struct {
	certificate.Store
	console *log.Logger

	mu     sync.Mutex
	closed bool
}

func (s *certificateStore) Update(cert, key []byte) (*tls.Certificate, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		return nil, errors.New("the machine has halted")
	}
	issued, err := s.Store.Update(cert, key)
	if err == nil {
		leaf := issued.Leaf
		s.console.Printf("the kubelet has a serving certificate for %v %v from %s, until %s", leaf.DNSNames, leaf.IPAddresses, leaf.Issuer, leaf.NotAfter.Format(time.DateOnly))
	}
	return issued, err
}

func (s *certificateStore) close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.closed = true
}
