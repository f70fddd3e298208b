package proxmox

import (
	"cmp"
	"slices"
	"strings"
)

const importFrom = "import-from"

// checkImport is the request's part of the checks on a drive with import-from.
func (s *Site) checkImport(c call, key string, d drive) error {
	source := d.get(importFrom)
	if source == "" {
		return nil
	}
	if !strings.Contains(source, ":") || source[0] == '/' {
		line := map[bool]int{true: 581, false: 651}[s.Version < 9]
		return failure("Only root can pass arbitrary filesystem paths. at /usr/share/perl5/PVE/Storage.pm line %d.", line)
	}
	storage, name, _ := strings.Cut(source, ":")
	switch bytes, isNew := d.newBytes(); {
	case s.Storage(storage) == nil:
		return failure("storage '%s' does not exist", storage)
	case !volumeName.MatchString(name):
		return failure("unable to parse directory volume name '%s'", name)
	case strings.HasPrefix(name, "iso/"):
		return invalid(key, "%s has wrong type 'iso' - needs to be 'images' or 'import'", source)
	case !strings.HasPrefix(name, "import/"), strings.HasSuffix(name, ".ova"):
		return unsupported("the simulator imports only from disk images of the content 'import'")
	case !isNew || bytes != 0:
		return invalid(key, "'import-from' requires special syntax - use <storage ID>:0,import-from=<source>")
	}
	return c.needVolume(storage, 0)
}

// importSteps copy each disk that a task is to import, and leave it for the task to attach.
func (s *Simulator) importSteps() []step {
	return []step{s.withVM(s.beginImports), s.midwayFault, func(t *Task) error {
		if len(t.Made) > 0 {
			t.Due = s.after(s.site.Delays.Copy / 2)
		}
		return nil
	}, s.withVM(s.finishImports)}
}

func (s *Simulator) beginImports(t *Task, vm *VM) error {
	set := parseUpdate(t.Params).set
	for _, key := range set.keys(isDrive) {
		d := parseDrive(set[key])
		source := d.get(importFrom)
		if source == "" {
			continue
		}
		volume, err := s.importDisk(t, vm, d)
		if err != nil {
			return err
		}
		delete(d.values, importFrom)
		t.Params[key], t.Due = d.with(volume), s.after(s.site.Delays.Copy/2)
		t.logf("transferred 0.0 B of %.1f GiB (0.00%%)", float64(volume.Bytes)/float64(gib))
	}
	return nil
}

func (s *Simulator) importDisk(t *Task, vm *VM, d drive) (*Volume, error) {
	id := d.get(importFrom)
	from, err := s.site.activeStorage(vm.Host, storageOf(id))
	if err != nil {
		return nil, err
	}
	source := s.site.Volume(vm.Host, id)
	if source == nil {
		return nil, failure("failed to stat '%s/%s'", from.path(), strings.TrimPrefix(id, from.Name+":"))
	}
	storage, err := s.site.activeStorage(vm.Host, d.storage())
	if err != nil {
		return nil, err
	}
	if !storage.fits(source.Bytes) {
		t.logf("qemu-img: error while writing at byte 0: No space left on device")
		return nil, failure("cannot import from '%s' - copy failed: command '/usr/bin/qemu-img convert -p -n -f %s' failed: exit code 1", id, source.format())
	}
	// Even a template's imported disk is named as a VM's, so that no linked clone can rest on it.
	volume := s.site.newDisk(&VM{ID: vm.ID, Host: vm.Host}, storage, source.diskBytes(), cmp.Or(d.get("format"), source.format()))
	volume.Foreign, t.Made = !t.Judged, append(t.Made, volume.ID)
	image := source.Image
	vm.Guest.Real, vm.Guest.NoAgent, vm.Guest.Dead = image.Real, image.NoAgent, image.Format != source.format()
	return volume, nil
}

func (s *Simulator) finishImports(t *Task, vm *VM) error {
	for _, id := range t.Made {
		if volume := s.site.Volume(vm.Host, id); volume != nil {
			t.logf("transferred %.1f GiB of %.1[1]f GiB (100.00%%)", float64(volume.Bytes)/float64(gib))
		}
	}
	return nil
}

// undoImports frees the new disks of a failed task, but for those that the VM has by now.
func (s *Site) undoImports(t *Task, vm *VM) {
	for _, id := range t.Made {
		volume := s.Volume(t.Host, id)
		if volume != nil && !slices.Contains(s.volumesOf(vm), volume) && (s.quorate(t.Host) || !s.isShared(storageOf(id))) {
			s.free(volume)
		}
	}
}
