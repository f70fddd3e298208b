package proxmox_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/nodeyard/nodeyard/internal/sandbox/sim"
	"github.com/nodeyard/nodeyard/internal/sandbox/sim/proxmox"
)

func TestWrongRequestsAreRefusedAsByProxmox(t *testing.T) {
	const config = "PUT nodes/pve1/qemu/100/config"
	simulate(t, instant, func(u user) {
		u.clone(100)
		for _, c := range []struct{ request, params, want string }{
			{"GET nowhere", "", "501 Method 'GET /nowhere' not implemented"},
			{"GET version", "x=1", `"x":"property is not defined in schema`},
			{"GET cluster/nextid", "vmid=100", `"vmid":"VM 100 already exists"`},
			{"GET cluster/nextid", "vmid=99", "does not look like a valid VM ID"},
			{"GET nodes/pve9/qemu/100/config", "", "500 hostname lookup 'pve9' failed"},
			{"GET nodes/pve2/qemu/100/config", "", "500 Configuration file 'nodes/pve2/qemu-server/100.conf' does not exist"},
			{"GET nodes/pve1/tasks/UPID:pve1:1:1:1:qmstart:100:root@pam:/status", "", `"upid":"no such task"`},
			{cloneTemplate, "", `"newid":"property is missing and it is not optional"`},
			{cloneTemplate, "newid=101 full=true", "type check ('boolean') failed - got 'true'"},
			{cloneTemplate, "newid=101 tags=a", "400 Parameter verification failed."},
			{cloneTemplate, "newid=101 name=a_b", "valid DNS name"},
			{cloneTemplate, "newid=101 pool=none", "403 Permission check failed (pool 'none' does not exist)"},
			{cloneTemplate, "newid=101 target=pve9", "500 no such cluster node 'pve9'"},
			{cloneTemplate, "newid=101 storage=shared", "500 parameter 'storage' not allowed for linked clones"},
			{cloneTemplate, "newid=101 full=1 storage=local", "storage 'local' does not support vm images"},
			{cloneTemplate, "newid=101 full=1 storage=local-lvm target=pve2", "500 can't clone to non-shared storage 'local-lvm'"},
			{cloneTemplate, "newid=100", "500 unable to create VM 100: config file already exists"},
			{config, "", "500 no options specified"},
			{config, "tags=a/b", "invalid characters in tag"},
			{config, "cores=2 cores=3", "400"},
			{config, "net0=virtio,tag=5000", "maximum value of 4094"},
			{config, "ide4=none", "400"},
			{config, "ide0=shared:1,iothread=1", "400"},
			{config, "ide0=local:iso/none.iso,media=cdrom", "500 volume 'local:iso/none.iso' does not exist"},
			{config, "cores=4 digest=stale", "500 checksum mismatch"},
			{config, "cores=4 delete=cores", "at the same time"},
			{config, "delete=lock", "500 only root can set 'lock' config"},
			{config, "cores=4 skiplock=1", "Only root may use this option."},
			{config, "boot=order=scsi7", "500 invalid bootorder"},
			{"POST nodes/pve1/qemu/100/status/reset", "", "500 VM 100 not running"},
			{"POST nodes/pve1/qemu/100/migrate", "target=pve1", "target is local node."},
		} {
			contains(u, u.do(c.request, strings.Fields(c.params)...), c.want)
		}
		contains(u, u.send(http.MethodDelete, "nodes/pve1/qemu/100", "", []byte("purge=1")), "501 Unexpected content for method 'DELETE'")
		contains(u, u.send(http.MethodPut, "nodes/pve1/qemu/100/config", "", []byte("tags=a;b")), `"b":"property is not defined`)
		contains(u, u.send(http.MethodPut, "nodes/pve1/qemu/100/config", "application/json", []byte(`{"cores":3,"onboot":true}`)), "200")
		equal(u, u.vm(100).Config["cores"]+u.vm(100).Config["onboot"], "31")
	})
}

func TestWrongTokenIsRefusedAfterThreeSeconds(t *testing.T) {
	simulate(t, realistic, func(u user) {
		start := time.Now()
		equal(u, u.as(proxmox.Token{ID: proxmox.AdminToken.ID, Secret: "wrong"}).do("GET version").String(), "401 Authentication failed! ")
		equal(u, time.Since(start), 3*time.Second)
	})
}

func TestErrorTextIsSentWhereTheModeSays(t *testing.T) {
	const text = "Configuration file 'nodes/pve1/qemu-server/100.conf' does not exist"
	for mode, want := range map[proxmox.ErrorText]string{
		proxmox.PhraseAndMessage: "500 " + text + ` {"data":null,"message":"` + text + `\n"}`,
		proxmox.PhraseOnly:       "500 " + text + ` {"data":null}`,
		proxmox.NoText:           `500 Internal Server Error {"data":null}`,
	} {
		site := proxmox.NewSite(1)
		site.ErrorText = mode
		simulator := proxmox.Start(site, sim.Options{})
		t.Cleanup(simulator.Close)
		server := httptest.NewTLSServer(simulator)
		t.Cleanup(server.Close)
		request, _ := http.NewRequestWithContext(t.Context(), http.MethodGet, server.URL+"/api2/json/nodes/pve1/qemu/100/config", nil)
		request.Header.Set("Authorization", proxmox.AdminToken.Header())
		answer, err := server.Client().Do(request)
		if err != nil {
			t.Fatal(err)
		}
		body, err := io.ReadAll(answer.Body)
		answer.Body.Close()
		if got := answer.Status + " " + string(body); got != want || err != nil {
			t.Errorf("got %s (%v), want %s", got, err, want)
		}
	}
}

