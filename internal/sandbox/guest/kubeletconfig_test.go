package guest

import (
	"fmt"
	"strings"
	"testing"
)

func TestWhenTheKubeletAsksForItsServingCertificate(t *testing.T) {
	const (
		on, off  = "serverTLSBootstrap: true\n", "serverTLSBootstrap: false\n"
		patches  = "patches: {directory: /patches/}\n"
		patch    = "/patches/kubeletconfiguration"
		flag     = "nodeRegistration: {kubeletExtraArgs: [{name: rotate-server-certificates, value: %q}]}\n"
		document = "---\n" + defaultKubeletConfiguration + on
	)
	for _, c := range []struct {
		why, kubeadm string
		files        map[string]string
		want         bool
		fails        string
	}{
		{why: "not by default"},
		{why: "a document beside kubeadm's", kubeadm: document, want: true},
		{why: "the flag", kubeadm: fmt.Sprintf(flag, "true"), want: true},
		{why: "the flag beats the document", kubeadm: fmt.Sprintf(flag, "false") + document},
		{why: "a patch", kubeadm: patches, files: map[string]string{patch + ".yaml": "# note\n---\nmaxPods: 5\n---\n" + on}, want: true},
		{why: "a patch with a suffix and a type", kubeadm: patches, files: map[string]string{patch + "0+strategic.json": `{"serverTLSBootstrap":true}`}, want: true},
		{why: "a JSON patch", kubeadm: patches, want: true, files: map[string]string{
			patch + "+json.yaml": "[{op: replace, path: /cgroupDriver, value: systemd}, {op: add, path: /serverTLSBootstrap, value: true}]",
		}},
		{why: "the last patch wins", kubeadm: patches + document, files: map[string]string{patch + "0.yaml": on, patch + "1+merge.yaml": off}},
		{why: "kubeadm must be told of the directory", files: map[string]string{patch + ".yaml": on}},
		{why: "other files are no patches of the kubelet's", kubeadm: patches, files: map[string]string{
			patch + ".yml": on, "/patches/etcd.yaml": on, "/patches-old/kubeletconfiguration.yaml": on,
		}},
		{why: "a key's case counts", kubeadm: patches, files: map[string]string{patch + ".yaml": "serverTlsBootstrap: true"}},
		{why: "a bad flag", kubeadm: fmt.Sprintf(flag, "yes"), fails: "--rotate-server-certificates"},
		{why: "a bad value", kubeadm: patches, files: map[string]string{patch + ".yaml": `serverTLSBootstrap: "true"`}, fails: "is invalid"},
		{why: "a bad type", kubeadm: patches, files: map[string]string{patch + "+yaml.yaml": on}, fails: patch + "+yaml.yaml"},
	} {
		kubeadm, err := parseKubeadmConfig([]byte("apiVersion: kubeadm.k8s.io/v1beta4\nkind: InitConfiguration\n"+c.kubeadm), "InitConfiguration")
		if err != nil {
			t.Fatalf("%s: %v", c.why, err)
		}
		written := files{}
		for name, content := range c.files {
			written[name] = []byte(content)
		}
		got, err := serverTLSBootstrap(kubeadm.kubeletDocument, kubeadm, written)
		if got != c.want || (err != nil) != (c.fails != "") || (err != nil && !strings.Contains(err.Error(), c.fails)) {
			t.Errorf("%s: got %t, %v", c.why, got, err)
		}
	}
}
