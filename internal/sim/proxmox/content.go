package proxmox

import (
	"cmp"
	"crypto/md5"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/hex"
	"hash"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

var (
	checksums = map[string]func() hash.Hash{
		"md5": md5.New, "sha1": sha1.New, "sha224": sha256.New224, "sha256": sha256.New, "sha384": sha512.New384, "sha512": sha512.New,
	}
	unsafeInName = regexp.MustCompile(`[^\w.-]`)
	isoName      = regexp.MustCompile(`(?i).\.(iso|img)$`)
	volumeName   = regexp.MustCompile(`^(iso/[^/]+\.(?i:iso|img)|(.+/)?(vm|base)-\d+-[^/]+)$`)
)

func (s *Simulator) upload(c call) (reply, error) {
	p := c.params
	for given, needed := range map[string]string{"checksum": "checksum-algorithm", "checksum-algorithm": "checksum"} {
		if p.has(given) && !p.has(needed) {
			return reply{}, invalid(needed, "missing property - '%s' requires this property", given)
		}
	}
	storage, err := s.site.enabledStorage(c.host, p["storage"])
	if err != nil {
		return reply{}, err
	}
	p["filename"] = unsafeInName.ReplaceAllString(p["filename"], "_")
	switch {
	case !storage.hasFiles():
		return reply{}, failure("can't upload to storage type '%s'", storage.Type)
	case c.file == nil:
		return reply{}, failure("missing temporary file name")
	case p["content"] == contentISO && !isoName.MatchString(p["filename"]):
		return reply{}, invalid("filename", "wrong file extension")
	case p["content"] != contentISO || !storage.takes(contentISO):
		return reply{}, failure("storage '%s' does not support '%s' content", storage.Name, p["content"])
	}
	if err := s.site.reachStorage(p); err != nil {
		return reply{}, err
	}
	t := c.task(TaskUpload)
	t.Host, t.ID, t.Data = c.entry, "", c.file
	return s.fork(t)
}

// reachStorage is done over SSH by the host that took an upload.
func (s *Site) reachStorage(p Params) error {
	if !s.isUp(p["node"]) {
		return failure("can't activate storage '%s' on node '%s': ssh: connect to host %[2]s port 22: No route to host", p["storage"], p["node"])
	}
	_, err := s.activeStorage(p["node"], p["storage"])
	return err
}

func (s *Simulator) contentSteps(kind string) []step {
	delays := s.site.Delays
	if kind == TaskUpload {
		return []step{s.pause(delays.Fork), s.fault, s.pause(delays.Upload), s.finishUpload}
	}
	return []step{s.pause(delays.Fork), s.fault, s.useStorages(delays.Free), s.finishDelete}
}

func (s *Simulator) finishUpload(t *Task) error {
	p := t.Params
	if p.has("checksum") {
		sum := checksums[p["checksum-algorithm"]]()
		sum.Write(t.Data)
		if got := hex.EncodeToString(sum.Sum(nil)); !strings.EqualFold(got, p["checksum"]) {
			return failure("checksum mismatch: got '%s' != expect '%s'", got, p["checksum"])
		}
	}
	if err := s.site.reachStorage(p); err != nil {
		return failure("import failed: %v", err)
	}
	if old := s.site.Volume(p["node"], p["storage"]+":iso/"+p["filename"]); old != nil && t.Judged && isoMark(old) == "" {
		s.violate("overwrote %s, which is not one of its ISOs", old.ID)
	}
	s.site.AddISO(p["node"], p["storage"], p["filename"], t.Data)
	t.logf("finished file import successfully")
	return nil
}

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

// finishDelete succeeds if the file is gone already, and does not ask whether a VM needs it.
func (s *Simulator) finishDelete(t *Task) error {
	if volume := s.site.Volume(t.Host, t.Params["volume"]); volume != nil {
		s.judgeDeleting(t, volume)
		s.site.free(volume)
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
		content := contentImages
		if volume.isISO() {
			content = contentISO
		}
		wanted := cmp.Or(c.params["content"], content) == content && c.params.number("vmid", volume.Owner) == volume.Owner
		if wanted && storageOf(volume.ID) == storage.Name && s.site.sees(c.host, volume) && c.needVolume(storage.Name, volume.Owner) == nil {
			rows = append(rows, volumeView{
				VolID: volume.ID, Content: content, Format: volume.format(), Size: volume.Bytes, CTime: volume.Created.Unix(), VMID: volume.Owner,
			})
		}
	}
	slices.SortFunc(rows, func(a, b volumeView) int { return strings.Compare(a.VolID, b.VolID) })
	return ok(rows), nil
}
