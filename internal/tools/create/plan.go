package create

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"net/netip"
	"slices"
	"strings"

	"k8s.io/utils/ptr"

	"github.com/nodeyard/nodeyard/internal/tools/prepare/credentials"
)

// plan is all that a manifest says.
type plan struct {
	// Answers has every value filled in.
	Answers
	Name string
	// Proxmox and MAAS are nil for a back end that is not used.
	Proxmox *proxmoxPlan
	MAAS    *maasPlan
}

// planner turns what the user said into a plan. It discovers what it can, and asks for the rest.
type planner struct {
	plan
	// said is what the user gave, by flag or when asked.
	said Answers
	user User
	web  http.RoundTripper
	// checkDomain fails for a domain that the user could not look names up in.
	checkDomain func(ctx context.Context, domain string) error
	// simulatedImage takes the place of Ubuntu's on a sandbox's site.
	simulatedImage Image

	// networks are those of the site, which the cluster's own must not hide.
	networks []netip.Prefix
	facts    []Fact
	notes    []string
}

func (p *planner) fact(label, format string, args ...any) {
	p.facts = append(p.facts, Fact{label, fmt.Sprintf(format, args...)})
}

func (p *planner) note(format string, args ...any) {
	p.notes = append(p.notes, fmt.Sprintf(format, args...))
}

// settle checks a value that is known, and asks for one that is not. field names it in any Answers.
func (p *planner) settle(ctx context.Context, field func(*Answers) *string, q Question) error {
	value := field(&p.Answers)
	if *value != "" {
		return q.checkGiven(*value)
	}
	answer, err := p.user.Ask(ctx, q)
	if *value = answer; len(q.Options) != 1 {
		*field(&p.said) = answer
	}
	return err
}

func (q Question) checkGiven(value string) (err error) {
	var values []string
	for _, option := range q.Options {
		values = append(values, option.Value)
	}
	if len(values) > 0 {
		err = oneOf(values...)(value)
	}
	if err == nil && q.Check != nil {
		err = q.Check(value)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", q.Flag, err)
	}
	return nil
}

// chooseLayout goes by the flags, then by the credentials that exist.
func chooseLayout(ctx context.Context, user User, a Answers) (Layout, error) {
	forProxmox, forMAAS := a.only(OnProxmox) != "", a.only(OnMAAS) != ""
	switch {
	case a.On != "":
		return a.On, nil
	case forProxmox && forMAAS:
		return Mixed, nil
	case forProxmox:
		return OnProxmox, nil
	case forMAAS:
		return OnMAAS, nil
	}
	var options []Option
	for _, option := range []Option{{string(OnProxmox), "All machines are VMs on Proxmox"}, {string(OnMAAS), "All machines are hosts of MAAS"}} {
		if _, err := credentials.Load(credentials.Backend(option.Value), ""); !errors.Is(err, fs.ErrNotExist) {
			options = append(options, option)
		}
	}
	switch len(options) {
	case 0:
		return "", errors.New("there are no credentials yet: run `nodeyard prepare proxmox` or `nodeyard prepare maas` first, or name a file with --proxmox-credentials or --maas-credentials")
	case 2:
		options = append(options, Option{string(Mixed), "The control plane is on Proxmox, and the workers are on MAAS"})
	}
	answer, err := user.Ask(ctx, Question{Text: "Where the machines run", Flag: "--on", Options: options})
	return Layout(answer), err
}

// complete fills in the plan from the sites, which are in the order of Layout.backends.
func (p *planner) complete(ctx context.Context, sites []*site) error {
	p.Version, p.CNI = cmp.Or(p.Version, DefaultVersion), cmp.Or(p.CNI, DefaultCNI)
	p.Cores, p.MemoryGiB = cmp.Or(p.Cores, new(DefaultCores)), cmp.Or(p.MemoryGiB, new(DefaultMemoryGiB))
	if p.SSHKeys == nil {
		p.SSHKeys = ownSSHKeys()
	}
	for _, s := range sites {
		planOn := p.planProxmox
		if s.Backend == credentials.MAAS {
			planOn = p.planMAAS
		}
		if err := planOn(ctx, s); err != nil {
			return err
		}
		for _, name := range hostnames(s.server) {
			address, _ := netip.ParseAddr(name)
			p.mustReach(address)
		}
	}
	if err := p.planOwnNetworks(); err != nil {
		return err
	}
	p.facts = slices.Insert(p.facts, 0, Fact{"Kubernetes", p.Release()})
	p.fact("CNI", "%s; Pods in %s, Services in %s", p.CNI, p.PodNetwork, p.ServiceNetwork)
	if keys := p.Keys(); len(keys) > 0 {
		p.fact("SSH", "%s, for the user ops", count(len(keys), "key"))
	} else {
		p.fact("SSH", "no key, so nobody can log in; --ssh-key adds one")
	}
	return nil
}

func (p *planner) mustReach(addresses ...netip.Addr) {
	for _, address := range addresses {
		if address.IsValid() {
			p.networks = append(p.networks, netip.PrefixFrom(address, address.BitLen()))
		}
	}
}

func (p *planner) planOwnNetworks() error {
	// A network that was given comes first, so that the other one's default gives way to it.
	avoiding := func(other string) []netip.Prefix {
		if network, err := parseSubnet(other); err == nil && (p.said.PodNetwork == "" || p.said.ServiceNetwork == "") {
			return append(slices.Clip(p.networks), network)
		}
		return p.networks
	}
	pods, err := ownNetwork("--pod-network", p.PodNetwork, podNetworks, avoiding(p.ServiceNetwork))
	if err != nil {
		return err
	}
	services, err := ownNetwork("--service-network", p.ServiceNetwork, serviceNetworks, avoiding(p.PodNetwork))
	if err != nil {
		return err
	}
	p.PodNetwork, p.ServiceNetwork = cmp.Or(p.PodNetwork, pods.String()), cmp.Or(p.ServiceNetwork, services.String())
	return checkOwnNetworks(pods, services, *p.Members+*p.Workers+1)
}

// Release is the version as Cluster API spells it.
func (p plan) Release() string { return "v" + strings.TrimPrefix(strings.TrimSpace(p.Version), "v") }

// Keys are the SSH keys for the manifest.
func (p plan) Keys() []string {
	return slices.DeleteFunc(slices.Clone(p.SSHKeys), func(key string) bool { return key == None })
}

// vmWorkers is the number of workers on Proxmox.
func (p plan) vmWorkers() int {
	if p.On != OnProxmox {
		return 0
	}
	return ptr.Deref(p.Workers, DefaultWorkers)
}

func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
