package conformance_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"mime/multipart"
	"net/http"
	"net/http/httptest"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/nodeyard/nodeyard/internal/sandbox/sim"
	simproxmox "github.com/nodeyard/nodeyard/internal/sandbox/sim/proxmox"
	"github.com/nodeyard/nodeyard/test/support/pveschema"
	"github.com/nodeyard/nodeyard/test/support/reference"
)

// pveExchange is a request and its reply, in the format of the recordings.
type pveExchange struct {
	Method, Path, Reason, Body string
	Status                     int
	Headers                    map[string]string
	request                    *http.Request
}

type pveRecorder struct {
	*httptest.ResponseRecorder
	reason string
}

func (r *pveRecorder) SetReason(reason string) { r.reason = reason }

// pveSite starts a site without delays. Its first host is called pve, as in the recordings.
func pveSite(t *testing.T, version int, text simproxmox.ErrorText) *simproxmox.Simulator {
	t.Helper()
	site := simproxmox.NewSite(3)
	site.Version, site.ErrorText, site.Delays, site.Hosts[0].Name = version, text, simproxmox.Delays{}, "pve"
	for _, vm := range site.VMs {
		vm.Host = "pve"
	}
	simulator := simproxmox.Start(site, sim.Options{})
	t.Cleanup(simulator.Close)
	return simulator
}

// pveAsk sends "METHOD /path?query". The parameters of a write may be in the query too.
func pveAsk(simulator *simproxmox.Simulator, line string) pveExchange {
	method, path, _ := strings.Cut(line, " ")
	var body bytes.Buffer
	upload := multipart.NewWriter(&body)
	if strings.HasSuffix(path, "/upload") {
		_ = upload.WriteField("content", "iso")
		file, _ := upload.CreateFormFile("filename", "a.iso")
		_, _ = file.Write([]byte("a"))
		_ = upload.Close()
	}
	request := httptest.NewRequest(method, "/api2/json"+path, &body)
	if body.Len() > 0 {
		request.Header.Set("Content-Type", upload.FormDataContentType())
	}
	request.Header.Set("Authorization", simproxmox.AdminToken.Header())
	recorder := &pveRecorder{ResponseRecorder: httptest.NewRecorder()}
	simulator.ServeHTTP(recorder, request)
	headers := map[string]string{}
	for name := range recorder.Header() {
		headers[name] = recorder.Header().Get(name)
	}
	return pveExchange{Method: method, Path: path, Status: recorder.Code, Reason: recorder.reason, Body: recorder.Body.String(), Headers: headers, request: request}
}

// pveLife takes a VM through every endpoint that the schema has.
func pveLife(t *testing.T, version int) []pveExchange {
	t.Helper()
	const vm, storage = "/nodes/pve/qemu/100", "/nodes/pve/storage/shared"
	simulator := pveSite(t, version, simproxmox.PhraseAndMessage)
	var exchanges []pveExchange
	var upid string
	for _, line := range []string{
		"GET /version", "GET /access/permissions", "GET /cluster/nextid",
		"POST /nodes/pve/qemu/9000/clone?newid=100&name=a&description=b&pool=kubernetes",
		"GET /nodes/pve/tasks/UPID/status", "GET /nodes/pve/tasks/UPID/log", "DELETE /nodes/pve/tasks/UPID", "GET /nodes/pve/tasks",
		"POST " + storage + "/upload", "GET " + storage + "/content", "GET " + vm + "/status/current",
		"PUT " + vm + "/config?agent=1&onboot=1&sockets=1&cpulimit=2&ide2=shared:iso/a.iso,media=cdrom",
		"POST " + vm + "/config?scsi1=shared:1,ssd=1&net1=virtio,bridge=vmbr1,tag=2", "PUT " + vm + "/resize?disk=scsi0&size=30G",
		"POST " + vm + "/status/start", "GET " + vm + "/config", "GET " + vm + "/status/current", "GET " + vm + "/agent/network-get-interfaces",
		"GET /cluster/status", "GET /cluster/options", "GET /nodes/pve/status", "GET /nodes/pve/storage", "GET " + storage + "/status", "GET " + vm + "/pending",
		"GET /cluster/resources", "POST " + vm + "/status/reset", "POST " + vm + "/status/shutdown", "POST " + vm + "/status/stop",
		"POST " + vm + "/migrate?target=pve2", "DELETE /nodes/pve2/qemu/100", "DELETE " + storage + "/content/shared:iso/a.iso",
	} {
		e := pveAsk(simulator, strings.Replace(line, "UPID", upid, 1))
		if e.Status != http.StatusOK {
			t.Fatalf("%s: %d %s", line, e.Status, e.Body)
		}
		if started := pveUPID.FindString(e.Body); started != "" {
			upid = started
		}
		exchanges = append(exchanges, e)
	}
	return exchanges
}

