package cluster

import (
	"cmp"
	"context"
	"errors"
	"net/netip"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/claims/address"
	"github.com/nodeyard/nodeyard/internal/controller/kinds"
	"github.com/nodeyard/nodeyard/internal/driver"
	"github.com/nodeyard/nodeyard/internal/driver/executor"
)

const (
	// maxSteps ends a reconcile in which a back end accepts calls and never shows their effect.
	maxSteps = 8
	// unstableChecks is how often in a busy interval an unstable endpoint is checked.
	unstableChecks = 5
)

// syncedEndpoint is the endpoint as a reconcile left it.
type syncedEndpoint struct {
	// external is true if the endpoint is the user's own.
	external bool
	attached []infrav1.EndpointMember
	// unstable, if set, says why the back end keeps changing the endpoint.
	unstable string
}

// host prefers the Cluster's, which is the one in the certificates and kubeconfigs.
func (s *clusterScope) host() string {
	if s.Cluster == nil {
		return s.infra.Endpoint().Host
	}
	return cmp.Or(s.Cluster.Spec.ControlPlaneEndpoint.Host, s.infra.Endpoint().Host)
}

// handedOver is true once Cluster API has taken the infrastructure for provisioned.
func (s *clusterScope) handedOver() bool {
	return s.Cluster != nil && ptr.Deref(s.Cluster.Status.Initialization.InfrastructureProvisioned, false)
}

func (s *clusterScope) request() driver.Cluster {
	request := driver.Cluster{Name: s.infra.GetName(), Settings: s.Backend.SettingsOfCluster(s.infra), Host: s.host()}
	if s.Cluster != nil {
		request.Name = s.Cluster.Name
	}
	if s.Claim() != nil {
		request.Claim, request.Borrowed = driver.ClaimOf(*s.Claim()), s.infra.Binding().Claim.Borrowed
	}
	return request
}

func (s *clusterScope) requestFor(addresses func(present links) []netip.Addr) driver.Cluster {
	request := s.request()
	request.Addresses = func(present []netip.Prefix) []netip.Addr { return addresses(present) }
	return request
}

func takes(step driver.Step) bool {
	return step.Result.Kind == driver.Proposed && step.Result.Call.Takes
}

func (s *clusterScope) endpointKeeper() (driver.EndpointKeeper, error) {
	keeper, ok := s.Account.Driver().(driver.EndpointKeeper)
	if !ok {
		return nil, driver.ErrNoEndpoint
	}
	return keeper, nil
}

func (s *clusterScope) reconcileEndpoint(ctx context.Context, members controlPlane) error {
	if s.Backend.PlanEndpoint != nil {
		return s.reconcileAddress(ctx, s.Backend.PlanEndpoint(s.request()), members)
	}
	if s.Backend.FixedAddresses {
		return s.reconcileEndpointInstance(ctx)
	}
	// Until a machine depends on the claimed endpoint, the user may still choose another.
	if claim := s.Claim(); claim != nil && s.host() != "" && s.host() != claim.ID && s.unused(members) {
		if err := s.releaseEndpoint(ctx, members); err != nil {
			return err
		}
		s.infra.Binding().Claim = nil
	}
	if s.Claim() == nil {
		if err := s.pickEndpoint(ctx, members); err != nil {
			return err
		}
	}
	host := s.host()
	if s.Claim() == nil {
		return s.useGivenEndpoint(ctx)
	}
	if err := s.syncEndpoint(ctx, members); err != nil {
		return err
	}
	return s.publish(ctx, cmp.Or(host, s.Claim().ID))
}

// useGivenEndpoint is for one that is the user's own.
func (s *clusterScope) useGivenEndpoint(ctx context.Context) error {
	if !s.handedOver() {
		if err := s.reconciler.Addresses.RequireOwnEndpoint(ctx, s.Scope, address.EndpointOf(s.infra, s.Cluster)); err != nil {
			return err
		}
	}
	s.synced = &syncedEndpoint{external: true}
	return s.publish(ctx, s.host())
}

