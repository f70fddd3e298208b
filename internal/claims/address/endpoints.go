package address

import (
	"cmp"
	"context"
	"maps"
	"net/netip"
	"slices"
	"strings"
	"time"

	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/controller/kinds"
	"github.com/nodeyard/nodeyard/internal/controller/scope"
	"github.com/nodeyard/nodeyard/internal/driver"
)

const defaultAPIServerPort = 6443

// EndpointOf prefers the Cluster's, which is the one in the certificates. Either may be nil.
func EndpointOf(infra infrav1.Cluster, cluster *clusterv1.Cluster) infrav1.APIEndpoint {
	var own infrav1.APIEndpoint
	if infra != nil {
		own = *infra.Endpoint()
	}
	spec := ptr.Deref(cluster, clusterv1.Cluster{}).Spec
	return infrav1.APIEndpoint{
		Host: cmp.Or(spec.ControlPlaneEndpoint.Host, own.Host),
		Port: cmp.Or(spec.ControlPlaneEndpoint.Port, own.Port, spec.ClusterNetwork.APIServerPort, defaultAPIServerPort),
	}
}

// Place is equal for endpoints that two clusters cannot both have. An address may be a virtual IP,
// which one machine answers for on all ports. A name may be a load balancer's, which tells ports apart.
func Place(endpoint infrav1.APIEndpoint) infrav1.APIEndpoint {
	if address, err := netip.ParseAddr(strings.Trim(endpoint.Host, "[]")); err == nil {
		return infrav1.APIEndpoint{Host: address.Unmap().String()}
	}
	return infrav1.APIEndpoint{Host: strings.ToLower(strings.TrimSuffix(endpoint.Host, ".")), Port: endpoint.Port}
}

// party is a Cluster that names a place as its endpoint.
type party struct {
	cluster client.ObjectKey
	place   infrav1.APIEndpoint
}

// RequireOwnEndpoint fails if an endpoint that the user gave is another's. Of the clusters that name
// one, it belongs to any that uses it already, and else to the oldest.
func (a *Allocator) RequireOwnEndpoint(ctx context.Context, s *scope.Scope, endpoint infrav1.APIEndpoint) error {
	// After a move or a restore, no status says that it has passed before.
	if used, err := HasMachines(ctx, s.Everywhere, s.Cluster); used || err != nil {
		return err
	}
	own := party{client.ObjectKeyFromObject(s.Cluster), Place(endpoint)}
	rivals, err := rivalsOf(ctx, s, own)
	if err != nil {
		return err
	}
	for _, rival := range rivals {
		used, err := HasMachines(ctx, s.Everywhere, rival)
		if err != nil {
			return err
		}
		if used || ptr.Deref(rival.Status.Initialization.InfrastructureProvisioned, false) {
			return errEndpointTaken(own, rival)
		}
	}
	if err := requireUnreserved(ctx, s, own.place.Host); err != nil {
		return err
	}
	return a.accept(own, s.Cluster, rivals)
}

// accept decides among clusters of which none is known to use the endpoint.
func (a *Allocator) accept(own party, cluster *clusterv1.Cluster, rivals []*clusterv1.Cluster) error {
	a.mu.Lock()
	defer a.mu.Unlock()
	maps.DeleteFunc(a.accepted, func(_ party, since time.Time) bool { return time.Since(since) >= recentTime })
	_, passed := a.accepted[own]
	for _, rival := range rivals {
		_, quicker := a.accepted[party{client.ObjectKeyFromObject(rival), own.place}]
		older := cmp.Or(rival.CreationTimestamp.Compare(cluster.CreationTimestamp.Time), strings.Compare(kinds.Holder(rival), kinds.Holder(cluster))) < 0
		if !passed && (quicker || older) {
			return errEndpointTaken(own, rival)
		}
	}
	if a.accepted == nil {
		a.accepted = map[party]time.Time{}
	}
	a.accepted[own] = time.Now()
	return nil
}

