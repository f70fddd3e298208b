package sandbox_test

import (
	"slices"
	"strings"
	"testing"
)

// foreignProvider is all that Cluster API's contract asks of another provider, but for a controller.
const foreignProvider = `
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: foreignclusters.infrastructure.foreign.test
  labels: {cluster.x-k8s.io/v1beta2: v1}
spec:
  group: infrastructure.foreign.test
  scope: Namespaced
  names: {kind: ForeignCluster, plural: foreignclusters}
  versions:
    - name: v1
      served: true
      storage: true
      subresources: {status: {}}
      schema:
        openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: foreign-clusters
  labels: {cluster.x-k8s.io/aggregate-to-manager: "true"}
rules:
  - apiGroups: [infrastructure.foreign.test]
    resources: [foreignclusters]
    verbs: [create, delete, get, list, patch, update, watch]
`

// without returns a rendered manifest less its objects of one kind.
func without(manifest, kind string) string {
	return strings.Join(slices.DeleteFunc(strings.Split(manifest, "\n---\n"), func(document string) bool {
		return strings.Contains(document, "\nkind: "+kind+"\n")
	}), "\n---\n")
}

// It is the mixed example with no ProxmoxCluster, so the VMs use DHCP, and the control plane the
// manager's credentials.
func TestLongWorkersOfEachKindJoinAnotherProvidersCluster(t *testing.T) {
	long(t)
	t.Parallel()
	u := userOfShared(t, "foreign")
	u.applyRendered(foreignProvider)
	u.sh("kubectl wait crd/foreignclusters.infrastructure.foreign.test --for condition=Established --timeout %s", patience)
	u.applyRendered(`{"apiVersion":"infrastructure.foreign.test/v1","kind":"ForeignCluster","metadata":{"name":"mixed"}}`)
	u.applyRendered(strings.Replace(without(u.sh("clusterctl generate yaml --from ../../examples/mixed.yaml"), "ProxmoxCluster"),
		"infrastructure.cluster.x-k8s.io\n    kind: ProxmoxCluster", "infrastructure.foreign.test\n    kind: ForeignCluster", 1))

	u.await("Cluster API to own the ForeignCluster", func() bool {
		return u.sh("kubectl get -n $NS foreigncluster mixed -o jsonpath={.metadata.ownerReferences[*].kind}") == "Cluster"
	})
	u.sh(`kubectl patch -n $NS foreigncluster mixed --type merge -p '{"spec":{"controlPlaneEndpoint":{"host":"198.18.64.6","port":6443}}}'
		kubectl patch -n $NS foreigncluster mixed --type merge --subresource status -p '{"status":{"initialization":{"provisioned":true}}}'`)
	u.awaitNodes("mixed", mixedMachines)
	u.deleteAndWantNothingLeft("mixed")
	u.wantCleanLog()
}
