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

const (
	// refusalTime is how long a host is taken to lack the devices for want of which it has refused a start.
	refusalTime = 5 * time.Minute
	// sharesTime is how long a count of free shares may keep a machine waiting. It never lets one through.
	sharesTime = time.Minute
	// noDeviceTime is how long a VM without devices is taken to have none, unless it is started, which is when it would take one.
	noDeviceTime = 2 * time.Minute
)

// pciUsers finds out who has a host's PCI devices. No list says so, which costs one read for each VM.
type pciUsers struct {
	client   *client
	cacheFor time.Duration
	// shares are by the path of their request.
	shares *httpkit.CachedByKey[string, []mdevReply]

	mu      sync.Mutex
	seen    map[placedVM]seenUses
	refused map[driver.Mark]refusal
}

type seenUses struct {
	uses []pciUse
	at   time.Time
	// row is the VM in the list of that time.
	row resource
}

type refusal struct {
	host string
	uses []pciUse
	at   time.Time
}

func newPCIUsers(c *client, cacheFor time.Duration) *pciUsers {
	return &pciUsers{
		client: c, cacheFor: cacheFor, shares: cachedGet[[]mdevReply](c, sharesTime, func(path string) string { return path }, nil),
		seen: map[placedVM]seenUses{}, refused: map[driver.Mark]refusal{},
	}
}

// survey adds the host's holders to h. It stops as soon as they leave no room, so a machine that waits reads only
// the few VMs that it waits for.
func (u *pciUsers) survey(ctx context.Context, h *pciHost, pl planner, host string, peers []driver.Peer, wanted []pciUse) error {
	s := newPCISurvey(h, pl, host, peers)
	if slices.ContainsFunc(wanted, func(use pciUse) bool {
		return shareABus(h.paths[use.mapping]) && h.freeDevices(h.paths[use.mapping]) < 1
	}) && !s.releases {
		return nil
	}
	if err := readShares(ctx, h, host, wanted, u.shares.Get); err != nil {
		return err
	}
	// Someone may have added to what a machine has claimed.
	for _, id := range slices.Concat(s.arriving, u.suspects(pl.site, host)) {
		if _, lacks := h.lacking(wanted); s.skipped[id] || (lacks && !s.released[id]) {
			continue
		}
		uses, err := u.usesOf(ctx, pl.site.guests[id])
		if err != nil {
			return driver.Errorf(driver.Transient, "the PCI devices on %s cannot be counted until VM %s can be read, and %w", host, id, err)
		}
		s.add(id, uses)
	}
	if _, lacks := h.lacking(wanted); lacks || len(h.shares) == 0 {
		return nil
	}
	return u.confirmShares(ctx, h, host, wanted)
}

// pciSurvey is what the claims and the list say of one host's VMs.
type pciSurvey struct {
	*pciHost
	site              *site
	released, skipped map[string]bool
	releases          bool
	// arriving are VMs on other hosts that will move here, and whose claims are too old to name devices.
	arriving []string
	// index is where a VM is among the holders.
	index map[string]int
}

func newPCISurvey(h *pciHost, pl planner, host string, peers []driver.Peer) *pciSurvey {
	s := &pciSurvey{pciHost: h, site: pl.site, released: map[string]bool{}, skipped: map[string]bool{}, index: map[string]int{}}
	// A VM whose snapshot is cloned serves as a template.
	for _, from := range pl.sources {
		s.skipped[from.id] = pl.site.guests[from.id].Status != "running"
	}
	for _, peer := range peers {
		if peer.Releases != "" {
			s.released[peer.Releases], s.releases = true, true
		}
	}
	for _, peer := range peers {
		switch row, listed := pl.site.guests[peer.ID]; {
		case hostOf(pl.site, peer) != host:
			s.skipped[peer.ID] = true
		case len(peer.Devices) > 0:
			promised := s.holder(peer.ID, claimedUses(peer.Devices))
			if !listed && !peer.Provisioned {
				promised.id = ""
			}
			s.index[peer.ID], h.holders = len(h.holders), append(h.holders, promised)
		case peer.CPUs == 0 && listed && row.Node != host:
			s.arriving = append(s.arriving, peer.ID)
		}
	}
	return s
}

