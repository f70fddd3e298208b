package credentials

import (
	"cmp"
	"context"
	"errors"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/predicate"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/claims/protection"
	"github.com/nodeyard/nodeyard/internal/controller/kinds"
	"github.com/nodeyard/nodeyard/internal/driver"
)

// Finalizer names the finalizer that a back end puts on the Secrets that its claims depend on.
// The manager's default Secret gets none: it belongs to the installation.
func Finalizer(backendName string) string { return "nodeyard.io/" + backendName + "-credentials" }

// Hold protects a Secret, and then calls record, which must store a claim that names it.
func (s *Store) Hold(ctx context.Context, key client.ObjectKey, record func() error) error {
	if key.Name == "" {
		return record()
	}
	err := s.protector.Hold(ctx, key, record)
	if errors.Is(err, protection.ErrReservedName) {
		return &driver.Error{Class: driver.Misconfigured, Err: err}
	}
	if errors.Is(err, protection.ErrGoing) {
		return errGoing(key)
	}
	return err
}

// SetupWithManager watches Secrets, and the objects that name them.
func (s *Store) SetupWithManager(mgr ctrl.Manager) error {
	toSecrets := handler.EnqueueRequestsFromMapFunc(func(ctx context.Context, object client.Object) []ctrl.Request {
		needed, named := secretNames(object)
		inherited, err := s.inheritedBy(ctx, s.protector.Client, object)
		if err != nil {
			ctrl.LoggerFrom(ctx).Error(err, "Could not find the cluster of a machine")
		}
		var requests []ctrl.Request
		for _, name := range []string{needed, named, inherited} {
			if name != "" {
				requests = append(requests, ctrl.Request{NamespacedName: client.ObjectKey{Namespace: object.GetNamespace(), Name: name}})
			}
		}
		return requests
	})
	// A reconcile reads all users, so one for each of their writes would take quadratic time.
	otherNames := predicate.Funcs{UpdateFunc: func(e event.UpdateEvent) bool {
		wasNeeded, wasNamed := secretNames(e.ObjectOld)
		needed, named := secretNames(e.ObjectNew)
		return needed != wasNeeded || named != wasNamed || unproven(e.ObjectOld) != unproven(e.ObjectNew)
	}}
	watches := ctrl.NewControllerManagedBy(mgr).Named(s.Backend.Name+"-credentials").Watches(protection.Metadata(), s.protector.Handler())
	for _, kind := range s.users() {
		watches = watches.Watches(kind.New(), toSecrets, builder.WithPredicates(otherNames))
	}
	return watches.Complete(s)
}

// Reconcile wakes a Secret's users, and keeps it while a claim names it.
func (s *Store) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	key := s.protector.Original(request.NamespacedName)
	switch secret, err := s.protector.Find(ctx, key); {
	case apierrors.IsNotFound(err):
		s.notify(key, "")
	case err != nil:
		return ctrl.Result{}, err
	default:
		s.notify(key, version(secret))
	}
	return s.protector.Reconcile(ctx, request)
}

// users are this back end's kinds that can name a Secret.
func (s *Store) users() []kinds.Kind[client.Object] {
	name := s.Backend.Name
	users := slices.Concat(kinds.Of(name, s.Kinds.Clusters), kinds.Of(name, s.Kinds.Machines), kinds.Of(name, s.Kinds.Templates), kinds.Of(name, s.Kinds.Images))
	// A KeptHost is made before its machine goes, so it must be read after the machines.
	if _, reuses := s.Kinds.Reusing(name); reuses {
		users = append(users, kinds.Of("", []kinds.Kind[*infrav1.KeptHost]{kinds.KeptHost})...)
	}
	return users
}

func (s *Store) useOf(ctx context.Context, reader client.Reader, secret client.ObjectKey) (protection.Use, error) {
	use := protection.Unused
	for _, kind := range s.users() {
		objects, err := kind.List(ctx, reader, client.InNamespace(secret.Namespace))
		if err != nil {
			return use, err
		}
		for _, object := range slices.DeleteFunc(objects, s.keptElsewhere) {
			inherited, err := s.inheritedBy(ctx, reader, object)
			if err != nil {
				return use, err
			}
			switch needed, named := secretNames(object); secret.Name {
			case needed, inherited:
				return protection.Needed, nil
			case named:
				use = protection.Named
			}
		}
	}
	return use, nil
}

// keptElsewhere is true for another back end's KeptHost.
func (s *Store) keptElsewhere(object client.Object) bool {
	host, is := object.(*infrav1.KeptHost)
	if !is {
		return false
	}
	kind, _ := s.Kinds.Reusing(s.Backend.Name)
	return host.Spec.MachineKind != kind.Name
}

func unproven(object client.Object) bool {
	machine, is := object.(infrav1.Machine)
	return is && kinds.Unproven(machine)
}

// inheritedBy returns the Secret that a machine needs and that only its cluster names, or "".
func (s *Store) inheritedBy(ctx context.Context, reader client.Reader, object client.Object) (string, error) {
	machine, is := object.(infrav1.Machine)
	if !is || !kinds.Unproven(machine) {
		return "", nil
	}
	for _, kind := range kinds.Of(s.Backend.Name, s.Kinds.Clusters) {
		clusters, err := kind.List(ctx, reader, client.InNamespace(object.GetNamespace()))
		if err != nil {
			return "", err
		}
		if i := slices.IndexFunc(clusters, func(c client.Object) bool { return kinds.Inherits(machine, c) }); i >= 0 {
			_, named := secretNames(clusters[i])
			return named, nil
		}
	}
	return "", nil
}

// secretNames returns the Secret that an object could not be deleted without, and the one that its spec refers to.
func secretNames(object client.Object) (needed, named string) {
	if template, ok := object.(infrav1.MachineTemplate); ok {
		object = template.NewMachine()
	}
	user, ok := object.(infrav1.Object)
	if !ok {
		return "", ""
	}
	if claim := kinds.OwnClaim(user); claim != nil {
		needed = claim.SecretName
	}
	if ref := user.GetCredentialsRef(); ref != nil {
		named = ref.Name
	}
	if unproven(object) {
		needed = cmp.Or(named, needed)
	}
	return needed, named
}
