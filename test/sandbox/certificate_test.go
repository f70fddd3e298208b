package sandbox_test

import (
	"fmt"
	"regexp"
	"strconv"
	"testing"
	"time"

	certificatesv1 "k8s.io/api/certificates/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
)

func TestLongKubeletCertificates(t *testing.T) {
	long(t)
	t.Parallel()
	u := userOfShared(t, "certificates")
	clusterThatAsksForCertificates(u).apply()
	// This takes the control plane's certificate, without which Cluster API cannot reach etcd.
	u.awaitNodes("mixed", map[string]int{"proxmox": 3, "maas": 1, "hivelocity": 1})
	u.live([]step{
		{"guests whose back end assigns their address get theirs", certifyAssignedAddresses},
		{"a guest on DHCP gets its own once the range is allowed", certifyLeasedAddress},
		{"hostile requests get none", refuseHostileRequests},
		{"approval can be switched off, and a stale request never gets one", switchApprovalOff},
		{"the watch ends with its Cluster", endWatchWithCluster},
		{"deletion leaves nothing", func(u user) {
			u.deleteAndWantNothingLeft("mixed")
			u.wantCleanLog()
		}},
	})
}

// clusterThatAsksForCertificates has both ways in which Cluster API's users turn that on, and one more worker on DHCP.
func clusterThatAsksForCertificates(u user) *draft {
	const (
		patch     = `[{path: /etc/kubernetes/patches/kubeletconfiguration0+strategic.yaml, content: "serverTLSBootstrap: true"}]`
		directory = "/etc/kubernetes/patches"
		flag      = `[{name: rotate-server-certificates, value: "true"}]`

		plane, worker = "spec.kubeadmConfigSpec.", "spec.template.spec."
	)
	d := u.draftOf(u.mixedExample())
	d.set("KubeadmControlPlane", "mixed-control-plane", plane+"files", patch)
	d.set("KubeadmControlPlane", "mixed-control-plane", plane+"initConfiguration.patches.directory", directory)
	// This puts NodeRestriction out, which would spare Nodeyard a request in another node's name.
	d.set("KubeadmControlPlane", "mixed-control-plane", plane+"clusterConfiguration.apiServer.extraArgs", "[{name: enable-admission-plugins, value: NamespaceLifecycle}]")
	d.set("KubeadmConfigTemplate", "mixed-maas", worker+"files", patch)
	d.set("KubeadmConfigTemplate", "mixed-maas", worker+"joinConfiguration.patches.directory", directory)
	for _, name := range []string{"mixed-proxmox", "mixed-hivelocity"} {
		d.set("KubeadmConfigTemplate", name, worker+"joinConfiguration.nodeRegistration.kubeletExtraArgs", flag)
	}
	d.set("MachineDeployment", "mixed-kubemark", "spec.replicas", "0")

	d.duplicate("MachineDeployment", "mixed-proxmox", "mixed-dhcp")
	d.set("MachineDeployment", "mixed-dhcp", worker+"infrastructureRef.name", "mixed-dhcp")
	d.duplicate("ProxmoxMachineTemplate", "mixed-proxmox", "mixed-dhcp")
	d.set("ProxmoxMachineTemplate", "mixed-dhcp", worker+"network", "{networkDevices: [{name: net0, bridge: vmbr0, dhcp4: true}]}")
	return d
}

func certifyAssignedAddresses(u user) {
	desk := u.csrDesk()
	desk.wantCertified(u.members(clusterv1.MachineControlPlaneNameLabel, "mixed-control-plane")[0])
	for _, deployment := range []string{"mixed-proxmox", "mixed-maas", "mixed-hivelocity"} {
		desk.wantCertified(u.soleMember(deployment))
	}
	if maas := u.soleMember("mixed-maas"); maas.node() == maas.Name {
		u.Errorf("MAAS's Node is called %s as its Machine is, so no Node has been matched by its reference", maas.Name)
	}
}

func certifyLeasedAddress(u user) {
	desk, leased := u.csrDesk(), u.soleMember("mixed-dhcp")
	// Even once the guest's agent has reported the address, it does not count.
	address, request := u.ipOf(leased), desk.kubeletsOwn(leased.node())
	for _, name := range []string{request, desk.file(csrForm{node: leased.node(), names: []string{address}})} {
		desk.wantPending(name, address, infrav1.KubeletAddressRangesAnnotation)
	}
	u.sh("kubectl annotate -n $NS cluster mixed %s=%s", infrav1.KubeletAddressRangesAnnotation, leasedIPv4)
	desk.wantCertified(leased)
}

