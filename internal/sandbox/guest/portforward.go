package guest

import (
	"context"
	"crypto/tls"
	"errors"
	"io"
	"log"
	"net"
	"net/http"
	"strconv"
	"time"

	certutil "k8s.io/client-go/util/cert"
	"k8s.io/cri-streaming/pkg/streaming/portforward"

	"github.com/nodeyard/nodeyard/internal/drivers/kubemark/hollow"
	"github.com/nodeyard/nodeyard/internal/sandbox/network"
	"github.com/nodeyard/nodeyard/internal/sandbox/process"
)

const (
	streamIdleTimeout     = time.Hour
	streamCreationTimeout = 30 * time.Second
)

// servePortForward is the one part of the kubelet's API that Cluster API needs: KubeadmControlPlane
// reaches etcd and each API server through it.
func (g *guest) servePortForward(serving servingCertificate) error {
	clients, err := certutil.NewPoolFromBytes(g.disk.ClusterCA)
	if err != nil {
		return err
	}
	listener, err := tls.Listen("tcp", process.Loopback(0), &tls.Config{
		GetCertificate: func(*tls.ClientHelloInfo) (*tls.Certificate, error) {
			if current := serving.current(); current != nil {
				return current, nil
			}
			return nil, errors.New("the kubelet has no serving certificate yet")
		},
		ClientCAs: clients, ClientAuth: tls.RequireAndVerifyClientCert, MinVersion: tls.VersionTLS12,
	})
	if err != nil {
		return err
	}
	routes := http.NewServeMux()
	routes.HandleFunc("/portForward/{namespace}/{pod}", func(w http.ResponseWriter, r *http.Request) {
		options, err := portforward.NewV4Options(r)
		if err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		portforward.ServePortForward(w, r, g, r.PathValue("pod"), "", options, streamIdleTimeout, streamCreationTimeout, portforward.SupportedProtocols)
	})
	routes.HandleFunc("/", func(w http.ResponseWriter, _ *http.Request) {
		http.Error(w, "this is a hollow node, with no containers; the control plane's logs are in "+g.logDir, http.StatusNotImplemented)
	})
	server := &http.Server{Handler: routes, ReadHeaderTimeout: streamCreationTimeout, ErrorLog: log.New(io.Discard, "", 0)}
	go func() { _ = server.Serve(listener) }()
	g.onShutDown(func() { server.Close() })
	g.listen(hollow.KubeletPort, listener.Addr().String())
	return nil
}

// PortForward implements portforward.PortForwarder. The static Pods are on the host's network.
func (g *guest) PortForward(ctx context.Context, _, _ string, port int32, stream io.ReadWriteCloser) error {
	connection, err := g.fleet.Network.Dial(ctx, "tcp", net.JoinHostPort(g.address().String(), strconv.Itoa(int(port))))
	if err != nil {
		return err
	}
	network.Splice(stream, connection)
	return nil
}
