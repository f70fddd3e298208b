package prepare_test

import (
	"crypto/rand"
	"crypto/sha256"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/nodeyard/nodeyard/internal/cli/prompt"
	"github.com/nodeyard/nodeyard/internal/sandbox/pki"
	simproxmox "github.com/nodeyard/nodeyard/internal/sandbox/sim/proxmox"
	"github.com/nodeyard/nodeyard/internal/tools/prepare"
	"github.com/nodeyard/nodeyard/internal/tools/prepare/credentials"
)

const allURLs = "https://192.0.2.11:8006,https://192.0.2.12:8006,https://192.0.2.13:8006"

func eachVersion(t *testing.T, test func(*pve)) {
	t.Helper()
	for _, version := range []int{8, 9} {
		t.Run(fmt.Sprint(version), func(t *testing.T) { test(newPVE(t, version)) })
	}
}

func TestAnEmptyProxmoxGetsLeastPrivilegesOnce(t *testing.T) {
	eachVersion(t, func(p *pve) {
		p.must(p.prepare()())
		p.wantPermissions(p.token())
		p.wantPrivate(simproxmox.RootPassword, p.token().Secret)
		p.wantURLs(allURLs)
		file := p.load()
		want := credentials.Site{ID: file.Site.ID, Pool: "kubernetes", Storage: "local-lvm", ISOStorage: "nodeyard-iso", ImportStorage: "nodeyard-import", Bridge: "vmbr0"}
		if file.Site != want || file.Data["root_ca"] != string(p.ca.Cert) {
			p.Errorf("the file is\n%s", p.content())
		}
		for line := range strings.Lines(p.said.String()) {
			if len(line) > prompt.Columns+1 && !strings.Contains(line, p.file) {
				p.Errorf("too wide: %s", line)
			}
		}
		p.changesNothing(p.prepare())
		p.changesNothing(p.prepare(func(o *prepare.ProxmoxOptions) { o.URL, o.CAFile, o.Prompter = "", "", p.typing() }))
	})
}

func TestThePrintedCommandsDoTheSame(t *testing.T) {
	eachVersion(t, func(p *pve) {
		p.must(p.prepare(func(o *prepare.ProxmoxOptions) { o.URL, o.Print = "", true })())
		if p.signed > 0 {
			p.Error("it called the site")
		}
		p.wantInManual("backends/proxmox/README.md")
		p.wantPermissions(p.asRoot(p.printed.String()))

		// With a URL, they are only what is missing.
		p.asRoot("pveum role modify NodeyardDisks --privs Datastore.Audit")
		p.must(p.prepare(func(o *prepare.ProxmoxOptions) { o.Print = true })())
		if strings.Count(p.printed.String(), "pveum") != 2 || len(p.writes) > 0 || p.content() != "" {
			p.Errorf("it wrote %v, and printed\n%s", p.writes, &p.printed)
		}
		p.wantPermissions(p.asRoot(p.printed.String()))
	})
}

func TestASiteThatWasSetUpByHandKeepsItsToken(t *testing.T) {
	eachVersion(t, func(p *pve) {
		p.Edit(func(site *simproxmox.Site) { site.AddTemplate(100, "pve1", "local-lvm", "running").Pool = "kubernetes" })
		old := p.asRoot(string(must(os.ReadFile("../../sandbox/sim/proxmox/testdata/guide.sh"))))
		p.must(p.prepare()())
		if p.permissions(old) != p.permissions(p.token()) || old == p.token() {
			p.Errorf("%s has\n%s", old.ID, p.permissions(old))
		}
		for line := range strings.Lines(wantedPermissions(p.version) + "/vms/9000 VM.Audit VM.Clone\n") {
			if !strings.Contains(p.permissions(old), line) {
				p.Errorf("%s lacks %s", old.ID, line)
			}
		}
		p.changesNothing(p.prepare())

		// Its own Secret, in any spelling, is completed and keeps its token.
		p.must(os.WriteFile(p.file, fmt.Appendf(nil, "\ufeffapiVersion: v1\r\nkind: Secret\r\nmetadata: {name: site-a, namespace: team, labels: {a: b}}\r\nstringData:\r\n  PROXMOX_URL: https://PVE2.test:8006/api2/json\r\n  token: %s\r\n  secret: %s\r\n", old.ID, old.Secret), 0o600))
		p.must(p.prepare()())
		p.wantURLs("https://pve2.test:8006,https://192.0.2.11:8006,https://192.0.2.13:8006")
		if p.token() != old || len(p.writes) > 0 || !strings.Contains(p.content(), "  labels:\n    a: b\n  name: site-a\n  namespace: team\n") {
			p.Errorf("after %v the file is\n%s", p.writes, p.content())
		}
	})
}

