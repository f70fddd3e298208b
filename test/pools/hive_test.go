package pools_test

import (
	"fmt"
	"os"
	"strings"
	"sync"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	poolv1 "github.com/nodeyard/nodeyard/api/pool/v1beta1"
	"github.com/nodeyard/nodeyard/internal/sandbox/openshift"
	"github.com/nodeyard/nodeyard/test/support/reference"
)

// anyDeployment stands in for Hive's own CRD where there is no reference data.
const anyDeployment = `
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: clusterdeployments.hive.openshift.io}
spec:
  group: hive.openshift.io
  scope: Namespaced
  names: {kind: ClusterDeployment, plural: clusterdeployments}
  versions: [{name: v1, served: true, storage: true, subresources: {status: {}}, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]
`

var installHive sync.Once

// deploy makes the ClusterDeployment demo. It takes further fields of its platform and its spec.
func (o *operator) deploy(t *testing.T, platform, spec string) *unstructured.Unstructured {
	t.Helper()
	installHive.Do(func() {
		crd := anyDeployment
		if os.Getenv(reference.Variable) != "" {
			crd = string(reference.Read(t, "openshift/crds/hive.openshift.io_clusterdeployments.yaml"))
		}
		o.must(apply(t.Context(), o.hub, "", crd))
	})
	deployment := &unstructured.Unstructured{}
	deployment.SetAPIVersion("hive.openshift.io/v1")
	deployment.SetKind("ClusterDeploymentList")
	o.await("Hive's kind", func() bool {
		return o.hub.List(t.Context(), &unstructured.UnstructuredList{Object: deployment.Object}) == nil
	})
	o.must(apply(t.Context(), o.hub, o.namespace, fmt.Sprintf(`
apiVersion: hive.openshift.io/v1
kind: ClusterDeployment
metadata: {name: demo}
spec: {clusterName: demo, baseDomain: example.com, clusterMetadata: {clusterID: id, infraID: %s, adminKubeconfigSecretRef: {name: kubeconfig}},
  platform: {%s: {region: %s, credentialsSecretRef: {name: credentials}, %s}}, %s}`,
		o.description.InfrastructureName, strings.TrimPrefix(o.description.Name, "pool-"), o.description.Region, platform, spec)))
	deployment.SetKind("ClusterDeployment")
	deployment.SetNamespace(o.namespace)
	deployment.SetName("demo")
	return deployment
}

// The manager's role cannot write a ClusterDeployment.
func TestAPoolFollowsItsClusterDeployment(t *testing.T) {
	t.Parallel()
	o := newOperator(t, openshift.AWS)
	deployment := o.deploy(t, "userTags: {from: hive}", "installed: false")
	o.apply("p", "", "clusterDeploymentRef: {name: demo}, replicas: 1")
	o.awaitReason("p", poolv1.ClusterDeploymentNotReadyReason)
	o.patch(o.hub, deployment, "spec: {installed: true}")
	o.awaitReady("p", 1, 0, 0)
	o.wantText(string(o.sets("p")[0].Spec.Template.Spec.ProviderSpec.Value.Raw), `{"name":"from","value":"hive"}`)

	o.patch(o.hub, deployment, "metadata: {annotations: {hive.openshift.io/reconcile-pause: 'true'}}")
	o.scale("p", 2)
	o.awaitCondition("p", poolv1.PausedCondition, poolv1.PausedReason)
	o.wantReplicas("p", 1, 0, 0)

	// The kubeconfig's server is gone. The other's certificate is good for example.com, which is never looked up.
	second := o.newFront(o.cluster)
	o.front.cut()
	o.must(o.hub.Status().Patch(t.Context(), deployment, mergePatch("status: {conditions: [{type: ActiveAPIURLOverride, status: 'True', lastTransitionTime: '2026-01-01T00:00:00Z'}]}")))
	o.patch(o.hub, deployment, fmt.Sprintf("{metadata: {annotations: null}, spec: {controlPlaneConfig: {apiURLOverride: %q, apiServerIPOverride: 127.0.0.1}}}",
		strings.Replace(second.URL, "https://127.0.0.1", "example.com", 1)))
	o.awaitReady("p", 1, 1, 0)

	secret := &corev1.Secret{}
	o.must(o.hub.Get(t.Context(), client.ObjectKey{Namespace: o.namespace, Name: "kubeconfig"}, secret))
	if len(secret.Finalizers) > 0 {
		t.Errorf("Hive's Secret has the finalizers %v", secret.Finalizers)
	}
	o.must(o.hub.Delete(t.Context(), deployment))
	o.awaitReason("p", poolv1.ClusterDeploymentGoneReason)
	o.delete("p")
	o.wantReplicas("p", 1, 1, 0)
}

// It runs alone, since its pools are named worker.
func TestHivesPoolsPasteOver(t *testing.T) {
	paste := strings.NewReplacer("hive.openshift.io/v1", poolv1.GroupVersion.String(), "kind: MachinePool", "kind: "+poolv1.Kind)
	for _, description := range []openshift.Description{openshift.AWS, openshift.Azure, openshift.GCP} {
		t.Run(description.Name, func(t *testing.T) {
			file := "openshift/hive-pools/" + strings.TrimPrefix(description.Name, "pool-")
			infra, worker := reference.Read(t, file+"-infra.yaml"), reference.Read(t, file+"-worker.yaml")
			o := newOperator(t, description)
			o.deploy(t, "", "installed: true")
			o.must(apply(t.Context(), o.hub, o.namespace, paste.Replace(string(infra)+"---\n"+string(worker))))
			o.awaitReason("demo-infra", poolv1.ReadyReason)
			o.awaitReason("demo-worker", poolv1.NotOwnedReason)
			o.patch(o.hub, o.ref("demo-worker"), "spec: {adoptExisting: true, deletionPolicy: Orphan}")
			o.awaitReason("demo-worker", poolv1.ReadyReason)
			if infra, worker := o.pool("demo-infra").Status, o.pool("demo-worker").Status; infra.ReadyReplicas != 1 || len(infra.OwnedTaints) != 1 || worker.ReadyReplicas != 3 {
				t.Errorf("the pools have %+v and %+v", infra, worker)
			}
			o.delete("demo-infra")
			o.delete("demo-worker")
		})
	}
}
