// Package hivelocity is the driver for Hivelocity's dedicated servers. It reloads devices that the
// user has opted in by tag, and has no way to buy or cancel one.
package hivelocity

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/pflag"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/driver"
)

// vendorURL is that of Hivelocity's API.
const vendorURL = "https://core.hivelocity.net/api/v2"

// Backend describes Hivelocity to the manager.
var Backend = Options{}.Backend()

// Options are the manager's settings for Hivelocity.
type Options struct {
	// URL is for credentials that name none.
	URL string
}

func addFlags(fs *pflag.FlagSet) driver.Options {
	o := &Options{}
	fs.StringVar(&o.URL, "hivelocity-url", vendorURL, "URL of Hivelocity's API, for credentials that do not set one.")
	return o
}

// Validate implements driver.Options.
func (o Options) Validate() error {
	if _, ok := parseURL(o.URL); !ok {
		return errors.New("--hivelocity-url must be a plain http:// or https:// URL")
	}
	return nil
}

// Backend implements driver.Options.
func (o Options) Backend() driver.Backend {
	return driver.Backend{
		Name: "hivelocity",
		Kinds: driver.Kinds{
			Machine: &infrav1.HivelocityMachine{}, MachineList: &infrav1.HivelocityMachineList{},
			Template: &infrav1.HivelocityMachineTemplate{}, TemplateList: &infrav1.HivelocityMachineTemplateList{},
			Cluster: &infrav1.HivelocityCluster{}, ClusterList: &infrav1.HivelocityClusterList{},
			Remediation: &infrav1.HivelocityRemediation{}, RemediationList: &infrav1.HivelocityRemediationList{},
		},
		AddFlags: addFlags,
		// The vendor states no bound. This covers a request's delay and the time until its reload shows,
		// which was 16 s in a recording, and costs nothing beside that reload's 16 minutes.
		SettleTime:       7 * time.Minute,
		ParseCredentials: o.parseCredentials,
		KeyName:          apiKeyKey,
		InstanceID:       instanceID,
		MachineSettings:  driver.MachineSettings(settingsOf),
		ClusterSettings: driver.ClusterSettings(func(c *infrav1.HivelocityCluster) infrav1.HivelocityClusterSettings {
			return c.Spec.HivelocityClusterSettings
		}),
		ShapeOf:           shapeOf,
		ReservesInstances: true,
		FixedAddresses:    true,
	}
}

// The names of the calls that are recorded in claims. Once answered, each stays in flight as a task
// until its effect shows.
const (
	callMark       = "mark"
	callUnmark     = "unmark"
	callQuarantine = "quarantine"
	callShutdown   = "shutdown"
	callBoot       = "boot"
	callInstall    = "install"
	callWipe       = "wipe"
)

const defaultReloadTimeout = time.Hour

// Settings are a machine's, with what it inherits from its cluster.
type Settings struct {
	infrav1.HivelocityMachineSettings
	// ClusterName and Cluster are those of the HivelocityCluster, if there is one.
	ClusterName string
	Cluster     infrav1.HivelocityClusterSettings
}

// settingsOf takes a cluster that may be nil.
func settingsOf(m *infrav1.HivelocityMachine, c *infrav1.HivelocityCluster) Settings {
	settings := Settings{HivelocityMachineSettings: m.Spec.HivelocityMachineSettings}
	if c != nil {
		settings.ClusterName, settings.Cluster, settings.SSHKey = c.Name, c.Spec.HivelocityClusterSettings, cmp.Or(settings.SSHKey, c.Spec.SSHKey)
	}
	return settings
}

// shapeOf knows no sizes, since the API has no field for a device's CPUs or memory.
func shapeOf(driver.Machine) (driver.Shape, error) {
	return driver.Shape{NodeShape: driver.Hardware{Architecture: infrav1.ArchitectureAmd64}.Node()}, nil
}

func (s Settings) reloadTimeout() time.Duration {
	if s.ReloadTimeout == nil {
		return defaultReloadTimeout
	}
	return s.ReloadTimeout.Duration
}

type machine = driver.TypedMachine[Settings]

// Driver is one connection to Hivelocity.
type Driver struct {
	client  *client
	catalog *catalog
	memory  memory
	// tick is the time between polls of work in flight. All of the driver's own waits derive from it
	// and from the settle time.
	tick, settleTime time.Duration
}

func typed(m driver.Machine) machine { return driver.WithSettings[Settings](m) }

var (
	_ driver.Driver              = &Driver{}
	_ driver.FailureDomainLister = &Driver{}
)

func newDriver(c *client, environment driver.Environment) *Driver {
	return &Driver{client: c, catalog: newCatalog(c, environment.CacheFor), memory: newMemory(), tick: environment.CacheFor, settleTime: environment.SettleTime}
}

// Identify implements driver.Driver. The API cannot say whose key it is. Devices name their
// account, which outlasts a key, and the key's digest outlasts the account's last device.
func (d *Driver) Identify(ctx context.Context) (driver.Identity, error) {
	devices, err := poll[[]device](ctx, d.client, devicesPath)
	sum := sha256.Sum256([]byte(d.client.key))
	identity := driver.Identity{Server: d.client.server, User: fmt.Sprintf("key-%x", sum[:6])}
	if len(devices) > 0 {
		identity.User += fmt.Sprintf(" client-%d", slices.MinFunc(devices, func(a, b device) int { return cmp.Compare(a.ClientID, b.ClientID) }).ClientID)
	}
	return identity, err
}

// List implements driver.Driver, with one request whatever the scope.
func (d *Driver) List(ctx context.Context, scope driver.Scope) ([]driver.Instance, error) {
	devices, err := poll[[]device](ctx, d.client, devicesPath)
	if err != nil {
		return nil, err
	}
	devices = slices.DeleteFunc(devices, func(dev device) bool {
		return !dev.Tags.optedIn() && !dev.Tags.has(markTag) && !slices.Contains(scope.IDs, dev.id())
	})
	if d.memory.lacksHardware(devices) {
		all, err := poll[[]hardware](ctx, d.client, bareMetalPath)
		if err != nil {
			return nil, err
		}
		d.memory.noteHardware(devices, all)
	}
	d.memory.noteList(devices)
	instances := make([]driver.Instance, len(devices))
	for i, dev := range devices {
		instances[i] = d.instance(dev)
	}
	return instances, nil
}

func (d *Driver) instance(dev device) driver.Instance {
	return dev.instance(d.memory.hardwareOf(dev.id()).Location)
}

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
