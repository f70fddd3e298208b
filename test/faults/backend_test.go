package faults_test

import (
	"net/http"
	"slices"
	"time"

	simproxmox "github.com/nodeyard/nodeyard/internal/sandbox/sim/proxmox"
	"github.com/nodeyard/nodeyard/test/support/world"
)

// These actions happen on the back end.

func (r *run) failTasks(e event) bool {
	if r.Rig.Traits().Instant {
		return false
	}
	r.mayFail = true
	const reason = "the disk is bad"
	proxmox, hasTasks := r.Rig.(*world.Proxmox)
	if !hasTasks {
		r.Rig.FailNext(1+e.choice%3, reason)
		return r.until(e, func() { r.Rig.FailNext(0, "") })
	}
	proxmox.AddFault(simproxmox.Fault{Exit: reason, Times: 1 + e.choice%2, Late: e.choice >= 70, Task: pick(e, []string{
		simproxmox.TaskClone, simproxmox.TaskConfig, simproxmox.TaskResize, simproxmox.TaskStart, simproxmox.TaskStop, simproxmox.TaskShutdown,
		simproxmox.TaskMigrate, simproxmox.TaskDestroy, simproxmox.TaskUpload, simproxmox.TaskDeleteVolume,
	})})
	return r.until(e, func() { proxmox.Edit(func(site *simproxmox.Site) { site.Faults = nil }) })
}

// backendOutage refuses connections, has a proxy answer, or leaves every request unanswered.
func (r *run) backendOutage(e event) bool {
	if e.choice%3 == 0 {
		return r.until(e, r.CutOff(world.Server))
	}
	return r.failAll(e, pick(e, []world.Fault{{Status: http.StatusServiceUnavailable}, {Drop: true}}))
}

func (r *run) rateLimit(e event) bool {
	if hivelocity, counts := r.Rig.(*world.Hivelocity); counts {
		hivelocity.LeaveOfRateLimit(e.choice % 4)
		r.limitResets = time.Now().Add(time.Hour)
		return true
	}
	return r.failAll(e, world.Fault{Status: http.StatusTooManyRequests})
}

func (r *run) failAll(e event, fault world.Fault) bool {
	set := func(fault world.Fault) {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.outage = fault
	}
	set(fault)
	return r.until(e, func() { set(world.Fault{}) })
}

// readsLag is true where even a fresh read may miss what someone else has just done.
func (r *run) readsLag() bool {
	hivelocity, may := r.Rig.(*world.Hivelocity)
	return may && hivelocity.Site.Quirks.ReadLag > 0
}

// tenantTakes prefers what a machine has claimed, unless the back end cannot keep two takers apart.
func (r *run) tenantTakes(e event) bool {
	taken := func(id string) bool { _, held := r.seen.held[id]; return id == "" || held }
	var claimed []string
	for _, m := range r.machines {
		claimed = append(claimed, r.claimOf(m).ID)
	}
	claimed = slices.DeleteFunc(claimed, taken)
	free := slices.DeleteFunc(r.Rig.IDs(), func(id string) bool { return taken(id) || slices.Contains(claimed, id) })
	if len(claimed) > 0 && !r.Rig.Traits().LastWriterWins {
		free = claimed
	}
	if len(free) == 0 || r.readsLag() {
		return false
	}
	r.giveToTenant(e, free[0])
	return true
}

func (r *run) giveToTenant(e event, id string) {
	r.note("the other tenant takes %s", id)
	r.Rig.RunAsStranger(id)
	r.tenants = append(r.tenants, id)
	r.after(e.lasts, func() {
		r.note("the other tenant frees %s", id)
		r.tenants = slices.DeleteFunc(r.tenants, func(other string) bool { return other == id })
		r.Rig.ReleaseAsAdmin(id)
	})
}

// rob has an admin free a machine's instance, which the other tenant may then take. No back end makes
// a call depend on the mark, so this never falls between a read of the mark and the call that follows.
func (r *run) rob(e event) bool {
	m := pick(e, r.machinesThat(func(m *machine) bool {
		claim := r.claimOf(m)
		// A Proxmox task acts on whatever has the VMID when its turn comes.
		_, queues := r.Rig.(*world.Proxmox)
		over := claim.CallInFlight == nil || (claim.CallInFlight.Task != "" && !queues)
		return claim.ID != "" && r.seen.held[claim.ID].Mark == claim.Mark && over && !r.AtWork(world.Actor{Controller: world.Machines, Key: m.Key})
	}))
	if m == nil || time.Now().Before(r.landing) || r.readsLag() {
		return false
	}
	r.count(e.action, r.stepOf(m))
	id := r.claimOf(m).ID
	m.robbedOf, r.mayFail = r.claimOf(m).Mark, true
	r.note("an admin frees %s of %s", id, m.Key.Name)
	r.Rig.ReleaseAsAdmin(id)
	if r.look(); e.choice >= 40 && r.seen.held[id].ID == "" {
		r.giveToTenant(e, id)
	}
	return true
}
