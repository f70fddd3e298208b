package sandbox

import (
	"context"
	"net/netip"

	"github.com/nodeyard/nodeyard/internal/sandbox/simulated"
)

// firstCloudAddress leaves room for further back ends before it.
var firstCloudAddress = netip.MustParseAddr("198.19.0.32")

// cloud is a running simulated cloud.
type cloud struct {
	simulated.API
	name    string
	exports []Variable
}

func (s *server) startClouds(context.Context) error {
	address := firstCloudAddress
	for _, c := range simulated.Clouds {
		running, err := c.Start(s.Folder.path("simulators", c.Name+".key"))
		if err != nil {
			return err
		}
		config, err := c.TLSConfig(s.simulatorsCA)
		if err != nil {
			return err
		}
		if err := s.serveNamed(running, config, netip.AddrPortFrom(address, simulated.CloudPort), c.ServerName()); err != nil {
			return err
		}
		access := simulated.Access{URLs: []string{"https://" + c.ServerName()}, CA: s.simulatorsCA.Cert}
		s.clouds = append(s.clouds, cloud{running, c.Name, c.Exports(running, access)})
		address = address.Next()
	}
	return nil
}
