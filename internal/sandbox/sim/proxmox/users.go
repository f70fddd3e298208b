package proxmox

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strings"
)

const rootUser = "root@pam"

type userView struct {
	ID        string      `json:"userid"`
	Enable    int         `json:"enable"`
	Expire    int         `json:"expire"`
	RealmType string      `json:"realm-type"`
	Comment   string      `json:"comment,omitempty"`
	Tokens    []tokenView `json:"tokens,omitempty"`
}

type tokenView struct {
	ID      string `json:"tokenid"`
	Privsep int    `json:"privsep"`
	Expire  int64  `json:"expire"`
}

func userOf(id string) string {
	user, _, _ := strings.Cut(id, "!")
	return user
}

func realmOf(user string) string { return user[strings.LastIndex(user, "@")+1:] }

func (s *Simulator) listUsers(c call) (reply, error) {
	users := map[string]*userView{}
	for _, account := range c.site.Accounts {
		id, token, isToken := strings.Cut(account.Token.ID, "!")
		if id != c.tokenID && !c.may("/access/groups", "User.Modify", "Sys.Audit") {
			continue
		}
		if users[id] == nil {
			users[id] = &userView{ID: id, Enable: 1, RealmType: realmOf(id)}
		}
		if !isToken {
			users[id].Comment = account.Comment
		} else if c.params.flag("full") {
			users[id].Tokens = append(users[id].Tokens, tokenView{token, bit(account.Separate), account.Expires})
		}
	}
	rows := []*userView{}
	for _, id := range slices.Sorted(maps.Keys(users)) {
		rows = append(rows, users[id])
	}
	return ok(rows), nil
}

func mayCreateUser(c call) error {
	return cmp.Or(c.need("/access/realm/"+realmOf(c.params["userid"]), "Realm.AllocateUser"), mayModifyUsers(c))
}

func (s *Simulator) createUser(c call) (reply, error) {
	id := c.params["userid"]
	if err := s.site.needQuorum(c.entry); err != nil {
		return reply{}, err
	}
	if slices.ContainsFunc(s.site.Accounts, func(a *Account) bool { return userOf(a.Token.ID) == id }) {
		return reply{}, failure("create user failed: user '%s' already exists", id)
	}
	s.site.Accounts = append(s.site.Accounts, &Account{Token: Token{ID: id}, Comment: c.params["comment"]})
	return null(), nil
}

// roleName makes one up for privileges that were granted without a role, which only a simulator allows.
func (a ACL) roleName() string {
	if a.Role != "" {
		return a.Role
	}
	if slices.Equal(a.Privileges, allPrivileges) {
		return "Administrator"
	}
	return fmt.Sprintf("Custom%.4x", sha256.Sum256([]byte(strings.Join(a.Privileges, " "))))
}

type roleView struct {
	ID         string `json:"roleid"`
	Privileges string `json:"privs"`
	Special    int    `json:"special"`
}

func (s *Simulator) listRoles(c call) (reply, error) {
	roles := map[string][]string{}
	for _, name := range slices.Concat(slices.Collect(maps.Keys(builtInRoles)), slices.Collect(maps.Keys(guideRoles)), slices.Collect(maps.Keys(c.site.Roles))) {
		if privileges, exists := c.site.role(name); exists {
			roles[name] = privileges
		}
	}
	for _, account := range c.site.Accounts {
		for _, acl := range account.ACLs {
			if acl.Role == "" {
				roles[acl.roleName()] = acl.Privileges
			}
		}
	}
	var rows []roleView
	for _, name := range slices.Sorted(maps.Keys(roles)) {
		known := slices.DeleteFunc(slices.Sorted(slices.Values(roles[name])), func(p string) bool { return !c.site.hasPrivilege(p) })
		rows = append(rows, roleView{name, strings.Join(slices.Compact(known), ","), bit(builtInRoles[name] != "")})
	}
	return ok(rows), nil
}

type aclView struct {
	Path      string `json:"path"`
	Type      string `json:"type"`
	Holder    string `json:"ugid"`
	Role      string `json:"roleid"`
	Propagate int    `json:"propagate"`
}

// listACLs has nothing for root, who needs no grant.
func (s *Simulator) listACLs(c call) (reply, error) {
	rows := []aclView{}
	for _, account := range c.site.Accounts {
		kind, holder := "user", userOf(account.Token.ID)
		if account.Separate {
			kind, holder = "token", account.Token.ID
		}
		for _, acl := range account.ACLs {
			row := aclView{acl.Path, kind, holder, acl.roleName(), bit(!acl.NoPropagate)}
			if holder != rootUser && !slices.Contains(rows, row) && (c.may("/access", "Sys.Audit") || c.may(acl.Path, "Permissions.Modify")) {
				rows = append(rows, row)
			}
		}
	}
	return ok(rows), nil
}
