package guest

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"strings"
	"testing"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/bootstrap"
	"github.com/nodeyard/nodeyard/internal/sandbox/sim"
)

var testBoot = sim.Boot{Hostname: "metal", MetaData: map[string]string{"local-hostname": "metal.maas", "instance-id": "abc123"}}

const joining = `## template: jinja
#cloud-config
write_files:
  - path: /run/kubeadm/join.yaml
    content: |
      ---
      apiVersion: kubeadm.k8s.io/v1beta4
      kind: JoinConfiguration
      nodeRegistration:
        name: '{{ v1.local_hostname }}'
        kubeletExtraArgs: [{name: provider-id, value: 'maas:///az1/{{ds.meta_data["instance_id"]}}'}]
runcmd:
  - [swapoff, -a]
  - kubeadm join --config /run/kubeadm/join.yaml  && echo success
`

func read(userData string) (kubeadmConfig, error) {
	boot := testBoot
	boot.UserData = []byte(userData)
	config, err := readUserData(boot)
	if err != nil {
		return kubeadmConfig{}, err
	}
	return findKubeadmConfig(config)
}

func TestAGuestReadsWhatCloudInitWouldGiveKubeadm(t *testing.T) {
	for _, c := range []struct{ why, old, replacement, name string }{
		{"variables are filled in", "", "", "metal"},
		{"the data source's name is the FQDN", "v1.local_hostname", "ds.meta_data.local_hostname", "metal.maas"},
		{"a missing variable does not stop the boot", "v1.local_hostname", "ds.meta_data.hostname", "CI_MISSING_JINJA_VAR/hostname"},
		{"raw text stays", "{{ v1.local_hostname }}", "{# note #}{% raw %}{{ .Go }}{% endraw %}", "{{ .Go }}"},
		{"without the header nothing is filled in", "## template: jinja\n", "", "{{ v1.local_hostname }}"},
	} {
		if config, err := read(strings.Replace(joining, c.old, c.replacement, 1)); err != nil || config.NodeRegistration.Name != c.name {
			t.Errorf("%s: got %q, %v", c.why, config.NodeRegistration.Name, err)
		}
	}
	asMap := strings.Replace(strings.Replace(joining, "[{name: provider-id, value:", "{provider-id:", 1), "'}]", "'}", 1)
	for _, userData := range []string{joining, asMap} {
		if config, err := read(userData); err != nil || config.NodeRegistration.KubeletExtraArgs.get("provider-id") != "maas:///az1/abc123" {
			t.Errorf("got %+v, %v", config.NodeRegistration, err)
		}
	}
}

func TestWrongDataMeansNoNode(t *testing.T) {
	for _, c := range []struct{ old, replacement, says string }{
		{joining, base64.StdEncoding.EncodeToString([]byte(joining)), "does not start with #cloud-config"},
		{"#cloud-config\n", "", "does not start with #cloud-config"},
		{"runcmd:", "runcmd: [", "not a valid cloud-config"},
		{"{{ v1.local_hostname }}", "{{ .Go }}", "line 10"},
		{"{{ v1.local_hostname }}", "{% if x %}", "line 10"},
		{"kubeadm join", "echo", "no command runs"},
		{"path: /run/kubeadm/join.yaml", "path: /elsewhere", "does not write /run/kubeadm/join.yaml"},
		{"kubeadm join", "kubeadm init", "no InitConfiguration"},
		{"v1beta4", "v1beta2", "v1beta3 or v1beta4"},
	} {
		if _, err := read(strings.Replace(joining, c.old, c.replacement, 1)); err == nil || !strings.Contains(err.Error(), c.says) {
			t.Errorf("with %.30q: got %v, want %q", c.replacement, err, c.says)
		}
	}
}

func TestFilesAreDecodedAndAppended(t *testing.T) {
	var packed bytes.Buffer
	packer := gzip.NewWriter(&packed)
	_, _ = packer.Write([]byte("three"))
	packer.Close()
	config, err := readCloudConfig([]byte(`#cloud-config
write_files:
  - {path: /f, content: replaced}
  - {path: /f, content: one}
  - {path: /f, append: true, encoding: base64, content: dHdv}
  - {path: /./f, append: true, encoding: gzip+base64, content: `+base64.StdEncoding.EncodeToString(packed.Bytes())+"}"), testBoot)
	if got := string(config.files["/f"]); err != nil || got != "onetwothree" {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestAGuestReadsAdditionsAsText(t *testing.T) {
	const text = "{{ v1.local_hostname }} {% if\n- é\n"
	data, err := bootstrap.Add([]byte(joining), &infrav1.CloudConfig{
		Users:       []infrav1.CloudConfigUser{{Name: "ops"}},
		Files:       []infrav1.CloudConfigFile{{Path: "/home/ops/note", Content: text, Permissions: "0600"}},
		PreCommands: []string{text}, PostCommands: []string{"true"},
	})
	if err != nil {
		t.Fatal(err)
	}
	config, err := readCloudConfig(data, testBoot)
	if err != nil || string(config.files["/home/ops/note"]) != text || len(config.commands) != 4 || config.commands[0] != text {
		t.Fatalf("got %q, %v", config, err)
	}
	if kubeadm, err := findKubeadmConfig(config); err != nil || kubeadm.NodeRegistration.Name != "metal" {
		t.Errorf("got %+v, %v", kubeadm.NodeRegistration, err)
	}
}

func TestOnlyAKubeVIPStaticPodHoldsAnAddress(t *testing.T) {
	const dir = "/etc/kubernetes/manifests/"
	const pod = `spec: {hostNetwork: true, containers: [{image: kube-vip, env: [{name: address, value: 198.18.0.10}, {name: cp_enable, value: "true"}]}]}`
	for _, c := range []struct {
		path, content string
		holds         bool
	}{
		{dir + "vip.yaml", pod, true},
		{"/tmp/vip.yaml", pod, false},
		{dir + "vip.yaml", strings.Replace(pod, "kube-vip", "nginx", 1), false},
		{dir + "vip.yaml", strings.Replace(pod, `"true"`, `"false"`, 1), false},
	} {
		if _, holds := kubeVIPAddress(files{c.path: []byte(c.content)}); holds != c.holds {
			t.Errorf("%s with %s: got %t", c.path, c.content, holds)
		}
	}
}
