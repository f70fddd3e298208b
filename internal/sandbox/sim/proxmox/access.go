package proxmox

import (
	"cmp"
	"net/http"
	"slices"
	"strconv"
	"strings"
)

// The privileges to change parts of a VM's configuration.
const (
	configDisk      = "VM.Config.Disk"
	configCDROM     = "VM.Config.CDROM"
	configCPU       = "VM.Config.CPU"
	configMemory    = "VM.Config.Memory"
	configNetwork   = "VM.Config.Network"
	configHWType    = "VM.Config.HWType"
	configOptions   = "VM.Config.Options"
	configCloudinit = "VM.Config.Cloudinit"
)

var (
	configPrivileges = []string{configDisk, configCDROM, configCPU, configMemory, configNetwork, configHWType, configOptions, configCloudinit}
	allPrivileges    = append(strings.Fields(`
		Datastore.Allocate Datastore.AllocateSpace Datastore.AllocateTemplate Datastore.Audit Group.Allocate
		Mapping.Audit Mapping.Modify Mapping.Use Permissions.Modify Pool.Allocate Pool.Audit Realm.Allocate
		Realm.AllocateUser SDN.Allocate SDN.Audit SDN.Use Sys.AccessNetwork Sys.Audit Sys.Console Sys.Incoming
		Sys.Modify Sys.PowerMgmt Sys.Syslog User.Modify VM.Allocate VM.Audit VM.Backup VM.Clone VM.Console
		VM.GuestAgent.Audit VM.GuestAgent.FileRead VM.GuestAgent.FileSystemMgmt VM.GuestAgent.FileWrite
		VM.GuestAgent.Unrestricted VM.Migrate VM.Monitor VM.PowerMgmt VM.Snapshot VM.Snapshot.Rollback`), configPrivileges...)
)

func (s *Site) authenticate(header string) (*Account, error) {
	problem := "No ticket"
	if value, isToken := strings.CutPrefix(header, "PVEAPIToken"); isToken && value != "" {
		id, secret, _ := strings.Cut(value[1:], "=")
		if account := s.Account(id); account != nil && account.opens(secret) {
			return account, nil
		}
		problem = "Authentication failed!"
	}
	return nil, &apiError{status: http.StatusUnauthorized, message: problem, form: emptyBody, delay: s.Delays.Unauthorized}
}

func (s *Site) hasPrivilege(name string) bool {
	if s.Version < 9 {
		return !strings.HasPrefix(name, "VM.GuestAgent.")
	}
	return name != "VM.Monitor"
}

// rights answers what one token may do.
type rights struct {
	site    *Site
	tokenID string
	acls    []ACL
}

func (s *Site) rights(tokenID string) rights {
	r := rights{site: s, tokenID: tokenID}
	if account := s.Account(tokenID); account != nil {
		r.acls = account.ACLs
	}
	return r
}

func vmPath(vmid int) string { return "/vms/" + strconv.Itoa(vmid) }

// nearest returns the ACLs that count for a path: those furthest down the way to it.
func (r rights) nearest(path string) []ACL {
	var found []ACL
	for _, acl := range r.acls {
		rest, below := strings.CutPrefix(path, acl.Path)
		inherited := below && !acl.NoPropagate && (acl.Path == "/" || strings.HasPrefix(rest, "/"))
		switch {
		case acl.Path != path && !inherited:
		case len(found) == 0 || len(acl.Path) > len(found[0].Path):
			found = []ACL{acl}
		case acl.Path == found[0].Path:
			found = append(found, acl)
		}
	}
	return found
}

// effective adds to a path's own ACLs those of the pool that its VM is in, which do not propagate.
func (r rights) effective(path string) []ACL {
	acls := r.nearest(path)
	if id, isVM := strings.CutPrefix(path, "/vms/"); isVM {
		if vm := r.site.VMs[atoi(id)]; vm != nil && vm.Pool != "" {
			for _, acl := range r.nearest("/pool/" + vm.Pool) {
				acl.NoPropagate = true
				acls = append(acls, acl)
			}
		}
	}
	return acls
}

// may reports whether the token has any of the privileges.
func (r rights) may(path string, privileges ...string) bool {
	for _, acl := range r.effective(path) {
		for _, privilege := range privileges {
			if slices.Contains(acl.Privileges, privilege) && r.site.hasPrivilege(privilege) {
				return true
			}
		}
	}
	return false
}

