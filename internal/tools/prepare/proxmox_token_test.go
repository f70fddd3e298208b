package prepare_test

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/nodeyard/nodeyard/internal/cli/prompt"
	simproxmox "github.com/nodeyard/nodeyard/internal/sandbox/sim/proxmox"
	"github.com/nodeyard/nodeyard/internal/tools/prepare"
)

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
