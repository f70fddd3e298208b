package prepare

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
)

const noAccess = "NoAccess"

// proxmoxLayout is what a site is to have.
type proxmoxLayout struct {
	user, pool string
	// importStorage is empty before Proxmox VE 8.4, which cannot import through its API.
	isoStorage, importStorage string
	// storages are for disks. bridges are whole paths, since a VNet's has its zone.
	storages, bridges, mappings, templates []string
}

// The roles have the names that sites have been given by hand.
const (
	poolRole           = "NodeyardPool"
	agentRole          = "NodeyardAgent"
	imageTemplatesRole = "NodeyardImageTemplates"
	imageFilesRole     = "NodeyardImageFiles"
	imageDownloadsRole = "NodeyardImageDownloads"
	disksRole          = "NodeyardDisks"
	isosRole           = "NodeyardISOs"
	bridgeRole         = "NodeyardBridge"
	hostsRole          = "NodeyardHosts"
	templateRole       = "NodeyardTemplate"
	devicesRole        = "NodeyardDevices"
)

// privilegesOf is the one list of what Nodeyard's token may do. It returns nothing for another's role.
func privilegesOf(role string, major int) []string {
	const files = "Datastore.Allocate Datastore.AllocateTemplate Datastore.Audit"
	agent := "VM.GuestAgent.Audit"
	if major < 9 {
		agent = "VM.Monitor"
	}
	return strings.Fields(map[string]string{
		poolRole: `Pool.Audit VM.Allocate VM.Audit VM.PowerMgmt VM.Migrate VM.Config.CDROM VM.Config.Cloudinit VM.Config.CPU
			VM.Config.Disk VM.Config.Memory VM.Config.Network VM.Config.Options`,
		agentRole:          agent,
		imageTemplatesRole: "VM.Clone VM.Config.HWType",
		imageFilesRole:     files,
		imageDownloadsRole: "Sys.AccessNetwork",
		disksRole:          "Datastore.AllocateSpace Datastore.Audit",
		isosRole:           files,
		bridgeRole:         "SDN.Use",
		hostsRole:          "Sys.Audit",
		templateRole:       "VM.Audit VM.Clone",
		devicesRole:        "Mapping.Use",
	}[role])
}

// needs returns the layout's, and those of earlier runs, so that each of their paths gets what is new too.
func (p *proxmoxPlanner) needs() []need {
	var all []need
	add := func(role, prefix string, names ...string) {
		for _, name := range names {
			all = append(all, need{role: role, path: prefix + name, privileges: privilegesOf(role, p.site.major), onlyHere: prefix+name == "/"})
		}
	}
	add(poolRole, "/pool/", p.pool)
	add(agentRole, "/pool/", p.pool)
	add(imageTemplatesRole, "/pool/", p.pool)
	add(disksRole, "/storage/", p.storages...)
	add(isosRole, "/storage/", p.isoStorage)
	add(bridgeRole, "", p.bridges...)
	add(hostsRole, "", "/nodes", "/")
	if p.importStorage != "" {
		add(imageFilesRole, "/storage/", p.importStorage)
		add(imageDownloadsRole, "", "/nodes")
	}
	add(templateRole, "/vms/", p.templates...)
	add(devicesRole, "/mapping/pci/", p.mappings...)
	for _, g := range p.site.grants {
		role := strings.TrimRight(g.Role, "0123456789")
		listed := slices.ContainsFunc(all, func(n need) bool { return n.role == role && n.path == g.Path })
		closed := slices.ContainsFunc(p.site.grants, func(other grant) bool { return other.isTo(p.user) && other.Path == g.Path && other.Role == noAccess })
		if privileges := privilegesOf(role, p.site.major); g.isTo(p.user) && len(privileges) > 0 && !listed && !closed {
			all = append(all, need{role: role, path: g.Path, privileges: privileges, onlyHere: g.Propagate == 0})
		}
	}
	return all
}

// proxmoxPlanner finds the steps from a site to a layout.
type proxmoxPlanner struct {
	plan
	options ProxmoxOptions
	api     proxmoxAPI
	site    *proxmoxSite
	proxmoxLayout
	// userIsOurs is true if the credentials file has a token of the user.
	userIsOurs bool
	// answering is one of the file's URLs that this machine can reach.
	answering string
}

