package maas

import (
	"cmp"
	"fmt"
	"maps"
	"net/netip"
	"slices"
)

// A host has so many disks, unless it has one or none, and at least so many ports, which gives its JSON a real one's size.
const disksOfAHost, portsOfAHost = 4, 4

func (s *Simulator) hostView(h *Host) object {
	annotations := map[string]string{}
	maps.Copy(annotations, h.Annotations)
	view := object{
		"system_id": h.SystemID, "hostname": h.Hostname, "fqdn": h.fqdn(), "owner": nullIfEmpty(h.Owner), "locked": h.Locked,
		"status": int(h.Status), "status_name": h.Status.String(), "status_message": nullIfEmpty(h.Message),
		"power_state": h.powerState(), "power_type": cmp.Or(h.PowerType, "ipmi"),
		"osystem": h.OS, "distro_series": h.Series, "owner_data": annotations, "workload_annotations": annotations,
		"zone":      namedView("zones", slices.Index(s.site.Zones, h.Zone), h.Zone),
		"pool":      namedView("resourcepool", slices.Index(s.site.Pools, h.Pool), h.Pool),
		"domain":    namedView("domains", 0, DefaultDomain),
		"tag_names": append([]string{}, h.Tags...), "architecture": h.Architecture,
		"hwe_kernel": nullIfEmpty(h.Kernel), "min_hwe_kernel": h.MinKernel,
		"cpu_count": h.CPUs, "memory": h.MemoryMiB, "swap_size": h.SwapSize, "resource_uri": apiRoot + "machines/" + h.SystemID + "/",
	}
	if h.PowerType == PowerNone {
		view["power_type"] = ""
	}
	if s.site.Minor >= 3 {
		// Before 3.5 it is false for a host that runs from memory for lack of a disk.
		view["ephemeral_deploy"], view["parent"] = h.InMemory && s.site.Minor >= 5, nil
	}
	if s.site.Minor >= 5 {
		view["error_description"] = h.Error
	}
	if s.site.Minor >= 6 {
		view["enable_kernel_crash_dump"] = false
	}
	addStorage(view, h)
	addNetwork(view, h)
	addUnusedKeys(view, h)
	return view
}

// fill gives one value to many keys.
func (o object) fill(value any, keys ...string) object {
	for _, key := range keys {
		o[key] = value
	}
	return o
}

func addUnusedKeys(view object, h *Host) {
	view.fill(none, "volume_groups", "raids", "bcaches", "cache_sets", "special_filesystems", "virtualblockdevice_set")
	view.fill(nil, "address_ttl", "pod", "virtualmachine_id", "last_sync", "next_sync", "sync_interval",
		"current_testing_result_id", "current_installation_result_id")
	view.fill("", "description", "status_action")
	view.fill(false, "disable_ipv4", "enable_hw_sync")
	for _, test := range []string{"commissioning", "testing", "cpu_test", "memory_test", "storage_test", "network_test", "interface_test", "other_test"} {
		view[test+"_status"], view[test+"_status_name"] = 2, "Passed"
	}
	hardware := object{"cpu_model": "Simulated"}
	for part, facts := range map[string][]string{
		"system":    {"vendor", "product", "family", "version", "sku", "serial"},
		"mainboard": {"vendor", "product", "serial", "version", "firmware_vendor", "firmware_date", "firmware_version"},
		"chassis":   {"vendor", "type", "serial", "version"},
	} {
		for _, fact := range facts {
			hardware[part+"_"+fact] = "Simulated"
		}
	}
	gateway := object{"gateway_ip": nil, "link_id": nil}
	maps.Copy(view, object{
		"hardware_info": hardware, "hardware_uuid": nullUUID, "cpu_speed": 2400, "bios_boot_method": "uefi", "netboot": h.Status != Deployed,
		"node_type": 0, "node_type_name": "Machine", "current_commissioning_result_id": 1, "default_gateways": object{"ipv4": gateway, "ipv6": gateway},
		"numanode_set": []object{{"index": 0, "memory": h.MemoryMiB, "cores": []int{0, 1}, "hugepages_set": none}},
	})
}

const nullUUID = "00000000-0000-0000-0000-000000000000"

func addStorage(view object, h *Host) {
	disks, count := none, disksOfAHost
	if !h.listsDataDisks() {
		count = 1
	}
	view["boot_disk"], view["storage"] = nil, float64(count*h.DiskGB)*1000
	if h.DiskGB > 0 {
		for i := range count {
			disks = append(disks, diskView(h, i))
		}
		view["boot_disk"] = disks[0]
	}
	view.fill(disks, "blockdevice_set", "physicalblockdevice_set")
}

