package prepare

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/nodeyard/nodeyard/internal/driver"
	"github.com/nodeyard/nodeyard/internal/tools/prepare/credentials"
)

// The variables that hold an admin's credentials for Proxmox.
const (
	ProxmoxPasswordVariable = "PROXMOX_ADMIN_PASSWORD"
	// ProxmoxTokenVariable has the form user@realm!name=SECRET.
	ProxmoxTokenVariable = "PROXMOX_ADMIN_TOKEN"
)

// What is made, unless the operator or an earlier run has chosen another name.
const (
	DefaultPool          = "kubernetes"
	DefaultProxmoxUser   = "nodeyard@pve"
	DefaultISOStorage    = "nodeyard-iso"
	DefaultImportStorage = "nodeyard-import"
)

// ProxmoxOptions are empty where the operator has not chosen.
type ProxmoxOptions struct {
	Options
	// Admin is the user whose password is given.
	Admin                     string
	ISOStorage, ImportStorage string
	// The first of Storages and of Bridges is the default for new clusters.
	Storages, Bridges, PCIMappings, Templates []string
}

var proxmoxAPIPath = regexp.MustCompile(`(/+api2(/+json)?)?/*$`)

// Proxmox prepares a Proxmox VE. With Print and no URL, it prints the commands for a default installation.
func Proxmox(ctx context.Context, o ProxmoxOptions) error {
	if o.Print && o.URL == "" {
		return o.printForDefaultSite()
	}
	file, err := openStore(credentials.Proxmox, o.File)
	if err != nil {
		return err
	}
	p := &proxmoxPlanner{options: o}
	if p.proxmoxLayout, err = o.layout(file.found); err != nil {
		return err
	}
	t, err := p.connect(ctx, file)
	if err != nil {
		return err
	}
	o.sayf("Found Proxmox VE %s on %s.", p.site.version, driver.Enumerate(p.site.hostNames()))
	keepsToken, err := p.keepsToken(ctx, file)
	if err != nil {
		return err
	}
	if err := p.chooseLayout(ctx, file); err != nil {
		return err
	}
	if err := p.planSite(); err != nil {
		return err
	}
	if !keepsToken {
		if err := p.requireNoAdmin(); err != nil {
			return err
		}
		p.planToken(newTokenName(), file)
	}
	if o.Print {
		return o.carryOut(ctx, &p.plan, file)
	}
	if err := p.planURLs(ctx, t, file); err != nil {
		return err
	}
	if !keepsToken || file.changed() {
		p.add(step{text: fmt.Sprintf("File %s, which only you can read, for %s", file.path, strings.Join(splitList(file.next.Value(credentials.ProxmoxURL)), " ")), do: file.save})
	}
	if err := o.carryOut(ctx, &p.plan, file); err != nil {
		return err
	}
	return p.verify(ctx, file)
}

// connect trusts the server, logs in, and reads the site.
func (p *proxmoxPlanner) connect(ctx context.Context, file *store) (t trust, err error) {
	o := p.options
	urls := splitList(o.URL)
	if len(urls) == 0 {
		urls = o.answeringFirst(ctx, storedURLs(file))
	}
	if len(urls) == 0 {
		return t, errors.New("URL is missing: give that of one host, as in `nodeyard prepare proxmox https://pve1.example:8006`")
	}
	location, err := parseURL(urls[0], proxmoxPort, proxmoxAPIPath)
	if err != nil {
		return t, err
	}
	if !strings.HasPrefix(location, "https://") {
		return t, errors.New("the URL must start with https://, or the admin's password would cross the network in the clear")
	}
	const lookUp = "To compare it, run `pvenode cert info` on that host, or open System, Certificates in the web interface."
	if t, err = o.establish(ctx, location, file.found.Value(credentials.ProxmoxCA), lookUp); err != nil {
		return t, err
	}
	var admin string
	if p.api, admin, err = o.logIn(ctx, proxmoxAPI{server{url: location, client: o.client(t.config), explain: explainProxmox}}); err != nil {
		return t, err
	}
	if owner, _, _ := strings.Cut(admin, "!"); owner == p.user || p.user == "root@pam" {
		return t, fmt.Errorf("a token of %s could do all that an admin can: name another user with --user, and another file with --credentials if this one has such a token", p.user)
	}
	if err := p.api.requireAdmin(ctx, admin); err != nil {
		return t, err
	}
	p.site, err = p.api.readSite(ctx)
	return t, err
}

