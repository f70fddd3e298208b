package maas

import (
	"cmp"
	"errors"
	"net/netip"
	"regexp"
	"slices"
	"strings"

	"github.com/nodeyard/nodeyard/internal/driver"
)

var providerIDForm = regexp.MustCompile(`^maas:///?(?:[^/]*/)?(\w[\w-]*)$`)

func instanceID(providerID, _ string) (string, error) {
	parts := providerIDForm.FindStringSubmatch(providerID)
	if parts == nil {
		return "", errors.New("it is not a valid provider ID for MAAS; correct or remove spec.providerID")
	}
	return parts[1], nil
}

func (h host) instance() driver.Instance {
	instance := driver.Instance{
		ID: h.SystemID, Phase: h.phase(), Power: power(h.PowerState),
		State: h.StatusName, Detail: driver.OneLine(h.detail()),
		Mark: driver.Mark(h.marks().Mark), Holder: h.marks().Holder, Unread: h.lostOwner() && !h.markChecked,
		CannotStart: h.quarantined() && !h.unerased() && h.Status != statusDeploying && h.Status != statusDeployed,
		ProviderID:  "maas:///" + h.Zone.Name + "/" + h.SystemID,
		Hostname:    h.Hostname, FQDN: h.FQDN, Addresses: h.addresses(), Zone: h.Zone.Name, NotedErase: h.notedErase(),
	}
	// None of these is Releasing, for which a machine only watches the list.
	if h.erasureMayBeStuck() {
		if instance.Phase = driver.OutOfService; h.quarantined() {
			instance.Phase = driver.Quarantined
		}
	}
	if h.erasureOverdue && instance.Phase == driver.Releasing {
		instance.Phase = driver.OutOfService
	}
	if h.interrupted() && instance.Phase != driver.Quarantined {
		// Without an address it leaves the DNS record, as it must before its release.
		instance.Interrupted, instance.Addresses = true, nil
	}
	return instance
}

// marks ignores annotations from an earlier tenancy. Only a finished release clears them, so they
// outlive a host's being marked broken and then fixed.
func (h host) marks() annotations {
	if (h.Owner != "" && h.Owner == h.Annotations.User) || (h.Owner == "" && h.Status == statusBroken) || (h.lostOwner() && h.markCounts) {
		return h.Annotations
	}
	return annotations{}
}

// lostOwner is true for a marked host that is in use and has no owner. Before 3.6, marking a host
// broken takes its owner away, and marking it fixed can return it to Deployed.
func (h host) lostOwner() bool {
	return h.Owner == "" && h.Annotations.Mark != "" && slices.Contains([]status{
		statusDeploying, statusDeployed, statusFailedDeployment, statusReleasing, statusFailedReleasing, statusDiskErasing, statusFailedDiskErasing,
	}, h.Status)
}

// markedBroken is also true where MAAS 3.5 could not power the host off, and took the state back.
func (h host) markedBroken() bool {
	return h.Status == statusBroken || (h.Status == statusFailedDeployment && h.Owner == "")
}

// markedFixed is true for a host that says Deployed, although being Broken has taken its OS and its addresses.
func (h host) markedFixed() bool {
	return h.Status == statusDeployed && h.OS == "" && h.PowerState == "off" && (h.Owner == "" || len(h.addresses()) == 0)
}

func (h host) quarantined() bool { return h.marks().Quarantine != "" }

func (h host) interrupted() bool {
	return h.marks().Outage != "" && (h.phase() == driver.Releasing || (h.phase() != driver.Quarantined && (h.Status == statusFailedDeployment || h.releaseFailed())))
}

func (h host) releaseFailed() bool {
	return h.Status == statusFailedReleasing || h.Status == statusFailedDiskErasing
}

// hasBMC is false if only a person can switch the host.
func (h host) hasBMC() bool { return h.PowerType != "" && h.PowerType != "manual" }

// bmcFails goes by MAAS's last poll, which may be five minutes old.
func (h host) bmcFails() bool { return h.hasBMC() && h.PowerState == powerError }

// detail uses the status message only where that is sure to be about the present state.
func (h host) detail() string {
	reason, failed := strings.CutPrefix(h.StatusMessage, eventMarkedFailed+" - ")
	switch {
	case h.unerased() && h.Status != statusReleasing:
		return "Nodeyard has powered it off, and " + h.Annotations.Quarantine + ". " + h.unerasedRemedy()
	case h.Status == statusDiskErasing && !h.hasBMC():
		return "its power type is Manual, so start it by hand, or delete it in MAAS"
	case h.phase() == driver.Releasing && (!h.quarantined() || !h.erasureMayBeStuck()):
		return ""
	case h.quarantined():
		return "Nodeyard has quarantined it, because MAAS could not power it off (" + h.Annotations.Quarantine + ")"
	case h.interrupted():
		return "no rack controller was connected, so it is released to start over"
	case h.Status == statusBroken && h.ErrorDescription != nil:
		return *h.ErrorDescription
	case h.markedFixed():
		return "it was marked broken and then fixed, which left it off and without addresses"
	case h.Status == statusDeploying && h.StatusMessage != eventDeployed:
		return h.StatusMessage
	case failed && (h.Status == statusFailedDeployment || h.releaseFailed()):
		return reason
	default:
		return ""
	}
}

