package proxmox

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/nodeyard/nodeyard/internal/driver"
	"github.com/nodeyard/nodeyard/internal/driver/httpkit"
)

// refusalTime is how long a host is taken to have no free device after it has refused a start for want of one.
const refusalTime = 5 * time.Minute

// pciUsers finds out who has a host's PCI devices. No list says so, which costs one read for each VM.
type pciUsers struct {
	client   *client
	cacheFor time.Duration
	// shares are by host and address.
	shares *httpkit.CachedByKey[[2]string, []mdevReply]

	mu   sync.Mutex
	seen map[placedVM]seenUses
	// refused is by host and mapping.
	refused map[[2]string]time.Time
}

type seenUses struct {
	uses []pciUse
	at   time.Time
}

func newPCIUsers(c *client, cacheFor time.Duration) *pciUsers {
	path := func(device [2]string) string { return hostPath(device[0]) + "/hardware/pci/" + device[1] + "/mdev" }
	return &pciUsers{
		client: c, cacheFor: cacheFor, shares: cachedGet[[]mdevReply](c, cacheFor, path, nil),
		seen: map[placedVM]seenUses{}, refused: map[[2]string]time.Time{},
	}
}

// survey adds the host's holders to h. It stops as soon as they leave no room, so a machine that waits reads only
// the few VMs that it waits for.
func (u *pciUsers) survey(ctx context.Context, h *pciHost, site *site, host string, peers []driver.Peer, wanted []pciUse) error {
	if err := u.readShares(ctx, h, host, wanted); err != nil {
		return err
	}
	released, elsewhere, index := map[string]bool{}, map[string]bool{}, map[string]int{}
	for _, peer := range peers {
		released[peer.Releases] = peer.Releases != ""
	}
	holder := func(id string, uses []pciUse) pciHolder {
		return pciHolder{id: id, running: site.guests[id].Status == "running", released: released[id], uses: uses}
	}
	for _, peer := range peers {
		if elsewhere[peer.ID] = hostOf(site, peer) != host; !elsewhere[peer.ID] && len(peer.Devices) > 0 {
			index[peer.ID] = len(h.holders)
			promised := holder(peer.ID, claimedUses(peer.Devices))
			if _, listed := site.guests[peer.ID]; !listed && !peer.Provisioned {
				promised.id = ""
			}
			h.holders = append(h.holders, promised)
		}
	}
	// Someone may have added to what a machine has claimed.
	for _, id := range u.suspects(site, host) {
		if _, lacks := h.lacking(wanted); elsewhere[id] || (lacks && !released[id]) {
			continue
		}
		uses, err := u.usesOf(ctx, placedVM{host, id})
		if err != nil {
			return driver.Errorf(driver.Transient, "the PCI devices on %s cannot be counted until VM %s can be read, and %w", host, id, err)
		}
		if i, claimed := index[id]; claimed {
			h.holders[i].uses = union(h.holders[i].uses, uses)
		} else if len(uses) > 0 {
			h.holders = append(h.holders, holder(id, uses))
		}
	}
	return nil
}

func (u *pciUsers) readShares(ctx context.Context, h *pciHost, host string, wanted []pciUse) error {
	for _, use := range wanted {
		for _, path := range h.paths[use.mapping] {
			// Proxmox cannot share an entry that has several functions.
			if use.mdev == "" || strings.Contains(path, ";") {
				continue
			}
			device, function, _ := strings.Cut(path, ".")
			types, err := u.shares.Get(ctx, [2]string{host, device + "." + cmp.Or(function, "0")})
			if err != nil {
				return err
			}
			h.shares[path] = map[string]int{}
			for _, offered := range types {
				h.shares[path][offered.Type] = int(offered.Available.int())
			}
		}
	}
	return nil
}

// suspects returns a host's VMs, starting with those that had a device when they were last read.
func (u *pciUsers) suspects(site *site, host string) []string {
	u.mu.Lock()
	defer u.mu.Unlock()
	maps.DeleteFunc(u.seen, func(vm placedVM, _ seenUses) bool { return site.guests[vm.id].Node != vm.host })
	var likely, others []string
	for id, row := range site.guests {
		switch {
		case row.Node != host || row.Type != "qemu" || row.Template.bool():
		case len(u.seen[placedVM{host, id}].uses) > 0:
			likely = append(likely, id)
		default:
			others = append(others, id)
		}
	}
	slices.Sort(likely)
	slices.Sort(others)
	return append(likely, others...)
}

// usesOf returns what a VM has now, and what it will have at its next start.
func (u *pciUsers) usesOf(ctx context.Context, vm placedVM) ([]pciUse, error) {
	u.mu.Lock()
	seen := u.seen[vm]
	u.mu.Unlock()
	if time.Since(seen.at) < u.cacheFor {
		return seen.uses, nil
	}
	rows, err := get[[]pendingReply](ctx, u.client, vmPath(vm.host, vm.id)+"/pending", nil)
	if err != nil {
		return nil, err
	}
	now, next := config{}, config{}
	for _, row := range rows {
		if row.Value != "" {
			now[row.Key] = row.Value
		}
		if value := cmp.Or(row.Pending, row.Value); value != "" {
			next[row.Key] = value
		}
	}
	// The list does not know a new template as one.
	if seen = (seenUses{at: time.Now()}); !now["template"].bool() {
		seen.uses = union(now.pciUses(), next.pciUses())
	}
	u.mu.Lock()
	defer u.mu.Unlock()
	u.seen[vm] = seen
	return seen.uses, nil
}

func (u *pciUsers) noteRefusal(host string, uses []pciUse) {
	u.mu.Lock()
	defer u.mu.Unlock()
	for _, use := range uses {
		u.refused[[2]string{host, use.mapping}] = time.Now()
	}
}

// justRefused returns a use for which a start on the host has just failed.
func (u *pciUsers) justRefused(host string, uses []pciUse) (pciUse, bool) {
	u.mu.Lock()
	defer u.mu.Unlock()
	for _, use := range uses {
		if time.Since(u.refused[[2]string{host, use.mapping}]) < refusalTime {
			return use, true
		}
	}
	return pciUse{}, false
}
