package address

import (
	"context"
	"fmt"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	ipamv1 "sigs.k8s.io/cluster-api/api/ipam/v1beta2"
	"sigs.k8s.io/cluster-api/util/conditions"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/controller/scope"
	"github.com/nodeyard/nodeyard/internal/driver"
)

// Finalizer keeps an IPAddressClaim until the instance that uses its address is gone.
const Finalizer = "nodeyard.io/address-in-use"

func ipAddressClaimName(objectName string, mark driver.Mark, index int) string {
	return ipAddressClaimStem(objectName, mark) + strconv.Itoa(index)
}

func ipAddressClaimStem(objectName string, mark driver.Mark) string {
	return driver.Hostname(objectName) + "-" + mark.Suffix() + "-"
}

// AskPools makes the IPAddressClaims that the claim names, and stores their answers in it. needs
// are those that it was picked for. While an answer is awaited, it returns a message that says so.
func (a *Allocator) AskPools(ctx context.Context, s *scope.Scope, needs []driver.AddressNeed) (string, error) {
	var awaited []string
	for i, need := range needs {
		slot := &s.Claim().Addresses[i]
		if need.Pool == nil || slot.Address != "" {
			continue
		}
		request, err := ask(ctx, s, slot.IPAddressClaim, *need.Pool)
		if err != nil {
			return "", err
		}
		if err := readAnswer(ctx, s, request, slot); err != nil {
			return "", err
		}
		if slot.Address == "" {
			awaited = append(awaited, describe(request))
			// Only the IPAddressClaim is watched, and its IPAddress may come later.
			s.RequeueWithin(s.Accounts.Options().RestInterval)
		}
	}
	return strings.Join(awaited, ". "), s.Save(ctx)
}

func ask(ctx context.Context, s *scope.Scope, name string, pool infrav1.IPPoolReference) (*ipamv1.IPAddressClaim, error) {
	owner := s.Object()
	key, request := client.ObjectKey{Namespace: owner.GetNamespace(), Name: name}, &ipamv1.IPAddressClaim{}
	switch err := s.Live.Get(ctx, key, request); {
	case apierrors.IsNotFound(err):
	case err != nil || request.DeletionTimestamp.IsZero():
		return request, err
	default:
		// Someone deleted it before it was of any use. It is made again once it has gone.
		request.Status = ipamv1.IPAddressClaimStatus{}
		return request, letGo(ctx, s, request, false)
	}

	request = &ipamv1.IPAddressClaim{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: key.Namespace, Name: key.Name, Finalizers: []string{Finalizer},
			Labels: map[string]string{clusterv1.ClusterNameLabel: s.Cluster.Name},
		},
		Spec: ipamv1.IPAddressClaimSpec{ClusterName: s.Cluster.Name, PoolRef: ipamv1.IPPoolReference{APIGroup: pool.APIGroup, Kind: pool.Kind, Name: pool.Name}},
	}
	if filter, set := owner.GetLabels()[clusterv1.WatchLabel]; set {
		request.Labels[clusterv1.WatchLabel] = filter
	}
	if err := controllerutil.SetControllerReference(owner, request, s.Client.Scheme(), controllerutil.WithBlockOwnerDeletion(false)); err != nil {
		return nil, err
	}
	if err := s.RequireCurrent(ctx); err != nil {
		return nil, err
	}
	if err := s.Client.Create(ctx, request); err != nil {
		return nil, fmt.Errorf("creating IPAddressClaim %s: %w", key, err)
	}
	return request, nil
}

func readAnswer(ctx context.Context, s *scope.Scope, request *ipamv1.IPAddressClaim, into *infrav1.ClaimedAddress) error {
	if request.Status.AddressRef.Name == "" {
		return nil
	}
	var answer ipamv1.IPAddress
	if err := s.Live.Get(ctx, client.ObjectKey{Namespace: request.Namespace, Name: request.Status.AddressRef.Name}, &answer); err != nil {
		return client.IgnoreNotFound(err)
	}
	prefix, err := netip.ParsePrefix(fmt.Sprintf("%s/%d", answer.Spec.Address, ptr.Deref(answer.Spec.Prefix, -1)))
	gateway, _ := netip.ParseAddr(answer.Spec.Gateway)
	gatewayFits := answer.Spec.Gateway == "" || (gateway.IsValid() && gateway.Is4() == prefix.Addr().Is4())
	if err != nil || !gatewayFits || answer.Spec.ClaimRef.Name != request.Name {
		return driver.Errorf(driver.Misconfigured,
			"IPAddress %s holds no valid address, prefix and gateway for IPAddressClaim %s: fix the IP pool, and delete the IPAddressClaim", answer.Name, request.Name)
	}
	into.Address, into.Gateway = prefix.String(), answer.Spec.Gateway
	return nil
}

