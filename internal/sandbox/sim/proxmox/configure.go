package proxmox

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"
)

// forwardingLimit is how long a host waits for the worker that serves a request.
const forwardingLimit = 30 * time.Second

// update is what a request asks to change in a VM's configuration.
type update struct {
	set            Config
	delete, revert []string
}

func parseUpdate(p Params) update {
	u := update{set: Config{}, delete: splitList(p["delete"]), revert: splitList(p["revert"])}
	for key, value := range p {
		if settingFor(key).rule != nil {
			u.set[key] = value
		}
	}
	return u
}

// putConfig is a task too, which the request waits for and nobody else sees.
func (s *Simulator) putConfig(c call) (reply, error) { return s.beginUpdate(c, c.task(TaskConfig)) }

func (s *Simulator) postConfig(c call) (reply, error) {
	c.params["announce"] = "1"
	return s.beginUpdate(c, c.task(TaskConfig))
}

func (s *Simulator) beginUpdate(c call, t *Task) (reply, error) {
	u := parseUpdate(c.params)
	if err := cmp.Or(s.site.checkCPUModel(u.set["cpu"]), u.check(), u.permit(c), s.site.checkNewDrives(c, u)); err != nil {
		return reply{}, err
	}
	t.Hidden = true
	upid, err := s.fork(t)
	if err != nil {
		return reply{}, err
	}
	if c.params.has("background_delay") {
		return s.await(t, time.Duration(atoi(c.params["background_delay"]))*time.Second, upid), nil
	}
	return s.await(t, forwardingLimit, s.errorReply(refusal(statusTimedOut, "Connection timed out"))), nil
}

func (u update) check() error {
	if len(u.set)+len(u.delete)+len(u.revert) == 0 {
		return failure("no options specified")
	}
	for parameter, keys := range map[string][]string{"delete": u.delete, "revert": u.revert} {
		for _, key := range keys {
			if _, also := u.set[key]; also {
				return invalid(parameter, "you can't use '-%s' and '-%s %[1]s' at the same time", key, parameter)
			}
			if settingFor(key).rule == nil {
				return invalid(parameter, "unknown option '%s'", key)
			}
		}
	}
	return nil
}

// permit checks what does not depend on the present configuration.
func (u update) permit(c call) error {
	var err error
	for _, key := range slices.Concat(u.delete, u.revert, u.set.keys(anyKey)) {
		switch privilege := settingFor(key).privilege; privilege {
		case "":
		case rootAlone:
			err = cmp.Or(err, failure("only root can set '%s' config", key))
		case configCloudinit:
			err = cmp.Or(err, c.need(vmPath(c.vmid), configCloudinit, configNetwork))
		default:
			err = cmp.Or(err, c.need(vmPath(c.vmid), privilege))
		}
	}
	for _, key := range u.set.keys(isNIC) {
		err = cmp.Or(err, c.needBridge(parseNIC(u.set[key])))
	}
	return err
}

func (s *Site) checkNewDrives(c call, u update) error {
	for _, key := range u.set.keys(holdsVolume) {
		d := parseDrive(u.set[key])
		if err := cmp.Or(s.checkNewDrive(c, key, d), s.checkImport(c, key, d)); err != nil {
			return err
		}
	}
	return nil
}

func (s *Site) checkNewDrive(c call, key string, d drive) error {
	switch file := d.get("file"); {
	case file == "cdrom":
		return c.need("/", "Sys.Console")
	case file == "none":
		return nil
	case d.volumeID() == "":
		return failure("Only root can pass arbitrary filesystem paths.")
	case strings.Contains(file, ":iso/") && !d.isCDROM():
		return invalid(key, "explicit 'media=cdrom' is required for iso images")
	case d.allocates():
		if err := c.need("/storage/"+d.storage(), "Datastore.AllocateSpace"); err != nil {
			return err
		}
		storage, err := s.enabledStorage(c.host, d.storage())
		if err == nil && !storage.takes(contentImages) {
			return invalid("storage", "storage '%s' does not support vm images", storage.Name)
		}
		return err
	}
	owner := 0
	if volume := s.Volume(c.host, d.volumeID()); volume != nil {
		owner = volume.Owner
	}
	if owner == c.vmid {
		return nil
	}
	return c.needVolume(d.storage(), owner)
}

func (s *Simulator) configSteps() []step {
	return slices.Concat(
		[]step{s.lockVM, s.findVM(s.admitUpdate), s.announce, s.fault, s.useStorages(s.site.Delays.Allocate)},
		s.importSteps(),
		[]step{s.withVM(planFreeing), s.tryStorages, s.withVM(s.update)},
	)
}

// planFreeing names the storages on which an update frees a volume.
func planFreeing(t *Task, vm *VM) error {
	u := parseUpdate(t.Params)
	for _, key := range vm.Config.keys(holdsVolume) {
		d := parseDrive(vm.Config[key])
		force, wasDeleted := vm.PendingDeletes[key]
		deleted := slices.Contains(u.delete, key)
		goes := deleted || wasDeleted || u.set[key] != ""
		if goes && (d.isCloudInit() || (!d.isCDROM() && (force || (deleted && (t.Params.flag("force") || isUnused(key)))))) {
			t.willUse(d.storage())
		}
	}
	return nil
}

// admitUpdate fails the request with either verb.
func (s *Simulator) admitUpdate(t *Task, vm *VM) error {
	if t.Params.has("digest") && t.Params["digest"] != vm.digest() {
		return failure("checksum mismatch (file change by other user?)")
	}
	set := parseUpdate(t.Params).set
	for _, key := range set.keys(isDrive) {
		if d := parseDrive(set[key]); d.allocates() {
			t.willUse(d.storage())
		}
	}
	return cmp.Or(s.site.rights(t.User).needCPUModel(set["cpu"], vm.Config["cpu"]), vm.unlocked(), checkBalloon(vm, set))
}

func checkBalloon(vm *VM, set Config) error {
	config := vm.intended()
	maps.Copy(config, set)
	if set["memory"]+set["balloon"] != "" && atoi(config["balloon"]) > config.memoryMiB() {
		return failure("balloon value too large (must be smaller than assigned memory)")
	}
	return nil
}

// announce answers a POST with its UPID. What fails from here on is the task's error.
func (s *Simulator) announce(t *Task) error {
	if t.Params.flag("announce") {
		t.Hidden, t.Due = false, s.after(s.site.Delays.Fork)
		if !t.Params.has("background_delay") {
			s.answer(t, ok(t.UPID))
		}
	}
	return nil
}

// update makes each change pending, and then applies them. Those before a failure stay pending.
func (s *Simulator) update(t *Task, vm *VM) error {
	if err := s.site.writable(t); err != nil {
		return err
	}
	u, before, digest := parseUpdate(t.Params), vm.standing(), vm.digest()
	t.logf("update VM %d: %s", vm.ID, strings.Join(append(u.set.keys(anyKey), u.delete...), " "))
	err := s.stage(t, vm, u)
	if err == nil {
		err = s.apply(t, vm, u)
	}
	if vm.digest() != digest {
		s.judgeUpdate(t, vm, before, u)
	}
	if len(u.set.keys(inFamily("hostpci"))) > 0 {
		s.judgeDevices(t, vm)
	}
	return err
}
