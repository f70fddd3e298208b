// Package reuse decides which host a group's new machine gets, and when a kept host is let go. A group is a control
// plane or a MachineDeployment. These are pure functions, and model_test.go checks them.
//
// A host passes from machine to machine through a KeptHost:
//
//   - A deleted machine only powers its host off. It writes the KeptHost, and only then ends its claim.
//   - A new machine claims the host of a KeptHost, locks that object, and only then takes the host over.
//   - The KeptHost is dropped once that machine is provisioned. If it is deleted before, its host is released as soon
//     as no machine claims it.
//
// So a claim or a KeptHost names the host at all times. Whoever reads the machines first and the KeptHosts second
// cannot miss it.
package reuse

import "slices"

// Group is what is known of a group. It comes from specs and metadata only.
type Group struct {
	// Going is true if the group or its Cluster is being deleted.
	Going bool
	// Found is false if the group cannot be read, as in the middle of a restore. Nothing below is known then.
	Found  bool
	Paused bool
	// Autoscaled is true if the autoscaler sets Replicas. It also lowers them when a machine is slow to join.
	Autoscaled bool
	// Replicas is the group's own number. Unlike a MachineSet's or a count of Machines, it does not dip in a rollout.
	Replicas int
	// On and Off say whether the group's present template has hostReuse. Both are false if it cannot be read.
	On, Off bool

	Members []Member
	Hosts   []Host
}

// Member is one of a group's machines.
type Member struct {
	// ID is the claimed host, or empty.
	ID                   string
	Provisioned, Leaving bool
	// Evacuated is true if its host is being evacuated, or is dead.
	Evacuated bool
}

// Host is one of a group's kept hosts.
type Host struct {
	ID string
	// Releasing is true if its KeptHost is being deleted.
	Releasing bool
	// Busy is true while it is cordoned, or while its last Machine, which will delete its Node, is still there.
	Busy bool
	// Evacuated is as for a Member.
	Evacuated bool
	// WasParked is true once it has had the verdict Parked.
	WasParked bool
}

// Keeps reports whether a provisioned machine that is deleted leaves its host to the group. Either the machine's own
// hostReuse or its group's is enough: the rollout that turns it on must not lose the hosts.
func Keeps(g Group, own bool) bool { return !g.Going && (own || g.On) }

func (g Group) claims(id string) bool {
	return slices.ContainsFunc(g.Members, func(m Member) bool { return m.ID == id })
}

// Offered returns the IDs of the kept hosts that a new machine may take over.
func Offered(g Group) (ids []string) {
	for _, h := range g.Hosts {
		if !h.Releasing && !h.Busy && !h.Evacuated && !g.claims(h.ID) {
			ids = append(ids, h.ID)
		}
	}
	return ids
}

// Lack is what a new machine does if it can take none of the offered hosts.
type Lack uint8

// The answers.
const (
	// PickFree: the group is short of a host.
	PickFree Lack = iota
	// AwaitHost: one of the group's hosts is on its way to this machine.
	AwaitHost
	// AwaitSurge: every host of the group has a machine that is staying.
	AwaitSurge
)

// WithoutHost never lets a group have more hosts than replicas. The host that is one too many would be the last to
// lose its machine in the rollout, and could not be told from one that a shrinking group has given up. A group
// that cannot be read counts as one of a single replica.
func WithoutHost(g Group) Lack {
	held, coming := map[string]bool{}, false
	for _, m := range g.Members {
		if m.ID != "" && !m.Evacuated {
			held[m.ID], coming = true, coming || m.Leaving
		}
	}
	for _, h := range g.Hosts {
		if !h.Releasing && !h.Evacuated {
			held[h.ID], coming = true, coming || !g.claims(h.ID)
		}
	}
	switch {
	case g.Off, len(held) < max(g.Replicas, 1):
		return PickFree
	case coming:
		return AwaitHost
	default:
		return AwaitSurge
	}
}

// Verdict is what becomes of a kept host that no machine claims.
type Verdict uint8

// The verdicts. All but the last three keep the host.
const (
	// Needed: the group is not at full strength without it.
	Needed Verdict = iota
	// Unclear: the group cannot be read, or is paused.
	Unclear
	// Maintained: the host is under maintenance.
	Maintained
	// Parked: the group is, or was, scaled to zero. Letting its hosts go would destroy every copy of its data at once,
	// and so would a scale-up that starts with one machine.
	Parked
	// Autoscaled: no person has asked for fewer replicas.
	Autoscaled
	// Shrunk and TurnedOff let the host go once they have held for a while, and GroupGone at once.
	Shrunk
	TurnedOff
	GroupGone
)

// Judge keeps a host unless its group has provably no use for it.
func Judge(g Group, h Host) Verdict {
	unsettled := func(m Member) bool { return !m.Provisioned || m.Leaving || m.Evacuated }
	switch {
	case g.Going:
		return GroupGone
	case !g.Found, g.Paused:
		return Unclear
	case h.Busy, h.Evacuated:
		return Maintained
	case g.Replicas == 0, h.WasParked:
		return Parked
	case g.Off:
		return TurnedOff
	case len(g.Members) < g.Replicas, slices.ContainsFunc(g.Members, unsettled):
		return Needed
	case g.Autoscaled:
		return Autoscaled
	default:
		return Shrunk
	}
}
