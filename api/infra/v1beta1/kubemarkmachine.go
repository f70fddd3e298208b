package v1beta1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// KubemarkMachineFinalizer keeps a KubemarkMachine until its hollow node has stopped.
const KubemarkMachineFinalizer = "kubemarkmachine.infrastructure.cluster.x-k8s.io"

// StaticMachineAnnotation names, on a KubemarkMachine or its Machine, an existing Node for which the
// machine stands. Nothing is created or deleted for it.
const StaticMachineAnnotation = "machine.openshift.io/static-machine"

// KubemarkMachineSpec is what a KubemarkMachine asks for, and what it was given.
// +kubebuilder:validation:XValidation:rule="self.runtime == oldSelf.runtime",message="runtime is immutable: replace the machine",fieldPath=".runtime"
// +kubebuilder:validation:XValidation:rule="!has(oldSelf.claim) || !has(oldSelf.providerID) || size(oldSelf.providerID) == 0 || (has(self.claim) && has(self.providerID) && self.providerID == oldSelf.providerID)",message="a provisioned machine keeps its providerID and its claim: use kubectl apply or patch, not replace"
type KubemarkMachineSpec struct {
	KubemarkMachineSettings `json:",inline"`
	MachineBinding          `json:",inline"`
}

// KubemarkMachineStatus is the shared status, and a mirror of it.
type KubemarkMachineStatus struct {
	MachineStatus `json:",inline"`

	// ready is true while the `Ready` condition is true.
	// +optional
	Ready bool `json:"ready"`
}

// KubemarkMachine is one hollow node: a simulated Node that reports its Pods as running, but runs nothing. The
// Node has the machine's name, and the provider ID `kubemark://NAME`.
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:path=kubemarkmachines,scope=Namespaced,categories=cluster-api;nodeyard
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
type KubemarkMachine struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// spec describes the simulated Node, and how to run it.
	// +optional
	// +kubebuilder:default={runtime: Pod}
	Spec KubemarkMachineSpec `json:"spec"`

	// status is the state of the machine, as Nodeyard last saw it.
	// +optional
	Status KubemarkMachineStatus `json:"status,omitempty,omitzero"`
}

var _ Machine = &KubemarkMachine{}

// GetConditions implements Object.
func (m *KubemarkMachine) GetConditions() []metav1.Condition { return m.Status.Conditions }

// SetConditions implements Object.
func (m *KubemarkMachine) SetConditions(c []metav1.Condition) { m.Status.Conditions = c }

// GetCredentialsRef implements Object.
func (m *KubemarkMachine) GetCredentialsRef() *CredentialsReference {
	if ref := m.Spec.KubemarkHollowPodClusterSecretRef; ref != nil {
		return &ref.CredentialsReference
	}
	return m.Spec.CredentialsRef
}

// GetClaim implements Object.
func (m *KubemarkMachine) GetClaim() *Claim {
	if m.Spec.Claim == nil {
		return nil
	}
	return &m.Spec.Claim.Claim
}

// LifecycleFinalizer implements Object.
func (*KubemarkMachine) LifecycleFinalizer() string { return KubemarkMachineFinalizer }

// Binding implements Machine.
func (m *KubemarkMachine) Binding() *MachineBinding { return &m.Spec.MachineBinding }

// Bind implements Machine.
func (m *KubemarkMachine) Bind(providerID, _ string) { m.Spec.ProviderID = providerID }

// StatedInstanceID implements Machine.
func (*KubemarkMachine) StatedInstanceID() string { return "" }

// GetCloudConfig implements Machine.
func (*KubemarkMachine) GetCloudConfig() *CloudConfig { return nil }

// SharedStatus implements Machine.
func (m *KubemarkMachine) SharedStatus() *MachineStatus { return &m.Status.MachineStatus }

// KubemarkMachineList is a list of KubemarkMachines.
// +kubebuilder:object:root=true
type KubemarkMachineList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []KubemarkMachine `json:"items"`
}
