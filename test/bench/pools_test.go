package bench_test

import (
	"fmt"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/cluster-api/util/conditions"

	poolv1 "github.com/nodeyard/nodeyard/api/pool/v1beta1"
	"github.com/nodeyard/nodeyard/test/bench/report"
)

// The pools are copies of the examples', and take turns among the three clouds. The examples
// themselves come first, because the sandbox starts a remote cluster on first use.
func BenchmarkPools(b *testing.B) {
	const pools = 200
	s := newSite(b)
	ready := watchReady(b, s.kube, &poolv1.RemoteMachinePoolList{}, func(pool *poolv1.RemoteMachinePool) bool { return conditions.IsTrue(pool, poolv1.ReadyCondition) })
	var examples []*unstructured.Unstructured
	ready.after(3, func() {
		for _, name := range []string{"pool-aws", "pool-azure", "pool-gcp"} {
			objects := s.example(name)
			examples = append(examples, objects[len(objects)-1].DeepCopy())
			s.create(objects...)
		}
	})
	idle, busy, before := s.manager.usage(), busySeconds(b), s.cpuSecondsSince(nil)
	defer s.manager.profileCPU()()
	times := ready.after(len(examples)+pools, func() {
		for i := range pools {
			pool := examples[i%len(examples)].DeepCopy()
			pool.SetName(fmt.Sprint("p", i))
			must(b, unstructured.SetNestedField(pool.Object, pool.GetName(), "spec", "name"))
			s.create(*pool)
		}
	})
	used := s.manager.usage()
	run := report.Run{Subject: report.Pools, CPUSeconds: s.cpuSecondsSince(before), Figures: figures{
		report.ReadySeconds: lastSeconds(times), report.MemoryMiB: used.peakMiB, report.CPUSeconds: used.cpuSeconds - idle.cpuSeconds,
	}}
	run.Figures[report.OthersCPUSeconds] = busySeconds(b) - busy - run.Figures[report.CPUSeconds]
	s.manager.profileHeap()
	s.inventory()
	record(b, run)
}
