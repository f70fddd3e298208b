package create

import (
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/nodeyard/nodeyard/internal/drivers/maas"
	"github.com/nodeyard/nodeyard/internal/drivers/proxmox"
	simmaas "github.com/nodeyard/nodeyard/internal/sandbox/sim/maas"
	simproxmox "github.com/nodeyard/nodeyard/internal/sandbox/sim/proxmox"
	"github.com/nodeyard/nodeyard/internal/tools/pivot"
	"github.com/nodeyard/nodeyard/internal/tools/prepare/credentials"
)

const (
	clusterPath = "mine/cluster.yaml"
	publicKey   = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAECAwQFBgcICQoLDA0ODxAREhMUFRYXGBkaGxwdHh8g"
)

func dryRun(a Answers) Options { return Options{Answers: a, DryRun: true} }

func TestTheDefaultsPassDoctorOnEachLayout(t *testing.T) {
	for layout, c := range map[Layout]struct {
		answers Answers
		says    []string
	}{
		OnProxmox: {Answers{Addresses: addresses}, []string{
			"url: " + UbuntuMirror + "/releases/noble/release-20990101.1/" + ubuntuFile, "checksum: sha256:" + ubuntuSum,
			"replicas: 3", "class: proxmox\n          replicas: 2", "endpointHost, value: 198.18.64.20}", "addresses: [198.18.64.21-198.18.64.40]",
			"prefix: 20", "gateway: 198.18.64.1\n", "proxmoxDNSServers, value: [198.18.64.1]", "storage: local-lvm", "!proxmoxHosts", "!maas",
		}},
		OnMAAS: {Answers{On: OnMAAS, Endpoint: "198.18.0.10"}, []string{"replicas: 3", "class: maas\n          replicas: 2", "maasPool, value: default", "!roxmox", "!axSurge"}},
		Mixed:  {Answers{On: Mixed, Addresses: "198.18.64.20-24"}, []string{"nodeyard-on-proxmox", "class: maas\n          replicas: 2", "[198.18.64.21-198.18.64.24]"}},
	} {
		t.Run(string(layout), func(t *testing.T) {
			r := newRig(t, credentials.Proxmox, credentials.MAAS)
			r.realDoctor = true
			r.write(".ssh/id_ed25519.pub", publicKey+" me: #1 {laptop}\n")
			r.must(r.run(Options{Answers: c.answers}))
			r.has(r.output.String(), "Doctor found no problems", "!Warning", "!Unchecked", "The only record of its machines", "--registry HOST/PATH", "delete -f mine/cluster.yaml")
			written := r.read(clusterPath)
			r.has(written, append(c.says, `- "`+publicKey+` me: #1 {laptop}"`, "!"+simproxmox.PoolToken.Secret, "!"+simmaas.OperatorKey)...)
			if lines := strings.Count(written, "\n"); lines > 80 {
				t.Errorf("the manifest has %d lines", lines)
			}
			for _, private := range []string{secretFile, kubeconfigFile} {
				r.has(r.read("mine/.gitignore"), "/"+private+"\n")
				if info, err := os.Stat(filepath.Join("mine", private)); err != nil || info.Mode().Perm() != 0o600 {
					t.Errorf("%s: %v, %v", private, info, err)
				}
			}
		})
	}
}

