package v1beta1

import (
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// `make generate` writes docs/reference/conditions.md from the comments on conditions, reasons and phases.
// hack/apidocs/conditions.go describes their format.

// Conditions that every machine and cluster kind reports, beside Cluster API's Paused.
const (
	// Machine: `Ready` is true while the machine's instance runs. Cluster API copies it to the Machine as
	// `InfrastructureReady`. Until the machine is provisioned, `Ready` can also have any reason of
	// [`BackendAvailable`](#machine-backendavailable).
	//
	// Machine Ready: Nodeyard never replaces a provisioned machine by itself. Delete the Machine, or let a
	// [MachineHealthCheck](docs/guides/health-checks.md) do so with `unhealthyMachineConditions` on
	// `InfrastructureReady`. That check cannot tell reasons apart, so its timeout must be longer than a normal
	// provisioning.
	//
	// Cluster: `Ready` is true once the control-plane endpoint and the failure domains are in place. Cluster API
	// copies it to the Cluster as `InfrastructureReady`. Until the cluster is provisioned, `Ready` can also have any
	// reason of [`BackendAvailable`](#cluster-backendavailable).
	//
	// Image: `Ready` is true while the image has a complete copy, or needs none yet. Each copy has its own state in
	// `status.copies`. Until there is a copy, `Ready` can also have any reason of
	// [`BackendAvailable`](#image-backendavailable).
	//
	// KeptHost: `Ready` is true while the host is kept. If its release cannot go on, the reason is `DeletionBlocked`, as
	// for a [machine](#machine-ready).
	ReadyCondition = "Ready"

	// Machine: `BackendAvailable` is false while Nodeyard cannot use the back end for this machine. A running machine
	// stays `Ready` during such an outage. If the machine is really down, its Node shows that.
	//
	// Cluster: `BackendAvailable` is false while Nodeyard cannot use the back end for this cluster. A provisioned
	// cluster stays `Ready` during an outage.
	//
	// Image: `BackendAvailable` is false while Nodeyard cannot use the back end for this image.
	BackendAvailableCondition = "BackendAvailable"
)

// Conditions of every machine kind.
const (
	// Machine: `NodeJoined` is true once the workload cluster has an initialized Node with the machine's provider ID.
	// Nodeyard looks for the Node by provider ID, then by host name, then by address. It gives the Node its provider ID
	// and topology labels, and initializes the Node if the cluster has no cloud controller manager.
	NodeJoinedCondition = "NodeJoined"

	// Machine: `EndpointAttached` is true while the control-plane endpoint points to this machine. Only control-plane
	// machines have this condition, and only if Nodeyard manages the endpoint, such as a DNS record in MAAS.
	EndpointAttachedCondition = "EndpointAttached"
)

// Conditions of every cluster kind.
const (
	// Cluster: `EndpointReady` is true once the control-plane endpoint exists.
	//
	// Cluster EndpointReady: Only one cluster can use an IP address as its endpoint. Nodeyard reports `EndpointFailed`
	// if another Cluster names the same address, on any port, or if a machine has that address. When two Clusters name
	// the same address, the Cluster that has machines keeps it. If that does not decide, the older Cluster keeps it.
	// To share a load balancer between clusters, use its DNS name and give each cluster its own port.
	EndpointReadyCondition = "EndpointReady"

	// Cluster: `APIServerAvailable` is true while a server with the workload cluster's certificate answers `/readyz`
	// at the control-plane endpoint.
	APIServerAvailableCondition = "APIServerAvailable"

	// Cluster: `EndpointHighlyAvailable` warns that the endpoint is the address of a single Hivelocity device. It is
	// always false. Clusters with any other endpoint do not have this condition.
	EndpointHighlyAvailableCondition = "EndpointHighlyAvailable"
)

// Reasons for Ready. A kind may report some of them under a name that its users already know.
const (
	// Machine Ready=True: The instance is running, as far as Nodeyard knows.
	//
	// Cluster Ready=True: The endpoint and the failure domains are in place.
	//
	// Cluster EndpointReady=True: The endpoint exists. On MAAS, a message appears if the DNS record keeps losing hosts
	// that use DHCP.
	// Do: If there is a message, [replace the machines that it names](docs/backends/maas/clusters.md).
	//
	// Image Ready=True: At least one copy is complete. The message tells of any host that has trouble with its own.
	ReadyReason = "Ready"

	// Machine Ready=True: The back end says that the VM's hypervisor is offline. The host may only be cut off, so the
	// machine stays `Ready`. If the VM is really down, its Node shows that, and a MachineHealthCheck acts on it.
	// Do: Bring the host back. If it is lost, see [Recover from a dead hypervisor](docs/guides/dead-hypervisor.md).
	HostOfflineReason = "HostOffline"

	// Machine Ready=True: The instance was running when Nodeyard last saw it, and the back end cannot be used now.
	// Do: Follow the message, which is that of [`BackendAvailable`](#machine-backendavailable).
	BackendUnavailableReason = "BackendUnavailable"

	// Machine Ready=False: Cluster API has not marked the cluster's infrastructure as provisioned yet.
	// Do: Wait. If this lasts, run `clusterctl describe cluster` on the cluster.
	WaitingForClusterInfrastructureReason = "WaitingForClusterInfrastructure"

	// Machine Ready=False: The bootstrap provider has not written the machine's bootstrap data yet. Workers get theirs
	// only after the control plane is up.
	// Do: Wait. If this lasts, run `clusterctl describe cluster` on the cluster.
	WaitingForBootstrapDataReason = "WaitingForBootstrapData"

	// Machine Ready=False, Cluster Ready=False, Image Ready=False: Nodeyard is waiting for the back end's first
	// answer, or for its turn to call the back end.
	// Do: Wait.
	WaitingForBackendReason = "WaitingForBackend"

	// Machine Ready=False, Cluster Ready=False: A call to the back end got no answer, and may still take effect.
	// Nodeyard is waiting for the settle time to pass.
	// Do: Wait until the time in the message. Do not edit the claim.
	WaitingForCallToSettleReason = "WaitingForCallToSettle"

	// Machine Ready=False: An IPAM provider has not answered the IPAddressClaim that the message names.
	// Do: Check that the IPAM provider is running, and that its pool has a free address.
	WaitingForAddressReason = "WaitingForAddress"

	// Machine Ready=False: No free instance fits the spec, or there is no hypervisor, VMID or IP address left.
	// Do: Add the capacity that the message names, or ask for less in the spec.
	//
	// Cluster Ready=False: No IP address or device is free for the endpoint.
	// Do: Add the capacity that the message names.
	NoCapacityReason = "NoCapacity"

	// Machine Ready=False: The spec names something that does not exist, the credentials lack a permission, or
	// something on the back end needs your attention. On MAAS, the cause can also be
	// [a dead BMC or a site-wide problem](docs/backends/maas/failures.md).
	// Do: Follow the message. Machine templates are immutable, so create a new template to correct one.
	//
	// Cluster Ready=False: Nodeyard cannot determine the failure domains, because of a problem with the spec or the
	// permissions.
	// Do: Follow the message.
	//
	// Machine BackendAvailable=False, Cluster BackendAvailable=False: The credentials belong to a different server or
	// user than the claim records, or they cannot see the claimed instance.
	// Do: Restore the previous credentials, or give the new user the same permissions. See
	// [Rotate credentials](docs/guides/rotate-credentials.md).
	//
	// Image Ready=False: The storage does not exist, or Proxmox is older than 8.4.
	// Do: Follow the message.
	MisconfiguredReason = "Misconfigured"

	// Machine Ready=False: An instance has this machine's name, but the machine has no claim on it. This happens after
	// you restore an old backup. The annotation `nodeyard.io/lost-claim` names the instance. Deleting the machine
	// waits until that instance is gone.
	// Do: [Restore the claim](docs/guides/backup-restore.md), or
	// [release the instance as an orphan](docs/guides/orphans.md).
	ClaimLostReason = "ClaimLost"

	// Machine Ready=False: Nodeyard has started to provision an instance.
	// Do: Wait.
	ProvisioningStartedReason = "ProvisioningStarted"

	// Machine Ready=False: The back end is provisioning the instance.
	// Do: Wait. If this lasts, look at the instance on the back end.
	ProvisioningReason = "Provisioning"

	// Machine Ready=False: An instance failed to provision. The message says why.
	// Do: Fix the cause. If the phase is `Failed`, Nodeyard tries no other instance, so also delete the Machine.
	ProvisioningFailedReason = "ProvisioningFailed"

	// Machine Ready=False: The machine was created with a `providerID`, and Nodeyard has no proof yet that the
	// instance belongs to this cluster.
	// Do: Check that a Node of this cluster has that provider ID. If you copied the manifest from another machine,
	// remove `providerID`.
	WaitingForAdoptionReason = "WaitingForAdoption"

	// Machine Ready=False: The machine was created with a `providerID`, and Nodeyard refuses to adopt that instance.
	// The message says why.
	// Do: Check that a Node of this cluster has that provider ID, and that the instance has no mark.
	// [Default credentials](docs/install/default-credentials.md) must also allow adoption. If you copied the manifest,
	// remove `providerID`.
	AdoptionRefusedReason = "AdoptionRefused"

	// Machine Ready=False: The instance is powered off.
	// Do: Power the instance on, or delete the Machine.
	MachinePoweredOffReason = "MachinePoweredOff"

	// Machine Ready=False: The instance is out of service. For example, a MAAS host is Broken or in rescue mode, or a
	// Kubemark Pod is in CrashLoopBackOff.
	// Do: Bring the instance back on the back end, or delete the Machine.
	MachineNotRunningReason = "MachineNotRunning"

	// Machine Ready=False: The instance no longer exists on the back end.
	// Do: Delete the Machine.
	MachineNotFoundReason = "MachineNotFound"

	// Machine Ready=False: Someone else has released the instance, or now uses its ID.
	// Do: Delete the Machine. If you have just restored a backup, read
	// [Back up and restore](docs/guides/backup-restore.md) first.
	MachineLostReason = "MachineLost"

	// Machine Ready=False: The machine is being deleted, and Nodeyard is releasing its instance.
	// Do: Wait.
	//
	// Cluster Ready=False: The cluster is being deleted. Its endpoint stays until its control-plane machines are gone.
	// Do: Wait.
	//
	// Image Ready=False: The image is being deleted, and Nodeyard is removing its copies.
	// Do: Wait.
	DeletingReason = "Deleting"

	// Machine Ready=False, Cluster Ready=False: Nodeyard cannot release what the object holds, so the object keeps its
	// finalizer. The message names the blocker.
	// Do: Remove the blocker, or abandon the object with the annotation `nodeyard.io/abandon=true`. See
	// [Fix a stuck deletion](docs/guides/stuck-deletion.md).
	//
	// Image Ready=False: The image is being deleted, but a machine or a machine template still names it, or a copy
	// cannot be removed. While anything names the image, it goes on working.
	// Do: Remove the blocker that the message names. See [Delete an image](docs/backends/proxmox/images.md#delete-an-image).
	DeletionBlockedReason = "DeletionBlocked"
)

// Reasons for BackendAvailable. All but the first also appear on Ready until provisioning is done.
const (
	// Machine BackendAvailable=True, Cluster BackendAvailable=True, Image BackendAvailable=True: The back end answers,
	// and accepts the credentials.
	//
	// Cluster APIServerAvailable=True: The API server answers at the endpoint.
	AvailableReason = "Available"

	// Machine BackendAvailable=False, Cluster BackendAvailable=False, Image BackendAvailable=False: The back end does
	// not answer, or a VM's hypervisor is offline.
	// Do: Check the server. If `nodeyard doctor` can reach it from your computer, check the network between the
	// manager and the server.
	BackendUnreachableReason = "BackendUnreachable"

	// Machine BackendAvailable=False, Cluster BackendAvailable=False, Image BackendAvailable=False:
	// The Secret is missing or malformed, the server
	// rejects the credentials, or the server's certificate is not trusted. This reason also appears if the namespace
	// may not use the default credentials.
	// Do: [Correct the Secret](docs/guides/rotate-credentials.md), or
	// [allow the namespace](docs/install/default-credentials.md).
	CredentialsInvalidReason = "CredentialsInvalid"

	// Machine BackendAvailable=False, Cluster BackendAvailable=False, Image BackendAvailable=False: The server has asked
	// Nodeyard to send fewer requests.
	// Do: Wait. If this recurs, look for other clients that share the manager's IP address, or lengthen the manager's
	// [poll intervals](docs/reference/flags.md).
	RateLimitedReason = "RateLimited"
)

// Reasons for NodeJoined.
const (
	// Machine NodeJoined=True: The Node exists, and has the machine's provider ID.
	NodeJoinedReason = "Joined"

	// Machine NodeJoined=False: The instance is running, but its Node has not registered yet.
	// Do: Wait.
	WaitingForNodeReason = "WaitingForNode"

	// Machine NodeJoined=False: The instance has been running for 10 minutes, and still has no Node.
	// Do: Read the logs that the message names. Check that the instance can reach the control-plane endpoint, and that
	// its image has kubeadm.
	NodeNotJoinedReason = "NodeNotJoined"

	// Machine NodeJoined=False: The Node has the `uninitialized` taint, and waits for a cloud controller manager.
	// Nodeyard removes the taint within 2 minutes if the cluster has none.
	// Do: Wait. If the message names a controller and stays, read that controller's log.
	NodeUninitializedReason = "NodeUninitialized"

	// Machine NodeJoined=False: A Node has the machine's name, but a different provider ID.
	// Do: Delete that Node if it is left over from an earlier machine. Otherwise set the kubelet's `provider-id` to the
	// machine's, so that no cloud controller manager makes one up.
	NodeProviderIDMismatchReason = "NodeProviderIDMismatch"

	// Machine NodeJoined=False: Nodeyard has been unable to read the Node for a minute, or cannot update it.
	// Do: Check that the manager can reach the control-plane endpoint.
	//
	// Machine Ready=False: A KubemarkMachine is waiting for the API server of the cluster that it will join.
	// Do: Check that cluster's control plane.
	WorkloadClusterUnreachableReason = "WorkloadClusterUnreachable"
)

// Reasons for EndpointAttached.
const (
	// Machine EndpointAttached=True: The endpoint points to this machine.
	AttachedReason = "Attached"

	// Machine EndpointAttached=False: The machine is being deleted, and the endpoint no longer points to it.
	DetachedReason = "Detached"

	// Machine EndpointAttached=False: The endpoint will point to this machine once the machine runs and has an
	// address.
	// Do: Wait. If the machine runs but has no address, check its network and its `subnets`.
	AttachPendingReason = "AttachPending"

	// Machine EndpointAttached=False: Nodeyard is removing the machine from the endpoint, before it releases the
	// instance.
	// Do: Wait. If this lasts, read the conditions of the MaasCluster.
	DetachPendingReason = "DetachPending"
)

// Reasons for the conditions of clusters.
const (
	// Cluster EndpointReady=True: You provide the endpoint yourself, and Nodeyard does not manage it.
	ExternalEndpointReason = "ExternalEndpoint"

	// Cluster EndpointReady=False: Nodeyard has not been able to set up the endpoint yet. The message says what it is
	// waiting for.
	// Do: Wait. If this lasts, look at the reason of `Ready`.
	WaitingForEndpointReason = "WaitingForEndpoint"

	// Cluster EndpointReady=False, Cluster Ready=False: The back end refused to set up the endpoint, or its address is
	// already in use. The message has the details.
	// Do: Fix the cause in the message, or choose another endpoint.
	EndpointFailedReason = "EndpointFailed"

	// Cluster APIServerAvailable=False: The API server does not answer at the endpoint. This is normal until the first
	// control-plane machine has run kubeadm.
	// Do: If this lasts, check that the endpoint points to that machine.
	APIServerNotReadyReason = "APIServerNotReady"

	// Cluster EndpointHighlyAvailable=False: The cluster is unreachable whenever that one device is down, and its
	// control plane cannot be upgraded.
	// Do: For a cluster that must last, [use a load balancer or a DNS name](docs/backends/hivelocity/endpoint.md).
	SingleMachineEndpointReason = "SingleMachineEndpoint"
)

func mirrorCondition(conditions *[]metav1.Condition, from, to string) {
	source := meta.FindStatusCondition(*conditions, from)
	if source == nil {
		meta.RemoveStatusCondition(conditions, to)
		return
	}
	mirror := *source
	mirror.Type = to
	meta.SetStatusCondition(conditions, mirror)
}
