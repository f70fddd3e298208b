package driver

import infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"

// The core hands a driver's settings around without knowing their type. These helpers are where a
// driver hides that type and gets it back. They panic if a back end is wired to another's kinds.

// MachineSettings makes a [Backend.MachineSettings]. The function's cluster is nil unless the machine's
// cluster is of the same back end.
func MachineSettings[M infrav1.Machine, C infrav1.Cluster, S any](settings func(M, C) S) func(infrav1.Machine, infrav1.Cluster) any {
	return func(machine infrav1.Machine, cluster infrav1.Cluster) any {
		own, _ := cluster.(C)
		return settings(as[M](machine), own)
	}
}

// ClusterSettings makes a [Backend.ClusterSettings].
func ClusterSettings[C infrav1.Cluster, S any](settings func(C) S) func(infrav1.Cluster) any {
	return func(cluster infrav1.Cluster) any { return settings(as[C](cluster)) }
}

// TypedMachine is a Machine whose settings have their type.
type TypedMachine[S any] struct {
	Machine
	Settings S
}

// WithSettings gives a machine's settings their type.
func WithSettings[S any](machine Machine) TypedMachine[S] {
	return TypedMachine[S]{machine, as[S](machine.Settings)}
}

// TypedCluster is a Cluster whose settings have their type.
type TypedCluster[S any] struct {
	Cluster
	Settings S
}

// WithClusterSettings gives a cluster's settings their type.
func WithClusterSettings[S any](cluster Cluster) TypedCluster[S] {
	return TypedCluster[S]{cluster, as[S](cluster.Settings)}
}

func as[T any](value any) T {
	return value.(T) //nolint:forcetypeassert // See above.
}
