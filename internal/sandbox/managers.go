package sandbox

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodeyard/nodeyard/internal/manager"
	"github.com/nodeyard/nodeyard/internal/sandbox/kube"
	"github.com/nodeyard/nodeyard/internal/sandbox/pki"
	"github.com/nodeyard/nodeyard/internal/sandbox/process"
	"github.com/nodeyard/nodeyard/internal/sandbox/programs"
	"github.com/nodeyard/nodeyard/internal/sandbox/simulated"
)

// managerArgs fit the manager's times to simulators that work in seconds. An open sandbox may reach
// real back ends, and keeps the defaults.
func (s *server) managerArgs(proxy string) []string {
	if len(s.ProxyEnv) > 0 {
		return nil
	}
	args := []string{"--backend-proxy=" + proxy}
	if s.Options.AllowNetwork {
		return args
	}
	args = append(args, "--busy-poll-interval=1s", "--rest-poll-interval=5s")
	for _, b := range manager.Backends {
		args = append(args, "--"+b.Name+"-settle-time=15s")
	}
	for _, b := range simulated.Backends {
		if b.URLFlag != "" {
			args = append(args, b.URLFlag+"="+s.access(b).URLs[0])
		}
	}
	return args
}

// ignitionGate is given at every start, so that a folder installed without it has it too.
const ignitionGate = "--feature-gates=KubeadmBootstrapFormatIgnition=true"

// managerGrace lets Nodeyard hear the answers to its calls in flight.
const managerGrace = 35 * time.Second

// programEnv sends whatever a program asks of the network to the gateway.
func (m *managementCluster) programEnv() []string {
	if own := m.sandbox.ProxyEnv; len(own) > 0 {
		return append([]string{"HOME=" + m.Dir}, own...)
	}
	return []string{"HOME=" + m.Dir, "HTTPS_PROXY=" + m.sandbox.proxy, "HTTP_PROXY=" + m.sandbox.proxy}
}

// startManagers runs what the providers' Deployments describe, as processes.
func (m *managementCluster) startManagers(ctx context.Context) error {
	m.progress("Starting the managers")
	m.watchCustody()
	ca, err := m.CA()
	if err != nil {
		return err
	}
	probes := map[*process.Process]int{}
	for i, provider := range programs.Providers {
		spec, health, err := m.deployed(ctx, provider.Label)
		if err != nil {
			return err
		}
		var port int
		certificates := filepath.Join(m.Dir, provider.Label)
		serving, err := ca.Issue(pki.Identity{Name: provider.Label, Hosts: []string{m.Address.String()}})
		if err := errors.Join(err, serving.Write(filepath.Join(certificates, "tls")), m.sandbox.ports.Assign(&port)); err != nil {
			return err
		}
		m.onStop(m.sandbox.network.Bind(m.webhookAddress(i), process.Loopback(port)))
		spec.Path, spec.Env = m.Programs.Path(provider.Label), append(spec.Env, process.SpareCPU()...)
		// There is one of each, and an election could only be lost to a stall of the machine.
		spec.Args = append(spec.Args, "--leader-elect=false", ignitionGate, "--webhook-port="+strconv.Itoa(port), "--webhook-cert-dir="+certificates)
		started := process.Start(spec)
		m.onStop(started.Stop)
		m.followRestarts(provider.Label, started)
		m.providers, probes[started] = append(m.providers, started), health
	}

	spec, health, err := m.deployed(ctx, providerLabel)
	if err != nil {
		return err
	}
	spec.Name, spec.Path, spec.Grace = managerName, m.sandbox.Folder.Program("nodeyard"), managerGrace
	spec.Env = append(spec.Env, "POD_NAMESPACE="+managerNamespace)
	spec.Args = slices.Concat([]string{"manager"}, spec.Args, m.sandbox.managerArgs(m.sandbox.proxy))
	if !m.sandbox.Options.AllowNetwork {
		spec.Env = append(spec.Env, "SSL_CERT_DIR="+m.sandbox.publicCertificates())
	}
	spec.Args = append(spec.Args, m.sandbox.Options.ManagerArgs...)
	m.manager = process.Start(spec)
	m.onStop(func() { m.setManagerRunning(false) })
	probes[m.manager] = health

	for started, port := range probes {
		if err := started.Await(ctx, func(ctx context.Context) error { return process.Probe(ctx, port) }); err != nil {
			return err
		}
	}
	return nil
}

// deployed returns the arguments and the service account of a provider's Deployment, and the port
// of its health probes.
func (m *managementCluster) deployed(ctx context.Context, label string) (process.Spec, int, error) {
	var deployments appsv1.DeploymentList
	if err := m.admin.List(ctx, &deployments, client.MatchingLabels{clusterv1.ProviderNameLabel: label}); err != nil {
		return process.Spec{}, 0, err
	}
	if len(deployments.Items) != 1 {
		return process.Spec{}, 0, fmt.Errorf("the management cluster has %d Deployments of %s, not one: start again in a new directory", len(deployments.Items), label)
	}
	deployment := deployments.Items[0]
	account := &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Namespace: deployment.Namespace, Name: deployment.Spec.Template.Spec.ServiceAccountName}}
	const tokenSeconds = 365 * 24 * 60 * 60
	token := &authenticationv1.TokenRequest{Spec: authenticationv1.TokenRequestSpec{ExpirationSeconds: ptr.To[int64](tokenSeconds)}}
	if err := m.admin.SubResource("token").Create(ctx, account, token); err != nil {
		return process.Spec{}, 0, err
	}
	admin, err := m.AdminConfig()
	if err != nil {
		return process.Spec{}, 0, err
	}
	config := rest.AnonymousClientConfig(admin)
	config.BearerToken = token.Status.Token
	kubeconfig := filepath.Join(m.Dir, label+".conf")
	var health int
	if err := errors.Join(kube.WriteKubeconfig(kubeconfig, label, config), m.sandbox.ports.Assign(&health)); err != nil {
		return process.Spec{}, 0, err
	}
	return process.Spec{
		Name: label, LogDir: m.LogDir, Env: append(m.programEnv(), "KUBECONFIG="+kubeconfig),
		Args: append(deployment.Spec.Template.Spec.Containers[0].Args, "--health-addr="+process.Loopback(health), "--diagnostics-address=0"),
	}, health, nil
}

// managerProcess returns Nodeyard's manager, which may have been stopped.
func (m *managementCluster) managerProcess() *process.Process {
	m.managerMu.Lock()
	defer m.managerMu.Unlock()
	return m.manager
}

func (m *managementCluster) setManagerRunning(running bool) {
	m.managerMu.Lock()
	defer m.managerMu.Unlock()
	m.manager.Stop()
	if running {
		m.manager = process.Start(m.manager.Spec)
	}
}

// Faults strike the first management cluster's manager.
func (s *server) managerProcess() *process.Process { return s.management.managerProcess() }
func (s *server) setManagerRunning(running bool)   { s.management.setManagerRunning(running) }
