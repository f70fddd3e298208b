package address

import (
	"context"
	"errors"
	"net/netip"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	ipamv1 "sigs.k8s.io/cluster-api/api/ipam/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/controller/kinds"
)

type addressSet map[netip.Addr]bool

// add takes an address with or without a prefix length, and ignores anything else.
func (s addressSet) add(text string) {
	text, _, _ = strings.Cut(text, "/")
	if address, err := netip.ParseAddr(text); err == nil {
		s[address] = true
	}
}

func (s addressSet) addClaim(claim *infrav1.Claim) {
	if claim != nil {
		for _, address := range claim.Addresses {
			s.add(address.Address)
		}
	}
}

// inUse returns every address that the management cluster knows of. Reservations alone would miss
// those of objects that have just been moved here, and those that others gave out. picker may be nil.
func inUse(ctx context.Context, everywhere client.Reader, known kinds.All, picker infrav1.Object) (addressSet, error) {
	var (
		reservations infrav1.NodeyardReservationList
		allocated    ipamv1.IPAddressList
		clusters     clusterv1.ClusterList
	)
	list := func(into client.ObjectList) error { return everywhere.List(ctx, into, client.UnsafeDisableDeepCopy) }
	// Only the back ends that take addresses need the CRD of reservations.
	reserved := list(&reservations)
	if meta.IsNoMatchError(reserved) {
		reserved = nil
	}
	if err := errors.Join(reserved, list(&allocated), list(&clusters)); err != nil {
		return nil, err
	}
	used := addressSet{}
	for i := range reservations.Items {
		used.add(reservations.Items[i].Spec.ID)
	}
	for i := range allocated.Items {
		used.add(allocated.Items[i].Spec.Address)
	}
	for i := range clusters.Items {
		used.add(clusters.Items[i].Spec.ControlPlaneEndpoint.Host)
	}
	for _, kind := range known.Clusters {
		all, err := kind.List(ctx, everywhere)
		if err != nil {
			return nil, err
		}
		for _, cluster := range all {
			used.add(cluster.Endpoint().Host)
			used.addClaim(cluster.GetClaim())
		}
	}
	for _, kind := range known.Machines {
		all, err := kind.List(ctx, everywhere)
		if err != nil {
			return nil, err
		}
		for _, machine := range all {
			// An object that picks has given up whatever the cache still shows of it.
			if picker != nil && client.ObjectKeyFromObject(machine) == client.ObjectKeyFromObject(picker) && machine.LifecycleFinalizer() == picker.LifecycleFinalizer() {
				continue
			}
			used.addClaim(machine.GetClaim())
			for _, address := range machine.SharedStatus().Addresses {
				used.add(address.Address)
			}
		}
	}
	return used, nil
}
