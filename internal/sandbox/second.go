package sandbox

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log"
	"net/netip"
	"os"

	"github.com/google/renameio/v2"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/nodeyard/nodeyard/internal/sandbox/kube"
	"github.com/nodeyard/nodeyard/internal/sandbox/podrunner"
	"github.com/nodeyard/nodeyard/internal/sandbox/process"
)

// secondName is that of the second management cluster's folders, and starts those of its processes.
const secondName = "second"

var (
	// secondAPI is reached through the gateway, since no listener can be opened outside the seal
	// once the sandbox runs.
	secondAPI      = netip.MustParseAddrPort("198.19.0.128:6443")
	secondPodRange = netip.MustParsePrefix("198.19.192.0/18")
)

// secondCluster is a management cluster to move to. It shares the first one's network, and so its
// simulators and guests.
type secondCluster struct {
	*managementCluster
	pods *podrunner.Runner
	// started is its own, so that a failed start can be undone while the sandbox runs on.
	started cleanups
}

func (f Folder) secondPath(elements ...string) string {
	return f.path(append([]string{"management", secondName}, elements...)...)
}

func (f Folder) secondKubeconfig() string { return f.secondPath("kubeconfig") }

// secondMarker exists once Cluster API is in the second cluster.
func (f Folder) secondMarker() string { return f.secondPath("installed") }

func (s *server) newSecond(progress func(string, ...any)) (*secondCluster, error) {
	_, err := os.Stat(s.Folder.secondMarker())
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	second := &secondCluster{}
	second.managementCluster = &managementCluster{
		ControlPlane: s.newControlPlane(secondName, secondAPI.Addr(), s.Folder.secondPath(), s.Folder.path("logs", secondName)),
		sandbox:      s, repository: s.Folder.secondPath("clusterctl"), progress: progress, onStop: second.started.onStop,
		installed:     err == nil,
		noteInstalled: func() error { return os.WriteFile(s.Folder.secondMarker(), nil, 0o600) },
	}
	return second, nil
}

// reopenSecond opens the second cluster if the folder has one, since it may hold machines.
func (s *server) reopenSecond(ctx context.Context) error {
	second, err := s.newSecond(func(string, ...any) {})
	if err != nil || !second.installed {
		return err
	}
	s.progress("Starting the second management cluster")
	s.second.Store(second)
	s.onStop(s.stopSecond)
	return second.open(ctx)
}

// ensureSecond starts the second cluster unless it runs. A caller that leaves ends the start, and
// so does the sandbox's stop, which cuts all callers off.
func (s *server) ensureSecond(ctx context.Context, _ nothing) (nothing, error) {
	s.secondMu.Lock()
	defer s.secondMu.Unlock()
	if s.second.Load() != nil || ctx.Err() != nil {
		return nothing{}, ctx.Err()
	}
	second, err := s.newSecond(log.Printf)
	if err != nil {
		return nothing{}, err
	}
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	if err := inOrder(ctx, second.open, second.run); err != nil {
		second.started.stop()
		return nothing{}, fmt.Errorf("%w\nThe logs are in %s", err, second.LogDir)
	}
	s.second.Store(second)
	return nothing{}, nil
}

func (s *server) stopSecond() {
	s.secondMu.Lock()
	defer s.secondMu.Unlock()
	if second := s.second.Swap(nil); second != nil {
		second.started.stop()
	}
}

// run needs the simulators and the first cluster's Pod runner.
func (c *secondCluster) run(ctx context.Context) error {
	return inOrder(ctx, c.startPods, c.startManagers, c.publish)
}

func (c *secondCluster) startPods(ctx context.Context) error {
	admin, err := c.AdminConfig()
	if err != nil {
		return err
	}
	config := c.sandbox.pods.Config
	if config.Client, err = kubernetes.NewForConfig(admin); err != nil {
		return err
	}
	config.HostIP, config.PodRange = c.Address, secondPodRange
	config.Dir, config.LogDir = c.sandbox.Folder.secondPath("pods"), c.sandbox.Folder.path("logs", secondName, "pods")
	if c.pods, err = podrunner.Start(ctx, config); err == nil {
		c.onStop(c.pods.Stop)
	}
	return err
}

// publish lets the user's tools reach the cluster.
func (c *secondCluster) publish(context.Context) error {
	admin, err := c.AdminConfig()
	if err != nil {
		return err
	}
	admin.Host = "https://" + secondAPI.String()
	const name = contextName + "-" + secondName
	config := kube.Kubeconfig(name, admin)
	config.Clusters[name].ProxyURL = "http://" + process.Loopback(c.sandbox.settings.GatewayPort)
	data, err := clientcmd.Write(config)
	if err != nil {
		return err
	}
	c.onStop(c.sandbox.network.Bind(secondAPI, process.Loopback(c.Ports.API)))
	return renameio.WriteFile(c.sandbox.Folder.secondKubeconfig(), data, 0o600)
}
