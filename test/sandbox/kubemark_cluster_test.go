package sandbox_test

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"os"
	"slices"
	"syscall"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/cluster-api/util/conditions"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
)

// TestLongTheKubemarkExamplesLife goes on from where its demo ended.
func TestLongTheKubemarkExamplesLife(t *testing.T) {
	long(t)
	needsKubemarkPods(t)
	t.Parallel()
	admin := userOfNewSandbox(t, "kubemark example")
	admin.sh("kubectl label namespace default %s", kubemarkRestricted)

	u, output := demo(t, admin.folder, "--example", "kubemark")
	u.wantText(output, "Cluster kubemark is Available", "2 on Kubemark, 1 on MAAS")
	u.live([]step{
		{"the namespace admits only restricted Pods", kubemarkIsRestricted},
		{"the Nodes are as asked", kubemarkNodesAreAsAsked},
		{"each Node has its own certificate", kubemarkCertificatesDiffer},
		{"Pods run on both, without containerd", kubemarkRunsPods},
		{"a quantity that no Node can have is named", kubemarkNamesBadQuantities},
		{"deletion leaves nothing", kubemarkDelete},
	})
}

func kubemarkIsRestricted(u user) {
	// The level baseline would admit this one.
	_, err := u.try("", "kubectl run -n $NS plain --image none.invalid/web --dry-run=server")
	u.wantRefusal("a Pod with no security context", err, `violates PodSecurity "restricted`)
	if parts := u.hollowParts(kubemarkPods); len(parts) != 2 {
		u.Errorf("the runtime Pod has %v, want a Secret and a Pod", parts)
	}
	if parts := u.hollowParts(kubemarkInProcess); len(parts) != 1 {
		u.Errorf("the runtime InProcess has %v, want only a Secret", parts)
	}
}

func kubemarkNodesAreAsAsked(u user) {
	u.awaitNodes(kubemarkCluster, map[string]int{"maas": 1, "kubemark": 2})
	nodes := u.nodes(u.workload(kubemarkCluster))
	for deployment, want := range map[string]struct{ runtime, capacity, containers string }{
		kubemarkPods:      {"pod", "8 32Gi 2", "fakeRuntime://"},
		kubemarkInProcess: {"in-process", "4 16Gi 1", "hollow://"},
	} {
		machine := u.hollowAwaitIn(deployment, infrav1.ReadyReason)
		if reason := conditions.GetReason(machine, infrav1.MachineCreationCondition); reason != infrav1.MachineCreationSucceededReason || !machine.Status.Ready {
			u.Errorf("%s has MachineCreation %s and ready %t", machine.Name, reason, machine.Status.Ready)
		}
		node := nodes[machine.Name]
		u.wantText(node.Status.NodeInfo.ContainerRuntimeVersion, want.containers)
		for _, list := range []corev1.ResourceList{node.Status.Capacity, node.Status.Allocatable} {
			if got := fmt.Sprint(list.Cpu(), list.Memory(), new(list["example.com/gpu"])); got != want.capacity {
				u.Errorf("%s has the cores, memory and GPUs %s, want %s", machine.Name, got, want.capacity)
			}
		}
		taint := corev1.Taint{Key: "example.com/hollow", Value: want.runtime, Effect: corev1.TaintEffectNoSchedule}
		if node.Spec.ProviderID != "kubemark://"+machine.Name || node.Labels["example.com/runtime"] != want.runtime || !slices.Contains(node.Spec.Taints, taint) {
			u.Errorf("%s has the spec %+v and the labels %v", machine.Name, node.Spec, node.Labels)
		}
	}
}

// hollowCertificate returns the one in a machine's identity, which must have its key too.
func (u user) hollowCertificate(machine *infrav1.KubemarkMachine) *x509.Certificate {
	u.Helper()
	identity := &corev1.Secret{}
	u.hollowPart(machine, identity)
	pair, err := tls.X509KeyPair(identity.Data["cert.pem"], identity.Data["cert.pem"])
	u.must(err)
	return pair.Leaf
}

func kubemarkCertificatesDiffer(u user) {
	ca, roots := &corev1.Secret{}, x509.NewCertPool()
	if !u.get(kubemarkCluster+"-ca", ca) || !roots.AppendCertsFromPEM(ca.Data[corev1.TLSCertKey]) {
		u.Fatal("the cluster has no CA")
	}
	keys, serials := map[string]bool{}, map[string]bool{}
	for _, deployment := range []string{kubemarkPods, kubemarkInProcess} {
		machine := u.hollowAwaitIn(deployment, infrav1.ReadyReason)
		certificate := u.hollowCertificate(machine)
		_, err := certificate.Verify(x509.VerifyOptions{Roots: roots, KeyUsages: []x509.ExtKeyUsage{x509.ExtKeyUsageClientAuth}})
		u.must(err)
		if subject := certificate.Subject.String(); subject != "CN=system:node:"+machine.Name+",O=system:nodes" {
			u.Errorf("the certificate of %s is for %s", machine.Name, subject)
		}
		keys[string(certificate.RawSubjectPublicKeyInfo)], serials[certificate.SerialNumber.String()] = true, true
	}
	if len(keys) != 2 || len(serials) != 2 {
		u.Errorf("the two nodes have %d keys and the serial numbers %v", len(keys), serials)
	}
}

func kubemarkRunsPods(u user) {
	root := fmt.Sprintf("/proc/%d/root/", u.hollowPID(u.hollowAwaitIn(kubemarkPods, infrav1.ReadyReason)))
	if _, err := os.Stat(root + "kubeconfig"); err != nil {
		u.Errorf("kubemark has no root folder of its own: %v", err)
	} else if _, err := os.Stat(root + "run/containerd"); !errors.Is(err, os.ErrNotExist) {
		u.Errorf("want no /run/containerd in the Pod, got %v", err)
	}
	kubectl := u.workload(kubemarkCluster)
	for _, deployment := range []string{kubemarkPods, kubemarkInProcess} {
		u.hollowRunPod(kubectl, deployment, u.hollowAwaitIn(deployment, infrav1.ReadyReason).Name)
	}
}

// These pass admission. The deletion that follows shows that the manager still serves the others.
func kubemarkNamesBadQuantities(u user) {
	cases := map[string]struct{ spec, message string }{
		"no-memory": {kubemarkMemory(`"0"`), "the quantity of memory is 0"},
		"huge":      {`"runtime":"InProcess",` + kubemarkMemory(`"1e99"`), "the quantity of memory is too large"},
		"half-gpu":  {kubemarkGPUs(`"0.5"`), "the quantity of example.com/gpu is 500m"},
	}
	var manifest string
	for name, c := range cases {
		manifest += hollowMachine(name, c.spec)
	}
	u.apply(manifest)
	for name, c := range cases {
		u.hollowWantNothingMade(u.hollowAwait(name, infrav1.MisconfiguredReason), c.message)
	}
	u.sh("kubectl delete -n $NS machines no-memory huge half-gpu --timeout %s", patience)
}

func kubemarkDelete(u user) {
	pid := u.hollowPID(u.hollowAwaitIn(kubemarkPods, infrav1.ReadyReason))
	u.deleteAndWantNothingLeft(kubemarkCluster)
	if left := u.hollowParts(""); len(left) > 0 {
		u.Errorf("%v are left", left)
	}
	if err := syscall.Kill(pid, 0); !errors.Is(err, syscall.ESRCH) {
		u.Errorf("want kubemark's process %d gone, got %v", pid, err)
	}
	u.sh("kubectl delete -n $NS secret kubemark-maas --timeout %s", patience)
	u.wantCleanLog()
}
