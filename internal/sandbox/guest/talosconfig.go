package guest

import (
	"bytes"
	"cmp"
	"crypto/tls"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net/netip"
	"net/url"
	"regexp"
	"slices"

	"go.yaml.in/yaml/v3"
	certutil "k8s.io/client-go/util/cert"
	"k8s.io/client-go/util/keyutil"
	tokenutil "k8s.io/cluster-bootstrap/token/util"
)

// talosConfig is what a guest reads of a Talos machine configuration.
type talosConfig struct {
	Version string
	Machine talosMachine
	Cluster talosCluster

	// These come from the first document, or from others.
	hostname   string
	virtualIPs []netip.Addr
}

type talosMachine struct {
	Type    string
	CA      talosPair
	Kubelet struct {
		Image            string
		ExtraArgs        map[string]string `yaml:"extraArgs"`
		ExtraConfig      map[string]any    `yaml:"extraConfig"`
		RegisterWithFQDN bool              `yaml:"registerWithFQDN"`
		NodeIP           struct {
			ValidSubnets []string `yaml:"validSubnets"`
		} `yaml:"nodeIP"`
	}
	Network struct {
		Hostname   string
		Interfaces []talosLink
	}
	NodeLabels map[string]string `yaml:"nodeLabels"`
}

type talosLink struct {
	Ignore bool
	VIP    *struct{ IP string }
	VLANs  []talosLink
}

type talosCluster struct {
	ControlPlane struct {
		Endpoint           string
		LocalAPIServerPort uint16 `yaml:"localAPIServerPort"`
	} `yaml:"controlPlane"`
	Network struct {
		DNSDomain      string   `yaml:"dnsDomain"`
		PodSubnets     []string `yaml:"podSubnets"`
		ServiceSubnets []string `yaml:"serviceSubnets"`
	}
	Token             string
	CA                talosPair
	ServiceAccount    talosPair `yaml:"serviceAccount"`
	Etcd              struct{ CA talosPair }
	APIServer         talosComponent `yaml:"apiServer"`
	ControllerManager talosComponent `yaml:"controllerManager"`
	Scheduler         talosComponent

	ExternalCloudProvider          struct{ Enabled bool } `yaml:"externalCloudProvider"`
	AllowSchedulingOnControlPlanes bool                   `yaml:"allowSchedulingOnControlPlanes"`
}

type talosComponent struct {
	ExtraArgs map[string]string `yaml:"extraArgs"`
	CertSANs  []string          `yaml:"certSANs"`
}

type talosPair struct{ Crt, Key base64PEM }

type base64PEM []byte

func (p *base64PEM) UnmarshalText(text []byte) (err error) {
	*p, err = base64.StdEncoding.AppendDecode(nil, text)
	return err
}

// talosDocument has the fields of the further kinds that a guest acts on.
type talosDocument struct {
	// HostnameConfig
	Hostname, Auto string
	// Layer2VIPConfig
	Name, Link string
}

// Talos's types of machine. "join" is the old name of a worker, and a machine without a type is one too.
const (
	talosInit         = "init"
	talosControlPlane = "controlplane"
)

var talosWorkerTypes = []string{"worker", "join", ""}

var (
	talosSection = regexp.MustCompile(`(?m)^machine:`)
	// A machine would read these with cloud-init, whatever keys they have.
	cloudInitHeader = regexp.MustCompile(`\A\s*(#cloud-config|## template:|#!/|Content-Type:|MIME-Version:)`)
)

// isTalos reports whether user data is meant for Talos. A simulated disk holds whichever system the data is for.
func isTalos(data []byte) bool { return talosSection.Match(data) && !cloudInitHeader.Match(data) }

func (c *talosConfig) isControlPlane() bool {
	return c.Machine.Type == talosInit || c.Machine.Type == talosControlPlane
}

