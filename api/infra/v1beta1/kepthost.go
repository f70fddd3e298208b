package v1beta1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// KeptHostFinalizer keeps a KeptHost until its host is released, or a machine runs on it again.
const KeptHostFinalizer = "kepthost.infrastructure.cluster.x-k8s.io"

// KeptInstanceLabel has a KeptHost's name, so that it can be looked up in all namespaces at once.
const KeptInstanceLabel = "nodeyard.io/kept-instance"

// Reasons for Ready that come with hostReuse.
const (
	// Machine Ready=False: The machine has `hostReuse`, and the host that it is to get is still held by a machine that is
	// being deleted, or is under maintenance.
	// Do: Wait.
	WaitingForKeptHostReason = "WaitingForKeptHost"

	// Machine Ready=False: The machine has `hostReuse`, and its group already has a host for each replica. It waits
	// for one of those, because a further host would push one of them, and its data, out of the group.
	// Do: [Set `maxSurge: 0`](docs/guides/host-reuse.md#rollouts-must-not-surge).
	SurgeBlockedReason = "SurgeBlocked"

	// Machine Ready=False: The host that is kept for this machine is broken, gone or someone else's, no longer fits the
	// spec, or would lose its data if it were installed.
	// Do: Fix what the message names, or [give the host up](docs/guides/host-reuse.md#give-up-a-host).
	KeptHostUnavailableReason = "KeptHostUnavailable"

	// KeptHost Ready=True: The host is kept for its group. The message says what it is waiting for.
	HostKeptReason = "HostKept"

	// KeptHost Ready=False: The group no longer needs the host, which Nodeyard releases at the time in the message.
	// Do: Nothing. To keep the host, scale the group up again, or turn `hostReuse` back on, before that time.
	HostSurplusReason = "HostSurplus"

	// KeptHost Ready=False: Nodeyard is releasing the host, and erases it as the spec says.
	// Do: Wait.
	HostReleasingReason = "HostReleasing"
)

// HostReuser is a machine whose instance can be kept for the next machine of its group.
// +kubebuilder:object:generate=false
type HostReuser interface {
	Machine
	// ReusesHost returns spec.hostReuse.
	ReusesHost() bool
	// ReleaseSettings returns all that a release needs of the spec, and SetReleaseSettings puts that into an empty one.
	ReleaseSettings() ReleaseSettings
	SetReleaseSettings(ReleaseSettings)
}

// ReleaseSettings are those of a machine's settings that apply when its host is released.
type ReleaseSettings struct {
	// diskErase is the last MaasMachine's. You can change it until the host is released.
	// +optional
	DiskErase MaasDiskErase `json:"diskErase,omitempty"`

	// imageName is the last HivelocityMachine's.
	// +optional
	// +kubebuilder:validation:MaxLength=256
	ImageName string `json:"imageName,omitempty"`

	// reloadTimeout is the last HivelocityMachine's.
	// +optional
	// +kubebuilder:validation:XValidation:rule="duration(self) > duration('0s')",message="a timeout must be a duration above zero, such as 90s or 1h"
	ReloadTimeout *metav1.Duration `json:"reloadTimeout,omitempty"`

	// credentialsRef is the last machine's. By default the cluster's credentials are used, or else those in the claim.
	// +optional
	CredentialsRef *CredentialsReference `json:"credentialsRef,omitempty"`
}

// Inheritance is what a machine takes over with a kept host.
type Inheritance struct {
	// mark is the one that the host had while it was kept.
	// +required
	// +kubebuilder:validation:MaxLength=64
	Mark string `json:"mark"`

	// hostname is the name that the host, and so its Node, had before.
	// +required
	// +kubebuilder:validation:MaxLength=253
	Hostname string `json:"hostname"`
}

// KeptHostSpec says which host is kept, and for whom.
type KeptHostSpec struct {
	// clusterName is the name of the Cluster.
	// +required
	// +kubebuilder:validation:MaxLength=63
	ClusterName string `json:"clusterName"`

	// machineDeployment is the name of the MachineDeployment that the host belongs to. It is empty if the host belongs
	// to the control plane.
	// +optional
	// +kubebuilder:validation:MaxLength=253
	MachineDeployment string `json:"machineDeployment,omitempty"`

	// machineKind is the kind of the machines that run on the host.
	// +required
	// +kubebuilder:validation:MaxLength=63
	MachineKind string `json:"machineKind"`

	// hostname is the name that the host and its Node had, and get again.
	// +required
	// +kubebuilder:validation:MaxLength=253
	Hostname string `json:"hostname"`

	// providerID is the provider ID that the host's Node had.
	// +required
	// +kubebuilder:validation:MaxLength=512
	ProviderID string `json:"providerID"`

	// failureDomain is the failure domain that the host was last seen in.
	// +optional
	// +kubebuilder:validation:MaxLength=256
	FailureDomain string `json:"failureDomain,omitempty"`

	ReleaseSettings `json:",inline"`

	// claim is that of the last machine, whose mark the host still has. Do not edit or remove it.
	// +required
	Claim MachineClaim `json:"claim"`

	// takenBy is the mark of the last claim that was allowed to take the host over.
	// +optional
	// +kubebuilder:validation:MaxLength=64
	TakenBy string `json:"takenBy,omitempty"`

	// surplusSince is the time since which the group has had no need of the host.
	// +optional
	SurplusSince *metav1.Time `json:"surplusSince,omitempty"`
}

