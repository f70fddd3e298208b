package v1beta1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
)

// HivelocityMachineTemplateResource is what each machine made from a template starts as.
type HivelocityMachineTemplateResource struct {
	// metadata holds labels and annotations for each HivelocityMachine.
	// +optional
	ObjectMeta clusterv1.ObjectMeta `json:"metadata,omitempty,omitzero"`

	// spec has the same fields as the spec of a HivelocityMachine, except `providerID` and `claim`.
	// +required
	Spec HivelocityMachineSettings `json:"spec"`
}

// HivelocityMachineTemplateSpec holds the template.
type HivelocityMachineTemplateSpec struct {
	// template describes the machines to create. Its `spec` is immutable. To change the machines, create a new
	// template and point the control plane or MachineDeployment to it.
	// +required
	Template HivelocityMachineTemplateResource `json:"template"`

	NodeShape `json:",inline"`
}

// HivelocityMachineTemplate describes the HivelocityMachines of a control plane or a MachineDeployment.
// Hivelocity's API does not report a device's size, so set `spec.capacity` if you autoscale from zero.
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:path=hivelocitymachinetemplates,shortName=capihvcmt,scope=Namespaced,categories=cluster-api;nodeyard
// +kubebuilder:metadata:labels="cluster.x-k8s.io/v1beta2=v1beta1"
// +kubebuilder:printcolumn:name="Image",type=string,JSONPath=`.spec.template.spec.imageName`
// +kubebuilder:printcolumn:name="CPU",type=string,JSONPath=`.status.capacity.cpu`
// +kubebuilder:printcolumn:name="Memory",type=string,JSONPath=`.status.capacity.memory`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type HivelocityMachineTemplate struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// spec holds the template, and any overrides for the capacity of its Nodes.
	// +required
	Spec HivelocityMachineTemplateSpec `json:"spec"`

	// status tells the cluster autoscaler what a Node from this template looks like.
	// +optional
	Status MachineTemplateStatus `json:"status,omitempty,omitzero"`
}

var _ MachineTemplate = &HivelocityMachineTemplate{}

// NewMachine implements MachineTemplate.
func (t *HivelocityMachineTemplate) NewMachine() Machine {
	return &HivelocityMachine{Spec: HivelocityMachineSpec{HivelocityMachineSettings: t.Spec.Template.Spec}}
}

// Stated implements MachineTemplate.
func (t *HivelocityMachineTemplate) Stated() NodeShape { return t.Spec.NodeShape }

// SharedStatus implements MachineTemplate.
func (t *HivelocityMachineTemplate) SharedStatus() *MachineTemplateStatus { return &t.Status }

// HivelocityMachineTemplateList is a list of HivelocityMachineTemplates.
// +kubebuilder:object:root=true
type HivelocityMachineTemplateList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []HivelocityMachineTemplate `json:"items"`
}
