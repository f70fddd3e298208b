package guest

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	utilyaml "k8s.io/apimachinery/pkg/util/yaml"
	"sigs.k8s.io/yaml"
)

const defaultAPIPort = 6443

// kubeadmConfig is an InitConfiguration or a JoinConfiguration, of v1beta3 or v1beta4.
type kubeadmConfig struct {
	metav1.TypeMeta  `json:",inline"`
	NodeRegistration struct {
		Name string `json:"name"`
		// Taints is nil for kubeadm's default.
		Taints           *[]corev1.Taint `json:"taints"`
		KubeletExtraArgs arguments       `json:"kubeletExtraArgs"`

		IgnorePreflightErrors []string `json:"ignorePreflightErrors"`
	} `json:"nodeRegistration"`
	LocalAPIEndpoint localEndpoint `json:"localAPIEndpoint"`
	Patches          struct {
		Directory string `json:"directory"`
	} `json:"patches"`

	Discovery struct {
		BootstrapToken struct {
			Token              string   `json:"token"`
			APIServerEndpoint  string   `json:"apiServerEndpoint"`
			CACertHashes       []string `json:"caCertHashes"`
			SkipCAVerification bool     `json:"unsafeSkipCAVerification"`
		} `json:"bootstrapToken"`
	} `json:"discovery"`
	ControlPlane *struct {
		LocalAPIEndpoint localEndpoint `json:"localAPIEndpoint"`
	} `json:"controlPlane"`

	// These are the ClusterConfiguration and the KubeletConfiguration that came with an InitConfiguration.
	clusterDocument, kubeletDocument []byte
}

type localEndpoint struct {
	BindPort uint16 `json:"bindPort"`
}

func (c kubeadmConfig) founds() bool { return c.Kind == "InitConfiguration" }

func (c kubeadmConfig) isControlPlane() bool { return c.founds() || c.ControlPlane != nil }

func (c kubeadmConfig) apiPort() uint16 {
	if c.ControlPlane != nil {
		return cmp.Or(c.ControlPlane.LocalAPIEndpoint.BindPort, defaultAPIPort)
	}
	return cmp.Or(c.LocalAPIEndpoint.BindPort, defaultAPIPort)
}

type clusterConfiguration struct {
	KubernetesVersion    string `json:"kubernetesVersion"`
	ControlPlaneEndpoint string `json:"controlPlaneEndpoint"`
	CertificatesDir      string `json:"certificatesDir"`
	Networking           struct {
		ServiceSubnet string `json:"serviceSubnet"`
		PodSubnet     string `json:"podSubnet"`
		DNSDomain     string `json:"dnsDomain"`
	} `json:"networking"`
	APIServer         component `json:"apiServer"`
	ControllerManager component `json:"controllerManager"`
	Scheduler         component `json:"scheduler"`
	Etcd              struct {
		External *struct{} `json:"external"`
	} `json:"etcd"`
}

type component struct {
	ExtraArgs arguments `json:"extraArgs"`
	CertSANs  []string  `json:"certSANs"`
}

type argument struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}

// arguments are a list in v1beta4, and a map in v1beta3.
type arguments []argument

func (a *arguments) UnmarshalJSON(data []byte) error {
	var byName map[string]string
	if json.Unmarshal(data, &byName) != nil {
		return json.Unmarshal(data, (*[]argument)(a))
	}
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		*a = append(*a, argument{name, byName[name]})
	}
	return nil
}

func (a arguments) get(name string) string {
	for _, arg := range slices.Backward(a) {
		if arg.Name == name {
			return arg.Value
		}
	}
	return ""
}

var kubeadmCommand = regexp.MustCompile(`\bkubeadm (init|join) .*?--config[ =](\S+)`)

// findKubeadmConfig reads the file that the guest's commands would hand to kubeadm.
func findKubeadmConfig(config instructions) (kubeadmConfig, error) {
	for _, line := range config.commands {
		parts := kubeadmCommand.FindStringSubmatch(line)
		if parts == nil {
			continue
		}
		content, written := config.files[path.Clean(parts[2])]
		if !written {
			return kubeadmConfig{}, fmt.Errorf("the user data does not write %s", parts[2])
		}
		return parseKubeadmConfig(content, map[string]string{"init": "InitConfiguration", "join": "JoinConfiguration"}[parts[1]])
	}
	return kubeadmConfig{}, errors.New("no command runs `kubeadm init` or `kubeadm join` with --config")
}

func parseKubeadmConfig(content []byte, kind string) (kubeadmConfig, error) {
	var config kubeadmConfig
	documents := map[string][]byte{}
	for reader := utilyaml.NewYAMLReader(bufio.NewReader(bytes.NewReader(content))); ; {
		document, err := reader.Read()
		if errors.Is(err, io.EOF) {
			break
		}
		var head metav1.TypeMeta
		if err = errors.Join(err, yaml.Unmarshal(document, &head)); err == nil && head.Kind == kind {
			err = yaml.Unmarshal(document, &config)
		}
		if err != nil {
			return kubeadmConfig{}, fmt.Errorf("the configuration is invalid: %w", err)
		}
		documents[head.Kind] = bytes.TrimPrefix(document, []byte("---\n"))
	}
	if version, ours := strings.CutPrefix(config.APIVersion, "kubeadm.k8s.io/"); !ours || (version != "v1beta3" && version != "v1beta4") {
		return kubeadmConfig{}, fmt.Errorf("the configuration has no %s of v1beta3 or v1beta4", kind)
	}
	config.clusterDocument, config.kubeletDocument = documents["ClusterConfiguration"], documents["KubeletConfiguration"]
	var err error
	config.NodeRegistration.KubeletExtraArgs, err = config.NodeRegistration.KubeletExtraArgs.throughSystemd()
	return config, err
}
