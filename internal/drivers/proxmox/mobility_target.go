package proxmox

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/nodeyard/nodeyard/internal/driver"
)

// refusal says why a VM cannot migrate to a host, and is empty if it can.
func (d *Driver) refusal(ctx context.Context, m machine, v migrant, host string) (string, error) {
	pl := planner{settings: m.Settings, site: d.memory.site(), catalog: d.catalog}
	if refusal := cmp.Or(hostRefusal(pl.site, v, host), placeRefusal(m, v.host, host), v.known.refusal(host), pl.storageRefusal(ctx, v, host)); refusal != "" {
		return refusal, nil
	}
	// The NICs are as the VM has them now, whatever the spec once asked for.
	err := pl.checkNICsOn(ctx, host, v.config.nics())
	if driver.Is(err, driver.Misconfigured) {
		return err.Error(), nil
	}
	var refusal string
	if err == nil {
		refusal, err = d.cpuRefusal(ctx, v, host)
	}
	// One host that does not answer must not hide the others.
	if cannotList(err) {
		return err.Error(), nil
	}
	return refusal, err
}

func (c config) nics() map[string]nic {
	nics := map[string]nic{}
	for _, slot := range c.slots(nicSlot) {
		nics[slot] = c.nic(slot)
	}
	return nics
}

func hostRefusal(site *site, v migrant, host string) string {
	cause, _ := site.unavailable(host)
	switch has, needs := site.hosts[host].CPUs.int(), (Settings{}).cpus(v.config); {
	case !site.has(host):
		return "Proxmox has no host " + host
	case cause != "":
		return host + " " + cause
	case len(v.replicas) > 0 && !slices.Contains(v.replicas, host):
		return fmt.Sprintf("it is replicated to %s, and not to %s", driver.Enumerate(v.replicas), host)
	case has > 0 && needs > has:
		return fmt.Sprintf("the VM needs %d cores, and %s has %d", needs, host, has)
	default:
		return ""
	}
}

// placeRefusal goes by the spec. A failure domain that is a single host cannot hold a VM there, or no host could
// be emptied. Nor can a control plane's, which only serves to keep its members apart.
func placeRefusal(m machine, from, to string) string {
	s := m.Settings
	excludes := func(hosts []string) bool { return len(hosts) > 0 && !slices.Contains(hosts, to) }
	asked, _ := s.askedZone()
	switch {
	case excludes(s.allowedHosts()):
		return to + " is not among its allowedNodes"
	case excludes(asked.Nodes):
		return fmt.Sprintf("%s is outside the zone %s of its network", to, asked.Zone)
	case !m.ControlPlane && m.FailureDomain != "" && excludes(s.zoneNamed(m.FailureDomain).Nodes):
		return fmt.Sprintf("%s is outside its failure domain %s", to, m.FailureDomain)
	case s.networkOn(from).zone != s.networkOn(to).zone:
		return fmt.Sprintf("%s is in a zone with another range of addresses than %s", to, from)
	default:
		return ""
	}
}

func (pl planner) storageRefusal(ctx context.Context, v migrant, host string) string {
	for _, d := range v.volumes {
		content := "images"
		if d.hasMedium() {
			content = "iso"
		}
		// A local ISO never migrates, and of a shared storage that the token cannot see, Proxmox has told.
		_, visible := pl.site.storages[v.host][d.storage()]
		local := v.isLocal(pl.site, d)
		if needed := (local && !d.hasMedium()) || (visible && !local); needed && !pl.catalog.offers(ctx, pl.site, host, d.storage(), content) {
			return fmt.Sprintf("%s shows no active storage %q, which %s is on", host, d.storage(), d.slot)
		}
	}
	needed := v.localBytes(pl.site)
	// A live migration writes whole disks, even to a thin storage.
	for _, storage := range slices.Sorted(maps.Keys(needed)) {
		if pl.lacksRoom(host, storage, needed[storage]) {
			return fmt.Sprintf("the storage %s on %s has no room for %d GiB of disks", storage, host, (needed[storage]+gibibyte-1)/gibibyte)
		}
	}
	return ""
}

// processorReply is part of a host's status.
type processorReply struct {
	CPU struct {
		Model string `json:"model"`
		Flags string `json:"flags"`
	} `json:"cpuinfo"`
}

// levelFlags has what each of Proxmox's generic CPU models needs beyond the older ones, as Linux names it.
var levelFlags = map[string]string{"x86-64-v2-AES": "aes", "x86-64-v3": "aes avx2 bmi2 fma", "x86-64-v4": "aes avx2 avx512f avx512vl"}

// cpuRefusal is stricter than Proxmox, which migrates a VM that has its host's CPU type to any host. The guest
// then crashes at the first instruction that the new processor lacks.
func (d *Driver) cpuRefusal(ctx context.Context, v migrant, host string) (string, error) {
	model := v.config.cpuModel()
	inherits := v.live() && (model == "host" || model == "max")
	if !inherits && levelFlags[model] == "" {
		return "", nil
	}
	to, err := d.processors.Get(ctx, host)
	if err != nil {
		return "", err
	}
	if inherits {
		from, err := d.processors.Get(ctx, v.host)
		if err != nil || from.CPU.Model == to.CPU.Model {
			return "", err
		}
		return fmt.Sprintf("it runs with the CPU type %s, and the processor of %s (%s) is not that of %s (%s)",
			model, host, driver.OneLine(to.CPU.Model), v.host, driver.OneLine(from.CPU.Model)), nil
	}
	for flag := range strings.FieldsSeq(levelFlags[model]) {
		if has := strings.Fields(to.CPU.Flags); len(has) > 0 && !slices.Contains(has, flag) {
			return fmt.Sprintf("its CPU type %s needs %s, which the processor of %s lacks", model, flag, host), nil
		}
	}
	return "", nil
}