// stranger makes another cluster in the namespace, whose machine has a Node in the mixed cluster's eyes.
func stranger(u user, desk csrDesk) member {
	u.apply(bareCluster("stranger", "", "", "image: kubernetes"))
	machine := &infrav1.MaasMachine{}
	u.awaitCondition(machine, "stranger", infrav1.ReadyCondition, infrav1.ReadyReason)
	name := machine.Status.Instance.Hostname
	_, err := desk.admin.CoreV1().Nodes().Create(u.Context(), &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: corev1.NodeSpec{ProviderID: machine.Spec.ProviderID},
	}, metav1.CreateOptions{})
	u.must(err)
	u.sh(`kubectl patch -n $NS machine stranger --subresource status --type merge -p '{"status":{"nodeRef":{"name":%q}}}'`, name)
	return u.members(clusterv1.ClusterNameLabel, "stranger")[0]
}

func refuseHostileRequests(u user) {
	// The ranges are as wide as a careless admin would make them, so that they are not what refuses.
	u.sh("kubectl annotate -n $NS cluster mixed --overwrite %s=198.18.0.0/15,10.0.0.0/8,127.0.0.0/8", infrav1.KubeletAddressRangesAnnotation)
	desk, cluster := u.csrDesk(), &clusterv1.Cluster{}
	u.get("mixed", cluster)
	worker, neighbour, plane := u.soleMember("mixed-proxmox"), u.soleMember("mixed-maas"), u.members(clusterv1.MachineControlPlaneNameLabel, "mixed-control-plane")[0]
	foreign := stranger(u, desk)
	node, own := worker.node(), []string{worker.node(), u.ipOf(worker)}
	also := func(name string) csrForm { return csrForm{node: node, names: append([]string{name}, own...)} }
	desk.awaitIssued(desk.file(also("10.200.0.1")))

	cases := []struct {
		why  string
		form csrForm
		want csrVerdict
	}{
		{"another node's name as the subject", csrForm{node: node, names: own, commonName: nodeUserPrefix + neighbour.node()}, csrDenied},
		{"another node's name", also(neighbour.node()), csrExplained},
		{"a name that starts with its own", also(node + "0"), csrExplained},
		{"a wildcard", also("*." + node), csrDenied},
		{"the address of a node on its back end", also(u.ipOf(plane)), csrExplained},
		{"the address of a node on another back end", also(u.ipOf(neighbour)), csrExplained},
		{"another node's leased address", also(u.ipOf(u.soleMember("mixed-dhcp"))), csrExplained},
		{"an address outside the ranges", also("203.0.113.9"), csrExplained},
		{"the API server's short name", also("kubernetes"), csrExplained},
		{"the API server's full name", also("kubernetes.default.svc.cluster.local"), csrExplained},
		{"the API server's Service IP", also("10.96.0.1"), csrExplained},
		{"loopback", also("127.0.0.1"), csrExplained},
		{"the endpoint", also(cluster.Spec.ControlPlaneEndpoint.Host), csrExplained},
		{"the endpoint, from the machine that holds it", csrForm{node: plane.node(), names: []string{cluster.Spec.ControlPlaneEndpoint.Host}}, csrExplained},
		{"the address of another cluster's machine", also(u.ipOf(foreign)), csrExplained},
		{"another cluster's machine", csrForm{node: foreign.node(), names: []string{foreign.node(), u.ipOf(foreign)}}, csrExplained},
		{"a node with no machine", csrForm{node: "nobody", names: []string{"nobody"}}, csrExplained},
		{"no name at all", csrForm{node: node}, csrDenied},
		{"client authentication as well", csrForm{node: node, names: own, usages: []certificatesv1.KeyUsage{
			certificatesv1.UsageDigitalSignature, certificatesv1.UsageServerAuth, certificatesv1.UsageClientAuth,
		}}, csrDenied},
		{"the signer of clients", csrForm{node: node, names: own, signer: certificatesv1.KubeAPIServerClientSignerName}, csrUntouched},
		{"the signer of kubelets as clients", csrForm{node: node, names: own, signer: certificatesv1.KubeAPIServerClientKubeletSignerName}, csrUntouched},
	}
	var filed []string
	for _, c := range cases {
		filed = append(filed, desk.file(c.form))
	}
	// The same form with nothing hostile in it passes. By then the others have had their turn.
	desk.awaitIssued(desk.file(csrForm{node: node, names: own}))
	for i, c := range cases {
		csr := desk.read(filed[i])
		if c.want != csrUntouched {
			csr = desk.awaitAnswer(filed[i])
		}
		if got := verdictOf(csr); got != c.want {
			u.Errorf("%s: it is %s, want %s: %v %v", c.why, got, c.want, csr.Annotations, csr.Status.Conditions)
		}
		// A genuine node's request must be pending for its hostile name, which comes first.
		if c.want == csrExplained && (c.form.node == node || c.form.node == plane.node()) {
			u.wantText(csr.Annotations[infrav1.PendingReasonAnnotation], c.form.names[0])
		}
	}
	for _, name := range filed {
		u.must(desk.admin.CertificatesV1().CertificateSigningRequests().Delete(u.Context(), name, metav1.DeleteOptions{}))
	}
}

