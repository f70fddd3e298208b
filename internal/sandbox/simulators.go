package sandbox

import (
	"context"
	"crypto/tls"
	"encoding/pem"
	"errors"
	"fmt"
	"io/fs"
	"log"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"

	"github.com/google/renameio/v2"

	"github.com/nodeyard/nodeyard/internal/sandbox/guest"
	"github.com/nodeyard/nodeyard/internal/sandbox/pki"
	"github.com/nodeyard/nodeyard/internal/sandbox/process"
	"github.com/nodeyard/nodeyard/internal/sandbox/simulated"
)

// simulator is a running back end with its guests.
type simulator struct {
	simulated.Simulator
	name   string
	fleet  *guest.Fleet
	writes *atomic.Int64
}

// ServeHTTP counts the writes. No back end's API changes anything on a GET.
func (s simulator) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.Method != http.MethodGet && r.Method != http.MethodHead {
		s.writes.Add(1)
	}
	s.Simulator.ServeHTTP(w, r)
}

// openSimulatorsCA loads the CA of the simulators' certificates. It is made once, since Secrets hold it.
func (s *server) openSimulatorsCA(context.Context) error {
	base := s.Folder.path("simulators", "ca")
	var err error
	if s.simulatorsCA, err = pki.Read(base); errors.Is(err, fs.ErrNotExist) {
		if s.simulatorsCA, err = pki.NewCA("nodeyard-sandbox-simulators"); err == nil {
			err = s.simulatorsCA.Write(base)
		}
	}
	return err
}

// access says where the sandbox serves a back end. Its names lead through the gateway only.
func (s *server) access(b simulated.Backend) simulated.Access {
	if !b.UsesTLS() {
		return simulated.Access{URLs: []string{"http://" + process.Loopback(s.settings.PlainPort) + b.Path}}
	}
	access := simulated.Access{CA: s.simulatorsCA.Cert}
	for _, name := range b.ServerNames {
		access.URLs = append(access.URLs, "https://"+net.JoinHostPort(name, strconv.Itoa(int(b.Port)))+b.Path)
	}
	return access
}

// simulates reports whether every URL of a claim's server leads to a simulator of this sandbox.
func (s *server) simulates(claimed string) bool {
	return !s.Options.NoSimulators && !slices.ContainsFunc(strings.Split(claimed, " "), func(text string) bool {
		location, err := url.Parse(text)
		if err != nil {
			return true
		}
		plain := strings.Replace(location.Host, "localhost:", "127.0.0.1:", 1) == process.Loopback(s.settings.PlainPort)
		return !plain && !slices.ContainsFunc(simulated.Backends, func(b simulated.Backend) bool {
			return slices.Contains(b.ServerNames, location.Hostname())
		})
	})
}

func (s *server) startSimulators(context.Context) error {
	// A simulated address for each back end's API, after that of the management cluster.
	address := managementAddress
	for _, b := range simulated.Backends {
		running, err := s.startSimulator(b)
		if err != nil {
			return err
		}
		s.simulators = append(s.simulators, running)
		if names, ok := running.Simulator.(simulated.NameServer); ok {
			s.network.AddResolver(names.Resolve)
		}
		if address = address.Next(); b.UsesTLS() {
			err = s.serveTLS(b, running, address)
		} else {
			err = s.servePlain(running)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *server) startSimulator(b simulated.Backend) (simulator, error) {
	fleet := &guest.Fleet{
		Programs: s.programs, Network: s.network, Ports: &s.ports, GatewaySocket: s.gatewaySocket,
		DiskDir: s.Folder.path("guests", b.Name), LogDir: s.Folder.path("logs", b.Name), Emulator: s.Options.Emulator, Pods: s.podRuntime(),
	}
	s.onStop(fleet.Close)

	file := s.Folder.path("simulators", b.Name+".json")
	stored, err := os.ReadFile(file)
	var running simulated.Simulator
	if err == nil || errors.Is(err, fs.ErrNotExist) {
		running, err = b.Start(simulated.Options{
			Stored: stored, Hosts: s.Options.Hosts[b.Name], Version: b.Version, Speed: s.Options.Speed, Hardware: fleet, SaveDelay: s.Options.SaveDelay,
			RealGuests: s.Options.Emulator != nil, Empty: s.settings.EmptySites, CA: s.simulatorsCA, Names: b.ServerNames,
			Save: func(data []byte) {
				if err := renameio.WriteFile(file, data, 0o600); err != nil {
					log.Printf("saving the simulated %s: %v", b.Title, err)
				}
			},
		})
	}
	if err != nil {
		return simulator{}, fmt.Errorf("cannot read %s (%w): restore it, or delete it to start with an empty %s", file, err, b.Title)
	}
	s.onStop(running.Close)
	return simulator{running, b.Name, fleet, new(atomic.Int64)}, nil
}

// publicCertificates is the folder of those that a sealed manager trusts as it would a vendor's.
func (s *server) publicCertificates() string { return s.Folder.path("simulators", "public") }

func (s *server) serveTLS(b simulated.Backend, running simulator, address netip.Addr) error {
	config, err := b.TLSConfig(s.simulatorsCA)
	if err != nil {
		return err
	}
	if b.URLFlag != "" {
		// Only this certificate is trusted, not its CA, so other simulators still need theirs named.
		certificate := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: config.Certificates[0].Certificate[0]})
		if err := errors.Join(os.MkdirAll(s.publicCertificates(), 0o700), os.WriteFile(filepath.Join(s.publicCertificates(), b.Name+".crt"), certificate, 0o600)); err != nil {
			return err
		}
	}
	return s.serveNamed(running, config, netip.AddrPortFrom(address, b.Port), b.ServerNames...)
}

// serveNamed serves an API behind the gateway.
func (s *server) serveNamed(api simulated.API, config *tls.Config, address netip.AddrPort, names ...string) error {
	listener, err := net.Listen("tcp", process.Loopback(0))
	if err != nil {
		return err
	}
	s.serve(api, tls.NewListener(listener, config))
	s.network.Bind(address, listener.Addr().String())
	s.network.AddNames(address.Addr(), names...)
	return nil
}

// apis yields the back ends and then the clouds, by name.
func (s *server) apis(yield func(string, simulated.API) bool) {
	for _, running := range s.simulators {
		if !yield(running.name, running) {
			return
		}
	}
	for _, running := range s.clouds {
		if !yield(running.name, running) {
			return
		}
	}
}

func (s *server) servePlain(running simulator) error {
	inner, innerErr := net.Listen("tcp", process.Loopback(0))
	outer, outerErr := outerListener(plainFD)
	if err := errors.Join(innerErr, outerErr); err != nil {
		return err
	}
	s.serve(running, inner, outer)
	// So the one URL works from inside and outside.
	s.network.Bind(netip.MustParseAddrPort(process.Loopback(s.settings.PlainPort)), inner.Addr().String())
	return nil
}
