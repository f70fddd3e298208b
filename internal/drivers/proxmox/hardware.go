package proxmox

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/driver"
)

const emptyCDROM = "none,media=cdrom"

// obstacles returns the change that rids a new VM of what it inherited and would block or disturb its set-up.
func obstacles(m machine, r reading) url.Values {
	change, unfit := url.Values{}, m.Settings.unfitStateDisks(r.config, r.notes)
	if r.notes.disks != nil {
		remove(change, unfit...)
		return change
	}
	if r.config["onboot"].bool() {
		change.Set("onboot", "0")
	}
	// A protected VM's drives cannot be changed, so those must wait.
	if r.config["protection"].bool() {
		change.Set("protection", "0")
		return change
	}
	// The installer's ISO blocks a migration, and once it is deleted it blocks the start.
	for _, d := range r.config.drives(drive.hasMedium) {
		if d.slot != attachedISO(r.config, m.Claim.Mark).slot {
			change.Set(d.slot, emptyCDROM)
		}
	}
	// So does a device that the VM's own host lacks.
	final := m.Settings.applied(r.config)
	remove(change, slices.DeleteFunc(r.config.slots(pciSlot), func(slot string) bool { return parsePCIUse(r.config[slot]).mapping == parsePCIUse(final[slot]).mapping })...)
	remove(change, unfit...)
	return change
}

// remove adds keys to those that a change deletes.
func remove(change url.Values, keys ...string) {
	if len(keys) > 0 {
		change.Set("delete", strings.Trim(change.Get("delete")+","+strings.Join(keys, ","), ","))
		// Without force Proxmox drops a drive even if it cannot free the volume.
		change.Set("force", "1")
	}
}

// wantedChange returns what differs between a VM and its settings. Proxmox rewrites the values that
// it is given, so they are compared by meaning.
func wantedChange(m machine, r reading) url.Values {
	s, c, change := m.Settings, r.config, url.Values{}
	setNumber := func(key string, has int64, wanted int32) {
		if wanted > 0 && has != int64(wanted) {
			change.Set(key, strconv.Itoa(int(wanted)))
		}
	}
	setNumber("sockets", cmp.Or(c["sockets"].int(), 1), s.NumSockets)
	setNumber("cores", cmp.Or(c["cores"].int(), 1), s.NumCores)
	setNumber("memory", c.memoryMiB(), s.MemoryMiB)
	// Proxmox refuses a balloon that is larger than the memory.
	if s.MemoryMiB > 0 && s.BalloonMiB == nil && c["balloon"].int() > int64(s.MemoryMiB) {
		change.Set("balloon", strconv.Itoa(int(s.MemoryMiB)))
	}
	// QEMU exits if more CPUs are to be plugged in than there are cores.
	if c["vcpus"].int() > s.cpus(c) {
		change.Set("vcpus", strconv.FormatInt(s.cpus(c), 10))
	}
	if !s.Checks.SkipQemuGuestAgent && !c.hasAgent() && s.usesDHCP(claimedSlots(m.Claim)) {
		agent := c.properties("agent")
		delete(agent, "enabled")
		agent[""] = "1"
		change.Set("agent", agent.String())
	}
	if tags := parseTags(append([]string{c.text("tags")}, s.Tags...)...); !slices.Equal(tags, parseTags(c.text("tags"))) {
		change.Set("tags", strings.Join(tags, ";"))
	}
	for _, device := range s.devices() {
		if wanted := wantedNIC(c, device, m.Claim.Mark).String(); wanted != c.nic(device.Name).String() {
			change.Set(device.Name, wanted)
		}
	}
	options := s.options(c)
	for _, key := range slices.Sorted(maps.Keys(options)) {
		if options[key] == "" {
			remove(change, key)
		} else {
			change.Set(key, options.text(key))
		}
	}
	// The guest could read a template's own cloud-init drive in place of our ISO.
	remove(change, slotsOf(c.drives(drive.isCloudInit))...)
	moveISO(m, c, change)
	if n := wantedNotes(m, r); r.notes.disks == nil || len(n.disks) != len(r.notes.disks) || n.ownTPM != r.notes.ownTPM {
		change.Set("description", n.describe(s.Description, r.id))
	}
	return change
}

