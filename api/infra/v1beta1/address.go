package v1beta1

// AddressRange describes static IP addresses that Nodeyard assigns by itself, with no IPAM provider.
type AddressRange struct {
	// addresses lists the addresses to assign. Each entry is a single address, a range such as
	// `192.0.2.10-192.0.2.50`, or a CIDR. Nodeyard skips the gateway, the subnet's network and broadcast addresses,
	// and the endpoint of every cluster.
	// +required
	// +listType=atomic
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=256
	// +kubebuilder:validation:items:MaxLength=100
	Addresses []string `json:"addresses"`

	// prefix is the prefix length of the subnet, such as 24. For IPv4 it is at most 32.
	// +required
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=128
	Prefix int32 `json:"prefix"`

	// gateway is the IP address of the default gateway. Leave it out if the subnet has none.
	// +optional
	// +kubebuilder:validation:MaxLength=45
	// +kubebuilder:validation:XValidation:rule="isIP(self)",message="the gateway must be an IP address"
	Gateway string `json:"gateway,omitempty"`

	// metric is the metric of the default route. The default is 100. For IPv6, the value 100 lets the operating system
	// choose the metric.
	// +optional
	// +kubebuilder:validation:Minimum=0
	Metric *int32 `json:"metric,omitempty"`
}

// IPPoolReference names a pool of a Cluster API IPAM provider.
type IPPoolReference struct {
	// apiGroup is the API group of the pool. The default is `ipam.cluster.x-k8s.io`.
	// +optional
	// +kubebuilder:default=ipam.cluster.x-k8s.io
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	APIGroup string `json:"apiGroup,omitempty"`

	// kind is the kind of the pool, such as `InClusterIPPool`.
	// +required
	// +kubebuilder:validation:Pattern=`^[a-zA-Z]([-a-zA-Z0-9]*[a-zA-Z0-9])?$`
	// +kubebuilder:validation:MaxLength=63
	Kind string `json:"kind"`

	// name is the name of the pool.
	// +required
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$`
	// +kubebuilder:validation:MaxLength=253
	Name string `json:"name"`
}

// ClaimedAddress is one static address in a claim.
type ClaimedAddress struct {
	// slot says what the address is used for, such as one NIC of a VM.
	// +required
	// +kubebuilder:validation:MaxLength=640
	Slot string `json:"slot"`

	// address is the IP address with its prefix length, such as `192.0.2.10/24`. For an address from an IPAM provider,
	// it is empty until the provider answers.
	// +optional
	// +kubebuilder:validation:MaxLength=49
	Address string `json:"address,omitempty"`

	// gateway is the default gateway that came with the address.
	// +optional
	// +kubebuilder:validation:MaxLength=45
	Gateway string `json:"gateway,omitempty"`

	// pool is the IPAM pool that the address comes from, as `GROUP/KIND/NAME`. It is empty if Nodeyard assigned the
	// address from a range.
	// +optional
	// +kubebuilder:validation:MaxLength=571
	Pool string `json:"pool,omitempty"`

	// ipAddressClaim is the name of the IPAddressClaim that requests the address from the pool.
	// +optional
	// +kubebuilder:validation:MaxLength=253
	IPAddressClaim string `json:"ipAddressClaim,omitempty"`
}
