package talosproviders

import (
	"bufio"
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"slices"
	"strconv"
	"strings"

	clientv3 "go.etcd.io/etcd/client/v3"
	"go.uber.org/zap"
	"google.golang.org/grpc"
	certutil "k8s.io/client-go/util/cert"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/yaml"

	"github.com/nodeyard/nodeyard/internal/sandbox/kube"
	"github.com/nodeyard/nodeyard/internal/sandbox/pki"
)

// Audit returns the names of the members that the latest audit kept, and of all that any has removed.
func (p *Providers) Audit() (members, evicted []string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Clone(p.members), slices.Clone(p.evicted)
}

// auditEtcd removes each member whose name is no Machine's host name, once all Machines have a Node.
func (p *Providers) auditEtcd(ctx context.Context, c *controlPlane) error {
	var hostnames, urls []string
	for _, machine := range c.machines {
		if !machine.Status.NodeRef.IsDefined() {
			return nil
		}
		hostname, _, _ := strings.Cut(cmp.Or(addressOf(machine, clusterv1.MachineHostName), machine.Status.NodeRef.Name), ".")
		hostnames = append(hostnames, strings.ToLower(hostname))
		urls = append(urls, "https://"+net.JoinHostPort(addressOf(machine, clusterv1.MachineInternalIP), strconv.Itoa(kube.EtcdPort)))
	}
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	etcd, err := p.connectToEtcd(ctx, c.cluster.Name, urls)
	if err != nil {
		return err
	}
	defer etcd.Close()
	list, err := etcd.MemberList(ctx)
	if err != nil {
		return fmt.Errorf("listing etcd's members: %w", err)
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.members = nil
	for _, member := range list.Members {
		if slices.Contains(hostnames, strings.ToLower(member.Name)) {
			p.members = append(p.members, member.Name)
			continue
		}
		p.evicted = append(p.evicted, member.Name)
		if _, err := etcd.MemberRemove(ctx, member.ID); err != nil {
			return err
		}
	}
	return nil
}

// connectToEtcd goes straight to etcd, where the real provider goes through apid.
func (p *Providers) connectToEtcd(ctx context.Context, cluster string, urls []string) (*clientv3.Client, error) {
	var all authorities
	secrets, err := p.Secrets(ctx, cluster)
	if err := errors.Join(err, yaml.Unmarshal(secrets, &all)); err != nil {
		return nil, err
	}
	pair, issueErr := pki.Pair{Cert: all.Certs.Etcd.Crt, Key: all.Certs.Etcd.Key}.Issue(pki.Identity{Name: "talos"})
	certificate, pairErr := pair.TLS()
	roots, rootsErr := certutil.NewPoolFromBytes(all.Certs.Etcd.Crt)
	if err := errors.Join(issueErr, pairErr, rootsErr); err != nil {
		return nil, err
	}
	return clientv3.New(clientv3.Config{
		Context: ctx, Endpoints: urls, Logger: zap.NewNop(), DialOptions: []grpc.DialOption{grpc.WithContextDialer(p.tunnel)},
		TLS: &tls.Config{Certificates: []tls.Certificate{certificate}, RootCAs: roots, MinVersion: tls.VersionTLS12},
	})
}

// tunnel connects through the proxy. The client of TLS speaks first, so nothing follows the proxy's reply.
func (p *Providers) tunnel(ctx context.Context, address string) (net.Conn, error) {
	connection, err := new(net.Dialer).DialContext(ctx, "tcp", p.Proxy.Host)
	if err != nil {
		return nil, err
	}
	fmt.Fprintf(connection, "CONNECT %[1]s HTTP/1.1\r\nHost: %[1]s\r\n\r\n", address)
	reply, err := http.ReadResponse(bufio.NewReader(connection), &http.Request{Method: http.MethodConnect}) //nolint:bodyclose // The body is the tunnel.
	if err == nil && reply.StatusCode != http.StatusOK {
		err = errors.New(reply.Status)
	}
	if err != nil {
		connection.Close()
		return nil, err
	}
	return connection, nil
}
