// Package openshift simulates the part of an OpenShift cluster that machine pools touch: a real
// Kubernetes control plane with OpenShift's real CRDs, what an installer leaves in them, and a
// machine API whose Machines have nothing under them.
package openshift

import (
	"context"
	"crypto/rand"
	"errors"
	"io/fs"
	"net/netip"
	"os"
	"path/filepath"

	"k8s.io/client-go/rest"

	"github.com/nodeyard/nodeyard/internal/sandbox/kube"
	"github.com/nodeyard/nodeyard/internal/sandbox/process"
	"github.com/nodeyard/nodeyard/internal/sandbox/programs"
)

// controllers carry out cascading deletion, and fill in the token Secret of config/remote/rbac.yaml.
const controllers = "garbage-collector-controller,serviceaccount-token-controller"

// advertisedAddress is never dialled. The API server only refuses to advertise a loopback address.
var advertisedAddress = netip.MustParseAddr("198.19.0.255")

// Options say how a cluster is run.
type Options struct {
	Programs programs.Set
	// Dir holds the data and the credentials. A later start on it finds both as they were.
	Dir         string
	LogDir      string
	Description Description
	// Speed is how many times faster than a cloud's its Machines come and go. With zero no machine
	// API runs, and the caller may run its own with RunMachineAPI.
	Speed float64

	// Port is the API server's, on loopback. Zero picks a free one.
	Port int
	// Ports is needed only where others pick ports at the same time.
	Ports *process.Ports
}

// Cluster is a running cluster.
type Cluster struct {
	plane       *kube.ControlPlane
	admin, pool *rest.Config
	// stopMachineAPI also waits for it.
	stopMachineAPI func()
}

// Start returns when the cluster serves OpenShift's kinds. The context bounds only the start.
func Start(ctx context.Context, options Options) (*Cluster, error) {
	if _, err := options.Programs.OpenShiftCRDs(); err != nil {
		return nil, err
	}
	credentials, err := OpenCredentials(options.Dir)
	if err != nil {
		return nil, err
	}
	plane := &kube.ControlPlane{
		Programs: options.Programs, Dir: options.Dir, LogDir: options.LogDir, Ports: kube.Ports{API: options.Port},
		Name: options.Description.Name, Address: advertisedAddress, Hosts: []string{options.Description.Host()},
		ServiceCIDR: "198.19.2.0/24", DNSDomain: "cluster.local",
		// Nothing listens there, so no webhook or APIService can lead the API server anywhere.
		GatewaySocket: "@nodeyard-nowhere-" + rand.Text(),
	}
	ports := options.Ports
	if ports == nil {
		ports = &process.Ports{}
	}
	if err := errors.Join(os.MkdirAll(options.LogDir, 0o700), ports.Assign(&plane.Ports.API, &plane.Ports.Etcd, &plane.Ports.EtcdPeer), plane.IssueCertificates()); err != nil {
		return nil, err
	}
	c := &Cluster{plane: plane, pool: credentials.Pool("https://" + process.Loopback(plane.Ports.API)), stopMachineAPI: func() {}}
	if c.admin, err = credentials.Admin(c.pool.Host); err != nil {
		return nil, err
	}
	if err := c.start(ctx, options); err != nil {
		c.Stop()
		return nil, err
	}
	return c, nil
}

func (c *Cluster) start(ctx context.Context, options Options) error {
	c.plane.StartEtcd("")
	await, err := c.plane.StartAPIServer("--endpoint-reconciler-type=none", "--token-auth-file="+tokenFile(options.Dir))
	if err != nil {
		return err
	}
	if err := await(ctx); err != nil {
		return err
	}
	if err := Install(ctx, c.admin, options.Programs); err != nil {
		return err
	}
	// Only now, since the garbage collector looks for further kinds just twice a minute.
	c.plane.StartControllerManager("--leader-elect=false", "--controllers="+controllers, "--kube-api-qps=200", "--kube-api-burst=400")

	// Only once, so that what a user deleted stays deleted.
	seeded := filepath.Join(options.Dir, "seeded")
	if _, err = os.Stat(seeded); errors.Is(err, fs.ErrNotExist) {
		if err = Seed(ctx, c.admin, options.Description); err == nil {
			err = os.WriteFile(seeded, nil, 0o600)
		}
	}
	if err != nil || options.Speed == 0 {
		return err
	}
	api, err := newMachineAPI(c.admin, options.Speed)
	if err != nil {
		return err
	}
	running, cancel := context.WithCancel(context.Background())
	done := make(chan struct{})
	go func() {
		defer close(done)
		api.run(running)
	}()
	c.stopMachineAPI = func() {
		cancel()
		<-done
	}
	return nil
}

// Port is the API server's, on loopback.
func (c *Cluster) Port() int { return c.plane.Ports.API }

// AdminConfig returns unlimited access, on the loopback port.
func (c *Cluster) AdminConfig() *rest.Config { return rest.CopyConfig(c.admin) }

// PoolConfig returns access with only the rights of config/remote/rbac.yaml, on the loopback port.
func (c *Cluster) PoolConfig() *rest.Config { return rest.CopyConfig(c.pool) }

// Processes returns the cluster's programs.
func (c *Cluster) Processes() []*process.Process { return c.plane.Processes() }

// Stop ends the cluster as a power cut would, and waits for that.
func (c *Cluster) Stop() {
	c.stopMachineAPI()
	c.plane.Stop()
}
