package v1beta1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
)

// HivelocityMachineTemplateResource is what each machine made from a template starts as.
type HivelocityMachineTemplateResource struct {
	// +optional
	ObjectMeta clusterv1.ObjectMeta `json:"metadata,omitempty,omitzero"`
	// +required
	Spec HivelocityMachineSettings `json:"spec"`
}

// HivelocityMachineTemplateSpec holds the template.
type HivelocityMachineTemplateSpec struct {
	// template.spec is immutable. To change machines, make a new template and refer to it.
	// +required
	Template HivelocityMachineTemplateResource `json:"template"`

	NodeShape `json:",inline"`
}

// HivelocityMachineTemplate is a template for HivelocityMachines.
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

	// +required
	Spec HivelocityMachineTemplateSpec `json:"spec"`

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
