package driver

import (
	"context"
	"crypto/sha256"
	"fmt"
	"net/netip"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
)

// Machine is what a driver is told of a machine.
type Machine struct {
	// Settings is what [Backend.MachineSettings] returned. [WithSettings] gives it its type back.
	Settings any
	Claim    Claim
	// Image is the one that the machine names, until the machine is provisioned. It is zero if there is none.
	Image Image
	// Hostname is for back ends on which we name the instance.
	Hostname string
	// Object refers to the machine, for what a back end keeps beside it in the management cluster.
	Object metav1.OwnerReference
	// Deleted is when the machine's deletion was asked for, or zero.
	Deleted time.Time
	// ClosedHosts are set only for a [ShapeReader].
	ClosedHosts
	// Fencing is true while others wait for a hung machine's power to go, so that no time may be spent
	// on a clean shutdown.
	Fencing bool
	// Keep is true if the instance is to outlast the claim. See [Keeper].
	Keep bool
	// ForEndpoint is true if a cluster picks the instance, so that its address becomes the endpoint.
	// Only Settings, ClusterName and ControlPlane are set then. See [Backend.FixedAddresses].
	ForEndpoint bool

	// These come from the Machine and the Cluster, and are zero if those are gone.
	ClusterName       string
	FailureDomain     string
	ControlPlane      bool
	KubernetesVersion string
	ControlPlaneHost  string
	// Spread is true if FailureDomain only breaks a tie, because the control plane's provider does not
	// balance its machines. A driver may then choose among the cluster's domains, with [BestSpread].
	Spread bool
	// ClusterLives is true if the Cluster is not being deleted, so that a successor may be waiting.
	ClusterLives bool

	// BootstrapData fetches the machine's bootstrap data. It holds secrets: never put it in an error.
	BootstrapData func(context.Context) ([]byte, error)
	// Node is known only once the machine is provisioned.
	Node Node
}

// Node is what the workload cluster shows of a machine's Node.
type Node struct {
	// Known is false if the cluster could not be asked.
	Known bool
	// Registered is zero if there is no Node.
	Registered time.Time
	Ready      bool
}

// Hostname returns a machine's name, made to fit a host name.
func Hostname(name string) string {
	const most, hashDigits = 63, 6
	if len(name) <= most {
		return name
	}
	sum := sha256.Sum256([]byte(name))
	return fmt.Sprintf("%s-%x", strings.TrimRight(name[:most-hashDigits-1], ".-"), sum[:hashDigits/2])
}

// Claim is a driver's view of a recorded claim.
type Claim struct {
	ID   string
	Mark Mark
	// Holder is the object's namespace and name. A driver stores it beside the mark.
	Holder string
	// InFlight is the call that is not known to be over. It is zero if there is none.
	InFlight InFlight

	// Taken is true from the first try to take the instance until it is proven not to be ours.
	Taken bool
	// ProviderID is set for a machine that is provisioned, or is being adopted.
	ProviderID string
	// Host, DefaultErase and Devices are those of the Choice. Host follows a provisioned instance that migrates.
	Host, DefaultErase string
	Devices            []string
	// Move is zero unless one is under way.
	Move Move
	// Inherited is the mark under which the instance was kept for this machine, or empty.
	Inherited Mark
	// FailedHosts has the host of each earlier attempt.
	FailedHosts []string
	// BootstrapMedium is the last that a Step named. It is empty before that, and once it is removed.
	BootstrapMedium string
	// Addresses answer [Backend.AddressNeeds]. All are known before the instance is taken.
	Addresses []Address
}

// InFlight is a recorded call.
type InFlight struct {
	Name  string
	Since time.Time
	// Task is that of the call's Step. It is empty if the call went unanswered.
	Task string
}

// ClaimOf is the view of a claim whose mark is known to be its object's own.
func ClaimOf(claim infrav1.Claim) Claim {
	view := Claim{ID: claim.ID, Holder: claim.Holder, Mark: Mark(claim.Mark)}
	if call := claim.CallInFlight; call != nil {
		view.InFlight = InFlight{Name: call.Name, Since: call.Since.Time, Task: call.Task}
	}
	for _, address := range claim.Addresses {
		if prefix, err := netip.ParsePrefix(address.Address); err == nil {
			gateway, _ := netip.ParseAddr(address.Gateway)
			view.Addresses = append(view.Addresses, Address{Slot: address.Slot, Prefix: prefix, Gateway: gateway})
		}
	}
	return view
}

