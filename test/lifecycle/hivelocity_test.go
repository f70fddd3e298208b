package lifecycle_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	simhivelocity "github.com/nodeyard/nodeyard/internal/sandbox/sim/hivelocity"
	"github.com/nodeyard/nodeyard/test/support/world"
)

// onHivelocity runs a test on each variant of the vendor's behaviour.
func onHivelocity(t *testing.T, devices int, test func(*world.World, *world.Hivelocity)) {
	t.Helper()
	onEachBackend(t, devices, func(w *world.World) { test(w, w.Rig.(*world.Hivelocity)) }, func(r world.Rig) bool { return r.Backend().Name == simhivelocity.Name })
}

func onDevice(edit func(*infrav1.HivelocityMachineSettings)) func(infrav1.Machine) {
	return func(m infrav1.Machine) { edit(&m.(*infrav1.HivelocityMachine).Spec.HivelocityMachineSettings) }
}

// retag replaces a device's tags, and waits until every view shows them.
func retag(w *world.World, h *world.Hivelocity, id string, tags ...string) {
	h.EditDevice(id, func(d *simhivelocity.Device) { d.Tags = tags })
	w.Pass(time.Minute)
}

func tagsOf(h *world.Hivelocity, id string) string {
	return strings.Join(slices.Sorted(slices.Values(h.Device(id).Tags)), " ")
}

func setBootstrapData(w *world.World, m world.Machine, data string) {
	w.T.Helper()
	world.Edit(w, &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: m.Key.Namespace, Name: m.Key.Name + "-bootstrap"}}, func(secret *corev1.Secret) {
		secret.Data["value"] = []byte(data)
	})
}

func TestHivelocityInstallsWhatWasAskedForAndReleaseOverwritesTheScript(t *testing.T) {
	onHivelocity(t, 1, func(w *world.World, h *world.Hivelocity) {
		id := h.IDs()[0]
		before := tagsOf(h, id)
		machine := w.ReadyCluster().NewMachine("rack.worker", onDevice(func(s *infrav1.HivelocityMachineSettings) { s.ImageName = "Ubuntu 22.04" }))
		setBootstrapData(w, machine, "## template: jinja\n#cloud-config\nname: {{ ds.meta_data.local_hostname }}\nid: '{{ ds.meta_data.provider_id }}'\n"+
			"old: DEVICE_ID_PREKUBEADM\nruncmd: [sed s/DEVICE_ID_PREKUBEADM/x/]\ntoken: top-secret-join-token\n")
		infra := machine.AwaitRunning().Infra().(*infrav1.HivelocityMachine)

		device := h.Device(id)
		want(w, "the installation", fmt.Sprint(device.OSName, "|", device.Hostname, "|", device.SSHKeyID), "Ubuntu 22.04|rack-worker.example.com|701")
		wantText(w, string(w.LastBoot().UserData), "\nname: rack-worker\nid: 'hivelocity://"+id+"'\nold: hivelocity://"+id+"\nruncmd: [sed s/DEVICE_ID_PREKUBEADM/x/]\n")
		wantText(w, tagsOf(h, id), "team=platform", "caphv-machine-name=rack-worker", "nodeyard-holder=default:rack_worker")
		want(w, "the provider ID", infra.Spec.ProviderID, "hivelocity://"+id)
		want(w, "the mirrors", fmt.Sprint(infra.Status.Ready, infra.Status.Region, " ", infra.Status.PowerState), "trueLAX2 ON")
		want(w, "the address", infra.Status.Addresses[1].Address, device.PrimaryIP.String())
		machineCondition(w, machine, infrav1.NodeJoinedCondition, infrav1.NodeJoinedReason)

		machine.Delete().AwaitGone()
		want(w, "the script still holds the token", strings.Contains(h.Device(id).Script, "top-secret"), false)
		want(w, "tags after the release", tagsOf(h, id), before)
		want(w, "reloads", h.Reloads(id), 2)
		want(w, "an event with the token", w.HasEvent("top-secret"), false)
	})
}

