package proxmox

import (
	"cmp"
	"fmt"
	"net/http"
	"net/url"
	"path"
	"regexp"
	"strings"
	"time"
)

// bytesPerLine is how much wget fetches for each line of dots.
const bytesPerLine = 32 * mib

var importName = regexp.MustCompile(`.\.(ova|qcow2|raw|vmdk)$`)

func mayDownload(c call) error {
	if err := onStorage("Datastore.AllocateTemplate")(c); err != nil {
		return err
	}
	if c.may("/nodes/"+c.params["node"], "Sys.AccessNetwork") || (c.may("/", "Sys.Audit") && c.may("/", "Sys.Modify")) {
		return nil
	}
	return refusal(http.StatusForbidden, "Permission check failed")
}

func (s *Simulator) download(c call) (reply, error) {
	p := c.params
	if err := p.checkChecksumPair(); err != nil {
		return reply{}, err
	}
	storage, err := s.site.enabledStorage(c.host, p["storage"])
	if err != nil {
		return reply{}, err
	}
	p["filename"] = unsafeInName.ReplaceAllString(p["filename"][strings.LastIndexAny(p["filename"], `/\`)+1:], "_")
	switch {
	case !storage.hasFiles():
		return reply{}, failure("can't upload to storage type '%s', not a file based storage!", storage.Type)
	case !storage.takes(p["content"]):
		return reply{}, failure("storage '%s' is not configured for content-type '%s'", storage.Name, p["content"])
	case p["content"] != contentImport:
		return reply{}, unsupported("the simulator downloads only the content 'import'")
	case !importName.MatchString(p["filename"]):
		return reply{}, invalid("filename", "invalid filename or wrong extension")
	}
	if _, err := s.site.activeStorage(c.host, storage.Name); err != nil {
		return reply{}, err
	}
	t := c.task(TaskDownload)
	t.ID, t.Params["path"] = p["filename"], storage.path()+"/import/"+p["filename"]
	return s.fork(t)
}

func (s *Simulator) downloadSteps() []step {
	return []step{
		s.pause(s.site.Delays.Fork), s.findDownloaded, s.fault, s.connect,
		s.transfer(50), s.midwayFault, s.transfer(100), s.finishDownload,
	}
}

func (t *Task) downloadedID() string { return t.Params["storage"] + ":import/" + t.Params["filename"] }

// partFile has a name that no list of a storage's content shows, and that no request can delete.
func (t *Task) partFile() string { return fmt.Sprintf("%s.tmp_dwnl.%d", t.Params["path"], t.PID) }

// mismatch returns what is wrong with an image's checksum, or "".
func (p Params) mismatch(image *Image) string {
	if p["checksum"] == "" {
		return ""
	}
	if got := image.Checksum(p["checksum-algorithm"]); !strings.EqualFold(got, p["checksum"]) {
		return fmt.Sprintf("checksum mismatch: got '%s' != expect '%s'", got, p["checksum"])
	}
	return ""
}

// findDownloaded ends the task if the file is there already.
func (s *Simulator) findDownloaded(t *Task) error {
	p := t.Params
	if p.has("compression") {
		return failure("decompression not supported for import")
	}
	t.logf("downloading %s to %s", p["url"], p["path"])
	switch existing := s.site.Volume(t.Host, t.downloadedID()); {
	case existing == nil:
		return nil
	case p["checksum"] == "":
		return failure("refusing to override existing file '%s'", p["path"])
	case p.mismatch(existing.Image) != "":
		t.logf("calculating checksum of existing file...")
		return failure("%s, aborting", p.mismatch(existing.Image))
	}
	t.logf("calculating checksum of existing file...OK, got correct file already, no need to download")
	return errDone
}

func serverOf(address string) string {
	if parsed, err := url.Parse(address); err == nil {
		return parsed.Hostname()
	}
	return ""
}

// connect plays wget up to the first byte. A server exists if it has any image.
func (s *Simulator) connect(t *Task) error {
	address, now := t.Params["url"], time.Now().UTC().Format(time.DateTime)
	server, image, known := serverOf(address), cmp.Or(s.site.Images[address], &Image{Status: http.StatusNotFound}), false
	for other := range s.site.Images {
		known = known || serverOf(other) == server
	}
	t.logf("--%s--  %s", now, address)
	if !known {
		t.logf("Resolving %s (%[1]s)... failed: Name or service not known.", server)
		return failure("download failed: wget: unable to resolve host address '%s'", server)
	}
	t.logf("Resolving %s (%[1]s)... 192.0.2.80", server)
	if h := s.site.Host(t.Host); image.Unreachable || (h != nil && h.NoInternet) {
		t.logf("Connecting to %s (%[1]s)|192.0.2.80|:443... failed: Connection timed out.", server)
		t.logf("Giving up.")
		return failure("download failed: exit code 4")
	}
	status := cmp.Or(image.Status, http.StatusOK)
	t.logf("Connecting to %s (%[1]s)|192.0.2.80|:443... connected.", server)
	t.logf("HTTP request sent, awaiting response... %d %s", status, http.StatusText(status))
	if status != http.StatusOK {
		t.logf("%s ERROR %d: %s.", now, status, http.StatusText(status))
		return failure("download failed: exit code 8")
	}
	t.logf("Length: %d (%dM) [application/octet-stream]", image.Bytes, image.Bytes/mib)
	t.logf("Saving to: '%s'", t.partFile())
	t.Image = new(*image)
	s.downloads = append(s.downloads, Download{URL: address, Host: t.Host, Storage: t.Params["storage"]})
	return nil
}

// transfer is the step that fetches a file up to a percentage, with a line of the log at a time.
func (s *Simulator) transfer(percent int64) step {
	return func(t *Task) error {
		total, whole := t.Image.Bytes, s.site.Delays.Download
		if t.Received*100 >= total*percent {
			return nil
		}
		from, part := t.Received, min(bytesPerLine, total-t.Received)
		t.Received += part
		if storage := s.site.Storage(t.Params["storage"]); storage == nil || !storage.fits(t.Received) {
			return failure("download failed: Cannot write to '%s' (No space left on device).", t.partFile())
		}
		seconds := max(whole.Seconds(), 1)
		end := fmt.Sprintf(" %.0fs", seconds*float64(total-t.Received)/float64(total))
		if t.Received == total {
			end = fmt.Sprintf("=%.0fs", seconds)
		}
		t.logf("%6dK%-36s%3d%% %.1fM%s", from>>10, dots(part/mib), t.Received*100/total, float64(total/mib)/seconds, end)
		t.Due = s.after(time.Duration(float64(whole) * float64(part) / float64(total)))
		return errLater
	}
}

func dots(n int64) string {
	var line strings.Builder
	for ; n > 0; n -= 8 {
		line.WriteString(" " + strings.Repeat(".", int(min(n, 8))))
	}
	return line.String()
}

func (s *Simulator) finishDownload(t *Task) error {
	p, image := t.Params, t.Image
	t.logf("%s (%.1f MB/s) - '%s' saved [%d/%[4]d]",
		time.Now().UTC().Format(time.DateTime), float64(image.Bytes/mib)/max(s.site.Delays.Download.Seconds(), 1), t.partFile(), image.Bytes)
	if problem := p.mismatch(image); problem != "" {
		t.logf("calculating checksum...")
		return failure("%s", problem)
	}
	if p["checksum"] != "" {
		t.logf("calculating checksum...OK, checksum verified")
	}
	if named := path.Ext(p["filename"])[1:]; named != "raw" && named != image.Format {
		problem := map[string]string{"qcow2": "Image is not in qcow2 format", "vmdk": "invalid VMDK image descriptor"}[named]
		return failure("failed to verify file: qemu-img: Could not open '%s': %s", t.partFile(), cmp.Or(problem, "Unknown file format"))
	}
	if old := s.site.Volume(t.Host, t.downloadedID()); t.Judged && old != nil && old.Foreign {
		s.violate("overwrote %s, which it did not download", old.ID)
	}
	s.site.AddImportFile(t.Host, p["storage"], p["filename"], *image).Foreign = !t.Judged
	t.logf("download of '%s' to '%s' finished", p["url"], p["path"])
	t.Image = nil
	return nil
}
