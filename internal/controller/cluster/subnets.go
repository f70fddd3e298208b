package cluster

import (
	"net/netip"
	"slices"
	"strings"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
)

// links are addresses at which an endpoint reaches machines, each with the length of its subnet. A machine may
// have several addresses, and clients may be able to reach only one. So the endpoint stays with those that it has.
type links []netip.Prefix

// rememberedLinks outlast a record that is emptied, edited or deleted.
func (s *clusterScope) rememberedLinks() links {
	var remembered links
	for text := range strings.SplitSeq(s.infra.GetAnnotations()[infrav1.EndpointAddressesAnnotation], ",") {
		if link, err := netip.ParsePrefix(text); err == nil {
			remembered = append(remembered, link)
		}
	}
	return remembered
}

// rememberLinks keeps those of the members that are attached or have been. Without any, it keeps the last.
func (s *clusterScope) rememberLinks(members controlPlane, known links, attached []netip.Addr) {
	var texts []string
	for _, m := range members {
		if address := m.addressAmong(known); slices.Contains(attached, address) || slices.Contains(known.addresses(), address) {
			texts = append(texts, known.to(address).String())
		}
	}
	if len(texts) > 0 && !members.any(unknown) {
		s.Annotate(infrav1.EndpointAddressesAnnotation, strings.Join(texts, ","))
	}
}

func (l links) addresses() []netip.Addr {
	addresses := make([]netip.Addr, len(l))
	for i, link := range l {
		addresses[i] = link.Addr()
	}
	return addresses
}

// to returns the link to an address, with the length of its subnet if that is known.
func (l links) to(address netip.Addr) netip.Prefix {
	bits := address.BitLen()
	for _, link := range l {
		if link.Contains(address) {
			bits = min(bits, link.Bits())
		}
	}
	return netip.PrefixFrom(address, bits)
}

// addressAmong chooses the member's address for the endpoint: the one that is linked, or else one in a linked
// subnet, or else its first. Earlier links win. The result is invalid if the member has no address.
func (m member) addressAmong(known links) netip.Addr {
	if len(m.addresses) == 0 {
		return netip.Addr{}
	}
	if m.ordered {
		known = slices.DeleteFunc(slices.Clone(known), func(link netip.Prefix) bool { return !link.Contains(m.addresses[0]) })
	}
	for _, link := range known {
		if slices.Contains(m.addresses, link.Addr()) {
			return link.Addr()
		}
	}
	for _, link := range known {
		if i := slices.IndexFunc(m.addresses, link.Contains); i >= 0 {
			return m.addresses[i]
		}
	}
	return m.addresses[0]
}
