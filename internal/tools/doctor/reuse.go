package doctor

import (
	"context"
	"slices"

	"sigs.k8s.io/cluster-api/util/conditions"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/claims/kept"
	"github.com/nodeyard/nodeyard/internal/controller/kinds"
	"github.com/nodeyard/nodeyard/internal/driver"
)

// reuses is true if each of its new machines takes over an old one's host.
func (g *group) reuses() bool {
	return kept.Asked(g.machine) && g.rolls && (g.controlPlane || g.key.kind == deploymentKind.GroupKind())
}

// readKept counts kept hosts as held, and tells of those in the namespaces that are examined.
func (e *evaluation) readKept(ctx context.Context, all kinds.All) error {
	for _, b := range e.backends {
		hosts, err := all.KeptHosts(ctx, everywhere{e}, b.Name)
		if err != nil {
			return err
		}
		for _, host := range hosts {
			// One that a machine has claimed is that machine's.
			if claim := host.Spec.Claim; !slices.ContainsFunc(e.holdings, func(h holding) bool { return h.backend == b.Name && h.ID == claim.ID }) {
				e.holdings = append(e.holdings, holding{Peer: driver.Peer{ID: claim.ID}, backend: b.Name, server: claim.Server, kept: host})
				e.tellKept(host)
			}
		}
	}
	return nil
}

func (e *evaluation) tellKept(host *infrav1.KeptHost) {
	ready := conditions.Get(host, infrav1.ReadyCondition)
	if ready == nil || e.files || (e.namespace != "" && e.namespace != host.Namespace) {
		return
	}
	switch name := describe(kinds.KeptHost.Name, host); ready.Reason {
	case infrav1.HostSurplusReason:
		e.Findings.Add(Warning, name, host.Spec.Hostname+" is about to leave its group. "+ready.Message, "to keep the host and its data, take the change back before then")
	case infrav1.DeletionBlockedReason, infrav1.KeptHostUnavailableReason:
		e.tellCondition(name, ready.Reason, ready.Message)
	default:
		e.pass(name, "%s: %s", host.Spec.Hostname, ready.Message)
	}
}

// keptFor counts the hosts that wait for a group's new machines.
func (e *evaluation) keptFor(g *group) (n int) {
	key := kept.Key{Namespace: g.key.Namespace, Cluster: g.ClusterName}
	if !g.controlPlane {
		key.Deployment = g.key.Name
	}
	for _, h := range e.holdings {
		if h.kept != nil && g.reuses() && kept.KeyOfHost(h.kept) == key && h.kept.DeletionTimestamp.IsZero() {
			n++
		}
	}
	return n
}

// checkReuse says what a group's strategy, and a change, mean for its hosts.
func (e *evaluation) checkReuse(g *group) {
	had := slices.ContainsFunc(g.members, func(m member) bool { return m.infra != nil && kept.Asked(m.infra) })
	switch {
	case had && !kept.Asked(g.machine) && g.wanted > 0:
		e.Findings.Add(Warning, g.name, "its machines have hostReuse and its template does not, so each host is let go, with its data, once its machine is replaced", "to keep the hosts, set hostReuse in the template")
	case kept.Asked(g.machine) && !g.reuses() && g.wanted > 0:
		e.Findings.Add(Warning, g.name, "hostReuse has no effect outside a control plane or MachineDeployment", "put the machines into a MachineDeployment")
	case !g.reuses(), g.strategy.OnDelete, g.strategy.Surge == 0:
	case g.strategy.Unavailable > 0:
		e.Findings.Add(Warning, g.name, "with hostReuse, the extra Machines of a rollout get no host until old ones are deleted, and a health check may replace them meanwhile", "set maxSurge to 0")
	default:
		level, remedy := Warning, "set maxSurge to 0 and maxUnavailable to 1"
		if len(g.outdated) > 0 {
			level = Fault
		}
		if g.controlPlane {
			remedy = "set maxSurge to 0, which needs three replicas, or turn hostReuse off"
		}
		e.Findings.Add(level, g.name, "a rollout would never start: it adds a machine before it removes one, and with hostReuse that machine waits for an old one's host", remedy)
	}
}

// checkTakeovers takes the place of checkRollout and checkSpare, since the group needs no spare host.
func (e *evaluation) checkTakeovers(ctx context.Context, s *server, g *group) {
	if _, _, err := e.try(ctx, s, g, g.wanted, e.addresses.Fits); err != nil && !driver.Is(err, driver.NoCapacity) {
		e.tell(Fault, g.name, err.Error())
		return
	}
	if slices.ContainsFunc(g.outdated, func(m member) bool { return holds(m.infra) && !alike(m.infra, g.machine) }) {
		e.Findings.Add(Unchecked, g.name, "its template asks something else of a host, and each new machine waits for a person if its kept host does not fit", "check that the group's hosts fit the template")
	}
	e.pass(g.name, "its settings work, and with hostReuse each new machine takes over an old one's host")
}
