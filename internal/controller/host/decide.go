package host

import (
	"cmp"
	"fmt"
	"time"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/driver"
	"github.com/nodeyard/nodeyard/internal/lifecycle"
)

// retryDelay lies between a failed migration and the next try.
const retryDelay = time.Minute

// facts are what is known of one machine. None comes from a status of Nodeyard's (rule 9).
type facts struct {
	policy infrav1.ReplacePolicy

	provisioned, failed, rebooting bool
	// deleting is true if the machine or its Machine is, and deletion is then Cluster API's word on that.
	deleting bool
	deletion string
	// endpoint is true if the machine's own address is its cluster's endpoint.
	endpoint bool
	// keepsHost is true if its group would get the same host back.
	keepsHost bool
	// unmanaged says why another manager would have to see to it, and paused what is paused. Both may be empty.
	unmanaged, paused string
	// busy says what else is under way in its cluster, and deletingPeer names a Machine there that is being deleted.
	busy, deletingPeer string

	// unsettled says why no machine of its cluster may migrate just now, or is empty.
	unsettled string
	// cameBack is true if it has been moved for this maintenance, and something has undone that.
	cameBack bool
	// hostDown is true if the back end shows the host so.
	hostDown bool

	// movingTo is set while a move is under way.
	movingTo string
	// failures are the migrations that have failed during this maintenance, the latest so long ago.
	failures     []infrav1.FailedMove
	sinceFailure time.Duration
	// migrates is false on a back end whose instances never do. Otherwise the driver has given mobility or unread.
	migrates bool
	mobility driver.Mobility
	unread   error
	// elsewhere is true if that shows the instance on another host than the claim or the list did.
	elsewhere bool

	// replacing is true once a replacement has begun.
	replacing bool
	group     group
}

// outcome is a decision without its target.
type outcome struct {
	action           infrav1.HostAction
	started, waiting bool
	message          string
}

func blocked(format string, args ...any) outcome {
	return outcome{action: infrav1.HostActionBlocked, message: fmt.Sprintf(format, args...)}
}

// unless has an action wait for the first cause that is not empty.
func (o outcome) unless(causes ...string) outcome {
	if cause := cmp.Or(causes...); cause != "" && o.action != infrav1.HostActionBlocked {
		o.waiting, o.message = true, cause
	}
	return o
}

// settled returns what needs no word from the back end.
func settled(f facts, mode infrav1.HostMode) (_ outcome, is bool) {
	switch {
	case f.deleting:
		return outcome{action: infrav1.HostActionLeave, message: f.deletion}, true
	case f.movingTo != "" && mode != infrav1.HostDead:
		return outcome{action: infrav1.HostActionMigrate, started: true}, true
	case f.replacing && mode != infrav1.HostDead:
		return outcome{action: infrav1.HostActionReplace, started: true, message: f.group.progress()}, true
	case mode == infrav1.HostCordon:
		return outcome{action: infrav1.HostActionStay}, true
	case f.unmanaged != "":
		return blocked("%s: delete its Machine yourself", f.unmanaged), true
	case mode == infrav1.HostDead && f.group.kind == "":
		return blocked(noOwner), true
	case mode == infrav1.HostDead:
		return outcome{action: infrav1.HostActionReplace}, true
	case f.failed:
		return blocked("its provisioning has failed for good: delete its Machine"), true
	case !f.provisioned && f.migrates && f.policy != infrav1.ReplaceAlways:
		return outcome{action: infrav1.HostActionMigrate}.unless(settingUp), true
	case !f.provisioned:
		return outcome{action: infrav1.HostActionReplace}.unless(settingUp), true
	default:
		return outcome{}, false
	}
}

const (
	settingUp = "it is still being set up"
	noOwner   = "no control plane or MachineSet owns its Machine, so nothing would replace it: delete the Machine yourself"
)

// decide says how a machine leaves its host. Only what can never migrate is replaced unasked: no error and no failed
// migration leads there.
func decide(f facts, mode infrav1.HostMode) outcome {
	if o, is := settled(f, mode); is {
		return o
	}
	switch {
	case !f.migrates:
		return replace(f, "it cannot migrate")
	case f.policy == infrav1.ReplaceAlways:
		return replace(f, "spec.replace is Always")
	case f.elsewhere:
		return outcome{action: infrav1.HostActionMigrate}.unless("it has just left for " + f.mobility.Host)
	case f.unread == nil && f.mobility.Obstacle != "" && len(f.failures) == 0 && !f.cameBack:
		return replace(f, f.mobility.Obstacle).unless(f.mobility.Busy)
	default:
		return migrate(f)
	}
}

func migrate(f facts) outcome {
	var failed, rebooting string
	if n := len(f.failures); n > 0 {
		last := f.failures[n-1]
		failed = fmt.Sprintf("its migration to %s failed (%s)", last.To, last.Message)
	}
	if f.rebooting {
		rebooting = "it is being rebooted"
	}
	o := outcome{action: infrav1.HostActionMigrate}
	switch {
	case len(f.failures) >= lifecycle.MaxMoveFailures, failed != "" && f.mobility.Obstacle != "":
		return blocked("%s, and Nodeyard has stopped trying: fix the cause and create the HostMaintenance again, or have the machine replaced with spec.replace: Always", failed)
	case driver.Is(f.unread, driver.Misconfigured), driver.Is(f.unread, driver.NotOurs):
		return blocked("%v", f.unread)
	case f.unread != nil && f.hostDown:
		return o.unless("its host is down: bring the host back or, if it is lost, run `nodeyard host dead`")
	case f.unread != nil:
		return o.unless(f.unread.Error())
	case f.cameBack:
		return blocked("it has been migrated once, and something has moved it back: change the HA rule or the balancer that did, and migrate the VM yourself")
	case f.mobility.Obstacle != "":
		return blocked("%s", f.mobility.Obstacle)
	case failed != "" && f.sinceFailure < retryDelay:
		return o.unless(failed + ", and is tried again in a minute")
	case failed != "" && f.mobility.Busy != "":
		return o.unless(failed + ", and " + f.mobility.Busy)
	default:
		return o.unless(f.paused, rebooting, f.mobility.Busy, f.busy, f.unsettled)
	}
}

func replace(f facts, why string) outcome {
	const fewestMembers = 3
	g := f.group
	switch {
	case f.policy == infrav1.ReplaceNever:
		return blocked("%s, and spec.replace is Never: delete its Machine yourself, or allow replacements", why)
	case f.endpoint:
		return blocked("its address is the cluster's endpoint, so the cluster would not survive its replacement: move the cluster to a load balancer or DNS name first")
	case g.kind == "":
		return blocked("%s, and %s", why, noOwner)
	case g.onDelete && isOutdated(g.self):
		return blocked("%s, and %s would replace it with a newer kind of machine: delete its Machine yourself", why, g)
	case g.controlPlane && g.method == deleteFirst && g.replicas < fewestMembers:
		return blocked("%s, and etcd would lose its quorum while %s replaces it: scale the control plane to %d first", why, g, fewestMembers)
	}
	var deleting string
	if f.deletingPeer != "" {
		deleting = "Machine " + f.deletingPeer + " is still being deleted"
	}
	if f.keepsHost {
		why += ". Its data disks stay on the host: to wait for the host instead, only cordon it and delete the Machine"
	}
	return outcome{action: infrav1.HostActionReplace, message: why}.unless(f.paused, f.busy, deleting, g.unsteady())
}
