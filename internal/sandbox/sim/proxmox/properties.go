package proxmox

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
)

const (
	mib int64 = 1 << 20
	gib int64 = 1 << 30
)

// properties is a value of the form a,key=b. The part without a key belongs to the default key.
type properties struct {
	defaultKey string
	values     map[string]string
	// repeated is a key that was given twice.
	repeated string
}

func parseProperties(text, defaultKey string) properties {
	p := properties{defaultKey: defaultKey, values: map[string]string{}}
	for part := range strings.SplitSeq(text, ",") {
		if strings.TrimSpace(part) == "" {
			continue
		}
		key, value, named := strings.Cut(part, "=")
		if !named {
			key, value = defaultKey, part
		}
		p.add(key, value)
	}
	return p
}

func (p *properties) add(key, value string) {
	if _, given := p.values[key]; given {
		p.repeated = key
	}
	p.values[key] = value
}

// alias moves a value that was given under another name.
func (p *properties) alias(from, to string) bool {
	value, given := p.values[from]
	if given {
		delete(p.values, from)
		p.add(to, value)
	}
	return given
}

func (p properties) get(key string) string { return p.values[key] }

// String puts the default key first, and sorts the rest.
func (p properties) String() string {
	var parts []string
	if value := p.get(p.defaultKey); value != "" {
		parts = append(parts, value)
	}
	for _, key := range slices.Sorted(maps.Keys(p.values)) {
		if key != p.defaultKey {
			parts = append(parts, key+"="+p.values[key])
		}
	}
	return strings.Join(parts, ",")
}

// problem checks the properties against the rules for their keys.
func (p properties) problem(known rules, required ...string) string {
	problem := func(key, why string) string {
		return fmt.Sprintf("invalid format - format error\n%s: %s\n", key, strings.TrimSpace(why))
	}
	if p.repeated != "" {
		return "invalid format - duplicate key in comma-separated list property: " + p.repeated + "\n"
	}
	for _, key := range slices.Sorted(maps.Keys(p.values)) {
		switch check := known[key]; {
		case key == "":
			return "invalid format - value without key, but schema does not define a default key\n"
		case p.values[key] == "":
			return "invalid format - missing key in comma-separated list property\n"
		case check == nil:
			return problem(key, notInSchema)
		case check(p.values[key]) != "":
			return problem(key, check(p.values[key]))
		}
	}
	for _, key := range required {
		if p.get(key) == "" {
			return problem(key, notOptional)
		}
	}
	return ""
}

func propertyString(defaultKey string, known rules, required ...string) rule {
	return func(value string) string { return parseProperties(value, defaultKey).problem(known, required...) }
}

func isTrue(value string) bool {
	return slices.Contains([]string{"1", "on", "yes", "true"}, strings.ToLower(value))
}

// toggle is a boolean inside a property string, where words are allowed too.
func toggle(value string) string {
	if isTrue(value) || slices.Contains([]string{"off", "no", "false"}, strings.ToLower(value)) {
		return ""
	}
	return boolean(value)
}

var nicModels = []string{"virtio", "e1000", "e1000e", "rtl8139", "vmxnet3"}

// parseNIC also understands model=MAC.
func parseNIC(text string) properties {
	nic := parseProperties(text, "model")
	for _, model := range nicModels {
		if nic.alias(model, "macaddr") {
			nic.add("model", model)
		}
	}
	return nic
}

func printNIC(nic properties, mac string) string {
	nic.values["model"] += "=" + mac
	delete(nic.values, "macaddr")
	return nic.String()
}

// drive is a disk or a CD-ROM drive in a configuration.
type drive struct{ properties }

func parseDrive(text string) drive {
	p := parseProperties(text, "file")
	p.alias("volume", "file")
	return drive{p}
}

// volumeID is empty for a drive without a medium, or with the host's own.
func (d drive) volumeID() string {
	if file := d.get("file"); strings.Contains(file, ":") && file[0] != '/' {
		return file
	}
	return ""
}

func (d drive) storage() string { return storageOf(d.volumeID()) }

func (d drive) isCDROM() bool { return d.get("media") == "cdrom" || d.isCloudInit() }

func (d drive) isCloudInit() bool {
	name := strings.TrimSuffix(strings.TrimSuffix(d.volumeID(), ".qcow2"), ".raw")
	return strings.HasSuffix(name, ":cloudinit") || strings.HasSuffix(name, "-cloudinit")
}

// newBytes returns the size in storage:GiB, which asks for a new disk.
func (d drive) newBytes() (int64, bool) {
	_, name, _ := strings.Cut(d.volumeID(), ":")
	if name == "" || strings.Trim(name, "0123456789.") != "" {
		return 0, false
	}
	return parseSize(name + "G"), true
}

func (d drive) allocates() bool {
	_, isNew := d.newBytes()
	return isNew || strings.HasSuffix(d.volumeID(), ":cloudinit")
}

// with returns the drive's text for another volume.
func (d drive) with(volume *Volume) string {
	d.values["file"], d.values["size"] = volume.ID, printSize(volume.Bytes)
	delete(d.values, "format")
	return d.String()
}

// parseSize takes a number without a unit for bytes.
func parseSize(text string) int64 {
	digits := strings.TrimRight(text, "KMGT")
	n, _ := strconv.ParseFloat(digits, 64)
	if digits != text {
		n *= math.Pow(1024, float64(1+strings.IndexByte("KMGT", text[len(digits)])))
	}
	return int64(n)
}

func printSize(bytes int64) string {
	unit := ""
	for _, larger := range []string{"K", "M", "G", "T"} {
		if bytes == 0 || bytes%1024 != 0 {
			break
		}
		bytes, unit = bytes/1024, larger
	}
	return strconv.FormatInt(bytes, 10) + unit
}
