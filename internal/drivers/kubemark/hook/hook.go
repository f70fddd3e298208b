// Package hook is how a KubemarkMachine comes to be a Node: with a certificate from the cluster's CA in
// place of bootstrap data, or by standing for a Node that exists.
package hook

import (
	"context"
	"encoding/json"
	"sync"

	"github.com/nodeyard/nodeyard/internal/controller/machine"
	"github.com/nodeyard/nodeyard/internal/lifecycle"
)

// Hook implements machine.Hook.
type Hook struct {
	// binding makes the search for another machine on a static Node, and the binding to it, one step.
	binding sync.Mutex
}

// New returns the hook for one controller.
func New() machine.Hook { return &Hook{} }

type subject struct {
	machine.Subject
	binding *sync.Mutex
}

// Intercept implements machine.Hook, for a machine that stands for a static Node.
func (h *Hook) Intercept(ctx context.Context, of machine.Subject) (*machine.Intercepted, error) {
	s := subject{of, &h.binding}
	switch name := s.staticNodeName(); {
	case name == "":
		return nil, nil
	case s.Deleting():
		return &machine.Intercepted{}, s.RemoveFinalizer(ctx)
	default:
		bound, err := s.bindToNode(ctx, name)
		return &bound, err
	}
}

// Obstacle implements machine.Hook.
func (*Hook) Obstacle(ctx context.Context, of machine.Subject) lifecycle.Status {
	return subject{Subject: of}.awaitFreeNodeName(ctx)
}

// BootstrapData implements machine.Hook. It is a new hollow.Identity.
func (*Hook) BootstrapData(ctx context.Context, of machine.Subject) ([]byte, error) {
	identity, err := subject{Subject: of}.nodeIdentity(ctx)
	if err != nil {
		return nil, err
	}
	return json.Marshal(identity)
}