func TestALaterRunOnlyAdds(t *testing.T) {
	p := newPVE(t, 8)
	p.SetHostDown("pve3", true)
	p.must(p.prepare()())
	p.wantSaid("pve3 gets no URL, because it is offline")
	p.wantURLs("https://192.0.2.11:8006,https://192.0.2.12:8006")
	token := p.token()

	p.SetHostDown("pve3", false)
	p.SetHostDown("pve2", true)
	p.version = 9
	p.Edit(func(site *simproxmox.Site) {
		site.Version, site.VNets["tenant"], site.Mappings = 9, "zone", map[string][]string{"pci/gpu": {"pve1"}}
		site.Storages = append(site.Storages, &simproxmox.Storage{Name: "ceph", Type: "rbd", Content: []string{"images"}, Shared: true, SizeGiB: 9000})
		site.AddTemplate(9000, "pve1", "ceph", "own")
	})
	p.must(os.Chmod(p.file, 0o644))
	p.must(p.prepare(func(o *prepare.ProxmoxOptions) {
		o.Storages, o.Bridges, o.PCIMappings, o.Templates = []string{"ceph"}, []string{"vmbr0", "tenant"}, []string{"gpu"}, []string{"9000"}
	})())
	p.wantURLs(allURLs)
	p.wantPrivate(simproxmox.RootPassword, token.Secret)
	p.wantPermissions(token, "/storage/ceph Datastore.AllocateSpace Datastore.Audit", "/sdn/zones/zone/tenant SDN.Use", "/mapping/pci/gpu Mapping.Use", "/vms/9000 VM.Audit VM.Clone")
	if p.token() != token || p.load().Site.Storage != "ceph" {
		p.Errorf("the file is\n%s", p.content())
	}
	p.changesNothing(p.prepare())

	t.Log("an older Nodeyard's roles, on paths that this run is not told of, and a first URL that is dead")
	before := p.permissions(token)
	p.asRoot("pveum role modify NodeyardDisks --privs Datastore.Audit; pveum role modify NodeyardTemplate --privs VM.Audit")
	delete(p.listeners, "192.0.2.11:8006")
	p.SetHostDown("pve2", false)
	p.must(p.prepare(func(o *prepare.ProxmoxOptions) { o.URL = "" })())
	if after := p.permissions(token); after != before || len(p.writes) != 2 {
		t.Errorf("after %v the token has\n%s", p.writes, after)
	}
}

func TestProxmoxGoesOnAfterEachLostRequestAndReply(t *testing.T) {
	// One site takes all faults in turn: each run gets one write further, and then loses that write's reply.
	for _, lostReply := range []bool{false, true} {
		p, struck := newPVE(t, 9), 0
		for madeToken := false; !madeToken; struck++ {
			at := 1
			if !lostReply && struck > 0 {
				at = 2
			}
			p.strike = func(nth int, r *http.Request) (before, after bool) {
				madeToken = madeToken || strings.Contains(r.URL.Path, "/token/")
				return nth == at && !lostReply, nth == at && lostReply
			}
			if err := p.prepare()(); err == nil || !strings.Contains(err.Error(), "Run the same command again") || len(p.tokens()) > 0 || p.content() != "" {
				t.Fatalf("after %v: %v, and the tokens are %v", p.writes, err, p.tokens())
			}
		}
		p.strike = nil
		p.must(p.prepare()())
		p.wantPermissions(p.token())
		if len(p.tokens()) != 1 || struck < 20 {
			t.Errorf("after %d faults the tokens are %v", struck, p.tokens())
		}
	}
}

