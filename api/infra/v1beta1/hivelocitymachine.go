package v1beta1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// HivelocityMachineFinalizer keeps a HivelocityMachine until its device is wiped or quarantined.
const HivelocityMachineFinalizer = "hivelocitymachine.infrastructure.cluster.x-k8s.io"

// HivelocityDeviceSelector chooses among the devices that have the tag caphv-use=allow. A device's
// labels are its tags of the form caphvlabel:KEY=VALUE.
type HivelocityDeviceSelector struct {
	// matchLabels are labels that the device must have.
	// +optional
	// +kubebuilder:validation:MaxProperties=32
	MatchLabels map[string]string `json:"matchLabels,omitempty"`

	// matchExpressions must all hold.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=32
	MatchExpressions []HivelocityDeviceRequirement `json:"matchExpressions,omitempty"`
}

// HivelocityDeviceRequirement is a condition on one label.
type HivelocityDeviceRequirement struct {
	// key of the label.
	// +required
	// +kubebuilder:validation:MaxLength=317
	Key string `json:"key"`

	// operator is In, NotIn, Exists, DoesNotExist, Gt or Lt, in any case, or one of = == != and !.
	// +required
	// +kubebuilder:validation:MaxLength=16
	// +kubebuilder:validation:XValidation:rule="self.lowerAscii() in ['in', 'notin', 'exists', 'doesnotexist', 'gt', 'lt', '=', '==', '!=', '!']",message="the operator must be In, NotIn, Exists, DoesNotExist, Gt, Lt, =, ==, != or !"
	Operator string `json:"operator"`

	// values to compare with.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=256
	// +kubebuilder:validation:items:MaxLength=63
	Values []string `json:"values,omitempty"`
}

// HivelocityOldState is where Hivelocity's own provider kept its state.
type HivelocityOldState struct {
	// provisioningState is not read.
	// +optional
	// +kubebuilder:validation:MaxLength=64
	ProvisioningState string `json:"provisioningState,omitempty"`

	// lastUpdated is not read.
	// +optional
	LastUpdated *metav1.Time `json:"lastUpdated,omitempty"`
}

// HivelocityMachineSettings says which device a machine needs and what to install on it.
type HivelocityMachineSettings struct {
	// imageName is an operating system with cloud-init from the list of the device's product, such
	// as "Ubuntu 24.04".
	// +required
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=256
	ImageName string `json:"imageName"`

	// deviceSelector chooses the device. By default any that is opted in will do.
	// +optional
	DeviceSelector HivelocityDeviceSelector `json:"deviceSelector,omitempty,omitzero"`

	// sshKey is installed on the device. By default it is the HivelocityCluster's.
	// +optional
	SSHKey *HivelocitySSHKey `json:"sshKey,omitempty"`

	// reloadTimeout is how long a reload may take before the device is quarantined, 1h by default.
	// +optional
	// +kubebuilder:validation:XValidation:rule="duration(self) > duration('0s')",message="a time-out is a duration above zero, such as 90s or 1h"
	ReloadTimeout *metav1.Duration `json:"reloadTimeout,omitempty"`

	// cloudConfig is added to the bootstrap provider's cloud-config.
	// +optional
	CloudConfig *CloudConfig `json:"cloudConfig,omitempty"`

	// credentialsRef names a Secret with HIVELOCITY_API_KEY. By default the HivelocityCluster's
	// credentials are used, else the manager's.
	// +optional
	CredentialsRef *CredentialsReference `json:"credentialsRef,omitempty"`

	// status is no setting. It is accepted because the objects of Hivelocity's own provider have it.
	// +optional
	OldState *HivelocityOldState `json:"status,omitempty"`
}

