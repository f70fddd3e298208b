package driver

import "context"

// Only `nodeyard doctor` and `nodeyard orphans` use the abilities in this file.

// Preflighter is the ability to find what no pick runs into.
type Preflighter[S any] interface {
	// Preflight is given the machines that are to be made, each with its choice in the claim, and
	// changes nothing. A Misconfigured error will stop a machine, and any other may.
	Preflight(ctx context.Context, planned []Machine[S]) []error
}

// Reviewer is the ability to find a risk in the way that a running instance is set up.
type Reviewer[S any] interface {
	// Review is given a finished machine, and changes nothing. Each warning has its remedy in it.
	Review(ctx context.Context, machine Machine[S]) (warnings []string)
}

// EndpointPreflighter is the ability of an EndpointDriver to tell that it could not write an endpoint.
type EndpointPreflighter interface {
	PreflightEndpoint() error
}

// BootstrapFinder is the ability of a BootstrapRemover to do without the claim's record.
type BootstrapFinder[S any] interface {
	// FindBootstrapMedium returns that of the claim's mark, or "" if there is none.
	FindBootstrapMedium(ctx context.Context, machine Machine[S]) (string, error)
}

// WithSettings returns the same machine with settings of another type.
func WithSettings[From, To any](m Machine[From], settings To) Machine[To] {
	return Machine[To]{
		Settings: settings, Claim: m.Claim, Hostname: m.Hostname, Object: m.Object, Deleted: m.Deleted, Fencing: m.Fencing,
		ClusterName: m.ClusterName, FailureDomain: m.FailureDomain, ControlPlane: m.ControlPlane, KubernetesVersion: m.KubernetesVersion, ControlPlaneHost: m.ControlPlaneHost,
		BootstrapData: m.BootstrapData, NodeIdentity: m.NodeIdentity, Node: m.Node,
	}
}
