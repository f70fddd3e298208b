package bootstrap

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// networkVendorData has the form in which MAAS sends a network configuration, with dir for the root.
func networkVendorData(dir string) string {
	return fmt.Sprintf(`#cloud-config
write_files:
- {path: %[1]s/netplan/50-maas.yaml, permissions: '0600', content: "network: {version: 2}\n"}
runcmd:
- cat %[1]s/netplan/50-maas.yaml > %[1]s/applied
- 'false'
- [touch, %[1]s/last]
`, dir)
}

// mergedByCloudInit leaves cloud-init's own files in dir.
func mergedByCloudInit(t *testing.T, dir string, userData ...string) []reading {
	t.Helper()
	need(t, "cloud-init")
	var pairs [][2]string
	for _, data := range userData {
		pairs = append(pairs, [2]string{data, networkVendorData(dir)})
	}
	input, err := json.Marshal(pairs)
	must(t, err)
	var configs []map[string]any
	must(t, json.Unmarshal([]byte(run(t, input, python, "testdata/merge_vendor_data.py", dir)), &configs))
	readings := make([]reading, len(configs))
	for i, config := range configs {
		readings[i].Config = config
	}
	return readings
}

// This is why KeepVendorData adds a command.
func TestCloudInitDropsTheVendorsListsWhateverTheUserDataAsks(t *testing.T) {
	const how = "list(prepend)+dict(no_replace,recurse_list)+str()\n"
	data := kubeadmSamples(t)["kubeadm join"]
	for _, merged := range mergedByCloudInit(t, t.TempDir(), data, data+"merge_how: "+how, data+"merge_how: "+how+"merge_type: "+how) {
		text := fmt.Sprint(merged.Config)
		if contains(t, text, "kubeadm join"); strings.Contains(text, "50-maas.yaml") {
			t.Errorf("cloud-init kept the vendor's lists: %s", text)
		}
	}
}

func TestTheVendorsFilesAndCommandsComeBeforeKubeadms(t *testing.T) {
	all := kubeadmSamples(t)
	all["files alone"], all["commands alone"] = plain+"write_files: [{path: /a}]\n", plain+"runcmd: [a]\n"
	for name, data := range all {
		t.Run(name, func(t *testing.T) {
			kept, err := KeepVendorData([]byte(data))
			must(t, err)
			dir := t.TempDir()
			merged := mergedByCloudInit(t, dir, data, string(kept))
			before, after := merged[0], merged[1]
			if strings.Contains(data, keyCommands) {
				equal(t, "the other commands", after.list(keyCommands)[1:], before.list(keyCommands))
			}
			equal(t, "the files", after.list(keyFiles), before.list(keyFiles))

			run(t, nil, "sh", "-c", strings.Replace(after.list(keyCommands)[0].(string), "/var/lib/cloud", dir, 1))
			equal(t, "what the vendor's command saw", string(readFile(t, dir, "applied")), "network: {version: 2}\n")
			readFile(t, dir, "last")
			written, err := os.Stat(filepath.Join(dir, "netplan/50-maas.yaml"))
			must(t, err)
			equal(t, "the file's mode", written.Mode().Perm(), 0o600)
		})
	}
}

func TestDataThatHidesNoVendorDataIsLeftAlone(t *testing.T) {
	for _, data := range []string{plain + "hostname: a\n", "#!/bin/sh\necho runcmd\n", talos + "# runcmd\n", `{"ignition": {}, "runcmd": 1}`} {
		kept, err := KeepVendorData([]byte(data))
		must(t, err)
		equal(t, "the data", string(kept), data)
	}
}

func TestDataThatWouldHideVendorDataAndTakesNoCommandIsRefused(t *testing.T) {
	for data, cause := range map[string]string{
		"MIME-Version: 1.0\n\n" + plain + "runcmd: [" + secret + "]\n": "other than cloud-config",
		plain + "runcmd: " + secret + "\n":                             "other than a list",
	} {
		kept, err := KeepVendorData([]byte(data))
		refused(t, kept, err, cause)
	}
}
