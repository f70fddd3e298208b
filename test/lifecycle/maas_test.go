package lifecycle_test

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"net/netip"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	clusterctlv1 "sigs.k8s.io/cluster-api/cmd/clusterctl/api/v1alpha3"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	simmaas "github.com/nodeyard/nodeyard/internal/sandbox/sim/maas"
	"github.com/nodeyard/nodeyard/test/support/world"
)

// onMaas runs a test on the default site with so many hosts, as prepare leaves it.
func onMaas(t *testing.T, hosts int, prepare func(*world.Maas), test func(*world.World, *world.Maas)) {
	t.Helper()
	t.Parallel()
	maas := world.NewMaas(hosts)
	if prepare != nil {
		prepare(maas)
	}
	world.Run(t, maas, func(w *world.World) { test(w, maas) })
}

// onEachMaas runs a test on every version that Nodeyard supports.
func onEachMaas(t *testing.T, hosts int, test func(*world.World, *world.Maas)) {
	t.Helper()
	t.Parallel()
	for minor := 3; minor <= 7; minor++ {
		t.Run(fmt.Sprint("3.", minor), func(t *testing.T) { onMaas(t, hosts, func(m *world.Maas) { m.Site.Minor = minor }, test) })
	}
}

func settings(edit func(*infrav1.MaasMachineSettings)) func(infrav1.Machine) {
	return func(m infrav1.Machine) { edit(&m.(*infrav1.MaasMachine).Spec.MaasMachineSettings) }
}

func maasMachine(m world.Machine) *infrav1.MaasMachine { return m.Infra().(*infrav1.MaasMachine) }

func withEndpoint(host string) func(infrav1.Cluster) {
	return func(c infrav1.Cluster) { *c.Endpoint() = infrav1.APIEndpoint{Host: host, Port: 8443} }
}

func asOperator(m *world.Maas) { m.Key = simmaas.OperatorKey }

func TestMaasAWholeLifeOnEveryVersionAndWithEveryQuirk(t *testing.T) {
	for minor := 3; minor <= 7; minor++ {
		for name, quirks := range map[string]simmaas.Quirks{
			"plain":  {},
			"quirks": {AddressesInDeployReply: true, HostnameIsFQDN: true, DNSDelay: 30 * time.Second, ListDelay: time.Second},
		} {
			t.Run(fmt.Sprintf("3.%d/%s", minor, name), func(t *testing.T) {
				onMaas(t, 3, func(m *world.Maas) { m.Site.Minor, m.Site.Quirks = minor, quirks }, func(w *world.World, _ *world.Maas) {
					wholeLife(w)
					want(w, "MAAS's reason is shown", w.HasEvent("the disk is bad"), true)
				})
			})
		}
	}
}

func TestMaasAMachineShowsItsHostUnderTheNamesThatUsersKnow(t *testing.T) {
	onMaas(t, 1, func(m *world.Maas) { m.Site.Hosts[0].Hostname = "Metal-A" }, func(w *world.World, maas *world.Maas) {
		machine := w.ReadyCluster().NewMachine("cp")
		machineCondition(w, machine, infrav1.MachineDeployedCondition, "MachineDeployStartedReason")
		machineCondition(w, machine, infrav1.MachineDeployedCondition, "MachineDeploying")
		machineCondition(w, machine, infrav1.NodeJoinedCondition, infrav1.NodeJoinedReason)
		w.Pass(time.Minute)
		m := maasMachine(machine)
		want(w, "providerID", m.Spec.ProviderID, "maas:///az1/h00001")
		want(w, "systemID", m.Spec.SystemID, "h00001")
		want(w, "spec.failureDomain, which is input only", m.Spec.FailureDomain, "")
		want(w, "status.failureDomain", m.Status.FailureDomain, "az1")
		want(w, "mirrors", fmt.Sprint(m.Status.Ready, m.Status.MachinePowered, m.Status.DNSAttached, " ", m.Status.MachineState, " ", m.Status.Hostname), "true true true Deployed Metal-A")
		want(w, "DNSAttached", world.Condition(m, infrav1.DNSAttachedCondition).Status, metav1.ConditionTrue)
		want(w, "user data", maas.Host("h00001").UserData, base64.StdEncoding.EncodeToString([]byte(world.BootstrapData)))
		want(w, "swap", *maas.Host("h00001").SwapSize, 0)

		maas.ReleaseAsAdmin("h00001")
		machineCondition(w, machine, infrav1.MachineDeployedCondition, "MachineTerminatedReason")
		m = maasMachine(machine)
		want(w, "mirrors once lost", fmt.Sprint(m.Status.Ready, " ", m.Status.FailureReason), "false UpdateError")
		wantText(w, m.Status.FailureMessage, "released")

		maas.Request(simmaas.AdminKey, http.MethodDelete, "machines/h00001/", nil)
		machineCondition(w, machine, infrav1.MachineDeployedCondition, "MachineNotFound")
		machine.Delete().AwaitGone()
	})
}

