package create

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/nodeyard/nodeyard/internal/driver"
	"github.com/nodeyard/nodeyard/internal/manager"
	"github.com/nodeyard/nodeyard/internal/tools/managerenv"
	"github.com/nodeyard/nodeyard/internal/tools/prepare/credentials"
)

// site is a connection to one back end.
type site struct {
	credentials.File
	driver driver.Driver
	// server has the URLs, with spaces between.
	server string
}

func openSite(ctx context.Context, env managerenv.Manager, file credentials.File) (*site, error) {
	i := slices.IndexFunc(manager.Backends, func(b manager.Backend) bool { return b.Name == string(file.Backend) })
	backend, err := env.Backend(manager.Backends[i], "")
	if err != nil {
		return nil, err
	}
	parsed, err := backend.ParseCredentials(func(key string) string { return file.Data[key] })
	if err != nil {
		return nil, fmt.Errorf("the credentials for %s cannot be used: %w", product(file.Backend), err)
	}
	opened := backend.Open(ctx, parsed, nil)
	identity, err := opened.Identify(ctx)
	if err != nil {
		return nil, err
	}
	return &site{file, opened, identity.Server}, nil
}

func product(backend credentials.Backend) string {
	return map[credentials.Backend]string{credentials.Proxmox: "Proxmox", credentials.MAAS: "MAAS"}[backend]
}

func (l Layout) backends() []credentials.Backend {
	return map[Layout][]credentials.Backend{
		OnProxmox: {credentials.Proxmox}, OnMAAS: {credentials.MAAS}, Mixed: {credentials.Proxmox, credentials.MAAS},
	}[l]
}

func (r *run) openSites(ctx context.Context, files []credentials.File) ([]*site, error) {
	var sites []*site
	for _, file := range files {
		s, err := openSite(ctx, r.Manager, file)
		if err != nil {
			return nil, err
		}
		sites = append(sites, s)
	}
	return sites, nil
}

func (s *site) String() string {
	first, _, _ := strings.Cut(s.server, " ")
	return product(s.Backend) + " at " + first
}

// machinesOf returns the machines on the back end that bear a cluster's name. groups are its MachineDeployments.
// The last result counts the machines whose names cannot be read now.
func (s *site) machinesOf(ctx context.Context, cluster string, groups []string) (found []string, unnamed int, err error) {
	lister, lists := s.driver.(interface {
		MachineNames(context.Context) ([]string, error)
	})
	if !lists {
		return nil, 0, errors.New(product(s.Backend) + " cannot list its machines")
	}
	names, err := lister.MachineNames(ctx)
	// Kubernetes makes up the ends of names from these characters.
	const random = `(-[bcdfghjklmnpqrstvwxz2456789]{5}){1,3}$`
	var middles []string
	for _, group := range append([]string{"control-plane", vmGroup, metalGroup}, groups...) {
		middles = append(middles, regexp.QuoteMeta("-"+group))
	}
	form := regexp.MustCompile("^" + regexp.QuoteMeta(cluster) + "(" + strings.Join(middles, "|") + ")?" + random)
	for _, name := range names {
		if name == "" {
			unnamed++
		} else if form.MatchString(name) {
			found = append(found, name)
		}
	}
	return found, unnamed, err
}

// errUnnamed keeps a cluster on a host that is down from being taken for one that has been deleted.
var errUnnamed = errors.New("shows no name for some VMs, as while their host is down, so they may be that cluster's: bring the host back, and try again")

// anyMachineOf describes a cluster's machines on the first site that has any, or returns "".
func anyMachineOf(ctx context.Context, sites []*site, cluster string, groups []string) (_ string, doubt error) {
	for _, s := range sites {
		switch names, unnamed, err := s.machinesOf(ctx, cluster, groups); {
		case err != nil:
			return "", err
		case len(names) > 0:
			return fmt.Sprintf("%s has machines of a cluster named %s (%s)", s, cluster, driver.Enumerate(names)), nil
		case unnamed > 0:
			doubt = fmt.Errorf("%s %w", s, errUnnamed)
		}
	}
	return "", doubt
}

// hostnames are those in a value of site.server, or in the URLs of credentials.
func hostnames(urls string) (names []string) {
	for text := range strings.FieldsSeq(strings.ReplaceAll(urls, ",", " ")) {
		if parsed, err := url.Parse(text); err == nil {
			names = append(names, parsed.Hostname())
		}
	}
	return names
}
