package api

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
)

// ExampleClusterSpec has the credentials of a cluster's machines, and an endpoint that the user provides.
type ExampleClusterSpec struct {
	CredentialsRef         *infrav1.CredentialsReference `json:"credentialsRef,omitempty"`
	ControlPlaneEndpoint   infrav1.APIEndpoint           `json:"controlPlaneEndpoint"`
	infrav1.ClusterBinding `json:",inline"`
}

// ExampleCluster is a cluster's infrastructure.
// +kubebuilder:object:root=true
type ExampleCluster struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec   ExampleClusterSpec    `json:"spec"`
	Status infrav1.ClusterStatus `json:"status,omitzero"`
}

// ExampleClusterList is a list of ExampleClusters.
// +kubebuilder:object:root=true
type ExampleClusterList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []ExampleCluster `json:"items"`
}

// Binding implements infrav1.Cluster.
func (c *ExampleCluster) Binding() *infrav1.ClusterBinding { return &c.Spec.ClusterBinding }

// Endpoint implements infrav1.Cluster.
func (c *ExampleCluster) Endpoint() *infrav1.APIEndpoint { return &c.Spec.ControlPlaneEndpoint }

// SharedStatus implements infrav1.Cluster.
func (c *ExampleCluster) SharedStatus() *infrav1.ClusterStatus { return &c.Status }

// GetConditions implements infrav1.Object.
func (c *ExampleCluster) GetConditions() []metav1.Condition { return c.Status.Conditions }

// SetConditions implements infrav1.Object.
func (c *ExampleCluster) SetConditions(all []metav1.Condition) { c.Status.Conditions = all }

// GetCredentialsRef implements infrav1.Object.
func (c *ExampleCluster) GetCredentialsRef() *infrav1.CredentialsReference {
	return c.Spec.CredentialsRef
}

// GetClaim implements infrav1.Object.
func (c *ExampleCluster) GetClaim() *infrav1.Claim {
	if c.Spec.Claim == nil {
		return nil
	}
	return &c.Spec.Claim.Claim
}

// LifecycleFinalizer implements infrav1.Object.
func (*ExampleCluster) LifecycleFinalizer() string {
	return "examplecluster.infrastructure.cluster.x-k8s.io"
}

// KnownReason implements infrav1.Object.
func (*ExampleCluster) KnownReason(shared string) string { return shared }

// Mirror implements infrav1.Object.
func (*ExampleCluster) Mirror() {}
