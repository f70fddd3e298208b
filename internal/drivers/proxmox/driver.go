// Package proxmox is the driver for Proxmox VE 8 and 9.
//
// A VMID proves nothing, because Proxmox hands a freed one out again at once. A VM is ours only
// while its description bears our mark and, once it has run, its SMBIOS UUID is in the provider ID.
package proxmox

import (
	"context"
	"errors"
	"math/rand/v2"
	"regexp"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/util/version"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/driver"
	"github.com/nodeyard/nodeyard/internal/driver/httpkit"
)

// Backend describes Proxmox VE to the manager.
var Backend = driver.Backend{
	Name: "proxmox",
	Kinds: driver.Kinds{
		Machine: &infrav1.ProxmoxMachine{}, MachineList: &infrav1.ProxmoxMachineList{},
		Template: &infrav1.ProxmoxMachineTemplate{}, TemplateList: &infrav1.ProxmoxMachineTemplateList{},
		Cluster: &infrav1.ProxmoxCluster{}, ClusterList: &infrav1.ProxmoxClusterList{},
		Image: &infrav1.ProxmoxImage{}, ImageList: &infrav1.ProxmoxImageList{},
	},
	// A request waits for one of a host's three workers, and is then forwarded for at most 30 s.
	SettleTime:       5 * time.Minute,
	ParseCredentials: parseCredentials,
	InstanceID:       instanceID,
	MachineSettings:  driver.MachineSettings(settingsOf),
	ClusterSettings:  driver.ClusterSettings(func(c *infrav1.ProxmoxCluster) infrav1.ProxmoxClusterSettings { return c.Spec.ProxmoxClusterSettings }),
	ShapeOf:          shapeOf,
	PlanEndpoint:     planEndpoint,
	AddressNeeds:     addressNeeds,
	Describe:         describe,
	CSIDriver:        csiDriver,
	LocalIDs:         true,
	StartsWithHost:   true,
	Migrates:         true,
}

const (
	oldestMajorVersion = 8
	providerIDPrefix   = "proxmox://"
)

type machine = driver.TypedMachine[Settings]

// Driver is one connection to a Proxmox cluster.
type Driver struct {
	client *client
	random *rand.Rand

	catalog *catalog
	memory  memory
	slots   storageSlots
	watch   taskWatch
	routes  uploadRoutes
	// tooSmall has a lackOfRoom under each roomKey.
	tooSmall sync.Map
	pci      *pciUsers
	// cpuModels and processors are by host.
	processors *httpkit.CachedByKey[string, processorReply]
	cpuModels  *httpkit.CachedByKey[string, []cpuModelReply]
}

func typed(request driver.Machine) machine {
	m := driver.WithSettings[Settings](request)
	m.Settings.image = request.Image
	return m
}

var (
	_ driver.Driver              = &Driver{}
	_ driver.FailureDomainLister = &Driver{}
	_ driver.ShapeReader         = &Driver{}
	_ driver.Preflighter         = &Driver{}
)

func newDriver(c *client, environment driver.Environment) *Driver {
	return &Driver{
		client: c, random: rand.New(environment.Random), catalog: newCatalog(c, environment.CacheFor), pci: newPCIUsers(c, environment.CacheFor),
		processors: cachedGet[processorReply](c, environment.CacheFor, func(host string) string { return hostPath(host) + "/status" }, nil),
		cpuModels:  cachedGet[[]cpuModelReply](c, environment.CacheFor, func(host string) string { return hostPath(host) + "/capabilities/qemu/cpu" }, nil),
	}
}

// Identify implements driver.Driver.
func (d *Driver) Identify(ctx context.Context) (driver.Identity, error) {
	reply, err := get[versionReply](ctx, d.client, "/version", nil)
	if err != nil {
		return driver.Identity{}, err
	}
	release, err := version.ParseGeneric(reply.Version)
	if err != nil || release.Major() < oldestMajorVersion {
		return driver.Identity{}, driver.Errorf(driver.Misconfigured,
			"the server's version is %q, and Nodeyard needs Proxmox VE %d or later: upgrade Proxmox, or correct %s", driver.OneLine(reply.Version), oldestMajorVersion, urlKey)
	}
	d.catalog.release.Store(release)
	return d.client.identity(), nil
}

var providerIDForm = regexp.MustCompile(`^` + providerIDPrefix + `[0-9a-fA-F]{8}(-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}$`)

func instanceID(providerID, vmid string) (string, error) {
	switch {
	case !providerIDForm.MatchString(providerID):
		return "", errors.New("it is not a valid provider ID for Proxmox, which must hold the VM's SMBIOS UUID; correct or remove spec.providerID")
	case vmid == "":
		return "", errors.New("Proxmox cannot find a VM by its UUID; set spec.virtualMachineID too") //nolint:staticcheck // It is a name.
	}
	return vmid, nil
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
	case driver.GoalBootstrapRemoved:
		return d.nextBootstrapRemoved(ctx, m)
	case driver.GoalMoved:
		return d.nextMoved(ctx, m)
	case driver.GoalDisabled:
		return d.nextDisabled(ctx, m)
	default:
		return driver.Observe(ctx, d, request)
	}
}
