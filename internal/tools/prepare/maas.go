package prepare

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"regexp"
	"strings"

	"github.com/nodeyard/nodeyard/internal/tools/prepare/credentials"
)

const (
	// MAASAdminVariable holds an admin's API key.
	MAASAdminVariable = "MAAS_ADMIN_API_KEY"
	// DefaultMAASUser is made, unless the operator or an earlier run has chosen another name.
	DefaultMAASUser = "nodeyard"
)

// MAASOptions are empty where the operator has not chosen.
type MAASOptions struct {
	Options
	// DNS makes the user an admin, since nobody else may write a DNS record.
	DNS bool
	// Hosts are moved into the pool, by name or system ID. AllReadyHosts moves all that are free in the default pool.
	Hosts         []string
	AllReadyHosts bool
}

var maasAPIPath = regexp.MustCompile(`(?i)(/+MAAS(/+r(/.*)?)?)?(/+api/2\.0)?/*$`)

func parseMAASURL(text string) (string, error) {
	location, err := parseURL(text, "5443", maasAPIPath)
	return location + "/MAAS", err
}

// MAAS prepares a MAAS. With Print and no URL, it prints the commands for a default installation.
func MAAS(ctx context.Context, o MAASOptions) (err error) {
	p := &maasPlanner{options: o, file: &store{}}
	offline := o.Print && o.URL == ""
	if !offline {
		if p.file, err = openStore(credentials.MAAS, o.File); err != nil {
			return err
		}
	}
	p.user, p.pool = cmp.Or(o.User, p.file.found.Site.User, DefaultMAASUser), cmp.Or(o.Pool, p.file.found.Site.Pool, DefaultPool)
	if err := checkForms(form{"--user", `\w[\w.-]{0,63}`, DefaultMAASUser, []string{p.user}}, form{"--pool", `\w([\w -]*\w)?`, DefaultPool, []string{p.pool}}); err != nil {
		return err
	}
	if offline {
		return p.printForDefaultSite()
	}
	for _, stage := range []func(context.Context) error{p.connect, p.readSite, p.findKey, p.planPool, p.planHosts, p.planFile} {
		if err := stage(ctx); err != nil {
			return err
		}
	}
	if err := o.carryOut(ctx, &p.plan, p.file); err != nil || o.Print {
		return err
	}
	_, _, err = p.api.logIn(ctx, p.file.next.Value(credentials.MAASAPIKey), "the new key")
	return err
}

func (p *maasPlanner) printForDefaultSite() error {
	if len(p.options.Hosts) > 0 || p.options.AllReadyHosts {
		return errors.New("the commands that move hosts need their system IDs: give MAAS's URL too")
	}
	p.addPool()
	p.addUser()
	return p.options.print(p.commands())
}

// connect trusts the server, and logs in as the admin.
func (p *maasPlanner) connect(ctx context.Context) error {
	o, stored := p.options, p.file.found.Value(credentials.MAASEndpoint)
	if o.URL == "" && stored == "" {
		return errors.New("URL is missing: give that of the region, as in `nodeyard prepare maas http://maas.example:5240/MAAS`")
	}
	location, err := parseMAASURL(cmp.Or(o.URL, stored))
	if err != nil {
		return err
	}
	if old, _ := parseMAASURL(stored); !p.file.exists {
		p.file.set(credentials.MAASEndpoint, location)
	} else if old != location {
		return p.file.keepErr("holds the credentials for %s (if this MAAS has only moved, change %s there)", old, credentials.MAASEndpoint)
	}
	config, err := p.secure(ctx, location)
	if errors.Is(err, errUnreachable) && o.URL != "" && !strings.Contains(o.URL, "://") {
		return fmt.Errorf("%w; for a MAAS without TLS, give http://%s/MAAS", err, net.JoinHostPort(hostOf(location), "5240"))
	} else if err != nil {
		return err
	}
	p.api = maasAPI{server{url: location, client: o.client(config), explain: explainMAAS}}
	if err := p.greet(ctx); err != nil {
		return err
	}
	if p.adminKey, err = o.adminSecret(ctx, "API key of a MAAS admin", MAASAdminVariable); err != nil {
		return err
	}
	p.api, p.admin, err = p.api.logIn(ctx, p.adminKey, "the admin's key")
	if err == nil && !p.admin.Admin {
		return fmt.Errorf("the key is that of %s, who is not an admin: give the one that `sudo maas apikey --username ADMIN` prints", p.admin.Username)
	}
	return err
}

// greet needs no key. So none is sent to a server that is not MAAS, or in the clear to one that redirects to TLS.
func (p *maasPlanner) greet(ctx context.Context) error {
	var release struct {
		Version      string
		Capabilities []string
	}
	if err := p.api.get(ctx, "version/", &release); err != nil {
		return err
	}
	if len(release.Capabilities) == 0 {
		return fmt.Errorf("%s does not answer as MAAS does: check the URL", p.api.url)
	}
	p.options.sayf("Found MAAS %s.", release.Version)
	if !strings.HasPrefix(p.api.url, "https://") {
		p.options.sayf("Warning: It has no TLS, so anyone on the network can read the keys. Before production use, turn TLS on with `sudo maas config-tls enable`.")
	}
	return nil
}

func (p *maasPlanner) secure(ctx context.Context, location string) (*tls.Config, error) {
	o := p.options
	if !strings.HasPrefix(location, "https://") {
		if o.CAFile != "" || o.Fingerprint != "" {
			return nil, errors.New("an http:// URL has no certificate to check: give MAAS's https:// URL, usually with port 5443")
		}
		return nil, nil
	}
	const lookUp = "To compare it, run `openssl x509 -noout -sha256 -fingerprint -in FILE` on the certificate that MAAS was given."
	t, err := o.establish(ctx, location, p.file.found.Value(credentials.MAASCA), lookUp)
	if err != nil {
		return nil, err
	}
	anchor, err := t.chain.anchor(t.known, hostOf(location))
	if err != nil {
		return nil, fmt.Errorf("the manager would refuse the certificate of %s (%w): use a name that it lists, or renew it", location, err)
	}
	addCAs(&p.plan, p.file, credentials.MAASCA, certificates{anchor})
	return t.config, nil
}
