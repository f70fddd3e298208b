package proxmox_test

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/nodeyard/nodeyard/internal/sandbox/sim/proxmox"
)

var isoContent = []byte("the cluster's keys")

// sendISO uploads with a checksum, and returns nil if the connection is dropped.
func (u user) sendISO(host, name string) (answer *response) {
	defer func() {
		if cause := recover(); cause != nil {
			equal[any](u, cause, http.ErrAbortHandler)
		}
	}()
	return u.upload(host, "local", name, isoContent, "content=iso", "checksum-algorithm=sha256", fmt.Sprintf("checksum=%x", sha256.Sum256(isoContent)))
}

func (u user) strays() (hosts string) {
	u.Edit(func(site *proxmox.Site) {
		for _, stray := range site.StrayUploads {
			equal(u, string(stray.Data), string(isoContent))
			hosts += stray.Host
		}
	})
	return hosts
}

func TestWhichFailedUploadsLeaveACopy(t *testing.T) {
	for name, c := range map[string]struct {
		prepare    func(*proxmox.Site)
		host, want string
		strayOn    string
	}{
		"SSH is down":           {func(s *proxmox.Site) { s.Host("pve2").SSHDown = true }, "pve2", "500 can't activate storage 'local' on node 'pve2'", "pve1"},
		"the host is down":      {func(s *proxmox.Site) { s.Host("pve2").Down = true }, "pve2", "exit code 255", "pve1"},
		"a disabled storage":    {func(s *proxmox.Site) { s.Storage("local").Disabled = true }, "pve1", "is disabled", "pve1"},
		"an inactive storage":   {func(s *proxmox.Site) { s.Storage("local").Offline = []string{"pve1"} }, "pve1", "is not online", "pve1"},
		"the same, through SSH": {func(s *proxmox.Site) { s.Storage("local").Offline = []string{"pve2"} }, "pve2", "TASK OK", "pve2"},
		"a killed task": {
			func(s *proxmox.Site) { s.Faults = []proxmox.Fault{{Task: proxmox.TaskUpload, Kill: true}} }, "pve1", "unexpected status", "pve1",
		},
		"a full storage":  {func(s *proxmox.Site) { s.Storage("local").Full = true }, "pve1", "import failed: cp: error writing '/var/lib/vz/template/iso/a.iso': No space", ""},
		"a full /var/tmp": {func(s *proxmox.Site) { s.Host("pve1").TempFull = true }, "pve2", "failed -  write to temporary file failed - \n", ""},
		"no privilege":    {func(s *proxmox.Site) { s.Revoke(proxmox.PoolToken, "Datastore.AllocateTemplate") }, "pve1", "403 Permission check failed", ""},
	} {
		t.Run(name, func(t *testing.T) {
			simulate(t, c.prepare, func(u user) {
				u = u.as(proxmox.PoolToken)
				contains(u, u.outcome(u.sendISO(c.host, "a.iso")), c.want)
				equal(u, u.strays(), c.strayOn)
				equal(u, len(u.Inventory()), 0)
			})
		})
	}
}

func TestASlowLoginDropsTheUploadWithoutATrace(t *testing.T) {
	simulate(t, func(site *proxmox.Site) { site.Host("pve2").SSHDelay = 3 * time.Second }, func(u user) {
		began := time.Now()
		equal(u, u.sendISO("pve2", "a.iso"), nil)
		equal(u, time.Since(began), 5*time.Second)
		u.until("its task to fail", func() bool { return len(data[[]row](u, u.do("GET nodes/pve1/tasks", "errors=1"))) == 1 })
		equal(u, len(u.Inventory())+len(u.strays()), 0)

		contains(u, u.outcome(u.via("pve2").sendISO("localhost", "a.iso")), "TASK OK")
		contains(u, u.Inventory(), "pve2/local:iso/a.iso")

		u.Edit(func(site *proxmox.Site) { site.Host("pve2").SSHDelay = 2 * time.Second })
		began = time.Now()
		answer := u.sendISO("pve2", "b.iso")
		equal(u, time.Since(began), 4*time.Second)
		contains(u, u.outcome(answer), "TASK OK")
	})
}

func TestDeletingTheLastISOFailsAnUploadUnderWay(t *testing.T) {
	for isos, want := range map[int]string{1: "cp: cannot create regular file", 2: "TASK OK"} {
		simulate(t, realistic, func(u user) {
			u.Edit(func(site *proxmox.Site) {
				for i := range isos {
					site.AddISO("pve1", "local", mark(i)+".iso", isoContent)
				}
			})
			upload := u.sendISO("pve1", "a.iso")
			u.must("DELETE nodes/pve1/storage/local/content/iso/" + mark(0) + ".iso")
			contains(u, u.outcome(upload), want)
			contains(u, u.outcome(u.sendISO("pve1", "b.iso")), "TASK OK")
		})
	}
}
