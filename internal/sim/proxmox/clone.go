package proxmox

import (
	"cmp"
	"slices"
	"strings"
)

func (s *Simulator) clone(c call) (reply, error) {
	source, err := s.site.checkClone(c.rights, c.params)
	if err != nil {
		return reply{}, err
	}
	t := c.task(TaskClone)
	t.VMID = atoi(c.params["newid"])
	if !c.params.has("full") {
		t.Params["full"] = map[bool]string{true: "0", false: "1"}[source.isTemplate()]
	}
	answer, err := s.fork(t)
	if err == nil && t.Judged && parseClaim(c.params["description"], t.VMID).mark == "" {
		s.violate("cloned VM %d without a mark", t.VMID)
	}
	return answer, err
}

// checkClone runs within the request and again within the task. It returns the source.
func (s *Site) checkClone(r rights, p Params) (*VM, error) {
	host, target := p["node"], cmp.Or(p["target"], p["node"])
	if p.has("pool") && !slices.Contains(s.Pools, p["pool"]) {
		return nil, forbidden("pool '%s' does not exist", p["pool"])
	}
	if s.Host(target) == nil {
		return nil, failure("no such cluster node '%s'", target)
	}
	if err := cmp.Or(s.checkCloneStorage(host, target, p["storage"]), s.needQuorum()); err != nil {
		return nil, err
	}
	source, err := s.locate(host, atoi(p["vmid"]))
	if err != nil {
		return nil, err
	}
	if err := source.unlocked(); err != nil {
		return nil, err
	}
	if p.has("snapname") {
		return nil, failure("snapshot '%s' does not exist", p["snapname"])
	}
	full := p.number("full", bit(!source.isTemplate())) == 1
	for _, name := range []string{"storage", "format"} {
		if !full && p.has(name) {
			return nil, failure("parameter '%s' not allowed for linked clones", name)
		}
	}
	if err := s.checkCloneAccess(r, source, target, p["storage"]); err != nil {
		return nil, err
	}
	if _, absent := s.load(host, atoi(p["newid"])); absent == nil {
		return nil, failure("unable to create VM %s: config file already exists", p["newid"])
	}
	return source, s.checkCloneDisks(source, full)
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

func (s *Site) checkCloneAccess(r rights, source *VM, target, storage string) error {
	var denied, local error
	for _, key := range source.Config.keys(isDrive) {
		d := parseDrive(source.Config[key])
		if d.volumeID() == "" {
			continue
		}
		if !d.isCDROM() {
			denied = cmp.Or(denied, r.need("/storage/"+cmp.Or(storage, d.storage()), "Datastore.AllocateSpace"))
		}
		if target != source.Host && !s.isShared(d.storage()) {
			local = failure("can't clone VM to node '%s' (VM uses local storage)", target)
		}
	}
	for _, key := range source.Config.keys(isNIC) {
		denied = cmp.Or(denied, r.needBridge(parseNIC(source.Config[key])))
	}
	return cmp.Or(denied, local)
}

func (s *Site) checkCloneDisks(source *VM, full bool) error {
	for _, key := range source.Config.keys(isDrive) {
		d := parseDrive(source.Config[key])
		if d.isCDROM() || d.volumeID() == "" {
			continue
		}
		if _, err := s.existingVolume(source.Host, d.volumeID()); err != nil {
			return err
		}
		if !full && (!source.isTemplate() || s.Storage(d.storage()).Type == "lvm") {
			return failure("Linked clone feature is not supported for '%s' (%s)", d.volumeID(), key)
		}
	}
	return nil
}

func (s *Simulator) cloneSteps() []step {
	delays := s.site.Delays
	return []step{
		s.pause(delays.Fork),
		func(t *Task) error { return s.acquire(t, vmLock(t.Host, t.VMID, cloneLockWait)) },
		s.writeStub, s.fault, s.useStorages(delays.Allocate),
		s.withVM(func(t *Task, vm *VM) error {
			t.Config, t.Made = s.site.copyConfig(t.Config, vm, t.Params)
			if t.Params.flag("full") {
				t.Due = s.after(delays.Copy)
			}
			return nil
		}),
		s.withVM(func(t *Task, vm *VM) error {
			if err := s.site.writable(vm); err != nil {
				return err
			}
			vm.Config, t.Config = t.Config, nil
			vm.Config["lock"] = "clone"
			s.judgeTwins(t, vm)
			return nil
		}),
		s.pause(delays.CloneStep),
		s.withVM(func(_ *Task, vm *VM) error {
			delete(vm.Config, "lock")
			return nil
		}),
		s.pause(delays.CloneStep),
		s.withVM(func(t *Task, vm *VM) error {
			vm.Host = cmp.Or(t.Params["target"], vm.Host)
			return nil
		}),
		s.pause(delays.CloneStep),
		s.withVM(func(t *Task, vm *VM) error {
			vm.Pool = t.Params["pool"]
			return nil
		}),
	}
}

// writeStub takes the VMID. Only now does a clone learn that another host has it.
func (s *Simulator) writeStub(t *Task) error {
	source, err := s.site.checkClone(s.site.rights(t.User), t.Params)
	if err != nil {
		return err
	}
	if s.site.VMs[t.VMID] != nil {
		return failure("close (rename) atomic file '/etc/pve/nodes/%s/qemu-server/%d.conf' failed: File exists", t.Host, t.VMID)
	}
	stub := s.site.addVM(t.VMID, t.Host, Config{"lock": "clone", "description": " qmclone temporary file"})
	t.VMSerial, stub.Guest.Real = stub.Serial, source.Guest.Real
	t.Config = source.intended()
	kind := map[bool]string{true: "full", false: "linked"}[t.Params.flag("full")]
	for _, key := range t.Config.keys(isDrive) {
		if d := parseDrive(t.Config[key]); d.isCloudInit() || (!d.isCDROM() && d.volumeID() != "") {
			t.willUse(cmp.Or(t.Params["storage"], d.storage()))
			t.logf("create %s clone of drive %s (%s)", kind, key, d.volumeID())
		}
	}
	return nil
}

// copyConfig makes a clone's volumes, and returns its configuration and their IDs.
func (s *Site) copyConfig(source Config, vm *VM, p Params) (config Config, made []string) {
	config = Config{}
	for _, key := range source.keys(anyKey) {
		switch value := source[key]; {
		case key == "template", key == "lock", isUnused(key):
		case key == "vmgenid":
			config[key] = newUUID()
		case isNIC(key):
			config[key] = printNIC(parseNIC(value), s.newMAC())
		case isDrive(key):
			config[key] = value
			if volume := s.copyVolume(parseDrive(value), vm, p); volume != nil {
				config[key], made = parseDrive(value).with(volume), append(made, volume.ID)
			}
		default:
			config[key] = value
		}
	}
	smbios := parseProperties(config["smbios1"], "")
	smbios.values["uuid"] = newUUID()
	config["smbios1"] = smbios.String()
	config["name"] = cmp.Or(p["name"], "Copy-of-VM-"+cmp.Or(source["name"], p["vmid"], "unnamed"))
	config.set("description", normalDescription(cmp.Or(p["description"], source["description"])))
	return config, made
}

// copyVolume returns nil for a drive that the clone shares with its source.
func (s *Site) copyVolume(d drive, vm *VM, p Params) *Volume {
	storage, base := s.Storage(cmp.Or(p["storage"], d.storage())), s.Volume(vm.Host, d.volumeID())
	switch {
	case storage == nil:
		return nil
	case d.isCloudInit():
		return s.newCloudInitDrive(vm, storage)
	case d.isCDROM() || base == nil:
		return nil
	case p.flag("full"):
		return s.newDisk(vm, storage, base.Bytes, p["format"])
	}
	return s.newLinkedDisk(vm, storage, base)
}

// undoClone frees the VMID and the new volumes, and returns the exit status.
func (s *Simulator) undoClone(t *Task, vm *VM, cause string) string {
	for _, id := range t.Made {
		delete(s.site.Volumes, s.site.volumeKey(t.Host, id))
	}
	s.remove(vm)
	if cause == t.Fault.Exit || strings.HasPrefix(cause, "clone failed: ") {
		return cause
	}
	return "clone failed: " + cause
}
