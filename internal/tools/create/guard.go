package create

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodeyard/nodeyard/internal/driver"
	"github.com/nodeyard/nodeyard/internal/drivers/maas"
	"github.com/nodeyard/nodeyard/internal/tools/prepare/credentials"
)

// The guards keep a second cluster off the name and the addresses of a first. They go by the files, and they
// ask the back ends, so they also hold when the record is lost or is on another computer.

func (r *run) checkNameOnSites(ctx context.Context, sites []*site, groups []string) error {
	found, err := anyMachineOf(ctx, sites, r.Name, groups)
	if found != "" {
		return fmt.Errorf("%s: choose another name. If that cluster is gone and these are left over, release them with `nodeyard orphans`", found)
	} else if errors.Is(err, errUnnamed) && r.record.Phase == drafted {
		// Nothing says that the name was ever used, and one dead host must not stop every new cluster.
		return nil
	}
	return err
}

// sitesOf opens the back ends that the Cluster names. A Secret that the files lack is read from m, which may be nil.
func (r *run) sitesOf(ctx context.Context, b *blueprint, m client.Reader) ([]*site, error) {
	files := b.credentials()
	for _, backend := range Mixed.backends() {
		name := b.secretNames()[backend]
		if name == "" || m == nil || slices.ContainsFunc(files, func(f credentials.File) bool { return f.Backend == backend }) {
			continue
		}
		// Doctor reports one that is missing.
		var secret corev1.Secret
		if err := m.Get(ctx, client.ObjectKey{Namespace: r.record.Namespace, Name: name}, &secret); err == nil {
			files = append(files, credentials.File{Backend: backend, Data: dataOf(&secret)})
		} else if !apierrors.IsNotFound(err) {
			return nil, err
		}
	}
	return r.openSites(ctx, files)
}

// guard makes the checks that doctor cannot, and returns the sites.
func (r *run) guard(ctx context.Context, b *blueprint, m client.Reader) ([]*site, error) {
	sites, err := r.sitesOf(ctx, b, m)
	if err != nil {
		return nil, err
	}
	if err := r.checkNameOnSites(ctx, sites, b.groups()); err != nil {
		return nil, err
	}
	spans := spansOf(b.addresses())
	for _, s := range sites {
		if err := checkAddressesOn(ctx, s, spans); err != nil {
			return nil, fmt.Errorf("checking the addresses in %s: %w", b.manifest.Name, err)
		}
	}
	if err := r.checkOtherRecords(ctx, sites, spans); err != nil {
		return nil, err
	}
	if address, service := r.probe(ctx, spans); address.IsValid() {
		return nil, fmt.Errorf("%s is in use, since %s answers there: give the cluster addresses that nothing else has", address, service)
	}
	return sites, ctx.Err()
}

func checkAddressesOn(ctx context.Context, s *site, spans []span) error {
	if opened, is := s.driver.(*maas.Driver); is {
		subnets, err := opened.Subnets(ctx)
		if err != nil {
			return err
		}
		return checkOnMAAS(ctx, opened, subnets, spans)
	}
	survey, err := discoverProxmox(ctx, s)
	for _, addresses := range spans {
		err = cmp.Or(err, hostOwners(survey).checkFree(addresses))
	}
	return err
}

// checkOtherRecords finds a cluster that this user has given the same addresses. Its machines may not exist yet.
func (r *run) checkOtherRecords(ctx context.Context, sites []*site, spans []span) error {
	paths, err := filepath.Glob(r.records.path("*"))
	if err != nil {
		return err
	}
	for _, path := range paths {
		name := strings.TrimSuffix(filepath.Base(path), ".json")
		other, err := r.records.load(name)
		if err != nil {
			return err
		}
		theirs := spansOf(other.Addresses)
		i := slices.IndexFunc(theirs, func(s span) bool { return slices.ContainsFunc(spans, s.overlaps) })
		shared := slices.DeleteFunc(slices.Clone(sites), func(s *site) bool { return !other.isOn(s) })
		if name == r.Name || other.Phase == drafted || i < 0 || len(shared) == 0 {
			continue
		}
		found, err := anyMachineOf(ctx, shared, name, nil)
		if err != nil && !errors.Is(err, errUnnamed) {
			return err
		}
		// One that was once up, and has no machine now, has been deleted.
		if found != "" || err != nil || other.Phase != available {
			return fmt.Errorf("the cluster %s has %s: choose other addresses. If that cluster is gone, delete its record %s", name, theirs[i], path)
		}
	}
	return nil
}

func (r record) isOn(s *site) bool {
	return slices.ContainsFunc(r.Servers, func(server string) bool { return driver.SameServer(server, s.server) })
}

// remains says what the back ends still have of a cluster that was applied, or returns "" if they have nothing.
func (r *run) remains(ctx context.Context) (string, error) {
	var (
		files  []credentials.File
		groups []string
	)
	if b, err := r.readBlueprint(); err == nil {
		files, groups = b.credentials(), b.groups()
	}
	if len(files) == 0 {
		var err error
		if files, err = r.record.Said.credentialsFiles(r.record.Said.On.backends()); err != nil {
			return "", err
		}
	}
	sites, err := r.openSites(ctx, files)
	if err != nil {
		return "", err
	}
	if len(sites) == 0 || len(sites) != len(r.record.Servers) || slices.ContainsFunc(sites, func(s *site) bool { return !r.record.isOn(s) }) {
		return "", fmt.Errorf("there are no credentials with which to look for the machines of %s: restore %s or, if they are gone, delete %s", r.Name, shown(r.path(secretFile)), r.records.path(r.Name))
	}
	return anyMachineOf(ctx, sites, r.Name, groups)
}
