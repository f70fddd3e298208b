package bootstrap

import "slices"

// networkV1 is network-config for Afterburn, which runs beside Ignition and fails on version 2. It
// reads only these fields, so MTUs and other routes are in the networkd units alone.
type networkV1 struct {
	Version int       `yaml:"version"`
	Config  []entryV1 `yaml:"config"`
}

// entryV1 has no name, which Afterburn would match as well as the MAC address.
type entryV1 struct {
	Type       string     `yaml:"type"`
	MAC        quoted     `yaml:"mac_address,omitempty"`
	Subnets    []subnetV1 `yaml:"subnets,omitempty"`
	DNSServers []quoted   `yaml:"address,omitempty"`
}

type subnetV1 struct {
	Type    string `yaml:"type"`
	Address quoted `yaml:"address,omitempty"`
	Gateway quoted `yaml:"gateway,omitempty"`
}

func newNetworkV1(interfaces []Interface) networkV1 {
	config := networkV1{Version: 1}
	// Afterburn refuses a second entry of this type.
	dns := entryV1{Type: "nameserver"}
	for _, nic := range interfaces {
		config.Config = append(config.Config, entryV1{Type: "physical", MAC: quoted(nic.MAC.String()), Subnets: subnetsV1(nic)})
		for _, server := range quotedAll(nic.DNSServers) {
			if !slices.Contains(dns.DNSServers, server) {
				dns.DNSServers = append(dns.DNSServers, server)
			}
		}
	}
	if len(dns.DNSServers) > 0 {
		config.Config = append(config.Config, dns)
	}
	return config
}

func subnetsV1(nic Interface) []subnetV1 {
	var subnets []subnetV1
	// Of the two, Afterburn keeps the last.
	if nic.DHCP6 {
		subnets = append(subnets, subnetV1{Type: "dhcp6"})
	}
	if nic.DHCP4 {
		subnets = append(subnets, subnetV1{Type: "dhcp4"})
	}
	for _, address := range nic.Addresses {
		ipv4 := address.Addr().Is4()
		subnet := subnetV1{Type: "static6", Address: quoted(address.String())}
		if ipv4 {
			subnet.Type = "static"
		}
		if gateway := nic.gateway(ipv4); gateway.IsValid() && address == nic.address(ipv4) {
			subnet.Gateway = quoted(gateway.String())
		}
		subnets = append(subnets, subnet)
	}
	return subnets
}
