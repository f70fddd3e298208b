// Package takeover hands a back end's kinds over from an earlier provider to Nodeyard, and back. It
// changes only the management cluster: the manager adopts the machines afterwards.
package takeover

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/manager"
	"github.com/nodeyard/nodeyard/internal/tools/crds"
)

// Takeover is that of one back end, in one management cluster.
type Takeover struct {
	// CredentialsNamespace is where the manager will look for its default credentials.
	CredentialsNamespace string
	// Progress is told of each change.
	Progress io.Writer

	provider provider
	backend  manager.Backend
	kube     client.Client
	// dynamic needs no discovery, which lags while CRDs change.
	dynamic dynamic.Interface
}

// New calls nobody.
func New(backendName string, connect func() (*rest.Config, error)) (*Takeover, error) {
	p, err := providerOf(backendName)
	if err != nil {
		return nil, err
	}
	config, err := connect()
	if err != nil {
		return nil, err
	}
	scheme, err := manager.NewScheme()
	if err := errors.Join(err, apiextensionsv1.AddToScheme(scheme), appsv1.AddToScheme(scheme), admissionv1.AddToScheme(scheme)); err != nil {
		return nil, err
	}
	t := &Takeover{Progress: io.Discard, provider: p}
	t.backend = manager.Backends[slices.IndexFunc(manager.Backends, func(b manager.Backend) bool { return b.Name == backendName })]
	if t.kube, err = client.New(config, client.Options{Scheme: scheme}); err != nil {
		return nil, err
	}
	t.dynamic, err = dynamic.NewForConfig(config)
	return t, err
}

// kind is one of the back end's that is installed.
type kind struct {
	installed, shipped *crds.CRD
	// schema is the shipped CRD's.
	schema *crds.Schema
	// converts is true while objects may have the fields of the provider's outdated version.
	converts bool
	// stored are the objects as they are read without a webhook, and objects are the same with Nodeyard's fields.
	stored, objects []*unstructured.Unstructured
}

func (k *kind) name() string { return k.shipped.Spec.Names.Kind }

// unknownVersions are those in which objects may be stored, and that Nodeyard cannot read.
func (k *kind) unknownVersions() []string {
	return slices.DeleteFunc(slices.Clone(k.installed.Status.StoredVersions), func(version string) bool {
		return crds.Serves(k.shipped, version) || (k.converts && version == accessVersion(k.installed))
	})
}

// site has the machine kind first. That is switched first and reverted last, so its CRD tells how far either has come.
type site []*kind

func (s site) machines() *kind { return s[0] }

func (s site) find(kindName string) *kind {
	if i := slices.IndexFunc(s, func(k *kind) bool { return k.name() == kindName }); i >= 0 {
		return s[i]
	}
	return nil
}

func (s site) shipped() map[string]*crds.CRD {
	byKind := map[string]*crds.CRD{}
	for _, k := range s {
		byKind[k.name()] = k.shipped
	}
	return byKind
}

func (s site) converts() bool {
	return slices.ContainsFunc(s, func(k *kind) bool { return k.converts })
}

// switched is true once a switch has run to its end, and until a revert changes its first CRD.
func (s site) switched() bool {
	reverting := slices.ContainsFunc(s, func(k *kind) bool { return isInterim(k.installed) })
	return isOurs(s.machines().installed) && !reverting && !metav1.HasAnnotation(s.machines().installed.ObjectMeta, unfinishedAnnotation)
}

func isOurs(crd *crds.CRD) bool { return slices.Contains(crd.Spec.Names.Categories, "nodeyard") }

func (t *Takeover) discover(ctx context.Context) (site, error) {
	shipped, err := crds.Shipped("*_" + t.backend.Name + "*")
	if err != nil {
		return nil, err
	}
	var found site
	for _, crd := range shipped {
		// No earlier provider has images, so they are not handed over.
		if image := t.backend.Image; image != nil && crd.Spec.Names.Kind == image.Name {
			continue
		}
		k := &kind{installed: &crds.CRD{}, shipped: crd}
		isMachine := k.name() == t.backend.Machine.Name
		switch err := t.kube.Get(ctx, client.ObjectKeyFromObject(crd), k.installed); {
		case apierrors.IsNotFound(err) && isMachine:
			return nil, fmt.Errorf("this cluster has no CRD %s, so there is nothing to take over: check --kubeconfig and --context", crd.Name)
		case apierrors.IsNotFound(err):
			continue
		case err != nil:
			return nil, fmt.Errorf("reading the CRD %s: %w", crd.Name, err)
		}
		if err := t.read(ctx, k); err != nil {
			return nil, err
		}
		if isMachine {
			found = slices.Insert(found, 0, k)
		} else {
			found = append(found, k)
		}
	}
	return found, nil
}

// read fills in a kind whose CRDs are known.
func (t *Takeover) read(ctx context.Context, k *kind) (err error) {
	if k.schema, err = crds.SchemaOf(k.shipped); err != nil {
		return err
	}
	k.converts = accessVersion(k.installed) == t.provider.outdated && !isInterim(k.installed)
	// With unknown versions a list may need the provider's webhook. They are reported either way.
	if k.stored, err = t.list(ctx, k.installed); err != nil && len(k.unknownVersions()) == 0 {
		return err
	}
	k.objects = slices.Clone(k.stored)
	for i, object := range k.stored {
		if k.needsConversion(object) {
			k.objects[i], _ = converted(object)
		} else if k.converts {
			k.objects[i] = object.DeepCopy()
			delete(k.objects[i].Object, convertedField)
		}
	}
	return nil
}

// accessVersion is the one that is stored, which needs no webhook. Under a bridge it is the old one,
// at which config/policy lets templates change.
func accessVersion(crd *crds.CRD) string {
	if isConverting(crd) {
		return crd.Spec.Versions[0].Name
	}
	return crds.Storage(crd).Name
}

func (t *Takeover) resource(crd *crds.CRD) dynamic.NamespaceableResourceInterface {
	return t.dynamic.Resource(schema.GroupVersionResource{Group: crd.Spec.Group, Version: accessVersion(crd), Resource: crd.Spec.Names.Plural})
}

func (t *Takeover) list(ctx context.Context, crd *crds.CRD) ([]*unstructured.Unstructured, error) {
	list, err := t.resource(crd).List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, fmt.Errorf("listing %s: %w", crd.Name, err)
	}
	objects := make([]*unstructured.Unstructured, len(list.Items))
	for i := range list.Items {
		objects[i] = &list.Items[i]
	}
	return objects, nil
}

// decode reads an object as the manager would.
func (t *Takeover) decode(object *unstructured.Unstructured) (runtime.Object, error) {
	typed, err := t.kube.Scheme().New(infrav1.GroupVersion.WithKind(object.GetKind()))
	if err != nil {
		return nil, err
	}
	return typed, runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, typed)
}

// decoded returns those of a kind's objects that are a T. Any that cannot be read is reported by checkObjects.
func decoded[T runtime.Object](t *Takeover, k *kind) []T {
	var all []T
	for _, object := range k.objects {
		read, err := t.decode(object)
		if typed, ok := read.(T); ok && err == nil {
			all = append(all, typed)
		}
	}
	return all
}

func describe(kindName string, object metav1.Object) string {
	return kindName + " " + strings.TrimPrefix(object.GetNamespace()+"/"+object.GetName(), "/")
}

func (t *Takeover) tell(format string, args ...any) { fmt.Fprintf(t.Progress, format+"\n", args...) }