func diskView(h *Host, i int) object {
	name, size := fmt.Sprintf("sd%c", 'a'+i), int64(h.DiskGB)*1e9
	uri := fmt.Sprintf("%snodes/%s/blockdevices/%d/", apiRoot, h.SystemID, i)
	disk := object{
		"id": i, "name": name, "type": "physical", "system_id": h.SystemID, "path": "/dev/disk/by-dname/" + name, "resource_uri": uri,
		"size": size, "available_size": size, "used_size": 0, "block_size": 4096, "numa_node": 0, "used_for": "Unused", "tags": []string{"ssd"}, "partitions": none,
	}.fill("Simulated", "model", "serial", "firmware_version").fill(nil, "uuid", "id_path", "filesystem", "storage_pool", "partition_table_type")
	if i > 0 && h.DisksTagged {
		disk["tags"] = []string{"ssd", WipeTag}
	}
	if i > 0 {
		return disk
	}
	var partitions []object
	for n, mount := range []string{"/boot/efi", "/"} {
		partitions = append(partitions, object{
			"id": n, "device_id": i, "type": "partition", "system_id": h.SystemID, "uuid": nullUUID, "size": size / 2, "bootable": n == 0, "tags": none,
			"path": fmt.Sprintf("/dev/disk/by-dname/%s-part%d", name, n+1), "used_for": "Mounted at " + mount, "resource_uri": fmt.Sprintf("%spartition/%d", uri, n),
			"filesystem": object{"fstype": "ext4", "label": "", "uuid": nullUUID, "mount_point": mount, "mount_options": nil},
		})
	}
	disk["partitions"], disk["partition_table_type"], disk["used_for"], disk["used_size"], disk["available_size"] = partitions, "GPT", "Partitioned", size, 0
	return disk
}

func addNetwork(view object, h *Host) {
	addresses, interfaces := []string{}, none
	view["boot_interface"] = nil
	for i := len(h.NICs); i < portsOfAHost && len(h.NICs) > 0; i++ {
		interfaces = append(interfaces, portView(h, i))
	}
	// Backward, so that a client that relies on the order of addresses gets the wrong one.
	for i, nic := range slices.Backward(h.NICs) {
		if nic.Address.IsValid() {
			addresses = append(addresses, nic.Address.String())
		}
		interfaces = append(interfaces, interfaceViews(h, i)...)
		view["boot_interface"] = interfaces[len(interfaces)-1]
	}
	view["ip_addresses"], view["interface_set"] = addresses, interfaces
}

// interfaceViews returns the interface that has a NIC's link, and then the port below it if that is another.
func interfaceViews(h *Host, i int) []object {
	nic, port := h.NICs[i], portView(h, i)
	link := object{"id": i, "mode": "auto", "subnet": subnetView(nic.Subnet)}
	switch {
	case nic.Unconfigured:
		link["mode"] = "link_up"
	case nic.DHCP:
		link["mode"] = "dhcp"
	}
	if nic.Address.IsValid() {
		link["ip_address"] = nic.Address.String()
	}
	if !nic.Bridged {
		port["links"] = []object{link}
		return []object{port}
	}
	bridge := maps.Clone(port)
	bridge["name"], bridge["type"], bridge["parents"], bridge["links"] = fmt.Sprintf("br%d", i), "bridge", []any{port["name"]}, []object{link}
	port["children"] = []any{bridge["name"]}
	return []object{bridge, port}
}

func portView(h *Host, i int) object {
	return object{
		"id": i, "name": fmt.Sprintf("eth%d", i), "type": "physical", "system_id": h.SystemID, "mac_address": fmt.Sprintf("02:00:00:00:00:%02x", i),
		"params": "", "vlan": vlanView, "effective_mtu": 1500, "firmware_version": nil, "resource_uri": fmt.Sprintf("%snodes/%s/interfaces/%d/", apiRoot, h.SystemID, i),
	}.fill(none, "parents", "children", "links", "tags", "discovered").fill("Simulated", "vendor", "product").
		fill(true, "enabled", "link_connected").fill(10000, "interface_speed", "link_speed").fill(0, "numa_node", "sriov_max_vf")
}

var vlanView = object{
	"id": 1, "vid": 0, "name": "untagged", "mtu": 1500, "dhcp_on": true, "fabric": "fabric-0", "fabric_id": 0, "space": "undefined",
	"primary_rack": "rack01", "resource_uri": apiRoot + "vlans/1/",
}.fill(nil, "secondary_rack", "external_dhcp", "relay_vlan")

func subnetView(subnet netip.Prefix) object {
	return object{
		"id": 1, "name": subnet.String(), "cidr": subnet.String(), "gateway_ip": subnet.Addr().Next().String(), "vlan": vlanView,
		"description": "", "space": "undefined", "rdns_mode": 2, "active_discovery": false, "resource_uri": apiRoot + "subnets/1/",
	}.fill(true, "allow_dns", "allow_proxy", "managed").fill(none, "dns_servers", "disabled_boot_architectures")
}
