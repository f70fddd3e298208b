package v1beta1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
)

// ProxmoxClusterFinalizer keeps a ProxmoxCluster until its endpoint's address is given back.
const ProxmoxClusterFinalizer = "proxmoxcluster.infrastructure.cluster.x-k8s.io"

// ProxmoxPlacement is a way to choose among the hosts that can take a VM.
// +kubebuilder:validation:Enum=Spread;MostFreeMemory;Random
type ProxmoxPlacement string

// The ways to choose a host.
const (
	// ProxmoxPlacementSpread takes the host with the fewest machines of the same control plane or
	// MachineDeployment, and of those the one with the most free memory.
	ProxmoxPlacementSpread ProxmoxPlacement = "Spread"
	// ProxmoxPlacementMostFreeMemory takes the host with the most memory that is not handed out.
	ProxmoxPlacementMostFreeMemory ProxmoxPlacement = "MostFreeMemory"
	// ProxmoxPlacementRandom takes any.
	ProxmoxPlacementRandom ProxmoxPlacement = "Random"
)

// ProxmoxSchedulerHints steer the choice of a host.
type ProxmoxSchedulerHints struct {
	// placement chooses among the hosts that can take a VM. By default it is Spread.
	// +optional
	Placement ProxmoxPlacement `json:"placement,omitempty"`

	// memoryAdjustment is the percentage of a host's memory that may be handed to guests, 100 by
	// default. More than 100 overcommits, and 0 turns the check off.
	// +optional
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=100000
	MemoryAdjustment *int64 `json:"memoryAdjustment,omitempty"`
}

// ProxmoxNetworkDefaults say how machines get static addresses.
type ProxmoxNetworkDefaults struct {
	// ipv4Config gives each machine an IPv4 address.
	// +optional
	// +kubebuilder:validation:XValidation:rule="self.prefix <= 32",message="an IPv4 prefix is at most 32"
	IPv4Config *AddressRange `json:"ipv4Config,omitempty"`

	// ipv6Config gives each machine an IPv6 address.
	// +optional
	IPv6Config *AddressRange `json:"ipv6Config,omitempty"`

	// dnsServers are IP addresses.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=8
	// +kubebuilder:validation:items:MaxLength=45
	// +kubebuilder:validation:items:XValidation:rule="isIP(self)",message="a DNS server must be an IP address"
	DNSServers []string `json:"dnsServers,omitempty"`
}

// ProxmoxZone is a named group of hosts, a network of its own, or both.
type ProxmoxZone struct {
	// zone is the name. A machine uses the zone that its network.zone names, else that of its host.
	// +required
	// +kubebuilder:validation:Pattern=`^[a-zA-Z0-9]([a-zA-Z0-9_.-]*[a-zA-Z0-9])?$`
	// +kubebuilder:validation:MaxLength=63
	Zone string `json:"zone"`

	// nodes are the zone's hosts. If any zone has some, those zones are the failure domains.
	// +optional
	// +listType=set
	// +kubebuilder:validation:MaxItems=100
	// +kubebuilder:validation:items:MinLength=1
	// +kubebuilder:validation:items:MaxLength=63
	Nodes []string `json:"nodes,omitempty"`

	// A zone with an ipv4Config or ipv6Config replaces both of the cluster's.
	ProxmoxNetworkDefaults `json:",inline"`
}

// ProxmoxClusterSettings says how a cluster uses Proxmox VE.
type ProxmoxClusterSettings struct {
	// controlPlaneEndpoint is where the API server is reached; something like kube-vip must answer
	// there. Without a host, an address is taken from ipv4Config, else from ipv6Config.
	// +optional
	ControlPlaneEndpoint APIEndpoint `json:"controlPlaneEndpoint,omitempty,omitzero"`

	// externalManagedControlPlane says that the control-plane provider supplies the endpoint.
	// +optional
	ExternalManagedControlPlane bool `json:"externalManagedControlPlane,omitempty"`

	// allowedNodes are the hosts that may run the cluster's VMs. By default all may.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=100
	// +kubebuilder:validation:items:MinLength=1
	// +kubebuilder:validation:items:MaxLength=63
	AllowedNodes []string `json:"allowedNodes,omitempty"`

	// schedulerHints steer the choice of a host.
	// +optional
	SchedulerHints ProxmoxSchedulerHints `json:"schedulerHints,omitempty,omitzero"`

	ProxmoxNetworkDefaults `json:",inline"`

	// zoneConfig lists named groups of hosts, and networks other than the cluster's.
	// +optional
	// +listType=map
	// +listMapKey=zone
	// +kubebuilder:validation:MaxItems=32
	Zones []ProxmoxZone `json:"zoneConfig,omitempty"`

	// credentialsRef names a Secret with url, token and secret, for the cluster and its
	// ProxmoxMachines. By default the manager's credentials are used.
	// +optional
	CredentialsRef *CredentialsReference `json:"credentialsRef,omitempty"`
}