func TestPoolTokenSeesOnlyItsPool(t *testing.T) {
	simulate(t, instant, func(u user) {
		u.CreateVM(proxmox.VMSpec{VMID: 100})
		u = u.as(proxmox.PoolToken)
		equal(u, u.row("qemu/100"), row{})
		contains(u, u.do("GET nodes/pve1/qemu/101/config"), "403 Permission check failed (/vms/101, VM.Audit)")
		contains(u, u.do(cloneTemplate, "newid=101"), "403")
		u.clone(101)
		equal(u, u.row("qemu/101").Pool, proxmox.DefaultPool)
		contains(u, u.do("PUT nodes/pve1/qemu/101/config", "net1=virtio,bridge=vmbr9"), "403", "/sdn/zones/localnetwork/vmbr9, SDN.Use")

		granted := data[map[string]map[string]int](u, u.do("GET access/permissions"))
		contains(u, granted["/"], "map[Sys.Audit:0]")
		equal(u, len(granted["/vms"]), 0)
		equal(u, granted["/pool/kubernetes"]["VM.Allocate"], 1)
		contains(u, granted["/vms/101"], "VM.Allocate:0", "VM.GuestAgent.Audit:0")
		contains(u, u.do("GET access/permissions", "path=/nodes/pve2"), `{"/nodes/pve2":{"Sys.Audit":1}}`)

		u.Edit(func(site *proxmox.Site) {
			site.Version = 8
			site.Revoke(proxmox.PoolToken, "VM.Config.Cloudinit")
			site.Revoke(proxmox.PoolToken, "Sys.Audit")
		})
		contains(u, u.do("GET access/permissions", "path=/vms/101"), `"VM.Migrate":0,"VM.Monitor":0,`)
		contains(u, u.do("PUT nodes/pve1/qemu/101/config", "delete=ide2"), "403", "VM.Config.Cloudinit")
		equal(u, u.row("node/pve1"), row{ID: "node/pve1", Node: "pve1", Status: "online"})
	})
}

func TestListLagsBehindForNamesAndStates(t *testing.T) {
	simulate(t, realistic, func(u user) {
		u.CreateVM(proxmox.VMSpec{VMID: 100, Name: "old", Host: "pve2"})
		equal(u, u.row("qemu/100"), row{ID: "qemu/100", Node: "pve2", Status: "unknown"})
		time.Sleep(10 * time.Second)
		equal(u, u.row("node/pve2").Mem, 2<<30)
		u.CreateVM(proxmox.VMSpec{VMID: 100, Name: "new", Host: "pve2"})
		equal(u, u.row("qemu/100").Name, "old")
		time.Sleep(10 * time.Second)
		u.SetHostDown("pve2", true)
		time.Sleep(4 * time.Minute)
		equal(u, u.row("node/pve2").Status+" "+u.row("qemu/100").Name+" "+u.row("qemu/100").Status, "offline new running")
		time.Sleep(time.Minute)
		equal(u, u.row("qemu/100").Status, "unknown")
	})
}

func TestHostsThatAreDownTakeTheirVMsAndTheQuorum(t *testing.T) {
	simulate(t, instant, func(u user) {
		u.clone(100, "target=pve2")
		u.must("POST nodes/pve2/qemu/100/status/start")
		u.SetHostDown("pve2", true)
		contains(u, u.hardware.events, "on vm-100 off vm-100")
		equal(u, u.do("GET nodes/pve2/qemu/100/config").String(), "595 No route to host ")
		direct := u
		direct.address = "pve2.example"
		contains(u, direct.do("GET version"), "503", "<html>")

		u.SetHostDown("pve3", true)
		contains(u, u.do(cloneTemplate, cloneParams(101)...), "500 cluster not ready - no quorum?")
		u.RemoveHost("pve2")
		u.RemoveHost("pve3")
		equal(u, len(u.Inventory()), 0)
		u.clone(101, "target=pve1")
	})
}

func TestUploadRunsOnTheHostThatTookIt(t *testing.T) {
	simulate(t, instant, func(u user) {
		u.address = "pve3.example"
		upid := data[string](u, u.upload("pve2", "local", "nodeyard-a b.iso", []byte("x"), "content=iso"))
		contains(u, upid, "UPID:pve3:", ":imgcopy::")
		contains(u, u.do("GET nodes/pve2/storage/local/content", "content=iso"), `"volid":"local:iso/nodeyard-a_b.iso"`)
		contains(u, u.do("GET nodes/pve3/storage/local/content"), `{"data":[]}`)
		contains(u, u.Inventory(), "pve2/local:iso/nodeyard-a_b.iso ISO")

		contains(u, u.upload("pve2", "local", "a.txt", []byte("x"), "content=iso"), "wrong file extension")
		contains(u, u.upload("pve2", "local-lvm", "a.iso", []byte("x"), "content=iso"), "can't upload to storage type 'lvmthin'")
		contains(u, u.upload("pve2", "local", "a.iso", []byte("x"), "checksum=00", "content=iso"), "500 wrong field name 'content'")
		contains(u, u.exit(data[string](u, u.upload("pve2", "local", "a.iso", []byte("x"), "content=iso", "checksum-algorithm=md5", "checksum=00"))), "checksum mismatch")
		for range 2 {
			u.must("DELETE nodes/pve2/storage/local/content/local:iso%2Fnodeyard-a_b.iso")
		}
		equal(u, len(u.Inventory())+len(u.Violations()), 0)
	})
}
