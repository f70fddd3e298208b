package lifecycle_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/intstr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/conditions"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/controller/overview"
	simmaas "github.com/nodeyard/nodeyard/internal/sandbox/sim/maas"
	pve "github.com/nodeyard/nodeyard/internal/sandbox/sim/proxmox"
	"github.com/nodeyard/nodeyard/internal/tools/status"
	"github.com/nodeyard/nodeyard/test/support/world"
)

func asJSON(w *world.World, value any) string {
	data, err := json.Marshal(value)
	w.Must(err)
	return string(data)
}

func TestAMachineOnADeadHostSaysSoWithinAPollAndStaysReady(t *testing.T) {
	onProxmox(t, sizedHosts(64, 64, 64), func(w *world.World, p *world.Proxmox) {
		p.Machine.AllowedNodes = []string{"pve2"}
		// More than may call the back end at once.
		machines := newYard(w).group("md", w.Options.Accounts.Concurrency+1).members
		all := func(reason string) {
			w.T.Helper()
			for _, m := range machines {
				want(w, "Ready", string(m.Ready().Status)+" "+m.Ready().Reason, "True "+m.Infra().KnownReason(reason))
			}
		}
		w.Pass(time.Minute)
		p.SetHostIsolated("pve2", true)
		w.Pass(w.Options.Accounts.RestInterval + 10*time.Second)
		all(infrav1.HostOfflineReason)
		want(w, "the instance", asJSON(w, machines[0].Infra().SharedStatus().Instance.Power), `"Unknown"`)
		wantText(w, machines[0].Ready().Message, "pve2 is offline")

		writes := len(w.Writes())
		w.Pass(10 * time.Minute)
		want(w, "a machine is written while its host is away", strings.Contains(fmt.Sprint(w.Writes()[writes:]), "Machine"), false)
		w.Restart()
		w.Pass(time.Minute)
		all(infrav1.HostOfflineReason)

		p.SetHostIsolated("pve2", false)
		w.Pass(2*w.Options.Accounts.RestInterval + 10*time.Second)
		all(infrav1.ReadyReason)
		want(w, "the power", machines[0].Infra().SharedStatus().Instance.Power, infrav1.PowerOn)
	})
}

func TestAMachineSaysThatItsBackEndIsOutAndStaysReady(t *testing.T) {
	onEachBackend(t, 1, func(w *world.World) {
		m := w.ReadyCluster().NewMachine("worker").AwaitRunning()
		restore := w.CutOff(world.Server)
		machineCondition(w, m, infrav1.BackendAvailableCondition, infrav1.BackendUnreachableReason)
		want(w, "Ready", string(m.Ready().Status)+" "+m.Ready().Reason, "True "+infrav1.BackendUnavailableReason)
		restore()
		want(w, "the message", m.AwaitReason(infrav1.ReadyReason), "")
	}, secretsAreUsed)
}

func TestStatusFollowsAControlPlaneThroughTheLossOfHosts(t *testing.T) {
	onProxmox(t, sizedHosts(16, 16, 16), func(w *world.World, p *world.Proxmox) {
		y := newYard(w)
		members := y.group("cp", 3).members
		theirVM(p, 100, having("mapping=gpu"))
		report := y.status()
		want(w, "problems", problemsOf(report), "")
		wantVerdict(w, "spread", y.own(report).SurvivesHostLoss, "")
		wantText(w, asJSON(w, report.Sites[0].Hosts[1]), `"name":"pve2"`, `"machines":1,"otherGuests":1`, `"memoryBytes":{"used":6442450944,"total":17179869184}`, `{"name":"gpu","count":{"used":1,"total":2}}`)
		wantText(w, asJSON(w, report.Addresses), `"count":{"used":4,"total":501}`)

		onPve3 := members[slices.IndexFunc(members, func(m world.Machine) bool { return p.VMOf(m).Host == "pve3" })]
		p.MigrateVM(world.VMID(onPve3.ID()), "pve2")
		report = y.status()
		wantVerdict(w, "two on one host", y.own(report).SurvivesHostLoss, "without pve2, only 1 of 3")
		wantText(w, problemsOf(report), "Warning MembersShareHost [default/test]: ", " pve2")

		p.SetHostDown("pve2", true)
		report = y.status()
		wantText(w, problemsOf(report), "Critical HostOffline [pve2]: It is offline, and has 2 machines.", "Critical QuorumLost [default/test]: Only 1 of 3")
		want(w, "members", y.own(report).ControlPlane, overview.Replicas{Ready: 1, Wanted: 3})
		if host := asJSON(w, report.Sites[0].Hosts[1]); !strings.Contains(host, `"up":false`) || strings.Contains(host, `"used"`) {
			t.Errorf("a host that is down has figures: %s", host)
		}
	})
}

