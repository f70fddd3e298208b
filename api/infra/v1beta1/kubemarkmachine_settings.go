package v1beta1

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// KubemarkRuntime says what runs a hollow node.
// +kubebuilder:validation:Enum=Pod;InProcess
type KubemarkRuntime string

// The runtimes.
const (
	// KubemarkPod runs the real kubemark binary in a Pod.
	KubemarkPod KubemarkRuntime = "Pod"
	// KubemarkInProcess runs the node inside the manager.
	KubemarkInProcess KubemarkRuntime = "InProcess"
)

// KubemarkMachineSettings describes a hollow node.
// +kubebuilder:validation:XValidation:rule="self.runtime == 'Pod' || !(has(self.image) || has(self.extraMounts) || has(self.kubemarkHollowPodClusterSecretRef) || has(self.credentialsRef))",message="an InProcess node has no Pod: remove image, extraMounts and the backing cluster's Secret, or use the runtime Pod"
// +kubebuilder:validation:XValidation:rule="!has(self.kubemarkHollowPodClusterSecretRef) || !has(self.credentialsRef)",message="kubemarkHollowPodClusterSecretRef and credentialsRef both name the backing cluster: remove one"
// +kubebuilder:validation:XValidation:rule="has(self.healthyDuration) || !(self.?turnUnhealthyAfter.orValue(false) || self.?turnUnhealthyPeriodically.orValue(false))",message="a node that turns unhealthy needs healthyDuration: say how long it is Ready first"
// +kubebuilder:validation:XValidation:rule="has(self.unhealthyDuration) || self.?turnUnhealthyAfter.orValue(false) || !self.?turnUnhealthyPeriodically.orValue(false)",message="turnUnhealthyPeriodically needs unhealthyDuration: say how long the node is not Ready each time"
type KubemarkMachineSettings struct {
	// runtime is Pod, for the real kubemark binary, or InProcess, for a node inside the manager.
	// +optional
	// +kubebuilder:default=Pod
	Runtime KubemarkRuntime `json:"runtime,omitempty"`

	// image of the Pod. By default it is the manager's repository, with the Machine's version as its
	// tag. One from another repository needs the manager's --kubemark-allow-any-image.
	// +optional
	// +kubebuilder:validation:MaxLength=512
	// +kubebuilder:validation:Pattern=`^[a-zA-Z0-9\[][-a-zA-Z0-9_.:/@\]]*$`
	Image string `json:"image,omitempty"`

	// numCores is the Node's capacity of CPU, 1 by default.
	// +optional
	// +kubebuilder:validation:Minimum=1
	NumCores int32 `json:"numCores,omitempty"`

	// memoryCapacity is the Node's capacity of memory, in bytes or with a unit, 4G by default.
	// +optional
	// +kubebuilder:validation:XValidation:rule="type(self) != int || self > 0",message="a quantity is a number above zero with an optional unit, such as 16Gi"
	MemoryCapacity *resource.Quantity `json:"memoryCapacity,omitempty"`

	// kubemarkOptions describe the Node further.
	// +optional
	KubemarkOptions KubemarkOptions `json:"kubemarkOptions,omitempty,omitzero"`

	// turnUnhealthyAfter has the Node Ready for healthyDuration, and then never again. It beats
	// turnUnhealthyPeriodically.
	// +optional
	TurnUnhealthyAfter bool `json:"turnUnhealthyAfter,omitempty"`

	// turnUnhealthyPeriodically has the Node Ready for healthyDuration and not Ready for
	// unhealthyDuration, by turns.
	// +optional
	TurnUnhealthyPeriodically bool `json:"turnUnhealthyPeriodically,omitempty"`

	// healthyDuration counts from the Node's registration.
	// +optional
	// +kubebuilder:validation:XValidation:rule="duration(self) >= duration('1s')",message="it must be a duration of a second or more, such as 40s or 1h"
	HealthyDuration *metav1.Duration `json:"healthyDuration,omitempty"`

	// unhealthyDuration is for turnUnhealthyPeriodically.
	// +optional
	// +kubebuilder:validation:XValidation:rule="duration(self) >= duration('1s')",message="it must be a duration of a second or more, such as 40s or 1h"
	UnhealthyDuration *metav1.Duration `json:"unhealthyDuration,omitempty"`

	// deletionTimeout delays the deletion of the hollow node by this long.
	// +optional
	// +kubebuilder:validation:XValidation:rule="duration(self) >= duration('0s')",message="it must be a duration, such as 40s or 1h"
	DeletionTimeout *metav1.Duration `json:"deletionTimeout,omitempty"`

	// extraMounts are paths of the backing node. They need the manager's --kubemark-allow-host-mounts,
	// and a namespace that allows them. No hollow node needs containerd's socket.
	// +optional
	// +listType=map
	// +listMapKey=name
	// +kubebuilder:validation:MaxItems=16
	ExtraMounts []KubemarkMount `json:"extraMounts,omitempty"`

	// kubemarkHollowPodClusterSecretRef names a Secret with the backing cluster's kubeconfig, and
	// optionally a namespace. By default the Pod runs beside the machine, in the management cluster.
	// +optional
	KubemarkHollowPodClusterSecretRef *KubemarkSecretReference `json:"kubemarkHollowPodClusterSecretRef,omitempty"`

	// credentialsRef is another name for kubemarkHollowPodClusterSecretRef.
	// +optional
	CredentialsRef *CredentialsReference `json:"credentialsRef,omitempty"`
}

// KubemarkOptions describe a hollow Node.
type KubemarkOptions struct {
	// extendedResources are added to the Node's capacity. cpu and memory may be given here instead
	// of numCores and memoryCapacity.
	// +optional
	// +kubebuilder:validation:MaxProperties=16
	// +kubebuilder:validation:XValidation:rule="self.all(name, type(self[name]) != int || self[name] >= 0)",message="a quantity is a number, not below zero, with an optional unit, such as 2 or 16Gi"
	ExtendedResources map[corev1.ResourceName]resource.Quantity `json:"extendedResources,omitempty"`

	// nodeLabels are labels that the Node registers with.
	// +optional
	// +kubebuilder:validation:MaxProperties=128
	NodeLabels map[string]string `json:"nodeLabels,omitempty"`

	// registerWithTaints are taints that the Node registers with.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=64
	RegisterWithTaints []corev1.Taint `json:"registerWithTaints,omitempty"`
}

// KubemarkMount is a path of the backing node in the Pod.
type KubemarkMount struct {
	// name of the volume.
	// +required
	// +kubebuilder:validation:MaxLength=58
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9]*[a-z0-9])?$`
	Name string `json:"name"`

	// hostPath is the path on the backing node.
	// +required
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=4096
	HostPath string `json:"hostPath"`

	// containerPath is the path in the Pod.
	// +required
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=4096
	ContainerPath string `json:"containerPath"`

	// type is that of a hostPath volume.
	// +optional
	// +kubebuilder:validation:Enum="";DirectoryOrCreate;Directory;FileOrCreate;File;Socket;CharDevice;BlockDevice
	Type *corev1.HostPathType `json:"type,omitempty"`
}

// KubemarkSecretReference names a Secret, and may say so.
type KubemarkSecretReference struct {
	CredentialsReference `json:",inline"`

	// apiVersion can only be v1.
	// +optional
	// +kubebuilder:validation:Enum=v1
	APIVersion string `json:"apiVersion,omitempty"`

	// kind can only be Secret.
	// +optional
	// +kubebuilder:validation:Enum=Secret
	Kind string `json:"kind,omitempty"`
}
