package sandbox_test

import (
	"fmt"
	"net/netip"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ipamv1 "sigs.k8s.io/cluster-api/api/ipam/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
)

// publishedVariables are those of IONOS's templates that the sandbox does not set.
const publishedVariables = `set -a
VM_SSH_KEYS='ssh-ed25519 AAAA ops' NUM_SOCKETS=1 NUM_CORES=2 MEMORY_MIB=4096 BOOT_VOLUME_SIZE=20 LOAD_BALANCER_MACHINE_COUNT=1
SECONDARY_BRIDGE=vmbr1 SECONDARY_IP_RANGES=[198.18.101.10-198.18.101.250] SECONDARY_IP_PREFIX=24 EXT_SERVICE_BRIDGE=vmbr1
LB_BGP_IPV4_RANGES=[198.18.102.10-198.18.102.250] LB_BGP_IPV4_PREFIX=24 LB_BGP_IPV6_RANGE='["2001:db8:102::10-2001:db8:102::ff"]' LB_BGP_IPV6_PREFIX=64
METALLB_IPV4_RANGE=203.0.113.0/24 METALLB_IPV4_BGP_PEER=198.18.102.1 METALLB_IPV4_BGP_PEER2=198.18.102.2
METALLB_IPV6_RANGE=2001:db8:113::/64 METALLB_IPV6_BGP_PEER=2001:db8:102::1 METALLB_IPV6_BGP_PEER2=2001:db8:102::2
for v in 4 6; do
  export METALLB_IPV${v}_ASN=64512 METALLB_IPV${v}_BGP_PEER_ASN=64513 METALLB_IPV${v}_BGP_PEER2_ASN=64513 METALLB_IPV${v}_BGP_SECRET=none
done
`

// poolKind stands in for the CRD of the in-cluster IPAM provider, which the sandbox lacks.
const poolKind = `
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: globalinclusterippools.ipam.cluster.x-k8s.io
spec:
  group: ipam.cluster.x-k8s.io
  scope: Cluster
  names: {kind: GlobalInClusterIPPool, plural: globalinclusterippools}
  versions: [{name: v1alpha2, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]
`

// classUser is a Cluster of IONOS's class. It takes the class's name and the variable machineSpec.
const classUser = `
apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata: {name: theirs}
spec:
  topology:
    classRef: {name: %s}
    version: ${KUBERNETES_VERSION}
    controlPlane: {replicas: 1}
    workers: {machineDeployments: [{class: proxmox-worker, name: workers, replicas: 1}]}
    variables:
      - {name: controlPlaneEndpoint, value: {host: "${CONTROL_PLANE_ENDPOINT_IP}"}}
      - {name: ipv4Config, value: {addresses: ${NODE_IP_RANGES}, prefix: ${IP_PREFIX}, gateway: "${GATEWAY}"}}
      - {name: dnsServers, value: ${DNS_SERVERS}}
      - {name: allowedNodes, value: ${ALLOWED_NODES}}
      - {name: kubeProxy, value: {mode: iptables}}
      - {name: cloneSpec, value: {sshAuthorizedKeys: [ssh-ed25519 AAAA ops], virtualIPNetworkInterface: "", machineSpec: %s}}
`

const (
	classVM         = `sourceNode: "${PROXMOX_SOURCENODE}", templateID: ${TEMPLATE_VMID}, numCores: 2, memoryMiB: 4096`
	classVMv1alpha1 = classVM + `, network: {default: {bridge: "${BRIDGE}"}}`
	classVMv1alpha2 = classVM + `, network: {networkDevices: [{name: net0, bridge: "${BRIDGE}"}]}`
)

