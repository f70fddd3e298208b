package bootstrap

import (
	"encoding/base64"
	"encoding/json"
	"net/netip"
	"strings"
	"testing"
)

const ignition3 = `{"ignition": {"version": "3.4.0", "config": {"replace": {"source": null}}}, "storage": null}`

// writtenFiles returns the files that were added to a config, and checks what they have in common.
func writtenFiles(t *testing.T, config, filesystem string) map[string]string {
	t.Helper()
	var parsed struct {
		Storage struct {
			Files []struct {
				Filesystem, Path string
				Overwrite        bool
				Mode             int
				Contents         struct{ Source string }
			}
		}
	}
	must(t, json.Unmarshal([]byte(config), &parsed))
	files := map[string]string{}
	for _, file := range parsed.Storage.Files {
		if encoded, ours := strings.CutPrefix(file.Contents.Source, "data:;base64,"); ours {
			content, err := base64.StdEncoding.DecodeString(encoded)
			must(t, err)
			files[file.Path] = string(content)
			equal(t, file.Path, []any{file.Filesystem, file.Overwrite, file.Mode}, []any{filesystem, true, 0o644})
		}
	}
	return files
}

func TestIgnitionGainsTheGuestsSettings(t *testing.T) {
	guest := sampleGuest()
	guest.Interfaces = guest.Interfaces[:2]
	for filesystem, data := range map[string]string{"root": string(readFile(t, "testdata/kubeadm.ign")), "": ignition3} {
		config := imageFile(t, data, guest, "user-data")
		contains(t, config, `{"name":"systemd-resolved.service","enabled":true}`)
		equal(t, "files", writtenFiles(t, config, filesystem), map[string]string{
			"/etc/hostname": "node-1\n",
			"/etc/hosts":    "127.0.0.1 localhost\n::1 localhost\n192.0.2.5 node-1\n2001:db8::5 node-1\n",
			"/etc/proxmox-env": `COREOS_CUSTOM_HOSTNAME=node-1
COREOS_CUSTOM_INSTANCE_ID=1234
COREOS_CUSTOM_PROVIDER_ID=proxmox://1234
COREOS_CUSTOM_PRIVATE_IPV4=192.0.2.5/24
COREOS_CUSTOM_PRIVATE_IPV6=2001:db8::5/64
COREOS_CUSTOM_CONTROL_PLANE_HOST=1:2:3:4:5:6:7:8
`,
			"/etc/systemd/network/10-nodeyard-net0.network": networkdUnit(guest.Interfaces[0], ""),
			"/etc/systemd/network/10-nodeyard-net1.network": networkdUnit(guest.Interfaces[1], ""),
		})
	}
}

func TestIgnitionKeepsAllElse(t *testing.T) {
	data := readFile(t, "testdata/kubeadm.ign")
	var got, want map[string]map[string]any
	must(t, json.Unmarshal(data, &want))
	must(t, json.Unmarshal([]byte(imageFile(t, string(data), sampleGuest(), "user-data")), &got))
	for section, list := range map[string]string{"storage": "files", "systemd": "units"} {
		got[section][list] = got[section][list].([]any)[:len(want[section][list].([]any))]
	}
	equal(t, "config", got, want)
}

func TestIgnitionKeepsItsOwnEntries(t *testing.T) {
	const data = `{"future":12345678901234567890,"ignition":{"version":"3.9.0"},` +
		`"storage":{"files":[{"path":"/etc/hostname"},{"path":"/etc/hosts"}],"links":[{"path":"/etc/proxmox-env"}]},` +
		`"systemd":{"units":[{"name":"systemd-resolved.service","mask":true}]}}`
	equal(t, "config", imageFile(t, data, Guest{InstanceID: "a", Hostname: "b"}, "user-data"), data)
}

func TestIgnitionThatCannotBeExtended(t *testing.T) {
	for data, cause := range map[string]string{
		`{"ignition": {"version": "` + secret + `"}}`:                                             "unknown version",
		`{"ignition": {"version": "3.0.0"}, "storage": "` + secret + `"}`:                         "well-formed",
		`{"ignition": {"version": "2.3.0", "config": {"replace": {"source": "` + secret + `"}}}}`: "replaces itself",
	} {
		image, err := NoCloudImage([]byte(data), sampleGuest())
		refused(t, image, err, cause)
	}
}

func TestEnvironmentPrefersTheInterfaceWithTheGateway(t *testing.T) {
	guest := sampleGuest()
	other := Interface{Addresses: []netip.Prefix{prefix("10.0.0.1/8")}}
	contains(t, environment(Guest{Interfaces: []Interface{other, guest.Interfaces[0]}}), "IPV4=192.0.2.5/24\n")
	equal(t, "without a gateway", environment(Guest{Interfaces: []Interface{other, guest.Interfaces[2]}}), "COREOS_CUSTOM_PRIVATE_IPV4=10.0.0.1/8\n")
}

func TestShellReadsTheEnvironment(t *testing.T) {
	const name = "a b'\"\\ $HOME `true` #"
	script := environment(Guest{Hostname: name}) + `printf %s "$COREOS_CUSTOM_HOSTNAME"`
	equal(t, "value", run(t, []byte(script), "sh"), name)
}

func FuzzIgnition(f *testing.F) {
	f.Add(ignition3)
	f.Add(`{"ignition":{"version":"2.3.0"},"storage":{"files":null},"systemd":{"units":[{}]}}`)
	f.Fuzz(func(t *testing.T, data string) {
		once, err := extendIgnition([]byte(data), sampleGuest())
		if err != nil {
			contains(t, err.Error(), "Ignition config")
			return
		}
		equal(t, "valid JSON", json.Valid(once), true)
		contains(t, string(once), "storage", "files")
	})
}
