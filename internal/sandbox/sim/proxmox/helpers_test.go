package proxmox_test

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"maps"
	"mime/multipart"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/nodeyard/nodeyard/internal/sandbox/sim"
	"github.com/nodeyard/nodeyard/internal/sandbox/sim/proxmox"
)

// hardware remembers what it was told.
type hardware struct {
	mu     sync.Mutex
	events []string
	boot   sim.Boot
}

func (h *hardware) note(event string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.events = append(h.events, event)
}

func (h *hardware) PowerOn(boot sim.Boot) {
	h.note("on " + boot.ID)
	h.mu.Lock()
	defer h.mu.Unlock()
	h.boot = boot
}

func (h *hardware) PowerOff(id string) { h.note("off " + id) }
func (h *hardware) Wipe(id string)     { h.note("wipe " + id) }

// user talks to a simulator as Nodeyard.
type user struct {
	*testing.T
	*proxmox.Simulator
	hardware *hardware
	token    proxmox.Token
	// address is the Host header.
	address string
}

func instant(site *proxmox.Site) { site.Delays = proxmox.Delays{} }

func realistic(*proxmox.Site) {}

// simulate runs a test against three hosts, in simulated time.
func simulate(t *testing.T, prepare func(*proxmox.Site), test func(u user)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		site := proxmox.NewSite(3)
		prepare(site)
		u := user{T: t, hardware: &hardware{}, token: proxmox.AdminToken, address: "proxmox.test"}
		u.Simulator = proxmox.Start(site, sim.Options{Hardware: u.hardware})
		defer u.Close()
		test(u)
	})
}

func (u user) as(token proxmox.Token) user {
	u.token = token
	return u
}

// via addresses one host.
func (u user) via(host string) user {
	u.address = host + ".test"
	return u
}

// configure sets keys, of the form name=value, as root can. An empty value removes the key.
func (u user) configure(vmid int, keys ...string) {
	u.Edit(func(site *proxmox.Site) {
		for _, key := range keys {
			name, value, _ := strings.Cut(key, "=")
			if site.VMs[vmid].Config[name] = value; value == "" {
				delete(site.VMs[vmid].Config, name)
			}
		}
	})
}

// grant gives PoolToken privileges on a path.
func (u user) grant(path string, privileges ...string) {
	u.Edit(func(site *proxmox.Site) {
		account := site.Account(proxmox.PoolToken.ID)
		account.ACLs = append(account.ACLs, proxmox.ACL{Path: path, Privileges: privileges})
	})
}

// outcome returns the refusal of a request, or else the exit status and the log of its task.
func (u user) outcome(answer *response) string {
	u.Helper()
	if answer.Code != http.StatusOK {
		return answer.String()
	}
	upid := data[string](u, answer)
	return u.wait(upid) + " " + u.do("GET "+taskPath(upid)+"/log").Body.String()
}

type response struct {
	*httptest.ResponseRecorder
	reason string
}

func (r *response) SetReason(reason string) { r.reason = reason }

func (r *response) String() string { return fmt.Sprintf("%d %s %s", r.Code, r.reason, r.Body) }

func (u user) send(method, path, contentType string, body []byte) *response {
	request := httptest.NewRequest(method, "https://"+u.address+":8006/api2/json/"+path, bytes.NewReader(body))
	request.Header.Set("Authorization", u.token.Header())
	request.Header.Set("User-Agent", "nodeyard")
	request.Header.Set("Content-Type", contentType)
	answer := &response{ResponseRecorder: httptest.NewRecorder()}
	u.ServeHTTP(answer, request)
	return answer
}

// do sends "METHOD path" with parameters of the form name=value.
func (u user) do(request string, params ...string) *response {
	method, path, _ := strings.Cut(request, " ")
	form := url.Values{}
	for _, param := range params {
		name, value, _ := strings.Cut(param, "=")
		form.Add(name, value)
	}
	if method == http.MethodGet || method == http.MethodDelete {
		return u.send(method, path+"?"+form.Encode(), "", nil)
	}
	return u.send(method, path, "application/x-www-form-urlencoded", []byte(form.Encode()))
}

func data[Data any](u user, answer *response) Data {
	u.Helper()
	var body struct{ Data Data }
	if err := json.Unmarshal(answer.Body.Bytes(), &body); answer.Code != http.StatusOK || err != nil {
		u.Fatalf("got %v (%v)", answer, err)
	}
	return body.Data
}

func (u user) begin(request string, params ...string) string {
	u.Helper()
	return data[string](u, u.do(request, params...))
}

func taskPath(upid string) string { return "nodes/" + strings.Split(upid, ":")[1] + "/tasks/" + upid }

func (u user) exit(upid string) string {
	u.Helper()
	return data[struct{ ExitStatus string }](u, u.do("GET "+taskPath(upid)+"/status")).ExitStatus
}

