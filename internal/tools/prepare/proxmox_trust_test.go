package prepare_test

import (
	"crypto/rand"
	"crypto/sha256"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/nodeyard/nodeyard/internal/cli/prompt"
	"github.com/nodeyard/nodeyard/internal/sandbox/pki"
	simproxmox "github.com/nodeyard/nodeyard/internal/sandbox/sim/proxmox"
	"github.com/nodeyard/nodeyard/internal/tools/prepare"
)

func fingerprintOf(pair pki.Pair) string {
	block, _ := pem.Decode(pair.Cert)
	return fmt.Sprintf("%x", sha256.Sum256(block.Bytes))
}

func TestNoSecretIsSentBeforeTheCertificateIsTrusted(t *testing.T) {
	p := newPVE(t, 9)
	for want, flag := range map[string]proxmoxFlag{
		"--yes trusts no certificate": func(*prepare.ProxmoxOptions) {},
		"nothing was changed":         func(o *prepare.ProxmoxOptions) { o.Prompter = prompt.Scripted(strings.NewReader("\n"), &p.said, true) },
		"not that of --fingerprint":   func(o *prepare.ProxmoxOptions) { o.Fingerprint = fingerprintOf(p.own["pve2"]) },
		"not a SHA-256":               func(o *prepare.ProxmoxOptions) { o.Fingerprint = "AB:CD" },
		"does not vouch":              func(o *prepare.ProxmoxOptions) { o.CAFile = p.fileWith(string(must(pki.NewCA("other")).Cert)) },
		"holds no certificate":        func(o *prepare.ProxmoxOptions) { o.CAFile = p.fileWith("hello") },
		"must start with https://":    func(o *prepare.ProxmoxOptions) { o.URL = "http://pve1.test:8006" },
		"has a user name":             func(o *prepare.ProxmoxOptions) { o.URL = "https://root:secret@pve1.test:8006" },
		"cannot reach":                func(o *prepare.ProxmoxOptions) { o.URL = "https://pve1.test" },
	} {
		if p.refuses(want, p.prepare(func(o *prepare.ProxmoxOptions) { o.CAFile = "" }, flag)); p.signed > 0 {
			t.Errorf("%s: it sent credentials", want)
		}
	}

	t.Log("another server takes the address while the operator compares")
	p.refuses("has changed", p.prepare(func(o *prepare.ProxmoxOptions) {
		swap := meanwhile(func() { p.install("pve2", nil, "pve1.test") })
		o.CAFile, o.Prompter = "", prompt.Scripted(io.MultiReader(swap, strings.NewReader("y\n")), &p.said, true)
	}))
	if p.signed > 0 {
		t.Error("it sent credentials")
	}

	p.must(p.prepare(func(o *prepare.ProxmoxOptions) {
		o.URL, o.CAFile, o.Fingerprint = "https://pve2.test:8006/#v1:0:18", "", "sha256 Fingerprint="+fingerprintOf(p.own["pve2"])
	})())
	p.wantURLs("https://192.0.2.12:8006,https://192.0.2.11:8006,https://192.0.2.13:8006")
}

func TestEachWayToLogIn(t *testing.T) {
	p := newPVE(t, 9)
	p.env = nil
	p.refuses("pass --admin-file, or set $PROXMOX_ADMIN_TOKEN or $PROXMOX_ADMIN_PASSWORD", p.prepare())
	fromFile := func(content string) func() error {
		return p.prepare(func(o *prepare.ProxmoxOptions) { o.AdminFile = p.fileWith(content) })
	}
	weak := p.asRoot("pveum user token add root@pam weak")
	p.refuses("refuses the password of root@pam", fromFile("wrong"))
	p.refuses("must hold one line", fromFile("root@pam\npassword\n"))
	p.refuses("root@pam!weak lacks Datastore.Allocate", fromFile(weak.Header()))
	p.refuses("check its secret", fromFile(rootToken.ID+"="+weak.Secret))

	p.Edit(func(site *simproxmox.Site) { site.Account("root@pam").OneTimeCode = "123456" })
	typed := func(lines ...string) func() error {
		return p.prepare(func(o *prepare.ProxmoxOptions) { o.CAFile, o.Prompter = "", p.typing(lines...) })
	}
	p.refuses("an admin's API token", fromFile(simproxmox.RootPassword))
	p.refuses("refuses the second factor", typed("y", simproxmox.RootPassword, "654321"))
	p.refuses("nothing was changed", typed("y", simproxmox.RootPassword, "123456", "n"))
	p.must(typed("y", simproxmox.RootPassword, "123 456", "y")())
	p.wantPrivate(simproxmox.RootPassword, p.token().Secret)

	p.Edit(func(site *simproxmox.Site) { site.Account("root@pam").OneTimeCode = "" })
	p.changesNothing(fromFile(must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(simproxmox.RootPassword + "\r\n"))))
	p.env = map[string]string{prepare.ProxmoxTokenVariable: rootToken.ID + "=" + rootToken.Secret}
	p.changesNothing(p.prepare())
	p.env[prepare.ProxmoxTokenVariable] = rootToken.Secret
	p.refuses("user@realm!name=SECRET", p.prepare())
}

