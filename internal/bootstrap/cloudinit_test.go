package bootstrap

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"testing"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
)

// reading is what cloud-init makes of user data.
type reading struct {
	Rendered string            `json:"rendered"`
	Config   map[string]any    `json:"config"`
	Files    map[string][]byte `json:"files"`
}

func (r reading) list(key string) []any {
	list, _ := r.Config[key].([]any)
	return list
}

// readByCloudInit takes many texts at once, as Python is slow to start.
func readByCloudInit(t *testing.T, texts ...string) []reading {
	t.Helper()
	need(t, "cloud-init")
	input, err := json.Marshal(texts)
	must(t, err)
	var readings []reading
	must(t, json.Unmarshal([]byte(run(t, input, python, "testdata/read_user_data.py")), &readings))
	equal(t, "readings", len(readings), len(texts))
	return readings
}

func TestCloudInitSeesTheAdditionsAndAllElseUnchanged(t *testing.T) {
	all := samples(t)
	names := slices.Sorted(maps.Keys(all))
	var texts []string
	for _, name := range names {
		result, err := Add([]byte(all[name]), someOfEach())
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		texts = append(texts, all[name], string(result))
	}
	readings := readByCloudInit(t, texts...)
	for i, name := range names {
		before, after := readings[2*i], readings[2*i+1]
		want := maps.Clone(before.Config)
		users := before.list("users")
		if _, written := want["users"]; !written {
			users = []any{"default"}
		}
		want["users"] = append(users, map[string]any{"name": "ops"})
		want["write_files"] = slices.Concat([]any{map[string]any{"path": "/etc/motd", "content": "hello\n"}}, before.list("write_files"))
		want["runcmd"] = slices.Concat([]any{"pre 1", "pre 2"}, before.list("runcmd"), []any{"post 1", "post 2"})
		equal(t, name, after.Config, want)
	}
}

func TestCloudInitKeepsTextAsText(t *testing.T) {
	var texts []string
	for _, text := range hostile {
		texts = append(texts, added(t, jinja, everywhere(text)), added(t, plain, everywhere(text)))
	}
	for i, got := range readByCloudInit(t, texts...) {
		text := hostile[i/2]
		checkEverywhere(t, cloudConfig{got.list("users"), got.list("write_files"), got.list("runcmd")}, text)
		equal(t, "keys", len(got.Config), 3)
		equal(t, "files", got.Files, map[string][]byte{everywhere(text).Files[0].Path: []byte(text)})
	}
}

func TestCloudInitAcceptsEveryField(t *testing.T) {
	additions := someOfEach()
	additions.Users = []infrav1.CloudConfigUser{{
		Name: "ops", Groups: []string{"adm", "no"}, Sudo: "ALL=(ALL) NOPASSWD:ALL", LockPassword: new(false),
		SSHAuthorizedKeys: []string{"ssh-ed25519 AAAA ops\n"},
	}}
	additions.Files = []infrav1.CloudConfigFile{
		{Path: "/empty"},
		{Path: "/base64", Owner: "ops:ops", Permissions: "0600", Encoding: infrav1.FileEncodingBase64, Content: " AP\n8=\n"},
		{Path: "/gzip", Encoding: infrav1.FileEncodingGzipBase64, Content: gzipBase64(t, []byte("{{ a }}"))},
	}
	for name, data := range kubeadmSamples(t) {
		t.Run(name, func(t *testing.T) {
			got := readByCloudInit(t, added(t, data, additions))[0]
			contains(t, run(t, nil, "cloud-init", "schema", "--config-file", tempFile(t, []byte(got.Rendered))), "Valid")
			contains(t, got.Rendered, "name: node-1", "'proxmox://1234'", "lock_passwd: false")
			for path, want := range map[string]string{"/empty": "", "/base64": "\x00\xff", "/gzip": "{{ a }}"} {
				equal(t, path, got.Files[path], []byte(want))
			}
		})
	}
}

func TestCloudInitReadsMetaDataAsStrings(t *testing.T) {
	var values, texts []string
	for _, text := range hostile {
		guest := Guest{InstanceID: text, Hostname: text, ProviderID: text, Zone: text, ControlPlaneHost: text, KubernetesVersion: text}
		// The script reads it as user data, where alone a MIME header matters.
		if guest.validate() == nil && !strings.HasPrefix(text, "MIME") {
			values, texts = append(values, text), append(texts, plain+imageFile(t, plain, guest, "meta-data"))
		}
	}
	for i, got := range readByCloudInit(t, texts...) {
		v := values[i]
		equal(t, "meta-data", got.Config, map[string]any{
			"instance-id": v, "local-hostname": v, "hostname": v, "provider-id": v, "zone": v, "control-plane-host": v, "kubernetes-version": v,
		})
	}
}
