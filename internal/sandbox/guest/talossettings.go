package guest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"net"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/nodeyard/nodeyard/internal/sandbox/sim"
)

func (c *talosConfig) clusterConfiguration() clusterConfiguration {
	var cluster clusterConfiguration
	endpoint, _ := url.Parse(c.Cluster.ControlPlane.Endpoint) // It has been validated.
	cluster.ControlPlaneEndpoint = net.JoinHostPort(endpoint.Hostname(), cmp.Or(endpoint.Port(), "443"))

	image, _, _ := strings.Cut(c.Machine.Kubelet.Image, "@")
	cluster.KubernetesVersion = image[strings.LastIndex(image, ":")+1:]

	network := c.Cluster.Network
	cluster.Networking.DNSDomain = network.DNSDomain
	cluster.Networking.PodSubnet, cluster.Networking.ServiceSubnet = strings.Join(network.PodSubnets, ","), strings.Join(network.ServiceSubnets, ",")

	cluster.APIServer = component{
		ExtraArgs: withDefault(c.Cluster.APIServer.ExtraArgs, "anonymous-auth", "false"), CertSANs: c.Cluster.APIServer.CertSANs,
	}
	cluster.ControllerManager.ExtraArgs = argumentsOf(c.Cluster.ControllerManager.ExtraArgs)
	cluster.Scheduler.ExtraArgs = argumentsOf(c.Cluster.Scheduler.ExtraArgs)
	return cluster
}

// nodeSettings has no provider ID unless the configuration gives the kubelet one. Talos does not pass on the meta-data's.
func (c *talosConfig) nodeSettings(boot sim.Boot) (nodeSettings, error) {
	// A name in the configuration beats the platform's, which beats the one that Talos would make up.
	fullName := strings.ToLower(cmp.Or(c.hostname, boot.MetaData["hostname"], boot.MetaData["local-hostname"], boot.Hostname))
	shortName, _, _ := strings.Cut(fullName, ".")
	node := nodeSettings{
		name: shortName, token: c.Cluster.Token,
		controlPlane: c.isControlPlane(), apiPort: cmp.Or(c.Cluster.ControlPlane.LocalAPIServerPort, defaultAPIPort),
		etcdName: shortName, virtualIPHolder: "Talos", virtualIPs: c.virtualIPs,
		authorities: map[string][]byte{
			"ca.crt": c.Cluster.CA.Crt, "ca.key": c.Cluster.CA.Key, "sa.key": c.Cluster.ServiceAccount.Key,
			"etcd/ca.crt": c.Cluster.Etcd.CA.Crt, "etcd/ca.key": c.Cluster.Etcd.CA.Key,
		},
	}
	if c.Machine.Kubelet.RegisterWithFQDN {
		node.name = fullName
	}
	return node, c.setKubelet(&node, boot.Addresses)
}

func (c *talosConfig) setKubelet(node *nodeSettings, addresses []netip.Addr) error {
	kubelet := c.Machine.Kubelet
	var extra struct {
		ProviderID         string         `json:"providerID"`
		RegisterWithTaints []corev1.Taint `json:"registerWithTaints"`
	}
	document, err := json.Marshal(kubelet.ExtraConfig)
	if err == nil {
		err = json.Unmarshal(document, &extra)
	}
	if err != nil {
		return fmt.Errorf("machine.kubelet.extraConfig: %w", err)
	}
	address, err := nodeIP(addresses, kubelet.NodeIP.ValidSubnets)
	if err != nil {
		return fmt.Errorf("machine.kubelet.nodeIP.validSubnets: %w", err)
	}
	node.kubeletArgs = arguments{{"node-ip", address.String()}, {"provider-id", extra.ProviderID}}
	if c.Cluster.ExternalCloudProvider.Enabled {
		node.kubeletArgs = append(node.kubeletArgs, argument{"cloud-provider", "external"})
	}
	// The last of a name counts.
	node.kubeletArgs = append(node.kubeletArgs, argumentsOf(kubelet.ExtraArgs)...)

	node.taints = extra.RegisterWithTaints
	if node.controlPlane && !c.Cluster.AllowSchedulingOnControlPlanes && !slices.Contains(node.taints, controlPlaneTaint) {
		node.taints = append(node.taints, controlPlaneTaint)
	}
	node.serverTLSBootstrap, err = asksForServingCertificate(document, node.kubeletArgs)
	return err
}

// nodeIP returns the first address that the subnets allow. A subnet that starts with "!" excludes.
func nodeIP(addresses []netip.Addr, subnets []string) (netip.Addr, error) {
	var allowed []netip.Addr
	if len(subnets) == 0 {
		allowed = addresses
	}
	for _, text := range subnets {
		text, excludes := strings.CutPrefix(text, "!")
		subnet, err := netip.ParsePrefix(text)
		if single, singleErr := netip.ParseAddr(text); singleErr == nil {
			subnet, err = single.Prefix(single.BitLen())
		}
		switch {
		case err != nil:
			return netip.Addr{}, err
		case excludes:
			allowed = slices.DeleteFunc(allowed, subnet.Contains)
		default:
			allowed = append(allowed, slices.DeleteFunc(slices.Clone(addresses), func(a netip.Addr) bool { return !subnet.Contains(a) })...)
		}
	}
	if len(allowed) == 0 {
		return netip.Addr{}, fmt.Errorf("none of the machine's addresses %v is allowed", addresses)
	}
	return allowed[0], nil
}

func argumentsOf(byName map[string]string) (args arguments) {
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		args = append(args, argument{name, byName[name]})
	}
	return args
}

func withDefault(byName map[string]string, name, value string) arguments {
	all := map[string]string{name: value}
	maps.Copy(all, byName)
	return argumentsOf(all)
}
