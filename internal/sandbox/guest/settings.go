package guest

import (
	"cmp"
	"errors"
	"fmt"
	"net/netip"
	"path"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/nodeyard/nodeyard/internal/sandbox/kube"
)

// nodeSettings are what kubeadm's and Talos's configurations both say of one machine.
type nodeSettings struct {
	name        string
	kubeletArgs arguments
	taints      []corev1.Taint
	// The kubelet gets its first certificate from tokenServer, with the bootstrap token.
	token, tokenServer string
	serverTLSBootstrap bool

	controlPlane bool
	apiPort      uint16
	// authorities has each of kube.AuthorityFiles.
	authorities map[string][]byte
	etcdName    string
	etcdIsPod   bool
	// virtualIPHolder is the program that serves the virtualIPs.
	virtualIPHolder string
	virtualIPs      []netip.Addr
}

var controlPlaneTaint = corev1.Taint{Key: controlPlaneRole, Effect: corev1.TaintEffectNoSchedule}

func kubeadmSettings(config kubeadmConfig, hostname string, written files) nodeSettings {
	registration, token := config.NodeRegistration, config.Discovery.BootstrapToken
	name := strings.ToLower(cmp.Or(registration.Name, hostname))
	node := nodeSettings{
		name: name, kubeletArgs: registration.KubeletExtraArgs, token: token.Token, tokenServer: token.APIServerEndpoint,
		controlPlane: config.isControlPlane(), apiPort: config.apiPort(), etcdName: name, etcdIsPod: true, virtualIPHolder: "kube-vip",
	}
	switch {
	case registration.Taints != nil:
		node.taints = *registration.Taints
	case node.controlPlane:
		node.taints = []corev1.Taint{controlPlaneTaint}
	}
	if virtual, found := kubeVIPAddress(written); found {
		node.virtualIPs = []netip.Addr{virtual}
	}
	return node
}

// completeKubeadmSettings adds what depends on the cluster's own configuration.
func (g *guest) completeKubeadmSettings() (err error) {
	g.node.serverTLSBootstrap, err = serverTLSBootstrap(g.disk.KubeletConfiguration, g.kubeadm, g.files)
	if err != nil || !g.node.controlPlane {
		return err
	}
	if g.cluster.Etcd.External != nil {
		return errors.New("simulated guests run only stacked etcd")
	}
	g.node.authorities = map[string][]byte{}
	for _, name := range kube.AuthorityFiles {
		file := path.Join(cmp.Or(g.cluster.CertificatesDir, "/etc/kubernetes/pki"), name)
		if g.files[file] == nil {
			return fmt.Errorf("the user data does not write %s", file)
		}
		g.node.authorities[name] = g.files[file]
	}
	return nil
}
