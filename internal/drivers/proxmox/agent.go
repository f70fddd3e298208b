package proxmox

import (
	"bytes"
	"context"
	"net"
	"net/netip"
	"slices"
	"time"
)

const (
	// agentStartTime is before any guest's agent is up. Asking one that is not blocks one of the
	// host's three workers for 3 s.
	agentStartTime = 5 * time.Second
	// agentPatience is the uptime after which an agent's first answer is no longer expected soon.
	agentPatience = 30 * time.Minute
	// agentRetryInterval is the longest wait after a question that went unanswered.
	agentRetryInterval = 10 * time.Minute
	// leaseCheckInterval is how often a running guest is asked whether DHCP has moved it.
	leaseCheckInterval = time.Hour
	// leaseCheckSpacing stretches that for a large fleet, since each check takes three requests.
	leaseCheckSpacing = 20 * time.Second
)

// askAgent returns the addresses that only the guest knows, whether more are expected soon, and
// after how long to ask again, which is zero for never. A silent agent is no fault of the machine.
func (d *Driver) askAgent(ctx context.Context, m machine, r reading) (addresses []netip.Addr, awaited bool, again time.Duration) {
	var macs []net.HardwareAddr
	for _, device := range m.Settings.devices() {
		// An adopted VM's claim does not say which NIC has which address.
		if (device.DHCP6 || dhcp4(device, claimedSlots(m.Claim))) && m.Settings.vrfTable(device.Name) == 0 {
			macs = append(macs, r.config.nic(device.Name).mac)
		}
	}
	if len(macs) == 0 || !r.config.hasAgent() || m.Settings.Checks.SkipQemuGuestAgent {
		return nil, false, 0
	}

	uptime := time.Duration(r.uptime) * time.Second
	var reply agentReply
	if uptime >= agentStartTime {
		reply, _ = get[agentReply](ctx, d.client, vmPath(r.host, r.id)+"/agent/network-get-interfaces", nil)
	}
	complete := true
	for _, mac := range macs {
		found := reply.addressesOf(mac, m.ControlPlaneHost)
		addresses, complete = append(addresses, found...), complete && len(found) > 0
	}
	addresses = d.memory.keepLeases(m.Claim.Mark, addresses)
	if complete {
		return addresses, false, max(leaseCheckInterval, time.Duration(d.memory.leaseCount())*leaseCheckSpacing)
	}
	const backOff = 3
	return addresses, uptime < agentPatience, min(max(uptime/backOff, agentStartTime), agentRetryInterval)
}

// addressesOf returns a NIC's own addresses, IPv4 first. Those that float, as kube-vip's do, are left out.
func (r agentReply) addressesOf(mac net.HardwareAddr, endpoint string) []netip.Addr {
	floating, _ := netip.ParseAddr(endpoint)
	var own, single []netip.Addr
	for _, nic := range r.Interfaces {
		if shown, _ := net.ParseMAC(nic.MAC); mac == nil || !bytes.Equal(shown, mac) {
			continue
		}
		for _, entry := range nic.Addresses {
			switch address, _ := netip.ParseAddr(entry.Address); {
			case !address.IsGlobalUnicast() || address == floating:
			case address.Is4() && entry.Prefix.int() == int64(address.BitLen()):
				single = append(single, address)
			default:
				own = append(own, address)
			}
		}
	}
	// Some hosters lease a /32.
	if !slices.ContainsFunc(own, netip.Addr.Is4) {
		own = append(own, single[:min(len(single), 1)]...)
	}
	slices.SortStableFunc(own, func(a, b netip.Addr) int { return a.BitLen() - b.BitLen() })
	return slices.Compact(own)
}
