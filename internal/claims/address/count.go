package address

import (
	"net/netip"
	"slices"

	"github.com/nodeyard/nodeyard/internal/driver"
)

// mostCounted keeps an IPv6 prefix from being walked for ever.
const mostCounted = 1 << 16

// Count is the size of a range.
type Count struct {
	Free, Total int64
	// Larger is true if the range goes on beyond what was counted.
	Larger bool
	// GivesOut reports whether an address is in the range.
	GivesOut func(netip.Addr) bool
}

// Count counts the addresses that Take could give out.
func (d *DryRun) Count(from *driver.AddressRange) (Count, error) {
	parsed, err := parseRange(from)
	if err != nil {
		return Count{}, err
	}
	count := Count{GivesOut: parsed.has}
	// Spans may overlap.
	seen := addressSet{}
	for prefix := range parsed.usable {
		if count.Larger = count.Total == mostCounted; count.Larger {
			break
		}
		if seen[prefix.Addr()] {
			continue
		}
		if len(parsed.spans) > 1 {
			seen[prefix.Addr()] = true
		}
		if count.Total++; !d.used[prefix.Addr()] {
			count.Free++
		}
	}
	return count, nil
}

func (r addressRange) has(address netip.Addr) bool {
	return address != r.gateway && slices.ContainsFunc(r.spans, func(s span) bool { return !address.Less(s.first) && !s.last.Less(address) })
}
