// Package null is the baseline of the benchmark: an infrastructure provider that starts a machine's
// node, says so in the two writes that Cluster API's contract asks for, and does nothing else.
package null

import (
	"context"
	_ "embed"
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"
	"sigs.k8s.io/controller-runtime/pkg/predicate"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
)

// CRDs define its kinds.
//
//go:embed crds.yaml
var CRDs string

// The kinds.
const (
	MachineKind  = "NullMachine"
	TemplateKind = MachineKind + "Template"
)

// Starter starts a Machine's node with a provider ID. It does nothing if that runs already.
type Starter func(ctx context.Context, management client.Reader, machine *clusterv1.Machine, providerID string) error

// Run runs the provider until ctx ends. It calls started once it is at work.
func Run(ctx context.Context, config *rest.Config, start Starter, started func()) error {
	scheme := runtime.NewScheme()
	if err := errors.Join(corev1.AddToScheme(scheme), clusterv1.AddToScheme(scheme)); err != nil {
		return err
	}
	config.QPS = -1
	mgr, err := ctrl.NewManager(config, ctrl.Options{
		Scheme: scheme, Metrics: metricsserver.Options{BindAddress: "0"}, Cache: cache.Options{DefaultTransform: cache.TransformStripManagedFields()},
	})
	if err != nil {
		return err
	}
	// As many workers as Nodeyard has.
	err = ctrl.NewControllerManagedBy(mgr).For(&clusterv1.Machine{}, builder.WithPredicates(predicate.GenerationChangedPredicate{})).
		WithOptions(controller.Options{MaxConcurrentReconciles: 100}).Complete(provider{mgr.GetClient(), mgr.GetAPIReader(), start})
	if err != nil {
		return err
	}
	go func() {
		if mgr.GetCache().WaitForCacheSync(ctx) {
			started()
		}
	}()
	return mgr.Start(ctx)
}

type provider struct {
	client client.Client
	live   client.Reader
	start  Starter
}

func (p provider) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	machine := &clusterv1.Machine{}
	if err := p.client.Get(ctx, request.NamespacedName, machine); err != nil {
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	if machine.Spec.InfrastructureRef.Kind != MachineKind || machine.Spec.Bootstrap.DataSecretName == nil || machine.Spec.ProviderID != "" {
		return ctrl.Result{}, nil
	}
	providerID := "null://" + machine.Name
	if err := p.start(ctx, p.live, machine, providerID); err != nil {
		return ctrl.Result{}, err
	}
	infra := &unstructured.Unstructured{}
	infra.SetGroupVersionKind(infrav1.GroupVersion.WithKind(MachineKind))
	infra.SetNamespace(machine.Namespace)
	infra.SetName(machine.Spec.InfrastructureRef.Name)
	if err := p.client.Patch(ctx, infra, client.RawPatch(types.MergePatchType, fmt.Appendf(nil, `{"spec":{"providerID":%q}}`, providerID))); err != nil {
		return ctrl.Result{}, err
	}
	return ctrl.Result{}, p.client.Status().Patch(ctx, infra, client.RawPatch(types.MergePatchType, []byte(`{"status":{"initialization":{"provisioned":true}}}`)))
}