func TestATokenWhoseSecretWasNotSavedIsRemovedOrNamed(t *testing.T) {
	p := newPVE(t, 9)
	p.strike = func(_ int, r *http.Request) (before, after bool) {
		if r.Method == http.MethodPost && strings.Contains(r.URL.Path, "/token/") {
			// No file can take the place of a directory that holds something.
			_ = os.MkdirAll(filepath.Join(p.file, "in the way"), 0o700)
		}
		return false, false
	}
	if err := p.prepare()(); err == nil || len(p.tokens()) > 0 {
		t.Fatalf("%v, and the tokens are %v", err, p.tokens())
	}
	p.must(os.RemoveAll(p.file))

	// This leaves what a crash would.
	p.strike = func(_ int, r *http.Request) (before, after bool) {
		return r.Method == http.MethodDelete, r.Method == http.MethodPost
	}
	if err := p.prepare()(); err == nil || len(p.tokens()) != 1 || !strings.Contains(err.Error(), "pveum user token remove "+strings.Replace(p.tokens()[0], "!", " ", 1)) {
		t.Fatalf("%v, and the tokens are %v", err, p.tokens())
	}
	p.strike = nil
	p.must(p.prepare()())
	p.wantPermissions(p.token())
}

func TestNoTokenThatMayBeInUseIsLost(t *testing.T) {
	p := newPVE(t, 9)
	p.must(p.prepare()())
	first, saved := p.token(), p.content()

	t.Log("another installation at the same address, with a token of the same name")
	other := newPVE(t, 9)
	other.file = p.file
	other.asRoot("pveum user add nodeyard@pve; pveum user token add " + strings.Replace(first.ID, "!", " ", 1))
	other.rewrite = func(_ http.ResponseWriter, r *http.Request) bool {
		if strings.Contains(r.Header.Get("Authorization"), first.Secret) {
			t.Error("the other site got the secret")
		}
		return false
	}
	other.refuses("another Proxmox", other.prepare())

	p.refuses("holds no token of other@pve", p.prepare(func(o *prepare.ProxmoxOptions) { o.User = "other@pve" }))
	for content, want := range map[string]string{
		strings.Replace(saved, first.Secret, rootToken.Secret, 1): "that Proxmox refuses", "notes: [": "left as it is", "": "is not one Secret",
	} {
		p.must(os.WriteFile(p.file, []byte(content), 0o600))
		p.refuses(want, p.prepare())
	}

	t.Log("a missing file")
	p.must(os.Remove(p.file))
	p.must(p.prepare()())
	p.wantPermissions(first)
	p.wantPermissions(p.token())

	t.Log("a token that was removed")
	p.asRoot("pveum user token remove " + strings.Replace(p.token().ID, "!", " ", 1))
	p.must(p.prepare()())
	p.wantSaid("has been removed from Proxmox")
	p.wantPermissions(first)
	p.wantPermissions(p.token())
}

// meanwhile is a keyboard at which something else happens before the answer.
type meanwhile func()

func (m meanwhile) Read([]byte) (int, error) {
	m()
	return 0, io.EOF
}