func describe(request *ipamv1.IPAddressClaim) string {
	text := fmt.Sprintf("Waiting for %s %s to answer IPAddressClaim %s", request.Spec.PoolRef.Kind, request.Spec.PoolRef.Name, request.Name)
	if ready := conditions.Get(request, ipamv1.IPAddressClaimReadyCondition); ready != nil && ready.Status == metav1.ConditionFalse {
		return strings.TrimSuffix(fmt.Sprintf("%s, which says %s: %s", text, ready.Reason, ready.Message), ": ")
	}
	return text + ": check that the pool exists, and that its IPAM provider runs"
}

// requireIPAddressClaims fails if an answer in the claim has lapsed, as after an interrupted release.
func requireIPAddressClaims(ctx context.Context, s *scope.Scope) error {
	wanted := len(slices.DeleteFunc(slices.Clone(s.Claim().Addresses), func(a infrav1.ClaimedAddress) bool { return a.IPAddressClaim == "" }))
	err := eachIPAddressClaim(ctx, s, func(request *ipamv1.IPAddressClaim) error {
		if request.DeletionTimestamp.IsZero() && controllerutil.ContainsFinalizer(request, Finalizer) {
			wanted--
		}
		return nil
	})
	if err == nil && wanted > 0 {
		return driver.Errorf(driver.NotOurs, "an IPAddressClaim has been deleted")
	}
	return err
}

// letGo removes our finalizer and, if orphan is true, the reference that ties the object to its owner.
func letGo(ctx context.Context, s *scope.Scope, request *ipamv1.IPAddressClaim, orphan bool) error {
	before := request.DeepCopy()
	if !controllerutil.RemoveFinalizer(request, Finalizer) {
		return nil
	}
	if orphan {
		request.OwnerReferences = nil
	}
	return client.IgnoreNotFound(s.Client.Patch(ctx, request, client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{})))
}

func deleteIPAddressClaims(ctx context.Context, s *scope.Scope) error {
	return eachIPAddressClaim(ctx, s, func(request *ipamv1.IPAddressClaim) error {
		if err := letGo(ctx, s, request, false); err != nil {
			return err
		}
		return s.Client.Delete(ctx, request)
	})
}

func orphanIPAddressClaims(ctx context.Context, s *scope.Scope) error {
	return eachIPAddressClaim(ctx, s, func(request *ipamv1.IPAddressClaim) error { return letGo(ctx, s, request, true) })
}

func eachIPAddressClaim(ctx context.Context, s *scope.Scope, do func(*ipamv1.IPAddressClaim) error) error {
	for i, address := range s.Claim().Addresses {
		// An edited claim must not reach another object's.
		if address.IPAddressClaim != ipAddressClaimName(s.Object().GetName(), driver.Mark(s.Claim().Mark), i) {
			continue
		}
		key, request := client.ObjectKey{Namespace: s.Object().GetNamespace(), Name: address.IPAddressClaim}, &ipamv1.IPAddressClaim{}
		err := s.Live.Get(ctx, key, request)
		if err == nil {
			err = do(request)
		}
		if client.IgnoreNotFound(err) != nil {
			return fmt.Errorf("IPAddressClaim %s: %w", key, err)
		}
	}
	return nil
}

// ReleaseAbandoned deletes the IPAddressClaim, if any, that an abandoned holder left for a reserved address.
func ReleaseAbandoned(ctx context.Context, kube client.Client, reserved *infrav1.NodeyardReservation) error {
	namespace, name, _ := strings.Cut(reserved.Spec.Holder, "/")
	var requests ipamv1.IPAddressClaimList
	if err := kube.List(ctx, &requests, client.InNamespace(namespace)); err != nil {
		return err
	}
	for i := range requests.Items {
		request, answer := &requests.Items[i], &ipamv1.IPAddress{}
		if !strings.HasPrefix(request.Name, ipAddressClaimStem(name, driver.Mark(reserved.Spec.Mark))) {
			continue
		}
		// One without an answer holds nothing: its provider has freed the address, or never gave one.
		if key := (client.ObjectKey{Namespace: namespace, Name: request.Status.AddressRef.Name}); key.Name != "" {
			if err := kube.Get(ctx, key, answer); client.IgnoreNotFound(err) != nil {
				return err
			}
		}
		if address, err := netip.ParseAddr(answer.Spec.Address); err == nil && address.String() != reserved.Spec.ID {
			continue
		}
		var err error
		// Its holder left the finalizer if its own was removed by hand.
		if controllerutil.RemoveFinalizer(request, Finalizer) {
			err = kube.Update(ctx, request)
		}
		if err == nil {
			err = kube.Delete(ctx, request)
		}
		if client.IgnoreNotFound(err) != nil {
			return fmt.Errorf("deleting IPAddressClaim %s: %w", client.ObjectKeyFromObject(request), err)
		}
	}
	return nil
}
