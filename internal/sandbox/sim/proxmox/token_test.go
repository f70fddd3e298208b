package proxmox_test

import (
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/nodeyard/nodeyard/internal/sandbox/sim/proxmox"
)

// guideACLs runs the guide's block for the token in a shell, in which Proxmox's tools only print their arguments.
func guideACLs(t *testing.T, version int) []proxmox.ACL {
	t.Helper()
	guide, err := os.ReadFile("testdata/guide.sh")
	if err != nil {
		t.Fatal(err)
	}
	tools := fmt.Sprintf(`pveum() { printf '%%s|' "$@"; echo; }; pvesm() { :; }; pveversion() { echo pve-manager/%d.4.1/0; }`, version)
	shell := exec.CommandContext(t.Context(), "sh", "-euc", tools+"\n"+string(guide))
	shell.Env = []string{"PATH=" + t.TempDir()}
	output, err := shell.CombinedOutput()
	if err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	var acls []proxmox.ACL
	roles := map[string][]string{}
	for line := range strings.Lines(string(output)) {
		args := strings.Split(line, "|")
		option := func(name string) string { return args[slices.Index(args, name)+1] }
		switch args[0] + " " + args[1] {
		case "role add":
			roles[args[2]] = strings.Fields(option("--privs"))
		case "acl modify":
			acls = append(acls, proxmox.ACL{Path: args[2], Privileges: roles[option("--roles")], NoPropagate: option("--propagate") == "0"})
		}
	}
	return acls
}

func TestThePoolTokenHasExactlyWhatTheGuideGrants(t *testing.T) {
	// The default site has more storages, bridges and templates, which get the roles of the guide's.
	counterparts := map[string][]string{
		"/storage/nodeyard-iso":         {"/storage/local", "/storage/shared"},
		"/storage/local-lvm":            {"/storage/local-lvm", "/storage/shared"},
		"/sdn/zones/localnetwork/vmbr0": {"/sdn/zones/localnetwork/vmbr0", "/sdn/zones/localnetwork/vmbr1"},
		"/vms/9000":                     {"/vms/9000", "/vms/9001"},
	}
	for version, otherVersions := range map[int]string{8: "VM.GuestAgent.Audit", 9: "VM.Monitor"} {
		fromGuide := &proxmox.Account{Token: proxmox.Token{ID: "guide@pve!capi", Secret: "guide"}}
		for _, acl := range guideACLs(t, version) {
			if slices.Contains(acl.Privileges, otherVersions) {
				t.Errorf("Proxmox VE %d would refuse a role with %s", version, otherVersions)
			}
			paths, differs := counterparts[acl.Path]
			if !differs {
				paths = []string{acl.Path}
			}
			for _, acl.Path = range paths {
				fromGuide.ACLs = append(fromGuide.ACLs, acl)
			}
		}
		simulate(t, func(site *proxmox.Site) { site.Version, site.Accounts = version, append(site.Accounts, fromGuide) }, func(u user) {
			equal(u, u.as(proxmox.PoolToken).do("GET access/permissions").String(), u.as(fromGuide.Token).do("GET access/permissions").String())
		})
	}
}

func TestDestroyingATemplateRemovesItsGrant(t *testing.T) {
	simulate(t, instant, func(u user) {
		contains(u, u.as(proxmox.PoolToken).do("GET access/permissions"), `"/vms/9000"`)
		u.must("DELETE nodes/pve1/qemu/9000")
		u.CloneVM(proxmox.FlatcarTemplateID, proxmox.DefaultTemplateID)
		contains(u, u.as(proxmox.PoolToken).do(cloneTemplate, cloneParams(100)...), "403", "(/vms/9000, VM.Clone)")
	})
}
