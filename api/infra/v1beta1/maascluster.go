package v1beta1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
)

// MaasClusterFinalizer keeps a MaasCluster until its DNS record is deleted.
const MaasClusterFinalizer = "maascluster.infrastructure.cluster.x-k8s.io"

// MaasClusterSettings says how a cluster uses MAAS.
type MaasClusterSettings struct {
	// dnsDomain is the MAAS domain that holds the control plane's DNS record. This field is immutable.
	// +required
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	DNSDomain string `json:"dnsDomain"`

	// controlPlaneEndpoint is the address of the workload cluster's API server. If you leave `host` empty, Nodeyard
	// creates and manages a DNS record in `dnsDomain`. If `host` is a name in `dnsDomain`, Nodeyard manages that
	// record, unless the record points somewhere else. Managing a record needs the API key of a MAAS admin. If `host`
	// is an IP address or a name in another domain, you provide the endpoint yourself.
	// +optional
	ControlPlaneEndpoint APIEndpoint `json:"controlPlaneEndpoint,omitempty,omitzero"`

	// failureDomains are the MAAS zones over which Cluster API spreads the control-plane machines. By default there
	// are none, because Nodeyard does not discover zones.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=100
	// +kubebuilder:validation:items:MinLength=1
	// +kubebuilder:validation:items:MaxLength=256
	FailureDomains []string `json:"failureDomains,omitempty"`

	// credentialsRef names a Secret with the keys `MAAS_ENDPOINT` and `MAAS_API_KEY`. The cluster and its MaasMachines
	// use this Secret. By default they use the manager's default credentials.
	// +optional
	CredentialsRef *CredentialsReference `json:"credentialsRef,omitempty"`

	// lxdConfig is not supported, and cannot be enabled.
	// +optional
	LXDConfig *MaasLXD `json:"lxdConfig,omitempty"`
}

// MaasClusterSpec is what a MaasCluster asks for, and what it was given.
// +kubebuilder:validation:XValidation:rule="self.dnsDomain == oldSelf.dnsDomain",message="dnsDomain is immutable: the cluster's certificates name it",fieldPath=".dnsDomain"
// +kubebuilder:validation:XValidation:rule="has(self.claim) || !has(oldSelf.claim) || !has(oldSelf.claim.members)",message="a cluster whose endpoint is in use keeps its claim: use kubectl apply or patch, not replace"
type MaasClusterSpec struct {
	MaasClusterSettings `json:",inline"`
	ClusterBinding      `json:",inline"`
}

// MaasNetwork describes what MAAS holds for a cluster's network.
type MaasNetwork struct {
	// dnsName is the name of the control plane's DNS record, if Nodeyard manages one.
	// +optional
	DNSName string `json:"dnsName,omitempty"`
}

// MaasClusterStatus is the shared status, and mirrors of it under the names that MAAS users know.
type MaasClusterStatus struct {
	ClusterStatus `json:",inline"`

	// ready repeats `initialization.provisioned`.
	// +optional
	// +kubebuilder:default=false
	Ready bool `json:"ready"`

	// network describes the cluster's network resources in MAAS.
	// +optional
	Network MaasNetwork `json:"network,omitempty,omitzero"`
}

// MaasCluster holds the control-plane endpoint and the zones of a workload cluster on MAAS.
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:path=maasclusters,scope=Namespaced,categories=cluster-api;nodeyard
// +kubebuilder:metadata:labels="cluster.x-k8s.io/v1beta2=v1beta1"
// +kubebuilder:printcolumn:name="Cluster",type=string,JSONPath=`.metadata.labels['cluster\.x-k8s\.io/cluster-name']`
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name="Endpoint",type=string,JSONPath=`.spec.controlPlaneEndpoint.host`
// +kubebuilder:printcolumn:name="Answers",type=string,JSONPath=`.status.conditions[?(@.type=="APIServerAvailable")].status`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name="Message",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].message`,priority=1
type MaasCluster struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// spec describes the cluster's infrastructure.
	// +required
	Spec MaasClusterSpec `json:"spec"`

	// status is the state of the cluster's infrastructure, as Nodeyard last saw it.
	// +optional
	Status MaasClusterStatus `json:"status,omitempty,omitzero"`
}

var _ Cluster = &MaasCluster{}

// GetConditions implements Object.
func (c *MaasCluster) GetConditions() []metav1.Condition { return c.Status.Conditions }

// SetConditions implements Object.
func (c *MaasCluster) SetConditions(conditions []metav1.Condition) { c.Status.Conditions = conditions }

// GetCredentialsRef implements Object.
func (c *MaasCluster) GetCredentialsRef() *CredentialsReference { return c.Spec.CredentialsRef }

// GetClaim implements Object.
func (c *MaasCluster) GetClaim() *Claim {
	if c.Spec.Claim == nil {
		return nil
	}
	return &c.Spec.Claim.Claim
}

// LifecycleFinalizer implements Object.
func (*MaasCluster) LifecycleFinalizer() string { return MaasClusterFinalizer }

// Binding implements Cluster.
func (c *MaasCluster) Binding() *ClusterBinding { return &c.Spec.ClusterBinding }

// Endpoint implements Cluster.
func (c *MaasCluster) Endpoint() *APIEndpoint { return &c.Spec.ControlPlaneEndpoint }

// SharedStatus implements Cluster.
func (c *MaasCluster) SharedStatus() *ClusterStatus { return &c.Status.ClusterStatus }

// MaasClusterList is a list of MaasClusters.
// +kubebuilder:object:root=true
type MaasClusterList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []MaasCluster `json:"items"`
}

// MaasClusterTemplateResource is what each cluster made from a template starts as.
type MaasClusterTemplateResource struct {
	// metadata holds labels and annotations for each MaasCluster.
	// +optional
	ObjectMeta clusterv1.ObjectMeta `json:"metadata,omitempty,omitzero"`

	// spec has the same fields as the spec of a MaasCluster, except `claim`.
	// +required
	Spec MaasClusterSettings `json:"spec"`
}

// MaasClusterTemplateSpec holds the template.
type MaasClusterTemplateSpec struct {
	// template describes the clusters to create. Its `spec` is immutable. To change the clusters, create a new
	// template and point the ClusterClass to it.
	// +required
	Template MaasClusterTemplateResource `json:"template"`
}

// MaasClusterTemplate describes the MaasClusters that a ClusterClass creates.
// +kubebuilder:object:root=true
// +kubebuilder:resource:path=maasclustertemplates,scope=Namespaced,categories=cluster-api;nodeyard
// +kubebuilder:metadata:labels="cluster.x-k8s.io/v1beta2=v1beta1"
type MaasClusterTemplate struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// spec holds the template.
	// +required
	Spec MaasClusterTemplateSpec `json:"spec"`
}

// MaasClusterTemplateList is a list of MaasClusterTemplates.
// +kubebuilder:object:root=true
type MaasClusterTemplateList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []MaasClusterTemplate `json:"items"`
}
