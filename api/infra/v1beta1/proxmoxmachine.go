package v1beta1

import (
	"strconv"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// ProxmoxMachineFinalizer keeps a ProxmoxMachine until its VM, its ISO and its addresses are gone.
const ProxmoxMachineFinalizer = "proxmoxmachine.infrastructure.cluster.x-k8s.io"

// ProxmoxMachineSpec is what a ProxmoxMachine asks for, and what it was given.
// +kubebuilder:validation:XValidation:rule="has(self.templateID) || has(self.templateName) || has(self.templateSelector) || has(self.imageRef)",message="a machine needs a VM template to clone: give exactly one of templateID, templateName, templateSelector and imageRef, in the ProxmoxMachineTemplate or by a patch of the ClusterClass"
// +kubebuilder:validation:XValidation:rule="!has(oldSelf.claim) || !has(oldSelf.providerID) || size(oldSelf.providerID) == 0 || (has(self.claim) && has(self.providerID) && self.providerID == oldSelf.providerID)",message="a provisioned machine keeps its providerID and its claim: use kubectl apply or patch, not replace"
// +kubebuilder:validation:XValidation:rule="!has(oldSelf.claim) || !has(oldSelf.providerID) || ([self.?virtualMachineID] == [oldSelf.?virtualMachineID] && [self.?sourceNode] == [oldSelf.?sourceNode] && [self.?templateID] == [oldSelf.?templateID] && [self.?templateName] == [oldSelf.?templateName] && [self.?imageRef] == [oldSelf.?imageRef] && [self.?snapName] == [oldSelf.?snapName] && [self.?pool] == [oldSelf.?pool] && [self.?description] == [oldSelf.?description] && [self.?tags] == [oldSelf.?tags] && [self.?numSockets] == [oldSelf.?numSockets] && [self.?numCores] == [oldSelf.?numCores] && [self.?memoryMiB] == [oldSelf.?memoryMiB] && [self.?cpuType] == [oldSelf.?cpuType] && [self.?numa] == [oldSelf.?numa] && [self.?balloonMiB] == [oldSelf.?balloonMiB] && [self.?machineType] == [oldSelf.?machineType] && [self.?firmware] == [oldSelf.?firmware] && [self.?secureBoot] == [oldSelf.?secureBoot] && [self.?tpm] == [oldSelf.?tpm] && [self.?pciDevices] == [oldSelf.?pciDevices] && [self.?disks] == [oldSelf.?disks] && [self.?network] == [oldSelf.?network] && [self.?startAtBoot] == [oldSelf.?startAtBoot])",message="a provisioned VM is never reconfigured: replace the machine, for example by giving its MachineDeployment a new template"
type ProxmoxMachineSpec struct {
	ProxmoxMachineSettings `json:",inline"`
	MachineBinding         `json:",inline"`
}

// ProxmoxMachineStatus is the shared status, and mirrors of it under the names that Proxmox users know.
type ProxmoxMachineStatus struct {
	MachineStatus `json:",inline"`

	// proxmoxNode is the Proxmox host that runs the VM. It repeats `instance.host`.
	// +optional
	ProxmoxNode string `json:"proxmoxNode,omitempty"`
}

// ProxmoxMachine is one virtual machine on Proxmox VE, cloned from a VM template. Its provider ID is
// `proxmox://SMBIOS_UUID`.
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:path=proxmoxmachines,shortName=moxm,scope=Namespaced,categories=cluster-api;nodeyard;proxmox
// +kubebuilder:metadata:labels="cluster.x-k8s.io/v1beta2=v1beta1"
// +kubebuilder:printcolumn:name="Cluster",type=string,JSONPath=`.metadata.labels['cluster\.x-k8s\.io/cluster-name']`
// +kubebuilder:printcolumn:name="Phase",type=string,JSONPath=`.status.phase`
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name="Instance",type=string,JSONPath=`.status.instance.id`
// +kubebuilder:printcolumn:name="Host",type=string,JSONPath=`.status.instance.host`
// +kubebuilder:printcolumn:name="Address",type=string,JSONPath=`.status.addresses[?(@.type=="InternalIP")].address`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name="ProviderID",type=string,JSONPath=`.spec.providerID`,priority=1
// +kubebuilder:printcolumn:name="Message",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].message`,priority=1
type ProxmoxMachine struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// spec says which VM template to clone, where to run the VM, and how to configure it. Hardware that you leave out
	// stays as it is in the VM template. You can correct the spec until the machine has a `providerID`, and its static
	// addresses until the VM is cloned. Nodeyard never reconfigures a running VM, so replace the machine to change it.
	// +required
	Spec ProxmoxMachineSpec `json:"spec"`

	// status is the state of the machine, as Nodeyard last saw it.
	// +optional
	Status ProxmoxMachineStatus `json:"status,omitempty,omitzero"`
}

var _ Machine = &ProxmoxMachine{}

// GetConditions implements Object.
func (m *ProxmoxMachine) GetConditions() []metav1.Condition { return m.Status.Conditions }

// SetConditions implements Object.
func (m *ProxmoxMachine) SetConditions(c []metav1.Condition) { m.Status.Conditions = c }

// GetCredentialsRef implements Object.
func (m *ProxmoxMachine) GetCredentialsRef() *CredentialsReference { return m.Spec.CredentialsRef }

// GetClaim implements Object.
func (m *ProxmoxMachine) GetClaim() *Claim {
	if m.Spec.Claim == nil {
		return nil
	}
	return &m.Spec.Claim.Claim
}

// LifecycleFinalizer implements Object.
func (*ProxmoxMachine) LifecycleFinalizer() string { return ProxmoxMachineFinalizer }

// Binding implements Machine.
func (m *ProxmoxMachine) Binding() *MachineBinding { return &m.Spec.MachineBinding }

// Bind implements Machine.
func (m *ProxmoxMachine) Bind(providerID, instanceID string) {
	m.Spec.ProviderID = providerID
	m.Spec.VirtualMachineID, _ = strconv.ParseInt(instanceID, 10, 64)
}

// StatedInstanceID implements Machine.
func (m *ProxmoxMachine) StatedInstanceID() string {
	// IONOS's provider writes -1 for none.
	if m.Spec.VirtualMachineID <= 0 {
		return ""
	}
	return strconv.FormatInt(m.Spec.VirtualMachineID, 10)
}

// GetCloudConfig implements Machine.
func (m *ProxmoxMachine) GetCloudConfig() *CloudConfig { return m.Spec.CloudConfig }

// SharedStatus implements Machine.
func (m *ProxmoxMachine) SharedStatus() *MachineStatus { return &m.Status.MachineStatus }

// ProxmoxMachineList is a list of ProxmoxMachines.
// +kubebuilder:object:root=true
type ProxmoxMachineList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []ProxmoxMachine `json:"items"`
}
