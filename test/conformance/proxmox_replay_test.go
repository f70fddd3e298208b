package conformance_test

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"fmt"
	"mime/multipart"
	"net/http"
	"net/http/httptest"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	simproxmox "github.com/nodeyard/nodeyard/internal/sandbox/sim/proxmox"
)

// pveReplay sends the lines of one recorded session to one simulator, which keeps its state between them.
// Its tasks take as long as they did in the recording: they stand still until a line needs them to go on.
type pveReplay struct {
	*simproxmox.Simulator
	// tasks is keyed by the recorded UPID.
	tasks map[string]*pveTask
}

// pveTask is what the recording shows of a task.
type pveTask struct {
	// simulated is the UPID of its counterpart, once that has started.
	simulated string
	exit, log string
	// lastRunning is the time of the last line that shows it running.
	lastRunning float64
}

func pveTasks(lines []pveLine) map[string]*pveTask {
	type view struct{ UPID, Status, ExitStatus string }
	tasks := map[string]*pveTask{}
	for _, line := range lines {
		if upid := line.startedTask(); upid != "" {
			tasks[upid] = &pveTask{}
		}
		if task := tasks[line.segment("tasks")]; task != nil && line.operation() == "GET /tasks/log" {
			task.log = line.Body
		}
		for _, seen := range append(pveData[[]view](line.pveReply), pveData[view](line.pveReply)) {
			if task := tasks[seen.UPID]; task != nil && strings.EqualFold(seen.Status, "running") {
				task.lastRunning = line.T
			} else if task != nil {
				task.exit = seen.ExitStatus
			}
		}
	}
	return tasks
}

// pveProgress matches the differences that a task's next step may remove, and the VMID of a row.
var pveProgress = regexp.MustCompile(`^(?:status|\.total|\.data\.\w+|\.data\[qemu/(\d+)\]\.lock):`)

// play returns the differences between the simulator's reply and the recorded one.
func (r *pveReplay) play(line pveLine) []string {
	vmid := cmp.Or(line.param("vmid"), line.param("newid"), line.segment("qemu"))
	// A write finds the earlier tasks on its subject ended.
	for pending := line.Method != http.MethodGet; pending; {
		pending = r.advance(line, vmid)
	}
	for {
		reply := r.send(line, r.token(line))
		if task := r.tasks[line.startedTask()]; task != nil {
			task.simulated = reply.startedTask()
		}
		differences := pveDifferences(line.pveReply, reply)
		awaitsTask := func(difference string) bool {
			match := pveProgress.FindStringSubmatch(difference)
			return match != nil && r.advance(line, cmp.Or(match[1], vmid))
		}
		if line.Method != http.MethodGet || !slices.ContainsFunc(differences, awaitsTask) {
			return differences
		}
	}
}

// advance lets the oldest task that a line is about go to its next pause, and reports whether there was one.
func (r *pveReplay) advance(line pveLine, vmid string) (advanced bool) {
	named := r.tasks[line.segment("tasks")]
	stillRunning := map[string]bool{}
	for _, task := range r.tasks {
		stillRunning[task.simulated] = task.lastRunning > line.T
	}
	r.Edit(func(site *simproxmox.Site) {
		i := slices.IndexFunc(site.Tasks, func(t *simproxmox.Task) bool {
			switch {
			case named != nil:
				return t.UPID == named.simulated
			case vmid != "":
				return strconv.Itoa(t.VMID) == vmid
			case line.segment("storage") != "":
				return t.VMID == 0 && !stillRunning[t.UPID]
			}
			return t.Host == cmp.Or(line.segment("nodes"), t.Host) && !stillRunning[t.UPID]
		})
		if advanced = i >= 0; advanced {
			site.Tasks[i].Due, site.Tasks[i].Deadline = time.Now(), time.Now()
		}
	})
	return advanced
}

func (*pveReplay) token(line pveLine) simproxmox.Token {
	if line.Case == "wrong secret" {
		return simproxmox.Token{ID: simproxmox.PoolToken.ID, Secret: "wrong"}
	}
	return simproxmox.PoolToken
}

// send puts the simulator's own UPIDs, digests and checksums in place of the recorded ones.
func (r *pveReplay) send(line pveLine, token simproxmox.Token) pveReply {
	path, form := line.Path, url.Values{}
	if task := r.tasks[line.segment("tasks")]; task != nil {
		path = strings.Replace(path, line.segment("tasks"), task.simulated, 1)
	}
	for name := range line.Params {
		form.Set(name, line.param(name))
	}
	if strings.Trim(form.Get("digest"), "0") != "" {
		config := pveLine{Host: line.Host, Method: http.MethodGet, Path: path[:strings.LastIndex(path, "/")] + "/config"}
		form.Set("digest", pveData[struct{ Digest string }](r.send(config, simproxmox.AdminToken)).Digest)
	}
	if form.Has("url") && form.Has("checksum") {
		r.Edit(func(site *simproxmox.Site) { form.Set("checksum", site.Images[form.Get("url")].Checksum("sha256")) })
	}
	var body []byte
	contentType := "application/x-www-form-urlencoded"
	switch {
	case strings.HasSuffix(path, "/upload"):
		body, contentType = pveUploadForm(line)
	case line.Method == http.MethodPost, line.Method == http.MethodPut:
		body = []byte(form.Encode())
	default:
		path += "?" + form.Encode()
	}
	request := httptest.NewRequest(line.Method, "https://"+cmp.Or(line.Host, "pve1")+"/api2/json"+path, bytes.NewReader(body))
	request.Header.Set("Authorization", token.Header())
	request.Header.Set("Content-Type", contentType)
	recorder := &pveRecorder{ResponseRecorder: httptest.NewRecorder()}
	r.ServeHTTP(recorder, request)
	return pveReply{Status: fmt.Sprintf("%d %s", recorder.Code, cmp.Or(recorder.reason, http.StatusText(recorder.Code))), Body: recorder.Body.String()}
}

// pveUploadForm makes up the file, which no line has. A checksum of zeros is wrong on purpose.
func pveUploadForm(line pveLine) (body []byte, contentType string) {
	content := []byte("an ISO")
	checksum := fmt.Sprintf("%x", sha256.Sum256(content))
	if given := line.param("checksum"); given != "" && strings.Trim(given, "0") == "" {
		checksum = given
	}
	var form bytes.Buffer
	writer := multipart.NewWriter(&form)
	_ = writer.WriteField("content", "iso")
	_ = writer.WriteField("checksum-algorithm", "sha256")
	_ = writer.WriteField("checksum", checksum)
	file, _ := writer.CreateFormFile("filename", cmp.Or(line.param("filename"), "nodeyard-0.iso"))
	_, _ = file.Write(content)
	_ = writer.Close()
	return form.Bytes(), writer.FormDataContentType()
}
