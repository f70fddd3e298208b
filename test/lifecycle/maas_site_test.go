package lifecycle_test

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"net/netip"
	"regexp"
	"sync/atomic"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	simmaas "github.com/nodeyard/nodeyard/internal/sandbox/sim/maas"
	"github.com/nodeyard/nodeyard/internal/tools/doctor"
	"github.com/nodeyard/nodeyard/test/support/world"
)

var inMemory = settings(func(s *infrav1.MaasMachineSettings) { s.DeployInMemory = true })

func setRack(maas *world.Maas, connected bool) {
	maas.Edit(func(site *simmaas.Site) { site.Faults.NoRack = !connected })
}

// defaultImage is the one that the rig's machines ask for.
func defaultImage(site *simmaas.Site) *simmaas.Image { return &site.Images[len(site.Images)-1] }

func TestMaasAFaultOfTheWholeSiteUsesNoAttemptAndErasesNoHost(t *testing.T) {
	for cause, set := range map[string]func(*simmaas.Site, bool){
		"rack controller": func(site *simmaas.Site, on bool) { site.Faults.NoRack = on },
		"No more IPs":     func(site *simmaas.Site, on bool) { site.Faults.NoAddress = on },
		"synced the image": func(site *simmaas.Site, on bool) {
			site.Minor, defaultImage(site).NotOnRack = min(site.Minor, 4), on
		},
	} {
		t.Run(cause, func(t *testing.T) {
			onEachMaas(t, 3, func(w *world.World, maas *world.Maas) {
				maas.Edit(func(site *simmaas.Site) { set(site, true) })
				cluster, erase := w.ReadyCluster(), erasing(infrav1.MaasDiskEraseFull)
				machine, doomed := cluster.NewMachine("cp", erase), cluster.NewMachine("doomed", erase)
				w.Pass(20 * time.Minute)
				wantText(w, machine.AwaitReason(infrav1.MisconfiguredReason), cause, "keeps trying")
				want(w, "deployments are paced", w.CallsLike("op=deploy") <= 2*(2+w.RestPollsIn(20*time.Minute)), true)
				spared, kept := doomed.ID(), machine.ID()
				doomed.Delete().AwaitGone()
				want(w, "erased", maas.Host(spared).Erased, "")

				maas.Edit(func(site *simmaas.Site) { set(site, false) })
				want(w, "the host", machine.AwaitRunning().ID(), kept)
				want(w, "failed attempts", len(machine.Infra().Binding().Claim.FailedAttempts), 0)
				wantReachable(w)
			})
		})
	}
}

func TestMaasADeploymentThatAnAbsentRackCutsShortUsesNoAttempt(t *testing.T) {
	for name, fault := range faults {
		t.Run(name, func(t *testing.T) {
			onEachMaas(t, 1, func(w *world.World, maas *world.Maas) {
				machine := w.ReadyCluster().NewMachine("cp", erasing(infrav1.MaasDiskEraseFull))
				awaitMark(w, machine)
				setRack(maas, false)
				w.InjectOnce("set_workload_annotations", fault)
				wantText(w, machine.AwaitReason(infrav1.MisconfiguredReason), "rack controller", "keeps trying")
				w.StopManager()
				setRack(maas, true)
				w.InjectOnce("release", fault)
				w.Restart()
				machine.AwaitRunning()
				want(w, "failed attempts", len(machine.Infra().Binding().Claim.FailedAttempts), 0)
				want(w, "erased", maas.Host("h00001").Erased, "")
			})
		})
	}
}

// Only some hosts may lack a rack controller or an address, which MAAS's answer does not tell.
func TestMaasMarkingAHeldHostBrokenHasAnotherTried(t *testing.T) {
	onEachMaas(t, 2, func(w *world.World, maas *world.Maas) {
		maas.EditHost("h00001", func(h *simmaas.Host) { h.NICs[1].Subnet = netip.MustParsePrefix("198.18.32.0/30") })
		machine := w.ReadyCluster().NewMachine("worker")
		wantText(w, machine.AwaitReason(infrav1.MisconfiguredReason), "No more IPs")
		maas.Do(simmaas.AdminKey, "h00001", "mark_broken", nil)
		want(w, "the host", machine.AwaitRunning().ID(), "h00002")
	})
}

func TestMaasADeletionWaitsForTheRackAndGoesOnByItself(t *testing.T) {
	for mode, erased := range map[infrav1.MaasDiskErase]simmaas.EraseMode{"": "", infrav1.MaasDiskEraseQuick: simmaas.EraseQuick} {
		t.Run(string(mode), func(t *testing.T) {
			onEachMaas(t, 1, func(w *world.World, maas *world.Maas) {
				machine := w.ReadyCluster().NewMachine("worker", erasing(mode)).AwaitRunning()
				setRack(maas, false)
				machine.Delete()
				w.Pass(20 * time.Minute)
				wantText(w, machine.AwaitReason(infrav1.DeletionBlockedReason), "rack controller")
				setRack(maas, true)
				machine.AwaitGone()
				wantInstances(w)
				want(w, "erased", maas.Host("h00001").Erased, erased)
				wantReachable(w)
			})
		})
	}
}

