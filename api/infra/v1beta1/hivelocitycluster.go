package v1beta1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
)

// HivelocityClusterFinalizer keeps a HivelocityCluster until it has given its endpoint's device back.
const HivelocityClusterFinalizer = "hivelocitycluster.infrastructure.cluster.x-k8s.io"

// HivelocitySecretReference names the API key in a Secret of the cluster's namespace.
type HivelocitySecretReference struct {
	// name of the Secret.
	// +optional
	// +kubebuilder:default=hivelocity
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$`
	Name string `json:"name,omitempty"`

	// key under which the Secret holds the API key.
	// +optional
	// +kubebuilder:default=HIVELOCITY_API_KEY
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:Pattern=`^[-._a-zA-Z0-9]+$`
	Key string `json:"key,omitempty"`
}

// HivelocitySSHKey is a public key that is already in the account.
type HivelocitySSHKey struct {
	// name of the key.
	// +required
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=256
	Name string `json:"name"`
}

// HivelocityClusterSettings says how a cluster uses Hivelocity.
// +kubebuilder:validation:XValidation:rule="!has(self.hivelocitySecretRef) || !has(self.credentialsRef)",message="hivelocitySecretRef and credentialsRef both name the credentials: remove one"
type HivelocityClusterSettings struct {
	// controlPlaneEndpoint is where the API server is reached. Without a host, the cluster claims a
	// device and uses its address, which is not highly available.
	// +optional
	ControlPlaneEndpoint APIEndpoint `json:"controlPlaneEndpoint,omitempty,omitzero"`

	// controlPlaneRegion is the location of the control plane, such as LAX2, and a failure domain.
	// +required
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=63
	ControlPlaneRegion string `json:"controlPlaneRegion"`

	// failureDomains are further locations over which control-plane machines are spread.
	// +optional
	// +listType=set
	// +kubebuilder:validation:MaxItems=99
	// +kubebuilder:validation:items:MinLength=1
	// +kubebuilder:validation:items:MaxLength=63
	FailureDomains []string `json:"failureDomains,omitempty"`

	// hivelocitySecretRef names the API key, for the cluster and its HivelocityMachines. Without it
	// and credentialsRef, the manager's credentials are used.
	// +optional
	HivelocitySecretRef *HivelocitySecretReference `json:"hivelocitySecretRef,omitempty"`

	// credentialsRef is hivelocitySecretRef with the key HIVELOCITY_API_KEY.
	// +optional
	CredentialsRef *CredentialsReference `json:"credentialsRef,omitempty"`

	// sshKey is installed on the cluster's devices, unless a machine names its own.
	// +optional
	SSHKey *HivelocitySSHKey `json:"sshKey,omitempty"`
}

// HivelocityClusterSpec is what a HivelocityCluster asks for, and what it was given.
// +kubebuilder:validation:XValidation:rule="has(self.claim) || !has(oldSelf.claim) || !has(oldSelf.controlPlaneEndpoint) || !has(oldSelf.controlPlaneEndpoint.host) || size(oldSelf.controlPlaneEndpoint.host) == 0 || (has(self.controlPlaneEndpoint) && has(self.controlPlaneEndpoint.host) && size(self.controlPlaneEndpoint.host) > 0)",message="a cluster whose endpoint is a device keeps its claim: use kubectl apply or patch, not replace"
type HivelocityClusterSpec struct {
	HivelocityClusterSettings `json:",inline"`
	ClusterBinding            `json:",inline"`
}

// HivelocityClusterStatus is the shared status, and mirrors of it under the names that Hivelocity's users know.
type HivelocityClusterStatus struct {
	ClusterStatus `json:",inline"`

	// ready mirrors initialization.provisioned.
	// +optional
	// +kubebuilder:default=false
	Ready bool `json:"ready"`
}

// HivelocityCluster is a cluster's control-plane endpoint and locations at Hivelocity.
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:path=hivelocityclusters,shortName=capihvc,scope=Namespaced,categories=cluster-api;nodeyard
// +kubebuilder:metadata:labels="cluster.x-k8s.io/v1beta2=v1beta1"
// +kubebuilder:printcolumn:name="Cluster",type=string,JSONPath=`.metadata.labels['cluster\.x-k8s\.io/cluster-name']`
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name="Endpoint",type=string,JSONPath=`.spec.controlPlaneEndpoint.host`
// +kubebuilder:printcolumn:name="Answers",type=string,JSONPath=`.status.conditions[?(@.type=="APIServerAvailable")].status`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name="Message",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].message`,priority=1
type HivelocityCluster struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// +required
	Spec HivelocityClusterSpec `json:"spec"`
	// +optional
	Status HivelocityClusterStatus `json:"status,omitempty,omitzero"`
}

var _ Cluster = &HivelocityCluster{}

// GetConditions implements Object.
func (c *HivelocityCluster) GetConditions() []metav1.Condition { return c.Status.Conditions }

// SetConditions implements Object.
func (c *HivelocityCluster) SetConditions(conditions []metav1.Condition) {
	c.Status.Conditions = conditions
}

// GetCredentialsRef implements Object.
func (c *HivelocityCluster) GetCredentialsRef() *CredentialsReference {
	if ref := c.Spec.HivelocitySecretRef; ref != nil {
		return &CredentialsReference{Name: ref.Name, Key: ref.Key}
	}
	return c.Spec.CredentialsRef
}

// GetClaim implements Object.
func (c *HivelocityCluster) GetClaim() *Claim {
	if c.Spec.Claim == nil {
		return nil
	}
	return &c.Spec.Claim.Claim
}

// LifecycleFinalizer implements Object.
func (*HivelocityCluster) LifecycleFinalizer() string { return HivelocityClusterFinalizer }

// Binding implements Cluster.
func (c *HivelocityCluster) Binding() *ClusterBinding { return &c.Spec.ClusterBinding }

// Endpoint implements Cluster.
func (c *HivelocityCluster) Endpoint() *APIEndpoint { return &c.Spec.ControlPlaneEndpoint }

// SharedStatus implements Cluster.
func (c *HivelocityCluster) SharedStatus() *ClusterStatus { return &c.Status.ClusterStatus }

// HivelocityClusterList is a list of HivelocityClusters.
// +kubebuilder:object:root=true
type HivelocityClusterList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []HivelocityCluster `json:"items"`
}

// HivelocityClusterTemplateResource is what each cluster made from a template starts as.
type HivelocityClusterTemplateResource struct {
	// +optional
	ObjectMeta clusterv1.ObjectMeta `json:"metadata,omitempty,omitzero"`
	// +required
	Spec HivelocityClusterSettings `json:"spec"`
}

// HivelocityClusterTemplateSpec holds the template.
type HivelocityClusterTemplateSpec struct {
	// template.spec is immutable. To change clusters, make a new template and refer to it.
	// +required
	Template HivelocityClusterTemplateResource `json:"template"`
}

// HivelocityClusterTemplate is a template for HivelocityClusters, for use in a ClusterClass.
// +kubebuilder:object:root=true
// +kubebuilder:resource:path=hivelocityclustertemplates,shortName=capihvct,scope=Namespaced,categories=cluster-api;nodeyard
// +kubebuilder:metadata:labels="cluster.x-k8s.io/v1beta2=v1beta1"
type HivelocityClusterTemplate struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// +required
	Spec HivelocityClusterTemplateSpec `json:"spec"`
}

// HivelocityClusterTemplateList is a list of HivelocityClusterTemplates.
// +kubebuilder:object:root=true
type HivelocityClusterTemplateList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []HivelocityClusterTemplate `json:"items"`
}
