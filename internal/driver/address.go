package driver

import (
	"net/netip"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
)

// AddressNeed asks for one static address, from either a range or an IPAM provider's pool.
type AddressNeed struct {
	// Slot says what the address is for. It is stored in claims, and must differ if the pool does.
	Slot  string
	Range *AddressRange
	Pool  *infrav1.IPPoolReference
}

// AddressRange is a range as the user wrote it.
type AddressRange struct {
	infrav1.AddressRange
	// Field says, for messages, where the range is written.
	Field string
	IPv6  bool
}

// Address answers an AddressNeed.
type Address struct {
	Slot   string
	Prefix netip.Prefix
	// Gateway is invalid if there is none.
	Gateway netip.Addr
}

// AddressConsumer is the ability to give instances static addresses, which the controller brings.
type AddressConsumer[S any] interface {
	// AddressNeeds lists what a machine needs on the host that was chosen for it, the main address
	// first. It calls nobody.
	AddressNeeds(settings S, host string) ([]AddressNeed, error)
}

// EndpointPlan says where an endpoint comes from that the user has not given.
type EndpointPlan struct {
	// FromControlPlane is true if the control-plane provider supplies it.
	FromControlPlane bool
	// Range, if not nil, supplies an address at which the machines themselves will answer.
	Range *AddressRange
}

// ErrNoEndpointRange is the error of a cluster that has no endpoint, and a plan with nothing in it.
var ErrNoEndpointRange = Errorf(Misconfigured, "the cluster has no endpoint, and no range of addresses to take one from: set spec.controlPlaneEndpoint.host")

// EndpointPlanner is the ability to find an endpoint without keeping one on the back end.
type EndpointPlanner[C any] interface {
	// PlanEndpoint calls nobody.
	PlanEndpoint(settings C) EndpointPlan
}
