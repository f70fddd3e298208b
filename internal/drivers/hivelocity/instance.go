package hivelocity

import (
	"cmp"
	"errors"
	"net/netip"
	"regexp"
	"strconv"
	"strings"

	"github.com/nodeyard/nodeyard/internal/driver"
)

const providerIDPrefix = "hivelocity://"

var providerIDForm = regexp.MustCompile(`^` + providerIDPrefix + `([1-9]\d{0,17})$`)

func instanceID(providerID, _ string) (string, error) {
	parts := providerIDForm.FindStringSubmatch(providerID)
	if parts == nil {
		return "", errors.New("it is not a valid provider ID for Hivelocity; correct or remove spec.providerID")
	}
	return parts[1], nil
}

// stageIdle is the stage both before and after a reload.
const stageIdle = "IN_USE"

func (d device) id() string { return strconv.FormatInt(d.ID, 10) }

func (d device) bears(mark driver.Mark) bool { return d.Tags.mark() == mark }

func (d device) quarantined() bool { return d.Tags.has(quarantineTag) }

func (d device) failed() bool { return strings.HasSuffix(string(d.Stage), "FAILED") }

// reloading does not rest on isReload alone, which may be true in only some stages.
func (d device) reloading() bool {
	return !d.failed() && (d.IsReload || (d.Stage != "" && d.Stage != stageIdle))
}

// unclaimed is true if nothing but a cluster's reservation can keep a machine from taking it.
func (d device) unclaimed() bool {
	return d.Tags.optedIn() && !d.Tags.has(markTag) && !d.Tags.has(machineTag) && !d.quarantined() &&
		!d.reloading() && !d.failed() && !d.Cancelled && d.Status != "inactive"
}

func (d device) power() driver.Power {
	switch strings.ToUpper(string(d.Power)) {
	case "ON":
		return driver.PowerOn
	case "OFF":
		return driver.PowerOff
	default:
		return driver.PowerUnknown
	}
}

// phase cannot tell a marked device that has yet to be reloaded from one that runs: only its script
// does. Nor is it ever Provisioning, because only the driver can judge that a reload is stuck.
func (d device) phase() driver.Phase {
	marked := d.Tags.has(markTag)
	switch {
	// A quarantine tag alone does not make a machine ill.
	case d.quarantined() && (!marked || d.reloading() || d.failed() || d.power() == driver.PowerOff):
		return driver.Quarantined
	case d.failed():
		return driver.Failed
	case d.reloading():
		return driver.Held
	case d.unclaimed():
		return driver.Free
	default:
		return driver.Running
	}
}

func (d device) instance(location string) driver.Instance {
	hostname, _, _ := strings.Cut(d.Hostname, ".")
	instance := driver.Instance{
		ID: d.id(), Phase: d.phase(), Power: d.power(), State: cmp.Or(string(d.Stage), stageIdle),
		Mark: d.Tags.mark(), Holder: d.Tags.holder(), ProviderID: providerIDPrefix + d.id(),
		// Until the reload, the device has its last user's name.
		Hostname: cmp.Or(d.Tags.value(machineTag), hostname), Zone: location, Region: location,
	}
	if marked := d.Tags.has(markTag); d.quarantined() {
		instance.MayStart = marked && d.Tags.trouble() != stuckOn
		instance.State, instance.Detail = "quarantined", driver.OneLine("it has the tag "+quarantineTag+"="+d.Tags.value(quarantineTag))
	}
	if address, err := netip.ParseAddr(d.PrimaryIP); err == nil {
		instance.Addresses = []netip.Addr{address}
	}
	return instance
}
