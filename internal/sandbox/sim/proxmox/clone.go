package proxmox

import (
	"cmp"
	"strings"
)

func (s *Simulator) clone(c call) (reply, error) {
	if c.params["target"] == localhost {
		delete(c.params, "target")
	}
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
		s.writeVM(func(t *Task, vm *VM) {
			vm.Config, t.Config = t.Config, nil
			vm.Config["lock"] = "clone"
			s.judgeTwins(t, vm)
		}),
		s.pause(delays.CloneStep),
		s.writeVM(func(_ *Task, vm *VM) { delete(vm.Config, "lock") }),
		s.pause(delays.CloneStep),
		s.writeVM(func(t *Task, vm *VM) { vm.Host = cmp.Or(t.Params["target"], vm.Host) }),
		s.pause(delays.CloneStep),
		s.writeVM(func(t *Task, vm *VM) { vm.Pool = t.Params["pool"] }),
	}
}

// writeStub takes the VMID. Only now does a clone learn that another host has it.
func (s *Simulator) writeStub(t *Task) error {
	if err := s.awaitSource(t); err != nil {
		return err
	}
	source, err := s.site.checkClone(s.site.rights(t.User), t.Params)
	if err != nil {
		return err
	}
	if s.site.VMs[t.VMID] != nil {
		return failure("close (rename) atomic file '/etc/pve/nodes/%s/qemu-server/%d.conf' failed: File exists", t.Host, t.VMID)
	}
	stub := s.site.addVM(t.VMID, t.Host, Config{"lock": "clone", "description": " qmclone temporary file"})
	t.VMSerial, stub.Guest.Real = stub.Serial, source.Guest.Real
	if source.isTemplate() {
		stub.Guest.NoAgent, stub.Guest.Dead = source.Guest.NoAgent, source.Guest.Dead
	} else if t.Judged && source.ForImage {
		s.violate("cloned VM %d before it was a template", source.ID)
	}
	t.Config, _ = s.site.cloneConfig(source, t.Params) // It was checked above.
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
		case key == "template", key == "lock", key == "parent", key == "snaptime", key == "vmstate", isUnused(key):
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

// undoClone frees the VMID and the new volumes, and returns the exit status. Without quorum it can
// free only local volumes.
func (s *Simulator) undoClone(t *Task, vm *VM, cause string) string {
	quorate := s.site.quorate(t.Host)
	for _, id := range t.Made {
		if quorate || !s.site.isShared(storageOf(id)) {
			delete(s.site.Volumes, s.site.volumeKey(t.Host, id))
		}
	}
	if quorate {
		s.remove(vm)
	}
	if cause == t.Fault.Exit || strings.HasPrefix(cause, "clone failed: ") {
		return cause
	}
	return "clone failed: " + cause
}
