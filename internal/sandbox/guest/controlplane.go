package guest

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"net/netip"
	"path"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"github.com/nodeyard/nodeyard/internal/sandbox/kube"
	"github.com/nodeyard/nodeyard/internal/sandbox/process"
)

// harmlessFlags are the extraArgs that reach the real programs. Any other could name a file of the
// host, a port, or a server outside the sandbox.
var harmlessFlags = []string{
	"anonymous-auth", "authorization-mode", "default-not-ready-toleration-seconds", "default-unreachable-toleration-seconds",
	"disable-admission-plugins", "enable-admission-plugins", "feature-gates", "node-monitor-grace-period", "node-monitor-period",
	"runtime-config", "terminated-pod-gc-threshold", "use-service-account-credentials",
}

func (g *guest) startKubeadmControlPlane(ctx context.Context) error {
	if err := g.prepareControlPlane(); err != nil {
		return err
	}
	if g.kubeadm.founds() {
		ca, err := g.controlPlane.CA()
		if err == nil {
			g.disk.ClusterCA = ca.Cert
			g.disk.Kubelet, err = ca.Issue(g.kubeletIdentity())
		}
		if err != nil {
			return fmt.Errorf("using the cluster's CA: %w", err)
		}
	}
	if err := g.startEtcd(ctx, g.kubeadm.founds(), etcdPods); err != nil {
		return err
	}
	return g.startKubernetes(ctx)
}

// startKubernetes starts the rest of a control plane whose etcd runs.
func (g *guest) startKubernetes(ctx context.Context) error {
	plane, ports := g.controlPlane, g.disk.Ports
	await, err := plane.StartAPIServer(g.flags(g.cluster.APIServer)...)
	switch {
	case err != nil:
	case g.disk.Done:
		// After a reboot it exits again and again until enough other machines are back for etcd.
		err = persist(ctx, "starting the API server", await)
	default:
		err = await(ctx)
	}
	if err != nil {
		return err
	}
	g.listen(g.node.apiPort, process.Loopback(ports.API))
	for _, virtual := range g.node.virtualIPs {
		g.console.Printf("%s serves %s", g.node.virtualIPHolder, virtual)
		g.onShutDown(g.fleet.Network.Bind(netip.AddrPortFrom(virtual, g.node.apiPort), process.Loopback(ports.API)))
	}

	managerFlags := g.flags(g.cluster.ControllerManager)
	if pods := g.cluster.Networking.PodSubnet; pods != "" {
		managerFlags = append(managerFlags, "--allocate-node-cidrs", "--cluster-cidr="+pods)
	}
	plane.StartControllerManager(managerFlags...)
	plane.StartScheduler(g.flags(g.cluster.Scheduler)...)
	return nil
}

func (g *guest) prepareControlPlane() error {
	ports := &g.disk.Ports
	// Only the peer port is known to others, and must stay the same.
	ports.API, ports.Etcd = 0, 0
	if err := g.fleet.Ports.Assign(&ports.EtcdPeer, &ports.API, &ports.Etcd); err != nil {
		return err
	}
	endpointHost, _, err := net.SplitHostPort(g.cluster.ControlPlaneEndpoint)
	if err != nil {
		return fmt.Errorf("controlPlaneEndpoint: %w", err)
	}
	g.controlPlane = &kube.ControlPlane{
		Programs: g.fleet.Programs, Dir: g.dir, LogDir: g.logDir, Ports: *ports, GatewaySocket: g.fleet.GatewaySocket,
		Name: g.node.etcdName, Address: g.address(), Hosts: append(g.cluster.APIServer.CertSANs, endpointHost),
		ServiceCIDR: cmp.Or(g.cluster.Networking.ServiceSubnet, "10.96.0.0/12"), DNSDomain: cmp.Or(g.cluster.Networking.DNSDomain, "cluster.local"),
	}
	for name, content := range g.node.authorities {
		if err := g.controlPlane.WriteAuthority(name, content); err != nil {
			return err
		}
	}
	g.onShutDown(g.controlPlane.Stop)
	g.listen(kube.EtcdPort, process.Loopback(ports.Etcd))
	if err := g.controlPlane.IssueCertificates(); err != nil {
		return fmt.Errorf("using the cluster's CAs: %w", err)
	}
	return g.save()
}

func (g *guest) flags(c component) []string {
	var flags []string
	for _, arg := range c.ExtraArgs {
		if slices.Contains(harmlessFlags, arg.Name) {
			flags = append(flags, "--"+arg.Name+"="+arg.Value)
		} else {
			g.console.Printf("the sandbox does not pass on --%s", arg.Name)
		}
	}
	return flags
}

// kubeVIPAddress finds the address for which a static Pod of kube-vip would stand.
func kubeVIPAddress(written files) (netip.Addr, bool) {
	for name, content := range written {
		var pod corev1.Pod
		if path.Dir(name) != "/etc/kubernetes/manifests" || yaml.Unmarshal(content, &pod) != nil || !pod.Spec.HostNetwork {
			continue
		}
		for _, container := range pod.Spec.Containers {
			env := map[string]string{}
			for _, variable := range container.Env {
				env[variable.Name] = variable.Value
			}
			address, err := netip.ParseAddr(cmp.Or(env["address"], env["vip_address"]))
			if err == nil && strings.Contains(container.Image, "kube-vip") && env["cp_enable"] == "true" {
				return address, true
			}
		}
	}
	return netip.Addr{}, false
}
