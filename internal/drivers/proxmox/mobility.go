package proxmox

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/nodeyard/nodeyard/internal/driver"
)

var _ driver.Migrator = &Driver{}

// Mobility implements driver.Migrator.
func (d *Driver) Mobility(ctx context.Context, request driver.Machine) (driver.Mobility, error) {
	m := typed(request)
	r, err := d.read(ctx, m.Claim)
	switch {
	case err != nil:
		return driver.Mobility{}, err
	case r.undecided(m.Claim):
		return driver.Mobility{}, d.undecidedError(r, m.Claim)
	case !r.bears(m.Claim):
		return driver.Mobility{Obstacle: fmt.Sprintf("VM %s no longer belongs to this machine", r.id)}, nil
	}
	if err := d.readPower(ctx, &r); err != nil {
		return driver.Mobility{}, err
	}
	return d.mobility(ctx, m, r, d.memory.site().hostNames())
}

// migrant is a VM that is to migrate.
type migrant struct {
	reading
	// volumes are its drives and detached disks, also those that are still pending.
	volumes []drive
	// known is zero for a VM that is locked.
	known preconditionReply
	// replicas are the hosts that Proxmox replicates its disks to. While it runs, it can migrate to no other.
	replicas []string
}

// isLocal takes Proxmox's word for a storage that the token cannot see, as that of a CSI driver may be.
func (v migrant) isLocal(site *site, d drive) bool {
	if _, listed := site.storages[v.host][d.storage()]; listed {
		return !site.shared(d.storage())
	}
	return slices.ContainsFunc(v.known.LocalDisks, func(local volumeReply) bool { return local.ID == d.volume })
}

func (v migrant) live() bool { return v.power == driver.PowerOn }

// mobility judges the hosts for a VM that is ours, and whose power has been read. It errs toward no: if QEMU
// fails to start on the target, Proxmox leaves the disks that it has made there.
func (d *Driver) mobility(ctx context.Context, m machine, r reading, hosts []string) (driver.Mobility, error) {
	site := d.memory.site()
	pending, err := readConfig(ctx, d.client, r.placedVM, pendingValues)
	if err != nil {
		return driver.Mobility{}, err
	}
	v := migrant{reading: r, volumes: volumesIn(r.config, pending)}
	found := driver.Mobility{
		Host: r.host, Live: v.live(), MemoryMiB: r.config.memoryMiB(), CPUs: Settings{}.cpus(r.config),
		Busy: v.busy(site, m.Claim.Mark), Refusals: map[string]string{},
	}
	if found.Obstacle = cmp.Or(deviceObstacle(r.config), deviceObstacle(pending)); found.Obstacle != "" {
		return found, nil
	}
	if v.known, err = d.readPreconditions(ctx, r); err != nil {
		return found, err
	}
	if found.DiskBytes, found.Obstacle = v.localBytes(site), v.volumeObstacle(site); found.Obstacle != "" {
		return found, nil
	}
	if err := d.requireUnhindered(ctx, v, m.Claim.Mark); err != nil {
		return found, err
	}
	if v.live() && len(found.DiskBytes) > 0 {
		if v.replicas, err = d.replicasOf(ctx, r.id); err != nil {
			return found, err
		}
	}
	for _, host := range slices.DeleteFunc(hosts, func(host string) bool { return host == r.host }) {
		refusal, err := d.refusal(ctx, m, v, host)
		switch {
		case err != nil:
			return found, err
		case refusal != "":
			found.Refusals[host] = refusal
		default:
			found.Targets = append(found.Targets, driver.Place{FailureDomain: m.Settings.failureDomainOf(host), Host: host})
		}
	}
	return found, nil
}

func volumesIn(configs ...config) (volumes []drive) {
	for _, c := range configs {
		for _, slot := range slices.Concat(c.slots(driveSlot), c.slots(unusedSlot)) {
			if d := c.drive(slot); d.volume != "none" && !slices.ContainsFunc(volumes, func(known drive) bool { return known.volume == d.volume }) {
				volumes = append(volumes, d)
			}
		}
	}
	return volumes
}

func (v migrant) localBytes(site *site) map[string]int64 {
	bytes := map[string]int64{}
	for _, disk := range v.volumes {
		if disk.isDisk() && v.isLocal(site, disk) {
			bytes[disk.storage()] += disk.bytes
		}
	}
	return bytes
}