func readTalosConfig(data []byte) (*talosConfig, error) {
	config := &talosConfig{}
	var hostnames []talosDocument
	var virtualIPs []string
	for decoder, found := yaml.NewDecoder(bytes.NewReader(data)), false; ; {
		var node yaml.Node
		err := decoder.Decode(&node)
		if errors.Is(err, io.EOF) {
			break
		}
		var head struct{ Kind string }
		if err == nil {
			err = node.Decode(&head)
		}
		var document talosDocument
		switch {
		case err != nil:
		case head.Kind == "HostnameConfig":
			err = node.Decode(&document)
			hostnames = append(hostnames, document)
		case head.Kind == "Layer2VIPConfig":
			if err = node.Decode(&document); err == nil && document.Link == "" {
				err = errors.New("a Layer2VIPConfig has no link")
			}
			virtualIPs = append(virtualIPs, document.Name)
		case head.Kind != "" || node.Content[0].Tag == "!!null":
		case found:
			err = errors.New("two documents have no kind")
		default:
			found, err = true, node.Decode(config)
		}
		if err != nil {
			return nil, err
		}
	}
	virtualIPs = append(virtualIPs, virtualIPsOf(config.Machine.Network.Interfaces)...)
	return config, errors.Join(config.setHostname(hostnames), config.setVirtualIPs(virtualIPs), config.validate(), config.validateKeys())
}

func virtualIPsOf(links []talosLink) (addresses []string) {
	for _, link := range links {
		if link.Ignore {
			continue
		}
		if link.VIP != nil {
			addresses = append(addresses, link.VIP.IP)
		}
		addresses = append(addresses, virtualIPsOf(link.VLANs)...)
	}
	return addresses
}

func (c *talosConfig) setHostname(documents []talosDocument) error {
	c.hostname = c.Machine.Network.Hostname
	for i, document := range documents {
		switch {
		case i > 0 || c.hostname != "":
			return errors.New("the host name is set twice: keep either machine.network.hostname or one HostnameConfig")
		case document.Hostname != "" && cmp.Or(document.Auto, "off") != "off":
			return errors.New("a HostnameConfig with a hostname needs `auto: off`")
		}
		c.hostname = document.Hostname
	}
	return nil
}

func (c *talosConfig) setVirtualIPs(addresses []string) error {
	for _, text := range addresses {
		address, err := netip.ParseAddr(text)
		if err != nil {
			return fmt.Errorf("the virtual IP %q is not an IP address", text)
		}
		if !c.isControlPlane() {
			return fmt.Errorf("a worker cannot hold the virtual IP %s", address)
		}
		c.virtualIPs = append(c.virtualIPs, address)
	}
	return nil
}

func (c *talosConfig) validate() error {
	endpoint, err := url.Parse(c.Cluster.ControlPlane.Endpoint)
	switch {
	case c.Version != "v1alpha1":
		return fmt.Errorf("the version is %q, and must be v1alpha1", c.Version)
	case !c.isControlPlane() && !slices.Contains(talosWorkerTypes, c.Machine.Type):
		return fmt.Errorf("machine.type is %q, and must be controlplane or worker", c.Machine.Type)
	case err != nil || endpoint.Scheme != "https" || endpoint.Hostname() == "":
		return fmt.Errorf("cluster.controlPlane.endpoint is %q, and must be an https URL", c.Cluster.ControlPlane.Endpoint)
	case !tokenutil.IsValidBootstrapToken(c.Cluster.Token):
		return errors.New("cluster.token is not a bootstrap token")
	}
	return nil
}

func (c *talosConfig) validateKeys() error {
	for _, authority := range []struct {
		field string
		pair  talosPair
	}{{"machine.ca", c.Machine.CA}, {"cluster.ca", c.Cluster.CA}} {
		if _, err := certutil.ParseCertsPEM(authority.pair.Crt); err != nil {
			return fmt.Errorf("%s.crt: %w", authority.field, err)
		}
		if hasKey := len(authority.pair.Key) > 0; hasKey != c.isControlPlane() {
			return fmt.Errorf("%s.key must be set on a control-plane machine, and on no worker", authority.field)
		}
	}
	if !c.isControlPlane() {
		return nil
	}
	if _, err := tls.X509KeyPair(c.Cluster.CA.Crt, c.Cluster.CA.Key); err != nil {
		return fmt.Errorf("cluster.ca: %w", err)
	}
	if _, err := tls.X509KeyPair(c.Cluster.Etcd.CA.Crt, c.Cluster.Etcd.CA.Key); err != nil {
		return fmt.Errorf("cluster.etcd.ca: %w", err)
	}
	if _, err := keyutil.ParsePrivateKeyPEM(c.Cluster.ServiceAccount.Key); err != nil {
		return fmt.Errorf("cluster.serviceAccount.key: %w", err)
	}
	return nil
}
