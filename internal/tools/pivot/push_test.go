package pivot

import (
	"crypto/tls"
	"crypto/x509"
	"debug/elf"
	"encoding/base64"
	"encoding/binary"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/registry"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodeyard/nodeyard/internal/sandbox/managerpods"
	"github.com/nodeyard/nodeyard/internal/sandbox/network"
	"github.com/nodeyard/nodeyard/internal/sandbox/pki"
)

const registryHost = "registry.invalid"

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Errorf("got the error %v, want one with %q", err, text)
	}
}

// testSite is a sealed network with one registry. The user "writer" may push, and "reader" may pull from private/.
type testSite struct {
	Site
	uploads atomic.Int32
}

func newTestSite(t *testing.T) *testSite {
	t.Helper()
	site := &testSite{}
	images := registry.New(registry.Logger(log.New(io.Discard, "", 0)))
	handler := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		user, _, _ := r.BasicAuth()
		reads := r.Method == http.MethodGet || r.Method == http.MethodHead
		switch {
		case r.URL.Path == "/cert-manager.yaml":
			_, _ = w.Write(managerpods.CertManagerManifest)
		case r.URL.Path == "/portal":
			_, _ = io.WriteString(w, "<html>Please log in</html>")
		case user == "writer", reads && (user == "reader" || strings.HasPrefix(r.URL.Path, "/v2/public/")):
			if r.Method == http.MethodPut {
				site.uploads.Add(1)
			}
			images.ServeHTTP(w, r)
		default:
			w.Header().Set("WWW-Authenticate", `Basic realm="test"`)
			w.WriteHeader(http.StatusUnauthorized)
		}
	})
	ca, err := pki.NewCA("test")
	check(t, err)
	pair, err := ca.Issue(pki.Identity{Name: registryHost, Hosts: []string{registryHost}})
	check(t, err)
	certificate, err := pair.TLS()
	check(t, err)
	secure, plain := httptest.NewUnstartedServer(handler), httptest.NewServer(handler)
	secure.TLS, secure.Config.ErrorLog = &tls.Config{Certificates: []tls.Certificate{certificate}}, log.New(io.Discard, "", 0)
	secure.StartTLS()
	sealed, address := network.New(false), netip.MustParseAddr("198.19.0.2")
	sealed.AddNames(address, registryHost, "other-name.invalid")
	sealed.Bind(netip.AddrPortFrom(address, 443), secure.Listener.Addr().String())
	sealed.Bind(netip.MustParseAddrPort("10.0.0.5:5000"), plain.Listener.Addr().String())
	gateway := httptest.NewServer(sealed.Gateway())
	for _, server := range []*httptest.Server{secure, plain, gateway} {
		t.Cleanup(server.Close)
	}
	site.Site = Site{Proxy: gateway.URL, roots: x509.NewCertPool(), certManagerURL: "https://" + registryHost + "/cert-manager.yaml"}
	site.roots.AppendCertsFromPEM(ca.Cert)

	original := self
	t.Cleanup(func() { self = original })
	self = writeProgram(t, filepath.Join(t.TempDir(), "nodeyard"), elf.EM_X86_64)
	t.Setenv("DOCKER_CONFIG", filepath.Dir(login(t, "writer", registryHost, "10.0.0.5:5000")))
	return site
}

// writeProgram writes no more than the header of a static program.
func writeProgram(t *testing.T, path string, machine elf.Machine) string {
	t.Helper()
	header := elf.Header64{Type: uint16(elf.ET_EXEC), Machine: uint16(machine), Version: uint32(elf.EV_CURRENT)}
	copy(header.Ident[:], elf.ELFMAG+"\x02\x01\x01")
	data, err := binary.Append(nil, binary.LittleEndian, header)
	check(t, err)
	check(t, os.WriteFile(path, data, 0o700))
	return path
}

