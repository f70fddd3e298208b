package bootstrap

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"net"
	"net/netip"
	"strings"
	"testing"

	bootstrapv1 "sigs.k8s.io/cluster-api/api/bootstrap/kubeadm/v1beta2"
	"sigs.k8s.io/cluster-api/bootstrap/kubeadm/pkg/cloudinit"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
)

const (
	plain = "#cloud-config\n"
	jinja = "## template: jinja\n" + plain
	talos = "version: v1alpha1\ndebug: false\nmachine:\n  token: " + secret + "\n"
)

// layouts are cloud-configs that take additions.
var layouts = map[string]string{
	"header alone":               "#cloud-config",
	"comments alone":             jinja + "# nothing\n",
	"other keys":                 plain + "hostname: a\n",
	"document marker":            plain + "---\nruncmd:\n- a\n",
	"empty keys":                 plain + "users:\nwrite_files: # none\nruncmd:",
	"null keys":                  plain + "users: null\nwrite_files: ~\nruncmd:\n  Null\n",
	"empty lists":                plain + "users: []\nwrite_files: [ ]\nruncmd: [\n]\n",
	"flow lists":                 plain + "users: [default, {name: b},]\nwrite_files: [{path: /a}]\nruncmd: [it's, 'a'']', \"\\\"]\", [b, c] # ]\n  ] # ]\n",
	"flow document":              plain + `{"hostname": "é", "runcmd": ["a"], "users": null}`,
	"indented document":          plain + "  runcmd:\n    - a\n  hostname: a\n",
	"quoted keys":                plain + "\"runcmd\":\n- a\n'users':\n- b\n",
	"comments":                   plain + "runcmd: # first\n# second\n    - a\n\n# third\nhostname: a\n",
	"no final newline":           plain + "runcmd:\n  - a",
	"file ends the text":         plain + "write_files:\n- path: /a\n  content: |\n    a",
	"kept blank lines":           plain + "runcmd:\n- |+\n  a\n\n\nwrite_files:\n- path: /a\n  content: |+\n    a\n\n",
	"keys within content":        plain + "write_files:\n- path: /a\n  content: |\n    runcmd:\n    - x\n    ---\nfinal_message: \"a\nusers: b\"\n",
	"unusual line breaks":        plain + "final_message: \"a\u0085 b\u2028 c\u2029 d\"\nruncmd: [é, b]\n",
	"anchors elsewhere":          plain + "bootcmd:\n- &a b\nruncmd:\n- *a\n",
	"braces without jinja":       plain + "runcmd:\n- echo ${#a} {% {{\n",
	"unquoted expression":        jinja + "hostname: {{ ds.meta_data.hostname }}\nruncmd:\n- {{ 'echo' }} {{ \"}}: #\" | length }}\n",
	"expression over lines":      jinja + "runcmd:\n- echo {{ 1 +\n2 }}\n",
	"conditional commands":       jinja + "runcmd:\n{% if false %}\n  - a\n{% else %}\n  - b\n{% endif %}\n",
	"loop":                       jinja + "runcmd:\n{% for i in [1, 2] %}\n  - echo {{ i }}\n{% endfor %}\nhostname: a\n",
	"conditional neighbours":     jinja + "{% if false %}\nhostname: a\n{% endif %}\nruncmd:\n- a\n{% if false %}\n# note\nfqdn: a\n{% endif %}\n",
	"statement before header":    "## template: jinja\n{% set a = 'b' %}\n#cloud-config\nruncmd:\n- {{ a }}\n",
	"statement ends a line":      jinja + "runcmd:\n- echo {% if true %}a{% endif %}\n",
	"statement ends the text":    jinja + "runcmd:\n- echo {% if true %}a{% endif %}",
	"indented statement is last": jinja + "runcmd:\n{% if true %}\n- a\n  {% endif %}\n",
	"statements within content":  jinja + "write_files:\n- path: /a\n  content: |\n{% if true %}\n    a\n{% endif %}\n    b\n",
	"raw block":                  jinja + "{% raw %}\nruncmd:\n- echo ${#a} {% if\n{% endraw %}\n",
	"jinja comment":              jinja + "{# it's\nruncmd: 1\n#}\nruncmd:\n- a\n",
}

// hostile is text that means something to YAML, jinja or cloud-init.
var hostile = []string{
	"{{ 7 * 7 }}", "{% if true %}", "{% endraw %}", "{# a #}", "${#a[@]}", "}} %} #}", `\x7b\x7b`, `\`, `"`, `'`,
	"a\nruncmd: [b]", "a\n---\nb", "\n...\n", "a\r\nb\r", "\u0085", "a\u2028b\u2029c", "\x00", "\t\x1b\x7f", "\ufeff\uffff\ufffd", "é😀",
	" a ", "a: b", "a #b", "- a", "], [", "*a", "&a b", "!!binary YQ==", "|", "null", "~", "no", "1e3", "0644", "12:34:56",
	"MIME-Version: 1.0", "#cloud-config", "## template: jinja\n", strings.Repeat("long ", 500),
}

func someOfEach() *infrav1.CloudConfig {
	return &infrav1.CloudConfig{
		Users:        []infrav1.CloudConfigUser{{Name: "ops"}},
		Files:        []infrav1.CloudConfigFile{{Path: "/etc/motd", Content: "hello\n"}},
		PreCommands:  []string{"pre 1", "pre 2"},
		PostCommands: []string{"post 1", "post 2"},
	}
}

