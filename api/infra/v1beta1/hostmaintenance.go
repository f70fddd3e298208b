package v1beta1

import (
	"cmp"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// HostMaintenanceKind is the name of the kind.
const HostMaintenanceKind = "HostMaintenance"

// HostMaintenanceFinalizer keeps a deleted HostMaintenance until the control planes are spread over its host again.
const HostMaintenanceFinalizer = "nodeyard.io/host-maintenance"

// Annotations on a Machine that an evacuation is replacing.
const (
	// ReplacedForAnnotation names the HostMaintenance.
	ReplacedForAnnotation = "nodeyard.io/replaced-for"
	// SetAsideAnnotation has, as key=value, the label that was removed so that the Machine's MachineSet makes a successor.
	SetAsideAnnotation = "nodeyard.io/set-aside"
)

// HostMode is what is wanted of a host.
// +kubebuilder:validation:Enum=Cordon;Evacuate;Dead
type HostMode string

// The modes. Each includes Cordon.
const (
	HostCordon   HostMode = "Cordon"
	HostEvacuate HostMode = "Evacuate"
	HostDead     HostMode = "Dead"
)

// ReplacePolicy says which machines an evacuation replaces.
// +kubebuilder:validation:Enum=IfNeeded;Never;Always
type ReplacePolicy string

// The policies.
const (
	ReplaceIfNeeded ReplacePolicy = "IfNeeded"
	ReplaceNever    ReplacePolicy = "Never"
	ReplaceAlways   ReplacePolicy = "Always"
)

// HostMaintenanceSpec says which host is meant, and what is wanted of it.
type HostMaintenanceSpec struct {
	// backend is the back end that has the host.
	// +required
	// +kubebuilder:validation:Enum=proxmox;maas;hivelocity
	// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="backend is immutable: create another HostMaintenance"
	Backend string `json:"backend"`

	// host is the name of a Proxmox node, the host name or system ID of a MAAS host, or the ID of a Hivelocity
	// device. It is immutable.
	// +required
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:Pattern=`^[A-Za-z0-9][-A-Za-z0-9_.]*$`
	// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="host is immutable: create another HostMaintenance"
	Host string `json:"host"`

	// mode is what you want of the host. With `Cordon`, it gets no new machine and is no failure domain. With
	// `Evacuate`, its machines also leave, one at a time. With `Dead`, they are replaced without waiting for the host.
	// Delete the HostMaintenance to put the host back into service.
	// +required
	Mode HostMode `json:"mode"`

	// replace says which machines an evacuation replaces through Cluster API. `IfNeeded` replaces those that can never
	// migrate, `Never` leaves those on the host, and `Always` migrates none. The default is `IfNeeded`.
	// +optional
	Replace ReplacePolicy `json:"replace,omitempty"`

	// server is the URL of the back end, as `spec.claim.server` of its machines shows it. Several URLs of one site have
	// spaces between them. If you leave it out and only one site has such a host, Nodeyard fills it in. Until it is set,
	// the HostMaintenance has no effect.
	// +optional
	// +kubebuilder:validation:MaxLength=2048
	Server string `json:"server,omitempty"`

	// hostID is the back end's ID for the host. Nodeyard fills it in, so that a host which is renamed stays the one
	// that is meant.
	// +optional
	// +kubebuilder:validation:MaxLength=253
	HostID string `json:"hostID,omitempty"`
}

// ID is the host as claims name it.
func (s HostMaintenanceSpec) ID() string { return cmp.Or(s.HostID, s.Host) }

// HostAction is what becomes of one machine.
// +kubebuilder:validation:Enum=Stay;Migrate;Replace;Leave;NoRoom;Blocked
type HostAction string

// The actions.
const (
	// HostActionStay is for the machines of a host that is only cordoned.
	HostActionStay    HostAction = "Stay"
	HostActionMigrate HostAction = "Migrate"
	HostActionReplace HostAction = "Replace"
	// HostActionLeave is for a machine that is being deleted anyway.
	HostActionLeave   HostAction = "Leave"
	HostActionNoRoom  HostAction = "NoRoom"
	HostActionBlocked HostAction = "Blocked"
)

// HostMachine is one machine that a maintenance concerns.
type HostMachine struct {
	// namespace is the namespace of the infrastructure machine.
	// +required
	Namespace string `json:"namespace"`

	// name is the name of the infrastructure machine.
	// +required
	Name string `json:"name"`

	// cluster is the name of its Cluster.
	// +optional
	Cluster string `json:"cluster,omitempty"`

	// action is what becomes of the machine. `Leave` means that it is being deleted anyway. `NoRoom` and `Blocked` need
	// your attention.
	// +required
	Action HostAction `json:"action"`

	// target is the host that the machine or its successor is expected to get.
	// +optional
	Target string `json:"target,omitempty"`

	// started is true while the action is under way.
	// +optional
	Started bool `json:"started,omitempty"`

	// waiting is true if the action cannot start just now.
	// +optional
	Waiting bool `json:"waiting,omitempty"`

	// message explains the action, or what it waits for.
	// +optional
	Message string `json:"message,omitempty"`
}

// HostMaintenanceStatus is derived. Nodeyard rebuilds it if it is lost.
type HostMaintenanceStatus struct {
	// conditions are `Cordoned`, `Evacuated` and `SafeToPowerOff`.
	// +optional
	// +listType=map
	// +listMapKey=type
	// +kubebuilder:validation:MaxItems=32
	Conditions []metav1.Condition `json:"conditions,omitempty"`

	// observedGeneration is the generation of the spec that this status is about.
	// +optional
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`

	// remaining is the number of Nodeyard's machines that are on the host.
	// +optional
	Remaining *int32 `json:"remaining,omitempty"`

	// machines lists them in the order in which they leave. While the host is being restored, it lists those that come
	// back.
	// +optional
	// +listType=atomic
	Machines []HostMachine `json:"machines,omitempty"`

	// otherGuests names the guests of the host that are no machines of this management cluster. Nodeyard leaves
	// them alone.
	// +optional
	// +listType=atomic
	OtherGuests []string `json:"otherGuests,omitempty"`
}

// HostMaintenance takes one host out of service: a Proxmox node, a MAAS host or a Hivelocity device. It applies to the
// machines of all namespaces, so it is cluster-wide, and only a cluster administrator should be able to write it.
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:path=hostmaintenances,scope=Cluster
// +kubebuilder:metadata:labels="clusterctl.cluster.x-k8s.io/move="
// +kubebuilder:printcolumn:name="Host",type=string,JSONPath=`.spec.host`
// +kubebuilder:printcolumn:name="Mode",type=string,JSONPath=`.spec.mode`
// +kubebuilder:printcolumn:name="Machines",type=integer,JSONPath=`.status.remaining`
// +kubebuilder:printcolumn:name="Safe to power off",type=string,JSONPath=`.status.conditions[?(@.type=="SafeToPowerOff")].status`
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=`.status.conditions[?(@.type=="SafeToPowerOff")].reason`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name="Server",type=string,JSONPath=`.spec.server`,priority=1
// +kubebuilder:printcolumn:name="Message",type=string,JSONPath=`.status.conditions[?(@.type=="SafeToPowerOff")].message`,priority=1
type HostMaintenance struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// spec says which host is meant, and what you want of it.
	// +required
	Spec HostMaintenanceSpec `json:"spec"`

	// status shows what is still on the host, and whether you may switch it off.
	// +optional
	Status HostMaintenanceStatus `json:"status,omitempty,omitzero"`
}

// GetConditions is for Cluster API's helpers.
func (m *HostMaintenance) GetConditions() []metav1.Condition { return m.Status.Conditions }

// SetConditions is for Cluster API's helpers.
func (m *HostMaintenance) SetConditions(c []metav1.Condition) { m.Status.Conditions = c }

// HostMaintenanceList is a list of HostMaintenances.
// +kubebuilder:object:root=true
type HostMaintenanceList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []HostMaintenance `json:"items"`
}

// The conditions of a HostMaintenance.
const (
	// Host: `Cordoned` is true while the host gets no new machines.
	CordonedCondition = "Cordoned"

	// Host: `Evacuated` is true once none of Nodeyard's machines is on the host. While `Cordoned` is not true, it has
	// that condition's reason.
	EvacuatedCondition = "Evacuated"

	// Host: `SafeToPowerOff` is true once nothing runs on the host, as far as Nodeyard can see. While `Evacuated` is not
	// true, it has that condition's reason.
	SafeToPowerOffCondition = "SafeToPowerOff"
)

// Their reasons.
const (
	// Host Cordoned=True: The host gets no new machine, and is no failure domain.
	HostCordonedReason = "Cordoned"

	// Host Cordoned=False: No site that this management cluster uses has such a host.
	// Do: The message lists the hosts and servers that exist. Correct `spec.server`, or create the HostMaintenance
	// again with the right name.
	HostNotFoundReason = "HostNotFound"

	// Host Cordoned=False: More than one site has such a host, so Nodeyard touches none of them.
	// Do: Set `spec.server` to one of the servers in the message.
	HostAmbiguousReason = "HostAmbiguous"

	// Host Cordoned=False, Host Evacuated=False: Nodeyard cannot read the hosts of a site that it must ask.
	// Do: Fix the cause in the message. If the site is another one, set `spec.server`.
	HostUnreadableReason = "HostUnreadable"

	// Host Cordoned=False: The HostMaintenance was deleted, and the host takes machines again. The object goes once
	// the control planes are spread over the host.
	HostRestoringReason = "Restoring"

	// Host Evacuated=True, Host SafeToPowerOff=True: None of Nodeyard's machines is on the host.
	HostEmptyReason = "HostEmpty"

	// Host Evacuated=False: The host is only cordoned, and its machines stay.
	// Do: To empty it, set `spec.mode` to `Evacuate`.
	HostInUseReason = "HostInUse"

	// Host Evacuated=False: The machines are leaving. The message names the present step.
	HostEvacuatingReason = "Evacuating"

	// Host Evacuated=False: The next machine cannot leave just now, as during a backup, a rollout or a pause.
	// Do: Nothing, unless the cause in the message will not pass by itself.
	HostWaitingReason = "EvacuationWaiting"

	// Host Evacuated=False: The other hosts have no room for all machines, so Nodeyard starts on none.
	// Do: Make room, as the message says.
	HostNoRoomReason = "NoRoom"

	// Host Evacuated=False: A machine can neither migrate nor be replaced safely. The others leave.
	// Do: Follow the remedy in the message.
	HostBlockedReason = "EvacuationBlocked"

	// Host Evacuated=False: The mode is `Dead`, but the back end shows the host alive, or has shown it so since the mode
	// was set. Nodeyard replaces nothing.
	// Do: Use `Evacuate` for a host that runs.
	HostAliveReason = "HostAlive"

	// Host Evacuated=False: The mode is `Dead`, but the back end cannot confirm that the host is down.
	// Do: Fix the cause in the message.
	HostUnprovenReason = "HostUnproven"

	// Host Evacuated=False: The dead host has taken etcd's quorum with it, so Cluster API cannot replace the members.
	// Do: Bring the host back, or restore etcd from a backup.
	HostQuorumLostReason = "QuorumLost"

	// Host SafeToPowerOff=False: The host still runs something that is not a machine of this management cluster.
	// Do: Move or stop what `status.otherGuests` names.
	HostOtherGuestsReason = "OtherGuests"

	// Host SafeToPowerOff=False: The Proxmox cluster needs this host for its quorum, because it has only two or because
	// others are offline or emptied too. Nodeyard does not see a QDevice's vote.
	// Do: Restore the other hosts first, or make sure that there is a QDevice.
	HostNeededForQuorumReason = "NeededForQuorum"

	// Host SafeToPowerOff=False: The back end is still erasing the server, or someone else uses it.
	HostBusyReason = "HostBusy"

	// Host SafeToPowerOff=False: The credentials cannot see other people's guests.
	// Do: Look at the host yourself before you switch it off, or give the token `VM.Audit` on `/vms`.
	HostGuestsHiddenReason = "GuestsHidden"
)

// The condition of a cluster whose control plane runs on hypervisors, and its reasons.
const (
	// Cluster: `ControlPlaneSpread` is false while members of the control plane share a hypervisor, although another
	// hypervisor has none. Only a cluster whose members are virtual machines has this condition.
	ControlPlaneSpreadCondition = "ControlPlaneSpread"

	// Cluster ControlPlaneSpread=True: The members are spread as evenly as the hosts allow.
	MembersApartReason = "MembersApart"

	// Cluster ControlPlaneSpread=False: The loss of one host would take more members than it has to.
	// Do: [Spread the control plane again](docs/guides/host-maintenance.md#spread-a-control-plane-again).
	MembersShareHostReason = "MembersShareHost"
)
