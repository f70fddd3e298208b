package proxmox

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"encoding/json"
	"io"
	"maps"
	"net/netip"
	"net/url"
	"path"
	"slices"
	"strings"
)

const (
	networkdDir = "/etc/systemd/network/"
	// maxNesting and maxFileBytes bound what a faulty configuration can cost.
	maxNesting   = 8
	maxFileBytes = 8 << 20
)

// ignitionConfig is the part of specifications 2 and 3 that writes files.
type ignitionConfig struct {
	Ignition struct {
		Version string
		Config  struct{ Merge, Append []ignitionSource }
	}
	Storage struct {
		Files []struct {
			Path     string
			Contents ignitionSource
		}
	}
	Networkd struct {
		Units []struct{ Name, Contents string }
	}
}

type ignitionSource struct{ Source, Compression string }

// read returns nothing for a source that is not a sound data URL.
func (s ignitionSource) read() []byte {
	header, payload, _ := strings.Cut(s.Source, ",")
	text, err := url.PathUnescape(payload)
	if err != nil || !strings.HasPrefix(header, "data:") {
		return nil
	}
	data := []byte(text)
	if strings.HasSuffix(header, ";base64") {
		if data, err = base64.StdEncoding.DecodeString(text); err != nil {
			return nil
		}
	}
	if s.Compression == "gzip" {
		reader, err := gzip.NewReader(bytes.NewReader(data))
		if err != nil {
			return nil
		}
		data, _ = io.ReadAll(io.LimitReader(reader, maxFileBytes))
	}
	return data
}

// ignitionFiles are the files that Ignition writes, by path.
type ignitionFiles map[string]string

func readIgnition(userData []byte) (ignitionFiles, bool) {
	files := ignitionFiles{}
	return files, files.add(userData, 0)
}

func (f ignitionFiles) add(text []byte, depth int) bool {
	var config ignitionConfig
	if depth > maxNesting || json.Unmarshal(text, &config) != nil || config.Ignition.Version == "" {
		return false
	}
	for _, file := range config.Storage.Files {
		f[file.Path] = string(file.Contents.read())
	}
	if strings.HasPrefix(config.Ignition.Version, "2.") {
		for _, unit := range config.Networkd.Units {
			f[networkdDir+unit.Name] = unit.Contents
		}
	}
	for _, child := range slices.Concat(config.Ignition.Config.Merge, config.Ignition.Config.Append) {
		f.add(child.read(), depth+1)
	}
	return true
}

func (f ignitionFiles) hostname() string {
	name, _, _ := strings.Cut(strings.TrimSpace(f["/etc/hostname"]), ".")
	return name
}

// network gives each NIC the first unit that matches it, or else Flatcar's default, which is DHCP.
func (f ignitionFiles) network(macs []string) []Link {
	var units []Link
	for _, name := range slices.Sorted(maps.Keys(f)) {
		if dir, file := path.Split(name); dir == networkdDir && path.Ext(file) == ".network" {
			units = append(units, readNetworkUnit(f[name]))
		}
	}
	var links []Link
	for _, mac := range macs {
		link := Link{MAC: mac, DHCP4: true}
		if i := slices.IndexFunc(units, func(unit Link) bool { return unit.MAC == mac }); i >= 0 {
			link = units[i]
		}
		links = append(links, link)
	}
	return links
}

func readNetworkUnit(text string) Link {
	var link Link
	var section string
	for line := range strings.Lines(text) {
		key, value, _ := strings.Cut(line, "=")
		key, value = strings.TrimSpace(key), strings.ToLower(strings.TrimSpace(value))
		if strings.HasPrefix(key, "[") {
			section = key
		}
		switch section + key {
		case "[Match]MACAddress", "[Match]PermanentMACAddress":
			link.MAC = value
		case "[Network]DHCP":
			link.DHCP4, link.DHCP6 = isTrue(value) || value == "ipv4", isTrue(value) || value == "ipv6"
		case "[Network]Address", "[Address]Address":
			if prefix, err := netip.ParsePrefix(value); err == nil {
				link.Addresses = append(link.Addresses, prefix)
			}
		}
	}
	return link
}
