package overview

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	ctrlmetrics "sigs.k8s.io/controller-runtime/pkg/metrics"

	"github.com/nodeyard/nodeyard/internal/controller/metrics"
	"github.com/nodeyard/nodeyard/internal/driver"
	"github.com/nodeyard/nodeyard/internal/driver/account"
)

var descriptions []*prometheus.Desc

func gauge(name, help string, labels ...string) *prometheus.Desc {
	description := metrics.ScrapedGauge(name, help, labels...)
	descriptions = append(descriptions, description)
	return description
}

var (
	siteUp = gauge("nodeyard_site_up", "1 if the manager can read a server's hosts, and else 0. While it cannot, the server's hosts have no metrics.", "backend", "server")

	hostUp = gauge("nodeyard_host_up", "1 if the back end shows a hypervisor online or a server powered on, and 0 if it shows that one down. A free server has no value.",
		"backend", "server", "host")
	hostMaintenance = gauge("nodeyard_host_maintenance", "1 for each host that has a HostMaintenance, with its mode.", "backend", "server", "host", "mode")
	hostMachines    = gauge("nodeyard_host_machines", "Number of this management cluster's machines on a hypervisor.", "backend", "server", "host")
	hostMemory      = gauge("nodeyard_host_memory_bytes", "Memory of a hypervisor.", "backend", "server", "host")
	hostMemoryUsed  = gauge("nodeyard_host_memory_allocated_bytes",
		"Memory that is allocated to a hypervisor's guests, running or not. For a token that cannot see all guests, it is at least the memory in use.", "backend", "server", "host")
	hostCores       = gauge("nodeyard_host_cores", "Number of a hypervisor's CPU threads.", "backend", "server", "host")
	hostCoresUsed   = gauge("nodeyard_host_cores_allocated", "Number of cores that a hypervisor's guests have.", "backend", "server", "host")
	hostDevices     = gauge("nodeyard_host_devices", "Number of a hypervisor's devices in a PCI mapping, or of one type of their shares.", "backend", "server", "host", "device")
	hostDevicesUsed = gauge("nodeyard_host_devices_allocated", "Number of those devices or shares that guests have.", "backend", "server", "host", "device")
	storageSize     = gauge("nodeyard_storage_bytes", "Size of a storage for VMs' disks. A shared storage has no host.", "backend", "server", "host", "storage")
	storageUsed     = gauge("nodeyard_storage_used_bytes", "Space that is used on that storage.", "backend", "server", "host", "storage")

	freeHosts = gauge("nodeyard_free_hosts", "Number of MAAS hosts or Hivelocity devices that a new machine could get.", "backend", "server", "pool", "zone")
	freeByTag = gauge("nodeyard_free_hosts_by_tag", "Number of those free hosts that have a tag. A host counts once for each of its tags.", "backend", "server", "pool", "zone", "tag")
	usedHosts = gauge("nodeyard_used_hosts", "Number of MAAS hosts or Hivelocity devices that machines hold, or that are kept for them.", "backend", "server", "pool", "zone")

	rangeSize = gauge("nodeyard_addresses", "Number of addresses in a range or an IPAM pool that a cluster uses. At most 65,536 are counted of a range.", "range")
	rangeFree = gauge("nodeyard_free_addresses", "Number of those addresses that are free.", "range")

	survives = gauge("nodeyard_cluster_survives_host_loss",
		"1 if a cluster would pass a check after the loss of any one host, and else 0. The check is `quorum` for etcd's quorum, or `room` for room to replace the lost machines.",
		"object_namespace", "cluster_name", "check")
	upgradeRoom      = gauge("nodeyard_cluster_has_upgrade_room", "1 if a cluster has room to replace all its machines by its own rollout strategy, and else 0.", "object_namespace", "cluster_name")
	controlPlaneSize = gauge("nodeyard_cluster_control_plane_members", "Number of machines that a cluster's control plane is meant to have.", "object_namespace", "cluster_name")
	membersTogether  = gauge("nodeyard_cluster_most_members_on_one_host", "Largest number of a control plane's members that share a host.", "object_namespace", "cluster_name")
	movingMachines   = gauge("nodeyard_cluster_moving_machines", "Number of a cluster's VMs that Nodeyard is moving to another host.", "object_namespace", "cluster_name")
	keptHosts        = gauge("nodeyard_cluster_kept_hosts", "Number of hosts that are kept for a cluster's next machines.", "object_namespace", "cluster_name")
)

