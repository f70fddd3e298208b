package host

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/claims/credentials"
	"github.com/nodeyard/nodeyard/internal/controller/kinds"
	"github.com/nodeyard/nodeyard/internal/driver"
)

// Site is where a host was found.
type Site struct {
	// Server is the value for spec.server.
	Server string
	// Host is fresh. For one that the back end no longer lists, it has only its names.
	Host driver.Host
	// Driver is the connection that sees most of the host.
	Driver driver.Driver
}

// Unlocated is why a maintenance leads to no one host.
type Unlocated struct { //nolint:errname // It reads better where it is a verdict.
	Reason, Message string
	// lost is true if the credentials in use all have other URLs than the maintenance, which so closes nothing.
	lost bool
}

func (u *Unlocated) Error() string { return u.Message }

// origin is one set of credentials, with what the claims say that were made with it.
type origin struct {
	source credentials.Source
	server string
	// claimed is the host as a claim names it, if any does.
	claimed *driver.Host
}

// candidate is one server, as its credentials show it.
type candidate struct {
	Site
	listed bool
}

// Locate asks the sites that the back end's clusters and machines use. Its error is an [*Unlocated], unless it is
// one of Kubernetes or of Connect's that is no driver's.
func (p Planner) Locate(ctx context.Context, spec infrav1.HostMaintenanceSpec) (Site, error) {
	origins, err := p.origins(ctx, spec)
	if err != nil {
		return Site{}, err
	}
	var asked []*candidate
	var elsewhere []string
	unread := map[string]error{}
	for _, o := range origins {
		if spec.Server != "" && o.server != "" && !driver.SameServer(spec.Server, o.server) {
			elsewhere = append(elsewhere, o.server)
			continue
		}
		connection, err := p.Connect(ctx, o.source)
		switch server := connection.Identity.Server; {
		case err != nil:
		case spec.Server != "" && !driver.SameServer(spec.Server, server):
			elsewhere = append(elsewhere, server)
		default:
			err = candidateFor(&asked, connection).ask(ctx, connection.Driver, spec.ID(), o.claimed)
		}
		if _, fromBackend := errors.AsType[*driver.Error](err); err != nil && !fromBackend {
			return Site{}, err
		}
		// Credentials that have never worked lead to no site.
		if err != nil && (o.server != "" || !driver.Is(err, driver.Misconfigured)) {
			unread[cmp.Or(connection.Identity.Server, o.server)] = err
		}
	}
	return conclude(ctx, spec, slices.DeleteFunc(asked, func(c *candidate) bool { return c.Driver == nil }), unread, elsewhere)
}

func (p Planner) origins(ctx context.Context, spec infrav1.HostMaintenanceSpec) ([]origin, error) {
	bySource := map[credentials.Source]origin{}
	for _, kind := range slices.Concat(kinds.Of(p.Backend.Name, p.Kinds.Clusters), kinds.Of(p.Backend.Name, p.Kinds.Machines)) {
		objects, err := kind.List(ctx, p.Reader)
		if err != nil {
			return nil, err
		}
		for _, listed := range objects {
			object, _ := listed.(infrav1.Object)
			source, known := sourceOf(object)
			if !known || p.unmanaged(object) != "" {
				continue
			}
			o := bySource[source]
			o.source = source
			if claim := kinds.OwnClaim(object); claim != nil {
				o.server = cmp.Or(claim.Server, o.server)
			}
			if machine, is := object.(infrav1.Machine); is && kinds.HostOf(machine) == spec.ID() {
				o.claimed = &driver.Host{ID: spec.ID(), Name: spec.Host, Hypervisor: machine.Binding().Claim.Host != "", Liveness: driver.HostUnknown}
			}
			bySource[source] = o
		}
	}
	return slices.SortedFunc(maps.Values(bySource), func(a, b origin) int { return cmp.Compare(fmt.Sprint(a.source), fmt.Sprint(b.source)) }), nil
}

func sourceOf(object infrav1.Object) (credentials.Source, bool) {
	ref, known := kinds.CredentialsOf(object)
	return credentials.Source{Secret: client.ObjectKey{Namespace: object.GetNamespace(), Name: ref.Name}, Key: ref.Key}, known
}

// candidateFor returns the one of a connection's server, which then has all URLs that are known of it.
func candidateFor(all *[]*candidate, connection Connection) *candidate {
	server := connection.Identity.Server
	i := slices.IndexFunc(*all, func(c *candidate) bool { return driver.SameServer(c.Server, server) })
	if i < 0 {
		i, *all = len(*all), append(*all, &candidate{})
	}
	c := (*all)[i]
	c.Server = strings.Join(slices.Compact(slices.Sorted(strings.FieldsSeq(c.Server+" "+server))), " ")
	return c
}