// KeptHostStatus says what a kept host is waiting for.
type KeptHostStatus struct {
	// conditions are `Ready`, `BackendAvailable` and `Paused`.
	// +optional
	// +listType=map
	// +listMapKey=type
	// +kubebuilder:validation:MaxItems=32
	Conditions []metav1.Condition `json:"conditions,omitempty"`
}

// KeptHost is a host that waits, powered off, for the next machine of its control plane or MachineDeployment.
// Nodeyard creates it when a machine with `hostReuse` is deleted, and removes it once the next machine runs. If you
// delete it, Nodeyard releases the host, and erases it as the spec says.
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:path=kepthosts,scope=Namespaced,categories=cluster-api;nodeyard
// +kubebuilder:printcolumn:name="Cluster",type=string,JSONPath=`.spec.clusterName`
// +kubebuilder:printcolumn:name="Deployment",type=string,JSONPath=`.spec.machineDeployment`
// +kubebuilder:printcolumn:name="Hostname",type=string,JSONPath=`.spec.hostname`
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name="Message",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].message`,priority=1
type KeptHost struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// spec says which host is kept, and for whom. Nodeyard writes it.
	// +required
	Spec KeptHostSpec `json:"spec"`

	// status says what the host is waiting for.
	// +optional
	Status KeptHostStatus `json:"status,omitempty,omitzero"`
}

var (
	_ Object     = &KeptHost{}
	_ HostReuser = &MaasMachine{}
	_ HostReuser = &HivelocityMachine{}
)

// GetConditions implements Object.
func (k *KeptHost) GetConditions() []metav1.Condition { return k.Status.Conditions }

// SetConditions implements Object.
func (k *KeptHost) SetConditions(c []metav1.Condition) { k.Status.Conditions = c }

// GetCredentialsRef implements Object.
func (k *KeptHost) GetCredentialsRef() *CredentialsReference { return k.Spec.CredentialsRef }

// GetClaim implements Object.
func (k *KeptHost) GetClaim() *Claim { return &k.Spec.Claim.Claim }

// LifecycleFinalizer implements Object.
func (*KeptHost) LifecycleFinalizer() string { return KeptHostFinalizer }

// KnownReason implements Object.
func (*KeptHost) KnownReason(shared string) string { return shared }

// Mirror implements Object.
func (*KeptHost) Mirror() {}

// KeptHostList is a list of KeptHosts.
// +kubebuilder:object:root=true
type KeptHostList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []KeptHost `json:"items"`
}

// ReusesHost implements HostReuser.
func (m *MaasMachine) ReusesHost() bool { return m.Spec.HostReuse }

// ReleaseSettings implements HostReuser.
func (m *MaasMachine) ReleaseSettings() ReleaseSettings {
	return ReleaseSettings{DiskErase: m.Spec.DiskErase, CredentialsRef: m.Spec.CredentialsRef}
}

// SetReleaseSettings implements HostReuser.
func (m *MaasMachine) SetReleaseSettings(s ReleaseSettings) {
	m.Spec.HostReuse, m.Spec.DiskErase, m.Spec.CredentialsRef = true, s.DiskErase, s.CredentialsRef
}

// ReusesHost implements HostReuser.
func (m *HivelocityMachine) ReusesHost() bool { return m.Spec.HostReuse }

// ReleaseSettings implements HostReuser.
func (m *HivelocityMachine) ReleaseSettings() ReleaseSettings {
	return ReleaseSettings{ImageName: m.Spec.ImageName, ReloadTimeout: m.Spec.ReloadTimeout, CredentialsRef: m.Spec.CredentialsRef}
}

// SetReleaseSettings implements HostReuser.
func (m *HivelocityMachine) SetReleaseSettings(s ReleaseSettings) {
	m.Spec.HostReuse, m.Spec.ImageName, m.Spec.ReloadTimeout, m.Spec.CredentialsRef = true, s.ImageName, s.ReloadTimeout, s.CredentialsRef
}