// ProxmoxClusterSpec is what a ProxmoxCluster asks for, and what it was given.
type ProxmoxClusterSpec struct {
	ProxmoxClusterSettings `json:",inline"`
	ClusterBinding         `json:",inline"`
}

// ProxmoxClusterStatus is the shared status.
type ProxmoxClusterStatus struct {
	ClusterStatus `json:",inline"`
}

// ProxmoxCluster is a cluster's hosts, addresses and control-plane endpoint on Proxmox VE.
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:path=proxmoxclusters,scope=Namespaced,categories=cluster-api;nodeyard;proxmox
// +kubebuilder:metadata:labels="cluster.x-k8s.io/v1beta2=v1beta1"
// +kubebuilder:printcolumn:name="Cluster",type=string,JSONPath=`.metadata.labels['cluster\.x-k8s\.io/cluster-name']`
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name="Endpoint",type=string,JSONPath=`.spec.controlPlaneEndpoint.host`
// +kubebuilder:printcolumn:name="Answers",type=string,JSONPath=`.status.conditions[?(@.type=="APIServerAvailable")].status`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name="Message",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].message`,priority=1
type ProxmoxCluster struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// +required
	Spec ProxmoxClusterSpec `json:"spec"`
	// +optional
	Status ProxmoxClusterStatus `json:"status,omitempty,omitzero"`
}

var _ Cluster = &ProxmoxCluster{}

// GetConditions implements Object.
func (c *ProxmoxCluster) GetConditions() []metav1.Condition { return c.Status.Conditions }

// SetConditions implements Object.
func (c *ProxmoxCluster) SetConditions(conditions []metav1.Condition) {
	c.Status.Conditions = conditions
}

// GetCredentialsRef implements Object.
func (c *ProxmoxCluster) GetCredentialsRef() *CredentialsReference { return c.Spec.CredentialsRef }

// GetClaim implements Object.
func (c *ProxmoxCluster) GetClaim() *Claim {
	if c.Spec.Claim == nil {
		return nil
	}
	return &c.Spec.Claim.Claim
}

// LifecycleFinalizer implements Object.
func (*ProxmoxCluster) LifecycleFinalizer() string { return ProxmoxClusterFinalizer }

// Binding implements Cluster.
func (c *ProxmoxCluster) Binding() *ClusterBinding { return &c.Spec.ClusterBinding }

// Endpoint implements Cluster.
func (c *ProxmoxCluster) Endpoint() *APIEndpoint { return &c.Spec.ControlPlaneEndpoint }

// SharedStatus implements Cluster.
func (c *ProxmoxCluster) SharedStatus() *ClusterStatus { return &c.Status.ClusterStatus }

// ProxmoxClusterList is a list of ProxmoxClusters.
// +kubebuilder:object:root=true
type ProxmoxClusterList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []ProxmoxCluster `json:"items"`
}

// ProxmoxClusterTemplateResource is what each cluster made from a template starts as.
type ProxmoxClusterTemplateResource struct {
	// +optional
	ObjectMeta clusterv1.ObjectMeta `json:"metadata,omitempty,omitzero"`
	// +required
	Spec ProxmoxClusterSettings `json:"spec"`
}

// ProxmoxClusterTemplateSpec holds the template.
type ProxmoxClusterTemplateSpec struct {
	// template.spec is immutable. To change clusters, make a new template and refer to it.
	// +required
	Template ProxmoxClusterTemplateResource `json:"template"`
}

// ProxmoxClusterTemplate is a template for ProxmoxClusters, for use in a ClusterClass.
// +kubebuilder:object:root=true
// +kubebuilder:resource:path=proxmoxclustertemplates,scope=Namespaced,categories=cluster-api;nodeyard;proxmox
// +kubebuilder:metadata:labels="cluster.x-k8s.io/v1beta2=v1beta1"
type ProxmoxClusterTemplate struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// +required
	Spec ProxmoxClusterTemplateSpec `json:"spec"`
}

// ProxmoxClusterTemplateList is a list of ProxmoxClusterTemplates.
// +kubebuilder:object:root=true
type ProxmoxClusterTemplateList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []ProxmoxClusterTemplate `json:"items"`
}
