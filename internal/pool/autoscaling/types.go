// Package autoscaling holds as much of OpenShift's autoscaler kinds as a pool sets. Their own Go
// types come with the whole operator.
package autoscaling

import (
	autoscalingv1 "k8s.io/api/autoscaling/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// The kinds, which are served at different versions.
var (
	MachineAutoscalerKind = schema.GroupVersionKind{Group: "autoscaling.openshift.io", Version: "v1beta1", Kind: "MachineAutoscaler"}
	ClusterAutoscalerKind = schema.GroupVersionKind{Group: "autoscaling.openshift.io", Version: "v1", Kind: "ClusterAutoscaler"}
)

// AddToScheme registers both.
func AddToScheme(scheme *runtime.Scheme) error {
	scheme.AddKnownTypes(MachineAutoscalerKind.GroupVersion(), &MachineAutoscaler{}, &MachineAutoscalerList{})
	scheme.AddKnownTypes(ClusterAutoscalerKind.GroupVersion(), &ClusterAutoscaler{}, &ClusterAutoscalerList{})
	metav1.AddToGroupVersion(scheme, MachineAutoscalerKind.GroupVersion())
	metav1.AddToGroupVersion(scheme, ClusterAutoscalerKind.GroupVersion())
	return nil
}

// MachineAutoscaler bounds one MachineSet.
// +kubebuilder:object:root=true
type MachineAutoscaler struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`
	Spec              MachineAutoscalerSpec `json:"spec"`
}

// MachineAutoscalerSpec needs a maximum of at least 1.
type MachineAutoscalerSpec struct {
	MinReplicas    int32                                     `json:"minReplicas"`
	MaxReplicas    int32                                     `json:"maxReplicas"`
	ScaleTargetRef autoscalingv1.CrossVersionObjectReference `json:"scaleTargetRef"`
}

// MachineAutoscalerList is a list of them.
// +kubebuilder:object:root=true
type MachineAutoscalerList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata"`
	Items           []MachineAutoscaler `json:"items"`
}

// ClusterAutoscaler turns the autoscaler on. Only the one named default counts.
// +kubebuilder:object:root=true
type ClusterAutoscaler struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`
	Spec              ClusterAutoscalerSpec `json:"spec"`
}

// ClusterAutoscalerSpec configures it.
type ClusterAutoscalerSpec struct {
	ScaleDown                ScaleDown `json:"scaleDown"`
	BalanceSimilarNodeGroups bool      `json:"balanceSimilarNodeGroups"`
}

// ScaleDown lets it remove machines.
type ScaleDown struct {
	Enabled bool `json:"enabled"`
}

// ClusterAutoscalerList is a list of them.
// +kubebuilder:object:root=true
type ClusterAutoscalerList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata"`
	Items           []ClusterAutoscaler `json:"items"`
}
