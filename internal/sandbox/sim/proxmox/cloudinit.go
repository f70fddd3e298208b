package proxmox

import (
	"bytes"
	"cmp"
	"encoding/json"
	"maps"
	"net"
	"net/netip"
	"regexp"
	"slices"
	"strings"

	"sigs.k8s.io/yaml"
)

// seed is what a guest makes of its data source.
type seed struct {
	userData []byte
	metaData map[string]string
	hostname string
	// network returns the set-up for a guest with these NICs.
	network func(macs []string) []Link
	// lasts is true if the guest never looks for a data source again.
	lasts bool
}

// readSeed reports false for an image that a guest would pass over.
func readSeed(image []byte) (seed, bool) {
	label, files := readISO(image)
	userData, hasUserData := files["user-data"]
	metaData, hasMetaData := files["meta-data"]
	found := seed{userData: userData, metaData: readMetaData(metaData)}
	if config, isIgnition := readIgnition(userData); isIgnition {
		found.hostname, found.network, found.lasts = config.hostname(), config.network, true
		return found, label == "cidata"
	}
	found.hostname, _, _ = strings.Cut(found.metaData["local-hostname"], ".")
	found.lasts = keepsCache(userData) || keepsCache(files["vendor-data"])
	found.network = fallbackNetwork
	if config := files["network-config"]; len(bytes.TrimSpace(config)) > 0 {
		found.network = func([]string) []Link { return readNetworkConfig(config) }
	}
	return found, (label == "cidata" || label == "CIDATA") && hasUserData && hasMetaData
}

// readMetaData returns the scalars. Like cloud-init, it offers a key with dashes with underscores too.
func readMetaData(text []byte) map[string]string {
	var fields map[string]json.RawMessage
	if yaml.Unmarshal(text, &fields) != nil {
		return nil
	}
	data := map[string]string{}
	for key, raw := range fields {
		value := string(raw)
		if value == "" || value == "null" || raw[0] == '{' || raw[0] == '[' {
			continue
		}
		if raw[0] == '"' {
			_ = json.Unmarshal(raw, &value) // It was parsed above.
		}
		data[key], data[strings.ReplaceAll(key, "-", "_")] = value, value
	}
	return data
}

var (
	cloudConfigHeader = regexp.MustCompile(`\A\s*(## template: ?jinja\s*\n)?#cloud-config\s`)
	manualCacheClean  = regexp.MustCompile(`(?m)^manual_cache_clean: +true\s*$`)
)

func keepsCache(text []byte) bool {
	if !cloudConfigHeader.Match(text) || !bytes.Contains(text, []byte("manual_cache_clean")) {
		return false
	}
	var config struct {
		Manual bool `json:"manual_cache_clean"`
	}
	if yaml.Unmarshal(text, &config) != nil {
		// A jinja template need not be YAML before it is rendered.
		return manualCacheClean.Match(text)
	}
	return config.Manual
}

// networkConfig is version 1 or 2 of cloud-init's format.
type networkConfig struct {
	Network   *networkConfig      `json:"network"`
	Version   int                 `json:"version"`
	Config    []device            `json:"config"`
	Ethernets map[string]ethernet `json:"ethernets"`
}

type device struct {
	Type    string `json:"type"`
	Name    string `json:"name"`
	MAC     string `json:"mac_address"`
	Subnets []struct {
		Type    string `json:"type"`
		Address string `json:"address"`
		Netmask string `json:"netmask"`
	} `json:"subnets"`
}

type ethernet struct {
	Match struct {
		MAC string `json:"macaddress"`
	} `json:"match"`
	SetName   string         `json:"set-name"`
	DHCP4     bool           `json:"dhcp4"`
	DHCP6     bool           `json:"dhcp6"`
	Addresses []netip.Prefix `json:"addresses"`
}

// readNetworkConfig returns nothing for a faulty file, which leaves the guest without a network.
func readNetworkConfig(text []byte) []Link {
	config := &networkConfig{}
	if yaml.Unmarshal(text, config) != nil {
		return nil
	}
	var links []Link
	switch config = cmp.Or(config.Network, config); config.Version {
	case 1:
		for _, d := range config.Config {
			if d.Type == "physical" {
				links = append(links, d.link())
			}
		}
	case 2:
		for _, id := range slices.Sorted(maps.Keys(config.Ethernets)) {
			e := config.Ethernets[id]
			links = append(links, Link{MAC: strings.ToLower(e.Match.MAC), Name: e.SetName, Addresses: e.Addresses, DHCP4: e.DHCP4, DHCP6: e.DHCP6})
		}
	}
	return links
}

func (d device) link() Link {
	link := Link{MAC: strings.ToLower(d.MAC), Name: d.Name}
	for _, subnet := range d.Subnets {
		switch subnet.Type {
		case "dhcp", "dhcp4":
			link.DHCP4 = true
		case "dhcp6", "ipv6_dhcpv6-stateful":
			link.DHCP6 = true
		case "static", "static6":
			if prefix, valid := staticPrefix(subnet.Address, subnet.Netmask); valid {
				link.Addresses = append(link.Addresses, prefix)
			}
		}
	}
	return link
}

func staticPrefix(address, netmask string) (netip.Prefix, bool) {
	if prefix, err := netip.ParsePrefix(address); err == nil {
		return prefix, true
	}
	plain, _ := netip.ParseAddr(address)
	bits := atoi(netmask)
	if mask, err := netip.ParseAddr(netmask); err == nil {
		bits, _ = net.IPMask(mask.AsSlice()).Size()
	}
	prefix := netip.PrefixFrom(plain, bits)
	return prefix, prefix.IsValid() && bits > 0
}
