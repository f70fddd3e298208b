package lifecycle_test

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"fmt"
	"net"
	"strings"
	"testing"
	"time"

	certificatesv1 "k8s.io/api/certificates/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/test/support/world"
)

// certificateRequest is one in the workload cluster.
type certificateRequest struct {
	w    *world.World
	name string
}

// requestCertificate asks as a Node's kubelet would, for its name and the addresses.
func requestCertificate(w *world.World, node string, addresses ...string) certificateRequest {
	w.T.Helper()
	service := &corev1.Service{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "kubernetes"}, Spec: corev1.ServiceSpec{ClusterIPs: []string{"10.96.0.1"}}}
	w.Must(client.IgnoreAlreadyExists(w.Workload.Create(w.T.Context(), service)))
	template := &x509.CertificateRequest{Subject: pkix.Name{CommonName: "system:node:" + node, Organization: []string{"system:nodes"}}, DNSNames: []string{node}}
	for _, address := range addresses {
		template.IPAddresses = append(template.IPAddresses, net.ParseIP(address))
	}
	_, key, err := ed25519.GenerateKey(rand.Reader)
	w.Must(err)
	signed, err := x509.CreateCertificateRequest(rand.Reader, template, key)
	w.Must(err)
	csr := &certificatesv1.CertificateSigningRequest{
		ObjectMeta: metav1.ObjectMeta{Name: "csr-" + strings.ToLower(rand.Text())},
		Spec: certificatesv1.CertificateSigningRequestSpec{
			SignerName: certificatesv1.KubeletServingSignerName, Username: template.Subject.CommonName, Groups: []string{"system:nodes", "system:authenticated"},
			Usages:  []certificatesv1.KeyUsage{certificatesv1.UsageDigitalSignature, certificatesv1.UsageServerAuth},
			Request: pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE REQUEST", Bytes: signed}),
		},
	}
	w.Must(w.Workload.Create(w.T.Context(), csr))
	return certificateRequest{w, csr.Name}
}

// state gives the approver a few seconds, and returns its decision or its reason for making none.
func (r certificateRequest) state() string {
	r.w.T.Helper()
	r.w.Pass(5 * time.Second)
	var csr certificatesv1.CertificateSigningRequest
	r.w.Must(r.w.Workload.Get(r.w.T.Context(), client.ObjectKey{Name: r.name}, &csr))
	state := csr.Annotations[infrav1.PendingReasonAnnotation]
	for _, condition := range csr.Status.Conditions {
		state += string(condition.Type)
	}
	return state
}

func ipsOf(m world.Machine) []string {
	var ips []string
	for _, address := range m.Infra().SharedStatus().Addresses {
		if address.Type == clusterv1.MachineInternalIP {
			ips = append(ips, address.Address)
		}
	}
	return ips
}

func annotateCluster(cluster world.Cluster, key, value string) {
	cluster.EditCluster(func(c *clusterv1.Cluster) { metav1.SetMetaDataAnnotation(&c.ObjectMeta, key, value) })
}

func TestAKubeletGetsACertificateForWhatTheBackendGaveItsMachine(t *testing.T) {
	onEachBackend(t, 2, func(w *world.World) {
		cluster := w.ReadyCluster()
		machine, other := cluster.NewMachine("a").AwaitRunning(), cluster.NewMachine("b").AwaitLinked()
		w.Await("the Node", func() bool { return machine.Node() != nil })
		early := requestCertificate(w, machine.Node().Name, ipsOf(machine)...)
		wantText(w, early.state(), "no Machine of this cluster")
		machine.AwaitLinked()
		want(w, "once the Machine has its Node", early.state(), "Approved")
		if machinesAreReal(w.Rig) {
			wantText(w, requestCertificate(w, machine.Node().Name, ipsOf(other)[0]).state(), "was not assigned")
		}
	})
}

func TestAMaasNodeIsMatchedByItsHostsNameAndNotByItsObjects(t *testing.T) {
	onMaas(t, 1, nil, func(w *world.World, _ *world.Maas) {
		machine := linkedWorker(w)
		want(w, "the Node has the object's name", machine.Node().Name == machine.Key.Name, false)
		want(w, "under the host's name", requestCertificate(w, machine.Node().Name).state(), "Approved")
		wantText(w, requestCertificate(w, machine.Key.Name).state(), "no Machine")
	})
}

