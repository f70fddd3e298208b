package v1beta1

// EndpointAddressesAnnotation is on a cluster whose endpoint is a DNS record. It holds the address that each
// control-plane machine has there, in CIDR notation and with commas between. Nodeyard writes it.
const EndpointAddressesAnnotation = "nodeyard.io/endpoint-addresses"

// OrdersAddresses reports whether the spec decides which of the machine's addresses comes first.
func (m *MaasMachine) OrdersAddresses() bool { return len(m.Spec.Subnets) > 0 }
