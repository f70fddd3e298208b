package doctor

import (
	"cmp"
	"context"
	"fmt"
	"strconv"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/bootstrap"
	"github.com/nodeyard/nodeyard/internal/controller/kinds"
	"github.com/nodeyard/nodeyard/internal/driver"
	"github.com/nodeyard/nodeyard/internal/tools/diagnostics"
)

// comingEndpoint stands in for one that is not chosen yet, which machines wait for.
const comingEndpoint = "endpoint.invalid"

// mostDryRuns is twice the nodes that a Kubernetes cluster can have.
const mostDryRuns = 10_000

func (e *evaluation) checkCluster(ctx context.Context, c *cluster) {
	if c.infra == nil {
		return
	}
	name := describe(c.backend.Cluster.Name, c.infra)
	s := e.serverFor(ctx, c.backend, name, c.infra.GetNamespace(), c.infra.GetCredentialsRef())
	if s == nil {
		return
	}
	request := driver.Cluster{Name: c.name, Settings: c.backend.SettingsOfCluster(c.infra), Host: c.host, Claim: e.newClaim(c.infra), ClosedHosts: e.closed(s)}
	var err error
	if lister, able := s.connection.(driver.FailureDomainLister); able {
		c.domains, err = lister.FailureDomains(ctx, request)
	}
	unclaimed := kinds.OwnClaim(c.infra) == nil
	if err == nil && unclaimed {
		err = e.tryEndpoint(ctx, s, c, request)
	}
	switch {
	case err != nil:
		e.tell(Fault, name, err.Error())
	case unclaimed && c.backend.FixedAddresses && c.host == "", kinds.EndpointInstance(c.infra) != nil:
		e.Findings.Add(Warning, name, "the endpoint is the address of one machine, so the cluster does not survive that machine's loss or an upgrade",
			"for a long-lived cluster, set spec.controlPlaneEndpoint.host to a load balancer or DNS name when you create the cluster")
	default:
		e.pass(name, "its endpoint and failure domains are valid")
	}
}

// tryEndpoint finds out whether a cluster without a claim would get its endpoint.
func (e *evaluation) tryEndpoint(ctx context.Context, s *server, c *cluster, request driver.Cluster) error {
	if keeper, able := s.connection.(driver.EndpointKeeper); able {
		choice, err := keeper.PickEndpoint(ctx, request)
		return cmp.Or(err, choice.Unwritable)
	}
	if c.backend.PlanEndpoint == nil {
		if c.host == "" && !c.backend.FixedAddresses {
			return driver.ErrNoEndpoint
		}
		return nil
	}
	plan := c.backend.PlanEndpoint(request)
	switch c.hosted = plan.FromControlPlane; {
	case c.hosted, c.host != "":
		return nil
	case plan.Range == nil:
		return driver.ErrNoEndpointRange
	default:
		return e.addresses.Take(plan.Range)
	}
}

// addRunning has the preflight look at the instances that a group runs, which the manager never reconfigures.
func (s *server) addRunning(g *group) {
	for _, member := range g.members {
		machine := member.infra
		if claim := kinds.Provisioned(machine); claim != nil {
			s.running = append(s.running, driver.Machine{
				Settings: g.backend.MachineSettings(machine, g.infraCluster()), Claim: driver.MachineClaimOf(*claim, machine.Binding().ProviderID), Keep: g.reuses(),
			})
			s.names[claim.Holder] = describe(g.backend.Machine.Name, machine)
		}
	}
}

// checkGroups has the drivers pick for every machine that is lacking, as if all came at once.
func (e *evaluation) checkGroups(ctx context.Context, groups []*group) {
	// What is deleted makes room for the rest.
	servers := map[*group]*server{}
	for _, g := range groups {
		if s := e.serverOf(ctx, g); s != nil && e.findImage(ctx, g) {
			s.addRunning(g)
			servers[g] = s
			for _, member := range g.leaving {
				e.release(s, member)
			}
		}
	}
	for _, g := range groups {
		if s := servers[g]; s != nil && !e.fill(ctx, s, g) {
			delete(servers, g)
		}
	}
	// A group that lacks room for a moment gets it when another's rollout ends, so each may count on the same spare.
	for _, g := range groups {
		switch s := servers[g]; {
		case s == nil:
		case g.reuses():
			e.checkTakeovers(ctx, s, g)
		case len(g.outdated) > 0:
			e.checkRollout(ctx, s, g)
		default:
			e.checkSpare(ctx, s, g)
		}
	}
}