func TestBadAnswersAreRefusedBeforeAnythingIsMade(t *testing.T) {
	r := newRig(t, credentials.Proxmox, credentials.MAAS)
	r.maas.Edit(func(site *simmaas.Site) { site.Hosts[5].NICs[0].Address = netip.MustParseAddr("198.18.0.77") })
	on := func(text string) Answers { return Answers{Addresses: text} }
	with := func(a Answers) Answers { return a.over(on(addresses)) }
	metal := func(endpoint string) Answers { return Answers{On: OnMAAS, Endpoint: endpoint} }
	for says, a := range map[string]Answers{
		"pass --on":                               {},
		"pass --addresses":                        {On: OnProxmox},
		"pass --endpoint":                         {On: OnMAAS},
		"choose from proxmox, maas, mixed":        {On: "pve"},
		"give all three numbers":                  with(Answers{Version: "1.34"}),
		"choose from v1.31 to v1.37":              with(Answers{Version: "v1.43.3"}),
		"as in 198.18.64.20-198.18.64.40":         on("198.18.64.40-198.18.64.20"),
		"give the first and the last":             on("198.18.64.0/24"),
		"need 7 addresses and it has 6":           on("198.18.64.20-25"),
		"need 4 addresses and it has 3":           {On: Mixed, Addresses: "198.18.64.20-22", Endpoint: "198.18.64.19"},
		"not inside the subnet 198.18.64.0/20":    on("198.18.79.250-198.18.80.10"),
		"the broadcast address":                   on("198.18.79.240-255"),
		"which belongs to the gateway":            on("198.18.64.1-40"),
		"198.18.64.4, which belongs to the host":  on("198.18.64.4-40"),
		"belongs to a name server":                with(Answers{NameServers: []string{"198.18.64.30"}}),
		"--endpoint: 198.18.64.3 belongs":         with(Answers{Endpoint: "198.18.64.3"}),
		"--gateway: 10.0.0.1 is not inside":       with(Answers{Gateway: "10.0.0.1"}),
		"--name-servers":                          with(Answers{NameServers: []string{"127.0.0.53"}}),
		"--pod-network 198.18.0.0/16 overlaps":    with(Answers{PodNetwork: "198.18.0.0/16"}),
		"overlaps 192.0.2.11/32":                  with(Answers{ServiceNetwork: "192.0.2.0/24"}),
		"overlaps 198.18.16.0/20":                 with(Answers{On: Mixed, PodNetwork: "198.18.16.0/21"}),
		"overlaps --service-network":              with(Answers{PodNetwork: "10.0.0.0/8", ServiceNetwork: "10.96.0.0/12"}),
		"does not suit 6 Nodes":                   with(Answers{PodNetwork: "10.244.0.0/22"}),
		"from /12 to /27":                         with(Answers{ServiceNetwork: "172.0.0.0/8"}),
		"needs an odd number":                     with(Answers{Members: new(2)}),
		"--memory is 4096: give a number of GiB":  with(Answers{MemoryGiB: new(4096)}),
		"choose from local-lvm, shared":           with(Answers{Storage: "local"}),
		"choose from vmbr0, vmbr1":                with(Answers{Bridge: "vmbr9"}),
		"choose from pve1, pve2, pve3":            with(Answers{Hosts: []string{"pve1", "pve9"}}),
		"pass --subnet":                           with(Answers{VLAN: new(20)}),
		"pass --gateway":                          {Addresses: "203.0.113.10-20", Bridge: "vmbr1", Subnet: "203.0.113.0/24"},
		"go together":                             with(Answers{ImageURL: "https://images.test/a.img"}),
		"would end up in the manifest":            with(Answers{ImageMirror: "https://me:secret@mirror.test"}),
		"status 404): pass --image-mirror":        with(Answers{ImageMirror: "https://mirror.test"}),
		"or give the URL of a manifest":           with(Answers{CNI: "cilium"}),
		"--addresses is for Proxmox":              with(Answers{On: OnMAAS}),
		"--maas-pool is for MAAS":                 with(Answers{On: OnProxmox, MAASPool: "default"}),
		"MAAS may give 198.18.9.9 to a host":      metal("198.18.9.9"),
		"198.18.0.1 belongs to the gateway":       metal("198.18.0.1"),
		"198.18.0.77 belongs to metal-06":         metal("198.18.0.77"),
		"in no subnet of the free hosts":          metal("198.18.64.20"),
		"start_ip=198.18.7.250 end_ip=198.18.8.9": {On: Mixed, Addresses: "198.18.7.249-198.18.8.9", Subnet: "198.18.0.0/20", Gateway: "198.18.0.1"},
		"needs 7 hosts of MAAS":                   Answers{Workers: new(4)}.over(metal("198.18.0.10")),
		"no free host of the pool default has":    Answers{Cores: new(64)}.over(metal("198.18.0.10")),
		`--maas-pool: there is no "other"`:        {MAASPool: "other"},
		"`nodeyard prepare proxmox` writes it":    {ProxmoxCredentials: filepath.Join(r.home, "absent")},
	} {
		r.refuses(Options{Answers: a}, says)
	}
	for _, name := range []string{"Mine", "my.cluster", "../mine", "1st", strings.Repeat("a", maxNameLength+1)} {
		r.refuses(Options{Name: name, Answers: on(addresses)}, "cannot be a cluster's name")
	}
	if exists("mine") {
		t.Error("files were written")
	}
	r.refuses(Options{Answers: on(addresses), Registry: pivot.Registry{Name: "elsewhere.test"}}, "no such registry")
	r.refuses(Options{Answers: with(Answers{Version: "v1.32.1"}), Registry: registry}, "cannot manage itself")
	if len(r.steps) > 0 {
		t.Errorf("it went on to %q", r.steps)
	}
}

