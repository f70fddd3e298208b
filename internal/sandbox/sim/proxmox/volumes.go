package proxmox

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"
)

// What a storage can hold.
const (
	contentImages = "images"
	contentISO    = "iso"
	contentImport = "import"
)

func storageOf(volumeID string) string {
	storage, _, _ := strings.Cut(volumeID, ":")
	return storage
}

func (s *Storage) isOn(host string) bool { return len(s.Hosts) == 0 || slices.Contains(s.Hosts, host) }

func (s *Storage) hasFiles() bool {
	return slices.Contains([]string{"dir", "nfs", "cifs", "cephfs", "btrfs"}, s.Type)
}

func (s *Storage) takes(content string) bool { return slices.Contains(s.Content, content) }

func (s *Site) isShared(name string) bool {
	storage := s.Storage(name)
	return storage != nil && storage.Shared
}

func (s *Site) enabledStorage(host, name string) (*Storage, error) {
	switch storage := s.Storage(name); {
	case storage == nil:
		return nil, failure("storage '%s' does not exist", name)
	case storage.Disabled:
		return nil, failure("storage '%s' is disabled", name)
	case !storage.isOn(host):
		return nil, failure("storage '%s' is not available on node '%s'", name, host)
	default:
		return storage, nil
	}
}

func (s *Site) activeStorage(host, name string) (*Storage, error) {
	storage, err := s.enabledStorage(host, name)
	if err == nil && slices.Contains(storage.Offline, host) {
		return nil, failure("storage '%s' is not online", name)
	}
	return storage, err
}

func (s *Site) volumeKey(host, volumeID string) string {
	if s.isShared(storageOf(volumeID)) {
		host = ""
	}
	return host + "/" + volumeID
}

// Volume returns the volume that a host sees under an ID, or nil.
func (s *Site) Volume(host, volumeID string) *Volume { return s.Volumes[s.volumeKey(host, volumeID)] }

func (s *Site) existingVolume(host, volumeID string) (*Volume, error) {
	if _, err := s.activeStorage(host, storageOf(volumeID)); err != nil {
		return nil, err
	}
	if volume := s.Volume(host, volumeID); volume != nil && volume.Bytes > 0 {
		return volume, nil
	}
	return nil, failure("volume '%s' does not exist", volumeID)
}

func (s *Site) store(volume *Volume) *Volume {
	volume.Created = time.Now()
	s.Volumes[s.volumeKey(volume.Host, volume.ID)] = volume
	return volume
}

func (s *Site) free(volume *Volume) { delete(s.Volumes, s.volumeKey(volume.Host, volume.ID)) }

func (s *Site) sees(host string, volume *Volume) bool {
	return volume.Host == host || s.isShared(storageOf(volume.ID))
}

func (v *Volume) isISO() bool { return strings.Contains(v.ID, ":iso/") }

func (v *Volume) content() string {
	switch {
	case v.isISO():
		return contentISO
	case v.Image != nil:
		return contentImport
	}
	return contentImages
}

func (v *Volume) drive() drive { return parseDrive(v.ID + ",size=" + printSize(v.Bytes)) }

func (v *Volume) format() string {
	if v.isISO() {
		return contentISO
	}
	return cmp.Or(strings.TrimPrefix(path.Ext(v.ID[strings.LastIndexAny(v.ID, ":/"):]), "."), "raw")
}

// volumeID gives a VM's image its full name on a storage.
func (s *Storage) volumeID(vmid int, name, format string) string {
	if s.hasFiles() {
		return fmt.Sprintf("%s:%d/%s.%s", s.Name, vmid, name, cmp.Or(format, "qcow2"))
	}
	return s.Name + ":" + name
}

// diskName returns the first name that none of a VM's disks on a storage has.
func (s *Site) diskName(vm *VM, storage *Storage) string {
	taken := map[int]bool{}
	for _, volume := range s.Volumes {
		if volume.Owner == vm.ID && storageOf(volume.ID) == storage.Name && s.sees(vm.Host, volume) {
			if i := strings.LastIndex(volume.ID, "-disk-"); i >= 0 {
				number, _, _ := strings.Cut(volume.ID[i+len("-disk-"):], ".")
				taken[atoi(number)] = true
			}
		}
	}
	n := 0
	for taken[n] {
		n++
	}
	if vm.isTemplate() {
		return fmt.Sprintf("base-%d-disk-%d", vm.ID, n)
	}
	return fmt.Sprintf("vm-%d-disk-%d", vm.ID, n)
}

func (s *Site) newDisk(vm *VM, storage *Storage, bytes int64, format string) *Volume {
	return s.store(&Volume{ID: storage.volumeID(vm.ID, s.diskName(vm, storage), format), Host: vm.Host, Owner: vm.ID, Bytes: bytes})
}

// newLinkedDisk has its base in its name, except on LVM-thin, where it needs the base no longer.
func (s *Site) newLinkedDisk(vm *VM, storage *Storage, base *Volume) *Volume {
	id := storage.volumeID(vm.ID, s.diskName(vm, storage), "")
	linked := storage.Type != "lvmthin"
	if linked {
		id = base.ID + "/" + strings.TrimPrefix(id, storage.Name+":")
	}
	return s.store(&Volume{ID: id, Host: vm.Host, Owner: vm.ID, Bytes: base.Bytes, Linked: linked})
}

func (s *Site) newCloudInitDrive(vm *VM, storage *Storage) *Volume {
	return s.store(&Volume{ID: storage.volumeID(vm.ID, fmt.Sprintf("vm-%d-cloudinit", vm.ID), ""), Host: vm.Host, Owner: vm.ID, Bytes: 4 * mib})
}

// volumesOf returns those that a VM refers to, now or once its pending changes are made.
func (s *Site) volumesOf(vm *VM) []*Volume {
	var volumes []*Volume
	for _, config := range []Config{vm.Config, vm.Pending} {
		for _, key := range config.keys(holdsVolume) {
			if volume := s.Volume(vm.Host, parseDrive(config[key]).volumeID()); volume != nil && !slices.Contains(volumes, volume) {
				volumes = append(volumes, volume)
			}
		}
	}
	return volumes
}

// ownedVolumes returns those that go with a VM, and if asked, all others with its VMID in their name.
func (s *Site) ownedVolumes(vm *VM, unreferenced bool) []*Volume {
	if !unreferenced {
		return slices.DeleteFunc(s.volumesOf(vm), func(volume *Volume) bool { return volume.Owner != vm.ID })
	}
	var volumes []*Volume
	for _, volume := range s.Volumes {
		if volume.Owner == vm.ID && s.sees(vm.Host, volume) {
			volumes = append(volumes, volume)
		}
	}
	slices.SortFunc(volumes, byID)
	return volumes
}

func byID(a, b *Volume) int {
	return cmp.Or(strings.Compare(a.ID, b.ID), strings.Compare(a.Host, b.Host))
}
