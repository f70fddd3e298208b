package model

import (
	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/driver"
)

// event lets one thing happen. Each function below reports whether it was one of its own.
func (t *transition) event() {
	for m := range machineID(t.machineCount) {
		if t.managerEvent(m) || t.networkEvent(m) || t.timeEvent(m) || t.userEvent(m) || t.remediationEvent(m) || t.moveEvent(m) {
			return
		}
	}
	for i := range instanceID(2) {
		if t.backEndEvent(i) || t.failureEvent(i) || t.tenantEvent(i) || t.adminEvent(i) || t.migrationEvent(i) {
			return
		}
	}
	t.clusterEvent()
}

func (t *transition) managerEvent(m machineID) bool {
	switch {
	case !t.stored(m).gone && t.happens("%v", m):
		t.advance(m)
	// A real crash ends both reconciles, which is two of these in a row.
	case t.machines[m].reconcile != 0 && t.may("the reconcile of %v crashes", m):
		t.machines[m].reconcile = 0
	default:
		return false
	}
	return true
}

func (t *transition) networkEvent(m machineID) bool {
	late := &t.machines[m].late
	for n, c := range late {
		if c.kind != noCall && t.happens("the delayed %v of %v reaches %v", c.kind, m, c.to) {
			*late = [2]call{late[1-n]}
			_ = t.arrive(c)
			return true
		}
	}
	return false
}

// timeEvent holds the design's one assumption about time: no call arrives after its settle time. A
// reconcile looks at the clock only when it starts, so time need not pass during one.
func (t *transition) timeEvent(m machineID) bool {
	claim, late := t.stored(m).claim, t.machines[m].late
	switch {
	case claim == nil || t.machines[m].reconcile != 0:
		return false
	case claim.UnansweredUpload.Equal(&now):
		// That upload is older than any call in flight.
		if late[0].kind == upload || late[1].kind == upload || !t.happens("the settle time of the first upload of %v passes", m) {
			return false
		}
		t.edit(m, func(o *object) { o.claim.UnansweredUpload = &longAgo })
	case claim.CallInFlight != nil && claim.CallInFlight.Since == now && late[0].kind == noCall && t.happens("the settle time of %v passes", m):
		t.edit(m, func(o *object) { o.claim.CallInFlight.Since = longAgo })
	default:
		return false
	}
	return true
}

func (t *transition) userEvent(m machineID) bool {
	switch o, attached := t.stored(m), &t.machines[m].attached; {
	case !o.deleting && !o.gone && t.may("a user deletes %v", m):
		t.edit(m, func(o *object) { o.deleting = true })
	case t.endpoint && !*attached && !o.deleting && o.providerID != "" && t.may("the endpoint gets %v as a member", m):
		*attached = true
	case *attached && (o.deleting || o.gone) && t.happens("%v is taken out of the endpoint", m):
		*attached = false
	default:
		return false
	}
	return true
}

func (t *transition) remediationEvent(m machineID) bool {
	switch o, unhealthy := t.stored(m), &t.machines[m].unhealthy; {
	case t.reboots && !o.deleting && o.record().Provisioned && o.claim.Reboot == nil && t.may("a remediation asks to reboot %v", m):
		fencing := t.may("it is to be fenced")
		t.edit(m, func(o *object) { o.claim.Reboot = &infrav1.Reboot{Stage: infrav1.RebootRequested, Fencing: fencing} })
		*unhealthy = true
	case *unhealthy && t.happens("the remediation of %v ends", m):
		*unhealthy = false
	default:
		return false
	}
	return true
}

func (t *transition) backEndEvent(i instanceID) bool {
	switch in := &t.instances[i]; {
	case in.phase == provisioning && t.happens("%v comes up", i):
		in.phase = running
	case t.uploads && in.phase == running && in.data != 0 && !in.node && t.happens("the Node of %v joins", i):
		in.node = true
	case in.phase == releasing && t.happens("the release of %v ends", i):
		*in = instance{}
	case in.phase == quarantined && !in.off && t.happens("%v is switched off for good", i):
		in.off, in.data = true, 0
	case in.raced && !t.callUnderWay(i) && t.happens("no call to %v is under way any more", i):
		in.raced = false
	default:
		return false
	}
	return true
}

func (t *transition) failureEvent(i instanceID) bool {
	switch in := &t.instances[i]; {
	case in.phase == provisioning && t.fault("%v fails", i):
		in.phase = failed
	case !t.rareFailures:
		return false
	case in.phase == provisioning && t.fault("an outage interrupts %v before it has its data", i):
		in.phase, in.data = failed, 0
	case in.phase == releasing && in.mark != 0 && t.fault("the release of %v fails, and it is quarantined", i):
		in.phase, in.off = quarantined, t.may("it is off, and could start again")
	case (in.phase == provisioning || in.phase == failed) && in.mark != 0 && !t.callUnderWay(i) && t.fault("someone removes the mark from %v", i):
		in.mark = 0
	default:
		return false
	}
	return true
}

// tenantEvent leaves out a known limit: an admin releases an instance and a tenant takes it, both
// between our read of the mark and the arrival of our call.
func (t *transition) tenantEvent(i instanceID) bool {
	switch in := &t.instances[i]; {
	case !t.tenant:
		return false
	case in.phase == free && !in.raced && t.may("another tenant takes %v", i):
		*in = instance{phase: held, tenant: true}
	case in.tenant && t.may("the tenant releases %v", i):
		*in = instance{}
	default:
		return false
	}
	return true
}

// adminEvent leaves out the same limit, where the next taker would be a machine that has the same claim.
func (t *transition) adminEvent(i instanceID) bool {
	if t.instances[i].mark == 0 || t.stored(0).names(i) && t.stored(1).names(i) || !t.fault("an admin releases %v", i) {
		return false
	}
	t.instances[i] = instance{raced: t.tenant && t.callUnderWay(i)}
	return true
}

// callUnderWay reports whether a call that relies on the instance's mark is proposed or delayed.
func (t *transition) callUnderWay(i instanceID) bool {
	relies := func(c *driver.Call) bool { return c != nil && c.Name != "" && !c.Takes && !c.Auxiliary && !c.Uploads }
	for _, m := range t.machines {
		if step := &t.memories.get(m.reconcile).proposal; step.Instance.ID == i.String() && relies(step.Result.Call) {
			return true
		}
		for _, c := range m.late {
			if c.to == i && relies(&calls[c.kind]) {
				return true
			}
		}
	}
	return false
}

func (t *transition) clusterEvent() {
	switch {
	case t.pauses && !t.paused && t.may("the Cluster is paused"), t.paused && t.happens("the pause ends"):
		t.paused = !t.paused
	case t.otherCredentials && !t.elsewhere && t.may("the credentials now lead to another server"), t.elsewhere && t.happens("the credentials are restored"):
		t.elsewhere = !t.elsewhere
	}
}