func (v migrant) busy(site *site, mark driver.Mark) string {
	switch lock, image := v.config.text("lock"), attachedISO(v.config, mark); {
	case lock != "":
		return fmt.Sprintf("VM %s is locked (%s)", v.id, lock)
	case image.slot != "" && !site.shared(image.storage()):
		return fmt.Sprintf("VM %s needs its bootstrap data on the local storage %s until its Node has joined", v.id, image.storage())
	default:
		return ""
	}
}

var hostDeviceSlot = regexp.MustCompile(`^(hostpci|usb|serial|parallel|virtiofs)\d+$|^ivshmem$`)

// deviceObstacle holds for a stopped VM too, since its claim has the devices of the host that it was picked for.
func deviceObstacle(c config) string {
	for _, slot := range c.slots(hostDeviceSlot) {
		switch {
		case pciSlot.MatchString(slot):
			return "it has a PCI device of its host, in " + slot
		case c.text(slot) != "socket" && !strings.EqualFold(c.properties(slot).main("host"), "spice"):
			return "it has a device of its host, in " + slot
		}
	}
	return ""
}

// linkedVolume matches one that rests on a template's disk. LVM-thin's name no base, and are copied whole.
var linkedVolume = regexp.MustCompile(`[:/]base-\d+-[^/]+/`)

func (v migrant) volumeObstacle(site *site) string {
	for _, d := range v.volumes {
		switch storage := d.storage(); {
		case !d.isDisk(), !v.isLocal(site, d):
		// Proxmox would move and rename one that is filed under the VM's own VMID, and its PersistentVolume would lose it.
		case d.isCSIVolume():
			return fmt.Sprintf("%s is a CSI volume on the local storage %s (%s), whose PersistentVolume is tied to %s", d.slot, storage, d.volume, v.host)
		case linkedVolume.MatchString(d.volume):
			return fmt.Sprintf("it is a linked clone on the local storage %s", storage)
		}
	}
	return ""
}

// requireUnhindered fails for what a person has added to a VM, and can take away again. As an obstacle, that would get a
// healthy machine replaced.
func (d *Driver) requireUnhindered(ctx context.Context, v migrant, mark driver.Mark) error {
	site := d.memory.site()
	hindrance := cmp.Or(v.driveHindrance(site, mark), v.known.hindrance())
	// That holds for a stopped VM too, although some storages could send its snapshots.
	if local := slices.Sorted(maps.Keys(v.localBytes(site))); hindrance == "" && len(local) > 0 {
		snapshots, err := listSnapshots(ctx, d.client, v.placedVM)
		if len(snapshots) == 0 {
			return err
		}
		hindrance = fmt.Sprintf("it has snapshots on the local storage %s (%s): delete them", local[0], driver.Enumerate(snapshots))
	}
	if hindrance == "" {
		return nil
	}
	return driver.Errorf(driver.Misconfigured, "VM %s cannot migrate, because %s, or have the machine replaced", v.id, hindrance)
}

func (v migrant) driveHindrance(site *site, mark driver.Mark) string {
	for _, d := range v.volumes {
		switch storage := d.storage(); {
		case storage == "" && !isOn(v.config.properties(d.slot)["shared"]):
			return fmt.Sprintf("%s is a drive or a file of its host (%s): detach it", d.slot, d.volume)
		case storage == "", !v.isLocal(site, d), d.isCloudInit(), d.slot == attachedISO(v.config, mark).slot:
		case d.cdrom:
			return fmt.Sprintf("%s holds an ISO on the local storage %s (%s): eject it", d.slot, storage, d.volume)
		case !d.ownedBy(v.id):
			return fmt.Sprintf("%s is another VM's disk on the local storage %s (%s): detach it", d.slot, storage, d.volume)
		}
	}
	return ""
}

// replicationReply is a job that copies a guest's disks to another host.
type replicationReply struct {
	Guest  scalar `json:"guest"`
	Target string `json:"target"`
}

func (d *Driver) replicasOf(ctx context.Context, id string) (hosts []string, err error) {
	jobs, err := get[[]replicationReply](ctx, d.client, "/cluster/replication", nil)
	for _, job := range jobs {
		if string(job.Guest) == id {
			hosts = append(hosts, job.Target)
		}
	}
	return hosts, err
}

