package maintenance

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/claims/credentials"
	"github.com/nodeyard/nodeyard/internal/controller/host"
	"github.com/nodeyard/nodeyard/internal/driver"
	"github.com/nodeyard/nodeyard/internal/manager"
	"github.com/nodeyard/nodeyard/internal/tools/sites"
)

// located is the one host that a target leads to.
type located struct {
	backend manager.Backend
	planner host.Planner
	site    host.Site
}

// backendsFor returns those that may have the target.
func (t *Tool) backendsFor(target Target) ([]manager.Backend, error) {
	var names []string
	var chosen []manager.Backend
	for _, b := range t.Backends {
		if !b.HasHosts() {
			continue
		}
		if names = append(names, b.Name); target.Backend == "" || strings.EqualFold(target.Backend, b.Name) {
			chosen = append(chosen, b)
		}
	}
	if len(chosen) == 0 && target.Backend != "" {
		return nil, fmt.Errorf("--backend is %q: choose one of %s", target.Backend, driver.Enumerate(names))
	}
	return chosen, nil
}

// locate asks every back end, since a site that cannot be asked may have a host of the same name.
func (t *Tool) locate(ctx context.Context, target Target) (located, error) {
	backends, err := t.backendsFor(target)
	if err != nil {
		return located{}, err
	}
	opened, err := sites.Open(ctx, t.Kube, t.Manager, backends, "")
	if err != nil {
		return located{}, err
	}
	var found []located
	failures := map[string][]string{}
	for _, b := range backends {
		own := slices.DeleteFunc(slices.Clone(opened), func(s *sites.Site) bool { return s.Backend.Name != b.Name })
		if len(own) == 0 {
			continue
		}
		planner := host.Planner{Reader: t.Kube, Live: t.Kube, Backend: own[0].Backend.Backend, Kinds: manager.Kinds(t.Backends), Connect: connectTo(own)}
		site, err := planner.Locate(ctx, infrav1.HostMaintenanceSpec{Backend: b.Name, Host: target.Host, Server: target.Server})
		if why, unlocated := errors.AsType[*host.Unlocated](err); unlocated {
			failures[why.Reason] = append(failures[why.Reason], WithFlags(why.Message))
		} else if err != nil {
			return located{}, err
		} else {
			found = append(found, located{b, planner, site})
		}
	}
	return choose(target, found, failures)
}

func choose(target Target, found []located, failures map[string][]string) (located, error) {
	var names []string
	for _, f := range found {
		names = append(names, f.backend.Name)
	}
	switch unreadable := failures[infrav1.HostUnreadableReason]; {
	case len(failures[infrav1.HostAmbiguousReason]) > 0:
		return located{}, errors.New(failures[infrav1.HostAmbiguousReason][0])
	case len(found) > 1:
		return located{}, fmt.Errorf("more than one back end has a host %s: pass --backend with one of %s", target.Host, driver.Enumerate(names))
	case len(unreadable) > 0 && len(found) == 1:
		return located{}, fmt.Errorf("%s. If you mean the %s on %s, pass --backend %[3]s", unreadable[0], target.Host, names[0])
	case len(unreadable) > 0:
		return located{}, errors.New(unreadable[0])
	case len(found) == 1:
		return found[0], nil
	case len(failures) == 0:
		return located{}, fmt.Errorf("no cluster or machine uses a back end that could have %s, so there are no credentials with which to look for it: check --context", target.Host)
	default:
		return located{}, errors.New(strings.Join(failures[infrav1.HostNotFoundReason], ".\n"))
	}
}

func connectTo(opened []*sites.Site) func(context.Context, credentials.Source) (host.Connection, error) {
	return func(_ context.Context, source credentials.Source) (host.Connection, error) {
		i := slices.IndexFunc(opened, func(s *sites.Site) bool { return slices.Contains(s.Sources, source) })
		if i < 0 {
			return host.Connection{}, driver.Errorf(driver.Transient, "an object has only just begun to use the Secret %s: run the command again", source.Secret)
		}
		site := opened[i]
		err := site.Err
		if _, classified := errors.AsType[*driver.Error](err); err != nil && !classified {
			// Credentials that are broken lead to no site, but those that this person may not read do.
			class := driver.Misconfigured
			if site.Driver != nil || apierrors.IsForbidden(err) {
				class = driver.Transient
			}
			err = &driver.Error{Class: class, Err: err}
		}
		return host.Connection{Driver: site.Driver, Identity: site.Identity}, err
	}
}
