package v1beta1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
)

// HivelocityClusterFinalizer keeps a HivelocityCluster until it has given its endpoint's device back.
const HivelocityClusterFinalizer = "hivelocitycluster.infrastructure.cluster.x-k8s.io"

// HivelocitySecretReference names the API key in a Secret of the cluster's namespace.
type HivelocitySecretReference struct {
	// name is the name of the Secret. The default is `hivelocity`.
	// +optional
	// +kubebuilder:default=hivelocity
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$`
	Name string `json:"name,omitempty"`

	// key is the entry of the Secret that holds the API key. The default is `HIVELOCITY_API_KEY`.
	// +optional
	// +kubebuilder:default=HIVELOCITY_API_KEY
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:Pattern=`^[-._a-zA-Z0-9]+$`
	Key string `json:"key,omitempty"`
}

// HivelocitySSHKey is a public key that is already in the account.
type HivelocitySSHKey struct {
	// name is the name of a public SSH key that you have already stored at Hivelocity.
	// +required
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=256
	Name string `json:"name"`
}

// HivelocityClusterSettings says how a cluster uses Hivelocity.
// +kubebuilder:validation:XValidation:rule="!has(self.hivelocitySecretRef) || !has(self.credentialsRef)",message="hivelocitySecretRef and credentialsRef both name the credentials: remove one"
type HivelocityClusterSettings struct {
	// controlPlaneEndpoint is the address of the workload cluster's API server. Set `host` to a load balancer or a DNS
	// name that you manage. If you leave `host` empty, the cluster claims one device and uses its address. Such an
	// endpoint is not highly available, and its control plane cannot be upgraded.
	// +optional
	ControlPlaneEndpoint APIEndpoint `json:"controlPlaneEndpoint,omitempty,omitzero"`

	// controlPlaneRegion is the Hivelocity location of the control plane, such as `LAX2`. It is also a failure domain.
	// +required
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=63
	ControlPlaneRegion string `json:"controlPlaneRegion"`

	// failureDomains are more locations, in addition to `controlPlaneRegion`, over which Cluster API spreads the
	// control-plane machines.
	// +optional
	// +listType=set
	// +kubebuilder:validation:MaxItems=99
	// +kubebuilder:validation:items:MinLength=1
	// +kubebuilder:validation:items:MaxLength=63
	FailureDomains []string `json:"failureDomains,omitempty"`

	// hivelocitySecretRef names the Secret that holds the API key for the cluster and its HivelocityMachines. Set this
	// field or `credentialsRef`, but not both. By default the cluster uses the manager's default credentials.
	// +optional
	HivelocitySecretRef *HivelocitySecretReference `json:"hivelocitySecretRef,omitempty"`

	// credentialsRef names a Secret with the key `HIVELOCITY_API_KEY`. It is an alternative to `hivelocitySecretRef`.
	// +optional
	CredentialsRef *CredentialsReference `json:"credentialsRef,omitempty"`

	// sshKey is the SSH key to install on the cluster's devices. A machine can override it.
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

	// ready repeats `initialization.provisioned`.
	// +optional
	// +kubebuilder:default=false
	Ready bool `json:"ready"`
}

// HivelocityCluster holds the control-plane endpoint and the locations of a workload cluster at Hivelocity.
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

	// spec describes the cluster's infrastructure.
	// +required
	Spec HivelocityClusterSpec `json:"spec"`

	// status is the state of the cluster's infrastructure, as Nodeyard last saw it.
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
	// metadata holds labels and annotations for each HivelocityCluster.
	// +optional
	ObjectMeta clusterv1.ObjectMeta `json:"metadata,omitempty,omitzero"`

	// spec has the same fields as the spec of a HivelocityCluster, except `claim`.
	// +required
	Spec HivelocityClusterSettings `json:"spec"`
}

// HivelocityClusterTemplateSpec holds the template.
type HivelocityClusterTemplateSpec struct {
	// template describes the clusters to create. Its `spec` is immutable. To change the clusters, create a new
	// template and point the ClusterClass to it.
	// +required
	Template HivelocityClusterTemplateResource `json:"template"`
}

// HivelocityClusterTemplate describes the HivelocityClusters that a ClusterClass creates.
// +kubebuilder:object:root=true
// +kubebuilder:resource:path=hivelocityclustertemplates,shortName=capihvct,scope=Namespaced,categories=cluster-api;nodeyard
// +kubebuilder:metadata:labels="cluster.x-k8s.io/v1beta2=v1beta1"
type HivelocityClusterTemplate struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// spec holds the template.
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
