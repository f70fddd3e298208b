// Package talosproviders stands in for Talos's bootstrap and control-plane providers, in one namespace
// of a sandbox. It does what those do that bears on an infrastructure provider: it makes bootstrap data
// with no format, picks failure domains blindly, calls machines before they have a Node, and removes
// etcd members whose names it does not know. It neither scales down nor rolls out.
package talosproviders

import (
	"context"
	_ "embed"
	"errors"
	"net/url"
	"strings"
	"sync"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodeyard/nodeyard/test/support/talosctl"
)

//go:embed crds.yaml
var crds string

const configSchema = `{type: object, required: [generateType], properties: {generateType: {type: string}, talosVersion: {type: string},
  strategicPatches: {type: array, items: {type: string}}}}`

// CRDs returns the manifest that must be applied before Start.
func CRDs() string {
	return strings.ReplaceAll(crds, "CONFIG_SPEC", strings.ReplaceAll(configSchema, "\n", ""))
}

var (
	configKind       = schema.GroupVersionKind{Group: "bootstrap.cluster.x-k8s.io", Version: "v1alpha3", Kind: "TalosConfig"}
	controlPlaneKind = schema.GroupVersionKind{Group: "controlplane.cluster.x-k8s.io", Version: "v1alpha3", Kind: "TalosControlPlane"}
)

// Providers are both of them.
type Providers struct {
	Kube      client.Client
	Namespace string
	Talosctl  talosctl.Tool
	// Proxy leads to the machines.
	Proxy *url.URL
	// Bootstrap stands for the call to apid at a machine's address.
	Bootstrap func(ctx context.Context, address string) error
	// PickDomain stands for the control-plane provider's throw of the dice.
	PickDomain func(names []string) string

	mu               sync.Mutex
	members, evicted []string
}

// Start runs the providers until the test ends. It logs each new error, and tries again.
func (p *Providers) Start(tb testing.TB) {
	tb.Helper()
	var running sync.WaitGroup
	tb.Cleanup(running.Wait)
	var logged string
	running.Go(func() {
		wait.UntilWithContext(tb.Context(), func(ctx context.Context) {
			err := errors.Join(p.each(ctx, configKind, p.reconcileConfig), p.each(ctx, controlPlaneKind, p.reconcileControlPlane))
			if err != nil && ctx.Err() == nil && err.Error() != logged {
				logged = err.Error()
				tb.Log("Talos's providers: " + logged)
			}
		}, time.Second)
	})
}

func (p *Providers) each(ctx context.Context, kind schema.GroupVersionKind, reconcile func(context.Context, *unstructured.Unstructured) error) error {
	list := &unstructured.UnstructuredList{}
	list.SetGroupVersionKind(kind)
	err := p.Kube.List(ctx, list, client.InNamespace(p.Namespace))
	for _, object := range list.Items {
		err = errors.Join(err, reconcile(ctx, &object))
	}
	return err
}

// view is the typed form of an object. The providers' own Go types are not to be had.
type view[Spec, Status any] struct {
	metav1.ObjectMeta `json:"metadata"`
	Spec              Spec   `json:"spec"`
	Status            Status `json:"status"`
}

func read[Spec, Status any](object *unstructured.Unstructured) (v view[Spec, Status], err error) {
	err = runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, &v)
	return v, err
}

// setStatus takes a pointer to a struct.
func (p *Providers) setStatus(ctx context.Context, object *unstructured.Unstructured, status any) (err error) {
	before := object.DeepCopy()
	if object.Object["status"], err = runtime.DefaultUnstructuredConverter.ToUnstructured(status); err != nil {
		return err
	}
	return p.Kube.Status().Patch(ctx, object, client.MergeFrom(before))
}
