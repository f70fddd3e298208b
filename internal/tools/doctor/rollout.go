package doctor

import (
	"context"
	"fmt"
	"reflect"
	"slices"

	"k8s.io/apimachinery/pkg/runtime"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/controller/kinds"
	"github.com/nodeyard/nodeyard/internal/driver"
	"github.com/nodeyard/nodeyard/internal/tools/diagnostics"
)

// checkRollout replaces a group's machines on paper, in the order that its strategy allows.
func (e *evaluation) checkRollout(ctx context.Context, s *server, g *group) {
	surge := min(g.strategy.Surge, len(g.outdated))
	room, err := e.measureRoom(ctx, s, g, max(surge, 1))
	switch {
	case err != nil && !driver.Is(err, driver.NoCapacity):
		e.tell(Fault, g.name, err.Error())
		return
	case room == 0 && g.strategy.Unavailable == 0:
		e.tellStop(s, g, "the rollout would never start: it adds a machine before it removes one, and ", withRemedy(err, g))
		return
	case room < surge:
		problem, remedy := diagnostics.Split(err.Error(), "add capacity")
		e.Findings.Add(Warning, g.name, fmt.Sprintf("the rollout adds %s at once, and there is room for %d, so it is slower, and new Machines wait, because %s", count(surge, "machine"), room, problem),
			"lower maxSurge, or "+remedy)
	}
	// A server that is given up for one just like it changes nothing for the machines that follow.
	if slices.ContainsFunc(g.outdated, func(m member) bool { return !holds(m.infra) || isVirtual(m.infra) || !alike(m.infra, g.machine) }) && !e.replaceAll(ctx, s, g) {
		return
	}
	way := "adding a new one before it removes an old one"
	if min(room, surge) == 0 {
		way = "removing an old one before it adds a new one"
	}
	e.pass(g.name, "its settings work, and there is room to replace %s, %s", count(len(g.outdated), "machine"), way)
}

func withRemedy(lack error, g *group) error {
	const least = 3 // A smaller control plane would lose its quorum.
	problem, remedy := diagnostics.Split(lack.Error(), "add capacity")
	switch {
	case !g.controlPlane:
		remedy += "; or set maxUnavailable to 1, so that an old machine goes first"
	case g.wanted >= least && g.key.kind.Kind != "KThreesControlPlane":
		remedy += "; or set maxSurge to 0, so that an old machine goes first"
	}
	return driver.Errorf(driver.NoCapacity, "%s: %s", problem, remedy)
}

// measureRoom returns how many more machines fit at once, up to a limit, and why no more do. It takes nothing.
func (e *evaluation) measureRoom(ctx context.Context, s *server, g *group, limit int) (int, error) {
	holdings, addresses, planned, freed := len(e.holdings), e.addresses, len(s.planned), slices.Clone(s.freed)
	e.addresses = addresses.Clone()
	defer func() {
		e.holdings, e.addresses, s.planned, s.freed = e.holdings[:holdings], addresses, s.planned[:planned], freed
	}()
	for i := range limit {
		if err := e.take(ctx, s, g, g.wanted+i); err != nil {
			return i, err
		}
	}
	return limit, nil
}

// replaceAll finds out whether the last new machine fits as well as the first.
func (e *evaluation) replaceAll(ctx context.Context, s *server, g *group) bool {
	// Their disks take the place of others.
	defer func(planned int) { s.planned = s.planned[:planned] }(len(s.planned))
	olds := slices.Clone(g.outdated)
	for i := range g.outdated {
		nth := g.wanted + i
		// A control plane removes a machine from the failure domain that has the most.
		var next int
		if domains := g.cluster.domains; g.controlPlane && len(domains) > 0 {
			next = max(slices.IndexFunc(olds, func(m member) bool { return m.failureDomain == domains[nth%len(domains)] }), 0)
		}
		old := olds[next]
		olds = slices.Delete(olds, next, next+1)
		if !holds(old.infra) {
			// It has been counted among the new ones.
			continue
		}
		if err := e.replace(ctx, s, g, old, nth); err != nil {
			e.tellStop(s, g, fmt.Sprintf("the rollout would stop after %d of %s, because ", i, count(len(g.outdated), "machine")), err)
			return false
		}
	}
	return true
}

func (e *evaluation) replace(ctx context.Context, s *server, g *group, old member, nth int) error {
	taken := len(e.holdings)
	// Its VM's ID takes the place of another, so a narrow range must not run out.
	defer func() {
		for i := taken; i < len(e.holdings) && isVirtual(old.infra); i++ {
			e.holdings[i].ID = ""
		}
	}()
	if g.strategy.Surge > 0 {
		err := e.take(ctx, s, g, nth)
		if err == nil {
			e.release(s, old)
		}
		if g.strategy.Unavailable == 0 || !driver.Is(err, driver.NoCapacity) {
			return err
		}
	}
	e.release(s, old)
	return e.take(ctx, s, g, nth)
}

// release gives up a machine's instance and addresses, on paper.
func (e *evaluation) release(s *server, m member) {
	if !holds(m.infra) {
		return
	}
	e.addresses.Release(kinds.OwnClaim(m.infra))
	if !isVirtual(m.infra) {
		s.freed = append(s.freed, m.infra)
		return
	}
	// The back end still shows the VM, so what it has is taken off again.
	claim := m.infra.Binding().Claim
	freed := driver.Peer{Host: claim.Host, MemoryMiB: -claim.MemoryMiB, CPUs: -claim.CPUs, Releases: claim.ID}
	e.holdings = append(e.holdings, holding{Peer: freed, backend: s.backend.Name, server: claim.Server})
}

// isVirtual is true of a machine whose claim says what it takes of a host.
func isVirtual(machine infrav1.Machine) bool {
	return kinds.OwnClaim(machine) != nil && machine.Binding().Claim.MemoryMiB > 0
}

// reuse takes a server that a machine like the group's gives up. No back end offers it while it is in use.
func (s *server) reuse(g *group) bool {
	i := slices.IndexFunc(s.freed, func(old infrav1.Machine) bool { return alike(old, g.machine) })
	if i >= 0 {
		s.freed = slices.Delete(s.freed, i, i+1)
	}
	return i >= 0
}

// alike reports whether two machines ask the same of a server.
func alike(a, b infrav1.Machine) bool {
	demands := func(machine infrav1.Machine) any {
		content, err := runtime.DefaultUnstructuredConverter.ToUnstructured(machine)
		if err != nil {
			return machine
		}
		spec, _ := content["spec"].(map[string]any)
		// What is installed, and what the manager writes.
		for _, field := range []string{"image", "imageName", "cloudConfig", "hostReuse", "claim", "providerID", "systemID", "virtualMachineID"} {
			delete(spec, field)
		}
		return spec
	}
	return reflect.DeepEqual(demands(a), demands(b))
}
