package kinds

import (
	"cmp"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/driver"
)

// HostName returns the [driver.Host.Name] of a machine's host as the machine last saw it, or "". It is only for people.
func HostName(backend driver.Backend, machine infrav1.Machine) string {
	seen, claim := machine.SharedStatus().Instance, machine.Binding().Claim
	switch {
	case OwnClaim(machine) == nil:
		return ""
	case seen.Host != "" || claim.Host != "":
		return cmp.Or(seen.Host, claim.Host)
	// Where the core holds the lock, it also names the instance, so that name is not the host's own.
	case backend.ReservesInstances:
		return claim.ID
	default:
		return cmp.Or(seen.Hostname, claim.ID)
	}
}
