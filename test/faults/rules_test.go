package faults_test

import (
	"maps"
	"slices"
	"time"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/conditions"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/test/support/world"
)

const (
	quarantined = "Quarantined"
	// quietTime has ten polls at rest.
	quietTime = 10 * time.Minute
)

// checkRules runs after every write. The simulators judge each call by themselves: see docs/develop/safety.md.
func (r *run) checkRules() {
	claimed, bound := map[string]string{}, map[string]string{}
	for _, m := range r.machines {
		if r.infraOf(m) == nil {
			continue
		}
		claim := r.claimOf(m)
		claimed[claim.Mark] = claim.ID
		// A machine that is not provisioned takes its instance again.
		if r.seen.held[claim.ID].Mark == m.robbedOf {
			m.robbedOf = ""
		}
		if id := r.infraOf(m).Binding().ProviderID; id != "" && bound[id] != "" {
			r.violate("%s and %s share the provider ID %s", bound[id], m.Key.Name, id)
		} else {
			bound[id] = m.Key.Name
		}
		r.checkFinished(m)
		r.checkMigrations(m)
	}
	for _, id := range slices.Sorted(maps.Keys(r.seen.held)) {
		if instance := r.seen.held[id]; instance.Mark != "" && instance.State != quarantined && claimed[instance.Mark] != id {
			r.violate("%s is %s under a mark that no stored claim has for it", id, instance.State)
		}
	}
	for _, id := range r.tenants {
		if instance, held := r.seen.held[id]; !held || instance.Mark != "" {
			r.violate("the other tenant has lost %s", id)
		}
	}
}

// checkFinished holds that a machine with a provider ID only runs on.
func (r *run) checkFinished(m *machine) {
	infra := r.infraOf(m)
	if m.bound == nil && infra.Binding().ProviderID != "" {
		m.bound = infra.Binding()
	}
	if m.hostname == "" && conditions.IsTrue(infra, infrav1.ReadyCondition) {
		m.hostname = infra.SharedStatus().Instance.Hostname
		m.starts = r.StartsOf(m.hostname)
	}
	if m.bound == nil {
		return
	}
	name, was, claim := m.Key.Name, m.bound.Claim, r.claimOf(m)
	reboots := r.StartsOf(m.hostname) - m.starts
	switch {
	case infra.Binding().ProviderID != m.bound.ProviderID || claim.ID != was.ID || claim.Mark != was.Mark:
		r.violate("%s was bound to %s, and is now to %q", name, was.ID, claim.ID)
	case m.leaving || r.robbed(m):
	case r.seen.held[was.ID].Mark != was.Mark:
		r.violate("%s has lost its instance %s", name, was.ID)
	case m.hostname == "":
	// A node in the manager starts again with it.
	case !r.Rig.Traits().Instant && (reboots > 1 || (reboots == 1 && !m.hung)):
		r.violate("%s was started once too often", name)
	case !m.hung && conditions.IsFalse(infra, infrav1.ReadyCondition) && !r.Rig.Traits().Instant:
		r.violate("%s is well, and not Ready: %s", name, conditions.GetMessage(infra, infrav1.ReadyCondition))
	}
}

// idle is true while nothing is left to do for the manager, or to undo for the run.
func (r *run) idle() bool {
	v := r.seen
	atWork := func(m *machine) bool { return r.stepOf(m) != running && (m.leaving || !r.beyondHelp(m)) }
	if len(r.later) > 0 || time.Now().Before(r.landing) || len(v.remediations) > 0 || slices.ContainsFunc(r.machines, atWork) {
		return false
	}
	// A copy of the Secret is still to go.
	if !r.ending && v.secrets[r.cluster.Key.Name+".kept-for-"+r.Rig.Backend().Name] != nil {
		return false
	}
	if v.infraCluster == nil {
		return true
	}
	members := slices.DeleteFunc(slices.Clone(r.machines), func(m *machine) bool { return !m.controlPlane() })
	keepsRecord := !r.Rig.Traits().OwnEndpoint && v.infraCluster.GetClaim() != nil && len(v.infraCluster.GetClaim().Addresses) == 0
	return !r.endpointAtWork() && (!keepsRecord || len(v.infraCluster.SharedStatus().Attached) == len(members))
}

func (r *run) endpointAtWork() bool {
	c := r.seen.infraCluster
	return c != nil && (!c.GetDeletionTimestamp().IsZero() || !conditions.IsTrue(c, infrav1.ReadyCondition) ||
		!conditions.IsFalse(c, clusterv1.PausedCondition) || (c.GetClaim() != nil && c.GetClaim().CallInFlight != nil))
}

// requireGoodEnd ends the faults. Every machine must then come to run, writes must stop, and deletion must leave nothing.
func (r *run) requireGoodEnd() {
	if r.failed() {
		return
	}
	r.note("the faults end")
	for r.calm = true; len(r.later) > 0; {
		r.doNextDeferred()
	}
	r.requireRest("every machine runs")
	r.requireHostsFollowed()
	if !r.ending {
		r.note("the cluster is deleted")
		for _, m := range r.machines {
			r.delete(m)
		}
		r.require("the machines are gone", func() bool { return len(r.machines) == 0 })
		if r.seen.infraCluster != nil {
			r.remove(r.seen.infraCluster)
		}
		r.requireRest("the cluster is gone")
	}
	if !r.failed() {
		r.freeMirrors()
		r.requireNothingLeft()
	}
}

// require does what an admin must: it gives quarantined instances back to their pool.
func (r *run) require(what string, holds func() bool) {
	reached := r.await(patience, func() bool {
		for id, instance := range r.seen.held {
			if instance.State == quarantined && r.mayFail && !slices.ContainsFunc(r.machines, func(m *machine) bool { return r.claimOf(m).ID == id }) {
				r.Rig.ReleaseAsAdmin(id)
			}
		}
		return holds()
	})
	if !reached {
		r.violate("%s after the last fault, it is still not true that %s", patience, what)
	}
}

func (r *run) requireRest(what string) {
	// What was wrong a moment ago may take a poll, and a wait before a retry, to be put right.
	for range 2 {
		r.require(what, func() bool {
			return time.Now().After(r.limitResets) && r.idle() && !slices.ContainsFunc(r.machines, r.beyondHelp)
		})
		r.await(2*r.Options.Accounts.RestInterval, func() bool { return false })
	}
	before := len(r.Writes())
	if r.await(quietTime, func() bool { return false }); len(r.Writes()) > before {
		r.violate("writes go on although %s: %v", what, r.Writes()[before:])
	}
}

func (r *run) requireNothingLeft() {
	if left, addresses := r.Rig.Held(), r.HeldAddresses(); len(left)+len(addresses) > 0 {
		r.violate("leaked: %v %v", left, addresses)
	}
	for _, object := range r.Objects() {
		if len(object.GetFinalizers()) > 0 {
			r.violate("%s still has the finalizers %v", object.GetName(), object.GetFinalizers())
		}
	}
	if r.HasEvent(world.JoinToken) {
		r.violate("an event shows bootstrap data")
	}
}