func TestMaasEveryUnsafeCallIsRecordedFirstAndBlocksAMove(t *testing.T) {
	onMaas(t, 1, nil, func(w *world.World, _ *world.Maas) {
		machine := w.ReadyCluster().NewMachine("worker")
		var recorded []string
		w.Inject(func(write world.Write) world.Fault {
			return world.Fault{Before: func() {
				// Turning swap off is harmless whenever it lands.
				if !write.Backend || write.Is("PUT ") {
					return
				}
				stored := machine.Infra()
				want(w, "finalizers before "+write.What, len(stored.GetFinalizers()), 1)
				if _, blocked := stored.GetAnnotations()[clusterctlv1.BlockMoveAnnotation]; blocked {
					recorded = append(recorded, stored.GetClaim().CallInFlight.Name)
				}
			}}
		})
		machine.AwaitRunning()
		want(w, "annotations once nothing is in flight", len(machine.Infra().GetAnnotations()), 0)
		machine.Delete().AwaitGone()
		want(w, "the recorded calls", fmt.Sprint(recorded), "[allocate annotate deploy release]")
	})
}

func TestMaasSelectsByEveryConstraint(t *testing.T) {
	other := netip.MustParsePrefix("198.18.32.0/24")
	for name, c := range map[string]struct {
		ask     func(*infrav1.MaasMachineSettings)
		give    func(*simmaas.Host)
		lacking string
	}{
		"CPU":       {func(s *infrav1.MaasMachineSettings) { s.MinCPU = 9 }, func(h *simmaas.Host) { h.CPUs = 9 }, "9 CPU cores (minCPU) (3 free)"},
		"memory":    {func(s *infrav1.MaasMachineSettings) { s.MinMemory = 40000 }, func(h *simmaas.Host) { h.MemoryMiB = 40000 }, "(minMemory) (3 free)"},
		"disk":      {func(s *infrav1.MaasMachineSettings) { s.MinDiskSize = 900 }, func(h *simmaas.Host) { h.DiskGB = 900 }, "(minDiskSize) (3 free)"},
		"zone":      {func(s *infrav1.MaasMachineSettings) { s.FailureDomain = "default" }, func(h *simmaas.Host) { h.Zone = "default" }, "zone default"},
		"pool":      {func(s *infrav1.MaasMachineSettings) { s.ResourcePool = "gpu" }, func(h *simmaas.Host) { h.Pool = "gpu" }, "resource pool gpu"},
		"all tags":  {func(s *infrav1.MaasMachineSettings) { s.Tags = []string{"kubernetes", "large"} }, func(h *simmaas.Host) { h.Tags = append(h.Tags, "large") }, "tag kubernetes and tag large"},
		"system ID": {func(s *infrav1.MaasMachineSettings) { s.SystemID = "abc123" }, func(h *simmaas.Host) { h.SystemID = "abc123" }, "system ID abc123"},
		"subnet":    {func(s *infrav1.MaasMachineSettings) { s.Subnets = []string{other.String()} }, func(h *simmaas.Host) { h.NICs[1].Subnet = other }, "198.18.32.0/24 (3 free)"},
		"arch":      {func(s *infrav1.MaasMachineSettings) { s.Image = "arm" }, func(h *simmaas.Host) { h.Architecture = "arm64/generic" }, "custom/arm (3 free)"},
	} {
		t.Run(name, func(t *testing.T) {
			onMaas(t, 3, func(m *world.Maas) {
				m.Site.Pools = append(m.Site.Pools, "gpu")
				// A link that gets no address does not count.
				m.Site.Hosts[0].NICs[1] = simmaas.NIC{Subnet: other, Unconfigured: true}
				m.Site.Images = append(m.Site.Images, simmaas.Image{Name: "arm", Architecture: "arm64/generic"})
			}, func(w *world.World, maas *world.Maas) {
				machine := w.ReadyCluster().NewMachine("worker", settings(c.ask))
				wantText(w, machine.AwaitReason(infrav1.NoCapacityReason), "no free host has", c.lacking, "release or add")
				wantInstances(w)
				maas.EditHost("metal-03", c.give)
				want(w, "the host", machine.AwaitRunning().Infra().SharedStatus().Instance.Hostname, "metal-03")
			})
		})
	}
}

