package csr

import (
	"crypto"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/asn1"
	"encoding/pem"
	"net"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	certificatesv1 "k8s.io/api/certificates/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/controller/kinds"
)

// scene is a genuine kubelet's request and all that speaks for it, which each case spoils in one way.
type scene struct {
	csr     certificatesv1.CertificateSigningRequest
	request x509.CertificateRequest
	key     crypto.Signer
	// tamper changes the signed request.
	tamper func(*pem.Block)
	evidence
	machine *clusterv1.Machine
	infra   infrav1.Machine
}

func newScene(t *testing.T) *scene {
	t.Helper()
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		t.Fatal(err)
	}
	s := &scene{key: key, tamper: func(*pem.Block) {}, machine: &clusterv1.Machine{}}
	s.csr.CreationTimestamp, s.machine.CreationTimestamp = metav1.Now(), metav1.NewTime(time.Now().Add(-time.Hour))
	s.csr.Spec = certificatesv1.CertificateSigningRequestSpec{
		SignerName: certificatesv1.KubeletServingSignerName, Username: "system:node:node1", Groups: []string{"system:nodes", "system:authenticated"},
		Usages: []certificatesv1.KeyUsage{certificatesv1.UsageServerAuth, certificatesv1.UsageDigitalSignature},
	}
	s.request = x509.CertificateRequest{Subject: pkix.Name{CommonName: "system:node:node1", Organization: []string{"system:nodes"}}, DNSNames: []string{"node1"}}
	s.addIP("192.0.2.10")

	s.infra = &infrav1.MaasMachine{ObjectMeta: metav1.ObjectMeta{Name: "worker-abc"}} //nolint:forbidigo // Any kind will do.
	*s.infra.Binding() = infrav1.MachineBinding{
		ProviderID: "any://1", Claim: &infrav1.MachineClaim{Claim: infrav1.Claim{ID: "1", Token: "token", Mark: string(kinds.Mark(s.infra, "token"))}},
	}
	*s.infra.SharedStatus() = infrav1.MachineStatus{AssignedAddresses: []string{"192.0.2.10", "2001:db8::10"}, Addresses: []clusterv1.MachineAddress{
		{Type: clusterv1.MachineHostName, Address: "Node1"}, {Type: clusterv1.MachineInternalDNS, Address: "node1.example"},
		{Type: clusterv1.MachineInternalIP, Address: "192.0.2.10"}, {Type: clusterv1.MachineInternalIP, Address: "192.0.2.99"},
	}}
	s.evidence = evidence{
		cluster: &clusterv1.Cluster{}, members: []member{{machine: s.machine, infra: s.infra}},
		node:       &corev1.Node{Spec: corev1.NodeSpec{ProviderID: "any://1"}},
		apiService: []netip.Addr{netip.MustParseAddr("10.96.0.1")},
		elsewhere:  func(address netip.Addr, _ *clusterv1.Machine) bool { return address.String() == "192.0.2.11" },
	}
	s.cluster.Spec.ControlPlaneEndpoint.Host = "192.0.2.5"
	return s
}

func (s *scene) addIP(address string) {
	s.request.IPAddresses = append(s.request.IPAddresses, net.ParseIP(address))
}

func addName(name string) func(*scene) {
	return func(s *scene) { s.request.DNSNames = append(s.request.DNSNames, name) }
}

// addInRange asks for an address in a cluster that allows them all.
func addInRange(address string) func(*scene) {
	return func(s *scene) {
		s.policy.ranges = []netip.Prefix{netip.MustParsePrefix("0.0.0.0/0"), netip.MustParsePrefix("::/0")}
		s.addIP(address)
	}
}

func addExtension[T any](id asn1.ObjectIdentifier, value T) func(*scene) {
	return func(s *scene) {
		encoded, _ := asn1.Marshal(value)
		s.request.ExtraExtensions = []pkix.Extension{{Id: id, Value: encoded}}
	}
}

func withRSA(bits int) func(*scene) {
	return func(s *scene) {
		s.key, _ = rsa.GenerateKey(rand.Reader, bits)
		s.csr.Spec.Usages = append(s.csr.Spec.Usages, certificatesv1.UsageKeyEncipherment)
	}
}

func decidedAs(condition certificatesv1.RequestConditionType) func(*scene) {
	return func(s *scene) {
		s.csr.Status.Conditions = []certificatesv1.CertificateSigningRequestCondition{{Type: condition}}
	}
}

