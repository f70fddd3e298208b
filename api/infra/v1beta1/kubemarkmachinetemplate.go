package v1beta1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
)

// KubemarkMachineTemplateResource is what each machine made from a template starts as.
type KubemarkMachineTemplateResource struct {
	// metadata holds labels and annotations for each KubemarkMachine.
	// +optional
	ObjectMeta clusterv1.ObjectMeta `json:"metadata,omitempty,omitzero"`

	// spec has the same fields as the spec of a KubemarkMachine, except `providerID` and `claim`.
	// +optional
	// +kubebuilder:default={runtime: Pod}
	Spec KubemarkMachineSettings `json:"spec"`
}

// KubemarkMachineTemplateSpec holds the template.
type KubemarkMachineTemplateSpec struct {
	// template describes the machines to create. Its `spec` is immutable. To change the machines, create a new
	// template and point the control plane or MachineDeployment to it.
	// +required
	Template KubemarkMachineTemplateResource `json:"template"`

	NodeShape `json:",inline"`
}

// KubemarkMachineTemplate describes the KubemarkMachines of a MachineDeployment.
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:path=kubemarkmachinetemplates,scope=Namespaced,categories=cluster-api;nodeyard
// +kubebuilder:metadata:labels="cluster.x-k8s.io/v1beta2=v1beta1"
// +kubebuilder:printcolumn:name="Runtime",type=string,JSONPath=`.spec.template.spec.runtime`
// +kubebuilder:printcolumn:name="CPU",type=string,JSONPath=`.status.capacity.cpu`
// +kubebuilder:printcolumn:name="Memory",type=string,JSONPath=`.status.capacity.memory`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type KubemarkMachineTemplate struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// spec holds the template, and any overrides for the capacity of its Nodes.
	// +required
	Spec KubemarkMachineTemplateSpec `json:"spec"`

	// status tells the cluster autoscaler what a Node from this template looks like.
	// +optional
	Status MachineTemplateStatus `json:"status,omitempty,omitzero"`
}

var _ MachineTemplate = &KubemarkMachineTemplate{}

// NewMachine implements MachineTemplate.
func (t *KubemarkMachineTemplate) NewMachine() Machine {
	return &KubemarkMachine{Spec: KubemarkMachineSpec{KubemarkMachineSettings: t.Spec.Template.Spec}}
}

// Stated implements MachineTemplate.
func (t *KubemarkMachineTemplate) Stated() NodeShape { return t.Spec.NodeShape }

// SharedStatus implements MachineTemplate.
func (t *KubemarkMachineTemplate) SharedStatus() *MachineTemplateStatus { return &t.Status }

// KubemarkMachineTemplateList is a list of KubemarkMachineTemplates.
// +kubebuilder:object:root=true
type KubemarkMachineTemplateList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []KubemarkMachineTemplate `json:"items"`
}
