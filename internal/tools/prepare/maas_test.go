package prepare_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/nodeyard/nodeyard/internal/cli/prompt"
	"github.com/nodeyard/nodeyard/internal/sandbox/pki"
	"github.com/nodeyard/nodeyard/internal/sandbox/sim"
	simmaas "github.com/nodeyard/nodeyard/internal/sandbox/sim/maas"
	"github.com/nodeyard/nodeyard/internal/tools/prepare"
	"github.com/nodeyard/nodeyard/internal/tools/prepare/credentials"
	"github.com/nodeyard/nodeyard/test/support/maasuser"
)

// region is a new MAAS with four hosts, of which metal-03 is in use and metal-04 in somebody's pool.
type region struct {
	*workstation
	*simmaas.Simulator
}

func newRegion(t *testing.T) region {
	t.Helper()
	site := simmaas.NewEmptySite(4)
	site.Quirks.ListDelay, site.Pools = 0, append(site.Pools, "theirs")
	site.Hosts[2].Status, site.Hosts[2].Owner, site.Hosts[3].Pool = simmaas.Deployed, "admin", "theirs"
	r := region{newWorkstation(t), simmaas.Start(site, sim.Options{})}
	t.Cleanup(r.Close)
	r.env[prepare.MAASAdminVariable] = simmaas.AdminKey
	r.serve(r.Simulator, nil, "maas.test:5240")
	return r
}

type maasFlag func(*prepare.MAASOptions)

func allReadyHosts(o *prepare.MAASOptions) { o.AllReadyHosts = true }

func (r region) prepare(flags ...maasFlag) func() error {
	return func() error {
		o := prepare.MAASOptions{Options: r.options("http://maas.test:5240")}
		for _, flag := range flags {
			flag(&o)
		}
		return prepare.MAAS(r.Context(), o)
	}
}

func (r region) load() credentials.File { return must(credentials.Load(credentials.MAAS, r.file)) }

func (r region) user(name string) (user simmaas.User) {
	r.Edit(func(site *simmaas.Site) {
		if i := slices.IndexFunc(site.Users, func(u simmaas.User) bool { return u.Name == name }); i >= 0 {
			user = site.Users[i]
		}
	})
	return user
}

func (r region) wantPools(want string) {
	r.Helper()
	var pools []string
	r.Edit(func(site *simmaas.Site) {
		for _, h := range site.Hosts {
			pools = append(pools, h.Pool)
		}
	})
	if got := strings.Join(pools, " "); got != want {
		r.Errorf("the hosts are in %s, want %s", got, want)
	}
}

func (r region) wantPrepared() {
	r.Helper()
	file, user := r.load(), r.user("nodeyard")
	if user.Admin || file.Data["MAAS_API_KEY"] != user.Key || file.Data["MAAS_ENDPOINT"] != "http://maas.test:5240/MAAS" || file.Site != (credentials.Site{Pool: "kubernetes", User: "nodeyard"}) {
		r.Errorf("the user is %v, and the file\n%s", user, r.content())
	}
	r.wantPrivate(simmaas.AdminKey, user.Key)
	r.wantPools("kubernetes kubernetes default theirs")
}

func TestAnEmptyMAASGetsAnOrdinaryUserOnce(t *testing.T) {
	r := newRegion(t)
	r.must(r.prepare()())
	r.wantSaid("has no TLS")
	r.wantSaid("has no host yet")
	r.wantPools("default default default theirs")
	r.must(r.prepare(allReadyHosts)())
	r.wantPrepared()
	if strings.Contains(r.content(), r.user("nodeyard").Password) {
		t.Error("the file has the password")
	}
	r.changesNothing(r.prepare(allReadyHosts))
	r.changesNothing(r.prepare(func(o *prepare.MAASOptions) { o.URL, o.Hosts = "", []string{"metal-01"} }))
	r.changesNothing(r.prepare(func(o *prepare.MAASOptions) { o.URL = "http://maas.test:5240/MAAS/r/machines" }))

	r.refuses("cannot promote", r.prepare(func(o *prepare.MAASOptions) { o.DNS = true }))
	r.file += "2"
	r.must(r.prepare(func(o *prepare.MAASOptions) { o.DNS, o.User = true, "dns" })())
	if !r.user("dns").Admin || r.load().Site.DNSDomain != "maas" {
		t.Errorf("the file is\n%s", r.content())
	}
}

