package address

import (
	"net/netip"
	"slices"
	"testing"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/driver"
)

func FuzzRange(f *testing.F) {
	f.Add("198.18.0.0/29", "198.18.0.1", int32(29), false)
	f.Add("255.255.255.250 - 255.255.255.255", "", int32(31), false)
	f.Add("2001:db8::/64", "2001:db8::1", int32(64), true)
	f.Add("::ffff:198.18.0.1", "fe80::1%eth0", int32(200), true)
	f.Fuzz(func(t *testing.T, text, gateway string, bits int32, ipv6 bool) {
		parsed, err := parseRange(&driver.AddressRange{AddressRange: infrav1.AddressRange{Addresses: []string{text}, Gateway: gateway, Prefix: bits}, IPv6: ipv6})
		if err != nil {
			if !driver.Is(err, driver.Misconfigured) {
				t.Errorf("the error is not the user's to mend: %v", err)
			}
			return
		}
		var given []netip.Addr
		for prefix := range parsed.usable {
			address := prefix.Addr()
			if !prefix.IsValid() || address.Is6() != ipv6 || address.String() == gateway || slices.Contains(given, address) {
				t.Errorf("%q gives out %s after %v", text, prefix, given)
			}
			if given = append(given, address); len(given) == 20 {
				break
			}
		}
	})
}