// wantedNotes lists each disk before it is made. They are written only once there are no obstacles.
func wantedNotes(m machine, r reading) notes {
	n := notes{mark: m.Claim.Mark, holder: m.Claim.Holder, disks: slices.Clone(r.notes.disks), ownTPM: r.notes.ownTPM || m.Settings.wantsOwnTPM()}
	if n.disks == nil {
		n.disks = slotsOf(r.config.drives(drive.isDisk))
	}
	planned := slices.Sorted(maps.Keys(m.Settings.stateDisks()))
	for _, disk := range m.Settings.Disks.AdditionalVolumes {
		planned = append(planned, disk.Disk)
	}
	for _, slot := range planned {
		if r.config[slot] == "" && !slices.Contains(n.disks, slot) {
			n.disks = append(n.disks, slot)
		}
	}
	return n
}

func dataStorage(s Settings, disk infrav1.ProxmoxDataDisk, c config) string {
	storage := cmp.Or(disk.Storage, s.Storage)
	for _, d := range c.drives(drive.isDisk) {
		planned := slices.ContainsFunc(s.Disks.AdditionalVolumes, func(other infrav1.ProxmoxDataDisk) bool { return other.Disk == d.slot })
		if !planned && !strings.HasPrefix(d.slot, "efidisk") && !strings.HasPrefix(d.slot, "tpmstate") {
			storage = cmp.Or(storage, d.storage())
		}
	}
	return storage
}

// wantedSize returns the parameters of a resize, or nil if none is needed. The size is absolute, so
// that asking twice grows nothing.
func wantedSize(s Settings, c config) url.Values {
	boot := s.Disks.BootVolume
	if boot == nil || c.drive(boot.Disk).bytes >= int64(boot.SizeGB)*gibibyte {
		return nil
	}
	return url.Values{"disk": {boot.Disk}, "size": {fmt.Sprintf("%dG", boot.SizeGB)}}
}

// nextTask returns the call that makes a missing disk or grows the boot disk, or nil. Each disk
// gets a call of its own: after one that failed half-way, Proxmox would allocate the others twice.
func (d *Driver) nextTask(m machine, r reading) *driver.Call {
	start := func(name, method, path string, params url.Values) *driver.Call {
		params.Set("digest", r.config.text("digest"))
		return d.startTask(m, name, request{method: method, path: vmPath(r.host, r.id) + path, params: params}, d.towardRunning)
	}
	for _, disk := range m.Settings.Disks.AdditionalVolumes {
		if r.config[disk.Disk] != "" {
			continue
		}
		value := tuned(properties{"": fmt.Sprintf("%s:%d", dataStorage(m.Settings, disk, r.config), disk.SizeGB)}, disk.ProxmoxDisk)
		if disk.Format != "" {
			value["format"] = string(disk.Format)
		}
		return start(callAddDisk+disk.Disk, http.MethodPost, "/config", url.Values{disk.Disk: {value.String()}})
	}
	if slot, value := m.Settings.missingStateDisk(r.config); slot != "" {
		return start(callAddDisk+slot, http.MethodPost, "/config", url.Values{slot: {value.String()}})
	}
	if grow := wantedSize(m.Settings, r.config); grow != nil {
		return start(callResize, http.MethodPut, "/resize", grow)
	}
	return nil
}

// update changes a configuration at once. With the digest it can only ever hit the very
// configuration that was read, which makes it harmless whenever it lands.
func (d *Driver) update(m machine, r reading, name string, change url.Values, next goal) *driver.Call {
	change.Set("digest", r.config.text("digest"))
	return &driver.Call{Name: name, Repeatable: true, Do: func(ctx context.Context) (driver.Step, error) {
		if _, err := send[scalar](ctx, d.client, request{method: http.MethodPut, path: vmPath(r.host, r.id) + "/config", params: change}); err != nil {
			return driver.Step{}, err
		}
		return next(ctx, m, task{InFlight: m.Claim.InFlight})
	}}
}
