package overview

import (
	"cmp"
	"context"
	"maps"
	"net/netip"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodeyard/nodeyard/internal/claims/address"
	"github.com/nodeyard/nodeyard/internal/driver"
)

// store is something of which each machine takes one: a range of addresses, an IPAM provider's pool, or a range of IDs.
type store struct {
	name        string
	free, total int64
	// A pool that does not tell is not known, and is taken to last.
	known, larger bool
	// givesOut is nil but for a range of addresses.
	givesOut func(netip.Addr) bool
	// clusters are those of the shown ones that take addresses from it.
	clusters []string
	// taken counts on paper.
	taken int64
}

// countAddresses finds the stores from which a machine on each target would take.
func (s *survey) countAddresses(ctx context.Context) error {
	static := func(m *member) bool { return m.cluster != nil && m.backend.AddressNeeds != nil }
	if !slices.ContainsFunc(s.members, static) {
		return nil
	}
	used, err := address.NewDryRun(ctx, s.Everywhere, s.Kinds)
	if err != nil {
		return s.optional(err, "Addresses", "free ones are not counted")
	}
	for _, c := range s.clusters {
		for _, g := range c.groups {
			if g.room != nil && g.backend.AddressNeeds != nil {
				s.findStores(ctx, g, used)
			}
		}
		for _, m := range c.members {
			if m.group == nil && static(m) && m.claim() != nil {
				request := driver.Machine{Settings: m.backend.MachineSettings(m.infra, c.infraOf(m.backend))}
				s.storesOn(ctx, c, m.backend, request, m.claim().Host, used)
			}
		}
	}
	return nil
}

// storesOn returns those from which a machine takes its addresses on a host.
func (s *survey) storesOn(ctx context.Context, c *cluster, backend driver.Backend, request driver.Machine, host string, used *address.DryRun) (stores []*store) {
	request.Claim.Host = host
	needs, _ := backend.AddressNeeds(request) // Room has the same error.
	for _, need := range needs {
		stores = append(stores, s.storeOf(ctx, c, need, used))
	}
	return stores
}

func (s *survey) findStores(ctx context.Context, g *group, used *address.DryRun) {
	storesOn := func(host string) []*store { return s.storesOn(ctx, g.cluster, g.backend, g.request, host, used) }
	for _, r := range g.rooms() {
		for _, t := range r.targets {
			if t.stores == nil {
				t.stores = append(storesOn(t.Host), s.idsOf(t.place.site, r)...)
			}
		}
	}
	// A release gives back only what new machines could take.
	for _, m := range g.members {
		claim := m.claim()
		if claim == nil {
			continue
		}
		held := driver.ClaimOf(claim.Claim).Addresses
		m.stores = slices.DeleteFunc(storesOn(claim.Host), func(from *store) bool {
			return from.givesOut != nil && !slices.ContainsFunc(held, func(a driver.Address) bool { return from.givesOut(a.Prefix.Addr()) })
		})
		if m.place != nil {
			m.stores = append(m.stores, s.idsOf(m.place.site, g.room)...)
		}
	}
}

// idsOf lets groups with the same range compete for it.
func (s *survey) idsOf(at *site, r *room) []*store {
	if r.ids == nil {
		return nil
	}
	key := at.String() + " " + r.ids.name
	s.stores[key] = cmp.Or(s.stores[key], r.ids)
	return []*store{s.stores[key]}
}

func (s *survey) storeOf(ctx context.Context, c *cluster, need driver.AddressNeed, used *address.DryRun) *store {
	var name string
	switch {
	case need.Range != nil:
		name = strings.Join(need.Range.Addresses, ", ")
	case strings.HasPrefix(need.Pool.Kind, "Global"):
		name = need.Pool.Kind + " " + need.Pool.Name
	default:
		name = need.Pool.Kind + " " + c.Namespace + "/" + need.Pool.Name
	}
	from := s.stores[name]
	if from == nil {
		from = &store{name: name}
		if s.stores[name] = from; need.Range != nil {
			count, err := used.Count(need.Range)
			from.free, from.total, from.larger, from.givesOut, from.known = count.Free, count.Total, count.Larger, count.GivesOut, err == nil
		} else if pool, err := s.Find(ctx, schema.GroupKind{Group: need.Pool.APIGroup, Kind: need.Pool.Kind}, client.ObjectKey{Namespace: c.Namespace, Name: need.Pool.Name}); err == nil {
			// No contract has these. They are those of Cluster API's in-cluster provider.
			from.total, _, _ = unstructured.NestedInt64(pool.Object, "status", "ipAddresses", "total")
			from.free, from.known, _ = unstructured.NestedInt64(pool.Object, "status", "ipAddresses", "free")
		}
	}
	// Clusters come one after the other.
	if last := len(from.clusters) - 1; c.shown && (last < 0 || from.clusters[last] != c.String()) {
		from.clusters = append(from.clusters, c.String())
	}
	return from
}

func (s *survey) reportAddresses() []AddressRange {
	ranges := []AddressRange{}
	for _, name := range slices.Sorted(maps.Keys(s.stores)) {
		from := s.stores[name]
		if len(from.clusters) == 0 {
			continue
		}
		shown := AddressRange{Name: name, Clusters: from.clusters, Larger: from.larger}
		if from.known {
			shown.Count = &Usage{Used: from.total - from.free, Total: from.total}
		}
		if ranges = append(ranges, shown); from.known && from.free == 0 {
			s.problems.add(Warning, "NoFreeAddress", "", name, "No address is free, so no machine can be added.")
		}
	}
	return ranges
}
