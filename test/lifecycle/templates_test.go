package lifecycle_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	simmaas "github.com/nodeyard/nodeyard/internal/sandbox/sim/maas"
	"github.com/nodeyard/nodeyard/test/support/world"
)

// addTemplate creates one as Cluster API leaves it for the cluster default/test.
func addTemplate(w *world.World, name string, template infrav1.MachineTemplate) {
	w.T.Helper()
	template.SetNamespace("default")
	template.SetName(name)
	template.SetOwnerReferences([]metav1.OwnerReference{{APIVersion: clusterv1.GroupVersion.String(), Kind: "Cluster", Name: "test"}})
	w.Must(w.Kube.Create(w.T.Context(), template))
}

// shapeOf waits for a reason, and returns the status on one line, and the condition's message.
func shapeOf(w *world.World, template infrav1.MachineTemplate, reason string) (shape, message string) {
	w.T.Helper()
	var known *metav1.Condition
	w.Await(template.GetName()+" to be "+reason, func() bool {
		w.Must(w.Kube.Get(w.T.Context(), client.ObjectKeyFromObject(template), template))
		known = meta.FindStatusCondition(template.SharedStatus().Conditions, infrav1.CapacityKnownCondition)
		return known != nil && known.Reason == reason && known.ObservedGeneration == template.GetGeneration()
	})
	status := template.SharedStatus()
	parts := []string{status.NodeInfo.OperatingSystem + "/" + string(status.NodeInfo.Architecture)}
	for _, name := range slices.Sorted(maps.Keys(status.Capacity)) {
		parts = append(parts, fmt.Sprintf("%s=%s", name, new(status.Capacity[name])))
	}
	return strings.Join(parts, " "), known.Message
}

func wantShape(w *world.World, template infrav1.MachineTemplate, reason, wanted string) {
	w.T.Helper()
	shape, _ := shapeOf(w, template, reason)
	want(w, "the shape of "+template.GetName(), shape, wanted)
}

func maasTemplate(w *world.World, name string, edit func(*infrav1.MaasMachineSettings)) *infrav1.MaasMachineTemplate {
	template := &infrav1.MaasMachineTemplate{}
	template.Spec.Template.Spec = infrav1.MaasMachineSettings{Image: simmaas.DefaultImage, MinCPU: 2, MinMemory: 4096, DeployInMemory: true}
	edit(&template.Spec.Template.Spec)
	addTemplate(w, name, template)
	return template
}

func TestAMaasTemplateReportsTheSmallestHostThatMatches(t *testing.T) {
	onMaas(t, 4, nil, func(w *world.World, maas *world.Maas) {
		maas.EditHost("h00002", func(h *simmaas.Host) { h.CPUs = 4 })
		cluster := w.ReadyCluster()
		small := maasTemplate(w, "small", func(*infrav1.MaasMachineSettings) {})
		wantShape(w, small, infrav1.FromBackendReason, "linux/amd64 cpu=4 memory=32Gi")
		large := maasTemplate(w, "large", func(s *infrav1.MaasMachineSettings) { s.Tags, s.DeployInMemory = []string{"large"}, false })
		shape, _ := shapeOf(w, large, infrav1.FromBackendReason)
		wantText(w, shape, "cpu=32", "memory=128Gi", "ephemeral-storage=")

		// Neither a host in use nor an outage changes it.
		want(w, "the host that a machine gets", cluster.NewMachine("worker").AwaitRunning().ID(), "h00002")
		w.Pass(time.Hour)
		restore, writes := w.CutOff(world.Server), small.ResourceVersion
		w.Pass(time.Hour)
		wantShape(w, small, infrav1.FromBackendReason, "linux/amd64 cpu=4 memory=32Gi")
		want(w, "its version", small.ResourceVersion, writes)
		restore()

		maas.EditHost("h00002", func(h *simmaas.Host) { h.CPUs = 16 })
		w.Pass(15 * time.Minute)
		wantShape(w, small, infrav1.FromBackendReason, "linux/amd64 cpu=8 memory=32Gi")
	})
}

