package proxmox

import (
	"cmp"
	"slices"

	"github.com/nodeyard/nodeyard/internal/backend"
)

// plan says how a VM gets onto one host.
type plan struct {
	host   string
	source source
	// migrate is true if the clone is made on the template's host, and then moved.
	migrate bool
	// storages will hold its disks.
	storages   []string
	isoStorage string
}

func (p plan) memoryMiB(s Settings) int64 {
	return cmp.Or(int64(s.MemoryMiB), p.source.config.memoryMiB())
}

// planner finds ways onto hosts for one machine.
type planner struct {
	settings Settings
	site     *site
	granted  permissions
	sources  []source
}

// plan prefers the host's own copy of the template, then one that it can be cloned from directly.
func (pl planner) plan(host string) (plan, error) {
	rank := func(from source) int {
		switch {
		case from.host == host:
			return 0
		case pl.isShared(from):
			return 1
		default:
			return 2
		}
	}
	var first error
	for _, from := range slices.SortedStableFunc(slices.Values(pl.sources), func(a, b source) int { return rank(a) - rank(b) }) {
		p, err := pl.planFrom(from, host)
		if err == nil {
			return p, nil
		}
		first = cmp.Or(first, err)
	}
	return plan{}, first
}

// isShared reports whether Proxmox would clone a source onto another host.
func (pl planner) isShared(from source) bool {
	local := from.config.drives(func(d drive) bool { return d.storage() != "" && !pl.site.shared(d.storage()) })
	return len(local) == 0 && (pl.settings.Storage == "" || pl.site.shared(pl.settings.Storage))
}

func (pl planner) planFrom(from source, host string) (plan, error) {
	s := pl.settings
	p := plan{host: host, source: from, migrate: from.host != host && !pl.isShared(from)}
	if err := checkDisks(s, from); err != nil {
		return p, err
	}
	for _, disk := range from.config.drives(drive.isDisk) {
		storage := cmp.Or(s.Storage, disk.storage())
		p.storages = append(p.storages, storage)
		if err := pl.requireStorage(from.host, storage, "images"); err != nil {
			return p, err
		}
		// Migration copies an LVM-thin snapshot whole, and refuses any other local linked clone.
		if p.migrate && !s.full() && !pl.site.shared(storage) && pl.site.storages[from.host][storage].PluginType != "lvmthin" {
			return p, backend.Errorf(backend.Misconfigured,
				"a linked clone of template %s cannot leave the local storage %s on %s: put a copy of the template on each host, or set spec.full", from.id, storage, from.host)
		}
	}
	for _, disk := range s.Disks.AdditionalVolumes {
		p.storages = append(p.storages, dataStorage(s, disk, from.config))
	}
	for _, storage := range p.storages {
		if err := pl.requireStorage(host, storage, "images"); err != nil {
			return p, err
		}
	}
	var err error
	p.isoStorage, err = pl.chooseISOStorage(host)
	return p, err
}

// checkDisks refuses what Proxmox would only refuse once the VM exists.
func checkDisks(s Settings, from source) error {
	if boot := s.Disks.BootVolume; boot != nil {
		disk := from.config.drive(boot.Disk)
		if !disk.isDisk() {
			return backend.Errorf(backend.Misconfigured, "template %s has no disk %s: set spec.disks.bootVolume.disk to one of %s",
				from.id, boot.Disk, backend.Enumerate(slotsOf(from.config.drives(drive.isDisk))))
		}
		if disk.bytes > int64(boot.SizeGB)*gibibyte {
			return backend.Errorf(backend.Misconfigured, "spec.disks.bootVolume.sizeGb is %d, smaller than %s of template %s, and a disk cannot shrink: ask for at least %d",
				boot.SizeGB, boot.Disk, from.id, (disk.bytes+gibibyte-1)/gibibyte)
		}
	}
	for _, disk := range s.Disks.AdditionalVolumes {
		if from.config[disk.Disk] != "" {
			return backend.Errorf(backend.Misconfigured, "template %s already has a drive in %s: choose another slot in spec.disks.additionalVolumes", from.id, disk.Disk)
		}
	}
	if isoSlot(s, from.config) == "" {
		return backend.Errorf(backend.Misconfigured, "template %s leaves no IDE or SATA slot for the ISO with the bootstrap data: free one", from.id)
	}
	for _, device := range s.devices() {
		if device.Bridge == "" && from.config.nic(device.Name).options["bridge"] == "" {
			return backend.Errorf(backend.Misconfigured, "template %s has no NIC %s on a bridge: name a bridge in spec.network.networkDevices", from.id, device.Name)
		}
	}
	return nil
}

func (pl planner) requireStorage(host, storage, content string) error {
	if pl.site.offers(host, storage, content) {
		return nil
	}
	return backend.Errorf(backend.Misconfigured,
		"%s shows no active storage %q for the content %q: create or enable it, correct the spec, or give the token Datastore.Audit on it; Proxmox shows %s",
		host, storage, content, backend.Enumerate(pl.site.storageNames(content)))
}

// chooseISOStorage prefers a shared one, where the ISO neither blocks a migration nor dies with its host.
func (pl planner) chooseISOStorage(host string) (string, error) {
	if storage := pl.settings.ISOStorage; storage != "" {
		return storage, pl.requireStorage(host, storage, "iso")
	}
	offered := slices.DeleteFunc(pl.site.storageNames("iso"), func(storage string) bool { return !pl.site.offers(host, storage, "iso") })
	if len(offered) == 0 {
		return "", backend.Errorf(backend.Misconfigured, "%s shows no active storage for ISO images: add one, and give the token Datastore.Audit on it", host)
	}
	// One that the token may not use comes last, and is then named as such.
	rank := func(storage string) int {
		switch {
		case !pl.granted.allowISOs(storage):
			return 2
		case !pl.site.shared(storage):
			return 1
		default:
			return 0
		}
	}
	return slices.MinFunc(offered, func(a, b string) int { return rank(a) - rank(b) }), nil
}
