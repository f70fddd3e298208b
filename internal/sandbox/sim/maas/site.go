package maas

import (
	"fmt"
	"net/netip"
	"time"
)

// Status is a host's state, by MAAS's number.
type Status int

// The states that the simulator can be in.
const (
	New               Status = 0
	Ready             Status = 4
	Deployed          Status = 6
	Broken            Status = 8
	Deploying         Status = 9
	Allocated         Status = 10
	FailedDeployment  Status = 11
	Releasing         Status = 12
	ReleasingFailed   Status = 13
	DiskErasing       Status = 14
	FailedDiskErasing Status = 15
	RescueMode        Status = 16
)

var statusNames = map[Status]string{
	New: "New", Ready: "Ready", Deployed: "Deployed", Broken: "Broken", Deploying: "Deploying", Allocated: "Allocated",
	FailedDeployment: "Failed deployment", Releasing: "Releasing", ReleasingFailed: "Releasing failed",
	DiskErasing: "Disk erasing", FailedDiskErasing: "Failed disk erasing", RescueMode: "Rescue mode",
}

func (s Status) String() string { return statusNames[s] }

// Site is all the state of one MAAS. Sandboxes store it as JSON, so fields may only be added.
type Site struct {
	// Minor is the x of MAAS 3.x.
	Minor int
	// ForceErase is the site setting enable_disk_erasing_on_release.
	ForceErase bool
	// EraseMode is the site's own way to erase. Empty means EraseSecure, as in a new MAAS.
	EraseMode EraseMode
	// VMHost, if set, is a registered VM host on which allocate composes a VM when nothing matches.
	VMHost string
	Delays Delays
	Quirks Quirks
	Faults SiteFaults

	Users   []User
	Zones   []string
	Pools   []string
	Tags    []string
	Domains []string
	Images  []Image
	Hosts   []*Host
	Records []*Record
	Events  []Event
	// Serial numbers records, events and composed VMs.
	Serial int
	// PoolDescriptions are by resource pool.
	PoolDescriptions map[string]string `json:",omitempty"`
	// StartedEmpty is true for a site of NewEmptySite.
	StartedEmpty bool `json:",omitempty"`
}

// EraseMode is what a host is told to run on its disks.
type EraseMode string

// The erase modes.
const (
	EraseFull          EraseMode = "full"
	EraseSecure        EraseMode = "secure"
	EraseQuick         EraseMode = "quick"
	EraseSecureOrQuick EraseMode = "secure,quick"
)

// SiteFaults strike every host alike.
type SiteFaults struct {
	// NoRack: no rack controller is connected, so nothing is powered or installed.
	NoRack bool
	// NoAddress: every subnet is full.
	NoAddress bool
}

// Delays are how long things take on real hardware.
type Delays struct{ Deploy, PowerOff, Erase time.Duration }

// Quirks switch behaviours that differ from one real site to another.
type Quirks struct {
	// AddressesInDeployReply: the reply to deploy already shows the addresses that it claims.
	AddressesInDeployReply bool
	// HostnameIsFQDN: the deployed system takes its FQDN, not the short name, for its host name.
	HostnameIsFQDN bool
	// DNSDelay is the time until a changed record is published.
	DNSDelay time.Duration
	// ListDelay is the server's time for each host in a list. NewSite sets it to a real server's.
	ListDelay time.Duration
}

// User is an account and its API key.
type User struct {
	Name  string
	Admin bool
	// Key is consumer:token:secret.
	Key string
	// External users come from an identity service, and do not see the hosts in DeniedPools.
	External    bool
	DeniedPools []string
	// Email and Password are set for a user who was made through the API.
	Email, Password string `json:",omitempty"`
}

// Image is a boot resource. A name without a slash is a custom image.
type Image struct {
	Name, Architecture string
	DiskOnly           bool
	// Incomplete is true while it is being uploaded. It is listed all the same.
	Incomplete bool
	// NotOnRack is true until the racks have fetched it, which matters before 3.5.
	NotOnRack bool
}

