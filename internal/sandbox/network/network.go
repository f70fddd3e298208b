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
	"strings"
	"sync"
	"syscall"
	"time"
)

// simulated are the ranges from which the simulators give out addresses. They are reserved for
// benchmarks and documentation, and are never dialled for real.
var simulated = []netip.Prefix{netip.MustParsePrefix("198.18.0.0/15"), netip.MustParsePrefix("2001:db8::/32")}

// ErrSealed refuses a destination outside the sandbox.
var ErrSealed = errors.New("the sandbox is isolated from the network: it has no such address, and was not started with --allow-network")

const dialTimeout = 10 * time.Second

// Resolver is a simulated name server. It reports false for a name that it does not have.
type Resolver func(name string) ([]netip.Addr, bool)

// Dialer connects to one server of the sandbox's own.
type Dialer func(context.Context) (net.Conn, error)

type binding struct{ dial Dialer }

// errNoListener hides the loopback port behind an address, which would only confuse.
var errNoListener = errors.New("no listener")

// Network is the table.
type Network struct {
	open bool
	// upstream is empty unless the network is Behind another.
	upstream string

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

// AddNames adds names that always lead to one address.
func (n *Network) AddNames(address netip.Addr, names ...string) {
	n.AddResolver(func(name string) ([]netip.Addr, bool) {
		return []netip.Addr{address}, slices.Contains(names, strings.ToLower(name))
	})
}

// Bind leads an address to a loopback listener until unbind is called. If several bind one address,
// as they do a virtual IP, the earliest that answers has it.
func (n *Network) Bind(address netip.AddrPort, listener string) (unbind func()) {
	return n.BindDialer(address, func(ctx context.Context) (net.Conn, error) {
		connection, err := (&net.Dialer{Timeout: dialTimeout}).DialContext(ctx, "tcp", listener)
		if err != nil {
			return nil, errNoListener
		}
		return connection, nil
	})
}

// BindDialer is Bind for a server that must first be started, or may refuse. Clients see its error.
func (n *Network) BindDialer(address netip.AddrPort, dial Dialer) (unbind func()) {
	n.mu.Lock()
	defer n.mu.Unlock()
	added := &binding{dial}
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
	bindings := n.bound(addresses, uint16(port))
	for _, b := range bindings {
		if connection, err := b.dial(ctx); !errors.Is(err, errNoListener) {
			return connection, err
		}
	}
	switch {
	case n.upstream != "" && len(bindings) == 0:
		return n.dialUpstream(ctx, destination)
	case inside || len(bindings) > 0:
		return nil, fmt.Errorf("nothing in the sandbox listens at %s", destination)
	case !n.open:
		return nil, ErrSealed
	}
	dialer := net.Dialer{Timeout: dialTimeout}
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

func (n *Network) bound(addresses []netip.Addr, port uint16) []*binding {
	n.mu.Lock()
	defer n.mu.Unlock()
	var bindings []*binding
	for _, address := range addresses {
		bindings = append(bindings, n.bindings[netip.AddrPortFrom(address, port)]...)
	}
	return bindings
}

func isSimulated(address netip.Addr) bool {
	return slices.ContainsFunc(simulated, func(p netip.Prefix) bool { return p.Contains(address.Unmap().WithZone("")) })
}
