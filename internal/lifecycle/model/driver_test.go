package model

import "github.com/nodeyard/nodeyard/internal/driver"

// read is the driver's Read.
func (t *transition) read(claim driver.Claim) driver.Instance {
	actual := t.instances[instanceNamed(claim.ID)]
	shown := driver.Instance{ID: claim.ID, ProviderID: claim.ID, Phase: phases[actual.phase], Mark: driver.Mark(actual.mark.String()), Power: driver.PowerOn}
	if actual.off {
		shown.Power = driver.PowerOff
	}
	if t.moves && actual.phase != free {
		shown.Host = actual.on.String()
	}
	hasData := actual.data != 0 && actual.data.String() == string(claim.Mark)
	shown.MayStart = hasData && (actual.mark == 0 || actual.phase == quarantined && actual.off)
	shown.Interrupted = actual.phase == failed && actual.data == 0
	return shown
}

// next is the driver's Next.
func (t *transition) next(claim driver.Claim, k mark, goal driver.Goal) driver.Step {
	step := driver.Step{Instance: t.read(claim)}
	if goal == driver.GoalObserved {
		return step
	}
	ours := k != 0 && step.Instance.Mark == claim.Mark
	switch claim.InFlight.Name {
	case take.String(), writeMark.String():
		step.Landed = ours
	case start.String():
		step.Landed = ours && step.Instance.Phase != driver.Held
	case removeMedium.String():
		// Its task is over by the next read. Nothing proves that any other call has landed.
		step.Landed = claim.InFlight.Task != ""
	}
	if t.awaitMigration(claim, &step) {
		return step
	}
	// Like Proxmox's driver, it takes the end of that task for proof.
	stored := claim.BootstrapMedium != "" && t.media&k.bit() != 0 && (claim.InFlight.Name != removeMedium.String() || claim.InFlight.Task == "")

	if kind := t.nextCall(claim, goal, step.Instance, ours, stored); kind != noCall {
		step.Result = driver.Propose(&calls[kind])
		if kind == upload {
			step.BootstrapMedium = string(claim.Mark)
		}
	}
	return step
}

func (t *transition) nextCall(claim driver.Claim, goal driver.Goal, shown driver.Instance, ours, stored bool) callKind {
	switch phase := shown.Phase; {
	case goal == driver.GoalRunning:
		return t.nextToRun(claim, phase, ours, stored)
	case goal == driver.GoalGone && ours && phase == driver.Releasing:
		return noCall
	case goal == driver.GoalGone && ours && phase != driver.Quarantined:
		return release
	case (goal == driver.GoalGone || goal == driver.GoalBootstrapRemoved) && stored:
		return removeMedium
	case phase != driver.Running:
		return noCall
	case goal == driver.GoalMarked && shown.Mark == "":
		return writeMark
	// It leaves every decision about a move to the core.
	case goal == driver.GoalMoved && ours && shown.Host != claim.Move.To:
		return migrate
	case goal == driver.GoalOff && ours && shown.Power != driver.PowerOff:
		return powerOff
	case goal == driver.GoalOn && ours && shown.Power != driver.PowerOn:
		return powerOn
	default:
		return noCall
	}
}

func (t *transition) nextToRun(claim driver.Claim, phase driver.Phase, ours, stored bool) callKind {
	switch {
	case phase == driver.Free:
		return take
	case !ours || phase != driver.Held:
		return noCall
	case t.uploads && (!stored || claim.InFlight.Name == upload.String()):
		return upload
	default:
		return start
	}
}

// send is a call's way over the network and back. answer makes the step with which the driver goes on.
func (t *transition) send(c call, answer func() driver.Step) (driver.Step, error) {
	t.say("sends %v to %v", c.kind, c.to)
	t.checkSent(c)
	if t.fault("the request is lost") {
		return driver.Step{}, errNoAnswer
	}
	if late := &t.machines[c.mark.machine()].late; late[1].kind == noCall && t.fault("the request is delayed") {
		late[0], late[1] = c, late[0]
		return driver.Step{}, errNoAnswer
	}
	switch err := t.arrive(c); {
	case t.fault("the reply is lost"):
		return driver.Step{}, errNoAnswer
	case err != nil:
		return driver.Step{}, err
	}
	step := answer()
	if c.kind == removeMedium || c.kind == migrate {
		step.Task, step.Result = "a task", driver.Wait(0)
	}
	return step, nil
}