// publish completes the endpoint in the spec, where Cluster API reads it.
func (s *clusterScope) publish(ctx context.Context, host string) error {
	// It has been read. If a manifest has blanked it since, writing it again would start a fight with GitOps.
	if s.handedOver() && s.Cluster.Spec.ControlPlaneEndpoint.IsValid() {
		return s.Save(ctx)
	}
	endpoint := s.infra.Endpoint()
	endpoint.Host = cmp.Or(endpoint.Host, host)
	endpoint.Port = cmp.Or(endpoint.Port, address.EndpointOf(s.infra, s.Cluster).Port)
	return s.Save(ctx)
}

// unused is true while no machine depends on the claimed endpoint.
func (s *clusterScope) unused(members controlPlane) bool {
	return len(members.holding()) == 0 && len(s.infra.Binding().Claim.Members) == 0
}

// pickEndpoint records a claim, unless the endpoint is the user's own.
func (s *clusterScope) pickEndpoint(ctx context.Context, members controlPlane) error {
	keeper, err := s.endpointKeeper()
	if err != nil {
		if s.host() != "" {
			return nil
		}
		return err
	}
	claim, request := s.NewClaim(), s.request()
	request.Claim = driver.ClaimOf(claim)
	choice, err := keeper.PickEndpoint(ctx, request)
	if err != nil || choice.Host == "" {
		return err
	}
	if err := s.Limits.NoClaims; err != nil {
		return err
	}
	if choice.Exists && s.host() == "" {
		return driver.Errorf(driver.Transient, "the endpoint that Nodeyard generated for the cluster already exists; Nodeyard will try another")
	}

	s.reconciler.picking.Lock()
	defer s.reconciler.picking.Unlock()
	if err := s.requireUnclaimed(ctx, choice.Host); err != nil {
		return err
	}
	// An endpoint that leads elsewhere, such as to a load balancer, is the user's.
	if len(choice.Addresses) > 0 && !slices.ContainsFunc(choice.Addresses, members.has) {
		return nil
	}
	// Machines came up without our keeping it, so its owner may be making it anew right now.
	if !choice.Exists && len(members.holding()) > 0 && s.host() != "" {
		return driver.Errorf(driver.Misconfigured,
			"the endpoint %s does not exist, and this cluster has no claim on it: create it on the back end; if you leave it empty, Nodeyard manages it", choice.Host)
	}
	claim.ID = choice.Host
	return s.Record(ctx, func() {
		s.infra.Binding().Claim = &infrav1.ClusterClaim{Claim: claim, Borrowed: choice.Exists, Members: members.mayBeAt(choice.Addresses).names()}
	})
}

func (s *clusterScope) requireUnclaimed(ctx context.Context, host string) error {
	clusters, err := s.reconciler.Kind.List(ctx, s.Live)
	if err != nil {
		return err
	}
	for _, other := range clusters {
		claim := kinds.OwnClaim(other)
		if claim != nil && claim.Holder != kinds.Holder(s.infra) && driver.SameServer(claim.Server, s.Server()) &&
			strings.EqualFold(strings.TrimSuffix(claim.ID, "."), strings.TrimSuffix(host, ".")) {
			return driver.Errorf(driver.Misconfigured, "the endpoint %s belongs to %s %s: remove or change controlPlaneEndpoint", host, s.reconciler.Kind.Name, claim.Holder)
		}
	}
	return nil
}

