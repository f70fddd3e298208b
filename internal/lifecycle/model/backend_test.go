package model

import "github.com/nodeyard/nodeyard/internal/driver"

// The back end is as unhelpful as the real ones: no call but a take checks whose the instance is.

type phase uint8

const (
	free phase = iota
	held
	provisioning
	running
	failed
	releasing
	quarantined
)

var phases = []driver.Phase{driver.Free, driver.Held, driver.Provisioning, driver.Running, driver.Failed, driver.Releasing, driver.Quarantined}

type instance struct {
	phase phase
	mark  mark
	// tenant is true while it is another tenant's.
	tenant bool
	off    bool
	// data is the mark of the claim whose bootstrap data it runs, or could still run.
	data mark
	// node is true once it has a Node in our cluster.
	node bool
	// raced is true if an admin has released it while a call to it was under way. See tenantEvent.
	raced bool
	// on is the hypervisor that has it. While it is migrating, it is locked, and bound for the second.
	on        hypervisor
	migrating bool
}

type callKind uint8

const (
	noCall callKind = iota
	take
	upload
	start
	release
	removeMedium
	powerOff
	powerOn
	writeMark
	migrate
)

// calls are what the driver proposes. The controller adds Do.
var calls = []driver.Call{
	take:         {Name: "take", Takes: true},
	upload:       {Name: "upload", Uploads: true},
	start:        {Name: "start"},
	release:      {Name: "release"},
	removeMedium: {Name: "remove-medium", Auxiliary: true},
	powerOff:     {Name: "power-off"},
	powerOn:      {Name: "power-on"},
	writeMark:    {Name: "write-mark", Takes: true},
	migrate:      {Name: "migrate", Moves: true},
}

func (k callKind) String() string { return calls[k].Name }

// call is a request on its way to the back end.
type call struct {
	kind callKind
	to   instanceID
	mark mark
}

var (
	errTaken      = driver.Errorf(driver.NotOurs, "someone else has taken it")
	errWrongPhase = driver.Errorf(driver.Transient, "it is in the wrong phase")
	errNoAnswer   = driver.Errorf(driver.OutcomeUnknown, "no answer")
	errOutage     = driver.Errorf(driver.Transient, "the back end cannot be reached")
)

// arrive is the back end's handling of a call.
func (t *transition) arrive(c call) error {
	target := &t.instances[c.to]
	if err := t.refusal(c, *target); err != nil {
		t.say("it is refused, as %v", err)
		return err
	}
	t.checkEffect(c)
	switch c.kind {
	case take:
		*target = instance{phase: held, mark: c.mark}
	case writeMark:
		target.mark = c.mark
	case upload:
		t.media |= c.mark.bit()
	case removeMedium:
		t.media &^= c.mark.bit()
	case start:
		target.phase, target.data = provisioning, c.mark
	case release:
		target.phase = releasing
	case powerOff:
		target.off = true
		t.machines[c.mark.machine()].powerCuts++
	case powerOn:
		target.off = false
	case migrate:
		target.migrating = true
	}
	return nil
}

func (t *transition) refusal(c call, target instance) error {
	switch {
	case c.kind == upload, c.kind == removeMedium:
		return nil
	case c.kind == take && (t.reserves || target.phase == free):
		return nil
	case c.kind == take, c.kind == writeMark && target.mark != 0 && !t.reserves:
		return errTaken
	case target.phase == free, c.kind == start && target.phase != held, target.migrating, c.kind == migrate && target.on == moveTarget:
		return errWrongPhase
	default:
		return nil
	}
}