func TestEachCheckDecidesAlone(t *testing.T) {
	for name, c := range map[string]struct {
		change func(*scene)
		want   decision
		why    string
	}{
		"a genuine request":                {func(*scene) {}, approve, ""},
		"its FQDN in another spelling":     {addName("NODE1.example."), approve, ""},
		"its IPv6 address written out":     {func(s *scene) { s.addIP("2001:0db8:0:0:0:0:0:0010") }, approve, ""},
		"an RSA key":                       {withRSA(2048), approve, ""},
		"367 days":                         {func(s *scene) { s.csr.Spec.ExpirationSeconds = new(int32(367 * 86400)) }, approve, ""},
		"no CA, said outright":             {addExtension(oidBasicConstraints, struct{}{}), approve, ""},
		"the guest's address in a range":   {addInRange("192.0.2.99"), approve, ""},
		"an unknown address in a range":    {addInRange("198.51.100.7"), approve, ""},
		"its own address as the endpoint":  {func(s *scene) { s.cluster.Spec.ControlPlaneEndpoint.Host = "192.0.2.10" }, approve, ""},
		"a Machine that is being drained":  {func(s *scene) { s.machine.DeletionTimestamp = new(metav1.Now()) }, approve, ""},
		"ours beside another provider's":   {func(s *scene) { s.shared = true }, approve, ""},
		"1 a client certificate":           {func(s *scene) { s.csr.Spec.SignerName = certificatesv1.KubeAPIServerClientKubeletSignerName }, ignore, ""},
		"2 approved":                       {decidedAs(certificatesv1.CertificateApproved), ignore, ""},
		"2 denied":                         {decidedAs(certificatesv1.CertificateDenied), ignore, ""},
		"2 failed":                         {decidedAs(certificatesv1.CertificateFailed), ignore, ""},
		"2 issued":                         {func(s *scene) { s.csr.Status.Certificate = []byte("x") }, ignore, ""},
		"3 a service account":              {func(s *scene) { s.csr.Spec.Username = "system:serviceaccount:a:b" }, ignore, ""},
		"3 a node without a name":          {func(s *scene) { s.csr.Spec.Username = "system:node:" }, ignore, ""},
		"4 another provider's, malformed":  {func(s *scene) { s.members[0].foreign, s.csr.Spec.Groups = true, nil }, ignore, ""},
		"4 perhaps another provider's":     {func(s *scene) { s.members, s.shared, s.csr.Spec.Groups = nil, true, nil }, ignore, ""},
		"5 not in system:nodes":            {func(s *scene) { s.csr.Spec.Groups = s.csr.Spec.Groups[1:] }, deny, "groups"},
		"5 not authenticated":              {func(s *scene) { s.csr.Spec.Groups = s.csr.Spec.Groups[:1] }, deny, "groups"},
		"6 another PEM type":               {func(s *scene) { s.tamper = func(b *pem.Block) { b.Type = "CERTIFICATE" } }, deny, "PEM"},
		"6 cut off":                        {func(s *scene) { s.tamper = func(b *pem.Block) { b.Bytes = b.Bytes[:40] } }, deny, "parsed"},
		"6 a wrong signature":              {func(s *scene) { s.tamper = func(b *pem.Block) { b.Bytes[len(b.Bytes)-1] ^= 1 } }, deny, "signature"},
		"7 another node as CN":             {func(s *scene) { s.request.Subject.CommonName = "system:node:node2" }, deny, "subject"},
		"7 another organization":           {func(s *scene) { s.request.Subject.Organization = []string{"system:masters"} }, deny, "subject"},
		"7 a further organization":         {func(s *scene) { s.request.Subject.Organization = []string{"system:nodes", "system:masters"} }, deny, "subject"},
		"7 a further attribute":            {func(s *scene) { s.request.Subject.OrganizationalUnit = []string{"x"} }, deny, "subject"},
		"8 client auth too":                {func(s *scene) { s.csr.Spec.Usages = append(s.csr.Spec.Usages, certificatesv1.UsageClientAuth) }, deny, "usages"},
		"8 a usage missing":                {func(s *scene) { s.csr.Spec.Usages = s.csr.Spec.Usages[:1] }, deny, "usages"},
		"9 no names":                       {func(s *scene) { s.request.DNSNames, s.request.IPAddresses = nil, nil }, deny, "no DNS name"},
		"9 an e-mail address":              {func(s *scene) { s.request.EmailAddresses = []string{"a@example.com"} }, deny, "a name that is neither"},
		"9 a URI":                          {func(s *scene) { s.request.URIs = []*url.URL{{Scheme: "spiffe", Host: "x"}} }, deny, "a name that is neither"},
		"10 a wildcard":                    {addName("*.example"), deny, "wildcard"},
		"10 an empty name":                 {addName(""), deny, "empty"},
		"10 a CA":                          {addExtension(oidBasicConstraints, struct{ IsCA bool }{true}), deny, "CA"},
		"10 a short RSA key":               {withRSA(1024), deny, "2048"},
		"11 368 days":                      {func(s *scene) { s.csr.Spec.ExpirationSeconds = new(int32(368 * 86400)) }, deny, "367"},
		"12 no Machine":                    {func(s *scene) { s.members = nil }, wait, "no Machine"},
		"12 two Machines":                  {func(s *scene) { s.members = append(s.members, s.members[0]) }, wait, "several"},
		"13 no infrastructure":             {func(s *scene) { s.members[0].infra = nil }, wait, "no provisioned"},
		"13 not provisioned":               {func(s *scene) { s.infra.Binding().ProviderID = "" }, wait, "no provisioned"},
		"13 a copied claim":                {func(s *scene) { s.infra.SetName("copy") }, wait, "no provisioned"},
		"13 being released":                {func(s *scene) { s.infra.SetDeletionTimestamp(new(metav1.Now())) }, wait, "released"},
		"13 lost":                          {func(s *scene) { s.infra.SharedStatus().Phase = infrav1.MachineLost }, wait, "lost"},
		"13 no Node":                       {func(s *scene) { s.node = nil }, wait, "provider ID"},
		"13 another provider ID":           {func(s *scene) { s.node.Spec.ProviderID = "any://2" }, wait, "provider ID"},
		"14 a name of its own choosing":    {func(s *scene) { s.csr.Spec.Username, s.request.Subject.CommonName = "system:node:x", "system:node:x" }, wait, "Node's name"},
		"15 a name that starts alike":      {addName("node10"), wait, `"node10"`},
		"15 the machine object's name":     {addName("worker-abc"), wait, "worker-abc"},
		"15 an address as a name":          {addName("192.0.2.10"), wait, "is not one that"},
		"16 an unknown address":            {func(s *scene) { s.addIP("198.51.100.7") }, wait, infrav1.KubeletAddressRangesAnnotation},
		"16 the guest's word alone":        {func(s *scene) { s.addIP("192.0.2.99") }, wait, infrav1.KubeletAddressRangesAnnotation},
		"16 another's address in a range":  {addInRange("192.0.2.11"), wait, "belongs to another machine"},
		"17 kubernetes.default.svc":        {addName("Kubernetes.Default.svc.cluster.local."), wait, "never"},
		"17 the Service in a range":        {addInRange("10.96.0.1"), wait, "never"},
		"17 the endpoint in a range":       {addInRange("192.0.2.5"), wait, "endpoint"},
		"17 loopback in a range":           {addInRange("127.0.0.1"), wait, "never"},
		"17 IPv6's loopback in a range":    {addInRange("::1"), wait, "never"},
		"18 older than its Machine":        {func(s *scene) { s.csr.CreationTimestamp.Time = time.Now().Add(-2 * time.Hour) }, wait, "older"},
		"9 a kind of name that Go ignores": {addExtension(oidAlternativeNames, []asn1.RawValue{{Class: 2, Tag: 2, Bytes: []byte("node1")}, {Class: 2, Tag: 8, Bytes: []byte{42}}}), deny, "a name that is neither"},
		"17 a host named kubernetes": {func(s *scene) {
			s.infra.SharedStatus().Addresses[1].Address = "kubernetes"
			addName("kubernetes")(s)
		}, wait, "never"},
		"17 the spec's second Service range": {func(s *scene) {
			s.cluster.Spec.ClusterNetwork.Services.CIDRBlocks = []string{"10.96.0.0/12", "2001:db8:5::/108"}
			addInRange("2001:db8:5::1")(s)
		}, wait, "never"},
	} {
		t.Run(name, func(t *testing.T) {
			s := newScene(t)
			c.change(s)
			signed, err := x509.CreateCertificateRequest(rand.Reader, &s.request, s.key)
			if err != nil {
				t.Fatal(err)
			}
			block := &pem.Block{Type: "CERTIFICATE REQUEST", Bytes: signed}
			s.tamper(block)
			s.csr.Spec.Request = pem.EncodeToMemory(block)
			if got := judge(&s.csr, s.evidence); got.decision != c.want || !strings.Contains(got.why, c.why) {
				t.Errorf("got decision %d (%s), want %d with %q", got.decision, got.why, c.want, c.why)
			}
		})
	}
}

