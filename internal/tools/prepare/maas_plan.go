package prepare

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strings"

	"github.com/nodeyard/nodeyard/internal/cli/prompt"
	"github.com/nodeyard/nodeyard/internal/driver"
	"github.com/nodeyard/nodeyard/internal/tools/prepare/credentials"
)

// maasCommand starts a line for MAAS's CLI, which names the admin's login.
const maasCommand = `maas "$PROFILE" `

// maasPlanner finds the steps that a MAAS still needs.
type maasPlanner struct {
	plan
	options    MAASOptions
	api        maasAPI
	admin      maasUser
	adminKey   string
	file       *store
	user, pool string

	users []maasUser
	pools []maasPool
	hosts []maasHost
	// domain is MAAS's default one.
	domain string
	// account is nil if the user is yet to be made.
	account *maasUser
}

func (p *maasPlanner) readSite(ctx context.Context) error {
	type domain struct {
		Name    string
		Default bool `json:"is_default"`
	}
	var domains []domain
	for path, into := range map[string]any{"users/": &p.users, "resourcepools/": &p.pools, "domains/": &domains, "machines/": &p.hosts} {
		if err := p.api.get(ctx, path, into); err != nil {
			return err
		}
	}
	if d := find(domains, func(d domain) bool { return d.Default }); d != nil {
		p.domain = d.Name
	}
	slices.SortFunc(p.hosts, func(a, b maasHost) int { return strings.Compare(a.Hostname, b.Hostname) })
	return nil
}

// pendingPath holds a new user's password until its key is in the credentials file, so that a run which ends in
// between loses nothing.
func (p *maasPlanner) pendingPath() string { return p.file.path + ".pending" }

// findKey puts the key of a user that exists into the file. MAAS cannot add a key to another user.
func (p *maasPlanner) findKey(ctx context.Context) error {
	if p.file.exists {
		_, owner, err := p.api.logIn(ctx, p.file.found.Value(credentials.MAASAPIKey), "its key")
		switch {
		case refusedWith(err, http.StatusUnauthorized):
			return p.file.keepErr("holds a key that MAAS refuses")
		case err != nil:
			return fmt.Errorf("%s: %w", p.file.path, err)
		case p.options.User != "" && owner.Username != p.user:
			return p.file.keepErr("holds a key of %s", owner.Username)
		}
		p.user = owner.Username
	}
	p.account = find(p.users, func(u maasUser) bool { return u.Username == p.user })
	switch {
	case p.account == nil && !p.admin.Local:
		return fmt.Errorf("this MAAS takes its users from an identity service: add %s there, give it the pool, have it log in to MAAS once, and run this command again", p.user)
	case p.account == nil:
		return nil
	case p.options.DNS && !p.account.Admin:
		return fmt.Errorf("--dns needs an admin, and MAAS's API cannot promote %s: do that under Settings, Users, and run this command again", p.user)
	case p.file.exists || p.options.Print:
		return nil
	}
	key, err := p.keyOfExistingUser(ctx)
	p.file.set(credentials.MAASAPIKey, key)
	return err
}

func (p *maasPlanner) keyOfExistingUser(ctx context.Context) (string, error) {
	if pending, err := credentials.Load(credentials.MAAS, p.pendingPath()); err == nil && pending.Site.User == p.user && pending.Value(credentials.MAASEndpoint) == p.api.url {
		if key, err := p.api.keyFor(ctx, p.user, pending.Value("password")); !refusedWith(err, http.StatusForbidden) {
			return key, err
		}
	}
	key := p.options.Getenv(credentials.MAASAPIKey)
	if key == "" {
		p.options.sayf("The user %s exists, and only MAAS's region controller can show its key. Run `%s` there, or stop and name a new user with --user.", p.user, p.keyCommand())
		var err error
		if key, err = p.options.Prompter.Secret(ctx, prompt.Question{Text: "API key of " + p.user, Flag: "it in $" + credentials.MAASAPIKey}); err != nil {
			return "", err
		}
	}
	_, owner, err := p.api.logIn(ctx, key, "the key of "+p.user)
	if err == nil && owner.Username != p.user {
		err = fmt.Errorf("the key for %s is that of %s: set $%s to what `%s` prints", p.user, owner.Username, credentials.MAASAPIKey, p.keyCommand())
	}
	if err == nil && owner.Username == p.admin.Username && p.options.User == p.user {
		err = fmt.Errorf("%s is the admin, whose key is never stored: name a new user with --user", p.user)
	}
	if key = strings.TrimSpace(key); err == nil && key == strings.TrimSpace(p.adminKey) {
		err = fmt.Errorf("that is the admin's key, which is never stored: name a new user with --user, or give a second key from `%s --generate`", p.keyCommand())
	}
	return key, err
}

