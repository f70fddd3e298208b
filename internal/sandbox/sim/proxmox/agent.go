package proxmox

import (
	"net"
	"net/http"
	"net/netip"
	"time"
)

type agentAddress struct {
	Address string `json:"ip-address"`
	Type    string `json:"ip-address-type"`
	Prefix  int    `json:"prefix"`
}

type agentInterface struct {
	Name      string         `json:"name"`
	MAC       string         `json:"hardware-address,omitempty"`
	Addresses []agentAddress `json:"ip-addresses,omitempty"`
}

func (i agentInterface) with(prefixes ...netip.Prefix) agentInterface {
	for _, prefix := range prefixes {
		address := agentAddress{Address: prefix.Addr().String(), Type: "ipv6", Prefix: prefix.Bits()}
		if prefix.Addr().Is4() {
			address.Type = "ipv4"
		}
		i.Addresses = append(i.Addresses, address)
	}
	return i
}

func (s *Simulator) agentInterfaces(c call) (reply, error) {
	vm, err := s.site.load(c.host, c.vmid)
	if err != nil {
		return reply{}, err
	}
	switch g := vm.Guest; {
	// On a running VM a change of the agent key is pending, so this is how it was started.
	case !vm.Config.hasAgent():
		return reply{}, failure("No QEMU guest agent configured")
	case !vm.Running:
		return reply{}, failure("VM %d is not running", vm.ID)
	case g.Dead, g.NoAgent, g.AgentAt.After(time.Now()):
		return reply{}, &apiError{status: http.StatusInternalServerError, message: "QEMU guest agent is not running", delay: s.site.Delays.AgentTimeout}
	}
	return ok(struct {
		Result []agentInterface `json:"result"`
	}{vm.Guest.report()}), nil
}

// report has all that a Kubernetes node would show. Floating addresses come before the guest's own,
// since a client must not rely on the order.
func (g *Guest) report() []agentInterface {
	all := []agentInterface{
		agentInterface{Name: "lo", MAC: "00:00:00:00:00:00"}.with(netip.MustParsePrefix("127.0.0.1/8"), netip.MustParsePrefix("::1/128")),
	}
	for i, link := range g.Interfaces {
		nic := agentInterface{Name: link.Name, MAC: link.MAC}
		for _, address := range g.Floating {
			if i == 0 {
				nic = nic.with(netip.PrefixFrom(address, address.BitLen()))
			}
		}
		all = append(all, nic.with(link.Addresses...).with(linkLocal(link.MAC)))
	}
	const cniMAC = "0a:58:0a:f4:00:01"
	return append(all,
		agentInterface{Name: "cni0", MAC: cniMAC}.with(netip.MustParsePrefix("10.244.0.1/24"), linkLocal(cniMAC)),
		agentInterface{Name: "tunl0"},
	)
}

func linkLocal(mac string) netip.Prefix {
	address := [16]byte{0: 0xfe, 1: 0x80, 11: 0xff, 12: 0xfe}
	if hardware, err := net.ParseMAC(mac); err == nil {
		copy(address[8:11], hardware)
		copy(address[13:], hardware[3:])
		address[8] ^= 2
	}
	return netip.PrefixFrom(netip.AddrFrom16(address), 64)
}