// Host is one machine.
type Host struct {
	SystemID, Hostname, Zone, Pool, Architecture string
	Tags                                         []string
	// DiskGB is zero for a host without disks.
	CPUs, MemoryMiB, DiskGB int
	// OneDisk is true for a host that has only its boot disk.
	OneDisk bool `json:",omitempty"`
	// DisksUnlisted is true if an admin has removed the other disks from MAAS's records, and DisksTagged if they have WipeTag.
	DisksUnlisted, DisksTagged bool `json:",omitempty"`
	// Data stands for what is on the other disks. It is never the same again once they have been wiped.
	Data      string `json:",omitempty"`
	PowerType PowerType
	// NICs have one link each. The first is the boot interface.
	NICs []NIC
	// Composed is true for a VM that allocate made, and that release deletes.
	Composed bool

	Status      Status
	Owner       string
	AgentName   string
	Annotations map[string]string
	// StaleAnnotations is true while they are an earlier tenant's.
	StaleAnnotations bool
	Locked           bool
	On               bool
	SwapSize         *int64

	OS, Series string
	// Kernel is the one that the deployment asked for, and MinKernel the oldest that the host takes.
	Kernel, MinKernel string `json:",omitempty"`
	InMemory          bool
	UserData          string
	// Fetched is true once the deployed system has fetched its user data.
	Fetched bool
	// BrokenFrom is the state in which it was marked broken.
	BrokenFrom Status

	Message, Error string
	// Due is when the present step of a deployment or release ends, and Stage is which step it is.
	Due   time.Time
	Stage int
	// StalledSince is when a deployment stopped making progress.
	StalledSince time.Time
	// WorkflowEnds is when a deploy workflow that nobody cancelled times out.
	WorkflowEnds time.Time
	// LeaseDue is when a DHCP lease is next renewed.
	LeaseDue time.Time
	// Erased is the mode of the last erasure.
	Erased EraseMode
	// Erasing is the mode of the latest erasure that was asked for, which a host in Disk erasing runs whenever it boots.
	Erasing EraseMode
	// ErasingInRelease is true while the disks are erased in the state Releasing.
	ErasingInRelease bool

	Faults HostFaults
}

// PowerType says how MAAS switches a host.
type PowerType string

// The power types.
const (
	PowerIPMI   PowerType = ""
	PowerManual PowerType = "manual"
	PowerNone   PowerType = "none"
)

// HostFaults make one host misbehave.
type HostFaults struct {
	// Deploy, if set, is the reason with which every deployment fails.
	Deploy string
	Erase  bool
	// DeadBMC fails every power action.
	DeadBMC bool
	// UnnoticedUntil is when MAAS's poll finds the dead BMC. Until then it shows the last power state.
	UnnoticedUntil time.Time
	// NoRoot is a storage layout without a root file system.
	NoRoot bool
	// Dead keeps the host from booting.
	Dead bool
	// PowerReading, if set, is reported in place of the real power state.
	PowerReading string
}

// NIC is an interface with one link, by default an automatic one.
type NIC struct {
	Subnet netip.Prefix
	// Address is valid from deployment to release.
	Address netip.Addr
	// Bridged puts the link on a bridge above the interface.
	Bridged bool
	// Unconfigured makes the link one of mode link_up, which never gets an address.
	Unconfigured bool
	// DHCP makes the link one of mode dhcp, whose address is a lease.
	DHCP bool
}

// Record is a DNS resource.
type Record struct {
	ID           int
	Name, Domain string
	TTL          *int
	Links        []RecordLink
	// CNAME, if set, makes the record an alias.
	CNAME string
	// Published is what resolvers see until PublishAt.
	Published []netip.Addr
	PublishAt time.Time
}

// RecordLink is one address of a record. A host's address is linked by reference, so the link goes
// blank with a release and comes alive with the next deployment.
type RecordLink struct {
	SystemID string
	NIC      int
	// Reserved is set instead for an address that MAAS did not know.
	Reserved netip.Addr
}

// Event is an entry of the event log.
type Event struct {
	ID                                 int
	SystemID, Level, Type, Description string
	Created                            time.Time
	// User is empty for an event of MAAS's own.
	User string
}

