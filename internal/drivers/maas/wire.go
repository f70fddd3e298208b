package maas

// These types hold only the fields that the driver uses: the rest vary in type between versions.

type named struct {
	Name string `json:"name"`
}

type host struct {
	SystemID string `json:"system_id"`
	Hostname string `json:"hostname"`
	FQDN     string `json:"fqdn"`
	Owner    string `json:"owner"`
	Locked   bool   `json:"locked"`

	Status     status `json:"status"`
	StatusName string `json:"status_name"`
	// StatusMessage is only the latest event, which can be an earlier tenant's.
	StatusMessage string `json:"status_message"`
	// ErrorDescription is nil before 3.5. It is current only while the host is Broken.
	ErrorDescription *string `json:"error_description"`
	PowerState       string  `json:"power_state"`
	PowerType        string  `json:"power_type"`

	Zone         named         `json:"zone"`
	Pool         named         `json:"pool"`
	Tags         []string      `json:"tag_names"`
	Architecture string        `json:"architecture"`
	MinKernel    string        `json:"min_hwe_kernel"`
	CPUCount     int32         `json:"cpu_count"`
	MemoryMiB    int32         `json:"memory"`
	SwapSize     *int64        `json:"swap_size"`
	BootDisk     *blockDevice  `json:"boot_disk"`
	Disks        []blockDevice `json:"physicalblockdevice_set"`

	OS       string `json:"osystem"`
	Series   string `json:"distro_series"`
	InMemory bool   `json:"ephemeral_deploy"`

	Annotations annotations `json:"workload_annotations"`

	IPAddresses   []string `json:"ip_addresses"`
	BootInterface *nic     `json:"boot_interface"`
	Interfaces    []nic    `json:"interface_set"`

	// markChecked is true once the event log has told whether the annotations of a host without an
	// owner count, and markCounts is then the answer.
	markChecked, markCounts bool
	// erasureOverdue is true if the host has long been in Disk erasing, and is not known to be at it.
	erasureOverdue bool
}

// powerError is the power state of a host whose BMC did not answer MAAS's last query.
const powerError = "error"

// The workload annotations that Nodeyard writes. A key may not hold a slash.
const (
	markAnnotation       = "nodeyard-mark"
	holderAnnotation     = "nodeyard-holder"
	userAnnotation       = "nodeyard-user"
	quarantineAnnotation = "nodeyard-quarantine"
	outageAnnotation     = "nodeyard-outage"
	eraseAnnotation      = "nodeyard-erase"
)

type annotations struct {
	Mark   string `json:"nodeyard-mark"`
	Holder string `json:"nodeyard-holder"`
	// User is the host's owner at the time of writing.
	User string `json:"nodeyard-user"`
	// Quarantine is why Nodeyard has set the host aside.
	Quarantine string `json:"nodeyard-quarantine"`
	// Outage is set if the deployment failed while no rack controller was connected.
	Outage string `json:"nodeyard-outage"`
	// Erase is the mode that the machine had when it took the host.
	Erase string `json:"nodeyard-erase"`
}

type blockDevice struct {
	ID         int         `json:"id"`
	Name       string      `json:"name"`
	Bytes      int64       `json:"size"`
	Tags       []string    `json:"tags"`
	Filesystem filesystem  `json:"filesystem"`
	UsedFor    string      `json:"used_for"`
	Partitions []partition `json:"partitions"`
}

type partition struct {
	UsedFor    string     `json:"used_for"`
	Filesystem filesystem `json:"filesystem"`
}

type filesystem struct {
	MountPoint string `json:"mount_point"`
}

type nic struct {
	Name    string   `json:"name"`
	Parents []string `json:"parents"`
	Links   []link   `json:"links"`
}

// The modes of a link that has no address of its own.
const (
	modeLinkUp = "link_up"
	modeDHCP   = "dhcp"
)

type link struct {
	Mode      string `json:"mode"`
	IPAddress string `json:"ip_address"`
	Subnet    struct {
		CIDR string `json:"cidr"`
	} `json:"subnet"`
}

// status is MAAS's number for a host's state. Numbers that are not named here are tolerated.
type status int

const (
	statusReady             status = 4
	statusDeployed          status = 6
	statusBroken            status = 8
	statusDeploying         status = 9
	statusAllocated         status = 10
	statusFailedDeployment  status = 11
	statusReleasing         status = 12
	statusFailedReleasing   status = 13
	statusDiskErasing       status = 14
	statusFailedDiskErasing status = 15
)

type user struct {
	Name    string `json:"username"`
	IsAdmin bool   `json:"is_superuser"`
	// IsLocal is false for a user of an external identity service, whose rights are set per pool.
	IsLocal bool `json:"is_local"`
}

type versionReply struct {
	Version string `json:"version"`
}

type domain struct {
	Name      string `json:"name"`
	IsDefault bool   `json:"is_default"`
}

type bootResource struct {
	ID           int    `json:"id"`
	Name         string `json:"name"`
	Architecture string `json:"architecture"`
	// BaseImage is the release that an uploaded image is built on. It is listed from 3.5.
	BaseImage string `json:"base_image"`
}

type bootResourceDetail struct {
	// Sets are the image's versions.
	Sets map[string]struct {
		Complete bool `json:"complete"`
		Files    map[string]struct {
			Type string `json:"filetype"`
		} `json:"files"`
	} `json:"sets"`
}

type eventsReply struct {
	// Events are newest first.
	Events []event `json:"events"`
}

type event struct {
	ID          int    `json:"id"`
	Level       string `json:"level"`
	Type        string `json:"type"`
	Description string `json:"description"`
	Username    string `json:"username"`
}

type powerReply struct {
	State string `json:"state"`
}

type dnsResource struct {
	// ID is -1 for the name of a host.
	ID        int             `json:"id"`
	Addresses []recordAddress `json:"ip_addresses"`
	// Others are the records that are no addresses, such as a CNAME.
	Others []struct{} `json:"resource_records"`
}

type recordAddress struct {
	// IP is empty for a link to an address that a release took away.
	IP     string      `json:"ip"`
	Type   addressType `json:"alloc_type"`
	Subnet struct {
		CIDR string `json:"cidr"`
	} `json:"subnet"`
}

type addressType int

const (
	// addressReserved belongs to no host.
	addressReserved addressType = 4
	addressLeased   addressType = 6
)
