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

	// matchExpressions are requirements on the device's labels. The device must meet all of them.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=32
	MatchExpressions []HivelocityDeviceRequirement `json:"matchExpressions,omitempty"`
}

// HivelocityDeviceRequirement is a condition on one label.
type HivelocityDeviceRequirement struct {
	// key is the key of the label.
	// +required
	// +kubebuilder:validation:MaxLength=317
	Key string `json:"key"`

	// operator is `In`, `NotIn`, `Exists`, `DoesNotExist`, `Gt` or `Lt`, in upper or lower case. You can also write
	// `=`, `==`, `!=` or `!`.
	// +required
	// +kubebuilder:validation:MaxLength=16
	// +kubebuilder:validation:XValidation:rule="self.lowerAscii() in ['in', 'notin', 'exists', 'doesnotexist', 'gt', 'lt', '=', '==', '!=', '!']",message="the operator must be In, NotIn, Exists, DoesNotExist, Gt, Lt, =, ==, != or !"
	Operator string `json:"operator"`

	// values are the values to compare the label with.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=256
	// +kubebuilder:validation:items:MaxLength=63
	Values []string `json:"values,omitempty"`
}

// HivelocityOldState is where Hivelocity's own provider kept its state.
type HivelocityOldState struct {
	// provisioningState is ignored.
	// +optional
	// +kubebuilder:validation:MaxLength=64
	ProvisioningState string `json:"provisioningState,omitempty"`

	// lastUpdated is ignored.
	// +optional
	LastUpdated *metav1.Time `json:"lastUpdated,omitempty"`
}

// HivelocityMachineSettings says which device a machine needs and what to install on it.
type HivelocityMachineSettings struct {
	// imageName is the exact name of the operating system to install, such as `Ubuntu 24.04`. The operating system
	// must support cloud-init. Nodeyard skips devices whose product does not offer it. This field is immutable once
	// the machine has claimed a device.
	// +required
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=256
	ImageName string `json:"imageName"`

	// deviceSelector selects devices by their labels. To give a device a label, add the tag `caphvlabel:KEY=VALUE` at
	// Hivelocity. Nodeyard uses only devices that have the tag `caphv-use=allow`, and by default any of those fits.
	// +optional
	DeviceSelector HivelocityDeviceSelector `json:"deviceSelector,omitempty,omitzero"`

	// sshKey is the SSH key to install on the device. The default is the HivelocityCluster's `sshKey`. If neither
	// object sets a key, Hivelocity may install the key from the device's previous reload.
	// +optional
	SSHKey *HivelocitySSHKey `json:"sshKey,omitempty"`

	// reloadTimeout is how long a reload (Hivelocity's reinstallation of a device) may take. After that, the machine
	// fails, and Nodeyard tags the device `caphv-permanent-error` so that no machine uses it. The default is `1h`.
	// Nodeyard always waits for at least the settle time.
	// +optional
	// +kubebuilder:validation:XValidation:rule="duration(self) > duration('0s')",message="a timeout must be a duration above zero, such as 90s or 1h"
	ReloadTimeout *metav1.Duration `json:"reloadTimeout,omitempty"`

	// hostReuse keeps the device for the next machine of the same control plane or MachineDeployment, which gets it
	// under the same Node name after a single reload. Hivelocity does not document whether a reload spares the other
	// disks. Rollouts need `maxSurge: 0`. The default is false.
	// +optional
	HostReuse bool `json:"hostReuse,omitempty"`

	// cloudConfig adds users, files and commands to the bootstrap provider's cloud-config.
	// +optional
	CloudConfig *CloudConfig `json:"cloudConfig,omitempty"`

	// credentialsRef names a Secret with the key `HIVELOCITY_API_KEY`. By default the machine uses the
	// HivelocityCluster's Secret, or the manager's default credentials if the cluster names none.
	// +optional
	CredentialsRef *CredentialsReference `json:"credentialsRef,omitempty"`

	// status is ignored. Nodeyard accepts it because Hivelocity's own provider stores its state here.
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

	// ready is true while the `Ready` condition is true.
	// +optional
	Ready bool `json:"ready"`

	// region is the device's location. It repeats `failureDomain`.
	// +optional
	Region string `json:"region,omitempty"`

	// powerState repeats `instance.power`, in upper case.
	// +optional
	PowerState string `json:"powerState,omitempty"`

	// failureReason is `CreateError` in the phase `Failed`, and `UpdateError` in the phase `Lost`. It is empty
	// otherwise.
	// +optional
	FailureReason string `json:"failureReason,omitempty"`

	// failureMessage repeats the message of the `Ready` condition while `failureReason` is set.
	// +optional
	FailureMessage string `json:"failureMessage,omitempty"`
}

// HivelocityMachine is one dedicated server (a device) that you rent from Hivelocity. Its provider ID is
// `hivelocity://DEVICE_ID`.
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:path=hivelocitymachines,shortName=capihvm,scope=Namespaced,categories=cluster-api;nodeyard
// +kubebuilder:metadata:labels="cluster.x-k8s.io/v1beta2=v1beta1"
// +kubebuilder:printcolumn:name="Cluster",type=string,JSONPath=`.metadata.labels['cluster\.x-k8s\.io/cluster-name']`
// +kubebuilder:printcolumn:name="Phase",type=string,JSONPath=`.status.phase`
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name="Instance",type=string,JSONPath=`.status.instance.id`
// +kubebuilder:printcolumn:name="Host",type=string,JSONPath=`.status.instance.id`
// +kubebuilder:printcolumn:name="Address",type=string,JSONPath=`.status.addresses[?(@.type=="InternalIP")].address`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name="ProviderID",type=string,JSONPath=`.spec.providerID`,priority=1
// +kubebuilder:printcolumn:name="Message",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].message`,priority=1
type HivelocityMachine struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// spec says which device the machine needs, and what to install on it.
	// +required
	Spec HivelocityMachineSpec `json:"spec"`

	// status is the state of the machine, as Nodeyard last saw it.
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