func (s *pciSurvey) holder(id string, uses []pciUse) pciHolder {
	return pciHolder{id: id, running: s.site.guests[id].Status == "running", released: s.released[id], uses: uses}
}

func (s *pciSurvey) add(id string, uses []pciUse) {
	if i, claimed := s.index[id]; claimed {
		s.holders[i].uses = union(s.holders[i].uses, uses)
	} else if len(uses) > 0 {
		s.holders = append(s.holders, s.holder(id, uses))
	}
}

// confirmShares counts afresh. Proxmox's count allows for a VM only if that ran meanwhile, which no list can tell.
func (u *pciUsers) confirmShares(ctx context.Context, h *pciHost, host string, wanted []pciUse) error {
	askPower := func() error {
		for i, holder := range h.holders {
			if !holder.running {
				continue
			}
			reply, err := get[powerReply](ctx, u.client, vmPath(host, holder.id)+"/status/current", nil)
			if err != nil {
				return driver.Errorf(driver.Transient, "the shares of devices on %s cannot be counted until VM %s can be read, and %w", host, holder.id, err)
			}
			h.holders[i].running = power(reply.Status) == driver.PowerOn
		}
		return nil
	}
	if err := askPower(); err != nil {
		return err
	}
	fresh := func(ctx context.Context, path string) ([]mdevReply, error) {
		return get[[]mdevReply](ctx, u.client, path, nil)
	}
	if err := readShares(ctx, h, host, wanted, fresh); err != nil {
		return err
	}
	return askPower()
}

func readShares(ctx context.Context, h *pciHost, host string, wanted []pciUse, read func(context.Context, string) ([]mdevReply, error)) error {
	clear(h.shares)
	for _, use := range wanted {
		for _, path := range h.paths[use.mapping] {
			// Proxmox cannot share an entry that has several functions.
			if use.mdev == "" || strings.Contains(path, ";") || h.shares[path] != nil {
				continue
			}
			device, function, _ := strings.Cut(path, ".")
			types, err := read(ctx, hostPath(host)+"/hardware/pci/"+device+"."+cmp.Or(function, "0")+"/mdev")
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
func (u *pciUsers) usesOf(ctx context.Context, listed resource) ([]pciUse, error) {
	vm := placedVM{listed.Node, string(listed.VMID)}
	u.mu.Lock()
	seen := u.seen[vm]
	u.mu.Unlock()
	unchanged := listed.Status == seen.row.Status && listed.Uptime.int() >= seen.row.Uptime.int()
	if age := time.Since(seen.at); age < u.cacheFor || (age < noDeviceTime && len(seen.uses) == 0 && unchanged) {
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
	if seen = (seenUses{at: time.Now(), row: listed}); !now["template"].bool() {
		seen.uses = union(now.pciUses(), next.pciUses())
	}
	u.mu.Lock()
	defer u.mu.Unlock()
	u.seen[vm] = seen
	return seen.uses, nil
}

func (u *pciUsers) noteRefusal(claim driver.Claim) {
	u.mu.Lock()
	defer u.mu.Unlock()
	maps.DeleteFunc(u.refused, func(_ driver.Mark, r refusal) bool { return time.Since(r.at) >= refusalTime })
	u.refused[claim.Mark] = refusal{claim.Host, claimedUses(claim.Devices), time.Now()}
}

// wasRefused reports whether the start of a claim's own VM has just failed for want of a device.
func (u *pciUsers) wasRefused(mark driver.Mark) bool {
	u.mu.Lock()
	defer u.mu.Unlock()
	return time.Since(u.refused[mark].at) < refusalTime
}

// justRefused reports whether a host has just refused a VM that wanted no more than this. One that wants less may fit.
func (u *pciUsers) justRefused(host string, wanted []pciUse) (pciUse, bool) {
	u.mu.Lock()
	defer u.mu.Unlock()
	for _, r := range u.refused {
		if r.host == host && time.Since(r.at) < refusalTime && len(union(wanted, r.uses)) == len(wanted) {
			return r.uses[0], true
		}
	}
	return pciUse{}, false
}
