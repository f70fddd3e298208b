package maas

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/driver"
)

// architectures are by MAAS's names for them.
var architectures = map[string]infrav1.Architecture{
	"amd64": infrav1.ArchitectureAmd64, "arm64": infrav1.ArchitectureArm64, "s390x": infrav1.ArchitectureS390x, "ppc64el": infrav1.ArchitecturePpc64le,
}

// cpuFamily returns "amd64" for "amd64/generic".
func cpuFamily(architecture string) string {
	family, _, _ := strings.Cut(architecture, "/")
	return family
}

func (h host) family() string { return cpuFamily(h.Architecture) }

// statedFamily returns MAAS's name for the architecture in the settings, or "".
func statedFamily(s infrav1.MaasMachineSettings) string {
	for family, architecture := range architectures {
		if architecture == s.Architecture {
			return family
		}
	}
	return string(s.Architecture)
}

// tally counts hosts by their CPU family.
type tally map[string]int

func tallyOf(hosts []host) tally {
	counts := tally{}
	for _, h := range hosts {
		counts[h.family()]++
	}
	return counts
}

func (t tally) String() string { return strings.Join(slices.Sorted(maps.Keys(t)), " or ") }

// keepCommonest returns the hosts of the one family, among theirs, that counts most. amd64 wins a tie.
func (t tally) keepCommonest(hosts []host) []host {
	best := slices.MinFunc(hosts, func(a, b host) int { return cmp.Or(t[b.family()]-t[a.family()], cmp.Compare(a.family(), b.family())) })
	return slices.DeleteFunc(hosts, func(h host) bool { return h.family() != best.family() })
}

// familiesFor returns the CPU families to prefer, and the need that holds a machine to its group's.
func (d *Driver) familiesFor(ctx context.Context, m machine, image image, fleet driver.Fleet) (tally, []need, error) {
	if m.Settings.Architecture != "" || m.Settings.SystemID != "" {
		return nil, nil, nil
	}
	members, err := d.groupFamilies(ctx, fleet.Group)
	if err != nil {
		return nil, nil, err
	}
	if len(members) > 0 {
		return members, members.need(" of the other machines in its control plane or MachineDeployment"), checkGroupCanRun(members, image)
	}
	if len(image.cpuFamilies) < 2 {
		return nil, nil, nil
	}
	switch first, several, err := d.firstFamily(ctx, m, image, fleet.FailureDomains); {
	case err != nil || !several || !fleet.Grouped:
		return first, nil, err
	case slices.ContainsFunc(fleet.Group, func(p driver.Peer) bool { return p.Sibling }):
		return nil, nil, driver.Errorf(driver.Misconfigured,
			"MAAS does not show user %s the hosts of the other machines in its control plane or MachineDeployment, so their architecture is unknown: set spec.architecture", d.user().Name)
	default:
		return first, first.need(" of most hosts that fit"), nil
	}
}

// firstFamily chooses for a machine without peers, and reports whether there was a choice. It goes by all
// hosts that fit, since a group would be tied to one that only happens to be free. A control plane
// also needs hosts in its other zones.
func (d *Driver) firstFamily(ctx context.Context, m machine, image image, zones []string) (first tally, several bool, err error) {
	own := zone(m)
	if m.ControlPlane {
		m.FailureDomain = ""
	} else {
		zones = nil
	}
	ready, err := d.readyHosts(ctx, m)
	if err != nil {
		return nil, false, err
	}
	all, _ := d.fitting(m, image, ready)
	inZone := func(zone string) []host {
		return slices.DeleteFunc(slices.Clone(all), func(h host) bool { return zone != "" && h.Zone.Name != zone })
	}
	score, here := tallyOf(all), inZone(own)
	if len(here) == 0 {
		return nil, false, nil
	}
	for _, zone := range zones {
		// One more zone outweighs any number of hosts.
		for family := range tallyOf(inZone(zone)) {
			score[family] += len(all)
		}
	}
	return tallyOf(score.keepCommonest(here)), len(score) > 1, nil
}

// groupFamilies counts the hosts of a machine's group. Members that are leaving count only if none
// stays, as when a lone one is replaced.
func (d *Driver) groupFamilies(ctx context.Context, group []driver.Peer) (tally, error) {
	counts := tally{}
	someStay := slices.ContainsFunc(group, func(p driver.Peer) bool { return p.Sibling })
	var ids []string
	for _, peer := range group {
		if peer.Sibling || !someStay {
			ids = append(ids, peer.ID)
		}
	}
	if err := d.learnFamilies(ctx, ids); err != nil {
		return nil, err
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, id := range ids {
		if family := d.families[id]; family != "" {
			counts[family]++
		}
	}
	return counts, nil
}

// learnFamilies asks MAAS for the hosts that no pick and no list has shown yet.
func (d *Driver) learnFamilies(ctx context.Context, ids []string) error {
	d.mu.Lock()
	unknown := slices.DeleteFunc(slices.Clone(ids), func(id string) bool { return d.families[id] != "" })
	d.mu.Unlock()
	for part := range slices.Chunk(unknown, idsPerRequest) {
		hosts, err := get[[]host](ctx, d.client, "machines/", url.Values{"id": part})
		if err != nil {
			return driver.Settled(err)
		}
		d.noteFamilies(hosts...)
	}
	return nil
}

func (d *Driver) noteFamilies(hosts ...host) {
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, h := range hosts {
		d.families[h.SystemID] = h.family()
	}
}

// checkGroupCanRun fails if waiting for a host would not help.
func checkGroupCanRun(group tally, image image) error {
	if slices.ContainsFunc(image.cpuFamilies, func(family string) bool { return group[family] > 0 }) {
		return nil
	}
	return driver.Errorf(driver.Misconfigured,
		"the other machines of its control plane or MachineDeployment are %s, and MAAS can deploy %s only on %s: add the image for %[1]s, or set spec.architecture to change the architecture on purpose",
		group, image, driver.Enumerate(image.cpuFamilies))
}

func (t tally) need(whose string) []need {
	return []need{{
		text:  fmt.Sprintf("the architecture %s%s (spec.architecture can name another)", t, whose),
		metBy: func(h host) bool { return t[h.family()] > 0 },
	}}
}

// fitting returns the hosts that a machine could run on, free or in Nodeyard's use, so that scaling
// does not change the answer. If there are none, it names the need at which the last dropped out.
func (d *Driver) fitting(m machine, image image, ready []host) (hosts []host, lacking string) {
	d.mu.Lock()
	byID := maps.Clone(d.own)
	d.mu.Unlock()
	for _, h := range ready {
		byID[h.SystemID] = h
	}
	hosts = slices.Collect(maps.Values(byID))
	// A host with a dead BMC counts, since it may be repaired at any time.
	usable := need{text: "a disk, a network link and power control", metBy: func(h host) bool { return h.defect(m.Settings) == "" }}
	for _, need := range append(needs(m, image), usable) {
		if hosts = slices.DeleteFunc(hosts, func(h host) bool { return !need.metBy(h) }); len(hosts) == 0 {
			return nil, need.text
		}
	}
	return hosts, ""
}