func errEndpointTaken(own party, holder *clusterv1.Cluster) error {
	return driver.Errorf(driver.Misconfigured,
		"the endpoint %s belongs to Cluster %s: remove or change controlPlaneEndpoint; clusters that share a load balancer need its DNS name, and a port each", own.place.Host, kinds.Holder(holder))
}

// rivalsOf returns the other Clusters that name the same place, whichever provider they have.
func rivalsOf(ctx context.Context, s *scope.Scope, own party) ([]*clusterv1.Cluster, error) {
	type infraKey struct{ kind, namespace, name string }
	infras := map[infraKey]infrav1.Cluster{}
	for _, kind := range s.Kinds.Clusters {
		all, err := kind.List(ctx, s.Everywhere)
		if err != nil {
			return nil, err
		}
		for _, infra := range all {
			infras[infraKey{kind.Name, infra.GetNamespace(), infra.GetName()}] = infra
		}
	}
	var clusters clusterv1.ClusterList
	if err := s.Everywhere.List(ctx, &clusters, client.UnsafeDisableDeepCopy); err != nil {
		return nil, err
	}
	var rivals []*clusterv1.Cluster
	for i := range clusters.Items {
		other := &clusters.Items[i]
		infra := infras[infraKey{other.Spec.InfrastructureRef.Kind, other.Namespace, other.Spec.InfrastructureRef.Name}]
		if client.ObjectKeyFromObject(other) != own.cluster && Place(EndpointOf(infra, other)) == own.place {
			rivals = append(rivals, other)
		}
	}
	// So that the message is stable.
	slices.SortFunc(rivals, func(a, b *clusterv1.Cluster) int { return strings.Compare(kinds.Holder(a), kinds.Holder(b)) })
	return rivals, nil
}

// HasMachines reports whether any of a Cluster's has been provisioned.
func HasMachines(ctx context.Context, reader client.Reader, cluster *clusterv1.Cluster) (bool, error) {
	var machines clusterv1.MachineList
	err := reader.List(ctx, &machines, client.InNamespace(cluster.Namespace), client.MatchingLabels{clusterv1.ClusterNameLabel: cluster.Name}, client.UnsafeDisableDeepCopy)
	return slices.ContainsFunc(machines.Items, func(m clusterv1.Machine) bool { return m.Spec.ProviderID != "" }), err
}

// requireUnreserved fails if a host is an address that a range or a pool has given to another object.
func requireUnreserved(ctx context.Context, s *scope.Scope, host string) error {
	if _, err := netip.ParseAddr(host); err != nil {
		return nil //nolint:nilerr // A name is nobody's to reserve.
	}
	for _, kind := range s.Kinds.Machines {
		machines, err := kind.List(ctx, s.Everywhere)
		if err != nil {
			return err
		}
		for _, machine := range machines {
			ownMachine := machine.GetNamespace() == s.Cluster.Namespace && machine.GetLabels()[clusterv1.ClusterNameLabel] == s.Cluster.Name
			if claim := kinds.OwnClaim(machine); claim != nil && !ownMachine && slices.ContainsFunc(locksOf(claim.Addresses), func(l lock) bool { return l.address.String() == host }) {
				return driver.Errorf(driver.Misconfigured, "the endpoint %s belongs to %s %s: remove or change controlPlaneEndpoint", host, kind.Name, claim.Holder)
			}
		}
	}
	// Only a reservation tells of what was abandoned, and not every manager may read those.
	if !s.Backend.StaticAddresses() {
		return nil
	}
	held, err := lock{address: netip.MustParseAddr(host)}.reservation().Read(ctx, s.Client)
	if held == nil || held.Spec.Holder == kinds.Holder(s.Object()) {
		return err
	}
	return driver.Errorf(driver.Misconfigured,
		"the endpoint %s belongs to %s %s: remove or change controlPlaneEndpoint, or delete NodeyardReservation %s if that object is permanently gone",
		host, held.Spec.HolderKind, held.Spec.Holder, held.Name)
}
