package kinds

import "slices"

// Balances reports whether a kind of control plane balances its Machines over the failure domains. Such a one also
// removes Machines by the domain in their spec, so an instance that is elsewhere would mislead it.
func Balances(controlPlaneKind string) bool {
	return slices.Contains([]string{"KubeadmControlPlane", "KThreesControlPlane", "RKE2ControlPlane"}, controlPlaneKind)
}
