package v1beta1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
)

// ProxmoxMachineTemplateResource is what each machine made from a template starts as.
type ProxmoxMachineTemplateResource struct {
	// metadata holds labels and annotations for each ProxmoxMachine.
	// +optional
	ObjectMeta clusterv1.ObjectMeta `json:"metadata,omitempty,omitzero"`

	// spec has the same fields as the spec of a ProxmoxMachine, except `providerID` and `claim`.
	// +required
	Spec ProxmoxMachineSettings `json:"spec"`
}

// ProxmoxMachineTemplateSpec holds the template.
type ProxmoxMachineTemplateSpec struct {
	// template describes the machines to create. Its `spec` is immutable. To change the machines, create a new
	// template and point the control plane or MachineDeployment to it.
	// +required
	Template ProxmoxMachineTemplateResource `json:"template"`

	NodeShape `json:",inline"`
}

// ProxmoxMachineTemplate describes the ProxmoxMachines of a control plane or a MachineDeployment.
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:path=proxmoxmachinetemplates,scope=Namespaced,categories=cluster-api;nodeyard;proxmox
// +kubebuilder:metadata:labels="cluster.x-k8s.io/v1beta2=v1beta1"
// +kubebuilder:printcolumn:name="CPU",type=string,JSONPath=`.status.capacity.cpu`
// +kubebuilder:printcolumn:name="Memory",type=string,JSONPath=`.status.capacity.memory`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type ProxmoxMachineTemplate struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// spec holds the template, and any overrides for the capacity of its Nodes.
	// +required
	Spec ProxmoxMachineTemplateSpec `json:"spec"`

	// status tells the cluster autoscaler what a Node from this template looks like.
	// +optional
	Status MachineTemplateStatus `json:"status,omitempty,omitzero"`
}

var _ MachineTemplate = &ProxmoxMachineTemplate{}

// NewMachine implements MachineTemplate.
func (t *ProxmoxMachineTemplate) NewMachine() Machine {
	return &ProxmoxMachine{Spec: ProxmoxMachineSpec{ProxmoxMachineSettings: t.Spec.Template.Spec}}
}

// Stated implements MachineTemplate.
func (t *ProxmoxMachineTemplate) Stated() NodeShape { return t.Spec.NodeShape }

// SharedStatus implements MachineTemplate.
func (t *ProxmoxMachineTemplate) SharedStatus() *MachineTemplateStatus { return &t.Status }

// ProxmoxMachineTemplateList is a list of ProxmoxMachineTemplates.
// +kubebuilder:object:root=true
type ProxmoxMachineTemplateList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []ProxmoxMachineTemplate `json:"items"`
}
