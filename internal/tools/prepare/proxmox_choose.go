package prepare

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/nodeyard/nodeyard/internal/cli/prompt"
	"github.com/nodeyard/nodeyard/internal/driver"
)

const localZone = "/sdn/zones/localnetwork/"

// offer is a storage or a bridge, as all hosts have it.
type offer struct {
	note  string
	hosts int
	// merit decides between offers that as many hosts have, entry by entry.
	merit []int64
}

func one(is bool) int64 {
	if is {
		return 1
	}
	return 0
}

func (s *proxmoxSite) storageOffers() map[string]offer {
	offers := map[string]offer{}
	for _, h := range s.hosts {
		for _, storage := range h.storages {
			if storage.Active == 0 {
				continue
			}
			// Members on shared storage fail together, and "local" is the host's root file system.
			o, known := offers[storage.Storage]
			if !known {
				o.note = fmt.Sprintf("%s, %s%d GiB free", storage.Type, strings.Repeat("shared, ", int(one(storage.Shared != 0))), storage.Avail>>30)
				o.merit = []int64{one(storage.Storage != "local"), one(storage.Shared == 0), int64(storage.Avail)}
			}
			o.hosts++
			offers[storage.Storage] = o
		}
	}
	return offers
}

func (s *proxmoxSite) bridgeOffers() map[string]offer {
	offers := map[string]offer{}
	for _, h := range s.hosts {
		for _, b := range h.bridges {
			o, known := offers[b.Iface]
			if !known {
				o.note, o.merit = strings.TrimSuffix(b.Type+", "+b.CIDR, ", "), []int64{one(b.Gateway != ""), one(b.CIDR != ""), one(b.Iface == "vmbr0")}
			}
			o.hosts++
			offers[b.Iface] = o
		}
	}
	return offers
}

// choice is the storage for disks, or the bridge.
type choice struct {
	noun, flag, question string
	// named come from the command line, and stored from the credentials file.
	named  []string
	stored string
	offers map[string]offer
	// granted reports whether the user has been given one before.
	granted func(name string) bool
}

// choose asks only if neither the command line nor an earlier run has decided.
func (p *proxmoxPlanner) choose(ctx context.Context, c choice) ([]string, error) {
	names := slices.Sorted(maps.Keys(c.offers))
	if unknown := without(c.named, names); len(unknown) > 0 {
		return nil, fmt.Errorf("no host has the %s %s: give %s one of %s", c.noun, unknown[0], c.flag, driver.Enumerate(names))
	}
	if len(c.named) > 0 {
		return c.named, nil
	}
	if slices.Contains(names, c.stored) {
		return []string{c.stored}, nil
	}
	if c.stored != "" {
		return nil, fmt.Errorf("no host that answers has the %s %s any more: bring it back, or give %s one of %s", c.noun, c.stored, c.flag, driver.Enumerate(names))
	}
	if len(names) == 0 {
		return nil, fmt.Errorf("no host has a %s: add one in Proxmox", c.noun)
	}
	slices.SortStableFunc(names, func(a, b string) int {
		return cmp.Or(c.offers[b].hosts-c.offers[a].hosts, slices.Compare(c.offers[b].merit, c.offers[a].merit))
	})
	if i := slices.IndexFunc(names, c.granted); i >= 0 {
		return names[i : i+1], nil
	}
	var options []prompt.Option
	for _, name := range names {
		options = append(options, prompt.Option{Value: name, Note: fmt.Sprintf("%s, on %d of %d hosts", c.offers[name].note, c.offers[name].hosts, len(p.site.hosts))})
	}
	name, err := p.options.Prompter.Choose(ctx, prompt.Question{Text: c.question, Default: names[0], Flag: "--yes, or " + c.flag}, options)
	return []string{name}, err
}

// chooseLayout fills in what depends on the site, and checks that all that is named exists.
func (p *proxmoxPlanner) chooseLayout(ctx context.Context, file *store) (err error) {
	if p.storages, err = p.choose(ctx, choice{
		noun: "storage for disks", flag: "--storage", question: "Storage for the machines' disks", named: p.options.Storages, stored: file.found.Site.Storage,
		offers: p.site.storageOffers(), granted: p.hasStorage,
	}); err != nil {
		return err
	}
	bridges, err := p.choose(ctx, choice{
		noun: "bridge", flag: "--bridge", question: "Bridge for the machines", named: p.options.Bridges, stored: file.found.Site.Bridge,
		offers: p.site.bridgeOffers(), granted: p.hasBridge,
	})
	if err != nil {
		return err
	}
	p.bridges = nil
	for _, name := range bridges {
		at, err := p.bridgePath(ctx, name)
		if err != nil {
			return err
		}
		p.bridges = append(p.bridges, at)
	}
	if p.site.major == 8 && p.site.minor < 4 {
		p.importStorage = ""
		p.warnf("Proxmox VE %s cannot import an image from a URL. Upgrade to 8.4 and run this command again, or make a VM template and name it with --template.", p.site.version)
	}
	if pool := p.site.pool(p.pool); pool != nil {
		var listed []proxmoxPool
		if err := p.api.get(ctx, "/pools?poolid="+url.QueryEscape(p.pool), &listed); err != nil {
			return err
		}
		for _, detail := range listed {
			pool.Members = append(pool.Members, detail.Members...)
		}
	}
	site := &file.next.Site
	site.ID, site.Pool, site.ISOStorage, site.ImportStorage = p.site.id(), p.pool, p.isoStorage, p.importStorage
	site.Storage, site.Bridge = p.storages[0], bridges[0]
	return cmp.Or(p.checkMappings(ctx), p.checkTemplates(ctx))
}

