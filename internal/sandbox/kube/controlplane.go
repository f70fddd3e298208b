// Package kube runs one machine's share of a real Kubernetes control plane, on loopback ports.
// The management cluster and the control-plane guests both use it.
package kube

import (
	"context"
	"fmt"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"

	"k8s.io/client-go/kubernetes"

	"github.com/nodeyard/nodeyard/internal/sandbox/process"
	"github.com/nodeyard/nodeyard/internal/sandbox/programs"
)

// Ports are the loopback ports of a control plane.
type Ports struct{ Etcd, EtcdPeer, API int }

// ControlPlane describes the programs, and holds those that were started.
type ControlPlane struct {
	Programs programs.Set
	// Dir holds the data, and under pki/ the authorities in kubeadm's layout.
	Dir    string
	LogDir string
	Ports  Ports

	// Name is the etcd member's.
	Name string
	// Address is the simulated one.
	Address netip.Addr
	// Hosts are further names and addresses for the API server's certificate.
	Hosts       []string
	ServiceCIDR string
	DNSDomain   string
	// GatewaySocket is the Unix socket through which the API server reaches anything but etcd.
	GatewaySocket string

	mu      sync.Mutex
	started []*process.Process
}

// PeerURL is where other etcd members reach this one. They talk over loopback, because etcd's
// peer transport cannot be given a gateway.
func (c *ControlPlane) PeerURL() string { return "https://" + process.Loopback(c.Ports.EtcdPeer) }

func (c *ControlPlane) etcdURL() string { return "https://" + process.Loopback(c.Ports.Etcd) }

// StartEtcd starts the member. It founds a cluster unless it is given the members of one to join.
func (c *ControlPlane) StartEtcd(members string, extra ...string) {
	state := "existing"
	if members == "" {
		members, state = c.Name+"="+c.PeerURL(), "new"
	}
	c.start(programs.Etcd, extra,
		"--name="+c.Name, "--data-dir="+filepath.Join(c.Dir, "etcd"), "--log-level=warn",
		"--listen-client-urls="+c.etcdURL(), "--advertise-client-urls=https://"+netip.AddrPortFrom(c.Address, EtcdPort).String(),
		"--listen-peer-urls="+c.PeerURL(), "--initial-advertise-peer-urls="+c.PeerURL(),
		"--initial-cluster="+members, "--initial-cluster-state="+state,
		// Many programs share few cores, and a late heartbeat must not cost the leader its post.
		"--heartbeat-interval=250", "--election-timeout=2500",
		"--client-cert-auth", "--trusted-ca-file="+c.pki("etcd/ca.crt"), "--cert-file="+c.pki("etcd/server.crt"), "--key-file="+c.pki("etcd/server.key"),
		"--peer-client-cert-auth", "--peer-trusted-ca-file="+c.pki("etcd/ca.crt"), "--peer-cert-file="+c.pki("etcd/server.crt"), "--peer-key-file="+c.pki("etcd/server.key"),
	)
}

// EtcdPort is where etcd seems to listen, on the simulated address.
const EtcdPort = 2379

const egressConfiguration = `apiVersion: apiserver.k8s.io/v1beta1
kind: EgressSelectorConfiguration
egressSelections:
  - {name: cluster, connection: {proxyProtocol: HTTPConnect, transport: {uds: {udsName: %[1]q}}}}
  - {name: controlplane, connection: {proxyProtocol: HTTPConnect, transport: {uds: {udsName: %[1]q}}}}
`

