package pool

import (
	"fmt"
	"strings"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/nodeyard/nodeyard/internal/pool/autoscaling"
)

// Change is one write to the cluster.
type Change struct {
	// Before is nil for a create, and After for a delete.
	Before, After Object
	// Summary says what or why.
	Summary string
	// Adopts is true for an update that makes the object the pool's.
	Adopts bool
	// LetsGo is true for an update after which it is not.
	LetsGo bool
	// Drains is true for the deletion of a set that must stay until its Machines are gone.
	Drains bool
	// Done is for whoever makes the change to set.
	Done bool
}

// Verb is what a change does.
type Verb string

// The verbs.
const (
	Create Verb = "create"
	Adopt  Verb = "adopt"
	Update Verb = "change"
	Delete Verb = "delete"
)

// Verb returns what the change does.
func (c *Change) Verb() Verb {
	switch {
	case c.Before == nil:
		return Create
	case c.After == nil:
		return Delete
	case c.Adopts:
		return Adopt
	default:
		return Update
	}
}

// Mends reports whether the change is safe even if the rest of its plan has
// failed: it brings nothing into the pool or out of it, and costs no machine.
func (c *Change) Mends() bool {
	if c.Verb() != Update || c.LetsGo {
		return false
	}
	switch after := c.After.(type) {
	case *machinev1.MachineSet:
		before, _ := c.Before.(*machinev1.MachineSet)
		return replicasOf(after) >= replicasOf(before)
	case *autoscaling.MachineAutoscaler:
		before, _ := c.Before.(*autoscaling.MachineAutoscaler)
		return after.Spec.MinReplicas >= before.Spec.MinReplicas && after.Spec.MaxReplicas >= before.Spec.MaxReplicas
	default:
		return true
	}
}

// Object returns the object as it will be, or as it was before its deletion.
func (c *Change) Object() Object {
	if c.After == nil {
		return c.Before
	}
	return c.After
}

// Subject is the verb with the object's kind and name.
func (c *Change) Subject() string {
	return fmt.Sprintf("%s %s %s", c.Verb(), KindOf(c.Object()).Kind, c.Object().GetName())
}

func (c *Change) String() string { return strings.TrimSuffix(c.Subject()+": "+c.Summary, ": ") }

// KindOf returns the kind of an object of Scheme.
func KindOf(object runtime.Object) schema.GroupVersionKind {
	kinds, _, err := Scheme.ObjectKinds(object)
	if err != nil {
		panic(err)
	}
	return kinds[0]
}

// Manifest returns an object without what its server and its controllers have added.
func Manifest(object Object) (*unstructured.Unstructured, error) {
	content, err := runtime.DefaultUnstructuredConverter.ToUnstructured(object)
	if err != nil {
		return nil, err
	}
	manifest := &unstructured.Unstructured{Object: content}
	manifest.SetGroupVersionKind(KindOf(object))
	delete(content, "status")
	for _, field := range []string{"uid", "resourceVersion", "generation", "creationTimestamp", "managedFields", "selfLink"} {
		unstructured.RemoveNestedField(content, "metadata", field)
	}
	return manifest, nil
}

func deleteSet(cluster *Cluster, set *machinev1.MachineSet, why string) *Change {
	return &Change{Before: set, Summary: why, Drains: len(cluster.machinesOf(set)) > 0}
}
