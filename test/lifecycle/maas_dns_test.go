package lifecycle_test

import (
	"fmt"
	"net/http"
	"net/netip"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	simmaas "github.com/nodeyard/nodeyard/internal/sandbox/sim/maas"
	"github.com/nodeyard/nodeyard/test/support/world"
)

// awaitRecord waits until the cluster's name resolves to the first address of just these machines.
func awaitRecord(w *world.World, maas *world.Maas, cluster world.Cluster, machines ...world.Machine) {
	w.T.Helper()
	w.Await(fmt.Sprintf("the record to lead to %d machines", len(machines)), func() bool {
		got, exists := maas.Resolve(cluster.Infra().Endpoint().Host)
		return exists && len(got) == len(machines) && !slices.ContainsFunc(machines, func(m world.Machine) bool {
			return m.ID() == "" || !slices.Contains(got, maas.Host(m.ID()).NICs[0].Address)
		})
	})
}

// createRecord has an admin create api.maas.
func createRecord(maas *world.Maas, addresses string) {
	maas.Request(simmaas.AdminKey, http.MethodPost, "dnsresources/", url.Values{"name": {"api"}, "domain": {"maas"}, "ip_addresses": {addresses}})
}

func TestMaasTheRecordFollowsTheControlPlane(t *testing.T) {
	onMaas(t, 4, nil, func(w *world.World, maas *world.Maas) {
		cluster := w.NewCluster("default", "my.cluster").AwaitProvisioned()
		endpoint := cluster.Infra().Endpoint()
		want(w, "the endpoint "+endpoint.String(), regexp.MustCompile(`^my-cluster-[0-9a-f]{6}\.maas:6443$`).MatchString(endpoint.String()), true)
		want(w, "dnsName", cluster.Infra().(*infrav1.MaasCluster).Status.Network.DNSName, endpoint.Host)

		// `kubeadm init` needs the name to resolve when the first machine boots.
		first := cluster.NewMachine("cp-1")
		awaitRecord(w, maas, cluster, first)
		want(w, "the first machine when it is attached", maas.Host(first.ID()).Status, simmaas.Deploying)
		first.AwaitRunning()

		second, worker := cluster.NewMachine("cp-2"), cluster.NewMachine("worker")
		machineCondition(w, second, infrav1.DNSAttachedCondition, "DNSAttachPending")
		awaitRecord(w, maas, cluster, first, second)
		want(w, "a later machine when it is attached", maas.Host(second.ID()).Status, simmaas.Deployed)
		worker.AwaitRunning()

		maas.SetPower(first.ID(), false)
		awaitRecord(w, maas, cluster, second)
		maas.SetPower(first.ID(), true)
		awaitRecord(w, maas, cluster, first, second)

		first.Delete().AwaitGone()
		awaitRecord(w, maas, cluster, second)
	})
}

func TestMaasTheRecordIsNeverEmptiedWhileTheOnlyMachineIsOff(t *testing.T) {
	onMaas(t, 1, nil, func(w *world.World, maas *world.Maas) {
		cluster := w.ReadyCluster()
		machine := cluster.NewMachine("cp").AwaitRunning()
		check := untouched(w)
		maas.SetPower(machine.ID(), false)
		machine.AwaitReason(infrav1.MachinePoweredOffReason)
		w.Pass(time.Hour)
		maas.SetPower(machine.ID(), true)
		machine.AwaitRunning()
		check()
		awaitRecord(w, maas, cluster, machine)
	})
}

func TestMaasTheUserChoosesTheSubnetForTheRecordAndTheAddresses(t *testing.T) {
	for name, c := range map[string]struct {
		subnets []string
		wanted  string
	}{
		"by default the boot interface comes first": {nil, "[198.18.24.1 198.18.8.1]"},
		"one subnet":   {[]string{simmaas.PXESubnet.String()}, "[198.18.8.1]"},
		"two in order": {[]string{simmaas.PXESubnet.String(), simmaas.DataSubnet.String()}, "[198.18.8.1 198.18.24.1]"},
	} {
		t.Run(name, func(t *testing.T) {
			onMaas(t, 1, func(m *world.Maas) {
				m.Site.Hosts[0].NICs = []simmaas.NIC{{Subnet: simmaas.DataSubnet, Bridged: true}, {Subnet: simmaas.PXESubnet}}
			}, func(w *world.World, maas *world.Maas) {
				cluster := w.ReadyCluster()
				machine := cluster.NewMachine("cp", settings(func(s *infrav1.MaasMachineSettings) { s.Subnets = c.subnets })).AwaitRunning()
				var internal []string
				for _, address := range machine.Infra().SharedStatus().Addresses {
					if address.Type == clusterv1.MachineInternalIP {
						internal = append(internal, address.Address)
					}
				}
				want(w, "addresses", fmt.Sprint(internal), c.wanted)
				record, _ := maas.Resolve(cluster.Infra().Endpoint().Host)
				want(w, "the record", fmt.Sprint(record), fmt.Sprint(internal[:1]))
			})
		})
	}
}