func TestStatusGivesNoAnswerThatItCannotKnow(t *testing.T) {
	onProxmox(t, sizedHosts(16, 16, 16), func(w *world.World, p *world.Proxmox) {
		y := newYard(w)
		members := y.group("cp", 3).members
		for _, m := range members {
			m.EditOwnerStatus(func(owner *clusterv1.Machine) {
				owner.Status.NodeRef.Name = m.Key.Name
				conditions.Set(owner, metav1.Condition{Type: clusterv1.MachineNodeReadyCondition, Status: metav1.ConditionFalse, Reason: "NoCNI"})
			})
		}
		report := y.status()
		wantVerdict(w, "Nodes without a CNI", y.own(report).KeepsQuorum, "")
		want(w, "problems", problemsOf(report), "Critical NodeNotReady [default/cp-1 default/cp-2 default/cp-3]: Its Node is not Ready.")

		y.cluster.EditCluster(func(c *clusterv1.Cluster) {
			c.Status.Initialization.ControlPlaneInitialized = new(true)
			conditions.Set(c, metav1.Condition{Type: clusterv1.ClusterRemoteConnectionProbeCondition, Status: metav1.ConditionFalse, Reason: "ProbeFailed"})
		})
		report = y.status()
		want(w, "the quorum of a cluster that does not answer", y.own(report).KeepsQuorum.Answer, overview.Unknown)
		wantText(w, problemsOf(report), "Critical WorkloadClusterUnreachable [default/test]")

		proxmox := w.Handler(world.Server)
		w.AddServer(world.Server, http.HandlerFunc(func(reply http.ResponseWriter, request *http.Request) {
			if strings.HasSuffix(request.URL.Path, "/pve3/network") {
				panic(http.ErrAbortHandler)
			}
			proxmox.ServeHTTP(reply, request)
		}))
		want(w, "room while one host does not answer", y.own(y.status()).RoomForUpgrade.Answer, overview.Unknown)
		w.AddServer(world.Server, proxmox)

		p.Edit(func(site *pve.Site) { site.AddHost() })
		wantVerdict(w, "four hosts", y.own(y.status()).RoomAfterHostLoss, "")
		p.SetHostDown("pve4", true)
		wantText(w, fmt.Sprint(y.own(y.status()).RoomAfterHostLoss), "Unknown", "only 2 of the site's 4 hypervisors")
	})
}

func TestStatusKnowsKeptHostsAndADeploymentWithoutMachines(t *testing.T) {
	t.Parallel()
	rig := world.NewStorageMaas(2, 7)
	world.Run(t, rig, func(w *world.World) {
		y := newYard(w)
		y.setStrategy(y.group("md", 1), 0, 1)
		group := y.cluster.NewGroup("storage", 1, true)
		world.Edit(w, &infrav1.MaasMachineTemplate{ObjectMeta: group.Deployment().ObjectMeta}, func(template *infrav1.MaasMachineTemplate) {
			template.Spec.Template.Spec.Image = simmaas.DefaultImage
		})
		m := group.Add("first").AwaitRunning()
		wantVerdict(w, "with a surge", y.own(y.status()).RoomForUpgrade, "set maxSurge to 0")

		world.Edit(w, group.Deployment(), func(d *clusterv1.MachineDeployment) {
			d.Spec.Rollout.Strategy.RollingUpdate.MaxSurge = new(intstr.FromInt(0))
		})
		group.Remove(m)
		report := y.status()
		wantVerdict(w, "without a surge or a spare", y.own(report).RoomForUpgrade, "")
		want(w, "workers", y.own(report).Workers, overview.Replicas{Ready: 1, Wanted: 2})
		want(w, "kept hosts", y.own(report).KeptHosts, 1)
		want(w, "stock", asJSON(w, []int{report.Sites[0].Stock[1].Free, report.Sites[0].Stock[1].InUse}), "[0,1]")
		wantText(w, problemsOf(report), "Warning MachinesMissing [default/storage]", "Note HostKept [metal-02]: Kept for storage.")
	})
}

func TestStatusShowsNoFigureThatTheTokenCannotSee(t *testing.T) {
	onProxmox(t, withPoolToken, func(w *world.World, p *world.Proxmox) {
		y := newYard(w)
		y.group("md", 1)
		p.CreateVM(pve.VMSpec{VMID: 100, Host: "pve3", MemoryMiB: 8 << 10})
		site := y.status().Sites[0]
		want(w, "guests are hidden", site.HidesGuests, true)
		want(w, "other guests are unknown", site.Hosts[2].OtherGuests == nil, true)
		want(w, "their memory counts", site.Hosts[2].MemoryBytes.Used >= 8<<30, true)
	})
}

// restricted is a user who may read only one namespace, and no Secret.
type restricted struct{ client.Client }

var errMayNot = apierrors.NewForbidden(schema.GroupResource{Resource: "things"}, "", errors.New("not for you"))

func (r restricted) Get(ctx context.Context, key client.ObjectKey, into client.Object, options ...client.GetOption) error {
	if _, secret := into.(*corev1.Secret); secret {
		return errMayNot
	}
	return r.Client.Get(ctx, key, into, options...)
}

