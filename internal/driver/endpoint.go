package driver

import "net/netip"

// Cluster is what a driver is told of a cluster.
type Cluster struct {
	Name string
	// Settings is what [Backend.ClusterSettings] returned. [WithClusterSettings] gives it its type back.
	Settings any
	// Host is the endpoint's host, if the user or an earlier reconcile has set one.
	Host  string
	Claim Claim
	// ClosedHosts are no failure domains.
	ClosedHosts
	// Borrowed is true if the claimed endpoint existed before the cluster.
	Borrowed bool
	// Addresses says where an endpoint is to lead, given where it leads now: to each address, with
	// the length of its subnet.
	Addresses func(present []netip.Prefix) []netip.Addr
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
	// Unwritable, if not nil, tells `nodeyard doctor` why these credentials could not keep it.
	Unwritable error
}

// EndpointPlan says where an endpoint comes from that the user has not given.
type EndpointPlan struct {
	// FromControlPlane is true if the control-plane provider supplies it.
	FromControlPlane bool
	// Range, if not nil, supplies an address at which the machines themselves will answer.
	Range *AddressRange
}

// ErrNoEndpoint is the error of a cluster that has no endpoint, on a back end that has no way to make one.
var ErrNoEndpoint = Errorf(Misconfigured, "the back end cannot provide a control-plane endpoint: set spec.controlPlaneEndpoint")

// ErrNoEndpointRange is the error of a cluster that has no endpoint, and a plan with nothing in it.
var ErrNoEndpointRange = Errorf(Misconfigured, "the cluster has no endpoint, and no address range to choose one from: set spec.controlPlaneEndpoint.host")
