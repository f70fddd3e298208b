package prepare

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"
)

// proxmoxSite is what a Proxmox has before the plan.
type proxmoxSite struct {
	version      string
	major, minor int
	hosts        []proxmoxHost
	storages     []storageConfig
	pools        []proxmoxPool
	users        []proxmoxUser
	access
}

type proxmoxHost struct {
	Type, Name, IP         string
	Online, Local, Quorate number

	// silent says why the host could not be read.
	silent   error
	storages []storageStatus
	bridges  []bridge
	// chain has only the certificate that the host serves, and ca is the cluster's own.
	chain, ca certificates
}

type storageConfig struct{ Storage, Type, Content, Path string }

type storageStatus struct {
	Storage, Type, Content string
	Active, Shared, Avail  number
}

type bridge struct{ Iface, Type, CIDR, Gateway string }

type proxmoxPool struct {
	PoolID, Comment string
	Members         []struct{ ID string }
}

type proxmoxUser struct {
	UserID, Comment, Groups string
	Enable, Expire          number
	Tokens                  []proxmoxToken
}

type proxmoxToken struct {
	TokenID         string
	Privsep, Expire number
}

func expired(at number) bool { return at != 0 && int64(at) < time.Now().Unix() }

func find[T any](items []T, matches func(T) bool) *T {
	if i := slices.IndexFunc(items, matches); i >= 0 {
		return &items[i]
	}
	return nil
}

func (s *proxmoxSite) user(id string) *proxmoxUser {
	return find(s.users, func(u proxmoxUser) bool { return u.UserID == id })
}

func (s *proxmoxSite) pool(name string) *proxmoxPool {
	return find(s.pools, func(p proxmoxPool) bool { return p.PoolID == name })
}

func (s *proxmoxSite) hostNames() (names []string) {
	for _, h := range s.hosts {
		names = append(names, h.Name)
	}
	return names
}

// id stays the same when hosts come and go, and differs after a new installation at the same address.
func (s *proxmoxSite) id() string {
	if h := find(s.hosts, func(h proxmoxHost) bool { return len(h.ca) > 0 }); h != nil {
		return fingerprint(h.ca[0])
	}
	return ""
}

func (api proxmoxAPI) readSite(ctx context.Context) (*proxmoxSite, error) {
	var (
		s       = &proxmoxSite{access: access{roles: map[string][]string{}}}
		release struct{ Version string }
		roles   []struct{ RoleID, Privs string }
	)
	for _, read := range []struct {
		path string
		into any
	}{
		{"/version", &release}, {"/cluster/status", &s.hosts}, {"/storage", &s.storages}, {"/pools", &s.pools},
		{"/access/users?full=1", &s.users}, {"/access/roles", &roles}, {"/access/acl", &s.grants},
	} {
		if err := api.get(ctx, read.path, read.into); err != nil {
			return nil, err
		}
	}
	s.version = release.Version
	if _, err := fmt.Sscanf(s.version, "%d.%d", &s.major, &s.minor); err != nil || s.major < 8 {
		return nil, fmt.Errorf("%s runs Proxmox VE %s: upgrade it to 8 or later", api.url, s.version)
	}
	if slices.ContainsFunc(s.hosts, func(h proxmoxHost) bool { return h.Type == "cluster" && h.Quorate == 0 }) {
		return nil, fmt.Errorf("%s has no quorum, so its configuration may be outdated and cannot be changed: restore the quorum, or name another host", api.url)
	}
	for _, role := range roles {
		s.roles[role.RoleID] = splitList(role.Privs)
	}
	s.hosts = slices.DeleteFunc(s.hosts, func(h proxmoxHost) bool { return h.Type != "node" })
	slices.SortFunc(s.hosts, func(a, b proxmoxHost) int { return cmp.Or(int(b.Local-a.Local), strings.Compare(a.Name, b.Name)) })
	s.eachHost(func(_ int, h *proxmoxHost) { h.silent = api.readHost(ctx, h) })
	if len(s.hosts) == 0 {
		return nil, fmt.Errorf("%s lists no host", api.url)
	}
	return s, cmp.Or(ctx.Err(), s.hosts[0].silent)
}

// eachHost does a few at a time, so that hosts which do not answer cost little.
func (s *proxmoxSite) eachHost(do func(int, *proxmoxHost)) {
	const atOnce = 8
	var all sync.WaitGroup
	places := make(chan struct{}, atOnce)
	for i := range s.hosts {
		places <- struct{}{}
		all.Go(func() {
			defer func() { <-places }()
			do(i, &s.hosts[i])
		})
	}
	all.Wait()
}

func (api proxmoxAPI) readHost(ctx context.Context, h *proxmoxHost) error {
	if h.Online == 0 {
		return errors.New("it is offline")
	}
	path := "/nodes/" + url.PathEscape(h.Name)
	var files []struct{ Filename, PEM string }
	if err := api.get(ctx, path+"/certificates/info", &files); err != nil {
		return err
	}
	byName := map[string]string{}
	for _, file := range files {
		byName[file.Filename] = file.PEM
	}
	h.ca, h.chain = parseCertificates(byName["pve-root-ca.pem"]), parseCertificates(cmp.Or(byName["pveproxy-ssl.pem"], byName["pve-ssl.pem"]))
	if err := api.get(ctx, path+"/storage?content=images", &h.storages); err != nil {
		return err
	}
	return api.get(ctx, path+"/network?type=any_bridge", &h.bridges)
}
