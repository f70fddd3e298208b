package lifecycle_test

import (
	"fmt"
	"testing"
	"time"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	simmaas "github.com/nodeyard/nodeyard/internal/sandbox/sim/maas"
	"github.com/nodeyard/nodeyard/internal/tools/doctor"
	"github.com/nodeyard/nodeyard/test/support/world"
)

const (
	amdHost = "amd64/generic"
	armHost = "arm64/generic"
)

// withARMHosts has the default image for both architectures. The arm64 hosts are the smallest.
func withARMHosts(ids ...string) func(*world.Maas) {
	return func(m *world.Maas) {
		m.Site.Images = append(m.Site.Images, simmaas.Image{Name: "kubernetes", Architecture: armHost}, simmaas.Image{Name: "arm-only", Architecture: armHost})
		for _, id := range ids {
			m.Site.Host(id).Architecture, m.Site.Host(id).CPUs = armHost, 4
		}
	}
}

func withNewerKernel(m *world.Maas) {
	m.Site.Images = append(m.Site.Images, simmaas.Image{Name: "ubuntu/noble", Architecture: "amd64/hwe-24.04"})
}

func inMaasDeployment(name string, edits ...func(*infrav1.MaasMachineSettings)) func(infrav1.Machine) {
	return func(m infrav1.Machine) {
		if name != "" {
			m.GetLabels()[clusterv1.MachineDeploymentNameLabel] = name
		}
		for _, edit := range edits {
			edit(&m.(*infrav1.MaasMachine).Spec.MaasMachineSettings)
		}
	}
}

func onARM(s *infrav1.MaasMachineSettings) { s.Architecture = infrav1.ArchitectureArm64 }

func wantArchitecture(w *world.World, maas *world.Maas, m world.Machine, architecture string) {
	w.T.Helper()
	want(w, "the architecture of "+m.Key.Name, maas.Host(m.AwaitRunning().ID()).Architecture, architecture)
}

func TestMaasMachinesThatPickAtOnceShareAnArchitecture(t *testing.T) {
	onMaas(t, 5, withARMHosts("h00001", "h00002"), func(w *world.World, maas *world.Maas) {
		cluster := w.ReadyCluster()
		wantShape(w, maasTemplate(w, "any", func(*infrav1.MaasMachineSettings) {}), infrav1.FromBackendReason, "linux/amd64 cpu=8 memory=32Gi")
		wantShape(w, maasTemplate(w, "arm", onARM), infrav1.FromBackendReason, "linux/arm64 cpu=4 memory=32Gi")
		wantText(w, newDraft(w, 4).told(doctor.Fault), "room for 3 of 4", "the architecture amd64 of the other machines")

		var machines []world.Machine
		for i := range 5 {
			machines = append(machines, cluster.NewMachine(fmt.Sprint("worker-", i), inMaasDeployment("md")))
		}
		w.Pass(30 * time.Minute)
		wantInstances(w, "h00003", "h00004", "h00005")
		for _, m := range machines {
			if m.ID() == "" {
				wantText(w, m.AwaitReason(infrav1.NoCapacityReason), "the architecture amd64 of the other machines", "spec.architecture")
			}
		}
		// A new group is not tied to what happens to be free. A Machine that is in no group ties nothing.
		wantText(w, cluster.NewMachine("other", inMaasDeployment("other")).AwaitReason(infrav1.NoCapacityReason), "the architecture amd64 of most hosts that fit")
		wantArchitecture(w, maas, cluster.NewMachine("alone"), armHost)
	})
}

func TestAMaasGroupKeepsItsArchitectureUntilTheSpecChangesIt(t *testing.T) {
	onMaas(t, 7, withARMHosts("h00001", "h00002", "h00003"), func(w *world.World, maas *world.Maas) {
		cluster := w.ReadyCluster()
		first := cluster.NewMachine("first", inMaasDeployment("md", onARM))
		wantArchitecture(w, maas, first, armHost)
		w.Restart()
		// The only member is still being released when its successor picks.
		first.Delete()
		wantArchitecture(w, maas, cluster.NewMachine("second", inMaasDeployment("md")), armHost)

		unfit := cluster.NewMachine("unfit", inMaasDeployment("md", func(s *infrav1.MaasMachineSettings) { s.Image = "ubuntu/noble" }))
		wantText(w, unfit.AwaitReason(infrav1.MisconfiguredReason), "are arm64", "image ubuntu/noble only on amd64", "set spec.architecture")
		wantArchitecture(w, maas, cluster.NewMachine("moved", inMaasDeployment("md", func(s *infrav1.MaasMachineSettings) { s.Architecture = infrav1.ArchitectureAmd64 })), amdHost)

		wantArchitecture(w, maas, cluster.NewMachine("alone"), amdHost)
		wantArchitecture(w, maas, cluster.NewMachine("alone-too", inMaasDeployment("", func(s *infrav1.MaasMachineSettings) { s.Image = "arm-only" })), armHost)
	})
}

func TestAMaasControlPlaneStartsOnAnArchitectureThatAllItsZonesHave(t *testing.T) {
	// az1 has h00001, h00004 and h00007, and only az3 lacks arm64.
	onMaas(t, 7, withARMHosts("h00001", "h00002", "h00004", "h00005"), func(w *world.World, maas *world.Maas) {
		maas.EditHost("h00006", func(h *simmaas.Host) { h.Zone = "az2" })
		cluster := w.ReadyCluster(func(c infrav1.Cluster) { c.(*infrav1.MaasCluster).Spec.FailureDomains = []string{"az1", "az2", "az3"} })
		for _, zone := range []string{"az1", "az2", "az3"} {
			wantArchitecture(w, maas, cluster.NewMachineWith("cp-"+zone, func(m *clusterv1.Machine) { m.Spec.FailureDomain = zone }), amdHost)
		}
	})
}

