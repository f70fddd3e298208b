package v1beta1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// NodeyardReservationSpec says who holds what.
// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="a reservation is immutable"
type NodeyardReservationSpec struct {
	// id is the IP address or the instance that is reserved.
	// +required
	// +kubebuilder:validation:MaxLength=512
	ID string `json:"id"`

	// holderKind is the kind of the object that holds the reservation.
	// +required
	// +kubebuilder:validation:MaxLength=63
	HolderKind string `json:"holderKind"`

	// holder is the namespace and name of the object that holds the reservation.
	// +required
	// +kubebuilder:validation:MaxLength=317
	Holder string `json:"holder"`

	// mark is the mark of the holder's claim.
	// +required
	// +kubebuilder:validation:MaxLength=64
	Mark string `json:"mark"`

	// server is the back-end server in the holder's claim. If the claim is lost, Nodeyard uses `server` and `instance`
	// to find the instance.
	// +optional
	// +kubebuilder:validation:MaxLength=2048
	Server string `json:"server,omitempty"`

	// instance is the ID in the holder's claim.
	// +optional
	// +kubebuilder:validation:MaxLength=512
	Instance string `json:"instance,omitempty"`

	// abandoned is set if this reservation records the instance of an abandoned machine. Nodeyard uses the record to
	// keep that instance from rejoining its cluster.
	// +optional
	Abandoned *AbandonedInstance `json:"abandoned,omitempty"`
}

// KeepOffAnnotation is on the record of an abandoned instance once that has been found off, or on a
// host that is down. From then on it is powered off whenever it runs.
const KeepOffAnnotation = "nodeyard.io/keep-off"

// AbandonedInstance is what is needed to keep an instance out of its cluster once its machine is gone.
type AbandonedInstance struct {
	// clusterName is the name of the Cluster that the machine belonged to.
	// +optional
	// +kubebuilder:validation:MaxLength=253
	ClusterName string `json:"clusterName,omitempty"`

	// providerID is the machine's provider ID, if it had one.
	// +optional
	// +kubebuilder:validation:MaxLength=512
	ProviderID string `json:"providerID,omitempty"`

	// host is the hypervisor in the machine's claim.
	// +optional
	// +kubebuilder:validation:MaxLength=253
	Host string `json:"host,omitempty"`

	// user is the back-end user in the machine's claim.
	// +optional
	// +kubebuilder:validation:MaxLength=256
	User string `json:"user,omitempty"`

	// secretName is the Secret in the machine's claim. It is empty if the machine used the manager's default
	// credentials.
	// +optional
	// +kubebuilder:validation:MaxLength=253
	SecretName string `json:"secretName,omitempty"`

	// secretKey is the entry of that Secret that holds the API key.
	// +optional
	// +kubebuilder:validation:MaxLength=253
	SecretKey string `json:"secretKey,omitempty"`
}

// NodeyardReservation locks an IP address or an instance that the back end cannot lock, or records an abandoned
// virtual machine. Nodeyard creates reservations, and names each one after what it reserves, so there cannot be
// two for the same thing. A reservation stays if its holder is abandoned or moved to another management cluster.
// Delete it once the address or instance is no longer in use.
// +kubebuilder:object:root=true
// +kubebuilder:resource:path=nodeyardreservations,scope=Cluster
// +kubebuilder:printcolumn:name="ID",type=string,JSONPath=`.spec.id`
// +kubebuilder:printcolumn:name="Kind",type=string,JSONPath=`.spec.holderKind`
// +kubebuilder:printcolumn:name="Holder",type=string,JSONPath=`.spec.holder`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type NodeyardReservation struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// spec says what is reserved, and for which object. It is immutable.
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
