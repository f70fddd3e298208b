package proxmox

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// builtInRoles are those of Proxmox's own that the manual's tasks call for.
var builtInRoles = map[string]string{
	"Administrator":     strings.Join(allPrivileges, " "),
	"PVEAuditor":        "Datastore.Audit Mapping.Audit Pool.Audit SDN.Audit Sys.Audit VM.Audit VM.GuestAgent.Audit",
	"PVEDatastoreAdmin": "Datastore.Allocate Datastore.AllocateSpace Datastore.AllocateTemplate Datastore.Audit",
	"PVEDatastoreUser":  "Datastore.AllocateSpace Datastore.Audit",
	"PVEMappingUser":    "Mapping.Audit Mapping.Use",
	"PVESDNUser":        "SDN.Audit SDN.Use",
	"PVETemplateUser":   "VM.Audit VM.Clone",
}

var (
	roleID    = format(`[\w.-]+`, "role name contains invalid characters")
	roleRules = rules{"roleid": roleID, "privs": anyText}
	aclRules  = rules{"path": anyText, "roles": listOf(roleID), "users": listOf(userID), "propagate": boolean, "delete": boolean}
	aclPath   = regexp.MustCompile(`^/$|^/(access|nodes|pool|sdn|storage|mapping)(/[\w.-]+)*$|^/vms(/[1-9]\d{2,})?$`)
)

// role returns the privileges of a role. The guide's roles exist until someone changes them.
func (s *Site) role(name string) ([]string, bool) {
	if privileges, changed := s.Roles[name]; changed {
		return privileges, true
	}
	privileges := strings.Fields(builtInRoles[name])
	if len(privileges) == 0 && !s.StartedEmpty {
		privileges = strings.Fields(guideRoles[name])
	}
	return privileges, len(privileges) > 0
}

// CheckGrant fails for a path or a privilege that the site's version does not have.
func (s *Site) CheckGrant(path string, privileges []string) error {
	if !aclPath.MatchString(path) {
		return fmt.Errorf("invalid ACL path '%s'", path)
	}
	for _, privilege := range privileges {
		if !slices.Contains(allPrivileges, privilege) || !s.hasPrivilege(privilege) {
			return fmt.Errorf("invalid privilege '%s'", privilege)
		}
	}
	return nil
}

// AccountsOf returns those that have a user's permissions: the user's own, and its tokens without privilege separation.
func (s *Site) AccountsOf(user string) []*Account {
	return slices.DeleteFunc(slices.Clone(s.Accounts), func(a *Account) bool {
		owner, _, _ := strings.Cut(a.Token.ID, "!")
		return owner != user || a.Separate
	})
}

func (s *Simulator) createRole(c call) (reply, error) {
	name := c.params["roleid"]
	if _, exists := s.site.role(name); exists {
		return reply{}, failure("create role failed: role '%s' already exists", name)
	}
	if strings.HasPrefix(strings.ToUpper(name), "PVE") {
		return reply{}, invalid("roleid", "cannot use role ID starting with the (case-insensitive) 'PVE' namespace")
	}
	return s.writeRole(c, nil)
}

func (s *Simulator) updateRole(c call) (reply, error) {
	name := c.params["roleid"]
	switch kept, exists := s.site.role(name); {
	case builtInRoles[name] != "":
		return reply{}, failure("auto-generated role '%s' cannot be modified", name)
	case !exists:
		return reply{}, failure("update role failed: role '%s' does not exist", name)
	case c.params.flag("append"):
		return s.writeRole(c, kept)
	}
	return s.writeRole(c, nil)
}

// writeRole also changes what has been granted with the role.
func (s *Simulator) writeRole(c call, kept []string) (reply, error) {
	name, added := c.params["roleid"], splitList(c.params["privs"])
	if err := s.site.CheckGrant("/", added); err != nil {
		return reply{}, invalid("privs", "invalid format - %v\n", err)
	}
	if err := s.site.needQuorum(c.entry); err != nil {
		return reply{}, err
	}
	if s.site.Roles == nil {
		s.site.Roles = map[string][]string{}
	}
	s.site.Roles[name] = slices.Concat(kept, added)
	for _, account := range s.site.Accounts {
		for i, acl := range account.ACLs {
			if acl.Role == name {
				account.ACLs[i].Privileges = slices.Clone(s.site.Roles[name])
			}
		}
	}
	return null(), nil
}

func mayModifyACL(c call) error { return c.need(cmp.Or(c.params["path"], "/"), "Permissions.Modify") }

// updateACL grants to users only, and not to groups or to single tokens.
func (s *Simulator) updateACL(c call) (reply, error) {
	p := c.params
	path := "/" + strings.Trim(p["path"], "/")
	if err := s.site.CheckGrant(path, nil); err != nil {
		return reply{}, invalid("path", "%v", err)
	}
	if err := s.site.needQuorum(c.entry); err != nil {
		return reply{}, err
	}
	var accounts []*Account
	for _, user := range splitList(p["users"]) {
		if _, err := s.site.user(user); err != nil {
			return reply{}, failure("ACL update failed: user '%s' does not exist", user)
		}
		accounts = append(accounts, s.site.AccountsOf(user)...)
	}
	roles := splitList(p["roles"])
	var acls []ACL
	for _, role := range roles {
		privileges, exists := s.site.role(role)
		if !exists {
			return reply{}, failure("ACL update failed: role '%s' does not exist", role)
		}
		if !p.flag("delete") {
			acls = append(acls, ACL{Path: path, Role: role, Privileges: privileges, NoPropagate: p["propagate"] == "0"})
		}
	}
	for _, account := range accounts {
		account.ACLs = slices.DeleteFunc(account.ACLs, func(acl ACL) bool { return acl.Path == path && slices.Contains(roles, acl.Role) })
		account.ACLs = append(account.ACLs, *deepCopy(&acls)...)
	}
	return null(), nil
}