const (
	metricsInterval = time.Minute
	// metricsMaxAge is how old the figures may be that no poll shows, such as MAAS's free hosts.
	metricsMaxAge = 15 * time.Minute
	// metricsPatience is what a list of some thousand MAAS hosts takes.
	metricsPatience = 2 * time.Minute
)

// Collector serves the figures of `nodeyard status`. It works them out in the background, from the accounts'
// last polls, so a scrape calls nobody. A figure that is not known has no series.
type Collector struct {
	// Source needs no connections.
	Source Source
	// Accounts are by back end.
	Accounts map[string]*account.Pool

	latest atomic.Pointer[tally]
}

// SetupWithManager reports from when the manager leads.
func (c *Collector) SetupWithManager(mgr ctrl.Manager) error {
	return mgr.Add(manager.RunnableFunc(func(ctx context.Context) error {
		if err := ctrlmetrics.Registry.Register(c); err != nil {
			return err
		}
		c.Run(ctrl.LoggerInto(ctx, mgr.GetLogger()))
		return nil
	}))
}

// Run keeps the figures current until ctx ends.
func (c *Collector) Run(ctx context.Context) {
	var found *sync.Map
	var since time.Time
	// The first wait is for the accounts' first polls.
	for wait := metricsInterval / 4; ; wait = metricsInterval {
		select {
		case <-ctx.Done():
			return
		case <-time.After(wait):
		}
		if time.Since(since) >= metricsMaxAge {
			found, since = &sync.Map{}, time.Now()
		}
		source := c.Source
		source.Find = remembering(c.Source.Find, found)
		source.Connections, source.MaxAge, source.Patience = c.connections(), metricsMaxAge, metricsPatience
		report, err := Make(ctx, source)
		if err != nil && ctx.Err() == nil {
			ctrl.LoggerFrom(ctx).Error(err, "Could not work out the metrics of hosts and capacity")
		}
		c.Serve(report)
	}
}

// remembering spares the API server, since no cache has these kinds. It keeps no error.
func remembering(find Find, found *sync.Map) Find {
	return func(ctx context.Context, kind schema.GroupKind, key client.ObjectKey) (*unstructured.Unstructured, error) {
		name := kind.String() + " " + key.String()
		stored, _ := found.Load(name)
		if object, known := stored.(*unstructured.Unstructured); known {
			return object, nil
		}
		object, err := find(ctx, kind, key)
		if err == nil {
			object.SetManagedFields(nil)
			found.Store(name, object)
		}
		return object, err
	}
}

// Serve has scrapes show a report's figures, or none if it is nil.
func (c *Collector) Serve(report *Report) {
	t := tally{}
	if report != nil {
		t.addReport(report)
	}
	c.latest.Store(&t)
}

// connections take no turns at their accounts: those only keep the controllers' workers free, and the rate limit holds anyway.
func (c *Collector) connections() (all []Connection) {
	for _, name := range slices.Sorted(maps.Keys(c.Accounts)) {
		for _, a := range c.Accounts[name].Accounts() {
			identity, err := a.Identity()
			// The claims name the server of an account that has never worked.
			if lister, able := a.Driver().(driver.HostLister); able && identity.Server != "" && !errors.Is(err, account.ErrNotYet) {
				all = append(all, Connection{Backend: name, Identity: identity, Lister: lister, Err: err})
			}
		}
	}
	return all
}

// Describe implements prometheus.Collector.
func (*Collector) Describe(to chan<- *prometheus.Desc) {
	for _, description := range descriptions {
		to <- description
	}
}

// Collect implements prometheus.Collector.
func (c *Collector) Collect(to chan<- prometheus.Metric) {
	if t := c.latest.Load(); t != nil {
		for s, value := range *t {
			to <- prometheus.MustNewConstMetric(s.metric, prometheus.GaugeValue, value, strings.Split(s.labels, "\x00")...)
		}
	}
}

