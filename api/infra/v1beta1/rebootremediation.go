package v1beta1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// RebootRemediation reboots an unhealthy machine, on any back end, before Cluster API replaces it. A
// MachineHealthCheck creates it from a RebootRemediationTemplate, and gives it the name of the Machine.
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:path=rebootremediations,scope=Namespaced,categories=cluster-api;nodeyard
// +kubebuilder:metadata:labels="cluster.x-k8s.io/v1beta2=v1beta1"
// +kubebuilder:printcolumn:name="Cluster",type=string,JSONPath=`.metadata.labels['cluster\.x-k8s\.io/cluster-name']`
// +kubebuilder:printcolumn:name="Phase",type=string,JSONPath=`.status.phase`
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=`.status.conditions[?(@.type=="Remediating")].reason`
// +kubebuilder:printcolumn:name="Reboots",type=integer,JSONPath=`.status.retryCount`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name="Message",type=string,JSONPath=`.status.conditions[?(@.type=="Remediating")].message`,priority=1
type RebootRemediation struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// spec says how to remediate the machine.
	// +optional
	Spec RemediationSpec `json:"spec,omitempty,omitzero"`

	// status shows the progress of the remediation.
	// +optional
	Status RemediationStatus `json:"status,omitempty,omitzero"`
}

var _ Remediation = &RebootRemediation{}

// GetConditions implements Remediation.
func (r *RebootRemediation) GetConditions() []metav1.Condition { return r.Status.Conditions }

// SetConditions implements Remediation.
func (r *RebootRemediation) SetConditions(c []metav1.Condition) { r.Status.Conditions = c }

// Strategy implements Remediation.
func (r *RebootRemediation) Strategy() RemediationStrategy { return r.Spec.Strategy }

// SharedStatus implements Remediation.
func (r *RebootRemediation) SharedStatus() *RemediationStatus { return &r.Status }

// RebootRemediationList is a list of RebootRemediations.
// +kubebuilder:object:root=true
type RebootRemediationList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []RebootRemediation `json:"items"`
}

// RebootRemediationTemplate tells a MachineHealthCheck to reboot unhealthy machines before they are replaced. Name
// it in the MachineHealthCheck's `remediation.templateRef`. `clusterctl move` moves it, although no Cluster owns
// it.
// +kubebuilder:object:root=true
// +kubebuilder:resource:path=rebootremediationtemplates,scope=Namespaced,categories=cluster-api;nodeyard
// +kubebuilder:metadata:labels="cluster.x-k8s.io/v1beta2=v1beta1"
// +kubebuilder:metadata:labels="clusterctl.cluster.x-k8s.io/move="
// +kubebuilder:printcolumn:name="Retry limit",type=integer,JSONPath=`.spec.template.spec.strategy.retryLimit`
// +kubebuilder:printcolumn:name="Timeout",type=string,JSONPath=`.spec.template.spec.strategy.timeout`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type RebootRemediationTemplate struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// spec holds the template.
	// +required
	Spec RemediationTemplateSpec `json:"spec"`
}

// RebootRemediationTemplateList is a list of RebootRemediationTemplates.
// +kubebuilder:object:root=true
type RebootRemediationTemplateList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []RebootRemediationTemplate `json:"items"`
}
