package create

import (
	"context"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"net/netip"
	"slices"
	"sync"
	"time"
)

// Addresses that are set aside for examples and benchmarks. Only a simulated site has them.
var simulatedNetworks = []netip.Prefix{
	netip.MustParsePrefix("192.0.2.0/24"), netip.MustParsePrefix("198.18.0.0/15"), netip.MustParsePrefix("198.51.100.0/24"), netip.MustParsePrefix("203.0.113.0/24"),
}

type dialer func(ctx context.Context, network, address string) (net.Conn, error)

// findServer returns an address at which something answers, and what that is. Only a server's own greeting counts,
// since some VPNs and firewalls accept any connection. Silence proves nothing.
func findServer(ctx context.Context, dial dialer, spans []span, patience time.Duration) (netip.Addr, string) {
	// Machines get the lowest free addresses.
	const most = 256
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	var addresses []netip.Addr
	for _, s := range spans {
		for address, n := s.first, 0; s.has(address) && n < most; address, n = address.Next(), n+1 {
			if !slices.ContainsFunc(simulatedNetworks, func(network netip.Prefix) bool { return network.Contains(address) }) {
				addresses = append(addresses, address)
			}
		}
	}
	found := make([][2]string, len(addresses))
	var group sync.WaitGroup
	for i, address := range addresses {
		group.Go(func() { found[i][0] = ask(ctx, dial, netip.AddrPortFrom(address, 22), greetsAsSSH, "an SSH server") })
		group.Go(func() {
			found[i][1] = ask(ctx, dial, netip.AddrPortFrom(address, 6443), hasCertificate, "an API server")
		})
	}
	group.Wait()
	for i, services := range found {
		for _, service := range services {
			if service != "" {
				return addresses[i], service
			}
		}
	}
	return netip.Addr{}, ""
}

// ask returns the service's name if it answers.
func ask(ctx context.Context, dial dialer, at netip.AddrPort, answers func(net.Conn) bool, service string) string {
	connection, err := dial(ctx, "tcp", at.String())
	if err != nil {
		return ""
	}
	defer connection.Close()
	defer context.AfterFunc(ctx, func() { connection.Close() })()
	if !answers(connection) {
		return ""
	}
	return service
}

func greetsAsSSH(connection net.Conn) bool {
	greeting := make([]byte, len("SSH-"))
	_, err := io.ReadFull(connection, greeting)
	return err == nil && string(greeting) == "SSH-"
}

// hasCertificate trusts none, and so sends the server nothing but a hello.
func hasCertificate(connection net.Conn) bool {
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](tls.Client(connection, &tls.Config{ServerName: "nodeyard.invalid"}).Handshake())
	return untrusted
}
