package cluster

import (
	"cmp"
	"context"
	"fmt"
	"net/netip"
	"slices"

	corev1 "k8s.io/api/core/v1"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/claims/reservation"
	"github.com/nodeyard/nodeyard/internal/controller/kinds"
	"github.com/nodeyard/nodeyard/internal/driver"
)

// needsEndpointInstance is true for a cluster that has yet to choose the instance whose address is its endpoint.
func (s *clusterScope) needsEndpointInstance() bool {
	return s.Backend.FixedAddresses && s.Claim() == nil && s.host() == ""
}

// reconcileEndpointInstance sees to an endpoint that is the user's, or else the address of one instance. The
// cluster keeps that instance for life, and gives it to one control-plane machine at a time. Only
// the machine takes it on the back end.
func (s *clusterScope) reconcileEndpointInstance(ctx context.Context) error {
	if reserved := kinds.EndpointInstance(s.infra); reserved != nil && s.host() != "" && s.host() != reserved.InstanceAddress {
		if err := s.dropEndpointInstance(ctx); err != nil {
			return err
		}
	}
	if s.Claim() == nil {
		if err := s.recoverEndpointInstance(ctx); err != nil {
			return err
		}
	}
	if s.Claim() == nil && s.host() != "" {
		return s.useGivenEndpoint(ctx)
	}
	if s.Claim() == nil {
		if err := s.pickEndpointInstance(ctx); err != nil {
			return err
		}
	}

	reserved := s.infra.Binding().Claim
	switch err := reservation.Instance(s.Scope, reserved.ID).Restore(ctx, s.Scope); {
	case driver.Is(err, driver.NotOurs) && s.host() == "":
		// Saving the object starts the reconcile that picks another.
		return cmp.Or(s.dropEndpointInstance(ctx), err)
	case driver.Is(err, driver.NotOurs):
		return driver.Errorf(driver.Misconfigured, "the endpoint is the address of %s, but %w: delete that object, or its NodeyardReservation if it is gone", reserved.ID, err)
	case err != nil:
		return err
	}
	if seen, _ := s.Account.Instance(reserved.ID); len(seen.Addresses) > 0 && !hasAddress(seen, reserved.InstanceAddress) {
		return driver.Errorf(driver.Misconfigured, "the endpoint is %s, but %s now has the address %s: give the instance its old address back, or create the cluster again",
			reserved.InstanceAddress, reserved.ID, seen.Addresses[0])
	}
	fresh := s.host() == ""
	if err := s.publish(ctx, reserved.InstanceAddress); err != nil {
		return err
	}
	if s.synced = (&syncedEndpoint{}); fresh {
		s.Event(ctx, corev1.EventTypeWarning, infrav1.SingleMachineEndpointReason, "%s", singleMachineWarning(reserved))
	}
	return nil
}

func singleMachineWarning(reserved *infrav1.ClusterClaim) string {
	return fmt.Sprintf("The endpoint %s is the address of %s alone, so it is not highly available: the cluster cannot be reached while that machine is down, "+
		"and would not survive its replacement, so an upgrade cannot finish. For a long-lived cluster, set spec.controlPlaneEndpoint.host to a load balancer or DNS name when you create the cluster",
		reserved.InstanceAddress, reserved.ID)
}

func (s *clusterScope) pickEndpointInstance(ctx context.Context) error {
	if err := s.Limits.NoClaims; err != nil {
		return err
	}
	if err := s.RequireFullList(); err != nil {
		return err
	}
	held, err := s.heldInstances(ctx)
	if err != nil {
		return err
	}
	closed, err := s.ClosedHosts(ctx)
	if err != nil {
		return err
	}
	request := driver.Machine{Settings: s.Backend.MachineSettings(s.template, s.infra), ClusterName: s.request().Name, ControlPlane: true, ForEndpoint: true}
	choice, err := s.Account.Driver().Pick(ctx, request, driver.Fleet{ClosedHosts: closed, Held: func(id string) bool { return held[id] || closed.Closed(id) }})
	if driver.Is(err, driver.Misconfigured) || driver.Is(err, driver.NoCapacity) {
		return fmt.Errorf("choosing the instance for the endpoint from %sTemplate %s, which can be replaced but not edited: %w", s.machineKind().Name, s.template.GetName(), closed.Explain(err))
	} else if err != nil {
		return err
	}
	return s.recordEndpointInstance(ctx, choice.ID, choice.Address.String())
}

func (s *clusterScope) recordEndpointInstance(ctx context.Context, id, address string) error {
	claim := s.NewClaim()
	// Giving the instance back needs no credentials, so the claim does not keep them.
	claim.ID, claim.SecretName, claim.SecretKey = id, "", ""
	s.infra.Binding().Claim = &infrav1.ClusterClaim{Claim: claim, InstanceAddress: address}
	return s.Save(ctx)
}

// recoverEndpointInstance deletes the reservations of a claim that was lost, as through `kubectl replace`. If
// the endpoint is still that instance's address, the cluster claims it anew.
func (s *clusterScope) recoverEndpointInstance(ctx context.Context) error {
	lost, err := reservation.Lost(ctx, s.Scope)
	if len(lost) == 0 || err != nil {
		return err
	}
	if err := s.RequireCurrent(ctx); err != nil {
		return err
	}
	for i := range lost {
		if err := reservation.Delete(ctx, s.Scope, &lost[i]); err != nil {
			return err
		}
	}
	if s.Deleting() {
		return nil
	}
	for _, gone := range lost {
		if seen, _ := s.Account.Instance(gone.Spec.ID); hasAddress(seen, s.host()) {
			return s.recordEndpointInstance(ctx, seen.ID, s.host())
		}
	}
	return nil
}

func hasAddress(instance driver.Instance, address string) bool {
	return slices.ContainsFunc(instance.Addresses, func(a netip.Addr) bool { return a.String() == address })
}

func (s *clusterScope) heldInstances(ctx context.Context) (map[string]bool, error) {
	held, err := reservation.HeldInstances(ctx, s.Scope, "")
	if err != nil {
		return nil, err
	}
	machines, err := s.machineKind().List(ctx, s.Everywhere)
	for _, machine := range machines {
		if claim := kinds.OwnClaim(machine); claim != nil {
			held[claim.ID] = true
		} else if id, err := s.Backend.InstanceID(machine.Binding().ProviderID, machine.StatedInstanceID()); err == nil {
			held[id] = true
		}
	}
	return held, err
}

func (s *clusterScope) dropEndpointInstance(ctx context.Context) error {
	if err := s.releaseEndpointInstance(ctx); err != nil {
		return err
	}
	s.infra.Binding().Claim = nil
	return s.Save(ctx)
}

func (s *clusterScope) releaseEndpointInstance(ctx context.Context) error {
	reserved := kinds.EndpointInstance(s.infra)
	if reserved == nil {
		return nil
	}
	if err := s.RequireCurrent(ctx); err != nil {
		return err
	}
	return reservation.Instance(s.Scope, reserved.ID).Release(ctx, s.Scope)
}