func TestHivelocityTakesOnlyDevicesThatAreOptedInAndFree(t *testing.T) {
	const allow = "caphv-use=allow"
	unfit := []func(*simhivelocity.Device){
		func(d *simhivelocity.Device) { d.Tags = []string{"team=platform"} },
		func(d *simhivelocity.Device) { d.Tags = []string{"caphv-use=deny"} },
		func(d *simhivelocity.Device) { d.Tags = []string{allow, "caphv-use=deny"} },
		func(d *simhivelocity.Device) { d.Tags = []string{allow, "caphv-machine-name=theirs"} },
		func(d *simhivelocity.Device) { d.Tags = []string{allow, "caphv-cluster-name=theirs"} },
		func(d *simhivelocity.Device) {
			d.Tags = []string{allow, "caphv-permanent-error=reloading-since-2024-01-01T00:00:00Z"}
		},
		func(d *simhivelocity.Device) { d.Tags = []string{allow, "nodeyard-mark=nodeyard-elsewhere"} },
		func(d *simhivelocity.Device) { d.Faults.NullStatus = true },
		func(d *simhivelocity.Device) { d.Status = simhivelocity.Failed },
		func(d *simhivelocity.Device) { d.ProductID = simhivelocity.OlderProductID },
	}
	onHivelocity(t, len(unfit)+2, func(w *world.World, h *world.Hivelocity) {
		ids := h.IDs()
		for i, edit := range unfit {
			h.EditDevice(ids[i], edit)
		}
		// The old provider leaves the first tag behind on release. The second is the user's reservation.
		leftOver, reserved := ids[len(unfit)], ids[len(unfit)+1]
		retag(w, h, leftOver, allow, "caphv-cluster-theirs=owned")
		retag(w, h, reserved, allow, "caphv-cluster-name=test")

		cluster := w.ReadyCluster()
		first := cluster.NewMachine("first").AwaitRunning()
		want(w, "the first device", first.ID(), reserved)
		want(w, "the second device", cluster.NewMachine("second").AwaitRunning().ID(), leftOver)
		check, third := untouched(w), cluster.NewMachine("third")
		w.Pass(time.Hour)
		wantText(w, third.AwaitReason(infrav1.NoCapacityReason), "caphv-use=allow", "quarantined: "+ids[5])
		check()
		third.Delete().AwaitGone()
		first.Delete().AwaitGone()
		want(w, "the reservation afterwards", tagsOf(h, reserved), "caphv-cluster-name=test "+allow)
	})
}

func TestHivelocityHonoursTheSelectorAndTheFailureDomain(t *testing.T) {
	onHivelocity(t, 4, func(w *world.World, h *world.Hivelocity) {
		ids := h.IDs()
		h.EditDevice(ids[3], func(d *simhivelocity.Device) { d.Location = "NYC1" })
		retag(w, h, ids[1], "caphv-use=allow", "caphvlabel:gpu=4")
		retag(w, h, ids[2], "caphv-use=allow", "caphvlabel:gpu=8", "caphvlabel:rack=b")
		cluster := w.ReadyCluster(func(c infrav1.Cluster) { c.(*infrav1.HivelocityCluster).Spec.FailureDomains = []string{"NYC1", "DAL1"} })
		var domains []string
		for _, domain := range cluster.Infra().SharedStatus().FailureDomains {
			domains = append(domains, domain.Name)
		}
		want(w, "failure domains", fmt.Sprint(domains), "[DAL1 LAX2 NYC1]")

		selecting := func(labels map[string]string, expressions ...infrav1.HivelocityDeviceRequirement) func(infrav1.Machine) {
			return onDevice(func(s *infrav1.HivelocityMachineSettings) {
				s.DeviceSelector = infrav1.HivelocityDeviceSelector{MatchLabels: labels, MatchExpressions: expressions}
			})
		}
		big := cluster.NewMachine("big", selecting(map[string]string{"rack": "b"}, infrav1.HivelocityDeviceRequirement{Key: "gpu", Operator: "Gt", Values: []string{"4"}}))
		small := cluster.NewMachine("small", selecting(nil,
			infrav1.HivelocityDeviceRequirement{Key: "gpu", Operator: "exists"}, infrav1.HivelocityDeviceRequirement{Key: "rack", Operator: "DoesNotExist"}))
		east := cluster.NewMachine("east")
		east.EditOwner(func(m *clusterv1.Machine) { m.Spec.FailureDomain = "NYC1" })
		want(w, "devices", fmt.Sprint([]string{small.AwaitRunning().ID(), big.AwaitRunning().ID(), east.AwaitRunning().ID()}), fmt.Sprint(ids[1:]))
		want(w, "the failure domain", east.Infra().SharedStatus().FailureDomain, "NYC1")
	})
}

