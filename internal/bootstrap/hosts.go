package bootstrap

import (
	"regexp"
	"slices"
	"strings"
)

// A kubelet reports the first address that its host name resolves to. Unless /etc/hosts has the
// name, systemd-resolved answers with every local address, and that includes a virtual IP.

// plainName needs no quotes in /etc/hosts or in a shell.
var plainName = regexp.MustCompile(`\A[a-zA-Z0-9][a-zA-Z0-9.-]*\z`)

// hostsConfig returns the lines of a cloud-config that put the guest's name into /etc/hosts.
func hostsConfig(guest Guest) string {
	var config string
	if mayHaveDefaultRoute(guest) {
		config = "manage_etc_hosts: localhost\n"
	}
	// A bootcmd hides the image's, so there is none where the default route leads to the right address.
	if len(guest.Interfaces) == 1 && guest.Interfaces[0].gateway(true).IsValid() {
		return config
	}
	var commands []string
	for _, line := range hostsLines(guest) {
		commands = append(commands, quote("grep -qxF '"+line+"' /etc/hosts || echo '"+line+"' >>/etc/hosts"))
	}
	if len(commands) > 0 {
		config += keyBoot + ": " + flowList(commands) + "\n"
	}
	return config
}

// hostsFile returns a whole /etc/hosts, or nothing if no entry would help.
func hostsFile(guest Guest) string {
	lines := hostsLines(guest)
	if len(lines) == 0 && mayHaveDefaultRoute(guest) && plainName.MatchString(guest.Hostname) {
		lines = []string{"127.0.1.1 " + guest.Hostname}
	}
	if len(lines) == 0 {
		return ""
	}
	return "127.0.0.1 localhost\n::1 localhost\n" + strings.Join(lines, "\n") + "\n"
}

// hostsLines give the name the first interface's static addresses, unless it has a lease to report.
func hostsLines(guest Guest) []string {
	interfaces := guest.outsideVRFs()
	if len(interfaces) == 0 || interfaces[0].DHCP4 || !plainName.MatchString(guest.Hostname) {
		return nil
	}
	var lines []string
	for _, ipv4 := range []bool{true, false} {
		if address := interfaces[0].address(ipv4); address.IsValid() {
			lines = append(lines, address.Addr().String()+" "+guest.Hostname)
		}
	}
	return lines
}

// mayHaveDefaultRoute says whether a loopback address will do for the name. The kubelet then takes
// the first address of that route's interface, and fails without one.
func mayHaveDefaultRoute(guest Guest) bool {
	return len(guest.Interfaces) == 0 || slices.ContainsFunc(guest.outsideVRFs(), func(i Interface) bool {
		return i.DHCP4 || i.DHCP6 || i.gateway(true).IsValid() || i.gateway(false).IsValid()
	})
}
