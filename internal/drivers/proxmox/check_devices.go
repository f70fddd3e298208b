package proxmox

import (
	"context"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/nodeyard/nodeyard/internal/driver"
)

// pciUses are those of a VM that is made from a configuration.
func (s Settings) pciUses(from config) []pciUse { return s.applied(from).pciUses() }

// devices are what the VM's claim is to hold.
func (p plan) devices(s Settings) []string { return claimedForm(s.pciUses(p.source.config)) }

// withMappedDevices narrows the hosts to those that have the VM's PCI mappings, so that no message is about another. If
// none has, it leaves it to the checks to say why.
func (pl planner) withMappedDevices(ctx context.Context, hosts []string) ([]string, error) {
	if !slices.ContainsFunc(pl.sources, func(from source) bool { return len(pl.settings.pciUses(from.config)) > 0 }) {
		return hosts, nil
	}
	mappings, err := pl.catalog.mappings.Get(ctx, "pci")
	if err != nil {
		return nil, err
	}
	equipped := func(host string) bool {
		paths := newPCIHost(host, mappings).paths
		return slices.ContainsFunc(pl.sources, func(from source) bool {
			return !slices.ContainsFunc(pl.settings.pciUses(from.config), func(use pciUse) bool { return len(paths[use.mapping]) == 0 })
		})
	}
	allowed := pl.settings.allowedHosts()
	closed := slices.DeleteFunc(pl.site.hostNames(), func(host string) bool {
		return pl.site.takesVMs(host) || (len(allowed) > 0 && !slices.Contains(allowed, host)) || !equipped(host)
	})
	if len(closed) > 0 && !slices.ContainsFunc(hosts, equipped) {
		return nil, driver.Errorf(driver.NoCapacity, "no host with the VM's PCI devices accepts new VMs, because %s", pl.site.explainUnavailable(closed))
	}
	return driver.Prefer(hosts, equipped), nil
}

// shortage is a host's lack of a device.
type shortage struct {
	of   pciUse
	text string
}

// lackOfDevices returns nil if the host has the VM's PCI devices free.
func (d *Driver) lackOfDevices(ctx context.Context, pl planner, p plan, peers []driver.Peer) (*shortage, error) {
	wanted := pl.settings.pciUses(p.source.config)
	if len(wanted) == 0 {
		return nil, nil
	}
	mappings, err := pl.catalog.mappings.Get(ctx, "pci")
	if err != nil {
		return nil, err
	}
	h := newPCIHost(p.host, mappings)
	if err := d.pci.survey(ctx, &h, pl, p.host, peers, wanted); err != nil {
		return nil, err
	}
	if use, lacks := h.lacking(wanted); lacks {
		mediated := slices.ContainsFunc(mappings, func(m mappingReply) bool { return m.ID == use.mapping && m.Mediated.bool() })
		if use.mdev != "" && !mediated && len(h.types(use.mapping)) == 0 {
			return nil, driver.Errorf(driver.Misconfigured, "the mapping %q has no mediated devices: remove mdev, or turn on Use with Mediated Devices in the mapping", use.mapping)
		}
		return &shortage{use, p.host + " " + h.explain(use)}, nil
	}
	if use, refused := d.pci.justRefused(p.host, wanted); refused {
		return &shortage{use, p.host + " has just refused to start a VM for want of one, " + unseenUser}, nil
	}
	return nil, nil
}

const unseenUser = "so a VM or a mapping that the token cannot see may have it"

// types returns those of the mediated devices that a mapping offers.
func (h pciHost) types(mapping string) (types []string) {
	for _, path := range h.paths[mapping] {
		types = slices.AppendSeq(types, maps.Keys(h.shares[path]))
	}
	slices.Sort(types)
	return slices.Compact(types)
}

func (h pciHost) explain(lacking pciUse) string {
	text := fmt.Sprintf("has %d", len(h.paths[lacking.mapping]))
	if types := h.types(lacking.mapping); slices.Contains(types, lacking.mdev) {
		text = "has too few left"
	} else if lacking.mdev != "" && len(h.shares) > 0 {
		text = fmt.Sprintf("does not offer that type now (it offers %s)", driver.Enumerate(types))
	}
	users, coming := h.users(lacking.mapping)
	if len(users) == 1 {
		text += ", used by VM " + users[0]
	} else if len(users) > 1 {
		text += ", used by the VMs " + driver.Enumerate(users)
	}
	if coming == 1 {
		text += ", promised to 1 new machine"
	} else if coming > 1 {
		text += fmt.Sprintf(", promised to %d new machines", coming)
	}
	return text
}

