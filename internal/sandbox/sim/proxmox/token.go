package proxmox

import "strings"

// The roles of testdata/guide.sh, with which sites were set up by hand. A test runs it, and compares the result.
const (
	poolRole     = "NodeyardPool"
	templateRole = "NodeyardTemplate"
	diskRole     = "NodeyardDisks"
	isoRole      = "NodeyardISOs"
	bridgeRole   = "NodeyardBridge"
	hostRole     = "NodeyardHosts"
)

var guideRoles = map[string]string{
	// It has the guest agent's privilege of both versions. Each ignores the other's.
	poolRole: `Pool.Audit VM.Allocate VM.Audit VM.PowerMgmt VM.Migrate VM.Config.CDROM VM.Config.Cloudinit VM.Config.CPU
		VM.Config.Disk VM.Config.Memory VM.Config.Network VM.Config.Options VM.GuestAgent.Audit VM.Monitor`,
	templateRole: "VM.Audit VM.Clone",
	diskRole:     "Datastore.AllocateSpace Datastore.Audit",
	isoRole:      "Datastore.Allocate Datastore.AllocateTemplate Datastore.Audit",
	bridgeRole:   "SDN.Use",
	hostRole:     "Sys.Audit",
}

func grant(path string, privileges ...string) ACL { return ACL{Path: path, Privileges: privileges} }

func grantRole(path, role string) ACL {
	return ACL{Path: path, Role: role, Privileges: strings.Fields(guideRoles[role])}
}

// QuorumACL lets a token read whether a host has quorum, and nothing below the root.
func QuorumACL() ACL {
	acl := grantRole("/", hostRole)
	acl.NoPropagate = true
	return acl
}

// leastPrivileges are PoolToken's, but for those on templates, which AddTemplate grants.
func leastPrivileges() []ACL {
	return []ACL{
		grantRole("/pool/"+DefaultPool, poolRole),
		grantRole("/storage/"+LocalISOStorage, isoRole),
		grantRole("/storage/"+LocalDiskStorage, diskRole),
		grantRole("/storage/"+SharedStorage, diskRole),
		grantRole("/storage/"+SharedStorage, isoRole),
		grantRole("/sdn/zones/localnetwork/vmbr0", bridgeRole),
		grantRole("/sdn/zones/localnetwork/vmbr1", bridgeRole),
		grantRole("/nodes", hostRole),
		QuorumACL(),
	}
}