// series is a metric and its labels' values, with zero bytes between them.
type series struct {
	metric *prometheus.Desc
	labels string
}

// tally has each series once, also if several hosts report it.
type tally map[series]float64

// set cleans the labels. Servers may send any text, and a label must be UTF-8.
func (t tally) set(value float64, metric *prometheus.Desc, labels ...string) {
	clean := make([]string, len(labels))
	for i, label := range labels {
		clean[i] = strings.ToValidUTF8(strings.ReplaceAll(label, "\x00", ""), "?")
	}
	t[series{metric, strings.Join(clean, "\x00")}] = value
}

var truth = map[bool]float64{true: 1}

func (t tally) setUsage(u *Usage, total, used *prometheus.Desc, labels ...string) {
	if u != nil {
		t.set(float64(u.Total), total, labels...)
		t.set(float64(u.Used), used, labels...)
	}
}

func (t tally) setVerdict(v Verdict, metric *prometheus.Desc, labels ...string) {
	if v.Answer == Yes || v.Answer == No {
		t.set(truth[v.Answer == Yes], metric, labels...)
	}
}

func (t tally) addReport(report *Report) {
	for _, site := range report.Sites {
		t.set(truth[site.Error == ""], siteUp, site.Backend, site.Server)
		for _, host := range site.Hosts {
			t.addHost(site, host)
		}
		for _, stock := range site.Stock {
			t.set(float64(stock.Free), freeHosts, site.Backend, site.Server, stock.Pool, stock.Zone)
			t.set(float64(stock.InUse), usedHosts, site.Backend, site.Server, stock.Pool, stock.Zone)
			for tag, free := range stock.FreeByTag {
				t.set(float64(free), freeByTag, site.Backend, site.Server, stock.Pool, stock.Zone, tag)
			}
		}
	}
	for _, r := range report.Addresses {
		if r.Count != nil {
			t.set(float64(r.Count.Total), rangeSize, r.Name)
			t.set(float64(r.Count.Total-r.Count.Used), rangeFree, r.Name)
		}
	}
	for _, c := range report.Clusters {
		t.setVerdict(c.KeepsQuorum, survives, c.Namespace, c.Name, "quorum")
		t.setVerdict(c.RoomAfterHostLoss, survives, c.Namespace, c.Name, "room")
		t.setVerdict(c.RoomForUpgrade, upgradeRoom, c.Namespace, c.Name)
		t.set(float64(c.ControlPlane.Wanted), controlPlaneSize, c.Namespace, c.Name)
		t.set(float64(c.MostMembersOnOneHost), membersTogether, c.Namespace, c.Name)
		t.set(float64(c.KeptHosts), keptHosts, c.Namespace, c.Name)
		var moving float64
		for _, machine := range c.Machines {
			moving += truth[machine.MovingTo != ""]
		}
		t.set(moving, movingMachines, c.Namespace, c.Name)
	}
}

func (t tally) addHost(site Site, host Host) {
	at := func(more ...string) []string { return append([]string{site.Backend, site.Server, host.Name}, more...) }
	if host.Up != nil && (host.Hypervisor || host.Machines > 0) {
		t.set(truth[*host.Up], hostUp, at()...)
	}
	if host.Maintenance != "" {
		t.set(1, hostMaintenance, at(host.Maintenance)...)
	}
	if !host.Hypervisor {
		return
	}
	t.set(float64(host.Machines), hostMachines, at()...)
	t.setUsage(host.MemoryBytes, hostMemory, hostMemoryUsed, at()...)
	t.setUsage(host.Cores, hostCores, hostCoresUsed, at()...)
	for _, device := range host.Devices {
		t.setUsage(device.Count, hostDevices, hostDevicesUsed, at(device.Name)...)
	}
	for _, storage := range host.Storages {
		labels := at(storage.Name)
		if storage.Shared {
			labels[2] = ""
		}
		t.setUsage(storage.Bytes, storageSize, storageUsed, labels...)
	}
}
