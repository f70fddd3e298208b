package memapi

import (
	"errors"
	"reflect"
	"slices"
	"strconv"

	jsonpatch "github.com/evanphx/json-patch/v5"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

var errModified = errors.New("the object has been modified")

// decode gives what is stored the form that it has after a real request, with whole seconds and no empty lists.
func decode(data []byte, like client.Object) (client.Object, error) {
	object, _ := reflect.TypeAssert[client.Object](reflect.New(reflect.TypeOf(like).Elem()))
	return object, json.Unmarshal(data, object)
}

func received(object client.Object) (client.Object, error) {
	data, err := json.Marshal(object)
	if err != nil {
		return nil, err
	}
	return decode(data, object)
}

func (s *Store) create(object client.Object) error {
	next, err := received(object)
	if err == nil && s.Admit != nil {
		err = s.Admit(next)
	}
	if err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if _, err := s.find(client.ObjectKeyFromObject(next), next); err == nil {
		return apierrors.NewAlreadyExists(resourceOf(reflect.TypeOf(next)), next.GetName())
	}
	next.SetUID(types.UID("uid-" + strconv.Itoa(s.version+1)))
	next.SetCreationTimestamp(metav1.Now().Rfc3339Copy())
	next.SetDeletionTimestamp(nil)
	next.SetGeneration(1)
	s.commit(next)
	answer(next, object)
	return nil
}

// commit stores an object, or removes one that has only waited for its finalizers.
func (s *Store) commit(next client.Object) {
	s.version++
	next.SetResourceVersion(strconv.Itoa(s.version))
	s.apply(Change{Object: next, Deleted: next.GetDeletionTimestamp() != nil && len(next.GetFinalizers()) == 0})
}

func (s *Store) update(object client.Object, status bool) error {
	return s.replace(object, status, func(client.Object) (client.Object, error) { return received(object) })
}

func (s *Store) patch(object client.Object, status bool, patch client.Patch) error {
	if patch.Type() != types.MergePatchType {
		return errUnsupported
	}
	changes, err := patch.Data(object)
	if err != nil {
		return err
	}
	return s.replace(object, status, func(stored client.Object) (client.Object, error) {
		data, err := json.Marshal(stored)
		if err == nil {
			data, err = jsonpatch.MergePatch(data, changes)
		}
		if err != nil {
			return nil, err
		}
		return decode(data, stored)
	})
}

func (s *Store) replace(object client.Object, status bool, propose func(stored client.Object) (client.Object, error)) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	stored, err := s.find(client.ObjectKeyFromObject(object), object)
	if err != nil {
		return err
	}
	next, err := propose(stored)
	if err != nil {
		return err
	}
	resource := resourceOf(reflect.TypeOf(stored))
	if next.GetResourceVersion() != stored.GetResourceVersion() {
		return apierrors.NewConflict(resource, stored.GetName(), errModified)
	}
	switch {
	case status:
		whole, _ := stored.DeepCopyObject().(client.Object)
		field(whole, "Status").Set(field(next, "Status"))
		next = whole
	case s.HasStatus != nil && s.HasStatus(stored):
		field(next, "Status").Set(field(stored, "Status"))
	}
	added := slices.ContainsFunc(next.GetFinalizers(), func(f string) bool { return !slices.Contains(stored.GetFinalizers(), f) })
	if added && stored.GetDeletionTimestamp() != nil {
		return apierrors.NewForbidden(resource, stored.GetName(), errors.New("no new finalizers can be added if the object is being deleted"))
	}
	keepServersFields(stored, next)
	if !reflect.DeepEqual(stored, next) {
		s.commit(next)
	}
	answer(next, object)
	return nil
}

func keepServersFields(stored, next client.Object) {
	next.SetUID(stored.GetUID())
	next.SetCreationTimestamp(stored.GetCreationTimestamp())
	next.SetDeletionTimestamp(stored.GetDeletionTimestamp())
	next.SetGeneration(stored.GetGeneration())
	if spec := field(stored, "Spec"); spec.IsValid() && !reflect.DeepEqual(spec.Interface(), field(next, "Spec").Interface()) {
		next.SetGeneration(stored.GetGeneration() + 1)
	}
}

func (s *Store) delete(object client.Object, only *metav1.Preconditions) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	stored, err := s.find(client.ObjectKeyFromObject(object), object)
	switch {
	case err != nil:
		return err
	case only != nil && (differs(only.UID, stored.GetUID()) || differs(only.ResourceVersion, stored.GetResourceVersion())):
		return apierrors.NewConflict(resourceOf(reflect.TypeOf(stored)), stored.GetName(), errModified)
	case stored.GetDeletionTimestamp() == nil:
		next, _ := stored.DeepCopyObject().(client.Object)
		next.SetDeletionTimestamp(new(metav1.Now().Rfc3339Copy()))
		next.SetGeneration(stored.GetGeneration() + 1)
		s.commit(next)
	}
	return nil
}

func differs[T comparable](wanted *T, got T) bool { return wanted != nil && *wanted != got }