// everywhere puts a text into every field that takes one.
func everywhere(text string) *infrav1.CloudConfig {
	return &infrav1.CloudConfig{
		Users:        []infrav1.CloudConfigUser{{Name: "_" + text, Groups: []string{text}, Sudo: text, SSHAuthorizedKeys: []string{text}}},
		Files:        []infrav1.CloudConfigFile{{Path: "/added/_" + strings.ReplaceAll(text, "/", ""), Owner: text, Permissions: text, Content: text}},
		PreCommands:  []string{text},
		PostCommands: []string{text},
	}
}

// kubeadmSamples come from Cluster API's own generator.
func kubeadmSamples(tb testing.TB) map[string]string {
	tb.Helper()
	const config = "nodeRegistration:\n  name: {{ ds.meta_data.hostname }}\n  providerID: '{{ ds.meta_data.provider_id }}'\n"
	full := cloudinit.BaseUserData{
		BootCommands:        []string{"echo boot"},
		PreKubeadmCommands:  []string{"hostname {{ ds.meta_data.hostname }}", "{% if true %}echo a{% endif %}"},
		PostKubeadmCommands: []string{"echo \"done\"\necho twice"},
		AdditionalFiles:     []bootstrapv1.File{{Path: "/etc/a", Content: "{% if true %}\na\n{% endif %}\n"}},
		Users:               []bootstrapv1.User{{Name: "capi", Sudo: "ALL=(ALL) NOPASSWD:ALL", SSHAuthorizedKeys: []string{"ssh-ed25519 AAAA capi"}}},
		NTP:                 &bootstrapv1.NTP{Enabled: new(true), Servers: []string{"ntp.example"}},
		Mounts:              []bootstrapv1.MountPoints{{"etcd", "/var/lib/etcd"}},
	}
	text := func(data []byte, err error) string {
		if err != nil {
			tb.Fatal(err)
		}
		return string(data)
	}
	return map[string]string{
		"kubeadm init":        text(cloudinit.NewInitControlPlane(&cloudinit.ControlPlaneInput{BaseUserData: full, ClusterConfiguration: "kind: ClusterConfiguration", InitConfiguration: config})),
		"kubeadm join":        text(cloudinit.NewJoinControlPlane(&cloudinit.ControlPlaneJoinInput{BaseUserData: full, JoinConfiguration: config})),
		"kubeadm bare worker": text(cloudinit.NewNode(&cloudinit.NodeInput{JoinConfiguration: config})),
	}
}

// samples are all layouts and kubeadm samples, with either line ending.
func samples(tb testing.TB) map[string]string {
	tb.Helper()
	all := map[string]string{}
	for _, group := range []map[string]string{layouts, kubeadmSamples(tb)} {
		for name, data := range group {
			all[name], all[name+" with CRLF"] = data, strings.ReplaceAll(data, "\n", "\r\n")
		}
	}
	return all
}

func gzipBase64(t *testing.T, content []byte) string {
	t.Helper()
	var packed bytes.Buffer
	writer, err := gzip.NewWriterLevel(&packed, gzip.BestSpeed)
	must(t, err)
	_, err = writer.Write(content)
	must(t, err)
	must(t, writer.Close())
	return base64.StdEncoding.EncodeToString(packed.Bytes())
}

var (
	addr   = netip.MustParseAddr
	prefix = netip.MustParsePrefix
)

// sampleGuest has a dual-stack interface, one with DHCP, one with a distant gateway and an idle one.
func sampleGuest() Guest {
	mac := func(last byte) net.HardwareAddr { return net.HardwareAddr{0x52, 0x54, 0, 0x12, 0x34, last} }
	return Guest{
		InstanceID: "1234", Hostname: "node-1", ProviderID: "proxmox://1234",
		Zone: "no", ControlPlaneHost: "1:2:3:4:5:6:7:8", KubernetesVersion: "1.30",
		Interfaces: []Interface{
			{
				Name: "net0", MAC: mac(0x50), MTU: 9000,
				Addresses:  []netip.Prefix{prefix("2001:db8::5/64"), prefix("192.0.2.5/24")},
				DNSServers: []netip.Addr{addr("192.0.2.53"), addr("2001:db8::53")},
				Routes: []Route{
					{To: prefix("0.0.0.0/0"), Via: addr("192.0.2.1"), Metric: new(int32(100))},
					{To: prefix("::/0"), Via: addr("fe80::1")},
					{To: prefix("10.1.2.3/16")},
					{To: prefix("2001:db8:1::/48"), Metric: new(int32(0))},
				},
			},
			{Name: "net1", MAC: mac(0x51), DHCP4: true, DHCP6: true, DNSServers: []netip.Addr{addr("192.0.2.53")}},
			{
				Name: "net2", MAC: mac(0x52), Addresses: []netip.Prefix{prefix("198.51.100.5/32")},
				Routes: []Route{{To: prefix("203.0.113.0/24"), Via: addr("198.51.100.1")}},
			},
			{Name: "net3", MAC: mac(0x53)},
		},
	}
}

// imageFile returns one of the files that go onto the image.
func imageFile(t *testing.T, data string, guest Guest, name string) string {
	t.Helper()
	files, err := noCloudFiles([]byte(data), guest)
	must(t, err)
	for _, file := range files {
		if file.name == name {
			return string(file.content)
		}
	}
	t.Fatalf("the image has no %s", name)
	return ""
}
