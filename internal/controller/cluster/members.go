package cluster

import (
	"cmp"
	"context"
	"net/netip"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/controller/kinds"
)

// standing is what a control-plane machine is to the endpoint.
type standing int

const (
	// absent holds no instance.
	absent standing = iota
	// leaving is about to give its instance back, or has lost it.
	leaving
	// unknown holds an instance, but its status has been wiped or is another provider's.
	unknown
	// standby is starting or stopped. It is attached only while no machine serves: the first one
	// needs the name to resolve before it can start, and the only one must find it on its return.
	standby
	serving
)

type member struct {
	infrav1.EndpointMember
	standing standing
	// addresses are those that it reports, the internal ones first.
	addresses []netip.Addr
	// ordered is true if its spec has chosen the subnet of the first.
	ordered bool
}

// addressOrderer is a machine whose spec can say which subnet comes first.
type addressOrderer interface{ OrdersAddresses() bool }

func (m member) isAt(addresses []netip.Addr) bool {
	return slices.ContainsFunc(m.addresses, func(a netip.Addr) bool { return slices.Contains(addresses, a) })
}

func memberOf(kind string, machine infrav1.Machine) member {
	status, binding := machine.SharedStatus(), machine.Binding()
	m := member{EndpointMember: infrav1.EndpointMember{Kind: kind, Name: machine.GetName()}}
	for _, wanted := range []clusterv1.MachineAddressType{clusterv1.MachineInternalIP, clusterv1.MachineExternalIP} {
		for _, reported := range status.Addresses {
			if address, err := netip.ParseAddr(reported.Address); err == nil && reported.Type == wanted && !slices.Contains(m.addresses, address) {
				m.addresses = append(m.addresses, address)
			}
		}
	}
	if orderer, is := machine.(addressOrderer); is {
		m.ordered = orderer.OrdersAddresses()
	}
	claim := kinds.OwnClaim(machine)
	switch {
	case binding.ProviderID == "" && (claim == nil || claim.ID == ""):
		m.standing = absent
	case !machine.GetDeletionTimestamp().IsZero(), claim != nil && binding.Claim.Failure != "", status.Phase == infrav1.MachineLost:
		m.standing = leaving
	case claim == nil || status.Instance.ID != claim.ID:
		m.standing = unknown
	case status.Phase == infrav1.MachineRunning && len(m.addresses) > 0:
		m.standing = serving
	default:
		m.standing = standby
	}
	return m
}

// controlPlane is a cluster's control-plane machines, of whatever kinds.
type controlPlane []member

// readControlPlane reads the machines past the cache; see requireDetached in package machine.
func (s *clusterScope) readControlPlane(ctx context.Context) (controlPlane, error) {
	var names []infrav1.EndpointMember
	if s.Claim() != nil {
		names = slices.Clone(s.infra.Binding().Claim.Members)
	}
	if s.Cluster != nil {
		var machines clusterv1.MachineList
		if err := s.Client.List(ctx, &machines, client.InNamespace(s.Cluster.Namespace),
			client.MatchingLabels{clusterv1.ClusterNameLabel: s.Cluster.Name}, client.HasLabels{clusterv1.MachineControlPlaneLabel}); err != nil {
			return nil, err
		}
		for _, machine := range machines.Items {
			names = append(names, infrav1.EndpointMember{Kind: machine.Spec.InfrastructureRef.Kind, Name: machine.Spec.InfrastructureRef.Name})
		}
	}

	var members controlPlane
	for _, name := range sortedMembers(names) {
		i := slices.IndexFunc(s.Kinds.Machines, func(kind kinds.Kind[infrav1.Machine]) bool { return kind.Name == name.Kind })
		if i < 0 {
			continue
		}
		machine := s.Kinds.Machines[i].New()
		switch err := s.Live.Get(ctx, client.ObjectKey{Namespace: s.infra.GetNamespace(), Name: name.Name}, machine); {
		case apierrors.IsNotFound(err):
		case err != nil:
			return nil, err
		default:
			members = append(members, memberOf(name.Kind, machine))
		}
	}
	return members, nil
}

func sortedMembers(names []infrav1.EndpointMember) []infrav1.EndpointMember {
	slices.SortFunc(names, func(a, b infrav1.EndpointMember) int {
		return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Name, b.Name))
	})
	return slices.Compact(names)
}

func (c controlPlane) where(keep func(member) bool) controlPlane {
	return slices.DeleteFunc(slices.Clone(c), func(m member) bool { return !keep(m) })
}

func (c controlPlane) any(s standing) bool {
	return slices.ContainsFunc(c, func(m member) bool { return m.standing == s })
}

// wanted returns the machines to which the endpoint should lead.
func (c controlPlane) wanted() controlPlane {
	best := standby
	if c.any(serving) {
		best = serving
	}
	return c.where(func(m member) bool { return m.standing == best && len(m.addresses) > 0 })
}

// addresses returns what the endpoint should lead to. While a machine's status is unknown, any
// address that nobody accounts for may be that machine's, and stays.
func (c controlPlane) addresses(present []netip.Addr, known links) []netip.Addr {
	var addresses []netip.Addr
	for _, m := range c.wanted() {
		addresses = append(addresses, m.addressAmong(known))
	}
	for _, address := range present {
		if c.any(unknown) && !c.where(func(m member) bool { return m.standing != unknown }).has(address) {
			addresses = append(addresses, address)
		}
	}
	slices.SortFunc(addresses, netip.Addr.Compare)
	return slices.Compact(addresses)
}

// mayBeAt returns the machines to which an endpoint with these addresses may lead.
func (c controlPlane) mayBeAt(addresses []netip.Addr) controlPlane {
	unaccounted := slices.ContainsFunc(addresses, func(a netip.Addr) bool { return !c.has(a) })
	return c.where(func(m member) bool {
		return m.isAt(addresses) || (unaccounted && m.standing != absent && len(m.addresses) == 0)
	})
}

func (c controlPlane) has(address netip.Addr) bool {
	return slices.ContainsFunc(c, func(m member) bool { return slices.Contains(m.addresses, address) })
}

func (c controlPlane) names() []infrav1.EndpointMember {
	var names []infrav1.EndpointMember
	for _, m := range c {
		names = append(names, m.EndpointMember)
	}
	return names
}

// holding names the machines that hold an instance and are not on their way out.
func (c controlPlane) holding() []string {
	var names []string
	for _, m := range c.where(func(m member) bool { return m.standing != absent && m.standing != leaving }) {
		names = append(names, m.Name)
	}
	return names
}
