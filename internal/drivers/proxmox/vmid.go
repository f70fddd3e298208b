package proxmox

import (
	"context"
	"net/http"
	"net/url"
	"slices"
	"strconv"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/driver"
	"github.com/nodeyard/nodeyard/internal/driver/httpkit"
)

// csiVMID is the one under which the Proxmox CSI driver files its volumes, unless it is told another. A
// VM with that VMID would own them all.
const csiVMID = 9999

// defaultVMIDs keeps clear of the low numbers that people use.
var defaultVMIDs = infrav1.ProxmoxVMIDRange{Start: 10_000, End: 999_999}

// maxProbes bounds the VMIDs that one pick asks Proxmox about.
const maxProbes = 50

func (s Settings) vmIDs() infrav1.ProxmoxVMIDRange {
	switch {
	case s.VirtualMachineID > 0:
		return infrav1.ProxmoxVMIDRange{Start: s.VirtualMachineID, End: s.VirtualMachineID}
	case s.VMIDRange != nil:
		return *s.VMIDRange
	default:
		return defaultVMIDs
	}
}

// pickVMID starts at a random place. Proxmox's own choice is the lowest free ID, which is the one
// that everyone else gets too, and the one at which a late call would be aimed.
func (d *Driver) pickVMID(ctx context.Context, pl planner, fleet driver.Fleet) (string, error) {
	ids := pl.settings.vmIDs()
	if ids.Start == csiVMID && ids.End == csiVMID {
		return "", driver.Errorf(driver.Misconfigured,
			"a VM with the VMID %d would own all volumes of Proxmox's CSI driver: choose another VMID in spec.virtualMachineID or spec.vmIDRange", csiVMID)
	}
	var volume string
	size, probes := ids.End-ids.Start+1, 0
	for i, start := int64(0), d.random.Int64N(size); i < size && probes < maxProbes; i++ {
		number := ids.Start + (start+i)%size
		id := strconv.FormatInt(number, 10)
		if _, listed := pl.site.guests[id]; listed || number == csiVMID || fleet.Held(id) {
			continue
		}
		probes++
		if !pl.granted.seeEveryGuest() {
			if free, err := isFree(ctx, d.client, id); err != nil {
				return "", err
			} else if !free {
				continue
			}
		}
		var err error
		if volume, err = d.volumeUnder(ctx, pl.site, id); volume == "" {
			return id, err
		}
	}
	switch {
	case size == 1 && volume != "":
		return "", driver.Errorf(driver.NoCapacity,
			"the volume %s is stored under the VMID %d, and a VM with that VMID would own it: choose another VMID, or remove the volume if nothing needs it", volume, ids.Start)
	case pl.settings.VirtualMachineID > 0:
		return "", driver.Errorf(driver.NoCapacity, "the VMID %d is in use: remove spec.virtualMachineID, or also set spec.providerID to adopt that VM", ids.Start)
	default:
		return "", driver.Errorf(driver.NoCapacity,
			"every VMID from %d to %d is used by a VM, a container, a volume or the CSI driver: widen spec.vmIDRange", ids.Start, ids.End)
	}
}

// volumeUnder returns a volume that is filed under a VMID on any host, or "" if the token sees none.
func (d *Driver) volumeUnder(ctx context.Context, site *site, id string) (string, error) {
	owned := func(v volumeReply) bool { return string(v.Owner) == id }
	for _, storage := range site.places("images") {
		volumes, err := d.catalog.disks.Get(ctx, storage)
		// The list may be from before a VM was destroyed.
		if slices.ContainsFunc(volumes, owned) {
			volumes, err = listVolumes(ctx, d.client, storage, url.Values{"vmid": {id}})
		}
		if err != nil {
			return "", err
		}
		if i := slices.IndexFunc(volumes, owned); i >= 0 {
			return driver.OneLine(volumes[i].ID), nil
		}
	}
	return "", nil
}

func listVolumes(ctx context.Context, c *client, storage placedStorage, filter url.Values) ([]volumeReply, error) {
	return get[[]volumeReply](ctx, c, storage.path()+"/content", filter)
}

// listDisks finds none on a storage that Proxmox cannot list, or one broken image or dead host would keep
// every machine from being made. A deletion spares a CSI volume whatever its VMID.
func listDisks(ctx context.Context, c *client, storage placedStorage) ([]volumeReply, error) {
	volumes, err := listVolumes(ctx, c, storage, url.Values{"content": {"images"}})
	if cannotList(err) {
		return nil, nil
	}
	return volumes, err
}

// cannotList is true for an error that is one storage's or its host's, and not the whole server's.
func cannotList(err error) bool {
	r, refused := httpkit.RefusalOf(err)
	return refused && !r.Inconclusive && r.Status != http.StatusUnauthorized
}
