package faults_test

import (
	"maps"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/lifecycle"
	simproxmox "github.com/nodeyard/nodeyard/internal/sandbox/sim/proxmox"
	"github.com/nodeyard/nodeyard/test/support/world"
)

// migrationActions stand in for the host controller, and for an admin. They can happen only on Proxmox.
var migrationActions = []action{
	{name: "migrate", weight: 4, on: "proxmox", do: (*run).requestMigration, aimed: true, meets: []step{joining, running}},
	{name: "withdraw", weight: 2, on: "proxmox", do: (*run).withdrawMigration, aimed: true, meets: []step{migrating}},
	{name: "stale-request", weight: 2, on: "proxmox", do: (*run).restoreStaleRequest, aimed: true, meets: []step{joining, running}},
	{name: "admin-migrates", weight: 3, on: "proxmox", do: (*run).adminMigrates, aimed: true, meets: []step{running, migrating}},
}

// migrations is what the run knows of a machine's.
type migrations struct {
	// requested counts the requests that may start one. The first was made at the time since.
	requested int
	since     time.Time
}

func (r *run) movable(m *machine) bool {
	return m.bound != nil && !m.leaving && !r.robbed(m) && r.infraOf(m) != nil && r.claimOf(m).Host != ""
}

func otherHost(e event, than string) string {
	const spread = 7
	return slices.DeleteFunc([]string{"pve1", "pve2", "pve3"}, func(host string) bool { return host == than })[e.choice/spread%2]
}

// request reports whether a machine has taken a request that was made so long ago.
func (r *run) request(e event, age time.Duration) (m *machine, taken bool) {
	m = pick(e, r.machinesThat(func(m *machine) bool { return r.movable(m) && !r.claimOf(m).Move.UnderWay() }))
	if m == nil || r.paused() {
		return nil, false
	}
	world.Edit(r.World, m.Infra(), func(infra infrav1.Machine) {
		claim := infra.Binding().Claim
		taken = lifecycle.RequestMove(claim, claim.Host, otherHost(e, claim.Host), "", metav1.NewTime(time.Now().Add(-age)))
	})
	if taken {
		r.count(e.action, r.stepOf(m))
	}
	if m.migrations.since.IsZero() {
		m.migrations.since = time.Now()
	}
	return m, taken
}

// requestMigration has some migrations fail, and all last long enough for other events to meet them.
func (r *run) requestMigration(e event) bool {
	m, taken := r.request(e, 0)
	if !taken {
		return false
	}
	m.migrations.requested++
	vmid := world.VMID(m.bound.Claim.ID)
	r.proxmox().Edit(func(site *simproxmox.Site) {
		site.Delays.Migrate = min(e.lasts, time.Minute)
		if e.choice >= 75 {
			site.Faults = append(site.Faults, simproxmox.Fault{Task: simproxmox.TaskMigrate, VMID: vmid, Exit: "the link is down", Late: e.choice >= 95})
			r.mayFail = true
		}
	})
	return true
}

// restoreStaleRequest gives a claim the request of a backup from an hour ago.
func (r *run) restoreStaleRequest(e event) bool {
	_, taken := r.request(e, time.Hour)
	return taken
}

func (r *run) withdrawMigration(e event) bool {
	m := pick(e, r.machinesThat(func(m *machine) bool { return r.stepOf(m) == migrating }))
	if m == nil || r.paused() {
		return false
	}
	r.count(e.action, migrating)
	var valid bool
	world.Edit(r.World, m.Infra(), func(infra infrav1.Machine) {
		claim := infra.Binding().Claim
		valid = !lifecycle.MoveOf(claim.Move, metav1.Now()).Expired
		valid = lifecycle.WithdrawMove(claim, "", metav1.Now()) && valid
	})
	if valid {
		m.migrations.requested--
	}
	return true
}

// adminMigrates does only what Proxmox would let an admin do.
func (r *run) adminMigrates(e event) bool {
	m := pick(e, r.machinesThat(func(m *machine) bool {
		return r.movable(m) && r.claimOf(m).BootstrapMedium == "" && len(r.claimOf(m).Devices) == 0
	}))
	if m == nil || r.lasting["host-dies"] || r.lasting["host-loses-quorum"] {
		return false
	}
	vm, busy := r.proxmox().VMOf(m.Machine), false
	r.proxmox().Edit(func(site *simproxmox.Site) {
		busy = slices.ContainsFunc(site.Tasks, func(t *simproxmox.Task) bool { return t.VMID == vm.ID })
	})
	if busy || vm.Config["lock"] != "" {
		return false
	}
	r.count(e.action, r.stepOf(m))
	r.proxmox().MigrateVM(vm.ID, otherHost(e, vm.Host))
	return true
}

// checkMigrations holds that each migration of a provisioned machine has a request of its own, which names its target
// for as long as it runs.
func (r *run) checkMigrations(m *machine) {
	if m.migrations.since.IsZero() || !r.movable(m) {
		return
	}
	var started int
	var target string
	r.proxmox().Edit(func(site *simproxmox.Site) {
		for _, t := range slices.Concat(site.History, site.Tasks) {
			if t.Type == simproxmox.TaskMigrate && t.ID == m.bound.Claim.ID && !t.Started.Before(m.migrations.since) {
				started, target = started+1, t.Params["target"]
			}
		}
	})
	if started > m.migrations.requested {
		r.violate("%s has had %d migrations for %d requests", m.Key.Name, started, m.migrations.requested)
	}
	if move := r.claimOf(m).Move; target != "" && (move.Target() != target || move.Stage != infrav1.MoveMigrating) {
		r.violate("%s is migrating to %s, and its claim does not say so", m.Key.Name, target)
	}
}

// requireHostsFollowed is for a cluster at rest.
func (r *run) requireHostsFollowed() {
	p, is := r.Rig.(*world.Proxmox)
	if !is || r.failed() {
		return
	}
	for _, m := range r.machinesThat(r.movable) {
		if actual, shown := p.VMOf(m.Machine).Host, r.infraOf(m).SharedStatus().Instance.Host; r.claimOf(m).Host != actual || shown != actual {
			r.violate("%s is on %s, and its claim says %s and its status %s", m.Key.Name, actual, r.claimOf(m).Host, shown)
		}
	}
}

// freeMirrors removes the disks that a migration has left on a target that it could no longer reach. Only root can.
func (r *run) freeMirrors() {
	p, is := r.Rig.(*world.Proxmox)
	if !is {
		return
	}
	p.Edit(func(site *simproxmox.Site) {
		for _, t := range site.History {
			if t.Type == simproxmox.TaskMigrate && t.Exit != "OK" {
				maps.DeleteFunc(site.Volumes, func(_ string, v *simproxmox.Volume) bool {
					return v.Owner == world.VMID(t.ID) && v.Host != t.Host && !v.Created.Before(t.Started) && v.Created.Before(t.Ended)
				})
			}
		}
	})
}
