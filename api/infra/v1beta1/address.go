package v1beta1

// AddressRange holds static addresses that Nodeyard gives out itself.
type AddressRange struct {
	// addresses are single addresses, ranges such as 192.0.2.10-192.0.2.50, or CIDRs. The gateway,
	// a subnet's own and broadcast addresses, and every cluster's endpoint are left out.
	// +required
	// +listType=atomic
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=256
	// +kubebuilder:validation:items:MaxLength=100
	Addresses []string `json:"addresses"`

	// prefix is the length of the subnet's prefix.
	// +required
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=128
	Prefix int32 `json:"prefix"`

	// gateway is the default gateway, if there is one.
	// +optional
	// +kubebuilder:validation:MaxLength=45
	// +kubebuilder:validation:XValidation:rule="isIP(self)",message="the gateway must be an IP address"
	Gateway string `json:"gateway,omitempty"`

	// metric is that of the default route, 100 by default. For IPv6, 100 leaves it to the guest.
	// +optional
	// +kubebuilder:validation:Minimum=0
	Metric *int32 `json:"metric,omitempty"`
}

// IPPoolReference names a pool of a Cluster API IPAM provider.
type IPPoolReference struct {
	// apiGroup of the pool.
	// +optional
	// +kubebuilder:default=ipam.cluster.x-k8s.io
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	APIGroup string `json:"apiGroup,omitempty"`

	// kind of the pool.
	// +required
	// +kubebuilder:validation:Pattern=`^[a-zA-Z]([-a-zA-Z0-9]*[a-zA-Z0-9])?$`
	// +kubebuilder:validation:MaxLength=63
	Kind string `json:"kind"`

	// name of the pool.
	// +required
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$`
	// +kubebuilder:validation:MaxLength=253
	Name string `json:"name"`
}

// ClaimedAddress is one static address in a claim.
type ClaimedAddress struct {
	// slot is the driver's name for what the address is for.
	// +required
	// +kubebuilder:validation:MaxLength=640
	Slot string `json:"slot"`

	// address has its prefix length, as in 192.0.2.10/24. It is empty until an IPAM provider answers.
	// +optional
	// +kubebuilder:validation:MaxLength=49
	Address string `json:"address,omitempty"`

	// gateway is the default gateway that came with the address.
	// +optional
	// +kubebuilder:validation:MaxLength=45
	Gateway string `json:"gateway,omitempty"`

	// pool is the IPAM provider's pool, as group/kind/name. It is empty for an address from a range.
	// +optional
	// +kubebuilder:validation:MaxLength=571
	Pool string `json:"pool,omitempty"`

	// ipAddressClaim names the IPAddressClaim that asks the pool.
	// +optional
	// +kubebuilder:validation:MaxLength=253
	IPAddressClaim string `json:"ipAddressClaim,omitempty"`
}
