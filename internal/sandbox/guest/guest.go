package guest

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log"
	"net/http"
	"net/netip"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/google/renameio/v2"
	"k8s.io/client-go/rest"

	"github.com/nodeyard/nodeyard/internal/sandbox/kube"
	"github.com/nodeyard/nodeyard/internal/sandbox/pki"
	"github.com/nodeyard/nodeyard/internal/sandbox/sim"
)

// kubeadmTimeout is how long kubeadm waits for a cluster before it gives up for good.
const kubeadmTimeout = 5 * time.Minute

// disk is what a guest keeps across reboots. Sandboxes store it as JSON, so fields may only be added.
type disk struct {
	// UserData, MetaData and Hostname are those of the first boot, whose medium may be gone by now.
	UserData []byte
	MetaData map[string]string
	Hostname string
	// ClusterCA and ClusterConfiguration are what kubeadm found in the cluster, or founded it with.
	ClusterCA            []byte
	ClusterConfiguration []byte
	// KubeletConfiguration is the cluster's, before this machine's patches. It may be empty.
	KubeletConfiguration []byte
	Kubelet              pki.Pair

	Ports kube.Ports
	// EtcdMembers is the cluster that this member joined.
	EtcdMembers string
	// Bootstrapped is true for the Talos machine that was told to found etcd.
	Bootstrapped bool `json:",omitempty"`
	// Done is true once the Node is set up. Until then a boot carries on where the last one ended.
	Done bool
}

// guest is one boot of one machine.
type guest struct {
	fleet       *Fleet
	boot        sim.Boot
	dir, logDir string
	console     *log.Logger

	disk         disk
	files        files
	kubeadm      kubeadmConfig
	node         nodeSettings
	cluster      clusterConfiguration
	controlPlane *kube.ControlPlane
	cleanups     []func()
}

func (g *guest) openConsole() (io.Closer, error) {
	if err := errors.Join(os.MkdirAll(g.dir, 0o700), os.MkdirAll(g.logDir, 0o700)); err != nil {
		return nil, err
	}
	file, err := os.OpenFile(filepath.Join(g.logDir, "console.log"), os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)
	g.console = log.New(file, "", log.LstdFlags)
	return file, err
}

func (g *guest) onShutDown(cleanup func()) { g.cleanups = append(g.cleanups, cleanup) }

func (g *guest) shutDown() {
	for _, cleanup := range slices.Backward(g.cleanups) {
		cleanup()
	}
}

// start boots the system that the user data is for. What it starts runs until ctx ends.
func (g *guest) start(ctx context.Context) error {
	if _, err := os.Stat(filepath.Join(g.dir, wreckedFile)); err == nil {
		return errors.New("the system is wrecked, and hangs at every boot until it is installed again")
	}
	if err := g.readDisk(); err != nil {
		return err
	}
	system := g.startKubeadm
	if isTalos(g.boot.UserData) {
		system = g.startTalos
	}
	if err := system(ctx); err != nil {
		return err
	}
	g.disk.Done = true
	g.console.Printf("Node %s is up", g.node.name)
	return g.save()
}

// startKubeadm does what cloud-init or Ignition, kubeadm and the kubelet would.
func (g *guest) startKubeadm(ctx context.Context) error {
	if err := g.readConfiguration(); err != nil {
		return err
	}
	setup := ctx
	if !g.disk.Done {
		if err := g.kubeadm.preflight(g.boot); err != nil {
			return fmt.Errorf("kubeadm: %w", err)
		}
		var cancel context.CancelFunc
		setup, cancel = context.WithTimeout(ctx, kubeadmTimeout)
		defer cancel()
	}
	if err := g.findCluster(setup); err != nil {
		return err
	}
	if err := g.completeKubeadmSettings(); err != nil {
		return err
	}
	if g.node.controlPlane {
		if err := g.startKubeadmControlPlane(setup); err != nil {
			return err
		}
	}
	if g.kubeadm.founds() && !g.disk.Done {
		if err := g.foundCluster(setup); err != nil {
			return err
		}
	}
	if err := g.startKubelet(ctx, setup); err != nil {
		return err
	}
	if g.node.controlPlane && !g.disk.Done {
		return g.markControlPlane(setup)
	}
	return nil
}

func (g *guest) readDisk() error {
	stored, err := os.ReadFile(g.diskFile())
	switch {
	case errors.Is(err, fs.ErrNotExist):
		g.disk.UserData, g.disk.MetaData, g.disk.Hostname = g.boot.UserData, g.boot.MetaData, g.boot.Hostname
		err = g.save()
	case err == nil:
		err = json.Unmarshal(stored, &g.disk)
	}
	if err != nil {
		return err
	}
	if len(g.boot.Addresses) == 0 {
		return errors.New("the machine has no address")
	}
	g.boot.UserData, g.boot.MetaData, g.boot.Hostname = g.disk.UserData, g.disk.MetaData, g.disk.Hostname
	return nil
}

func (g *guest) readConfiguration() error {
	config, err := readUserData(g.boot)
	if err != nil {
		return err
	}
	g.files = config.files
	if g.kubeadm, err = findKubeadmConfig(config); err != nil {
		return fmt.Errorf("kubeadm: %w", err)
	}
	g.node = kubeadmSettings(g.kubeadm, g.boot.Hostname, g.files)
	return nil
}

func (g *guest) diskFile() string { return filepath.Join(g.dir, "disk.json") }

func (g *guest) save() error {
	data, err := json.Marshal(g.disk)
	if err != nil {
		return err
	}
	return renameio.WriteFile(g.diskFile(), data, 0o600)
}

// address is the one that the node goes by.
func (g *guest) address() netip.Addr {
	if chosen, err := netip.ParseAddr(g.node.kubeletArgs.get("node-ip")); err == nil && slices.Contains(g.boot.Addresses, chosen) {
		return chosen
	}
	return g.boot.Addresses[0]
}

// listen makes a loopback listener reachable on a port of each of the machine's addresses.
func (g *guest) listen(port uint16, listener string) {
	for _, address := range g.boot.Addresses {
		g.onShutDown(g.fleet.Network.Bind(netip.AddrPortFrom(address, port), listener))
	}
}

// reach returns a client configuration for an API server on the simulated network.
func (g *guest) reach(endpoint string, tls rest.TLSClientConfig) *rest.Config {
	return &rest.Config{
		Host: "https://" + endpoint, TLSClientConfig: tls, Dial: g.fleet.Network.Dial, Proxy: noProxy,
		ContentConfig: rest.ContentConfig{ContentType: "application/vnd.kubernetes.protobuf"}, QPS: 50, Burst: 100,
	}
}

func noProxy(*http.Request) (*url.URL, error) { return nil, nil }

// persist tries until it succeeds or ctx ends, and then says what last went wrong.
func persist(ctx context.Context, what string, try func(context.Context) error) error {
	const interval, tryTimeout = 250 * time.Millisecond, 20 * time.Second
	for {
		tryCtx, cancel := context.WithTimeout(ctx, tryTimeout)
		err := try(tryCtx)
		cancel()
		if err == nil {
			return nil
		}
		select {
		case <-ctx.Done():
			return fmt.Errorf("%s: %w", what, err)
		case <-time.After(interval):
		}
	}
}
