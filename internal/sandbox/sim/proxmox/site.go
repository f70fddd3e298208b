package proxmox

import (
	"net/netip"
	"slices"
	"time"
)

// Site is all the state of one Proxmox cluster, or of one standalone host. Sandboxes store it as
// JSON, so fields may only be added.
type Site struct {
	// Version is 8, for 8.4, or 9, for 9.1.
	Version   int
	ErrorText ErrorText
	Delays    Delays
	// NoQuorum takes the quorum away although enough hosts are up. QuorumDevice keeps it although
	// half of them, or more, are down.
	NoQuorum, QuorumDevice bool

	Hosts    []*Host
	Storages []*Storage
	Pools    []string
	// PoolComments are by pool.
	PoolComments map[string]string `json:",omitempty"`
	// StartedEmpty is true for a site of NewEmptySite, which has only the roles that were made on it.
	StartedEmpty bool `json:",omitempty"`
	// VNets are the SDN networks, which every host has, each with its zone.
	VNets    map[string]string
	Accounts []*Account
	// Roles have been made or changed through the API.
	Roles map[string][]string `json:",omitempty"`
	// Mappings lists the hosts that have each mapped device, under keys such as "pci/gpu", "usb/key" and
	// "dir/data". A host has a PCI device each time it is listed. All have "hwrng" unless that is a key.
	Mappings map[string][]string `json:",omitempty"`
	// MediatedTypes says, for a key of Mappings, into how many shares of each type one of its devices divides.
	MediatedTypes map[string]map[string]int `json:",omitempty"`
	// CustomCPUs are the names of the cluster's own CPU models. The prefix "custom-" is optional.
	CustomCPUs []string `json:",omitempty"`
	// TagAccess limits the tags of a token without Sys.Modify on /: to AllowedTags with "list", to those
	// and the tags in use with "existing", or to "none". Such a token never gets RegisteredTags.
	TagAccess                   string   `json:",omitempty"`
	AllowedTags, RegisteredTags []string `json:",omitempty"`
	// VMs holds templates and containers too, by VMID.
	VMs map[int]*VM
	// Volumes is keyed by host/volid. The host is empty on shared storage.
	Volumes map[string]*Volume
	// StrayUploads are the copies of uploads that lie outside any storage.
	StrayUploads []StrayUpload `json:",omitempty"`
	// Images are what the hosts can download, by URL.
	Images map[string]*Image `json:",omitempty"`
	// StrayDownloads are the partial files of killed downloads, as host:path. No API call can remove them.
	StrayDownloads []string `json:",omitempty"`
	// Faults wait for a task. The first that matches is used.
	Faults []Fault

	// Tasks are running, and History has ended. Both have the oldest first.
	Tasks, History []*Task
	// Locks names the task that holds each file or storage lock.
	Locks map[string]string
	// Samples is what the hosts last reported of their VMs, and Pushed is when they did.
	Samples map[int]Sample
	Pushed  time.Time
	// Leases are those of the DHCP server, by MAC address.
	Leases map[string]netip.Addr
	// Serial numbers tasks, VMs and MAC addresses.
	Serial int
}

// ErrorText says where the text of an error is sent.
type ErrorText int

const (
	// PhraseAndMessage is how Proxmox has answered since January 2025.
	PhraseAndMessage ErrorText = iota
	// PhraseOnly leaves the message out of the body, as older servers do.
	PhraseOnly
	// NoText is an older server behind a proxy that drops reason phrases.
	NoText
)

// Delays are how long things take. With the zero value a task has ended when the request that
// starts it returns, and no list is stale.
type Delays struct {
	// Fork is the time from a task's UPID to its first action.
	Fork time.Duration
	// Allocate and Free are how long a task holds a storage's lock. Others wait 10 s for it.
	Allocate, Free time.Duration
	// Copy is the time for the data of a full clone or an import. CloneStep lies between the last stages of any clone.
	Copy, CloneStep                         time.Duration
	Resize, Upload, Download                time.Duration
	Start, Stop, Shutdown, Migrate, Destroy time.Duration
	// Unlock is how long a migration goes on after the configuration has moved, still locked.
	Unlock time.Duration
	// Agent is the time from a guest's start until its agent answers.
	Agent time.Duration
	// HA is the time until the HA manager acts on a request, and Fence until it gives a host up.
	HA, Fence time.Duration
	// Push is the time between the hosts' reports of their VMs, and Expiry how long one is shown.
	Push, Expiry time.Duration
	// Unauthorized delays a 401, Unreachable a 595, and AgentTimeout the news of a silent agent.
	Unauthorized, Unreachable, AgentTimeout time.Duration
}

