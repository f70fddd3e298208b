package remote

import (
	machinev1 "github.com/openshift/api/machine/v1beta1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	poolv1 "github.com/nodeyard/nodeyard/api/pool/v1beta1"
	"github.com/nodeyard/nodeyard/internal/pool"
)

// store is where a reflector puts the objects of one resource.
type store struct {
	session  *session
	resource *resource
	objects  map[string]pool.Object
	// lack says why there are none.
	lack *pool.Problem
}

func (s *store) Replace(items []any, _ string) error {
	objects := make(map[string]pool.Object, len(items))
	for _, item := range items {
		object := trim(item)
		objects[object.GetName()] = object
	}
	s.session.update(nil, func() { s.objects, s.session.stores[s.resource] = objects, s })
	return nil
}

func (s *store) Add(item any) error {
	object := trim(item)
	s.session.update(concerned(object), func() { s.objects[object.GetName()] = object })
	return nil
}

func (s *store) Update(item any) error { return s.Add(item) }

func (s *store) Delete(item any) error {
	object := trim(item)
	s.session.update(concerned(object), func() { delete(s.objects, object.GetName()) })
	return nil
}

func (*store) Resync() error { return nil }

// trim drops what is large and never read.
func trim(item any) pool.Object {
	object := item.(pool.Object) //nolint:forcetypeassert // The reflector has checked it.
	// Those of a set can tell who made it.
	if _, isSet := object.(*machinev1.MachineSet); !isSet {
		object.SetManagedFields(nil)
	}
	if machine, ok := object.(*machinev1.Machine); ok {
		machine.Annotations = nil
		machine.Status = machinev1.MachineStatus{ErrorReason: machine.Status.ErrorReason, ErrorMessage: machine.Status.ErrorMessage}
	}
	return object
}

// concerned returns the names of the sets and pools that an object bears on, or none if it may be any.
func concerned(object pool.Object) []string {
	labels := object.GetLabels()
	switch object.(type) {
	case *machinev1.MachineSet:
		return []string{object.GetName(), labels[poolv1.PoolLabel], labels[pool.HiveLabel]}
	case *machinev1.Machine:
		if owner := metav1.GetControllerOfNoCopy(object); owner != nil {
			return []string{owner.Name}
		}
		return []string{labels[pool.SetLabel]}
	default:
		return nil
	}
}
