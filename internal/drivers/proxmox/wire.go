package proxmox

import (
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// These types hold only the fields that the driver uses: the rest vary in type between versions.

// scalar is a value that Proxmox sends now as a string, now as a number, and now not at all.
type scalar string

func (s *scalar) UnmarshalJSON(data []byte) error {
	if data[0] == '"' {
		return json.Unmarshal(data, (*string)(s))
	}
	if *s = scalar(data); *s == "null" {
		*s = ""
	}
	return nil
}

func (s scalar) float() float64 {
	number, _ := strconv.ParseFloat(string(s), 64)
	return number
}

func (s scalar) int() int64 { return int64(s.float()) }

func (s scalar) bool() bool { return s.int() != 0 || s == "true" }

// resource is a row of /cluster/resources. Of a guest's, only the ID, the node and the tags are
// current. The rest is some 10 s old, is missing at first, and may be that of the VMID's last user.
type resource struct {
	Type   string `json:"type"`
	Node   string `json:"node"`
	Status string `json:"status"`

	VMID     scalar `json:"vmid"`
	Name     scalar `json:"name"`
	Tags     scalar `json:"tags"`
	Template scalar `json:"template"`
	Uptime   scalar `json:"uptime"`

	Pool    string `json:"pool"`
	HAState string `json:"hastate"`

	CPUs scalar `json:"maxcpu"`
	// Busy is the share of the CPUs that is in use, from 0 to 1.
	Busy       scalar `json:"cpu"`
	MaxMemory  scalar `json:"maxmem"`
	UsedMemory scalar `json:"mem"`
	MaxDisk    scalar `json:"maxdisk"`
	UsedDisk   scalar `json:"disk"`

	Storage    string `json:"storage"`
	PluginType string `json:"plugintype"`
	Shared     scalar `json:"shared"`
	Content    string `json:"content"`
}

// haRow is a row of /cluster/ha/status/current. That of the type "quorum" is about the host that answers.
type haRow struct {
	Type    string `json:"type"`
	Node    scalar `json:"node"`
	Quorate scalar `json:"quorate"`
}

// memberRow is a row of /cluster/status. That of the type "node" is about a host, and that of "cluster" has the cluster's name.
type memberRow struct {
	Type   string `json:"type"`
	Name   scalar `json:"name"`
	Online scalar `json:"online"`
	Local  scalar `json:"local"`
}

type storageReply struct {
	Active scalar `json:"active"`
}

// interfaceReply is a bridge, a VNet or another interface of a host.
type interfaceReply struct {
	Name   string `json:"iface"`
	Type   string `json:"type"`
	Active scalar `json:"active"`
	// MTU is empty unless the host's configuration states it.
	MTU             scalar `json:"mtu"`
	Ports           string `json:"bridge_ports"`
	BridgeVLANAware scalar `json:"bridge_vlan_aware"`
	VNetVLANAware   scalar `json:"vlanaware"`
}

type mappingReply struct {
	ID string `json:"id"`
	// Entries are property strings, each with a host under "node".
	Entries  []string `json:"map"`
	Mediated scalar   `json:"mdev"`
}

// mdevReply is a type of mediated device, and how many more of it a PCI device can give.
type mdevReply struct {
	Type      string `json:"type"`
	Available scalar `json:"available"`
}

type cpuModelReply struct {
	Name string `json:"name"`
}

// pendingReply is a key of a configuration, with its value now and at the next start.
type pendingReply struct {
	Key     string `json:"key"`
	Value   scalar `json:"value"`
	Pending scalar `json:"pending"`
}

type snapshotReply struct {
	Name string `json:"name"`
}

type optionsReply struct {
	// AllowedTags are those that the token may set if it may not make up its own.
	AllowedTags    []string `json:"allowed-tags"`
	RegisteredTags []string `json:"registered-tags"`
	TagAccess      struct {
		Allow string `json:"user-allow"`
	} `json:"user-tag-access"`
}

type versionReply struct {
	Version string `json:"version"`
}

type powerReply struct {
	Status string `json:"status"`
	Uptime scalar `json:"uptime"`
}

type taskReply struct {
	UPID string `json:"upid"`
	// Status is "running" or "stopped" in a task's own status, and anything in a list.
	Status     string `json:"status"`
	ExitStatus string `json:"exitstatus"`
}

type logLine struct {
	Text string `json:"t"`
}

type volumeReply struct {
	ID string `json:"volid"`
	// Owner is the VMID under which a disk is filed.
	Owner scalar `json:"vmid"`
}

type agentReply struct {
	Interfaces []struct {
		MAC       string `json:"hardware-address"`
		Addresses []struct {
			Address string `json:"ip-address"`
			Prefix  scalar `json:"prefix"`
		} `json:"ip-addresses"`
	} `json:"result"`
}

// properties is a property string such as "local:vm-100-disk-0,size=20G". The value that has no
// key is under "".
type properties map[string]string

func parseProperties(text string) properties {
	parsed := properties{}
	for part := range strings.SplitSeq(text, ",") {
		// Proxmox has no part that is empty or starts with "=".
		switch key, value, keyed := strings.Cut(part, "="); {
		case key == "":
		case keyed:
			parsed[key] = value
		default:
			parsed[""] = part
		}
	}
	return parsed
}

// isOn reads a property that is a boolean.
func isOn(value string) bool {
	return slices.Contains([]string{"1", "on", "yes", "true"}, strings.ToLower(value))
}

// main returns the value that may be written with its key or without.
func (p properties) main(key string) string {
	if value, keyed := p[key]; keyed {
		return value
	}
	return p[""]
}

func (p properties) String() string {
	var parts []string
	for _, key := range slices.Sorted(maps.Keys(p)) {
		parts = append(parts, strings.TrimPrefix(key+"="+p[key], "="))
	}
	return strings.Join(parts, ",")
}

// parseTags returns tags in the form in which they compare: lower case, sorted, each once.
func parseTags(texts ...string) []string {
	tags := strings.FieldsFunc(strings.ToLower(strings.Join(texts, ";")), func(r rune) bool { return strings.ContainsRune(";, ", r) })
	slices.Sort(tags)
	return slices.Compact(tags)
}
