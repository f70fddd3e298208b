package prepare_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/nodeyard/nodeyard/internal/sandbox/pki"
	"github.com/nodeyard/nodeyard/internal/sandbox/sim"
	simproxmox "github.com/nodeyard/nodeyard/internal/sandbox/sim/proxmox"
	"github.com/nodeyard/nodeyard/internal/tools/prepare"
	"github.com/nodeyard/nodeyard/internal/tools/prepare/credentials"
)

var rootToken = simproxmox.Token{ID: "root@pam!test", Secret: "00000000-0000-4000-8000-000000000001"}

// pve is a new Proxmox with three hosts, whose certificates list their addresses and names as real ones do.
type pve struct {
	*workstation
	*simproxmox.Simulator
	version int
	ca      pki.Pair
	caFile  string
	own     map[string]pki.Pair
	// rewrite may answer in the simulator's place.
	rewrite func(http.ResponseWriter, *http.Request) bool
}

func newPVE(t *testing.T, version int) *pve {
	t.Helper()
	site := simproxmox.NewEmptySite(3)
	site.Version, site.Delays = version, simproxmox.Delays{}
	site.Accounts = append(site.Accounts, &simproxmox.Account{Token: rootToken, ACLs: site.Accounts[0].ACLs})
	p := &pve{workstation: newWorkstation(t), Simulator: simproxmox.Start(site, sim.Options{}), version: version, ca: must(pki.NewCA("PVE")), own: map[string]pki.Pair{}}
	t.Cleanup(p.Close)
	p.caFile, p.env[prepare.ProxmoxPasswordVariable] = p.fileWith(string(p.ca.Cert)), simproxmox.RootPassword
	for n := 1; n <= 3; n++ {
		host, address := fmt.Sprint("pve", n), fmt.Sprint("192.0.2.", 10+n)
		p.own[host] = must(p.ca.Issue(pki.Identity{Name: host, Hosts: []string{"127.0.0.1", "localhost", address, host, host + ".test"}}))
		p.install(host, nil, address, host+".test")
	}
	return p
}

// install has a host answer under the names, with its own certificate or with a custom one.
func (p *pve) install(host string, custom *pki.Pair, names ...string) {
	served, reported := p.own[host], simproxmox.Certificates{CA: p.ca.Cert, Own: p.own[host].Cert}
	if custom != nil {
		served, reported.Custom = *custom, custom.Cert
	}
	p.SetCertificates(host, reported)
	for i := range names {
		names[i] += ":8006"
	}
	p.serve(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Host = host; p.rewrite == nil || !p.rewrite(w, r) {
			p.ServeHTTP(w, r)
		}
	}), &served, names...)
}

type proxmoxFlag func(*prepare.ProxmoxOptions)

func (p *pve) prepare(flags ...proxmoxFlag) func() error {
	return func() error {
		o := prepare.ProxmoxOptions{Options: p.options("pve1.test")}
		o.CAFile = p.caFile
		for _, flag := range flags {
			flag(&o)
		}
		return prepare.Proxmox(p.Context(), o)
	}
}

func (p *pve) load() credentials.File { return must(credentials.Load(credentials.Proxmox, p.file)) }

func (p *pve) token() simproxmox.Token {
	file := p.load()
	return simproxmox.Token{ID: file.Data["token"], Secret: file.Data["secret"]}
}

func (p *pve) ask(token simproxmox.Token, method, path string, form url.Values) *httptest.ResponseRecorder {
	request := httptest.NewRequestWithContext(p.Context(), method, "/api2/json/"+path, strings.NewReader(form.Encode()))
	request.Header.Set("Authorization", token.Header())
	reply := httptest.NewRecorder()
	p.ServeHTTP(reply, request)
	return reply
}

// permissions has a line for each path. A star marks the privileges that do not propagate.
func (p *pve) permissions(token simproxmox.Token) string {
	p.Helper()
	var reply struct{ Data map[string]map[string]int }
	if answer := p.ask(token, http.MethodGet, "access/permissions", nil); json.Unmarshal(answer.Body.Bytes(), &reply) != nil {
		p.Fatalf("%s does not work: %d", token.ID, answer.Code)
	}
	var text strings.Builder
	for _, path := range slices.Sorted(maps.Keys(reply.Data)) {
		text.WriteString(path)
		for _, privilege := range slices.Sorted(maps.Keys(reply.Data[path])) {
			text.WriteString(" " + privilege + strings.Repeat("*", 1-reply.Data[path][privilege]))
		}
		text.WriteString("\n")
	}
	return text.String()
}