func TestATemplateFallsBackOnItsSpecAndSaysWhy(t *testing.T) {
	onMaas(t, 1, nil, func(w *world.World, _ *world.Maas) {
		early := maasTemplate(w, "early", func(*infrav1.MaasMachineSettings) {})
		shape, message := shapeOf(w, early, infrav1.EstimatedReason)
		wantText(w, shape+message, "cpu=2 memory=4Gi", "no default credentials")
		w.ReadyCluster()
		wantShape(w, early, infrav1.FromBackendReason, "linux/amd64 cpu=8 memory=32Gi")

		shape, message = shapeOf(w, maasTemplate(w, "huge", func(s *infrav1.MaasMachineSettings) { s.MinCPU = 500 }), infrav1.EstimatedReason)
		wantText(w, shape+message, "cpu=500", "500 CPU cores")
		shape, message = shapeOf(w, maasTemplate(w, "vague", func(s *infrav1.MaasMachineSettings) { s.MinCPU, s.Image = 0, "none" }), infrav1.CapacityUnknownReason)
		want(w, "the shape", shape, "linux/")
		wantText(w, message, `no image "none"`, "spec.capacity")
	})
}

func TestAProxmoxTemplateTakesWhatItLeavesOutFromTheVMTemplate(t *testing.T) {
	onProxmox(t, nil, func(w *world.World, p *world.Proxmox) {
		cluster := w.ReadyCluster()
		whole, open := &infrav1.ProxmoxMachineTemplate{}, &infrav1.ProxmoxMachineTemplate{}
		whole.Spec.Template.Spec = p.Machine
		whole.Spec.Template.Spec.NumSockets = 2
		addTemplate(w, "whole", whole)
		wantShape(w, whole, infrav1.FromSpecReason, "linux/amd64 cpu=4 ephemeral-storage=40Gi memory=4Gi")

		p.Machine.NumCores, p.Machine.MemoryMiB, p.Machine.Disks = 0, 0, infrav1.ProxmoxDisks{}
		open.Spec.Template.Spec = p.Machine
		addTemplate(w, "open", open)
		shape, _ := shapeOf(w, open, infrav1.FromBackendReason)
		vm := p.VMOf(cluster.NewMachine("worker").AwaitRunning())
		want(w, "the shape", shape, fmt.Sprintf("linux/amd64 cpu=%s ephemeral-storage=20Gi memory=%s", vm.Config["cores"], new(resource.MustParse(vm.Config["memory"]+"Mi"))))
	})
}

func TestAHivelocityTemplateReportsWhatItsUserStates(t *testing.T) {
	onHivelocity(t, 1, func(w *world.World, h *world.Hivelocity) {
		template := &infrav1.HivelocityMachineTemplate{}
		template.Spec.Capacity = corev1.ResourceList{"cpu": resource.MustParse("8")}
		addTemplate(w, "workers", template)
		shape, message := shapeOf(w, template, infrav1.CapacityUnknownReason)
		want(w, "with half a capacity", shape, "linux/amd64")
		wantText(w, message, "cpu and memory in spec.capacity")

		world.Edit(w, template, func(t *infrav1.HivelocityMachineTemplate) {
			t.Spec.Capacity["memory"], t.Spec.Capacity["example.com/gpu"], t.Spec.NodeInfo.Architecture = resource.MustParse("64Gi"), resource.MustParse("2"), "arm64"
		})
		wantShape(w, template, infrav1.FromSpecReason, "linux/arm64 cpu=8 example.com/gpu=2 memory=64Gi")
		want(w, "calls", h.Calls(), 0)
	})
}

func TestAKubemarkTemplateReportsWhatItsNodesWill(t *testing.T) {
	t.Parallel()
	world.Run(t, world.NewKubemark(infrav1.KubemarkPod), func(w *world.World) {
		cluster := w.ReadyCluster()
		cluster.SetPaused(true)
		w.Pass(time.Second)
		template := &infrav1.KubemarkMachineTemplate{}
		template.Spec.Template.Spec.NumCores = 3
		template.Spec.Template.Spec.KubemarkOptions.ExtendedResources = corev1.ResourceList{"example.com/gpu": resource.MustParse("1")}
		addTemplate(w, "hollow", template)
		w.Pass(time.Hour)
		want(w, "writes while paused", slices.ContainsFunc(w.Writes(), world.Write.IsStatus), false)
		cluster.SetPaused(false)
		wantShape(w, template, infrav1.FromSpecReason, "linux/amd64 cpu=3 example.com/gpu=1 memory=4G")
	})
}
