// Package pools_test runs `nodeyard manager --backends=pools` as a process with its shipped rights, on a
// real API server that has no Cluster API, against real API servers with OpenShift's CRDs.
package pools_test

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"net/netip"
	"os"
	"path/filepath"
	"sync"
	"testing"

	"github.com/go-logr/logr"
	machinev1 "github.com/openshift/api/machine/v1beta1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/wait"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	capiyaml "sigs.k8s.io/cluster-api/util/yaml"
	"sigs.k8s.io/controller-runtime/pkg/client"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/nodeyard/nodeyard"
	poolv1 "github.com/nodeyard/nodeyard/api/pool/v1beta1"
	"github.com/nodeyard/nodeyard/internal/cli"
	"github.com/nodeyard/nodeyard/internal/pool/autoscaling"
	"github.com/nodeyard/nodeyard/internal/sandbox/kube"
	"github.com/nodeyard/nodeyard/internal/sandbox/openshift"
	"github.com/nodeyard/nodeyard/internal/sandbox/pki"
	"github.com/nodeyard/nodeyard/internal/sandbox/process"
	"github.com/nodeyard/nodeyard/internal/sandbox/programs"
	"github.com/nodeyard/nodeyard/test/support/isolated"
)

// commandVariable makes this test binary nodeyard itself, which spares linking another.
const commandVariable = "NODEYARD_TEST_COMMAND"

var shared servers

func TestMain(m *testing.M) {
	if os.Getenv(commandVariable) != "" {
		os.Exit(cli.Main())
	}
	if flag.Parse(); testing.Short() {
		fmt.Println("skipping the tests that need API servers, because of -short")
		return
	}
	// The tests mostly wait, so more can run at once than there are cores.
	err := flag.Set("test.parallel", "4")
	if err == nil {
		shared.programs, err = programs.Ensure(context.Background(), os.Stderr)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	isolated.Main(suite{m})
}

type suite struct{ *testing.M }

func (s suite) Run() (status int) {
	ctrllog.SetLogger(logr.Discard())
	var err error
	if shared.dir, err = os.MkdirTemp("", "nodeyard-pools-"); err == nil {
		err = shared.startHub()
	}
	if status = 1; err == nil {
		status = s.M.Run()
	}
	shared.stop()
	if status != 0 {
		fmt.Fprintln(os.Stderr, "The logs are in", shared.dir, err)
	} else if err := os.RemoveAll(shared.dir); err != nil {
		fmt.Fprintln(os.Stderr, err)
	}
	return status
}

// servers are shared by all tests, each of which has a namespace, a manager and pool names of its own.
type servers struct {
	programs programs.Set
	dir      string
	ports    process.Ports

	hub   *kube.ControlPlane
	admin client.WithWatch
	// managerKubeconfig has the role nodeyard-pools and no other.
	managerKubeconfig string

	mu      sync.Mutex
	remotes map[string]*openshift.Cluster
}

const managersBinding = `
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: manager}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: nodeyard-pools}
subjects: [{kind: User, name: manager}]
`

func (s *servers) startHub() error {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	s.hub = &kube.ControlPlane{
		Programs: s.programs, Dir: filepath.Join(s.dir, "hub"), LogDir: s.dir, Name: "hub", GatewaySocket: "@nowhere",
		Address: netip.MustParseAddr("198.19.0.1"), ServiceCIDR: "198.19.1.0/24", DNSDomain: "cluster.local",
	}
	if err := errors.Join(s.hub.CreateAuthorities(), s.ports.Assign(&s.hub.Ports.API, &s.hub.Ports.Etcd, &s.hub.Ports.EtcdPeer), s.hub.IssueCertificates()); err != nil {
		return err
	}
	s.hub.StartEtcd("")
	await, startErr := s.hub.StartAPIServer("--endpoint-reconciler-type=none")
	admin, adminErr := s.hub.AdminConfig()
	manager, managerErr := s.hub.ClientConfig(pki.Identity{Name: "manager"})
	crd, crdErr := nodeyard.Files.ReadFile("config/crd/nodeyard.io_remotemachinepools.yaml")
	roles, rolesErr := nodeyard.Files.ReadFile("config/rbac/role.yaml")
	err := errors.Join(startErr, adminErr, managerErr, crdErr, rolesErr)
	if err == nil {
		s.admin, err = newClient(admin)
	}
	if err != nil {
		return err
	}
	s.managerKubeconfig = filepath.Join(s.dir, "manager.conf")
	return errors.Join(await(ctx), kube.WriteKubeconfig(s.managerKubeconfig, "hub", manager),
		apply(ctx, s.admin, "", string(crd)+"---\n"+string(roles)+"---"+managersBinding),
		wait.PollUntilContextCancel(ctx, pollInterval, true, func(ctx context.Context) (bool, error) {
			return s.admin.List(ctx, &poolv1.RemoteMachinePoolList{}) == nil, nil
		}))
}

// remote starts a cluster when a test first needs it.
func (s *servers) remote(ctx context.Context, description openshift.Description) (*openshift.Cluster, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if cluster := s.remotes[description.Name]; cluster != nil {
		return cluster, nil
	}
	const speed = 1000
	dir := filepath.Join(s.dir, description.Name)
	cluster, err := openshift.Start(ctx, openshift.Options{Programs: s.programs, Dir: dir, LogDir: filepath.Join(dir, "logs"), Description: description, Speed: speed, Ports: &s.ports})
	if err == nil {
		if s.remotes == nil {
			s.remotes = map[string]*openshift.Cluster{}
		}
		s.remotes[description.Name] = cluster
	}
	return cluster, err
}

func (s *servers) stop() {
	for _, cluster := range s.remotes {
		cluster.Stop()
	}
	if s.hub != nil {
		s.hub.Stop()
	}
}

func newClient(config *rest.Config) (client.WithWatch, error) {
	scheme := runtime.NewScheme()
	if err := errors.Join(clientgoscheme.AddToScheme(scheme), poolv1.AddToScheme(scheme), machinev1.Install(scheme), autoscaling.AddToScheme(scheme)); err != nil {
		return nil, err
	}
	config.QPS = -1
	return client.NewWithWatch(config, client.Options{Scheme: scheme, FieldValidation: "Strict"})
}

// apply does what a GitOps tool does. The namespace may be empty.
func apply(ctx context.Context, kube client.Client, namespace, manifest string) error {
	objects, err := capiyaml.ToUnstructured([]byte(manifest))
	for _, object := range objects {
		if namespace != "" {
			object.SetNamespace(namespace)
		}
		err = errors.Join(err, kube.Apply(ctx, client.ApplyConfigurationFromUnstructured(&object), client.FieldOwner("test"), client.ForceOwnership))
	}
	return err
}
