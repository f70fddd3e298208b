package prepare

import (
	"cmp"
	"context"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/hex"
	"encoding/pem"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"

	"golang.org/x/crypto/x509roots/fallback/bundle"

	"github.com/nodeyard/nodeyard/internal/driver"
	"github.com/nodeyard/nodeyard/internal/driver/httpkit"
)

// certificates are a server's chain, with its own first, or a set of CAs.
type certificates []*x509.Certificate

func parseCertificates(text string) (all certificates) {
	for block, rest := pem.Decode([]byte(text)); block != nil; block, rest = pem.Decode(rest) {
		if parsed, err := x509.ParseCertificate(block.Bytes); err == nil {
			all = append(all, parsed)
		}
	}
	return all
}

func (c certificates) pool() *x509.CertPool {
	pool := x509.NewCertPool()
	for _, one := range c {
		pool.AddCert(one)
	}
	return pool
}

func (c certificates) has(one *x509.Certificate) bool { return slices.ContainsFunc(c, one.Equal) }

// rootIn returns the CA by which a chain is valid for a name, or for any name if that is empty. Nil means the
// system's CAs.
func (c certificates) rootIn(roots *x509.CertPool, name string) (*x509.Certificate, error) {
	chains, err := c[0].Verify(x509.VerifyOptions{Roots: roots, Intermediates: c[1:].pool(), DNSName: name})
	if err != nil {
		return nil, err
	}
	return chains[0][len(chains[0])-1], nil
}

// anchor returns what the manager must trust to accept a chain that is known to be the server's own: one of the
// known CAs, else one of the system's, else the end of the chain.
func (c certificates) anchor(known certificates, name string) (root *x509.Certificate, err error) {
	// A server's own certificate may be among the known ones, and would not outlast a renewal.
	cas := slices.DeleteFunc(slices.Clone(known), func(one *x509.Certificate) bool { return !one.IsCA })
	for _, roots := range []*x509.CertPool{cas.pool(), nil, known.pool(), c[len(c)-1:].pool(), c[1:].pool(), c[:1].pool()} {
		if root, err = c.rootIn(roots, name); err == nil {
			break
		}
	}
	return root, err
}

// fingerprint is spelled as Proxmox and openssl show it.
func fingerprint(c *x509.Certificate) string {
	sum := sha256.Sum256(c.Raw)
	return strings.ReplaceAll(fmt.Sprintf("% X", sum[:]), " ", ":")
}

func parseFingerprint(text string) (string, error) {
	text = text[strings.LastIndex(text, "=")+1:]
	sum, err := hex.DecodeString(strings.NewReplacer("sha256:", "", ":", "", " ", "", "\n", "", "\r", "").Replace(strings.ToLower(text)))
	if err != nil || len(sum) != sha256.Size {
		return "", errors.New("--fingerprint is not a SHA-256 fingerprint: give all 32 bytes in hex, with or without colons")
	}
	return strings.ReplaceAll(fmt.Sprintf("% X", sum), " ", ":"), nil
}

// isPublic reports whether the manager knows a CA by itself. A workstation may know more, such as its company's.
func isPublic(root *x509.Certificate) bool {
	for public := range bundle.Roots() {
		if string(public.Certificate) == string(root.Raw) {
			return true
		}
	}
	return false
}

func allPublic(roots certificates) bool {
	return !slices.ContainsFunc(roots, func(root *x509.Certificate) bool { return !isPublic(root) })
}

// addCAs has the file trust these too. Since a CA in the file takes the place of the public ones, it gets either
// all of them or none.
func addCAs(p *plan, file *store, key string, anchors certificates) {
	text := file.found.Value(key)
	if text == "" && allPublic(anchors) {
		return
	}
	for _, anchor := range anchors {
		if parseCertificates(text).has(anchor) {
			continue
		}
		text = strings.TrimSpace(text + "\n" + string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: anchor.Raw})))
		if !anchor.IsCA {
			p.warnf("The CA of the certificate of %s is not known, so Nodeyard will trust only that certificate, which expires on %s. To outlast a renewal, pass --ca-file.",
				anchor.Subject.CommonName, anchor.NotAfter.Format(time.DateOnly))
		}
	}
	file.set(key, text+"\n")
}

var errUnreachable = errors.New("cannot reach")

// presented returns the chain that a server shows. The request has no credentials, so it need not be trusted.
func (o Options) presented(ctx context.Context, location string) (certificates, error) {
	client := o.client(&tls.Config{MinVersion: tls.VersionTLS12, InsecureSkipVerify: true})
	defer client.CloseIdleConnections()
	request, err := httpkit.NewRequest(ctx, http.MethodGet, location, "/", "", nil)
	if err != nil {
		return nil, err
	}
	response, err := client.Do(request)
	if err != nil {
		return nil, fmt.Errorf("%w %s (%s): check the URL and its port", errUnreachable, location, httpkit.Cause(err))
	}
	defer response.Body.Close()
	if response.TLS == nil || len(response.TLS.PeerCertificates) == 0 {
		return nil, fmt.Errorf("%s shows no certificate: check the URL and its port", location)
	}
	return response.TLS.PeerCertificates, nil
}

