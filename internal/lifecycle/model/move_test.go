package model

import (
	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/driver"
	"github.com/nodeyard/nodeyard/internal/lifecycle"
)

// hypervisor runs an instance. Each starts on the first, a request is for the second, and an admin migrates to the third.
type hypervisor uint8

const (
	moveSource hypervisor = iota
	moveTarget
	adminsTarget
)

func (h hypervisor) String() string { return []string{"pve1", "pve2", "pve3"}[h] }

// moveEvent is the host controller's part, and that of time. A machine is asked once.
func (t *transition) moveEvent(m machineID) bool {
	o := t.stored(m)
	switch {
	case !t.moves || o.deleting || !o.record().Provisioned:
		return false
	case o.claim.Move == nil:
		if !t.may("the host controller asks to move %v", m) {
			return false
		}
		t.edit(m, func(o *object) {
			lifecycle.RequestMove(o.claim, moveSource.String(), moveTarget.String(), "", now)
		})
	case o.claim.Move.UnderWay() && t.may("the host controller tries to withdraw the request"):
		t.edit(m, func(o *object) { t.machines[m].outdated = lifecycle.WithdrawMove(o.claim, "", now) })
	// As in a backup that is restored much later.
	case o.claim.Move.UnderWay() && o.claim.Move.Since == now && t.machines[m].reconcile == 0 && t.may("the request of %v grows old", m):
		t.edit(m, func(o *object) { o.claim.Move.Since = longAgo })
		t.machines[m].outdated = true
	default:
		return false
	}
	return true
}

// migrationEvent leaves out a known limit: an admin's migration ends between our read and our call.
func (t *transition) migrationEvent(i instanceID) bool {
	switch in := &t.instances[i]; {
	case in.migrating && t.happens("the migration of %v ends", i):
		in.migrating, in.on = false, moveTarget
	case in.migrating && t.fault("the migration of %v fails", i):
		in.migrating = false
	case t.moves && in.phase == running && in.on != adminsTarget && !in.migrating && !t.callUnderWay(i) && t.fault("an admin migrates %v", i):
		in.on = adminsTarget
	default:
		return false
	}
	return true
}

// awaitMigration completes the driver's step for an instance that is locked, whatever the goal.
func (t *transition) awaitMigration(claim driver.Claim, step *driver.Step) bool {
	migrating := t.instances[instanceNamed(claim.ID)].migrating
	if claim.InFlight.Name == migrate.String() {
		step.Landed = claim.InFlight.Task != "" && !migrating
	}
	if migrating {
		step.Result = driver.Wait(0)
	}
	return migrating
}

func (t *transition) checkMigrationSent(c call) {
	m, in := &t.machines[c.mark.machine()], t.instances[c.to]
	m.moves++
	t.require(m.moves == 1, "moved wrongly: one request has started two migrations")
	t.require(!m.outdated, "moved wrongly: the request is outdated")
	t.require(in.mark != c.mark || in.on == moveSource, "moved wrongly: the instance has already left the host that the request is about")
}

// checkMove holds that others can see the load that is on its way to the target.
func (t *transition) checkMove(m machineID) {
	o := t.stored(m)
	if !t.moves || !o.record().Provisioned {
		return
	}
	in := t.instances[instanceNamed(o.providerID)]
	coming := in.mark == markOf(o.claim) && (in.migrating || t.machines[m].late[0].kind == migrate)
	t.require(!coming || driver.PeerOf(*o.claim, true).MovingTo == moveTarget.String(), "overbooked: a migration is under way, and no claim names its target")
}

func (c *reconcile) checkOutcome(action lifecycle.Action) {
	in := c.instances[instanceNamed(c.providerID)]
	c.require(action.Outcome != infrav1.MoveDone || in.mark != markOf(c.claim) || in.on != moveSource, "moved wrongly: the move counts as done, and the instance is still on its host")
}

func (t *transition) moveAtRest(o *object, in instance) bool {
	return !t.moves || !o.claim.Move.UnderWay() && !in.migrating && o.claim.Host == in.on.String()
}
