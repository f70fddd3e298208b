package world

import (
	"github.com/nodeyard/nodeyard/internal/controller/overview"
)

// StartOverview has the manager work out its metrics of hosts and capacity, until the test ends. Few tests need
// them, so it does not by default.
func (w *World) StartOverview(find overview.Find) *overview.Collector {
	w.mu.Lock()
	figures := w.manager.controllers.Overview(&w.Options, find)
	w.mu.Unlock()
	w.pending.Go(func() { figures.Run(w.ctx) })
	return figures
}