func TestItAsksOnlyWhatTheSiteCannotSayAndAsksAgainAfterABadAnswer(t *testing.T) {
	r := newRig(t)
	r.refuses(dryRun(Answers{}), "run `nodeyard prepare proxmox` or `nodeyard prepare maas` first")
	r.prepare(credentials.Proxmox, credentials.Site{})
	r.answers = []string{"shared", "vmbr1", "203.0.113.7/24", "10.0.0.1", "203.0.113.1", "203.0.113.1-20", "203.0.113.10-20"}
	r.must(r.run(dryRun(Answers{})))
	r.has(r.output.String(), "{local-lvm lvmthin, 4056 GiB free, on 3 hosts}", "shared by 3 hosts", "{vmbr0 198.18.64.0/20}", "at least 7 addresses in 203.0.113.0/24",
		"10.0.0.1 is not inside", "belongs to the gateway", "!Resource pool", "!Where the machines run", "!Name servers for")
	r.has(r.read(clusterPath), "storage: shared", "proxmoxBridge, value: vmbr1", "prefix: 24", "gateway: 203.0.113.1", "proxmoxPool, value: kubernetes")

	// What was typed is not asked for again.
	r.must(r.run(dryRun(Answers{Workers: new(0)})))
	r.has(r.read(clusterPath), "[203.0.113.11-203.0.113.20]", "replicas: 0", "controlPlaneRunsWorkloads, value: true")
}

func TestTheControlPlaneFollowsTheHostsThatThereAre(t *testing.T) {
	r := newRig(t, credentials.Proxmox)
	r.proxmox.SetHostDown("pve3", true)
	r.refuses(dryRun(Answers{Addresses: addresses}), "but pve3 is offline")
	r.proxmox.SetHostDown("pve3", false)
	r.proxmox.Edit(func(site *simproxmox.Site) { site.Storage("local-lvm").Offline = []string{"pve3"} })
	r.refuses(dryRun(Answers{Addresses: addresses}), "local-lvm is not active on pve3")
	r.proxmox.Edit(func(site *simproxmox.Site) { site.Storage("local-lvm").Hosts = []string{"pve1", "pve2"} })
	r.must(r.run(dryRun(Answers{Addresses: addresses})))
	r.has(r.output.String(), "will not use pve3, where the storage local-lvm is missing", "The control plane has one machine", "only 2 hosts")
	r.has(r.read(clusterPath), "controlPlane:\n      replicas: 1", "proxmoxHosts, value: [pve1, pve2]")

	for free, says := range map[int][]string{
		1: {"controlPlane:\n      replicas: 1", "maas\n          replicas: 0", "RunsWorkloads", "!controlPlaneMaxSurge"},
		2: {"controlPlane:\n      replicas: 1", "maas\n          replicas: 1", "!RunsWorkloads"},
		3: {"controlPlane:\n      replicas: 3", "maas\n          replicas: 0", "RunsWorkloads", "controlPlaneMaxSurge, value: 0"},
		5: {"controlPlane:\n      replicas: 3", "maas\n          replicas: 2", "maxSurge: 0", "controlPlaneMaxSurge, value: 0"},
	} {
		r := newRig(t, credentials.MAAS)
		r.realDoctor = free == 3
		r.maas.Edit(func(site *simmaas.Site) {
			site.Hosts = site.Hosts[:free+1]
			site.Hosts[free].PowerType = simmaas.PowerManual
		})
		r.must(r.run(Options{Answers: Answers{Endpoint: "198.18.0.10"}}))
		r.has(r.output.String(), "its power type is Manual", "No host is left over", "overwrites its boot disk")
		r.has(r.read(clusterPath), says...)
	}
}

func TestTheClustersOwnNetworksGiveWayToTheSites(t *testing.T) {
	r := newRig(t, credentials.Proxmox)
	r.must(r.run(dryRun(Answers{Addresses: "10.100.0.10-30", Bridge: "vmbr1", Subnet: "10.100.0.0/24", Gateway: "10.100.0.1", NameServers: []string{"10.244.0.53"}})))
	r.has(r.read(clusterPath), "pods: {cidrBlocks: [172.28.0.0/16]}", "services: {cidrBlocks: [172.29.0.0/16]}")
}

func TestAResolverThatAnswersOnlyOnItsHostIsNotGivenToVMs(t *testing.T) {
	host := func(servers string) (h proxmox.SurveyedHost) {
		for server := range strings.FieldsSeq(servers) {
			h.NameServers = append(h.NameServers, netip.MustParseAddr(server))
		}
		return h
	}
	got := usableNameServers([]proxmox.SurveyedHost{host(""), host("127.0.0.53 100.100.100.100 fe80::1"), host("192.0.2.1 2001:db8::1 192.0.2.2"), host("192.0.2.9")})
	if !slices.Equal(got, []string{"192.0.2.1", "192.0.2.2"}) {
		t.Errorf("got %q", got)
	}
}

