package prepare

import (
	"context"
	"crypto/rand"
	"crypto/tls"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/nodeyard/nodeyard/internal/driver/httpkit"
	"github.com/nodeyard/nodeyard/internal/tools/prepare/credentials"
)

// isThisSite decides without sending the file's secret, which another site must not get.
func (p *proxmoxPlanner) isThisSite(file *store) bool {
	if id := file.found.Site.ID; id != "" {
		return id == p.site.id()
	}
	return slices.ContainsFunc(storedURLs(file), func(location string) bool {
		return location == p.api.url || slices.ContainsFunc(p.site.hosts, func(h proxmoxHost) bool {
			return hostOf(location) == h.IP || (len(h.chain) > 0 && slices.Contains(p.site.names(&h), hostOf(location)))
		})
	})
}

// keepsToken reports whether the file's token stays. It fails rather than replace a secret that may still open something.
func (p *proxmoxPlanner) keepsToken(ctx context.Context, file *store) (bool, error) {
	if !file.exists {
		return false, nil
	}
	if !p.isThisSite(file) {
		return false, file.keepErr("holds the credentials for another Proxmox, or for an earlier installation, at %s", storedURLs(file)[0])
	}
	id := file.found.Value(credentials.ProxmoxToken)
	owner, name, _ := strings.Cut(id, "!")
	if owner != p.user {
		return false, file.keepErr("holds no token of %s", p.user)
	}
	var token *proxmoxToken
	if user := p.site.user(owner); user != nil {
		token = find(user.Tokens, func(t proxmoxToken) bool { return t.TokenID == name })
	}
	switch {
	case token == nil && file.found.Site.ID == "":
		return false, file.keepErr("holds the token %s, which this Proxmox does not have", id)
	case token == nil:
		p.warnf("The file's token %s has been removed from Proxmox. Clusters that still use it need the new one.", id)
		return false, nil
	case expired(token.Expire):
		return false, file.keepErr("holds the token %s, which has expired and may yet be extended", id)
	case token.Privsep != 0:
		return false, file.keepErr("holds the token %s, which has privilege separation and so would not get its user's privileges", id)
	}
	p.userIsOurs = true
	if user := p.site.user(owner); user.Enable == 0 || expired(user.Expire) {
		// The plan stops at the user, and names the true cause.
		return true, nil
	}
	_, err := p.api.withToken(id, file.found.Value(credentials.ProxmoxSecret)).privileges(ctx, "/")
	if refusedWith(err, http.StatusUnauthorized) {
		return false, file.keepErr("holds a secret for %s that Proxmox refuses", id)
	}
	return true, err
}

// requireNoAdmin keeps a token that could grant itself anything out of the file.
func (p *proxmoxPlanner) requireNoAdmin() error {
	user := p.site.user(p.user)
	for _, privilege := range []string{"Permissions.Modify", "Sys.Modify"} {
		if user != nil && p.site.meets(*user, need{path: "/", privileges: []string{privilege}, onlyHere: true}) {
			return fmt.Errorf("%s has %s on /, so its token would be an admin's: name a new user with --user", p.user, privilege)
		}
	}
	return nil
}

// newTokenName is one that no other run has, so a token that is in use is never touched.
func newTokenName() string { return "capi-" + strings.ToLower(rand.Text()[:6]) }

// planToken makes the token and writes the file in one step, since Proxmox shows a secret only once.
func (p *proxmoxPlanner) planToken(name string, file *store) {
	id, path := p.user+"!"+name, "/access/users/"+url.PathEscape(p.user)+"/token/"+name
	text := "Token " + id
	if user := p.site.user(p.user); user != nil && len(user.Tokens) > 0 {
		text += ", beside the user's other tokens, which keep working"
	}
	p.add(step{text: text, command: shell("pveum", "user", "token", "add", p.user, name, "--privsep", "0"), do: func(ctx context.Context) error {
		if err := ctx.Err(); err != nil {
			return err
		}
		ctx = context.WithoutCancel(ctx)
		var made struct{ Value string }
		err := p.api.call(ctx, http.MethodPost, path, url.Values{"privsep": {"0"}, "comment": {comment}}, &made)
		if refusal, is := httpkit.RefusalOf(err); is && refusal.Status <= http.StatusInternalServerError {
			return err
		}
		if err == nil && made.Value == "" {
			err = errors.New("the reply has no secret")
		}
		if err == nil {
			file.set(credentials.ProxmoxToken, id)
			file.set(credentials.ProxmoxSecret, made.Value)
			if err = file.save(ctx); err == nil {
				return nil
			}
		}
		// Nobody has the secret, so nobody can miss the token.
		removal := p.api.call(ctx, http.MethodDelete, path, nil, nil)
		if refusal, is := httpkit.RefusalOf(removal); removal != nil && (!is || !refusal.Says("no such token")) {
			return fmt.Errorf("%w; if Proxmox has the token, nobody knows its secret, and `%s` removes it", err, shell("pveum", "user", "token", "remove", p.user, name))
		}
		return err
	}})
}

// verify asks with nothing but the file, so that a fault in it shows now and not at the first machine.
func (p *proxmoxPlanner) verify(ctx context.Context, file *store) error {
	id := file.next.Value(credentials.ProxmoxToken)
	config := &tls.Config{MinVersion: tls.VersionTLS12}
	if cas := parseCertificates(file.next.Value(credentials.ProxmoxCA)); len(cas) > 0 {
		config.RootCAs = cas.pool()
	}
	api := p.api.withToken(id, file.next.Value(credentials.ProxmoxSecret))
	api.url, api.client = p.answering, p.options.client(config)
	for _, n := range p.needs() {
		held, err := api.privileges(ctx, n.path)
		if err != nil {
			return fmt.Errorf("trying the token %s: %w", id, err)
		}
		if lacking := without(n.privileges, held); len(lacking) > 0 {
			return fmt.Errorf("the token %s still lacks %s on %s: look for a grant of NoAccess under Datacenter, Permissions", id, strings.Join(lacking, ", "), n.path)
		}
	}
	return nil
}
