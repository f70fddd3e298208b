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
	// runtime says what simulates the Node. `Pod`, the default, runs the real kubemark binary in a Pod. `InProcess`
	// simulates the Node inside Nodeyard's manager, and cannot be combined with `image`, `extraMounts`,
	// `kubemarkHollowPodClusterSecretRef` or `credentialsRef`. This field is immutable.
	// +optional
	// +kubebuilder:default=Pod
	Runtime KubemarkRuntime `json:"runtime,omitempty"`

	// image is the container image of the Pod. The default is the repository in the manager's `--kubemark-image` flag,
	// tagged with the Machine's Kubernetes version. An image from another repository needs the manager's
	// `--kubemark-allow-any-image` flag.
	// +optional
	// +kubebuilder:validation:MaxLength=512
	// +kubebuilder:validation:Pattern=`^[a-zA-Z0-9\[][-a-zA-Z0-9_.:/@\]]*$`
	Image string `json:"image,omitempty"`

	// numCores is the Node's CPU capacity. The default is 1.
	// +optional
	// +kubebuilder:validation:Minimum=1
	NumCores int32 `json:"numCores,omitempty"`

	// memoryCapacity is the Node's memory capacity, in bytes or with a unit such as `16Gi`. The default is `4G`.
	// +optional
	// +kubebuilder:validation:XValidation:rule="type(self) != int || self > 0",message="a quantity is a number above zero with an optional unit, such as 16Gi"
	MemoryCapacity *resource.Quantity `json:"memoryCapacity,omitempty"`

	// kubemarkOptions gives the Node more resources, labels and taints.
	// +optional
	KubemarkOptions KubemarkOptions `json:"kubemarkOptions,omitempty,omitzero"`

	// turnUnhealthyAfter keeps the Node Ready for `healthyDuration`, and then makes it unhealthy permanently. It takes
	// precedence over `turnUnhealthyPeriodically`. The default is false.
	// +optional
	TurnUnhealthyAfter bool `json:"turnUnhealthyAfter,omitempty"`

	// turnUnhealthyPeriodically makes the Node alternate between Ready, for `healthyDuration`, and not Ready, for
	// `unhealthyDuration`. The default is false.
	// +optional
	TurnUnhealthyPeriodically bool `json:"turnUnhealthyPeriodically,omitempty"`

	// healthyDuration is how long the Node stays Ready, counted from its registration. It is required with
	// `turnUnhealthyAfter` or `turnUnhealthyPeriodically`. The minimum is `1s`.
	// +optional
	// +kubebuilder:validation:XValidation:rule="duration(self) >= duration('1s')",message="it must be a duration of a second or more, such as 40s or 1h"
	HealthyDuration *metav1.Duration `json:"healthyDuration,omitempty"`

	// unhealthyDuration is how long the Node stays not Ready each time. It is required with
	// `turnUnhealthyPeriodically`. The minimum is `1s`.
	// +optional
	// +kubebuilder:validation:XValidation:rule="duration(self) >= duration('1s')",message="it must be a duration of a second or more, such as 40s or 1h"
	UnhealthyDuration *metav1.Duration `json:"unhealthyDuration,omitempty"`

	// deletionTimeout simulates a slow deletion. After you delete the machine, Nodeyard waits this long before it
	// removes the simulated Node. By default there is no delay.
	// +optional
	// +kubebuilder:validation:XValidation:rule="duration(self) >= duration('0s')",message="it must be a duration, such as 40s or 1h"
	DeletionTimeout *metav1.Duration `json:"deletionTimeout,omitempty"`

	// extraMounts mounts host paths into the Pod. It needs the manager's `--kubemark-allow-host-mounts` flag, and a
	// namespace that allows hostPath volumes. You do not need to mount containerd's socket.
	// +optional
	// +listType=map
	// +listMapKey=name
	// +kubebuilder:validation:MaxItems=16
	ExtraMounts []KubemarkMount `json:"extraMounts,omitempty"`

	// kubemarkHollowPodClusterSecretRef runs the Pod in another cluster, called the backing cluster. It names a Secret
	// with that cluster's kubeconfig under the key `kubeconfig` or `value`. The optional key `namespace` sets the
	// Pod's namespace, which is otherwise `default`. Without this field, the Pod runs in the machine's namespace in
	// the management cluster.
	// +optional
	KubemarkHollowPodClusterSecretRef *KubemarkSecretReference `json:"kubemarkHollowPodClusterSecretRef,omitempty"`

	// credentialsRef is another name for `kubemarkHollowPodClusterSecretRef`. Set only one of the two.
	// +optional
	CredentialsRef *CredentialsReference `json:"credentialsRef,omitempty"`
}

// KubemarkOptions describe a hollow Node.
type KubemarkOptions struct {
	// extendedResources are added to the Node's capacity, such as `example.com/gpu: 2`. You can also set `cpu` and
	// `memory` here instead of in `numCores` and `memoryCapacity`.
	// +optional
	// +kubebuilder:validation:MaxProperties=16
	// +kubebuilder:validation:XValidation:rule="self.all(name, type(self[name]) != int || self[name] >= 0)",message="a quantity is a number, not below zero, with an optional unit, such as 2 or 16Gi"
	ExtendedResources map[corev1.ResourceName]resource.Quantity `json:"extendedResources,omitempty"`

	// nodeLabels are the labels that the Node registers with. Nodeyard refuses a label that a kubelet may not set,
	// such as `node-role.kubernetes.io/worker`. Put such a label on the Machine instead.
	// +optional
	// +kubebuilder:validation:MaxProperties=128
	NodeLabels map[string]string `json:"nodeLabels,omitempty"`

	// registerWithTaints are the taints that the Node registers with.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=64
	RegisterWithTaints []corev1.Taint `json:"registerWithTaints,omitempty"`
}

// KubemarkMount is a path of the backing node in the Pod.
type KubemarkMount struct {
	// name is the name of the volume.
	// +required
	// +kubebuilder:validation:MaxLength=58
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9]*[a-z0-9])?$`
	Name string `json:"name"`

	// hostPath is the path on the Node that runs the Pod.
	// +required
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=4096
	HostPath string `json:"hostPath"`

	// containerPath is the path inside the Pod.
	// +required
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=4096
	ContainerPath string `json:"containerPath"`

	// type is the type of the hostPath volume.
	// +optional
	// +kubebuilder:validation:Enum="";DirectoryOrCreate;Directory;FileOrCreate;File;Socket;CharDevice;BlockDevice
	Type *corev1.HostPathType `json:"type,omitempty"`
}

// KubemarkSecretReference names a Secret, and may say so.
type KubemarkSecretReference struct {
	CredentialsReference `json:",inline"`

	// apiVersion can be left out, or be `v1`.
	// +optional
	// +kubebuilder:validation:Enum=v1
	APIVersion string `json:"apiVersion,omitempty"`

	// kind can be left out, or be `Secret`.
	// +optional
	// +kubebuilder:validation:Enum=Secret
	Kind string `json:"kind,omitempty"`
}