// change adds a step whose command and call have the same parameters: pairs of a name and a value. The command has
// the first few without their names.
func (p *proxmoxPlanner) change(text, command string, unnamed int, method, path string, pairs ...string) {
	words, form := strings.Fields(command), url.Values{}
	for i := 0; i < len(pairs); i += 2 {
		// The path has a parameter without a name.
		if pairs[i] != "" {
			form.Set(pairs[i], pairs[i+1])
		}
		if i/2 >= unnamed {
			words = append(words, "--"+pairs[i])
		}
		words = append(words, pairs[i+1])
	}
	p.add(step{text: text, command: shell(words...), do: func(ctx context.Context) error { return p.api.call(ctx, method, path, form, nil) }})
}

func (p *proxmoxPlanner) planSite() error {
	if err := p.planPool(); err != nil {
		return err
	}
	if err := p.planStorage(p.isoStorage, "iso", "the machines' bootstrap ISOs", "--iso-storage", p.options.ISOStorage != ""); err != nil {
		return err
	}
	if p.importStorage != "" {
		if err := p.planStorage(p.importStorage, "import", "downloaded images", "--import-storage", p.options.ImportStorage != ""); err != nil {
			return err
		}
	}
	user, err := p.planUser()
	if err != nil {
		return err
	}
	for _, n := range p.needs() {
		if err := p.planNeed(user, n); err != nil {
			return err
		}
	}
	if p.site.meets(user, need{path: "/vms/0", privileges: []string{"VM.Allocate"}}) {
		p.warnf("%s may destroy VMs outside the pool, through a grant on / or /vms. Nodeyard does not need that, and leaves it to you to remove.", p.user)
	}
	return nil
}

func (p *proxmoxPlanner) planPool() error {
	pool, path := p.site.pool(p.pool), "/pool/"+p.pool
	if pool == nil {
		p.change("Pool "+p.pool, "pveum pool add", 1, http.MethodPost, "/pools", "poolid", p.pool, "comment", comment)
		return nil
	}
	switch others := p.site.othersOn(p.user, path); {
	case p.site.holds(p.user, path, "VM.Allocate"):
	case len(pool.Members) > 0:
		return fmt.Errorf("the pool %s already has members, such as %s, which Nodeyard's token could then destroy: name another pool with --pool", p.pool, pool.Members[0].ID)
	case slices.ContainsFunc(p.site.pools, func(other proxmoxPool) bool { return strings.HasPrefix(other.PoolID, p.pool+"/") }):
		return fmt.Errorf("the pool %s has other pools in it, whose VMs Nodeyard's token could then destroy: name another pool with --pool", p.pool)
	case len(others) > 0 && p.options.Pool == "":
		return fmt.Errorf("the pool %s exists, and is granted to %s: name another pool with --pool, or this one to share it", p.pool, strings.Join(others, ", "))
	}
	return nil
}

// planStorage uses a storage that exists only if it was made for Nodeyard, since the token can delete all that is on it.
func (p *proxmoxPlanner) planStorage(name, content, purpose, flag string, named bool) error {
	dir, path := "/var/lib/nodeyard-"+strings.TrimPrefix(name, "nodeyard-"), "/storage/"+name
	storage := find(p.site.storages, func(s storageConfig) bool { return s.Storage == name })
	if storage == nil {
		if other := find(p.site.storages, func(s storageConfig) bool { return s.Path == dir }); other != nil {
			return fmt.Errorf("the storage %s already uses %s: give another name with %s", other.Storage, dir, flag)
		}
		p.site.storages = append(p.site.storages, storageConfig{Storage: name, Type: "dir", Content: content, Path: dir})
		p.change(fmt.Sprintf("Storage %s for %s, in %s on each host", name, purpose, dir),
			"pvesm add", 2, http.MethodPost, "/storage", "type", "dir", "storage", name, "path", dir, "content", content)
		return nil
	}
	switch others := p.site.othersOn(p.user, path); {
	case !slices.Contains(splitList(storage.Content), content):
		return fmt.Errorf("the storage %s exists, and does not take the content %q: give a new name with %s", name, content, flag)
	case p.site.holds(p.user, path, "Datastore.Allocate"):
	case storage.Path != dir || storage.Content != content:
		return fmt.Errorf("the storage %s was not made for Nodeyard, whose token could then delete all that is on it: give a new name with %s", name, flag)
	case len(others) > 0 && !named:
		return fmt.Errorf("the storage %s exists, and is granted to %s: give a new name with %s, or this one to share it", name, strings.Join(others, ", "), flag)
	}
	return nil
}

