package maas

import (
	"encoding/json"
	"fmt"
	"testing"
)

func TestNoOtherAddressGetsAheadOfTheBootInterfacesLease(t *testing.T) {
	for _, c := range []struct {
		status      status
		lease, want string
	}{
		{statusDeploying, "", "[]"},
		{statusDeploying, "192.0.2.9", "[192.0.2.9 192.0.2.1]"},
		{statusDeployed, "", "[192.0.2.1]"},
	} {
		var h host
		if err := json.Unmarshal(fmt.Appendf(nil, `{"status": %d, "boot_interface": {"name": "eth0"}, "interface_set": [
			{"name": "eth0", "links": [{"mode": "dhcp", "ip_address": %q}]},
			{"name": "eth1", "links": [{"mode": "static", "ip_address": "192.0.2.1"}]}]}`, c.status, c.lease), &h); err != nil {
			t.Fatal(err)
		}
		if got := fmt.Sprint(h.addresses()); got != c.want {
			t.Errorf("with the status %d and the lease %q, got %s, want %s", c.status, c.lease, got, c.want)
		}
	}
}