// StartAPIServer returns a function that waits until the API server is ready. A flag in extra
// overrides the same one here.
func (c *ControlPlane) StartAPIServer(extra ...string) (await func(context.Context) error, err error) {
	egress := filepath.Join(c.Dir, "egress.yaml")
	if err := os.WriteFile(egress, fmt.Appendf(nil, egressConfiguration, c.GatewaySocket), 0o600); err != nil {
		return nil, err
	}
	admin, err := c.AdminConfig()
	if err != nil {
		return nil, err
	}
	client, err := kubernetes.NewForConfig(admin)
	if err != nil {
		return nil, err
	}
	server := c.start(programs.APIServer, extra,
		"--bind-address=127.0.0.1", "--secure-port="+strconv.Itoa(c.Ports.API), "--advertise-address="+c.Address.String(),
		"--service-cluster-ip-range="+c.ServiceCIDR, "--egress-selector-config-file="+egress,
		"--authorization-mode=Node,RBAC", "--enable-admission-plugins=NodeRestriction", "--enable-bootstrap-token-auth", "--allow-privileged",
		"--client-ca-file="+c.pki("ca.crt"), "--tls-cert-file="+c.pki("apiserver.crt"), "--tls-private-key-file="+c.pki("apiserver.key"),
		"--etcd-servers="+c.etcdURL(), "--etcd-cafile="+c.pki("etcd/ca.crt"),
		"--etcd-certfile="+c.pki("apiserver-etcd-client.crt"), "--etcd-keyfile="+c.pki("apiserver-etcd-client.key"),
		"--kubelet-preferred-address-types=InternalIP",
		"--kubelet-client-certificate="+c.pki("apiserver-kubelet-client.crt"), "--kubelet-client-key="+c.pki("apiserver-kubelet-client.key"),
		"--service-account-issuer=https://kubernetes.default.svc."+c.DNSDomain,
		"--service-account-key-file="+c.pki("sa.key"), "--service-account-signing-key-file="+c.pki("sa.key"),
	)
	ready := func(ctx context.Context) error {
		// The body lists every check, which says less than the log does.
		if client.Discovery().RESTClient().Get().AbsPath("/readyz").Do(ctx).Error() != nil {
			return fmt.Errorf("%s/readyz fails", admin.Host)
		}
		return nil
	}
	return func(ctx context.Context) error { return server.Await(ctx, ready) }, nil
}

// patientElection outlasts the stalls of an overloaded machine.
var patientElection = []string{"--leader-elect-lease-duration=30s", "--leader-elect-renew-deadline=25s", "--leader-elect-retry-period=3s"}

// StartControllerManager starts the controller manager.
func (c *ControlPlane) StartControllerManager(extra ...string) {
	c.start(programs.ControllerManager, extra, append(slices.Clone(patientElection),
		"--kubeconfig="+c.kubeconfig(programs.ControllerManager), "--secure-port=0",
		"--controllers=*,bootstrapsigner,tokencleaner", "--use-service-account-credentials=true",
		"--root-ca-file="+c.pki("ca.crt"), "--service-account-private-key-file="+c.pki("sa.key"),
		"--cluster-signing-cert-file="+c.pki("ca.crt"), "--cluster-signing-key-file="+c.pki("ca.key"),
		// By default it would create a folder under /usr.
		"--flex-volume-plugin-dir="+filepath.Join(c.Dir, "volume-plugins"),
	)...)
}

// StartScheduler starts the scheduler.
func (c *ControlPlane) StartScheduler(extra ...string) {
	c.start(programs.Scheduler, extra, append(slices.Clone(patientElection), "--kubeconfig="+c.kubeconfig(programs.Scheduler), "--secure-port=0")...)
}

// Processes returns the programs that were started.
func (c *ControlPlane) Processes() []*process.Process {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Clone(c.started)
}

// Stop ends all programs as a power cut would, which etcd is made to survive.
func (c *ControlPlane) Stop() {
	for _, p := range slices.Backward(c.Processes()) {
		p.Stop()
	}
}

func (c *ControlPlane) start(program string, extra []string, args ...string) *process.Process {
	// A repeated list flag would add to ours, where kubeadm replaces.
	args = slices.DeleteFunc(args, func(arg string) bool {
		return slices.ContainsFunc(extra, func(override string) bool { return flagName(override) == flagName(arg) })
	})
	p := process.Start(process.Spec{Name: program, Path: c.Programs.Path(program), Args: append(args, extra...), Env: process.SpareCPU(), LogDir: c.LogDir})
	c.mu.Lock()
	defer c.mu.Unlock()
	c.started = append(c.started, p)
	return p
}

func flagName(arg string) string {
	name, _, _ := strings.Cut(arg, "=")
	return name
}
