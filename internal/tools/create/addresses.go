package create

import (
	"encoding/binary"
	"fmt"
	"net/netip"
	"slices"
	"strings"
)

// span is a range of IPv4 addresses, with both of its ends.
type span struct{ first, last netip.Addr }

func parseAddress(text string) (netip.Addr, error) {
	address, err := netip.ParseAddr(strings.TrimSpace(text))
	if err != nil || !address.Is4() || !address.IsGlobalUnicast() {
		return netip.Addr{}, fmt.Errorf("%q is not an IPv4 address that a machine can have: give one such as 192.0.2.10", text)
	}
	return address, nil
}

func parseSubnet(text string) (netip.Prefix, error) {
	subnet, err := netip.ParsePrefix(strings.TrimSpace(text))
	if err != nil || !subnet.Addr().Is4() || !subnet.Masked().Addr().IsGlobalUnicast() {
		return netip.Prefix{}, fmt.Errorf("%q is not an IPv4 network: give one such as 192.0.2.0/24", text)
	}
	return subnet.Masked(), nil
}

// parseSpan also takes the short form 192.0.2.10-30.
func parseSpan(text string) (span, error) {
	from, to, _ := strings.Cut(text, "-")
	if to = strings.TrimSpace(to); !strings.Contains(to, ".") {
		to = from[:strings.LastIndex(from, ".")+1] + to
	}
	first, err := parseAddress(from)
	last, err2 := parseAddress(to)
	switch {
	case err != nil || err2 != nil:
		return span{}, fmt.Errorf("%q is not a range of IPv4 addresses: give the first and the last, as in 192.0.2.10-192.0.2.30", text)
	case last.Less(first):
		return span{}, fmt.Errorf("the range %s ends before it starts: give the lower address first, as in %s", text, span{last, first})
	}
	return span{first, last}, nil
}

func (s span) String() string {
	if s.first == s.last {
		return s.first.String()
	}
	return s.first.String() + "-" + s.last.String()
}

func (s span) has(address netip.Addr) bool {
	return s.first.Compare(address) <= 0 && address.Compare(s.last) <= 0
}

func (s span) overlaps(other span) bool { return s.has(other.first) || other.has(s.first) }

func (s span) size() int { return int(number(s.last)-number(s.first)) + 1 }

func number(address netip.Addr) uint32 { return binary.BigEndian.Uint32(address.AsSlice()) }

// spanOf is all of an IPv4 subnet.
func spanOf(subnet netip.Prefix) span {
	first := subnet.Masked().Addr()
	last, _ := netip.AddrFromSlice(binary.BigEndian.AppendUint32(nil, number(first)|^uint32(0)>>subnet.Bits()))
	return span{first, last}
}

// checkInside also refuses the subnet's two addresses that no machine can have.
func (s span) checkInside(subnet netip.Prefix) error {
	switch whole := spanOf(subnet); {
	case !subnet.Contains(s.first) || !subnet.Contains(s.last):
		return fmt.Errorf("%s is not inside the subnet %s", s, subnet)
	case s.first == whole.first:
		return fmt.Errorf("%s is the address of the subnet %s itself", s.first, subnet)
	case s.last == whole.last:
		return fmt.Errorf("%s is the broadcast address of the subnet %s", s.last, subnet)
	}
	return nil
}

// owners says who has an address, as in "the gateway".
type owners map[netip.Addr]string

func (o owners) checkFree(s span) error {
	var taken []netip.Addr
	for address := range o {
		if s.has(address) {
			taken = append(taken, address)
		}
	}
	if len(taken) == 0 {
		return nil
	}
	address := slices.MinFunc(taken, netip.Addr.Compare)
	if s.first == s.last {
		return fmt.Errorf("%s belongs to %s: choose a free address", address, o[address])
	}
	return fmt.Errorf("the range %s holds %s, which belongs to %s: choose a range of free addresses", s, address, o[address])
}

// The cluster's own networks, in the order in which they are tried.
var (
	podNetworks     = []string{"10.244.0.0/16", "172.28.0.0/16", "100.80.0.0/16"}
	serviceNetworks = []string{"10.96.0.0/12", "172.29.0.0/16", "100.81.0.0/16"}
)

// ownNetwork checks the network that the user gave, or finds one that overlaps nothing on the site.
func ownNetwork(flag, given string, usual []string, site []netip.Prefix) (netip.Prefix, error) {
	if given != "" {
		network, _ := parseSubnet(given) // Answers.check has read it.
		if i := slices.IndexFunc(site, network.Overlaps); i >= 0 {
			return network, fmt.Errorf("%s %s overlaps %s, which the cluster must be able to reach: choose a range that is not in use", flag, network, site[i])
		}
		return network, nil
	}
	for _, text := range usual {
		if network := netip.MustParsePrefix(text); !slices.ContainsFunc(site, network.Overlaps) {
			return network, nil
		}
	}
	return netip.Prefix{}, fmt.Errorf("the site uses each of %s: pass %s with a range that it does not use", strings.Join(usual, ", "), flag)
}

// checkOwnNetworks has kubeadm's limits. Each Node gets a /24 of the Pods' network.
func checkOwnNetworks(pods, services netip.Prefix, nodes int) error {
	const nodeBits = 24
	switch {
	case pods.Overlaps(services):
		return fmt.Errorf("--pod-network %s overlaps --service-network %s: give each a range of its own", pods, services)
	case pods.Bits() < 8 || pods.Bits() > nodeBits || 1<<(nodeBits-pods.Bits()) < nodes:
		return fmt.Errorf("--pod-network %s does not suit %d Nodes, which need a /24 each: give a /16, or at most a /8", pods, nodes)
	case services.Bits() < 12 || services.Bits() > 27:
		return fmt.Errorf("--service-network is %s: give a network from /12 to /27", services)
	}
	return nil
}
