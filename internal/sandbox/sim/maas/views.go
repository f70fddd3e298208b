package maas

import (
	"fmt"
	"net/netip"
	"strings"
)

// The views are the replies' JSON. Pointers stand for what MAAS sends as null.

// object is a view whose keys differ between versions, or are mostly there for their weight.
type object map[string]any

// none is an empty array.
var none = []object{}

func nullIfEmpty(value string) *string {
	if value == "" {
		return nil
	}
	return &value
}

type versionView struct {
	Capabilities []string `json:"capabilities"`
	Version      string   `json:"version"`
	Subversion   string   `json:"subversion"`
}

type userView struct {
	Username    string `json:"username"`
	Email       string `json:"email"`
	IsSuperuser bool   `json:"is_superuser"`
	IsLocal     bool   `json:"is_local"`
	ResourceURI string `json:"resource_uri"`
}

// namedView is a zone, a pool, a tag or a domain.
func namedView(collection string, id int, name string) object {
	view := object{"name": name, "resource_uri": apiRoot + collection + "/" + name + "/"}
	switch collection {
	case "tags":
		view["definition"], view["comment"], view["kernel_opts"] = "", "", ""
	case "domains":
		view["id"], view["authoritative"], view["ttl"], view["is_default"], view["resource_record_count"] = id, true, nil, name == DefaultDomain, 0
	default:
		view["id"], view["description"] = id, ""
	}
	return view
}

func (s *Simulator) imageView(id int) object {
	image := s.site.Images[id]
	view := object{
		"id": id, "type": "Uploaded", "name": image.Name, "architecture": image.Architecture, "subarches": "generic",
		"resource_uri": fmt.Sprintf("%sboot-resources/%d/", apiRoot, id),
	}
	if s.site.Minor >= 4 {
		view["last_deployed"] = nil
	}
	switch synced := strings.Contains(image.Name, "/"); {
	case synced && s.site.Minor >= 4:
		view["type"], view["platform"], view["supported_platforms"] = "Synced", "generic", "generic"
	case synced:
		view["type"] = "Synced"
	case s.site.Minor >= 5:
		view["title"], view["base_image"] = "", "ubuntu/noble"
	default:
		view["title"] = ""
	}
	return view
}

func (s *Simulator) imageDetail(id int) object {
	const version, size = "20260101", 1 << 30
	image, view, fileType := s.site.Images[id], s.imageView(id), "root-tgz"
	switch {
	case image.DiskOnly:
		fileType = "root-dd.gz"
	case view["type"] == "Synced":
		fileType = "squashfs"
	}
	file := object{"filename": fileType, "filetype": fileType, "sha256": strings.Repeat("0", 64), "size": size, "complete": !image.Incomplete}
	set := object{"version": version, "label": "stable", "size": size, "complete": !image.Incomplete, "files": object{fileType: file}}
	if s.site.Minor >= 5 {
		file["filename_on_disk"] = "0000000"
	}
	if image.Incomplete {
		set["progress"], file["progress"], file["upload_uri"] = 0, 0, fmt.Sprintf("%sboot-resources/%d/upload/1/", apiRoot, id)
	}
	view["sets"] = object{version: set}
	return view
}

type eventsView struct {
	Count   int         `json:"count"`
	Events  []eventView `json:"events"`
	NextURI string      `json:"next_uri"`
	PrevURI *string     `json:"prev_uri"`
}

type eventView struct {
	ID          int    `json:"id"`
	Node        string `json:"node"`
	Hostname    string `json:"hostname"`
	Username    string `json:"username"`
	Level       string `json:"level"`
	Created     string `json:"created"`
	Type        string `json:"type"`
	Description string `json:"description"`
}

type powerView struct {
	State string `json:"state"`
}

type recordView struct {
	ID              int      `json:"id"`
	FQDN            string   `json:"fqdn"`
	AddressTTL      *int     `json:"address_ttl"`
	IPAddresses     []object `json:"ip_addresses"`
	ResourceRecords []object `json:"resource_records"`
	ResourceURI     string   `json:"resource_uri"`
}

func (s *Simulator) recordView(r *Record) recordView {
	view := recordView{ID: r.ID, FQDN: r.fqdn(), AddressTTL: r.TTL, IPAddresses: none, ResourceRecords: none, ResourceURI: fmt.Sprintf("%sdnsresources/%d/", apiRoot, r.ID)}
	if r.CNAME != "" {
		view.ResourceRecords = []object{{"rrtype": "CNAME", "rrdata": r.CNAME}}
	}
	for _, link := range r.Links {
		view.IPAddresses = append(view.IPAddresses, s.addressView(link))
	}
	return view
}

func (s *Simulator) addressView(link RecordLink) object {
	view := object{
		"ip": nil, "alloc_type": 4, "alloc_type_name": "User reserved", "created": "2026-01-01T00:00:00.000", "owner": nil,
		"subnet": nil, "interface_set": none, "resource_uri": apiRoot + "ipaddresses/",
	}
	if address := s.linked(link); address.IsValid() {
		view["ip"] = address.String()
	}
	if h := s.site.Host(link.SystemID); h != nil && link.NIC < len(h.NICs) {
		nic := h.NICs[link.NIC]
		view["alloc_type"], view["alloc_type_name"] = 0, "Automatic"
		if nic.DHCP {
			view["alloc_type"], view["alloc_type_name"] = 6, "Discovered"
		}
		view["subnet"], view["interface_set"] = subnetView(nic.Subnet), interfaceViews(h, link.NIC)[:1]
	}
	return view
}

// publishedView is the entry that all=true adds for each name that has addresses.
func publishedView(fqdn string, addresses []netip.Addr) recordView {
	view := recordView{ID: -1, FQDN: fqdn, ResourceURI: apiRoot + "dnsresources/-1/"}
	for _, address := range addresses {
		view.ResourceRecords = append(view.ResourceRecords, object{
			"rrtype": "A", "rrdata": address.String(), "ttl": 30, "system_id": nil, "node_type": nil, "user_id": nil, "dnsresource_id": nil, "dnsdata_id": nil,
		})
	}
	return view
}
