package proxmox

import (
	"cmp"
	"context"
	"slices"
)

// plan says how a VM gets onto one host.
type plan struct {
	host   string
	source source
	// migrate is true if the clone is made on the template's host, and then moved.
	migrate bool
	// storages will hold its disks.
	storages []string
	// isoStorage could hold the ISO. The upload chooses among all that could.
	isoStorage string
}

func (p plan) memoryMiB(s Settings) int64 { return s.memoryMiB(p.source.config) }

// planner finds ways onto hosts for one machine.
type planner struct {
	settings Settings
	site     *site
	catalog  *catalog
	granted  permissions
	sources  []source
}

// plan prefers the host's own copy of the template, then one that it can be cloned from directly.
func (pl planner) plan(ctx context.Context, host string) (plan, error) {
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
	sources, first := pl.sourcesFor(host)
	for _, from := range slices.SortedStableFunc(slices.Values(sources), func(a, b source) int { return rank(a) - rank(b) }) {
		p, err := pl.planFrom(ctx, from, host)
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

func (pl planner) planFrom(ctx context.Context, from source, host string) (plan, error) {
	s := pl.settings
	p := plan{host: host, source: from, migrate: from.host != host && !pl.isShared(from)}
	if err := cmp.Or(checkDisks(s, from), checkNICs(s, from), checkMemory(s, from), checkOptions(s, from), checkDevices(p), pl.checkCPUs(p)); err != nil {
		return p, err
	}
	for _, disk := range from.config.drives(drive.isDisk) {
		storage := cmp.Or(s.Storage, disk.storage())
		p.storages = append(p.storages, storage)
		if err := cmp.Or(pl.requireStorage(ctx, from.host, storage, "images"), pl.checkCloning(p, disk)); err != nil {
			return p, err
		}
	}
	// The clone gets a cloud-init volume of its own, which it still has when it goes to its host.
	for _, cloudInit := range from.config.drives(drive.isCloudInit) {
		storage := cmp.Or(s.Storage, cloudInit.storage())
		if err := cmp.Or(pl.requireStorage(ctx, from.host, storage, "images"), pl.requireStorage(ctx, host, storage, "images")); err != nil {
			return p, err
		}
	}
	for _, disk := range s.Disks.AdditionalVolumes {
		storage := dataStorage(s, disk, from.config)
		p.storages = append(p.storages, storage)
		if err := pl.checkFormat(host, storage, disk); err != nil {
			return p, err
		}
	}
	for _, storage := range p.storages {
		if err := pl.requireStorage(ctx, host, storage, "images"); err != nil {
			return p, err
		}
	}
	isoStorages, err := pl.isoStorages(ctx, host)
	if err == nil {
		p.isoStorage = isoStorages[0]
	}
	return p, err
}