// preconditionReply is what Proxmox knows against a VM's migration. Version 8 says nothing of HA.
type preconditionReply struct {
	LocalDisks     []volumeReply `json:"local_disks"`
	LocalResources []string      `json:"local_resources"`
	DependentHA    []string      `json:"dependent-ha-resources"`
	NotAllowed     map[string]struct {
		Storages   []string   `json:"unavailable_storages"`
		BlockingHA []struct{} `json:"blocking-ha-resources"`
	} `json:"not_allowed_nodes"`
}

func (d *Driver) readPreconditions(ctx context.Context, r reading) (preconditionReply, error) {
	granted, err := d.catalog.permissions.Get(ctx)
	if err == nil {
		err = d.requireMigration(granted, r.id)
	}
	// Proxmox does not answer for a VM that is locked.
	if err != nil || r.config.text("lock") != "" {
		return preconditionReply{}, err
	}
	return get[preconditionReply](ctx, d.client, vmPath(r.host, r.id)+"/migrate", nil)
}

func (p preconditionReply) hindrance() string {
	switch {
	case len(p.LocalResources) > 0:
		return "it has " + driver.Enumerate(p.LocalResources) + ": remove that"
	case len(p.DependentHA) > 0:
		return "a rule of HA would take " + driver.Enumerate(p.DependentHA) + " along: change the rule, or migrate them yourself"
	default:
		return ""
	}
}

func (p preconditionReply) refusal(host string) string {
	switch lacks := p.NotAllowed[host]; {
	case len(lacks.Storages) > 0:
		return host + " lacks the storage " + driver.Enumerate(lacks.Storages)
	case len(lacks.BlockingHA) > 0:
		return "a rule of HA keeps it away from " + host
	default:
		return ""
	}
}

func (d *Driver) requireMigration(granted permissions, id string) error {
	a := audit{permissions: granted}
	pool := d.memory.site().guests[id].Pool
	// Without Pool.Audit the list names no pool, and Proxmox has the last word.
	if pool == "" && slices.ContainsFunc(slices.Collect(maps.Keys(granted)), func(path string) bool { return granted.allow(path, "VM.Migrate") }) {
		return nil
	}
	a.requireOnVM(id, pool, "VM.Migrate")
	return a.err(d.client.tokenID)
}

// migrationProblem is for `nodeyard doctor`. A pick asks for the privilege only if the clone itself must migrate.
func (d *Driver) migrationProblem(granted permissions, machines []driver.Machine) []error {
	a := audit{permissions: granted}
	for _, m := range machines {
		a.requireOnVM(m.Claim.ID, cmp.Or(d.memory.site().guests[m.Claim.ID].Pool, typed(m).Settings.Pool), "VM.Migrate")
	}
	if err := a.err(d.client.tokenID); err != nil && len(d.memory.site().hosts) > 1 {
		return []error{driver.Errorf(driver.Transient, "no host can be evacuated, because %s", err.Error())}
	}
	return nil
}

// strayCopies is for `nodeyard doctor`, since the event that names what a migration has left soon expires.
func (d *Driver) strayCopies(ctx context.Context, running []driver.Machine) (concerns []error) {
	site, ours := d.memory.site(), map[string]bool{}
	for _, m := range running {
		ours[m.Claim.ID] = true
	}
	for _, place := range site.places("images") {
		if len(running) == 0 || site.shared(place.name) {
			continue
		}
		volumes, _ := d.catalog.disks.Get(ctx, place)
		for _, volume := range volumes {
			id := string(volume.Owner)
			if on := site.guests[id].Node; !ours[id] || on == "" || on == place.host || (drive{volume: volume.ID}).isCSIVolume() {
				continue
			}
			if replicas, err := d.replicasOf(ctx, id); err == nil && !slices.Contains(replicas, place.host) {
				concerns = append(concerns, driver.Errorf(driver.Transient,
					"VM %s is on %s, and %s has its disk %s, as a failed migration can leave it: unless the VM is migrating right now, remove the disk there with `pvesm free`",
					id, site.guests[id].Node, place.host, driver.OneLine(volume.ID)))
			}
		}
	}
	return concerns
}