// HivelocityMachineSpec is what a HivelocityMachine asks for, and what it was given.
// +kubebuilder:validation:XValidation:rule="self.imageName == oldSelf.imageName || (!has(oldSelf.providerID) && (!has(oldSelf.claim) || !has(oldSelf.claim.id)))",message="imageName is immutable once a device is claimed: replace the machine",fieldPath=".imageName"
// +kubebuilder:validation:XValidation:rule="!has(oldSelf.claim) || !has(oldSelf.providerID) || size(oldSelf.providerID) == 0 || (has(self.claim) && has(self.providerID) && self.providerID == oldSelf.providerID)",message="a provisioned machine keeps its providerID and its claim: use kubectl apply or patch, not replace"
type HivelocityMachineSpec struct {
	HivelocityMachineSettings `json:",inline"`
	MachineBinding            `json:",inline"`
}

// HivelocityMachineStatus is the shared status, and mirrors of it under the names that Hivelocity's users know.
type HivelocityMachineStatus struct {
	MachineStatus `json:",inline"`

	// ready mirrors the Ready condition.
	// +optional
	Ready bool `json:"ready"`

	// region mirrors failureDomain.
	// +optional
	Region string `json:"region,omitempty"`

	// powerState mirrors instance.power, in capitals.
	// +optional
	PowerState string `json:"powerState,omitempty"`

	// failureReason is CreateError in the phase Failed, and UpdateError in the phase Lost.
	// +optional
	FailureReason string `json:"failureReason,omitempty"`

	// failureMessage is the Ready condition's message while failureReason is set.
	// +optional
	FailureMessage string `json:"failureMessage,omitempty"`
}

// HivelocityMachine is one device at Hivelocity.
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:path=hivelocitymachines,shortName=capihvm,scope=Namespaced,categories=cluster-api;nodeyard
// +kubebuilder:metadata:labels="cluster.x-k8s.io/v1beta2=v1beta1"
// +kubebuilder:printcolumn:name="Cluster",type=string,JSONPath=`.metadata.labels['cluster\.x-k8s\.io/cluster-name']`
// +kubebuilder:printcolumn:name="Phase",type=string,JSONPath=`.status.phase`
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name="Instance",type=string,JSONPath=`.status.instance.id`
// +kubebuilder:printcolumn:name="Address",type=string,JSONPath=`.status.addresses[?(@.type=="InternalIP")].address`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name="ProviderID",type=string,JSONPath=`.spec.providerID`,priority=1
// +kubebuilder:printcolumn:name="Message",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].message`,priority=1
type HivelocityMachine struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// +required
	Spec HivelocityMachineSpec `json:"spec"`
	// +optional
	Status HivelocityMachineStatus `json:"status,omitempty,omitzero"`
}

var _ Machine = &HivelocityMachine{}

// GetConditions implements Object.
func (m *HivelocityMachine) GetConditions() []metav1.Condition { return m.Status.Conditions }

// SetConditions implements Object.
func (m *HivelocityMachine) SetConditions(c []metav1.Condition) { m.Status.Conditions = c }

// GetCredentialsRef implements Object.
func (m *HivelocityMachine) GetCredentialsRef() *CredentialsReference { return m.Spec.CredentialsRef }

// GetClaim implements Object.
func (m *HivelocityMachine) GetClaim() *Claim {
	if m.Spec.Claim == nil {
		return nil
	}
	return &m.Spec.Claim.Claim
}

// LifecycleFinalizer implements Object.
func (*HivelocityMachine) LifecycleFinalizer() string { return HivelocityMachineFinalizer }

// Binding implements Machine.
func (m *HivelocityMachine) Binding() *MachineBinding { return &m.Spec.MachineBinding }

// Bind implements Machine.
func (m *HivelocityMachine) Bind(providerID, _ string) { m.Spec.ProviderID = providerID }

// StatedInstanceID implements Machine.
func (*HivelocityMachine) StatedInstanceID() string { return "" }

// GetCloudConfig implements Machine.
func (m *HivelocityMachine) GetCloudConfig() *CloudConfig { return m.Spec.CloudConfig }

// SharedStatus implements Machine.
func (m *HivelocityMachine) SharedStatus() *MachineStatus { return &m.Status.MachineStatus }

// HivelocityMachineList is a list of HivelocityMachines.
// +kubebuilder:object:root=true
type HivelocityMachineList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []HivelocityMachine `json:"items"`
}
