package bootstrap

import (
	"bytes"
	"net/netip"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestXorrisoReadsTheImage(t *testing.T) {
	need(t, "xorriso")
	for name, c := range map[string]struct {
		data    []byte
		options []string
	}{
		"Rock Ridge":   {data: []byte(jinja)},
		"Joliet":       {data: []byte(talos), options: []string{"-read_fs", "norock"}},
		"empty":        {data: []byte{}},
		"whole sector": {data: bytes.Repeat([]byte{0xff}, sectorBytes)},
		"largest":      {data: bytes.Repeat([]byte{1}, MaxDataBytes)},
	} {
		t.Run(name, func(t *testing.T) {
			image, err := NoCloudImage(c.data, sampleGuest())
			must(t, err)
			dir := filepath.Join(t.TempDir(), "files")
			args := append([]string{"-no_rc", "-return_with", "WARNING", "32"}, c.options...)
			report := run(t, nil, "xorriso", append(args, "-osirrox", "on", "-indev", "stdio:"+tempFile(t, image), "-pvd_info", "-extract", "/", dir)...)
			contains(t, report, "Volume Id    : cidata\n")

			entries, err := os.ReadDir(dir)
			must(t, err)
			equal(t, "number of files", len(entries), 4)
			equal(t, "user-data is intact", bytes.Equal(readFile(t, dir, "user-data"), c.data), true)
			contains(t, string(readFile(t, dir, "vendor-data")), "#cloud-config\nmanual_cache_clean: true\n")
			for _, file := range []string{"meta-data", "network-config", "vendor-data"} {
				equal(t, file, string(readFile(t, dir, file)), imageFile(t, string(c.data), sampleGuest(), file))
			}
		})
	}
}

func TestImageIsDeterministicAndNeedsNoDisk(t *testing.T) {
	t.Setenv("TMPDIR", filepath.Join(t.TempDir(), "missing"))
	for _, data := range []string{jinja, talos, ignition3} {
		first, err := NoCloudImage([]byte(data), sampleGuest())
		must(t, err)
		for range 10 {
			again, err := NoCloudImage([]byte(data), sampleGuest())
			must(t, err)
			equal(t, "same image", bytes.Equal(again, first), true)
		}
	}
}

func TestOnlyIgnitionIsChanged(t *testing.T) {
	for _, data := range []string{jinja + "{% broken\r\n", talos, "#!/bin/sh", "\x1f\x8b\x00", `{"a": 1}`, `{"ignition": 1}`} {
		equal(t, "user-data", imageFile(t, data, sampleGuest(), "user-data"), data)
	}
}

func TestMetaData(t *testing.T) {
	equal(t, "full", imageFile(t, jinja, sampleGuest(), "meta-data"), `instance-id: "1234"
local-hostname: "node-1"
hostname: "node-1"
provider-id: "proxmox://1234"
zone: "no"
control-plane-host: "1:2:3:4:5:6:7:8"
kubernetes-version: "1.30"
`)
	equal(t, "least", imageFile(t, jinja, Guest{InstanceID: "a", Hostname: "1e3"}, "meta-data"), "instance-id: \"a\"\nlocal-hostname: \"1e3\"\nhostname: \"1e3\"\n")
}

func TestImageRefusesTooMuchData(t *testing.T) {
	image, err := NoCloudImage([]byte(secret+strings.Repeat(" ", MaxDataBytes)), sampleGuest())
	refused(t, image, err, "the limit is 8388608")
}

func TestImageRefusesABadGuest(t *testing.T) {
	for cause, spoil := range map[string]func(*Guest, *Interface){
		"no instance ID":       func(g *Guest, _ *Interface) { g.InstanceID = "" },
		"no host name":         func(g *Guest, _ *Interface) { g.Hostname = "" },
		"control characters":   func(g *Guest, _ *Interface) { g.Zone = "a\nb" },
		"use UTF-8":            func(g *Guest, _ *Interface) { g.Hostname = "\xff" },
		"share a name":         func(_ *Guest, i *Interface) { i.Name = "net1" },
		"or a MAC address":     func(g *Guest, i *Interface) { i.MAC = g.Interfaces[1].MAC },
		"invalid name":         func(_ *Guest, i *Interface) { i.Name = "../a" },
		"no Ethernet address":  func(_ *Guest, i *Interface) { i.MAC = nil },
		"negative MTU":         func(_ *Guest, i *Interface) { i.MTU = -1 },
		"invalid address":      func(_ *Guest, i *Interface) { i.Addresses[0] = netip.Prefix{} },
		"invalid DNS server":   func(_ *Guest, i *Interface) { i.DNSServers[1] = addr("fe80::1%a\n[Route]") },
		"valid destination":    func(_ *Guest, i *Interface) { i.Routes[0].To = netip.Prefix{} },
		"destination's family": func(_ *Guest, i *Interface) { i.Routes[0].Via = addr("fe80::1") },
		"use a plain address":  func(_ *Guest, i *Interface) { i.Routes[1].Via = addr("::ffff:192.0.2.1") },
		"negative metric":      func(_ *Guest, i *Interface) { i.Routes[0].Metric = new(int32(-1)) },
	} {
		guest := sampleGuest()
		spoil(&guest, &guest.Interfaces[0])
		image, err := NoCloudImage([]byte(secret), guest)
		refused(t, image, err, cause)
	}
}
