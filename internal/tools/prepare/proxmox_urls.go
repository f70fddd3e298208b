package prepare

import (
	"cmp"
	"context"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"strings"
	"time"

	"github.com/nodeyard/nodeyard/internal/tools/prepare/credentials"
)

const (
	proxmoxPort = "8006"
	// probeTimeout is how long a host's address has to show a certificate.
	probeTimeout = 5 * time.Second
)

// names returns those that lead to a host and that its certificate lists. The address comes first, since the
// manager may run where names do not resolve, and a short name last.
func (s *proxmoxSite) names(h *proxmoxHost) (names []string) {
	leaf := h.chain[0]
	if address, err := netip.ParseAddr(h.IP); err == nil && !address.IsLoopback() && leaf.VerifyHostname(h.IP) == nil {
		names = append(names, h.IP)
	}
	// One certificate for several hosts lists the others too.
	shared := slices.ContainsFunc(s.hosts, func(other proxmoxHost) bool {
		return other.Name != h.Name && len(other.chain) > 0 && other.chain[0].Equal(leaf)
	})
	var own, other, short []string
	for _, name := range leaf.DNSNames {
		name = strings.ToLower(strings.Replace(name, "*", h.Name, 1))
		switch label, _, qualified := strings.Cut(name, "."); {
		case strings.EqualFold(label, h.Name) && qualified:
			own = append(own, name)
		case strings.EqualFold(label, h.Name):
			short = append(short, name)
		case !shared && label != "localhost":
			other = append(other, name)
		}
	}
	return slices.Concat(names, own, other, short)
}

// probe sends no credentials.
func (o Options) probe(ctx context.Context, location string) (certificates, error) {
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	return o.presented(ctx, location)
}

// answeringFirst drops the URLs before the first that answers, if any does.
func (o Options) answeringFirst(ctx context.Context, urls []string) []string {
	return urls[max(0, slices.IndexFunc(urls, func(location string) bool {
		_, err := o.probe(ctx, location)
		return err == nil
	})):]
}

// route is the URL of a host, or why it has none.
type route struct {
	url string
	// served is the chain at the URL, or empty if this machine cannot reach it. Proxmox's API leaves out a
	// certificate's intermediates, without which its CA cannot be found.
	served certificates
	anchor *x509.Certificate
	err    error
}

// routeTo keeps a URL that the file has already, and else prefers one that answers.
func (p *proxmoxPlanner) routeTo(ctx context.Context, h *proxmoxHost, stored []string) (r route) {
	if len(h.chain) == 0 {
		return route{err: cmp.Or(h.silent, errors.New("it reports no certificate"))}
	}
	var candidates []string
	names := p.site.names(h)
	for _, name := range names {
		candidates = append(candidates, "https://"+net.JoinHostPort(name, proxmoxPort))
	}
	if old := find(stored, func(location string) bool { return slices.Contains(names, hostOf(location)) }); old != nil {
		candidates = []string{*old}
	}
	for _, location := range candidates {
		served, err := p.options.probe(ctx, location)
		if err != nil {
			r.url = cmp.Or(r.url, location)
			continue
		}
		// A host serves its old certificate until pveproxy restarts.
		if _, err := served.rootIn(h.ca.pool(), hostOf(location)); err == nil || served[0].Equal(h.chain[0]) {
			return route{url: location, served: served}
		}
	}
	if r.url == "" {
		r.err = fmt.Errorf("its certificate lists no address or name that leads to it, not even %s", h.IP)
	}
	return r
}

// routes has one for each host, in the site's order.
func (p *proxmoxPlanner) routes(ctx context.Context, t trust, stored []string) []route {
	routes := make([]route, len(p.site.hosts))
	p.site.eachHost(func(i int, h *proxmoxHost) { routes[i] = p.routeTo(ctx, h, stored) })
	intermediates := slices.Clone(t.chain[1:])
	for _, r := range routes {
		intermediates = append(intermediates, r.served[min(1, len(r.served)):]...)
	}
	for i, h := range p.site.hosts {
		r := &routes[i]
		if r.err != nil {
			continue
		}
		chain := r.served
		if chain == nil {
			chain = slices.Concat(h.chain, intermediates)
		}
		if r.anchor, r.err = chain.anchor(slices.Concat(h.ca, t.known), hostOf(r.url)); r.err != nil {
			r.err = fmt.Errorf("its certificate is not valid (%w)", r.err)
		} else if r.served == nil && !r.anchor.IsCA {
			r.err = errors.New("it does not answer this machine, and its CA is not known")
		}
	}
	return routes
}