func TestMAASGoesOnAfterEachLostRequestAndReply(t *testing.T) {
	// The pool, two hosts, the user and the key.
	for at := 1; at <= 5; at++ {
		for _, lostReply := range []bool{false, true} {
			r := newRegion(t)
			r.strike = func(nth int, _ *http.Request) (before, after bool) {
				return nth == at && !lostReply, nth == at && lostReply
			}
			if err := r.prepare(allReadyHosts)(); err == nil || r.content() != "" {
				t.Fatalf("%v after %v", err, r.writes)
			}
			r.strike = nil
			r.must(r.prepare(allReadyHosts)())
			r.wantPrepared()
		}
	}
}

func TestAMAASThatWasSetUpByHandKeepsItsUser(t *testing.T) {
	r := newRegion(t)
	r.Edit(func(site *simmaas.Site) {
		site.Pools, site.Hosts[0].Pool = append(site.Pools, "kubernetes"), "kubernetes"
	})
	r.refuses("exists and has hosts, such as metal-01", r.prepare())
	r.Edit(func(site *simmaas.Site) {
		site.Users = append(site.Users, simmaas.User{Name: "nodeyard", Admin: true, Key: simmaas.OperatorKey})
	})
	r.refuses("pass it in $MAAS_API_KEY", r.prepare())
	r.env["MAAS_API_KEY"] = simmaas.AdminKey
	r.refuses("is that of admin", r.prepare())
	r.refuses("never stored", r.prepare(func(o *prepare.MAASOptions) { o.User = "admin" }))
	r.env["MAAS_API_KEY"] = simmaas.OperatorKey
	r.refuses("or this one to use it", r.prepare())
	r.env[prepare.MAASAdminVariable] = simmaas.OperatorKey
	r.refuses("never stored", r.prepare())
	r.env[prepare.MAASAdminVariable] = simmaas.AdminKey
	r.must(r.prepare(func(o *prepare.MAASOptions) { o.Pool = "kubernetes" })())
	r.wantSaid("That overwrites its system")
	r.wantSaid("As an admin, nodeyard can")
	if file := r.load(); len(r.writes) > 0 || file.Data["MAAS_API_KEY"] != simmaas.OperatorKey || file.Site.DNSDomain != "maas" {
		t.Errorf("after %v the file is\n%s", r.writes, r.content())
	}
	r.changesNothing(r.prepare())
}

func TestTheFileOfAnotherMAASStays(t *testing.T) {
	r := newRegion(t)
	r.must(r.prepare()())
	r.refuses("holds the credentials for http://maas.test:5240/MAAS", r.prepare(func(o *prepare.MAASOptions) { o.URL = "http://other.test:5240" }))
	r.refuses("holds a key of nodeyard", r.prepare(func(o *prepare.MAASOptions) { o.User = "other" }))
	reinstalled := newRegion(t)
	reinstalled.file = r.file
	reinstalled.refuses("holds a key that MAAS refuses", reinstalled.prepare())
}

func TestOnlyFreeHostsThatWereChosenAreMoved(t *testing.T) {
	r := newRegion(t)
	hosts := func(names ...string) maasFlag { return func(o *prepare.MAASOptions) { o.Hosts = names } }
	r.refuses("metal-03 is Deployed", r.prepare(hosts("metal-01", "metal-03")))
	r.refuses("there is no host metal-09", r.prepare(hosts("metal-09")))
	r.must(r.prepare(func(o *prepare.MAASOptions) { o.Prompter = r.typing("metal-03", "metal-02", "y") })())
	r.wantSaid("These hosts are Ready: metal-01, metal-02.")
	r.wantPools("default kubernetes default theirs")

	err := r.prepare(hosts("h00001"), func(o *prepare.MAASOptions) {
		taken := meanwhile(func() {
			r.Edit(func(site *simmaas.Site) { site.Hosts[0].Status, site.Hosts[0].Owner = simmaas.Allocated, "admin" })
		})
		o.Prompter = prompt.Scripted(io.MultiReader(taken, strings.NewReader("y\n")), &r.said, false)
	})()
	if err == nil || !strings.Contains(err.Error(), "it is now Allocated") {
		t.Error(err)
	}
	r.wantPools("default kubernetes default theirs")
}

