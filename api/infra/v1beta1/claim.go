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

// CredentialsReference names a Secret that holds credentials. The Secret must be in the same namespace as the
// object that refers to it.
type CredentialsReference struct {
	// name is the name of the Secret.
	// +required
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$`
	Name string `json:"name"`

	// namespace can be left out. If you set it, it must be the namespace of the object that refers to the Secret.
	// +optional
	// +kubebuilder:validation:MaxLength=63
	Namespace string `json:"namespace,omitempty"`

	// Key is set by a kind whose own reference can also say where in the Secret the API key is.
	Key string `json:"-"`
}

// Claim holds the fields that the claims of machines and clusters share. Nodeyard writes a claim before it calls
// the back end. The claim is in the spec because a backup and `clusterctl move` both drop the status.
type Claim struct {
	// holder is the namespace and name of the object that the claim belongs to.
	// +required
	// +kubebuilder:validation:MaxLength=317
	Holder string `json:"holder"`

	// token is a random value, from which the mark is derived.
	// +required
	// +kubebuilder:validation:MinLength=16
	// +kubebuilder:validation:MaxLength=64
	Token string `json:"token"`

	// mark is the value that Nodeyard writes on the back end to show who owns an instance. It is derived from the
	// token and the object's name, so a claim is not valid in a copy of the object that has another name.
	// +required
	// +kubebuilder:validation:MaxLength=64
	Mark string `json:"mark"`

	// server identifies the back-end server that the claim applies to.
	// +required
	// +kubebuilder:validation:MaxLength=2048
	Server string `json:"server"`

	// user is the back-end user whose credentials created the claim.
	// +optional
	// +kubebuilder:validation:MaxLength=256
	User string `json:"user,omitempty"`

	// secretName is the Secret whose credentials last worked for this claim. It is empty if the claim uses the
	// manager's default credentials.
	// +optional
	// +kubebuilder:validation:MaxLength=253
	SecretName string `json:"secretName,omitempty"`

	// secretKey is the entry of that Secret that holds the API key. It is set only if the reference to the Secret
	// names an entry.
	// +optional
	// +kubebuilder:validation:MaxLength=253
	SecretKey string `json:"secretKey,omitempty"`

	// id is the back end's ID for the claimed instance or endpoint. It is empty between two provisioning attempts.
	// +optional
	// +kubebuilder:validation:MaxLength=512
	ID string `json:"id,omitempty"`

	// addresses are the static IP addresses that belong to the claim.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=256
	Addresses []ClaimedAddress `json:"addresses,omitempty"`

	// callInFlight records a call to the back end that may have been sent, and whose outcome is not known yet.
	// +optional
	CallInFlight *CallInFlight `json:"callInFlight,omitempty"`

	// unansweredUpload is the time of the last upload of bootstrap data that got no answer and was sent again. That
	// upload could still arrive, so Nodeyard waits for the settle time before it considers the data removed.
	// +optional
	UnansweredUpload *metav1.Time `json:"unansweredUpload,omitempty"`
}

// CallInFlight is a back-end call that is unsafe to repeat and whose outcome is not yet known.
type CallInFlight struct {
	// name is the name of the call, such as `clone` or `deploy`.
	// +required
	// +kubebuilder:validation:MaxLength=64
	Name string `json:"name"`

	// since is the time when Nodeyard recorded the call. The settle time starts then.
	// +required
	Since metav1.Time `json:"since"`

	// task is the back end's ID for the task that the call started. If it is set, Nodeyard waits for the task to end
	// instead of waiting for the settle time.
	// +optional
	// +kubebuilder:validation:MaxLength=512
	Task string `json:"task,omitempty"`
}

// MachineClaim records the instance that a machine holds. Only Nodeyard writes it.
type MachineClaim struct {
	Claim `json:",inline"`

	// taken is true from Nodeyard's first attempt to acquire the instance, until the back end shows that the instance
	// does not belong to this machine. While it is true, Nodeyard assumes that the machine may own the instance even
	// if the instance is not visible.
	// +optional
	Taken bool `json:"taken,omitempty"`

	// host is the hypervisor that Nodeyard chose for a virtual machine. Once the machine is provisioned, it follows the
	// VM when that migrates.
	// +optional
	// +kubebuilder:validation:MaxLength=253
	Host string `json:"host,omitempty"`

	// memoryMiB is the memory that the virtual machine needs on that hypervisor, in MiB.
	// +optional
	MemoryMiB int64 `json:"memoryMiB,omitempty"`

	// cpus is the number of cores that the virtual machine has on that hypervisor.
	// +optional
	CPUs int64 `json:"cpus,omitempty"`

	// devices has an entry for each device of that hypervisor that the virtual machine is promised, such as `gpu`, or
	// `gpu/nvidia-63` for a share of one.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=16
	// +kubebuilder:validation:items:MaxLength=256
	Devices []string `json:"devices,omitempty"`

	// defaultErase is the disk erasure mode that Nodeyard chose together with the instance. It applies when the
	// instance is released, unless the spec sets a mode. If it is empty, Nodeyard requests no erasure.
	// +optional
	// +kubebuilder:validation:MaxLength=32
	DefaultErase string `json:"defaultErase,omitempty"`

	// inherited is set if the instance was kept for this machine, through `hostReuse`.
	// +optional
	Inherited *Inheritance `json:"inherited,omitempty"`

	// bootstrapMedium says where the back end stores the bootstrap data. It is cleared once the data has been removed.
	// +optional
	// +kubebuilder:validation:MaxLength=512
	BootstrapMedium string `json:"bootstrapMedium,omitempty"`

	// adopting is true while the machine adopts an existing instance, until Nodeyard sees its mark on that instance.
	// +optional
	Adopting bool `json:"adopting,omitempty"`

	// failure is the back end's explanation of why the instance failed. While it is set, Nodeyard is releasing the
	// instance in order to try another one.
	// +optional
	// +kubebuilder:validation:MaxLength=1024
	Failure string `json:"failure,omitempty"`

	// final is true if the failed instance became unreachable after it had received the bootstrap data. That instance
	// may have joined the cluster since, so Nodeyard tries no other.
	// +optional
	Final bool `json:"final,omitempty"`

	// failedAttempts lists the instances that failed and were released. Nodeyard chooses one of them again only if no
	// other instance fits.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=32
	FailedAttempts []FailedAttempt `json:"failedAttempts,omitempty"`

	// reboot records the last reboot that a remediation requested.
	// +optional
	Reboot *Reboot `json:"reboot,omitempty"`

	// move records the last move to another host that was requested.
	// +optional
	Move *Move `json:"move,omitempty"`
}

// FailedAttempt is one instance on which a machine could not be provisioned.
type FailedAttempt struct {
	// id is the ID of the instance that failed.
	// +required
	// +kubebuilder:validation:MaxLength=512
	ID string `json:"id"`

	// host is the hypervisor on which the instance failed. Later attempts prefer other hypervisors.
	// +optional
	// +kubebuilder:validation:MaxLength=253
	Host string `json:"host,omitempty"`

	// reason is the back end's explanation of the failure.
	// +required
	// +kubebuilder:validation:MaxLength=1024
	Reason string `json:"reason"`
}

// ClusterClaim records the control-plane endpoint that a cluster holds. Only Nodeyard writes it.
type ClusterClaim struct {
	Claim `json:",inline"`

	// borrowed is true if the endpoint existed before the cluster did. Nodeyard does not delete such an endpoint with
	// the cluster.
	// +optional
	Borrowed bool `json:"borrowed,omitempty"`

	// instanceAddress is set if the endpoint is the address of a single instance, which `id` then names. The cluster
	// keeps that instance for its own control-plane machines.
	// +optional
	// +kubebuilder:validation:MaxLength=45
	InstanceAddress string `json:"instanceAddress,omitempty"`

	// members are the machines that the endpoint may point to. Nodeyard lists a machine here before it adds the
	// machine to the endpoint, and does not release the instance of a listed machine.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=100
	Members []EndpointMember `json:"members,omitempty"`
}

// EndpointMember names an infrastructure machine in the cluster's namespace.
type EndpointMember struct {
	// kind is the kind of the infrastructure machine.
	// +required
	// +kubebuilder:validation:MaxLength=63
	Kind string `json:"kind"`

	// name is the name of the infrastructure machine.
	// +required
	// +kubebuilder:validation:MaxLength=253
	Name string `json:"name"`
}