func (h host) bears(mark driver.Mark) bool { return driver.Mark(h.marks().Mark) == mark }

func (h host) String() string { return "host " + h.Hostname + " (" + h.SystemID + ")" }

func (h host) phase() driver.Phase {
	switch {
	case h.Status == statusReleasing, h.Status == statusDiskErasing && !h.unerased():
		return driver.Releasing
	case h.markedBroken(), h.quarantined():
		return driver.Quarantined
	case h.markedFixed():
		return driver.Failed
	}
	switch h.Status {
	case statusReady:
		return driver.Free
	case statusAllocated:
		return driver.Held
	case statusDeploying:
		return driver.Provisioning
	case statusDeployed:
		return driver.Running
	case statusFailedDeployment:
		return driver.Failed
	default:
		return driver.OutOfService
	}
}

// power reads "error" as unknown: a BMC that cannot be queried says nothing of the host.
func power(state string) driver.Power {
	switch state {
	case "on":
		return driver.PowerOn
	case "off":
		return driver.PowerOff
	default:
		return driver.PowerUnknown
	}
}

// addresses puts those of the boot interface first, and IPv4 before IPv6. MAAS promises no order.
func (h host) addresses() []netip.Addr {
	all := slices.Clone(h.IPAddresses)
	onBoot, leased := map[netip.Addr]bool{}, false
	for _, n := range h.Interfaces {
		for _, l := range n.Links {
			all = append(all, l.IPAddress)
			leased = leased || l.Mode == modeDHCP && h.restsOnBootInterface(n, len(h.Interfaces))
			if address, err := netip.ParseAddr(l.IPAddress); err == nil && h.restsOnBootInterface(n, len(h.Interfaces)) {
				onBoot[address] = true
			}
		}
	}
	// An endpoint stays with the first address that it gets, so another interface must not get ahead of the lease.
	if h.Status == statusDeploying && leased && len(onBoot) == 0 {
		return nil
	}
	rank := func(a netip.Addr) int {
		if onBoot[a] {
			return 0
		}
		return 1
	}
	addresses := parseAddresses(all)
	slices.SortFunc(addresses, func(a, b netip.Addr) int { return cmp.Or(rank(a)-rank(b), a.Compare(b)) })
	return slices.Compact(addresses)
}

// restsOnBootInterface follows parents, because a bond or bridge holds the address of its port.
func (h host) restsOnBootInterface(n nic, depth int) bool {
	if h.BootInterface == nil || depth < 0 {
		return false
	}
	return n.Name == h.BootInterface.Name || slices.ContainsFunc(h.Interfaces, func(parent nic) bool {
		return slices.Contains(n.Parents, parent.Name) && h.restsOnBootInterface(parent, depth-1)
	})
}

func parseAddresses(texts []string) []netip.Addr {
	var addresses []netip.Addr
	for _, text := range texts {
		if address, err := netip.ParseAddr(text); err == nil {
			addresses = append(addresses, address)
		}
	}
	return addresses
}

// describe reports only the addresses in the subnets that the settings name, in their order.
func describe(m driver.Machine, instance driver.Instance) driver.Instance {
	settings := typed(m).Settings
	if len(settings.Subnets) == 0 {
		return instance
	}
	var chosen []netip.Addr
	for _, cidr := range settings.Subnets {
		subnet, _ := netip.ParsePrefix(cidr)
		for _, address := range instance.Addresses {
			if subnet.Contains(address) && !slices.Contains(chosen, address) {
				chosen = append(chosen, address)
			}
		}
	}
	instance.Addresses = chosen
	return instance
}

// subnets are those in which the host gets an address.
func (h host) subnets() []netip.Prefix {
	var subnets []netip.Prefix
	for _, n := range h.Interfaces {
		for _, l := range n.Links {
			if subnet, err := netip.ParsePrefix(l.Subnet.CIDR); err == nil && l.Mode != modeLinkUp {
				subnets = append(subnets, subnet)
			}
		}
	}
	return subnets
}

// hasLink looks only at the links that get an address.
func (h host) hasLink(fits func(link) bool) bool {
	return slices.ContainsFunc(h.Interfaces, func(n nic) bool {
		return slices.ContainsFunc(n.Links, func(l link) bool { return l.Mode != modeLinkUp && fits(l) })
	})
}

func (h host) hasLinkOn(cidr string) bool {
	return h.hasLink(func(l link) bool { return l.isOn(cidr) })
}

func (l link) isOn(cidr string) bool {
	wanted, _ := netip.ParsePrefix(cidr)
	subnet, _ := netip.ParsePrefix(l.Subnet.CIDR)
	return subnet.Overlaps(wanted)
}

func (h host) diskless() bool { return h.BootDisk == nil && len(h.Disks) == 0 }

// bootDiskGB falls back to the first disk, as MAAS does when no boot disk was chosen.
func (h host) bootDiskGB() int64 {
	switch {
	case h.BootDisk != nil:
		return h.BootDisk.Bytes / bytesPerGB
	case len(h.Disks) > 0:
		return h.Disks[0].Bytes / bytesPerGB
	default:
		return 0
	}
}
