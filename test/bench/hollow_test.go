package bench_test

import (
	"errors"
	"fmt"
	"net/netip"
	"path/filepath"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/cluster-api/util"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodeyard/nodeyard/internal/sandbox/kube"
	"github.com/nodeyard/nodeyard/internal/sandbox/process"
	"github.com/nodeyard/nodeyard/test/bench/null"
	"github.com/nodeyard/nodeyard/test/bench/report"
)

// heartbeats is how long nodes run before their memory is read.
const heartbeats = 20 * time.Second

func BenchmarkHollowNodes(b *testing.B) {
	b.Run("in-process", func(b *testing.B) {
		c := newBareCluster(b)
		ca, err := c.CA()
		must(b, err)
		c.measure(report.InProcessNodes, func() int {
			return helper{Dir: c.LogDir, Nodes: report.Many, Workload: &null.Workload{Server: c.config.Host, CA: ca}}.start(b)
		})
	})
	b.Run("kwok", func(b *testing.B) {
		c := newBareCluster(b)
		c.measure(report.KWOK, c.startKWOK)
	})
	b.Run("kubemark", func(b *testing.B) {
		const few = 5
		s := newSite(b)
		s.createCluster("kubemark")
		s.scale("kubemark-pod", few)
		time.Sleep(heartbeats)
		var memory float64
		pods := s.pids("pod/")
		for _, pid := range pods {
			memory += usageOf(b, pid).peakMiB
		}
		record(b, report.Run{Subject: report.KubemarkProcesses, Figures: figures{report.NodeMiB: memory / float64(len(pods))}})
	})
}

// bareCluster is a new API server with its etcd, and nothing else.
type bareCluster struct {
	*kube.ControlPlane
	b      *testing.B
	config *rest.Config
	admin  client.WithWatch
}

func newBareCluster(b *testing.B) bareCluster {
	b.Helper()
	dir := workFolder(b)
	c := bareCluster{b: b, ControlPlane: &kube.ControlPlane{
		Programs: tools, Dir: filepath.Join(dir, "cluster"), LogDir: dir, Name: "bare", GatewaySocket: "@nowhere",
		Address: netip.MustParseAddr("198.19.0.1"), ServiceCIDR: "198.19.1.0/24", DNSDomain: "cluster.local",
	}}
	must(b, errors.Join(c.CreateAuthorities(), new(process.Ports).Assign(&c.Ports.API, &c.Ports.Etcd, &c.Ports.EtcdPeer), c.IssueCertificates()))
	b.Cleanup(c.Stop)
	c.StartEtcd("")
	ready, err := c.StartAPIServer("--endpoint-reconciler-type=none")
	must(b, err)
	must(b, ready(b.Context()))
	c.config, err = c.AdminConfig()
	must(b, err)
	c.config.QPS = -1
	c.admin, err = client.NewWithWatch(c.config, client.Options{})
	must(b, err)
	return c
}

// measure counts from before a program is started until its Nodes are Ready, and each has its Lease.
func (c bareCluster) measure(subject report.Subject, start func() (pid int)) {
	c.b.Helper()
	var pid int
	times := watchReady(c.b, c.admin, &corev1.NodeList{}, util.IsNodeReady).after(report.Many, func() { pid = start() })
	time.Sleep(heartbeats)
	var leases coordinationv1.LeaseList
	must(c.b, c.admin.List(c.b.Context(), &leases, client.InNamespace(corev1.NamespaceNodeLease)))
	if len(leases.Items) != report.Many {
		c.b.Errorf("%d Nodes have a Lease, want %d", len(leases.Items), report.Many)
	}
	record(c.b, report.Run{Subject: subject, Figures: figures{report.ReadySeconds: lastSeconds(times), report.NodeMiB: usageOf(c.b, pid).peakMiB / report.Many}})
}

// startKWOK gives it the fast stages of its release. It makes no Nodes itself, so they are made beside it.
func (c bareCluster) startKWOK() int {
	c.b.Helper()
	if *kwok == "" || *kwokSource == "" {
		c.b.Fatal("-kwok or -kwok-source is missing: run `make bench`")
	}
	kubeconfig := filepath.Join(c.Dir, "kwok.conf")
	must(c.b, kube.WriteKubeconfig(kubeconfig, "kwok", c.config))
	args := []string{"--kubeconfig=" + kubeconfig, "--manage-all-nodes", "--node-lease-duration-seconds=40"}
	for _, stage := range []string{"node/fast/node-initialize", "node/heartbeat-with-lease/node-heartbeat-with-lease", "pod/fast/pod-ready", "pod/fast/pod-complete", "pod/fast/pod-delete"} {
		args = append(args, "--config="+filepath.Join(*kwokSource, "kustomize", "stage", stage+".yaml"))
	}
	pid := startProcess(c.b, process.Spec{Name: "kwok", Path: *kwok, Args: args, LogDir: c.LogDir, Env: []string{"HOME=" + c.Dir}})
	var creating errgroup.Group
	creating.SetLimit(32)
	for i := range report.Many {
		creating.Go(func() error {
			return c.admin.Create(c.b.Context(), &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprint("node-", i)}})
		})
	}
	must(c.b, creating.Wait())
	return pid
}
