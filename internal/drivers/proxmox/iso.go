package proxmox

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"k8s.io/utils/ptr"

	"github.com/nodeyard/nodeyard/internal/bootstrap"
	"github.com/nodeyard/nodeyard/internal/driver"
)

// iso is where a VM's bootstrap data is stored. It stays on that host wherever the VM goes.
type iso struct{ host, storage, file string }

func newISO(host, storage string, mark driver.Mark) iso {
	return iso{host, storage, string(mark) + ".iso"}
}

// String is the form in claims: pve1/local:iso/nodeyard-….iso.
func (i iso) String() string { return i.host + "/" + i.volume() }

func (i iso) volume() string { return i.storage + ":iso/" + i.file }

func (i iso) storagePath() string { return placedStorage{i.host, i.storage}.path() }

// parseISO takes only a file that is named for the claim's mark.
func parseISO(claim driver.Claim) (iso, error) {
	host, volume, _ := strings.Cut(claim.BootstrapMedium, "/")
	storage, _, _ := strings.Cut(volume, ":")
	if i := newISO(host, storage, claim.Mark); i.String() == claim.BootstrapMedium {
		return i, nil
	}
	return iso{}, driver.Errorf(driver.Misconfigured, "spec.claim.bootstrapMedium names no ISO of this machine: restore the claim from a backup")
}

// attachedISO returns the drive that holds a mark's ISO, or the zero one.
func attachedISO(c config, mark driver.Mark) drive {
	for _, d := range c.drives(func(d drive) bool { return d.volume == newISO("", d.storage(), mark).volume() }) {
		return d
	}
	return drive{}
}

// isoFor returns where a VM's ISO is or, if there is none yet, where it is to go.
func (d *Driver) isoFor(ctx context.Context, m machine, r reading) (iso, error) {
	if m.Claim.BootstrapMedium != "" {
		return parseISO(m.Claim)
	}
	granted, err := d.catalog.permissions.Get(ctx)
	if err != nil {
		return iso{}, err
	}
	storage, err := d.chooseISOStorage(ctx, planner{settings: m.Settings, site: d.memory.site(), catalog: d.catalog, granted: granted}, r.host)
	return newISO(r.host, storage, m.Claim.Mark), err
}

func (d *Driver) makeImage(ctx context.Context, m machine, c config) ([]byte, error) {
	data, guest, err := d.guestOf(ctx, m, c)
	if err != nil {
		return nil, err
	}
	image, err := bootstrap.NoCloudImage(data, guest)
	if err != nil {
		return nil, &driver.Error{Class: driver.Misconfigured, Err: err}
	}
	return image, nil
}

// guestOf returns the bootstrap data, and what else the guest is told.
func (d *Driver) guestOf(ctx context.Context, m machine, c config) (data []byte, guest bootstrap.Guest, err error) {
	if data, err = m.BootstrapData(ctx); err != nil {
		return nil, guest, err
	}
	guest = bootstrap.Guest{
		InstanceID: c.uuid(), Hostname: m.Hostname, ControlPlaneHost: m.ControlPlaneHost, KubernetesVersion: m.KubernetesVersion,
		Zone: m.Settings.failureDomainOf(m.Claim.Host), Host: m.Claim.Host,
		// Proxmox's cloud controller names a size in this way.
		InstanceType: fmt.Sprintf("%dVCPU-%dGB", m.Settings.cpus(c), m.Settings.memoryMiB(c)>>10),
	}
	if ptr.Deref(m.Settings.MetadataSettings.ProviderIDInjection, true) {
		guest.ProviderID = providerIDPrefix + c.uuid()
	}
	if guest.Region, err = d.region(ctx, m.Settings); err != nil {
		return nil, guest, err
	}
	if guest.Interfaces, err = guestInterfaces(m, c); err != nil {
		return nil, guest, err
	}
	guest.VRFs, err = guestVRFs(m.Settings, guest.Interfaces)
	return data, guest, err
}

// checkGuest makes the image of a VM that does not exist yet, so that none is cloned in vain.
func (d *Driver) checkGuest(ctx context.Context, m machine, host string) error {
	m.Claim.Host = host
	data, guest, err := d.guestOf(ctx, m, config{"smbios1": "uuid=00000000-0000-0000-0000-000000000000"})
	if err != nil {
		return err
	}
	if err := bootstrap.CheckNoCloud(data, guest); err != nil {
		return &driver.Error{Class: driver.Misconfigured, Err: err}
	}
	return nil
}

// nextBootstrapRemoved serves driver.GoalBootstrapRemoved. The ISO is ejected first, because a VM
// whose ISO is missing cannot start.
func (d *Driver) nextBootstrapRemoved(ctx context.Context, m machine) (driver.Step, error) {
	if m.Claim.BootstrapMedium != "" {
		return d.toward(ctx, m, false, d.towardEjected)
	}
	found, err := d.findISO(ctx, m)
	if err != nil {
		return driver.Step{}, err
	}
	if found == "" {
		return driver.Observe(ctx, d, m.Machine)
	}
	m.Claim.BootstrapMedium = found
	step, err := d.toward(ctx, m, false, d.towardEjected)
	step.BootstrapMedium = found
	return step, err
}

