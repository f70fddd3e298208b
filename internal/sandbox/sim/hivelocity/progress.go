package hivelocity

import "time"

// Status is an spsStatus.
type Status string

// The statuses that a reload goes through or ends in.
const (
	InUse               Status = "IN_USE"
	Reloading           Status = "RELOADING"
	Reserved            Status = "RESERVED"
	WaitForPXE          Status = "WAIT_FOR_PXE"
	ProvisionStarted    Status = "PROVISION_STARTED"
	ProvisionFinished   Status = "PROVISION_FINISHED"
	WaitForHardwareScan Status = "WAIT_FOR_HARDWARE_SCAN"
	Failed              Status = "FAILED"
)

// ReloadTime is how long the recorded reload took.
const ReloadTime = 965 * time.Second

// stages are those of the recorded reload, each with the time at which the next was first seen.
// The first is the lag, in which the device keeps the status that it had.
var stages = []struct {
	status Status
	until  time.Duration
}{
	{"", 16 * time.Second},
	{Reloading, 32 * time.Second},
	{Reserved, 269 * time.Second},
	{WaitForPXE, 285 * time.Second},
	{ProvisionStarted, 776 * time.Second},
	{ProvisionFinished, 792 * time.Second},
	{WaitForHardwareScan, ReloadTime},
}

// firstPoweredStage is a guess. It fits CAPHV, which gives up on a reload that is off for 5 minutes.
const firstPoweredStage = 3

// Reload is one that has been accepted and has not ended.
type Reload struct {
	Stage int
	// Due is when the stage ends. It is zero while the reload is stuck.
	Due time.Time
	// Former is what it replaces.
	Former Installation
	// Helped reloads do not hang.
	Helped bool
}

func (s *Simulator) startReload(c call, d *Device, installation Installation) {
	s.wipe(d)
	former := d.Installation
	if d.Reload != nil {
		former = d.Reload.Former
	}
	d.Reload = &Reload{Former: former, Due: time.Now().Add(s.scaled(stages[0].until + s.site.Quirks.ExtraReloadLag))}
	d.Installation = installation
	if d.PowerChange != nil {
		d.Power, d.PowerChange = d.PowerChange.From, nil
	}
	if s.site.Quirks.PowerOnDuringLag {
		d.Power = On
	}
	d.log("Reload requested with " + d.OSName)
	s.noteReload(c, d)
}

func (s *Simulator) wipe(d *Device) {
	s.options.Hardware.Wipe(d.id())
	d.Tenancy.Disk = Disk{}
	if s.site.Quirks.ReloadWipesAllDisks {
		d.Data = ""
	}
}

func (s *Simulator) endStage(d *Device) {
	r, failure := d.Reload, d.Faults.FailWipe
	if d.hasInstallScript() {
		failure = d.Faults.FailInstall
	}
	switch {
	case s.isStuck(d):
		r.Due = time.Time{}
	case failure != "" && stages[r.Stage].status == ProvisionStarted:
		d.Status, d.Reload = Failed, nil
		d.log(failure)
	case r.Stage == len(stages)-1:
		d.Status, d.Reload = InUse, nil
		if s.site.Quirks.ReloadChangesAddress {
			d.PrimaryIP = s.site.nextAddress()
		}
		d.log("Reload finished")
		s.boot(d)
	default:
		r.Stage++
		d.Status, r.Due = stages[r.Stage].status, r.Due.Add(s.scaled(stages[r.Stage].until-stages[r.Stage-1].until))
		if r.Stage == firstPoweredStage {
			d.Power, d.PowerChange = On, nil
		}
	}
}

// isStuck reports whether the reload cannot leave its stage.
func (s *Simulator) isStuck(d *Device) bool {
	hangs, hangsIn := d.Faults.HangWipe, ProvisionStarted
	if d.hasInstallScript() {
		hangs = d.Faults.HangInstall
	}
	if s.site.Quirks.HangsEarly {
		hangsIn = Reserved
	}
	if d.Reload.Stage >= firstPoweredStage && (d.Power != On || (d.Faults.Dead && !d.Reload.Helped)) {
		return true
	}
	return hangs && !d.Reload.Helped && stages[d.Reload.Stage].status == hangsIn
}

// resumeReload has a stuck reload try again to leave its stage.
func (d *Device) resumeReload() {
	if d.Reload != nil && d.Reload.Due.IsZero() {
		d.Reload.Due = time.Now()
	}
}
