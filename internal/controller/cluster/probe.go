package cluster

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"time"

	"k8s.io/client-go/rest"
	"sigs.k8s.io/cluster-api/util/kubeconfig"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/tenantconfig"
)

const probeTimeout = 5 * time.Second

// Probe fails unless the Cluster's API server answers at the endpoint.
type Probe func(ctx context.Context, cluster client.ObjectKey, endpoint infrav1.APIEndpoint) error

// Prober asks a cluster's API server whether it is ready. It makes a new connection each time, to
// the endpoint itself: Cluster API's own connection may be an old one, or bypass the endpoint.
type Prober struct {
	Secrets   client.Reader
	Transport func(*tls.Config) http.RoundTripper
}

// Probe fails unless a server with a certificate from the cluster's CA answers at the endpoint.
// Its errors stay the same while their cause does.
func (p Prober) Probe(ctx context.Context, cluster client.ObjectKey, endpoint infrav1.APIEndpoint) error {
	trust, err := p.trust(ctx, cluster)
	if err != nil {
		return fmt.Errorf("waiting for the control plane to write a kubeconfig for %s", endpoint)
	}
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, "https://"+endpoint.String()+"/readyz", http.NoBody)
	if err != nil {
		return fmt.Errorf("%s is not a valid host and port: correct controlPlaneEndpoint", endpoint)
	}
	request.Close = true

	response, err := p.Transport(trust).RoundTrip(request)
	if _, untrusted := errors.AsType[*tls.CertificateVerificationError](err); untrusted {
		return fmt.Errorf("the server at %s does not have this cluster's certificate: check that the endpoint is not in use elsewhere", endpoint)
	}
	if _, unresolved := errors.AsType[*net.DNSError](err); unresolved {
		return fmt.Errorf("%s does not resolve: it points to no machine yet, or the management cluster's DNS does not know its domain", endpoint.Host)
	}
	if err != nil {
		return fmt.Errorf("nothing answers at %s: the control plane is not up yet, or cannot be reached from the management cluster", endpoint)
	}
	defer response.Body.Close()
	// 401 and 403 are answers too, from a server that takes no anonymous requests.
	if response.StatusCode >= http.StatusInternalServerError {
		return fmt.Errorf("the API server at %s says that it is not ready", endpoint)
	}
	return nil
}

// trust takes only the CA from the kubeconfig. No credential is sent.
func (p Prober) trust(ctx context.Context, cluster client.ObjectKey) (*tls.Config, error) {
	data, err := kubeconfig.FromSecret(ctx, p.Secrets, cluster)
	if err != nil {
		return nil, err
	}
	config, err := tenantconfig.Parse(data)
	if err != nil {
		return nil, err
	}
	current := config.Contexts[config.CurrentContext]
	if current == nil || config.Clusters[current.Cluster] == nil {
		return nil, errors.New("the kubeconfig has no current cluster")
	}
	server := config.Clusters[current.Cluster]
	return rest.TLSConfigFor(&rest.Config{TLSClientConfig: rest.TLSClientConfig{
		CAData: server.CertificateAuthorityData, ServerName: server.TLSServerName, NextProtos: []string{"http/1.1"},
	}})
}
