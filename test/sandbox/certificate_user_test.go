package sandbox_test

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"fmt"
	"net"
	"slices"
	"strings"

	certificatesv1 "k8s.io/api/certificates/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	certutil "k8s.io/client-go/util/cert"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
)

const nodeUserPrefix = "system:node:"

// csrVerdict is what has become of a CertificateSigningRequest.
type csrVerdict string

const (
	csrUntouched csrVerdict = "untouched"
	csrExplained csrVerdict = "pending with a reason"
	csrDenied    csrVerdict = "denied"
	csrApproved  csrVerdict = "approved"
	csrIssued    csrVerdict = "issued"
)

func verdictOf(csr *certificatesv1.CertificateSigningRequest) csrVerdict {
	has := func(kind certificatesv1.RequestConditionType) bool {
		return slices.ContainsFunc(csr.Status.Conditions, func(c certificatesv1.CertificateSigningRequestCondition) bool { return c.Type == kind })
	}
	switch {
	case len(csr.Status.Certificate) > 0:
		return csrIssued
	case has(certificatesv1.CertificateApproved):
		return csrApproved
	case has(certificatesv1.CertificateDenied):
		return csrDenied
	case csr.Annotations[infrav1.PendingReasonAnnotation] != "":
		return csrExplained
	default:
		return csrUntouched
	}
}

// csrForm is a request as a kubelet would file it, but for the fields that are set.
type csrForm struct {
	node string
	// names are DNS names and IP addresses.
	names []string

	commonName, signer string
	usages             []certificatesv1.KeyUsage
}

// csrDesk deals with the requests of the mixed example's cluster.
type csrDesk struct {
	user
	admin *kubernetes.Clientset
}

func (u user) csrDesk() csrDesk {
	u.Helper()
	return csrDesk{u, u.adminOf("mixed")}
}

// file makes the request as its node, and returns its name.
func (d csrDesk) file(form csrForm) string {
	d.Helper()
	template := &x509.CertificateRequest{Subject: pkix.Name{CommonName: nodeUserPrefix + form.node, Organization: []string{"system:nodes"}}}
	for _, name := range form.names {
		if ip := net.ParseIP(name); ip != nil {
			template.IPAddresses = append(template.IPAddresses, ip)
		} else {
			template.DNSNames = append(template.DNSNames, name)
		}
	}
	spec := certificatesv1.CertificateSigningRequestSpec{
		SignerName: certificatesv1.KubeletServingSignerName, Usages: []certificatesv1.KeyUsage{certificatesv1.UsageDigitalSignature, certificatesv1.UsageServerAuth},
	}
	if form.commonName != "" {
		template.Subject.CommonName = form.commonName
	}
	if form.signer != "" {
		spec.SignerName = form.signer
	}
	if form.usages != nil {
		spec.Usages = form.usages
	}
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	d.must(err)
	spec.Request, err = certutil.MakeCSRFromTemplate(key, template)
	d.must(err)
	filed, err := d.clientAs("mixed", nodeUserPrefix+form.node, "system:nodes").CertificatesV1().CertificateSigningRequests().Create(d.Context(),
		&certificatesv1.CertificateSigningRequest{ObjectMeta: metav1.ObjectMeta{GenerateName: "test-"}, Spec: spec}, metav1.CreateOptions{})
	d.must(err)
	return filed.Name
}

func (d csrDesk) read(name string) *certificatesv1.CertificateSigningRequest {
	d.Helper()
	csr, err := d.admin.CertificatesV1().CertificateSigningRequests().Get(d.Context(), name, metav1.GetOptions{})
	d.must(err)
	return csr
}

// awaitAnswer waits until a request is no longer untouched.
func (d csrDesk) awaitAnswer(name string) *certificatesv1.CertificateSigningRequest {
	d.Helper()
	d.await("an answer to "+name, func() bool { return verdictOf(d.read(name)) != csrUntouched })
	return d.read(name)
}

func (d csrDesk) awaitIssued(name string) *certificatesv1.CertificateSigningRequest {
	d.Helper()
	d.await("the certificate of "+name, func() bool { return verdictOf(d.read(name)) == csrIssued })
	return d.read(name)
}

// kubeletsOwn waits for the one request that a node's kubelet has filed under its own user name.
func (d csrDesk) kubeletsOwn(node string) string {
	d.Helper()
	var own []certificatesv1.CertificateSigningRequest
	d.await("the request of "+node, func() bool {
		list, err := d.admin.CertificatesV1().CertificateSigningRequests().List(d.Context(), metav1.ListOptions{FieldSelector: "spec.signerName=" + certificatesv1.KubeletServingSignerName})
		d.must(err)
		own = slices.DeleteFunc(list.Items, func(csr certificatesv1.CertificateSigningRequest) bool {
			return csr.Spec.Username != nodeUserPrefix+node || strings.HasPrefix(csr.Name, "test-")
		})
		return len(own) > 0
	})
	if len(own) > 1 {
		d.Errorf("%s had to ask %d times", node, len(own))
	}
	return own[0].Name
}

// wantCertified waits until a guest holds a certificate of the cluster's CA for just its Node's addresses.
func (d csrDesk) wantCertified(m member) {
	d.Helper()
	chain, err := certutil.ParseCertsPEM(d.awaitIssued(d.kubeletsOwn(m.node())).Status.Certificate)
	d.must(err)
	authority := &corev1.Secret{}
	d.get("mixed-ca", authority)
	roots, err := certutil.NewPoolFromBytes(authority.Data[corev1.TLSCertKey])
	d.must(err)
	node, err := d.admin.CoreV1().Nodes().Get(d.Context(), m.node(), metav1.GetOptions{})
	d.must(err)
	leaf := chain[0]
	if count := len(leaf.DNSNames) + len(leaf.IPAddresses); count != len(node.Status.Addresses) || len(leaf.IPAddresses) == 0 {
		d.Errorf("the certificate has %v %v, and the Node %v", leaf.DNSNames, leaf.IPAddresses, node.Status.Addresses)
	}
	for _, address := range node.Status.Addresses {
		if _, err := leaf.Verify(x509.VerifyOptions{Roots: roots, DNSName: address.Address}); err != nil {
			d.Errorf("the certificate of %s: %v", node.Name, err)
		}
	}
	d.await("the console of "+m.Name+" to show its certificate", func() bool {
		console := d.consoleOf(m)
		return strings.Contains(console[strings.LastIndex(console, " is booting"):], "has a serving certificate for ["+node.Name+"]")
	})
}

// ipOf waits until the machine has an address, which under DHCP comes late.
func (u user) ipOf(m member) (ip string) {
	u.Helper()
	u.await("the address of "+m.Name, func() bool {
		infra, _ := u.infraOf(m.Machine)
		for _, address := range infra.Status.Addresses {
			if address.Type == clusterv1.MachineInternalIP || address.Type == clusterv1.MachineExternalIP {
				ip = address.Address
			}
		}
		return ip != ""
	})
	return ip
}

// wantPending waits until a request's reason has all the parts, and fails the test if it is decided instead.
func (d csrDesk) wantPending(name string, parts ...string) {
	d.Helper()
	d.await(fmt.Sprintf("%s to be pending for %q", name, parts), func() bool {
		csr := d.read(name)
		if verdict := verdictOf(csr); verdict != csrUntouched && verdict != csrExplained {
			d.Fatalf("%s is %s", name, verdict)
		}
		return !slices.ContainsFunc(parts, func(part string) bool {
			return !strings.Contains(csr.Annotations[infrav1.PendingReasonAnnotation], part)
		})
	})
}
