package openshift

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/discovery"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/restmapper"
	capiyaml "sigs.k8s.io/cluster-api/util/yaml"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodeyard/nodeyard"
	"github.com/nodeyard/nodeyard/internal/sandbox/programs"
)

// Namespace holds the MachineSets, the Machines and their autoscalers.
const Namespace = "openshift-machine-api"

const pollInterval = 100 * time.Millisecond

// The kinds that the CRDs add.
var (
	machineKind           = machinev1.GroupVersion.WithKind("Machine")
	machineSetKind        = machinev1.GroupVersion.WithKind("MachineSet")
	infrastructureKind    = schema.GroupVersionKind{Group: "config.openshift.io", Version: "v1", Kind: "Infrastructure"}
	machineAutoscalerKind = schema.GroupVersionKind{Group: "autoscaling.openshift.io", Version: "v1beta1", Kind: "MachineAutoscaler"}
	clusterAutoscalerKind = schema.GroupVersionKind{Group: "autoscaling.openshift.io", Version: "v1", Kind: "ClusterAutoscaler"}

	openShiftKinds = []schema.GroupVersionKind{machineSetKind, machineKind, infrastructureKind, machineAutoscalerKind, clusterAutoscalerKind}
)

//go:embed selector-policy.yaml
var selectorPolicy []byte

// NewClient returns a client that knows Kubernetes' types, Machines and MachineSets.
func NewClient(config *rest.Config) (client.WithWatch, error) {
	scheme := runtime.NewScheme()
	if err := errors.Join(clientgoscheme.AddToScheme(scheme), machinev1.Install(scheme)); err != nil {
		return nil, err
	}
	return client.NewWithWatch(config, client.Options{Scheme: scheme})
}

// Install gives an API server OpenShift's CRDs, the machine API's namespace and rules, and the pools'
// account. It returns when all are in force, and is safe to repeat.
func Install(ctx context.Context, config *rest.Config, set programs.Set) error {
	crds, err := set.OpenShiftCRDs()
	if err != nil {
		return err
	}
	rbac, err := nodeyard.Files.ReadFile("config/remote/rbac.yaml")
	if err != nil {
		return err
	}
	manifests := [][]byte{[]byte("apiVersion: v1\nkind: Namespace\nmetadata: {name: " + Namespace + "}"), rbac, selectorPolicy}
	for _, path := range crds {
		crd, err := os.ReadFile(path)
		if err != nil {
			return err
		}
		manifests = append(manifests, crd)
	}
	admin, err := NewClient(config)
	if err != nil {
		return err
	}
	for _, manifest := range manifests {
		if err := apply(ctx, admin, manifest); err != nil {
			return err
		}
	}
	if err := awaitKinds(ctx, config); err != nil {
		return fmt.Errorf("waiting for OpenShift's kinds to be served: %w", err)
	}
	if err := awaitPolicy(ctx, admin); err != nil {
		return fmt.Errorf("waiting for the MachineSets' admission policy: %w", err)
	}
	return nil
}

func apply(ctx context.Context, admin client.Client, manifest []byte) error {
	objects, err := capiyaml.ToUnstructured(manifest)
	if err != nil {
		return err
	}
	for _, object := range objects {
		if err := admin.Apply(ctx, client.ApplyConfigurationFromUnstructured(&object), client.FieldOwner("nodeyard-sandbox"), client.ForceOwnership); err != nil {
			return fmt.Errorf("applying %s %s: %w", object.GetKind(), object.GetName(), err)
		}
	}
	return nil
}

// awaitKinds asks discovery, as the garbage collector does, which lags behind a CRD's own conditions.
func awaitKinds(ctx context.Context, config *rest.Config) error {
	server, err := discovery.NewDiscoveryClientForConfig(config)
	if err != nil {
		return err
	}
	return wait.PollUntilContextCancel(ctx, pollInterval, true, func(context.Context) (bool, error) {
		groups, err := restmapper.GetAPIGroupResources(server)
		mapper := restmapper.NewDiscoveryRESTMapper(groups)
		return !slices.ContainsFunc(openShiftKinds, func(kind schema.GroupVersionKind) bool {
			_, err := mapper.RESTMapping(kind.GroupKind(), kind.Version)
			return err != nil
		}), err
	})
}

// awaitPolicy offers a bad set until it is refused, since a policy's status does not say when it applies.
func awaitPolicy(ctx context.Context, admin client.Client) error {
	var last error
	err := wait.PollUntilContextCancel(ctx, pollInterval, true, func(ctx context.Context) (bool, error) {
		last = admin.Create(ctx, &machinev1.MachineSet{
			ObjectMeta: metav1.ObjectMeta{Namespace: Namespace, GenerateName: "probe-"},
			Spec:       machinev1.MachineSetSpec{Selector: metav1.LabelSelector{MatchLabels: map[string]string{"matches": "nothing"}}},
		}, client.DryRunAll)
		return last != nil && strings.Contains(last.Error(), "does not match template"), nil
	})
	if err != nil {
		return errors.Join(err, last)
	}
	return nil
}