// serverOf finds a group's credentials: its own, else its cluster's, else the manager's.
func (e *evaluation) serverOf(ctx context.Context, g *group) *server {
	ref := g.machine.GetCredentialsRef()
	if ref == nil && g.cluster.lacking == g.backend.Name {
		return nil
	}
	if infra := g.infraCluster(); ref == nil && infra != nil {
		ref = infra.GetCredentialsRef()
	}
	return e.serverFor(ctx, g.backend, g.name, g.machine.GetNamespace(), ref)
}

// infraCluster is nil unless it is of the group's back end.
func (g *group) infraCluster() infrav1.Cluster {
	if g.cluster.infra == nil || g.cluster.backend.Name != g.backend.Name {
		return nil
	}
	return g.cluster.infra
}

// fill reports whether the group would get all its machines.
func (e *evaluation) fill(ctx context.Context, s *server, g *group) bool {
	lacking := g.wanted - g.have - e.keptFor(g)
	if lacking > mostDryRuns {
		e.Findings.Add(Fault, g.name, fmt.Sprintf("%d machines are more than a Kubernetes cluster can have", g.wanted), "correct replicas")
		return false
	}
	for i := range lacking {
		if err := e.take(ctx, s, g, g.have+i); err != nil {
			var progress string
			if lacking > 1 {
				progress = fmt.Sprintf("there is room for %d of %d new machines, and then ", i, lacking)
			}
			e.tellStop(s, g, progress, err)
			return false
		}
	}
	return true
}

// take gives a group's nth machine an instance, on paper.
func (e *evaluation) take(ctx context.Context, s *server, g *group, nth int) error {
	m, choice, err := e.try(ctx, s, g, nth, e.addresses.Take)
	if driver.Is(err, driver.NoCapacity) && s.reuse(g) {
		return nil
	} else if err != nil {
		return err
	}
	s.planned = append(s.planned, m)
	var claim infrav1.MachineClaim
	choice.Record(&claim)
	e.holdings = append(e.holdings, holding{Peer: driver.PeerOf(claim, false), backend: s.backend.Name, server: s.identity.Server, group: g})
	return nil
}

// tellStop reports why a group gets no further machine. progress goes before a lack of room.
func (e *evaluation) tellStop(s *server, g *group, progress string, err error) {
	problem, remedy := diagnostics.Split(err.Error(), "fix the problem, and run the check again")
	switch {
	case !driver.Is(err, driver.NoCapacity):
		e.Findings.Add(Fault, g.name, problem, remedy)
	case len(s.freed) > 0:
		e.Findings.Add(Unchecked, g.name, "it needs servers that other machines give up, and those cannot be checked against its template while they are in use; until then "+problem,
			"check that those servers fit the template, or "+remedy)
	default:
		e.Findings.Add(Fault, g.name, progress+problem, remedy)
	}
}

// checkSpare also checks the settings of a group that lacks nothing.
func (e *evaluation) checkSpare(ctx context.Context, s *server, g *group) {
	var err error
	if g.rolls {
		_, _, err = e.try(ctx, s, g, g.wanted, e.addresses.Fits)
	}
	switch {
	case driver.Is(err, driver.NoCapacity):
		problem, remedy := diagnostics.Split(err.Error(), "add capacity")
		e.Findings.Add(Warning, g.name, "there is no room for one more machine, which most rollouts and any scale-up need, because "+problem, remedy)
	case err != nil:
		e.tell(Fault, g.name, err.Error())
		return
	}
	switch {
	case g.wanted > g.have:
		e.pass(g.name, "its settings work, and there is room for %s", count(g.wanted-g.have, "new machine"))
	case g.rolls:
		e.pass(g.name, "its settings work, and it needs no new machines")
	case e.change != nil && g.wanted > 0:
		e.pass(g.name, "it keeps its instance")
	}
}

