// Package maas is the driver for Canonical's MAAS, 3.3 and later.
package maas

import (
	"context"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"sync"
	"time"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/driver"
)

// Backend describes MAAS to the manager.
var Backend = driver.Backend{
	Name: "maas",
	Kinds: driver.Kinds{
		Machine: &infrav1.MaasMachine{}, MachineList: &infrav1.MaasMachineList{},
		Template: &infrav1.MaasMachineTemplate{}, TemplateList: &infrav1.MaasMachineTemplateList{},
		Cluster: &infrav1.MaasCluster{}, ClusterList: &infrav1.MaasClusterList{},
	},
	// MAAS refuses a request signed more than 5 minutes ago, and retries one for up to 90 s.
	SettleTime:       7 * time.Minute,
	ParseCredentials: parseCredentials,
	InstanceID:       instanceID,
	MachineSettings: driver.MachineSettings(func(m *infrav1.MaasMachine, _ *infrav1.MaasCluster) infrav1.MaasMachineSettings {
		return m.Spec.MaasMachineSettings
	}),
	ClusterSettings: driver.ClusterSettings(func(c *infrav1.MaasCluster) infrav1.MaasClusterSettings { return c.Spec.MaasClusterSettings }),
	ShapeOf:         shapeOf,
	Describe:        describe,
	ErasesDisks:     true,
}

// The names of the calls that are recorded in claims.
const (
	callAllocate   = "allocate"
	callAnnotate   = "annotate"
	callDeploy     = "deploy"
	callAbort      = "abort"
	callQuarantine = "quarantine"
	callNoteOutage = "note-outage"
	callRelease    = "release"
	callPowerOn    = "power_on"
	callPowerOff   = "power_off"
	callCreateDNS  = "create-dns-record"
)

// idsPerRequest keeps a list's URL well below the 8 kB that proxies allow, and its time near 7 s.
const idsPerRequest = 200

type (
	machine = driver.TypedMachine[infrav1.MaasMachineSettings]
	cluster = driver.TypedCluster[infrav1.MaasClusterSettings]
)

// Driver is one connection to MAAS.
type Driver struct {
	client  *client
	catalog *catalog
	// tick is the time between polls of work in flight.
	tick, settleTime time.Duration

	mu   sync.Mutex
	self user
	// seekOwnerless is true until the first full list of a MAAS whose fixed hosts lose their owner.
	seekOwnerless bool
	// own holds the hosts that the last full list showed as this user's or as claimed, and those allocated since.
	own map[string]host
	// ready is by the encoded filter.
	ready map[string]*readyList
	// families has the CPU family of each host that was picked or listed.
	families map[string]string
	// failed holds the hosts whose last deployment by this process failed. They are picked last.
	failed map[string]bool
	// retried is when a host's failed release was last tried again.
	retried    map[string]time.Time
	eraseBoots map[string]eraseBoot
	erasing    map[string]erasureWatch
	// brokenComments saves reading the event log of a Broken host at each poll.
	brokenComments map[string]string
	// madeUpEndpoints is by the cluster's name. It serves `doctor`, whose clusters never get theirs.
	madeUpEndpoints map[string]string

	free             freeHosts
	managerNamespace string
}

func typedCluster(c driver.Cluster) cluster {
	return driver.WithClusterSettings[infrav1.MaasClusterSettings](c)
}

func typed(m driver.Machine) machine { return driver.WithSettings[infrav1.MaasMachineSettings](m) }

var (
	_ driver.Driver              = &Driver{}
	_ driver.EndpointKeeper      = &Driver{}
	_ driver.FailureDomainLister = &Driver{}
	_ driver.ShapeReader         = &Driver{}
	_ driver.Preflighter         = &Driver{}
)