func (p *maasPlanner) keyCommand() string {
	return shell("sudo", "maas", "apikey", "--username", p.user)
}

func (p *maasPlanner) addPool() {
	p.add(step{
		text: "Resource pool " + p.pool, command: maasCommand + shell("resource-pools", "create", "name="+p.pool, "description="+comment),
		do: func(ctx context.Context) error {
			return p.api.call(ctx, http.MethodPost, "resourcepools/", url.Values{"name": {p.pool}, "description": {comment}}, nil)
		},
	})
}

func (p *maasPlanner) hostsWhere(matches func(maasHost) bool) []maasHost {
	return slices.DeleteFunc(slices.Clone(p.hosts), func(h maasHost) bool { return !matches(h) })
}

func (p *maasPlanner) inPool(h maasHost) bool { return h.Pool.Name == p.pool }

// planPool uses a pool with hosts only if it was meant for Nodeyard, which overwrites their disks.
func (p *maasPlanner) planPool(context.Context) error {
	pool := find(p.pools, func(pool maasPool) bool { return pool.Name == p.pool })
	if pool == nil {
		p.addPool()
		return nil
	}
	members := p.hostsWhere(p.inPool)
	chosen := pool.Description == comment || p.options.Pool != "" || p.file.found.Site.Pool != ""
	inUse := slices.ContainsFunc(members, func(h maasHost) bool { return h.Owner == p.user })
	if len(members) > 0 && !chosen && !inUse {
		return fmt.Errorf("the resource pool %s exists and has hosts, such as %s, whose disks Nodeyard may overwrite: name another pool with --pool, or this one to use it", p.pool, members[0].Hostname)
	}
	return nil
}

// chooseHosts offers only free hosts of the default pool, whose ID is 0. Any other pool is somebody's.
func (p *maasPlanner) chooseHosts(ctx context.Context) ([]maasHost, error) {
	o := p.options
	offered := p.hostsWhere(func(h maasHost) bool { return h.free() && h.Pool.ID == 0 && !p.inPool(h) })
	names := o.Hosts
	if len(names) == 0 && !o.AllReadyHosts && len(offered) > 0 && len(p.hostsWhere(p.inPool)) == 0 && o.Prompter.Interactive() {
		var all []string
		for _, h := range offered {
			all = append(all, h.Hostname)
		}
		o.sayf("Nodeyard overwrites the disks of the hosts in its pool. These hosts are Ready: %s.", driver.Enumerate(all))
		answer, err := o.Prompter.Ask(ctx, prompt.Question{Text: `Hosts to move there (names, "all" or "none")`, Default: "none", Check: func(answer string) (err error) {
			if answer != "all" && answer != "none" {
				_, err = p.named(splitList(answer))
			}
			return err
		}})
		if err != nil || answer == "none" {
			return nil, err
		}
		if o.AllReadyHosts = answer == "all"; !o.AllReadyHosts {
			names = splitList(answer)
		}
	}
	named, err := p.named(names)
	return p.hostsWhere(func(h maasHost) bool {
		return slices.Contains(named, h) || (o.AllReadyHosts && h.free() && h.Pool.ID == 0 && !p.inPool(h))
	}), err
}