func TestLongIONOSsPublishedFilesBecomeAvailable(t *testing.T) {
	long(t)
	t.Parallel()
	for i, c := range []struct {
		release, file string
		// cluster is for a class, which comes without one.
		cluster string
	}{
		{"v0.9.0", "template-proxmox-labels", ""},
		{"v0.9.0", "template-cilium-load-balancer", ""},
		{"v0.9.0", "class", fmt.Sprintf(classUser, "proxmox-clusterclass-v0.2.1",
			fmt.Sprintf("[{machineType: controlPlane, %[1]s}, {machineType: worker, %[1]s}, {machineType: loadBalancer, %[1]s}]", classVMv1alpha2))},
		{"v0.7.7", "template", ""},
		{"v0.7.7", "template-dual-stack", ""},
		{"v0.7.7", "template-cilium-load-balancer", ""},
		{"v0.7.7", "class", fmt.Sprintf(classUser, "proxmox-clusterclass-v0.1.0",
			fmt.Sprintf("{controlPlane: {%[1]s}, workerNode: {%[1]s}, loadBalancer: {%[1]s}}", classVMv1alpha1))},
	} {
		t.Run(c.release+"-"+c.file, func(t *testing.T) {
			t.Parallel()
			u := userOfShared(t, fmt.Sprint("ionos-published-", i))
			path := ionosTemplate(u, c.release+"/cluster-"+c.file)
			read := map[string]string{"v0.9.0": "cat ", "v0.7.7": "nodeyard convert -f "}[c.release]
			manifest, err := u.try(u.sh("%s", read+path)+"\n---\n"+c.cluster,
				fmt.Sprintf("%sCONTROL_PLANE_ENDPOINT_IP=198.18.71.%d\nclusterctl generate cluster theirs -n $NS --from -", publishedVariables, 240+i))
			u.must(err)

			machines := 2
			if strings.HasSuffix(c.file, "load-balancer") {
				machines++
				u.applyWithPools(manifest)
				// Each machine has one address from a pool, and the load balancer two more.
				u.answerFromPools(machines + 2)
			} else {
				u.applyRendered(manifest)
			}
			u.awaitAvailable("theirs", machines)
			u.wantKubeletsToldWhoTheyAre(machines, strings.HasSuffix(c.file, "labels"))
			u.deleteAll()
		})
	}
}

func (u user) wantKubeletsToldWhoTheyAre(machines int, labelled bool) {
	u.Helper()
	nodes := u.nodes(u.workload("theirs"))
	for _, machine := range u.awaitProxmoxMachines(machines, infrav1.ReadyReason) {
		// The manager would supply a provider ID that the bootstrap data had failed to.
		u.wantText(u.sh(`cat "$NODEYARD_SANDBOX/logs/proxmox/vm-%s/console.log"`, machine.Spec.Claim.ID), fmt.Sprintf("%q", machine.Spec.ProviderID))
		if host := nodes[machine.Name].Labels["node.kubernetes.io/proxmox-node"]; labelled && host != machine.Status.ProxmoxNode {
			u.Errorf("%s is on %s, and its Node's label says %q", machine.Name, machine.Status.ProxmoxNode, host)
		}
	}
}

// globalPools is held to apply them, since both releases' have the same names and no namespace.
var globalPools sync.Mutex

func (u user) applyWithPools(manifest string) {
	u.Helper()
	globalPools.Lock()
	defer globalPools.Unlock()
	u.applyRendered(poolKind)
	u.sh("kubectl wait --for condition=Established crd/globalinclusterippools.ipam.cluster.x-k8s.io --timeout %s", patience)
	u.applyRendered(manifest)
}

// poolAnswers keeps addresses apart across namespaces.
var poolAnswers atomic.Int32

// answerFromPools does the in-cluster IPAM provider's part for so many claims.
func (u user) answerFromPools(count int) {
	u.Helper()
	u.must(ipamv1.AddToScheme(u.kube.Scheme()))
	u.await(fmt.Sprint(count, " IPAddressClaims"), func() bool {
		claims := (&ipam{user: u}).claims()
		for _, claim := range claims {
			if claim.Status.AddressRef.Name == "" {
				u.answerFromPool(claim)
			}
		}
		return len(claims) == count
	})
}

func (u user) answerFromPool(claim ipamv1.IPAddressClaim) {
	u.Helper()
	pool := strings.Fields(u.sh("kubectl get globalinclusterippool %s -o jsonpath='{.spec.addresses[0]} {.spec.prefix} {.spec.gateway}'", claim.Spec.PoolRef.Name))
	first, _, _ := strings.Cut(pool[0], "-")
	subnet := netip.MustParsePrefix(first + "/" + pool[1])
	next := subnet.Addr()
	for range poolAnswers.Add(1) {
		next = next.Next()
	}
	u.must(u.kube.Create(u.Context(), &ipamv1.IPAddress{
		ObjectMeta: metav1.ObjectMeta{Namespace: claim.Namespace, Name: claim.Name},
		Spec: ipamv1.IPAddressSpec{
			ClaimRef: ipamv1.IPAddressClaimReference{Name: claim.Name}, PoolRef: claim.Spec.PoolRef,
			Address: next.String(), Prefix: new(int32(subnet.Bits())), Gateway: pool[2],
		},
	}))
	before := claim.DeepCopy()
	claim.Status.AddressRef.Name = claim.Name
	u.must(u.kube.Status().Patch(u.Context(), &claim, client.MergeFrom(before)))
}
