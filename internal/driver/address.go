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
