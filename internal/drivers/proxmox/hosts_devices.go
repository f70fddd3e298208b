package proxmox

import (
	"context"
	"maps"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/nodeyard/nodeyard/internal/driver"
)

// readersAtOnce is how many requests a report has under way. A host has three workers, and most requests are forwarded.
const readersAtOnce = 6

// countDevices fills in the hosts' Devices. What cannot be counted is left unknown.
func (d *Driver) countDevices(ctx context.Context, site *site, hosts []driver.Host, query driver.HostQuery) error {
	mappings, err := d.catalog.mappings.Get(ctx, "pci")
	if err != nil {
		return err
	}
	var readers errgroup.Group
	readers.SetLimit(readersAtOnce)
	for i := range hosts {
		if slices.ContainsFunc(mappings, func(m mappingReply) bool { return len(m.on(hosts[i].ID)) > 0 }) {
			readers.Go(func() error {
				hosts[i].Devices = d.devicesOf(ctx, site, hosts[i], mappings, query)
				return nil
			})
		}
	}
	return readers.Wait()
}

func (d *Driver) devicesOf(ctx context.Context, site *site, host driver.Host, mappings []mappingReply, query driver.HostQuery) []driver.Device {
	h := newPCIHost(host.ID, mappings)
	counted := site.online(host.ID) && d.findHolders(ctx, &h, site, host, query) == nil
	var shared []pciUse
	for _, m := range mappings {
		if m.Mediated.bool() {
			shared = append(shared, pciUse{mapping: m.ID, mdev: "any"})
		}
	}
	counted = counted && readShares(ctx, &h, host.ID, shared, d.pci.shares.Get) == nil
	var devices []driver.Device
	for _, mapping := range slices.Sorted(maps.Keys(h.paths)) {
		switch total := len(h.paths[mapping]); {
		case total == 0:
		case !counted:
			devices = append(devices, driver.Device{Name: mapping})
		default:
			free := max(h.free(pciUse{mapping: mapping}), 0)
			devices = append(devices, driver.Device{Name: mapping, Count: driver.Usage{Used: int64(total - free), Total: int64(total)}})
			devices = append(devices, h.sharesOf(mapping)...)
		}
	}
	return devices
}

// findHolders takes the claims' word for our own VMs, and reads the others.
func (d *Driver) findHolders(ctx context.Context, h *pciHost, site *site, host driver.Host, query driver.HostQuery) error {
	survey := newPCISurvey(h, planner{site: site}, host.ID, query.Peers)
	claimed := map[string]bool{}
	for _, peer := range query.Peers {
		// A claim without cores is too old to name devices.
		claimed[peer.ID] = peer.CPUs > 0
	}
	for _, guest := range host.Guests {
		if guest.Template || guest.Container || claimed[guest.ID] || survey.skipped[guest.ID] {
			continue
		}
		uses, err := d.pci.usesWithin(ctx, site.guests[guest.ID], query.MaxAge)
		if err != nil {
			return err
		}
		survey.add(guest.ID, uses)
	}
	return nil
}

// usesWithin is usesOf for a report. A VM takes its devices when it starts, so one that has not is not read again.
func (u *pciUsers) usesWithin(ctx context.Context, listed resource, maxAge time.Duration) ([]pciUse, error) {
	u.mu.Lock()
	seen := u.seen[placedVM{listed.Node, string(listed.VMID)}]
	u.mu.Unlock()
	if time.Since(seen.at) < maxAge && listed.Status == seen.row.Status && listed.Uptime.int() >= seen.row.Uptime.int() {
		return seen.uses, nil
	}
	return u.usesOf(ctx, listed)
}

// sharesOf has each type of mediated device that is in use, or could be.
func (h pciHost) sharesOf(mapping string) []driver.Device {
	used := map[string]int{}
	for _, mdev := range h.types(mapping) {
		used[mdev] = 0
	}
	for _, holder := range h.holders {
		for _, use := range holder.uses {
			if use.mapping == mapping && use.mdev != "" {
				used[use.mdev]++
			}
		}
	}
	var devices []driver.Device
	for _, mdev := range slices.Sorted(maps.Keys(used)) {
		if total := used[mdev] + max(h.free(pciUse{mapping: mapping, mdev: mdev}), 0); total > 0 {
			devices = append(devices, driver.Device{Name: mapping + "/" + mdev, Count: driver.Usage{Used: int64(used[mdev]), Total: int64(total)}})
		}
	}
	return devices
}
