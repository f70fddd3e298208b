package bootstrap

import (
	"net/netip"
	"regexp"
	"strings"
)

// environmentPath and the variables' names are those of IONOS's provider, so that a KubeadmConfig
// written for it works unchanged. The control plane's host is our own addition.
const environmentPath = "/etc/proxmox-env"

var (
	bareValue   = regexp.MustCompile(`\A[\w.:/@+-]*\z`)
	valueEscape = strings.NewReplacer(`\`, `\\`, `"`, `\"`, `$`, `\$`, "`", "\\`")
)

// environment returns a file that both systemd and a shell can read.
func environment(guest Guest) string {
	var file strings.Builder
	set := func(name, value string) {
		if !bareValue.MatchString(value) {
			value = `"` + valueEscape.Replace(value) + `"`
		}
		if value != "" {
			file.WriteString("COREOS_CUSTOM_" + name + "=" + value + "\n")
		}
	}
	set("HOSTNAME", guest.Hostname)
	set("INSTANCE_ID", guest.InstanceID)
	set("PROVIDER_ID", guest.ProviderID)
	// IONOS's provider includes the prefix length too.
	if address := mainAddress(guest.outsideVRFs(), true); address.IsValid() {
		set("PRIVATE_IPV4", address.String())
	}
	if address := mainAddress(guest.outsideVRFs(), false); address.IsValid() {
		set("PRIVATE_IPV6", address.String())
	}
	set("CONTROL_PLANE_HOST", guest.ControlPlaneHost)
	return file.String()
}

// mainAddress returns the first static address of a family, preferring an interface with a default gateway.
func mainAddress(interfaces []Interface, ipv4 bool) netip.Prefix {
	var first netip.Prefix
	for _, nic := range interfaces {
		address := nic.address(ipv4)
		if address.IsValid() && nic.gateway(ipv4).IsValid() {
			return address
		}
		if !first.IsValid() {
			first = address
		}
	}
	return first
}
