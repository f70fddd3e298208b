package api

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
)

// ExampleMachineTemplateResource is what each machine made from a template starts as.
type ExampleMachineTemplateResource struct {
	Spec ExampleMachineSettings `json:"spec"`
}

// ExampleMachineTemplateSpec holds the template, and what the user tells an autoscaler of its Nodes.
type ExampleMachineTemplateSpec struct {
	Template          ExampleMachineTemplateResource `json:"template"`
	infrav1.NodeShape `json:",inline"`
}

// ExampleMachineTemplate is a template for ExampleMachines.
// +kubebuilder:object:root=true
type ExampleMachineTemplate struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec   ExampleMachineTemplateSpec    `json:"spec"`
	Status infrav1.MachineTemplateStatus `json:"status,omitzero"`
}

// ExampleMachineTemplateList is a list of ExampleMachineTemplates.
// +kubebuilder:object:root=true
type ExampleMachineTemplateList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []ExampleMachineTemplate `json:"items"`
}

// NewMachine implements infrav1.MachineTemplate.
func (t *ExampleMachineTemplate) NewMachine() infrav1.Machine {
	return &ExampleMachine{Spec: ExampleMachineSpec{ExampleMachineSettings: t.Spec.Template.Spec}}
}

// Stated implements infrav1.MachineTemplate.
func (t *ExampleMachineTemplate) Stated() infrav1.NodeShape { return t.Spec.NodeShape }

// SharedStatus implements infrav1.MachineTemplate.
func (t *ExampleMachineTemplate) SharedStatus() *infrav1.MachineTemplateStatus { return &t.Status }