var (
	pveUPID = regexp.MustCompile(`UPID:[\w-]+:[0-9A-F]{8}:[0-9A-F]{8,9}:[0-9A-F]{8}:\w+:[^:]*:[^:]+:`)
	pveVMID = regexp.MustCompile(`/\d+\b`)
)

// operation is the same for the exchanges of one endpoint.
func (e pveExchange) operation() string {
	path, _, _ := strings.Cut(e.Path, "?")
	path = pveVMID.ReplaceAllString(pveUPID.ReplaceAllString(path, "UPID"), "/N")
	return e.Method + " " + strings.NewReplacer("/pve2/", "/pve/", "/local-lvm/", "/S/", "/local/", "/S/", "/shared/", "/S/").Replace(path)
}

// pveKnownDeviations are where the real server departs from its own schema.
var pveKnownDeviations = map[string][]string{
	"GET /cluster/nextid":                  {": string for integer"},
	"GET /nodes/pve/qemu/N/config":         {".cpulimit: string for number", ".meta: undeclared"},
	"GET /nodes/pve/qemu/N/status/current": {".disk: undeclared", ".nics: undeclared"},
	"GET /nodes/pve/qemu/N/pending":        {"[].value: number for string"},
	"GET /nodes/pve/status":                {".cpuinfo.flags: undeclared", ".swap: undeclared", ".uptime: undeclared"},
	"GET /cluster/resources":               {"[].sdn: undeclared", "[].shared: undeclared"},
	"GET /nodes/pve/tasks/UPID/status":     {".tokenid: undeclared"},
	"GET /nodes/pve/tasks":                 {"[].tokenid: undeclared"},
	"GET /nodes/pve/storage/S/content":     {"[].content: undeclared"},
}

func TestProxmoxSimulatedRepliesHaveTheTypesOfTheSchema(t *testing.T) {
	for version, release := range map[int]string{8: "8.4", 9: "9.1"} {
		schema := pveschema.Load(t, release)
		for _, e := range pveLife(t, version) {
			deviations, err := schema.Deviations(e.request, []byte(e.Body))
			if err != nil {
				t.Errorf("%s %s: %v", release, e.operation(), err)
			}
			for _, deviation := range deviations {
				if !slices.Contains(pveKnownDeviations[e.operation()], deviation) {
					t.Errorf("%s %s: %s", release, e.operation(), deviation)
				}
			}
		}
	}
}

func pveRecordings(t *testing.T, names ...string) []pveExchange {
	t.Helper()
	var all []pveExchange
	for _, name := range names {
		var exchanges []pveExchange
		if err := json.Unmarshal(reference.Read(t, "proxmox/recorded/"+name), &exchanges); err != nil {
			t.Fatal(err)
		}
		all = append(all, exchanges...)
	}
	return all
}

// pveShapes returns the JSON types at each path of the successful replies, by operation.
func pveShapes(t *testing.T, exchanges []pveExchange) map[string]map[string][]reflect.Kind {
	t.Helper()
	all := map[string]map[string][]reflect.Kind{}
	for _, e := range exchanges {
		if e.Status != http.StatusOK {
			continue
		}
		var document any
		if err := json.Unmarshal([]byte(e.Body), &document); err != nil {
			t.Fatalf("%s: %v", e.operation(), err)
		}
		if all[e.operation()] == nil {
			all[e.operation()] = map[string][]reflect.Kind{}
		}
		shapes(all[e.operation()], "", document)
	}
	return all
}

