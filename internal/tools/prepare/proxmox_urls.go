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
	"sync"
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

// route is a URL, and the CA that vouches for it.
type route struct {
	url    string
	anchor *x509.Certificate
	// answers is false if this machine cannot reach it.
	answers bool
}

// routeTo prefers a URL that the file has already, and then one that answers. It sends no credentials.
func (p *proxmoxPlanner) routeTo(ctx context.Context, h *proxmoxHost, known certificates, stored []string) (r route, err error) {
	if len(h.chain) == 0 {
		return r, cmp.Or(h.silent, errors.New("it reports no certificate"))
	}
	if r.anchor, err = h.chain.anchor(slices.Concat(h.ca, known), ""); err != nil {
		return r, fmt.Errorf("its certificate is not valid (%w)", err)
	}
	names := p.site.names(h)
	if old := find(stored, func(location string) bool { return slices.Contains(names, hostOf(location)) }); old != nil {
		return route{*old, r.anchor, true}, nil
	}
	for _, name := range names {
		location := "https://" + net.JoinHostPort(name, proxmoxPort)
		bounded, cancel := context.WithTimeout(ctx, probeTimeout)
		chain, err := p.options.presented(bounded, location)
		cancel()
		if err != nil {
			r.url = cmp.Or(r.url, location)
		} else if _, err := chain.rootIn(certificates{r.anchor}.pool(), name); err == nil {
			return route{location, r.anchor, true}, nil
		}
	}
	if r.url == "" {
		return r, fmt.Errorf("its certificate lists no address or name that leads to it, not even %s", h.IP)
	}
	return r, nil
}

// planURLs adds to the file's URLs and CAs. It removes none: a claim knows its site by them.
func (p *proxmoxPlanner) planURLs(ctx context.Context, t trust, file *store) error {
	stored := storedURLs(file)
	var (
		mu       sync.Mutex
		routes   = map[string]route{}
		failures = map[string]error{}
	)
	p.site.eachHost(func(h *proxmoxHost) {
		r, err := p.routeTo(ctx, h, t.known, stored)
		mu.Lock()
		defer mu.Unlock()
		routes[h.Name], failures[h.Name] = r, err
	})
	var all []route
	// The URL that was given may be that of a proxy or a tunnel, and stands in for a host that has none of its own.
	first := &p.site.hosts[0]
	if !routes[first.Name].answers {
		if anchor, err := t.chain.anchor(slices.Concat(first.ca, t.known), hostOf(p.api.url)); err == nil {
			all, failures[first.Name] = append(all, route{p.api.url, anchor, true}), nil
		}
	}
	for _, h := range p.site.hosts {
		switch r, err := routes[h.Name], failures[h.Name]; {
		case err != nil && !slices.ContainsFunc(stored, h.isAt):
			p.warnf("%s gets no URL, because %s. Run this command again when that is fixed.", h.Name, err)
		case r.url != "":
			if all = append(all, r); !r.answers {
				p.warnf("%s does not answer this machine at %s. The file lists it all the same.", h.Name, r.url)
			}
		}
	}
	if !slices.ContainsFunc(all, func(r route) bool { return r.answers }) {
		return cmp.Or(ctx.Err(), errors.New("no host answers at an address that its certificate is valid for: run the command with a URL that the certificate lists, or renew the certificate with `pvecm updatecerts --force`"))
	}
	urls, anchors := slices.Clone(stored), certificates{}
	for _, r := range all {
		if anchors = append(anchors, r.anchor); !slices.Contains(urls, r.url) {
			urls = append(urls, r.url)
		}
	}
	if len(urls) > len(stored) {
		file.set(credentials.ProxmoxURL, strings.Join(p.fitting(urls, len(stored)), ","))
	}
	addCAs(&p.plan, file, credentials.ProxmoxCA, anchors)
	return ctx.Err()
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
		if location, err := parseURL(text, "https", proxmoxPort, proxmoxAPIPath); err == nil {
			urls[i] = location
		}
	}
	return urls
}
