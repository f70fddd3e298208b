// Package sim holds what the simulators of all back ends have in common. A simulator shares no code
// with its driver, so that a mistake in one cannot agree with itself in the other.
package sim

import (
	"net/netip"
	"time"
)

// Options say how a simulator is run.
type Options struct {
	// Speed divides all delays, and the window of a rate limit. Zero means real time.
	Speed    float64
	Hardware Hardware
	// Save, if set, is given the site as JSON within SaveDelay of every change.
	Save      func([]byte)
	SaveDelay time.Duration
}

// WithDefaults fills in what is left out.
func (o Options) WithDefaults() Options {
	if o.Speed <= 0 {
		o.Speed = 1
	}
	if o.Hardware == nil {
		o.Hardware = NoHardware{}
	}
	return o
}

// Instance is a simulator's own view of something that is not free.
type Instance struct {
	Backend string `json:"backend"`
	ID      string `json:"id"`
	State   string `json:"state"`
	Mark    string `json:"mark"`
}

// Boot is all that a machine knows when it starts.
type Boot struct {
	// ID names the hardware.
	ID        string
	Addresses []netip.Addr
	CPUs      int
	MemoryMiB int
	// Hostname is the short name that the system ends up with.
	Hostname string
	UserData []byte
	// MetaData is what the data source serves beside the user data, by cloud-init's key.
	MetaData map[string]string
	// VM is set if the disk holds a real system, which finds out the rest by itself.
	VM *VirtualMachine `json:"-"`
}

// VirtualMachine is the hardware that a real system sees.
type VirtualMachine struct {
	UUID string
	MACs []string
	// Subnet is where its NICs lead. The first address is the gateway's.
	Subnet netip.Prefix
	// CD is the attached ISO, or nil. Its drive is on IDE unless CDOnSCSI.
	CD       []byte
	CDOnSCSI bool
	// Q35 and UEFI take the place of i440fx and the BIOS. SecureBoot is true if the firmware has Microsoft's keys.
	Q35, UEFI, SecureBoot bool
}

// Hardware is told what happens to simulated machines. Its methods must not block.
type Hardware interface {
	// PowerOn starts a machine. It acts on the user data only on its first start after a Wipe.
	PowerOn(Boot)
	PowerOff(id string)
	// Wipe powers a machine off and clears its disk.
	Wipe(id string)
}

// NoHardware is for a simulator whose machines need not boot.
type NoHardware struct{}

// PowerOn implements Hardware.
func (NoHardware) PowerOn(Boot) {}

// PowerOff implements Hardware.
func (NoHardware) PowerOff(string) {}

// Wipe implements Hardware.
func (NoHardware) Wipe(string) {}

// ReasonWriter is an http.ResponseWriter that can send a reason phrase of the handler's choice.
// That of net/http cannot, so a simulator that needs one has to hijack its connection instead.
type ReasonWriter interface {
	// SetReason is called before WriteHeader, with the status line's text after the number.
	SetReason(reason string)
}
