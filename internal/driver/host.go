package driver

import (
	"context"
	"time"
)

// HostLister is for a back end whose instances are, or run on, physical machines. Like a Driver, it only
// reads. A List of All has succeeded before either method is called.
type HostLister interface {
	// Hosts returns a site's hosts, sorted by name, as the last List of All showed them.
	Hosts(ctx context.Context, query HostQuery) ([]Host, error)

	// Room says where a new machine could go if there were space. It rules out what Pick rules out, with
	// Pick's errors. The machine has no claim and no bootstrap data, and of the fleet only Group and Grouped
	// are set. It follows a call of Hosts with Free. What changes seldom may be as old as maxAge.
	Room(ctx context.Context, machine Machine, fleet Fleet, maxAge time.Duration) (Room, error)
}

// HostQuery asks for what costs requests. The zero value costs at most one.
type HostQuery struct {
	// Names, if set, are the only hosts to return, each by its name or its ID. They are looked for afresh,
	// whoever holds them.
	Names []string
	// Prove asks a witness that cannot be stale whether each host is up. That may cost a request for each host.
	Prove bool
	// Free adds the free hosts that a List leaves out, and Devices counts PCI devices.
	Free, Devices bool
	// Peers are all claims on this server. With them, use is counted as Pick counts it.
	Peers []Peer
	// MaxAge is how old a read may be that a List does not renew.
	MaxAge time.Duration
}

// Liveness says whether a host is up.
type Liveness string

// The kinds of liveness. A host that is Down may only be cut off, and still run its guests.
const (
	HostUp      Liveness = "Up"
	HostDown    Liveness = "Down"
	HostUnknown Liveness = "Unknown"
)

// Host is a hypervisor, or a server that a machine takes whole.
type Host struct {
	// ID is what claims call the host: a claim's host if it is a hypervisor, and else a claim's ID.
	// Name is what people call it.
	ID, Name   string
	Hypervisor bool

	// Liveness is unknown for a server that is off because nobody uses it.
	Liveness Liveness
	// Silent is true if Liveness is unknown because this host's power controller does not answer, while the site works.
	Silent bool
	// Proven is true if Liveness or Silent is the word of the witness that HostQuery.Prove asks.
	Proven bool
	// State is the back end's own word for the host's state.
	State string
	// Unavailable says why the back end gives it no new machine, as in "is offline". It is empty if it does, and
	// for a server that is only in use.
	Unavailable string
	// Free is true for a server that a machine could take.
	Free bool

	// MemoryMiB and CPUs are allocated, and not momentary. So Used may exceed Total.
	MemoryMiB, CPUs Usage
	Storages        []Storage
	Devices         []Device

	// Guests are other people's too. A server that is in use is its own guest, under its ID.
	Guests []Guest
	// HidesGuests is true if the credentials may not see all guests. What is used of memory and CPUs is then
	// estimated from the host's load, and more devices may be in use than are counted.
	HidesGuests bool

	Pool, Zone string
	Tags       []string
}

// Is reports whether a person's word for a host names this one.
func (h Host) Is(name string) bool { return name == h.ID || name == h.Name }

// Usage is how much there is of something, and how much of that is taken. The zero value is unknown.
type Usage struct{ Used, Total int64 }

// Known is false if the back end does not tell.
func (u Usage) Known() bool { return u.Total > 0 }

// Storage holds guests' disks.
type Storage struct {
	Name string
	// Shared is true if all hosts that list it mean the same one.
	Shared bool
	Bytes  Usage
}

// Device is one kind of a host's devices.
type Device struct {
	// Name is as in [Choice.Devices].
	Name  string
	Count Usage
}

// Guest is a virtual machine, a container, or the use of a whole server.
type Guest struct {
	ID, Name string
	// Template is true for one that is only there to be copied, and Container for one that is no virtual machine.
	Template, Container bool
	Power               Power
	// FailsOver is true if the back end would start it on another host when this one dies.
	FailsOver bool
	// MemoryMiB and CPUs are zero if they are unknown, as on a host that is down.
	MemoryMiB, CPUs int64
}

// Room is the hosts that suit one kind of machine.
type Room struct {
	// Fits has the servers that are in use too, since they may be released.
	Fits []Fit
	// Choose returns the index of the option that Pick would take. If it is nil, Pick takes the first. Options are
	// in the order of Fits. It calls nobody.
	Choose func(options []Option) int
	// IDs is known if each new instance takes an ID from a range, which IDRange then names.
	IDs     Usage
	IDRange string
}

// Fit is what a machine would take of one host. One that has no size takes the whole host.
type Fit struct {
	// Host is a [Host.ID].
	Host          string
	FailureDomain string

	MemoryMiB, CPUs int64
	// MemoryLimitMiB is how much the host may have allocated with this machine on it. Zero is no limit.
	MemoryLimitMiB int64
	Devices        []string
	// Disks has the bytes that must be free, by storage.
	Disks map[string]int64
	// DependsOn is a host without which the machine cannot be made here, because it has the only template.
	DependsOn string
}

// Option is a host that has room for a machine.
type Option struct {
	// Fit is an index into [Room.Fits].
	Fit int
	// MemoryMiB and CPUs are allocated without the machine, and Siblings counts its group's machines there.
	MemoryMiB, CPUs int64
	Siblings        int
}
