package server_test

import (
	"bufio"
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/nodeyard/nodeyard/internal/cli"
	"github.com/nodeyard/nodeyard/internal/sandbox/sim"
	simmaas "github.com/nodeyard/nodeyard/internal/sandbox/sim/maas"
	simproxmox "github.com/nodeyard/nodeyard/internal/sandbox/sim/proxmox"
	"github.com/nodeyard/nodeyard/test/server"
	"github.com/nodeyard/nodeyard/test/support/maasuser"
	"github.com/nodeyard/nodeyard/test/support/world"
)

// simulate runs `nodeyard simulate`, and returns the environment of a user who has sourced what it printed.
func simulate(t *testing.T, backend, lastVariable string, flags ...string) map[string]string {
	t.Helper()
	ctx, stop := context.WithCancel(t.Context())
	printed, out := io.Pipe()
	done := make(chan struct{})
	go func() {
		defer close(done)
		defer out.Close()
		cli.Run(ctx, append([]string{"simulate", backend}, flags...), out, t.Output())
	}()
	t.Cleanup(func() { stop(); printed.Close(); <-done })

	env := map[string]string{"TEMPLATE_VMID": "9000", "WORKER_MACHINE_IMAGE": simmaas.DefaultImage}
	for lines := bufio.NewScanner(printed); env[lastVariable] == "" && lines.Scan(); {
		name, value, _ := strings.Cut(strings.TrimPrefix(lines.Text(), "export "), "=")
		env[name] = strings.Trim(value, "'")
	}
	go func() { _, _ = io.Copy(io.Discard, printed) }()
	return env
}

func lookUp(env map[string]string) server.Environment {
	return func(name string) string { return env[name] }
}

var hurried = pace{settle: 2 * time.Second, poll: 200 * time.Millisecond}

func open(t *testing.T, backend string, env server.Environment, pool string) world.Target {
	t.Helper()
	target, err := targets[backend](env, pool)
	if err != nil {
		t.Fatal(err)
	}
	return target
}

func TestTheFirstLivesAgainstNodeyardSimulate(t *testing.T) {
	t.Parallel()
	for _, site := range []struct{ backend, lastVariable, pool string }{
		{"proxmox", "PROXMOX_ROOT_CA_BASE64", simproxmox.DefaultPool}, {"maas", "MAAS_API_KEY", simmaas.DefaultPool},
	} {
		t.Run(site.backend, func(t *testing.T) {
			t.Parallel()
			env := simulate(t, site.backend, site.lastVariable)
			env["PROXMOX_TOKEN"], env["PROXMOX_SECRET"] = env["PROXMOX_POOL_TOKEN"], env["PROXMOX_POOL_SECRET"]
			runLives(t, paced{open(t, site.backend, lookUp(env), site.pool), hurried}, lives[:3])
		})
	}
}

func TestAnEvacuationAgainstNodeyardSimulate(t *testing.T) {
	t.Parallel()
	env := simulate(t, "proxmox", "PROXMOX_ROOT_CA_BASE64", "--speed", "100")
	env["PROXMOX_TOKEN"], env["PROXMOX_SECRET"] = env["PROXMOX_POOL_TOKEN"], env["PROXMOX_POOL_SECRET"]
	runEvacuations(t, paced{open(t, "proxmox", lookUp(env), simproxmox.DefaultPool), hurried}, evacuations[1:])
}

func TestImagesAndHardwareAgainstNodeyardSimulate(t *testing.T) {
	t.Parallel()
	// These lives mostly wait, so all run at once, whatever -parallel allows.
	var all sync.WaitGroup
	defer all.Wait()
	for _, l := range imageLives[:4] {
		all.Go(func() {
			t.Run("proxmox", func(t *testing.T) {
				env := simulate(t, "proxmox", "PROXMOX_ROOT_CA_BASE64", "--speed", "100")
				env["PROXMOX_IMAGE_URL"], env["PROXMOX_PCI_MAPPING"] = simproxmox.DefaultImageURL, "gpu"
				env["PROXMOX_IMAGE_CHECKSUM"] = simproxmox.NewSite(1).Images[simproxmox.DefaultImageURL].Checksum("sha256")
				runImageLives(t, paced{open(t, "proxmox", lookUp(env), simproxmox.DefaultPool), hurried}, lookUp(env), []imageLife{l})
			})
		})
	}
}

// wantStopped sends writes through the fence, and checks that the server behind it has got none.
func wantStopped(t *testing.T, target world.Target, writesSeen func() int, requests ...*http.Request) {
	t.Helper()
	fence, _ := target.Start(nil)
	for _, request := range requests {
		before := writesSeen()
		fence.ServeHTTP(httptest.NewRecorder(), request)
		if writesSeen() != before || len(target.Violations()) != 1 {
			t.Errorf("%s %s was not stopped", request.Method, request.URL)
		}
	}
}

// serve returns a simulator's URL, and a count of the writes that have reached it.
func serve(t *testing.T, simulator http.Handler) (string, func() int) {
	t.Helper()
	writes := make(chan struct{}, 100)
	listener := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodGet {
			writes <- struct{}{}
		}
		simulator.ServeHTTP(w, r)
	}))
	t.Cleanup(listener.Close)
	return listener.URL, func() int { return len(writes) }
}

