// Package network is the sandbox's network. Its addresses exist only in a table that maps them to
// loopback listeners, and nothing outside that table can be reached unless the sandbox is open.
package network

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"net/netip"
	"slices"
	"strconv"
	"sync"
	"syscall"
	"time"
)

// simulated are the ranges from which the simulators give out addresses. They are reserved for
// benchmarks and documentation, and are never dialled for real.
var simulated = []netip.Prefix{netip.MustParsePrefix("198.18.0.0/15"), netip.MustParsePrefix("2001:db8::/32")}

// ErrSealed refuses a destination outside the sandbox.
var ErrSealed = errors.New("the sandbox is sealed: it has no such address, and was not started with --allow-network")

const dialTimeout = 10 * time.Second

// Resolver is a simulated name server. It reports false for a name that it does not have.
type Resolver func(name string) ([]netip.Addr, bool)

type binding struct{ listener string }

// Network is the table.
type Network struct {
	open bool

	mu        sync.Mutex
	bindings  map[netip.AddrPort][]*binding
	resolvers []Resolver
}

// New returns an empty network. An open one also reaches the real network.
func New(open bool) *Network {
	return &Network{open: open, bindings: map[netip.AddrPort][]*binding{}}
}

// AddResolver adds a name server.
func (n *Network) AddResolver(resolver Resolver) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.resolvers = append(n.resolvers, resolver)
}

// Bind leads an address to a loopback listener until unbind is called. If several bind one address,
// as they do a virtual IP, the earliest that answers has it.
func (n *Network) Bind(address netip.AddrPort, listener string) (unbind func()) {
	n.mu.Lock()
	defer n.mu.Unlock()
	added := &binding{listener}
	n.bindings[address] = append(n.bindings[address], added)
	return func() {
		n.mu.Lock()
		defer n.mu.Unlock()
		if n.bindings[address] = slices.DeleteFunc(n.bindings[address], func(b *binding) bool { return b == added }); len(n.bindings[address]) == 0 {
			delete(n.bindings, address)
		}
	}
}

// Dial connects to host:port as a machine in the sandbox would.
func (n *Network) Dial(ctx context.Context, _, destination string) (net.Conn, error) {
	host, portText, err := net.SplitHostPort(destination)
	if err != nil {
		return nil, err
	}
	port, err := strconv.ParseUint(portText, 10, 16)
	if err != nil {
		return nil, fmt.Errorf("%s has no valid port", destination)
	}
	addresses, inside := n.resolve(host)
	listeners := n.listeners(addresses, uint16(port))
	dialer := net.Dialer{Timeout: dialTimeout}
	for _, listener := range listeners {
		if connection, err := dialer.DialContext(ctx, "tcp", listener); err == nil {
			return connection, nil
		}
	}
	switch {
	case inside || len(listeners) > 0:
		return nil, fmt.Errorf("nothing in the sandbox listens at %s", destination)
	case !n.open:
		return nil, ErrSealed
	}
	// A real name may resolve into a simulated range.
	dialer.Control = func(_, resolved string, _ syscall.RawConn) error {
		if address, err := netip.ParseAddrPort(resolved); err != nil || isSimulated(address.Addr()) {
			return fmt.Errorf("%s is a simulated address", resolved)
		}
		return nil
	}
	return dialer.DialContext(ctx, "tcp", destination)
}

// resolve also reports whether the host is the sandbox's own, and so must not be sought outside.
func (n *Network) resolve(host string) ([]netip.Addr, bool) {
	if host == "localhost" {
		host = "127.0.0.1"
	}
	if address, err := netip.ParseAddr(host); err == nil {
		return []netip.Addr{address.Unmap()}, isSimulated(address)
	}
	n.mu.Lock()
	resolvers := slices.Clone(n.resolvers)
	n.mu.Unlock()
	for _, resolver := range resolvers {
		if addresses, known := resolver(host); known {
			rand.Shuffle(len(addresses), func(i, j int) { addresses[i], addresses[j] = addresses[j], addresses[i] })
			return addresses, true
		}
	}
	return nil, false
}

func (n *Network) listeners(addresses []netip.Addr, port uint16) []string {
	n.mu.Lock()
	defer n.mu.Unlock()
	var listeners []string
	for _, address := range addresses {
		for _, b := range n.bindings[netip.AddrPortFrom(address, port)] {
			listeners = append(listeners, b.listener)
		}
	}
	return listeners
}

func isSimulated(address netip.Addr) bool {
	return slices.ContainsFunc(simulated, func(p netip.Prefix) bool { return p.Contains(address.Unmap().WithZone("")) })
}
