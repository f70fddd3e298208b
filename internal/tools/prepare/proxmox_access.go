package prepare

import (
	"maps"
	"path"
	"slices"
	"strconv"
)

// access is a site's roles and grants. The planner keeps it up to date with its own steps.
type access struct {
	roles  map[string][]string
	grants []grant
}

// grant is one entry of Proxmox's access control list.
type grant struct {
	Path      string
	Type      string
	Holder    string `json:"ugid"`
	Role      string `json:"roleid"`
	Propagate number
}

func (g grant) isTo(user string) bool { return g.Type == "user" && g.Holder == user }

// inEffect returns the grants that count for a user on a path. As in Proxmox, those on one path take the place of
// all further up, and a user's own take the place of its groups'.
func (a *access) inEffect(user proxmoxUser, target string) []grant {
	for at := target; ; at = path.Dir(at) {
		var own, ofGroups []grant
		for _, g := range a.grants {
			switch {
			case g.Path != at || (at != target && g.Propagate == 0):
			case g.isTo(user.UserID):
				own = append(own, g)
			case g.Type == "group" && slices.Contains(splitList(user.Groups), g.Holder):
				ofGroups = append(ofGroups, g)
			}
		}
		if len(own) > 0 {
			return own
		}
		if len(ofGroups) > 0 || at == "/" {
			return ofGroups
		}
	}
}

// need is a set of privileges on a path, and the role that usually carries them.
type need struct {
	role, path string
	privileges []string
	// onlyHere keeps the privileges from the paths below.
	onlyHere bool
}

func (a *access) meets(user proxmoxUser, n need) bool {
	lacking := n.privileges
	for _, g := range a.inEffect(user, n.path) {
		if n.onlyHere || g.Propagate != 0 {
			lacking = without(lacking, a.roles[g.Role])
		}
	}
	return len(lacking) == 0
}

// roleFor returns the first of Role, Role2 and so on that can carry a need without giving anybody more than was
// meant: the user no privilege beyond the need, and nobody else a new one.
func (a *access) roleFor(user string, n need) string {
	for i := 1; ; i++ {
		name := n.role
		if i > 1 {
			name += strconv.Itoa(i)
		}
		has, exists := a.roles[name]
		if !exists {
			return name
		}
		granted := slices.ContainsFunc(a.grants, func(g grant) bool { return g.Role == name && g.isTo(user) && g.Path == n.path })
		spreads := slices.ContainsFunc(a.grants, func(g grant) bool { return g.Role == name && !g.isTo(user) })
		if (granted || len(without(has, n.privileges)) == 0) && (!spreads || len(without(n.privileges, has)) == 0) {
			return name
		}
	}
}

// othersOn returns who else has been granted something on exactly that path.
func (a *access) othersOn(user, path string) []string {
	others := map[string]bool{}
	for _, g := range a.grants {
		if g.Path == path && !g.isTo(user) && g.Role != noAccess {
			others[g.Holder] = true
		}
	}
	return slices.Sorted(maps.Keys(others))
}

// holds reports whether a user has been granted a privilege on exactly that path.
func (a *access) holds(user, path, privilege string) bool {
	return slices.ContainsFunc(a.grants, func(g grant) bool {
		return g.Path == path && g.isTo(user) && slices.Contains(a.roles[g.Role], privilege)
	})
}
