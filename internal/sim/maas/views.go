package maas

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// The views are the replies' JSON. Pointers stand for what MAAS sends as null.

type versionView struct {
	Capabilities []string `json:"capabilities"`
	Version      string   `json:"version"`
	Subversion   string   `json:"subversion"`
}

type userView struct {
	Username    string `json:"username"`
	IsSuperuser bool   `json:"is_superuser"`
	IsLocal     bool   `json:"is_local"`
}

type namedView struct {
	// ID is nil for a tag, which has none.
	ID          *int   `json:"id,omitempty"`
	Name        string `json:"name"`
	ResourceURI string `json:"resource_uri"`
}

type imageView struct {
	ID           int    `json:"id"`
	Type         string `json:"type"`
	Name         string `json:"name"`
	Architecture string `json:"architecture"`
}

func (i Image) view(id int) imageView {
	view := imageView{ID: id, Type: "Uploaded", Name: i.Name, Architecture: i.Architecture}
	if strings.HasPrefix(i.Name, "ubuntu/") {
		view.Type = "Synced"
	}
	return view
}

type eventsView struct {
	Count  int         `json:"count"`
	Events []eventView `json:"events"`
}

type eventView struct {
	ID          int    `json:"id"`
	Node        string `json:"node"`
	Level       string `json:"level"`
	Created     string `json:"created"`
	Type        string `json:"type"`
	Description string `json:"description"`
}

type powerView struct {
	State string `json:"state"`
}

type hostView struct {
	SystemID      string  `json:"system_id"`
	Hostname      string  `json:"hostname"`
	FQDN          string  `json:"fqdn"`
	Owner         *string `json:"owner"`
	Locked        bool    `json:"locked"`
	Status        int     `json:"status"`
	StatusName    string  `json:"status_name"`
	StatusMessage *string `json:"status_message"`
	PowerState    string  `json:"power_state"`
	OSystem       string  `json:"osystem"`
	DistroSeries  string  `json:"distro_series"`
	// These two are absent before MAAS 3.5 and 3.3.
	ErrorDescription *string `json:"error_description,omitempty"`
	EphemeralDeploy  *bool   `json:"ephemeral_deploy,omitempty"`

	OwnerData           map[string]string `json:"owner_data"`
	WorkloadAnnotations map[string]string `json:"workload_annotations"`

	Zone         namedView  `json:"zone"`
	Pool         namedView  `json:"pool"`
	TagNames     []string   `json:"tag_names"`
	Architecture string     `json:"architecture"`
	CPUCount     int        `json:"cpu_count"`
	Memory       int        `json:"memory"`
	Storage      float64    `json:"storage"`
	SwapSize     *int64     `json:"swap_size"`
	BootDisk     *diskView  `json:"boot_disk"`
	Disks        []diskView `json:"physicalblockdevice_set"`

	IPAddresses   []string        `json:"ip_addresses"`
	BootInterface *interfaceView  `json:"boot_interface"`
	InterfaceSet  []interfaceView `json:"interface_set"`
	ResourceURI   string          `json:"resource_uri"`
}

type diskView struct {
	Name string `json:"name"`
	Size int64  `json:"size"`
}

type interfaceView struct {
	Name     string     `json:"name"`
	Type     string     `json:"type"`
	Params   string     `json:"params"`
	Parents  []string   `json:"parents"`
	Children []string   `json:"children"`
	Links    []linkView `json:"links"`
}

type linkView struct {
	Mode      string     `json:"mode"`
	IPAddress string     `json:"ip_address,omitempty"`
	Subnet    subnetView `json:"subnet"`
}

type subnetView struct {
	CIDR string `json:"cidr"`
}

func nullIfEmpty(value string) *string {
	if value == "" {
		return nil
	}
	return &value
}

func (s *Simulator) view(h *Host) hostView {
	annotations := map[string]string{}
	maps.Copy(annotations, h.Annotations)
	view := hostView{
		SystemID: h.SystemID, Hostname: h.Hostname, FQDN: h.fqdn(), Owner: nullIfEmpty(h.Owner), Locked: h.Locked,
		Status: int(h.Status), StatusName: h.Status.String(), StatusMessage: nullIfEmpty(h.Message), PowerState: h.powerState(),
		OSystem: h.OS, DistroSeries: h.Series, OwnerData: annotations, WorkloadAnnotations: annotations,
		Zone:     namedView{ID: new(slices.Index(s.site.Zones, h.Zone)), Name: h.Zone},
		Pool:     namedView{ID: new(slices.Index(s.site.Pools, h.Pool)), Name: h.Pool},
		TagNames: append([]string{}, h.Tags...), Architecture: h.Architecture,
		CPUCount: h.CPUs, Memory: h.MemoryMiB, Storage: float64(h.DiskGB) * 1000, SwapSize: h.SwapSize,
		Disks:       []diskView{{Name: "sda", Size: int64(h.DiskGB) * 1e9}},
		IPAddresses: []string{}, InterfaceSet: []interfaceView{}, ResourceURI: apiRoot + "machines/" + h.SystemID + "/",
	}
	if s.site.Minor >= 3 {
		view.EphemeralDeploy = &h.InMemory
	}
	if s.site.Minor >= 5 {
		view.ErrorDescription = &h.Error
	}
	// Backward, so that a client that relies on the order of addresses gets the wrong one.
	for i, nic := range slices.Backward(h.NICs) {
		link := linkView{Mode: "auto", Subnet: subnetView{CIDR: nic.Subnet.String()}}
		if nic.Unconfigured {
			link.Mode = "link_up"
		}
		if nic.Address.IsValid() {
			link.IPAddress = nic.Address.String()
			view.IPAddresses = append(view.IPAddresses, link.IPAddress)
		}
		port := interfaceView{Name: fmt.Sprintf("eth%d", i), Type: "physical", Parents: []string{}, Children: []string{}, Links: []linkView{link}}
		if nic.Bridged {
			bridge := interfaceView{Name: fmt.Sprintf("br%d", i), Type: "bridge", Parents: []string{port.Name}, Children: []string{}, Links: port.Links}
			port.Children, port.Links = []string{bridge.Name}, []linkView{}
			view.InterfaceSet = append(view.InterfaceSet, bridge)
		}
		view.InterfaceSet, view.BootInterface = append(view.InterfaceSet, port), &port
	}
	return view
}

type recordView struct {
	ID              int               `json:"id"`
	FQDN            string            `json:"fqdn"`
	AddressTTL      *int              `json:"address_ttl"`
	IPAddresses     []addressView     `json:"ip_addresses"`
	ResourceRecords []otherRecordView `json:"resource_records"`
	ResourceURI     string            `json:"resource_uri"`
}

type otherRecordView struct {
	Type string `json:"rrtype"`
	Data string `json:"rrdata"`
}

type addressView struct {
	IP *string `json:"ip"`
}

func (s *Simulator) recordView(r *Record) recordView {
	view := recordView{ID: r.ID, FQDN: r.fqdn(), AddressTTL: r.TTL, IPAddresses: []addressView{}, ResourceURI: fmt.Sprintf("%sdnsresources/%d/", apiRoot, r.ID)}
	if view.ResourceRecords = []otherRecordView{}; r.CNAME != "" {
		view.ResourceRecords = append(view.ResourceRecords, otherRecordView{Type: "CNAME", Data: r.CNAME})
	}
	for _, link := range r.Links {
		var address addressView
		if linked := s.linked(link); linked.IsValid() {
			address.IP = nullIfEmpty(linked.String())
		}
		view.IPAddresses = append(view.IPAddresses, address)
	}
	return view
}
