package v1beta1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
)

// MaasMachineTemplateResource is what each machine made from a template starts as.
type MaasMachineTemplateResource struct {
	// metadata holds labels and annotations for each MaasMachine.
	// +optional
	ObjectMeta clusterv1.ObjectMeta `json:"metadata,omitempty,omitzero"`

	// spec has the same fields as the spec of a MaasMachine, except `providerID` and `claim`.
	// +required
	Spec MaasMachineSettings `json:"spec"`
}

// MaasMachineTemplateSpec holds the template.
type MaasMachineTemplateSpec struct {
	// template describes the machines to create. Its `spec` is immutable. To change the machines, create a new
	// template and point the control plane or MachineDeployment to it.
	// +required
	Template MaasMachineTemplateResource `json:"template"`

	NodeShape `json:",inline"`
}

// MaasMachineTemplate describes the MaasMachines of a control plane or a MachineDeployment.
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:path=maasmachinetemplates,scope=Namespaced,categories=cluster-api;nodeyard
// +kubebuilder:metadata:labels="cluster.x-k8s.io/v1beta2=v1beta1"
// +kubebuilder:printcolumn:name="Image",type=string,JSONPath=`.spec.template.spec.image`
// +kubebuilder:printcolumn:name="CPU",type=string,JSONPath=`.status.capacity.cpu`
// +kubebuilder:printcolumn:name="Memory",type=string,JSONPath=`.status.capacity.memory`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type MaasMachineTemplate struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// spec holds the template, and any overrides for the capacity of its Nodes.
	// +required
	Spec MaasMachineTemplateSpec `json:"spec"`

	// status tells the cluster autoscaler what a Node from this template looks like.
	// +optional
	Status MachineTemplateStatus `json:"status,omitempty,omitzero"`
}

var _ MachineTemplate = &MaasMachineTemplate{}

// NewMachine implements MachineTemplate.
func (t *MaasMachineTemplate) NewMachine() Machine {
	return &MaasMachine{Spec: MaasMachineSpec{MaasMachineSettings: t.Spec.Template.Spec}}
}

// Stated implements MachineTemplate.
func (t *MaasMachineTemplate) Stated() NodeShape { return t.Spec.NodeShape }

// SharedStatus implements MachineTemplate.
func (t *MaasMachineTemplate) SharedStatus() *MachineTemplateStatus { return &t.Status }

// MaasMachineTemplateList is a list of MaasMachineTemplates.
// +kubebuilder:object:root=true
type MaasMachineTemplateList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []MaasMachineTemplate `json:"items"`
}
