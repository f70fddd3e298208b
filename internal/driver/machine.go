package driver

import (
	"context"
	"crypto/sha256"
	"fmt"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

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
	// ProviderID is set for a machine that is finished, or is being adopted.
	ProviderID string
	// Host and DefaultErase are those of the Choice.
	Host, DefaultErase string
	// BootstrapMedium is the last that a Step named. It is empty before that, and once it is removed.
	BootstrapMedium string
	// Addresses answer the driver's AddressNeeds. All are known before the instance is taken.
	Addresses []Address
}

// InFlight is a recorded call.
type InFlight struct {
	Name  string
	Since time.Time
	// Task is that of the call's Step. It is empty if the call went unanswered.
	Task string
}

// Machine is what a driver is told of a machine whose settings have the type S.
type Machine[S any] struct {
	Settings S
	Claim    Claim
	// Hostname is for back ends on which we name the instance.
	Hostname string
	// Object refers to the machine, for what a back end keeps beside it in the management cluster.
	Object metav1.OwnerReference
	// Deleted is when the machine's deletion was asked for, or zero.
	Deleted time.Time
	// Fencing is true while others wait for a hung machine's power to go, so that no time may be spent
	// on a clean shutdown.
	Fencing bool

	// These come from the Machine and the Cluster, and are zero if those are gone.
	ClusterName       string
	FailureDomain     string
	ControlPlane      bool
	KubernetesVersion string
	ControlPlaneHost  string

	// BootstrapData fetches the machine's bootstrap data. It holds secrets: never put it in an error.
	BootstrapData func(context.Context) ([]byte, error)
	// NodeIdentity makes a new identity for a hollow Node, whose name is Hostname.
	NodeIdentity func(context.Context) (NodeIdentity, error)
	// Node is known only to a PowerKeeper.
	Node NodeSight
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

// Others is what a pick must know of other machines, and of this one's earlier attempts.
type Others struct {
	// Hold reports whether an ID must not be picked.
	Hold func(id string) bool
	// Peers are the other claims on this server, also those whose instances do not exist yet.
	Peers []Peer
	// FailedHosts are those on which this machine has failed.
	FailedHosts []string
	// Endpoint, if set, is the only ID that may be picked: its address is the cluster's endpoint, and
	// no other machine answers there.
	Endpoint string
}

// Peer is another machine's claim.
type Peer struct {
	Choice
	// Provisioned is true once the instance is set up, after which anyone may move it.
	Provisioned bool
	// Sibling is true if it is of the same control plane or MachineDeployment, and is not leaving.
	Sibling bool
}

// Choice is what a pick adds to the claim. Only the ID is required.
type Choice struct {
	ID string
	// Host is to run a virtual machine, which takes MemoryMiB of it.
	Host      string
	MemoryMiB int64
	// DefaultErase is the driver's name for how to erase the instance if the settings do not say.
	DefaultErase string
}

// MachineDriver takes instances through their life. Its methods change nothing on the back end:
// every change is a Call that they return. What a step says counts even beside an error.
type MachineDriver[S any] interface {
	// Pick chooses an instance. A List of All has just succeeded, and the claim has its mark.
	Pick(ctx context.Context, machine Machine[S], others Others) (Choice, error)
	// Read is a fresh read. It reports Absent or Foreign only with proof, and else fails.
	Read(ctx context.Context, machine Machine[S]) (Instance, error)
	// Provision reads afresh and proposes one step toward Running. If it proposes nothing for an
	// instance without the mark, another is picked.
	Provision(ctx context.Context, machine Machine[S]) (Step, error)
	// Release reads afresh and proposes one step toward an instance that no longer bears the mark.
	// What only a person can clear away is a Misconfigured error.
	Release(ctx context.Context, machine Machine[S]) (Step, error)
	// Power reads afresh and proposes one step toward the given power state of a running instance.
	// An answered call stays in flight until its effect shows. The error is InstanceFailed for an
	// instance that would not survive being off.
	Power(ctx context.Context, machine Machine[S], want Power) (Step, error)
	// Adopt reads afresh and, for a running instance with no mark, proposes to write the mark.
	Adopt(ctx context.Context, machine Machine[S]) (Step, error)
}

// Step is what a fresh read showed, and what to do about it.
type Step struct {
	Instance Instance
	// Landed is true if the read proves that the call in flight is over.
	Landed bool
	// Task is set by a call that goes on in the back end. The call stays in flight until it has landed.
	Task string
	// Wait is above zero while work that the inventory does not show is awaited. Nothing is concluded
	// from the instance then, and the driver is asked again after this long.
	Wait time.Duration
	// BootstrapMedium is where the bootstrap data is stored, or where Next will store it, if that is
	// apart from the instance. Release must remove it, and so must a BootstrapRemover.
	BootstrapMedium string
	// Warning tells the user of something that went wrong and that no later step can mend.
	Warning string
	// Next is nil if the goal is reached, the back end is at work, or the instance is not ours.
	Next *Call[Step]
}

// Call is one change to a back end. Unless it Takes or is Aside, the controller makes it only if
// the read that proposed it showed the mark.
type Call[Result any] struct {
	// Name is stored in claims, so it must keep its meaning across releases.
	Name string
	// Takes is true for a call that puts the mark on an instance.
	Takes bool
	// Aside is true for a call that touches not the instance, but the claim's bootstrap medium or task.
	Aside bool
	// Repeatable is true if the call is harmless whenever, and however often, it lands. Any other
	// call is recorded first.
	Repeatable bool
	// Uploads is true for a call that only stores the claim's bootstrap medium. It is recorded, and may
	// be made again while an earlier try is unanswered: only the medium's removal must wait for that try.
	Uploads bool
	// Do makes the call, and returns what is known after it. The zero result beside an error of a
	// known outcome means that the call had no effect.
	Do func(context.Context) (Result, error)
}

// Describer is the ability to let a machine's settings shape what is reported of its instance.
type Describer[S any] interface {
	// Describe returns the instance with the zone and the addresses to report, the main one first.
	Describe(settings S, instance Instance) Instance
}

// BootstrapRemover is the ability to take the bootstrap data off the back end once the Node has joined.
type BootstrapRemover[S any] interface {
	// RemoveBootstrapData reads afresh and proposes one step toward a bootstrap medium that is gone.
	RemoveBootstrapData(ctx context.Context, machine Machine[S]) (Step, error)
}