func newDriver(c *client, environment driver.Environment) *Driver {
	return &Driver{
		client: c, catalog: newCatalog(c, environment.CacheFor), tick: environment.CacheFor, settleTime: environment.SettleTime, managerNamespace: environment.ManagerNamespace,
		own: map[string]host{}, ready: map[string]*readyList{}, failed: map[string]bool{}, retried: map[string]time.Time{},
		brokenComments: map[string]string{}, madeUpEndpoints: map[string]string{}, eraseBoots: map[string]eraseBoot{},
		erasing: map[string]erasureWatch{}, families: map[string]string{},
	}
}

// Identify implements driver.Driver.
func (d *Driver) Identify(ctx context.Context) (driver.Identity, error) {
	version, err := d.catalog.version.Get(ctx)
	if err != nil {
		return driver.Identity{}, err
	}
	if version.before(v33) {
		return driver.Identity{}, driver.Errorf(driver.Misconfigured,
			"MAAS %s at %s may create a virtual machine when asked for one particular host: upgrade MAAS to 3.3 or later", version, d.client.server)
	}
	self, err := d.whoami(ctx)
	if err != nil {
		return driver.Identity{}, err
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	d.self, d.seekOwnerless = self, version.before(v36)
	return driver.Identity{Server: d.client.server, User: self.Name}, nil
}

func (d *Driver) whoami(ctx context.Context) (user, error) {
	return send[user](ctx, d.client, request{method: http.MethodGet, path: "users/", op: "whoami"})
}

func (d *Driver) user() user {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.self
}

// List implements driver.Driver. It leaves free hosts to the pick, which knows where to look.
func (d *Driver) List(ctx context.Context, scope driver.Scope) ([]driver.Instance, error) {
	hosts := map[string]host{}
	list := func(filter url.Values) error {
		listed, err := get[[]host](ctx, d.client, "machines/", filter)
		for _, h := range listed {
			hosts[h.SystemID] = h
		}
		return err
	}
	if scope.All {
		for _, filter := range d.fullListFilters() {
			if err := list(filter); err != nil {
				return nil, err
			}
		}
	}
	missing := slices.DeleteFunc(slices.Clone(scope.IDs), func(id string) bool { return hosts[id].SystemID != "" })
	for ids := range slices.Chunk(missing, idsPerRequest) {
		if err := list(url.Values{"id": ids}); err != nil {
			return nil, err
		}
	}

	instances := make([]driver.Instance, 0, len(hosts))
	for _, h := range hosts {
		d.addBrokenComment(ctx, &h)
		d.watchErasure(&h)
		d.noteFamilies(h)
		instances = append(instances, h.instance())
	}
	if scope.All {
		d.mu.Lock()
		defer d.mu.Unlock()
		maps.DeleteFunc(hosts, func(_ string, h host) bool { return h.Status != statusReady && h.Owner != d.self.Name })
		d.own, d.seekOwnerless = hosts, false
		d.forgetStale()
	}
	return instances, nil
}

// fullListFilters find the hosts that may bear a mark.
func (d *Driver) fullListFilters() []url.Values {
	d.mu.Lock()
	defer d.mu.Unlock()
	filters := []url.Values{{"owner": {d.self.Name}}}
	// Only `orphans` needs those that were marked broken and fixed, and it makes one full list.
	if d.seekOwnerless {
		filters = append(filters, url.Values{"status": {"deployed"}, "power_state": {"off"}})
	}
	return filters
}

func hostPath(id string) string { return "machines/" + url.PathEscape(id) + "/" }

// Next implements driver.Driver.
func (d *Driver) Next(ctx context.Context, request driver.Machine, goal driver.Goal) (driver.Step, error) {
	switch m := typed(request); goal {
	case driver.GoalRunning:
		return d.nextRunning(ctx, m)
	case driver.GoalGone:
		return d.nextGone(ctx, m)
	case driver.GoalOff:
		return d.nextPower(ctx, m, driver.PowerOff)
	case driver.GoalOn:
		return d.nextPower(ctx, m, driver.PowerOn)
	case driver.GoalMarked:
		return d.nextMarked(ctx, m)
	default:
		return driver.Observe(ctx, d, request)
	}
}