// A node chooses every byte of its request's extension, and still gets no name but its own.
func FuzzAlternativeNames(f *testing.F) {
	name := func(tag int, value string) asn1.RawValue {
		return asn1.RawValue{Class: asn1.ClassContextSpecific, Tag: tag, Bytes: []byte(value)}
	}
	for _, names := range [][]asn1.RawValue{{name(2, "node1"), name(7, "\xc0\x00\x02\x0a")}, {name(2, "NODE1.example.")}, {name(2, "kubernetes"), name(6, "x:y")}} {
		encoded, _ := asn1.Marshal(names)
		f.Add(encoded)
	}
	f.Fuzz(func(t *testing.T, extension []byte) {
		s := newScene(t)
		s.request.ExtraExtensions = []pkix.Extension{{Id: oidAlternativeNames, Value: extension}}
		signed, err := x509.CreateCertificateRequest(rand.Reader, &s.request, s.key)
		if err != nil {
			t.Fatal(err)
		}
		s.csr.Spec.Request = pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE REQUEST", Bytes: signed})
		if judge(&s.csr, s.evidence).decision != approve {
			return
		}
		// This is how Kubernetes' signer reads it.
		request, err := x509.ParseCertificateRequest(signed)
		if err != nil || len(request.URIs)+len(request.EmailAddresses) > 0 {
			t.Fatalf("%x is approved: %v", extension, err)
		}
		names := request.DNSNames
		for _, ip := range request.IPAddresses {
			names = append(names, ip.String())
		}
		for _, name := range names {
			if !slices.Contains([]string{"node1", "node1.", "node1.example", "node1.example.", "192.0.2.10", "2001:db8::10"}, strings.ToLower(name)) {
				t.Errorf("%q is approved", name)
			}
		}
	})
}