func (p *proxmoxPlanner) bridgePath(ctx context.Context, name string) (string, error) {
	if !slices.ContainsFunc(p.site.hosts, func(h proxmoxHost) bool { return slices.Contains(h.bridges, bridge{Iface: name, Type: "vnet"}) }) {
		return localZone + name, nil
	}
	type vnet struct{ VNet, Zone string }
	var vnets []vnet
	if err := p.api.get(ctx, "/cluster/sdn/vnets", &vnets); err != nil {
		return "", err
	}
	if found := find(vnets, func(v vnet) bool { return v.VNet == name }); found != nil {
		return "/sdn/zones/" + found.Zone + "/" + name, nil
	}
	return "", fmt.Errorf("the VNet %s is in no zone: apply or undo the pending changes under Datacenter, SDN", name)
}

func (p *proxmoxPlanner) checkMappings(ctx context.Context) error {
	if len(p.mappings) == 0 {
		return nil
	}
	var listed []struct{ ID string }
	if err := p.api.get(ctx, "/cluster/mapping/pci", &listed); err != nil {
		return err
	}
	var names []string
	for _, mapping := range listed {
		names = append(names, mapping.ID)
	}
	if unknown := without(p.mappings, names); len(unknown) > 0 {
		return fmt.Errorf("there is no PCI mapping %s: add it under Datacenter, Resource Mappings; Proxmox has %s", unknown[0], driver.Enumerate(names))
	}
	if slices.ContainsFunc(p.mappings, func(name string) bool { return !p.site.holds(p.user, "/mapping/pci/"+name, "Mapping.Use") }) {
		p.warnf("The token cannot see whether a VM outside the pool has one of these devices. If others use them too, also grant it VM.Audit on /vms and Mapping.Audit on /mapping/pci.")
	}
	return nil
}

// checkTemplates keeps the token from cloning, and so reading, the disks of somebody's VM.
func (p *proxmoxPlanner) checkTemplates(ctx context.Context) error {
	if len(p.templates) == 0 {
		return nil
	}
	type guest struct {
		Type, Node string
		VMID       int
	}
	var guests []guest
	if err := p.api.get(ctx, "/cluster/resources?type=vm", &guests); err != nil {
		return err
	}
	for _, id := range p.templates {
		// The list may not show the flag yet.
		var config map[string]any
		if vm := find(guests, func(g guest) bool { return g.Type == "qemu" && strconv.Itoa(g.VMID) == id }); vm != nil {
			if err := p.api.get(ctx, "/nodes/"+url.PathEscape(vm.Node)+"/qemu/"+id+"/config", &config); err != nil {
				return err
			}
		}
		if fmt.Sprint(config["template"]) != "1" {
			return fmt.Errorf("there is no VM template %s: correct --template, or run `qm template %[1]s` on its host", id)
		}
		p.warnOfTemplate(id, config)
	}
	return nil
}

var (
	nicKey    = regexp.MustCompile(`^net\d+$`)
	nicBridge = regexp.MustCompile(`(?:^|,)bridge=([^,]+)`)
	driveKey  = regexp.MustCompile(`^(ide|sata|scsi|virtio|efidisk|tpmstate)\d+$`)
	// diskStorage does not match an ISO.
	diskStorage = regexp.MustCompile(`^([\w.-]+):(\d+/)?(base|vm)-`)
)

// warnOfTemplate names the bridges and storages that a clone inherits, and that the token may not use.
func (p *proxmoxPlanner) warnOfTemplate(id string, config map[string]any) {
	lacking := map[string]bool{}
	for key, value := range config {
		text, _ := value.(string)
		if bridge := nicBridge.FindStringSubmatch(text); nicKey.MatchString(key) && bridge != nil {
			if !p.hasBridge(bridge[1]) && !slices.ContainsFunc(p.bridges, func(at string) bool { return path.Base(at) == bridge[1] }) {
				lacking[bridge[1]+" to --bridge"] = true
			}
		} else if storage := diskStorage.FindStringSubmatch(text); driveKey.MatchString(key) && storage != nil {
			if !p.hasStorage(storage[1]) && !slices.Contains(p.storages, storage[1]) {
				lacking[storage[1]+" to --storage"] = true
			}
		}
	}
	if len(lacking) > 0 {
		p.warnf("Template %s has a NIC or a disk where the token may put none, so cloning it can fail. To allow that, add %s.", id, strings.Join(slices.Sorted(maps.Keys(lacking)), ", and "))
	}
}

func (p *proxmoxPlanner) hasStorage(name string) bool {
	return p.site.holds(p.user, "/storage/"+name, "Datastore.AllocateSpace")
}

func (p *proxmoxPlanner) hasBridge(name string) bool {
	return slices.ContainsFunc(p.site.grants, func(g grant) bool {
		return g.isTo(p.user) && strings.HasPrefix(g.Path, "/sdn/zones/") && path.Base(g.Path) == name
	})
}
