package proxmox_test

import (
	"testing"

	"github.com/nodeyard/nodeyard/internal/sandbox/sim/proxmox"
)

func TestAnAdministratorGrantsAndRevokesThroughTheAPI(t *testing.T) {
	simulate(t, instant, func(u user) {
		const toUser = "users=nodeyard@pve"
		pool := u.as(proxmox.PoolToken)
		download := func() *response {
			return pool.do(downloadToLocal, downloadParams(proxmox.DefaultImageURL)...)
		}
		contains(u, pool.do("PUT access/acl", "path=/", "roles=Administrator", toUser), "403")
		contains(u, u.do("POST access/roles", "roleid=Net", "privs=Sys.AccessNetwrk"), "400", "invalid privilege")
		contains(u, u.do("PUT access/acl", "path=/nodes", "roles=Net", toUser), "role 'Net' does not exist")
		contains(u, u.do("PUT access/acl", "path=/node", "roles=PVEAuditor", toUser), "invalid ACL path")

		u.must("POST access/roles", "roleid=Net", "privs=Sys.AccessNetwork")
		separate := proxmox.Token{ID: "nodeyard@pve!other", Secret: data[struct{ Value string }](u, u.do("POST access/users/nodeyard@pve/token/other")).Value}
		u.must("PUT access/acl", "path=/nodes", "roles=Net", toUser)
		contains(u, download(), "200")
		contains(u, u.as(separate).do("GET access/permissions"), `{"data":{}}`)
		u.must("PUT access/acl", "path=/nodes", "roles=Net", toUser, "delete=1")
		contains(u, download(), "403")

		u.must("PUT access/roles/NodeyardHosts", "privs=Sys.AccessNetwork", "append=1")
		contains(u, download(), "200")
		contains(u, pool.do("GET cluster/status"), "200")
	})
}