func TestAMaasMachineDoesNotGuessTheArchitectureOfMembersThatItCannotSee(t *testing.T) {
	onMaas(t, 4, withARMHosts("h00001", "h00002"), func(w *world.World, _ *world.Maas) {
		cluster := w.ReadyCluster()
		cluster.NewMachine("first", inMaasDeployment("md", onARM)).AwaitRunning()
		w.SetSecret(client.ObjectKey{Namespace: "default", Name: "own"}, maasSecret(maasURL, simmaas.OperatorKey))
		second := cluster.NewMachine("second", inMaasDeployment("md"), func(m infrav1.Machine) { world.SetCredentialsRef(m, "own") })
		wantText(w, second.AwaitReason(infrav1.MisconfiguredReason), "does not show user operator", "set spec.architecture")
	})
}

func TestMaasNotTagsKeepMachinesOffAHost(t *testing.T) {
	onMaas(t, 3, func(m *world.Maas) {
		m.Site.Tags, m.Site.Hosts[0].Tags = append(m.Site.Tags, "gpu"), []string{"gpu"}
	}, func(w *world.World, maas *world.Maas) {
		cluster, noGPU := w.ReadyCluster(), inMaasDeployment("md", func(s *infrav1.MaasMachineSettings) { s.NotTags = []string{"gpu"} })
		want(w, "the host", cluster.NewMachine("a", noGPU).AwaitRunning().ID(), "h00002")

		// The last host is tagged after it was picked.
		w.InjectOnce("allocate", world.Fault{Before: func() { maas.EditHost("h00003", func(h *simmaas.Host) { h.Tags = []string{"gpu"} }) }})
		wantText(w, cluster.NewMachine("b", noGPU).AwaitReason(infrav1.NoCapacityReason), "without gpu (notTags)")
		wantInstances(w, "h00002")
	})
}

func TestMaasDeploysTheKernelOnAHostThatCanRunIt(t *testing.T) {
	onMaas(t, 3, func(m *world.Maas) {
		withARMHosts("h00001")(m)
		withNewerKernel(m)
		m.Site.Hosts[1].MinKernel = "hwe-24.04-edge"
	}, func(w *world.World, maas *world.Maas) {
		cluster, hwe := w.ReadyCluster(), inMaasDeployment("", func(s *infrav1.MaasMachineSettings) { s.Kernel = "hwe-24.04" })
		want(w, "the host", cluster.NewMachine("a", hwe).AwaitRunning().ID(), "h00003")
		want(w, "its kernel", maas.Host("h00003").Kernel, "hwe-24.04")
		wantText(w, cluster.NewMachine("b", hwe).AwaitReason(infrav1.NoCapacityReason), "a minimum kernel that allows hwe-24.04")
	})
}

func TestAKernelThatOnlyMaasCanRefuseUsesUpNoAttempt(t *testing.T) {
	// Before 3.5 the list does not show an uploaded image's release.
	onMaas(t, 2, func(m *world.Maas) { m.Site.Minor = 4 }, func(w *world.World, _ *world.Maas) {
		machine := w.ReadyCluster().NewMachine("a", inMaasDeployment("", func(s *infrav1.MaasMachineSettings) { s.Kernel = "ga-22.04" }))
		wantText(w, machine.AwaitReason(infrav1.MisconfiguredReason), "ga-22.04 is not available for ubuntu/noble", "spec.kernel")
		w.Pass(time.Hour)
		want(w, "failed attempts", len(machine.Infra().Binding().Claim.FailedAttempts), 0)
	})
}

func TestMaasHardwareThatCannotBeHadIsNamedByTheDoctorAndTakesNoHost(t *testing.T) {
	onMaas(t, 1, withNewerKernel, func(w *world.World, _ *world.Maas) {
		cluster := w.ReadyCluster()
		for i, c := range []struct {
			ask  func(*infrav1.MaasMachineSettings)
			says []string
		}{
			{onARM, []string{"custom/kubernetes only for amd64", "spec.architecture"}},
			{func(s *infrav1.MaasMachineSettings) { s.Architecture = infrav1.ArchitecturePpc64le }, []string{"import it for ppc64el"}},
			{func(s *infrav1.MaasMachineSettings) { s.Kernel = "ga-22.04" }, []string{`no kernel "ga-22.04"`, "spec.kernel", "ga-24.04", "hwe-24.04"}},
			{func(s *infrav1.MaasMachineSettings) { s.NotTags = []string{"gpus"} }, []string{`no tag "gpus"`, "spec.notTags"}},
			{func(s *infrav1.MaasMachineSettings) { s.Tags, s.NotTags = []string{"large"}, []string{"large"} }, []string{"both spec.tags and spec.notTags"}},
		} {
			d := newDraft(w, 1)
			inMaasDeployment("", c.ask)(d.machine)
			wantText(w, d.told(doctor.Fault), c.says...)
			wantText(w, cluster.NewMachine(fmt.Sprint("m", i), inMaasDeployment("", c.ask)).AwaitReason(infrav1.MisconfiguredReason), c.says...)
		}
		wantInstances(w)

		// MAAS would ignore this name, and deploy its default kernel.
		d := newDraft(w, 1)
		inMaasDeployment("", func(s *infrav1.MaasMachineSettings) { s.Kernel = "6.8.0" })(d.machine)
		wantText(w, d.told(doctor.Fault), "one of MAAS's names for a kernel")
	})
}