func TestTheFenceKeepsProxmoxsOtherGuestsSafeFromAnAdminsToken(t *testing.T) {
	site := simproxmox.Start(simproxmox.NewSite(1), sim.Options{})
	defer site.Close()
	site.CreateVM(simproxmox.VMSpec{VMID: 100, Name: "outside"})
	site.CreateVM(simproxmox.VMSpec{VMID: 101, Name: "inside", Pool: simproxmox.DefaultPool})
	location, writes := serve(t, site)
	env := map[string]string{"PROXMOX_URL": location, "PROXMOX_TOKEN": simproxmox.AdminToken.ID, "PROXMOX_SECRET": simproxmox.AdminToken.Secret, "TEMPLATE_VMID": "9000"}
	env["PROXMOX_IMAGE_URL"] = simproxmox.DefaultImageURL
	write := func(method, path, body string) *http.Request {
		request := httptest.NewRequestWithContext(t.Context(), method, "https://"+world.Server+"/api2/json/"+path, strings.NewReader(body))
		request.Header.Set("Authorization", simproxmox.AdminToken.Header())
		return request
	}
	wantStopped(t, open(t, "proxmox", lookUp(env), simproxmox.DefaultPool), writes,
		write(http.MethodDelete, "nodes/pve1/qemu/100", ""),
		write(http.MethodPost, "nodes/pve1/qemu/101/status/stop", ""),
		write(http.MethodPut, "nodes/pve1/qemu/9000/config", "cores=1"),
		write(http.MethodPost, "nodes/pve1/qemu/9000/clone", "newid=102"),
		write(http.MethodPost, "nodes/pve1/qemu/9000/clone", "newid=101&pool=kubernetes"),
		write(http.MethodPost, "nodes/pve1/qemu/100/clone", "newid=102&pool=kubernetes"),
		write(http.MethodPost, "nodes/pve1/storage/local/upload", `filename="ubuntu.iso"`),
		write(http.MethodDelete, "nodes/pve1/storage/local/content/local:iso%2Fnodeyard-00.iso", ""),
		write(http.MethodDelete, "nodes/pve1/tasks/UPID:pve1:1", ""),
		write(http.MethodDelete, "pools/kubernetes", ""),
		write(http.MethodPost, "nodes/pve1/qemu/101/template", ""),
		write(http.MethodPost, "nodes/pve1/qemu", "vmid=102"),
		write(http.MethodPost, "nodes/pve1/qemu", "vmid=101&pool=kubernetes"),
		write(http.MethodPost, "nodes/pve1/qemu", "vmid=102&pool=kubernetes&archive=local:backup/theirs.vma"),
		write(http.MethodPost, "nodes/pve1/qemu", "vmid=102&pool=kubernetes&scsi0=local-lvm:vm-100-disk-0"),
		write(http.MethodPost, "nodes/pve1/qemu?scsi0=local-lvm:vm-100-disk-0", "vmid=102&pool=kubernetes"),
		write(http.MethodPost, "nodes/pve1/qemu", "vmid=102&pool=kubernetes&scsi0=local-lvm:0,import-from=local:import/theirs.qcow2"),
		write(http.MethodPost, "nodes/pve1/qemu", "vmid=102&pool=kubernetes&hostpci0=mapping=gpu"),
		write(http.MethodPost, "nodes/pve1/storage/local/download-url", "content=import&filename=theirs.qcow2&url="+simproxmox.DefaultImageURL),
		write(http.MethodPost, "nodes/pve1/storage/local/download-url", "content=import&filename=nodeyard-"+strings.Repeat("0", 24)+"_1.raw&url=https://other.example/a"),
		write(http.MethodDelete, "nodes/pve1/storage/local/content/local:import%2Ftheirs.qcow2", ""))
}

func TestTheFenceKeepsMaassOtherHostsSafeFromAnAdminsKey(t *testing.T) {
	stock := simmaas.NewSite(3)
	stock.Pools = append(stock.Pools, "trial")
	outside, inUse, free := stock.Hosts[0], stock.Hosts[1], stock.Hosts[2]
	inUse.Pool, inUse.Status, free.Pool = "trial", simmaas.Deployed, "trial"
	site := simmaas.Start(stock, sim.Options{})
	defer site.Close()
	location, writes := serve(t, site)
	env := map[string]string{"MAAS_ENDPOINT": location, "MAAS_API_KEY": simmaas.AdminKey, "WORKER_MACHINE_IMAGE": simmaas.DefaultImage}
	post := func(path string, form url.Values) *http.Request {
		return maasuser.Request("http://"+world.Server+"/MAAS", simmaas.AdminKey, http.MethodPost, path, form)
	}
	wantStopped(t, open(t, "maas", lookUp(env), "trial"), writes,
		post("machines/?op=allocate", nil),
		post("machines/?op=allocate", url.Values{"system_id": {outside.SystemID}}),
		post("machines/?op=allocate", url.Values{"system_id": {inUse.SystemID}}),
		post("machines/?op=release", url.Values{"system_id": {free.SystemID}}),
		post("machines/"+inUse.SystemID+"/?op=release", nil),
		post("machines/"+free.SystemID+"/?op=deploy", nil),
		post("dnsresources/", nil))

	if _, err := server.Maas(lookUp(env), "misspelt"); err == nil || !strings.Contains(err.Error(), `"misspelt"`) {
		t.Errorf("a pool without hosts gives %v", err)
	}
}