// MachineClaimOf is ClaimOf for a machine.
func MachineClaimOf(claim infrav1.MachineClaim, providerID string) Claim {
	view := ClaimOf(claim.Claim)
	view.Taken, view.ProviderID, view.BootstrapMedium = claim.Taken, providerID, claim.BootstrapMedium
	view.Host, view.DefaultErase, view.Devices = claim.Host, claim.DefaultErase, claim.Devices
	if move := claim.Move; move.UnderWay() {
		if view.Move = (Move{From: move.From, To: move.To}); move.Stage == infrav1.MoveMigrating {
			view.Move.Started = move.Since.Time
		}
	}
	for _, attempt := range claim.FailedAttempts {
		view.FailedHosts = append(view.FailedHosts, attempt.Host)
	}
	return view
}

// Fleet is what a pick must know of other machines, and of this one's earlier attempts.
type Fleet struct {
	// Held reports whether an ID must not be picked.
	Held func(id string) bool
	// ClosedHosts must get no new instance. An instance that is itself a closed host is also Held.
	ClosedHosts
	// Peers are the other claims on this server, also those whose instances do not exist yet.
	Peers []Peer
	// Members are the peers in the same control plane that are not leaving, starting with the one that it
	// would remove first. They are given for a machine that is to be [Machine.Spread]. For one that is
	// Balanced, they are only those that are known to outlast a rollout.
	Members []Peer
	// Balanced is true if the control plane's provider chose the failure domain to keep its members apart. It knows
	// nothing of hosts, so a driver may choose another domain where that keeps them further apart.
	Balanced bool
	// Group are the peers in the same control plane or MachineDeployment, also those that are leaving.
	// Grouped is false for a machine that is in neither.
	Group   []Peer
	Grouped bool
	// FailureDomains are those that the cluster offers, if it is of the same back end.
	FailureDomains []string
	// FailedHosts are those on which this machine has failed, once for each failure.
	FailedHosts []string
	// Endpoint, if set, is the only ID that may be picked: its address is the cluster's endpoint, and
	// no other machine answers there.
	Endpoint string
}

// Peer is another machine's claim.
type Peer struct {
	ID, Host        string
	MemoryMiB, CPUs int64
	Devices         []string
	// MovingTo, if set, is the target of a move that is under way. The peer is load on both hosts then.
	MovingTo string
	// Releases, in a dry run, is the ID of an instance that counts as gone, although the back end shows it.
	Releases string
	// Provisioned is true once the instance is set up, after which anyone may move it.
	Provisioned bool
	// Sibling is true if it is of the same control plane or MachineDeployment, and is not leaving.
	Sibling bool
}

// PeerOf is what others must know of a claim. It holds its share of the host until it ends, even while its instance is
// failing or being released.
func PeerOf(claim infrav1.MachineClaim, provisioned bool) Peer {
	return Peer{
		ID: claim.ID, Host: claim.Host, MemoryMiB: claim.MemoryMiB, CPUs: claim.CPUs, Devices: claim.Devices,
		MovingTo: claim.Move.Target(), Provisioned: provisioned,
	}
}

// Choice is the result of a pick. Only the ID is required.
type Choice struct {
	ID string
	// Host is to run a virtual machine, which takes MemoryMiB and CPUs of it.
	Host            string
	MemoryMiB, CPUs int64
	// Devices has the driver's name for each of the host's devices that the instance needs.
	Devices []string
	// DefaultErase is the driver's name for how to erase the instance if the settings do not say.
	DefaultErase string
	// Address is the instance's own. It is required for a machine that is ForEndpoint.
	Address netip.Addr
	// Subnets are those in which the back end will give the instance its addresses.
	Subnets []netip.Prefix
}

// Record writes the choice into a claim.
func (c Choice) Record(claim *infrav1.MachineClaim) {
	claim.ID, claim.Host, claim.DefaultErase = c.ID, c.Host, c.DefaultErase
	claim.MemoryMiB, claim.CPUs, claim.Devices = c.MemoryMiB, c.CPUs, c.Devices
}