func (r restricted) List(ctx context.Context, into client.ObjectList, options ...client.ListOption) error {
	if (&client.ListOptions{}).ApplyOptions(options).Namespace != metav1.NamespaceDefault {
		return errMayNot
	}
	return r.Client.List(ctx, into, options...)
}

func TestStatusShowsTheRestWhenABackEndCannotBeAsked(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"proxmox", "maas", "hivelocity"} {
		t.Run(name, func(t *testing.T) {
			world.Run(t, world.Rigs[name](2), func(w *world.World) {
				y := newYard(w)
				y.group("md", 1)
				known := y.own(y.status()).Machines
				w.StopManager()
				check := func(report *overview.Report, problems ...string) {
					w.T.Helper()
					wantText(w, problemsOf(report), append(problems, "Unchecked SiteUnreadable ["+name+" http", world.Server)...)
					want(w, "machines", asJSON(w, y.own(report).Machines), asJSON(w, known))
					want(w, "answers", fmt.Sprint(y.own(report).RoomAfterHostLoss.Answer, " ", y.own(report).RoomForUpgrade.Answer), "Unknown Unknown")
					want(w, "hosts", len(report.Sites[0].Hosts)+len(report.Sites[0].Stock), 0)
				}
				check(y.status(func(r *status.Reader) {
					r.Kube, r.Manager.Reader, r.Namespace = restricted{w.Kube}, restricted{w.Kube}, metav1.NamespaceDefault
				}), "Secret default/test cannot be used", "Forbidden [other namespaces]", "Forbidden [HostMaintenances]")

				w.CutOff(world.Server)
				check(y.status())

				w.AddServer(world.Server, http.HandlerFunc(func(http.ResponseWriter, *http.Request) {
					time.Sleep(5 * time.Second)
					panic(http.ErrAbortHandler)
				}))
				check(y.status(func(r *status.Reader) { r.Timeout = 3 * time.Second }), "did not answer within 3s")
			})
		})
	}
}

func TestStatusCountsFreeMaasHostsByPoolZoneAndTag(t *testing.T) {
	t.Parallel()
	world.Run(t, world.NewMaas(5), func(w *world.World) {
		y := newYard(w)
		m := y.group("md", 1).members[0]
		w.Rig.RunAsStranger("h00005")
		reader := y.reader()
		stock := func() string {
			w.Pass(20 * time.Second)
			report, err := reader.Read(w.T.Context())
			w.Must(err)
			var rows []string
			for _, s := range report.Sites[0].Stock {
				rows = append(rows, fmt.Sprintf("%s: %d free, %d used, %d large", s.Zone, s.Free, s.InUse, s.FreeByTag["large"]))
			}
			return strings.Join(rows, "; ")
		}
		want(w, "stock", stock(), "az1: 1 free, 1 used, 1 large; az2: 1 free, 0 used, 0 large; az3: 1 free, 0 used, 0 large")
		// A reader that watches sees a released host without listing all again.
		y.remove(m)
		want(w, "stock", stock(), "az1: 2 free, 0 used, 1 large; az2: 1 free, 0 used, 0 large; az3: 1 free, 0 used, 0 large")
	})
}

func TestTheMetricsAreStatussFiguresAndKeepTheBudgetAtRest(t *testing.T) {
	t.Parallel()
	for name, expected := range map[string]string{"proxmox": "nodeyard_host_memory_allocated_bytes", "maas": "nodeyard_free_hosts", "hivelocity": "nodeyard_free_hosts"} {
		t.Run(name, func(t *testing.T) {
			world.Run(t, world.Rigs[name](4), func(w *world.World) {
				y := newYard(w)
				y.group("md", 2)
				registry := prometheus.NewPedanticRegistry()
				w.Must(registry.Register(w.StartOverview(y.find)))
				w.Pass(2 * time.Minute)
				writes, calls := len(w.Writes()), w.Rig.Calls()
				w.Pass(time.Hour)
				want(w, "writes in an hour at rest", len(w.Writes())-writes, 0)
				if made := w.Rig.Calls() - calls; made > 3*w.RestPollsIn(time.Hour) {
					t.Errorf("%d calls in %d polls at rest, want at most 3 for each", made, w.RestPollsIn(time.Hour))
				}

				calls = w.Rig.Calls()
				families, err := registry.Gather()
				w.Must(err)
				want(w, "calls of a scrape", w.Rig.Calls()-calls, 0)
				sums := map[string]float64{}
				for _, family := range families {
					for _, metric := range family.Metric {
						sums[family.GetName()] += metric.GetGauge().GetValue()
					}
				}
				var figure float64
				for _, host := range y.status().Sites[0].Hosts {
					if host.Hypervisor {
						figure += float64(host.MemoryBytes.Used)
					} else if host.Free {
						figure++
					}
				}
				want(w, expected, sums[expected], max(figure, 1))
				want(w, "room for an upgrade", sums["nodeyard_cluster_has_upgrade_room"], 1)
			})
		})
	}
}
