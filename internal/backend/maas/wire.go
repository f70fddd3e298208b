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

	Status           status `json:"status"`
	StatusName       string `json:"status_name"`
	StatusMessage    string `json:"status_message"`
	ErrorDescription string `json:"error_description"`
	PowerState       string `json:"power_state"`

	Zone         named         `json:"zone"`
	Pool         named         `json:"pool"`
	Tags         []string      `json:"tag_names"`
	Architecture string        `json:"architecture"`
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
}

// The workload annotations that Nodeyard writes. A key may not hold a slash.
const (
	markAnnotation   = "nodeyard-mark"
	holderAnnotation = "nodeyard-holder"
	userAnnotation   = "nodeyard-user"
)

type annotations struct {
	Mark   string `json:"nodeyard-mark"`
	Holder string `json:"nodeyard-holder"`
	// User is the host's owner at the time of writing.
	User string `json:"nodeyard-user"`
}

type blockDevice struct {
	Bytes int64 `json:"size"`
}

type nic struct {
	Name    string   `json:"name"`
	Parents []string `json:"parents"`
	Links   []link   `json:"links"`
}

type link struct {
	// Mode is link_up for a link that never gets an address.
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

type bootResource struct {
	Name         string `json:"name"`
	Architecture string `json:"architecture"`
}

type eventsReply struct {
	Events []struct {
		Type        string `json:"type"`
		Description string `json:"description"`
	} `json:"events"`
}

type powerReply struct {
	State string `json:"state"`
}

type dnsResource struct {
	// ID is -1 for the name of a host.
	ID        int `json:"id"`
	Addresses []struct {
		// IP is empty for a link to an address that a release took away.
		IP string `json:"ip"`
	} `json:"ip_addresses"`
	// Others are the records that are no addresses, such as a CNAME.
	Others []struct{} `json:"resource_records"`
}
