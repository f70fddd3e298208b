package proxmox

import (
	"cmp"
	"context"
	"maps"
	"net"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

const (
	mebibyte = 1 << 20
	gibibyte = 1 << 30
)

// config is a VM's configuration. It is a map because its keys are numbered: scsi0, net3.
type config map[string]scalar

// Of a configuration with changes that are still pending, one can read either side.
var (
	currentValues = url.Values{"current": {"1"}}
	pendingValues = url.Values{}
)

func readConfig(ctx context.Context, c *client, vm placedVM, which url.Values) (config, error) {
	return get[config](ctx, c, vmPath(vm.host, vm.id)+"/config", which)
}

func (c config) text(key string) string { return string(c[key]) }

func (c config) properties(key string) properties { return parseProperties(c.text(key)) }

func (c config) uuid() string { return strings.ToLower(c.properties("smbios1")["uuid"]) }

func (c config) memoryMiB() int64 {
	const proxmoxDefault = 512
	if memory := scalar(c.properties("memory").main("current")).int(); memory > 0 {
		return memory
	}
	return proxmoxDefault
}

func (c config) hasAgent() bool { return isOn(c.properties("agent").main("enabled")) }

func (c config) isARM() bool { return c.text("arch") == "aarch64" }

// drive is what is in one slot.
type drive struct {
	slot string
	// volume is like "local-lvm:vm-100-disk-0", or is "none", or is a path on the host.
	volume string
	cdrom  bool
	bytes  int64
}

var (
	driveSlot   = regexp.MustCompile(`^(ide|sata|scsi|virtio|efidisk|tpmstate)\d+$`)
	unusedSlot  = regexp.MustCompile(`^unused\d+$`)
	nicSlot     = regexp.MustCompile(`^net\d+$`)
	cloudInitCD = regexp.MustCompile(`[:/]vm-\d+-cloudinit(\.\w+)?$|:cloudinit$`)
	csiVolume   = regexp.MustCompile(`[:/]vm-\d+-pvc-[^/]+$`)
	folderOwner = regexp.MustCompile(`[:/](\d+)/[^/]+$`)
	nameOwner   = regexp.MustCompile(`[:/](?:vm|base)-(\d+)-[^/]*$`)
)

func (c config) slots(form *regexp.Regexp) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(c)), func(key string) bool { return !form.MatchString(key) })
}

func (c config) drive(slot string) drive {
	p := c.properties(slot)
	volume := p.main("file")
	return drive{slot: slot, volume: volume, cdrom: p["media"] == "cdrom" || volume == "cdrom" || cloudInitCD.MatchString(volume), bytes: parseSize(p["size"])}
}

func (c config) drives(keep func(drive) bool) []drive {
	var drives []drive
	for _, slot := range c.slots(driveSlot) {
		if d := c.drive(slot); keep(d) {
			drives = append(drives, d)
		}
	}
	return drives
}

// disks includes those that have been detached.
func (c config) disks() []drive {
	disks := c.drives(drive.isDisk)
	for _, slot := range c.slots(unusedSlot) {
		disks = append(disks, c.drive(slot))
	}
	return disks
}

// storage is empty for a drive that is on none.
func (d drive) storage() string {
	if storage, _, ok := strings.Cut(d.volume, ":"); ok && !strings.HasPrefix(storage, "/") {
		return storage
	}
	return ""
}

func (d drive) isDisk() bool { return !d.cdrom && d.storage() != "" }

func (d drive) isCloudInit() bool { return cloudInitCD.MatchString(d.volume) }

// isCSIVolume goes by the name that Kubernetes gives a volume that it has provisioned.
func (d drive) isCSIVolume() bool { return csiVolume.MatchString(d.volume) }

// hasMedium is true for a CD-ROM drive that holds an ISO, or that stands for the host's own drive.
func (d drive) hasMedium() bool { return d.cdrom && d.volume != "none" && !d.isCloudInit() }

// on reports whether the drive is on a bus, such as "scsi".
func (d drive) on(bus string) bool { return strings.HasPrefix(d.slot, bus) }

// ownedBy reports whether destroying that VM would free the volume.
func (d drive) ownedBy(id string) bool {
	owner := cmp.Or(submatch(folderOwner, d.volume), submatch(nameOwner, d.volume))
	// A name that says nothing may be the VM's own.
	return owner == "" || owner == id
}

func submatch(form *regexp.Regexp, text string) string {
	if parts := form.FindStringSubmatch(text); parts != nil {
		return parts[1]
	}
	return ""
}

// parseSize reads sizes such as 20G and 2252M. Without a unit they are in bytes.
func parseSize(text string) int64 {
	unit := int64(1)
	if text != "" {
		if i := strings.IndexByte("KMGT", text[len(text)-1]); i >= 0 {
			text, unit = text[:len(text)-1], 1<<(10*(i+1))
		}
	}
	number, _ := strconv.ParseFloat(text, 64)
	return int64(number * float64(unit))
}

// nic is a NIC's properties, with the model and the MAC address taken out of their joint spelling.
type nic struct {
	model   string
	mac     net.HardwareAddr
	options properties
}

func (c config) nic(slot string) nic {
	n := nic{options: c.properties(slot)}
	n.model = n.options.main("model")
	for key, value := range n.options {
		if mac, err := net.ParseMAC(value); err == nil {
			n.mac = mac
			if key != "macaddr" {
				n.model = key
			}
			delete(n.options, key)
		}
	}
	delete(n.options, "")
	delete(n.options, "model")
	return n
}

// vlans are the NIC's tag and its trunks, which are written like 10;20-29.
func (n nic) vlans() []string {
	const highest = 4094
	var vlans []string
	for span := range strings.FieldsFuncSeq(n.options["tag"]+";"+n.options["trunks"], func(r rune) bool { return r == ';' }) {
		first, last, _ := strings.Cut(span, "-")
		for vlan := max(scalar(first).int(), 1); vlan <= min(scalar(cmp.Or(last, first)).int(), highest); vlan++ {
			vlans = append(vlans, strconv.FormatInt(vlan, 10))
		}
	}
	return vlans
}

func (n nic) String() string {
	return strings.TrimSuffix(n.model+"="+strings.ToUpper(n.mac.String())+","+n.options.String(), ",")
}
