// Package overview works out how clusters and their hosts are doing, for `nodeyard status` and for the manager's
// metrics. It only reads.
//
// Whether a cluster would survive a host's loss, or has room for an upgrade, is tried on paper. The drivers say where
// each kind of machine fits, and which host they would choose, so the answers are those of real picks.
package overview

import "time"

// Report is the output of `nodeyard status -o json`. A figure that is not known is left out.
type Report struct {
	Time time.Time `json:"time"`
	// Problems has the gravest first.
	Problems  []Problem      `json:"problems"`
	Clusters  []Cluster      `json:"clusters"`
	Sites     []Site         `json:"sites"`
	Addresses []AddressRange `json:"addresses"`
}

// Level says how grave a problem is.
type Level string

// The levels, gravest first.
const (
	// Critical is something that is broken now.
	Critical Level = "Critical"
	// Unchecked is something that could not be read.
	Unchecked Level = "Unchecked"
	Warning   Level = "Warning"
	// Note is something that is meant to happen, such as a maintenance.
	Note Level = "Note"
)

// Problem is one thing to know, however many objects it concerns.
type Problem struct {
	Level  Level  `json:"level"`
	Reason string `json:"reason"`
	// Subjects are the machines, clusters, hosts or servers that it is about. An object has its namespace in front.
	Subjects []string `json:"subjects"`
	// Message is that of the first subject.
	Message string `json:"message"`
}

// Answer is that to a question about a cluster.
type Answer string

// The answers.
const (
	Yes     Answer = "Yes"
	No      Answer = "No"
	Unknown Answer = "Unknown"
	// NotApplicable is for a cluster without such machines as the question is about.
	NotApplicable Answer = "NotApplicable"
)

// Verdict is an answer, with the cause unless it is Yes or NotApplicable.
type Verdict struct {
	Answer Answer `json:"answer"`
	Cause  string `json:"cause,omitempty"`
}

// And returns the worse of two verdicts, or else the first.
func (v Verdict) And(other Verdict) Verdict {
	rank := map[Answer]int{NotApplicable: 1, Yes: 2, Unknown: 3, No: 4}
	if rank[other.Answer] > rank[v.Answer] {
		return other
	}
	return v
}

// Cluster is a Cluster whose infrastructure, or some of whose machines, are Nodeyard's.
type Cluster struct {
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
	// Version is the oldest that a Machine has.
	Version      string   `json:"version,omitempty"`
	ControlPlane Replicas `json:"controlPlane"`
	Workers      Replicas `json:"workers"`
	// MostMembersOnOneHost counts members of the control plane.
	MostMembersOnOneHost int `json:"mostMembersOnOneHost"`
	KeptHosts            int `json:"keptHosts"`

	// SurvivesHostLoss is the worse of KeepsQuorum and RoomAfterHostLoss. Each is about the worst host to lose.
	SurvivesHostLoss  Verdict `json:"survivesHostLoss"`
	KeepsQuorum       Verdict `json:"keepsQuorum"`
	RoomAfterHostLoss Verdict `json:"roomAfterHostLoss"`
	RoomForUpgrade    Verdict `json:"roomForUpgrade"`

	Machines []Machine `json:"machines"`
}

// Replicas counts machines.
type Replicas struct {
	Ready  int `json:"ready"`
	Wanted int `json:"wanted"`
}

// Machine is a Machine, or an infrastructure machine that has outlived its own.
type Machine struct {
	Name         string `json:"name"`
	ControlPlane bool   `json:"controlPlane"`
	// Backend is empty for another provider's.
	Backend  string `json:"backend,omitempty"`
	Instance string `json:"instance,omitempty"`
	Host     string `json:"host,omitempty"`
	MovingTo string `json:"movingTo,omitempty"`
	Address  string `json:"address,omitempty"`
	Ready    bool   `json:"ready"`
	// State is Ready, or the reason why the machine is not or needs attention.
	State string `json:"state"`
}

// Site is one server of a back end.
type Site struct {
	Backend string `json:"backend"`
	// Server is its first URL. It is empty if nothing has been claimed there and it cannot be asked.
	Server string `json:"server"`
	// Error says why it cannot be asked. It then has no hosts.
	Error string `json:"error,omitempty"`
	// HidesGuests is true if the credentials may not see other people's guests, so that use is estimated.
	HidesGuests bool   `json:"hidesGuests,omitempty"`
	Hosts       []Host `json:"hosts"`
	// Stock counts the hosts that machines take whole.
	Stock []Stock `json:"stock,omitempty"`
}

// Host is a hypervisor, or a server that a machine takes whole.
type Host struct {
	ID         string `json:"id"`
	Name       string `json:"name"`
	Hypervisor bool   `json:"hypervisor"`
	Up         *bool  `json:"up,omitempty"`
	// Unavailable says why the back end gives it no new machine.
	Unavailable string `json:"unavailable,omitempty"`
	// Maintenance is the mode of its HostMaintenance.
	Maintenance string `json:"maintenance,omitempty"`
	// KeptFor names the group that it waits for.
	KeptFor string `json:"keptFor,omitempty"`
	// Free is true for a whole server that a new machine could get.
	Free bool `json:"free"`

	// Machines are those of this management cluster, and OtherGuests all others but templates.
	Machines    int  `json:"machines"`
	OtherGuests *int `json:"otherGuests,omitempty"`

	// MemoryBytes and Cores are allocated, and not momentary.
	MemoryBytes *Usage    `json:"memoryBytes,omitempty"`
	Cores       *Usage    `json:"cores,omitempty"`
	Storages    []Storage `json:"storages,omitempty"`
	Devices     []Device  `json:"devices,omitempty"`

	Pool string   `json:"pool,omitempty"`
	Zone string   `json:"zone,omitempty"`
	Tags []string `json:"tags,omitempty"`
}

// Usage is how much there is of something, and how much of that is taken.
type Usage struct {
	Used  int64 `json:"used"`
	Total int64 `json:"total"`
}

// Storage holds VMs' disks.
type Storage struct {
	Name   string `json:"name"`
	Shared bool   `json:"shared"`
	Bytes  *Usage `json:"bytes,omitempty"`
}

// Device is a PCI mapping, or one type of its shares.
type Device struct {
	Name  string `json:"name"`
	Count *Usage `json:"count,omitempty"`
}

// Stock is the whole servers of one pool and zone.
type Stock struct {
	Pool string `json:"pool,omitempty"`
	Zone string `json:"zone,omitempty"`
	Free int    `json:"free"`
	// InUse has those that machines hold, and those that are kept for them.
	InUse int `json:"inUse"`
	// FreeByTag also has the tags that no free host has any more.
	FreeByTag map[string]int `json:"freeByTag,omitempty"`
}

// AddressRange is a range of static addresses, or an IPAM provider's pool.
type AddressRange struct {
	Name     string   `json:"name"`
	Clusters []string `json:"clusters"`
	Count    *Usage   `json:"count,omitempty"`
	// Larger is true if the range is too large to count, and has more free addresses than Count says.
	Larger bool `json:"larger,omitempty"`
}
