package v1beta1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// AbandonAnnotation ends the deletion of a machine or cluster without a call to the back end.
// Whatever the object held stays there.
const AbandonAnnotation = "nodeyard.io/abandon"

// LostClaimAnnotation is on a machine for as long as an instance is known to bear its name without
// its claim. It holds that instance's ID and, after a space, its server.
const LostClaimAnnotation = "nodeyard.io/lost-claim"

// Annotations on the Secret with the manager's default credentials. Each lists namespaces, with
// commas between, or is "*" for all.
const (
	// AllowedNamespacesAnnotation names those whose objects may claim something with the credentials.
	AllowedNamespacesAnnotation = "nodeyard.io/allowed-namespaces"
	// AdoptionNamespacesAnnotation names those whose machines may also adopt an existing instance.
	AdoptionNamespacesAnnotation = "nodeyard.io/adoption-namespaces"
)

// CredentialsReference names a Secret in the namespace of the object that holds the reference.
type CredentialsReference struct {
	// name of the Secret.
	// +required
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$`
	Name string `json:"name"`

	// namespace, if given, must be that of the object that holds the reference.
	// +optional
	// +kubebuilder:validation:MaxLength=63
	Namespace string `json:"namespace,omitempty"`

	// Key is set by a kind whose own reference can also say where in the Secret the API key is.
	Key string `json:"-"`
}

// Claim records what an object holds on a back end. It is written before the back end is asked,
// and lives in the spec because status survives neither a backup nor `clusterctl move`.
type Claim struct {
	// holder is the namespace and name of the object that made the claim.
	// +required
	// +kubebuilder:validation:MaxLength=317
	Holder string `json:"holder"`

	// token is random.
	// +required
	// +kubebuilder:validation:MinLength=16
	// +kubebuilder:validation:MaxLength=64
	Token string `json:"token"`

	// mark is what the token and the holder's name gave. In a copy of the object they give another
	// mark, and the claim then means nothing.
	// +required
	// +kubebuilder:validation:MaxLength=64
	Mark string `json:"mark"`

	// server is the back end on which the claim was made.
	// +required
	// +kubebuilder:validation:MaxLength=2048
	Server string `json:"server"`

	// user is the back end's account that made the claim.
	// +optional
	// +kubebuilder:validation:MaxLength=256
	User string `json:"user,omitempty"`

	// secretName is the Secret whose credentials were last seen to work for this claim.
	// It is empty for the manager's default credentials.
	// +optional
	// +kubebuilder:validation:MaxLength=253
	SecretName string `json:"secretName,omitempty"`

	// secretKey is where that Secret holds the API key, if the reference to it said so.
	// +optional
	// +kubebuilder:validation:MaxLength=253
	SecretKey string `json:"secretKey,omitempty"`

	// id is the back end's name for what is held. It is empty between two attempts.
	// +optional
	// +kubebuilder:validation:MaxLength=512
	ID string `json:"id,omitempty"`

	// addresses are the static addresses that go with what is held.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=256
	Addresses []ClaimedAddress `json:"addresses,omitempty"`

	// callInFlight is a call that may have been sent and is not known to be over.
	// +optional
	CallInFlight *CallInFlight `json:"callInFlight,omitempty"`

	// unansweredUpload is when the latest upload of bootstrap data was recorded that got no answer and
	// was sent again. It could still arrive, so the data does not count as removed until the settle
	// time has passed.
	// +optional
	UnansweredUpload *metav1.Time `json:"unansweredUpload,omitempty"`
}

// CallInFlight is a back-end call that is unsafe to repeat and whose outcome is not yet known.
type CallInFlight struct {
	// name is the driver's name for the call.
	// +required
	// +kubebuilder:validation:MaxLength=64
	Name string `json:"name"`

	// since is when the call was recorded. The settle time counts from here.
	// +required
	Since metav1.Time `json:"since"`

	// task is the back end's name for the work that the call started. The task's end then counts,
	// and not the settle time.
	// +optional
	// +kubebuilder:validation:MaxLength=512
	Task string `json:"task,omitempty"`
}

// MachineClaim is a machine's claim on one instance.
type MachineClaim struct {
	Claim `json:",inline"`

	// taken is true from the first try to take the instance until a read proves that it is not
	// this machine's. Meanwhile an instance that cannot be seen may still be its own.
	// +optional
	Taken bool `json:"taken,omitempty"`

	// host is the hypervisor that was chosen for a virtual machine. It may have moved since.
	// +optional
	// +kubebuilder:validation:MaxLength=253
	Host string `json:"host,omitempty"`

	// memoryMiB is what the instance takes of that host's memory.
	// +optional
	MemoryMiB int64 `json:"memoryMiB,omitempty"`

	// defaultErase is how the instance's disks are erased at its release, unless the spec names a mode.
	// It is chosen together with the instance. If it is empty, no erasing is asked for.
	// +optional
	// +kubebuilder:validation:MaxLength=32
	DefaultErase string `json:"defaultErase,omitempty"`

	// bootstrapMedium says where the back end keeps the bootstrap data, until that is removed.
	// +optional
	// +kubebuilder:validation:MaxLength=512
	BootstrapMedium string `json:"bootstrapMedium,omitempty"`

	// adopting is true until the mark is seen on an instance that the machine did not create.
	// +optional
	Adopting bool `json:"adopting,omitempty"`

	// failure is the back end's reason why the claimed instance failed. While it is set, the
	// instance is being released so that another can be tried.
	// +optional
	// +kubebuilder:validation:MaxLength=1024
	Failure string `json:"failure,omitempty"`

	// final is true once the failed instance was seen out of reach with the bootstrap data. It may
	// have joined the cluster since, so no other is tried.
	// +optional
	Final bool `json:"final,omitempty"`

	// failedAttempts lists the instances that failed and were released. One is picked again only if nothing else fits.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=32
	FailedAttempts []FailedAttempt `json:"failedAttempts,omitempty"`

	// reboot is the latest that a remediation asked for.
	// +optional
	Reboot *Reboot `json:"reboot,omitempty"`
}

// FailedAttempt is one instance on which a machine could not be provisioned.
type FailedAttempt struct {
	// id of the instance.
	// +required
	// +kubebuilder:validation:MaxLength=512
	ID string `json:"id"`

	// host is the hypervisor on which it failed. Others are preferred from then on.
	// +optional
	// +kubebuilder:validation:MaxLength=253
	Host string `json:"host,omitempty"`

	// reason is the back end's own.
	// +required
	// +kubebuilder:validation:MaxLength=1024
	Reason string `json:"reason"`
}

// ClusterClaim is a cluster's claim on its control-plane endpoint.
type ClusterClaim struct {
	Claim `json:",inline"`

	// borrowed is true if the endpoint existed before the cluster. It then outlives the cluster.
	// +optional
	Borrowed bool `json:"borrowed,omitempty"`

	// instanceAddress is set if id names an instance, and this address of it is the endpoint. The
	// cluster keeps that instance for its own control-plane machines.
	// +optional
	// +kubebuilder:validation:MaxLength=45
	InstanceAddress string `json:"instanceAddress,omitempty"`

	// members are the machines to which the endpoint may lead. A machine is listed before it is
	// attached, and is not released while it is listed.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=100
	Members []EndpointMember `json:"members,omitempty"`
}

// EndpointMember names an infrastructure machine in the cluster's namespace.
type EndpointMember struct {
	// kind of the machine.
	// +required
	// +kubebuilder:validation:MaxLength=63
	Kind string `json:"kind"`

	// name of the machine.
	// +required
	// +kubebuilder:validation:MaxLength=253
	Name string `json:"name"`
}
