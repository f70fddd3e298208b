package sandbox

import (
	"context"
	"errors"
	"io/fs"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"

	"github.com/nodeyard/nodeyard"
	"github.com/nodeyard/nodeyard/internal/sandbox/simulated"
)

func TestAnOlderFolderGetsAllManifestsAndCredentials(t *testing.T) {
	applied := map[string]int{}
	m := &managementCluster{sandbox: &server{}, admin: fake.NewClientBuilder().WithInterceptorFuncs(interceptor.Funcs{
		Apply: func(_ context.Context, _ client.WithWatch, configuration runtime.ApplyConfiguration, _ ...client.ApplyOption) error {
			object := unstructured.Unstructured{Object: configuration.(interface{ UnstructuredContent() map[string]any }).UnstructuredContent()}
			applied[object.GetKind()]++
			if _, found := object.GetLabels()[clusterctlLabel]; !found || object.GetLabels()[clusterv1.ProviderNameLabel] != providerLabel {
				t.Errorf("clusterctl would overlook %s %s", object.GetKind(), object.GetName())
			}
			return nil
		},
	}).Build()}
	crds, err := fs.Glob(nodeyard.Files, "config/crd/*")
	var secrets corev1.SecretList
	if err := errors.Join(err, m.updateNodeyard(t.Context()), m.createDefaultCredentials(t.Context()), m.admin.List(t.Context(), &secrets)); err != nil {
		t.Fatal(err)
	}
	if applied["CustomResourceDefinition"] != len(crds) || applied["ClusterRole"] == 0 || applied["ValidatingAdmissionPolicy"] == 0 {
		t.Errorf("applied %v, and there are %d CRDs", applied, len(crds))
	}
	if len(secrets.Items) != len(simulated.Backends) {
		t.Errorf("%d back ends have %d Secrets", len(simulated.Backends), len(secrets.Items))
	}
}