func login(t *testing.T, user string, hosts ...string) string {
	t.Helper()
	var entries []string
	for _, host := range hosts {
		entries = append(entries, fmt.Sprintf(`%q: {"auth": %q}`, host, base64.StdEncoding.EncodeToString([]byte(user+":secret"))))
	}
	path := filepath.Join(t.TempDir(), "config.json")
	check(t, os.WriteFile(path, []byte(`{"auths": {`+strings.Join(entries, ",")+`}}`), 0o600))
	return path
}

func open(t *testing.T, site Site) *Pivot {
	t.Helper()
	p, err := Open(Options{Dir: t.TempDir(), Site: site, Cluster: client.ObjectKey{Namespace: "default", Name: "mine"}})
	check(t, err)
	t.Cleanup(func() { p.Close() })
	return p
}

func TestABadRegistryIsFoundBeforeAnythingIsPushed(t *testing.T) {
	site := newTestSite(t)
	good := registryHost + "/public"
	for text, bad := range map[string]Registry{
		"give a host":                  {Name: "platform"},
		"in lower case":                {Name: registryHost + "/Platform"},
		"without a tag":                {Name: registryHost + "/platform:v1"},
		"the node itself":              {Name: "localhost:5000"},
		"that the nodes can reach":     {Name: "127.0.0.1:5000/platform"},
		"--registry http://":           {Name: "http://" + registryHost},
		"nodes pull only over HTTPS":   {Name: "10.0.0.5:5000"},
		"certificate is valid for":     {Name: "other-name.invalid"},
		`the nodes are "ppc64el"`:      {Name: good, Architectures: []string{"ppc64el/generic"}},
		"nodeyard-linux-arm64 into":    {Name: good, Architectures: []string{"amd64", "arm64/generic"}},
		"has no user and password for": {Name: good, PullCredentials: login(t, "reader", "another.invalid")},
	} {
		wantError(t, CheckRegistry(t.Context(), site.Site, bad), text)
	}
	check(t, CheckRegistry(t.Context(), site.Site, Registry{Name: "https://" + good + "/"}))
	t.Setenv("DOCKER_CONFIG", filepath.Dir(login(t, "reader", registryHost)))
	wantError(t, CheckRegistry(t.Context(), site.Site, Registry{Name: good}), "docker login "+registryHost)
	if registry, err := name.NewRegistry(registryHost); err != nil || !hasPrivateCA(t.Context(), registry, site.transport()) {
		t.Errorf("the test's own CA passes for a public one: %v", err)
	}
	if site.uploads.Load() != 0 {
		t.Error("a check uploaded something")
	}
}

func TestThePushedImageIsNamedByItsDigestAndPushedOnce(t *testing.T) {
	site := newTestSite(t)
	p, public := open(t, site.Site), Registry{Name: registryHost + "/public"}
	check(t, p.Push(t.Context(), public))
	stored, err := readJournal(p.Dir)
	check(t, err)
	reference, err := name.NewDigest(stored.Image.Reference)
	check(t, err)
	pulled, err := remote.Image(reference, remote.WithTransport(site.transport()), remote.WithPlatform(v1.Platform{OS: "linux", Architecture: "amd64"}))
	check(t, err)
	if config, err := pulled.ConfigFile(); err != nil || config.Config.Entrypoint[0] != "/nodeyard-manager" || stored.Image.PullSecret != nil || stored.Stage != NotStarted {
		t.Errorf("the image has %+v (%v), and the journal %+v", config, err, stored)
	}

	uploads := site.uploads.Load()
	if check(t, p.Push(t.Context(), public)); site.uploads.Load() != uploads {
		t.Error("the same image was uploaded again")
	}
	program, err := os.ReadFile(self)
	check(t, err)
	check(t, os.WriteFile(self, append(program, "newer"...), 0o700))
	if check(t, p.Push(t.Context(), public)); p.journal.Image.Reference == stored.Image.Reference {
		t.Error("a newer program kept the old image")
	}
}

