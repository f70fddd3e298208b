package address

import (
	"fmt"
	"net/netip"
	"strings"

	"github.com/nodeyard/nodeyard/internal/driver"
)

type span struct{ first, last netip.Addr }

type addressRange struct {
	spans   []span
	bits    int
	gateway netip.Addr
}

func parseRange(from *driver.AddressRange) (addressRange, error) {
	family := "IPv4"
	if from.IPv6 {
		family = "IPv6"
	}
	inFamily := func(a netip.Addr) bool { return a.IsValid() && a.Is6() == from.IPv6 && !a.Is4In6() && a.Zone() == "" }
	wrong := func(format string, args ...any) (addressRange, error) {
		return addressRange{}, driver.Errorf(driver.Misconfigured, "in %s, %s", from.Field, fmt.Sprintf(format, args...))
	}
	parsed := addressRange{bits: int(from.Prefix)}
	parsed.gateway, _ = netip.ParseAddr(from.Gateway)
	if from.Gateway != "" && !inFamily(parsed.gateway) {
		return wrong("the gateway %q is not an %s address: correct it", from.Gateway, family)
	}
	for _, text := range from.Addresses {
		s := parseSpan(text)
		switch {
		case !inFamily(s.first) || !inFamily(s.last):
			return wrong("%q is not an %s address, FIRST-LAST range or CIDR: correct it", text, family)
		case s.last.Less(s.first):
			return wrong("the range %q ends before it starts: swap its ends", text)
		case parsed.bits < 1 || parsed.bits > s.first.BitLen():
			return wrong("the prefix length %d is not valid for %s: correct it", parsed.bits, family)
		}
		parsed.spans = append(parsed.spans, s)
	}
	return parsed, nil
}

// parseSpan leaves an end invalid that it cannot read.
func parseSpan(text string) span {
	if prefix, err := netip.ParsePrefix(strings.TrimSpace(text)); err == nil {
		return span{prefix.Masked().Addr(), lastOf(prefix)}
	}
	from, to, isRange := strings.Cut(text, "-")
	if !isRange {
		to = from
	}
	first, _ := netip.ParseAddr(strings.TrimSpace(from))
	last, _ := netip.ParseAddr(strings.TrimSpace(to))
	return span{first, last}
}

func lastOf(prefix netip.Prefix) netip.Addr {
	bytes := prefix.Addr().AsSlice()
	for bit := prefix.Bits(); bit < 8*len(bytes); bit++ {
		bytes[bit/8] |= 0x80 >> (bit % 8)
	}
	last, _ := netip.AddrFromSlice(bytes)
	return last
}

// usable yields the addresses that a machine can have, in the order in which they are written.
func (r addressRange) usable(yield func(netip.Prefix) bool) {
	for _, s := range r.spans {
		for address := s.first; address.IsValid() && !s.last.Less(address); address = address.Next() {
			prefix := netip.PrefixFrom(address, r.bits)
			// A point-to-point subnet has no addresses of its own.
			special := address.BitLen()-r.bits > 1 && (address == prefix.Masked().Addr() || (address.Is4() && address == lastOf(prefix)))
			if !special && address != r.gateway && !yield(prefix) {
				return
			}
		}
	}
}

func firstFree(from *driver.AddressRange, taken func(netip.Addr) bool) (netip.Prefix, error) {
	parsed, err := parseRange(from)
	if err != nil {
		return netip.Prefix{}, err
	}
	for prefix := range parsed.usable {
		if !taken(prefix.Addr()) {
			return prefix, nil
		}
	}
	return netip.Prefix{}, driver.Errorf(driver.NoCapacity,
		"every address of %s (%s) is in use: add more, or free some; `kubectl get nodeyardreservations` shows who holds them", from.Field, driver.Enumerate(from.Addresses))
}
