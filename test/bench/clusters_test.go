package bench_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/common/model"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/conditions"
	"sigs.k8s.io/cluster-api/util/secret"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/test/bench/report"
)

// smallCluster has one machine, which boots into nothing and waits for its Node.
const smallCluster = `
apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata: {name: NAME}
spec:
  infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: MaasCluster, name: NAME}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: MaasCluster
metadata: {name: NAME}
spec: {dnsDomain: maas, credentialsRef: {name: maas-credentials}}
---
apiVersion: v1
kind: Secret
metadata: {name: NAME-bootstrap}
stringData: {value: "#cloud-config"}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: MaasMachine
metadata: {name: NAME}
spec: {image: custom/kubernetes, minCPU: 1, minMemory: 1}
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: Machine
metadata: {name: NAME}
spec:
  clusterName: NAME
  bootstrap: {dataSecretName: NAME-bootstrap}
  infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: MaasMachine, name: NAME}
`

// All Clusters have the first one's kubeconfig. The manager connects to each of them on its own.
func BenchmarkClusters(b *testing.B) {
	const clusters, workers = 100, 2
	s := newSite(b, "--maas-hosts=110")
	s.createCluster("maas")
	s.scale("maas-md-0", workers)
	kubeconfig, err := secret.Get(b.Context(), s.kube, named("maas"), secret.Kubeconfig)
	must(b, err)

	machines := watchReady(b, s.kube, &infrav1.MaasMachineList{}, func(m *infrav1.MaasMachine) bool { return conditions.IsTrue(m, infrav1.ReadyCondition) })
	machines.after(clusters+workers, func() {
		for i := 1; i < clusters; i++ {
			name := fmt.Sprint("cluster-", i)
			must(b, s.kube.Create(b.Context(), &corev1.Secret{Type: kubeconfig.Type, Data: kubeconfig.Data, ObjectMeta: metav1.ObjectMeta{
				Namespace: kubeconfig.Namespace, Name: secret.Name(name, secret.Kubeconfig), Labels: map[string]string{clusterv1.ClusterNameLabel: name},
			}}))
			s.create(s.parse(strings.ReplaceAll(smallCluster, "NAME", name))...)
		}
	})
	await(b, "every connection", time.Second, func() bool {
		return s.manager.sum("capi_cluster_cache_connection_up", func(model.Metric) bool { return true }) == clusters
	})
	s.awaitRest(false)
	s.manager.profileHeap()
	s.inventory()
	record(b, report.Run{Subject: report.Clusters, Figures: figures{report.MemoryMiB: s.manager.usage().peakMiB}})
}