func TestMaasAReleaseWaitsForTheDetachment(t *testing.T) {
	onMaas(t, 2, nil, func(w *world.World, maas *world.Maas) {
		cluster := w.ReadyCluster()
		first, second := cluster.NewMachine("cp-1"), cluster.NewMachine("cp-2")
		awaitRecord(w, maas, cluster, first.AwaitRunning(), second.AwaitRunning())
		w.Inject(func(write world.Write) world.Fault { return world.Fault{Drop: write.Is("dnsresources")} })
		first.Delete()
		w.WipeStatus()
		w.Pass(time.Hour)
		want(w, "DNSAttached", world.Condition(first.Infra(), infrav1.DNSAttachedCondition).Reason, "DNSDetachPending")
		want(w, "releases", w.CallsLike("release"), 0)
		w.Inject(nil)
		first.AwaitGone()
	})
}

func TestMaasALostMachinesLinkDoesNotComeAliveWithTheNextTenant(t *testing.T) {
	onMaas(t, 2, nil, func(w *world.World, maas *world.Maas) {
		cluster := w.ReadyCluster()
		first, second := cluster.NewMachine("cp-1"), cluster.NewMachine("cp-2")
		awaitRecord(w, maas, cluster, first.AwaitRunning(), second.AwaitRunning())
		maas.ReleaseAsAdmin(first.ID())
		w.Pass(5 * time.Minute)
		w.StopManager()
		maas.RunAsStranger(first.ID())
		awaitRecord(w, maas, cluster, second)
	})
}

func TestMaasARecordThatSomeoneDeletesOrEditsIsMended(t *testing.T) {
	onMaas(t, 1, nil, func(w *world.World, maas *world.Maas) {
		cluster := w.ReadyCluster()
		machine := cluster.NewMachine("cp").AwaitRunning()
		maas.Edit(func(site *simmaas.Site) { site.Records = nil })
		awaitRecord(w, maas, cluster, machine)
		maas.Edit(func(site *simmaas.Site) {
			site.Records[0].Links = []simmaas.RecordLink{{Reserved: netip.MustParseAddr("198.18.0.99")}}
		})
		awaitRecord(w, maas, cluster, machine)
	})
}

func TestMaasAPresetName(t *testing.T) {
	for name, c := range map[string]struct {
		host   string
		before func(*world.Maas)
		kept   bool
		left   string
	}{
		"is created and deleted":             {"api.maas", func(*world.Maas) {}, true, "[] false"},
		"that exists empty is only borrowed": {"api.maas", func(m *world.Maas) { createRecord(m, "") }, true, "[] true"},
		"that leads elsewhere is the user's": {"api.maas", func(m *world.Maas) { createRecord(m, "198.18.0.10") }, false, "[198.18.0.10] true"},
		"that is an alias is the user's": {"api.maas", func(m *world.Maas) {
			m.Edit(func(site *simmaas.Site) {
				site.Records = []*simmaas.Record{{Name: "api", Domain: "maas", CNAME: "lb.example"}}
			})
		}, false, "[] true"},
		"in another domain is the user's": {"api.example.test", func(*world.Maas) {}, false, "[] false"},
		"of a host is MAAS's own":         {"metal-02.maas", func(m *world.Maas) { m.RunAsStranger("h00002") }, false, "[198.18.8.1] true"},
	} {
		t.Run(name, func(t *testing.T) {
			onMaas(t, 2, nil, func(w *world.World, maas *world.Maas) {
				c.before(maas)
				cluster := w.ReadyCluster(withEndpoint(c.host))
				machine := cluster.NewMachine("cp").AwaitRunning()
				if c.kept {
					awaitRecord(w, maas, cluster, machine)
				}
				want(w, "the endpoint", cluster.Infra().Endpoint().String(), c.host+":8443")
				machine.Delete().AwaitGone()
				cluster.Delete()
				want(w, "whether the record was written", w.CallsLike("dnsresources") > 0, c.kept)
				want(w, "what is left", fmt.Sprint(maas.Resolve(c.host)), c.left)
			})
		})
	}
}

