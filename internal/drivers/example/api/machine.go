// Package api holds the kinds of the example back end. Those of a shipped back end are in api/infra/v1beta1.
//
// Each kind embeds the shared parts of spec and status, and has methods that point the core at them.
//
// +kubebuilder:object:generate=true
package api

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
)

// ExampleMachineSettings are what the user says of a VM. Machines and templates share them.
type ExampleMachineSettings struct {
	Image     string `json:"image"`
	CPUs      int64  `json:"cpus"`
	MemoryMiB int64  `json:"memoryMiB"`

	// credentialsRef names a Secret. The default is the ExampleCluster's.
	CredentialsRef *infrav1.CredentialsReference `json:"credentialsRef,omitempty"`
	// cloudConfig is added to the bootstrap data.
	CloudConfig *infrav1.CloudConfig `json:"cloudConfig,omitempty"`
}

// ExampleMachineSpec adds what the controller writes: the claim and the provider ID.
type ExampleMachineSpec struct {
	ExampleMachineSettings `json:",inline"`
	infrav1.MachineBinding `json:",inline"`
}

// ExampleMachine is one VM.
// +kubebuilder:object:root=true
type ExampleMachine struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec   ExampleMachineSpec    `json:"spec"`
	Status infrav1.MachineStatus `json:"status,omitzero"`
}

// ExampleMachineList is a list of ExampleMachines.
// +kubebuilder:object:root=true
type ExampleMachineList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []ExampleMachine `json:"items"`
}

// Binding implements infrav1.Machine.
func (m *ExampleMachine) Binding() *infrav1.MachineBinding { return &m.Spec.MachineBinding }

// Bind implements infrav1.Machine.
func (m *ExampleMachine) Bind(providerID, _ string) { m.Spec.ProviderID = providerID }

// StatedInstanceID implements infrav1.Machine. Only the provider ID names the VM.
func (*ExampleMachine) StatedInstanceID() string { return "" }

// GetCloudConfig implements infrav1.Machine.
func (m *ExampleMachine) GetCloudConfig() *infrav1.CloudConfig { return m.Spec.CloudConfig }

// SharedStatus implements infrav1.Machine.
func (m *ExampleMachine) SharedStatus() *infrav1.MachineStatus { return &m.Status }

// GetConditions implements infrav1.Object.
func (m *ExampleMachine) GetConditions() []metav1.Condition { return m.Status.Conditions }

// SetConditions implements infrav1.Object.
func (m *ExampleMachine) SetConditions(c []metav1.Condition) { m.Status.Conditions = c }

// GetCredentialsRef implements infrav1.Object.
func (m *ExampleMachine) GetCredentialsRef() *infrav1.CredentialsReference {
	return m.Spec.CredentialsRef
}

// GetClaim implements infrav1.Object.
func (m *ExampleMachine) GetClaim() *infrav1.Claim {
	if m.Spec.Claim == nil {
		return nil
	}
	return &m.Spec.Claim.Claim
}

// LifecycleFinalizer implements infrav1.Object.
func (*ExampleMachine) LifecycleFinalizer() string {
	return "examplemachine.infrastructure.cluster.x-k8s.io"
}

// KnownReason implements infrav1.Object. The kind has no reasons of an earlier provider to keep.
func (*ExampleMachine) KnownReason(shared string) string { return shared }

// Mirror implements infrav1.Object. The kind has no status fields of an earlier provider to fill.
func (*ExampleMachine) Mirror() {}