// named returns those that are not in the pool yet.
func (p *maasPlanner) named(names []string) (hosts []maasHost, err error) {
	for _, name := range names {
		switch h := find(p.hosts, func(h maasHost) bool { return h.Hostname == name || h.ID == name }); {
		case h == nil:
			return nil, fmt.Errorf("there is no host %s in MAAS: give its name without the domain, or its system ID", name)
		case p.inPool(*h):
		case !h.free():
			return nil, fmt.Errorf("the host %s is %s: name only hosts that are Ready", name, h.Status)
		default:
			hosts = append(hosts, *h)
		}
	}
	return hosts, nil
}

func (p *maasPlanner) planHosts(ctx context.Context) error {
	hosts, err := p.chooseHosts(ctx)
	for _, h := range hosts {
		path := "machines/" + url.PathEscape(h.ID) + "/"
		p.add(step{
			text: fmt.Sprintf("Move of %s from the pool %s to %s", h.Hostname, h.Pool.Name, p.pool), command: maasCommand + shell("machine", "update", h.ID, "pool="+p.pool),
			do: func(ctx context.Context) error {
				var now maasHost
				if err := p.api.get(ctx, path, &now); err != nil {
					return err
				}
				if !now.free() || now.Pool.Name != h.Pool.Name {
					return fmt.Errorf("it is now %s in the pool %s", now.Status, now.Pool.Name)
				}
				return p.api.call(ctx, http.MethodPut, path, url.Values{"pool": {p.pool}}, nil)
			},
		})
	}
	members := len(p.hostsWhere(p.inPool))
	if len(hosts) > 0 || (members > 0 && p.file.found.Site.Pool != p.pool) {
		p.warnf("Nodeyard may deploy each host in the pool %s. That overwrites its system, and a release can erase all of its disks.", p.pool)
	} else if members == 0 {
		p.warnf("The pool %s has no host yet. Move some there with --host, with --all-ready-hosts, or in MAAS.", p.pool)
	}
	return err
}

// addUser gives it a random password, which is thrown away once it has been traded for a key.
func (p *maasPlanner) addUser() {
	role, admin := "not an admin", "0"
	if p.options.DNS {
		role, admin = "an admin, so that it can keep DNS records", "1"
	}
	email, password := p.user+"@nodeyard.invalid", rand.Text()
	p.add(step{
		text:    "User " + p.user + ", who is " + role,
		command: maasCommand + shell("users", "create", "username="+p.user, "email="+email, "is_superuser="+admin) + ` password="$(openssl rand -hex 24)"`,
		do: func(ctx context.Context) error {
			pending := credentials.File{Backend: credentials.MAAS, Site: credentials.Site{User: p.user}, Data: map[string]string{credentials.MAASEndpoint: p.api.url, "password": password}}
			if err := pending.Save(p.pendingPath()); err != nil {
				return err
			}
			return p.api.call(ctx, http.MethodPost, "users/", url.Values{"username": {p.user}, "email": {email}, "is_superuser": {admin}, "password": {password}}, nil)
		},
	})
	p.add(step{text: "API key of " + p.user, command: p.keyCommand(), do: func(ctx context.Context) error {
		key, err := p.api.keyFor(ctx, p.user, password)
		p.file.set(credentials.MAASAPIKey, key)
		return err
	}})
}

func (p *maasPlanner) planFile(context.Context) error {
	site, isAdmin := &p.file.next.Site, p.options.DNS
	if p.account == nil {
		p.addUser()
	} else {
		isAdmin = p.account.Admin
	}
	site.User, site.Pool, site.DNSDomain = p.user, p.pool, ""
	if isAdmin {
		site.DNSDomain = cmp.Or(p.file.found.Site.DNSDomain, p.domain)
	}
	if isAdmin && p.file.found.Site.DNSDomain == "" {
		p.warnf("As an admin, %s can change all of MAAS, and release anybody's hosts. Only clusters whose endpoint is a DNS record need that.", p.user)
	}
	if p.file.changed() {
		p.add(step{text: fmt.Sprintf("File %s, which only you can read", p.file.path), do: func(ctx context.Context) error {
			if err := p.file.save(ctx); err != nil {
				return err
			}
			if err := os.Remove(p.pendingPath()); !errors.Is(err, fs.ErrNotExist) {
				return err
			}
			return nil
		}})
	}
	return nil
}