func (p *proxmoxPlanner) planUser() (proxmoxUser, error) {
	user := p.site.user(p.user)
	if user == nil {
		p.change("User "+p.user+", with no password", "pveum user add", 1, http.MethodPost, "/access/users", "userid", p.user, "comment", comment)
		return proxmoxUser{UserID: p.user}, nil
	}
	hasOurRole := slices.ContainsFunc(p.site.grants, func(g grant) bool { return g.isTo(p.user) && strings.HasPrefix(g.Role, "Nodeyard") })
	switch {
	case user.Enable == 0 || expired(user.Expire):
		return *user, fmt.Errorf("the user %s is disabled or has expired: enable it, or name a new user with --user", p.user)
	case user.Comment != comment && !hasOurRole && !p.userIsOurs && p.options.User == "":
		return *user, fmt.Errorf("the user %s exists, and has none of Nodeyard's roles: name a new user with --user, or this one to use it all the same", p.user)
	}
	return *user, nil
}

func (p *proxmoxPlanner) planNeed(user proxmoxUser, n need) error {
	before := p.site.inEffect(user, n.path)
	if closed := find(before, func(g grant) bool { return g.Role == noAccess }); closed != nil {
		if closed.Path == n.path {
			return fmt.Errorf("%s has the role NoAccess on %s, where Nodeyard needs %s: remove that grant, or choose something else", closed.Holder, n.path, strings.Join(n.privileges, ", "))
		}
		// It only closes what is not granted further down.
		before = nil
	}
	if p.site.meets(user, n) {
		return nil
	}
	// The first grant on a path ends what the user inherits there, so that is granted again.
	for _, propagate := range []number{1, 0} {
		var kept []string
		for _, g := range before {
			if (g.Path != n.path || !g.isTo(p.user)) && g.Propagate == propagate {
				kept = append(kept, g.Role)
			}
		}
		if kept = slices.Compact(slices.Sorted(slices.Values(kept))); len(kept) > 0 {
			p.grant(n.path, kept, propagate, ", which "+p.user+" has inherited so far")
		}
	}
	role := p.site.roleFor(p.user, n)
	has, exists := p.site.roles[role]
	if lacking := without(n.privileges, has); !exists {
		p.change("Role "+role+": "+strings.Join(lacking, " "), "pveum role add", 1, http.MethodPost, "/access/roles", "roleid", role, "privs", strings.Join(lacking, " "))
	} else if len(lacking) > 0 {
		p.change("More for the role "+role+": "+strings.Join(lacking, " "),
			"pveum role modify", 1, http.MethodPut, "/access/roles/"+url.PathEscape(role), "", role, "privs", strings.Join(lacking, " "), "append", "1")
	}
	p.site.roles[role] = slices.Concat(has, n.privileges)
	switch {
	case p.site.meets(user, n):
	case n.onlyHere:
		p.grant(n.path, []string{role}, 0, ", but not below it")
	default:
		p.grant(n.path, []string{role}, 1, "")
	}
	return nil
}

func (p *proxmoxPlanner) grant(path string, roles []string, propagate number, note string) {
	pairs := []string{"path", path, "users", p.user, "roles", strings.Join(roles, ",")}
	if propagate == 0 {
		pairs = append(pairs, "propagate", "0")
	}
	p.change("Grant of "+strings.Join(roles, ", ")+" on "+path+note, "pveum acl modify", 1, http.MethodPut, "/access/acl", pairs...)
	for _, role := range roles {
		p.site.grants = append(p.site.grants, grant{Path: path, Type: "user", Holder: p.user, Role: role, Propagate: propagate})
	}
}