func (u user) until(what string, done func() bool) {
	u.Helper()
	for deadline := time.Now().Add(10 * time.Minute); !done(); time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			u.Fatalf("gave up waiting for %s", what)
		}
	}
}

func (u user) wait(upid string) string {
	u.Helper()
	u.until(upid, func() bool { return u.exit(upid) != "" })
	return u.exit(upid)
}

// must sends a request that has to succeed, with its task if it has one.
func (u user) must(request string, params ...string) {
	u.Helper()
	if upid := u.begin(request, params...); upid != "" {
		equal(u, u.wait(upid), "OK")
	}
}

func equal[T comparable](u user, got, want T) {
	u.Helper()
	if got != want {
		u.Fatalf("got %v, want %v", got, want)
	}
}

func contains[T any](u user, got T, parts ...string) {
	u.Helper()
	for _, part := range parts {
		if !strings.Contains(fmt.Sprint(got), part) {
			u.Fatalf("got %v, want %q in it", got, part)
		}
	}
}

const cloneTemplate = "POST nodes/pve1/qemu/9000/clone"

func mark(vmid int) string { return fmt.Sprintf("nodeyard-%024x", vmid) }

func description(mark, holder string, vmid int) string {
	return fmt.Sprintf("description=Made by Nodeyard.\nnodeyard-mark: %s\nnodeyard-holder: default/%s\nnodeyard-vmid: %d\n", mark, holder, vmid)
}

func cloneParams(vmid int, more ...string) []string {
	name := fmt.Sprintf("m%d", vmid)
	return append(more, fmt.Sprintf("newid=%d", vmid), "name=vm-"+name, "pool="+proxmox.DefaultPool, description(mark(vmid), name, vmid))
}

func (u user) clone(vmid int, more ...string) {
	u.Helper()
	u.must(cloneTemplate, cloneParams(vmid, more...)...)
}

func (u user) vm(vmid int) proxmox.VM {
	u.Helper()
	vm, found := u.VM(vmid)
	if !found {
		u.Fatalf("there is no VM %d", vmid)
	}
	return vm
}

func (u user) mac(vmid int) string { return u.vm(vmid).Config["net0"][len("virtio="):][:17] }

type row struct {
	ID, Name, Status, Node, Pool, Lock string
	MaxMem, Mem                        int64
}

func (u user) row(id string) row {
	u.Helper()
	rows := data[[]row](u, u.do("GET cluster/resources"))
	if i := slices.IndexFunc(rows, func(r row) bool { return r.ID == id }); i >= 0 {
		return rows[i]
	}
	return row{}
}

func (u user) upload(host, storage, name string, file []byte, fields ...string) *response {
	var body bytes.Buffer
	writer := multipart.NewWriter(&body)
	for _, field := range fields {
		name, value, _ := strings.Cut(field, "=")
		_ = writer.WriteField(name, value)
	}
	part, _ := writer.CreateFormFile("filename", name)
	_, _ = part.Write(file)
	_ = writer.Close()
	return u.send(http.MethodPost, "nodes/"+host+"/storage/"+storage+"/upload", writer.FormDataContentType(), body.Bytes())
}

// seed puts an ISO in place of the cloud-init drive of a VM on the first host.
func (u user) seed(vmid int, files map[string]string) {
	u.Helper()
	equal(u, u.wait(data[string](u, u.upload("pve1", "local", mark(vmid)+".iso", makeISO("cidata", files), "content=iso"))), "OK")
	u.must(fmt.Sprintf("PUT nodes/pve1/qemu/%d/config", vmid), "ide2=local:iso/"+mark(vmid)+".iso,media=cdrom", "agent=1")
}

// makeISO writes just enough of ISO 9660, with Rock Ridge names.
func makeISO(label string, files map[string]string) []byte {
	const sector, root = 2048, 18
	record := func(at, size int, name string) []byte {
		r := append(make([]byte, 32), 1, 'X', 'N', 'M', byte(5+len(name)), 1, 0)
		r = append(r, name...)
		r[0] = byte(len(r))
		binary.LittleEndian.PutUint32(r[2:], uint32(at))
		binary.LittleEndian.PutUint32(r[10:], uint32(size))
		return r
	}
	image := make([]byte, (root+1)*sector)
	copy(image[16*sector:], "\x01CD001")
	copy(image[16*sector+40:], fmt.Sprintf("%-32s", label))
	copy(image[16*sector+156:], record(root, sector, ""))
	copy(image[17*sector:], "\xffCD001")
	var directory []byte
	for _, name := range slices.Sorted(maps.Keys(files)) {
		directory = append(directory, record(len(image)/sector, len(files[name]), name)...)
		image = append(image, files[name]...)
		image = append(image, make([]byte, sector-len(image)%sector)...)
	}
	copy(image[root*sector:], directory)
	return image
}
