package pveschema

var (
	anyString  = property{Type: "string"}
	anyInteger = property{Type: "integer"}
)

// omitted are reads that Proxmox has, but that were cut from the reference copy of its schema. Their
// parameters are declared here, so for these paths a check is not the vendor's word, and nothing is
// known of the reply. Only the parameters that Nodeyard has a use for are allowed.
var omitted = map[string]properties{
	"/cluster/ha/status/current":              {},
	"/cluster/mapping/dir":                    {},
	"/cluster/mapping/pci":                    {},
	"/cluster/mapping/usb":                    {},
	"/nodes/{node}/capabilities/qemu/cpu":     {"node": anyString},
	"/nodes/{node}/dns":                       {"node": anyString},
	"/nodes/{node}/hardware/pci/{pciid}/mdev": {"node": anyString, "pciid": anyString},
	"/nodes/{node}/network":                   {"node": anyString, "type": {Type: "string", Optional: true, Enum: []string{"any_bridge"}}},
	"/nodes/{node}/qemu/{vmid}/snapshot":      {"node": anyString, "vmid": anyInteger},
}
