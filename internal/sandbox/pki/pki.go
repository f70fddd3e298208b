// Package pki issues the certificates of the sandbox's control planes.
package pki

import (
	"crypto"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"errors"
	"net"
	"os"
	"path/filepath"
	"time"

	certutil "k8s.io/client-go/util/cert"
	"k8s.io/client-go/util/keyutil"
)

// validity is kubeadm's for leaf certificates. They are issued anew at every start.
const validity = 365 * 24 * time.Hour

// Pair is a certificate and its key, in PEM form.
type Pair struct{ Cert, Key []byte }

// Identity is whom a certificate is for. It serves both as client and as server.
type Identity struct {
	Name   string
	Groups []string
	// Hosts are DNS names and IP addresses.
	Hosts []string
}

// NewKey returns a private key, also in PEM form.
func NewKey() (*ecdsa.PrivateKey, []byte, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, nil, err
	}
	encoded, err := keyutil.MarshalPrivateKeyToPEM(key)
	return key, encoded, err
}

// NewCA returns a self-signed authority.
func NewCA(name string) (Pair, error) {
	key, encodedKey, err := NewKey()
	if err != nil {
		return Pair{}, err
	}
	cert, err := certutil.NewSelfSignedCACert(certutil.Config{CommonName: name, NotBefore: time.Now().Add(-time.Hour)}, key)
	if err != nil {
		return Pair{}, err
	}
	encoded, err := certutil.EncodeCertificates(cert)
	return Pair{Cert: encoded, Key: encodedKey}, err
}

// Issue has an authority sign a certificate for a new key.
func (p Pair) Issue(identity Identity) (Pair, error) {
	authority, err := p.TLS()
	if err != nil {
		return Pair{}, err
	}
	key, encodedKey, err := NewKey()
	if err != nil {
		return Pair{}, err
	}
	template := &x509.Certificate{
		Subject:   pkix.Name{CommonName: identity.Name, Organization: identity.Groups},
		NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().Add(validity),
		KeyUsage: x509.KeyUsageDigitalSignature, ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageClientAuth, x509.ExtKeyUsageServerAuth},
	}
	for _, host := range identity.Hosts {
		if ip := net.ParseIP(host); ip != nil {
			template.IPAddresses = append(template.IPAddresses, ip)
		} else {
			template.DNSNames = append(template.DNSNames, host)
		}
	}
	signer, _ := authority.PrivateKey.(crypto.Signer)
	der, err := x509.CreateCertificate(rand.Reader, template, authority.Leaf, key.Public(), signer)
	if err != nil {
		return Pair{}, err
	}
	encoded, err := certutil.EncodeCertificates(&x509.Certificate{Raw: der})
	return Pair{Cert: encoded, Key: encodedKey}, err
}

// TLS parses the pair.
func (p Pair) TLS() (tls.Certificate, error) { return tls.X509KeyPair(p.Cert, p.Key) }

// Write stores the pair as base.crt and base.key.
func (p Pair) Write(base string) error {
	return errors.Join(os.MkdirAll(filepath.Dir(base), 0o700), os.WriteFile(base+".key", p.Key, 0o600), os.WriteFile(base+".crt", p.Cert, 0o600))
}

// Read loads what Write stored.
func Read(base string) (Pair, error) {
	cert, certErr := os.ReadFile(base + ".crt")
	key, keyErr := os.ReadFile(base + ".key")
	return Pair{Cert: cert, Key: key}, errors.Join(certErr, keyErr)
}
