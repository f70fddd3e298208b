package v1beta1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// HivelocityRemediation is a RebootRemediation under the name that Hivelocity's own provider uses. It works on any
// back end.
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:path=hivelocityremediations,shortName=hvr;hvremediation,scope=Namespaced,categories=cluster-api;nodeyard
// +kubebuilder:metadata:labels="cluster.x-k8s.io/v1beta2=v1beta1"
// +kubebuilder:printcolumn:name="Cluster",type=string,JSONPath=`.metadata.labels['cluster\.x-k8s\.io/cluster-name']`
// +kubebuilder:printcolumn:name="Phase",type=string,JSONPath=`.status.phase`
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=`.status.conditions[?(@.type=="Remediating")].reason`
// +kubebuilder:printcolumn:name="Reboots",type=integer,JSONPath=`.status.retryCount`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name="Message",type=string,JSONPath=`.status.conditions[?(@.type=="Remediating")].message`,priority=1
type HivelocityRemediation struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// spec says how to remediate the machine.
	// +optional
	Spec RemediationSpec `json:"spec,omitempty,omitzero"`

	// status shows the progress of the remediation.
	// +optional
	Status RemediationStatus `json:"status,omitempty,omitzero"`
}

var _ Remediation = &HivelocityRemediation{}

// GetConditions implements Remediation.
func (r *HivelocityRemediation) GetConditions() []metav1.Condition { return r.Status.Conditions }

// SetConditions implements Remediation.
func (r *HivelocityRemediation) SetConditions(c []metav1.Condition) { r.Status.Conditions = c }

// Strategy implements Remediation.
func (r *HivelocityRemediation) Strategy() RemediationStrategy { return r.Spec.Strategy }

// SharedStatus implements Remediation.
func (r *HivelocityRemediation) SharedStatus() *RemediationStatus { return &r.Status }

// HivelocityRemediationList is a list of HivelocityRemediations.
// +kubebuilder:object:root=true
type HivelocityRemediationList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []HivelocityRemediation `json:"items"`
}

// HivelocityRemediationTemplate is a RebootRemediationTemplate under the name that Hivelocity's own provider uses.
// It works on any back end.
// +kubebuilder:object:root=true
// +kubebuilder:resource:path=hivelocityremediationtemplates,shortName=hvrt;hvremediationtemplate;hvremediationtemplates;hivelocityrt,scope=Namespaced,categories=cluster-api;nodeyard
// +kubebuilder:metadata:labels="cluster.x-k8s.io/v1beta2=v1beta1"
// +kubebuilder:metadata:labels="clusterctl.cluster.x-k8s.io/move="
// +kubebuilder:printcolumn:name="Retry limit",type=integer,JSONPath=`.spec.template.spec.strategy.retryLimit`
// +kubebuilder:printcolumn:name="Timeout",type=string,JSONPath=`.spec.template.spec.strategy.timeout`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type HivelocityRemediationTemplate struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// spec holds the template.
	// +required
	Spec RemediationTemplateSpec `json:"spec"`
}

// HivelocityRemediationTemplateList is a list of HivelocityRemediationTemplates.
// +kubebuilder:object:root=true
type HivelocityRemediationTemplateList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []HivelocityRemediationTemplate `json:"items"`
}
