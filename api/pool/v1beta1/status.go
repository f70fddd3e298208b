package v1beta1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// RemoteMachinePoolStatus is what was last seen in the cluster. Wiping it changes nothing there.
type RemoteMachinePoolStatus struct {
	// conditions are `Ready`, `ClusterReachable`, `MachineSetsGenerated`, `Synced` and `Paused`.
	// +optional
	// +listType=map
	// +listMapKey=type
	// +kubebuilder:validation:MaxItems=32
	Conditions []metav1.Condition `json:"conditions,omitempty"`

	// observedGeneration is the generation of the spec that Nodeyard last acted on.
	// +optional
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=9007199254740991
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`

	// infrastructureName is the OpenShift cluster's ID. The names of its MachineSets start with this ID.
	// +optional
	InfrastructureName string `json:"infrastructureName,omitempty"`

	// replicas is the total number of replicas that the pool's MachineSets request.
	// +optional
	Replicas int32 `json:"replicas"`

	// readyReplicas is the total number of ready machines in the pool's MachineSets.
	// +optional
	ReadyReplicas int32 `json:"readyReplicas"`

	// machineSets has one entry for each zone that has or had a MachineSet, and one for each MachineSet that is
	// leaving the pool.
	// +optional
	// +listType=atomic
	MachineSets []MachineSetStatus `json:"machineSets,omitempty"`

	// zones are the zones that the replicas are spread over, in order. An Azure region without zones appears as one
	// zone with an empty name.
	// +optional
	// +listType=atomic
	Zones []string `json:"zones,omitempty"`

	// zonesDiscovered is true if Nodeyard got the zones from the cloud. Nodeyard keeps those zones, and does not ask
	// the cloud again.
	// +optional
	ZonesDiscovered bool `json:"zonesDiscovered,omitempty"`

	// cloud caches the cloud's last answer, so that Nodeyard can recreate a deleted MachineSet while the cloud's API
	// is down.
	// +optional
	Cloud *CloudAnswer `json:"cloud,omitempty"`

	// nameCharacter is the single character that replaces the pool's name in MachineSet names. Only GCP clusters that
	// were installed before OpenShift 4.4.7 need one.
	// +optional
	NameCharacter string `json:"nameCharacter,omitempty"`

	// ownedLabels are the keys of the Node labels that the pool has added to its MachineSets.
	// +optional
	// +listType=atomic
	OwnedLabels []string `json:"ownedLabels,omitempty"`

	// ownedMachineLabels are the keys of the Machine labels that the pool has added to its MachineSets.
	// +optional
	// +listType=atomic
	OwnedMachineLabels []string `json:"ownedMachineLabels,omitempty"`

	// ownedTaints are the taints that the pool has added to its MachineSets.
	// +optional
	// +listType=atomic
	OwnedTaints []TaintID `json:"ownedTaints,omitempty"`
}

// MachineSetStatus describes one of the pool's sets.
type MachineSetStatus struct {
	// name is the name of the MachineSet.
	// +required
	Name string `json:"name"`

	// zone is the zone of the MachineSet.
	// +optional
	Zone string `json:"zone,omitempty"`

	// replicas is the number of replicas that the MachineSet requests.
	// +required
	Replicas int32 `json:"replicas"`

	// readyReplicas is the number of ready machines in the MachineSet.
	// +optional
	ReadyReplicas int32 `json:"readyReplicas"`

	// minReplicas is the MachineSet's share of the pool's minimum. Without autoscaling, it equals `maxReplicas`.
	// +required
	MinReplicas int32 `json:"minReplicas"`

	// maxReplicas is the MachineSet's share of the pool's maximum.
	// +required
	MaxReplicas int32 `json:"maxReplicas"`

	// errorReason is the MachineSet's own error reason, if it has one. Otherwise it is the reason of the Machine that
	// failed, or `MultipleMachinesFailed` if several did.
	// +optional
	ErrorReason string `json:"errorReason,omitempty"`

	// errorMessage explains `errorReason`.
	// +optional
	ErrorMessage string `json:"errorMessage,omitempty"`
}

// CloudAnswer is what a cloud said that bears on a pool.
type CloudAnswer struct {
	// zones are the zones that the cloud offered.
	// +optional
	// +listType=atomic
	Zones []string `json:"zones,omitempty"`

	// subnets are the private AWS subnets among those that the pool lists. If the pool lists no zones, they are the
	// subnets that the OpenShift installer created.
	// +optional
	// +listType=atomic
	Subnets []Subnet `json:"subnets,omitempty"`

	// subscriptionID is the Azure subscription of the credentials.
	// +optional
	SubscriptionID string `json:"subscriptionID,omitempty"`

	// acceleratedNetworking is true if the Azure VM size supports accelerated networking.
	// +optional
	AcceleratedNetworking bool `json:"acceleratedNetworking,omitempty"`

	// hyperVGenerations are the Hyper-V generations that the Azure VM size can boot.
	// +optional
	// +listType=atomic
	HyperVGenerations []string `json:"hyperVGenerations,omitempty"`
}

// Subnet is an AWS subnet.
type Subnet struct {
	// id is the ID of the subnet.
	// +required
	ID string `json:"id"`

	// zone is the availability zone of the subnet.
	// +required
	Zone string `json:"zone"`

	// vpc is the ID of the subnet's VPC.
	// +optional
	VPC string `json:"vpc,omitempty"`
}