func TestNodesNeverGetTheLoginThatPushed(t *testing.T) {
	site := newTestSite(t)
	p, private := open(t, site.Site), Registry{Name: registryHost + "/private"}
	wantError(t, p.Push(t.Context(), private), "nodes could not pull it: make the repository public, or pass --pull-credentials")
	private.PullCredentials = login(t, "stranger", registryHost)
	wantError(t, p.Push(t.Context(), private), "correct the login")
	wantError(t, p.Finish(t.Context()), "pass --registry")

	private.PullCredentials = login(t, "reader", "https://"+registryHost+"/v1/", "another.invalid")
	saved, err := os.ReadFile(private.PullCredentials)
	check(t, err)
	check(t, os.WriteFile(private.PullCredentials, []byte("\ufeff"+string(saved)+"\r\n"), 0o600))
	check(t, p.Push(t.Context(), private))
	if secret := string(p.journal.Image.PullSecret); !strings.Contains(secret, `"`+registryHost+`":{"username":"reader"`) || strings.Contains(secret, "another") {
		t.Errorf("nodes get %s", secret)
	}
}

func TestAPageThatIsNotCertManagersManifestIsNotKept(t *testing.T) {
	site := newTestSite(t)
	site.certManagerURL = "https://" + registryHost + "/portal"
	p := open(t, site.Site)
	wantError(t, p.Push(t.Context(), Registry{Name: registryHost + "/public"}), "it is not cert-manager's manifest")
	if _, err := os.Stat(p.certManagerFile()); err == nil {
		t.Error("the page was stored")
	}
}

func TestAProgramForOtherNodesComesFromTheSameReleaseOrTheClone(t *testing.T) {
	newTestSite(t)
	clone := t.TempDir()
	check(t, os.Mkdir(filepath.Join(clone, "bin"), 0o700))
	self = writeProgram(t, filepath.Join(clone, "bin", "nodeyard"), elf.EM_X86_64)
	check(t, os.WriteFile(filepath.Join(clone, "go.mod"), []byte("module "+module+"\n"), 0o600))
	check(t, os.MkdirAll(filepath.Join(clone, "cmd", "nodeyard-manager"), 0o700))
	check(t, os.WriteFile(filepath.Join(clone, "cmd", "nodeyard-manager", "main.go"), []byte("package main\n\nfunc main() {}\n"), 0o600))

	// Only this machine's architecture compiles quickly, so the roles are swapped if need be.
	arch := runtime.GOARCH
	if arch == "amd64" {
		writeProgram(t, self, elf.EM_AARCH64)
	}
	found, err := findProgram(arch)
	check(t, err)
	compiled, err := found.binary(t.Context(), arch, t.TempDir())
	if check(t, err); !runsAlone(compiled, arch) || !sameBuild(compiled, compiled) {
		t.Fatalf("%s is no static program for %s", compiled, arch)
	}
	check(t, os.Rename(compiled, filepath.Join(clone, "bin", "nodeyard-linux-"+arch)))
	_, err = findProgram(arch)
	wantError(t, err, "is not of the same release")
}

func TestTwoCommandsNeverWorkOnOneCluster(t *testing.T) {
	t.Parallel()
	p := open(t, Site{})
	_, err := Open(p.Options)
	wantError(t, err, "another nodeyard command")
}

func TestClusterctlKnowsAReleaseByItsVersion(t *testing.T) {
	metadata := []byte("releaseSeries: [{major: 0, minor: 1, contract: v1beta2}]")
	for own, want := range map[string]string{"v0.1.7": "v0.1.7", "dev": "v0.1.0", "v0.1.0-rc.1": "v0.1.0", "v0.0.0-20270101-abc": "v0.1.0", "v0.1.3+dirty": "v0.1.0", "v0.9.0": "v0.1.0"} {
		if got := providerVersion(own, metadata); got != want {
			t.Errorf("%s is installed as %s, want %s", own, got, want)
		}
	}
}
