package hivelocity

import (
	"net/netip"
	"strconv"
	"time"
)

const maxEvents = 100

// Device is a server in the account, in its true state. What the API shows of it may lag.
type Device struct {
	ID, ProductID int
	Location      string
	PrimaryIP     netip.Addr
	// VLANID is zero unless a port is in a VLAN.
	VLANID int
	Tags   []string
	// Installation is that of the latest reload, from the moment it is accepted.
	Installation
	Power  Power
	Status Status
	Faults Faults
	Events []Event
	// Data stands for what is on the data disks. It is never the same again once they have been wiped.
	Data string `json:",omitempty"`

	// Reload and PowerChange are nil unless one is under way.
	Reload      *Reload
	PowerChange *PowerChange
	Tenancy     Tenancy
}

// Installation is what a reload is asked for.
type Installation struct {
	Hostname, OSName, Script string
	// SSHKeyID is zero for none.
	SSHKeyID int
}

// Faults are what is wrong with a device.
type Faults struct {
	// FailInstall has a reload with an install script end in FAILED, with this text as the newest
	// event. FailWipe does the same to any other reload.
	FailInstall, FailWipe string
	// HangInstall and HangWipe have such reloads get stuck; see FinishReload.
	HangInstall, HangWipe bool
	// IgnoreShutdown has a shutdown go through PENDING and back to ON.
	IgnoreShutdown bool
	// Hidden devices answer 401, and are missing from lists.
	Hidden bool
	// NullStatus devices have no spsStatus, and only support can reload them.
	NullStatus bool
	// Dead devices run nothing, so their reloads get stuck. The API cannot tell; see SetDead.
	Dead bool
}

// Event is a line in a device's log.
type Event struct {
	Time   time.Time
	Action string
}

func (d *Device) id() string { return strconv.Itoa(d.ID) }

func (d *Device) delivered() Installation {
	return Installation{Hostname: "device-" + d.id() + ".example.com", OSName: OlderImage}
}

func (d *Device) log(action string) {
	d.Events = append(d.Events, Event{Time: time.Now(), Action: action})
	d.Events = d.Events[max(0, len(d.Events)-maxEvents):]
}