// trust is a server whose certificate has been vouched for.
type trust struct {
	config *tls.Config
	chain  certificates
	// known are the CAs of --ca-file and of the credentials file.
	known certificates
}

// establish decides whether a server is the right one, before it gets any secret. lookUp says where the operator
// finds the true fingerprint.
func (o Options) establish(ctx context.Context, location, storedCAs, lookUp string) (t trust, err error) {
	given, wanted, err := o.vouchers()
	if err != nil {
		return t, err
	}
	if t.chain, err = o.presented(ctx, location); err != nil {
		return t, err
	}
	name, leaf := hostOf(location), t.chain[0]
	t.known = slices.Concat(given, parseCertificates(storedCAs))
	t.config = &tls.Config{MinVersion: tls.VersionTLS12, InsecureSkipVerify: true, VerifyConnection: func(state tls.ConnectionState) error {
		if !state.PeerCertificates[0].Equal(leaf) {
			return errors.New("its certificate has changed since the command started")
		}
		return nil
	}}
	if wanted != "" {
		if fingerprint(leaf) != wanted {
			return t, fmt.Errorf("the certificate of %s has the fingerprint %s, which is not that of --fingerprint: check both, and the URL", location, fingerprint(leaf))
		}
		return t, nil
	}
	trusted := []*x509.CertPool{t.known.pool(), nil}
	if len(given) > 0 {
		trusted = []*x509.CertPool{given.pool()}
	}
	for _, roots := range trusted {
		if _, err = t.chain.rootIn(roots, name); err == nil {
			t.config = &tls.Config{MinVersion: tls.VersionTLS12, RootCAs: roots}
			return t, nil
		}
	}
	if len(given) > 0 {
		return t, fmt.Errorf("%s does not vouch for %s (%w): check the file, and use a name that the certificate lists", o.CAFile, location, err)
	}
	return t, o.askForTrust(ctx, location, leaf, lookUp)
}

func (o Options) vouchers() (cas certificates, fingerprint string, err error) {
	if o.CAFile != "" {
		text, err := readText(o.CAFile)
		if err != nil {
			return nil, "", fmt.Errorf("--ca-file: %w", err)
		}
		if cas = parseCertificates(text); len(cas) == 0 {
			return nil, "", fmt.Errorf("%s holds no certificate: give --ca-file the CA in PEM form", o.CAFile)
		}
	}
	if o.Fingerprint != "" {
		fingerprint, err = parseFingerprint(o.Fingerprint)
	}
	return cas, fingerprint, err
}

func (o Options) askForTrust(ctx context.Context, location string, leaf *x509.Certificate, lookUp string) error {
	// Whole, it is wider than a terminal.
	shown := fingerprint(leaf)
	o.sayf("The certificate of %s is not known to this machine.\n  Subject:  %s\n  Issuer:   %s\n  Expires:  %s\n  SHA-256:  %s\n            %s\n%s",
		location, oneLine(leaf.Subject), oneLine(leaf.Issuer), leaf.NotAfter.Format(time.DateOnly), shown[:len(shown)/2+1], shown[len(shown)/2+1:], lookUp)
	agreed, err := o.Prompter.ConfirmInPerson(ctx, "Is the fingerprint the same?", "--fingerprint or --ca-file, since --yes trusts no certificate")
	if err == nil && !agreed {
		return ErrDeclined
	}
	return err
}

// oneLine keeps a name from passing for further lines of the question.
func oneLine(name pkix.Name) string { return driver.OneLine(cmp.Or(name.CommonName, name.String())) }

func hostOf(location string) string {
	parsed, err := url.Parse(location)
	if err != nil {
		return ""
	}
	return parsed.Hostname()
}

// parseURL completes a bare host, always with TLS. It does not quote its input, which may hold a password.
func parseURL(text, port string, apiPath *regexp.Regexp) (string, error) {
	// A URL from a browser's address bar has a fragment.
	text, _, _ = strings.Cut(strings.TrimSpace(text), "#")
	if _, err := netip.ParseAddr(text); err == nil {
		text = net.JoinHostPort(text, port)
	}
	if !strings.Contains(text, "://") {
		host, path, _ := strings.Cut(text, "/")
		if _, _, err := net.SplitHostPort(host); err != nil {
			host += ":" + port
		}
		text = "https://" + host + "/" + path
	}
	location, err := httpkit.ServerURL(text, apiPath)
	if err != nil {
		return "", fmt.Errorf("the URL %w: give one such as https://host.example:%s", err, port)
	}
	return location, nil
}
