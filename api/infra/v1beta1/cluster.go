package v1beta1

import (
	"bytes"
	"encoding/json"
	"maps"
	"net"
	"slices"
	"strconv"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
)

// CloudControllerAnnotation says, on a Cluster, who removes the `uninitialized` taint from Nodes: "external" for a
// cloud controller manager, or "none" for Nodeyard. Without it, Nodeyard looks for a cloud controller manager in the
// workload cluster.
const CloudControllerAnnotation = "nodeyard.io/cloud-controller"

// Cluster is what the shared lifecycle needs from a cluster kind.
// +kubebuilder:object:generate=false
type Cluster interface {
	Object
	// Binding returns the part of the spec that only the controller writes.
	Binding() *ClusterBinding
	// Endpoint returns the spec's control-plane endpoint, which the controller completes.
	Endpoint() *APIEndpoint
	// SharedStatus returns the part of the status that all cluster kinds have.
	SharedStatus() *ClusterStatus
}

// ClusterBinding ties a cluster to its endpoint on the back end. Templates lack it.
type ClusterBinding struct {
	// claim is Nodeyard's record of the control-plane endpoint that this cluster holds. Do not edit or remove it.
	// +optional
	Claim *ClusterClaim `json:"claim,omitempty"`
}

// APIEndpoint is where a Kubernetes API server is reached.
type APIEndpoint struct {
	// host is a DNS name or an IP address.
	// +optional
	// +kubebuilder:validation:MaxLength=512
	Host string `json:"host,omitempty"`

	// port is the TCP port. The default is the Cluster's `clusterNetwork.apiServerPort`, or 6443 if that is not set.
	// +optional
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=65535
	Port int32 `json:"port,omitempty"`
}

// IsZero reports whether neither host nor port is set.
func (e APIEndpoint) IsZero() bool { return e.Host == "" && e.Port == 0 }

// String returns host:port.
func (e APIEndpoint) String() string { return net.JoinHostPort(e.Host, strconv.Itoa(int(e.Port))) }

// ClusterStatus holds the status fields that every cluster kind has. Nodeyard rebuilds them if they are lost.
type ClusterStatus struct {
	// conditions are `Ready`, `BackendAvailable`, `EndpointReady`, `EndpointHighlyAvailable`, `APIServerAvailable` and
	// `Paused`. Some kinds repeat a condition under a second name.
	// +optional
	// +listType=map
	// +listMapKey=type
	// +kubebuilder:validation:MaxItems=32
	Conditions []metav1.Condition `json:"conditions,omitempty"`

	// initialization tells Cluster API whether the cluster's infrastructure has been provisioned.
	// +optional
	Initialization Initialization `json:"initialization,omitempty,omitzero"`

	// failureDomains are the failure domains over which Cluster API may spread machines.
	// +optional
	FailureDomains FailureDomains `json:"failureDomains,omitempty"`

	// attached lists the machines that the control-plane endpoint points to now.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=100
	Attached []EndpointMember `json:"attached,omitempty"`
}

// FailureDomains is a list that also decodes from the map that older providers stored.
// +listType=map
// +listMapKey=name
// +kubebuilder:validation:MaxItems=100
type FailureDomains []clusterv1.FailureDomain

// UnmarshalJSON reads a list, or a map keyed by name.
func (d *FailureDomains) UnmarshalJSON(data []byte) error {
	if !bytes.HasPrefix(bytes.TrimSpace(data), []byte("{")) {
		return json.Unmarshal(data, (*[]clusterv1.FailureDomain)(d))
	}
	var byName map[string]clusterv1.FailureDomain
	if err := json.Unmarshal(data, &byName); err != nil {
		return err
	}
	*d = FailureDomains{}
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		domain := byName[name]
		domain.Name = name
		*d = append(*d, domain)
	}
	return nil
}