func TestHivelocityKeepsATagThatIsAddedAtAnyTime(t *testing.T) {
	onHivelocity(t, 1, func(w *world.World, h *world.Hivelocity) {
		machine, id, added := w.ReadyCluster().NewMachine("worker"), h.IDs()[0], 0
		// The witness fails the test if a write loses one.
		tagUntil := func(done func() bool) {
			w.Await("the next stage", func() bool {
				added++
				h.EditDevice(id, func(d *simhivelocity.Device) { d.Tags = append(d.Tags, fmt.Sprint("added=", added)) })
				w.Pass(17 * time.Second)
				return done()
			})
		}
		h.Edit(func(site *simhivelocity.Site) { site.Quirks.ReadLag = 0 })
		tagUntil(func() bool { return machine.Ready().Status == metav1.ConditionTrue })
		machine.Delete()
		tagUntil(func() bool { return machine.Infra() == nil })
		want(w, "added tags", strings.Count(tagsOf(h, id), "added="), added)
	})
}

func TestHivelocityMachinesComeUpWhenTheListShowsNoState(t *testing.T) {
	onHivelocity(t, 2, func(w *world.World, h *world.Hivelocity) {
		h.Edit(func(site *simhivelocity.Site) { site.Quirks.ListOmitsState = true })
		cluster, start := w.ReadyCluster(), time.Now()
		machine := cluster.NewMachine("worker").AwaitRunning()
		want(w, "within minutes of the reload's end", time.Since(start) < simhivelocity.ReloadTime+6*time.Minute, true)
		w.Pass(time.Hour)
		want(w, "Ready", machine.Ready().Status, metav1.ConditionTrue)
		machine.Delete().AwaitGone()
		wantNothingLeft(w, cluster)
	})
}

func TestHivelocityAnAdoptedDeviceIsWipedAndFreedOfTheOldProvidersClaim(t *testing.T) {
	onHivelocity(t, 1, func(w *world.World, h *world.Hivelocity) {
		cluster, id := w.ReadyCluster(), h.IDs()[0]
		h.RunAsOldProvider(id, "test", "worker")
		addNode(w, "worker", "hivelocity://"+id)
		w.Pass(time.Minute)
		// The old provider never sent this name to the vendor.
		machine := cluster.NewMachine("worker", boundTo("hivelocity://"+id, id), onDevice(func(s *infrav1.HivelocityMachineSettings) { s.ImageName = "ubuntu-22.04" }))
		machine.AwaitRunning().Delete().AwaitGone()
		want(w, "tags", tagsOf(h, id), "caphv-cluster-test=owned caphv-device-type=general caphv-use=allow caphvlabel:deviceType=general team=platform")
		want(w, "the system", h.Device(id).OSName, simhivelocity.OlderImage)
		want(w, "reloads", h.Reloads(id), 1)
	})
}

