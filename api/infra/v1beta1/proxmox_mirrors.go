package v1beta1

// Conditions that the Proxmox kinds keep as mirrors of shared ones.
const (
	// Machine Ready: A ProxmoxMachine repeats this condition as `VirtualMachineProvisioned`.
	VirtualMachineProvisionedCondition = "VirtualMachineProvisioned"

	// Cluster BackendAvailable: A ProxmoxCluster repeats this condition as `ProxmoxAvailable`.
	ProxmoxAvailableCondition = "ProxmoxAvailable"
)

// VirtualMachineInitializingReason is a ProxmoxMachine's name for ProvisioningStarted and Provisioning.
const VirtualMachineInitializingReason = "VirtualMachineInitializing"

// KnownReason implements Object.
func (*ProxmoxMachine) KnownReason(shared string) string {
	if shared == ProvisioningStartedReason || shared == ProvisioningReason {
		return VirtualMachineInitializingReason
	}
	return shared
}

// KnownReason implements Object.
func (*ProxmoxCluster) KnownReason(shared string) string { return shared }

// Mirror implements Object.
func (m *ProxmoxMachine) Mirror() {
	mirrorCondition(&m.Status.Conditions, ReadyCondition, VirtualMachineProvisionedCondition)
	m.Status.ProxmoxNode = m.Status.Instance.Host
}

// Mirror implements Object.
func (c *ProxmoxCluster) Mirror() {
	mirrorCondition(&c.Status.Conditions, BackendAvailableCondition, ProxmoxAvailableCondition)
}