// lateMachine is a worker whose Node's name is known before it exists.
const lateMachine = `
apiVersion: cluster.x-k8s.io/v1beta2
kind: Machine
metadata: {name: certified-late, labels: {example.com/late: "true"}}
spec:
  clusterName: mixed
  version: ${KUBERNETES_VERSION}
  bootstrap: {configRef: {apiGroup: bootstrap.cluster.x-k8s.io, kind: KubeadmConfig, name: certified-late}}
  infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: ProxmoxMachine, name: certified-late}
---
apiVersion: bootstrap.cluster.x-k8s.io/v1beta2
kind: KubeadmConfig
metadata: {name: certified-late}
spec:
  joinConfiguration:
    nodeRegistration:
      kubeletExtraArgs: [{name: rotate-server-certificates, value: "true"}]
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: ProxmoxMachine
metadata: {name: certified-late}
spec: {templateID: 9000}
`

func switchApprovalOff(u user) {
	const node = "certified-late"
	desk, form := u.csrDesk(), csrForm{node: node, names: []string{node}}
	stale := desk.awaitAnswer(desk.file(form))
	u.sh("kubectl annotate -n $NS cluster mixed %s=false", infrav1.ApproveKubeletCertificatesAnnotation)
	u.await("the clock, which counts in seconds, to pass the request", func() bool { return time.Since(stale.CreationTimestamp.Time) > time.Second })

	u.apply(lateMachine)
	u.awaitCondition(&infrav1.ProxmoxMachine{}, node, infrav1.NodeJoinedCondition, infrav1.NodeJoinedReason)
	u.hollowAwaitLink(node, node)
	genuine, fresh := desk.kubeletsOwn(node), desk.file(form)
	// Nothing marks the manager's silence, so it gets as long as a heartbeat takes.
	u.hollowAwaitHeartbeat(u.workload("mixed"), node)
	for _, name := range []string{genuine, fresh} {
		if got := verdictOf(desk.read(name)); got != csrUntouched {
			u.Errorf("%s is %s while approval is off", name, got)
		}
	}

	u.sh("kubectl annotate -n $NS cluster mixed %s-", infrav1.ApproveKubeletCertificatesAnnotation)
	desk.wantCertified(u.members("example.com/late", "true")[0])
	desk.awaitIssued(fresh)
	desk.wantPending(stale.Name, "older")
}

var csrWatches = regexp.MustCompile(`(?m)^apiserver_longrunning_requests\{.*resource="certificatesigningrequests".*verb="WATCH".*\} (\d+)$`)

// A cluster's API server goes with it, and can tell nothing. So the other Cluster borrows this one's.
func endWatchWithCluster(u user) {
	admin := u.adminOf("mixed")
	awaitWatches := func(clusters int) {
		u.await(fmt.Sprintf("the controller manager's watch on requests, and %d of Nodeyard's", clusters), func() bool {
			metrics, err := admin.RESTClient().Get().AbsPath("/metrics").DoRaw(u.Context())
			u.must(err)
			total := 0
			for _, series := range csrWatches.FindAllSubmatch(metrics, -1) {
				count, _ := strconv.Atoi(string(series[1]))
				total += count
			}
			return total == 1+clusters
		})
	}
	awaitWatches(1)
	kubeconfig := &corev1.Secret{}
	u.get("mixed-kubeconfig", kubeconfig)
	u.must(u.kube.Create(u.Context(), &corev1.Secret{Data: kubeconfig.Data, ObjectMeta: metav1.ObjectMeta{
		Namespace: u.namespace, Name: "stranger-kubeconfig", Labels: map[string]string{clusterv1.ClusterNameLabel: "stranger"},
	}}))
	awaitWatches(2)
	u.sh("kubectl delete -n $NS cluster stranger --timeout %s", patience)
	awaitWatches(1)
}