func TestMaasObeysTheMachinesFailureDomain(t *testing.T) {
	onMaas(t, 3, nil, func(w *world.World, _ *world.Maas) {
		cluster := w.ReadyCluster(func(c infrav1.Cluster) { c.(*infrav1.MaasCluster).Spec.FailureDomains = []string{"az3", "az1", "az3"} })
		domains := cluster.Infra().SharedStatus().FailureDomains
		want(w, "failure domains", fmt.Sprint(len(domains), domains[0].Name, domains[1].Name, *domains[0].ControlPlane), "2az1az3true")

		w.StopManager()
		machine := cluster.NewMachine("cp", settings(func(s *infrav1.MaasMachineSettings) { s.FailureDomain = "az2" }))
		machine.EditOwner(func(m *clusterv1.Machine) { m.Spec.FailureDomain = "az3" })
		w.Pass(time.Second)
		w.Restart()
		wantText(w, machine.AwaitReason(infrav1.MisconfiguredReason), "az2", "az3")
		world.Edit(w, machine.Infra(), settings(func(s *infrav1.MaasMachineSettings) { s.FailureDomain = "" }))
		want(w, "the zone", machine.AwaitRunning().Infra().SharedStatus().FailureDomain, "az3")
	})
}

func TestMaasAKeyThatIsNoAdminsWorksWithAPresetAddress(t *testing.T) {
	onMaas(t, 1, asOperator, func(w *world.World, _ *world.Maas) {
		cluster := w.ReadyCluster(withEndpoint("198.18.0.10"))
		cluster.NewMachine("cp").AwaitRunning().Delete().AwaitGone()
		want(w, "the endpoint", cluster.Infra().Endpoint().String(), "198.18.0.10:8443")
		cluster.Delete()
		for _, request := range w.Requests() {
			if request.Method == http.MethodPut || strings.Contains(request.URL.Path, "dnsresources") {
				w.T.Errorf("sent %s %s", request.Method, request.URL)
			}
		}
	})
}

func TestMaasOnlyAPowerStateOfOffMeansOff(t *testing.T) {
	onMaas(t, 1, nil, func(w *world.World, maas *world.Maas) {
		machine := w.ReadyCluster().NewMachine("worker").AwaitRunning()
		check := untouched(w)
		for _, reading := range []string{"error", "unknown"} {
			maas.EditHost(machine.ID(), func(h *simmaas.Host) { h.Faults.PowerReading = reading })
			w.Pass(10 * time.Minute)
			want(w, "Ready at "+reading, machine.Ready().Status, metav1.ConditionTrue)
			want(w, "the power shown", machine.Infra().SharedStatus().Instance.Power, infrav1.PowerUnknown)
		}
		maas.EditHost(machine.ID(), func(h *simmaas.Host) { h.Faults.PowerReading = "off" })
		machine.AwaitReason(infrav1.MachinePoweredOffReason)
		maas.EditHost(machine.ID(), func(h *simmaas.Host) { h.Faults.PowerReading, h.Status = "", simmaas.RescueMode })
		wantText(w, machine.AwaitReason(infrav1.MachineNotRunningReason), "Rescue mode")
		check()
	})
}

func TestMaasTheOtherHostIsUsedWhenTheSmallerAlwaysFails(t *testing.T) {
	for name, c := range map[string]struct {
		minor  int
		fault  func(*simmaas.Host)
		reason string
	}{
		"installer":               {7, func(h *simmaas.Host) { h.Faults.Deploy = "Installation failed" }, "Installation failed"},
		"reason in the event log": {4, func(h *simmaas.Host) { h.Faults.Deploy = "Installation failed" }, "Installation failed"},
		"BMC, in the event log":   {4, killBMCUnnoticed, "Could not contact node's BMC"},
		"BMC, in the reply":       {5, killBMCUnnoticed, "while performing power action"},
		"BMC, in the background":  {7, killBMCUnnoticed, "check its BMC"},
		"storage layout":          {7, func(h *simmaas.Host) { h.Faults.NoRoot = true }, "Mount the root"},
	} {
		t.Run(name, func(t *testing.T) {
			onMaas(t, 3, func(m *world.Maas) {
				m.Site.Minor, m.Site.Hosts[0].CPUs = c.minor, 4
			}, func(w *world.World, maas *world.Maas) {
				maas.EditHost("h00001", c.fault)
				cluster := w.ReadyCluster()
				machine := cluster.NewMachine("first")
				w.Await("MAAS's reason", func() bool { return strings.Contains(machine.Ready().Message, c.reason) })
				wantInstances(w, machine.AwaitRunning().ID())
				want(w, "deployments", w.CallsLike("op=deploy"), 2)

				cluster.NewMachine("second").AwaitRunning()
				want(w, "deployments, with the bad host now tried last", w.CallsLike("op=deploy"), 3)
			})
		})
	}
}

