package faults_test

import (
	"slices"
	"time"

	simmaas "github.com/nodeyard/nodeyard/internal/sandbox/sim/maas"
	"github.com/nodeyard/nodeyard/test/support/world"
)

// maasActions can happen only on MAAS.
var maasActions = []action{
	{name: "dead-bmc", weight: 5, on: simmaas.Name, do: (*run).killBMC, aimed: true, meets: hostSteps},
	{name: "no-rack", weight: 4, on: simmaas.Name, do: (*run).stopRack, meets: append([]step{picking}, hostSteps...)},
}

// hostSteps are those in which a machine has a host.
var hostSteps = []step{taking, provisioning, joining, running, rebooting, releasing}

// maas returns the rig. MAAS's versions differ most in how a power action fails, and an erasing
// release fails in ways of its own. So a schedule's first such fault also chooses those two.
func (r *run) maas(e event) *world.Maas {
	maas := r.Rig.(*world.Maas)
	maas.Edit(func(site *simmaas.Site) {
		if site.Minor == simmaas.NewSite(0).Minor {
			site.Minor, site.ForceErase = 4+e.choice%3, e.choice%10 < 3
			r.note("the site is MAAS 3.%d; whether it forces erasing: %t", site.Minor, site.ForceErase)
		}
	})
	return maas
}

// killBMC prefers a host that is not at rest. In half the cases, MAAS notices only at its next poll.
func (r *run) killBMC(e event) bool {
	claimants := r.machinesThat(func(m *machine) bool { return r.infraOf(m) != nil && r.claimOf(m).ID != "" })
	if busy := slices.DeleteFunc(slices.Clone(claimants), func(m *machine) bool { return r.stepOf(m) == running }); len(busy) > 0 {
		claimants = busy
	}
	maas := r.maas(e)
	id := maas.IDs()[0]
	if m := pick(e, claimants); m != nil {
		id = r.claimOf(m).ID
		r.count(e.action, r.stepOf(m))
	}
	r.mayFail = true
	r.note("the BMC of %s dies", id)
	maas.EditHost(id, func(h *simmaas.Host) {
		h.Faults.DeadBMC, h.Faults.UnnoticedUntil = true, time.Now().Add(time.Duration(e.choice/50)*5*time.Minute)
	})
	return r.until(e, func() { maas.EditHost(id, func(h *simmaas.Host) { h.Faults.DeadBMC = false }) })
}

// stopRack is no cause for a machine to fail, even if it outlasts the time-out of a deployment.
func (r *run) stopRack(e event) bool {
	if e.choice%4 == 0 {
		e.lasts += 70 * time.Minute
	}
	maas := r.maas(e)
	set := func(absent bool) { maas.Edit(func(site *simmaas.Site) { site.Faults.NoRack = absent }) }
	set(true)
	return r.until(e, func() { set(false) })
}