func TestAFileThatAppearsDuringTheQuestionStays(t *testing.T) {
	p := newPVE(t, 9)
	err := p.prepare(func(o *prepare.ProxmoxOptions) {
		o.Prompter = prompt.Scripted(io.MultiReader(meanwhile(func() {
			p.must(os.MkdirAll(filepath.Dir(p.file), 0o700))
			p.must(os.WriteFile(p.file, []byte("theirs"), 0o600))
		}), strings.NewReader("y\n")), &p.said, false)
	})()
	if err == nil || p.content() != "theirs" || len(p.writes) > 0 {
		t.Errorf("%v, after %v", err, p.writes)
	}
}

func TestWhatBelongsToOthersIsRefused(t *testing.T) {
	const alice = "pveum user add alice@pve; "
	for want, script := range map[string]string{
		"is granted to alice@pve: name another pool":  alice + "pveum pool add kubernetes; pveum acl modify /pool/kubernetes --users alice@pve --roles PVEAuditor",
		"has other pools in it":                       "pveum pool add kubernetes; pveum pool add kubernetes/prod",
		"was not made for Nodeyard":                   "pvesm add dir nodeyard-iso --path /srv/isos --content iso",
		"does not take the content":                   "pvesm add dir nodeyard-import --path /var/lib/nodeyard-import --content backup",
		"the storage theirs already uses":             "pvesm add dir theirs --path /var/lib/nodeyard-iso --content iso",
		"has none of Nodeyard's roles":                "pveum user add nodeyard@pve",
		"is granted to alice@pve: give a new name wi": alice + "pvesm add dir nodeyard-iso --path /var/lib/nodeyard-iso --content iso; pveum acl modify /storage/nodeyard-iso --users alice@pve --roles PVEAuditor",
	} {
		p := newPVE(t, 9)
		p.asRoot(script)
		p.refuses(want, p.prepare())
		p.must(p.prepare(func(o *prepare.ProxmoxOptions) {
			o.Pool, o.User, o.ISOStorage, o.ImportStorage = "b", "b@pve", "b-iso", "b-import"
		})())
		p.changesNothing(p.prepare())
	}
	p := newPVE(t, 9)
	p.asRoot("pveum pool add kubernetes")
	p.Edit(func(site *simproxmox.Site) { site.AddTemplate(100, "pve1", "local-lvm", "theirs").Pool = "kubernetes" })
	p.refuses("already has members, such as qemu/100", p.prepare(func(o *prepare.ProxmoxOptions) { o.Pool = "kubernetes" }))
}

func TestNobodyGainsThroughARoleOfTheSameName(t *testing.T) {
	p := newPVE(t, 9)
	alice := p.asRoot(`pveum user add alice@pve; pveum role add NodeyardPool --privs VM.Audit; pveum role add NodeyardHosts --privs "Sys.Audit Sys.Console"
		pveum acl modify /vms --users alice@pve --roles NodeyardPool; pveum user token add alice@pve own --privsep 0`)
	before := p.permissions(alice)
	p.must(p.prepare()())
	p.wantPermissions(p.token())
	if after := p.permissions(alice); after != before {
		t.Errorf("alice had\n%s\nand has\n%s", before, after)
	}
	p.changesNothing(p.prepare())
}

func TestInheritedPrivilegesAreKept(t *testing.T) {
	p := newPVE(t, 9)
	old := p.asRoot(`pveum user add nodeyard@pve; pveum role add NodeyardLogs --privs Sys.Syslog
		pveum acl modify / --users nodeyard@pve --roles NodeyardLogs; pveum user token add nodeyard@pve old --privsep 0`)
	p.must(p.prepare()())
	for line := range strings.Lines(p.permissions(old)) {
		if !slices.Contains(strings.Fields(line), "Sys.Syslog") {
			t.Errorf("it has lost Sys.Syslog on %s", line)
		}
	}
	p.changesNothing(p.prepare())
}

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

