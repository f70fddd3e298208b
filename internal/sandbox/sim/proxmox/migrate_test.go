package proxmox_test

import (
	"testing"

	"github.com/nodeyard/nodeyard/internal/sandbox/sim/proxmox"
)

func TestAMigrationEndsLockedOnTheTargetWithItsTaskOnTheSource(t *testing.T) {
	simulate(t, realistic, func(u user) {
		u.clone(100)
		upid := u.begin("POST "+vm100+"/migrate", "target=pve2")
		u.until("the move", func() bool { return u.vm(100).Host == "pve2" })
		contains(u, u.do("GET nodes/pve2/qemu/100/config"), `"lock":"migrate"`)
		contains(u, u.do("GET nodes/pve2/tasks", "source=active"), `{"data":[]}`)
		contains(u, u.do("GET nodes/pve1/tasks", "source=active"), upid)
		equal(u, u.wait(upid)+u.vm(100).Config["lock"], "OK")
	})
}

func TestAMigrationNeedsSSHAndATargetWithQuorum(t *testing.T) {
	simulate(t, instant, func(u user) {
		u.clone(100)
		for _, host := range []string{"pve1", "pve2"} {
			u.Edit(func(site *proxmox.Site) { site.Host(host).SSHDown = true })
			contains(u, u.outcome(u.do("POST "+vm100+"/migrate", "target=pve2")), "migration aborted", "Can't connect")
			u.Edit(func(site *proxmox.Site) { site.Host(host).SSHDown = false })
		}
		u.SetHostIsolated("pve2", true)
		contains(u, u.outcome(u.do("POST "+vm100+"/migrate", "target=pve2")), "migration problems")
		equal(u, u.vm(100).Host+" "+u.vm(100).Config["lock"], "pve2 migrate")
	})
}
