package orphans

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	clusterctlv1 "sigs.k8s.io/cluster-api/cmd/clusterctl/api/v1alpha3"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/claims/credentials"
	"github.com/nodeyard/nodeyard/internal/controller/kinds"
	"github.com/nodeyard/nodeyard/internal/driver"
	"github.com/nodeyard/nodeyard/internal/manager"
	"github.com/nodeyard/nodeyard/internal/tools/managerenv"
)

// noMark is on no instance, so a read under it shows whatever mark is.
var noMark = driver.NewMark("", "", "")

// server is a back end under one set of credentials.
type server struct {
	managerenv.Backend
	origin     string
	connection driver.Driver
	identity   driver.Identity
	// marked are the instances that bore a mark when they were listed.
	marked []driver.Instance
	// copies are those of images.
	copies []driver.FoundCopy
}

// source is credentials that may be a back end's. Those that something refers to must be.
type source struct {
	credentials.Source
	required bool
}

// connect lists the instances under each set of credentials.
func (f *Finder) connect(ctx context.Context, result *Result) error {
	usable := map[client.ObjectKey]bool{}
	for _, entry := range f.Backends {
		b, err := f.Manager.Backend(entry, f.Namespace)
		if err != nil {
			return err
		}
		sources, err := f.sources(ctx, entry)
		if err != nil {
			return err
		}
		opened := map[string]bool{}
		for _, from := range sources {
			found, err := b.Credentials(ctx, from.Source)
			switch {
			case err == nil && !opened[found.Fingerprint()]:
				opened[found.Fingerprint()] = true
				result.ask(ctx, &server{Backend: b, origin: found.Origin, connection: b.Open(ctx, found, nil)})
			case err != nil && from.required && (from.Secret.Name != "" || !errors.Is(err, managerenv.ErrNoSecret)):
				result.addGap(b.Name, found.Origin, err)
			}
			usable[from.Secret] = usable[from.Secret] || err == nil
		}
	}
	for _, secret := range f.Secrets {
		if !usable[secret] {
			return fmt.Errorf("the Secret %s does not exist, or holds no credentials of an installed back end: correct --secret", secret)
		}
	}
	return nil
}

// sources are the default, what objects name, and the Secrets that deleted clusters may have left.
func (f *Finder) sources(ctx context.Context, b manager.Backend) ([]source, error) {
	sources := []source{{required: true}}
	add := func(namespace, name, key string, required bool) {
		next := source{credentials.Source{Secret: client.ObjectKey{Namespace: namespace, Name: name}, Key: key}, required}
		if name != "" && !slices.ContainsFunc(sources, func(s source) bool { return s.Source == next.Source }) {
			sources = append(sources, next)
		}
	}
	own := manager.Kinds([]manager.Backend{b})
	for _, kind := range slices.Concat(kinds.Of(b.Name, own.Clusters), kinds.Of(b.Name, own.Machines), kinds.Of(b.Name, own.Templates), kinds.Of(b.Name, own.Images)) {
		objects, err := kind.List(ctx, f.Kube, client.InNamespace(f.Namespace))
		if err != nil && !meta.IsNoMatchError(err) {
			return nil, err
		}
		for _, object := range objects {
			// A class's template may name a Secret that only a variable completes.
			user, required := object.(infrav1.Object)
			if template, is := object.(infrav1.MachineTemplate); is {
				user = template.NewMachine()
			}
			if ref := user.GetCredentialsRef(); ref != nil {
				add(object.GetNamespace(), ref.Name, ref.Key, required)
			}
		}
	}
	reservations, err := f.reservations(ctx)
	if err != nil {
		return nil, err
	}
	for _, r := range reservations {
		if namespace, _, _ := strings.Cut(r.Spec.Holder, "/"); r.Spec.Abandoned != nil && r.Spec.HolderKind == b.Machine.Name && f.inScope(r.Spec.Holder) {
			add(namespace, r.Spec.Abandoned.SecretName, r.Spec.Abandoned.SecretKey, false)
		}
	}
	for _, secret := range f.Secrets {
		add(secret.Namespace, secret.Name, "", false)
	}
	var labelled corev1.SecretList
	if err := f.Kube.List(ctx, &labelled, client.InNamespace(f.Namespace), client.HasLabels{clusterctlv1.ClusterctlMoveLabel}); err != nil {
		return nil, fmt.Errorf("looking for credentials: %w", err)
	}
	for _, secret := range labelled.Items {
		// A workload cluster's kubeconfig would pass for a backing cluster's.
		if secret.Type != clusterv1.ClusterSecretType {
			add(secret.Namespace, secret.Name, "", false)
		}
	}
	return sources, nil
}