func TestMAASNeedsAnAdminAndLocalUsers(t *testing.T) {
	r := newRegion(t)
	r.Edit(func(site *simmaas.Site) {
		site.Users = append(site.Users, simmaas.User{Name: "operator", Key: simmaas.OperatorKey})
	})
	for key, want := range map[string]string{"": "$MAAS_ADMIN_API_KEY", "password": "three parts", simmaas.OperatorKey: "not an admin", simmaas.AdminKey + "x": "401"} {
		r.env[prepare.MAASAdminVariable] = key
		r.refuses(want, r.prepare())
	}
	r.env[prepare.MAASAdminVariable] = simmaas.AdminKey
	r.Edit(func(site *simmaas.Site) { site.Users[0].External = true })
	r.refuses("identity service", r.prepare())
}

func TestNoKeyGoesOutInTheClearUnasked(t *testing.T) {
	r := newRegion(t)
	r.serve(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		http.Redirect(w, request, "https://tls.test:5443"+request.URL.RequestURI(), http.StatusMovedPermanently)
	}), nil, "tls.test:5240")
	r.serve(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "{}") }), nil, "other.test:5240")
	for location, want := range map[string]string{
		"maas.test": "give http://maas.test:5240/MAAS", "maas.test:5240": "give http://maas.test:5240/MAAS",
		"http://tls.test:5240": "redirects to https://tls.test:5443/MAAS: run", "http://other.test:5240": "does not answer as MAAS does",
	} {
		if r.refuses(want, r.prepare(func(o *prepare.MAASOptions) { o.URL = location })); r.signed > 0 {
			t.Errorf("%s got the key", location)
		}
	}
}

func TestMAASWithTLS(t *testing.T) {
	r, ca := newRegion(t), must(pki.NewCA("company"))
	own := must(ca.Issue(pki.Identity{Name: "maas", Hosts: []string{"maas.test"}}))
	r.serve(r.Simulator, &own, "maas.test:5443", "alias.test:5443")
	secure := func(o *prepare.MAASOptions) { o.URL = "maas.test" }
	pinned := func(o *prepare.MAASOptions) { o.Fingerprint = fingerprintOf(own) }
	for want, run := range map[string]func() error{
		"--yes trusts no certificate": r.prepare(secure), "has no certificate to check": r.prepare(pinned),
		"use a name that it lists": r.prepare(pinned, func(o *prepare.MAASOptions) { o.URL = "https://alias.test:5443" }),
	} {
		if r.refuses(want, run); r.signed > 0 {
			t.Errorf("%s: it sent the key", want)
		}
	}
	r.must(r.prepare(secure, pinned)())
	r.wantSaid("will trust only that certificate")
	r.changesNothing(r.prepare(secure))

	r.must(r.prepare(secure, func(o *prepare.MAASOptions) { o.CAFile = r.fileWith(strings.ReplaceAll(string(ca.Cert), "\n", "\r\n")) })())
	if got := r.load().Data["MAAS_CA_CERT"]; !strings.Contains(got, string(ca.Cert)) {
		t.Errorf("the CA is\n%s", got)
	}
}

func TestThePrintedMAASCommandsDoTheSame(t *testing.T) {
	r := newRegion(t)
	r.must(r.prepare(func(o *prepare.MAASOptions) { o.URL, o.Print = "", true })())
	r.wantInManual("backends/maas/README.md")

	// A server's text stays one word.
	const odd = "a'b $(reboot)"
	r.Edit(func(site *simmaas.Site) { site.Hosts[1].SystemID = odd })
	r.must(r.prepare(allReadyHosts, func(o *prepare.MAASOptions) { o.Print = true })())
	if _, err := os.Stat(r.file); err == nil || len(r.writes) > 0 {
		t.Errorf("it wrote the file, or %v", r.writes)
	}
	for _, args := range r.calls(`PROFILE=admin; maas() { shift; note "$@"; }; sudo() { :; }; openssl() { echo random; }`, r.printed.String()) {
		method, path, form := http.MethodPost, strings.ReplaceAll(args[0], "-", "")+"/", url.Values{}
		if args[1] == "update" {
			method, path = http.MethodPut, "machines/"+url.PathEscape(args[2])+"/"
		}
		for _, arg := range args {
			if name, value, is := strings.Cut(arg, "="); is {
				form.Set(name, value)
			}
		}
		reply := httptest.NewRecorder()
		if r.ServeHTTP(reply, maasuser.Request("http://maas.test/MAAS", simmaas.AdminKey, method, path, form)); reply.Code != http.StatusOK {
			t.Fatalf("%v: %s", args, reply.Body)
		}
	}
	r.env["MAAS_API_KEY"] = r.user("nodeyard").Key
	r.must(r.prepare()())
	r.wantPrepared()
}
