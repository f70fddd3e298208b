// Package pool plans a RemoteMachinePool: from the pool and what its cluster holds, it works out
// the MachineSets and autoscalers that it should have, and the changes that lead there. Planning
// reads and writes nothing. What differs between clouds is behind an Actuator.
package pool

import (
	"cmp"
	"errors"
	"slices"

	configv1 "github.com/openshift/api/config/v1"
	machinev1 "github.com/openshift/api/machine/v1beta1"
	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/nodeyard/nodeyard/internal/pool/autoscaling"
)

// Where OpenShift keeps things.
const (
	Namespace             = "openshift-machine-api"
	InfrastructureName    = "cluster"
	ClusterAutoscalerName = "default"
)

// OpenShift's labels.
const (
	ClusterLabel = "machine.openshift.io/cluster-api-cluster"
	SetLabel     = "machine.openshift.io/cluster-api-machineset"
	RoleLabel    = "machine.openshift.io/cluster-api-machine-role"
	TypeLabel    = "machine.openshift.io/cluster-api-machine-type"
	osLabel      = "machine.openshift.io/os-id"
	// HiveLabel is on the sets of a Hive MachinePool, and holds its name.
	HiveLabel = "hive.openshift.io/machine-pool"
)

// Object is any object of the cluster.
type Object interface {
	metav1.Object
	runtime.Object
}

// Scheme has every kind of the cluster that a pool deals with.
var Scheme = func() *runtime.Scheme {
	scheme := runtime.NewScheme()
	scheme.AddKnownTypes(configv1.GroupVersion, &configv1.Infrastructure{})
	metav1.AddToGroupVersion(scheme, configv1.GroupVersion)
	if err := errors.Join(machinev1.Install(scheme), coordinationv1.AddToScheme(scheme), autoscaling.AddToScheme(scheme)); err != nil {
		panic(err)
	}
	return scheme
}()

// Cluster is what an OpenShift cluster held at one time. Its objects are shared, and never changed.
type Cluster struct {
	Infrastructure     configv1.InfrastructureStatus
	MachineSets        []*machinev1.MachineSet
	Machines           []*machinev1.Machine
	MachineAutoscalers []*autoscaling.MachineAutoscaler
	ClusterAutoscaler  *autoscaling.ClusterAutoscaler
	// Leases are the name leases, not those of the cluster's own controllers.
	Leases []*coordinationv1.Lease

	// NoAutoscalers and NoLeases say why those cannot be read. Only pools that need them mind.
	NoAutoscalers, NoLeases error
}

// Add takes in an object, and passes over one that is of no concern. Sort must follow.
func (c *Cluster) Add(object runtime.Object) {
	switch object := object.(type) {
	case *configv1.Infrastructure:
		if object.Name == InfrastructureName {
			c.Infrastructure = object.Status
		}
	case *machinev1.MachineSet:
		c.MachineSets = append(c.MachineSets, object)
	case *machinev1.Machine:
		c.Machines = append(c.Machines, object)
	case *autoscaling.MachineAutoscaler:
		c.MachineAutoscalers = append(c.MachineAutoscalers, object)
	case *autoscaling.ClusterAutoscaler:
		if object.Name == ClusterAutoscalerName {
			c.ClusterAutoscaler = object
		}
	case *coordinationv1.Lease:
		c.Leases = append(c.Leases, object)
	}
}

// Sort puts the oldest objects first, so that a plan does not depend on the order of a list.
func (c *Cluster) Sort() {
	slices.SortFunc(c.MachineSets, byAge)
	slices.SortFunc(c.Machines, byAge)
	slices.SortFunc(c.MachineAutoscalers, byAge)
	slices.SortFunc(c.Leases, byAge)
}

func byAge[T metav1.Object](a, b T) int {
	return cmp.Or(a.GetCreationTimestamp().Compare(b.GetCreationTimestamp().Time), cmp.Compare(a.GetName(), b.GetName()))
}

// ID is what the names of the cluster's sets and cloud resources start with.
func (c *Cluster) ID() string { return c.Infrastructure.InfrastructureName }

// PlatformStatus is empty for the oldest clusters.
func (c *Cluster) PlatformStatus() configv1.PlatformStatus {
	if status := c.Infrastructure.PlatformStatus; status != nil {
		return *status
	}
	return configv1.PlatformStatus{Type: c.Infrastructure.Platform} //nolint:staticcheck // Those clusters have nothing else.
}

func (c *Cluster) machinesOf(set *machinev1.MachineSet) []*machinev1.Machine {
	selector, err := metav1.LabelSelectorAsSelector(&set.Spec.Selector)
	var machines []*machinev1.Machine
	for _, machine := range c.Machines {
		owner := metav1.GetControllerOfNoCopy(machine)
		if owner != nil && owner.Name == set.Name && owner.UID == set.UID ||
			owner == nil && err == nil && !selector.Empty() && selector.Matches(labels.Set(machine.Labels)) {
			machines = append(machines, machine)
		}
	}
	return machines
}

func named[T metav1.Object](objects []T, name string) (found T) {
	if i := slices.IndexFunc(objects, func(object T) bool { return object.GetName() == name }); i >= 0 {
		return objects[i]
	}
	return found
}

func leaving(object metav1.Object) bool { return object.GetDeletionTimestamp() != nil }
