package proxmox

import (
	"crypto/md5"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/hex"
	"fmt"
	"hash"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"time"
)

// idleLimit is when pveproxy closes a silent connection. It suspends that for every request but an upload.
const idleLimit = 5 * time.Second

var (
	checksums = map[string]func() hash.Hash{
		"md5": md5.New, "sha1": sha1.New, "sha224": sha256.New224, "sha256": sha256.New, "sha384": sha512.New384, "sha512": sha512.New,
	}
	unsafeInName = regexp.MustCompile(`[^\w.-]`)
	isoName      = regexp.MustCompile(`(?i).\.(iso|img)$`)
)

// StrayUpload is the copy of an upload that Proxmox has left on a host, where no API call can remove
// it. Most are temporary files, which only the upload's task or a lost connection cleans up.
type StrayUpload struct {
	// Name is the file name that the client gave.
	Host, Name string
	Data       []byte
}

func (s *Site) strand(host, name string, data []byte) {
	s.StrayUploads = append(s.StrayUploads, StrayUpload{Host: host, Name: name, Data: data})
}

// admitUpload comes before the file is stored, so its refusals leave no copy.
func (s *Site) admitUpload(c call, storage string) error {
	if err := c.need("/storage/"+storage, "Datastore.AllocateTemplate"); err != nil {
		return &apiError{status: http.StatusForbidden, message: err.Error(), form: emptyBody, delay: s.Delays.Unauthorized}
	}
	if c.file != nil && s.Host(c.entry).TempFull {
		// A short write sets no errno, so no cause follows the dash.
		return malformed("write to temporary file failed - \n")
	}
	return nil
}

func (s *Simulator) upload(c call) (reply, error) {
	if err := s.site.checkUpload(c); err != nil {
		return reply{}, err
	}
	t := c.task(TaskUpload)
	t.Host, t.ID, t.Data = c.entry, "", c.file
	if err := s.site.reachStorage(t); err != nil {
		return reply{}, err
	}
	// One login activates the storage, and another makes the folder.
	wait := 2 * s.site.loginTime(t)
	if wait == 0 {
		return s.forkUpload(t)
	}
	t.Type, t.Hidden = taskSlowUpload, true
	if _, err := s.fork(t); err != nil {
		return reply{}, err
	}
	if wait > idleLimit {
		// pveproxy removes the temporary file when it gives up, and the handler goes on without it.
		t.Data = nil
		return reply{dropped: true, delay: s.scaled(idleLimit)}, nil
	}
	return s.await(t, forwardingLimit, reply{dropped: true}), nil
}

func (p Params) checkChecksumPair() error {
	for given, needed := range map[string]string{"checksum": "checksum-algorithm", "checksum-algorithm": "checksum"} {
		if p.has(given) && !p.has(needed) {
			return invalid(needed, "missing property - '%s' requires this property", given)
		}
	}
	return nil
}

func (s *Site) checkUpload(c call) error {
	p := c.params
	if err := p.checkChecksumPair(); err != nil {
		return err
	}
	storage, err := s.enabledStorage(c.host, p["storage"])
	if err != nil {
		return err
	}
	p["filename"] = unsafeInName.ReplaceAllString(p["filename"], "_")
	switch {
	case !storage.hasFiles():
		return failure("can't upload to storage type '%s'", storage.Type)
	case c.file == nil:
		return failure("missing temporary file name")
	case p["content"] == contentISO && !isoName.MatchString(p["filename"]):
		return invalid("filename", "wrong file extension")
	case p["content"] != contentISO || !storage.takes(contentISO):
		return failure("storage '%s' does not support '%s' content", storage.Name, p["content"])
	}
	return nil
}

func (t *Task) isRemoteUpload() bool { return t.Params["node"] != t.Host }

func (s *Site) loginTime(t *Task) time.Duration {
	if h := s.Host(t.Params["node"]); h != nil && t.isRemoteUpload() {
		return h.SSHDelay
	}
	return 0
}

func (s *Site) takesSSH(host string) bool { return s.isUp(host) && !s.Host(host).SSHDown }

// reachStorage does not notice an inactive storage on another host, where it runs a command that only lists it.
func (s *Site) reachStorage(t *Task) error {
	host, storage := t.Params["node"], t.Params["storage"]
	switch {
	case !t.isRemoteUpload():
		_, err := s.activeStorage(host, storage)
		return err
	case s.Host(host) == nil:
		return unknownHost(host)
	case !s.takesSSH(host):
		ssh := fmt.Sprintf("/usr/bin/ssh -o 'BatchMode=yes' -o 'HostKeyAlias=%s' -o 'UserKnownHostsFile=/etc/pve/nodes/%[1]s/ssh_known_hosts' -o 'GlobalKnownHostsFile=none' %s", host, s.hostAddress(host))
		return failure("can't activate storage '%s' on node '%s': command '%s -- /usr/sbin/pvesm status --storage %[1]s' failed: exit code 255\n", storage, host, ssh)
	}
	return nil
}