func TestMaasTwoClustersDoNotShareARecord(t *testing.T) {
	onMaas(t, 1, nil, func(w *world.World, _ *world.Maas) {
		clusters := []world.Cluster{w.NewCluster("a", "test", withEndpoint("api.maas")), w.NewCluster("b", "test", withEndpoint("api.maas"))}
		w.Pass(time.Hour)
		refused := slices.DeleteFunc(clusters, func(c world.Cluster) bool {
			return !strings.Contains(world.Condition(c.Infra(), infrav1.ReadyCondition).Message, "belongs to")
		})
		want(w, "refused clusters", len(refused), 1)
	})
}

func TestMaasTheRecordOutlastsADeletionOfTheMaasClusterAlone(t *testing.T) {
	onMaas(t, 1, nil, func(w *world.World, maas *world.Maas) {
		cluster := w.ReadyCluster()
		machine := cluster.NewMachine("cp").AwaitRunning()
		w.Must(w.Kube.Delete(w.T.Context(), cluster.Infra()))
		wantText(w, clusterCondition(w, cluster, infrav1.ReadyCondition, infrav1.DeletingReason), "cp")
		w.Pass(time.Hour)
		awaitRecord(w, maas, cluster, machine)
		want(w, "the machine's Ready", machine.Ready().Status, metav1.ConditionTrue)
		machine.Delete().AwaitGone()
		wantNothingLeft(w, cluster)
	})
}

func TestMaasARecordNeedsAnAdminAndTheUserMayChooseAnAddressInstead(t *testing.T) {
	onMaas(t, 1, asOperator, func(w *world.World, _ *world.Maas) {
		cluster := w.NewCluster("default", "test")
		wantText(w, clusterCondition(w, cluster, infrav1.LoadBalancerReadyCondition, "LoadBalancerFailed"), "admin", "operator", "controlPlaneEndpoint")
		want(w, "the endpoint", cluster.Infra().Endpoint().IsZero(), true)
		world.Edit(w, cluster.Infra(), withEndpoint("198.18.0.10"))
		cluster.AwaitProvisioned()
		want(w, "the claim is given up", cluster.Infra().GetClaim() == nil, true)
	})
}

func TestMaasARecordThatSomeoneElseMakesIsNeverTakenForOurs(t *testing.T) {
	onMaas(t, 1, asOperator, func(w *world.World, maas *world.Maas) {
		cluster := w.NewCluster("default", "test", withEndpoint("api.maas"))
		clusterCondition(w, cluster, infrav1.ReadyCondition, "LoadBalancerFailed")
		// An admin makes the record that we were refused, and later makes it anew.
		createRecord(maas, "198.18.0.10")
		machine := cluster.AwaitProvisioned().NewMachine("cp").AwaitRunning()
		maas.Key = simmaas.AdminKey
		w.SetSecret(cluster.Key, maas.Credentials(world.Server))
		maas.Edit(func(site *simmaas.Site) { site.Records = nil })
		w.Pass(time.Hour)
		wantText(w, clusterCondition(w, cluster, infrav1.LoadBalancerReadyCondition, "LoadBalancerFailed"), "api.maas does not exist")
		createRecord(maas, "198.18.0.11")
		machine.Delete().AwaitGone()
		cluster.Delete()
		want(w, "the record", fmt.Sprint(maas.Resolve("api.maas")), "[198.18.0.11] true")
	})
}

func TestMaasAnEmptyRecordIsKeptOnlyWithAKeyThatCanWriteIt(t *testing.T) {
	onMaas(t, 1, asOperator, func(w *world.World, maas *world.Maas) {
		createRecord(maas, "")
		cluster := w.ReadyCluster(withEndpoint("api.maas"))
		machine := cluster.NewMachine("cp").AwaitRunning()
		want(w, "writes to the record", w.CallsLike("dnsresources"), 0)
		maas.Key = simmaas.AdminKey
		w.SetSecret(cluster.Key, maas.Credentials(world.Server))
		awaitRecord(w, maas, cluster, machine)
		machine.Delete().AwaitGone()
		wantInstances(w)
	})
}