// shortageError is given at least one host's shortage.
func shortageError(byHost map[string]*shortage, wanted []pciUse) error {
	const most = 6
	hosts := slices.Sorted(maps.Keys(byHost))
	var texts []string
	use := byHost[hosts[0]].of
	for _, host := range hosts[:min(len(hosts), most)] {
		if other := byHost[host].of; other != use {
			texts = append(texts, fmt.Sprintf("of the mapping %q, %s", other.mapping, byHost[host].text))
		} else {
			texts = append(texts, byHost[host].text)
		}
	}
	if len(hosts) > most {
		texts = append(texts, fmt.Sprintf("and so on for %d more hosts", len(hosts)-most))
	}
	what := "a free device"
	if count := len(slices.DeleteFunc(slices.Clone(wanted), func(other pciUse) bool { return other != use })); count > 1 {
		what = fmt.Sprintf("%d free devices", count)
	}
	if use.mdev != "" {
		what += " of the type " + use.mdev
	}
	return driver.Errorf(driver.NoCapacity, "no host with room for the VM has %s in the PCI mapping %q (%s): delete a VM that has one, or add devices to the mapping",
		what, use.mapping, strings.Join(texts, "; "))
}

var deviceInUse = regexp.MustCompile(`could not find a free device|PCI device .* (already in use|currently reserved)|could not create mediated device|vgpu type .* not available`)

// blame is setUpError for a machine that may have devices. One that finds them taken tries another host. Once that has
// not helped, it keeps its VM and waits, since more attempts would only use themselves up.
func (d *Driver) blame(m machine, t task) error {
	const hostsToTry = 2
	if t.Name != callStart || len(m.Claim.Devices) == 0 || !deviceInUse.MatchString(t.failure) {
		return t.setUpError()
	}
	d.pci.noteRefusal(m.Claim)
	if failed := m.Claim.FailedHosts; len(failed) >= hostsToTry || slices.Contains(failed, m.Claim.Host) {
		return d.requireNoRefusal(m)
	}
	return driver.Errorf(driver.InstanceFailed, "%w, %s", t.setUpError(), unseenUser)
}

// requireClaimedDevices keeps a VM from getting devices that nobody has counted, or that it would not get.
func (d *Driver) requireClaimedDevices(m machine, c config) error {
	// A VM that has them already may be a Node whose claim was restored by hand.
	if wanted := claimedForm(m.Settings.pciUses(c)); !slices.Equal(wanted, claimedForm(c.pciUses())) && !slices.Equal(wanted, m.Claim.Devices) {
		return driver.Errorf(driver.InstanceFailed, "spec.pciDevices has changed since %s was chosen for the VM", m.Claim.Host)
	}
	return d.requireNoRefusal(m)
}

func (d *Driver) requireNoRefusal(m machine) error {
	if uses := claimedUses(m.Claim.Devices); len(uses) > 0 && d.pci.wasRefused(m.Claim.Mark) {
		return driver.Errorf(driver.NoCapacity, "VM %s waits for a device of the PCI mapping %q, since %s has just refused a start for want of one, %s: free that device, and give the token VM.Audit on /vms",
			m.Claim.ID, uses[0].mapping, m.Claim.Host, unseenUser)
	}
	return nil
}

// blindSpots says what the token would need for the count of devices to be whole.
func (d *Driver) blindSpots(granted permissions, machines []driver.Machine) error {
	if !slices.ContainsFunc(machines, func(m driver.Machine) bool { return len(m.Claim.Devices) > 0 }) {
		return nil
	}
	var lacking []string
	if !granted.seeEveryGuest() {
		lacking = append(lacking, "VM.Audit on /vms")
	}
	if !slices.ContainsFunc([]string{"Mapping.Audit", "Mapping.Use", "Mapping.Modify"}, func(privilege string) bool { return granted.allow("/mapping/pci/0", privilege) }) {
		lacking = append(lacking, "Mapping.Audit on /mapping/pci")
	}
	if len(lacking) == 0 {
		return nil
	}
	return driver.Errorf(driver.Transient, "the token %s cannot see all that may use a PCI device, so a VM may be placed where its device is taken, and fail to start: give the token %s",
		d.client.tokenID, strings.Join(lacking, " and "))
}