// try picks an instance and its addresses for a group's nth machine.
func (e *evaluation) try(ctx context.Context, s *server, g *group, nth int, address func(*driver.AddressRange) error) (driver.Machine, driver.Choice, error) {
	m := driver.Machine{
		Settings: g.backend.MachineSettings(g.machine, g.infraCluster()), Claim: e.newClaim(g.machine), Hostname: driver.Hostname(g.machine.GetName()),
		Image: g.image, ClusterName: g.cluster.name, ControlPlaneHost: g.cluster.host, ControlPlane: g.controlPlane, FailureDomain: g.FailureDomain, KubernetesVersion: g.Version,
		BootstrapData: func(context.Context) ([]byte, error) {
			if unread := g.config.unread; len(unread) > 0 {
				e.Findings.Add(Unchecked, g.name, "its bootstrap data needs "+driver.Enumerate(unread)+", which doctor cannot find or read, so that part is not checked",
					"add the Secret's file with another -f, create the Secret, or ask for permission to read it")
			}
			data, err := bootstrap.Add(g.config.sample(), g.machine.GetCloudConfig())
			if err != nil {
				return nil, &driver.Error{Class: driver.Misconfigured, Err: err}
			}
			return data, nil
		},
	}
	// A driver that keeps endpoints knows the name that it would choose.
	if _, keeps := s.connection.(driver.EndpointKeeper); !keeps {
		m.ControlPlaneHost = cmp.Or(m.ControlPlaneHost, comingEndpoint)
	}
	// A control plane spreads evenly. The manager does that for Talos's, as far as there is room.
	if domains := g.cluster.domains; g.controlPlane && g.rolls && len(domains) > 0 {
		m.FailureDomain, m.Spread = domains[nth%len(domains)], g.key.kind.Kind == talosControlPlaneKind
	}
	choice, err := s.connection.Pick(ctx, m, e.fleet(s, g))
	if err != nil {
		return m, choice, e.closed(s).Explain(err)
	}
	m.Claim.ID, m.Claim.Host, m.Claim.DefaultErase, m.Claim.Devices = choice.ID, choice.Host, choice.DefaultErase, choice.Devices
	var needs []driver.AddressNeed
	if g.backend.AddressNeeds != nil {
		needs, err = g.backend.AddressNeeds(m)
	}
	if err == nil {
		g.cluster.networks.addChoice(choice, needs)
		g.leased = len(needs) == 0
	}
	for _, need := range needs {
		switch {
		case err != nil:
		case need.Range != nil:
			if nth == g.have || nth == g.wanted {
				g.cluster.ranges = append(g.cluster.ranges, need.Range)
			}
			err = address(need.Range)
		case nth == g.have:
			err = e.checkPool(ctx, g, *need.Pool)
		}
	}
	return m, choice, err
}

// checkPool cannot tell how full it is, which no contract says.
func (e *evaluation) checkPool(ctx context.Context, g *group, pool infrav1.IPPoolReference) error {
	found, err := e.source.find(ctx, schema.GroupKind{Group: pool.APIGroup, Kind: pool.Kind}, client.ObjectKey{Namespace: g.machine.GetNamespace(), Name: pool.Name})
	g.cluster.networks.addPool(found)
	if apierrors.IsNotFound(err) || meta.IsNoMatchError(err) {
		e.tellMissing(g.name, pool.Kind, pool.Name)
	} else if !apierrors.IsForbidden(err) {
		return err
	}
	return nil
}

// newClaim is never stored, and its mark is on nothing.
func (e *evaluation) newClaim(object infrav1.Object) driver.Claim {
	e.dryRuns++
	return driver.Claim{Holder: kinds.Holder(object), Mark: kinds.Mark(object, strconv.Itoa(e.dryRuns))}
}