// syncEndpoint makes the claimed endpoint lead to the right machines. Each is listed in the claim
// before it is attached, and struck out only after it is detached.
func (s *clusterScope) syncEndpoint(ctx context.Context, members controlPlane) error {
	keeper, err := s.endpointKeeper()
	if err != nil {
		return err
	}
	claim := s.infra.Binding().Claim
	unlisted := func(m member) bool { return !slices.Contains(claim.Members, m.EndpointMember) }
	for slices.ContainsFunc(members.wanted(), unlisted) {
		claim.Members = sortedMembers(append(claim.Members, members.wanted().names()...))
		if err := s.Save(ctx); err != nil {
			return err
		}
		if members, err = s.readControlPlane(ctx); err != nil {
			return err
		}
	}

	known := s.rememberedLinks()
	step, err := keeper.NextEndpoint(ctx, s.requestFor(func(present links) []netip.Addr {
		known = append(known, present...)
		return members.addresses(present.addresses(), known)
	}), driver.GoalRunning)
	if err != nil {
		return err
	}
	synced, err := s.follow(ctx, step, members)
	if err != nil {
		if takes(step) && s.unused(members) && !s.handedOver() {
			s.dropIfRefused(ctx, keeper, err)
		}
		return err
	}
	claim.Members = members.mayBeAt(synced.Instance.Addresses).names()
	attached := members.where(func(m member) bool { return m.isAt(synced.Instance.Addresses) })
	s.rememberLinks(members, known, synced.Instance.Addresses)
	s.synced = &syncedEndpoint{attached: attached.names(), unstable: synced.Instance.Detail}
	if synced.Instance.Detail != "" {
		s.RequeueWithin(s.Accounts.Options().BusyInterval / unstableChecks)
	}
	return s.Save(ctx)
}

// dropIfRefused gives up the claim on an endpoint that was never created. If the claim stayed,
// an endpoint that someone else then made under that name would pass for ours.
func (s *clusterScope) dropIfRefused(ctx context.Context, keeper driver.EndpointKeeper, refusal error) {
	if _, answered := errors.AsType[*driver.Error](refusal); !answered || s.RequireSettled() != nil || s.Claim().Server != s.Server() {
		return
	}
	// A call can fail and still have had its effect.
	step, err := keeper.NextEndpoint(ctx, s.requestFor(links.addresses), driver.GoalRunning)
	if absent := err == nil && takes(step); absent || driver.Is(refusal, driver.NotOurs) {
		s.infra.Binding().Claim = nil
	}
}

// releaseEndpoint returns nil once the claim can be given up.
func (s *clusterScope) releaseEndpoint(ctx context.Context, members controlPlane) error {
	keeper, err := s.endpointKeeper()
	if err != nil {
		return err
	}
	step, err := keeper.NextEndpoint(ctx, s.request(), driver.GoalGone)
	if err != nil {
		return err
	}
	if _, err := s.follow(ctx, step, members); err != nil {
		return err
	}
	return s.RequireSettled()
}

// requireNotStrange is for a namespace that may only go on with what it had. Anyone who may write a
// cluster can write a claim, and can find a token that fits the few digits of a mark in a name.
func (s *clusterScope) requireNotStrange(ctx context.Context, step driver.Step, members controlPlane) error {
	switch {
	case slices.ContainsFunc(step.Instance.Addresses, members.has):
		return nil
	case !executor.Owns(s.Claim(), step.Instance) && len(step.Instance.Addresses) > 0:
		return s.Limits.NoClaims
	default:
		return s.requireUnclaimed(ctx, s.Claim().ID)
	}
}

// follow makes the calls that a driver proposes, and returns the last step.
func (s *clusterScope) follow(ctx context.Context, step driver.Step, members controlPlane) (driver.Step, error) {
	// Every user of a server sees the same endpoints, so there another user's word is as good.
	recognized := s.Claim().Server == s.Server() || executor.Owns(s.Claim(), step.Instance) || slices.ContainsFunc(step.Instance.Addresses, members.has)
	if !recognized && !s.SameIdentity() {
		return step, s.UntrustedError()
	}
	if err := s.Rebind(ctx); err != nil {
		return step, err
	}
	if s.Limits.Unlisted && step.Result.Kind == driver.Proposed {
		if err := s.requireNotStrange(ctx, step, members); err != nil {
			return step, err
		}
	}
	for range maxSteps {
		if step.Landed {
			s.Claim().CallInFlight = nil
		}
		if step.Result.Kind != driver.Proposed {
			return step, nil
		}
		call, journal := step.Result.Call, s.Journal()
		journal.MayTake = true
		var err error
		if step, err = executor.Execute(ctx, journal, step); err != nil {
			return step, err
		}
		s.Event(ctx, corev1.EventTypeNormal, "EndpointChanged", "%s (%s) now points to %v", s.Claim().ID, call.Name, step.Instance.Addresses)
	}
	return step, driver.Errorf(driver.Transient, "the back end accepted changes to %s, but does not show them", s.Claim().ID)
}