// issueThroughIntermediate returns a certificate with its chain, as ACME does.
func issueThroughIntermediate(root pki.Pair, name string) *pki.Pair {
	issuer, middle := must(root.TLS()), must(pki.NewCA("intermediate"))
	template := must(middle.TLS()).Leaf
	signed := must(x509.CreateCertificate(rand.Reader, template, issuer.Leaf, template.PublicKey, issuer.PrivateKey))
	middle.Cert = pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: signed})
	leaf := must(middle.Issue(pki.Identity{Name: name, Hosts: []string{name}}))
	leaf.Cert = append(leaf.Cert, middle.Cert...)
	return &leaf
}

// publicCA is the only one that the tests' system knows.
var publicCA = must(pki.NewCA("public"))

func TestMain(m *testing.M) {
	dir := must(os.MkdirTemp("", "cas"))
	file := filepath.Join(dir, "ca.pem")
	if err := errors.Join(os.WriteFile(file, publicCA.Cert, 0o600), os.Setenv("SSL_CERT_FILE", file), os.Setenv("SSL_CERT_DIR", dir)); err != nil {
		panic(err)
	}
	status := m.Run()
	_ = os.RemoveAll(dir)
	os.Exit(status)
}

func TestAURLThatCountedOnTheSystemsCAsStaysTrusted(t *testing.T) {
	p := newPVE(t, 9)
	old := p.asRoot("pveum user add nodeyard@pve; pveum user token add nodeyard@pve old --privsep 0")
	p.serve(p.Simulator, issueThroughIntermediate(publicCA, "proxy.test"), "proxy.test:443")
	p.file = p.fileWith(fmt.Sprintf("{apiVersion: v1, kind: Secret, stringData: {url: 'https://proxy.test', token: '%s', secret: %s}}", old.ID, old.Secret))
	p.must(p.prepare(func(o *prepare.ProxmoxOptions) { o.URL, o.CAFile = "", "" })())
	p.wantURLs("https://proxy.test," + allURLs)
	if got := p.load().Data["root_ca"]; got != string(p.ca.Cert)+string(publicCA.Cert) {
		t.Errorf("the CAs are\n%s", got)
	}
}

func TestEachHostGetsAURLThatItsCertificateIsValidFor(t *testing.T) {
	p := newPVE(t, 9)
	company := must(pki.NewCA("company"))
	p.caFile = p.fileWith(string(p.ca.Cert) + string(company.Cert))
	p.install("pve2", issueThroughIntermediate(company, "*.company.test"), "192.0.2.12", "pve2.company.test")
	// Its address has changed since its certificate was made.
	p.own["pve3"] = must(p.ca.Issue(pki.Identity{Name: "pve3", Hosts: []string{"localhost", "192.0.2.99", "pve3", "pve3.test"}}))
	p.install("pve3", nil, "192.0.2.13", "pve3.test")
	p.must(p.prepare()())
	p.wantURLs("https://192.0.2.11:8006,https://pve2.company.test:8006,https://pve3.test:8006")
	if got := p.load().Data["root_ca"]; got != string(p.ca.Cert)+string(company.Cert) {
		t.Errorf("the CAs are\n%s", got)
	}
	p.changesNothing(p.prepare())

	p.install("pve3", new(must(company.Issue(pki.Identity{Name: "wrong", Hosts: []string{"localhost"}}))), "pve3.test")
	p.changesNothing(p.prepare())
	p.wantSaid("The file's URL for pve3 may not work")

	t.Log("behind a proxy, with hosts that this machine cannot reach")
	p = newPVE(t, 9)
	clear(p.listeners)
	p.serve(p.Simulator, new(must(company.Issue(pki.Identity{Name: "proxy", Hosts: []string{"proxy.test"}}))), "proxy.test:443")
	p.caFile = p.fileWith(string(company.Cert))
	viaProxy := p.prepare(func(o *prepare.ProxmoxOptions) { o.URL = "https://proxy.test" })
	p.must(viaProxy())
	p.wantURLs("https://proxy.test," + allURLs)
	p.wantSaid("pve2 does not answer this machine")
	p.changesNothing(viaProxy)
}
