package csr

import (
	"crypto/rsa"
	"crypto/x509"
	"encoding/asn1"
	"encoding/pem"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	certificatesv1 "k8s.io/api/certificates/v1"
	"k8s.io/apiserver/pkg/authentication/user"
)

const (
	nodePrefix = "system:node:"
	minRSABits = 2048
	maxLife    = 367 * 24 * time.Hour
)

var (
	oidAlternativeNames = asn1.ObjectIdentifier{2, 5, 29, 17}
	oidBasicConstraints = asn1.ObjectIdentifier{2, 5, 29, 19}
)

// requestingNode names the Node of an undecided request for a kubelet's serving certificate, and is
// empty for any other request.
func requestingNode(csr *certificatesv1.CertificateSigningRequest) string {
	decided := len(csr.Status.Certificate) > 0 || slices.ContainsFunc(csr.Status.Conditions, func(c certificatesv1.CertificateSigningRequestCondition) bool {
		return c.Type == certificatesv1.CertificateApproved || c.Type == certificatesv1.CertificateDenied || c.Type == certificatesv1.CertificateFailed
	})
	node, fromNode := strings.CutPrefix(csr.Spec.Username, nodePrefix)
	if csr.Spec.SignerName != certificatesv1.KubeletServingSignerName || decided || !fromNode {
		return ""
	}
	return node
}

// parse fails for a request that no kubelet makes, and that can never become valid.
func parse(spec certificatesv1.CertificateSigningRequestSpec) (*x509.CertificateRequest, error) {
	if !slices.Contains(spec.Groups, user.NodesGroup) || !slices.Contains(spec.Groups, user.AllAuthenticated) {
		return nil, fmt.Errorf("the requester is not in the groups %s and %s", user.NodesGroup, user.AllAuthenticated)
	}
	// The signer reads the first block too.
	block, _ := pem.Decode(spec.Request)
	if block == nil || block.Type != "CERTIFICATE REQUEST" {
		return nil, errors.New("it holds no CERTIFICATE REQUEST in PEM form")
	}
	request, err := x509.ParseCertificateRequest(block.Bytes)
	if err != nil {
		return nil, errors.New("it cannot be parsed")
	}
	if request.CheckSignature() != nil {
		return nil, errors.New("its signature does not verify")
	}
	// The common name and the organization are its only two attributes.
	if subject := request.Subject; subject.CommonName != spec.Username || !slices.Equal(subject.Organization, []string{user.NodesGroup}) || len(subject.Names) != 2 {
		return nil, fmt.Errorf("its subject is not exactly O=%s and the requester's name as CN", user.NodesGroup)
	}
	if !servingUsages(spec.Usages) {
		return nil, errors.New("its usages are not digital signature and server auth, with or without key encipherment")
	}
	if err := errors.Join(checkNames(request), checkKey(request)); err != nil {
		return nil, err
	}
	if life := spec.ExpirationSeconds; life != nil && time.Duration(*life)*time.Second > maxLife {
		return nil, errors.New("it asks for more than 367 days")
	}
	return request, nil
}

func servingUsages(usages []certificatesv1.KeyUsage) bool {
	needed := slices.DeleteFunc(slices.Sorted(slices.Values(usages)), func(u certificatesv1.KeyUsage) bool { return u == certificatesv1.UsageKeyEncipherment })
	return slices.Equal(needed, []certificatesv1.KeyUsage{certificatesv1.UsageDigitalSignature, certificatesv1.UsageServerAuth})
}

func checkNames(request *x509.CertificateRequest) error {
	// Go passes over the kinds of names that it does not know, and another signer might copy them.
	var all []asn1.RawValue
	for _, extension := range request.Extensions {
		if extension.Id.Equal(oidAlternativeNames) {
			_, _ = asn1.Unmarshal(extension.Value, &all) // What does not parse counts as none.
		}
	}
	switch plain := len(request.DNSNames) + len(request.IPAddresses); {
	case plain == 0:
		return errors.New("it has no DNS name or IP address")
	case plain != len(all):
		return errors.New("it has a name that is neither a DNS name nor an IP address")
	case slices.ContainsFunc(request.DNSNames, func(name string) bool { return canonical(name) == "" || strings.Contains(name, "*") }):
		return errors.New("it has an empty DNS name or a wildcard")
	default:
		return nil
	}
}

func checkKey(request *x509.CertificateRequest) error {
	if key, isRSA := request.PublicKey.(*rsa.PublicKey); isRSA && key.N.BitLen() < minRSABits {
		return fmt.Errorf("its RSA key has fewer than %d bits", minRSABits)
	}
	for _, extension := range request.Extensions {
		var constraints struct {
			IsCA       bool `asn1:"optional"`
			MaxPathLen int  `asn1:"optional,default:-1"`
		}
		if !extension.Id.Equal(oidBasicConstraints) {
			continue
		}
		if _, err := asn1.Unmarshal(extension.Value, &constraints); err != nil || constraints.IsCA {
			return errors.New("it asks to be a CA")
		}
	}
	return nil
}

// canonical lets DNS names be compared.
func canonical(name string) string { return strings.ToLower(strings.TrimSuffix(name, ".")) }
