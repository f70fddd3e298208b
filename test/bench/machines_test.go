package bench_test

import (
	"encoding/json"
	"fmt"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/secret"

	"github.com/nodeyard/nodeyard/internal/sandbox/kube"
	"github.com/nodeyard/nodeyard/internal/sandbox/pki"
	"github.com/nodeyard/nodeyard/internal/sandbox/process"
	"github.com/nodeyard/nodeyard/test/bench/null"
	"github.com/nodeyard/nodeyard/test/bench/report"
)

// fleet is a MachineDeployment of an example, and what the sandbox needs for it to grow.
type fleet struct {
	subject             report.Subject
	example, deployment string
	hosts               string
}

// Each baseline comes right before what is compared with it.
var fleets = []fleet{
	{report.NullGuests, "proxmox", "proxmox-md-0", "--proxmox-hosts=3"},
	{report.Proxmox, "proxmox", "proxmox-md-0", "--proxmox-hosts=20"},
	{report.MAAS, "maas", "maas-md-0", "--maas-hosts=1010"},
	{report.Hivelocity, "hivelocity", "hivelocity-md-0", "--hivelocity-hosts=1010"},
	{report.NullHollow, "kubemark", "kubemark-in-process", "--maas-hosts=1"},
	{report.Kubemark, "kubemark", "kubemark-in-process", "--maas-hosts=1"},
}

func BenchmarkMachines(b *testing.B) {
	for _, f := range fleets {
		b.Run(string(f.subject), func(b *testing.B) {
			s := newSite(b, f.hosts)
			cluster, run := s.createCluster(f.example), report.Run{Subject: f.subject, Figures: figures{}}
			if f.subject == report.NullGuests || f.subject == report.NullHollow {
				s.grow(f, s.startNullProvider(f, cluster), &run)
			} else {
				hollow := f.subject == report.Kubemark
				before := s.manager.requests(true, hollow)
				s.grow(f, s.manager.pid, &run)
				run.Figures[report.WritesPerMachine] = (s.awaitRest(hollow) - before) / report.Many
				s.rest(f, &run)
				run.Figures[report.StatusSeconds] = s.statusSeconds()
			}
			s.inventory()
			record(b, run)
		})
	}
}

// grow scales to a few Machines, and then on to many. The time between the two is not counted.
func (s *site) grow(f fleet, provider int, run *report.Run) {
	s.Helper()
	idle, busy, before := usageOf(s.B, provider), busySeconds(s.B), s.cpuSecondsSince(nil)
	few := s.scale(f.deployment, report.Few)
	atFew := usageOf(s.B, provider)

	defer s.manager.profileCPU()()
	many := s.scale(f.deployment, report.Many)
	atMany := usageOf(s.B, provider)

	run.Figures[report.FewReadySeconds], run.Figures[report.ManyReadySeconds] = lastSeconds(few), lastSeconds(few)+lastSeconds(many)
	run.Figures[report.FewCPUSeconds], run.Figures[report.ManyCPUSeconds] = atFew.cpuSeconds-idle.cpuSeconds, atMany.cpuSeconds-idle.cpuSeconds
	run.Figures[report.FewMemoryMiB], run.Figures[report.ManyMemoryMiB] = atFew.peakMiB, atMany.peakMiB
	run.Figures[report.OthersCPUSeconds] = busySeconds(s.B) - busy - run.Figures[report.ManyCPUSeconds]
	run.CPUSeconds = s.cpuSecondsSince(before)
	const step = 50
	for ready := step; ready <= report.Many; ready += step {
		seconds := lastSeconds(few) + many[ready-1].Seconds()
		if ready <= report.Few {
			seconds = few[ready-1].Seconds()
		}
		run.Progress = append(run.Progress, report.Point{Seconds: seconds, Ready: ready})
	}
}

// awaitRest returns the count of the manager's writes once it has stood still for a while. Those of
// hollow nodes to their own cluster never do.
func (s *site) awaitRest(hollow bool) float64 {
	s.Helper()
	writes := -1.0
	await(s.B, "the writes to stop", 5*time.Second, func() bool {
		before := writes
		writes = s.manager.requests(true, hollow)
		return writes == before
	})
	return writes
}

// restWindow holds two full lists.
const restWindow = 90 * time.Second

func (s *site) rest(f fleet, run *report.Run) {
	s.Helper()
	hollow := f.subject == report.Kubemark
	calls := func() float64 {
		// Its back end is the management cluster.
		if hollow {
			return s.manager.requests(false, true)
		}
		return float64(s.inventory().Calls[string(f.subject)])
	}
	writesBefore, callsBefore := s.manager.requests(true, hollow), calls()
	time.Sleep(restWindow)
	run.Figures[report.WritesAtRest] = s.manager.requests(true, hollow) - writesBefore
	run.Figures[report.CallsAtRest] = (calls() - callsBefore) / restWindow.Minutes()
	run.Figures[report.ManyMemoryMiB] = s.manager.usage().peakMiB
	s.manager.profileHeap()
}

// startNullProvider points the deployment at it, and returns its PID. Nodeyard keeps only the control plane.
func (s *site) startNullProvider(f fleet, cluster *clusterv1.Cluster) int {
	s.Helper()
	s.create(s.parse(fmt.Sprintf("%s---\n{apiVersion: infrastructure.cluster.x-k8s.io/v1beta1, kind: %s, metadata: {name: %s}, spec: {template: {spec: {}}}}",
		null.CRDs, null.TemplateKind, f.deployment))...)
	s.patchDeployment(f.deployment, `{"spec":{"template":{"spec":{"infrastructureRef":{"kind":%q}}}}}`, null.TemplateKind)
	await(s.B, "the new MachineSet", 200*time.Millisecond, func() bool {
		var sets clusterv1.MachineSetList
		must(s, s.kube.List(s.Context(), &sets))
		return slices.ContainsFunc(sets.Items, func(set clusterv1.MachineSet) bool {
			return set.Spec.Template.Spec.InfrastructureRef.Kind == null.TemplateKind
		})
	})

	h, endpoint := helper{Dir: s.dir, Management: s.folder.Kubeconfig()}, cluster.Spec.ControlPlaneEndpoint.String()
	if f.subject == report.NullHollow {
		ca, err := secret.Get(s.Context(), s.kube, named(cluster.Name), secret.ClusterCA)
		must(s, err)
		h.Workload = &null.Workload{Server: "https://" + endpoint, CA: pki.Pair{Cert: ca.Data[secret.TLSCrtDataName], Key: ca.Data[secret.TLSKeyDataName]}}
	} else {
		h.Endpoint, h.Listener = netip.MustParseAddrPort(endpoint), s.controlPlaneListener(f.example)
	}
	pid := h.start(s.B, "HTTPS_PROXY="+s.status().Proxy)
	await(s.B, "the null provider", 100*time.Millisecond, func() bool {
		usageOf(s.B, pid)
		_, err := os.Stat(h.startedFile())
		return err == nil
	})
	return pid
}

// controlPlaneListener is where the only guest's API server listens. The sandbox's own guests reach it
// without the gateway too.
func (s *site) controlPlaneListener(backend string) string {
	s.Helper()
	disks, _ := filepath.Glob(filepath.Join(string(s.folder), "guests", backend, "*", "disk.json"))
	if len(disks) != 1 {
		s.Fatalf("the guests' disks are %v, want one", disks)
	}
	stored, err := os.ReadFile(disks[0])
	must(s, err)
	var disk struct{ Ports kube.Ports }
	must(s, json.Unmarshal(stored, &disk))
	return process.Loopback(disk.Ports.API)
}
