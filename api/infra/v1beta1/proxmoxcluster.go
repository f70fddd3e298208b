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

// ProxmoxSchedulerHints controls how Nodeyard chooses the Proxmox host for a new VM.
type ProxmoxSchedulerHints struct {
	// placement chooses among the hosts that have room for the VM. `Spread`, the default, chooses the host with the
	// fewest machines of the same control plane or MachineDeployment, and breaks a tie by how full the hosts' memory,
	// cores and storage are. `MostFreeMemory` chooses the host with the most unallocated memory. `Random` chooses any
	// host.
	// +optional
	Placement ProxmoxPlacement `json:"placement,omitempty"`

	// memoryAdjustment is the percentage of a host's memory that may be allocated to VMs and containers, including
	// stopped ones. The default is 100. A higher value overcommits memory, and 0 turns the check off.
	// +optional
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=100000
	MemoryAdjustment *int64 `json:"memoryAdjustment,omitempty"`
}

// ProxmoxNetworkDefaults say how machines get static addresses.
type ProxmoxNetworkDefaults struct {
	// ipv4Config gives each machine a static IPv4 address from a range.
	// +optional
	// +kubebuilder:validation:XValidation:rule="self.prefix <= 32",message="an IPv4 prefix is at most 32"
	IPv4Config *AddressRange `json:"ipv4Config,omitempty"`

	// ipv6Config gives each machine a static IPv6 address from a range.
	// +optional
	IPv6Config *AddressRange `json:"ipv6Config,omitempty"`

	// dnsServers are the IP addresses of the DNS servers for every NIC that does not list its own.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=8
	// +kubebuilder:validation:items:MaxLength=45
	// +kubebuilder:validation:items:XValidation:rule="isIP(self)",message="a DNS server must be an IP address"
	DNSServers []string `json:"dnsServers,omitempty"`
}

// ProxmoxZone is a named group of hosts, a network of its own, or both.
type ProxmoxZone struct {
	// zone is the name of the zone. A machine uses the zone that its `network.zone` names, or by default the zone of
	// its host.
	// +required
	// +kubebuilder:validation:Pattern=`^[a-zA-Z0-9]([a-zA-Z0-9_.-]*[a-zA-Z0-9])?$`
	// +kubebuilder:validation:MaxLength=63
	Zone string `json:"zone"`

	// nodes are the Proxmox hosts in the zone. The zones that list hosts become the cluster's failure domains. If no
	// zone lists hosts, each allowed host is a failure domain.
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
	// controlPlaneEndpoint is the address of the workload cluster's API server. Nodeyard does not serve this address,
	// so run something like kube-vip on it. If you leave `host` empty, Nodeyard assigns an address from `ipv4Config`,
	// or from `ipv6Config` if there is no `ipv4Config`.
	// +optional
	ControlPlaneEndpoint APIEndpoint `json:"controlPlaneEndpoint,omitempty,omitzero"`

	// externalManagedControlPlane tells Nodeyard that the control-plane provider supplies the endpoint. The default is
	// false.
	// +optional
	ExternalManagedControlPlane bool `json:"externalManagedControlPlane,omitempty"`

	// allowedNodes are the Proxmox hosts that may run the cluster's VMs. By default every host may.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=100
	// +kubebuilder:validation:items:MinLength=1
	// +kubebuilder:validation:items:MaxLength=63
	AllowedNodes []string `json:"allowedNodes,omitempty"`

	// schedulerHints controls how Nodeyard chooses a host for each VM.
	// +optional
	SchedulerHints ProxmoxSchedulerHints `json:"schedulerHints,omitempty,omitzero"`

	ProxmoxNetworkDefaults `json:",inline"`

	// zoneConfig defines zones. A zone is a named group of hosts, a separate network, or both. A zone that sets
	// `ipv4Config` or `ipv6Config` uses neither of the cluster's two ranges.
	// +optional
	// +listType=map
	// +listMapKey=zone
	// +kubebuilder:validation:MaxItems=32
	Zones []ProxmoxZone `json:"zoneConfig,omitempty"`

	// region is the value of the region labels on the cluster's Nodes, and of `region` in the VMs' meta-data. For
	// Proxmox's CSI driver, it must equal the `region` in that driver's configuration. The default is the name of the
	// Proxmox cluster, or of the host if it is in no cluster.
	// +optional
	// +kubebuilder:validation:Pattern=`^([a-zA-Z0-9]([a-zA-Z0-9_.-]*[a-zA-Z0-9])?)?$`
	// +kubebuilder:validation:MaxLength=63
	Region string `json:"region,omitempty"`

	// credentialsRef names a Secret with the keys `url`, `token` and `secret`. The cluster and its ProxmoxMachines use
	// this Secret. By default they use the manager's default credentials.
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

// ProxmoxCluster holds the hosts, IP addresses and control-plane endpoint of a workload cluster on Proxmox VE.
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

	// spec describes the cluster's infrastructure.
	// +required
	Spec ProxmoxClusterSpec `json:"spec"`

	// status is the state of the cluster's infrastructure, as Nodeyard last saw it.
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
	// metadata holds labels and annotations for each ProxmoxCluster.
	// +optional
	ObjectMeta clusterv1.ObjectMeta `json:"metadata,omitempty,omitzero"`

	// spec has the same fields as the spec of a ProxmoxCluster, except `claim`.
	// +required
	Spec ProxmoxClusterSettings `json:"spec"`
}

// ProxmoxClusterTemplateSpec holds the template.
type ProxmoxClusterTemplateSpec struct {
	// template describes the clusters to create. Its `spec` is immutable. To change the clusters, create a new
	// template and point the ClusterClass to it.
	// +required
	Template ProxmoxClusterTemplateResource `json:"template"`
}

// ProxmoxClusterTemplate describes the ProxmoxClusters that a ClusterClass creates.
// +kubebuilder:object:root=true
// +kubebuilder:resource:path=proxmoxclustertemplates,scope=Namespaced,categories=cluster-api;nodeyard;proxmox
// +kubebuilder:metadata:labels="cluster.x-k8s.io/v1beta2=v1beta1"
type ProxmoxClusterTemplate struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// spec holds the template.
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
