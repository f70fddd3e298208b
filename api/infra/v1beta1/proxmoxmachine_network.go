package v1beta1

// ProxmoxNetwork describes a VM's NICs.
// +kubebuilder:validation:XValidation:rule="!has(self.networkDevices) || self.networkDevices.filter(d, has(d.defaultIPv4) && d.defaultIPv4).size() <= 1",message="only one device can have defaultIPv4"
// +kubebuilder:validation:XValidation:rule="!has(self.networkDevices) || self.networkDevices.filter(d, has(d.defaultIPv6) && d.defaultIPv6).size() <= 1",message="only one device can have defaultIPv6"
type ProxmoxNetwork struct {
	// zone names an entry in the ProxmoxCluster's `zoneConfig`. The VM gets its addresses and its host from that zone.
	// By default the VM uses the zone of the host that it is placed on.
	// +optional
	// +kubebuilder:validation:MaxLength=63
	Zone string `json:"zone,omitempty"`

	// networkDevices are the VM's NICs. A NIC that gets no static address uses DHCP for IPv4, unless you set `dhcp4`
	// or `dhcp6`.
	// +optional
	// +listType=map
	// +listMapKey=name
	// +kubebuilder:validation:MaxItems=32
	NetworkDevices []ProxmoxNetworkDevice `json:"networkDevices,omitempty"`

	// vrfs are VRF devices for the VM's operating system to create. Each gives some NICs a routing table of their own.
	// The image must set up its network with netplan, or boot with Ignition.
	// +optional
	// +listType=map
	// +listMapKey=name
	// +kubebuilder:validation:MaxItems=16
	VRFs []ProxmoxVRF `json:"vrfs,omitempty"`
}

// ProxmoxVRF is a Linux VRF (virtual routing and forwarding) device.
// +kubebuilder:validation:XValidation:rule="!has(self.routes) || self.routes.all(r, !has(r.table) || r.table in [0, self.table])",message="a VRF's routes are in the VRF's table: remove table from them"
// +kubebuilder:validation:XValidation:rule="!has(self.routingPolicy) || self.routingPolicy.all(r, !has(r.table) || r.table in [0, self.table])",message="a VRF's rules lead to the VRF's table: remove table from them"
type ProxmoxVRF struct {
	// name is the name of the device in the VM, such as `vrf-ext`.
	// +required
	// +kubebuilder:validation:Pattern=`^[a-zA-Z0-9_][a-zA-Z0-9_.-]*$`
	// +kubebuilder:validation:MaxLength=15
	Name string `json:"name"`

	// table is the number of the VRF's routing table. It cannot be 254 or 255, which are the kernel's own.
	// +required
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:XValidation:rule="self != 254 && self != 255",message="the tables 254 and 255 are the kernel's own: choose another number"
	Table int32 `json:"table"`

	// interfaces names the NICs in the VRF, such as `net1`. Their routes go into the VRF's table.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=32
	// +kubebuilder:validation:items:Pattern=`^net([12]?[0-9]|3[01])$`
	// +kubebuilder:validation:items:MaxLength=5
	Interfaces []string `json:"interfaces,omitempty"`

	// routes are static routes in the VRF's table.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=64
	Routes []ProxmoxRoute `json:"routes,omitempty"`

	// routingPolicy lists rules that send packets to the VRF's table.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=64
	RoutingPolicy []ProxmoxRoutingRule `json:"routingPolicy,omitempty"`
}

