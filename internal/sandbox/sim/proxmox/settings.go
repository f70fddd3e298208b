package proxmox

import (
	"fmt"
	"strconv"
	"strings"
)

// setting describes a key of a VM's configuration, or a family of numbered keys.
type setting struct {
	rule rule
	// privilege is empty where it depends on the value, and rootAlone where no token has it.
	privilege string
	// numeric values are sent as numbers. live ones take effect on a running VM.
	numeric, live bool
	// slots is the number of keys in a family.
	slots int
}

const rootAlone = "root"

const uuidPattern = `[a-fA-F0-9]{8}(?:-[a-fA-F0-9]{4}){3}-[a-fA-F0-9]{12}`

var (
	base64Text = pattern(`[A-Za-z0-9+/]+={0,2}`)
	diskRules  = rules{
		"file": format(`none|cdrom|/.+|(?i:[a-z][a-z0-9_.-]*[a-z0-9]):.+`, "unable to parse volume ID"), "size": diskSize,
		importFrom: anyText,
		"media":    oneOf("cdrom", "disk"), "format": oneOf("raw", "qcow", "qed", "qcow2", "vmdk", "cloop"),
		"aio": oneOf("native", "threads", "io_uring"), "cache": oneOf("none", "writethrough", "writeback", "unsafe", "directsync"),
		"discard": oneOf("ignore", "on"), "rerror": oneOf("ignore", "report", "stop"), "werror": oneOf("enospc", "ignore", "report", "stop"),
		"backup": toggle, "replicate": toggle, "shared": toggle, "snapshot": toggle, "detect_zeroes": toggle, "serial": upTo(60),
		"iops": natural, "iops_rd": natural, "iops_wr": natural, "iops_max": natural, "iops_rd_max": natural, "iops_wr_max": natural,
		"mbps": decimal(unbounded), "mbps_rd": decimal(unbounded), "mbps_wr": decimal(unbounded),
		"mbps_max": decimal(unbounded), "mbps_rd_max": decimal(unbounded), "mbps_wr_max": decimal(unbounded),
	}
	ataRules = diskRules.with(rules{"ssd": toggle, "wwn": pattern(`0x[0-9a-fA-F]{16}`)})
	nicRules = rules{
		"model": oneOf(nicModels...), "bridge": format(`[\w.-]+`, "invalid bridge ID"), "firewall": toggle, "link_down": toggle,
		"macaddr": format(`(?i)[0-9a-f][02468ace](?::[0-9a-f]{2}){5}`, "value does not look like a valid unicast MAC address"),
		"mtu":     integer(1, 65520), "queues": integer(0, 64), "rate": decimal(unbounded), "tag": integer(1, 4094),
		"trunks": pattern(`\d+(?:-\d+)?(?:;\d+(?:-\d+)?)*`),
	}
)

func driveRule(known rules) rule {
	return func(value string) string { return parseDrive(value).problem(known, "file") }
}

