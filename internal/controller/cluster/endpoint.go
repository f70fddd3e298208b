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
	"github.com/nodeyard/nodeyard/internal/controller/scope"
	"github.com/nodeyard/nodeyard/internal/driver"
)

const (
	// maxSteps ends a pass in which a back end accepts calls and never shows their effect.
	maxSteps = 8
	// unstableChecks is how often in a busy interval an unstable endpoint is checked.
	unstableChecks = 5
)

// syncedEndpoint is the endpoint as a pass left it.
type syncedEndpoint struct {
	// external is true if the endpoint is the user's own.
	external bool
	attached []infrav1.EndpointMember
	// unstable is that of the last driver.EndpointStep.
	unstable string
}

// host prefers the Cluster's, which is the one in the certificates and kubeconfigs.
func (p *pass[C]) host() string {
	if p.Cluster == nil {
		return p.infra.Endpoint().Host
	}
	return cmp.Or(p.Cluster.Spec.ControlPlaneEndpoint.Host, p.infra.Endpoint().Host)
}

// handedOver is true once Cluster API has taken the infrastructure for provisioned.
func (p *pass[C]) handedOver() bool {
	return p.Cluster != nil && ptr.Deref(p.Cluster.Status.Initialization.InfrastructureProvisioned, false)
}

func (p *pass[C]) request() driver.Cluster[C] {
	request := driver.Cluster[C]{Name: p.infra.GetName(), Settings: p.settings(), Host: p.host()}
	if p.Cluster != nil {
		request.Name = p.Cluster.Name
	}
	if p.Claim() != nil {
		request.Claim, request.Borrowed = p.DriverClaim(), p.infra.Binding().Claim.Borrowed
	}
	return request
}

func (p *pass[C]) endpointDriver() (driver.EndpointDriver[C], error) {
	connection, ok := p.Account.Connection().(driver.EndpointDriver[C])
	if !ok {
		return nil, driver.Errorf(driver.Misconfigured, "%s cannot provide a control-plane endpoint: set spec.controlPlaneEndpoint", p.Backend.Name)
	}
	return connection, nil
}

func (p *pass[C]) reconcileEndpoint(ctx context.Context, members controlPlane) error {
	if planner, ok := p.Account.Connection().(driver.EndpointPlanner[C]); ok {
		return p.reconcileAddress(ctx, planner.PlanEndpoint(p.settings()), members)
	}
	if picker, ok := p.Account.Connection().(driver.EndpointInstancePicker[C]); ok {
		return p.reconcileLoan(ctx, picker)
	}
	// Until a machine depends on the claimed endpoint, the user may still choose another.
	if claim := p.Claim(); claim != nil && p.host() != "" && p.host() != claim.ID && p.unused(members) {
		if err := p.releaseEndpoint(ctx, members); err != nil {
			return err
		}
		p.infra.Binding().Claim = nil
	}
	if p.Claim() == nil {
		if err := p.pickEndpoint(ctx, members); err != nil {
			return err
		}
	}
	host := p.host()
	if p.Claim() == nil {
		return p.useGivenEndpoint(ctx)
	}
	if err := p.syncEndpoint(ctx, members); err != nil {
		return err
	}
	return p.publish(ctx, cmp.Or(host, p.Claim().ID))
}

// useGivenEndpoint is for one that is the user's own.
func (p *pass[C]) useGivenEndpoint(ctx context.Context) error {
	if !p.handedOver() {
		if err := p.reconciler.Addresses.RequireOwnEndpoint(ctx, p.Pass, address.EndpointOf(p.infra, p.Cluster)); err != nil {
			return err
		}
	}
	p.synced = &syncedEndpoint{external: true}
	return p.publish(ctx, p.host())
}

// publish completes the endpoint in the spec, where Cluster API reads it.
func (p *pass[C]) publish(ctx context.Context, host string) error {
	// It has been read. If a manifest has blanked it since, writing it again would start a fight with GitOps.
	if p.handedOver() && p.Cluster.Spec.ControlPlaneEndpoint.IsValid() {
		return p.Save(ctx)
	}
	endpoint := p.infra.Endpoint()
	endpoint.Host = cmp.Or(endpoint.Host, host)
	endpoint.Port = cmp.Or(endpoint.Port, address.EndpointOf(p.infra, p.Cluster).Port)
	return p.Save(ctx)
}

// unused is true while no machine depends on the claimed endpoint.
func (p *pass[C]) unused(members controlPlane) bool {
	return len(members.holding()) == 0 && len(p.infra.Binding().Claim.Members) == 0
}

// pickEndpoint records a claim, unless the endpoint is the user's own.
func (p *pass[C]) pickEndpoint(ctx context.Context, members controlPlane) error {
	connection, err := p.endpointDriver()
	if err != nil {
		if p.host() != "" {
			return nil
		}
		return err
	}
	claim, request := p.NewClaim(), p.request()
	request.Claim = p.ForDriver(claim)
	choice, err := connection.PickEndpoint(ctx, request)
	if err != nil || choice.Host == "" {
		return err
	}
	if err := p.Limits.NoClaims; err != nil {
		return err
	}
	if choice.Exists && p.host() == "" {
		return driver.Errorf(driver.Transient, "the endpoint that was made up for the cluster exists already; another will be tried")
	}

	p.reconciler.picking.Lock()
	defer p.reconciler.picking.Unlock()
	if err := p.requireUnclaimed(ctx, choice.Host); err != nil {
		return err
	}
	// An endpoint that leads elsewhere, such as to a load balancer, is the user's.
	if len(choice.Addresses) > 0 && !slices.ContainsFunc(choice.Addresses, members.has) {
		return nil
	}
	// Machines came up without our keeping it, so its owner may be making it anew right now.
	if !choice.Exists && len(members.holding()) > 0 && p.host() != "" {
		return driver.Errorf(driver.Misconfigured,
			"the endpoint %s does not exist, and this cluster has no claim on it: create it on the back end; if you leave it empty, Nodeyard keeps it", choice.Host)
	}
	claim.ID = choice.Host
	return p.Record(ctx, func() {
		p.infra.Binding().Claim = &infrav1.ClusterClaim{Claim: claim, Borrowed: choice.Exists, Members: members.mayBeAt(choice.Addresses).names()}
	})
}