// The keys of the default site's users. They open nothing but a simulator.
const (
	AdminKey    = "simAdminConsumer:simAdminToken:simAdminSecret"
	OperatorKey = "simOperatorConsumer:simOperatorToken:simOperatorSecret"
	StrangerKey = "simStrangerConsumer:simStrangerToken:simStrangerSecret"
)

// What the default site offers.
const (
	DefaultDomain = "maas"
	DefaultImage  = "custom/kubernetes"
	DefaultPool   = "default"
	DefaultTag    = "kubernetes"
)

// The subnets of the default site, from the range that is reserved for benchmarks. The lower half
// of each is never handed out, so it is free for virtual IPs.
var (
	PXESubnet  = netip.MustParsePrefix("198.18.0.0/20")
	DataSubnet = netip.MustParsePrefix("198.18.16.0/20")
)

// NewSite returns a MAAS 3.7 whose free hosts, in two sizes, are spread over three zones.
func NewSite(hosts int) *Site {
	site := &Site{
		Minor:  7,
		Delays: Delays{Deploy: 8 * time.Minute, PowerOff: 20 * time.Second, Erase: 10 * time.Minute},
		Quirks: Quirks{ListDelay: 35 * time.Millisecond},
		Users: []User{
			{Name: "admin", Admin: true, Key: AdminKey}, {Name: "operator", Key: OperatorKey}, {Name: "stranger", Key: StrangerKey},
		},
		Zones: []string{"default", "az1", "az2", "az3"}, Pools: []string{DefaultPool}, Tags: []string{DefaultTag, "large"},
		Domains: []string{DefaultDomain},
		Images: []Image{
			{Name: "ubuntu/jammy", Architecture: "amd64/ga-22.04"}, {Name: "ubuntu/noble", Architecture: "amd64/ga-24.04"},
			{Name: "kubernetes", Architecture: "amd64/generic"},
		},
	}
	for range hosts {
		site.AddHost()
	}
	return site
}

// AddHost adds a free host like those of NewSite, and returns it.
func (s *Site) AddHost() *Host {
	n := len(s.Hosts) + 1
	h := &Host{
		SystemID: fmt.Sprintf("h%05d", n), Hostname: fmt.Sprintf("metal-%02d", n), Status: Ready,
		Zone: fmt.Sprintf("az%d", (n-1)%3+1), Pool: DefaultPool, Tags: []string{DefaultTag}, Architecture: "amd64/generic",
		CPUs: 8, MemoryMiB: 32 << 10, DiskGB: 480, NICs: []NIC{{Subnet: PXESubnet}, {Subnet: DataSubnet}},
	}
	if n%4 == 0 {
		h.CPUs, h.MemoryMiB, h.DiskGB, h.Tags = 32, 128<<10, 1920, append(h.Tags, "large")
	}
	s.Hosts = append(s.Hosts, h)
	return h
}

// Host finds a host by system ID or host name. It returns nil if there is none.
func (s *Site) Host(name string) *Host {
	for _, h := range s.Hosts {
		if h.SystemID == name || h.Hostname == name {
			return h
		}
	}
	return nil
}

func (s *Site) nextSerial() int {
	s.Serial++
	return s.Serial
}

func (h *Host) fqdn() string { return h.Hostname + "." + DefaultDomain }

func (h *Host) addresses() []netip.Addr {
	var addresses []netip.Addr
	for _, nic := range h.NICs {
		if nic.Address.IsValid() {
			addresses = append(addresses, nic.Address)
		}
	}
	return addresses
}

func (h *Host) hasBMC() bool { return h.PowerType == PowerIPMI }

func (h *Host) powerState() string {
	switch {
	case h.Faults.PowerReading != "":
		return h.Faults.PowerReading
	case !h.hasBMC():
		return "unknown"
	case h.Faults.DeadBMC && !time.Now().Before(h.Faults.UnnoticedUntil):
		return "error"
	case h.On:
		return "on"
	default:
		return "off"
	}
}
