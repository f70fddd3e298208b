package v1beta1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// NodeyardReservationSpec says who holds what.
// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="a reservation is immutable"
type NodeyardReservationSpec struct {
	// id is what is held, an address or an instance.
	// +required
	// +kubebuilder:validation:MaxLength=512
	ID string `json:"id"`

	// holderKind is the kind of the object whose claim names it.
	// +required
	// +kubebuilder:validation:MaxLength=63
	HolderKind string `json:"holderKind"`

	// holder is that object's namespace and name.
	// +required
	// +kubebuilder:validation:MaxLength=317
	Holder string `json:"holder"`

	// mark is that of the claim.
	// +required
	// +kubebuilder:validation:MaxLength=64
	Mark string `json:"mark"`

	// server and instance are those of the claim. They lead to the instance if the claim is lost.
	// +optional
	// +kubebuilder:validation:MaxLength=2048
	Server string `json:"server,omitempty"`

	// instance is the claim's ID.
	// +optional
	// +kubebuilder:validation:MaxLength=512
	Instance string `json:"instance,omitempty"`

	// abandoned is set if this is the record of an abandoned machine's instance.
	// +optional
	Abandoned *AbandonedInstance `json:"abandoned,omitempty"`
}

// KeepOffAnnotation is on the record of an abandoned instance once that has been found off, or on a
// host that is down. From then on it is powered off whenever it runs.
const KeepOffAnnotation = "nodeyard.io/keep-off"

// AbandonedInstance is what is needed to keep an instance out of its cluster once its machine is gone.
type AbandonedInstance struct {
	// clusterName is that of the machine's Cluster.
	// +optional
	// +kubebuilder:validation:MaxLength=253
	ClusterName string `json:"clusterName,omitempty"`

	// providerID is the machine's, if it had one.
	// +optional
	// +kubebuilder:validation:MaxLength=512
	ProviderID string `json:"providerID,omitempty"`

	// host is that of the claim.
	// +optional
	// +kubebuilder:validation:MaxLength=253
	Host string `json:"host,omitempty"`

	// user is that of the claim.
	// +optional
	// +kubebuilder:validation:MaxLength=256
	User string `json:"user,omitempty"`

	// secretName is that of the claim. It is empty for the manager's default credentials.
	// +optional
	// +kubebuilder:validation:MaxLength=253
	SecretName string `json:"secretName,omitempty"`

	// secretKey is that of the claim.
	// +optional
	// +kubebuilder:validation:MaxLength=253
	SecretKey string `json:"secretKey,omitempty"`
}

// NodeyardReservation is the lock on something that no back end locks. It is named for what it
// holds, so only one can exist. It outlives a holder that was abandoned or moved away; delete it
// once nothing uses what it holds. It is also the record of an abandoned virtual machine.
// +kubebuilder:object:root=true
// +kubebuilder:resource:path=nodeyardreservations,scope=Cluster
// +kubebuilder:printcolumn:name="ID",type=string,JSONPath=`.spec.id`
// +kubebuilder:printcolumn:name="Kind",type=string,JSONPath=`.spec.holderKind`
// +kubebuilder:printcolumn:name="Holder",type=string,JSONPath=`.spec.holder`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type NodeyardReservation struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// +required
	Spec NodeyardReservationSpec `json:"spec"`
}

// NodeyardReservationList is a list of NodeyardReservations.
// +kubebuilder:object:root=true
type NodeyardReservationList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []NodeyardReservation `json:"items"`
}