func TestBadChoicesAreCaughtFirst(t *testing.T) {
	p := newPVE(t, 9)
	p.Edit(func(site *simproxmox.Site) {
		delete(site.AddTemplate(100, "pve1", "local-lvm", "theirs").Config, "template")
	})
	for want, flag := range map[string]proxmoxFlag{
		"give --storage one of local-lvm": func(o *prepare.ProxmoxOptions) { o.Storages = []string{"local"} },
		"give --bridge one of vmbr0":      func(o *prepare.ProxmoxOptions) { o.Bridges = []string{"vmbr9"} },
		"there is no PCI mapping gpu":     func(o *prepare.ProxmoxOptions) { o.PCIMappings = []string{"gpu"} },
		"there is no VM template 100":     func(o *prepare.ProxmoxOptions) { o.Templates = []string{"100"} },
		"--pool cannot be":                func(o *prepare.ProxmoxOptions) { o.Pool = "a; reboot" },
		"all that an admin can":           func(o *prepare.ProxmoxOptions) { o.User = "root@pam" },
		"URL is missing":                  func(o *prepare.ProxmoxOptions) { o.URL = "" },
		"pass --credentials":              func(o *prepare.ProxmoxOptions) { o.File = p.TempDir() },
		"pass --yes":                      func(o *prepare.ProxmoxOptions) { o.Prompter = prompt.New(strings.NewReader("y\n"), &p.said, false) },
	} {
		p.refuses(want, p.prepare(flag))
	}
	p.asRoot("pveum user add alice@pve; pveum acl modify / --users alice@pve --roles Administrator")
	p.refuses("would be an admin's", p.prepare(func(o *prepare.ProxmoxOptions) { o.User = "alice@pve" }))
	p.Edit(func(site *simproxmox.Site) {
		site.AddTemplate(9000, "pve1", "local-lvm", "own").Config["net1"] = "virtio=BC:24:11:00:00:01,bridge=vmbr7"
	})
	p.refuses("nothing was changed", p.prepare(func(o *prepare.ProxmoxOptions) { o.Templates, o.Prompter = []string{"9000"}, p.typing("n") }))
	p.wantSaid("To allow that, add vmbr7 to --bridge.")
	p.Edit(func(site *simproxmox.Site) { site.NoQuorum = true })
	p.refuses("has no quorum", p.prepare())
}

func TestTheStorageThatIsOfferedFirstIsLocalAndOnEveryHost(t *testing.T) {
	p := newPVE(t, 9)
	p.Edit(func(site *simproxmox.Site) {
		site.Storages = append(site.Storages,
			&simproxmox.Storage{Name: "nfs", Type: "nfs", Content: []string{"images"}, Shared: true, SizeGiB: 90000},
			&simproxmox.Storage{Name: "fast", Type: "zfspool", Content: []string{"images"}, Hosts: []string{"pve1"}, SizeGiB: 90000})
	})
	p.must(p.prepare(func(o *prepare.ProxmoxOptions) { o.Prompter = p.typing("7", "2", "y") })())
	p.wantSaid("1) local-lvm lvmthin, 4056 GiB free, on 3 of 3 hosts 2) nfs nfs, shared, 90000 GiB free, on 3 of 3 hosts 3) fast")
	if got := p.load().Site.Storage; got != "nfs" {
		t.Errorf("the storage is %s", got)
	}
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

func TestAProxmoxThatCannotImportGetsTheRest(t *testing.T) {
	p, version := newPVE(t, 8), "7.4.3"
	p.rewrite = func(w http.ResponseWriter, r *http.Request) bool {
		if r.URL.Path == "/api2/json/version" {
			fmt.Fprintf(w, `{"data":{"version":%q}}`, version)
		}
		return r.URL.Path == "/api2/json/version"
	}
	p.refuses("upgrade it to 8", p.prepare())
	version = "8.2.2"
	p.must(p.prepare()())
	p.wantSaid("cannot import an image")
	if got := p.permissions(p.token()); strings.Contains(got, "import") || strings.Contains(got, "AccessNetwork") {
		t.Errorf("the token has\n%s", got)
	}
	version = "8.4.1"
	p.must(p.prepare()())
	p.wantPermissions(p.token())
}
