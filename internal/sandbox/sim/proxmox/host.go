package proxmox

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"
)

const defaultMTU = 1500

func (s *Site) hasBridge(h *Host, bridge string) bool {
	return s.VNets[bridge] != "" || slices.Contains(h.Bridges, bridge)
}

func (h *Host) mtu(bridge string) int { return cmp.Or(h.BridgeMTU[bridge], defaultMTU) }

type bridgeView struct {
	Iface     string   `json:"iface"`
	Type      string   `json:"type"`
	Active    int      `json:"active"`
	Autostart int      `json:"autostart"`
	Priority  int      `json:"priority"`
	Method    string   `json:"method"`
	Method6   string   `json:"method6"`
	Families  []string `json:"families"`
	Ports     string   `json:"bridge_ports"`
	STP       string   `json:"bridge_stp"`
	Delay     string   `json:"bridge_fd"`
	// MTU is the text of the interfaces file, and is left out unless that sets it.
	MTU string `json:"mtu,omitempty"`
	addressView
}

type vnetView struct {
	Iface string `json:"iface"`
	Type  string `json:"type"`
	// Active is a string here, and a number for a bridge.
	Active    string `json:"active"`
	IPAM      int    `json:"ipam"`
	VLANAware int    `json:"vlanaware"`
}

var networkType = oneOf(strings.Fields("bridge bond eth alias vlan OVSBridge OVSBond OVSPort OVSIntPort vnet any_bridge any_local_bridge")...)

// listNetworks has only bridges and VNets, and of those only the ones that the token may see.
func (s *Simulator) listNetworks(c call) (reply, error) {
	h, kind, rows := s.site.Host(c.host), c.params["type"], []any{}
	for i, bridge := range h.Bridges {
		if slices.Contains([]string{"", "bridge", "any_bridge", "any_local_bridge"}, kind) && c.seesBridge(bridge) {
			row := bridgeView{Iface: bridge, Type: "bridge", Active: 1, Autostart: 1, Priority: 3 + i, Method: "manual", Method6: "manual", Families: []string{"inet"}, STP: "off", Delay: "0"}
			if mtu := h.BridgeMTU[bridge]; mtu != 0 {
				row.MTU = strconv.Itoa(mtu)
			}
			if !slices.Contains(h.Portless, bridge) {
				row.Ports = "eno" + strconv.Itoa(i+1)
			}
			s.site.addAddress(&row, h)
			rows = append(rows, row)
		}
	}
	for _, vnet := range slices.Sorted(maps.Keys(s.site.VNets)) {
		if (kind == "any_bridge" || kind == "vnet") && c.seesBridge(vnet) {
			rows = append(rows, vnetView{Iface: vnet, Type: "vnet", Active: "1"})
		}
	}
	return ok(rows), nil
}

// seesBridge is also true for a token that may use only one of the bridge's VLANs.
func (r rights) seesBridge(bridge string) bool {
	path := r.site.bridgePath(bridge)
	return r.may(path, "SDN.Audit", "SDN.Use") || slices.ContainsFunc(r.acls, func(acl ACL) bool {
		return strings.HasPrefix(acl.Path, path+"/") && r.may(acl.Path, "SDN.Audit", "SDN.Use")
	})
}

type usageView struct {
	Total int64 `json:"total"`
	Used  int64 `json:"used"`
	Free  int64 `json:"free"`
	// Avail is sent for a file system, and Available for the memory since version 9.
	Avail     *int64 `json:"avail,omitempty"`
	Available *int64 `json:"available,omitempty"`
}

func usage(total, used int64) usageView {
	return usageView{Total: total, Used: used, Free: total - used}
}

type hostView struct {
	Uptime     int64     `json:"uptime"`
	CPU        float64   `json:"cpu"`
	LoadAvg    []string  `json:"loadavg"`
	PVEVersion string    `json:"pveversion"`
	Memory     usageView `json:"memory"`
	Swap       usageView `json:"swap"`
	RootFS     usageView `json:"rootfs"`
	CPUInfo    struct {
		CPUs    int    `json:"cpus"`
		Cores   int    `json:"cores"`
		Sockets int    `json:"sockets"`
		Model   string `json:"model"`
		Flags   string `json:"flags"`
	} `json:"cpuinfo"`
	Kernel struct {
		Machine string `json:"machine"`
		Release string `json:"release"`
		Sysname string `json:"sysname"`
		Version string `json:"version"`
	} `json:"current-kernel"`
	Boot struct {
		Mode string `json:"mode"`
	} `json:"boot-info"`
}

// hostStatus asks the host itself, and so does not depend on its statistics.
func (s *Simulator) hostStatus(c call) (reply, error) {
	h, release := s.site.Host(c.host), s.site.release()
	usedMiB := h.OwnMiB
	for _, vm := range s.site.VMs {
		if vm.Host == h.Name && vm.Running {
			usedMiB += vm.Config.memoryMiB()
		}
	}
	view := hostView{
		Uptime: 86400, CPU: 0.05, LoadAvg: []string{"0.50", "0.50", "0.50"}, PVEVersion: "pve-manager/" + release.Version + "/" + release.RepoID,
		Memory: usage(int64(h.MemoryMiB)*mib, int64(min(usedMiB, h.MemoryMiB))*mib), RootFS: usage(100*gib, 8*gib),
	}
	view.CPUInfo.CPUs, view.CPUInfo.Cores, view.CPUInfo.Sockets, view.CPUInfo.Model = h.CPUs, h.CPUs, 1, h.processor()
	view.CPUInfo.Flags = strings.Join(h.flags(), " ")
	view.Kernel.Machine, view.Kernel.Release, view.Kernel.Sysname, view.Kernel.Version = "x86_64", "6.14.0-1-pve", "Linux", "#1 SMP"
	view.Boot.Mode, view.RootFS.Avail = "efi", new(view.RootFS.Free)
	if s.site.Version >= 9 {
		view.Memory.Available = new(view.Memory.Free)
	}
	return ok(view), nil
}