func TestAnEndpointMustBeOneThatMAASGivesToNoHost(t *testing.T) {
	at := func(last string) netip.Addr { return netip.MustParseAddr("192.0.2." + last) }
	for _, c := range []struct {
		last            string
		managed, ownsIt bool
		says            string
	}{{"15", true, false, ""}, {"50", true, false, "may give"}, {"50", true, true, ""}, {"150", true, false, "DHCP"}, {"15", false, false, "unmanaged"}, {"50", false, false, ""}} {
		subnet := maas.SurveyedSubnet{Prefix: netip.MustParsePrefix("192.0.2.0/24"), Managed: c.managed,
			Reserved: []maas.AddressSpan{{First: at("10"), Last: at("20")}}, Dynamic: []maas.AddressSpan{{First: at("100"), Last: at("200")}}}
		if err := checkUnassignable(at(c.last), span{at(c.last), at(c.last)}, subnet, maas.AddressUse{Reserved: c.ownsIt}); (err == nil) != (c.says == "") || (err != nil && !strings.Contains(err.Error(), c.says)) {
			t.Errorf("%+v: %v", c, err)
		}
	}
}

func TestSSHKeysAreReadAsPeopleSaveThem(t *testing.T) {
	r := newRig(t)
	utf16 := "\xff\xfe" + strings.Join(strings.Split(publicKey+"\r\n", ""), "\x00") + "\x00"
	for _, content := range []string{publicKey, "\ufeff# mine\r\n\r\n" + publicKey + "\r\n" + publicKey, utf16} {
		r.write("key", content)
		if keys, err := ReadSSHKeys([]string{"key"}); err != nil || !slices.Equal(keys, []string{publicKey}) {
			t.Errorf("%q: got %q, %v", content, keys, err)
		}
	}
	for content, says := range map[string]string{
		"-----BEGIN OPENSSH PRIVATE KEY-----\nhidden\n": "holds a private key", "---- BEGIN SSH2 PUBLIC KEY ----\n": "ssh-keygen -i",
		"": "holds no key", publicKey + "\n" + publicKey[:50] + "\nhidden": "line 2 of key", publicKey + " \x1b[2J": "line 1 of key",
	} {
		r.write("key", content)
		if _, err := ReadSSHKeys([]string{"key"}); err == nil || !strings.Contains(err.Error(), says) || strings.Contains(err.Error(), "hidden") {
			t.Errorf("%q: got %v", content, err)
		}
	}
	if _, err := ReadSSHKeys([]string{publicKey}); err == nil || !strings.Contains(err.Error(), "the name of a file") {
		t.Errorf("got %v", err)
	}
}

func TestValuesStayTextInTheManifest(t *testing.T) {
	for value, want := range map[string]string{"local-lvm": "local-lvm", "no": `"no"`, "100": `"100"`, "1e3": `"1e3"`, "null": `"null"`, "a,b": `"a,b"`, "a?b=c&d": `"a?b=c&d"`, "a\nb: c": `"a\nb: c"`} {
		if got := text(value); got != want {
			t.Errorf("%q is written as %s", value, got)
		}
	}
}

func TestOnARoutedSiteOnlyTheHostsInTheAddressesSubnetAreUsed(t *testing.T) {
	var hosts []proxmox.SurveyedHost
	for i, text := range []string{"10.1.0.0/24", "10.2.0.0/24", "10.2.0.0/24"} {
		subnet := netip.MustParsePrefix(text)
		hosts = append(hosts, proxmox.SurveyedHost{Name: string(rune('a' + i)), Networks: map[string]proxmox.SurveyedNetwork{"vmbr0": {Subnet: subnet, Gateway: subnet.Addr().Next()}}})
	}
	p := &planner{plan: plan{Answers: Answers{Bridge: "vmbr0", Addresses: "10.2.0.10-30"}}}
	subnet, err := p.settleSubnet(t.Context(), hosts)
	if kept := hostNames(p.keepInSubnet(hosts, subnet)); err != nil || p.Gateway != "10.2.0.1" || !slices.Equal(kept, []string{"b", "c"}) {
		t.Errorf("got the gateway %s and the hosts %q, %v", p.Gateway, kept, err)
	}
}

func TestAMAASClusterMustBeAbleToBeReachedAndToReachMAAS(t *testing.T) {
	r := newRig(t)
	r.prepare(credentials.MAAS, credentials.Site{Pool: "default", DNSDomain: "lab"})
	r.maas.Edit(func(site *simmaas.Site) {
		for _, host := range site.Hosts {
			host.Architecture = "arm64/generic"
		}
	})
	command := Options{DryRun: true, Registry: registry}
	r.stopAt("look up the domain")
	r.refuses(command, "cannot look up MAAS's domain lab")
	r.before = nil
	r.must(r.run(command))
	if r.has(r.read(clusterPath), "maasDNSDomain, value: lab", "!endpointHost"); !slices.Equal(r.architectures, []string{"arm64"}) {
		t.Errorf("the image is for %q", r.architectures)
	}
	// The Secret follows the credentials until it is applied.
	r.edit("config/nodeyard/maas.yaml", "maas.test", "maas.localhost")
	r.refuses(command, "reach MAAS as maas.localhost")
}
