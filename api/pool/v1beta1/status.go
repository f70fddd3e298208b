package v1beta1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// RemoteMachinePoolStatus is what was last seen in the cluster. Wiping it changes nothing there.
type RemoteMachinePoolStatus struct {
	// +optional
	// +listType=map
	// +listMapKey=type
	// +kubebuilder:validation:MaxItems=32
	Conditions []metav1.Condition `json:"conditions,omitempty"`

	// observedGeneration is that of the spec that was last acted on.
	// +optional
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=9007199254740991
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`

	// infrastructureName is the cluster's ID, with which the names of its MachineSets start.
	// +optional
	InfrastructureName string `json:"infrastructureName,omitempty"`

	// replicas is the sum of what the MachineSets ask for.
	// +optional
	Replicas int32 `json:"replicas"`

	// readyReplicas is the sum of their ready machines.
	// +optional
	ReadyReplicas int32 `json:"readyReplicas"`

	// machineSets has an entry for each zone that has or had a set, and for each set that is leaving.
	// +optional
	// +listType=atomic
	MachineSets []MachineSetStatus `json:"machineSets,omitempty"`

	// zones are those that replicas are spread over, in that order. An Azure region without zones
	// has one, whose name is empty.
	// +optional
	// +listType=atomic
	Zones []string `json:"zones,omitempty"`

	// zonesDiscovered is true if the zones came from the cloud. It is not asked for them again.
	// +optional
	ZonesDiscovered bool `json:"zonesDiscovered,omitempty"`

	// cloud is the cloud's last answer. With it, a lost set is made again while the cloud is down.
	// +optional
	Cloud *CloudAnswer `json:"cloud,omitempty"`

	// nameCharacter stands for the pool's name in an old GCP cluster.
	// +optional
	NameCharacter string `json:"nameCharacter,omitempty"`

	// ownedLabels are the keys of the Node labels that the pool has put on its sets.
	// +optional
	// +listType=atomic
	OwnedLabels []string `json:"ownedLabels,omitempty"`

	// ownedMachineLabels are the same for Machines.
	// +optional
	// +listType=atomic
	OwnedMachineLabels []string `json:"ownedMachineLabels,omitempty"`

	// ownedTaints are the same for taints.
	// +optional
	// +listType=atomic
	OwnedTaints []TaintID `json:"ownedTaints,omitempty"`
}

// MachineSetStatus describes one of the pool's sets.
type MachineSetStatus struct {
	// +required
	Name string `json:"name"`

	// +optional
	Zone string `json:"zone,omitempty"`

	// replicas is what the set asks for.
	// +required
	Replicas int32 `json:"replicas"`

	// +optional
	ReadyReplicas int32 `json:"readyReplicas"`

	// minReplicas and maxReplicas are the set's share of the pool's. With fixed replicas they are equal.
	// +required
	MinReplicas int32 `json:"minReplicas"`

	// +required
	MaxReplicas int32 `json:"maxReplicas"`

	// errorReason is the set's own, else that of its failed Machine, else MultipleMachinesFailed.
	// +optional
	ErrorReason string `json:"errorReason,omitempty"`

	// +optional
	ErrorMessage string `json:"errorMessage,omitempty"`
}

// CloudAnswer is what a cloud said that bears on a pool.
type CloudAnswer struct {
	// zones are those that the cloud offered.
	// +optional
	// +listType=atomic
	Zones []string `json:"zones,omitempty"`

	// subnets are the private ones among the pool's on AWS or, if it lists no zones, the installer's.
	// +optional
	// +listType=atomic
	Subnets []Subnet `json:"subnets,omitempty"`

	// subscriptionID is that of the credentials, on Azure.
	// +optional
	SubscriptionID string `json:"subscriptionID,omitempty"`

	// acceleratedNetworking says whether the size supports it, on Azure.
	// +optional
	AcceleratedNetworking bool `json:"acceleratedNetworking,omitempty"`

	// hyperVGenerations are those of the images that the size boots, on Azure.
	// +optional
	// +listType=atomic
	HyperVGenerations []string `json:"hyperVGenerations,omitempty"`
}

// Subnet is an AWS subnet.
type Subnet struct {
	// +required
	ID string `json:"id"`

	// +required
	Zone string `json:"zone"`

	// +optional
	VPC string `json:"vpc,omitempty"`
}
