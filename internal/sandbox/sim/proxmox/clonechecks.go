package proxmox

import (
	"cmp"
	"slices"
)

// checkClone runs within the request and again within the task. It returns the source.
func (s *Site) checkClone(r rights, p Params) (*VM, error) {
	host, target := p["node"], cmp.Or(p["target"], p["node"])
	if p.has("pool") && !slices.Contains(s.Pools, p["pool"]) {
		return nil, forbidden("pool '%s' does not exist", p["pool"])
	}
	if s.Host(target) == nil {
		return nil, failure("no such cluster node '%s'", target)
	}
	if err := cmp.Or(s.checkCloneStorage(host, target, p["storage"]), s.needQuorum(host)); err != nil {
		return nil, err
	}
	source, err := s.locate(host, atoi(p["vmid"]))
	if err != nil {
		return nil, err
	}
	if err := source.unlocked(); err != nil {
		return nil, err
	}
	config, err := s.cloneConfig(source, p)
	if err != nil {
		return nil, err
	}
	full := p.number("full", bit(!source.isTemplate())) == 1
	for _, name := range []string{"storage", "format"} {
		if !full && p.has(name) {
			return nil, failure("parameter '%s' not allowed for linked clones", name)
		}
	}
	if err := s.checkCloneAccess(r, config, p); err != nil {
		return nil, err
	}
	if _, absent := s.load(host, atoi(p["newid"])); absent == nil {
		return nil, failure("unable to create VM %s: config file already exists", p["newid"])
	}
	return source, s.checkCloneDisks(source, config, full, p.has("snapname"))
}

func (s *Site) checkCloneStorage(host, target, name string) error {
	if name == "" {
		return nil
	}
	storage, err := s.enabledStorage(host, name)
	if err != nil {
		return err
	}
	if !storage.takes(contentImages) {
		return invalid("storage", "storage '%s' does not support vm images", name)
	}
	if _, err := s.enabledStorage(target, name); err != nil {
		return err
	}
	if target != host && !storage.Shared {
		return failure("can't clone to non-shared storage '%s'", name)
	}
	return nil
}

// cloneConfig returns what a clone starts from: a snapshot, or the configuration without its pending changes.
func (s *Site) cloneConfig(source *VM, p Params) (Config, error) {
	if !p.has("snapname") {
		return s.parsed(source.Config), nil
	}
	config, err := source.snapshot(p["snapname"])
	return s.parsed(config), err
}

func (s *Site) checkCloneAccess(r rights, config Config, p Params) error {
	var denied, local error
	if config.hasPhysicalCDROM() {
		denied = r.need("/", "Sys.Console")
	}
	for _, key := range config.keys(isDrive) {
		d := parseDrive(config[key])
		if d.volumeID() == "" {
			continue
		}
		if !d.isCDROM() {
			denied = cmp.Or(denied, r.need("/storage/"+cmp.Or(p["storage"], d.storage()), "Datastore.AllocateSpace"))
		}
		if cmp.Or(p["target"], p["node"]) != p["node"] && !s.isShared(d.storage()) {
			local = failure("can't clone VM to node '%s' (VM uses local storage)", p["target"])
		}
	}
	for _, key := range config.keys(isDevice) {
		denied = cmp.Or(denied, r.needDevice(key, config[key]))
	}
	for _, key := range config.keys(isNIC) {
		denied = cmp.Or(denied, r.needBridge(parseNIC(config[key])))
	}
	if s.Version >= 9 {
		denied = cmp.Or(denied, r.needCPUModel(config["cpu"], ""))
	}
	return cmp.Or(denied, local)
}

func (s *Site) checkCloneDisks(source *VM, config Config, full, ofSnapshot bool) error {
	for _, key := range config.keys(isDrive) {
		d := parseDrive(config[key])
		if d.isCDROM() || d.volumeID() == "" {
			continue
		}
		volume, err := s.existingVolume(source.Host, d.volumeID())
		if err != nil {
			return err
		}
		storage, subject := s.Storage(d.storage()), ""
		canCopy, canLink := true, volume.isBase() && storage.Type != "lvm"
		if ofSnapshot {
			canLink = storage.Type == "lvmthin" || storage.Type == "rbd"
			canCopy, subject = canLink || volume.format() == "qcow2", " a snapshot of"
		}
		switch {
		case full && !canCopy:
			return failure("Full clone feature is not supported for%s '%s' (%s)", subject, volume.ID, key)
		case !full && !canLink:
			return failure("Linked clone feature is not supported for%s '%s' (%s)", subject, volume.ID, key)
		}
	}
	return nil
}