// ask adds what one more connection sees.
func (c *candidate) ask(ctx context.Context, connection driver.Driver, name string, claimed *driver.Host) error {
	lister, able := connection.(driver.HostLister)
	if !able || (c.listed && !c.Host.HidesGuests) {
		return nil
	}
	hosts, err := lister.Hosts(ctx, driver.HostQuery{Names: []string{name}})
	if err != nil {
		return err
	}
	// One host's ID may be another's name.
	hosts = driver.Prefer(hosts, func(h driver.Host) bool { return h.ID == name })
	switch {
	case len(hosts) > 0 && c.listed && hosts[0].HidesGuests:
		for _, guest := range hosts[0].Guests {
			if !slices.ContainsFunc(c.Host.Guests, func(known driver.Guest) bool { return known.ID == guest.ID }) {
				c.Host.Guests = append(c.Host.Guests, guest)
			}
		}
	case len(hosts) > 0:
		c.Host, c.Driver, c.listed = hosts[0], connection, true
	case !c.listed && claimed != nil:
		c.Host, c.Driver = *claimed, connection
	case c.Driver == nil:
		c.Driver = connection
	}
	return nil
}

func conclude(ctx context.Context, spec infrav1.HostMaintenanceSpec, asked []*candidate, unread map[string]error, elsewhere []string) (Site, error) {
	found := slices.DeleteFunc(slices.Clone(asked), func(c *candidate) bool { return c.Host.ID == "" })
	// Other credentials may have answered for the same server.
	maps.DeleteFunc(unread, func(server string, _ error) bool {
		return slices.ContainsFunc(asked, func(c *candidate) bool { return driver.SameServer(c.Server, server) })
	})
	switch {
	case spec.Server != "" && len(found) > 0:
		// Whoever lists several URLs says that they are one site. One that a Secret gains is added, since the Secret may
		// lose the others.
		site := found[0].Site
		site.Server = spec.Server
		for url := range strings.FieldsSeq(found[0].Server) {
			if !driver.SameServer(site.Server, url) {
				site.Server += " " + url
			}
		}
		return site, nil
	case len(found) > 1:
		var servers []string
		for _, c := range found {
			servers = append(servers, fmt.Sprintf("%q", c.Server))
		}
		return Site{}, &Unlocated{Reason: infrav1.HostAmbiguousReason, Message: fmt.Sprintf(
			"%d sites have a host %s: set spec.server to one of %s or, if those are one site, to all of its URLs with spaces between them", len(found), spec.Host, driver.Enumerate(servers))}
	case len(unread) > 0:
		server := slices.Min(slices.Collect(maps.Keys(unread)))
		message := fmt.Sprintf("Nodeyard cannot look for %s on %s, because %v", spec.Host, cmp.Or(server, "one of the sites"), unread[server])
		if spec.Server == "" {
			message += ". If the host is on another site, set spec.server"
		}
		return Site{}, &Unlocated{Reason: infrav1.HostUnreadableReason, Message: message}
	case len(found) == 1:
		return found[0].Site, nil
	case spec.Server != "" && spec.HostID != "" && len(asked) > 0:
		// It was found before, and has been removed since.
		return Site{spec.Server, driver.Host{ID: spec.HostID, Name: spec.Host, Liveness: driver.HostUnknown}, asked[0].Driver}, nil
	default:
		return Site{}, &Unlocated{Reason: infrav1.HostNotFoundReason, Message: notFound(ctx, spec, asked, elsewhere), lost: len(asked) == 0 && len(elsewhere) > 0}
	}
}

func notFound(ctx context.Context, spec infrav1.HostMaintenanceSpec, asked []*candidate, elsewhere []string) string {
	switch {
	case len(asked) == 0 && len(elsewhere) > 0:
		return fmt.Sprintf("No cluster or machine uses the server %s: set spec.server to one of %s", spec.Server, driver.Enumerate(slices.Compact(slices.Sorted(slices.Values(elsewhere)))))
	case len(asked) == 0:
		return fmt.Sprintf("No cluster or machine uses the back end %s, so Nodeyard has no credentials with which to look for %s: it looks again when there is one", spec.Backend, spec.Host)
	}
	var servers, names []string
	for _, c := range asked {
		servers = append(servers, c.Server)
		if lister, able := c.Driver.(driver.HostLister); able {
			hosts, _ := lister.Hosts(ctx, driver.HostQuery{}) // The names are only a hint.
			for _, host := range hosts {
				names = append(names, host.Name)
			}
		}
	}
	return fmt.Sprintf("There is no host %s on %s: correct the name. The hosts that Nodeyard knows there are %s",
		spec.Host, driver.Enumerate(servers), driver.Enumerate(slices.Compact(slices.Sorted(slices.Values(names)))))
}
