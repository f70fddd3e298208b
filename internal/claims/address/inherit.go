package address

import (
	"context"
	"path"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ipamv1 "sigs.k8s.io/cluster-api/api/ipam/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/controller/scope"
	"github.com/nodeyard/nodeyard/internal/driver"
)

// Inherited returns the addresses that an earlier provider got for the object through
// IPAddressClaims. In the claim they stay reserved, whatever becomes of that provider's pool.
// The IPAddressClaims are not named in it: the garbage collector deletes them with their owner.
func Inherited(ctx context.Context, s *scope.Scope) ([]infrav1.ClaimedAddress, error) {
	var requests ipamv1.IPAddressClaimList
	if err := s.Client.List(ctx, &requests, client.InNamespace(s.Object().GetNamespace()), client.UnsafeDisableDeepCopy); err != nil {
		return nil, err
	}
	var addresses []infrav1.ClaimedAddress
	for i := range requests.Items {
		request := &requests.Items[i]
		if !metav1.IsControlledBy(request, s.Object()) {
			continue
		}
		pool := request.Spec.PoolRef
		address := infrav1.ClaimedAddress{Slot: request.Name, Pool: path.Join(pool.APIGroup, pool.Kind, pool.Name)}
		if err := readAnswer(ctx, s, request, &address); err != nil && !driver.Is(err, driver.Misconfigured) {
			return nil, err
		}
		if address.Address != "" {
			addresses = append(addresses, address)
		}
	}
	slices.SortFunc(addresses, func(a, b infrav1.ClaimedAddress) int { return strings.Compare(a.Slot, b.Slot) })
	return addresses, nil
}