func (p *pass[C]) requireUnclaimed(ctx context.Context, host string) error {
	clusters, err := p.reconciler.Kind.List(ctx, p.Live)
	if err != nil {
		return err
	}
	for _, other := range clusters {
		claim := kinds.OwnClaim(other)
		if claim != nil && claim.Holder != kinds.Holder(p.infra) && driver.SameServer(claim.Server, p.Server()) &&
			strings.EqualFold(strings.TrimSuffix(claim.ID, "."), strings.TrimSuffix(host, ".")) {
			return driver.Errorf(driver.Misconfigured, "the endpoint %s belongs to %s %s: remove or change controlPlaneEndpoint", host, p.reconciler.Kind.Name, claim.Holder)
		}
	}
	return nil
}

// syncEndpoint makes the claimed endpoint lead to the right machines. Each is listed in the claim
// before it is attached, and struck out only after it is detached.
func (p *pass[C]) syncEndpoint(ctx context.Context, members controlPlane) error {
	connection, err := p.endpointDriver()
	if err != nil {
		return err
	}
	claim := p.infra.Binding().Claim
	unlisted := func(m member) bool { return !slices.Contains(claim.Members, m.EndpointMember) }
	for slices.ContainsFunc(members.wanted(), unlisted) {
		claim.Members = sortedMembers(append(claim.Members, members.wanted().names()...))
		if err := p.Save(ctx); err != nil {
			return err
		}
		if members, err = p.readControlPlane(ctx); err != nil {
			return err
		}
	}

	step, err := connection.SyncEndpoint(ctx, p.request(), members.addresses)
	if err != nil {
		return err
	}
	synced, err := p.follow(ctx, step, members)
	if err != nil {
		if step.Next != nil && step.Next.Takes && p.unused(members) && !p.handedOver() {
			p.dropIfRefused(ctx, connection, err)
		}
		return err
	}
	claim.Members = members.mayBeAt(synced.Addresses).names()
	attached := members.where(func(m member) bool { return slices.Contains(synced.Addresses, m.address) })
	p.synced = &syncedEndpoint{attached: attached.names(), unstable: synced.Unstable}
	if synced.Unstable != "" {
		p.RequeueWithin(p.Accounts.Options().BusyInterval / unstableChecks)
	}
	return p.Save(ctx)
}

// dropIfRefused gives up the claim on an endpoint that was never created. If the claim stayed,
// an endpoint that someone else then made under that name would pass for ours.
func (p *pass[C]) dropIfRefused(ctx context.Context, connection driver.EndpointDriver[C], refusal error) {
	if _, answered := errors.AsType[*driver.Error](refusal); !answered || p.RequireSettled() != nil || p.Claim().Server != p.Server() {
		return
	}
	// A call can fail and still have had its effect.
	step, err := connection.SyncEndpoint(ctx, p.request(), func(present []netip.Addr) []netip.Addr { return present })
	if absent := err == nil && step.Next != nil && step.Next.Takes; absent || driver.Is(refusal, driver.NotOurs) {
		p.infra.Binding().Claim = nil
	}
}

// releaseEndpoint returns nil once the claim can be given up.
func (p *pass[C]) releaseEndpoint(ctx context.Context, members controlPlane) error {
	connection, err := p.endpointDriver()
	if err != nil {
		return err
	}
	step, err := connection.ReleaseEndpoint(ctx, p.request())
	if err != nil {
		return err
	}
	if _, err := p.follow(ctx, step, members); err != nil {
		return err
	}
	return p.RequireSettled()
}

// requireNotStrange is for a namespace that may only go on with what it had. Anyone who may write a
// cluster can write a claim, and can find a token that fits the few digits of a mark in a name.
func (p *pass[C]) requireNotStrange(ctx context.Context, step driver.EndpointStep, members controlPlane) error {
	switch {
	case slices.ContainsFunc(step.Addresses, members.has):
		return nil
	case !step.Marked && len(step.Addresses) > 0:
		return p.Limits.NoClaims
	default:
		return p.requireUnclaimed(ctx, p.Claim().ID)
	}
}

// follow makes the calls that a driver proposes, and returns the last step.
func (p *pass[C]) follow(ctx context.Context, step driver.EndpointStep, members controlPlane) (driver.EndpointStep, error) {
	// Every user of a server sees the same endpoints, so there another user's word is as good.
	recognized := p.Claim().Server == p.Server() || step.Marked || slices.ContainsFunc(step.Addresses, members.has)
	if err := p.Trust(ctx, recognized); err != nil {
		return step, err
	}
	if p.Limits.Unlisted && step.Next != nil {
		if err := p.requireNotStrange(ctx, step, members); err != nil {
			return step, err
		}
	}
	for range maxSteps {
		if step.Landed {
			p.Landed()
		}
		if step.Next == nil {
			return step, nil
		}
		call := step.Next
		var err error
		if step, err = scope.Do(ctx, p.Pass, call); err != nil {
			return step, err
		}
		p.Event(ctx, corev1.EventTypeNormal, "EndpointChanged", "%s (%s) now leads to %v", p.Claim().ID, call.Name, step.Addresses)
	}
	return step, driver.Errorf(driver.Transient, "the back end does not show the changes to %s that it accepted", p.Claim().ID)
}
