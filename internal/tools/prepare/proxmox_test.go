package prepare_test

import (
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/nodeyard/nodeyard/internal/cli/prompt"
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
