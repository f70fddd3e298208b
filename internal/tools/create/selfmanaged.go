package create

import (
	"cmp"
	"context"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"time"

	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodeyard/nodeyard/internal/tools/prepare/credentials"
)

// checkRegistry also makes sure that the cluster could run its own managers. b is nil if the files are gone,
// and running has the architectures of the Nodes that exist.
func (r *run) checkRegistry(ctx context.Context, b *blueprint, running []string) error {
	if r.Registry.Name == "" {
		return nil
	}
	if b != nil {
		if err := r.checkCanManageItself(b); err != nil {
			return err
		}
		if len(running) == 0 {
			running = b.architectures()
		}
	}
	r.Registry.Architectures = slices.Compact(slices.Sorted(slices.Values(running)))
	return r.outside.checkRegistry(ctx, r.Site, r.Registry)
}

func (r *run) checkCanManageItself(b *blueprint) error {
	kubernetes := b.cluster.Spec.Topology.Version
	if version, err := parseVersion(kubernetes); err == nil && version.Minor() < oldestManagingMinor {
		return fmt.Errorf("a cluster of Kubernetes %s cannot run Cluster API, and so cannot manage itself: choose v1.%d or later, or leave out --registry", kubernetes, oldestManagingMinor)
	}
	for _, file := range b.credentials() {
		names := hostnames(cmp.Or(file.Value(credentials.ProxmoxURL), file.Value(credentials.MAASEndpoint)))
		// A sandbox's Pods run on this computer.
		if len(names) > 0 && r.Site.Proxy == "" && !slices.ContainsFunc(names, isRemote) {
			return fmt.Errorf("the credentials reach %s as %s, which means something else inside the cluster, so it could not manage itself: run `nodeyard prepare %s` with a URL that the machines can reach, or leave out --registry",
				product(file.Backend), names[0], file.Backend)
		}
	}
	return nil
}

func isRemote(host string) bool {
	if address, err := netip.ParseAddr(host); err == nil {
		return !address.IsLoopback() && !address.IsUnspecified()
	}
	return !strings.HasSuffix("."+strings.ToLower(host), ".localhost")
}

func (b *blueprint) architectures() (all []string) {
	for backend := range b.secretNames() {
		architecture := usualArchitecture
		if backend == credentials.MAAS {
			b.variable("maasArchitecture", &architecture)
		}
		all = append(all, architecture)
	}
	return all
}

// pushLate is for a second run, which may be the first with --registry.
func (r *run) pushLate(ctx context.Context, m management) error {
	var machines clusterv1.MachineList
	if err := m.List(ctx, &machines, client.InNamespace(r.record.Namespace), client.MatchingLabels{clusterv1.ClusterNameLabel: r.Name}); err != nil {
		return err
	}
	var running []string
	for _, machine := range machines.Items {
		// Only all of the Nodes say more than the files.
		if machine.Status.NodeInfo == nil || r.record.Phase != available {
			running = nil
			break
		}
		running = append(running, machine.Status.NodeInfo.Architecture)
	}
	b, _ := r.readBlueprint() // The cluster exists, so it can do without its files.
	if err := r.checkRegistry(ctx, b, running); err != nil {
		return err
	}
	r.User.Step("Pushing the manager's image")
	return r.bootstrap.Push(ctx, r.Registry)
}

// sayRisks is for a cluster that is to hold its own only record.
func (r *run) sayRisks(b *blueprint) {
	var keys []string
	if ptr.Deref(b.cluster.Spec.Topology.ControlPlane.Replicas, 1) == 1 {
		r.User.Say("With one control-plane machine, it cannot heal the loss of that machine, which takes the record of all machines with it.")
	}
	if b.variable("sshKeys", &keys); len(keys) == 0 {
		r.User.Say("Without an SSH key, its kubeconfig is the only way in.")
	}
}

// expiry is when a kubeconfig's client certificate ends, or zero.
func expiry(path string) (ends time.Time) {
	config, err := clientcmd.LoadFromFile(path)
	if err != nil {
		return ends
	}
	for _, user := range config.AuthInfos {
		if block, _ := pem.Decode(user.ClientCertificateData); block != nil {
			if certificate, err := x509.ParseCertificate(block.Bytes); err == nil {
				ends = certificate.NotAfter
			}
		}
	}
	return ends
}
