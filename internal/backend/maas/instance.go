package maas

import (
	"cmp"
	"errors"
	"net/netip"
	"regexp"
	"slices"
	"strings"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/backend"
)

var providerIDForm = regexp.MustCompile(`^maas:///?(?:[^/]*/)?(\w[\w-]*)$`)

func instanceID(providerID, _ string) (string, error) {
	parts := providerIDForm.FindStringSubmatch(providerID)
	if parts == nil {
		return "", errors.New("it is no provider ID of maas; correct or remove spec.providerID")
	}
	return parts[1], nil
}

func (h host) instance() backend.Instance {
	return backend.Instance{
		ID: h.SystemID, Phase: h.phase(), Power: power(h.PowerState),
		State: h.StatusName, Detail: backend.OneLine(h.StatusMessage),
		Mark: backend.Mark(h.marks().Mark), Holder: h.marks().Holder,
		ProviderID: "maas:///" + h.Zone.Name + "/" + h.SystemID,
		Hostname:   h.Hostname, FQDN: h.FQDN, Addresses: h.addresses(), Zone: h.Zone.Name,
	}
}

// marks ignores annotations from an earlier tenancy. Only a finished release clears them, so they
// outlive a host's being marked broken and then fixed.
func (h host) marks() annotations {
	if (h.Owner != "" && h.Owner == h.Annotations.User) || (h.Owner == "" && h.Status == statusBroken) {
		return h.Annotations
	}
	return annotations{}
}

func (h host) bears(mark backend.Mark) bool { return backend.Mark(h.marks().Mark) == mark }

func (h host) String() string { return "host " + h.Hostname + " (" + h.SystemID + ")" }

func (h host) phase() backend.Phase {
	switch h.Status {
	case statusReady:
		return backend.Free
	case statusAllocated:
		return backend.Held
	case statusDeploying:
		return backend.Provisioning
	case statusDeployed:
		return backend.Running
	case statusFailedDeployment:
		return backend.Failed
	case statusReleasing, statusDiskErasing:
		return backend.Releasing
	case statusBroken:
		return backend.Quarantined
	default:
		return backend.OutOfService
	}
}

// power reads "error" as unknown: a BMC that cannot be queried says nothing of the host.
func power(state string) backend.Power {
	switch state {
	case "on":
		return backend.PowerOn
	case "off":
		return backend.PowerOff
	default:
		return backend.PowerUnknown
	}
}

// addresses puts those of the boot interface first, and IPv4 before IPv6. MAAS promises no order.
func (h host) addresses() []netip.Addr {
	all := slices.Clone(h.IPAddresses)
	onBoot := map[netip.Addr]bool{}
	for _, n := range h.Interfaces {
		for _, l := range n.Links {
			all = append(all, l.IPAddress)
			if address, err := netip.ParseAddr(l.IPAddress); err == nil && h.restsOnBootInterface(n, len(h.Interfaces)) {
				onBoot[address] = true
			}
		}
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

// Describe implements backend.Describer.
func (*driver) Describe(settings infrav1.MaasMachineSettings, instance backend.Instance) backend.Instance {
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

func (h host) hasLinkOn(cidr string) bool {
	wanted, _ := netip.ParsePrefix(cidr)
	return slices.ContainsFunc(h.Interfaces, func(n nic) bool {
		return slices.ContainsFunc(n.Links, func(l link) bool {
			subnet, _ := netip.ParsePrefix(l.Subnet.CIDR)
			return l.Mode != "link_up" && subnet.Overlaps(wanted)
		})
	})
}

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

// cpuFamily returns "amd64" for "amd64/generic".
func cpuFamily(architecture string) string {
	family, _, _ := strings.Cut(architecture, "/")
	return family
}