// form is what a flag's values must look like.
type form struct {
	flag, pattern, example string
	values                 []string
}

func checkForms(forms ...form) error {
	for _, f := range forms {
		pattern := regexp.MustCompile(`^(?:` + f.pattern + `)$`)
		for _, value := range f.values {
			if !pattern.MatchString(value) {
				return fmt.Errorf("%s cannot be %q: give a value such as %s", f.flag, value, f.example)
			}
		}
	}
	return nil
}

// layout takes each name from the command line, else from an earlier run, else from a default installation.
func (o ProxmoxOptions) layout(stored credentials.File) (proxmoxLayout, error) {
	const name, storageID = `\w[\w.-]*`, `[A-Za-z][\w.-]*[A-Za-z0-9]`
	owner, _, isToken := strings.Cut(stored.Value(credentials.ProxmoxToken), "!")
	if !isToken {
		owner = ""
	}
	l := proxmoxLayout{
		user: cmp.Or(o.User, owner, DefaultProxmoxUser), pool: cmp.Or(o.Pool, stored.Site.Pool, DefaultPool),
		isoStorage: cmp.Or(o.ISOStorage, stored.Site.ISOStorage, DefaultISOStorage), importStorage: cmp.Or(o.ImportStorage, stored.Site.ImportStorage, DefaultImportStorage),
		storages: o.Storages, mappings: o.PCIMappings, templates: o.Templates,
	}
	for _, bridge := range o.Bridges {
		l.bridges = append(l.bridges, localZone+bridge)
	}
	return l, checkForms(
		form{"--admin", `[^\s:/!]+@[\w.-]+`, "root@pam", []string{cmp.Or(o.Admin, "root@pam")}},
		form{"--user", name + `@[\w.-]+`, DefaultProxmoxUser, []string{l.user}},
		form{"--pool", name + `(/` + name + `){0,2}`, DefaultPool, []string{l.pool}},
		form{"--iso-storage", storageID, DefaultISOStorage, []string{l.isoStorage}},
		form{"--import-storage", storageID, DefaultImportStorage, []string{l.importStorage}},
		form{"--storage", storageID, "local-lvm", o.Storages},
		form{"--bridge", name, "vmbr0", o.Bridges},
		form{"--pci-mapping", name, "gpu", o.PCIMappings},
		form{"--template", `[1-9]\d{2,8}`, "9000", o.Templates},
	)
}

// printForDefaultSite plans for both versions, and lets the shell choose where they differ.
func (o ProxmoxOptions) printForDefaultSite() error {
	layout, err := o.layout(credentials.File{})
	if err != nil {
		return err
	}
	if len(layout.storages) == 0 {
		layout.storages = []string{"local-lvm"}
	}
	if len(layout.bridges) == 0 {
		layout.bridges = []string{localZone + "vmbr0"}
	} else {
		o.sayf("Warning: These commands take --bridge for a plain bridge. For a VNet, give the URL too.")
	}
	commands := map[int][]string{}
	for _, major := range []int{8, 9} {
		p := &proxmoxPlanner{options: o, proxmoxLayout: layout, site: &proxmoxSite{major: major, access: access{roles: map[string][]string{}}}}
		if err := p.planSite(); err != nil {
			return err
		}
		p.planToken("capi", nil)
		commands[major] = p.commands()
	}
	lines := commands[9]
	for i, old := range commands[8] {
		if old != lines[i] {
			lines[i] = fmt.Sprintf("case \"$(pveversion)\" in\n  pve-manager/8.*) %s ;;\n  *) %s ;;\nesac", old, lines[i])
		}
	}
	return o.print(lines)
}
