package sandbox

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"log"
	"net"
	"net/netip"
	"os"

	"github.com/google/renameio/v2"

	"github.com/nodeyard/nodeyard/internal/sandbox/guest"
	"github.com/nodeyard/nodeyard/internal/sandbox/process"
	simmaas "github.com/nodeyard/nodeyard/internal/sim/maas"
)

func (s settings) maasEndpoint() string { return "http://" + process.Loopback(s.MaasPort) + "/MAAS" }

func (s *server) startSimulators(context.Context) error {
	s.fleet = &guest.Fleet{
		Programs: s.programs, Network: s.network, Ports: &s.ports, GatewaySocket: s.gatewaySocket,
		DiskDir: s.Folder.path("guests", simmaas.Name), LogDir: s.Folder.path("logs", simmaas.Name),
	}
	s.onStop(s.fleet.Close)

	file := s.Folder.path("simulators", simmaas.Name+".json")
	site, err := loadSite(file)
	if err != nil {
		return fmt.Errorf("cannot read %s (%w): restore it, or delete it to start with an empty MAAS", file, err)
	}
	for len(site.Hosts) < s.Options.MaasHosts {
		site.AddHost()
	}
	inner, innerErr := net.Listen("tcp", process.Loopback(0))
	outer, outerErr := outerListener(maasFD)
	if err := errors.Join(innerErr, outerErr, os.MkdirAll(s.Folder.path("simulators"), 0o700)); err != nil {
		return err
	}
	s.maas = simmaas.Start(site, simmaas.Options{Speed: s.Options.Speed, Hardware: s.fleet, Save: func(data []byte) {
		if err := renameio.WriteFile(file, data, 0o600); err != nil {
			log.Printf("saving the simulated MAAS: %v", err)
		}
	}})
	s.onStop(s.maas.Close)
	s.serve(s.maas, inner, outer)
	s.network.AddResolver(s.maas.Resolve)
	// So the one URL works from inside and outside.
	s.network.Bind(netip.MustParseAddrPort(process.Loopback(s.settings.MaasPort)), inner.Addr().String())
	return nil
}

func loadSite(file string) (*simmaas.Site, error) {
	data, err := os.ReadFile(file)
	if errors.Is(err, fs.ErrNotExist) {
		return simmaas.NewSite(0), nil
	}
	if err != nil {
		return nil, err
	}
	site := &simmaas.Site{}
	return site, json.Unmarshal(data, site)
}