func TestMaasAnImageThatCannotBeDeployedTakesNoHost(t *testing.T) {
	for says, set := range map[string]func(*simmaas.Image, bool){
		"only a part of image":   func(image *simmaas.Image, on bool) { image.Incomplete = on },
		"cannot run from memory": func(image *simmaas.Image, on bool) { image.DiskOnly = on },
	} {
		t.Run(says, func(t *testing.T) {
			onMaas(t, 1, func(m *world.Maas) { set(defaultImage(m.Site), true) }, func(w *world.World, maas *world.Maas) {
				draft := newDraft(w, 1)
				inMemory(draft.machine)
				wantText(w, draft.told(doctor.Fault), says)
				machine := w.ReadyCluster().NewMachine("worker", inMemory)
				wantText(w, machine.AwaitReason(infrav1.MisconfiguredReason), says)
				wantInstances(w)
				maas.Edit(func(site *simmaas.Site) { set(defaultImage(site), false) })
				machine.AwaitRunning()
			})
		})
	}
}

// Package userdata proves with cloud-init itself what the added command does.
func TestMaasOnlyAHostThatRunsFromMemoryIsToldToApplyTheVendorData(t *testing.T) {
	onMaas(t, 3, nil, func(w *world.World, maas *world.Maas) {
		cluster := w.ReadyCluster()
		start := func(name, data string, edits ...func(infrav1.Machine)) world.Machine {
			w.StopManager()
			machine := cluster.NewMachine(name, edits...)
			secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: machine.Key.Namespace, Name: name + "-bootstrap"}}
			world.Edit(w, secret, func(s *corev1.Secret) { s.Data["value"] = []byte(data) })
			w.Pass(time.Second)
			w.Restart()
			return machine
		}
		sent := func(machine world.Machine) string {
			data, err := base64.StdEncoding.DecodeString(maas.Host(machine.AwaitRunning().ID()).UserData)
			w.Must(err)
			return string(data)
		}
		const kubeadm = "#cloud-config\nruncmd:\n- kubeadm join\n"
		guard := regexp.MustCompile(`(?m)^- ".*/maas-guard.py install"\n`)
		disk := sent(start("disk", kubeadm))
		want(w, "the guards against Pods", len(guard.FindAllString(disk, -1)), 1)
		want(w, "the rest of the user data of a host with a disk", guard.ReplaceAllString(disk, ""), kubeadm)
		wantText(w, sent(start("memory", kubeadm, inMemory)), "vendor-cloud-config.txt\"\n- kubeadm join\n")
		wantText(w, start("mime", "MIME-Version: 1.0\n\n"+kubeadm, inMemory).AwaitReason(infrav1.MisconfiguredReason), "would lose its network")
		want(w, "allocations", w.CallsLike("allocate"), 2)
	})
}

func TestMaasReadyHostsAreListedOnlyWhereAndWhileAMachineNeedsOne(t *testing.T) {
	const hosts = 200
	onMaas(t, hosts, func(m *world.Maas) {
		m.Site.Pools, m.Site.Hosts[0].Pool, m.Site.Hosts[1].Pool = append(m.Site.Pools, "ours"), "ours", "ours"
	}, func(w *world.World, maas *world.Maas) {
		var largest atomic.Int64
		w.AddServer(world.Server, http.HandlerFunc(func(rw http.ResponseWriter, r *http.Request) { maas.ServeHTTP(measuringWriter{rw, &largest}, r) }))
		readyLists := func() (count int) {
			for _, request := range w.Requests() {
				if request.URL.Query().Get("status") == "ready" {
					count++
				}
			}
			return count
		}
		cluster := w.ReadyCluster()
		cluster.NewMachine("worker", settings(func(s *infrav1.MaasMachineSettings) { s.ResourcePool = "ours" })).AwaitRunning()
		w.Pass(time.Hour)
		want(w, "lists of Ready hosts", readyLists(), 1)
		const realHostBytes = 27_000
		if size := largest.Load(); size < 2*realHostBytes*9/10 || size > 2*realHostBytes*11/10 {
			w.T.Errorf("the largest reply has %d bytes, want those of the pool's two hosts", size)
		}

		// A list of the rest takes 7 s, and is not repeated for each machine that waits.
		for i := range 5 {
			cluster.NewMachine(fmt.Sprint("huge-", i), settings(func(s *infrav1.MaasMachineSettings) { s.MinCPU = 500 }))
		}
		w.Pass(5 * time.Minute)
		if listing := time.Duration((readyLists()-1)*hosts) * maas.Site.Quirks.ListDelay; listing > 5*time.Minute/4+10*time.Second {
			w.T.Errorf("MAAS spent %s of 5 minutes on lists of Ready hosts", listing)
		}
	})
}

// measuringWriter keeps the size of the largest reply.
type measuringWriter struct {
	http.ResponseWriter
	largest *atomic.Int64
}

func (m measuringWriter) Write(body []byte) (int, error) {
	m.largest.Store(max(m.largest.Load(), int64(len(body))))
	return m.ResponseWriter.Write(body)
}
