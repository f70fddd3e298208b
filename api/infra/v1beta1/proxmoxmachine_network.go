package v1beta1

// ProxmoxNetwork describes a VM's NICs.
// +kubebuilder:validation:XValidation:rule="!has(self.networkDevices) || self.networkDevices.filter(d, has(d.defaultIPv4) && d.defaultIPv4).size() <= 1",message="only one device can have defaultIPv4"
// +kubebuilder:validation:XValidation:rule="!has(self.networkDevices) || self.networkDevices.filter(d, has(d.defaultIPv6) && d.defaultIPv6).size() <= 1",message="only one device can have defaultIPv6"
type ProxmoxNetwork struct {
	// zone names the entry of the ProxmoxCluster's zoneConfig whose addresses and hosts the VM gets.
	// +optional
	// +kubebuilder:validation:MaxLength=63
	Zone string `json:"zone,omitempty"`

	// networkDevices are the NICs.
	// +optional
	// +listType=map
	// +listMapKey=name
	// +kubebuilder:validation:MaxItems=32
	NetworkDevices []ProxmoxNetworkDevice `json:"networkDevices,omitempty"`

	// vrfs are not supported, and are refused.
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
	// name is the slot, from net0 to net31.
	// +optional
	// +kubebuilder:default=net0
	// +kubebuilder:validation:Pattern=`^net([12]?[0-9]|3[01])$`
	// +kubebuilder:validation:MaxLength=5
	Name string `json:"name,omitempty"`

	// bridge is a bridge or an SDN VNet. Without it, the NIC keeps the template's bridge and VLAN.
	// +optional
	// +kubebuilder:validation:Pattern=`^[a-zA-Z0-9_.-]+$`
	// +kubebuilder:validation:MaxLength=15
	Bridge string `json:"bridge,omitempty"`

	// model of the NIC.
	// +optional
	// +kubebuilder:default=virtio
	// +kubebuilder:validation:Enum=e1000;virtio;rtl8139;vmxnet3
	Model string `json:"model,omitempty"`

	// vlan is the VLAN tag.
	// +optional
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=4094
	VLAN int32 `json:"vlan,omitempty"`

	// mtu of a virtio NIC. 1 means that of the bridge.
	// +optional
	// +kubebuilder:validation:XValidation:rule="self == 1 || (self >= 576 && self <= 65520)",message="an MTU is from 576 to 65520, or 1 for that of the bridge"
	MTU int32 `json:"mtu,omitempty"`

	// linkMtu is the MTU that the guest sets. 1 leaves it alone.
	// +optional
	// +kubebuilder:validation:XValidation:rule="self == 1 || (self >= 576 && self <= 65520)",message="an MTU is from 576 to 65520, or 1 to leave it alone"
	LinkMTU int32 `json:"linkMtu,omitempty"`

	// queues is the number of packet queues.
	// +optional
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=64
	Queues int32 `json:"queues,omitempty"`

	// defaultIPv4 gives this NIC the address from the cluster's ipv4Config. If no NIC says true, the
	// lowest one gets it, unless that one says false or has dhcp4.
	// +optional
	DefaultIPv4 *bool `json:"defaultIPv4,omitempty"`

	// defaultIPv6 is the same for ipv6Config and dhcp6.
	// +optional
	DefaultIPv6 *bool `json:"defaultIPv6,omitempty"`

	// dhcp4 turns DHCP for IPv4 on or off.
	// +optional
	DHCP4 *bool `json:"dhcp4,omitempty"`

	// dhcp6 turns DHCPv6 on.
	// +optional
	DHCP6 bool `json:"dhcp6,omitempty"`

	// ipPoolRef gives the NIC one address from each of these pools.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=4
	IPPoolRefs []IPPoolReference `json:"ipPoolRef,omitempty"`

	// dnsServers replace the cluster's on this NIC.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=8
	// +kubebuilder:validation:items:MaxLength=45
	// +kubebuilder:validation:items:XValidation:rule="isIP(self)",message="a DNS server must be an IP address"
	DNSServers []string `json:"dnsServers,omitempty"`

	// routes lead through this NIC.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=64
	Routes []ProxmoxRoute `json:"routes,omitempty"`

	// routingPolicy is not supported, and is refused.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:XValidation:rule="size(self) == 0",message="Nodeyard does not set up policy routing: remove routingPolicy, and make the rules with commands in the bootstrap configuration"
	RoutingPolicy []Unsupported `json:"routingPolicy,omitempty"`
}

// ProxmoxRoute is a route in the main table.
type ProxmoxRoute struct {
	// to is a CIDR, an address, or "default".
	// +required
	// +kubebuilder:validation:MaxLength=49
	// +kubebuilder:validation:XValidation:rule="self in ['default', 'all'] || isCIDR(self) || isIP(self)",message="a route leads to a CIDR, an address, or default"
	To string `json:"to"`

	// via is the gateway. Without one, the destination is on the link.
	// +optional
	// +kubebuilder:validation:MaxLength=45
	// +kubebuilder:validation:XValidation:rule="isIP(self)",message="via must be an IP address"
	Via string `json:"via,omitempty"`

	// metric orders routes to one destination, the lowest first.
	// +optional
	// +kubebuilder:validation:Minimum=0
	Metric *int32 `json:"metric,omitempty"`

	// is6 says that a default route without via is for IPv6.
	// +optional
	Is6 bool `json:"is6,omitempty"`

	// table is not supported, and is refused unless it is the main table, 254.
	// +optional
	// +kubebuilder:validation:XValidation:rule="self == 254",message="Nodeyard sets routes in the main table only: remove table"
	Table int32 `json:"table,omitempty"`
}
