// Package v1beta1 holds Nodeyard's kinds in nodeyard.io.
//
// +kubebuilder:object:generate=true
// +groupName=nodeyard.io
package v1beta1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// GroupVersion is the group and version of these kinds.
var GroupVersion = schema.GroupVersion{Group: "nodeyard.io", Version: "v1beta1"}

// AddToScheme registers every kind of this package.
func AddToScheme(scheme *runtime.Scheme) error {
	scheme.AddKnownTypes(GroupVersion, &RemoteMachinePool{}, &RemoteMachinePoolList{})
	metav1.AddToGroupVersion(scheme, GroupVersion)
	return nil
}