func TestMaasAFailureWithNoOtherHostKeepsItsReason(t *testing.T) {
	onMaas(t, 1, func(m *world.Maas) { m.Site.Hosts[0].Faults.Deploy = "Installation failed" }, func(w *world.World, _ *world.Maas) {
		machine := w.ReadyCluster().NewMachine("worker")
		w.Pass(time.Hour)
		wantText(w, machineCondition(w, machine, infrav1.MachineDeployedCondition, "MachineDeployFailed"), "Installation failed", "No attempts are left")
		wantInstances(w)
	})
}

func TestMaasComposesNoVMWhenNothingMatches(t *testing.T) {
	onMaas(t, 1, func(m *world.Maas) { m.Site.VMHost = "lxd" }, func(w *world.World, maas *world.Maas) {
		cluster := w.ReadyCluster()
		large := cluster.NewMachine("large", settings(func(s *infrav1.MaasMachineSettings) { s.MinCPU = 64 }))
		wantText(w, large.AwaitReason(infrav1.NoCapacityReason), "64 CPU cores")

		w.InjectOnce("allocate", world.Fault{Before: func() { maas.RunAsStranger("h00001") }})
		cluster.NewMachine("outrun").AwaitReason(infrav1.NoCapacityReason)
		want(w, "hosts", len(maas.IDs()), 1)
	})
}

func TestMaasDeploysExactlyTheImageAskedFor(t *testing.T) {
	images := func(m *world.Maas) {
		for _, name := range []string{"rhel/x", "x", "x1", "rhel/y", "centos/y", "k8s-1.30.10"} {
			m.Site.Images = append(m.Site.Images, simmaas.Image{Name: name, Architecture: "amd64/generic"})
		}
	}
	for asked, deployed := range map[string]string{"x": "custom/x", "custom/x": "custom/x", "rhel/x": "rhel/x", "x1": "custom/x1", "jammy": "ubuntu/jammy"} {
		t.Run(asked, func(t *testing.T) {
			onMaas(t, 1, images, func(w *world.World, maas *world.Maas) {
				machine := w.ReadyCluster().NewMachine("worker", settings(func(s *infrav1.MaasMachineSettings) { s.Image = asked }))
				host := maas.Host(machine.AwaitRunning().ID())
				want(w, "the image", host.OS+"/"+host.Series, deployed)
			})
		})
	}
	for asked, why := range map[string]string{"k8s-1.30.1": "no image", "custom/k8s-1.30.1": "no image", "y": "ambiguous"} {
		t.Run(asked, func(t *testing.T) {
			onMaas(t, 1, images, func(w *world.World, _ *world.Maas) {
				machine := w.ReadyCluster().NewMachine("worker", settings(func(s *infrav1.MaasMachineSettings) { s.Image = asked }))
				wantText(w, machine.AwaitReason(infrav1.MisconfiguredReason), why)
				want(w, "allocations", w.CallsLike("allocate"), 0)
			})
		})
	}
	t.Run("removed at the last moment", func(t *testing.T) {
		onMaas(t, 1, images, func(w *world.World, maas *world.Maas) {
			w.InjectOnce("deploy", world.Fault{Before: func() {
				maas.Edit(func(site *simmaas.Site) { site.Images = []simmaas.Image{{Name: "x1", Architecture: "amd64/generic"}} })
			}})
			machine := w.ReadyCluster().NewMachine("worker", settings(func(s *infrav1.MaasMachineSettings) { s.Image = "x" }))
			w.Pass(time.Hour)
			wantText(w, machine.Ready().Message, "custom/x1 in place of x")
			wantInstances(w)
		})
	})
}

func TestMaasDeploysInMemoryFromVersion35(t *testing.T) {
	onMaas(t, 1, func(m *world.Maas) { m.Site.Minor = 4 }, func(w *world.World, maas *world.Maas) {
		machine := w.ReadyCluster().NewMachine("worker", settings(func(s *infrav1.MaasMachineSettings) { s.DeployInMemory = true }))
		wantText(w, machine.AwaitReason(infrav1.MisconfiguredReason), "deployInMemory", "3.5", "3.4")
		wantInstances(w)
		maas.Edit(func(site *simmaas.Site) { site.Minor = 7 })
		want(w, "in memory", maas.Host(machine.AwaitRunning().ID()).InMemory, true)
	})
}
