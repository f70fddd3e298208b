package proxmox

import (
	"cmp"
	"context"
	"fmt"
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
	if r.notes.disks != nil {
		return nil
	}
	change := url.Values{}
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
	return change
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
	if s.MemoryMiB > 0 && c["balloon"].int() > int64(s.MemoryMiB) {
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
	// The guest could read a template's own cloud-init drive in place of our ISO.
	if unwanted := slotsOf(c.drives(drive.isCloudInit)); len(unwanted) > 0 {
		change.Set("delete", strings.Join(unwanted, ","))
		// Without force Proxmox drops the drive even if it cannot free the volume.
		change.Set("force", "1")
	}
	disks := slices.Clone(r.notes.disks)
	if disks == nil {
		disks = slotsOf(c.drives(drive.isDisk))
	}
	for _, disk := range s.Disks.AdditionalVolumes {
		if c[disk.Disk] == "" && !slices.Contains(disks, disk.Disk) {
			disks = append(disks, disk.Disk)
		}
	}
	if r.notes.disks == nil || len(disks) != len(r.notes.disks) {
		change.Set("description", notes{mark: m.Claim.Mark, holder: m.Claim.Holder, disks: disks}.describe(s.Description, r.id))
	}
	return change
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

// nextTask returns the call that makes a missing data disk or grows the boot disk, or nil. Each disk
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
		value := properties{"": fmt.Sprintf("%s:%d", dataStorage(m.Settings, disk, r.config), disk.SizeGB)}
		if disk.Format != "" {
			value["format"] = string(disk.Format)
		}
		return start(callAddDisk+disk.Disk, http.MethodPost, "/config", url.Values{disk.Disk: {value.String()}})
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
