package sandbox

import (
	"context"
	"fmt"
	"net/netip"
)

func (s *server) bootstrapTalos(_ context.Context, target string) (nothing, error) {
	address, err := netip.ParseAddr(target)
	if err != nil {
		return nothing{}, onMachine(func(running simulator, id string) error { return running.fleet.BootstrapTalos(id) })(s, target)
	}
	for _, running := range s.simulators {
		if id, found := running.fleet.TalosAt(address); found {
			return nothing{}, running.fleet.BootstrapTalos(id)
		}
	}
	return nothing{}, fmt.Errorf("no Talos machine answers at %s: wait for the machine to boot, or read its console.log under %s", address, s.Folder.Logs())
}