func TestHivelocityTellsACancelledDeviceFromAHiddenOne(t *testing.T) {
	onHivelocity(t, 3, func(w *world.World, h *world.Hivelocity) {
		cluster := w.ReadyCluster()
		cancelled, hidden := cluster.NewMachine("cancelled").AwaitRunning(), cluster.NewMachine("hidden").AwaitRunning()
		h.Cancel(cancelled.ID())
		h.EditDevice(hidden.ID(), func(d *simhivelocity.Device) { d.Faults.Hidden = true })
		cancelled.AwaitReason(infrav1.MachineNotFoundReason)
		cancelled.Delete().AwaitGone()
		wantText(w, machineCondition(w, hidden, infrav1.BackendAvailableCondition, infrav1.MisconfiguredReason), "has no access to")
		want(w, "Ready while hidden", hidden.Ready().Status, metav1.ConditionTrue)
		wantText(w, hidden.Delete().AwaitReason(infrav1.DeletionBlockedReason), "has no access to")
		h.EditDevice(hidden.ID(), func(d *simhivelocity.Device) { d.Faults.Hidden = false })
		hidden.AwaitGone()
		wantNothingLeft(w, cluster)
	})
}

func TestHivelocityAnotherAccountsKeyProvesNothingAndANewKeyDoes(t *testing.T) {
	onHivelocity(t, 1, func(w *world.World, h *world.Hivelocity) {
		cluster := w.ReadyCluster()
		machine := cluster.NewMachine("worker").AwaitRunning()
		h.Key = simhivelocity.StrangerKey
		w.SetSecret(cluster.Key, h.Credentials(world.Server))
		w.Pass(time.Hour)
		want(w, "Ready", machine.Ready().Status, metav1.ConditionTrue)
		machine.Delete().AwaitReason(infrav1.DeletionBlockedReason)
		h.Key = simhivelocity.SecondKey
		w.SetSecret(cluster.Key, h.Credentials(world.Server))
		machine.AwaitGone()
		wantNothingLeft(w, cluster)
	})
}

func TestHivelocityCancellingTheLastDeviceIsNoticedAfterARestart(t *testing.T) {
	t.Parallel()
	withQuirks(t, 1, simhivelocity.Quirks{}, func(w *world.World, h *world.Hivelocity) {
		machine := w.ReadyCluster().NewMachine("worker").AwaitRunning()
		h.Cancel(machine.ID())
		w.Restart()
		w.Pass(time.Hour)
		want(w, "the reason", machine.Ready().Reason, infrav1.MachineNotFoundReason)
		machine.Delete().AwaitGone()
	})
}

func TestHivelocityADeviceThatIsNotOptedInIsNotAdopted(t *testing.T) {
	onHivelocity(t, 1, func(w *world.World, h *world.Hivelocity) {
		cluster, id := w.ReadyCluster(), h.IDs()[0]
		retag(w, h, id, "role=database")
		addNode(w, "any", "hivelocity://"+id)
		machine := cluster.NewMachine("worker", boundTo("hivelocity://"+id, id))
		wantText(w, machine.AwaitReason(infrav1.AdoptionRefusedReason), "caphv-use=allow")
		machine.Delete().AwaitGone()
		want(w, "writes", w.CallsLike(""), 0)
	})
}

func TestHivelocityOverwrittenTagsGiveNoSecondNodeAndAWarningOfTheKeys(t *testing.T) {
	for name, after := range map[string]time.Duration{"at once": 0, "during the reload": 3 * time.Minute, "later": time.Hour} {
		t.Run(name, func(t *testing.T) {
			onHivelocity(t, 2, func(w *world.World, h *world.Hivelocity) {
				id := h.IDs()[0]
				before := h.Device(id).Tags
				machine := w.ReadyCluster().NewMachine("worker")
				w.Await("the reload", func() bool { return h.Reloads(id) == 1 })
				w.Pass(after)
				retag(w, h, id, before...)
				check := untouched(w)
				w.Pass(time.Hour)
				wantText(w, machine.Ready().Message, "delete the Machine")
				machine.Delete().AwaitGone()
				check()
				want(w, "a warning", w.HasEvent("may still hold the cluster's keys"), true)
			})
		})
	}
}
