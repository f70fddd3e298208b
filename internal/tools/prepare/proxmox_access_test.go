package prepare

import (
	"slices"
	"strings"
	"testing"
)

// The simulator has neither groups nor the role NoAccess.
func TestGrantsToGroupsAndNoAccess(t *testing.T) {
	user, wanted := proxmoxUser{UserID: "nodeyard@pve", Groups: "robots,staff"}, need{role: "Hosts", path: "/nodes", privileges: []string{"Sys.Audit"}}
	const add, grantIt = "pveum role add Hosts --privs Sys.Audit", "pveum acl modify /nodes --users nodeyard@pve --roles "
	for name, c := range map[string]struct {
		has  grant
		want []string
	}{
		"its group has it":           {grant{"/", "group", "staff", "Auditor", 1}, nil},
		"another group has it":       {grant{"/", "group", "others", "Auditor", 1}, []string{add, grantIt + "Hosts"}},
		"its group has another role": {grant{"/nodes", "group", "robots", "Logs", 0}, []string{grantIt + "Logs --propagate 0", add, grantIt + "Hosts"}},
		"closed further up":          {grant{"/", "user", user.UserID, noAccess, 1}, []string{add, grantIt + "Hosts"}},
		"closed on the path":         {grant{"/nodes", "user", user.UserID, noAccess, 1}, []string{"error"}},
	} {
		p := &proxmoxPlanner{proxmoxLayout: proxmoxLayout{user: user.UserID}, site: &proxmoxSite{access: access{
			roles: map[string][]string{"Auditor": {"Sys.Audit", "VM.Audit"}, "Logs": {"Sys.Syslog"}}, grants: []grant{c.has},
		}}}
		err := p.planNeed(user, wanted)
		got := p.commands()
		if err != nil {
			got = append(got, "error")
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("%s:\n%s", name, strings.Join(got, "\n"))
		}
	}
}
