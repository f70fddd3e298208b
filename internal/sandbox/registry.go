package sandbox

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"io"
	"log"
	"net"
	"net/http"
	"net/netip"
	"os"

	"github.com/google/go-containerregistry/pkg/registry"
	"k8s.io/client-go/rest"

	"github.com/nodeyard/nodeyard/internal/sandbox/guest"
	"github.com/nodeyard/nodeyard/internal/sandbox/managerpods"
	"github.com/nodeyard/nodeyard/internal/sandbox/pki"
	"github.com/nodeyard/nodeyard/internal/sandbox/process"
)

// CertManagerURL is where a sandbox serves the manifest of its stand-in for cert-manager.
const CertManagerURL = "https://" + managerpods.Registry + certManagerPath

const certManagerPath = "/cert-manager.yaml"

var registryAddress = netip.MustParseAddrPort("198.19.0.129:443")

// CA is the path of the certificate that signed those of the simulators and of the registry.
func (f Folder) CA() string { return f.path("simulators", "ca.crt") }

// startRegistry serves what a cluster needs to manage itself. Without Options.RunManagers it only says so.
func (s *server) startRegistry(context.Context) error {
	s.network.AddNames(registryAddress.Addr(), managerpods.Registry)
	if !s.Options.RunManagers {
		s.network.BindDialer(registryAddress, func(context.Context) (net.Conn, error) {
			return nil, errors.New("the sandbox has a registry only if it was started with --run-managers")
		})
		return nil
	}
	pair, err := s.simulatorsCA.Issue(pki.Identity{Name: managerpods.Registry, Hosts: []string{managerpods.Registry}})
	if err != nil {
		return err
	}
	certificate, err := pair.TLS()
	blobs := s.Folder.path("simulators", "registry")
	if err := errors.Join(err, os.MkdirAll(blobs, 0o700)); err != nil {
		return err
	}
	listener, err := net.Listen("tcp", process.Loopback(0))
	if err != nil {
		return err
	}
	routes := http.NewServeMux()
	routes.Handle("/v2/", registry.New(registry.WithBlobHandler(registry.NewDiskBlobHandler(blobs)), registry.Logger(log.New(io.Discard, "", 0))))
	routes.HandleFunc("GET "+certManagerPath, func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(managerpods.CertManagerManifest) })
	s.serve(routes, tls.NewListener(listener, &tls.Config{Certificates: []tls.Certificate{certificate}}))
	s.network.Bind(registryAddress, listener.Addr().String())
	return nil
}

// podRuntime returns what runs the managers' Pods on guests, or nil if those stay hollow like all others.
func (s *server) podRuntime() guest.PodRuntime {
	if !s.Options.RunManagers {
		return nil
	}
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(s.simulatorsCA.Cert)
	runtime := &managerpods.Runtime{
		Programs: s.programs, Network: s.network, Ports: &s.ports, Proxy: s.proxy, RegistryRoots: roots,
		ImageDir:     s.Folder.path("guests", "images"),
		NodeyardArgs: append(s.managerArgs(s.proxy), s.Options.ManagerArgs...), Observe: s.watchGuestCustody,
	}
	if !s.Options.AllowNetwork {
		runtime.NodeyardEnv = []string{"SSL_CERT_DIR=" + s.publicCertificates()}
	}
	return runtime
}

// watchGuestCustody lets the witness of leaks see the machines of a cluster that runs Nodeyard itself.
func (s *server) watchGuestCustody(config *rest.Config) (stop func(), _ error) {
	admin, err := newClient(config)
	if err != nil {
		return nil, err
	}
	var started cleanups
	(&managementCluster{sandbox: s, admin: admin, onStop: started.onStop}).watchCustody()
	return started.stop, nil
}