func (s *Result) addGap(backendName, origin string, err error) {
	s.Gaps = append(s.Gaps, Gap{backendName, origin, err.Error()})
}

func (s *Result) ask(ctx context.Context, at *server) {
	var (
		listed []driver.Instance
		err    error
	)
	if at.identity, err = at.connection.Identify(ctx); err == nil {
		listed, err = at.connection.List(ctx, driver.Scope{All: true})
	}
	if err != nil {
		s.addGap(at.Name, at.origin, err)
		return
	}
	failures, readers := make([]error, len(listed)), errgroup.Group{}
	readers.SetLimit(at.Options.Accounts.Concurrency)
	for i := range listed {
		if listed[i].Unread {
			readers.Go(func() error {
				listed[i], failures[i] = at.read(ctx, listed[i].ID, listed[i].Holder)
				return nil
			})
		}
	}
	if err := cmp.Or(readers.Wait(), cmp.Or(failures...)); err != nil {
		s.addGap(at.Name, at.origin, fmt.Errorf("some instances could not be read, since %w", err))
	}
	at.marked = slices.DeleteFunc(listed, func(i driver.Instance) bool { return i.Mark == "" })
	s.listCopies(ctx, at)
	if s.servers = append(s.servers, at); !slices.Contains(s.Servers, at.identity.Server) {
		s.Servers = append(s.Servers, at.identity.Server)
	}
}

func (s *Result) addInstances(ctx context.Context, at *server, known *owners, inScope func(holder string) bool) {
	for _, listed := range at.marked {
		seenBefore := slices.ContainsFunc(s.Orphans, func(o Orphan) bool { return o.Mark == string(listed.Mark) && o.ID == listed.ID })
		if seenBefore || !inScope(listed.Holder) || known.have(at.Backend.Backend, listed) {
			continue
		}
		// Its machine may have released it, and gone, since the list was made.
		instance, err := at.read(ctx, listed.ID, listed.Holder)
		switch {
		case err != nil:
			s.addGap(at.Name, at.origin, err)
		case instance.Mark == listed.Mark:
			s.Orphans = append(s.Orphans, Orphan{
				Name: at.Name + "/" + instance.ID, Type: Instance, Backend: at.Name, Server: at.identity.Server, ID: instance.ID,
				Holder: instance.Holder, Mark: string(instance.Mark), State: at.stateOf(ctx, instance), HolderExists: known.objects[[2]string{at.Machine.Name, instance.Holder}],
				NotedErase: infrav1.MaasDiskErase(instance.NotedErase), server: at,
			})
		}
	}
}

// stateOf reads as the instance's own machine would, which may be told more.
func (s *server) stateOf(ctx context.Context, instance driver.Instance) string {
	if own, err := s.connection.Read(ctx, s.machineOf(instance)); err == nil {
		instance = own
	}
	return instance.State
}

func (s *server) read(ctx context.Context, id, holder string) (driver.Instance, error) {
	m := s.machineOf(driver.Instance{ID: id, Holder: holder, Mark: noMark})
	m.Claim.Taken = false
	return s.connection.Read(ctx, m)
}

// machineOf is a provisioned machine with the default settings and a claim on the instance.
func (s *server) machineOf(instance driver.Instance) driver.Machine {
	_, name, _ := strings.Cut(instance.Holder, "/")
	return driver.Machine{
		Settings: s.MachineSettings(s.Machine.New(), nil), Hostname: driver.Hostname(name),
		Claim: driver.Claim{ID: instance.ID, Mark: instance.Mark, Holder: instance.Holder, Taken: true, ProviderID: instance.ProviderID, Host: instance.Host},
	}
}
