package proxmox

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/nodeyard/nodeyard/internal/driver"
)

// permissions holds, by path, the token's privileges and whether each holds below that path too.
type permissions map[string]map[string]scalar

// allow errs toward yes: a path that is closed with NoAccess is not listed. Proxmox has the last word.
func (p permissions) allow(target, privilege string) bool {
	if _, granted := p[target][privilege]; granted {
		return true
	}
	for target != "/" {
		if target = path.Dir(target); p[target][privilege].bool() {
			return true
		}
	}
	return false
}

// allowBridge does not know a VNet's zone, so any zone will do.
func (p permissions) allowBridge(bridge, vlan string) bool {
	for listed := range p {
		parts := strings.Split(listed, "/")
		if len(parts) > 3 && parts[1] == "sdn" && parts[3] != "localnetwork" && p.allow(path.Join("/sdn/zones", parts[3], bridge, vlan), "SDN.Use") {
			return true
		}
	}
	plain := "/sdn/zones/localnetwork/" + bridge
	return p.allow(plain, "SDN.Use") || p.allow(path.Join(plain, vlan), "SDN.Use")
}

// seeEveryGuest is false for a token that is confined to pools.
func (p permissions) seeEveryGuest() bool { return p.allow("/vms/0", "VM.Audit") }

var isoPrivileges = []string{"Datastore.AllocateTemplate", "Datastore.Allocate", "Datastore.Audit"}

func (p permissions) allowISOs(storage string) bool {
	return !slices.ContainsFunc(isoPrivileges, func(privilege string) bool { return !p.allow("/storage/"+storage, privilege) })
}

// audit collects what a token lacks, so that one message names all of it.
type audit struct {
	permissions
	lacking map[string][]string
}

func (a *audit) lack(target, privilege string) {
	if a.lacking == nil {
		a.lacking = map[string][]string{}
	}
	if !slices.Contains(a.lacking[target], privilege) {
		a.lacking[target] = append(a.lacking[target], privilege)
	}
}

func (a *audit) require(target string, privileges ...string) {
	for _, privilege := range privileges {
		if !a.allow(target, privilege) {
			a.lack(target, privilege)
		}
	}
}

// requireOnVM asks for privileges on a VM that does not exist yet.
func (a *audit) requireOnVM(id, pool string, privileges ...string) {
	for _, privilege := range privileges {
		switch {
		case a.allow("/vms/"+id, privilege):
		case pool == "":
			a.lack("/vms (or on a pool that spec.pool names)", privilege)
		default:
			a.require("/pool/"+pool, privilege)
		}
	}
}

// requireBridge asks for each VLAN that the NIC carries, or else for the whole bridge.
func (a *audit) requireBridge(n nic) {
	bridge, vlans := n.options["bridge"], n.vlans()
	if len(vlans) == 0 {
		vlans = []string{""}
	}
	if bridge != "" && slices.ContainsFunc(vlans, func(vlan string) bool { return !a.allowBridge(bridge, vlan) }) {
		a.lack("/sdn/zones/localnetwork/"+bridge, "SDN.Use")
	}
}

// requireDevices asks for what Proxmox checks when it clones or attaches devices.
func (a *audit) requireDevices(c config) {
	for _, used := range c.mappings() {
		a.require("/mapping/"+used.kind+"/"+used.name, "Mapping.Use")
	}
	if len(c.drives(func(d drive) bool { return d.volume == "cdrom" })) > 0 && !a.allow("/", "Sys.Console") {
		a.lack("/ (for the host's own CD-ROM drive; it is better to remove that drive from the template)", "Sys.Console")
	}
}

func (a *audit) err(tokenID string) error {
	if len(a.lacking) == 0 {
		return nil
	}
	var parts []string
	for _, target := range slices.Sorted(maps.Keys(a.lacking)) {
		parts = append(parts, fmt.Sprintf("%s on %s", strings.Join(a.lacking[target], ", "), target))
	}
	return driver.Errorf(driver.Misconfigured, "the token %s lacks %s: grant those privileges to the token, and to its user", tokenID, strings.Join(parts, "; "))
}

// requirePrivileges checks for all that a VM's whole life needs, so that none is made that could
// not be set up or destroyed.
func (d *Driver) requirePrivileges(granted permissions, m machine, p plan) error {
	s, template, a := m.Settings, p.source.config, audit{permissions: granted}
	a.requireClone(s, p.source)
	onVM := []string{"VM.Allocate", "VM.Audit", "VM.PowerMgmt", "VM.Config.CDROM", "VM.Config.Disk", "VM.Config.Network", "VM.Config.Options"}
	need := func(needed bool, privilege string) {
		if needed {
			onVM = append(onVM, privilege)
		}
	}
	asksAgent := !s.Checks.SkipQemuGuestAgent && s.usesDHCP(s.neededSlots(p.host))
	need(s.NumSockets > 0 || s.NumCores > 0 || template["vcpus"].int() > s.cpus(template), "VM.Config.CPU")
	need(s.MemoryMiB > 0, "VM.Config.Memory")
	options := s.options(template)
	need(options["cpu"]+options["numa"] != "", "VM.Config.CPU")
	need(options["balloon"] != "", "VM.Config.Memory")
	need(options["machine"] != "" || len(options.slots(pciSlot)) > 0, "VM.Config.HWType")
	need(len(template.drives(drive.isCloudInit)) > 0, "VM.Config.Cloudinit")
	need(p.migrate, "VM.Migrate")
	need(asksAgent && d.catalog.since(9, 0), "VM.GuestAgent.Audit")
	need(asksAgent && !d.catalog.since(9, 0), "VM.Monitor")
	a.requireOnVM(m.Claim.ID, s.Pool, onVM...)

	for _, storage := range p.storages {
		a.require("/storage/"+storage, "Datastore.AllocateSpace")
	}
	for _, cloudInit := range template.drives(drive.isCloudInit) {
		a.require("/storage/"+cmp.Or(s.Storage, cloudInit.storage()), "Datastore.AllocateSpace")
	}
	a.requireDevices(template)
	if template.properties("rng0").main("source") == "/dev/hwrng" && d.catalog.since(8, 4) {
		a.require("/mapping/hwrng", "Mapping.Use")
	}
	a.requireDevices(options)
	for _, model := range []string{template.cpuModel(), options.cpuModel()} {
		if name, custom := strings.CutPrefix(model, customCPU); custom && d.catalog.since(9, 2) {
			a.require("/mapping/cpu/"+name, "Mapping.Use")
		}
	}
	if strings.HasPrefix(options.cpuModel(), customCPU) && !d.catalog.since(9, 2) {
		a.require("/nodes", "Sys.Audit")
	}
	a.require("/storage/"+p.isoStorage, isoPrivileges...)
	for _, slot := range template.slots(nicSlot) {
		a.requireBridge(template.nic(slot))
	}
	for _, device := range s.devices() {
		a.requireBridge(wantedNIC(template, device, m.Claim.Mark))
	}
	return a.err(d.client.tokenID)
}