func TestAnAddressThatOnlyTheGuestReportsNeedsARange(t *testing.T) {
	onProxmox(t, nil, func(w *world.World, _ *world.Proxmox) {
		dhcp := func(c infrav1.Cluster) {
			spec := &c.(*infrav1.ProxmoxCluster).Spec
			spec.IPv4Config, spec.ControlPlaneEndpoint = nil, infrav1.APIEndpoint{Host: "198.18.64.2", Port: 6443}
		}
		cluster := w.ReadyCluster(dhcp)
		machine := cluster.NewMachine("a").AwaitLinked()
		stranger := w.NewCluster("theirs", "other", dhcp, withEndpoint("198.18.64.3")).AwaitProvisioned().NewMachine("b").AwaitRunning()
		w.Await("the agents' answers", func() bool { return len(ipsOf(machine)) > 0 && len(ipsOf(stranger)) > 0 })
		own, theirs := requestCertificate(w, "a", ipsOf(machine)...), requestCertificate(w, "a", ipsOf(stranger)...)
		wantText(w, own.state(), ipsOf(machine)[0], infrav1.KubeletAddressRangesAnnotation)

		annotateCluster(cluster, infrav1.KubeletAddressRangesAnnotation, "198.18.0.0/15, 198.18.64.0")
		wantText(w, own.state(), "was not assigned")
		want(w, "an event names the bad range", w.HasEvent(`invalid range "198.18.64.0"`), true)

		annotateCluster(cluster, infrav1.KubeletAddressRangesAnnotation, "198.18.0.0/15")
		want(w, "in a range", own.state(), "Approved")
		wantText(w, theirs.state(), "belongs to another machine")
	})
}

func TestNoCertificateIsApprovedWhileSwitchedOffOrPaused(t *testing.T) {
	onAnyBackend(t, 1, func(w *world.World) {
		cluster := w.ReadyCluster()
		node := cluster.NewMachine("worker").AwaitLinked().Node().Name
		w.Pass(time.Second)
		// The approver must not go by a cache that has yet to show the switch.
		w.SetCacheLag(20 * time.Second)
		annotateCluster(cluster, infrav1.ApproveKubeletCertificatesAnnotation, "false")
		request := requestCertificate(w, node)
		w.Pass(time.Hour)
		want(w, "switched off", request.state(), "")

		w.SetCacheLag(0)
		annotateCluster(cluster, infrav1.ApproveKubeletCertificatesAnnotation, "no")
		want(w, "with a value that cannot be read", request.state(), "")
		want(w, "an event names the value", w.HasEvent(`is "no"`), true)
		cluster.SetPaused(true)
		annotateCluster(cluster, infrav1.ApproveKubeletCertificatesAnnotation, "true")
		want(w, "paused", request.state(), "")
		cluster.SetPaused(false)
		want(w, "afterwards", request.state(), "Approved")
	})
}

func TestALostMachinesKubeletGetsNoCertificate(t *testing.T) {
	onAnyBackend(t, 1, func(w *world.World) {
		machine := linkedWorker(w)
		node, ips := machine.Node().Name, ipsOf(machine)
		w.Rig.ReleaseAsAdmin(machine.ID())
		awaitLoss(w, machine)
		wantText(w, requestCertificate(w, node, ips...).state(), "lost")
	})
}

func TestAFloodOfRequestsHoldsUpNoKubeletAndIsAnsweredOnce(t *testing.T) {
	onAnyBackend(t, 1, func(w *world.World) {
		node := linkedWorker(w).Node().Name
		w.StopManager()
		var flood []certificateRequest
		for i := range 120 {
			flood = append(flood, requestCertificate(w, node, fmt.Sprint("203.0.113.", i+1)))
		}
		genuine := requestCertificate(w, node)
		before := len(w.Events())
		w.Restart()
		want(w, "the genuine request", genuine.state(), "Approved")
		wantText(w, w.Events()[before], "CertificateApproved")
		wantText(w, flood[len(flood)-1].state(), "was not assigned")
		w.Pass(10 * time.Minute)
		want(w, "events", len(w.Events())-before, len(flood)+1)
	})
}