// ProxmoxNetworkDevice is one NIC. One that gets no static address uses DHCP for IPv4.
type ProxmoxNetworkDevice struct {
	// name is the NIC's name in Proxmox, from `net0` to `net31`. The default is `net0`.
	// +optional
	// +kubebuilder:default=net0
	// +kubebuilder:validation:Pattern=`^net([12]?[0-9]|3[01])$`
	// +kubebuilder:validation:MaxLength=5
	Name string `json:"name,omitempty"`

	// bridge is the bridge or SDN VNet to connect the NIC to. By default the NIC keeps the bridge and the VLAN that it
	// has in the VM template.
	// +optional
	// +kubebuilder:validation:Pattern=`^[a-zA-Z0-9_.-]+$`
	// +kubebuilder:validation:MaxLength=15
	Bridge string `json:"bridge,omitempty"`

	// model is the model of the NIC. The default is `virtio`.
	// +optional
	// +kubebuilder:default=virtio
	// +kubebuilder:validation:Enum=e1000;virtio;rtl8139;vmxnet3
	Model string `json:"model,omitempty"`

	// vlan is the NIC's VLAN tag.
	// +optional
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=4094
	VLAN int32 `json:"vlan,omitempty"`

	// mtu is the MTU that Proxmox gives a `virtio` NIC, from 576 to 65520. Set 1 to use the MTU of the bridge.
	// +optional
	// +kubebuilder:validation:XValidation:rule="self == 1 || (self >= 576 && self <= 65520)",message="an MTU is from 576 to 65520, or 1 for that of the bridge"
	MTU int32 `json:"mtu,omitempty"`

	// linkMtu is the MTU that the VM's operating system sets on the interface, from 576 to 65520. With 1, or by
	// default, the operating system leaves the MTU unchanged.
	// +optional
	// +kubebuilder:validation:XValidation:rule="self == 1 || (self >= 576 && self <= 65520)",message="an MTU is from 576 to 65520, or 1 to leave it alone"
	LinkMTU int32 `json:"linkMtu,omitempty"`

	// queues is the number of packet queues of the NIC.
	// +optional
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=64
	Queues int32 `json:"queues,omitempty"`

	// firewall puts the NIC behind Proxmox's firewall. The VM gets its firewall rules and options from the VM template.
	// By default the NIC keeps the template's setting, and a new NIC has none.
	// +optional
	Firewall *bool `json:"firewall,omitempty"`

	// defaultIPv4 gives this NIC the address from the cluster's `ipv4Config`. Only one NIC can set it to true. If no
	// NIC does, the NIC with the lowest number gets the address, unless that NIC has `defaultIPv4: false` or `dhcp4:
	// true`.
	// +optional
	DefaultIPv4 *bool `json:"defaultIPv4,omitempty"`

	// defaultIPv6 gives this NIC the address from the cluster's `ipv6Config`. Only one NIC can set it to true. If no
	// NIC does, the NIC with the lowest number gets the address, unless that NIC has `defaultIPv6: false` or `dhcp6:
	// true`.
	// +optional
	DefaultIPv6 *bool `json:"defaultIPv6,omitempty"`

	// dhcp4 turns DHCP for IPv4 on or off. By default it is on only if the NIC has no static address and does not use
	// `dhcp6`.
	// +optional
	DHCP4 *bool `json:"dhcp4,omitempty"`

	// dhcp6 turns on DHCPv6. The default is false.
	// +optional
	DHCP6 bool `json:"dhcp6,omitempty"`

	// ipPoolRef lists pools of Cluster API IPAM providers. The NIC gets one static address from each pool.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=4
	IPPoolRefs []IPPoolReference `json:"ipPoolRef,omitempty"`

	// dnsServers are the IP addresses of the DNS servers for this NIC. They replace the cluster's `dnsServers`.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=8
	// +kubebuilder:validation:items:MaxLength=45
	// +kubebuilder:validation:items:XValidation:rule="isIP(self)",message="a DNS server must be an IP address"
	DNSServers []string `json:"dnsServers,omitempty"`

	// routes are static routes through this NIC.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=64
	Routes []ProxmoxRoute `json:"routes,omitempty"`

	// routingPolicy lists rules that send packets to other routing tables. Each rule needs a `table`. The image must
	// set up its network with netplan, or boot with Ignition.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=64
	// +kubebuilder:validation:items:XValidation:rule="has(self.table) && self.table > 0",message="a NIC's rule needs the table that it leads to"
	RoutingPolicy []ProxmoxRoutingRule `json:"routingPolicy,omitempty"`
}

// ProxmoxRoutingRule chooses a routing table by a packet's addresses, as `ip rule` does.
// +kubebuilder:validation:XValidation:rule="has(self.from) || has(self.to)",message="a rule needs from, to or both"
type ProxmoxRoutingRule struct {
	// from matches the packet's source: a CIDR, an IP address, or `all`.
	// +optional
	// +kubebuilder:validation:MaxLength=49
	// +kubebuilder:validation:XValidation:rule="self in ['default', 'all'] || isCIDR(self) || isIP(self)",message="from must be a CIDR, an address, or all"
	From string `json:"from,omitempty"`

	// to matches the packet's destination: a CIDR, an IP address, or `all`.
	// +optional
	// +kubebuilder:validation:MaxLength=49
	// +kubebuilder:validation:XValidation:rule="self in ['default', 'all'] || isCIDR(self) || isIP(self)",message="to must be a CIDR, an address, or all"
	To string `json:"to,omitempty"`

	// table is the number of the routing table for the packets that match. In a VRF the default is the VRF's table.
	// +optional
	// +kubebuilder:validation:Minimum=0
	Table int32 `json:"table,omitempty"`

	// priority orders the rules, lowest first. It cannot be 32766, where the kernel looks up the main table. By
	// default the operating system chooses.
	// +optional
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=4294967295
	// +kubebuilder:validation:XValidation:rule="self != 32766",message="the priority 32766 is that of the kernel's rule for the main table: choose another number"
	Priority int64 `json:"priority,omitempty"`

	// is6 makes a rule that names no address, only `all`, an IPv6 rule.
	// +optional
	Is6 bool `json:"is6,omitempty"`
}

// ProxmoxRoute is a static route.
type ProxmoxRoute struct {
	// to is the destination: a CIDR, an IP address, or `default`.
	// +required
	// +kubebuilder:validation:MaxLength=49
	// +kubebuilder:validation:XValidation:rule="self in ['default', 'all'] || isCIDR(self) || isIP(self)",message="a route leads to a CIDR, an address, or default"
	To string `json:"to"`

	// via is the IP address of the gateway. Leave it out if the destination is directly on the link.
	// +optional
	// +kubebuilder:validation:MaxLength=45
	// +kubebuilder:validation:XValidation:rule="isIP(self)",message="via must be an IP address"
	Via string `json:"via,omitempty"`

	// metric ranks routes to the same destination. The route with the lowest metric wins.
	// +optional
	// +kubebuilder:validation:Minimum=0
	Metric *int32 `json:"metric,omitempty"`

	// is6 makes a default route that has no `via` an IPv6 route.
	// +optional
	Is6 bool `json:"is6,omitempty"`

	// table is the number of the routing table. The default is the table of the NIC's VRF, or else the main table, 254.
	// For any other, the image must set up its network with netplan, or boot with Ignition.
	// +optional
	// +kubebuilder:validation:Minimum=0
	Table int32 `json:"table,omitempty"`
}