func (s *Simulator) forkUpload(t *Task) (reply, error) {
	s.site.setISOFolder(t.Params["node"], t.Params["storage"], true)
	return s.fork(t)
}

func (s *Simulator) slowUploadSteps() []step {
	return []step{
		func(t *Task) error { return s.pause(2 * s.site.loginTime(t))(t) },
		func(t *Task) error {
			answer, err := s.forkUpload(&Task{Type: TaskUpload, Host: t.Host, User: t.User, Judged: t.Judged, Progress: Progress{Params: t.Params, Data: t.Data}})
			if err == nil {
				s.answer(t, answer)
			} else if t.Data != nil {
				s.site.strand(t.Host, t.Params["filename"], t.Data)
			}
			return err
		},
	}
}

func (s *Simulator) uploadSteps() []step {
	copyTime := func(t *Task) error { return s.pause(s.site.Delays.Upload + s.site.loginTime(t))(t) }
	return []step{s.pause(s.site.Delays.Fork), s.fault, copyTime, s.finishUpload}
}

func (t *Task) tempFile() string { return fmt.Sprintf("/var/tmp/pveupload-%032x", t.PID) }

func verifyChecksum(t *Task) error {
	p := t.Params
	switch {
	case !p.has("checksum"):
		return nil
	case t.Data == nil:
		return failure("unable to open '%s': No such file or directory", t.tempFile())
	}
	sum := checksums[p["checksum-algorithm"]]()
	sum.Write(t.Data)
	if got := hex.EncodeToString(sum.Sum(nil)); !strings.EqualFold(got, p["checksum"]) {
		return failure("checksum mismatch: got '%s' != expect '%s'", got, p["checksum"])
	}
	return nil
}

func (s *Simulator) finishUpload(t *Task) error {
	host, name := t.Params["node"], t.Params["filename"]
	if err := verifyChecksum(t); err != nil {
		return err
	}
	storage, data := s.site.Storage(t.Params["storage"]), t.Data
	if storage == nil || (t.isRemoteUpload() && !s.site.takesSSH(host)) {
		return failure("import failed: /usr/bin/scp: Connection closed")
	}
	old := s.site.Volume(host, storage.Name+":iso/"+name)
	if old != nil && t.Judged && isoMark(old) == "" {
		s.violate("overwrote %s, which is not one of its ISOs", old.ID)
	}
	if problem := copyProblem(t, storage); problem != "" {
		// The cleaning up takes whatever has the name, even if another upload put it there.
		if old != nil {
			s.site.free(old)
		}
		return failure("import failed: %s", problem)
	}
	if t.Data = nil; slices.Contains(storage.Offline, host) {
		// The file lands in the bare mount point.
		s.site.strand(host, name, data)
	} else {
		s.site.AddISO(host, storage.Name, name, data)
	}
	t.logf("finished file import successfully")
	return nil
}

// copyProblem returns the last line of a cp or an scp that fails, or "".
func copyProblem(t *Task, storage *Storage) string {
	target := storage.path() + "/template/iso/" + t.Params["filename"]
	switch {
	case t.Data == nil:
		return fmt.Sprintf("/usr/bin/scp: stat local %q: No such file or directory", t.tempFile())
	case !t.NoFolder && !storage.Full:
		return ""
	case t.isRemoteUpload():
		return fmt.Sprintf("/usr/bin/scp: failed to upload file %s to %s", t.tempFile(), target)
	case t.NoFolder:
		return fmt.Sprintf("cp: cannot create regular file '%s': No such file or directory", target)
	}
	return fmt.Sprintf("cp: error writing '%s': No space left on device", target)
}

func (s *Storage) path() string {
	switch {
	case s.Type != "dir":
		return "/mnt/pve/" + s.Name
	case s.Name == LocalISOStorage:
		return "/var/lib/vz"
	}
	return "/var/lib/" + s.Name
}

func (s *Site) hasISOs(host, storage string) bool {
	for _, volume := range s.Volumes {
		if volume.isISO() && storageOf(volume.ID) == storage && s.sees(host, volume) {
			return true
		}
	}
	return false
}

// setISOFolder makes or removes a storage's folder for ISOs, which matters only to uploads under way.
func (s *Site) setISOFolder(host, storage string, exists bool) {
	for _, t := range s.Tasks {
		if t.Type == TaskUpload && t.Params["storage"] == storage && (t.Params["node"] == host || s.isShared(storage)) {
			t.NoFolder = !exists
		}
	}
}