// pveUnrecorded are the fields for which only the schema speaks.
var pveUnrecorded = regexp.MustCompile(strings.Join([]string{
	// The recordings were made without a token or a pool, on VMs with few keys.
	`\.(tokenid|pool)$`, `/status/current \.data\.(agent|tags)$`,
	`/config \.data\.(agent|cores|cpulimit|description|memory|name|net1|onboot|ostype|scsi0|scsi1|scsihw|sockets|tags)$`,
	// They are older than rows for networks, a pid that is a number, and a resize that is a task.
	`\.network(-type)?$`, `/status/current \.data\.pid$`, `/resize \.data$`,
	// These are held to the recording of 8.4 and 9.2 instead.
	`/status/current \.data\.(nics\..*|memhost|pressure\w+)$`,
}, "|"))

func TestProxmoxSimulatedRepliesHaveTheShapeOfTheRecordings(t *testing.T) {
	recorded := pveShapes(t, append(
		pveRecordings(t, "pve6.2-exchanges.json", "pve7-exchanges.json"),
		pveExchange{Method: http.MethodGet, Path: "/cluster/resources", Status: http.StatusOK, Body: string(reference.Read(t, "proxmox/recorded/pve9-cluster-resources.json"))},
	))
	for _, version := range []int{8, 9} {
		compared := 0
		for operation, simulated := range pveShapes(t, pveLife(t, version)) {
			if recorded[operation] == nil {
				continue
			}
			compared++
			for path, kinds := range simulated {
				want, seen := recorded[operation][path]
				fits := seen && !slices.ContainsFunc(kinds, func(kind reflect.Kind) bool { return !slices.Contains(want, kind) })
				if !fits && !pveUnrecorded.MatchString(operation+" "+path) {
					t.Errorf("version %d, %s: %s is %v, and was recorded as %v", version, operation, path, slices.Compact(kinds), slices.Compact(want))
				}
			}
		}
		if compared < 12 {
			t.Errorf("only %d operations were compared", compared)
		}
	}
}

func TestProxmoxSimulatedErrorsEqualTheRecordedOnes(t *testing.T) {
	recorded := pveRecordings(t, "pve6.2-exchanges.json", "errors-from-public-reports.json")
	for _, c := range []struct {
		// recording is a part of the recorded reason or body.
		recording, request string
		text               simproxmox.ErrorText
	}{
		{"does not look like a valid VM ID", "GET /cluster/nextid?vmid=99", simproxmox.PhraseOnly},
		{"101.conf' does not exist", "GET /nodes/pve/qemu/101/status/current", simproxmox.PhraseOnly},
		{"VM 2004 already exists", "GET /cluster/nextid?vmid=2004", simproxmox.PhraseAndMessage},
		{"unable to remove VM 118", "DELETE /nodes/pve/qemu/118", simproxmox.PhraseAndMessage},
		{"unable to remove VM 120", "DELETE /nodes/pve/qemu/120", simproxmox.PhraseOnly},
		{"Network is unreachable", "GET /nodes/pve3/qemu/100/config", simproxmox.PhraseAndMessage},
	} {
		i := slices.IndexFunc(recorded, func(e pveExchange) bool { return strings.Contains(e.Reason+e.Body, c.recording) })
		if i < 0 {
			t.Fatalf("no recording has %q", c.recording)
		}
		simulator := pveSite(t, 8, c.text)
		for _, vmid := range []int{118, 120, 2004} {
			simulator.CreateVM(simproxmox.VMSpec{VMID: vmid})
			simulator.SetHA(vmid, true)
		}
		simulator.SetHostDown("pve3", true)
		got, want := pveAsk(simulator, c.request), recorded[i]
		// One report lacks the reason, and that of a 595 is whatever the system says.
		if want.Reason == "" || want.Status == 595 {
			want.Reason = got.Reason
		}
		maps.DeleteFunc(got.Headers, func(name, _ string) bool { return want.Headers[name] == "" })
		if got.form() != want.form() {
			t.Errorf("%s:\n got %s\nwant %s", c.request, got.form(), want.form())
		}
	}
}

// form is a reply with its keys in order.
func (e pveExchange) form() string {
	var body map[string]json.RawMessage
	if json.Unmarshal([]byte(e.Body), &body) != nil {
		return fmt.Sprintf("%d %s %v %q", e.Status, e.Reason, e.Headers, e.Body)
	}
	return fmt.Sprintf("%d %s %v %s", e.Status, e.Reason, e.Headers, body)
}
