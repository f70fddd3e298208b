package driver

import (
	"context"
	"net/netip"
)

// Cluster is what a driver is told of a cluster whose settings have the type C.
type Cluster[C any] struct {
	Name     string
	Settings C
	// Host is the endpoint's host if the user or an earlier pass has set one.
	Host  string
	Claim Claim
	// Borrowed is true if the claimed endpoint existed before the cluster.
	Borrowed bool
}

// EndpointChoice is an endpoint that a driver can keep. The zero value means that the endpoint is
// the user's own.
type EndpointChoice struct {
	// Host is also the ID in the claim.
	Host string
	// Exists is true if the back end already has it.
	Exists bool
	// Addresses are those that it already leads to.
	Addresses []netip.Addr
}

// EndpointStep is what a fresh read of an endpoint showed, and what to do about it.
type EndpointStep struct {
	Addresses []netip.Addr
	// Marked is true if the endpoint exists and shows the claim's mark, if only in its name.
	Marked bool
	// Landed is true if the read proves that the call in flight has had its effect.
	Landed bool
	// Unstable, if set, says why the back end keeps changing the endpoint, and what ends that. The
	// endpoint is then checked every few seconds.
	Unstable string
	// Next is nil once the goal is reached.
	Next *Call[EndpointStep]
}

// EndpointDriver is the ability to keep a control-plane endpoint. As with MachineDriver, its
// methods only read.
type EndpointDriver[C any] interface {
	// PickEndpoint chooses the endpoint. The claim has its mark, and no ID yet.
	PickEndpoint(ctx context.Context, cluster Cluster[C]) (EndpointChoice, error)
	// SyncEndpoint proposes one step toward an endpoint that leads to want(present addresses).
	SyncEndpoint(ctx context.Context, cluster Cluster[C], want func(present []netip.Addr) []netip.Addr) (EndpointStep, error)
	// ReleaseEndpoint proposes one step toward an endpoint that is gone or, if borrowed, empty.
	ReleaseEndpoint(ctx context.Context, cluster Cluster[C]) (EndpointStep, error)
}

// EndpointInstancePicker is the ability to make one instance's address the endpoint. Its back end
// must set ReservesInstances.
type EndpointInstancePicker[C any] interface {
	// PickEndpointInstance chooses a free instance with an address, which suits the control plane's
	// machines and is not held. A List of All has just succeeded.
	PickEndpointInstance(ctx context.Context, cluster Cluster[C], held func(id string) bool) (Instance, error)
}

// FailureDomainDriver is the ability to name the places over which machines can be spread.
type FailureDomainDriver[C any] interface {
	FailureDomains(ctx context.Context, settings C) ([]string, error)
}
