// Package kinds lets controllers handle infrastructure kinds without naming them.
package kinds

import (
	"context"
	"fmt"
	"reflect"
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/driver"
)

// Kind is one kind of machine, cluster, template, image or remediation.
type Kind[T client.Object] struct {
	Name string
	// Backend is the name of the back end that serves it.
	Backend string
	New     func() T
	NewList func() client.ObjectList
}

// For makes a kind from an empty object and an empty list. It panics if list is none.
func For[T client.Object](object T, list runtime.Object) Kind[T] {
	newList := maker(list.(client.ObjectList)) //nolint:forcetypeassert // A mistake in a driver, which shows at start-up.
	return Kind[T]{Name: reflect.TypeOf(object).Elem().Name(), New: maker(object), NewList: newList}
}

// maker returns a function that makes zero values of the struct that prototype points to.
func maker[T any](prototype T) func() T {
	pointee := reflect.TypeOf(prototype).Elem()
	return func() T {
		made, _ := reflect.TypeAssert[T](reflect.New(pointee))
		return made
	}
}

// Is reports whether a Cluster API reference names an object of this kind.
func (k Kind[T]) Is(ref clusterv1.ContractVersionedObjectReference) bool {
	return ref.APIGroup == infrav1.GroupVersion.Group && ref.Kind == k.Name
}

// List returns objects that the caller must not change: they may be the cache's own.
func (k Kind[T]) List(ctx context.Context, reader client.Reader, options ...client.ListOption) ([]T, error) {
	list := k.NewList()
	if err := reader.List(ctx, list, append(options, client.UnsafeDisableDeepCopy)...); err != nil {
		return nil, fmt.Errorf("listing %s objects: %w", k.Name, err)
	}
	items := make([]T, 0, meta.LenList(list))
	err := meta.EachListItem(list, func(item runtime.Object) error {
		typed, ok := item.(T)
		if !ok {
			return fmt.Errorf("a list of %s objects holds a %T", k.Name, item)
		}
		items = append(items, typed)
		return nil
	})
	return items, err
}

// All holds the kinds of every back end that runs, since any machine kind can join any cluster.
type All struct {
	Machines  []Kind[infrav1.Machine]
	Clusters  []Kind[infrav1.Cluster]
	Templates []Kind[infrav1.MachineTemplate]
	Images    []Kind[infrav1.Image]
	// NoMaintenances is true if HostMaintenances cannot be read, as before their CRD is installed.
	NoMaintenances bool
	// NoKeptHosts is the same for KeptHosts.
	NoKeptHosts bool
}

// Of returns one back end's kinds, for those who need no more than objects.
func Of[T client.Object](backendName string, among []Kind[T]) []Kind[client.Object] {
	var own []Kind[client.Object]
	for _, kind := range among {
		if kind.Backend == backendName {
			own = append(own, Kind[client.Object]{Name: kind.Name, Backend: kind.Backend, New: func() client.Object { return kind.New() }, NewList: kind.NewList})
		}
	}
	return own
}

// Find returns the kind of the object that a Cluster API reference names.
func Find[T client.Object](among []Kind[T], ref clusterv1.ContractVersionedObjectReference) (Kind[T], bool) {
	if i := slices.IndexFunc(among, func(kind Kind[T]) bool { return kind.Is(ref) }); i >= 0 {
		return among[i], true
	}
	return Kind[T]{}, false
}

// Provisioned returns the claim of a machine that is bound to its own instance for good, and else nil.
func Provisioned(machine infrav1.Machine) *infrav1.MachineClaim {
	if binding := machine.Binding(); binding.ProviderID != "" && OwnClaim(machine) != nil && binding.Claim.ID != "" && !binding.Claim.Adopting {
		return binding.Claim
	}
	return nil
}

// Unproven is true for a machine that may have an instance, but has no claim that names its credentials:
// one that is yet to be adopted, or has lost its claim. It must ask the back end before it can go.
func Unproven(machine infrav1.Machine) bool {
	if claim := OwnClaim(machine); claim != nil && claim.ID != "" {
		return false
	}
	return machine.Binding().ProviderID != "" || machine.GetAnnotations()[infrav1.LostClaimAnnotation] != ""
}

// Inherits reports whether a machine of a cluster's back end uses that cluster's credentials. It goes by
// labels, because the Cluster and its Machines may have gone first.
func Inherits(machine infrav1.Machine, cluster client.Object) bool {
	name := cluster.GetLabels()[clusterv1.ClusterNameLabel]
	return machine.GetCredentialsRef() == nil && name != "" && name == machine.GetLabels()[clusterv1.ClusterNameLabel]
}

// Unseen is true for a provisioned machine whose status shows nothing of its instance, as after a move or a
// restore until the back end has answered. Such a status proves nothing by what it lacks.
func Unseen(machine infrav1.Machine) bool {
	claim := Provisioned(machine)
	return claim != nil && machine.SharedStatus().Instance.ID != claim.ID
}

// Holder is the name under which an object makes claims.
func Holder(object client.Object) string { return client.ObjectKeyFromObject(object).String() }

// Mark is computed from the object's present name, never from the one in its claim.
func Mark(object client.Object, token string) driver.Mark {
	return driver.NewMark(token, object.GetNamespace(), claimant(object))
}

// OwnClaim returns the object's claim, unless it came along in a copy of another object.
func OwnClaim(object infrav1.Object) *infrav1.Claim {
	if claim := object.GetClaim(); claim != nil && claim.Mark == string(Mark(object, claim.Token)) {
		return claim
	}
	return nil
}

// EndpointInstance returns a cluster's own claim if that is on an instance whose address is the endpoint, and else nil.
func EndpointInstance(cluster infrav1.Cluster) *infrav1.ClusterClaim {
	if claim := cluster.Binding().Claim; OwnClaim(cluster) != nil && claim.InstanceAddress != "" {
		return claim
	}
	return nil
}
