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

	// vrfs is not supported, and must be empty. Set up VRFs with files and commands in the bootstrap configuration.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:XValidation:rule="size(self) == 0",message="Nodeyard does not set up VRFs: remove vrfs, and make them with files and commands in the bootstrap configuration"
	VRFs []Unsupported `json:"vrfs,omitempty"`
}

// Unsupported stands for a setting of an earlier provider that Nodeyard lacks.
// +kubebuilder:pruning:PreserveUnknownFields
type Unsupported struct{}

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

	// routingPolicy is not supported, and must be empty. Set up policy routing with commands in the bootstrap
	// configuration.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:XValidation:rule="size(self) == 0",message="Nodeyard does not set up policy routing: remove routingPolicy, and make the rules with commands in the bootstrap configuration"
	RoutingPolicy []Unsupported `json:"routingPolicy,omitempty"`
}

// ProxmoxRoute is a route in the main table.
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

	// table can only be 254, the main routing table. Other tables are not supported.
	// +optional
	// +kubebuilder:validation:XValidation:rule="self == 254",message="Nodeyard sets routes in the main table only: remove table"
	Table int32 `json:"table,omitempty"`
}
