package hivelocity

import (
	"net/netip"
	"strings"
)

// BalancerDomain holds the names of load balancers such as a user would keep. Hivelocity has none.
const BalancerDomain = "lb.sandbox.invalid"

// Resolve leads a name in BalancerDomain to the devices whose bootstrap data has it as the endpoint.
// It reports false for any other name.
func (s *Simulator) Resolve(name string) ([]netip.Addr, bool) {
	if !strings.HasSuffix(name, "."+BalancerDomain) {
		return nil, false
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	var addresses []netip.Addr
	for _, d := range s.site.Devices {
		if strings.Contains(d.Script, "Endpoint: "+name+":") {
			addresses = append(addresses, d.PrimaryIP)
		}
	}
	return addresses, true
}