// Host is what Proxmox calls a node.
type Host struct {
	Name            string
	CPUs, MemoryMiB int
	// OwnMiB is the memory in use beside that of the running VMs.
	OwnMiB  int
	Bridges []string
	// Processor is the model of its CPUs, if that is not the usual one. They have all flags but the MissingFlags.
	Processor    string   `json:",omitempty"`
	MissingFlags []string `json:",omitempty"`
	// Down is set through Simulator.SetHostDown, which also ends what runs on the host.
	Down bool
	// Isolation is set through Simulator.SetHostIsolated.
	Isolation *Isolation `json:",omitempty"`
	// WithoutCorosync is for an isolated host that has restarted since. It knows of no other host, and
	// describes itself as a standalone one.
	WithoutCorosync bool `json:",omitempty"`
	// Portless are the bridges that lead nowhere, and so cannot carry a VLAN.
	Portless []string `json:",omitempty"`
	// BridgeWithoutAddress is for a host whose own address is not on the default bridge.
	BridgeWithoutAddress bool `json:",omitempty"`
	// BridgeMTU has the MTU of each bridge for which it is not 1500.
	BridgeMTU map[string]int `json:",omitempty"`
	// Maintenance is the HA manager's mode. Proxmox still accepts clones and starts on the host.
	Maintenance bool `json:",omitempty"`
	// StatsStalled stands for a pvestatd that has hung for so long that its last report has expired.
	StatsStalled bool `json:",omitempty"`
	// SSHDelay is the time of each login to the host. An upload from another host needs two before it
	// can answer, and loses its connection after 5 s.
	SSHDelay time.Duration `json:",omitempty"`
	// SSHDown fails uploads through other hosts, and migrations to and from the host.
	SSHDown bool `json:",omitempty"`
	// TempFull leaves no room in /var/tmp for the uploads that the host takes.
	TempFull bool `json:",omitempty"`
	// NoInternet fails the host's downloads.
	NoInternet bool `json:",omitempty"`
}

// Storage is an entry of the cluster's storage configuration.
type Storage struct {
	Name string
	// Type is dir, nfs, cifs, cephfs, btrfs, lvm, lvmthin, zfspool or rbd.
	Type string
	// Path is that of a directory.
	Path string `json:",omitempty"`
	// Content holds any of "images", "iso" and "import".
	Content          []string
	Shared, Disabled bool
	// Hosts, if set, are the only ones that have the storage. On those in Offline it does not answer.
	Hosts, Offline []string
	// SizeGiB and UsedGiB do not follow the volumes. A download or an import fails if it needs more than
	// they leave, and a Fault makes any other task run out of space.
	SizeGiB, UsedGiB int64
	// Full fails uploads, downloads and imports.
	Full bool `json:",omitempty"`
	// Busy has someone else hold the storage's lock for good.
	Busy bool `json:",omitempty"`
}

// Volume is a disk, a cloud-init drive, an ISO or a file to import.
type Volume struct {
	// ID is storage:name.
	ID string
	// Host is where it is or, on shared storage, where it was made.
	Host string
	// Owner is the VMID in its name. An ISO has none.
	Owner int
	Bytes int64
	// Linked is true for the disk of a linked clone.
	Linked bool `json:",omitempty"`
	// Foreign is true for a disk or a file to import that neither a clone nor Nodeyard made.
	Foreign bool `json:",omitempty"`
	// Data is the content of an ISO.
	Data []byte `json:",omitempty"`
	// Image is the content of a file to import.
	Image   *Image `json:",omitempty"`
	Created time.Time
}

// VM is a virtual machine, a template or a container.
type VM struct {
	ID         int
	Host, Pool string
	// Serial tells apart the VMs that have had one VMID.
	Serial int
	// Container makes it an LXC container, which takes up its VMID and is listed.
	Container bool `json:",omitempty"`
	// ForImage is true if Nodeyard created it instead of cloning it, as it does for the template of an image.
	ForImage bool `json:",omitempty"`
	Config   Config
	// Pending and PendingDeletes wait for the VM to stop. A true value frees the drive's disk.
	Pending        Config          `json:",omitempty"`
	PendingDeletes map[string]bool `json:",omitempty"`
	// Snapshots has the configuration that each snapshot holds, by name.
	Snapshots map[string]Config `json:",omitempty"`
	Running   bool
	Started   time.Time `json:",omitzero"`
	// HA is the state asked of the HA manager, "started" or "stopped", or empty if it is not managed.
	HA string `json:",omitempty"`
	// ReplicatedTo has the target of each of its replication jobs. The replicas themselves are not simulated.
	ReplicatedTo []string `json:",omitempty"`
	// HAApart and HATogether are the VMs that a rule of HA keeps away from it, and with it.
	HAApart, HATogether []int `json:",omitempty"`
	Guest               Guest `json:",omitzero"`
}