// planURLs adds to the file's URLs and CAs. It removes none: a claim knows its site by them.
func (p *proxmoxPlanner) planURLs(ctx context.Context, t trust, file *store) error {
	stored := storedURLs(file)
	routes, hosts := p.routes(ctx, t, stored), p.site.hosts
	var usable []route
	// The URL that was given may be that of a proxy or a tunnel, and stands in for a host that has none of its own.
	if first := routes[0]; first.err != nil || first.served == nil {
		if anchor, err := t.chain.anchor(slices.Concat(hosts[0].ca, t.known), hostOf(p.api.url)); err == nil {
			usable = append(usable, route{url: p.api.url, served: t.chain, anchor: anchor})
		}
	}
	standsIn := len(usable) > 0
	for i, r := range routes {
		switch isNew := !slices.ContainsFunc(stored, hosts[i].isAt); {
		case r.err == nil:
			if usable = append(usable, r); r.served == nil && isNew {
				p.warnf("%s does not answer this machine at %s. The file lists it all the same.", hosts[i].Name, r.url)
			}
		case isNew && (i > 0 || !standsIn):
			p.warnf("%s gets no URL, because %s. Run this command again when that is fixed.", hosts[i].Name, r.err)
		case !isNew && hosts[i].silent == nil:
			p.warnf("The file's URL for %s may not work, because %s.", hosts[i].Name, r.err)
		}
	}
	answering := find(usable, func(r route) bool { return r.served != nil })
	if answering == nil {
		return cmp.Or(ctx.Err(), errors.New("no host answers at an address that its certificate is valid for: "+
			"run the command with a URL that the certificate lists, or renew the certificate with `pvecm updatecerts --force`"))
	}
	p.answering = answering.url
	p.addRoutes(ctx, usable, file)
	return ctx.Err()
}

func (p *proxmoxPlanner) addRoutes(ctx context.Context, routes []route, file *store) {
	stored := storedURLs(file)
	urls, anchors := slices.Clone(stored), certificates{}
	for _, r := range routes {
		if anchors = append(anchors, r.anchor); !slices.Contains(urls, r.url) {
			urls = append(urls, r.url)
		}
	}
	// A file's first CA takes the place of the public ones, on which its other URLs have counted.
	for _, location := range stored {
		if file.found.Value(credentials.ProxmoxCA) != "" || allPublic(anchors) || slices.ContainsFunc(routes, func(r route) bool { return r.url == location }) {
			continue
		}
		served, err := p.options.probe(ctx, location)
		var root *x509.Certificate
		if err == nil {
			root, err = served.rootIn(nil, hostOf(location))
		}
		if err == nil {
			anchors = append(anchors, root)
		} else if errors.Is(err, errUnreachable) {
			p.warnf("The file gets a CA, so Nodeyard will trust no other. %s does not answer: if it has a public certificate, add its CA to %s.", location, credentials.ProxmoxCA)
		}
	}
	if len(urls) > len(stored) {
		file.set(credentials.ProxmoxURL, strings.Join(p.fitting(urls, len(stored)), ","))
	}
	addCAs(&p.plan, file, credentials.ProxmoxCA, anchors)
}

// fitting drops the new URLs for which a claim has no room.
func (p *proxmoxPlanner) fitting(urls []string, keep int) []string {
	const mostBytes = 2048
	fit := urls
	for len(fit) > keep && len(strings.Join(fit, " ")) > mostBytes {
		fit = fit[:len(fit)-1]
	}
	if len(fit) < len(urls) {
		p.warnf("The file has room for %d of the %d URLs. Nodeyard reaches the other hosts through those.", len(fit), len(urls))
	}
	return fit
}

func (h proxmoxHost) isAt(location string) bool {
	name := hostOf(location)
	return name == h.IP || strings.HasPrefix(name+".", strings.ToLower(h.Name)+".")
}

// storedURLs are spelled as the driver spells them.
func storedURLs(file *store) []string {
	urls := splitList(file.found.Value(credentials.ProxmoxURL))
	for i, text := range urls {
		if location, err := parseURL(text, proxmoxPort, proxmoxAPIPath); err == nil {
			urls[i] = location
		}
	}
	return urls
}
