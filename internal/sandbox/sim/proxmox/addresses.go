package proxmox

import (
	"net/netip"
	"slices"
	"strconv"
)

// addressedHosts is how many hosts have an address in Subnet. Theirs follow the gateway's.
const addressedHosts = 7

// addressView is the part of an interface's row that a static IPv4 address adds.
type addressView struct {
	Address string `json:"address,omitempty"`
	Netmask string `json:"netmask,omitempty"`
	CIDR    string `json:"cidr,omitempty"`
	Gateway string `json:"gateway,omitempty"`
}

// addAddress puts a host's own address and its default route on the default bridge, as the installer does.
func (s *Site) addAddress(row *bridgeView, h *Host) {
	i := slices.Index(s.Hosts, h)
	if row.Iface != DefaultBridge || h.BridgeWithoutAddress || i >= addressedHosts {
		return
	}
	address := Gateway.Next()
	for range i {
		address = address.Next()
	}
	row.Method = "static"
	row.addressView = addressView{address.String(), strconv.Itoa(Subnet.Bits()), netip.PrefixFrom(address, Subnet.Bits()).String(), Gateway.String()}
}

func (s *Simulator) resolver(call) (reply, error) {
	return ok(map[string]string{"search": "sandbox.invalid", "dns1": Gateway.String()}), nil
}
