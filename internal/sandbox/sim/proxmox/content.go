package proxmox

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

var volumeName = regexp.MustCompile(`^(iso/[^/]+\.(?i:iso|img)|import/[\w .+=-]+\.(ova|qcow2|raw|vmdk)|(.+/)?(vm|base)-\d+-[^/]+)$`)

func (s *Simulator) deleteVolume(c call) (reply, error) {
	storage, name := c.params["storage"], c.params["volume"]
	if named, rest, full := strings.Cut(name, ":"); full {
		if named != storage {
			return reply{}, invalid("volume", "storage ID mismatch (%s != %s)", named, storage)
		}
		name = rest
	}
	if _, err := s.site.enabledStorage(c.host, storage); err != nil {
		return reply{}, err
	}
	if !volumeName.MatchString(name) {
		return reply{}, failure("unable to parse directory volume name '%s'", name)
	}
	if err := c.need("/storage/"+storage, "Datastore.Allocate"); err != nil {
		return reply{}, err
	}
	t := c.task(TaskDeleteVolume)
	t.ID, t.Params["volume"], t.Storages = storage, storage+":"+name, []string{storage}
	if volume := s.site.Volume(c.host, t.Params["volume"]); volume != nil && volume.Owner != 0 {
		t.ID = strconv.Itoa(volume.Owner) + "@" + storage
	}
	answer, err := s.fork(t)
	if err == nil && c.params.has("delay") {
		answer = s.await(t, time.Duration(atoi(c.params["delay"]))*time.Second, answer)
	}
	return answer, err
}

func (s *Simulator) deleteVolumeSteps() []step {
	return []step{s.pause(s.site.Delays.Fork), s.fault, s.useStorages(s.site.Delays.Free), s.finishDelete}
}

// finishDelete succeeds if the file is gone already, and does not ask whether a VM needs it.
func (s *Simulator) finishDelete(t *Task) error {
	if volume := s.site.Volume(t.Host, t.Params["volume"]); volume != nil {
		if err := s.site.checkUnused(volume); err != nil {
			return err
		}
		s.judgeDeleting(t, volume)
		s.site.free(volume)
		if storage := storageOf(volume.ID); volume.isISO() && !s.site.hasISOs(t.Host, storage) {
			s.site.setISOFolder(t.Host, storage, false)
		}
	}
	t.logf("Removed volume '%s'", t.Params["volume"])
	return nil
}

type volumeView struct {
	VolID   string `json:"volid"`
	Content string `json:"content"`
	Format  string `json:"format"`
	Size    int64  `json:"size"`
	CTime   int64  `json:"ctime"`
	VMID    int    `json:"vmid,omitempty"`
}

func (s *Simulator) listContent(c call) (reply, error) {
	storage, err := s.site.activeStorage(c.host, c.params["storage"])
	if err != nil {
		return reply{}, err
	}
	rows := []volumeView{}
	for _, volume := range s.site.Volumes {
		content := volume.content()
		wanted := storage.takes(content) && cmp.Or(c.params["content"], content) == content && c.params.number("vmid", volume.Owner) == volume.Owner
		if wanted && storageOf(volume.ID) == storage.Name && s.site.sees(c.host, volume) && c.needVolume(storage.Name, volume.Owner) == nil {
			rows = append(rows, volumeView{
				VolID: volume.ID, Content: content, Format: volume.format(), Size: volume.Bytes, CTime: volume.Created.Unix(), VMID: volume.Owner,
			})
		}
	}
	slices.SortFunc(rows, func(a, b volumeView) int { return strings.Compare(a.VolID, b.VolID) })
	return ok(rows), nil
}