// tokens are those of Nodeyard's user.
func (p *pve) tokens() (ids []string) {
	p.Edit(func(site *simproxmox.Site) {
		for _, account := range site.Accounts {
			if strings.HasPrefix(account.Token.ID, "nodeyard@pve!") {
				ids = append(ids, account.Token.ID)
			}
		}
	})
	return ids
}

// asRoot runs a script of pveum and pvesm commands, and returns the last token that it has made.
func (p *pve) asRoot(script string) (token simproxmox.Token) {
	p.Helper()
	tools := fmt.Sprintf(`pveum() { note "$@"; }; pvesm() { note storage "$@"; }; pveversion() { echo pve-manager/%d.4.1/0; }`, p.version)
	for _, args := range p.calls(tools, script) {
		method, path, form := http.MethodPost, "", url.Values{}
		for i, arg := range args {
			if name, is := strings.CutPrefix(arg, "--"); is {
				form.Set(name, args[i+1])
			}
		}
		switch args[0] + " " + args[1] {
		case "pool add":
			path, form["poolid"] = "pools", args[2:3]
		case "storage add":
			path, form["type"], form["storage"] = "storage", args[2:3], args[3:4]
		case "user add":
			path, form["userid"] = "access/users", args[2:3]
		case "role add":
			path, form["roleid"] = "access/roles", args[2:3]
		case "role modify":
			method, path = http.MethodPut, "access/roles/"+args[2]
		case "acl modify":
			method, path, form["path"] = http.MethodPut, "access/acl", args[2:3]
		case "user token":
			method, path = map[string]string{"add": http.MethodPost, "remove": http.MethodDelete}[args[2]], "access/users/"+args[3]+"/token/"+args[4]
		}
		answer := p.ask(rootToken, method, path, form)
		if answer.Code != http.StatusOK {
			p.Fatalf("%v: %s", args, answer.Body)
		}
		var made struct{ Data struct{ Value string } }
		if json.Unmarshal(answer.Body.Bytes(), &made) == nil && made.Data.Value != "" {
			token = simproxmox.Token{ID: args[3] + "!" + args[4], Secret: made.Data.Value}
		}
	}
	return token
}

func wantedPermissions(version int) string {
	pool := "/pool/kubernetes Pool.Audit VM.Allocate VM.Audit VM.Clone VM.Config.CDROM VM.Config.CPU VM.Config.Cloudinit VM.Config.Disk VM.Config.HWType " +
		"VM.Config.Memory VM.Config.Network VM.Config.Options " + map[int]string{8: "VM.Migrate VM.Monitor", 9: "VM.GuestAgent.Audit VM.Migrate"}[version]
	return `/ Sys.Audit*
/nodes Sys.AccessNetwork Sys.Audit
` + pool + ` VM.PowerMgmt
/sdn/zones/localnetwork/vmbr0 SDN.Use
/storage/local-lvm Datastore.AllocateSpace Datastore.Audit
/storage/nodeyard-import Datastore.Allocate Datastore.AllocateTemplate Datastore.Audit
/storage/nodeyard-iso Datastore.Allocate Datastore.AllocateTemplate Datastore.Audit
`
}

// wantPermissions takes the lines that come on top of the usual ones.
func (p *pve) wantPermissions(token simproxmox.Token, more ...string) {
	p.Helper()
	lines := append(strings.Split(strings.TrimSpace(wantedPermissions(p.version)), "\n"), more...)
	if got, want := p.permissions(token), strings.Join(slices.Sorted(slices.Values(lines)), "\n")+"\n"; got != want {
		p.Errorf("%s has\n%s\nwant\n%s", token.ID, got, want)
	}
}

func (p *pve) wantURLs(want string) {
	p.Helper()
	if got := p.load().Data["url"]; got != want {
		p.Errorf("the URLs are %s, want %s\n%s", got, want, &p.said)
	}
}
