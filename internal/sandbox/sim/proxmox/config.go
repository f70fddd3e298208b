package proxmox

import (
	"cmp"
	"crypto/sha1"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"
)

// Config is a VM's configuration file: each key with its value as Proxmox writes it.
type Config map[string]string

func (c Config) set(key, value string) {
	if value == "" {
		delete(c, key)
	} else {
		c[key] = value
	}
}

// keys returns those that match, with scsi2 before scsi10.
func (c Config) keys(matches func(key string) bool) []string {
	var keys []string
	for key := range c {
		if matches(key) {
			keys = append(keys, key)
		}
	}
	slices.SortFunc(keys, func(a, b string) int {
		return cmp.Or(strings.Compare(family(a), family(b)), len(a)-len(b), strings.Compare(a, b))
	})
	return keys
}

// family is a key without its number.
func family(key string) string { return strings.TrimRight(key, "0123456789") }

func inFamily(name string) func(key string) bool {
	return func(key string) bool { return family(key) == name }
}

func anyKey(string) bool { return true }

func isNIC(key string) bool { return family(key) == "net" }

func isUnused(key string) bool { return family(key) == "unused" }

func isDrive(key string) bool {
	switch family(key) {
	case "ide", "sata", "scsi", "virtio", "efidisk", "tpmstate":
		return true
	}
	return false
}

func holdsVolume(key string) bool { return isDrive(key) || isUnused(key) }

func (c Config) cpus() int { return max(1, atoi(c["cores"])) * max(1, atoi(c["sockets"])) }

func (c Config) memoryMiB() int {
	return cmp.Or(atoi(parseProperties(c["memory"], "current").get("current")), 512)
}

func (c Config) hasAgent() bool { return isTrue(parseProperties(c["agent"], "enabled").get("enabled")) }

func (c Config) isQ35() bool {
	return strings.Contains(parseProperties(c["machine"], "type").get("type"), "q35")
}

func (c Config) isARM() bool { return c["arch"] == "aarch64" }

func (c Config) hasPhysicalCDROM() bool {
	return slices.ContainsFunc(c.keys(isDrive), func(key string) bool { return parseDrive(c[key]).get("file") == "cdrom" })
}

func (c Config) bootOrder() []string {
	return splitList(parseProperties(c["boot"], "legacy").get("order"))
}

func (c Config) bootDiskBytes() int64 {
	for _, key := range c.bootOrder() {
		if d := parseDrive(c[key]); isDrive(key) && !d.isCDROM() {
			return parseSize(d.get("size"))
		}
	}
	return 0
}

// macs returns those of the NICs in order, in lower case.
func (c Config) macs() []string {
	var macs []string
	for _, key := range c.keys(isNIC) {
		macs = append(macs, strings.ToLower(parseNIC(c[key]).get("macaddr")))
	}
	return macs
}

// UUID returns the VM's SMBIOS UUID.
func (vm VM) UUID() string { return parseProperties(vm.Config["smbios1"], "").get("uuid") }

// intended is the configuration with the pending changes made.
func (vm *VM) intended() Config {
	config := maps.Clone(vm.Config)
	maps.Copy(config, vm.Pending)
	for key := range vm.PendingDeletes {
		delete(config, key)
	}
	return config
}

func (vm *VM) digest() string {
	file, _ := json.Marshal(VM{Config: vm.Config, Pending: vm.Pending, PendingDeletes: vm.PendingDeletes}) // It sorts the keys.
	return fmt.Sprintf("%x", sha1.Sum(file))
}

func normalTags(list string) string {
	tags := splitList(strings.ToLower(list))
	slices.Sort(tags)
	return strings.Join(slices.Compact(tags), ";")
}

func normalDescription(text string) string { return strings.TrimRightFunc(text, unicode.IsSpace) }