// need fails unless the token has any of the privileges.
func (r rights) need(path string, privileges ...string) error {
	if !r.may(path, privileges...) {
		return forbidden("%s, %s", path, strings.Join(privileges, "|"))
	}
	return nil
}

func (s *Site) bridgePath(bridge string) string {
	return "/sdn/zones/" + cmp.Or(s.VNets[bridge], "localnetwork") + "/" + bridge
}

func (r rights) needBridge(nic properties) error {
	bridge := nic.get("bridge")
	if bridge == "" {
		return nil
	}
	path := r.site.bridgePath(bridge)
	if tag := nic.get("tag"); tag != "" {
		path += "/" + tag
	}
	return r.need(path, "SDN.Use")
}

// needVolume guards attaching and listing a volume. An ISO has no owner.
func (r rights) needVolume(storage string, owner int) error {
	path := "/storage/" + storage
	switch {
	case r.may(path, "Datastore.Allocate"):
		return nil
	case owner == 0:
		return r.need(path, "Datastore.AllocateSpace", "Datastore.Audit")
	}
	return cmp.Or(r.need(path, "Datastore.Audit"), r.need(vmPath(owner), configDisk))
}

func onVM(privileges ...string) func(call) error {
	return func(c call) error { return c.need("/vms/"+c.params["vmid"], privileges...) }
}

func onPath(path string, privileges ...string) func(call) error {
	return func(c call) error { return c.need(path, privileges...) }
}

func onHost(privileges ...string) func(call) error {
	return func(c call) error { return c.need("/nodes/"+c.params["node"], privileges...) }
}

func onStorage(privileges ...string) func(call) error {
	return func(c call) error { return c.need("/storage/"+c.params["storage"], privileges...) }
}

func mayClone(c call) error {
	if err := onVM("VM.Clone")(c); err != nil {
		return err
	}
	if c.may("/vms/"+c.params["newid"], "VM.Allocate") || (c.params.has("pool") && c.may("/pool/"+c.params["pool"], "VM.Allocate")) {
		return nil
	}
	return refusal(http.StatusForbidden, "Permission check failed")
}

func mayAskAgent(c call) error {
	if c.site.Version < 9 {
		return onVM("VM.Monitor")(c)
	}
	return onVM("VM.GuestAgent.Audit", "VM.GuestAgent.Unrestricted")(c)
}

// grants has a 1 for each privilege that propagates, and a 0 for each that does not.
type grants map[string]int

func (r rights) grants(path string) grants {
	all := grants{}
	for _, acl := range r.effective(path) {
		for _, privilege := range acl.Privileges {
			if r.site.hasPrivilege(privilege) {
				all[privilege] |= bit(!acl.NoPropagate)
			}
		}
	}
	return all
}

func (s *Simulator) permissions(c call) (reply, error) {
	subject := c.rights
	if other := c.params["userid"]; other != "" && other != c.tokenID {
		if err := c.need("/access", "Sys.Audit"); err != nil {
			return reply{}, err
		}
		subject = c.site.rights(other)
	}
	if path := c.params["path"]; path != "" {
		return ok(map[string]grants{path: subject.grants("/" + strings.Trim(path, "/"))}), nil
	}
	byPath := map[string]grants{}
	for path := range c.site.aclPaths() {
		if granted := subject.grants(path); len(granted) > 0 {
			byPath[path] = granted
		}
	}
	return ok(byPath), nil
}

// aclPaths returns the standard paths, the way to everyone's ACLs, and the members of pools.
func (s *Site) aclPaths() map[string]bool {
	paths := map[string]bool{"/": true, "/access": true, "/access/groups": true, "/nodes": true, "/pool": true, "/sdn": true, "/storage": true, "/vms": true}
	for _, account := range s.Accounts {
		for _, acl := range account.ACLs {
			for path := acl.Path; strings.Contains(path, "/"); path = path[:strings.LastIndex(path, "/")] {
				paths[path] = true
			}
		}
	}
	for _, vm := range s.VMs {
		if vm.Pool != "" {
			paths[vmPath(vm.ID)] = true
		}
	}
	return paths
}

func bit(set bool) int {
	if set {
		return 1
	}
	return 0
}
