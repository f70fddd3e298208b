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
	"time"

	"k8s.io/apimachinery/pkg/util/version"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/driver"
)

// Backend describes Proxmox VE to the manager.
var Backend = driver.Backend{
	Name: "proxmox",
	// A request waits for one of a host's three workers, and is then forwarded for at most 30 s.
	SettleTime:       5 * time.Minute,
	ParseCredentials: parseCredentials,
	InstanceID:       instanceID,
	LocalIDs:         true,
	StaticAddresses:  true,
	StartsWithHost:   true,
}

const (
	oldestMajorVersion = 8
	providerIDPrefix   = "proxmox://"
)

type machine = driver.Machine[Settings]

type Driver struct {
	client *client
	random *rand.Rand

	catalog *catalog
	memory  memory
	slots   storageSlots
	watch   taskWatch
	routes  uploadRoutes
}

var (
	_ driver.MachineDriver[Settings]                             = &Driver{}
	_ driver.Describer[Settings]                                 = &Driver{}
	_ driver.ShapeDriver[Settings]                               = &Driver{}
	_ driver.AddressConsumer[Settings]                           = &Driver{}
	_ driver.BootstrapRemover[Settings]                          = &Driver{}
	_ driver.BootstrapFinder[Settings]                           = &Driver{}
	_ driver.Preflighter[Settings]                               = &Driver{}
	_ driver.Reviewer[Settings]                                  = &Driver{}
	_ driver.EndpointPlanner[infrav1.ProxmoxClusterSettings]     = &Driver{}
	_ driver.FailureDomainDriver[infrav1.ProxmoxClusterSettings] = &Driver{}
)

func newDriver(c *client, environment driver.Environment) *Driver {
	return &Driver{client: c, random: rand.New(environment.Random), catalog: newCatalog(c, environment.CacheFor)}
}

// Identify implements driver.Connection.
func (d *Driver) Identify(ctx context.Context) (driver.Identity, error) {
	reply, err := get[versionReply](ctx, d.client, "/version", nil)
	if err != nil {
		return driver.Identity{}, err
	}
	release, err := version.ParseGeneric(reply.Version)
	if err != nil || release.Major() < oldestMajorVersion {
		return driver.Identity{}, driver.Errorf(driver.Misconfigured,
			"the server's version is %q, and Nodeyard needs Proxmox VE %d or later: upgrade it, or correct %s", driver.OneLine(reply.Version), oldestMajorVersion, urlKey)
	}
	d.catalog.release.Store(release)
	return d.client.identity(), nil
}

var providerIDForm = regexp.MustCompile(`^` + providerIDPrefix + `[0-9a-fA-F]{8}(-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}$`)

func instanceID(providerID, vmid string) (string, error) {
	switch {
	case !providerIDForm.MatchString(providerID):
		return "", errors.New("it is no provider ID of proxmox, which holds the VM's SMBIOS UUID; correct or remove spec.providerID")
	case vmid == "":
		return "", errors.New("Proxmox cannot find a VM by its UUID; set spec.virtualMachineID too") //nolint:staticcheck // It is a name.
	}
	return vmid, nil
}
