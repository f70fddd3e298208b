package bench_test

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/clientcmd"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/conditions"
	capiyaml "sigs.k8s.io/cluster-api/util/yaml"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodeyard/nodeyard/internal/sandbox"
	"github.com/nodeyard/nodeyard/internal/sandbox/process"
)

// site is a new sandbox in which no back end takes any time, and none of Nodeyard's rate limits bites.
type site struct {
	*testing.B
	dir     string
	folder  sandbox.Folder
	kube    client.WithWatch
	manager managerProbe
}

var managerArgs = []string{
	"--busy-poll-interval=3s", "--hivelocity-settle-time=1s",
	"--backend-qps=10000", "--backend-burst=10000", "--kube-api-qps=10000", "--kube-api-burst=10000",
	"--clustercache-client-qps=10000", "--clustercache-client-burst=10000",
	// A Lease's renewals are writes.
	"--leader-elect=false", "--insecure-diagnostics",
	"--hivelocity-url=https://hivelocity.sandbox.invalid/api/v2",
}

func newSite(b *testing.B, flags ...string) *site {
	b.Helper()
	if *nodeyard == "" {
		b.Fatal("-nodeyard is missing: run `make bench`")
	}
	s := &site{B: b, dir: workFolder(b)}
	s.folder = sandbox.Folder(filepath.Join(s.dir, "sandbox"))
	var metrics, profiler int
	must(b, new(process.Ports).Assign(&metrics, &profiler))
	s.manager = managerProbe{B: b, metrics: process.Loopback(metrics), profiler: process.Loopback(profiler)}

	// The sandbox shares this process's empty network namespace, and so keeps the manager's default times.
	args := append([]string{"sandbox", "up", "--dir", string(s.folder), "--allow-network", "--speed=1e15", "--save-delay=30s"}, flags...)
	for _, arg := range slices.Concat(managerArgs, []string{"--diagnostics-address=" + s.manager.metrics, "--profiler-address=" + s.manager.profiler}) {
		args = append(args, "--manager-arg="+arg)
	}
	b.Cleanup(func() {
		if err := s.folder.Down(context.Background(), true); !errors.Is(err, sandbox.ErrNotRunning) {
			must(b, err)
		}
	})
	if output, err := exec.CommandContext(b.Context(), *nodeyard, args...).CombinedOutput(); err != nil {
		b.Fatalf("%v\n%s", err, output)
	}
	plain, err := s.folder.Client()
	must(b, err)
	config, err := clientcmd.BuildConfigFromFlags("", s.folder.Kubeconfig())
	must(b, err)
	config.QPS = -1
	s.kube, err = client.NewWithWatch(config, client.Options{Scheme: plain.Scheme()})
	must(b, err)
	s.manager.pid = s.pids("nodeyard-manager")[0]
	return s
}

func (s *site) status() sandbox.Status {
	s.Helper()
	status, err := s.folder.Status(s.Context())
	must(s, err)
	return status
}

// pids returns those of the running programs whose names start with a prefix. There is at least one.
func (s *site) pids(prefix string) (pids []int) {
	s.Helper()
	for _, p := range s.status().Processes {
		if strings.HasPrefix(p.Name, prefix) && p.PID != 0 {
			pids = append(pids, p.PID)
		}
	}
	if len(pids) == 0 {
		s.Fatalf("no program of the sandbox is called %s...", prefix)
	}
	return pids
}

// cpuSecondsSince takes an earlier result of its own. It fails the benchmark if a program has ever ended.
func (s *site) cpuSecondsSince(before map[string]float64) map[string]float64 {
	s.Helper()
	status := s.status()
	seconds := map[string]float64{"sandbox": usageOf(s.B, status.PID).cpuSeconds - before["sandbox"]}
	for _, p := range status.Processes {
		if p.Exits > 0 {
			s.Fatalf("%s has ended", p.Name)
		}
		seconds[p.Name] = usageOf(s.B, p.PID).cpuSeconds - before[p.Name]
	}
	return seconds
}

// inventory fails the benchmark if a simulator has seen a violation.
func (s *site) inventory() sandbox.Inventory {
	s.Helper()
	inventory, err := s.folder.Inventory(s.Context())
	must(s, err)
	for _, violation := range inventory.Violations {
		s.Error(violation)
	}
	return inventory
}

// example returns the objects of one, with the sandbox's variables filled in.
func (s *site) example(name string) []unstructured.Unstructured {
	s.Helper()
	environ, err := s.folder.Environ(s.Context())
	must(s, err)
	generate := exec.CommandContext(s.Context(), s.folder.Program("clusterctl"), "generate", "yaml", "--from", "../../examples/"+name+".yaml")
	generate.Env = environ
	manifest, err := generate.Output()
	must(s, err)
	return s.parse(string(manifest))
}

func (s *site) parse(manifest string) []unstructured.Unstructured {
	s.Helper()
	objects, err := capiyaml.ToUnstructured([]byte(manifest))
	must(s, err)
	return objects
}

// create waits for the webhooks and for new kinds to be served.
func (s *site) create(objects ...unstructured.Unstructured) {
	s.Helper()
	for _, object := range objects {
		object.SetNamespace(metav1.NamespaceDefault)
		await(s.B, "the kind "+object.GetKind(), 100*time.Millisecond, func() bool {
			err := s.kube.Create(s.Context(), &object)
			if apierrors.IsInvalid(err) || apierrors.IsBadRequest(err) || apierrors.IsForbidden(err) {
				s.Fatal(err)
			}
			return client.IgnoreAlreadyExists(err) == nil
		})
	}
}

func named(name string) client.ObjectKey {
	return client.ObjectKey{Namespace: metav1.NamespaceDefault, Name: name}
}

// createCluster creates an example's cluster with no workers, and waits until it is Available.
func (s *site) createCluster(example string) *clusterv1.Cluster {
	s.Helper()
	objects := s.example(example)
	for _, object := range objects {
		if object.GetKind() == "MachineDeployment" {
			must(s, unstructured.SetNestedField(object.Object, int64(0), "spec", "replicas"))
		}
	}
	s.create(objects...)
	cluster := &clusterv1.Cluster{}
	await(s.B, "the control plane", 200*time.Millisecond, func() bool {
		return s.kube.Get(s.Context(), named(example), cluster) == nil && conditions.IsTrue(cluster, clusterv1.ClusterAvailableCondition)
	})
	return cluster
}

func (s *site) patchDeployment(name, format string, args ...any) {
	s.Helper()
	deployment := &clusterv1.MachineDeployment{ObjectMeta: metav1.ObjectMeta{Namespace: metav1.NamespaceDefault, Name: name}}
	must(s, s.kube.Patch(s.Context(), deployment, client.RawPatch(types.MergePatchType, fmt.Appendf(nil, format, args...))))
}

// scale returns how long after the change each of the deployment's Machines was Ready, the earliest first.
func (s *site) scale(deployment string, replicas int) []time.Duration {
	s.Helper()
	machines := watchReady(s.B, s.kube, &clusterv1.MachineList{}, func(machine *clusterv1.Machine) bool {
		return machine.Labels[clusterv1.MachineDeploymentNameLabel] == deployment && conditions.IsTrue(machine, clusterv1.MachineReadyCondition)
	})
	return machines.after(replicas, func() { s.patchDeployment(deployment, `{"spec":{"replicas":%d}}`, replicas) })
}
