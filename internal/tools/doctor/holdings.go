package doctor

import (
	"context"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/claims/address"
	"github.com/nodeyard/nodeyard/internal/controller/kinds"
	"github.com/nodeyard/nodeyard/internal/driver"
)

// holding is an instance that a machine or a cluster has, or that a dry run has given out.
type holding struct {
	driver.Peer
	backend, server string
	// reservedBy is the cluster that keeps the instance for its control plane.
	reservedBy client.ObjectKey
	group      *group
	// kept is set for a host that waits for its group's next machine.
	kept *infrav1.KeptHost
}

// readHoldings looks into all namespaces, since they share the back ends.
func (e *evaluation) readHoldings(ctx context.Context, all kinds.All) error {
	reader := everywhere{e}
	for _, kind := range all.Machines {
		machines, err := kind.List(ctx, reader)
		if err != nil {
			return err
		}
		for _, machine := range machines {
			if claim := machine.Binding().Claim; kinds.OwnClaim(machine) != nil && claim.ID != "" {
				peer := driver.PeerOf(*claim, kinds.Provisioned(machine) != nil)
				e.holdings = append(e.holdings, holding{Peer: peer, backend: kind.Backend, server: claim.Server})
			}
		}
	}
	for _, kind := range all.Clusters {
		clusters, err := kind.List(ctx, reader)
		if err != nil {
			return err
		}
		for _, cluster := range clusters {
			if reserved := kinds.EndpointInstance(cluster); reserved != nil {
				e.holdings = append(e.holdings, holding{Peer: driver.Peer{ID: reserved.ID}, backend: kind.Backend, server: reserved.Server, reservedBy: client.ObjectKeyFromObject(cluster)})
			}
		}
	}
	if err := e.readKept(ctx, all); err != nil {
		return err
	}
	err := e.readMaintenances(ctx)
	if err != nil {
		return err
	}
	e.addresses, err = address.NewDryRun(ctx, reader, all)
	return err
}

// fleet is what a pick for a group must leave alone.
func (e *evaluation) fleet(s *server, g *group) driver.Fleet {
	held, members := map[string]bool{}, g.memberIDs()
	closed := e.closed(s)
	fleet := driver.Fleet{ClosedHosts: closed, Held: func(id string) bool { return held[id] || closed.Closed(id) }, FailureDomains: g.cluster.domains, Grouped: g.rolls}
	for _, h := range e.holdings {
		ownEndpoint := g.controlPlane && g.cluster.infra != nil && h.reservedBy == client.ObjectKeyFromObject(g.cluster.infra)
		if h.backend == s.backend.Name && !ownEndpoint && (!s.backend.LocalIDs || driver.SameServer(h.server, s.identity.Server)) {
			held[h.ID], h.Sibling = true, h.group == g
			if fleet.Peers = append(fleet.Peers, h.Peer); h.Sibling && g.controlPlane {
				fleet.Members = append(fleet.Members, h.Peer)
			}
			if h.Sibling = h.Sibling || members[h.ID]; h.Sibling {
				fleet.Group = append(fleet.Group, h.Peer)
			}
		}
	}
	return fleet
}

// everywhere lists as much as the user may see.
type everywhere struct{ *evaluation }

func (r everywhere) Get(ctx context.Context, key client.ObjectKey, into client.Object, options ...client.GetOption) error {
	return r.source.Get(ctx, key, into, options...)
}

func (r everywhere) List(ctx context.Context, into client.ObjectList, options ...client.ListOption) error {
	err := r.source.List(ctx, into, options...)
	if !apierrors.IsForbidden(err) {
		return err
	}
	r.Findings.Add(Note, "", "you may not read the claims of all namespaces, so there may be less room than is counted here", "ask an admin to run this check")
	var all []runtime.Object
	for _, namespace := range r.namespaces() {
		part, _ := into.DeepCopyObject().(client.ObjectList)
		if err := r.source.List(ctx, part, append(options, client.InNamespace(namespace))...); apierrors.IsForbidden(err) {
			continue
		} else if err != nil {
			return err
		}
		items, err := meta.ExtractList(part)
		if err != nil {
			return err
		}
		all = append(all, items...)
	}
	return meta.SetList(into, all)
}

// namespaces are those that are examined. An empty one stands for all.
func (e *evaluation) namespaces() []string {
	if e.change != nil {
		return e.change.namespaces
	}
	return []string{e.namespace}
}
