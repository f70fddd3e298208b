package doctor

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/manager"
	"github.com/nodeyard/nodeyard/internal/tools/managerenv"
)

// use notes that the cluster of an object depends on another in its namespace.
func (s *desiredState) use(from *coreObject, kind schema.GroupKind, name string) {
	owner, key := client.ObjectKey{Namespace: from.Namespace, Name: from.Spec.ClusterName}, setKey{kind, client.ObjectKey{Namespace: from.Namespace, Name: name}}
	s.uses[owner], s.used[key] = append(s.uses[owner], key), true
}

// lookUp returns nil if an object of another provider's kind is missing, which it reports.
func (s *desiredState) lookUp(ctx context.Context, from *coreObject, ref reference) (*unstructured.Unstructured, error) {
	s.use(from, ref.groupKind(), ref.Name)
	switch found, err := s.source.find(ctx, ref.groupKind(), client.ObjectKey{Namespace: from.Namespace, Name: ref.Name}); {
	case apierrors.IsNotFound(err) || meta.IsNoMatchError(err):
		s.tellMissing(from.String(), ref.Kind, ref.Name)
	case apierrors.IsForbidden(err):
		s.Findings.Add(Unchecked, from.String(), "you may not read "+ref.Kind+" "+ref.Name+", so what depends on it is not checked", "ask for permission to read it")
	case !errors.Is(err, errRefused):
		return found, err
	}
	return nil, nil
}

// backendOf reports false for another provider's kind.
func (s *desiredState) backendOf(kind string) (managerenv.Backend, bool) {
	for _, b := range s.backends {
		if kind == b.Machine.Name || kind == b.Template.Name || (b.Cluster != nil && kind == b.Cluster.Name) {
			return b, true
		}
	}
	return managerenv.Backend{}, false
}

// follow returns nil if the object is missing, which it reports, or if its kind is not ours.
func (s *desiredState) follow(from *coreObject, ref reference) (client.Object, managerenv.Backend) {
	b, ours := s.backendOf(ref.Kind)
	if !ours || ref.groupKind().Group != infrav1.GroupVersion.Group {
		s.tellForeign(from, ref, ours)
		return nil, managerenv.Backend{}
	}
	s.use(from, ref.groupKind(), ref.Name)
	s.useCredentials(from, s.all[objectID{ref.Kind, from.Namespace, ref.Name}])
	id := objectID{ref.Kind, from.Namespace, ref.Name}
	s.useImage(from, b, s.all[id])
	delete(s.ours, id)
	if s.all[id] == nil && from.DeletionTimestamp.IsZero() && !s.source.wasRefused(ref.groupKind(), client.ObjectKey{Namespace: id.namespace, Name: id.name}) {
		s.tellMissing(from.String(), ref.Kind, ref.Name)
	}
	return s.all[id], b
}

// tellForeign is for a reference of the files that leads to nothing of Nodeyard's.
func (s *desiredState) tellForeign(from *coreObject, ref reference, kindIsOurs bool) {
	switch {
	case !s.files || ref.Kind == "" || from.Kind == "Machine":
	case kindIsOurs:
		s.Findings.Add(Fault, from.String(), fmt.Sprintf("its reference to %s %s has the API group %q", ref.Kind, ref.Name, ref.groupKind().Group), "set the group to "+infrav1.GroupVersion.Group)
	case slices.ContainsFunc(manager.Backends, func(b manager.Backend) bool { return strings.HasPrefix(strings.ToLower(ref.Kind), b.Name) }):
		s.Findings.Add(Unchecked, from.String(), ref.Kind+" is no kind of an installed back end, so what depends on it is not checked", "correct the kind, or install that back end")
	case from.Kind != clusterv1.ClusterKind:
		s.Findings.Add(Note, from.String(), ref.Kind+" is another provider's kind, and doctor checks only Nodeyard's machines", "check these with that provider's tools")
	}
}

func (s *desiredState) useCredentials(from *coreObject, object client.Object) {
	var ref *infrav1.CredentialsReference
	switch object := object.(type) {
	case infrav1.Cluster:
		ref = object.GetCredentialsRef()
	case infrav1.MachineTemplate:
		ref = object.NewMachine().GetCredentialsRef()
	case infrav1.Machine:
		ref = object.GetCredentialsRef()
	}
	if ref != nil {
		s.use(from, secretKind, ref.Name)
	}
}
