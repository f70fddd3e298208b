package driver

import (
	"crypto/sha256"
	"encoding/hex"
	"net/netip"
	"time"
)

// Phase is an instance's state, as far as the lifecycle needs to tell states apart.
type Phase string

// The phases of an instance.
const (
	// Absent: the back end has no such instance.
	Absent Phase = "Absent"
	// Foreign: another user holds it, and the back end shows no more than that.
	Foreign Phase = "Foreign"
	// Free: it can be taken.
	Free Phase = "Free"
	// Held: it is taken, and nothing happens until its holder's next call.
	Held Phase = "Held"
	// Provisioning: the back end is setting it up.
	Provisioning Phase = "Provisioning"
	// Running: it is set up and has been given its bootstrap data. It may be powered off.
	Running Phase = "Running"
	// Failed: setting it up has failed.
	Failed Phase = "Failed"
	// Releasing: the back end is taking it back.
	Releasing Phase = "Releasing"
	// Quarantined: it is set aside until a person looks at it, and must not be released.
	Quarantined Phase = "Quarantined"
	// OutOfService: it is in any other state, from which it may return.
	OutOfService Phase = "OutOfService"
)

// SlowRelease is how long a deleted machine only watches the list. After that, and again as often, the
// driver is asked whether the instance [Instance.ReleasesAlone].
const SlowRelease = 5 * time.Minute

// MoveRequestTime is how long a request for a move may wait for its call.
const MoveRequestTime = 10 * time.Minute

// Power is a back end's reading of an instance's power.
type Power string

// The power states. Only PowerOff means off.
const (
	PowerOn      Power = "On"
	PowerOff     Power = "Off"
	PowerUnknown Power = "Unknown"
)

// Instance is what a back end shows of one host, virtual machine or device.
type Instance struct {
	ID    string
	Phase Phase
	Power Power
	// State is the back end's own word for the phase.
	State string
	// Detail is the back end's latest word on progress or, for a failed instance, its reason.
	Detail string

	// Mark and Holder are empty if the instance bears none.
	Mark   Mark
	Holder string
	// Unread is true if a List cannot tell what mark the instance bears. A Read can.
	Unread bool
	// MayStart is true for an instance that could yet run the claim's bootstrap data, whatever its
	// power, although it is quarantined or has lost the mark.
	MayStart bool
	// CannotStart is true for a quarantined instance that provably has not run the claim's bootstrap
	// data and never will, whatever its power.
	CannotStart bool
	// Interrupted is true for an instance whose setup failed only because of an outage of the back
	// end, and that has not run its bootstrap data. It is released, and no attempt is counted.
	Interrupted bool
	// ReleasesAlone is true, toward GoalGone, for a long release that needs no machine to wait for it. The
	// instance can never run its bootstrap data again, and a release that fails leaves it marked and out
	// of everyone else's reach. Pick and Preflight must then tell of that failure.
	ReleasesAlone bool
	// Disabled is true for an instance that has reached GoalDisabled.
	Disabled bool
	// HostDown is true, in a List or toward GoalDisabled, if the instance cannot be read for that reason. Nothing else is known then.
	HostDown bool
	// Uptime is, toward GoalDisabled, for how long the instance has been on.
	Uptime time.Duration
	// Expires is when the instance's credentials do.
	Expires time.Time
	// NotedErase is how the instance's machine was to erase it, if a release would still touch its disks.
	NotedErase string

	ProviderID string
	Hostname   string
	FQDN       string
	// Addresses are in a stable order, the main one first. Those in the claim need not be here.
	Addresses []netip.Addr
	// GuestReported is true if Addresses are only the guest's own word.
	GuestReported bool
	// AwaitsAddresses is true while more addresses are expected soon.
	AwaitsAddresses bool
	// Host runs the instance, if that is a virtual machine.
	Host   string
	Zone   string
	Region string
	// RegionIsDefault is true if nobody chose Region. A Node then keeps the region that it has.
	RegionIsDefault bool
}

// CSIDriver is a storage driver that learns from a Node's labels where the Node runs. It reports the
// region and the host back to the kubelet, as the Node's region and zone.
type CSIDriver struct {
	// Name is that of its CSIDriver object.
	Name string
	// RegionLabel and HostLabel are those that it prefers to the standard ones.
	RegionLabel, HostLabel string
}

// Mark proves that an instance belongs to one object. It is made of lower-case letters, digits and
// one hyphen, which every back end can store.
type Mark string

const markPrefix = "nodeyard-"

// NewMark computes an object's mark. A copy of the object under another name gets another mark,
// while `clusterctl move`, which changes only the UID, keeps it. Instances carry these marks for
// years, so the formula must not change.
func NewMark(token, namespace, name string) Mark {
	sum := sha256.Sum256([]byte(token + "\x00" + namespace + "\x00" + name))
	return Mark(markPrefix + hex.EncodeToString(sum[:12]))
}

// Suffix returns six hex digits of the mark, for names that must differ between objects.
func (m Mark) Suffix() string { return string(m[max(len(m)-6, 0):]) }