var settings = map[string]setting{
	"cores":    {rule: integer(1, unbounded), privilege: configCPU, numeric: true},
	"sockets":  {rule: integer(1, unbounded), privilege: configCPU, numeric: true},
	"vcpus":    {rule: integer(1, unbounded), privilege: configCPU, numeric: true},
	"numa":     {rule: boolean, privilege: configCPU, numeric: true},
	"cpulimit": {rule: decimal(128), privilege: configCPU, live: true},
	"cpuunits": {rule: integer(1, 262144), privilege: configCPU, numeric: true, live: true},
	"cpu": {privilege: configCPU, rule: propertyString("cputype", rules{
		"cputype": anyText, "flags": anyText, "hidden": toggle, "hv-vendor-id": anyText, "phys-bits": anyText, "reported-model": anyText,
	})},

	"memory":    {rule: propertyString("current", rules{"current": integer(16, unbounded)}, "current"), privilege: configMemory},
	"balloon":   {rule: natural, privilege: configMemory, numeric: true, live: true},
	"shares":    {rule: integer(0, 50000), privilege: configMemory, numeric: true, live: true},
	"allow-ksm": {rule: boolean, privilege: configMemory, numeric: true},

	"acpi":     {rule: boolean, privilege: configHWType, numeric: true},
	"kvm":      {rule: boolean, privilege: configHWType, numeric: true},
	"tablet":   {rule: boolean, privilege: configHWType, numeric: true, live: true},
	"hotplug":  {rule: listOf(oneOf("0", "1", "network", "disk", "cpu", "memory", "usb", "cloudinit")), privilege: configHWType, live: true},
	"machine":  {rule: anyText, privilege: configHWType},
	"vga":      {rule: anyText, privilege: configHWType},
	"watchdog": {rule: anyText, privilege: configHWType},
	"rng0":     {rule: anyText, privilege: configHWType},
	"scsihw":   {rule: oneOf("lsi", "lsi53c810", "virtio-scsi-pci", "virtio-scsi-single", "megasas", "pvscsi"), privilege: configHWType},
	"vmgenid":  {rule: pattern(uuidPattern + `|[01]`), privilege: rootAlone},
	"smbios1": {privilege: configHWType, rule: propertyString("", rules{
		"uuid": pattern(uuidPattern), "base64": toggle, "family": base64Text, "manufacturer": base64Text,
		"product": base64Text, "serial": base64Text, "sku": base64Text, "version": base64Text,
	})},

	"name":        {rule: dnsName, privilege: configOptions, live: true},
	"description": {rule: upTo(8192), privilege: configOptions, live: true},
	"tags":        {rule: tagList, live: true},
	"onboot":      {rule: boolean, privilege: configOptions, numeric: true, live: true},
	"protection":  {rule: boolean, privilege: configOptions, numeric: true, live: true},
	"startup":     {rule: anyText, privilege: configOptions, live: true},
	"template":    {rule: boolean, privilege: configOptions, numeric: true},
	"autostart":   {rule: boolean, privilege: configOptions, numeric: true},
	"localtime":   {rule: boolean, privilege: configOptions, numeric: true},
	"reboot":      {rule: boolean, privilege: configOptions, numeric: true},
	"bios":        {rule: oneOf("seabios", "ovmf"), privilege: configOptions},
	"ostype":      {rule: oneOf(strings.Fields("other wxp w2k w2k3 w2k8 wvista win7 win8 win10 win11 l24 l26 solaris")...), privilege: configOptions},
	"agent": {privilege: configOptions, rule: propertyString("enabled", rules{
		"enabled": toggle, "freeze-fs-on-backup": toggle, "fstrim_cloned_disks": toggle, "type": oneOf("virtio", "isa"),
	}, "enabled")},

	"boot":     {rule: propertyString("legacy", rules{"legacy": pattern(`[acdn]{1,4}`), "order": listOf(configID)}), privilege: configDisk},
	"bootdisk": {rule: driveName, privilege: configDisk},

	"cicustom":     {rule: anyText, privilege: configCloudinit, live: true},
	"cipassword":   {rule: anyText, privilege: configCloudinit, live: true},
	"citype":       {rule: oneOf("configdrive2", "nocloud", "opennebula"), privilege: configCloudinit, live: true},
	"ciupgrade":    {rule: boolean, privilege: configCloudinit, numeric: true, live: true},
	"ciuser":       {rule: anyText, privilege: configCloudinit, live: true},
	"nameserver":   {rule: anyText, privilege: configCloudinit, live: true},
	"searchdomain": {rule: anyText, privilege: configCloudinit, live: true},
	"sshkeys":      {rule: format(`[-%\w.!~*'()]*`, "invalid urlencoded string"), privilege: configCloudinit, live: true},

	"args":          {rule: anyText, privilege: rootAlone},
	"affinity":      {rule: anyText, privilege: rootAlone},
	"arch":          {rule: oneOf("x86_64", "aarch64"), privilege: rootAlone},
	"hookscript":    {rule: anyText, privilege: rootAlone},
	"hugepages":     {rule: oneOf("any", "2", "1024"), privilege: rootAlone},
	"ivshmem":       {rule: anyText, privilege: rootAlone},
	"keephugepages": {rule: boolean, privilege: rootAlone, numeric: true},
	"lock":          {rule: oneOf(strings.Fields("backup clone create migrate rollback snapshot snapshot-delete suspending suspended")...), privilege: rootAlone},
}

var families = map[string]setting{
	"net":      {slots: 32, privilege: configNetwork, live: true, rule: func(value string) string { return parseNIC(value).problem(nicRules, "model") }},
	"ipconfig": {slots: 32, privilege: configCloudinit, live: true, rule: propertyString("", rules{"ip": anyText, "gw": anyText, "ip6": anyText, "gw6": anyText})},
	"serial":   {slots: 4, rule: pattern(`/dev/.+|socket`)},
	"parallel": {slots: 3, privilege: rootAlone, rule: pattern(`/dev/parport\d+|/dev/usb/lp\d+`)},
	"usb":      {slots: 14, rule: propertyString("host", rules{"host": anyText, "mapping": configID, "usb3": toggle})},
	"hostpci": {slots: 16, rule: propertyString("host", rules{
		"host": anyText, "mapping": configID, "pcie": toggle, "rombar": toggle, "x-vga": toggle, "mdev": anyText,
	})},
	"virtiofs": {slots: 10, rule: propertyString("dirid", rules{
		"dirid": configID, "cache": oneOf("auto", "always", "metadata", "never"), "direct-io": toggle, "expose-acl": toggle, "expose-xattr": toggle,
	}, "dirid")},
	"unused": {slots: 256, privilege: configDisk, live: true, rule: driveRule(rules{"file": diskRules["file"]})},
	"ide":    {slots: 4, rule: driveRule(ataRules)},
	"sata":   {slots: 6, rule: driveRule(ataRules)},
	"scsi":   {slots: 31, live: true, rule: driveRule(ataRules.with(rules{"iothread": toggle, "ro": toggle, "queues": integer(2, unbounded)}))},
	"virtio": {slots: 16, live: true, rule: driveRule(diskRules.with(rules{"iothread": toggle, "ro": toggle}))},
	"efidisk": {slots: 1, rule: driveRule(rules{
		"file": diskRules["file"], "size": diskSize, "format": diskRules["format"], "efitype": oneOf("2m", "4m"), "pre-enrolled-keys": toggle,
	})},
	"tpmstate": {slots: 1, rule: driveRule(rules{"file": diskRules["file"], "size": diskSize, "version": oneOf("v1.2", "v2.0")})},
}

// settingFor returns the zero value for an unknown key.
func settingFor(key string) setting {
	if plain, known := settings[key]; known {
		return plain
	}
	return numbered(key)
}

func numbered(key string) setting {
	name := family(key)
	if n := atoi(key[len(name):]); n < families[name].slots && key == name+strconv.Itoa(n) {
		return families[name]
	}
	return setting{}
}

func driveName(value string) string {
	if !isDrive(value) || numbered(value).rule == nil {
		return fmt.Sprintf("value '%s' does not have a value in the enumeration 'ide0, ide1, ide2, ide3, scsi0, ...'", value)
	}
	return ""
}
