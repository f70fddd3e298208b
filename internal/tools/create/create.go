// Package create is `nodeyard create cluster`: from a site's credentials to a running cluster.
//
// A run may be cut short anywhere, and the next one goes on. Two rules keep that safe. The management cluster is
// recorded before anything is applied to it, and never changes after that. And a Cluster is created only after the
// back ends have shown that they have no machine of that name.
package create

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"path/filepath"
	"time"

	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodeyard/nodeyard/internal/manager"
	"github.com/nodeyard/nodeyard/internal/tools/doctor"
	"github.com/nodeyard/nodeyard/internal/tools/managerenv"
	"github.com/nodeyard/nodeyard/internal/tools/manifest"
	"github.com/nodeyard/nodeyard/internal/tools/pivot"
)

// Options are the command's flags.
type Options struct {
	Name    string
	Answers Answers
	// Dir is for the files. By default it is that of an earlier run, or else one named after the cluster.
	Dir    string
	DryRun bool
	// Timeout limits the wait for the machines.
	Timeout time.Duration

	// Kubeconfig and Context choose the management cluster as kubectl's flags do. Bootstrap rules out any.
	Kubeconfig, Context string
	Bootstrap           bool
	// Registry has no name if the cluster is not to manage itself.
	Registry pivot.Registry

	// SimulatedImage is the one that the hosts of a sandbox's Proxmox can download.
	SimulatedImage Image

	Manager managerenv.Manager
	Site    pivot.Site
	User    User
}

// bootstrapCluster is a *pivot.Pivot.
type bootstrapCluster interface {
	Stage() pivot.Stage
	Push(context.Context, pivot.Registry) error
	Bootstrap(context.Context) (*rest.Config, error)
	BootstrapDir() string
	BootstrapKubeconfig() string
	Finish(context.Context) error
	Kubeconfig(context.Context) ([]byte, error)
	Close() error
}

// outside is what tests replace, since it needs real clusters or dials the machines.
type outside struct {
	runsNodeyard  func(context.Context, *rest.Config) (bool, error)
	connect       func(managerenv.Manager, *rest.Config) (management, error)
	checkRegistry func(context.Context, pivot.Site, pivot.Registry) error
	examineFiles  func(context.Context, []manifest.File, *managerenv.Manager, string) (*doctor.Report, error)
	stageOf       func(dir string) (pivot.Stage, error)
	open          func(pivot.Options) (bootstrapCluster, error)
	lookupNS      func(ctx context.Context, domain string) ([]*net.NS, error)
	dial          dialer
}

// run is one run of the command.
type run struct {
	Options
	outside outside
	records records
	record  record
	// parsed is by path.
	parsed map[string]document
	// bootstrap is nil until it is needed.
	bootstrap bootstrapCluster
}

// Run creates a cluster, or goes on with one.
func Run(ctx context.Context, o Options) error {
	return runWith(ctx, o, outside{
		runsNodeyard: pivot.RunsNodeyard, connect: connect, checkRegistry: pivot.CheckRegistry, stageOf: pivot.StageOf,
		examineFiles: doctor.Files, lookupNS: net.DefaultResolver.LookupNS, dial: (&net.Dialer{}).DialContext,
		open: func(o pivot.Options) (bootstrapCluster, error) { return pivot.Open(o) },
	})
}

func (o Options) check() error {
	problems := []error{checkName(o.Name), o.Answers.check()}
	if o.Bootstrap && o.namesCluster() {
		problems = append(problems, errors.New("--bootstrap uses none of your clusters: remove either it, or --kubeconfig and --context"))
	}
	if o.Registry.PullCredentials != "" && o.Registry.Name == "" {
		problems = append(problems, errors.New("--pull-credentials is for a registry: name that with --registry"))
	}
	if o.Timeout <= 0 {
		problems = append(problems, errors.New("--timeout must be above zero, as in 90m"))
	}
	return errors.Join(problems...)
}

func runWith(ctx context.Context, o Options, outside outside) error {
	if err := o.check(); err != nil {
		return err
	}
	root, err := pivot.DefaultDir(o.Site, client.ObjectKey{})
	if err != nil {
		return err
	}
	r := &run{Options: o, outside: outside, records: records(root), parsed: map[string]document{}}
	lock, err := r.records.lock(o.Name)
	if err != nil {
		return err
	}
	defer lock.Close()
	defer r.closeBootstrap()
	if r.record, err = r.records.load(o.Name); err != nil {
		return err
	}
	if err := r.chooseDir(); err != nil {
		return err
	}
	if r.record.Phase == drafted {
		err = r.begin(ctx)
	} else {
		err = r.resume(ctx)
	}
	if err != nil && ctx.Err() != nil {
		err = errors.New("interrupted")
	}
	if _, changed := errors.AsType[changedError](err); err != nil && !changed {
		r.sayWhatIsLeft()
	}
	return err
}

func (r *run) save() error { return r.records.save(r.Name, r.record) }

func (r *run) key() client.ObjectKey {
	return client.ObjectKey{Namespace: r.record.Namespace, Name: r.Name}
}

func (r *run) bootstrapDir() string {
	return filepath.Join(string(r.records), r.record.Namespace, r.Name)
}

func (r *run) openBootstrap() error {
	if r.bootstrap != nil {
		return nil
	}
	opened, err := r.outside.open(pivot.Options{Dir: r.bootstrapDir(), Cluster: r.key(), Site: r.Site, ManagerArgs: r.Manager.Args, Progress: r.User.Progress})
	if err == nil {
		r.bootstrap = opened
	}
	return err
}

func (r *run) closeBootstrap() {
	if r.bootstrap != nil {
		r.bootstrap.Close()
		r.bootstrap = nil
	}
}

// isProxied is true if names and addresses mean something else here than on the site.
func (r *run) isProxied() bool {
	options, err := r.Manager.Options(manager.Backends[0])
	return err != nil || cmp.Or(options.BackendProxy, r.Site.Proxy) != ""
}

func (r *run) probe(ctx context.Context, spans []span) (netip.Addr, string) {
	if r.isProxied() {
		return netip.Addr{}, ""
	}
	return findServer(ctx, r.outside.dial, spans, 2*time.Second)
}

// checkDomain fails if this computer's resolver does not know one of MAAS's domains.
func (r *run) checkDomain(ctx context.Context, domain string) error {
	if r.isProxied() {
		return nil
	}
	if _, err := r.outside.lookupNS(ctx, domain+"."); err != nil {
		return fmt.Errorf("this computer cannot look up MAAS's domain %s, so it could not reach the API server: have its resolver forward that domain to MAAS, or pass --endpoint with an address", domain)
	}
	return nil
}
