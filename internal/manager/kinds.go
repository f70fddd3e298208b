package manager

import (
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodeyard/nodeyard/internal/controller/kinds"
)

// MachineOptions are what a machine controller needs beyond its environment.
type MachineOptions struct {
	MaxAttempts int
	JoinTimeout time.Duration
}

// Kinds returns the kinds of the given back ends.
func Kinds(backends []Backend) kinds.All {
	var all kinds.All
	for _, b := range backends {
		machine, template := b.Machine, b.Template
		machine.Backend, template.Backend = b.Name, b.Name
		all.Machines, all.Templates = append(all.Machines, machine), append(all.Templates, template)
		if b.Cluster != nil {
			cluster := *b.Cluster
			cluster.Backend = b.Name
			all.Clusters = append(all.Clusters, cluster)
		}
	}
	return all
}

func newKind[T client.Object, Object, List any](name string) kinds.Kind[T] {
	return kinds.Kind[T]{
		Name:    name,
		New:     func() T { return as[T](new(Object)) },
		NewList: func() client.ObjectList { return as[client.ObjectList](new(List)) },
	}
}

// as panics, at start-up, if an entry of Backends names a wrong type.
func as[To, From any](value From) To {
	return any(value).(To) //nolint:forcetypeassert // See above.
}
