package hivelocity

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/nodeyard/nodeyard/internal/driver"
	"github.com/nodeyard/nodeyard/internal/driver/httpkit"
)

var _ driver.HostLister = &Driver{}

// Hosts implements driver.HostLister, with the devices that are opted in or marked. A device is named by its ID,
// since each reload gives it another host name. The API tells no sizes. The witness is the device's power controller.
func (d *Driver) Hosts(ctx context.Context, query driver.HostQuery) ([]driver.Host, error) {
	devices := d.memory.devices()
	if len(query.Names) > 0 {
		listed, err := get[[]device](ctx, d.client, devicesPath)
		if err != nil {
			return nil, driver.Settled(err)
		}
		devices = slices.DeleteFunc(listed, func(dev device) bool { return !slices.Contains(query.Names, dev.id()) })
	}
	slices.SortFunc(devices, func(a, b device) int { return cmp.Compare(a.ID, b.ID) })
	hosts := make([]driver.Host, len(devices))
	for i, dev := range devices {
		if query.Prove {
			reply, err := get[powerReply](ctx, d.client, devicePath(dev.id())+"/power")
			if err != nil {
				return nil, driver.Settled(err)
			}
			dev.Power = reply.Power
		}
		hosts[i] = dev.describeHost(d.memory.hardwareOf(dev.id()).Location)
		hosts[i].Proven = query.Prove && hosts[i].Liveness != driver.HostUnknown
	}
	return hosts, nil
}

func (d device) describeHost(location string) driver.Host {
	instance := d.instance(location)
	host := driver.Host{ID: d.id(), Name: d.id(), Liveness: driver.HostUnknown, State: instance.State, Free: d.unclaimed(), Zone: location}
	for _, tag := range slices.Sorted(slices.Values(d.Tags)) {
		if label, is := strings.CutPrefix(tag, labelPrefix); is {
			host.Tags = append(host.Tags, label)
		}
	}
	switch {
	case d.quarantined():
		host.Unavailable = "is quarantined"
	case d.failed():
		host.Unavailable = "has failed to reload"
	case d.Cancelled, d.Status == "inactive":
		host.Unavailable = "is cancelled"
	}
	inUse := d.Tags.has(markTag) || d.Tags.has(machineTag)
	if inUse {
		host.Guests = []driver.Guest{{ID: d.id(), Name: instance.Hostname, Power: d.power()}}
	}
	switch {
	case d.power() == driver.PowerOn:
		host.Liveness = driver.HostUp
	// A device is also shut down for its reload, which only its script would tell.
	case d.power() == driver.PowerOff && inUse && !d.reloading():
		host.Liveness = driver.HostDown
	}
	return host
}

// Room implements driver.HostLister.
func (d *Driver) Room(ctx context.Context, request driver.Machine, _ driver.Fleet, maxAge time.Duration) (driver.Room, error) {
	ctx, w := httpkit.AllowStale(ctx, maxAge), wishOf(typed(request))
	selector, err := parseSelector(w.DeviceSelector)
	if err != nil {
		return driver.Room{}, err
	}
	if _, err := d.catalog.keyID(ctx, w.SSHKey); err != nil {
		return driver.Room{}, err
	}
	matching := slices.DeleteFunc(d.memory.devices(), func(dev device) bool {
		h, released := d.memory.hardwareOf(dev.id()), dev
		released.Tags = dev.Tags.unmarked()
		return h.ID == 0 || !w.mayTake(released) || !selector.Matches(dev.Tags.labels()) || (w.location != "" && h.Location != w.location)
	})
	if matching, err = d.withImage(ctx, matching, w.ImageName); err != nil {
		return driver.Room{}, err
	}
	reserved := func(dev device) int { return len(dev.Tags.unmarked().values(clusterTag)) }
	slices.SortFunc(matching, func(a, b device) int { return cmp.Or(reserved(b)-reserved(a), cmp.Compare(a.ID, b.ID)) })
	var room driver.Room
	for _, dev := range matching {
		room.Fits = append(room.Fits, driver.Fit{Host: dev.id(), FailureDomain: d.memory.hardwareOf(dev.id()).Location})
	}
	return room, nil
}
