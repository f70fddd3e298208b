package proxmox

import (
	"slices"
	"strings"
)

// The roles of docs/get-started/proxmox.md. A test runs that page's commands, and compares the result.
const (
	// poolRole has the guest agent's privilege of both versions. Each ignores the other's.
	poolRole = `Pool.Audit VM.Allocate VM.Audit VM.PowerMgmt VM.Migrate VM.Config.CDROM VM.Config.Cloudinit VM.Config.CPU
		VM.Config.Disk VM.Config.Memory VM.Config.Network VM.Config.Options VM.GuestAgent.Audit VM.Monitor`
	templateRole = "VM.Audit VM.Clone"
	diskRole     = "Datastore.AllocateSpace Datastore.Audit"
	isoRole      = "Datastore.Allocate Datastore.AllocateTemplate Datastore.Audit"
	bridgeRole   = "SDN.Use"
	hostRole     = "Sys.Audit"
)

func grant(path string, roles ...string) ACL {
	privileges := strings.Fields(strings.Join(roles, " "))
	slices.Sort(privileges)
	return ACL{Path: path, Privileges: slices.Compact(privileges)}
}

// QuorumACL lets a token read whether a host has quorum, and nothing below the root.
func QuorumACL() ACL {
	acl := grant("/", hostRole)
	acl.NoPropagate = true
	return acl
}

// leastPrivileges are PoolToken's, but for those on templates, which AddTemplate grants.
func leastPrivileges() []ACL {
	return []ACL{
		grant("/pool/"+DefaultPool, poolRole),
		grant("/storage/"+LocalISOStorage, isoRole),
		grant("/storage/"+LocalDiskStorage, diskRole),
		grant("/storage/"+SharedStorage, diskRole, isoRole),
		grant("/sdn/zones/localnetwork/vmbr0", bridgeRole),
		grant("/sdn/zones/localnetwork/vmbr1", bridgeRole),
		grant("/nodes", hostRole),
		QuorumACL(),
	}
}
