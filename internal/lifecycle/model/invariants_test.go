package model

import infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"

// The invariants look only at the world, and never at what a reconcile believes.

// checkInvariants is given each new world.
func (t *transition) checkInvariants() {
	for i, in := range t.instances {
		t.require(in.mark == 0 || in.phase == quarantined || t.claimed(in.mark), "leaked: an instance bears a mark that no stored claim has")
		t.require(t.reservations[i] == 0 || t.claimed(t.reservations[i]), "leaked: a reservation has outlived its claim")
	}
	for k := mark(1); int(k) < len(markNames); k++ {
		t.require(t.media&k.bit() == 0 || t.recordsMedium(k), "left behind: no stored claim names the bootstrap data")
	}
	for m := range machineID(2) {
		t.checkMachine(m)
	}
	one, two := t.instances[0].data, t.instances[1].data
	t.require(one == 0 || two == 0 || one.machine() != two.machine(), "doubled: two instances could run one machine's bootstrap data")
	t.require(!t.device || !t.needsDevice(0) || !t.needsDevice(1), "promised twice: two machines have, or are about to get, an instance that needs the one device")
	// A deleted machine keeps its provider ID for a moment after its instance is free.
	bound := func(o *object) bool { return o.record().Provisioned && !o.deleting }
	a, b := t.stored(0), t.stored(1)
	t.require(a.providerID != b.providerID || !bound(a) || !bound(b), "shared: two machines are bound to one instance")
}

func (t *transition) checkMachine(m machineID) {
	claim := t.stored(m).claim
	for _, c := range t.machines[m].late {
		t.require(!calls[c.kind].Takes || t.claimed(c.mark), "leaked: a take can still arrive, and no stored claim has its mark")
		t.require(c.kind != upload || t.recordsMedium(c.mark), "left behind: an upload can still arrive, and no stored claim names it")
		t.require(c.kind != powerOff || claim == nil || claim.Reboot.Stage == infrav1.RebootPoweringOff, "rebooted wrongly: a power cut can arrive after its stage")
	}
	t.checkMove(m)
	t.require(t.machines[m].powerCuts <= 1, "rebooted wrongly: one request has cut the power twice")
	t.require(claim == nil || len(claim.FailedAttempts) <= maxAttempts, "a machine has tried too many instances")
}

// needsDevice is true while an instance bears the machine's mark, or a take can still arrive.
func (t *transition) needsDevice(m machineID) bool {
	for i, in := range t.instances {
		if (in.mark != 0 && in.mark.machine() == m) || t.machines[m].late[i].kind == take {
			return true
		}
	}
	return false
}

func (t *transition) claimed(k mark) bool {
	claim := t.stored(k.machine()).claim
	return markOf(claim) == k && claim.ID != ""
}

func (t *transition) recordsMedium(k mark) bool {
	return t.claimed(k) && t.stored(k.machine()).claim.BootstrapMedium != ""
}

// checkSent is given each call as it leaves the manager.
func (t *transition) checkSent(c call) {
	m := t.machines[c.mark.machine()]
	t.require(!t.paused, "a call is sent during a pause")
	if c.kind == migrate {
		t.checkMigrationSent(c)
	}
	t.require(c.kind != release || !m.attached, "destroyed: the endpoint still leads to an instance that is released")
	if o := t.stored(c.mark.machine()); o.record().Provisioned && !o.deleting {
		t.require(c.kind == removeMedium || c.kind == powerOff || c.kind == powerOn || c.kind == migrate, "destroyed: a provisioned machine's instance is changed")
		t.require(c.kind != removeMedium || t.instances[c.to].node || t.instances[c.to].mark != c.mark, "destroyed: bootstrap data is removed before the Node has joined")
	}
}

// checkEffect is given each call that the back end is about to carry out.
func (t *transition) checkEffect(c call) {
	switch target := t.instances[c.to]; c.kind {
	case upload, removeMedium:
	case take:
		t.require(target.phase == free || target.mark == c.mark, "stolen: a take overwrites another's instance")
	case writeMark:
		t.require(target.node && (target.mark == 0 || target.mark == c.mark), "stolen: an instance is adopted that is not this machine's")
	default:
		t.require(target.mark == c.mark, "destroyed: a call hits an instance that is another's")
	}
}

// atRest is true if every machine has come as far as it can without a person.
func (t *transition) atRest() bool { return t.machineAtRest(0) && t.machineAtRest(1) }

func (t *transition) machineAtRest(m machineID) bool {
	o, other := t.stored(m), t.stored(m.other())
	switch r := o.record(); {
	case o.gone:
		return true
	case o.deleting || t.machines[m].reconcile != 0 || t.machines[m].late[0].kind != noCall:
		return false
	case r.Provisioned:
		in := t.instances[instanceNamed(o.providerID)]
		lost := in.mark != markOf(o.claim)
		return lost || in.phase == running && !in.off && !r.HasBootstrapMedium && !o.claim.Reboot.UnderWay() && t.moveAtRest(o, in)
	case r.Adopting:
		i := instanceNamed(o.providerID)
		return !t.instances[i].node || other.names(i)
	case r.Claimed:
		return r.Final
	default:
		available := func(i instanceID) bool { return t.instances[i].phase == free && !other.names(i) }
		return r.Attempts == maxAttempts || !available(0) && !available(1) || t.device && other.record().Claimed
	}
}
