package sandbox

import (
	"context"
	"net/http"
	"slices"

	"github.com/nodeyard/nodeyard/internal/sandbox/simulated"
)

// Change acts as the administrator of a simulated back end.
func (f Folder) Change(ctx context.Context, change simulated.Change) error {
	backend, kind := change.Target()
	_, err := call[nothing](ctx, f, backend+"/"+kind, change)
	return err
}

func (s *server) handleChanges(routes *http.ServeMux) {
	handleChange[simulated.ProxmoxTemplate](s, routes)
	handleChange[simulated.ProxmoxImage](s, routes)
	handleChange[simulated.ProxmoxGrant](s, routes)
	handleChange[simulated.MaasHostChange](s, routes)
}

func handleChange[Change simulated.Change](s *server, routes *http.ServeMux) {
	var zero Change
	backend, kind := zero.Target()
	handle(routes, backend+"/"+kind, func(_ context.Context, change Change) (nothing, error) {
		i := slices.IndexFunc(s.simulators, func(running simulator) bool { return running.name == backend })
		if i < 0 {
			return nothing{}, errNoSimulators
		}
		return nothing{}, change.Apply(s.simulators[i].Simulator)
	})
}