// Token is an API token. Its ID is user@realm!name.
type Token struct{ ID, Secret string }

// Header returns the value of the Authorization header.
func (t Token) Header() string { return "PVEAPIToken=" + t.ID + "=" + t.Secret }

// Account is a token and what it may do.
type Account struct {
	Token Token
	ACLs  []ACL
	// Separate is true for a token that does not have its user's permissions.
	Separate bool `json:",omitempty"`
	// Expires is the last second, in Unix time, in which the token is valid. Zero means always.
	Expires int64 `json:",omitempty"`
	// Password and Comment are those of a user's own account. With OneTimeCode, a login needs that second factor.
	Password, OneTimeCode, Comment string `json:",omitempty"`
}

// ACL grants privileges on a path and below it, in place of those granted further up. Privileges
// that the site's version does not have are ignored.
type ACL struct {
	Path        string
	Privileges  []string
	NoPropagate bool `json:",omitempty"`
	// Role, if set, is the one that the privileges follow.
	Role string `json:",omitempty"`
}

// Fault makes tasks go wrong. It strikes when a task has passed its checks and holds its VM's file
// lock, and before it has any effect; a clone has written its locked stub by then.
type Fault struct {
	// Task is the type, such as TaskClone. TaskConfig also covers PUT, which then fails with a 500.
	Task string
	// VMID and Host narrow the fault if set. For a clone, either of its VMIDs and hosts matches.
	VMID int
	Host string
	// Times is the number of tasks to strike. Zero means one, and a negative number all.
	Times int

	// Exit is the exit status. With "WARNINGS: n" the task does its work.
	Exit string
	// Hang holds the task up until it is stopped, or until Simulator.ResumeTasks.
	Hang bool
	// Kill ends the worker without any cleaning up.
	Kill bool
	// NoWorker fails the request instead, with "got no worker upid".
	NoWorker bool
	// Late has the fault strike after the work is done.
	Late bool
	// Midway has it strike when half of a download or an import is done, or when a new template has
	// its flag and not yet its base disks. It spares every other task.
	Midway bool `json:",omitempty"`
}

// Host returns the host of that name, or nil.
func (s *Site) Host(name string) *Host {
	return first(s.Hosts, func(h *Host) bool { return h.Name == name })
}

// Storage returns the storage of that name, or nil.
func (s *Site) Storage(name string) *Storage {
	return first(s.Storages, func(storage *Storage) bool { return storage.Name == name })
}

// Account returns the account of the token with that ID, or nil.
func (s *Site) Account(tokenID string) *Account {
	return first(s.Accounts, func(a *Account) bool { return a.Token.ID == tokenID })
}

func first[T any](items []*T, matches func(*T) bool) *T {
	if i := slices.IndexFunc(items, matches); i >= 0 {
		return items[i]
	}
	return nil
}

func (s *Site) nextSerial() int {
	s.Serial++
	return s.Serial
}

func (s *Site) isUp(host string) bool {
	h := s.Host(host)
	return h != nil && !h.Down
}

// load finds a VM as one host does, which cannot tell a missing one from one that is elsewhere.
func (s *Site) load(host string, vmid int) (*VM, error) {
	if vm := s.knownVM(host, vmid); vm != nil && vm.Host == host && !vm.Container {
		return vm, nil
	}
	return nil, failure("Configuration file 'nodes/%s/qemu-server/%d.conf' does not exist", host, vmid)
}

// locate is load with the other of Proxmox's two texts.
func (s *Site) locate(host string, vmid int) (*VM, error) {
	vm, err := s.load(host, vmid)
	if err != nil {
		return nil, failure("unable to find configuration file for VM %d on node '%s'", vmid, host)
	}
	return vm, nil
}

func (vm *VM) isTemplate() bool { return vm.Config["template"] == "1" }

func (vm *VM) unlocked() error {
	if lock := vm.Config["lock"]; lock != "" {
		return failure("VM is locked (%s)", lock)
	}
	return nil
}

func (vm *VM) unprotected(action string) error {
	if vm.Config["protection"] == "1" {
		return failure("%s - protection mode enabled", action)
	}
	return nil
}

func (vm *VM) status() string {
	if vm.Running {
		return "running"
	}
	return "stopped"
}
