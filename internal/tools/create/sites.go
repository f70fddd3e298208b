package create

import (
	"context"
	"errors"
	"fmt"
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
func (s *site) machinesOf(ctx context.Context, cluster string, groups []string) ([]string, error) {
	lister, lists := s.driver.(interface {
		MachineNames(context.Context) ([]string, error)
	})
	if !lists {
		return nil, errors.New(product(s.Backend) + " cannot list its machines")
	}
	names, err := lister.MachineNames(ctx)
	// Kubernetes makes up the ends of names from these characters.
	const random = `(-[bcdfghjklmnpqrstvwxz2456789]{5}){1,3}$`
	var middles []string
	for _, group := range append([]string{"control-plane", vmGroup, metalGroup}, groups...) {
		middles = append(middles, regexp.QuoteMeta("-"+group))
	}
	form := regexp.MustCompile("^" + regexp.QuoteMeta(cluster) + "(" + strings.Join(middles, "|") + ")?" + random)
	return slices.DeleteFunc(names, func(name string) bool { return !form.MatchString(name) }), err
}

// anyMachineOf describes a cluster's machines on the first site that has any, or returns "".
func anyMachineOf(ctx context.Context, sites []*site, cluster string, groups []string) (string, error) {
	for _, s := range sites {
		switch names, err := s.machinesOf(ctx, cluster, groups); {
		case err != nil:
			return "", err
		case len(names) > 0:
			return fmt.Sprintf("%s has machines of a cluster named %s (%s)", s, cluster, driver.Enumerate(names)), nil
		}
	}
	return "", nil
}