func (d *Driver) towardEjected(ctx context.Context, m machine, t task) (driver.Step, error) {
	image, err := parseISO(m.Claim)
	if err != nil {
		return driver.Step{}, err
	}
	step := driver.Step{Landed: t.over()}
	if seen, known := d.memory.recall(m.Claim.ID); known && seen.instance.Mark == m.Claim.Mark && seen.instance.Phase == driver.Running {
		step.Instance = seen.instance
	} else if step.Instance, err = d.Read(ctx, m.Machine); err != nil {
		return driver.Step{}, err
	}
	switch {
	case t.state == taskRunning && t.overdue():
		return step, driver.Errorf(driver.Misconfigured, "%s", t.overdueText(m.Claim.ID))
	case t.state == taskRunning:
		step.Result = driver.Wait(d.waitFor(t))
		return step, nil
	case t.Name == callDeleteISO && t.state != noTask:
		return d.towardNoISO(ctx, m, t, step, d.towardEjected)
	}

	r, err := d.read(ctx, m.Claim)
	switch slot := attachedISO(r.config, m.Claim.Mark).slot; {
	case err != nil:
	case !r.bears(m.Claim):
		err = driver.Errorf(driver.Transient, "VM %s no longer has this machine's mark", r.id)
	case slot == "":
		return d.towardNoISO(ctx, m, t, step, d.towardEjected)
	default:
		ejected := step
		step.Result = driver.Propose(d.update(m, r, "eject-iso", url.Values{slot: {emptyCDROM}}, func(context.Context, machine, task) (driver.Step, error) {
			ejected.Result = driver.Propose(d.deleteISO(m, d.reachable(image), d.towardEjected))
			return ejected, nil
		}))
	}
	return step, err
}

// reachable returns a shared ISO as a host that is up sees it.
func (d *Driver) reachable(image iso) iso {
	if site := d.memory.site(); site.shared(image.storage) {
		for _, host := range site.hostNames() {
			if !site.online(image.host) && site.online(host) && site.offers(host, image.storage, "iso") {
				image.host = host
			}
		}
	}
	return image
}

// towardNoISO completes a step with the deletion of an ISO that no VM needs, unless it is gone.
func (d *Driver) towardNoISO(ctx context.Context, m machine, t task, step driver.Step, next goal) (driver.Step, error) {
	image, err := parseISO(m.Claim)
	image = d.reachable(image)
	switch site := d.memory.site(); {
	case err != nil:
		return step, err
	case t.succeeded(callDeleteISO):
		return step, nil
	case t.Name == callDeleteISO && t.state == taskFailed:
		return step, driver.Errorf(driver.Transient, "the ISO %s could not be deleted: %s", image, t.failure)
	case !site.shared(image.storage) && d.hasLeft(ctx, image.host):
		// The host has been removed from the cluster, and its disks with it.
		return step, nil
	case site.offline(image.host):
		return step, driver.Errorf(driver.Transient,
			"the ISO %s with the bootstrap data is on %s, which is offline: bring that host back, or remove it from the Proxmox cluster", image.volume(), image.host)
	}
	stored, err := d.isStored(ctx, image)
	switch {
	case err != nil:
	case stored:
		step.Result = driver.Propose(d.deleteISO(m, image, next))
	case t.Name == callDeleteISO:
		// Landing later, it would find nothing of anyone else's under that name.
		step.Landed = true
	}
	return step, err
}

func (d *Driver) deleteISO(m machine, image iso, next goal) *driver.Call {
	call := d.startTask(m, callDeleteISO, request{method: http.MethodDelete, path: image.storagePath() + "/content/" + url.PathEscape(image.volume())}, next)
	call.Auxiliary = true
	return call
}

// findISO returns that of the claim's mark, or "". The ISO may be uploaded and not attached,
// and on a host that the VM has left.
func (d *Driver) findISO(ctx context.Context, m machine) (string, error) {
	site := d.memory.site()
	granted, err := d.catalog.permissions.Get(ctx)
	if err != nil {
		return "", err
	}
	for _, storage := range slices.DeleteFunc(site.storageNames("iso"), func(storage string) bool { return !granted.allowISOs(storage) }) {
		for _, host := range site.hostNames() {
			if site.offline(host) || !d.catalog.offers(ctx, site, host, storage, "iso") {
				continue
			}
			image := newISO(host, storage, m.Claim.Mark)
			if stored, err := d.isStored(ctx, image); stored || err != nil {
				return image.String(), err
			}
			if site.shared(storage) {
				break
			}
		}
	}
	return "", nil
}

func (d *Driver) isStored(ctx context.Context, image iso) (bool, error) {
	volumes, err := listVolumes(ctx, d.client, placedStorage{image.host, image.storage}, url.Values{"content": {"iso"}})
	return slices.ContainsFunc(volumes, func(v volumeReply) bool { return v.ID == image.volume() }), err
}
