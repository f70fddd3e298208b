package hivelocity

import (
	"net/http"
	"net/netip"
	"strings"
	"time"

	"github.com/nodeyard/nodeyard/internal/sandbox/sim"
)

// Power is a powerStatus.
type Power string

// The power states.
const (
	On      Power = "ON"
	Off     Power = "OFF"
	Pending Power = "PENDING"
)

// powerDelay is a guess: no source times a power change.
const powerDelay = 20 * time.Second

// PowerChange is a power action that has not ended. The device's Power is Pending meanwhile.
type PowerChange struct {
	From, To Power
	Due      time.Time
}

func (s *Simulator) getPower(_ call, d *Device) reply { return ok(powerView{s.read(d).Power}) }

func (s *Simulator) postPower(c call, d *Device) reply {
	action, quirks := c.query.Get("action"), s.site.Quirks
	if action != "boot" && action != "reboot" && action != "shutdown" {
		return badFields("action", "The action must be one of boot, reboot or shutdown.")
	}
	if c.fromNodeyard {
		s.judgePower(d, action)
	}
	switch {
	case action == "shutdown" && d.Reload != nil && quirks.ShutdownDuringReloadRefused:
		return s.refuse("Can't do this while server is being reloaded.")
	case d.Power == Off && (action == "shutdown" || (action == "reboot" && !quirks.RedundantPowerAccepted)):
		return s.refuse("Can't do this while server is powered off.")
	case d.Power == On && action == "boot" && !quirks.RedundantPowerAccepted:
		return s.refuse("Can't do this while server is powered on.")
	case d.Power != On || action != "boot":
		s.startPowerChange(d, action)
	}
	return jsonReply(http.StatusAccepted, powerView{s.read(d).Power})
}

func (s *Simulator) startPowerChange(d *Device, action string) {
	if d.PowerChange == nil {
		d.PowerChange = &PowerChange{From: d.Power, Due: time.Now().Add(s.scaled(powerDelay))}
	}
	d.Power, d.PowerChange.To = Pending, On
	switch {
	case action == "reboot":
		s.options.Hardware.PowerOff(d.id())
	case action == "shutdown" && !d.Faults.IgnoreShutdown:
		d.PowerChange.To = Off
	}
	d.log("Power action: " + action)
}

func (s *Simulator) setPower(d *Device, power Power) {
	d.Power, d.PowerChange = power, nil
	if power == Off {
		s.options.Hardware.PowerOff(d.id())
		return
	}
	d.resumeReload()
	s.boot(d)
}

// boot starts the installed system, if there is one and it has power.
func (s *Simulator) boot(d *Device) {
	if d.Power != On || d.Reload != nil || d.Status != InUse || d.Faults.Dead {
		return
	}
	s.judgeBoot(d)
	product := s.site.product(d.ProductID)
	s.options.Hardware.PowerOn(sim.Boot{
		ID: d.id(), Addresses: []netip.Addr{d.PrimaryIP}, CPUs: product.CPUs, MemoryMiB: product.MemoryMiB,
		Hostname: d.shortName(), UserData: s.userData(d),
	})
}

// userData is the script, if the vendor recognises its first line and the image can run it.
func (s *Simulator) userData(d *Device) []byte {
	image, _ := s.site.image(d.ProductID, d.OSName)
	if (image.CloudInit && strings.HasPrefix(d.Script, "#cloud-config")) || strings.HasPrefix(d.Script, "#!") || strings.HasPrefix(d.Script, "#ps1") {
		return []byte(d.Script)
	}
	return nil
}

func (d *Device) shortName() string {
	name, _, _ := strings.Cut(d.Hostname, ".")
	return name
}
